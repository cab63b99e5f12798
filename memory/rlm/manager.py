"""The LLM manager: it reads a bounded index of the local search's shortlist, and picks files and searches."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import islice

from ..llm import answers
from ..llm.session import Answer
from ..llm.wires import Prompt
from ..search.library import Shelf
from ..search.people import people_in
from ..store import layout
from ..store.gate import clean_line
from ..store.markdown import Kind
from . import briefs, reply
from .evidence import Evidence, Witness
from .excerpts import excerpt
from .findings import Findings, Request
from .orientation import current_entries
from .packing import Packer
from .tokens import Count

INDEX_TOKENS = 2000
ENTRY_TOKENS = 500
FOUND_TOKENS = 1200
MAX_SEARCHES = 3
_SHORTLIST = 14
_OTHER_FILES = 40
_OPENING_PASSAGES = 8
_SCHEMA = answers.object_of(files=answers.STRINGS, searches=answers.STRINGS)


@dataclass(frozen=True)
class Plan:
    files: Sequence[str]  # unchecked: a worker gets only lines that the request admits
    searches: Sequence[str]


def memory_index(shelf: Shelf, request: Request, findings: Findings, read: Collection[str], count: Count) -> str:
    """Its size does not depend on the memory's."""
    witness = Witness.of(shelf, request.selection)
    entries = Packer(count, ENTRY_TOKENS, reply.MAX_CHARACTERS, findings.worths)
    matched = [evidence for evidence in findings.evidence if evidence.source.id][:10]
    for entry in (*matched, *(witness.entry(standing, 0) for standing in current_entries(witness)[:25])):
        entries.add(filter(None, [entry]), 160)
    cards, room = [], INDEX_TOKENS
    for card in _cards(shelf, witness, findings, read):
        if (room := room - count(card) - 1) < 0:
            break
        cards.append(card)
    return reply.render([], entries.blocks(), cards)


def prompt(index: str, request: Request, limit: int, found: Sequence[Evidence] | None, count: Count) -> Prompt:
    """`found` is None in the first round."""
    if found is not None:
        packer = Packer(count, FOUND_TOKENS, reply.MAX_CHARACTERS, {})
        packer.fill(found)
        index = f"Found so far:\n{reply.render([], packer.blocks()) or 'nothing'}\n\nUnread:\n{index}"
    return briefs.brief("manager", _SCHEMA, index, [*briefs.question_of(request), f"Limit: {limit} files."], count)


def plan_of(answer: Answer) -> Plan:
    files = [path.removeprefix("## ").partition(" · ")[0] for path in answers.strings(answer["files"], 20)]
    searches = answers.strings(answer.get("searches"), MAX_SEARCHES)
    return Plan([path for path in map(_printable, files) if path], [clean_line(_printable(s)[:300]) for s in searches])


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text).strip()


def _cards(shelf: Shelf, witness: Witness, findings: Findings, read: Collection[str]) -> Iterator[str]:
    """The shortlist, then topic files and the latest logs, which may hold the answer in other words."""
    best: dict[str, list[Evidence]] = defaultdict(list)
    for evidence in findings.evidence:
        if evidence.passage and evidence.source.path not in read:
            best[evidence.source.path].append(evidence)
    for path, lines in islice(best.items(), _SHORTLIST):
        yield _card(
            path, _topic(shelf, witness, path), [*lines[:2], *_opening(shelf, witness, path)], lines[:2], findings
        )
    others = [path for path in shelf.paths() if path not in best and path not in read]
    days, until = {path: day for path in others if (day := layout.day_of(path))}, witness.selection.until or date.max
    dated = sorted((path for path in days if days[path] <= until), key=days.__getitem__, reverse=True)
    undated = sorted(others - days.keys(), key=lambda path: (not path.startswith(layout.MEMORY_FOLDER), path))
    for path in (*undated[: _OTHER_FILES // 2], *dated[:_OTHER_FILES]):
        if lines := _opening(shelf, witness, path):
            body = [line for line in lines if not line.quotes[0].text.startswith("#")]
            yield _card(path, _topic(shelf, witness, path), lines, body[:1], findings)


def _opening(shelf: Shelf, witness: Witness, path: str) -> list[Evidence]:
    passages = [p for p in shelf.at(path, 0, _OPENING_PASSAGES) if witness.selection.admits(p) and not p.is_entry]
    return [line for passage in passages for line in witness.lines(passage, 1)]


def _topic(shelf: Shelf, witness: Witness, path: str) -> str:
    """Nothing, once a line of the front matter has been forgotten."""
    opening = shelf.at(path, 0, _OPENING_PASSAGES)
    is_forgotten = any(p.kinds[index] == Kind.FRONT for p in opening if p.about for index in witness.hidden(p))
    return opening[0].about if opening and not is_forgotten else ""


def _card(path: str, about: str, lines: Sequence[Evidence], best: Sequence[Evidence], findings: Findings) -> str:
    fields = {
        "topic": reply.label(about, 160),
        "headings": "; ".join(list(dict.fromkeys(line.title for line in lines if line.title))[:5]),
        "people": ", ".join(people_in((line.quotes[0].text for line in lines), 5)),
    }
    labels = [reply.day_label(path, lines[0].source.day), *(f"{name}: {text}" for name, text in fields.items() if text)]
    quotes = [
        reply.line_of(excerpt(line.quotes[0], findings.worths, 140)) + (" (replaced)" if line.source.status else "")
        for line in best
    ]
    return "\n".join([reply.header(path, labels), *quotes])
