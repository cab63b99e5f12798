"""The plain alternative: BM25 over single lines, in SQLite's FTS5. It never checks the files for changes."""

import re
import sqlite3
from collections.abc import Callable, Mapping

from quoth.search.english import FILLER
from quoth.search.terms import pairs

_HAN = re.compile("[\u3400-\u9fff]{2,}")
_FILLER = frozenset(FILLER.split())


def _spaced(text: str) -> str:
    return _HAN.sub(lambda run: f" {' '.join(pairs(run[0]))} ", text)


class Baseline:
    def __init__(self, files: Mapping[str, str], database: str = ":memory:") -> None:
        self._database = sqlite3.connect(database)
        self._database.execute(
            "create virtual table line using fts5(body, path unindexed, number unindexed, text unindexed, "
            "tokenize=porter)"
        )
        numbered = ((path, *item) for path, text in files.items() for item in enumerate(text.split("\n"), 1))
        with self._database:
            self._database.executemany(
                "insert into line values (?, ?, ?, ?)", ((_spaced(row[2]), *row) for row in numbered if row[2])
            )

    def recall(self, question: str, budget: int, count: Callable[[str], int]) -> list[tuple[str, int, str]]:
        wanted = " OR ".join(f'"{word}"' for word in {*re.findall(r"\w+", _spaced(question.lower()))} - _FILLER)
        query = "select path, number, text from line where line match ? order by rank limit 60"
        quotes: list[tuple[str, int, str]] = []
        for path, number, text in self._database.execute(query, (wanted or '""',)):
            is_new = all(path != other for other, *_ in quotes)
            if (cost := count(f"## {path}\n" * is_new + f"{number}: {text}\n")) <= budget:
                budget -= cost
                quotes.append((path, number, text))
        return quotes
