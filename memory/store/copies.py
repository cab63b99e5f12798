"""Consolidated copies of log lines. Each names its source, and is shown only as far as that allows."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property

from .access import OWNER, runs
from .anchors import Anchor, line_hash, parse_anchor
from .corrections import Corrections
from .notes import Note

_SOURCE = re.compile(r"<!-- source: ([^<>]{1,1000}) -->\s*$")


def mark(text: str, source: Anchor) -> str:
    return f"{text} <!-- source: {str(source).replace('<', '%3C').replace('>', '%3E')} -->"


def source_of_copy(line: str) -> Anchor | None:
    match = _SOURCE.search(line[-1100:]) if line.rstrip().endswith("-->") else None
    return parse_anchor(match[1]) if match else None


def file_name(path: str) -> str:
    """A log keeps it when it is moved to the archive."""
    return path.rpartition("/")[2]


class Copies:
    def __init__(self, paths: Iterable[str], read: Callable[[str], Note | None], corrections: Corrections) -> None:
        self._paths, self._read, self._corrections = paths, read, corrections
        self._lines: dict[tuple[str, str], set[str]] = {}

    def stands_in(self, source: Anchor, access: str) -> bool:
        """Whether the copy is all that is left: its log is gone, and the line was never corrected.

        A shared caller never gets such a copy, since the line may have been made private before its log went.
        """
        is_corrected = any(source.hashes[0] in fate.anchor.hashes for fate in self._corrections.all)
        return access == OWNER and not is_corrected and file_name(source.path) not in self._by_name

    def may_read(self, source: Anchor, access: str) -> bool:
        """Whether the caller could read the source line itself, if it is still there."""
        paths = self._by_name.get(file_name(source.path), ())
        return self.stands_in(source, access) or any(source.hashes[0] in self._standing(path, access) for path in paths)

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        by_name = defaultdict(list)
        for path in self._paths:
            by_name[file_name(path)].append(path)
        return by_name

    def _standing(self, path: str, access: str) -> set[str]:
        if (path, access) not in self._lines:
            note = self._read(path)
            self._lines[path, access] = {
                line_hash(note.lines[number - 1])
                for run in (runs(note, access) if note else ())
                for number in run.lines
                if note and not self._corrections.fate(path, number, note.lines[number - 1], note.day)
            }
        return self._lines[path, access]
