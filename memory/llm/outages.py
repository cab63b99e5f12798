"""Leaving a provider alone for a while after it was down. A file tells the other processes."""

import hashlib
import time
from contextlib import suppress
from pathlib import Path

from .model import Model, OutageError

PAUSE_SECONDS = 180


def check(cache: Path, model: Model) -> None:
    if reason := pause(cache, model):
        raise OutageError(reason)


def pause(cache: Path, model: Model) -> str:
    """Why the model is not to be called now; empty if it may be."""
    with suppress(OSError):
        file = _file(cache, model)
        if 0 < (left := file.stat().st_mtime + PAUSE_SECONDS - time.time()) <= PAUSE_SECONDS + 2:
            return f"{file.read_text(encoding='utf-8', errors='replace')}, so it is left alone for another {left:.0f} s"
    return ""


def record(cache: Path, model: Model, error: OutageError) -> None:
    with suppress(OSError):
        cache.mkdir(mode=0o700, parents=True, exist_ok=True)
        _file(cache, model).write_text(str(error), encoding="utf-8")


def _file(cache: Path, model: Model) -> Path:
    return cache / f"outage-{hashlib.sha256(f'{model.base_url} {model.id}'.encode()).hexdigest()[:16]}"
