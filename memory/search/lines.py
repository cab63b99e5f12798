"""The candidate lines of one question, laid out as arrays: which terms each holds, and what stands near it."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from .analysis import file_terms, heading_terms, label_of, line_terms, title_terms
from .passages import Passage
from .term_table import TermTable

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

_LINES_A_PASSAGE = 6  # the distance assumed for each passage that lies unread between two others
_APART = 10**6


class Lines:
    def __init__(self, passages: Sequence[Passage], terms: Sequence[str]) -> None:
        """`passages` are in file order. A matrix here has a row for each line and a column for each term."""
        self.passages = passages
        self._columns = {term: column for column, term in enumerate(terms)}
        self.texts = [text for passage in passages for text in passage.lines]
        self.table, self.labels = TermTable(self.texts), list(map(label_of, self.texts))
        sizes = [len(passage.lines) for passage in passages]
        self.passage_of: Ints = np.repeat(np.arange(len(passages)), np.array(sizes, int))
        self.starts: Ints = np.cumsum([0, *sizes[:-1]])
        gaps = [_gap(before, after) for before, after in zip([None, *passages], passages, strict=False)]
        self.place: Ints = np.arange(len(self.texts)) + np.cumsum(gaps)[self.passage_of]
        self.file_of: Ints = (np.cumsum([gap >= _APART for gap in gaps]) - 1)[self.passage_of]

    def __len__(self) -> int:
        return len(self.texts)

    def matrix(self, term_sets: Sequence[frozenset[str]]) -> Floats:
        columns, width = self._columns, len(self._columns)
        wanted = frozenset(columns)
        cells = [row * width + columns[term] for row, terms in enumerate(term_sets) for term in wanted & terms]
        matrix = np.zeros(len(term_sets) * width)
        matrix[cells] = 1
        return matrix.reshape(len(term_sets), width)

    @cached_property
    def own(self) -> Floats:
        return self.table.matrix(list(self._columns))

    @cached_property
    def in_label(self) -> Floats:
        rows = {label: row for row, label in enumerate(set(self.labels))}
        return self.matrix(list(map(title_terms, rows)))[list(map(rows.__getitem__, self.labels))]

    @cached_property
    def in_heading(self) -> Floats:
        return self.matrix(list(map(heading_terms, self.passages)))[self.passage_of]

    @cached_property
    def in_file_name(self) -> Floats:
        return self.matrix(list(map(file_terms, self.passages)))[self.passage_of]

    @cached_property
    def in_parent(self) -> Floats:
        parents = {
            int(start) + index: line_terms(text)
            for start, passage in zip(self.starts, self.passages, strict=True)
            for index, _, text in passage.parents
        }
        matrix = np.zeros_like(self.own)
        matrix[list(parents)] = self.matrix(list(parents.values()))
        return matrix

    def around(self, values: Floats, first: int, last: int) -> Floats:
        """For each line, the sum over those from `first` to `last` lines after it."""
        sums = np.concatenate([np.zeros((1, *values.shape[1:])), np.cumsum(values, axis=0)])
        ends = np.searchsorted(self.place, self.place + last, "right")
        window: Floats = sums[ends] - sums[np.searchsorted(self.place, self.place + first)]
        return window

    def in_passage(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self.starts)[self.passage_of]

    def best_in_file(self, values: Floats) -> Floats:
        starts = np.flatnonzero(np.diff(self.file_of, prepend=-1))
        return np.maximum.reduceat(values, starts)[self.file_of]

    def by_passage(self, values: Sequence[float]) -> Floats:
        return np.array(values, dtype=float)[self.passage_of]


def _gap(before: Passage | None, after: Passage) -> int:
    """Entries share a file by accident, so each counts as a file of its own."""
    if before is None or before.path != after.path or before.is_entry or after.is_entry:
        return _APART
    return _LINES_A_PASSAGE * (after.position - before.position - 1) + (before.section_line != after.section_line)
