"""The loop's last stage with no LLM: findings become a reply that says how far to trust it."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from ..results import Block, Outcome, Reply
from ..search.analysis import line_terms
from . import reply
from .evidence import Evidence
from .findings import Coverage, Findings, Request
from .packing import Packer, score
from .tokens import Count

WEAK_BELOW = 0.4
_WEAK_TOKENS = 1000  # a doubtful reply gets no more, whatever the budget
_COVERAGE_TOKENS = 90
_HIT_REACH = 2  # lines on either side that a search hit may take in
_HIT_NEIGHBOUR_WORTH = 0.1  # of the hit's own
_CONTEXT_WORTH = 0.5
_UNLIMITED = 10**9


def recall_reply(findings: Findings, request: Request, count: Count) -> Reply:
    outcome, above = opening(findings, request, count)
    room = request.max_tokens - (count("\n".join(above) + "\n\n") if above else 0)
    room = min(room, _WEAK_TOKENS) if outcome == "weak" else room
    characters = reply.MAX_CHARACTERS - sum(map(len, above)) - 500
    coverage = findings.coverage if findings.evidence else None
    explains = coverage is not None and room > 2 * _COVERAGE_TOKENS
    packer = Packer(count, room - explains * _COVERAGE_TOKENS, characters, findings.worths, request.max_files)
    if coverage:
        shown = [line for line in findings.evidence if packer.add([line])]
        shown = shown or [line for line in findings.evidence[:1] if packer.squeeze(line)]
        blocks = packer.blocks_by_day()
        above += [covered(coverage, shown, len(findings.evidence))] if explains else []
    else:
        packer.fill(findings.evidence, findings.wholes)
        blocks = packer.blocks(findings.confidence)
    if findings.evidence and not blocks and outcome == "found":
        outcome, above = "partial", ["Partial: the best line does not fit. Raise `max_tokens`."]
    text = reply.render(above, blocks)
    summary = (
        f"synthesis: {sum(len(block.quotes) for block in blocks)} lines in {count(text)} of {request.max_tokens} tokens"
    )
    return Reply(text, outcome, tuple(blocks), trace=(*findings.trace, summary))


def unasked_reply(findings: Findings, request: Request, min_score: float, count: Count) -> Reply:
    """Blocks alone, and only those that reach the score."""
    packer = Packer(count, request.max_tokens, reply.MAX_CHARACTERS, findings.worths)
    packer.fill([line for line in findings.evidence if (score(line.worth, findings.confidence) or 0) >= min_score])
    blocks = packer.blocks(findings.confidence)
    return Reply(
        reply.render([], blocks), "partial" if findings.failures else "found" if blocks else "none", tuple(blocks)
    )


def search_reply(findings: Findings, request: Request, limit: int) -> Reply:
    """Each hit is a line with its likely neighbours, or an entry."""
    outcome, above = opening(findings, replace(request, max_tokens=_UNLIMITED), len)
    confidence = findings.confidence
    seen = Packer(len, _UNLIMITED, _UNLIMITED, findings.worths)
    hits: list[Block] = []
    for evidence in (item for line in findings.evidence for item in (line.current, line) if item):
        alone = replace(evidence, current=None)
        # A line that only stands near a match is no hit of its own.
        is_context = evidence.passage and findings.worths.keys().isdisjoint(line_terms(evidence.quotes[0].text))
        if is_context and evidence.worth < _CONTEXT_WORTH and any(hit.path == evidence.source.path for hit in hits):
            continue
        if len(hits) < limit and not seen.holds(alone) and seen.add([alone]):
            near = [replace(line, current=None) for line in findings.evidence if _is_beside(line, evidence)]
            hit = Packer(len, _UNLIMITED, _UNLIMITED, findings.worths)
            hit.add(
                [alone, *(line for line in near if not seen.holds(line) and seen.add([line]))],
                600,
                once=False,
            )
            hits.append(_as_hit(hit.blocks()[0], score(evidence.worth, confidence)))
    listed = reply.listing(hits, above, more="Lower `limit` or narrow the query.")
    return replace(listed, outcome=outcome, trace=tuple(findings.trace))


def opening(findings: Findings, request: Request, count: Count) -> tuple[Outcome, list[str]]:
    """The lines above the blocks. They never take more than half of a small budget."""
    outcome: Outcome = "found"
    first = ""
    if findings.failures:
        outcome, first = "partial", reply.partial(findings.failures)
    elif not findings.evidence:
        outcome, first = "none", _nothing_found(findings, request)
    elif findings.confidence < WEAK_BELOW:
        outcome, first = "weak", _weak_match(findings)
    allowed = request.max_tokens // 2 if findings.evidence else request.max_tokens - 12
    while count(first) > allowed and len(first) > 16:
        first = reply.label(first, len(first) * 4 // 5)
    as_of = f"As of {request.selection.until}." if request.selection.until else ""
    return outcome, list(filter(None, (first, as_of, findings.notice if request.max_tokens >= 200 else "")))


def covered(coverage: Coverage, shown: Sequence[Evidence], line_count: int) -> str:
    seen = {line.source.day for line in shown}
    left_out: list[date] = [day for day in coverage.days if day not in seen]
    days = "1 day has" if len(coverage.days) == 1 else f"{len(coverage.days)} days have"
    text = f"Overview of {coverage.span}: {days} notes."
    if left_out:
        examples = ", ".join(map(str, left_out[:3])) + (", …" if len(left_out) > 3 else "")
        text += f" Left out: {len(left_out)} of them ({examples})."
    if left_out or coverage.is_sample or len(shown) < line_count:
        text += " Not every line is shown; for more, ask about fewer days or raise `max_tokens`."
    return text


def read_of(coverage: Coverage, read: Sequence[Evidence], line_count: int) -> str:
    """How much of a period an LLM's summary rests on."""
    seen = {line.source.day for line in read}
    unread = [str(day) for day in coverage.days if day not in seen]
    if not unread and not coverage.is_sample and len(read) >= line_count:
        return f"Covers every note of {coverage.span}."
    days = f"{len(unread)} of {len(coverage.days)} days ({', '.join(unread[:5])}), and " if unread else ""
    return f"Left out of {coverage.span}: {days}lines that there was no room for. Ask about fewer days for those."


def _nothing_found(findings: Findings, request: Request) -> str:
    selection = request.selection
    where = f"No memory found in scope {request.scope}"
    where += f", project {reply.label(selection.project)}" if selection.project else ""
    where += f", collection {selection.visibility}" if selection.visibility else ""
    where += f" for {findings.coverage.span}" if findings.coverage else ""
    wider = {"identity": ", or `recall`", "all": ""}.get(request.scope, ", or `recall_deep` for project files")
    other = "another period" if findings.coverage else "other words or another language"
    return f"{where}. Try {other}{wider}; else ask the user."


def _weak_match(findings: Findings) -> str:
    if not findings.missing:
        return "Weak match: memory has the question's words, but no line clearly answers it. The nearest lines:"
    words = ", ".join(f'"{reply.label(word, 30)}"' for word in findings.missing[:5])
    return f"Weak match: memory does not hold {words}. The nearest lines:"


def _is_beside(line: Evidence, hit: Evidence) -> bool:
    is_close = 0 < abs(line.quotes[0].line - hit.quotes[0].line) <= _HIT_REACH
    is_alike = line.source == hit.source and line.heading == hit.heading
    return is_close and is_alike and line.worth >= hit.worth * _HIT_NEIGHBOUR_WORTH


def _as_hit(block: Block, hit_score: float | None) -> Block:
    labels = (*block.labels, f"lines {block.from_line}-{block.to_line}", f"score {hit_score:.2f}")
    return replace(block, labels=labels, score=hit_score)
