"""LLM synthesis: an answer whose every claim cites lines that the reply goes on to quote."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from ..llm import answers
from ..llm.session import Answer
from ..llm.wires import Prompt
from ..store.gate import clean_line
from ..store.history import Status, fold
from . import briefs, reply
from .evidence import Evidence
from .findings import Findings, Request
from .packing import Packer
from .tokens import Count

MAX_CLAIMS = 40
_LONGEST_CLAIM = 600
_SCHEMA = answers.object_of(
    claims={"type": "array", "items": answers.object_of(text={"type": "string"}, citations=answers.STRINGS)}
)
_CITATION = re.compile(r"[(\[`#\s]*(.+?):\s?L?(\d{1,9})(?:\s?[-–]\s?(\d{1,9}))?[)\]`\s]*")
_INLINE_CITATION = re.compile(r"\s*[(\[]([^()\[\]]*\.\w{1,8}:\d+(?:[-–]\d+)?)[)\]]")
# After a digit, the mark means inches.
_QUOTATION = re.compile(r'(?<!\d)"([^"]*)"|„([^“”]*)[“”]|“([^”]*)”|«([^»]*)»|「([^」]*)」')

Place = tuple[str, int]


@dataclass(frozen=True)
class Claim:
    text: str
    cited: Mapping[Place, Evidence]

    def __str__(self) -> str:
        """The dash keeps a model's words from passing for a header, a quote or one of the fixed openings."""
        is_history = all(evidence.source.status == Status.REPLACED for evidence in self.cited.values())
        citations = " ".join(f"({path}:{line})" for path, line in self.cited)
        return f"- {'No longer current: ' if is_history else ''}{self.text} {citations}"


def quotes(findings: Findings, request: Request, tokens: int, count: Count) -> tuple[str, dict[Place, Evidence]]:
    """The text that the model reads, and the lines that it may therefore cite."""
    packer = Packer(count, tokens, 8 * tokens, findings.worths, request.max_files)
    packer.fill(findings.evidence)
    held = [item for line in findings.evidence for item in (line.current, line) if item and packer.holds(item)]
    blocks = packer.blocks()
    shown = {(block.path, quoted.line) for block in blocks for quoted in block.quotes}
    return reply.render([], blocks), {place: line for place, line in _places(held).items() if place in shown}


def _places(found: Sequence[Evidence]) -> dict[Place, Evidence]:
    """A parent is shown along with its line, so citing it brings that line in. A heading stands for itself."""
    lines = found[::-1]
    headings = [
        replace(e, quotes=(e.heading,), parent=None, current=None) for e in lines if e.heading and not e.source.status
    ]
    parents = {(e.source.path, e.parent.line): e for e in lines if e.parent}
    return parents | {(e.source.path, quoted.line): e for e in (*headings, *lines) for quoted in e.quotes}


def prompt(text: str, citable: Iterable[Place], request: Request, count: Count) -> Prompt:
    length = f"Keep the claims under {max(request.max_tokens // 5, 20)} words in all."
    # A small model gets the form wrong unless it is shown a real citation.
    example = 'A citation looks like "{}:{}".'.format(*max(citable))
    return briefs.brief("synthesis", _SCHEMA, text, [example, *briefs.question_of(request), length], count)


def claims_of(answer: Answer, citable: Mapping[Place, Evidence]) -> list[Claim]:
    checked = (_checked(item, citable) for item in answer["claims"][:MAX_CLAIMS] if isinstance(item, dict))
    return list({claim.text: claim for claim in checked if claim}.values())


def _checked(item: dict[str, object], citable: Mapping[Place, Evidence]) -> Claim | None:
    text = item.get("text")
    if not isinstance(text, str) or len(text) > _LONGEST_CLAIM:
        return None
    listed = answers.strings(item.get("citations"), 20)
    said = _words_of([citable[place] for citation in listed for place in _lines_cited(citation, citable)])
    # A host and its port look like a citation, but the notes say them.
    text = _INLINE_CITATION.sub(lambda match: f" {match[1]}" if _bare(match[1]) in said else match[0], text)
    citations = [*listed, *_INLINE_CITATION.findall(text)]
    ranges = [_lines_cited(citation, citable) for citation in citations]
    text = clean_line(_INLINE_CITATION.sub("", text).encode(errors="replace").decode())
    if not (text and ranges and all(ranges)):
        return None
    cited = {place: citable[place] for lines in ranges for place in lines}
    return Claim(text, cited) if _quotes_truly(text, list(cited.values())) else None


def _lines_cited(citation: str, citable: Mapping[Place, Evidence]) -> list[Place]:
    match = _CITATION.fullmatch(citation)
    if not match:
        return []
    path, first, last = match[1], int(match[2]), int(match[3] or match[2])
    if (path, first) not in citable or (path, last) not in citable:
        return []
    return sorted(place for place in citable if place[0] == path and first <= place[1] <= last)


def _quotes_truly(text: str, cited: Sequence[Evidence]) -> bool:
    """Words that a claim puts in quotation marks must stand in the lines that it cites."""
    said = _words_of(cited)
    return all(_bare("".join(groups)).strip(" .,;:!?。，") in said for groups in _QUOTATION.findall(text))


def _words_of(cited: Sequence[Evidence]) -> str:
    quoted = (quote for line in cited for quote in (line.heading, line.parent, *line.quotes) if quote)
    return _bare(" ".join(quote.text for quote in quoted))


def _bare(text: str) -> str:
    return fold(re.sub(r"[*_`]", "", text).replace("’", "'"))
