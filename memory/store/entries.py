"""Durable entries, and reading them leniently: typed by hand, torn by a crash or mangled by a merge."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime

from .layout import day_in
from .markdown import CONFLICT_MARKER, FENCE, HEADING, RULE, Kind, lookalike_rank
from .sections import ANY_TAG, PRIVATE, VISIBILITIES

PREFIXES = {"decision": "DEC", "preference": "PREF", "fact": "FACT", "policy": "POLICY"}
FIELDS = (
    "type",
    "area",
    "written",
    "project",
    "key",
    "replaces",
    "by",
    "retracts",
    "since",
    "visibility",
    "source",
)
ID = re.compile(r"\b(DEC|PREF|FACT|POLICY)-(\d{4})-(\d\d?)-(\d\d?)-(\d{1,9})\b", re.I | re.A)
_TYPES = {prefix: name for name, prefix in PREFIXES.items()}
_END = re.compile(r"\s*<!--\s*end(?:\s+(\w+))?\s*-->\s*$", re.I)
_NAMED = r"\s*+(?:[-*] )?[*_]{{0,2}}({})[*_]{{0,2}}\s*+[:：](?:[*_]{{2}})?\s*+(.*)"
_FIELD = re.compile(_NAMED.format("|".join(FIELDS)), re.I | re.A)
_LABEL = re.compile(_NAMED.format("|".join([*PREFIXES, "reason"])), re.I | re.A)
# When two merged entries share these lines, git writes them once, below the second heading.
_FIELDS_A_MERGE_SHARES = ("project", "key", "replaces", "since")
_MAX_FUSED = 20  # more bodies than this under one heading are no merge, and stay plain text


@dataclass(frozen=True)
class Entry:
    """One record. Those with no statement only retract an entry, or link two."""

    id: str
    mark: str  # tells apart two entries that were given one ID
    path: str
    first_line: int
    last_line: int
    body_lines: tuple[int, ...]  # the statement's lines, then the reason's
    statement: str = ""
    reason: str = ""
    area: str = "general"
    written: datetime | None = None
    project: str = ""
    key: str = ""
    replaces: tuple[str, ...] = ()
    by: str = ""
    retracts: tuple[str, ...] = ()
    since: date | None = None
    visibility: str = PRIVATE
    source: str = ""

    @property
    def type(self) -> str:
        return _TYPES[self.id.partition("-")[0]]


@dataclass(frozen=True)
class Flaw:
    line: int
    problem: str


@dataclass
class _Head:
    id: str
    line: int
    title: str = ""
    fields: dict[str, str] = field(default_factory=dict)


@dataclass
class _Body:
    lines: list[tuple[int, str]] = field(default_factory=list)
    end_line: int = 0
    mark: str = ""


def normal_id(match: re.Match[str]) -> str:
    year, month, day, number = map(int, match.groups()[1:5])
    return f"{match[1].upper()}-{year:04}-{month:02}-{day:02}-{number:02}"


def short_hash(*parts: str) -> str:
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:4]


def looks_like_structure(line: str) -> bool:
    """Whether a body line needs a leading backslash. One that already has it needs one more."""
    line = line.lstrip("\\")
    patterns = (_FIELD, _LABEL, FENCE, RULE, CONFLICT_MARKER)
    return bool(lookalike_rank(line)) or line.lstrip().startswith("<!--") or any(p.match(line) for p in patterns)


def read_entries(path: str, lines: Sequence[str], kinds: Sequence[Kind]) -> tuple[list[Entry], list[Flaw]]:
    entries: dict[tuple[int, int], Entry] = {}
    flaws: list[Flaw] = []
    for side in _merge_sides(lines, kinds):
        for region in _regions(side, kinds):
            for head, body in _pair(*_split(region, kinds)):
                found = _entry(path, head, body)
                if isinstance(found, Flaw):
                    flaws.append(found)
                else:
                    entries[found.first_line, found.last_line] = found
    return sorted(entries.values(), key=lambda entry: entry.last_line), list(dict.fromkeys(flaws))


def _merge_sides(lines: Sequence[str], kinds: Sequence[Kind]) -> list[list[tuple[int, str]]]:
    """The file as each side of an unresolved git conflict has it; without one, just the file."""
    ours: list[tuple[int, str]] = []
    theirs: list[tuple[int, str]] = []
    targets, inside, conflicts = [ours, theirs], False, False
    for number, line in enumerate(lines, 1):
        if kinds[number - 1] is Kind.MARKUP and CONFLICT_MARKER.match(line) and (inside or line[0] == "<"):
            targets = {"<": [ours], "|": [], "=": [theirs], ">": [ours, theirs]}[line[0]]
            inside, conflicts = line[0] != ">", True
        else:
            for target in targets:
                target.append((number, line))
    return [ours, theirs] if conflicts else [ours]


def _heading_id(line: str) -> re.Match[str] | None:
    return ID.match(line.lstrip("#").lstrip(" \t*`["))


def _regions(lines: list[tuple[int, str]], kinds: Sequence[Kind]) -> Iterator[list[tuple[int, str]]]:
    """Each entry heading with what follows it. A heading that has only fields so far joins the next."""
    region: list[tuple[int, str]] = []
    rank = 0
    for number, line in lines:
        heading = HEADING.match(line) if kinds[number - 1] is Kind.HEADING else None
        if heading and _heading_id(line):
            if region and not _FIELD.match(region[-1][1]):
                yield region
                region = []
            region.append((number, line))
            rank = len(heading[1])
        elif region and heading and len(heading[1] or heading[3]) <= rank:
            yield region
            region = []
        elif region:
            region.append((number, line))
    if region:
        yield region


def _split(region: list[tuple[int, str]], kinds: Sequence[Kind]) -> tuple[list[_Head], list[_Body]]:
    """Usually one head and one body; `merge=union` leaves several of either under one heading."""
    heads: list[_Head] = []
    bodies = [_Body()]
    for number, line in region:
        kind, body = kinds[number - 1], bodies[-1]
        if kind is Kind.HEADING and (match := _heading_id(line)):
            heads.append(_Head(normal_id(match), number, match.string[match.end() :].strip(" \t*`]:–—-#")))
        elif kind is not Kind.CODE and (end := _END.match(line)):
            body.end_line, body.mark = number, (end[1] or "").lower()
            bodies.append(_Body())
        elif not body.lines and (named := _FIELD.match(line)):
            name = named[1].lower()
            if name in heads[-1].fields or len(heads) < len(bodies):
                common = {k: v for k, v in heads[-1].fields.items() if k in ("type", "area") and k != name}
                heads.append(_Head(heads[-1].id, heads[-1].line, fields=common if name != "type" else {}))
            heads[-1].fields[name] = named[2].strip()
        elif body.lines or line.strip():
            body.lines.append((number, line))
    return heads, bodies


def _pair(heads: list[_Head], bodies: list[_Body]) -> Iterator[tuple[_Head, _Body]]:
    *ended, rest = bodies
    del ended[len(heads) + _MAX_FUSED :]
    if not ended or (
        len(heads) > len(ended) and heads[-1].line < ended[-1].end_line and heads[-1].line == heads[-2].line
    ):
        ended.append(rest)
    spare = len(heads) - len(ended)
    yield from ((head, _Body()) for head in heads[: max(spare, 0)])
    heads = heads[max(spare, 0) :] + [heads[-1]] * -spare
    for head, body, next_body in zip(heads, ended, [*ended[1:], None], strict=True):
        if next_body and next_body.lines and not _LABEL.match(next_body.lines[0][1]) and len(ended) == 2:
            head.fields = {k: v for k, v in heads[-1].fields.items() if k in _FIELDS_A_MERGE_SHARES} | head.fields
        yield head, body


def _entry(path: str, head: _Head, body: _Body) -> Entry | Flaw:
    fields = head.fields
    if "written" in fields and not body.end_line:
        return Flaw(head.line, f"{head.id} has no end marker, so it may be cut off and does not count")
    statement, reason = _statement_and_reason(body)
    if not statement and head.title:
        statement = [(head.line, head.title)]
    text = _join(statement)
    replaces, retracts = _references(fields.get("replaces", "")), _references(fields.get("retracts", ""))
    if not (text or retracts or (replaces and fields.get("by"))):
        return Flaw(head.line, f"{head.id} has no statement")
    numbers = tuple(number for number, line in statement + reason if line.strip())
    visibility = fields.get("visibility", "").lower()
    return Entry(
        id=head.id,
        mark=body.mark or short_hash(head.id, text),
        path=path,
        first_line=head.line,
        last_line=body.end_line or max(numbers, default=head.line + len(fields)),
        body_lines=numbers,
        statement="" if retracts else text,
        reason=_join(reason),
        area=fields.get("area") or "general",
        written=_timestamp(fields.get("written", "")),
        project=fields.get("project", ""),
        key=fields.get("key", ""),
        replaces=replaces,
        by=fields.get("by", ""),
        retracts=retracts,
        since=day_in(fields.get("since", "")),
        visibility=visibility if visibility in VISIBILITIES and not _may_hold_private(head, body) else PRIVATE,
        source=fields.get("source", ""),
    )


def _may_hold_private(head: _Head, body: _Body) -> bool:
    """Quoth escapes headings in a body. One typed by hand may open a section that was never meant to be shared."""
    is_tagged = any(tag.lower() == PRIVATE for tag in ANY_TAG.findall(f"{head.title}]"))  # the title lost its last `]`
    return is_tagged or any(lookalike_rank(line) for _, line in body.lines)


def _statement_and_reason(body: _Body) -> tuple[list[tuple[int, str]], list[tuple[int, str]]]:
    statement: list[tuple[int, str]] = []
    reason: list[tuple[int, str]] = []
    current = statement
    for number, line in body.lines:
        if not body.end_line and (RULE.match(line) or _is_cut_field(line, body)):
            break
        if label := _LABEL.match(line):
            current = reason if label[1].lower() == "reason" else statement
            line = label[2]
        elif line.startswith("\\") and looks_like_structure(line):
            line = line[1:]
        current.append((number, line))
    return statement, reason


def _is_cut_field(line: str, body: _Body) -> bool:
    """A write torn inside `written` must not read as a hand-typed entry whose statement is `writ`."""
    alone = not any(text.strip() for _, text in body.lines[1:3])
    return alone and line == body.lines[0][1] and any(name.startswith(line) for name in FIELDS[:3])


def _join(lines: list[tuple[int, str]]) -> str:
    return "\n".join(text.rstrip() for _, text in lines).strip()


def _references(text: str) -> tuple[str, ...]:
    return tuple(part.strip(" \t`") for part in text.split(",") if part.strip(" \t`"))


def _timestamp(text: str) -> datetime | None:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    return moment if 1971 <= moment.year <= 2999 else None
