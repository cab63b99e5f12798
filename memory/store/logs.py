"""Writing to a daily log."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from . import layout
from .append import Appended, append, write_lock
from .markdown import CONFLICT_MARKER, FENCE, RULE, Kind, lookalike_rank, scan
from .notes import Note
from .sections import ANY_TAG, PRIVATE
from .workspace import Workspace

# A client that timed out repeats its call within this time; later, the same words are a new event.
REPEAT_WINDOW = timedelta(minutes=10)
_TIMED_HEADING = re.compile(r"## ([01]\d|2[0-3]):([0-5]\d)(?= |$)")
_SUB_HEADING = re.compile(r"#{3,6} ")
_HASHTAG = re.compile(r"(?:- )?#\w")


@dataclass(frozen=True)
class LogDraft:
    """Checked and gated."""

    text: str
    title: str = ""
    project: str = ""
    day: date | None = None
    visibility: str = PRIVATE
    untrusted: bool = False


def write_log(workspace: Workspace, draft: LogDraft, now: datetime) -> Appended:
    day = draft.day or now.date()
    with write_lock(workspace):
        note = workspace.read(layout.log_path(day))
        notes = [note]
        if draft.day is None and (now - REPEAT_WINDOW).date() != day:
            notes.append(workspace.read(layout.log_path(day - timedelta(1))))
        for recent in notes:
            if line := _find_repeat(workspace, recent, draft, now):
                return Appended(recent.path, line, created=False)
        line = append(workspace, note, "\n".join(_render(note, draft, now)), opening=f"# {day}")
    return Appended(note.path, line, created=True)


def escape_log_text(text: str, *, shared: bool) -> list[str]:
    """Backslash whatever could end the section or open another. Closed code blocks stay as they are."""
    lines = text.split("\n")
    tamed = [f"\\{line}" if line.lstrip().startswith("<!--") else line for line in lines]
    outline = scan(tamed)
    escaped = []
    for line, original, kind in zip(tamed, lines, outline.kinds, strict=True):
        is_code = kind is Kind.CODE and not outline.closer
        if is_code and not shared and not original.startswith("##"):
            escaped.append(original)
        elif _is_harmless(line, shared):
            escaped.append(line)
        elif (
            lookalike_rank(line)
            or RULE.match(line)
            or CONFLICT_MARKER.match(line)
            or (outline.closer and FENCE.match(line))
        ):
            escaped.append(f"\\{line}")
        else:
            escaped.append(line)
    return escaped


def _is_harmless(line: str, shared: bool) -> bool:
    """An untagged sub-heading stays inside its section. A `#hashtag` can only end a grant, and so only harm one."""
    is_inner = _SUB_HEADING.match(line) or (not shared and _HASHTAG.match(line))
    return bool(is_inner) and not ANY_TAG.search(line)


def _render(note: Note, draft: LogDraft, now: datetime) -> list[str]:
    inherited = note.outline.sections[-1].under(0, 2, "").visibility
    tag = f"[{draft.visibility}]" if draft.visibility != PRIVATE or inherited != PRIVATE else ""
    # Backticks and comments go too: either could swallow the tag that follows.
    title = ANY_TAG.sub(r"(\1)", draft.title).replace("<!--", "<!-")
    title = title.replace("`", "'") if tag and title.count("`") % 2 else title
    return [
        " ".join(filter(None, (f"## {now:%H:%M}", title, tag))),
        *([f"<!-- project: {draft.project} -->"] if draft.project else []),
        *(["<!-- from: shared -->"] if draft.untrusted else []),
        *escape_log_text(draft.text, shared=draft.visibility != PRIVATE),
    ]


def _find_repeat(workspace: Workspace, note: Note, draft: LogDraft, now: datetime) -> int:
    heading, *body = _render(note, draft, now)
    for number, age in _timed_headings(note, now):
        same_title = _TIMED_HEADING.sub("", note.lines[number - 1]) == _TIMED_HEADING.sub("", heading)
        is_from_that_day = (now - age).date() == note.day or draft.day is not None
        if age <= REPEAT_WINDOW and is_from_that_day and same_title and _is_whole_section(note, number, body):
            # The heading has no date: in a back-dated log, only the file's own age tells today from last week.
            changed = workspace.locate(note.path).stat().st_mtime
            if draft.day is None or now.timestamp() - changed <= REPEAT_WINDOW.total_seconds():
                return number
    return 0


def _timed_headings(note: Note, now: datetime) -> Iterator[tuple[int, timedelta]]:
    for number in (section.first_line for section in reversed(note.outline.sections)):
        if note.lines and (time := _TIMED_HEADING.match(note.lines[number - 1])):
            minutes = (now.hour - int(time[1])) * 60 + now.minute - int(time[2])
            yield number, timedelta(minutes=minutes % (24 * 60))


def _is_whole_section(note: Note, heading: int, body: list[str]) -> bool:
    end = heading + len(body)
    if list(note.lines[heading:end]) != body:
        return False
    following = next((n for n in range(end, len(note.lines)) if note.lines[n].strip()), None)
    return following is None or (note.outline.kinds[following] is Kind.HEADING and note.lines[following][:3] != "###")
