"""What memory holds, at a glance: the current entries, the overview and the Memory Index."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date

from ..results import Block, Reply
from ..search.library import Shelf
from ..search.people import people_in
from ..search.periods import EARLIEST, Span
from ..search.selection import Selection
from ..store import layout
from ..store.history import Standing
from . import reply
from .evidence import Evidence, Witness
from .packing import Packer
from .reading import entry_block
from .tokens import Count

_LATEST_DAYS = 3
_TITLES_A_DAY = 5
_INDEX_FILES = 60  # of each kind
_TYPE_ORDER = ("policy", "preference", "decision", "fact")


def current_entries(witness: Witness) -> list[Standing]:
    """The newest first."""
    admits = witness.selection.admits_labels
    current = reversed(witness.history.current())
    return [s for s in current if witness.may_see(s) and admits(s.entry.project, s.entry.visibility)]


def entries_reply(shelf: Shelf, selection: Selection) -> Reply:
    witness = Witness.of(shelf, selection)
    blocks = [entry_block(standing, witness) for standing in current_entries(witness)]
    return reply.listing(blocks, [] if blocks else ["No entries are current."], shelf.failures, "Use `recall`.")


def overview(shelf: Shelf, selection: Selection, intro: str, count: Count, max_tokens: int) -> Reply:
    witness = Witness.of(shelf, selection)
    entries = sorted(current_entries(witness), key=lambda standing: _TYPE_ORDER.index(standing.entry.type))
    above = [reply.partial(shelf.failures), intro]
    room = max_tokens - count("\n".join(above)) - 30
    logs = Packer(count, room // 3, reply.MAX_CHARACTERS // 4, {})
    for title in _latest_titles(shelf, witness):
        logs.add([title], 120, once=False)
    durable = Packer(count, room - room // 3 + logs.tokens, reply.MAX_CHARACTERS // 2, {})
    shown = sum(durable.add(filter(None, [witness.entry(standing, 1)])) for standing in entries[:200])
    blocks: list[Block] = [*durable.blocks(), *logs.blocks()]
    below = [f"{len(entries) - shown} more entries are current; `recall` finds them."] if shown < len(entries) else []
    if not blocks and not shelf.failures:
        below = [f"No entries or logs yet, and {len(shelf.paths())} other notes. `recall` searches them all."]
    return Reply(reply.render(above, blocks, below), "partial" if shelf.failures else "found", tuple(blocks))


def memory_index(shelf: Shelf) -> str:
    witness = Witness.of(shelf, Selection())
    paths = shelf.paths()
    days = {path: day for path in paths if (day := layout.day_of(path))}
    undated = [path for path in paths if path not in days]
    latest = sorted(days, key=days.__getitem__, reverse=True)[:_INDEX_FILES]
    lines = {
        path: [line for p in shelf.at(path, 0, 12) for line in witness.lines(p, 1)]
        for path in undated[:_INDEX_FILES] + latest
    }
    months = Counter(f"{day:%Y-%m}" for day in days.values())
    people = people_in((quoted.text for found in lines.values() for line in found for quoted in line.quotes), 30)
    sections = {
        "Topics": [describe_file(path, lines[path]) for path in undated[:_INDEX_FILES] if lines[path]],
        "People": [", ".join(people)] if people else [],
        "Timeline": [
            f"{month}: {_counted(months[month], 'file', 'files')}" for month in sorted(months, reverse=True)[:120]
        ],
        "Files": [describe_file(path, lines[path]) for path in latest if lines[path]],
    }
    entries = _counted(len(current_entries(witness)), "current entry", "current entries")
    listed = f"{_counted(len(paths), 'file', 'files')}, {entries}. The latest are listed."
    parts = ["\n".join([f"## {name}", *_bullets(items)]) for name, items in sections.items()]
    return "\n\n".join(filter(None, [reply.partial(shelf.failures), "# Memory Index", listed, *parts]))


def describe_file(path: str, lines: Sequence[Evidence]) -> str:
    about = next((line.passage.about for line in lines if line.passage), "")
    titles = list(dict.fromkeys(line.title for line in lines if line.title))[:4]
    summary = reply.label(about, 160) or "; ".join(titles)
    return f"{path}: {summary}" if summary else path


def _counted(count: int, one: str, many: str) -> str:
    return f"{count:,} {one if count == 1 else many}"


def _bullets(items: Sequence[str]) -> Iterator[str]:
    room = reply.MAX_CHARACTERS // 3
    for item in items or ["none"]:
        if (room := room - len(item) - 3) >= 0:
            yield f"- {item}"


def _latest_titles(shelf: Shelf, witness: Witness) -> Iterator[Evidence]:
    """A section's heading, or its first line where the heading is only a time."""
    days: list[date] = []
    for day in shelf.days(Span(EARLIEST, witness.history.day))[:-60:-1]:
        firsts: dict[tuple[str, int], Evidence] = {}
        for passage in shelf.on_day(day, 200):
            if witness.selection.admits(passage) and not passage.is_entry:
                worded = (line for line in witness.lines(passage, 1) if any(map(str.isalpha, line.quotes[0].text)))
                if first := next(worded, None):
                    firsts.setdefault((passage.path, passage.section_line), first)
        yield from list(firsts.values())[: -_TITLES_A_DAY - 1 : -1]
        days += [day] if firsts else []
        if len(days) == _LATEST_DAYS:
            return
