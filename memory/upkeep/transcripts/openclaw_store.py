"""OpenClaw's sessions. Its database also holds credentials: it is opened read-only, and only these tables are read."""

import io
import json
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any

from ...errors import StorageError
from ...openclaw import dig, epoch_seconds
from ...store.decoding import decode
from .streams import Transcript, lines_of

DATABASE_NAME = "openclaw-agent.sqlite"
_STRANGERS_KEY = re.compile(r"(?:^|:)(?:group|channel|cron|subagent|hook):")
_STRANGERS_CHATS = ("group", "channel")
_ARCHIVES = {"session_transcript_archives": "created_at", "session_transcript_cold_archives": "archived_at"}


def transcripts_in(file: Path) -> Iterator[Transcript]:
    """Raises `StorageError`."""
    tables = _tables(file)
    if "transcript_events" in tables:
        sql = "select session_id, max(created_at), count(*), max(seq) from transcript_events group by session_id"
        for session, created, count, last in list(_query(file, sql)):
            lines = partial(_live_events, file, session, "session_transcript_active_events" in tables)
            yield Transcript(f"{file} {session}", _seconds(created, file), f"{count} {last} {created}", lines, session)
    for table in filter(tables.__contains__, _ARCHIVES):
        sql = f"select rowid, session_id, {_ARCHIVES[table]} from {table} where archive_blob is not null"
        for row, session, created in list(_query(file, sql)):
            lines = partial(_archived_events, file, table, row)
            yield Transcript(f"{file} {session} {table} {row}", _seconds(created, file), str(created), lines, session)


def strangers_sessions(file: Path) -> frozenset[str]:
    """The sessions near a transcript in which others speak: group chats, mail, webhooks, jobs and sub-agents.

    A session's files do not say so themselves. Raises `StorageError`.
    """
    folder = file.parent.parent if file.parent.name == "cold" else file.parent
    database = file if file.suffix == ".sqlite" else folder.parent / "agent" / DATABASE_NAME
    return frozenset([*_strangers_listed(folder / "sessions.json"), *_strangers_in(database)])


def _strangers_listed(file: Path) -> Iterator[str]:
    with suppress(OSError, ValueError, AttributeError):
        for key, session in json.loads(decode(file.read_bytes())).items():
            if _STRANGERS_KEY.search(key) or dig(session, "chatType") in _STRANGERS_CHATS or dig(session, "spawnedBy"):
                yield str(dig(session, "sessionId"))


def _strangers_in(file: Path) -> Iterator[str]:
    tables = _tables(file) if file.is_file() else set()
    for row in map(dict, _query(file, "select * from session_windows") if "session_windows" in tables else ()):
        is_group = row.get("chat_type") in _STRANGERS_CHATS or _STRANGERS_KEY.search(str(row.get("session_key")))
        if is_group or row.get("spawned_by") or row.get("hook_external_content_source"):
            yield row["session_id"]
    if "session_transcript_archives" in tables:  # a deleted session has no window any more
        rows = _query(file, "select session_id, session_key from session_transcript_archives")
        yield from (session for session, key in rows if _STRANGERS_KEY.search(str(key)))


def _query(file: Path, sql: str, *arguments: object) -> Iterator[Any]:
    try:
        with closing(sqlite3.connect(f"{file.resolve().as_uri()}?mode=ro", uri=True, timeout=5)) as database:
            database.row_factory = sqlite3.Row
            yield from database.execute(sql, arguments)
    except sqlite3.Error as error:
        raise StorageError(f"{file} cannot be read as OpenClaw's database ({error})") from None


def _tables(file: Path) -> set[str]:
    return {name for (name,) in _query(file, "select name from sqlite_master")}


def _live_events(file: Path, session: str, has_branches: bool) -> Iterator[str]:
    branch = "select event_seq from session_transcript_active_events where session_id = ?"
    active = {number for (number,) in _query(file, branch, session)} if has_branches else set()
    rows = _query(file, "select * from transcript_events where session_id = ? order by seq", session)
    for position, row in enumerate(map(dict, rows)):  # older databases have no `event_zstd`
        if not active or row["seq"] in active or position == 0:
            yield row["event_json"] or "".join(lines_of(io.BytesIO(row.get("event_zstd") or b"")))


def _archived_events(file: Path, table: str, row: int) -> Iterator[str]:
    for (blob,) in _query(file, f"select archive_blob from {table} where rowid = ?", row):
        yield from lines_of(io.BytesIO(blob if isinstance(blob, bytes) else str(blob).encode()))


def _seconds(created: object, file: Path) -> float:
    if not isinstance(created, int | float):
        return file.stat().st_mtime
    return epoch_seconds(created)
