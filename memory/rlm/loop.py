"""The loop: scan, index, manager, workers, synthesis, reply."""

from ..results import Reply
from ..search.library import Library, Pace
from . import compose, local
from .findings import Findings, Request
from .tokens import Count


def find(library: Library, request: Request, pace: Pace) -> Findings:
    return library.consult(request.selection.zones, request.day, pace, lambda shelf: local.find(shelf, request))


def recall(library: Library, request: Request, pace: Pace, count: Count) -> Reply:
    return compose.recall_reply(find(library, request, pace), request, count)
