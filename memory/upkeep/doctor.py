"""`doctor`: the state of a memory, and each thing in it that needs a person, with its remedy."""

import math
import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

from ..errors import StorageError
from ..llm import outages
from ..llm.model import OutageError
from ..llm.resolution import resolve
from ..results import Report
from ..rlm import tokens
from ..search.library import Library, Pace
from ..settings import HOOK_LOG, Settings, config_folder
from ..store import layout
from ..store.decoding import decode
from ..store.exposure import find_exposures
from ..store.gate import clean_line, gate
from ..store.history import REFERENCE, History, Status
from ..store.ledger import Record
from ..store.markdown import CONFLICT_MARKER
from ..store.workspace import Workspace

_CROWDED = (
    f"Size: {layout.ENTRY_FILE} is over {layout.CROWDED_LINES} lines or {layout.CROWDED_CHARACTERS:,} characters, "
    "where agents' own loaders cut it. Run `quoth tidy`."
)


def examine(library: Library, settings: Settings) -> Report:
    workspace = library.workspace
    (errand,) = library.update(layout.SCOPES["memory"], Pace(math.inf), thorough=False)
    record = library.ledger.read(settings.now().date(), errand.listing)
    categories = Counter(layout.category_of(path).value for path in errand.listing.files)
    statuses = Counter(standing.status.value for standing in record.history.statements)
    is_exact = tokens.counter(settings.cache) is not tokens.estimate
    choice, config = resolve(settings), config_folder() / "config.toml"
    unmade = "" if settings.workspace.exists() else "; made on the first write"
    facts = [
        f"Workspace: {settings.workspace} ({settings.workspace_origin}{unmade})",
        *(f"Extra folder: {folder}, cited as {name}" for name, folder in workspace.extras.items()),
        f"Config: {config}{'' if config.exists() else ' (none yet)'}",
        f"Files: {_counts(categories)}",
        f"Entries: {_counts(statuses)}",
        f"Index: {'not written' if errand.trouble else 'up to date'}, in {library.folder}",
        f"Model: {_model_state(library)}",
        f"Token budgets: {'exact' if is_exact else 'estimated, erring high; `quoth index` fetches the ranks'}",
        f"LLM: {choice.describe()}",
        *_last_hook_fault(settings),
        *(_CROWDED for note in record.notes if note.path == layout.ENTRY_FILE and note.is_crowded),
    ]
    problems = [
        *([f"{errand.trouble}; free some space or set QUOTH_CACHE"] if errand.trouble else []),
        *([f"The LLM cannot be used: {choice.origin}"] if choice.is_broken else []),
        *filter(None, [library.meaning.failure]),
        *(f"{item.path} {item.reason}" for item in errand.listing.skipped),
        *_entry_problems(record),
        *(problem for path in sorted(errand.listing.files) for problem in _file_problems(workspace, path)),
    ]
    try:
        if choice.main:
            outages.check(settings.cache, choice.main)
    except OutageError as error:
        problems.append(f"{error}. Check the provider and the base URL")
    verdict = (
        [f"To fix ({len(problems)}):", *(f"- {problem.rstrip('.')}." for problem in problems)]
        if problems
        else ["Nothing needs fixing."]
    )
    return Report("\n".join([*facts, "", *verdict]), ok=not problems)


def _last_hook_fault(settings: Settings) -> Iterator[str]:
    """A hook says nothing when it fails, so this is where a person learns of it."""
    file = settings.cache / HOOK_LOG
    with suppress(OSError):
        if lines := decode(file.read_bytes()).strip().splitlines():
            when = datetime.fromtimestamp(file.stat().st_mtime, settings.timezone)
            yield f"Hooks: last fault on {when:%Y-%m-%d}, in {file}: {clean_line(lines[-1])[:300]}"


def _model_state(library: Library) -> str:
    opened = library.meaning.open(now=True)
    if opened is None:
        return f"none, so search is by keywords only ({library.meaning.absence})"
    wanted, held = library.memory_index.digests(), set[int]()
    with suppress(sqlite3.Error):
        held = opened[1].contents()[0] if wanted else held
    done = len(held & wanted.keys())
    rest = "; a running server or `quoth index` builds the rest" if done < len(wanted) else ""
    return f"{library.meaning.settings.name}; {done:,} of {len(wanted):,} passages have vectors{rest}"


def _counts(counted: Counter[str]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counted.most_common()) or "none"


def _entry_problems(record: Record) -> Iterator[str]:
    for note in record.notes:
        for flaw in note.flaws:
            yield f"{note.path}:{flaw.line}: {flaw.problem}. Complete it and end it with `<!-- end -->`, or delete it"
        if note.path.lower() not in (layout.ENTRY_FILE.lower(), layout.LONG_TERM_FILE.lower()):
            yield (
                f"{note.path} is a conflict copy, and its entries count. Move what is new in it to the original, "
                f"and delete it"
            )
    yield from _twins(record.history)
    for standing in record.history.records:
        entry = standing.entry
        # An ID that nothing has is in order: its entry may have been purged.
        for name in (*entry.retracts, *entry.replaces):
            if "#" not in name and not REFERENCE.match(name):
                yield f"{entry.path}:{entry.first_line}: {entry.id} names `{name[:60]}`, which is no ID. Correct it"


def _twins(history: History) -> Iterator[str]:
    for entry_id in dict.fromkeys(standing.entry.id for standing in history.statements if "~" in standing.name):
        twins = history.named(entry_id)
        if sum(twin.status is Status.CURRENT for twin in twins) > 1:
            names = " and ".join(f"{twin.name} ({twin.entry.path}:{twin.entry.first_line})" for twin in twins)
            yield f"{names} were given one ID, as after a merge. Both count. Give one its own heading and number"


def _file_problems(workspace: Workspace, path: str) -> Iterator[str]:
    try:
        text = decode(workspace.read_bytes(path))
    except StorageError as error:
        yield str(error)
        return
    for found in find_exposures(text, only_secrets=True):
        yield (
            f"{path}:{found.line} holds a secret ({found.kind}). Quoth masks it, but it is on disk: revoke it, "
            f"then `quoth purge -`"
        )
    if "<<<<<<<" in text:
        for number, line in enumerate(text.split("\n"), 1):
            if line.startswith("<") and CONFLICT_MARKER.match(line):
                yield (
                    f"{path}:{number} has git's conflict markers. Both sides are read. Resolve the merge, keeping both"
                )
    if gate(text).open_private_tags:
        yield f"{path} has a `<private>` that is never closed, which hides the rest of the file. Add `</private>`"
