"""Guessing who is mentioned in some text, from how names are used in a sentence."""

import re
from collections import Counter
from collections.abc import Iterable

from . import english
from .question import is_filler
from .terms import stem

_NAME = r"([A-ZÀ-Þ][a-zß-ÿ]{1,20})"
_USES = re.compile(
    rf"\b(?:[Aa]sked|[Tt]old|[Mm]et|[Cc]alled|[Ee]mailed|[Pp]inged|[Tt]hanks,?|Hey|Hi|Dr\.?|Mrs?\.?|Ms\.?"
    rf"|(?:[Cc]all|[Mm]eeting|[Ll]unch|[Dd]inner|[Ss]ync|[Tt]alked|[Ss]poke|[Mm]et) (?:with|to)) {_NAME}\b"
    rf"|\b{_NAME} (?:said|says|asked|told|wants|prefers|suggested|agreed|thinks|approved|called|confirmed)\b"
    rf"|^\W{{0,6}}Name\W{{1,5}}{_NAME}",
    re.M,
)
_NOT_NAMES = frozenset([*english.TIME_WORDS.split(), "user", "agent", "team", "everyone", "nobody", "someone"])


def people_in(lines: Iterable[str], limit: int) -> list[str]:
    """The most often mentioned first."""
    names = Counter("".join(groups) for groups in _USES.findall("\n".join(lines)))
    likely = (name for name, _ in names.most_common() if name.lower() not in _NOT_NAMES and not is_filler(stem(name)))
    return list(likely)[:limit]
