"""Replacing a person's config files: all of them or none, each at once, and each with a backup."""

import itertools
import os
import stat
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ...errors import StorageError
from ...store.append import sync_folder

_OWNER_ONLY = 0o600  # these files hold other servers' keys


@dataclass(frozen=True)
class Change:
    path: Path
    before: bytes | None = field(repr=False)  # None when there is no such file
    after: bytes = field(repr=False)
    summary: str

    @property
    def target(self) -> Path:
        """Replacing a link, as dotfile managers make them, would cut it."""
        return Path(os.path.realpath(self.path))


def check_writable(changes: Sequence[Change]) -> None:
    for change in changes:
        folders = (next(filter(os.path.exists, path.parents)) for path in (change.target, change.path))
        blocked = [folder for folder in folders if not os.access(folder, os.W_OK)]
        if change.before is not None and not _is_writable(change.target):
            blocked.append(change.target)
        if blocked:
            raise StorageError(
                f"{blocked[-1]} is read-only. Nothing was changed. Make it writable, "
                "or configure the client by hand, as docs/clients.md shows."
            )


def apply(changes: Sequence[Change]) -> dict[Path, Path]:
    """Returns the backup of each file that was there before."""
    backups: dict[Path, Path] = {}
    done: list[Change] = []
    for change in changes:
        try:
            if _content(change.target) != change.before:  # Claude Code saves its file all the time
                raise OSError("another program has just changed it")
            if change.before is not None:
                backups[change.path] = _back_up(change.path, change.before)
            replace(change.target, change.after)
        except OSError as error:
            stuck = [str(earlier.path) for earlier in done if not _undo(earlier)]
            outcome = f"Already changed: {', '.join(stuck)}" if stuck else "No config was changed"
            raise StorageError(
                f"Cannot write {change.path}: {error.strerror or error}. {outcome}. "
                "Quit the client, check the free space and the permissions, then run this again."
            ) from None
        done.append(change)
    return backups


def replace(target: Path, data: bytes) -> None:
    """A reader sees the old file or the new one, with the same mode and owner. A new file is its owner's alone."""
    target.parent.mkdir(parents=True, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(dir=target.parent, prefix=f".{target.name}.")
    try:
        _fill(descriptor, data)
        with suppress(FileNotFoundError):
            old, new = target.stat(), os.stat(draft)
            if sys.platform != "win32" and (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
                os.chown(draft, old.st_uid, old.st_gid)
            os.chmod(draft, stat.S_IMODE(old.st_mode))
        os.replace(draft, target)
    finally:
        Path(draft).unlink(missing_ok=True)
    sync_folder(target.parent)


def _back_up(path: Path, data: bytes) -> Path:
    """Beside a link rather than its target, which may lie in a repository. Never over an earlier backup."""
    names = (path.with_name(f"{path.name}.quoth-{number}.bak") for number in itertools.count(1))
    backup = next(name for name in names if not os.path.lexists(name))
    descriptor = os.open(backup, os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0), _OWNER_ONLY)
    try:
        _fill(descriptor, data)
    except OSError:
        backup.unlink()
        raise
    return backup


def _fill(descriptor: int, data: bytes) -> None:
    with open(descriptor, "wb") as file:
        file.write(data)
        file.flush()
        os.fsync(descriptor)


def _undo(change: Change) -> bool:
    try:
        if change.before is None:
            change.target.unlink()
        else:
            replace(change.target, change.before)
    except OSError:
        return False
    return True


def _content(path: Path) -> bytes | None:
    return path.read_bytes() if path.exists() else None


def _is_writable(path: Path) -> bool:
    """The mode says what its owner wants, even to root, whom `os.access` never refuses."""
    return os.access(path, os.W_OK) and bool(path.stat().st_mode & stat.S_IWUSR)
