"""The workspace and the extra folders: which files they hold, and reading one by its cited path."""

import os
import re
import stat
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

from ..errors import InputError, StorageError
from . import anchors, layout, paths
from .decoding import decode, is_binary
from .front_matter import read_front_matter
from .gate import clean_line
from .layout import Category
from .notes import Note, parse_note
from .scan import MAX_FILES, Listing, Signature, Skipped, Walk, link_problem, signature_of
from .watch import Watch

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

MAX_NOTE_BYTES = 64 << 20
MAX_PROJECT_FILE_BYTES = 2 << 20
WATCHED_FROM = 500  # files; a scan of fewer takes a millisecond or two
_FRONT_MATTER_BYTES = 16_384
# Without O_NONBLOCK, opening a FIFO that took a note's place would hang.
_READ_FLAGS = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)


class Workspace:
    def __init__(self, root: Path, extra_dirs: Sequence[Path] = ()) -> None:
        self.root = root
        self.extras = _name_extras(extra_dirs)
        self._familiar: dict[str, dict[str, str]] = {}
        self._latest: Listing | None = None
        self._watch: Watch | None = None
        self._scanning = Lock()
        self._described: dict[str, tuple[Signature, bool]] = {}

    def memory_files(self) -> Listing:
        """Every file of scope `memory`, as it is now. The listing may be shared, so do not change it."""
        with self._scanning:
            latest, self._latest = self._latest, None  # in case this is interrupted
            if self._watch is None and latest and len(latest.files) >= WATCHED_FROM:
                self._watch = Watch()
            self._latest = (latest and self._brought_up_to_date(latest)) or self._scan_memory()
            return self._latest

    def _brought_up_to_date(self, old: Listing) -> Listing | None:
        """Without a scan, if all that has happened is writing to notes that were listed already."""
        is_watchable = not old.has_links and not any(item.is_failure for item in old.skipped)
        edited = self._watch.edited() if self._watch and is_watchable else None
        if edited is None or not all(
            path in old.files and ("/" in path or layout.is_identity_file(path)) for path in edited
        ):
            return None
        try:
            signatures = {path: signature_of(os.lstat(file)) for path, file in edited.items()}
        except OSError:
            return None
        if any(size > MAX_NOTE_BYTES for size, *_ in signatures.values()):
            return None
        return Listing(old.files | signatures, old.skipped) if signatures else old

    def _scan_memory(self) -> Listing:
        if self._watch:
            self._watch.begin()
        listing = Listing()
        Walk(self.root, "", _may_be_memory, MAX_NOTE_BYTES, listing, familiar=self._familiar, watch=self._watch).run()
        for path in [path for path in listing.files if "/" not in path]:
            if not layout.is_identity_file(path) and not self._has_description(path, listing.files[path]):
                del listing.files[path]
        # Here the copies would only repeat their sources, or outlast them. Whoever mounts the folder reads them.
        if os.path.exists(self.root / layout.SYNCED_MARK):
            for path in layout.SYNCED_FILES.values():
                listing.files.pop(path, None)
        for prefix, folder in self.extras.items():
            if not folder.is_dir():
                listing.skipped.append(Skipped(prefix, f"({folder}) is no folder; correct QUOTH_EXTRA_DIRS", True))
            Walk(folder, prefix, _is_note, MAX_NOTE_BYTES, listing, familiar=self._familiar, watch=self._watch).run()
        return listing

    def entry_files(self) -> Listing:
        listing = Listing()
        Walk(self.root, "", _may_hold_entries, MAX_NOTE_BYTES, listing).run()
        return listing

    def project_files(self, memory: Listing) -> Listing:
        """The other readable files of the workspace."""
        ignores = _GitIgnores(self)

        def wants(path: str) -> bool:
            refused = paths.is_hidden(path) or paths.is_credentials(path) or paths.is_dependency(path)
            is_memory = path in memory.files or (not path.endswith("/") and "/" in path and _may_be_memory(path))
            taken = path.startswith(tuple(self.extras))
            return not (refused or is_memory or taken or ignores.match(path))

        listing = Listing()
        Walk(self.root, "", wants, MAX_PROJECT_FILE_BYTES, listing, holds_notes=False).run()
        return listing

    def locate(self, path: str) -> Path:
        """Where a cited path is on disk, with links resolved."""
        prefix = path.partition("/")[0] + "/"
        root, inner = (self.extras[prefix], path[len(prefix) :]) if prefix in self.extras else (self.root, path)
        file = root / paths.to_disk(inner)
        target = Path(os.path.realpath(file))
        if target != file and (problem := link_problem(root, path, target)):
            raise StorageError(f"{path} {problem}.")
        return target

    def read_bytes(self, path: str, limit: int = MAX_NOTE_BYTES) -> bytes:
        """A file's raw bytes, for `parse_note`; empty if it does not exist."""
        try:
            descriptor = os.open(self.locate(path), _READ_FLAGS)
            try:
                status = os.fstat(descriptor)
                if not stat.S_ISREG(status.st_mode):
                    raise StorageError(f"{path} is not a regular file; remove or rename it.")
                with open(descriptor, "rb", closefd=False) as file:
                    return file.read(limit) if status.st_size > limit else file.read()
            finally:
                os.close(descriptor)
        except FileNotFoundError:
            return b""
        except OSError as error:
            raise StorageError(f"{path} cannot be read ({error.strerror}); check its permissions.") from None

    def read(self, path: str) -> Note:
        return parse_note(path, self.read_bytes(path))

    def open(self, given: str, *, memory_only: bool = False) -> Note:
        """The note at a path that a caller gave, if the scan would list it."""
        path = self._normalize(given)
        memory = self.memory_files()
        if found := _find(path, memory):
            return self.read(found)
        if not memory_only and (found := _find(path, self.project_files(memory))):
            data = self.read_bytes(found)
            if not is_binary(data):
                return parse_note(found, data, Category.WORKSPACE)
        if paths.is_credentials(path):
            raise InputError(f"`path` {path} looks like a credential file, and those are never read.")
        if skipped := next(
            (item for item in memory.skipped if f"{path}/".startswith(item.path.rstrip("/") + "/")), None
        ):
            raise InputError(f"`path` {skipped.path} {skipped.reason}.")
        if (place := anchors.RANGE.fullmatch(path)) and _find(place[1], memory):
            raise InputError(f"`path` takes no line numbers. Give {place[1]}, with from_line={place[2]}.")
        raise missing_file(clean_line(path))

    def open_discreetly(self, given: str) -> Note:
        """Like `open` for memory files, but a refusal tells nothing of what exists."""
        if Path(given.replace("\\", "/")).is_absolute():  # accepting the right guess would give away the folder
            raise missing_file()
        path = self._normalize(given)
        try:
            return self.open(path, memory_only=True)
        except (InputError, StorageError):
            raise missing_file() from None

    def _normalize(self, given: str) -> str:
        path = given.strip().replace("\\", "/")
        if Path(path).is_absolute() and Path(path).is_relative_to(self.root):
            path = Path(path).relative_to(self.root).as_posix()
        parts = [part for part in path.split("/") if part not in ("", ".")]
        if ".." in parts or re.match(r"/|~/|[A-Za-z]:", path):
            raise InputError("`path` is outside the workspace. Give it as recall cites it: memory/2026-03-05.md.")
        if paths.is_hidden(path := "/".join(parts)):
            raise InputError("`path` names a hidden file, and those are never read.")
        return path

    def _has_description(self, path: str, signature: Signature) -> bool:
        known = self._described.get(path)
        if known is None or known[0] != signature:
            try:
                lines = decode(self.read_bytes(path, _FRONT_MATTER_BYTES)).split("\n")
            except StorageError:
                return False
            known = self._described[path] = signature, bool(read_front_matter(lines).description)
        return known[1]


def missing_file(path: str = "") -> InputError:
    return InputError(
        f"{path or '`path`'} is not a readable text file in the workspace. Use a path that recall or search cited."
    )


class _GitIgnores:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._specs: dict[str, GitIgnoreSpec | None] = {}

    def match(self, path: str) -> bool:
        folders = ["", *(path[: slash.end()] for slash in re.finditer("/", path[:-1]))]
        for folder in reversed(folders):  # the nearest .gitignore decides
            spec = self._spec(folder)
            if spec and (ignored := spec.check_file(path[len(folder) :]).include) is not None:
                return ignored
        return False

    def _spec(self, folder: str) -> "GitIgnoreSpec | None":
        if folder not in self._specs:
            names = [f"{folder}.git/info/exclude", f"{folder}.gitignore"]
            files = [file for name in names if os.path.isfile(file := self._workspace.root / paths.to_disk(name))]
            self._specs[folder] = _compile_ignores(b"\n".join(map(_read_ignores, files))) if files else None
        return self._specs[folder]


def _read_ignores(file: Path) -> bytes:
    try:
        return decode(file.read_bytes()).encode()
    except OSError:
        return b"*"  # in doubt, private


@lru_cache(maxsize=256)
def _compile_ignores(data: bytes) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    def is_valid(line: str) -> bool:
        try:
            GitIgnoreSpec.from_lines([line])
        except (ValueError, re.error):
            return False
        return True

    return GitIgnoreSpec.from_lines(filter(is_valid, data.decode().splitlines()))


def _find(path: str, listing: Listing) -> str | None:
    if path in listing.files:
        return path
    composed = unicodedata.normalize("NFC", path)
    return next((name for name in listing.files if unicodedata.normalize("NFC", name) == composed), None)


def _name_extras(folders: Sequence[Path]) -> dict[str, Path]:
    named: dict[str, Path] = {}
    for folder in folders:
        base = paths.from_disk(folder.name).lstrip(".") or "extra"
        names = (f"{layout.EXTRA_PREFIX}{base}{f'-{n}' if n > 1 else ''}/" for n in range(1, len(folders) + 1))
        named[next(name for name in names if name not in named)] = folder
    return named


@lru_cache(maxsize=MAX_FILES)
def _is_note(path: str) -> bool:
    is_candidate = path.lower().endswith(("/", *layout.MARKDOWN_SUFFIXES))
    return is_candidate and not paths.is_hidden(path) and "node_modules/" not in path


@lru_cache(maxsize=MAX_FILES)
def _may_be_memory(path: str) -> bool:
    return ("/" not in path or path.startswith(f"{layout.MEMORY_FOLDER}/")) and _is_note(path)


@lru_cache(maxsize=MAX_FILES)
def _may_hold_entries(path: str) -> bool:
    return path == f"{layout.MEMORY_FOLDER}/" or layout.holds_entries(path)
