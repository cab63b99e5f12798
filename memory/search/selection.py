"""Which passages a call may use: its scope, project, collection and days."""

from dataclasses import dataclass
from datetime import date

from ..store.history import same_name
from ..store.layout import SCOPES, Zone
from .passages import Passage
from .periods import Span


@dataclass(frozen=True)
class Selection:
    zones: frozenset[Zone] = SCOPES["memory"]
    project: str = ""  # leaves out other projects; what is global stays
    visibility: str = ""
    until: date | None = None  # leaves out later logs; for entries, their history decides
    within: tuple[Span, ...] = ()
    entries_only: bool = False
    trusted_only: bool = False

    def admits(self, passage: Passage) -> bool:
        day = passage.day
        return (
            passage.zone in self.zones
            and self.admits_labels(passage.project, passage.visibility)
            and (passage.is_entry or not self.entries_only)
            and not (self.trusted_only and passage.untrusted)
            and not (self.until and day and day > self.until and not passage.is_entry)
            and (not self.within or (day is not None and any(day in span for span in self.within)))
        )

    def admits_labels(self, project: str, visibility: str) -> bool:
        is_foreign = bool(self.project and project) and not same_name(project, self.project)
        return not is_foreign and self.visibility in ("", visibility)
