"""Asking the LLM whether a new entry makes an older one untrue."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from ..errors import QuothError
from ..llm.model import LlmError, Model
from ..llm.resolution import resolve
from ..settings import Settings
from ..store import durable
from ..store.durable import EntryDraft, Written
from ..store.history import Standing
from ..store.ledger import Ledger
from . import receipts
from .tokens import estimate

CANDIDATES = 25
_DEADLINE_SECONDS = 15
_JUDGED = "judged by "


def correct(
    ledger: Ledger, settings: Settings, draft: EntryDraft, written: Written, now: datetime
) -> tuple[Written, list[str]]:
    """The write with any replacement that the LLM adds, and what to say about it. The entry is safe already."""
    if not written.place.created or written.ended:
        return written, []
    new = written.record.history.named(written.name)[-1]
    if undone := _wrongly_replaced(new, written):
        return written, [
            f"This undoes the LLM's replacement. {undone.head.name} stays current too; if it no longer holds, "
            f'repeat this call with replaces="{undone.head.name}".'
        ]
    main = resolve(settings).main
    olds = [old for old in receipts.similar_entries(written, least=0, limit=CANDIDATES) if old.day <= new.day]
    if not (main and olds):
        return written, []
    try:
        names = tuple(old.name for old in _outdated(main, settings, new, olds))
        link = replace(draft, replaces=names, project=new.entry.project, source=_JUDGED + main.name)
        linked = durable.store(ledger, link, now) if names else written
    except (LlmError, QuothError) as error:
        return written, [f"It was not checked against older entries: {str(error).rstrip('.')}."]
    notice = f"{main.name} judged that. If it is wrong, store the old value again."
    return replace(linked, name=written.name, place=written.place), [notice] if names else []


def _wrongly_replaced(new: Standing, written: Written) -> Standing | None:
    words = durable.wording(new.entry.statement)
    judged = (s for s in written.record.history.statements if s.cause and s.cause.source.startswith(_JUDGED))
    same = (s for s in judged if s.entry.project == new.entry.project and durable.wording(s.entry.statement) == words)
    return next((old for old in same if old.head in written.record.history.current()), None)


def _outdated(main: Model, settings: Settings, new: Standing, olds: Sequence[Standing]) -> list[Standing]:
    from ..llm import answers
    from ..llm.session import Session
    from . import briefs

    listed = [f"{number}: {' '.join(old.entry.statement.split())[:300]}" for number, old in enumerate(olds, 1)]
    notes = "\n".join(["Older:", *listed, "", f"New: {' '.join(new.entry.statement.split())}"])
    prompt = briefs.brief("judge", answers.object_of(replaces=answers.INTEGERS), notes, [], estimate)
    with Session(main, main, settings.llm, settings.cache) as session:
        answer = session.ask(prompt, _DEADLINE_SECONDS)
    return [olds[number - 1] for number in answers.integers(answer["replaces"]) if 1 <= number <= len(olds)][:3]
