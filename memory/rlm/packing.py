"""Fitting the most evidence into a budget of tokens."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date

from ..results import Block, Quote
from ..store.history import Status
from . import reply
from .evidence import Evidence, Source
from .excerpts import excerpt
from .tokens import Count

EXCERPT_CHARACTERS = 330
FULL_CHARACTERS = 2000
_ENTRY_LINES = 12
_LINE_OVERHEAD = 6  # tokens
_HEADER_TOKENS = 14
_SHORTEST_COPY = 20  # characters; a shorter line means something else under each heading


@dataclass
class _Draft:
    """A block in the making."""

    source: Source
    worth: float
    quotes: dict[int, Quote] = field(default_factory=dict)
    headings: dict[Quote | None, str] = field(default_factory=dict)

    def build(self) -> Block:
        """One section is named in the header. With several, their headings are quoted in place."""
        quotes, title = dict(self.quotes), ""
        if len(self.headings) == 1:
            heading, title = next(iter(self.headings.items()))
            title = "" if heading and heading.line in quotes else title
        else:
            quotes = {h.line: h for h, named in self.headings.items() if h and named} | quotes
        source = self.source
        return reply.block(source.path, (*source.labels, title), quotes.values(), source.id, source.status)


class Packer:
    def __init__(
        self, count: Count, tokens: int, characters: int, worths: Mapping[str, float], max_files: int = 0
    ) -> None:
        self._count, self._worths, self._max_files = count, worths, max_files
        self.tokens, self._characters = tokens, characters
        self._drafts: dict[Source, _Draft] = {}
        self._sizes: dict[Source, tuple[int, int]] = {}
        self._line_tokens: dict[str, int] = {}
        self._copies: set[tuple[str, ...]] = set()
        self._shortened: list[Evidence] = []

    def fill(self, found: Sequence[Evidence], wholes: Iterable[Sequence[Evidence]] = ()) -> None:
        """The likeliest line always goes in; the rest compete by worth for their length."""
        if not found:
            return
        if not self.add([found[0]], FULL_CHARACTERS // 2):
            self.squeeze(found[0])
        for whole in wholes:
            self.add(whole, FULL_CHARACTERS, once=False)
        waiting = {place: _guessed_tokens(evidence) for place, evidence in enumerate(found) if place}
        values = {place: self._value(found[place], cost) for place, cost in waiting.items()}
        while values and self.tokens > _LINE_OVERHEAD:
            place = max(values, key=values.__getitem__)
            source, opens_block = found[place].source, found[place].source not in self._drafts
            del values[place]
            if waiting[place] < 2 * self.tokens and self.add([found[place]]) and opens_block:
                values |= {n: self._value(found[n], waiting[n]) for n in values if found[n].source.path == source.path}
        for evidence in sorted(self._shortened, key=lambda evidence: -evidence.worth):
            self.add([evidence], FULL_CHARACTERS, once=False)

    def squeeze(self, evidence: Evidence) -> bool:
        """Add as much of it as there is room for; of a replaced value, at least its correction."""
        for candidate in filter(None, (evidence, evidence.current)):
            bare = replace(candidate, parent=None, heading=None, title="", quotes=candidate.quotes[:1])
            attempts = [
                (candidate, EXCERPT_CHARACTERS),
                *((bare, size) for size in (EXCERPT_CHARACTERS, 160, 80, 40, 15)),
            ]
            if any(self.add([attempt], size) for attempt, size in attempts):
                return True
        return False

    def add(self, group: Iterable[Evidence], length: int = EXCERPT_CHARACTERS, *, once: bool = True) -> bool:
        """All of the group, or none of it. `once` leaves out a copy of a line that is already in."""
        items = [item for evidence in group for item in (evidence.current, evidence) if item]
        changed: dict[Source, _Draft] = {}
        shortened = []
        for item in items:
            if once and _copy_key(item) in self._copies and not self.holds(item):
                return False
            if self._extend(changed, item, length):
                shortened.append(item)
        paths = {source.path for source in (*self._drafts, *changed)}
        sizes = {source: self._size(draft) for source, draft in changed.items()}
        tokens, characters = (sum(sizes[s][part] - self._sizes.get(s, (0, 0))[part] for s in sizes) for part in (0, 1))
        if tokens > self.tokens or characters > self._characters or 0 < self._max_files < len(paths):
            return False
        self.tokens, self._characters = self.tokens - tokens, self._characters - characters
        self._drafts |= changed
        self._sizes |= sizes
        self._copies.update(filter(None, map(_copy_key, items)))
        self._shortened += shortened if length < FULL_CHARACTERS else []
        return True

    def add_beside(self, text: str, group: Sequence[Evidence]) -> bool:
        """Add a group together with room for a line of text that goes above the blocks, or neither."""
        tokens = self._count(text + "\n") + 1
        self.tokens, self._characters = self.tokens - tokens, self._characters - len(text) - 1
        if self.add(group, FULL_CHARACTERS, once=False) or self.add(group, once=False):
            return True
        self.tokens, self._characters = self.tokens + tokens, self._characters + len(text) + 1
        return False

    def holds(self, evidence: Evidence) -> bool:
        draft = self._drafts.get(evidence.source)
        return draft is not None and evidence.quotes[0].line in draft.quotes

    def blocks(self, confidence: float | None = None) -> list[Block]:
        """The best first."""
        drafts = sorted(self._drafts.values(), key=lambda draft: -draft.worth)
        return [replace(draft.build(), score=score(draft.worth, confidence)) for draft in drafts]

    def blocks_by_day(self) -> list[Block]:
        """The oldest first, after the entries that are current."""
        drafts = sorted(
            self._drafts.values(), key=lambda d: (d.source.status != Status.CURRENT, d.source.day or date.min)
        )
        return [draft.build() for draft in drafts]

    def _extend(self, changed: dict[Source, _Draft], evidence: Evidence, length: int) -> bool:
        """Returns whether anything had to be cut."""
        if evidence.source not in changed:
            old = self._drafts.get(evidence.source) or _Draft(evidence.source, 0)
            changed[evidence.source] = _Draft(old.source, old.worth, dict(old.quotes), dict(old.headings))
        draft = changed[evidence.source]
        draft.worth = max(draft.worth, evidence.worth)
        draft.headings.setdefault(evidence.heading, evidence.title)
        shown = self._shown(evidence, length)
        for quoted in shown:
            known = draft.quotes.get(quoted.line)
            if known is None or (length > EXCERPT_CHARACTERS and len(known.text) < len(quoted.text)):
                draft.quotes[quoted.line] = quoted
        if evidence.parent:
            draft.quotes.setdefault(evidence.parent.line, excerpt(evidence.parent, {}, EXCERPT_CHARACTERS // 2))
        return shown != evidence.quotes

    def _shown(self, evidence: Evidence, length: int) -> tuple[Quote, ...]:
        quotes = evidence.quotes if length >= FULL_CHARACTERS else evidence.quotes[:_ENTRY_LINES]
        return tuple(excerpt(quoted, self._worths, length) for quoted in quotes)

    def _value(self, evidence: Evidence, tokens: float) -> float:
        header = 0 if evidence.source in self._drafts else _HEADER_TOKENS
        return evidence.worth / (tokens + header + _LINE_OVERHEAD)

    def _size(self, draft: _Draft) -> tuple[int, int]:
        """No token spans a line feed that a digit or `#` follows, so lines can be counted apart."""
        built = draft.build()
        lines = [f"{line}\n" for line in (reply.header(built.path, built.labels), *map(reply.line_of, built.quotes))]
        lines[-1] += "\n"
        for line in lines:
            if line not in self._line_tokens:
                self._line_tokens[line] = self._count(line)
        return sum(self._line_tokens[line] for line in lines), sum(map(len, lines))


def score(worth: float, confidence: float | None) -> float | None:
    return None if confidence is None else round(confidence * min(worth, 1) ** 0.35, 2)


def _guessed_tokens(evidence: Evidence) -> float:
    """Most lines never get as far as being counted."""
    size = sum(min(len(quoted.text.encode()), EXCERPT_CHARACTERS) for quoted in evidence.quotes[:_ENTRY_LINES])
    return (size + (len(evidence.parent.text) / 2 if evidence.parent else 0)) / 4


def _copy_key(evidence: Evidence) -> tuple[str, ...]:
    if evidence.passage is None:
        return ()
    text = " ".join(evidence.quotes[0].text.lstrip("-*+ \t").split())
    context = (
        ()
        if len(text.encode()) >= _SHORTEST_COPY
        else (evidence.title, evidence.parent.text if evidence.parent else "")
    )
    return (text, evidence.passage.project, evidence.source.status, *context)
