"""Doing ahead of time what a recall must never wait for."""

import math

from ..results import Report
from ..rlm import tokens
from ..search.index import Progress
from ..search.library import Library, Pace, failures_of
from ..settings import Settings
from ..store.layout import SCOPES


def build(library: Library, settings: Settings, scope: str, progress: Progress | None) -> Report:
    errands = library.update(SCOPES[scope], Pace(math.inf, progress=progress))
    failures = [failure for errand in errands for failure in failures_of(errand)]
    lines = [
        f"Indexed {sum(len(errand.listing.files) for errand in errands):,} files in {settings.workspace}.",
        *failures,
    ]
    if settings.models == "auto":
        try:
            tokens.fetch_ranks(settings.cache)
        except OSError as error:
            lines.append(f"Token budgets stay estimates, because the token ranks could not be fetched ({error}).")
    return Report("\n".join(lines), ok=not failures)
