"""The reply of a recall that an LLM took part in: claims, the evidence, and who read the notes."""

from collections.abc import Sequence
from dataclasses import replace

from ..results import Reply
from ..search.library import Shelf
from . import compose, local, reply
from .evidence import Evidence, Source, Witness
from .findings import Findings, Request
from .inquiry import Inquiry
from .packing import Packer
from .synthesis import Claim
from .tokens import Count
from .workers import place_of

_NOTICE_TOKENS = 20
_MAX_LINES = 200
_CHANGED = "The notes changed while the model was reading them; ask again."


def as_things_stand(shelf: Shelf, inquiry: Inquiry, claims: Sequence[Claim]) -> tuple[Findings, list[Claim]]:
    """The files may have changed while the model was reading. Then a new local search makes up for what is lost."""
    request, findings, failures = inquiry.request, inquiry.findings, list(inquiry.failures)
    cited = [line for claim in claims for line in claim.cited.values()]
    lines = list({id(line): line for line in (*inquiry.evidence()[:_MAX_LINES], *cited)}.values())
    evidence = _still_true(shelf, request, lines)
    lost = set(map(_identity, lines)) - set(map(_identity, evidence))
    if lost:
        findings, held = local.find(shelf, request), set(map(place_of, evidence))
        evidence += [line for line in findings.evidence if place_of(line) not in held]
        evidence.sort(key=lambda line: -line.worth)
        failures += [] if lost.isdisjoint(map(_identity, [*inquiry.picked, *cited])) else [_CHANGED]
    return replace(
        findings,
        evidence=evidence,
        wholes=(),
        confidence=findings.confidence if failures or claims or findings.coverage else 0,
        failures=list(dict.fromkeys([*failures, *inquiry.findings.failures, *shelf.failures])),
        trace=[*inquiry.findings.trace, *inquiry.trace],
    ), [claim for claim in claims if lost.isdisjoint(map(_identity, claim.cited.values()))]


def _identity(line: Evidence) -> tuple[Source, int]:
    """Unlike its place, this differs once the line has been replaced."""
    return line.source, line.quotes[0].line


def _still_true(shelf: Shelf, request: Request, found: Sequence[Evidence]) -> list[Evidence]:
    """Each line as it stands now, if it does."""
    witness = Witness.of(shelf, request.selection)

    def again(evidence: Evidence) -> Evidence | None:
        if evidence.source.id:
            now = [witness.entry(standing, evidence.worth) for standing in witness.history.named(evidence.source.id)]
        else:
            line, position = evidence.quotes[0].line, evidence.passage.position if evidence.passage else 0
            passages = [
                *shelf.at(evidence.source.path, position, position),
                *shelf.holding(evidence.source.path, [line]),
            ]
            now = [
                witness.line(passage, index, evidence.worth)
                for passage in filter(request.selection.admits, passages)
                for index in range(len(passage.lines))
                if passage.number(index) == line
            ]
        same = next((item for item in now if item and item.quotes[: len(evidence.quotes)] == evidence.quotes), None)
        return replace(same, quotes=evidence.quotes) if same else None

    return [
        line.below(again(old.current)) if old.current and not line.current else line
        for old in found
        if (line := again(old))
    ]


def answered_reply(findings: Findings, claims: Sequence[Claim], footer: str, request: Request, count: Count) -> Reply:
    """A claim goes in only together with the lines that it cites."""
    outcome, above = compose.opening(replace(findings, confidence=1), request, count)
    spare = request.max_tokens - count(reply.render(above, [], [footer])) - _NOTICE_TOKENS
    packer = Packer(count, spare, reply.MAX_CHARACTERS - 2000, findings.worths, request.max_files)
    standing = {_identity(line): line for line in findings.evidence}
    standing |= {_identity(line.current): line.current for line in findings.evidence if line.current}
    kept: list[str] = []
    for claim in claims:
        cited = [standing.get(_identity(line)) for line in claim.cited.values()]
        worth = 10 / (1 + len(kept) / 100)
        lines = [replace(line, worth=worth).below(line.current) for line in cited if line]
        if len(lines) == len(cited) and packer.add_beside(str(claim), lines):
            kept.append(str(claim))
    if not kept:
        return _with_footer(findings, footer, request, count)
    left_out = (
        [f"{len(claims) - len(kept)} more claims were left out; raise `max_tokens`."] if len(kept) < len(claims) else []
    )
    packer.fill([line for line in findings.evidence if line.worth >= _worth_adding(findings)])
    blocks = packer.blocks_by_day() if findings.coverage else packer.blocks(1.0)
    text = reply.render([*above, *kept, *left_out], blocks, [footer])
    return Reply(text, outcome, tuple(blocks), "\n".join(kept), tuple(findings.trace))


def _with_footer(findings: Findings, footer: str, request: Request, count: Count) -> Reply:
    """Evidence alone. In a very small budget, it matters more than the last line."""
    room = request.max_tokens - count(f"\n\n{footer}") - 1
    if not footer or room < request.max_tokens * 0.6:
        return compose.recall_reply(findings, request, count)
    plain = compose.recall_reply(findings, replace(request, max_tokens=room), count)
    return replace(plain, text=f"{plain.text}\n\n{footer}")


def _worth_adding(findings: Findings) -> float:
    """Once there is an answer, only the workers' picks and the local search's very best still help."""
    return 1.5 if findings.coverage else 0.3
