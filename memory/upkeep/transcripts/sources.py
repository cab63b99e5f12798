"""Where transcripts are, and streaming their lines: from files, compressed files and OpenClaw's database."""

import codecs
import io
import json
import os
import re
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any

from ... import openclaw
from ...errors import InputError, StorageError
from ...settings import Settings
from ...store.decoding import decode, wide_encoding

MAX_RECORD_BYTES = 16 << 20  # a longer one is an image or a tool's output
DATABASE_NAME = "openclaw-agent.sqlite"
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_TRANSCRIPT_NAME = re.compile(r"(?<!\.trajectory)\.jsonl(?:\.(?:deleted|reset)\..*|\.zst)?$")


@dataclass(frozen=True)
class Transcript:
    name: str
    changed: float
    stamp: str  # differs whenever there is something new
    lines: Callable[[], Iterator[str]]
    session: str = ""  # where the records do not say


def discover(settings: Settings, named: Sequence[Path]) -> list[Transcript]:
    """The newest first."""
    given = [*named] or [
        Path(folder).expanduser() for folder in os.environ.get("RECALL_SESSIONS_DIR", "").split(os.pathsep) if folder
    ]
    for path in given:
        if not path.exists():
            raise InputError(f"{path} does not exist. Name a transcript, or a folder of them.")
    files = [file for place in given or _usual_places(settings) for file in _files_in(place)]
    found = [t for file in files for t in (_in_database(file) if file.suffix == ".sqlite" else _in_file(file))]
    return sorted(found, key=lambda transcript: -transcript.changed)


def _usual_places(settings: Settings) -> list[Path]:
    claude = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
    codex = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")
    claw = openclaw.load(os.environ)
    agent = claw.state / "agents" / (settings.openclaw_agent or next(iter(claw.workspaces())))
    return [
        claude / "projects",
        codex / "sessions",
        codex / "archived_sessions",
        agent / "sessions",
        agent / "agent" / DATABASE_NAME,
    ]


def _files_in(place: Path) -> Iterator[Path]:
    if place.is_file():
        yield place
    for folder, subfolders, names in os.walk(place):
        subfolders[:] = [name for name in subfolders if name != "subagents"]
        for name in names:
            has_plain_twin = name.endswith(".zst") and name.removesuffix(".zst") in names
            if (
                (_TRANSCRIPT_NAME.search(name) or name == DATABASE_NAME)
                and not has_plain_twin
                and Path(folder, name).is_file()
            ):
                yield Path(folder, name)


def _in_file(file: Path) -> Iterator[Transcript]:
    def lines() -> Iterator[str]:
        with file.open("rb") as stream:
            yield from _lines(stream)

    with suppress(FileNotFoundError):
        status = file.stat()
        yield Transcript(str(file), status.st_mtime, f"{status.st_size} {status.st_mtime_ns}", lines)


def _lines(stream: IO[bytes]) -> Iterator[str]:
    import zstandard

    start = stream.read(4096)
    stream.seek(0)
    encoding = None if start.startswith(_ZSTD_MAGIC) else wide_encoding(start)
    if encoding:
        yield from (line.lstrip("\ufeff") for line in io.TextIOWrapper(stream, encoding, "replace", newline="\n"))
        return
    if start.startswith(_ZSTD_MAGIC):
        stream = io.BufferedReader(zstandard.ZstdDecompressor().stream_reader(stream, read_across_frames=True))
    try:
        while line := stream.readline(MAX_RECORD_BYTES):
            if len(line) < MAX_RECORD_BYTES:
                yield _unwrapped(decode(line.removeprefix(codecs.BOM_UTF8)))
    except zstandard.ZstdError as error:
        raise OSError(f"its compression is damaged ({error})") from None


def _unwrapped(line: str) -> str:
    """OpenClaw's cold archives wrap each table row in a record that is tagged by `kind`."""
    if '"kind"' in line[:200] and '"event' in line:
        with suppress(ValueError, RecursionError):
            record = json.loads(line)
            if openclaw.dig(record, "kind") == "event":
                row = record.get("row") or record
                event = openclaw.dig(row, "event_json") or openclaw.dig(row, "event")
                return event if isinstance(event, str) else json.dumps(event)
    return line


def _query(file: Path, sql: str, *arguments: object) -> Iterator[Any]:
    """This database also holds credentials. It is opened read-only, and only transcript tables are named."""
    try:
        with closing(sqlite3.connect(f"{file.resolve().as_uri()}?mode=ro", uri=True, timeout=5)) as database:
            yield from database.execute(sql, arguments)
    except sqlite3.Error as error:
        raise StorageError(f"{file} cannot be read as OpenClaw's database ({error}).") from None


def _in_database(file: Path) -> Iterator[Transcript]:
    tables = {row[0] for row in _query(file, "select name from sqlite_master")}
    not_the_owners: set[str] = set()
    if "session_windows" in tables:
        sql = (
            "select session_id from session_windows where chat_type in ('group', 'channel') or spawned_by != '' "
            "or session_key like '%:cron:%'"
        )
        not_the_owners = {row[0] for row in _query(file, sql)}
    if "transcript_events" in tables:
        sql = "select session_id, max(created_at), count(*), max(seq) from transcript_events group by session_id"
        for session, created, count, last in list(_query(file, sql)):
            if session not in not_the_owners:
                lines = partial(_live_events, file, session, "session_transcript_active_events" in tables)
                yield Transcript(f"{file} {session}", _seconds(created, file), f"{count} {last}", lines, session)
    if "session_transcript_archives" in tables:
        sql = "select rowid, session_id, created_at from session_transcript_archives"
        for row, session, created in list(_query(file, sql)):
            if session not in not_the_owners:
                yield Transcript(
                    f"{file} {session} archive {row}",
                    _seconds(created, file),
                    str(created),
                    partial(_archived_events, file, row),
                    session,
                )


def _live_events(file: Path, session: str, has_branches: bool) -> Iterator[str]:
    branch = "select event_seq from session_transcript_active_events where session_id = ?"
    active = {row[0] for row in _query(file, branch, session)} if has_branches else set()
    sql = "select seq, event_json, event_zstd from transcript_events where session_id = ? order by seq"
    for position, (number, plain, compressed) in enumerate(_query(file, sql, session)):
        if not active or number in active or position == 0:
            yield plain if plain is not None else "".join(_lines(io.BytesIO(compressed or b"")))


def _archived_events(file: Path, row: int) -> Iterator[str]:
    for (blob,) in _query(file, "select archive_blob from session_transcript_archives where rowid = ?", row):
        yield from _lines(io.BytesIO(blob if isinstance(blob, bytes) else str(blob).encode()))


def _seconds(created: object, file: Path) -> float:
    if not isinstance(created, int | float):
        return file.stat().st_mtime
    return created / 1000 if created > 1e11 else created
