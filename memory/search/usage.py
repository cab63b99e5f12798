"""When each passage was last recalled. It only breaks ties, so any failure here is ignored."""

import sqlite3
import time
from collections.abc import Iterable
from contextlib import closing, suppress
from pathlib import Path

_KEPT = 2000
_HALF_LIFE_SECONDS = 7 * 86_400


class Usage:
    def __init__(self, file: Path) -> None:
        self._file = file

    def warmth(self, digests: Iterable[int]) -> dict[int, float]:
        """1 for a passage recalled just now, and less with time."""
        with suppress(sqlite3.Error, TypeError, OverflowError), closing(self._connect("ro")) as database:
            rows = database.execute(f"select * from recalled where digest in ({','.join(map(str, digests))})")
            return {digest: min(0.5 ** ((time.time() - when) / _HALF_LIFE_SECONDS), 1) for digest, when in rows}
        return {}

    def record(self, digests: Iterable[int]) -> None:
        try:
            with closing(self._connect("rwc")) as database, database:
                database.executescript(
                    "pragma synchronous = off; pragma journal_mode = memory; "
                    "create table if not exists recalled (digest integer primary key, time)"
                )
                database.executemany(
                    "replace into recalled values (?, ?)", [(digest, time.time()) for digest in digests]
                )
                if database.execute("select count(*) from recalled").fetchone()[0] > 2 * _KEPT:
                    database.execute(
                        "delete from recalled where digest not in (select digest from recalled order by "
                        "time desc limit ?)",
                        (_KEPT,),
                    )
        except sqlite3.OperationalError:  # busy, or no folder yet
            pass
        except sqlite3.Error:
            with suppress(OSError):
                self._file.unlink()

    def _connect(self, mode: str) -> sqlite3.Connection:
        return sqlite3.connect(f"{self._file.as_uri()}?mode={mode}", uri=True, timeout=0)
