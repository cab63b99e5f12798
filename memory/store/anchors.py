"""Naming lines of a plain note so that the name follows them: `path:from-to#hash.hash…`, a hash a line."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import unquote

MAX_LINES = 200
RANGE = re.compile(r"(.+):(\d{1,9})(?:-(\d{1,9}))?")
_ANCHOR = re.compile(RANGE.pattern + r"#([0-9a-f.]+)")


@dataclass(frozen=True)
class Anchor:
    path: str
    first: int
    hashes: tuple[str, ...]  # empty for a blank line

    @property
    def place(self) -> str:
        return f"{self.path}:{self.first}-{self.first + len(self.hashes) - 1}"

    def __str__(self) -> str:
        return f"{self.place.replace('%', '%25').replace(',', '%2C')}#{'.'.join(self.hashes)}"

    def find(self, hashes: Sequence[str]) -> tuple[set[int], set[str]]:
        """Where the lines are now in a file with these line hashes, and the hashes of those that left it."""
        places: dict[str, list[int]] = {digest: [] for digest in self.hashes if digest}
        for number, digest in enumerate(hashes, 1):
            if digest in places:
                places[digest].append(number)
        # The rarest line says best how far the whole range has moved.
        present = [(offset, places[digest]) for offset, digest in enumerate(self.hashes) if places.get(digest)]
        if not present:
            return set(), set(places)
        offset, numbers = min(present, key=lambda item: len(item[1]))
        start = _nearest(numbers, self.first + offset) - offset
        found = {_nearest(numbers, start + offset) for offset, numbers in present}
        return found, {digest for digest, numbers in places.items() if not numbers}


def line_hash(text: str) -> str:
    words = " ".join(text.split())
    return hashlib.sha256(words.encode()).hexdigest()[:10] if words else ""


def parse_anchor(text: str) -> Anchor | None:
    match = _ANCHOR.fullmatch(text)
    return Anchor(unquote(match[1]), int(match[2]), tuple(match[4].split("."))) if match else None


def _nearest(numbers: list[int], expected: int) -> int:
    return min(numbers, key=lambda number: abs(number - expected))
