"""Keeping one index in step with its files, beside other processes that do the same.

Updating the catalogue only saves time. What makes an answer right is `view`, which compares the catalogue
with the files as they are now, and reads what differs into memory.
"""

import logging
import os
import shutil
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from .. import __version__
from ..errors import StorageError
from ..store import layout
from ..store.scan import Listing, is_settled
from . import keywords, tails
from .catalogue import Catalogue, DamagedError, KnownFiles, connect
from .keywords import KeywordReader
from .passages import Passage, split
from .view import Loose, View

# Raise the number whenever the same file would give other passages or terms.
VERSION = f"{__version__}-1"
MAX_LOOSE = 100  # a tantivy commit takes longer than a recall, so appends wait for company
_BATCH_BYTES = 1 << 20
_KEYWORD_BATCH = 6000
_MAX_REREAD_BYTES = 4 << 20
_QUICK_REREAD_BYTES = 200_000
_SETTLE_SECONDS = 0.05
_LOCK_POLL_SECONDS = 0.25

Progress = Callable[[str, int, int], None]
log = logging.getLogger(__name__)


@dataclass
class Errand:
    """One call's dealings with an index."""

    listing: Listing
    deadline: float  # on the monotonic clock
    patience: float = 5.0  # seconds to wait for another process's commit
    progress: Progress | None = None
    checked: set[str] = field(default_factory=set)
    failures: dict[str, str] = field(default_factory=dict)
    unsearched: int = 0  # files
    trouble: str = ""  # why the cache could not be written


@dataclass(frozen=True)
class _Loaded:
    generation: str
    known: KnownFiles
    loose: dict[int, Loose] | None = None


class Index:
    def __init__(self, folder: Path, read: Callable[[str], bytes], parse: tails.Parse, access: str) -> None:
        self.folder = folder
        self._file = folder / "catalogue.db"
        self._read, self._parse, self._access = read, parse, access
        self._loaded = _Loaded("", KnownFiles({}, frozenset()))
        self._earlier_loose: dict[int, Loose] = {}
        self._reader: KeywordReader | None = None

    def refresh(self, errand: Errand, *, thorough: bool = False) -> bool:
        """Work until the index is current or the deadline passes. Returns whether it is current."""
        for _ in range(2):
            try:
                return self._refresh(errand, 0 if thorough else MAX_LOOSE)
            except DamagedError as error:
                self.discard(errand, error)
            except OSError as error:
                errand.trouble = f"the cache at {self.folder.parent} cannot be written ({error.strerror or error})"
                log.warning("%s", errand.trouble)
                break
        return False

    def discard(self, errand: Errand, cause: DamagedError) -> None:
        log.warning("Rebuilding the index: %s", cause)
        errand.checked.clear()
        with suppress(OSError), self._locked(errand.patience) as held:
            for path in self.folder.glob("catalogue.db*") if held else ():
                shutil.rmtree(path) if path.is_dir() else path.unlink()

    @contextmanager
    def view(self, errand: Errand, *, from_files: bool = False) -> Iterator[View]:
        with ExitStack() as stack:
            catalogue, reader = self._open(stack, errand, from_files)
            known = self._load(catalogue).known
            stale, gone = _differences(errand, known)
            loose = self._loose(catalogue) if catalogue.unindexed() <= 2 * _KEYWORD_BATCH else None
            if loose is None:  # another process is rebuilding the keyword index
                loose, errand.unsearched = [], len(known.signatures)
            yield View(catalogue, reader, loose, frozenset([*stale, *gone]), self._reread(errand, stale))

    def digests(self) -> dict[int, int]:
        with suppress(OSError, DamagedError):
            if self._exists():
                with connect(self._file, VERSION, wait=5) as catalogue:
                    return catalogue.digests()
        return {}

    def passages(self, ids: list[int]) -> list[Passage]:
        with suppress(OSError, DamagedError):
            if self._exists():
                with connect(self._file, VERSION, wait=5) as catalogue:
                    return list(catalogue.by_ids(ids).values())
        return []

    def _open(self, stack: ExitStack, errand: Errand, from_files: bool) -> tuple[Catalogue, KeywordReader | None]:
        give_up = time.monotonic() + errand.patience
        while not from_files and self._exists() and time.monotonic() < give_up:
            with suppress(OSError), ExitStack() as attempt:
                catalogue = attempt.enter_context(connect(self._file, VERSION, wait=errand.patience))
                description = catalogue.state.keywords
                reader = self._reader
                # While another process adds to the keyword index, its files are ahead of the catalogue.
                if keywords.is_intact(self.folder, description):
                    if not description:
                        reader = None
                    elif reader is None or reader.description != description:
                        reader = self._reader = KeywordReader(self.folder, description)
                        # On opening, a tantivy thread reads the segments once more, unguarded by our check.
                        time.sleep(_SETTLE_SECONDS * min(errand.patience, 1))
                    stack.enter_context(attempt.pop_all())
                    return catalogue, reader
            if errand.trouble:
                break
            time.sleep(0.02)
        return stack.enter_context(connect(None, VERSION, wait=0)), None

    def _exists(self) -> bool:
        """The file is empty until its first commit."""
        return os.path.isfile(self._file) and os.path.getsize(self._file) > 0

    def _refresh(self, errand: Errand, max_loose: int) -> bool:
        total = 0
        while True:
            stale, needs_work, lags = self._survey(errand, max_loose)
            total = max(total, len(stale))
            if errand.progress and total:
                errand.progress("Indexing", total - len(stale), total)
            remaining = errand.deadline - time.monotonic()
            if not needs_work or remaining <= 0:
                return not needs_work
            with self._locked(min(remaining, errand.patience, _LOCK_POLL_SECONDS)) as held:
                if held:
                    with connect(self._file, VERSION, wait=errand.patience, write=True) as catalogue:
                        self._step(catalogue, errand, max_loose)
                elif max_loose and not lags and sum(_cost(errand, path) for path in stale) <= _QUICK_REREAD_BYTES:
                    return False  # the holder may be suspended, and `view` reads these sooner than it would

    def _survey(self, errand: Errand, max_loose: int) -> tuple[list[str], bool, bool]:
        """The files to read, whether there is any work, and whether the keyword index is part of it."""
        if not self._exists():
            if self._file.is_dir():
                raise DamagedError("a folder stands in the catalogue's place")
            return list(errand.listing.files), bool(errand.listing.files), False
        with connect(self._file, VERSION, wait=errand.patience) as catalogue:
            stale, gone = _differences(errand, self._load(catalogue).known)
            stale = [path for path in stale if path not in errand.failures and path not in errand.checked]
            lags = catalogue.unindexed() > max_loose or not keywords.is_intact(self.folder, catalogue.state.keywords)
            return stale, bool(stale or gone or lags), lags

    def _step(self, catalogue: Catalogue, errand: Errand, max_loose: int) -> None:
        """A fraction of a second's work, so that a deadline, an exit or another process never waits long."""
        known = self._load(catalogue).known
        stale, gone = _differences(errand, known)
        stale = [path for path in stale if path not in errand.failures and path not in errand.checked]
        if not keywords.is_intact(self.folder, catalogue.state.keywords):
            catalogue.record_keywords(0, "")
        lag = catalogue.unindexed()
        if lag >= _KEYWORD_BATCH or (lag > max_loose and not (stale or gone)):
            self._extend_keywords(catalogue)
        else:
            known = self._catalogue_files(catalogue, errand, known, stale, gone)
        catalogue.advance()
        self._loaded = _Loaded(catalogue.state.generation, known)

    def _catalogue_files(
        self, catalogue: Catalogue, errand: Errand, known: KnownFiles, stale: list[str], gone: list[str]
    ) -> KnownFiles:
        signatures, unsettled = dict(known.signatures), set(known.unsettled) - set(gone)
        for path in gone:
            catalogue.remove_file(path)
            del signatures[path]
        spent = 0
        for path in _most_useful_first(stale):
            signature = errand.listing.files[path]
            settled = is_settled(signature)
            if (data := self._try_reading(path, errand)) is None:
                continue
            checksum, (earlier, tail) = _checksum(data), catalogue.last_reading(path)
            if checksum != earlier:
                was_appended_to = earlier is not None and _checksum(data[: earlier >> 32]) == earlier
                reading = tails.read(path, data, self._parse, self._access, tail if was_appended_to else "")
                catalogue.replace_passages(path, reading.passages, reading.from_position)
                tail = reading.tail
                spent += len(data) + 500
            catalogue.record_file(path, signature, settled, checksum, tail)
            signatures[path] = signature
            unsettled.discard(path) if settled else unsettled.add(path)
            errand.checked.add(path)
            if spent >= _BATCH_BYTES:
                break
        return KnownFiles(signatures, frozenset(unsettled))

    def _extend_keywords(self, catalogue: Catalogue) -> None:
        state = catalogue.state
        passages = catalogue.after(state.watermark, 2 * _KEYWORD_BATCH)
        description = keywords.extend(self.folder, state.keywords, passages, catalogue.dropped())
        catalogue.record_keywords(max(passages, default=state.watermark), description)

    def _load(self, catalogue: Catalogue) -> _Loaded:
        loaded = self._loaded
        if loaded.generation != catalogue.state.generation:
            loaded = self._loaded = _Loaded(catalogue.state.generation, catalogue.known_files())
        return loaded

    def _loose(self, catalogue: Catalogue) -> list[Loose]:
        loaded = self._load(catalogue)
        loose = loaded.loose
        if loose is None:
            earlier, loose = self._earlier_loose, {}
            for passage_id, passage in catalogue.after(catalogue.state.watermark, 2 * _KEYWORD_BATCH).items():
                same = earlier.get(passage_id)
                is_same = same and same.passage.digest == passage.digest and same.passage.path == passage.path
                loose[passage_id] = Loose(passage, same.counts, same.length) if same and is_same else Loose.of(passage)
            self._loaded, self._earlier_loose = _Loaded(loaded.generation, loaded.known, loose), loose
        return list(loose.values())

    def _reread(self, errand: Errand, stale: list[str]) -> dict[str, list[Passage]]:
        reread, room = {}, _MAX_REREAD_BYTES * min(errand.patience, 1)
        for path in _most_useful_first(stale):
            size = _cost(errand, path)
            if size > room:
                errand.unsearched += 1
            elif (data := self._try_reading(path, errand)) is not None:
                reread[path], room = split(self._parse(path, data), self._access), room - size
        return reread

    def _try_reading(self, path: str, errand: Errand) -> bytes | None:
        try:
            data = self._read(path)
        except StorageError as error:
            errand.failures[path] = str(error)
            return None
        errand.failures.pop(path, None)
        return data

    @contextmanager
    def _locked(self, seconds: float) -> Iterator[bool]:
        from filelock import FileLock, Timeout

        for folder in (self.folder.parent.parent, self.folder.parent, self.folder):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = FileLock(self.folder / "index.lock")
        try:
            lock.acquire(timeout=seconds, poll_interval=0.005)
        except Timeout:
            yield False
            return
        try:
            yield True
        finally:
            lock.release()


def _checksum(data: bytes) -> int:
    return len(data) << 32 | zlib.crc32(data)


def _differences(errand: Errand, known: KnownFiles) -> tuple[list[str], list[str]]:
    """The files that need reading, and those that are no more."""
    files, signatures = errand.listing.files, known.signatures
    doubtful = known.unsettled - errand.checked
    if known.agreed is errand.listing or files == signatures:
        known.agreed = errand.listing
        return list(doubtful), []
    stale = [path for path, signature in files.items() if signatures.get(path) != signature or path in doubtful]
    return stale, [path for path in signatures if path not in files]


def _cost(errand: Errand, path: str) -> int:
    """In bytes, of which opening a file is worth a few hundred."""
    return errand.listing.files[path][0] + 500


def _most_useful_first(paths: list[str]) -> list[str]:
    """Files outside `memory/`, then names in reverse, which puts topics and then the newest logs first."""
    return sorted(paths, key=lambda path: (not path.startswith(layout.MEMORY_FOLDER), path), reverse=True)
