"""Text to search terms. The index and the question both pass through here, so they always agree."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import cache
from itertools import chain

from ..store.secrets import REDACTED
from .english import BASE_FORMS

MAX_TERM_LENGTH = 80
_MAX_CACHED_CHUNKS = 200_000
_MAX_CACHED_LENGTH = 40

# Scripts written without spaces, or with particles glued on: Thai, kana, Han and Hangul.
_UNSPACED = "\u0e01-\u0e4e\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7a3\U00020000-\U0002ffff"
_LETTER = rf"(?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0980-\u0dff])"  # Indic vowel signs are no `\w`
_WORD = re.compile(
    rf"[{_UNSPACED}]++|{_LETTER}++(?:(?:[-_./:'@]{{1,2}}|(?<=\d),(?=\d{{3}}\b)){_LETTER}++)*+(?:\+\+|#(?!\w))?"
    r"|[\u2600-\u27bf\U0001f300-\U0001faff]"
)
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]")
_PART = re.compile(r"\d+|[A-Z]{2,}s(?![a-z])|[A-Z]+(?![^\W\d_A-Z])|[A-Z]?[^\W\d_A-Z]+")
_JOINT = re.compile(r"[-_./:@\d]")
_ACCENTS = re.compile("(?<=[a-zA-Z\u0370-\u03ff])[\u0300-\u036f]+")
_PLAIN_LETTERS = str.maketrans("’‘đĐøØłŁı", "''dDoOlLi")
_POSSESSIVE = re.compile(r"'s$", re.I)


def terms_of(text: str) -> list[str]:
    return list(chain.from_iterable(map(_CHUNKS.__getitem__, text.split())))


def words_of(text: str) -> list[str]:
    """Words, compounds and unspaced runs, without accents but in their own letter case."""
    if not text.isascii():
        bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text))
        text = unicodedata.normalize("NFC", bare).translate(_PLAIN_LETTERS)
    return _WORD.findall(text.replace(REDACTED, " "))


def is_unspaced(word: str) -> bool:
    return _IS_UNSPACED.match(word) is not None


def word_terms(word: str) -> list[str]:
    """A word's terms. A compound gives itself first, so that an exact match can win, and then its parts."""
    if is_unspaced(word):
        return [*pairs(word), *word]
    word = _POSSESSIVE.sub("", word).replace("'", "").replace(",", "")
    parts = _PART.findall(word) if word.isascii() or _JOINT.search(word) else []
    if len(parts) < 2 and not word.endswith(("+", "#")):
        return [stem(word)]
    return list(dict.fromkeys([*_wholes(word), *map(stem, parts)]))


def pairs(run: str) -> list[str]:
    return [run[at : at + 2] for at in range(len(run) - 1)]


def stem(word: str) -> str:
    word = word.casefold()[:MAX_TERM_LENGTH]
    if len(word) < 3 or not (word.isascii() and word.isalpha()):
        return word
    return _stemmer()(BASE_FORMS.get(word, word))[0]


def _wholes(compound: str) -> Iterator[str]:
    pieces = compound.split("/")
    for whole in [compound, *pieces] if len(pieces) > 1 else pieces:
        # `max_retries`, `max-retries` and `maxRetries` are one name.
        joined = whole.replace("_", "").replace("-", "")
        if whole:
            yield stem(joined if joined.isalpha() else whole)


@cache
def _stemmer() -> Callable[[str], list[str]]:
    from tantivy import Filter, TextAnalyzerBuilder, Tokenizer

    return TextAnalyzerBuilder(Tokenizer.raw()).filter(Filter.stemmer("english")).build().analyze


class _ChunkTerms(dict[str, tuple[str, ...]]):
    """The terms of what stands between two spaces. Text repeats itself, so nearly every look-up hits."""

    def __missing__(self, chunk: str) -> tuple[str, ...]:
        terms = tuple(term for word in words_of(chunk) for term in word_terms(word))
        if len(chunk) <= _MAX_CACHED_LENGTH:
            if len(self) >= _MAX_CACHED_CHUNKS:
                self.clear()
            self[chunk] = terms
        return terms


_CHUNKS = _ChunkTerms()
