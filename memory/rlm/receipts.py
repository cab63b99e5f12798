"""What a write says back: what it did, and what else the agent may want to correct."""

from collections.abc import Iterator, Sequence

from ..results import Block, Receipt
from ..search.selection import Selection
from ..store import targets
from ..store.access import OWNER
from ..store.append import Appended
from ..store.durable import EntryDraft, Written
from ..store.history import Standing, Status, same_name
from ..store.layout import ENTRY_FILE
from ..store.logs import LogDraft
from ..store.secrets import REDACTED
from ..store.sections import PRIVATE
from ..store.targets import Lines, Target
from . import reply
from .evidence import Evidence, Witness
from .packing import Packer
from .reading import entry_block
from .stale import subject_terms

_MAX_SIMILAR = 3
_SIMILAR_FROM = 0.45
_MAX_MENTIONS = 5
_MASKED = f"A secret or `<private>` text was left out; {REDACTED} stands in its place."


def similar_entries(written: Written, *, least: float = _SIMILAR_FROM, limit: int = _MAX_SIMILAR) -> list[Standing]:
    """Current entries that the one just written may be meant to replace, the most alike first."""
    history = written.record.history
    new = history.named(written.name)[-1]
    terms = subject_terms(new.entry.statement)

    def likeness(other: Standing) -> float:
        theirs = subject_terms(other.entry.statement)
        shared = len(terms & theirs)
        return max(
            2 * shared / (len(terms) + len(theirs) or 1),
            shared / min(len(terms), len(theirs)) - 0.1 if shared > 2 else 0,
        )

    rivals = [
        other
        for other in reversed(history.current() if new.status is Status.CURRENT else [])
        if other is not new and same_name(other.entry.project, new.entry.project) and not (other.key and new.key)
    ]
    scored = [(likeness(other), other) for other in rivals]
    return [other for score, other in sorted(scored, key=lambda pair: -pair[0]) if score >= least][:limit]


def stored(written: Written, draft: EntryDraft, mentions: Sequence[Block] = (), notices: Sequence[str] = ()) -> Receipt:
    place, standing = written.place, written.record.history.named(written.name)[-1]
    similar = similar_entries(written) if place.created and not written.ended else []
    lines = [f"{'Stored' if place.created else 'Already stored'} {written.name} at {place.path}:{place.line}"]
    lines += [*_effects(written, standing, draft), *notices, *_crowding(written)]
    if similar:
        lines.append(
            f'It resembles what follows. If it replaces that, repeat this call with replaces="{similar[0].name}"; '
            "only the link is added."
        )
    witness = Witness(written.record, OWNER, Selection())
    blocks = [entry_block(other, witness, 300) for other in similar]
    text = reply.listing(blocks or mentions, [*lines, _elsewhere(mentions)]).text
    replaced = tuple(map(targets.name_of, written.ended))
    return Receipt(text, place.path, place.line, place.created, written.name, replaced, tuple(s.name for s in similar))


def forgotten(written: Written, mentions: Sequence[Block]) -> Receipt:
    place, target = written.place, written.ended[0]
    where = target.anchor.place if isinstance(target, Lines) else f"{target.entry.path}:{target.entry.first_line}"
    lines = [
        f"{'Forgot' if place.created else 'Already forgot'} {targets.name_of(target)} "
        f"(retraction {written.name} at {place.path}:{place.line}). Recall no longer shows it.",
        "The value before it does not come back." if isinstance(target, Standing) and target.predecessors else "",
        f"The text stays on disk at {where}. To erase it, the user can run `quoth purge {targets.name_of(target)}`.",
        _elsewhere(mentions),
    ]
    return Receipt(reply.listing(mentions, lines).text, place.path, place.line, place.created, written.name)


def logged(place: Appended, draft: LogDraft) -> Receipt:
    lines = [f"{'Logged' if place.created else 'Already logged'} at {place.path}:{place.line}"]
    lines += [f"Shared agents can read it ({draft.visibility})."] if draft.visibility != PRIVATE else []
    lines += [_MASKED] if REDACTED in draft.text + draft.title else []
    return Receipt("\n".join(lines), place.path, place.line, place.created)


def mentions_of(text: str, found: Sequence[Evidence], written: Written) -> list[Block]:
    """Of a search for some text, the lines that still stand and say much the same."""
    terms = subject_terms(text)
    packer = Packer(len, 3000, 3000, dict.fromkeys(terms, 1.0))
    shown = 0
    for evidence in found:
        theirs = subject_terms(" ".join(quoted.text for quoted in evidence.quotes))
        stands = evidence.source.status in ("", Status.CURRENT) and evidence.source.id != written.name
        is_alike = len(terms & theirs) >= max(min(len(terms), len(theirs)) / 2, 1)
        if stands and is_alike and shown < _MAX_MENTIONS:
            shown += packer.add([Evidence(evidence.source, evidence.quotes, evidence.worth)])
    return packer.blocks()


def _elsewhere(mentions: Sequence[Block]) -> str:
    return (
        "The same thing may be mentioned below. Those lines still stand; `memory_forget` hides them."
        if mentions
        else ""
    )


def _effects(written: Written, standing: Standing, draft: EntryDraft) -> Iterator[str]:
    entry = standing.entry
    for old in written.ended[:10]:
        verb = "will replace" if standing.status is Status.PENDING else "replaces"
        yield f"It {verb} {targets.name_of(old)}: {targets.gist(targets.text_of(old))}"
    if entry.visibility == PRIVATE and any(map(_is_shared, written.ended)):
        yield (
            "This narrows visibility: shared agents could read the old value, and now see neither. To share the "
            f'new one, repeat this call with visibility="public" and replaces="{standing.name}".'
        )
    if standing.status is Status.PENDING:
        yield f"It becomes current on {standing.day}."
    elif standing.successor:
        yield f"It is history: {standing.head.name} is newer, and this displaces nothing."
    elif entry.since:  # words such as "April 1" may have meant another year
        yield f"It counts from {entry.since}."
    differs = (draft.key and not standing.key) or (draft.visibility != entry.visibility)
    if not written.place.created and differs and not written.ended:
        yield (
            f"It is {entry.visibility}, with {f'the key {standing.key}' if standing.key else 'no key'}. "
            f'To change that, repeat this call with replaces="{standing.name}".'
        )
    if REDACTED in draft.statement + draft.reason:
        yield _MASKED


def _is_shared(target: Target) -> bool:
    if isinstance(target, Lines):
        return any(target.note.section_at(line).visibility != PRIVATE for line in target.numbers)
    return target.entry.visibility != PRIVATE


def _crowding(written: Written) -> Iterator[str]:
    for note in written.record.notes:
        if note.path == ENTRY_FILE and note.is_crowded:
            yield f"{ENTRY_FILE} has grown long. The user can run `quoth tidy` to move older entries out."
