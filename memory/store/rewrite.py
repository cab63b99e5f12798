"""Replacing a file whole. Only `tidy`, `purge` and Quoth's own generated files need it."""

import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from ..errors import StorageError
from .append import sync_folder
from .decoding import wide_encoding

_UNFINISHED = ".quoth-unfinished-"


def split_lines(data: bytes) -> list[bytes]:
    """A file's lines with their endings, so that joining any of them changes no byte. Item n - 1 is line n."""
    feed = "\n".encode(wide_encoding(data) or "utf-8")
    lines, start, at = [], 0, data.find(feed)
    while at >= 0:
        if at % len(feed) == 0:
            lines.append(data[start : at + len(feed)])
            start = at + len(feed)
        at = data.find(feed, max(start, at + 1))
    return [*lines, data[start:]] if data[start:] else lines


def without_lines(data: bytes, numbers: set[int]) -> bytes:
    kept = b"".join(line for number, line in enumerate(split_lines(data), 1) if number not in numbers)
    mark = "\ufeff".encode(wide_encoding(data) or "utf-8")
    return mark + kept if 1 in numbers and data.startswith(mark) else kept


def replace_file(file: Path, data: bytes, *, expected: bytes | None = None) -> None:
    """After a kill at any point, the file is the old one or the new one. Hold the write lock."""
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        for leftover in file.parent.glob(f"{_UNFINISHED}*"):
            leftover.unlink()
        descriptor, name = tempfile.mkstemp(prefix=_UNFINISHED, dir=file.parent)
        try:
            _write_synced(descriptor, data)
            _copy_permissions(file, name)
            if expected is not None and (file.read_bytes() if file.exists() else b"") != expected:
                raise StorageError(f"{file.name} was edited just now, and was left as it is. Run this again.")
            os.replace(name, file)
        finally:
            with suppress(FileNotFoundError):
                os.unlink(name)
    except OSError as error:
        raise StorageError(
            f"Cannot write {file}: {error.strerror or error}. It is unchanged. Check the free space and permissions."
        ) from None
    sync_folder(file.parent)


def _write_synced(descriptor: int, data: bytes) -> None:
    with open(descriptor, "wb") as new:
        new.write(data)
        new.flush()
        os.fsync(descriptor)


def _copy_permissions(file: Path, new: str) -> None:
    """From the old file; a new one is as readable as its folder."""
    if file.is_file() and not file.is_symlink():
        shutil.copymode(file, new)
        if hasattr(os, "chown"):
            with suppress(PermissionError):
                os.chown(new, (status := file.stat()).st_uid, status.st_gid)
    else:
        os.chmod(new, file.parent.stat().st_mode & 0o664)
