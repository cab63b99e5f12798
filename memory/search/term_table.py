"""Which terms each of several hundred lines holds, worked out for all at once and not line by line."""

from array import array
from collections.abc import Iterable, Sequence
from itertools import count

import numpy as np
from numpy.typing import NDArray

from .terms import terms_of

_LINE_END = "\0"  # no decoded text holds it but a wide file's, and `TermTable` takes those out
_MAX_CHUNKS = 100_000
_LONGEST_KEPT_CHUNK = 40


class _Numbering(dict[str, bytes]):
    """For what stands between two spaces, the numbers of its terms, packed."""

    def __init__(self) -> None:
        super().__init__({_LINE_END: array("i", [0]).tobytes()})
        self.numbers: dict[str, int] = {}
        self._next = count(1)

    def __missing__(self, chunk: str) -> bytes:
        known = self.numbers
        packed = array(
            "i", [known.get(term) or known.setdefault(term, next(self._next)) for term in terms_of(chunk)]
        ).tobytes()
        if len(chunk) <= _LONGEST_KEPT_CHUNK:
            self[chunk] = packed
        return packed


_numbering = _Numbering()


class TermTable:
    def __init__(self, texts: Sequence[str]) -> None:
        global _numbering
        if max(len(_numbering), len(_numbering.numbers)) > _MAX_CHUNKS:
            _numbering = _Numbering()
        numbering = _numbering
        self._numbers, self._size = numbering.numbers, len(texts)
        joined = "\n".join(texts).replace(_LINE_END, "").replace("\n", f" {_LINE_END} ")
        numbers = np.frombuffer(b"".join(map(numbering.__getitem__, joined.split())), np.intc)
        is_term = numbers > 0
        rows = np.cumsum(~is_term)[is_term]
        self.lengths = np.bincount(rows, minlength=self._size)
        self._width = int(numbers.max(initial=0)) + 1
        cells = np.sort(rows * self._width + numbers[is_term])
        # Each pair of a line and a term, once.
        self._rows, self._terms = np.divmod(cells[np.diff(cells, prepend=-1) > 0], self._width)

    def matrix(self, terms: Sequence[str]) -> NDArray[np.float64]:
        """1 where a line holds a term. The terms must be distinct."""
        column_of = np.full(self._width, -1, np.int16)
        for column, term in enumerate(terms):
            if 0 < (number := self._numbers.get(term, 0)) < self._width:
                column_of[number] = column
        columns = column_of[self._terms]
        cells = np.flatnonzero(columns >= 0)
        matrix = np.zeros((self._size, len(terms)))
        matrix[self._rows[cells], columns[cells]] = 1
        return matrix

    def holds_any(self, terms: Iterable[str]) -> NDArray[np.float64]:
        return np.where(self.matrix(list(terms)).any(axis=1), 1.0, 0.0)

    def specificity(self) -> NDArray[np.float64]:
        """How much of a line is terms that the other lines lack. Pleasantries and boilerplate score low."""
        size = self._size + 50  # among a handful of lines, nothing is known to be common
        rarities = np.log(size / np.arange(1, size + 1)) / np.log(size)
        sums = np.bincount(self._rows, rarities[np.bincount(self._terms)[self._terms] - 1], self._size)
        shares: NDArray[np.float64] = sums / (np.bincount(self._rows, minlength=self._size) + 3)
        return shares
