"""Who may see which lines. Whatever reads a note for a caller takes its lines from `runs`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from . import layout
from .entries import ID, Entry
from .notes import Note
from .sections import PRIVATE, Section

OWNER, SHARED = ACCESS_LEVELS = ("owner", "shared")


@dataclass(frozen=True)
class Run:
    """Lines that share a visibility and a project: a section, or the body of an entry."""

    lines: Sequence[int]
    section: Section  # without the headings that the caller may not see
    visibility: str
    project: str
    entry: Entry | None = None


def runs(note: Note, access: str) -> Iterator[Run]:
    """The text that a caller may see. An entry's heading, fields and marker are no part of it."""
    never_shared = note.category is layout.Category.WORKSPACE or note.path.startswith(layout.EXTRA_PREFIX)
    for run in (*_plain_runs(note), *_entry_runs(note)):
        if never_shared:
            yield from [replace(run, visibility=PRIVATE)] if access == OWNER else []
        elif access == OWNER:
            yield run
        elif run.visibility != PRIVATE:
            visible = tuple(heading for heading in run.section.headings if heading.visibility != PRIVATE)
            section = replace(run.section, headings=visible)
            yield replace(run, section=section, project=run.project if run.entry else section.project)


def sees_front_matter(note: Note, access: str) -> bool:
    return access == OWNER or note.outline.sections[0].visibility != PRIVATE


def _plain_runs(note: Note) -> Iterator[Run]:
    sections = note.outline.sections
    in_entries = {line for entry in note.entries for line in range(entry.first_line, entry.last_line + 1)}
    may_hold_entries = layout.holds_entries(note.path)
    ends = [section.first_line for section in sections[1:]] + [len(note.lines) + 1]
    for section, end in zip(sections, ends, strict=True):
        lines: Sequence[int] = range(section.first_line, end)
        visibility = section.visibility
        if may_hold_entries and section.headings and section.headings[-1].title == layout.CONTENTS_TITLE:
            continue
        if may_hold_entries and any(ID.search(heading.title) for heading in section.headings):
            # A torn entry, or text added below a whole one, inherits no more than an entry would.
            lines, visibility = [line for line in lines if line not in in_entries], PRIVATE
            if not note.flaws or not any(flaw.line == section.first_line for flaw in note.flaws):
                section = replace(section, headings=tuple(h for h in section.headings if not ID.search(h.title)))
        elif in_entries:
            lines = [line for line in lines if line not in in_entries]
        if lines:
            yield Run(lines, section, visibility, section.project)


def _entry_runs(note: Note) -> Iterator[Run]:
    for entry in note.entries:
        if entry.statement:
            yield Run(
                entry.body_lines,
                Section(entry.first_line, (), PRIVATE),
                entry.visibility,
                entry.project,
                entry,
            )
