"""What goes into the loop, and what passes between its stages."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date

from ..search.periods import Span
from ..search.selection import Selection
from .evidence import Evidence


@dataclass(frozen=True)
class Request:
    query: str
    scope: str
    selection: Selection
    day: date  # today, or the day of `as_of`
    keywords: str = ""
    max_tokens: int = 1500
    max_files: int = 0
    is_deep: bool = False


@dataclass(frozen=True)
class Coverage:
    """What an overview of a period stands for."""

    span: Span
    days: Sequence[date]  # that have notes
    is_sample: bool = False  # there were too many lines to take them all


@dataclass(frozen=True)
class Findings:
    evidence: Sequence[Evidence]  # the likeliest first
    confidence: float  # that memory holds the answer
    worths: Mapping[str, float] = field(default_factory=dict)  # of the question's terms
    wholes: Sequence[Sequence[Evidence]] = ()  # topic files to give whole, if they fit
    missing: Sequence[str] = ()  # words of the question that memory does not hold
    coverage: Coverage | None = None
    failures: Sequence[str] = ()
    notice: str = ""  # of a fault that only made the search less good
    trace: Sequence[str] = ()
