"""Stored vectors: one for each line, kept by its passage's content, and one for each word.

On disk a number is a byte. Of the lines, memory holds only the signs, which is enough to make a shortlist.
"""

import sqlite3
import uuid
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from .embedder import Vectors

_SCHEMA = """
create table if not exists state (edition);
create table if not exists lines (id integer primary key autoincrement, digest unique, zone, signs, vectors);
create table if not exists words (id integer primary key autoincrement, term unique, vector);
"""
_SCALE = 400  # no component of a unit vector of this length comes near 127 / 400
_WORD_SHORTLIST = 120
_WAIT_SECONDS = 2

Signs = NDArray[np.uint64]  # a column for each vector, because whole rows are the fastest to compare


@dataclass(frozen=True)
class Loaded:
    edition: str  # changes when rows are removed
    last_ids: tuple[int, int]
    signs: Signs
    digests: NDArray[np.int64]
    zones: NDArray[np.int8]
    terms: Sequence[str]
    word_signs: Signs
    word_vectors: NDArray[np.int8]

    def nearest_digests(self, question: Vectors, zones: Collection[int], limit: int) -> list[int]:
        distances = _distances(self.signs, question)
        for zone in set(range(3)) - set(zones):
            distances[self.zones == zone] = np.iinfo(distances.dtype).max
        return list(dict.fromkeys(self.digests[_smallest(distances, limit)].tolist()))

    def nearest_terms(self, word: Vectors) -> dict[str, float]:
        rows = _smallest(_distances(self.word_signs, word), _WORD_SHORTLIST)
        likeness = self.word_vectors[rows].astype(np.float32) @ word / _SCALE
        return {self.terms[row]: value for row, value in zip(rows.tolist(), likeness.tolist(), strict=True)}


class VectorStore:
    """Every method raises `sqlite3.Error` or `ValueError` for a damaged file."""

    def __init__(self, file: Path, dimensions: int) -> None:
        self.file, self._dimensions = file, dimensions
        self._width = -(-dimensions // 64)
        self._loaded = self._empty("")

    def reading(self) -> closing[sqlite3.Connection]:
        return self._connect("rw", _WAIT_SECONDS)

    @contextmanager
    def _writing(self, mode: str = "rw") -> Iterator[sqlite3.Connection]:
        """Only `contents` makes the file. Otherwise a step under way would bring back what a purge has just removed."""
        with self._connect(mode, 10 * _WAIT_SECONDS) as database:
            database.executescript(f"pragma synchronous = normal; begin immediate; {_SCHEMA}")
            database.execute("insert into state select ? where not exists (select * from state)", (uuid.uuid4().hex,))
            yield database
            database.commit()

    def load(self, database: sqlite3.Connection) -> Loaded:
        """Reads only the rows that are new since the last call."""
        (edition,) = database.execute("select max(edition) from state").fetchone()
        old = self._loaded if self._loaded.edition == edition else self._empty(edition)
        lines = database.execute("select id, digest, zone, signs from lines where id > ?", old.last_ids[:1]).fetchall()
        words = database.execute("select id, term, vector from words where id > ?", old.last_ids[1:]).fetchall()
        if lines or words:
            counts = [len(row[3]) // (8 * self._width) for row in lines]
            signs = np.frombuffer(b"".join(row[3] for row in lines), np.uint64).reshape(-1, self._width)
            word_vectors = self._numbers(b"".join(row[2] for row in words))
            old = Loaded(
                edition,
                (lines[-1][0] if lines else old.last_ids[0], words[-1][0] if words else old.last_ids[1]),
                np.ascontiguousarray(np.hstack([old.signs, signs.T])),
                np.concatenate([old.digests, np.repeat(np.array([row[1] for row in lines], np.int64), counts)]),
                np.concatenate([old.zones, np.repeat(np.array([row[2] for row in lines], np.int8), counts)]),
                [*old.terms, *(row[1] for row in words)],
                np.ascontiguousarray(np.hstack([old.word_signs, _signs(word_vectors).T])),
                np.concatenate([old.word_vectors, word_vectors]),
            )
        self._loaded = old
        return old

    def likeness(self, database: sqlite3.Connection, digests: Iterable[int], question: Vectors) -> dict[int, Vectors]:
        """For each passage that has vectors, how like the question each of its lines is."""
        rows = database.execute(
            f"select digest, vectors from lines where digest in ({','.join(map(str, digests))})"
        ).fetchall()
        values = self._numbers(b"".join(row[1] for row in rows)).astype(np.float32) @ question / _SCALE
        ends = np.cumsum([len(row[1]) // self._dimensions for row in rows]).tolist()
        return {row[0]: values[start:end] for row, start, end in zip(rows, [0, *ends], ends, strict=False)}

    def contents(self) -> tuple[set[int], set[str]]:
        with self._writing("rwc") as database:
            digests = {row[0] for row in database.execute("select digest from lines")}
            return digests, {row[0] for row in database.execute("select term from words")}

    def add(self, passages: Mapping[tuple[int, int], Vectors], words: Mapping[str, Vectors]) -> None:
        """`passages` are keyed by digest and zone."""
        rows = [(*key, _signs(vectors).tobytes(), _bytes(vectors)) for key, vectors in passages.items()]
        with self._writing() as database:
            database.executemany("insert or ignore into lines values (null, ?, ?, ?, ?)", rows)
            database.executemany(
                "insert or ignore into words values (null, ?, ?)", [(t, _bytes(v)) for t, v in words.items()]
            )

    def remove(self, digests: Iterable[int]) -> None:
        with self._writing() as database:
            database.executemany("delete from lines where digest = ?", [(digest,) for digest in digests])
            database.execute("update state set edition = ?", (uuid.uuid4().hex,))

    def _connect(self, mode: str, seconds: float) -> closing[sqlite3.Connection]:
        return closing(sqlite3.connect(f"{self.file.as_uri()}?mode={mode}", uri=True, timeout=seconds))

    def _numbers(self, data: bytes) -> NDArray[np.int8]:
        return np.frombuffer(data, np.int8).reshape(-1, self._dimensions)

    def _empty(self, edition: str) -> Loaded:
        signs = np.zeros((self._width, 0), np.uint64)
        return Loaded(
            edition, (0, 0), signs, np.zeros(0, np.int64), np.zeros(0, np.int8), [], signs, self._numbers(b"")
        )


def _bytes(vectors: Vectors) -> bytes:
    return np.clip(np.rint(vectors * _SCALE), -127, 127).astype(np.int8).tobytes()


def _signs(vectors: Vectors | NDArray[np.int8]) -> Signs:
    """A row for each vector."""
    padded = np.zeros((len(vectors), -(-vectors.shape[1] // 64) * 64), bool)
    padded[:, : vectors.shape[1]] = vectors > 0
    return np.packbits(padded, axis=1).view(np.uint64)


def _distances(signs: Signs, vector: Vectors) -> NDArray[np.uint16]:
    distances = np.zeros(signs.shape[1], np.uint16)
    for row, wanted in zip(signs, _signs(vector[None])[0], strict=True):
        distances += np.bitwise_count(row ^ wanted)
    return distances


def _smallest(distances: NDArray[np.uint16], limit: int) -> NDArray[np.intp]:
    cutoff = np.searchsorted(np.cumsum(np.bincount(distances)), limit)
    rows = np.flatnonzero(distances <= cutoff)
    return rows[np.argsort(distances[rows], kind="stable")[:limit]]
