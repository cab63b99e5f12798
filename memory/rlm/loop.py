"""The loop: scan, index, manager, workers, synthesis, reply. Each stage is local unless there is an LLM."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from ..llm.model import LlmError
from ..llm.resolution import resolve
from ..results import Reply
from ..search.library import Library, Pace
from ..settings import Settings
from . import compose, local
from .findings import Findings, Request
from .tokens import Count

if TYPE_CHECKING:
    from ..llm.session import Session
    from .inquiry import Inquiry

_INDEXING_SECONDS = 8  # with the LLM's deadline, this stays within a client's minute


def find(library: Library, request: Request, pace: Pace) -> Findings:
    return library.consult(request.selection.zones, request.day, pace, lambda shelf: local.find(shelf, request))


def recall(library: Library, request: Request, pace: Pace, count: Count, settings: Settings) -> Reply:
    choice = resolve(settings)
    if choice.main is None or choice.worker is None:
        findings = find(library, request, pace)
        _note_use(library, findings)
        failures = [f"no LLM was used: {choice.origin}."] if choice.is_broken else []
        return compose.recall_reply(replace(findings, failures=[*failures, *findings.failures]), request, count)

    from ..llm.session import Session
    from .inquiry import Inquiry

    inquiry = Inquiry(library, request, pace, count, find(library, request, replace(pace, seconds=_INDEXING_SECONDS)))
    _note_use(library, inquiry.findings)
    check_cancelled = partial(pace.progress, "", 0, 0) if pace.progress else None
    return _with_llm(inquiry, Session(choice.main, choice.worker, settings.llm, settings.cache, check_cancelled))


def _note_use(library: Library, findings: Findings) -> None:
    if findings.confidence >= compose.WEAK_BELOW and not findings.coverage:
        library.usage.record(line.passage.digest for line in findings.evidence[:1] if line.passage)


def _with_llm(inquiry: "Inquiry", session: "Session") -> Reply:
    from . import answer

    claims = []
    try:
        with session:
            claims = inquiry.run(session)
    except LlmError as error:
        inquiry.failures.insert(0, f"{error}. This is from the local search.")
    findings, claims = inquiry.consult(lambda shelf: answer.as_things_stand(shelf, inquiry, claims))
    readers = " and ".join(session.readers)
    footer = f"Read by {readers}: {session.tokens:,} tokens in {session.calls} calls." if session.has_answered else ""
    if findings.coverage and claims:
        footer = f"{compose.read_of(findings.coverage, inquiry.covered, len(inquiry.findings.evidence))}\n{footer}"
    return answer.answered_reply(findings, claims, footer, inquiry.request, inquiry.count)
