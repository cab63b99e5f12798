"""Doing ahead of time what a recall must never wait for: the index, the downloads and the vectors."""

import math
import os
import time
from collections.abc import Callable
from functools import partial

from ..results import Report
from ..rlm import tokens
from ..search import embedder, embedding
from ..search.embedder import ModelError
from ..search.index import Progress
from ..search.library import Library, Pace, failures_of
from ..settings import Settings
from ..store.layout import SCOPES

_RETRY_SECONDS = 1800
_failed_downloads: dict[str, tuple[float, str]] = {}


def build(
    library: Library, settings: Settings, scope: str, progress: Progress | None, *, in_background: bool
) -> Report:
    errands = library.update(SCOPES[scope], Pace(math.inf, progress=progress), thorough=not in_background)
    failures = [failure for errand in errands for failure in failures_of(errand)]
    lines = [
        f"Indexed {sum(len(errand.listing.files) for errand in errands):,} files in {settings.workspace}.",
        *failures,
    ]
    meaning, may_fetch = library.meaning, settings.models == "auto"
    is_missing = may_fetch and not os.path.isabs(settings.embedder) and not meaning.open(now=True)
    if is_missing and (not meaning.failure or settings.embedder in _failed_downloads):
        meaning.failure = _download(settings.embedder, partial(embedder.fetch, settings.embedder))
    if settings.models != "off":
        done, total = embedding.build(meaning, library.memory_index, progress, in_background=in_background)
        lines.append(
            f"{done:,} of {total:,} passages have vectors."
            if meaning.open()
            else f"Search is by keywords only: {meaning.absence}."
        )
    if may_fetch and (problem := _download("ranks", partial(tokens.fetch_ranks, settings.cache))):
        lines.append(f"Token budgets stay estimates: the token ranks could not be fetched ({problem}).")
    return Report("\n".join(lines), ok=not failures)


def _download(name: str, fetch: Callable[[], None]) -> str:
    """Returns why it failed. A server with no network does not try again at every call."""
    when, problem = _failed_downloads.get(name, (-math.inf, ""))
    if time.monotonic() < when + _RETRY_SECONDS:
        return problem
    try:
        fetch()
    except (ModelError, OSError) as error:
        _failed_downloads[name] = time.monotonic(), str(error)
        return str(error)
    _failed_downloads.pop(name, None)
    return ""
