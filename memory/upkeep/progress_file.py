"""How far a routine has got, kept in the workspace so that deleting the cache repeats nothing."""

import json
from collections.abc import Iterator
from contextlib import contextmanager

from ..errors import StorageError
from ..store import layout
from ..store.append import write_lock
from ..store.decoding import decode
from ..store.rewrite import replace_file
from ..store.workspace import Workspace

_TURN_SECONDS = 1800


class ProgressFile:
    def __init__(self, workspace: Workspace, name: str) -> None:
        self._workspace = workspace
        self._file = workspace.root / layout.STATE_FOLDER / f"{name}.json"
        self.marks: dict[str, str] = {}

    def load(self) -> "ProgressFile":
        """Losing it costs only time: what was written says where it came from."""
        try:
            marks = json.loads(decode(self._file.read_bytes()))["marks"]
            self.marks = {name: mark for name, mark in marks.items() if isinstance(mark, str)}
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            self.marks = {}
        return self

    def save(self) -> None:
        content = {"generated": "by Quoth", "marks": self.marks}
        with write_lock(self._workspace):
            replace_file(self._file, json.dumps(content, indent=0).encode())

    @contextmanager
    def turn(self, *, dry_run: bool) -> Iterator[None]:
        """One run at a time. It saves the marks at its end, however that comes."""
        from filelock import FileLock, Timeout

        if dry_run:
            self.load()
            yield
            return
        with write_lock(self._workspace):  # makes the folder
            lock = FileLock(self._file.with_suffix(".lock"), timeout=_TURN_SECONDS)
        try:
            lock.acquire()
        except Timeout:
            raise StorageError(f"Another `quoth {self._file.stem}` is still running. Try again when it ends.") from None
        try:
            before = dict(self.load().marks)
            try:
                yield
            finally:
                if self.marks != before:
                    self.save()
        finally:
            lock.release()
