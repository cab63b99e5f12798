"""The loop's first two stages with no LLM: the manager ranks, and the workers pick lines."""

from collections.abc import Iterator
from dataclasses import replace

from ..search.analysis import file_terms
from ..search.library import Shelf
from ..search.question import read_question
from ..search.ranking import Ranking, rank
from ..store.access import OWNER
from . import period, stale
from .evidence import Evidence, Witness
from .findings import Findings, Request

_SUPERSEDED_WORTH = 0.5
_DESCRIBED_SHARE = 0.5  # of the question, that a file's description must cover for it to be given whole
_WHOLE_PASSAGES = 40


def find(shelf: Shelf, request: Request) -> Findings:
    question = read_question(request.query, request.keywords, request.day)
    witness = Witness.of(shelf, request.selection)
    trace = [f"scan: {shelf.size:,} passages for scope {request.scope}"]
    trace += [f"question: names the period {readings[0]}" for readings in question.periods]
    findings = Findings((), 0)
    if not question.is_only_period:
        ranking = rank(shelf, question, request.selection, witness.hidden)
        findings = _pick(shelf, ranking, witness)
        trace += _explain(ranking, findings)
    if question.periods and (question.is_only_period or not findings.evidence or not findings.worths):
        lines, coverage = period.overview(shelf, question, request.selection, witness)
        findings = Findings(lines, float(question.is_only_period), missing=findings.missing, coverage=coverage)
        trace.append(f"manager: an overview of {len(coverage.days)} days, because only the period can be matched")
    is_broken = shelf.meaning and shelf.meaning.failure and shelf.access == OWNER
    notice = "Searched by keywords only: the local model failed. `quoth doctor` says why." if is_broken else ""
    return replace(findings, failures=shelf.failures, notice=notice, trace=trace)


def _pick(shelf: Shelf, ranking: Ranking, witness: Witness) -> Findings:
    found: dict[tuple[str, int], Evidence] = {}
    for hit in ranking.hits:
        if evidence := witness.line(hit.passage, hit.index, hit.worth):
            found.setdefault((evidence.source.path, evidence.quotes[0].line), evidence)
    lines = stale.put_below_corrections(list(_superseded_last(list(found.values()))), witness)
    currents = {(item.current or item).source: item.current or item for item in reversed(lines[:8])}
    lines += [old for current in currents.values() for old in witness.predecessors(current, shelf)]
    lines.sort(key=lambda evidence: -evidence.worth)
    weights = ranking.weights
    return Findings(
        evidence=lines,
        confidence=ranking.confidence,
        worths=weights.worths if weights.held else {},
        wholes=list(_described_files(shelf, ranking, lines, witness)),
        missing=[word.text for word in weights.missing],
    )


def _superseded_last(found: list[Evidence]) -> Iterator[Evidence]:
    """OpenClaw's mark names no successor, so such a line goes below the best one that stands in its file."""
    standing = {line.source.path: line.worth for line in reversed(found) if not line.source.status}
    for line in found:
        is_superseded = line.source.status and not (line.source.id or line.current)
        worth = min(line.worth, standing.get(line.source.path, line.worth)) * _SUPERSEDED_WORTH
        yield replace(line, worth=worth) if is_superseded else line


def _described_files(
    shelf: Shelf, ranking: Ranking, lines: list[Evidence], witness: Witness
) -> Iterator[list[Evidence]]:
    worths = ranking.weights.worths
    firsts = {line.source.path: line for line in reversed(lines[:10])}
    for line in sorted(firsts.values(), key=lambda line: -line.worth):
        if line.passage and line.passage.about:
            described = sum(worths.get(term, 0) for term in file_terms(line.passage))
            passages = shelf.at(line.passage.path, 0, _WHOLE_PASSAGES)
            if described >= _DESCRIBED_SHARE * sum(worths.values()) > 0 and len(passages) <= _WHOLE_PASSAGES:
                admitted = filter(witness.selection.admits, passages)
                yield [item for passage in admitted for item in witness.lines(passage, line.worth)]


def _explain(ranking: Ranking, findings: Findings) -> Iterator[str]:
    worths = ranking.weights.worths
    yield "question: terms " + (", ".join(f"{term} {worth:.1f}" for term, worth in worths.items()) or "none in memory")
    yield (
        f"manager: ranked {ranking.line_count:,} lines by words{' and meaning' * ranking.used_meaning}; "
        f"confidence {ranking.confidence:.2f}"
    )
    for hit in ranking.hits[:5]:
        place = f"{hit.passage.path}:{hit.passage.number(hit.index)}"
        yield f"workers: {place} worth {hit.worth:.2f}, for its {hit.reasons}"
    yield f"workers: picked {len(findings.evidence)} lines, and {len(findings.wholes)} files by their description"
