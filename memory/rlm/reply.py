"""The text of a reply. Every line of a note follows its number, so none can pass for the server's words."""

import re
from collections.abc import Iterable, Sequence
from datetime import date

from ..results import Block, Outcome, Quote, Reply
from ..search.passages import CUT

MAX_CHARACTERS = 16_000  # OpenClaw cuts a longer result
MAX_LABEL = 60
_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
# Some readers start a new line at these, and a terminal obeys them.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029]+")


def quote(line: int, text: str) -> Quote:
    return Quote(line, _UNPRINTABLE.sub(CUT, text.rstrip()))


def label(text: str, length: int = MAX_LABEL) -> str:
    """A note's own words in a header, where they must not add a field such as a status."""
    words = " ".join(_UNPRINTABLE.sub(" ", text).replace("·", "-").split())
    return words if len(words) <= length else words[:length].rstrip() + CUT


def day_label(path: str, day: date | None) -> str:
    if day is None:
        return ""
    return _WEEKDAYS[day.weekday()] + ("" if day.isoformat() in path else f" {day}")


def block(path: str, labels: Iterable[str], quotes: Iterable[Quote], entry_id: str = "", status: str = "") -> Block:
    ordered = tuple(sorted(quotes, key=lambda quoted: quoted.line))
    first, last = (ordered[0].line, ordered[-1].line) if ordered else (0, 0)
    return Block(path, first, last, tuple(filter(None, labels)), ordered, None, entry_id, status)


def header(path: str, labels: Iterable[str]) -> str:
    return " · ".join([f"## {path}", *filter(None, labels)])


def line_of(quoted: Quote) -> str:
    return f"{quoted.line}: {quoted.text}"


def render(above: Sequence[str], blocks: Sequence[Block], below: Sequence[str] = ()) -> str:
    texts = ["\n".join([header(item.path, item.labels), *map(line_of, item.quotes)]) for item in blocks]
    return "\n\n".join(filter(None, ["\n".join(filter(None, above)), *texts, "\n".join(filter(None, below))]))


def partial(failures: Sequence[str]) -> str:
    more = f" {len(failures) - 2} more problems: run `quoth doctor`." if len(failures) > 2 else ""
    return f"Partial: {' '.join(label(failure, 400) for failure in failures[:2])}{more}" if failures else ""


def listing(blocks: Sequence[Block], above: Sequence[str], failures: Sequence[str] = (), more: str = "") -> Reply:
    """A reply with no token budget. Whole blocks are left off the end until it fits."""
    above = [partial(failures), *above]
    room = MAX_CHARACTERS - len(render(above, [], [more])) - 100
    kept = []
    for item in blocks:
        if (room := room - len(render([], [item])) - 2) < 0:
            break
        kept.append(item)
    below = [f"{len(blocks) - len(kept)} more did not fit. {more}".strip()] if len(kept) < len(blocks) else []
    outcome: Outcome = "partial" if failures else "found" if blocks else "none"
    return Reply(render(above, kept, below), outcome, tuple(kept))
