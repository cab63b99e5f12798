"""Walking folders to find the files that may be read, without following a link out of them."""

import os
import stat
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from operator import attrgetter
from pathlib import Path

from . import layout, paths
from .watch import Watch

MAX_FILES = 100_000
_COARSEST_CLOCK_NS = 2_000_000_000  # FAT's

# Size and mtime alone miss a save by rename that keeps both.
Signature = tuple[int, int, int, int]


@dataclass(frozen=True)
class Skipped:
    path: str
    reason: str  # with its remedy
    is_failure: bool = False  # a note that should have been searched, as opposed to one never meant to be


@dataclass
class Listing:
    files: dict[str, Signature] = field(default_factory=dict)
    skipped: list[Skipped] = field(default_factory=list)
    has_links: bool = False  # through which a file can change from a folder that was not walked


signature_of: Callable[[os.stat_result], Signature] = attrgetter("st_size", "st_mtime_ns", "st_ctime_ns", "st_ino")
_name: Callable[[os.DirEntry[str]], str] = attrgetter("name")


def is_settled(signature: Signature) -> bool:
    """A file that changed a moment ago can change again and keep its signature. Ask before reading it."""
    now = time.time_ns()
    return all(abs(now - changed) > _COARSEST_CLOCK_NS for changed in signature[1:3])


@dataclass
class Walk:
    """One pass over a folder. `wants` is asked about each cited path; a folder's ends with a slash."""

    root: Path
    prefix: str
    wants: Callable[[str], bool]
    max_bytes: int
    listing: Listing
    holds_notes: bool = True  # a note that is left out is a failure; a project file is not
    # For each folder, the names that were wanted and their cited paths. Share it only if `wants` never changes.
    familiar: dict[str, dict[str, str]] = field(default_factory=dict)
    watch: Watch | None = None

    def run(self) -> None:
        folders = deque([(str(self.root), self.prefix)])
        linked: deque[tuple[str, str]] = deque()  # walked last, so that a folder keeps its real name
        seen = set()
        while folders or linked:
            folder, cited = (folders or linked).popleft()
            if folder in seen:
                continue
            seen.add(folder)
            if self.watch:
                self.watch.add(folder, cited, is_root=cited == self.prefix)
            try:
                with _entries_of(folder) as found:
                    self._visit(folder, sorted(self._add_familiar(found, cited), key=_name), cited, folders, linked)
            except FileNotFoundError:
                continue
            except OSError as error:
                self._skip(cited, f"cannot be listed ({error.strerror}); check its permissions", True)
            if len(self.listing.files) >= MAX_FILES:
                self._skip(cited, f"is past the limit of {MAX_FILES:,} files; move some out", True)
                return

    def _add_familiar(self, found: list[os.DirEntry[str]], cited_folder: str) -> list[os.DirEntry[str]]:
        """Adds the files that an earlier walk wanted, and returns the rest. Every call waits for this loop."""
        known = self.familiar.get(cited_folder)
        if not known or len(self.listing.files) + len(found) > MAX_FILES:
            return found
        plain = [item for item in found if item.name in known and item.is_file(follow_symlinks=False)]
        try:
            statuses = list(map(os.DirEntry.stat, plain))
        except OSError:
            return found
        signatures = list(map(signature_of, statuses))
        if statuses and (max(signatures)[0] > self.max_bytes or max(map(attrgetter("st_nlink"), statuses)) > 1):
            return found
        self.listing.files.update(zip(map(known.__getitem__, map(_name, plain)), signatures, strict=True))
        return (
            [item for item in found if item.name not in known or not item.is_file(follow_symlinks=False)]
            if len(plain) < len(found)
            else []
        )

    def _visit(
        self,
        folder: str,
        found: list[os.DirEntry[str]],
        cited_folder: str,
        folders: deque[tuple[str, str]],
        linked: deque[tuple[str, str]],
    ) -> None:
        files, wants = self.listing.files, self.wants
        for item in found:
            cited = cited_folder + paths.from_disk(item.name)
            try:
                if item.is_file(follow_symlinks=False):
                    if wants(cited) and len(files) < MAX_FILES:
                        self._add(cited, item.stat(follow_symlinks=False))
                        if cited in files:
                            self.familiar.setdefault(cited_folder, {})[item.name] = cited
                elif item.name.startswith("."):
                    continue
                elif item.is_symlink() or _is_junction(item):
                    self._follow(os.path.join(folder, item.name), cited, linked)
                elif item.is_dir():
                    if self.holds_notes and item.name.lower().endswith(layout.MARKDOWN_SUFFIXES) and wants(cited):
                        self._skip(cited, "is a folder with a note's name; rename it")
                    if wants(cited + "/"):
                        folders.append((os.path.join(folder, item.name), cited + "/"))
                elif wants(cited):
                    self._skip(cited, "is not a regular file; remove or rename it")
            except FileNotFoundError:
                continue
            except OSError as error:
                self._skip(cited, f"cannot be read ({error.strerror}); check its permissions", True)

    def _add(self, cited: str, status: os.stat_result) -> None:
        self.listing.has_links |= status.st_nlink > 1
        if status.st_size > self.max_bytes:
            self._skip(cited, f"is larger than {self.max_bytes >> 20} MB; split it", self.holds_notes)
        elif not paths.is_quotable(cited):
            self._skip(cited, "has a character in its name that cannot be cited; rename it", self.holds_notes)
        else:
            self.listing.files[cited] = signature_of(status)

    def _follow(self, link: str, cited: str, linked: deque[tuple[str, str]]) -> None:
        target = Path(os.path.realpath(link))
        is_folder = os.path.isdir(target)
        if not self.wants(cited + "/" if is_folder else cited):
            return
        self.listing.has_links = True
        if problem := link_problem(self.root, cited, target):
            self._skip(cited, problem)
        elif not os.path.exists(target):
            self._skip(cited, "is a link that leads nowhere; repair or remove it")
        elif is_folder and Path(link).is_relative_to(target):
            self._skip(cited, "is a link to a folder that holds it; remove it")
        elif is_folder:
            linked.append((str(target), cited + "/"))
        elif stat.S_ISREG((status := target.stat()).st_mode):
            self._add(cited, status)

    def _skip(self, cited: str, reason: str, is_failure: bool = False) -> None:
        self.listing.skipped.append(Skipped(paths.printable(cited), reason, is_failure))


def link_problem(root: Path, cited: str, target: Path) -> str:
    """Why a path that resolves to `target` may not be used; empty when it may."""
    if not target.is_relative_to(root):
        return "is a link out of the workspace; move the notes in, or name their folder in QUOTH_EXTRA_DIRS"
    inside = target.relative_to(root).as_posix()
    if inside != "." and (paths.is_hidden(inside) or paths.is_credentials(inside)):
        return "is a link to a hidden or credential file; remove it"
    # An agent that may write to the shared folder could otherwise link any private note into it.
    if f"{cited}/".startswith(layout.SHARED_FOLDER) and not f"{inside}/".startswith(layout.SHARED_FOLDER):
        return "is a link out of the shared folder; copy the note instead"
    return ""


@contextmanager
def _entries_of(folder: str) -> Iterator[list[os.DirEntry[str]]]:
    """Through a descriptor where the system allows, so that no `stat` walks the whole path again."""
    descriptor = os.open(folder, os.O_RDONLY | getattr(os, "O_DIRECTORY", 0)) if os.scandir in os.supports_fd else None
    try:
        with os.scandir(folder if descriptor is None else descriptor) as found:
            yield list(found)
    finally:
        if descriptor is not None:
            os.close(descriptor)


def _is_junction(item: os.DirEntry[str]) -> bool:
    return os.name == "nt" and bool(getattr(item.stat(follow_symlinks=False), "st_reparse_tag", 0) == 0xA0000003)
