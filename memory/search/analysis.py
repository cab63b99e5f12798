"""The terms of a passage, part by part. Kept for a while, because the same passages come up again."""

import re
from functools import lru_cache

from .passages import Passage
from .terms import terms_of

_LABEL = re.compile(r"[\s>*+-]{0,8}(?:\d{1,3}\. )?[*_]{0,2}([^\W\d][^:：*\n]{0,30}+)[*_]{0,2}[:：](?!//)")
_NAME_NOISE = re.compile(r"^memory/|\.\w+$|(?:19|20)\d\d[-_./]?\d\d[-_./]?\d\d")


@lru_cache(maxsize=1024)
def line_terms(text: str) -> frozenset[str]:
    return frozenset(terms_of(text))


def label_of(text: str) -> str:
    """A leading `Name:`."""
    label = _LABEL.match(text)
    return label[1] if label else ""


@lru_cache(maxsize=4096)
def title_terms(title: str) -> frozenset[str]:
    return frozenset(terms_of(title))


def heading_terms(passage: Passage) -> frozenset[str]:
    return title_terms(" ".join(passage.headings))


def file_terms(passage: Passage) -> frozenset[str]:
    return _file_terms(passage.path, passage.about)


@lru_cache(maxsize=8192)
def _file_terms(path: str, about: str) -> frozenset[str]:
    name = re.sub(r"[-_/]", " ", _NAME_NOISE.sub(" ", path))
    return title_terms(f"{name} {about}")


def present_terms(passage: Passage) -> frozenset[str]:
    return heading_terms(passage).union(file_terms(passage), terms_of(" ".join(passage.lines)))


def indexed_terms(passage: Passage) -> list[str]:
    return [*terms_of(" ".join(passage.lines)), *heading_terms(passage), *file_terms(passage)]
