"""Asking Linux whether anything in some folders has changed, which is far cheaper than a `stat` of every file.

The kernel queues the notice before the write returns, so silence is proof. In any doubt, there is a full scan.
"""

import os
import struct
import sys
import time
import weakref
from contextlib import suppress
from functools import cache
from pathlib import Path

# A network or virtual file system says nothing of changes made from its other side.
_LOCAL_FILE_SYSTEMS = frozenset({"ext2", "ext3", "ext4", "xfs", "btrfs", "f2fs", "zfs", "tmpfs"})
_ANY_CHANGE = 0xFCE  # modified, attributes, closed after writing, moved, created, deleted; also the folder itself
_WRITTEN = 0x00A  # modified, or closed after writing
_NOTICE = struct.Struct("iIII")
_LONGEST_TRUST_SECONDS = 60  # an edit through a memory map, or a hard link made since, sends no notice


class Watch:
    """Covers one scan: call `add` before listing each folder."""

    def __init__(self) -> None:
        self._descriptor = -1
        self._owner, self._began = os.getpid(), time.monotonic()
        self._roots: dict[str, tuple[int, int]] = {}
        self._folders: dict[int, tuple[str, str]] = {}
        self.is_sound = False
        if sys.platform == "linux":
            import ctypes

            with suppress(OSError, AttributeError):
                self._system = ctypes.CDLL(None)
                self._descriptor = self._system.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
            if self._descriptor >= 0:
                weakref.finalize(self, os.close, self._descriptor)

    def begin(self) -> None:
        self.is_sound = self._descriptor >= 0 and self._owner == os.getpid()
        self._roots, self._folders, self._began = {}, {}, time.monotonic()
        while self.is_sound and self._notices():
            pass

    def add(self, folder: str, cited: str, *, is_root: bool) -> None:
        if self.is_sound:
            number = self._system.inotify_add_watch(self._descriptor, os.fsencode(folder), _ANY_CHANGE)
            identity = _identity(folder)
            self.is_sound = number >= 0 and number not in self._folders and _is_local(identity[0])
            self._folders[number] = folder, cited
            if is_root:  # renaming a folder above it would put another in its place unannounced
                self._roots[folder] = identity

    def edited(self) -> dict[str, str] | None:
        """The cited and the real path of each file that was written to. None if anything else may have happened."""
        is_ours = self._owner == os.getpid() and time.monotonic() - self._began < _LONGEST_TRUST_SECONDS
        is_unmoved = all(_identity(folder) == known for folder, known in self._roots.items())
        edited: dict[str, str] = {}
        while self.is_sound and is_ours and is_unmoved:
            if not (notices := self._notices()):
                return edited
            for number, kind, name in notices:
                self.is_sound = self.is_sound and number in self._folders and not kind & ~_WRITTEN and name.isascii()
                if self.is_sound:
                    folder, cited = self._folders[number]
                    edited[cited + name] = os.path.join(folder, name)
        self.is_sound = False
        return None

    def _notices(self) -> list[tuple[int, int, str]]:
        try:
            data = os.read(self._descriptor, 1 << 16)
        except BlockingIOError:
            return []
        notices, at = [], 0
        while at < len(data):
            number, kind, _, length = _NOTICE.unpack_from(data, at)
            at += _NOTICE.size + length
            notices.append((number, kind, os.fsdecode(data[at - length : at].rstrip(b"\0"))))
        return notices


def _identity(folder: str) -> tuple[int, int]:
    try:
        status = os.stat(folder)
    except OSError:
        return 0, 0
    return status.st_dev, status.st_ino


@cache
def _is_local(device: int) -> bool:
    with suppress(OSError):
        for mount in Path("/proc/self/mountinfo").read_text(encoding="utf-8", errors="replace").splitlines():
            if mount.split()[2] == f"{os.major(device)}:{os.minor(device)}":
                return mount.partition(" - ")[2].split()[0] in _LOCAL_FILE_SYSTEMS
    return False
