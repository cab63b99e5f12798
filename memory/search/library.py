"""A workspace's indexes and ledger, opened together and checked against the files on every call."""

import hashlib
import re
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import date
from itertools import chain, zip_longest
from pathlib import Path
from typing import TypeVar

from ..store.access import OWNER
from ..store.decoding import is_binary
from ..store.layout import Category, Zone
from ..store.ledger import Ledger, Record
from ..store.notes import Note, parse_note
from ..store.scan import Listing
from .catalogue import DamagedError
from .index import VERSION, Errand, Index, Progress
from .meaning import Meaning, ModelSettings
from .passages import Passage
from .periods import Span
from .selection import Selection
from .usage import Usage
from .view import View

T = TypeVar("T")


@dataclass(frozen=True)
class Pace:
    """How long a call may spend on bringing the index up to date."""

    seconds: float = 20.0  # clients give up on a call after 60
    patience: float = 5.0
    progress: Progress | None = None
    uses_model: bool = True


@dataclass(frozen=True)
class Shelf:
    """Everything that one call may read. Valid only inside `Library.consult`."""

    views: Sequence[View]
    record: Record
    access: str
    failures: tuple[str, ...]
    usage: Usage
    meaning: Meaning | None

    @property
    def size(self) -> int:
        return sum(view.size for view in self.views)

    def frequency(self, term: str) -> int:
        return sum(view.frequency(term) for view in self.views)

    def search(self, weights: Mapping[str, float], selection: Selection, limit: int) -> list[Passage]:
        # Scores of two indexes cannot be compared, so their hits take turns.
        hits = zip_longest(*(view.search(weights, selection, limit) for view in self.views))
        return list(filter(None, chain.from_iterable(hits)))

    def at(self, path: str, first: int, last: int) -> list[Passage]:
        return [passage for view in self.views for passage in view.at(path, first, last)]

    def by_digests(self, digests: Sequence[int]) -> list[Passage]:
        """In the order given. Only memory files have vectors, and so only they are looked up this way."""
        places = {digest: place for place, digest in enumerate(digests)}
        return sorted(self.views[0].by_digests(digests), key=lambda passage: places[passage.digest])

    def holding(self, path: str, lines: Collection[int]) -> list[Passage]:
        found = (passage for view in self.views for line in lines for passage in view.holding(path, line))
        return list({passage.position: passage for passage in found}.values())

    def days(self, span: Span) -> list[date]:
        return sorted({day for view in self.views for day in view.days(span)})

    def on_day(self, day: date, limit: int) -> list[Passage]:
        return [passage for view in self.views for passage in view.on_day(day, limit)]

    def paths(self) -> list[str]:
        return sorted({path for view in self.views for path in view.paths()})


def cache_folder(cache: Path, workspace: Path) -> Path:
    """Holds all that is cached about one workspace."""
    name = re.sub(r"[^A-Za-z0-9]+", "-", workspace.name)[:24].strip("-")
    return cache / f"{name or 'workspace'}-{_short_digest(str(workspace))}"


class Library:
    def __init__(self, ledger: Ledger, models: ModelSettings, access: str) -> None:
        self.ledger, self.workspace, self.access = ledger, ledger.workspace, access
        self.folder = cache_folder(models.cache, self.workspace.root)
        variant = _short_digest(repr((VERSION, list(self.workspace.extras.items()))))
        self.meaning = Meaning(
            models, self.folder, f"{access}-{_short_digest(repr(list(self.workspace.extras.items())))}"
        )
        self.usage = Usage(self.folder / f"recalled-{access}.db")
        read = self.workspace.read_bytes
        self.memory_index = Index(self.folder / f"{access}-{variant}", read, parse_note, access)
        self._project = Index(self.folder / f"project-{variant}", read, _parse_project_file, access)

    def consult(self, zones: frozenset[Zone], day: date, pace: Pace, action: Callable[[Shelf], T]) -> T:
        """Run `action` over the files as they are now. It runs again if the index turns out to be damaged."""
        work = self._errands(zones, pace)
        record = self.ledger.read(day, work[0][1].listing)
        for _ in range(2):
            for index, errand in work:
                index.refresh(errand)
            try:
                return self._run(work, record, action, pace, from_files=False)
            except DamagedError as error:
                for index, errand in work:
                    index.discard(errand, error)
            except OSError:  # the cache's disk failed in the middle of a read
                break
        return self._run(work, record, action, pace, from_files=True)

    def update(self, zones: frozenset[Zone], pace: Pace, *, thorough: bool) -> list[Errand]:
        """Index ahead of any question."""
        work = self._errands(zones, pace)
        for index, errand in work:
            if not index.refresh(errand, thorough=thorough):
                errand.unsearched = len(errand.listing.files) - len(errand.checked) or 1
        return [errand for _, errand in work]

    def _errands(self, zones: frozenset[Zone], pace: Pace) -> list[tuple[Index, Errand]]:
        listings: list[tuple[Index, Listing]] = [(self.memory_index, self.workspace.memory_files())]
        if Zone.WORKSPACE in zones and self.access == OWNER:
            listings.append((self._project, self.workspace.project_files(listings[0][1])))
        deadline = time.monotonic() + pace.seconds
        return [(index, Errand(listing, deadline, pace.patience, pace.progress)) for index, listing in listings]

    def _run(
        self,
        work: list[tuple[Index, Errand]],
        record: Record,
        action: Callable[[Shelf], T],
        pace: Pace,
        *,
        from_files: bool,
    ) -> T:
        with ExitStack() as stack:
            views = [stack.enter_context(index.view(errand, from_files=from_files)) for index, errand in work]
            failures = [*record.failures, *(failure for _, errand in work for failure in failures_of(errand))]
            if failures and self.access != OWNER:  # a file's name, or a count, would tell of private notes
                failures = [
                    "Some of the memory could not be searched. Try again, or ask its owner to run `quoth doctor`."
                ]
            meaning = self.meaning if pace.uses_model else None
            return action(Shelf(views, record, self.access, tuple(dict.fromkeys(failures)), self.usage, meaning))


def _parse_project_file(path: str, data: bytes) -> Note:
    return parse_note(path, b"" if is_binary(data) else data, Category.WORKSPACE)


def failures_of(errand: Errand) -> list[str]:
    failures = [f"{item.path} {item.reason}." for item in errand.listing.skipped if item.is_failure]
    if errand.unsearched:
        cause = (
            f"{errand.trouble}; free some space or set QUOTH_CACHE"
            if errand.trouble
            else "ask again soon, or run `quoth index`"
        )
        failures.insert(
            0, f"{errand.unsearched:,} of {len(errand.listing.files):,} files are not indexed yet: {cause}."
        )
    return [*failures, *errand.failures.values()]


def _short_digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:12]
