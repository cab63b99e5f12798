"""Replacing a person's config files: all of them or none, each at once, and each with a backup."""

import itertools
import os
import stat
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ...errors import StorageError
from ...store.rewrite import replace_file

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
            if change.before is not None:
                backups[change.path] = _back_up(change.path, change.before)
            replace_file(change.target, change.after, expected=change.before or b"")  # clients save theirs often
        except StorageError as error:
            stuck = [str(earlier.path) for earlier in done if not _undo(earlier)]
            outcome = f"Already changed: {', '.join(stuck)}." if stuck else "No config was changed."
            raise StorageError(f"{error} {outcome}") from None
        if change.before is None:
            with suppress(OSError):  # some file systems have no modes
                change.target.chmod(_OWNER_ONLY)
        done.append(change)
    return backups


def _back_up(path: Path, data: bytes) -> Path:
    """Beside a link rather than its target, which may lie in a repository. Never over an earlier backup."""
    names = (path.with_name(f"{path.name}.quoth-{number}.bak") for number in itertools.count(1))
    backup = next(name for name in names if not os.path.lexists(name))
    try:
        with open(backup, "xb", opener=lambda name, flags: os.open(name, flags, _OWNER_ONLY)) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise StorageError(f"Cannot write {backup}: {error.strerror}. Check the free space and permissions.") from None
    return backup


def _undo(change: Change) -> bool:
    try:
        if change.before is None:
            change.target.unlink()
        else:
            replace_file(change.target, change.before)
    except (OSError, StorageError):
        return False
    return True


def _is_writable(path: Path) -> bool:
    """The mode says what its owner wants, even to root, whom `os.access` never refuses."""
    return os.access(path, os.W_OK) and bool(path.stat().st_mode & stat.S_IWUSR)
