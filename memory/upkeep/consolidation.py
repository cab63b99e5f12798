"""`consolidate`: copying what will last from finished days' logs to `memory/LONG_TERM.md`."""

import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import groupby

from ..errors import StorageError
from ..llm import answers
from ..llm.model import LlmError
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
from ..store.gate import is_all_masked
from ..store.ledger import Ledger, Record
from ..store.markdown import Kind
from ..store.notes import Note, parse_note
from ..store.salience import kind_of
from .progress_file import ProgressFile

LONG_TERM_OPENING = "# Long-term memory"
_LONGEST_COPY = 1000
_LINES_A_CALL = 150
_BULLET = re.compile(r"^(?:[\s>]|[-*+•] |\d{1,3}[.)] |\[[xX]\] |\\)+")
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
    return f"{copies.file_name(path)} {zlib.crc32(data):08x}"


def consolidate(ledger: Ledger, settings: Settings, *, dry_run: bool, progress: Progress | None) -> Report:
    workspace, today = ledger.workspace, settings.now().date()
    state = ProgressFile(workspace, "consolidate")
    lines: list[str] = []
    problems: list[str] = []
    with state.turn(dry_run=dry_run):
        listing = workspace.memory_files()
        record = ledger.read(today, listing)
        if record.failures:
            raise StorageError(f"Nothing was consolidated: {record.failures[0]}")
        sources = (copies.source_of_copy(line) for note in record.notes for line in note.lines)
        copied = {source.hashes[0] for source in sources if source}
        logs, marks = finished_logs(list(listing.files), today), {}
        blocks: list[str] = []
        for done, (day, path) in enumerate(logs):
            data = workspace.read_bytes(path)
            if mark_of(path, data) in state.marks:
                continue
            if progress:
                progress("Consolidating", done, len(logs))
            found = list(_candidates(parse_note(path, data), record, copied))
            kept = _worth_keeping(found, settings, problems, may_ask=not dry_run)
            copied |= {line_hash(line.text) for line in kept}
            blocks += _blocks(path, day, kept)
            marks[mark_of(path, data)] = today.isoformat()
            lines += [f"{'Would copy' if dry_run else 'Copied'} {len(kept)} lines of {path}"] if kept else []
            lines += [f"  {line.number}: {line.text[:120]}" for line in kept if dry_run]
        if blocks and not dry_run:
            with write_lock(workspace):
                append(workspace, workspace.read(layout.LONG_TERM_FILE), "\n\n".join(blocks), opening=LONG_TERM_OPENING)
        state.marks |= marks
    return Report("\n".join([*(lines or ["Nothing new to consolidate."]), *problems]), ok=not problems)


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


def _worth_keeping(found: list[_Line], settings: Settings, problems: list[str], *, may_ask: bool) -> list[_Line]:
    """The lines that are marked or worded as such, and those that an LLM adds."""
    picked: set[int] = set()
    choice = resolve(settings) if may_ask and found and not problems else None
    if choice and choice.main and choice.worker:
        from ..llm.session import Session

        schema = answers.object_of(lines=answers.INTEGERS)
        try:
            for start in range(0, len(found), _LINES_A_CALL):
                text = "\n".join(f"{line.number}: {line.text[:300]}" for line in found[start : start + _LINES_A_CALL])
                with Session(choice.main, choice.worker, settings.llm, settings.cache) as session:
                    picked.update(
                        answers.integers(
                            session.ask(briefs.brief("consolidation", schema, text, [], estimate))["lines"]
                        )
                    )
        except LlmError as error:
            problems.append(f"The rest was consolidated without the LLM: {error}.")
    return [line for line in found if line.number in picked or kind_of(line.text, line.title)]


def _blocks(path: str, day: date, kept: Sequence[_Line]) -> Iterator[str]:
    """The tag is always written, so that no copy inherits a visibility from the file's title."""

    def labels(line: _Line) -> tuple[str, str]:
        return line.run.visibility, line.run.project

    for (visibility, project), group in groupby(sorted(kept, key=labels), labels):
        heading = [f"## {day} [{visibility}]", *([f"<!-- project: {project} -->"] if project else [])]
        yield "\n".join(
            [
                *heading,
                *(copies.mark(_copy(line.text), Anchor(path, line.number, (line_hash(line.text),))) for line in group),
            ]
        )


def _copy(text: str) -> str:
    words = " ".join(re.sub(r"<!--.*?(?:-->|$)", "", _BULLET.sub("", text)).split()).lstrip("#`~ ")
    return f"- {words[:_LONGEST_COPY]}{'…' if len(words) > _LONGEST_COPY else ''}"
