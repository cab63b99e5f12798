"""Where transcripts are."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ... import openclaw
from ...errors import InputError, SettingsError, StorageError
from ...settings import Settings
from . import openclaw_store
from .openclaw_store import DATABASE_NAME
from .streams import Transcript, lines_of

_TRANSCRIPT_NAME = re.compile(r"(?<!\.trajectory)\.jsonl(?:\.(?:deleted|reset)\..*|\.zst)?$")
_SUB_AGENT_NAME = re.compile(r"agent-[0-9a-f]{6,}\.jsonl")


@dataclass
class Discovery:
    transcripts: list[Transcript] = field(default_factory=list)  # the newest first
    strangers: set[str] = field(default_factory=set)  # sessions that are not the owner's
    problems: list[str] = field(default_factory=list)


def discover(settings: Settings, named: Sequence[Path]) -> Discovery:
    given = [*named] or [
        Path(folder).expanduser() for folder in os.environ.get("RECALL_SESSIONS_DIR", "").split(os.pathsep) if folder
    ]
    for path in given:
        if not path.exists():
            raise InputError(f"{path} does not exist. Name a transcript, or a folder of them.")
    found, folders = Discovery(), dict[Path, list[Path]]()
    for file in (file for place in given or _usual_places(settings) for file in _files_in(place.resolve())):
        folders.setdefault(file if file.suffix == ".sqlite" else file.parent, []).append(file)
    for files in folders.values():
        try:
            found.strangers |= openclaw_store.strangers_sessions(files[0])
            for file in files:
                found.transcripts += openclaw_store.transcripts_in(file) if file.suffix == ".sqlite" else _in_file(file)
        except StorageError as error:
            found.problems.append(f"{error}. Its sessions were left out.")
    found.transcripts.sort(key=lambda transcript: -transcript.changed)
    return found


def _usual_places(settings: Settings) -> list[Path]:
    claude = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
    codex = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")
    places = [claude / "projects", codex / "sessions", codex / "archived_sessions"]
    with suppress(SettingsError):  # another tool's broken config must not stop the other clients' digests
        claw = openclaw.load(os.environ)
        agent = claw.state / "agents" / (settings.openclaw_agent or next(iter(claw.workspaces())))
        places += [agent / "sessions", agent / "agent" / DATABASE_NAME]
    return places


def _files_in(place: Path) -> Iterator[Path]:
    if place.is_file():
        yield place
    for folder, subfolders, names in os.walk(place):
        subfolders[:] = [name for name in subfolders if name != "subagents"]
        for name in names:
            has_plain_twin = name.endswith(".zst") and name.removesuffix(".zst") in names
            is_wanted = name == DATABASE_NAME or (_TRANSCRIPT_NAME.search(name) and not _SUB_AGENT_NAME.match(name))
            if is_wanted and not has_plain_twin and os.path.isfile(file := Path(folder, name)):
                yield file


def _in_file(file: Path) -> Iterator[Transcript]:
    def lines() -> Iterator[str]:
        with file.open("rb") as stream:
            yield from lines_of(stream)

    with suppress(FileNotFoundError):
        status = file.stat()
        yield Transcript(str(file), status.st_mtime, f"{status.st_size} {status.st_mtime_ns}", lines)
