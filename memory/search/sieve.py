"""Taking forgotten lines out before ranking, so that they neither lift their neighbours nor count as held."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace

from .analysis import present_terms
from .passages import Passage

HEADING = -1  # stands for a passage's own heading among the indexes of its lines

Hidden = Callable[[Passage], Collection[int]]


def sift(passages: Iterable[Passage], hidden: Hidden) -> tuple[list[Passage], Counter[str]]:
    """What is left of the passages, and how many of them lost each term."""
    kept, lost = [], Counter[str]()
    for passage in passages:
        if not (indexes := hidden(passage)):
            kept.append(passage)
            continue
        rest = _without(passage, indexes)
        lost.update(present_terms(passage).difference(present_terms(rest) if rest.lines else ()))
        kept += [rest] if rest.lines else []
    return kept, lost


def _without(passage: Passage, indexes: Collection[int]) -> Passage:
    places = {old: new for new, old in enumerate(n for n in range(len(passage.lines)) if n not in indexes)}
    gone = {passage.offsets[index] for index in indexes if index != HEADING}
    return replace(
        passage,
        offsets=[passage.offsets[index] for index in places],
        lines=[passage.lines[index] for index in places],
        kinds="".join(passage.kinds[index] for index in places),
        headings=[*passage.headings[:-1], ""] if HEADING in indexes else passage.headings,
        parents=[
            (places[index], at, text) for index, at, text in passage.parents if index in places and at not in gone
        ],
        superseded=[places[index] for index in passage.superseded if index in places],
    )
