"""The `Memory` behind a server. It is made late, so the server starts at once and even with bad settings."""

import logging
import os
import threading
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from .. import settings
from ..errors import InputError, QuothError
from ..llm.resolution import resolve
from ..store.access import SHARED

if TYPE_CHECKING:
    from ..api import Folder
    from ..service import Service

_AFTER_START_SECONDS = 0.1  # lets the reply to `tools/list` leave first
_BETWEEN_ROUNDS_SECONDS = 20
_EXIT_SECONDS = 3
log = logging.getLogger(__name__)


class _ClosedError(Exception):
    """Ends the background work between two of its steps."""


class Host:
    def __init__(self, **flags: "Folder | None") -> None:
        self._flags = flags
        self._memory: Service | None = None
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._thread: threading.Thread | None = None
        self._next_round = 0.0
        self.is_shared = str(flags.get("access") or os.environ.get("QUOTH_ACCESS", "")).strip().lower() == SHARED
        self.uses_llm = self._uses_model = False
        with suppress(QuothError):  # every tool reports it
            loaded = settings.load(**flags)
            self.is_shared, self.uses_llm = loaded.access == SHARED, resolve(loaded).main is not None
            self._uses_model = loaded.models != "off"

    def memory(self) -> "Service":
        with self._lock:
            if self._memory is None:
                from ..service import Service

                self._memory = Service(**self._flags)
            return self._memory

    def explain(self, error: QuothError) -> str:
        """A fault's own words name the owner's folders and files, so a shared caller gets none of them."""
        if isinstance(error, InputError) or not self.is_shared:
            return str(error)
        log.warning("%s", error)
        return "This memory cannot be used right now, and nothing was stored. Its owner can run `quoth doctor`."

    def warm_up(self, *, after_write: bool = False) -> None:
        """Index in the background, unless that was done a moment ago. What was just written gets its vectors soon."""
        if after_write and self._uses_model:
            self._next_round = 0.0
        if time.monotonic() >= self._next_round and not (self._thread and self._thread.is_alive()):
            self._next_round = time.monotonic() + _BETWEEN_ROUNDS_SECONDS
            self._closed.clear()
            self._thread = threading.Thread(target=self._work, name="quoth-warm-up", daemon=True)
            self._thread.start()

    def close(self) -> None:
        self._closed.set()
        if self._thread:
            self._thread.join(_EXIT_SECONDS)

    def _work(self) -> None:
        try:
            if not self._closed.wait(_AFTER_START_SECONDS):
                self.memory().warm_up(self._check_open)
        except _ClosedError:
            pass
        except QuothError as error:
            log.warning("%s", error)

    def _check_open(self, stage: str, done: int, total: int) -> None:
        if self._closed.is_set():
            raise _ClosedError
