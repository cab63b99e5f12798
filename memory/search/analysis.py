"""The terms of a passage, part by part. Kept for a while, because the same passages come up again."""

import re
from functools import lru_cache
from typing import NamedTuple

from .passages import Passage
from .terms import terms_of

_LABEL = re.compile(r"[\s>*+-]{0,8}(?:\d{1,3}\. )?[*_]{0,2}([^\W\d][^:：*\n]{0,30}?)[*_]{0,2}[:：](?!//)")
_NAME_NOISE = re.compile(r"^memory/|\.\w+$|(?:19|20)\d\d[-_./]?\d\d[-_./]?\d\d")


class LineTerms(NamedTuple):
    length: int
    present: frozenset[str]
    label: frozenset[str]  # of a leading `Name:`


@lru_cache(maxsize=3000)
def line_terms(text: str) -> LineTerms:
    terms = terms_of(text)
    label = _LABEL.match(text)
    return LineTerms(len(terms), frozenset(terms), _label_terms(label[1] if label else ""))


@lru_cache(maxsize=4096)
def _label_terms(label: str) -> frozenset[str]:
    return frozenset(terms_of(label))


def heading_terms(passage: Passage) -> frozenset[str]:
    return _label_terms(" ".join(passage.headings))


def file_terms(passage: Passage) -> frozenset[str]:
    return _file_terms(passage.path, passage.about)


@lru_cache(maxsize=4096)
def _file_terms(path: str, about: str) -> frozenset[str]:
    name = re.sub(r"[-_/]", " ", _NAME_NOISE.sub(" ", path))
    return frozenset(terms_of(f"{name} {about}"))


def present_terms(passage: Passage) -> frozenset[str]:
    return heading_terms(passage).union(file_terms(passage), *(line_terms(line).present for line in passage.lines))


def indexed_terms(passage: Passage) -> list[str]:
    return [*terms_of(" ".join(passage.lines)), *heading_terms(passage), *file_terms(passage)]
