"""What `Memory` returns. Each result's `text` is the reply that the MCP tool gives."""

from dataclasses import dataclass
from typing import Literal

Outcome = Literal["found", "weak", "none", "partial"]


@dataclass(frozen=True)
class Quote:
    """A line as it stands on disk. `…` marks a cut and `[redacted]` masked text."""

    line: int
    text: str


@dataclass(frozen=True)
class Block:
    """Lines of one file, in file order."""

    path: str
    from_line: int
    to_line: int
    labels: tuple[str, ...]  # what follows the path in the block's header
    quotes: tuple[Quote, ...]
    score: float | None = None  # from 0 to 1; None where nothing was ranked
    id: str = ""  # of the durable entry that the lines belong to
    status: str = ""  # current, pending, replaced or retracted; empty for plain lines that stand


@dataclass(frozen=True)
class Reply:
    """The result of every read."""

    text: str
    outcome: Outcome
    blocks: tuple[Block, ...] = ()
    answer: str = ""  # an LLM's claims, each with its citation
    trace: tuple[str, ...] = ()  # what each stage chose and why, for people; its wording may change


@dataclass(frozen=True)
class Receipt:
    """The result of every write."""

    text: str
    path: str
    line: int
    created: bool  # false when the same thing was there already
    id: str = ""  # of the entry or record; a log has none
    replaced: tuple[str, ...] = ()
    similar: tuple[str, ...] = ()  # current entries that this one may be meant to replace


@dataclass(frozen=True)
class Report:
    """The result of a piece of upkeep."""

    text: str
    ok: bool = True  # false when something needs a person's attention
