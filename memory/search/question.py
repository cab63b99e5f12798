"""Reading a question: the words that matter, the period it names and the kind of answer it wants."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from enum import Enum

from . import english
from .dates import Readings, find_periods
from .periods import trailing
from .terms import is_unspaced, stem, word_terms, words_of

MAX_WORDS = 64

_FOREIGN_FILLER = frozenset(english.FOREIGN_FILLER.split())
_FILLER = frozenset(english.FILLER.split()) | _FOREIGN_FILLER
_FRAMING = frozenset(map(stem, english.FRAMING.split()))
# Question words and particles. Cutting them out keeps them from forming pairs with their neighbours.
_UNSPACED_FILLER = re.compile(
    "为什么|什么时候|是什么|怎么样|是不是|有没有|什么|怎么|怎样|如何|哪些|哪个|哪里|哪儿|哪天|多少|多久|是否|我们|你们"
    "|他们|这个|那个|一下|分别|请问|[的了吗呢吧啊呀哪啥我你是把]|ですか|ますか|でしたか|について"
)
_UNSPACED_FRAMING = re.compile("总结|回顾|发生|决定|决策|讨论|记录|事情|所有|全部|工作|[做干都有过些事在从]")
_ASKS_TIME = re.compile(
    r"^when\b|\b(?:when (?:did|was|is|will|do|does)|how long|(?:what|which) (?:date|day|month|year|time))"
    r"|什么时候|哪天|多久|\bquando\b",
    re.I,
)
_ASKS_AMOUNT = re.compile(r"\bhow (?:many|much|often|old|big|large|fast)\b|多少|几|\bquant[oa]s?\b", re.I)
_FIRST_PERSON = re.compile(r"\b(?:i|my|me|mine|eu|meu|minha)\b|我(?!们)", re.I)
# Too vague to prefer any notes, but with nothing else it asks for the shortest of these periods that has some.
_LATELY = re.compile(r"\b(?:recent(?:ly)?|lately|last time)\b|最近", re.I)
_LATELY_DAYS = (14, 90, 3650)
_EVERYDAY = frozenset(map(stem, english.EVERYDAY.split()))
_ACTIVITY = frozenset(map(stem, english.ACTIVITY.split()))


class Role(Enum):
    SUBJECT = "subject"
    FRAMING = "framing"  # how the question is put, and the words of its date
    HINT = "hint"  # from `keywords`


@dataclass(frozen=True)
class Word:
    text: str
    terms: tuple[str, ...]
    role: Role
    is_name: bool = False


@dataclass(frozen=True)
class Question:
    text: str
    words: tuple[Word, ...]
    periods: tuple[Readings, ...]
    asks_time: bool
    asks_amount: bool
    is_personal: bool
    is_english: bool
    is_only_period: bool  # "what did we do last week"


def read_question(text: str, keywords: str, today: date) -> Question:
    mentions = find_periods(text, today)
    rest = text
    for mention in reversed(mentions):
        rest = f"{rest[: mention.start]} {rest[mention.end :]}"
    words = list(_words(rest, Role.SUBJECT))
    is_only_period = bool(mentions) and all(_says_nothing(word) for word in words)
    periods = tuple(mention.readings for mention in mentions)
    if not mentions and _LATELY.search(text) and all(map(_says_nothing, _words(_LATELY.sub(" ", text), Role.SUBJECT))):
        periods, is_only_period = (tuple(trailing(today, "day", days) for days in _LATELY_DAYS),), True
    words += [word for mention in mentions for word in _words(text[mention.start : mention.end], Role.FRAMING)]
    if not words:  # "NOT", "don't", "the who"
        words = [Word(word, tuple(word_terms(word)), Role.SUBJECT) for word in words_of(text)]
    if not mentions and all(map(_says_nothing, words)) and (framing := [w for w in words if w.role is Role.FRAMING]):
        words = [Word(word.text, word.terms, Role.SUBJECT) for word in framing]  # "what decisions have we made"
    return Question(
        text=text,
        words=(*_distinct(words), *_distinct(list(_words(keywords, Role.HINT)))),
        periods=periods,
        asks_time=bool(_ASKS_TIME.search(text)),
        asks_amount=bool(_ASKS_AMOUNT.search(text)),
        is_personal=bool(_FIRST_PERSON.search(text)),
        is_english=_is_english(text),
        is_only_period=is_only_period,
    )


def content_words(text: str) -> list[Word]:
    return list(_words(text, Role.SUBJECT))


def is_everyday(term: str) -> bool:
    return term in _EVERYDAY


def is_filler(term: str) -> bool:
    return term in _FILLER_TERMS


_FILLER_TERMS = frozenset(map(stem, _FILLER))


def _words(text: str, role: Role) -> Iterator[Word]:
    words = words_of(text)
    is_mixed = sum(map(len, filter(is_unspaced, words))) > 2 * sum(not is_unspaced(word) for word in words)
    for position, word in enumerate(words):
        if is_unspaced(word):
            yield from (Word(run, tuple(word_terms(run)), role) for run in _UNSPACED_FILLER.split(word) if run)
            continue
        is_capital = position > 0 and word[0].isupper() and len(word) > 1
        plain = word.casefold().removesuffix("'s").replace("'", "")
        if plain in _FILLER and not (is_capital and word.isupper() and not text.isupper()):  # but "US", "IT"
            continue
        terms = tuple(word_terms(word))
        is_framing = role is Role.SUBJECT and terms[0] in _FRAMING and not is_capital
        # Among Chinese or Japanese, a Latin word is the name of something, however it is written.
        is_name = is_capital or (is_mixed and word[0].isalpha())
        yield Word(word, terms, Role.FRAMING if is_framing else role, is_name)


def _is_english(text: str) -> bool:
    words = [word.casefold() for word in words_of(text)]
    foreign = sum(word in _FOREIGN_FILLER or (word.isalpha() and not word.isascii()) for word in words)
    return foreign <= (sum(word in _FILLER for word in words) - sum(word in _FOREIGN_FILLER for word in words)) / 2


def _says_nothing(word: Word) -> bool:
    if is_unspaced(word.text):
        return not _UNSPACED_FRAMING.sub("", word.text)
    return word.role is Role.FRAMING or word.terms[0] in _ACTIVITY


def _distinct(words: list[Word]) -> list[Word]:
    """Of a very long question, the start and the end: pasted text stands in the middle."""
    first: dict[tuple[str, ...], Word] = {}
    for word in words:
        first.setdefault(word.terms, word)
    unique = list(first.values())
    return unique if len(unique) <= MAX_WORDS else unique[: MAX_WORDS // 2] + unique[-MAX_WORDS // 2 :]
