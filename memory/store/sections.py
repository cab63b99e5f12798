"""What headings give to the lines below them: titles, visibility, a project and a day."""

import re
from dataclasses import dataclass, replace
from datetime import date

from .layout import day_in

PRIVATE, PUBLIC, LEARNING = VISIBILITIES = ("private", "public", "learning")
MAX_TITLE = 200
ANY_TAG = re.compile(r"\[\s*(private|public|learning)\s*\]", re.I)
_GRANT = re.compile(r"(?<![\[\\!])\[(public|learning)\](?![(\]]|\[(?!public\]|learning\]))", re.I)
_GRANTS_NOTHING = re.compile(r"`[^`\r]*`|<!--.*|\r.*")  # after a lone CR, an editor shows another line


@dataclass(frozen=True)
class Heading:
    line: int
    rank: int
    title: str  # empty for a line that only looks like a heading
    visibility: str
    day: date | None = None
    project: str = ""
    untrusted: bool = False


@dataclass(frozen=True)
class Section:
    """A run of lines under the same headings, up to the next section's first line."""

    first_line: int
    headings: tuple[Heading, ...]
    default_visibility: str

    @property
    def visibility(self) -> str:
        return self.headings[-1].visibility if self.headings else self.default_visibility

    @property
    def day(self) -> date | None:
        return next((heading.day for heading in reversed(self.headings) if heading.day), None)

    @property
    def project(self) -> str:
        # A file's title passes no project on to the `##` logs appended below it.
        return next(
            (h.project for h in reversed(self.headings) if h.project and (h.rank > 1 or h is self.headings[-1])),
            "",
        )

    @property
    def untrusted(self) -> bool:
        return any(heading.untrusted for heading in self.headings)

    def under(self, line: int, rank: int, text: str) -> "Section":
        """The section that a real heading opens."""
        parent = replace(self, headings=tuple(h for h in self.headings if h.rank < rank))
        title = " ".join(ANY_TAG.sub(" ", text).split())[:MAX_TITLE] if "[" in text else text[:MAX_TITLE]
        heading = Heading(line, rank, title, _tag_of(text) or parent.visibility, day_in(text))
        return Section(line, (*parent.headings, heading), self.default_visibility)

    def after_lookalike(self, line: int, rank: int, text: str) -> "Section":
        """A line that only looks like a heading grants nothing, but it ends the grants it would end."""
        inherited = replace(self, headings=tuple(h for h in self.headings if h.rank < rank)).visibility
        headings = tuple(
            replace(h, visibility=PRIVATE) if h.rank >= rank and inherited == PRIVATE else h for h in self.headings
        )
        if _tag_of(text) == PRIVATE and (not headings or headings[-1].visibility != PRIVATE):
            headings += (Heading(line, rank, "", PRIVATE),)
        return self if headings == self.headings else Section(line, headings, self.default_visibility)

    def marked(self, name: str, value: str) -> "Section":
        """Apply a `<!-- name: value -->` line that stands right below the heading."""
        *outer, last = self.headings
        last = replace(last, project=value) if name == "project" else replace(last, untrusted=True)
        return replace(self, headings=(*outer, last))


def _tag_of(heading: str) -> str:
    if "[" not in heading:
        return ""
    if any(tag.lower() == PRIVATE for tag in ANY_TAG.findall(heading)):
        return PRIVATE
    grants = {tag.lower() for tag in _GRANT.findall(_GRANTS_NOTHING.sub("", heading))}
    return LEARNING if LEARNING in grants else PUBLIC if grants else ""
