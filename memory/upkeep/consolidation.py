"""`consolidate`: copying what will last from finished days' logs to `memory/LONG_TERM.md`."""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence, Sized
from dataclasses import dataclass
from datetime import date
from itertools import groupby

from ..errors import StorageError
from ..llm import answers
from ..llm.model import Choice, LlmError
from ..llm.resolution import resolve
from ..results import Report
from ..rlm import briefs
from ..rlm.tokens import estimate
from ..search.index import Progress
from ..settings import Settings
from ..store import copies, layout
from ..store.access import OWNER, Run, runs
from ..store.anchors import Anchor, line_hash
from ..store.append import append, write_lock
from ..store.gate import clean_line, is_all_masked
from ..store.ledger import Ledger, Record
from ..store.markdown import Kind
from ..store.notes import Note, parse_note
from ..store.salience import kind_of
from ..store.sections import PRIVATE
from .progress_file import ProgressFile

LONG_TERM_OPENING = "# Long-term memory"
_LONGEST_COPY = 1000
_LINES_A_CALL = 150
_BULLET = re.compile(r"^(?:[\s>\\]|[-*+•] |\d{1,3}[.)] |\[[xX]\] |#++|`{3,}+|~{3,}+)++")
_NOT_LOGS = (layout.SHARED_FOLDER, "memory/dreaming/", "memory/imports/")


@dataclass(frozen=True)
class _Line:
    number: int
    text: str
    run: Run

    @property
    def title(self) -> str:
        return self.run.section.headings[-1].title if self.run.section.headings else ""


def finished_logs(paths: Sequence[str], today: date) -> list[tuple[date, str]]:
    dated = ((layout.day_of(path), path) for path in paths if layout.category_of(path) is layout.Category.DAILY_LOG)
    return sorted((day, path) for day, path in dated if day and day < today and not path.startswith(_NOT_LOGS))


def mark_of(path: str, data: bytes) -> str:
    """Names a log with this very content, wherever it is moved to."""
    return f"{copies.log_name(path)} {zlib.crc32(data):08x}"


def consolidate(ledger: Ledger, settings: Settings, *, dry_run: bool, progress: Progress | None) -> Report:
    workspace, today = ledger.workspace, settings.now().date()
    state = ProgressFile(workspace, "consolidate")
    with state.turn(dry_run=dry_run):
        listing = workspace.memory_files()
        record = ledger.read(today, listing)
        if record.failures:
            raise StorageError(f"Nothing was consolidated: {record.failures[0]}")
        work = _Consolidator(record, settings, dry_run)
        logs = finished_logs(list(listing.files), today)
        for done, (day, path) in enumerate(logs):
            try:
                data = workspace.read_bytes(path)
            except StorageError as error:
                work.problems.append(str(error))
                continue
            if mark_of(path, data) not in state.marks:
                if progress:
                    progress("Consolidating", done, len(logs))
                work.read_log(day, path, data)
        if work.blocks and not dry_run:
            with write_lock(workspace):
                note = workspace.read(layout.LONG_TERM_FILE)
                append(workspace, note, "\n\n".join(work.blocks), opening=LONG_TERM_OPENING)
        state.marks |= dict.fromkeys(work.finished, today.isoformat())
    return Report("\n".join([*(work.lines or ["Nothing new to consolidate."]), *work.problems]), ok=not work.problems)


class _Consolidator:
    def __init__(self, record: Record, settings: Settings, dry_run: bool) -> None:
        self._record, self._settings, self._dry_run = record, settings, dry_run
        self._sources: dict[date | None, list[Anchor]] = defaultdict(list)
        for source in filter(None, (copies.source_of_copy(line) for note in record.notes for line in note.lines)):
            self._sources[layout.day_of(source.path)].append(source)
        self._copied = {source.hashes[0] for sources in self._sources.values() for source in sources}
        self._has_llm_failed = False
        self.blocks: list[str] = []
        self.finished: list[str] = []
        self.lines: list[str] = []
        self.problems: list[str] = []

    def read_log(self, day: date, path: str, data: bytes) -> None:
        found = list(_candidates(parse_note(path, data), self._record, self._copied))
        picked = set() if self._dry_run or self._has_llm_failed or not found else self._llm_picks(found)
        kept = [line for line in found if line.number in picked or kind_of(line.text, line.title)]
        self._copied |= {line_hash(line.text) for line in kept}
        self.blocks += _blocks(path, day, kept)
        if not self._has_llm_failed:  # else the next run asks again
            self.finished.append(mark_of(path, data))
        if kept:
            self.lines.append(f"{'Would copy' if self._dry_run else 'Copied'} {_count(kept)} of {path}")
            self.lines += [f"  {line.number}: {line.text[:120]}" for line in kept if self._dry_run]
        if lost := list(filter(self._record.copies.is_to_withdraw, self._sources.pop(day, ()))):
            self.blocks.append("\n".join([copies.heading(day, PRIVATE), *map(copies.withdrawal, lost)]))
            self.lines.append(
                f"{'Would withdraw' if self._dry_run else 'Withdrew'} {_count(lost)} no longer in the logs of {day}"
            )

    def _llm_picks(self, found: Sequence[_Line]) -> set[int]:
        try:
            return set(_ask(resolve(self._settings), self._settings, found))
        except LlmError as error:
            self._has_llm_failed = True
            self.problems.append(f"Consolidated without the LLM, which the next run will ask again: {error}.")
            return set()


def _count(lines: Sized) -> str:
    return f"{len(lines)} line{'s' * (len(lines) != 1)}"


def _candidates(note: Note, record: Record, copied: set[str]) -> Iterator[_Line]:
    seen = set()
    for run in runs(note, OWNER):
        for number in () if run.section.untrusted else run.lines:
            text, outline = note.lines[number - 1], note.outline
            is_prose = outline.kinds[number - 1] in (Kind.TEXT, Kind.ROW) and not text.lstrip().startswith("<!--")
            if is_prose and (digest := line_hash(text)) not in copied and digest not in seen:
                is_void = number in outline.superseded or record.corrections.fate(note.path, number, text, note.day)
                if not (is_void or is_all_masked(text) or text.rstrip("* ").endswith((":", "："))):
                    seen.add(digest)
                    yield _Line(number, text, run)


def _ask(choice: Choice, settings: Settings, found: Sequence[_Line]) -> Iterator[int]:
    if choice.is_broken:
        raise LlmError(choice.origin)
    if choice.main and choice.worker:
        from ..llm.session import Session

        schema = answers.object_of(lines=answers.INTEGERS)
        for start in range(0, len(found), _LINES_A_CALL):
            text = "\n".join(f"{line.number}: {line.text[:300]}" for line in found[start : start + _LINES_A_CALL])
            with Session(choice.main, choice.worker, settings.llm, settings.cache) as session:
                answer = session.ask(briefs.brief("consolidation", schema, text, [], estimate))
            yield from answers.integers(answer["lines"])


def _blocks(path: str, day: date, kept: Sequence[_Line]) -> Iterator[str]:
    def labels(line: _Line) -> tuple[str, str]:
        return line.run.visibility, line.run.project

    for (visibility, project), group in groupby(sorted(kept, key=labels), labels):
        lines = [copies.heading(day, visibility), *([f"<!-- project: {project} -->"] if project else [])]
        lines += [copies.mark(_copy(line.text), Anchor(path, line.number, (line_hash(line.text),))) for line in group]
        yield "\n".join(lines)


def _copy(text: str) -> str:
    """Gated again, because an edit can turn a mention of `<private>` into a tag that hides the rest of the file."""
    words = " ".join(re.sub(r"<!--.*?(?:-->|$)", "", _BULLET.sub("", text)).split())
    return f"- {clean_line(_BULLET.sub('', words)[:_LONGEST_COPY])}{'…' if len(words) > _LONGEST_COPY else ''}"
