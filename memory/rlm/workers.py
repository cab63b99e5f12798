"""LLM workers: they read numbered lines and answer with numbers. Quoth copies the text, so none is invented."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from ..llm import answers
from ..llm.session import Answer
from ..llm.wires import Prompt
from ..search.library import Shelf
from . import briefs, reply
from .evidence import Evidence, Witness
from .findings import Request
from .tokens import Count

PART_TOKENS = 1300
_MAX_PASSAGES = 120  # of one file
_BESIDE_A_HIT = 0.3  # of the hit's own priority
_SCHEMA = answers.object_of(lines=answers.INTEGERS, more={"type": "boolean"})

Part = Sequence[Evidence]


def place_of(line: Evidence) -> tuple[str, int]:
    return line.source.path, line.quotes[0].line


def lines_of(shelf: Shelf, request: Request, path: str, hits: Sequence[Evidence]) -> list[Evidence]:
    """A file's lines that the request admits: those at and beside local hits first, then from its end back."""
    priority: dict[int, float] = {}
    for hit in hits:
        if hit.source.path == path:
            for passage in [hit.passage] if hit.passage else shelf.holding(path, [hit.quotes[0].line]):
                for step, share in ((0, 1), (-1, _BESIDE_A_HIT), (1, _BESIDE_A_HIT)):
                    position = passage.position + step
                    priority[position] = max(priority.get(position, 0), hit.worth * share)
    last = max((passage.position for passage in shelf.holding(path, [10**9])), default=-1)
    passages = {p.position: p for p in shelf.at(path, last - _MAX_PASSAGES, last)}
    passages |= {p.position: p for at in priority if at not in passages for p in shelf.at(path, at, at)}
    ordered = sorted(passages.values(), key=lambda passage: (-priority.get(passage.position, 0), -passage.position))
    witness = Witness.of(shelf, request.selection)
    admitted = filter(request.selection.admits, ordered[:_MAX_PASSAGES])
    return [line for passage in admitted for line in witness.lines(passage, 1)]


def parts(lines: Sequence[Evidence], count: Count, size: int = PART_TOKENS) -> Iterator[Part]:
    """As much as one worker can read at a time, from the front."""
    part: list[Evidence] = []
    room, headers = size, set[str]()
    for line in lines:
        header = reply.header(line.source.path, (*line.source.labels, line.title))
        tokens = sum(count(quoted.text) + 3 for quoted in line.quotes)
        if part and tokens + (0 if header in headers else count(header) + 1) > room:
            yield sorted(part, key=place_of)
            part, room, headers = [], size, set()
        room -= tokens + (0 if header in headers else count(header) + 1)
        headers.add(header)
        part.append(line)
    if part:
        yield sorted(part, key=place_of)


def prompt(part: Part, request: Request, searches: Sequence[str], count: Count) -> Prompt:
    """Lines are numbered from 1 within the part, which may span files."""
    text = []
    for (source, title), group in groupby(enumerate(part, 1), key=lambda item: (item[1].source, item[1].title)):
        text.append(reply.header(source.path, (*source.labels, title)))
        text += [f"{number}: {' '.join(quoted.text for quoted in line.quotes)}" for number, line in group]
    also = f"Also wanted: {'; '.join(searches)}" if searches else ""
    return briefs.brief("worker", _SCHEMA, "\n".join(text), [*briefs.question_of(request), also], count)


def picks(part: Part, answer: Answer) -> list[Evidence]:
    """Each outranks every line of the local search, whose best has a worth of 1."""
    numbers = [number for number in answers.integers(answer["lines"]) if 1 <= number <= len(part)]
    chosen = [replace(part[number - 1], worth=2 + 2 / (1 + place)) for place, number in enumerate(numbers)]
    return [line.below(line.current) for line in chosen]
