"""Consolidated copies of log lines. Each names its source, and is shown only as far as that allows."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from datetime import date
from functools import cached_property

from . import layout
from .access import OWNER, runs
from .anchors import Anchor, line_hash, parse_anchor
from .corrections import Corrections
from .notes import Note

_SOURCE = re.compile(r"<!-- source: ([^<>]{1,1000}) -->\s*$")
_WITHDRAWAL = re.compile(r"<!-- withdrawn: ([^<>]{1,1000}) -->\s*$")
_HEADING = re.compile(r"## \d{4}-\d\d-\d\d \[(?:private|public|learning)\]\s*$")


def heading(day: date, visibility: str) -> str:
    """The tag is always written, so that no copy inherits a visibility from the file's title."""
    return f"## {day} [{visibility}]"


def is_heading(line: str) -> bool:
    return _HEADING.match(line) is not None


def mark(text: str, source: Anchor) -> str:
    return f"{text} <!-- source: {_escaped(source)} -->"


def withdrawal(source: Anchor) -> str:
    """Says that a log lost this line, so that the copy does not come back when the log is deleted."""
    return f"<!-- withdrawn: {_escaped(source)} -->"


def source_of_copy(line: str) -> Anchor | None:
    match = _SOURCE.search(line[-1100:]) if line.rstrip().endswith("-->") else None
    return parse_anchor(match[1]) if match else None


def log_name(path: str) -> str:
    """A log keeps it when it is moved to the archive."""
    return f"{layout.day_of(path)} {path.rpartition('/')[2]}"


def _escaped(source: Anchor) -> str:
    return str(source).replace("<", "%3C").replace(">", "%3E")


class Copies:
    def __init__(self, paths: Iterable[str], read: Callable[[str], Note | None], corrections: Corrections) -> None:
        self._paths, self._read, self._corrections = paths, read, corrections
        self._lines: dict[tuple[str, str, bool], set[str]] = {}

    def stands_in(self, source: Anchor, access: str) -> bool:
        """Whether the copy is all that is left: its log is gone, and the line was never corrected or withdrawn.

        A shared caller never gets such a copy, since the line may have been made private before its log went.
        """
        is_gone = access == OWNER and not self._has_log(source) and not self._is_held(source)
        return is_gone and source not in self._withdrawn and source.hashes[0] not in self._corrected

    def may_read(self, source: Anchor, access: str) -> bool:
        """Whether the caller could read the source line itself, if it is still there."""
        is_standing = any(source.hashes[0] in self._hashes(path, access, True) for path in self._logs_of(source))
        return is_standing or self.stands_in(source, access)

    def is_to_withdraw(self, source: Anchor) -> bool:
        """Whether the line has been edited, removed or wrapped in `<private>`, with no record of that yet."""
        return source not in self._withdrawn and self._has_log(source) and not self._is_held(source)

    def _logs_of(self, source: Anchor) -> list[str]:
        """All of its day, because a log may be renamed."""
        return self._by_day.get(layout.day_of(source.path), [])

    def _has_log(self, source: Anchor) -> bool:
        return log_name(source.path) in map(log_name, self._logs_of(source))

    def _is_held(self, source: Anchor) -> bool:
        return any(source.hashes[0] in self._hashes(path, OWNER, False) for path in self._logs_of(source))

    @cached_property
    def _by_day(self) -> dict[date | None, list[str]]:
        by_day: dict[date | None, list[str]] = defaultdict(list)
        for path in self._paths:
            if not path.startswith(layout.EXTRA_PREFIX) and (day := layout.day_of(path)):
                by_day[day].append(path)
        return by_day

    @cached_property
    def _corrected(self) -> set[str]:
        return {digest for fate in self._corrections.all for digest in fate.anchor.hashes}

    @cached_property
    def _withdrawn(self) -> set[Anchor | None]:
        notes = filter(None, map(self._read, filter(layout.holds_entries, self._paths)))
        return {parse_anchor(match[1]) for note in notes for match in map(_WITHDRAWAL.match, note.lines) if match}

    def _hashes(self, path: str, access: str, only_standing: bool) -> set[str]:
        if (path, access, only_standing) not in self._lines:
            note = self._read(path)
            self._lines[path, access, only_standing] = {
                line_hash(note.lines[number - 1])
                for run in (runs(note, access) if note else ())
                for number in run.lines
                if note
                and not (only_standing and self._corrections.fate(path, number, note.lines[number - 1], note.day))
            }
        return self._lines[path, access, only_standing]
