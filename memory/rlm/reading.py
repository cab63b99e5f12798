"""Reading without a question: a range of a file, or the history of an entry."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from ..errors import InputError
from ..results import Block, Quote, Reply
from ..search.library import Shelf
from ..search.selection import Selection
from ..store import targets
from ..store.access import OWNER, runs
from ..store.copies import source_of_copy
from ..store.history import REFERENCE, Standing, Status, same_name
from ..store.ledger import Record
from ..store.notes import Note
from ..store.secrets import REDACTED
from ..store.workspace import missing_file
from . import reply
from .evidence import UNTRUSTED, Source, Witness, source_of
from .excerpts import excerpt

_ROOM = reply.MAX_CHARACTERS - 1200  # for the lines; the rest is for notices
_LONGEST_LINE = 10_000


def visible_lines(note: Note, record: Record, access: str) -> dict[int, Source]:
    """The lines that a caller may read, each with the header that it belongs under."""
    witness = Witness(record, access, Selection())
    plain = Source(note.path, (reply.day_label(note.path, note.day),), note.day)
    sources = dict.fromkeys(range(1, len(note.lines) + 1), plain) if access == OWNER else {}
    for run in runs(note, access):
        if run.entry is None:
            source = replace(plain, labels=(*plain.labels, UNTRUSTED)) if run.section.untrusted else plain
            sources |= dict.fromkeys(run.lines, source)
        elif standing := record.history.at(note.path, run.lines[0]):
            numbers = range(run.entry.first_line, run.entry.last_line + 1) if access == OWNER else run.lines
            if access == OWNER or witness.may_show(standing):
                sources |= dict.fromkeys(numbers, replace(source_of(standing), path=note.path))
    for number in list(sources) if record.corrections.all else ():
        if fate := record.corrections.fate(note.path, number, note.lines[number - 1], note.day):
            if fate.successor and (access == OWNER or witness.may_show(fate.successor)):
                labels = (*sources[number].labels, f"replaced {fate.day} by {fate.successor.name}")
                sources[number] = replace(sources[number], labels=labels, status=Status.REPLACED.value)
            else:
                del sources[number]
    copied = ((number, source_of_copy(note.lines[number - 1])) for number in sorted(sources))
    return {n: sources[n] for n, origin in copied if origin is None or record.copies.may_read(origin, access)}


def shared_files(shelf: Shelf) -> list[str]:
    """The files in which a shared caller can read something now."""
    witness = Witness.of(shelf, Selection())
    corrected = {note.path for note in shelf.record.notes} | {fate.anchor.path for fate in shelf.record.corrections.all}
    return [
        path
        for path in shelf.paths()
        if path not in corrected or any(line for p in shelf.at(path, 0, 10**6) for line in witness.lines(p, 1))
    ]


def whole_text(note: Note, record: Record, access: str) -> str:
    """For a resource. Lines keep their numbers up to the last one that the caller may read."""
    visible = _visible_or_missing(note, record, access)
    hidden = REDACTED if access == OWNER else ""
    last = len(note.lines) if access == OWNER else max(visible)
    return "".join(f"{note.lines[n - 1] if n in visible else hidden}\n" for n in range(1, last + 1))


def line_range(note: Note, first: int, count: int, record: Record, access: str) -> Reply:
    visible = _visible_or_missing(note, record, access)
    end = len(note.lines) if access == OWNER else max(visible)
    if first > max(end, 1):
        raise InputError(f"`from_line` is past the end: {note.path} has {end} lines.")
    last = min(first + count - 1, end)
    shown = list(_fitting(note, {number: source for number, source in visible.items() if first <= number <= last}))
    is_cut = bool(shown) and any(shown[-1][1].line < number <= last for number in visible)
    last = shown[-1][1].line if is_cut else last
    blocks = [
        reply.block(source.path, source.labels, [quoted for _, quoted in group], source.id, source.status)
        for source, group in groupby(shown, key=lambda item: item[0])
    ]
    forgotten = last - first + 1 - len(shown) if access == OWNER else 0
    below = [
        f"{forgotten} forgotten {'line is' if forgotten == 1 else 'lines are'} left out." if forgotten else "",
        f"More follows: {end} lines in all. Go on with from_line={last + 1}." if last < end else "",
    ]
    text = reply.render([reply.partial(record.failures) if access == OWNER else ""], blocks, below)
    return Reply(text or f"{note.path} is empty.", "partial" if text.startswith("Partial:") else "found", tuple(blocks))


def history_of(name: str, record: Record, access: str, project: str) -> Reply:
    """Every chain that an ID or a key belongs to, each with its latest entry first."""
    witness = Witness(record, access, Selection(project=project))
    history = record.history

    def may_read(standing: Standing) -> bool:
        return access == OWNER or witness.may_show(standing)

    if REFERENCE.fullmatch(name):
        named = [s for record_or_entry in history.named(name) for s in _subjects(record_or_entry, record, access)]
        if len(history.named(name)) > 1 and access == OWNER:
            targets.one_entry("id", name, history)
    else:
        admitted = (s for s in history.statements if witness.selection.admits_labels(s.entry.project, ""))
        named = [standing for standing in admitted if same_name(standing.key, name)]
    heads = dict.fromkeys(s.head for s in sorted(filter(may_read, named), key=lambda s: s.order, reverse=True))
    blocks = [
        block
        for head in heads
        for s in history.chain(head)
        if may_read(s)
        for block in _story(s, record, witness, access)
    ]
    if access == OWNER:
        blocks += [block for s in history.named(name) if not s.entry.statement for block in _lines_story(s, record)]
    if not blocks:
        raise InputError(f"`id`: no entry has the ID or key {reply.label(name)}. Take one from a recall.")
    return reply.listing(blocks, [], record.failures if access == OWNER else (), "Ask for an older entry by its ID.")


def entry_block(standing: Standing, witness: Witness, length: int = 2000) -> Block:
    source = source_of(standing)
    quotes = [excerpt(quoted, {}, length) for quoted in witness.body(standing.entry)[: length // 40]]
    return reply.block(source.path, source.labels, quotes, source.id, source.status)


def _visible_or_missing(note: Note, record: Record, access: str) -> dict[int, Source]:
    visible = visible_lines(note, record, access)
    if access == OWNER:
        return visible
    # A blank line at the end would tell that a private section follows.
    end = max((number for number in visible if note.lines[number - 1].strip()), default=0)
    if not end:
        raise missing_file()
    return {number: source for number, source in visible.items() if number <= end}


def _fitting(note: Note, lines: dict[int, Source]) -> Iterator[tuple[Source, Quote]]:
    room, previous = _ROOM, None
    for number, source in lines.items():
        quoted = excerpt(reply.quote(number, note.lines[number - 1]), {}, _LONGEST_LINE)
        room -= (
            len(reply.line_of(quoted)) + 1 + (len(reply.header(source.path, source.labels)) + 2) * (source != previous)
        )
        if room < 0:
            return
        previous = source
        yield source, quoted


def _subjects(standing: Standing, record: Record, access: str) -> list[Standing]:
    entry = standing.entry
    if entry.statement:
        return [standing]
    return list(record.history.targets(standing, (*entry.retracts, entry.by))) if access == OWNER else []


def _story(standing: Standing, record: Record, witness: Witness, access: str) -> Iterator[Block]:
    block = entry_block(standing, witness)
    cause = standing.cause
    if standing.successor and standing.status is Status.REPLACED:
        block = replace(block, labels=(*block.labels, f"by {standing.successor.name}"))
    yield block
    if access == OWNER:
        if cause and not cause.statement and cause.body_lines:
            yield reply.block(cause.path, (cause.id, f"why {standing.name} was {standing.status}"), witness.body(cause))
        yield from _lines_story(standing, record)


def _lines_story(standing: Standing, record: Record) -> Iterator[Block]:
    corrections = record.corrections
    for fate in corrections.all:
        if standing in (fate.successor, fate.record):
            quotes = [excerpt(reply.quote(*line), {}, 300) for line in corrections.lines_of(fate)[:20]]
            labels = (f"{fate.status} {fate.day}", f"by {(fate.successor or fate.record).name}")
            yield reply.block(fate.anchor.path, labels, quotes, status=fate.status.value)
