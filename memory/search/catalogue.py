"""The SQLite catalogue: which files were read, and their passages. The keyword index derives from it."""

import json
import re
import sqlite3
import uuid
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ..store.scan import Listing, Signature
from .passages import Passage, day_number, digest_of, from_body

_SCHEMA = (
    "create table state (version, generation, watermark, keywords)",
    "create table files (path text primary key, signature text, settled, checksum, tail) without rowid",
    # An ID is never given out twice, so the keyword index can lag behind without naming the wrong passage.
    "create table passages (id integer primary key autoincrement, path, position, first_line, seal, digest, day, body)",
    "create index by_place on passages (path, position)",
    "create index by_day on passages (day)",
    "create index by_digest on passages (digest)",
    "create table dropped (id integer primary key)",
)
_TAIL = re.compile(r"(?:\[\d+, \d+, \[(?:\d+(?:, \d+)*)?\]\])?")
_PASSAGE = "select id, path, position, first_line, seal, digest, day, body from passages"


class DamagedError(Exception):
    """The index cannot be trusted. It is a cache, so the answer is to build it again."""


@dataclass(frozen=True)
class State:
    generation: str  # changes with every commit
    watermark: int  # passages up to this ID are in the keyword index
    keywords: str  # that index's folder and files


@dataclass
class KnownFiles:
    signatures: dict[str, Signature]
    unsettled: frozenset[str]
    agreed: Listing | None = None  # the last listing found equal to these, which saves comparing them again


@contextmanager
def connect(file: Path | None, version: str, *, wait: float, write: bool = False) -> Iterator["Catalogue"]:
    """One transaction. With no file, an empty catalogue in memory."""
    connection = sqlite3.connect(file or ":memory:", timeout=wait, isolation_level=None)
    try:
        if write:
            # A spill would lock readers out for the rest of the batch.
            connection.executescript("pragma synchronous = normal; pragma cache_spill = off")
        connection.execute("begin immediate" if write else "begin")
        yield Catalogue(connection, version, may_create=write or file is None)
        connection.execute("commit")
    except sqlite3.DatabaseError as error:
        code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) & 0xFF
        if code in (
            sqlite3.SQLITE_CORRUPT,
            sqlite3.SQLITE_NOTADB,
            sqlite3.SQLITE_ERROR,
            sqlite3.SQLITE_CONSTRAINT,
        ):
            raise DamagedError(str(error)) from error
        raise OSError(str(error)) from error
    finally:
        connection.close()


class Catalogue:
    def __init__(self, connection: sqlite3.Connection, version: str, *, may_create: bool) -> None:
        self._run = connection.execute
        self._run_many = connection.executemany
        if may_create and not self._run("select 1 from sqlite_master").fetchone():
            for statement in _SCHEMA:
                self._run(statement)
            self._run("insert into state values (?, ?, 0, '')", (version, uuid.uuid4().hex))
        row = self._run("select version, generation, watermark, keywords from state").fetchone()
        if not row or row[0] != version or not isinstance(row[2], int):
            raise DamagedError("the index is of another version")
        self.state = State(*row[1:])

    def known_files(self) -> KnownFiles:
        rows = self._run("select path, signature, settled from files").fetchall()
        try:
            signatures = json.loads(f"[{','.join(row[1] for row in rows)}]")
            known = {row[0]: tuple(signature) for row, signature in zip(rows, signatures, strict=True)}
        except (ValueError, TypeError) as error:
            raise DamagedError("a file's record is unreadable") from error
        return KnownFiles(known, frozenset(row[0] for row in rows if not row[2]))

    def last_reading(self, path: str) -> tuple[int | None, str]:
        """The checksum of what was read, and where to begin after an append."""
        row = self._run("select checksum, tail from files where path = ?", (path,)).fetchone()
        if row and not (isinstance(row[0], int) and isinstance(row[1], str) and _TAIL.fullmatch(row[1])):
            raise DamagedError("a file's record is unreadable")
        return (row[0], row[1]) if row else (None, "")

    def by_ids(self, ids: Sequence[int]) -> dict[int, Passage]:
        return self._passages(f"where id in ({','.join(map(str, ids))})")

    def by_digests(self, digests: Sequence[int]) -> list[Passage]:
        return list(self._passages(f"where digest in ({','.join(map(str, digests))}) limit 500").values())

    def digests(self) -> dict[int, int]:
        """A passage's ID for each digest: undated notes first, then the newest."""
        return dict(self._run("select digest, id from passages order by day > 0, day desc"))

    def after(self, watermark: int, limit: int) -> dict[int, Passage]:
        return self._passages("where id > ? order by id limit ?", watermark, limit)

    def at(self, path: str, first: int, last: int) -> list[Passage]:
        where = "where path = ? and position between ? and ? order by position"
        return list(self._passages(where, path, first, last).values())

    def holding(self, path: str, line: int) -> list[Passage]:
        where = "where path = ? and first_line <= ? order by position desc limit 1"
        return list(self._passages(where, path, line).values())

    def on_day(self, day: int, limit: int) -> list[Passage]:
        return list(self._passages("where day = ? order by position, path limit ?", day, limit).values())

    def days(self, first: int, last: int) -> list[int]:
        return [
            row[0] for row in self._run("select distinct day from passages where day between ? and ?", (first, last))
        ]

    def paths(self) -> list[str]:
        """Of the files that have a passage."""
        return [row[0] for row in self._run("select path from passages where position = 0")]

    def unindexed(self) -> int:
        """How far the keyword index lags behind."""
        query = "select (select count(*) from passages where id > ?) + (select count(*) from dropped)"
        return int(self._run(query, (self.state.watermark,)).fetchone()[0])

    def dropped(self) -> list[int]:
        return [row[0] for row in self._run("select id from dropped")]

    def record_file(self, path: str, signature: Signature, settled: bool, checksum: int, tail: str) -> None:
        self._run("replace into files values (?, ?, ?, ?, ?)", (path, json.dumps(signature), settled, checksum, tail))

    def remove_file(self, path: str) -> None:
        self.replace_passages(path, [])
        self._run("delete from files where path = ?", (path,))

    def replace_passages(self, path: str, passages: Iterable[Passage], from_position: int = 0) -> None:
        """Passages whose text is unchanged keep their IDs, and so their place in the keyword index."""
        old: dict[int, list[tuple[int, int, int]]] = defaultdict(list)
        query = "select digest, id, position, first_line from passages where path = ? and position >= ?"
        for digest, *place in self._run(f"{query} order by position desc", (path, from_position)):
            old[digest].append(tuple(place))
        added, moved = [], []
        for passage in passages:
            body, day = passage.body(), day_number(passage)
            digest = digest_of(body, day)
            seal = _seal(path, passage.position, passage.first_line)
            if not old.get(digest):
                added.append((path, passage.position, passage.first_line, seal, digest, day, body))
            elif (kept := old[digest].pop())[1:] != (passage.position, passage.first_line):
                moved.append((passage.position, passage.first_line, seal, kept[0]))
        gone = [place[:1] for places in old.values() for place in places]
        if gone:
            self._run_many("delete from passages where id = ?", gone)
            self._run_many("insert into dropped values (?)", [row for row in gone if row[0] <= self.state.watermark])
        self._run_many("update passages set position = ?, first_line = ?, seal = ? where id = ?", moved)
        self._run_many("insert into passages values (null, ?, ?, ?, ?, ?, ?, ?)", added)

    def record_keywords(self, watermark: int, keywords: str) -> None:
        self._run("delete from dropped")
        self._run("update state set watermark = ?, keywords = ?", (watermark, keywords))
        self.state = State(self.state.generation, watermark, keywords)

    def advance(self) -> None:
        self.state = State(uuid.uuid4().hex, self.state.watermark, self.state.keywords)
        self._run("update state set generation = ?", (self.state.generation,))

    def _passages(self, where: str, *arguments: object) -> dict[int, Passage]:
        passages = {}
        rows = self._run(f"{_PASSAGE} {where}", arguments)
        for passage_id, path, position, first_line, seal, digest, day, body in rows:
            is_whole = isinstance(body, bytes) and isinstance(day, int) and 0 <= day < 1 << 31
            if not (is_whole and digest_of(body, day) == digest and _seal(path, position, first_line) == seal):
                raise DamagedError("a passage does not match its digest")
            passages[passage_id] = from_body(path, position, first_line, digest, day, body)
        return passages


def _seal(path: str, position: int, first_line: int) -> int:
    """Checks a passage's place, which its digest leaves out so that it may move."""
    return zlib.crc32(f"{path} {position} {first_line}".encode())
