"""Finding the period that a question names, in English or Chinese.

The date libraries either take longer than a whole recall or read dates into `may`, `sat` and `3.12.4`.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, timedelta
from itertools import zip_longest

from . import periods
from .periods import Span, months, one_day, unit_around

_MONTHS = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
]
_WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_NUMBERS = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
_COUNTS = {word: value for value, word in enumerate(_NUMBERS.split(), 1)}
_COUNTS |= {"twenty": 20, "thirty": 30, "sixty": 60, "ninety": 90}
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
_SEASONS |= {"春": 3, "夏": 6, "秋": 9, "冬": 12}
_DAYS_BACK = {"today": 0, "tonight": 0, "yesterday": 1, "last night": 1, "the day before yesterday": 2}
_DAYS_BACK |= {"this morning": 0, "this afternoon": 0, "this evening": 0, "day before yesterday": 2}
_DAYS_BACK |= {"今天": 0, "今日": 0, "今早": 0, "今晚": 0, "昨天": 1, "昨日": 1, "昨晚": 1, "前天": 2, "大前天": 3}
_HAN_DIGITS = {digit: value for value, digit in enumerate("零一二三四五六七八九")} | {"两": 2, "几": 3}
_HAN_UNITS = {"天": "day", "周": "week", "星期": "week", "礼拜": "week", "周末": "weekend", "月": "month"}
_HAN_UNITS |= {"季度": "quarter", "年": "year"}
_HAN_YEARS_BACK = {"今年": 0, "去年": 1, "前年": 2}
_PARTS = {"beginning": "early", "start": "early", "middle": "mid", "end": "late"}
_PARTS |= {"初": "early", "上旬": "early", "中旬": "mid", "底": "late", "末": "late", "下旬": "late"}

_MONTH = rf"(?P<month>{'|'.join(_MONTHS)}|(?:jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)\.?)(?![a-z])"
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?"
_DAY += r"(?:(?:\s?[-–]\s?| to (?!\d+\w* (?:of )?[adfjmnos][aceopu][bcglnprtvy]))(?P<end>[0-3]?\d)(?:st|nd|rd|th)?)?"
_DAY += r"(?![a-z\d]|[:.]\d)"
_YEAR = r"(?P<year>(?:19|20)\d\d)(?!\d)"
_OF_YEAR = rf"(?:(?:,\s?| of | ){_YEAR}| (?:of )?(?P<which_year>this|last) year)?"
_UNIT = r"(?P<unit>day|weekend|week|month|quarter|year)s?\b"
_COUNT = rf"(?P<count>\d{{1,3}}|(?:a )?(?:couple(?: of)?|few)|an?|{'|'.join(_COUNTS)})"
_HAN_NUMBER = r"(?:\d{1,3}|[一二两三四五六七八九十几]{1,3})"
_HAN_UNIT = r"个?(?P<unit>天|周末|周|星期|礼拜|月|季度|年)"
_HAN_YEAR = rf"(?:{_YEAR}\s?年|(?P<which_year>今年|去年|前年))"
_START = r"(?:(?<![a-z\d_/.-])|(?<=\.\.))"

# A bare month, weekday or year is a date only after one of these: "April" is also a name.
_LEAD = re.compile(
    r"\b(?:in|on|from|during|since|until|till|through|before|after|of|for|by|between|around|early|late|mid)[ -]$"
)
_PART = re.compile(
    r"\b(?:(early|mid|late)[ -]"
    r"|(?:the )?(?:(beginning|start|middle|end)|((?:first|second|third|last) week)) (?:of|in) )$"
)
_HAN_PART = re.compile("初|上旬|中旬|底|末|下旬")
_OPEN_BEFORE = re.compile(r"(?:\b(since|after|before|until|till|up to) (?:the )?|(自从))$")
_OPEN_AFTER = re.compile(r"(以来|至今|到现在)|(之后|以后)|(之前|以前)")
_RANGE_WORD = re.compile(r"\s*(?:to|through|thru|until|till|[-–—~]|\.\.|到|至)\s*(?:the )?")

_REACH = 40  # characters before a date in which a word can qualify it

Readings = tuple[Span, ...]
_Reader = Callable[[dict[str, str], date], Readings]
_Form = tuple[re.Pattern[str], _Reader, bool]  # with whether it needs a lead


@dataclass(frozen=True)
class Mention:
    """A period and where the text names it."""

    start: int
    end: int
    readings: Readings  # the likeliest first: "in March" may be any year's
    needs_lead: bool = False


def find_periods(text: str, today: date, *, bare: bool = False) -> list[Mention]:
    """`bare` says that the text is known to be a date, so `March` needs no `in`, and it may lie ahead."""
    lowered = "".join(character.lower()[0] for character in text)
    mentions: list[Mention] = []
    for found in sorted(_matches(lowered, today, _FORMS + _AHEAD * bare), key=lambda m: (m.start, -m.end)):
        if not mentions or found.start >= mentions[-1].end:
            mentions.append(found)
    narrowed = [_narrow(lowered, mention) for mention in mentions]
    # In "the last week of May", "last week" is no period of its own.
    whole = [m for m, after in zip_longest(narrowed, narrowed[1:]) if not (after and after.start <= m.start)]
    joined = _join_ranges(lowered, whole)
    led = [m for m in joined if bare or not m.needs_lead or _just_before(_LEAD, lowered, m)]
    return [_open_ended(lowered, mention, today) for mention in led]


def _just_before(pattern: re.Pattern[str], text: str, mention: Mention) -> re.Match[str] | None:
    return pattern.search(text, max(mention.start - _REACH, 0), mention.start)


def _matches(text: str, today: date, forms: list[_Form]) -> Iterator[Mention]:
    for pattern, read, needs_lead in forms:
        for match in pattern.finditer(text):
            with suppress(ValueError, OverflowError):  # no such day
                if readings := read(match.groupdict(), today):
                    yield Mention(*match.span(), readings, needs_lead)


def _narrow(text: str, mention: Mention) -> Mention:
    start, end = mention.start, mention.end
    if before := _just_before(_PART, text, mention):
        start, part = before.start(), before[before.lastindex or 0]
    elif after := _HAN_PART.match(text, end):
        end, part = after.end(), after[0]
    else:
        return mention
    return Mention(start, end, tuple(periods.part_of(span, _PARTS.get(part, part)) for span in mention.readings))


def _join_ranges(text: str, mentions: list[Mention]) -> list[Mention]:
    joined: list[Mention] = []
    for mention in mentions:
        last = joined[-1] if joined else None
        gap = text[last.end : mention.start] if last else ""
        if last and (_RANGE_WORD.fullmatch(gap) or (gap == " and " and text.endswith("between ", 0, last.start))):
            if readings := _ranges(last.readings, mention.readings):
                joined[-1] = Mention(last.start, mention.end, readings)
                continue
        elif last and gap in (" and ", " or ", ", "):
            mention = replace(mention, needs_lead=mention.needs_lead and not _just_before(_LEAD, text, last))
        joined.append(mention)
    return joined


def _ranges(starts: Readings, ends: Readings) -> Readings:
    """Pair each reading of the vaguer side with the nearest one of the other."""
    spans = [Span(start.first, end.last) for start in starts for end in ends if start.first <= end.last]
    if spans:
        shortest = min(span.last - span.first for span in spans)
        return tuple(span for span in spans if span.last - span.first <= shortest + timedelta(2))
    # "Monday to Friday" on a Wednesday, when the latest Friday came before the latest Monday
    start, end = starts[0].first - timedelta(7), ends[0].last
    return (Span(start, end),) if start <= end else ()


def _open_ended(text: str, mention: Mention, today: date) -> Mention:
    start, end = mention.start, mention.end
    if after := _OPEN_AFTER.match(text, end):
        end, word = after.end(), ("since", "after", "before")[(after.lastindex or 1) - 1]
    elif before := _just_before(_OPEN_BEFORE, text, mention):
        start, word = before.start(), before[1] or "since"
    else:
        return mention
    span = mention.readings[0]
    if word in ("since", "after"):
        first = span.first if word == "since" else span.last + timedelta(1)
        return Mention(start, end, (Span(first, max(first, today)),))
    last = span.first - timedelta(1) if word == "before" else span.last
    return Mention(start, end, (Span(min(periods.EARLIEST, last), last),))


def _number(word: str) -> int:
    if word.isdecimal():
        return int(word)
    if word.isascii():
        return _COUNTS.get(word, 2 if "couple" in word else 3 if "few" in word else 1)
    tens, ten, ones = word.rpartition("十")
    return (_HAN_DIGITS.get(tens, 1) * 10 if ten else 0) + _HAN_DIGITS.get(ones, 0)


def _each_year(found: dict[str, str], today: date, span_in: Callable[[int], Span]) -> Readings:
    if found.get("year"):
        return (span_in(int(found["year"])),)
    if which := found.get("which_year"):
        return (span_in(today.year - _HAN_YEARS_BACK.get(which, which == "last")),)
    spans = []
    for year in range(today.year, today.year - periods.YEARS_BACK, -1):
        with suppress(ValueError):  # 29 February
            spans.append(span_in(year))
    which = found.get("which") or ""
    begun = [span for span in spans if (span.last < today if which == "last" else span.first <= today)]
    return tuple(spans[:1] if which == "this" else begun[:1] if which else begun)


def _calendar_date(found: dict[str, str], today: date) -> Readings:
    name = found["month"]
    month = next((n for n, full in enumerate(_MONTHS, 1) if full.startswith(name[:3])), 0) or _number(name)

    def span_in(year: int) -> Span:
        first = date(year, month, _number(found.get("day") or "1"))
        if not found.get("day"):
            return months(year, month)
        return Span(first, max(first, first.replace(day=_number(found.get("end") or found["day"]))))

    return _each_year(found, today, span_in)


def _either_order(found: dict[str, str], today: date) -> Readings:
    """5/3 is May in the United States and March elsewhere; with dots, the day comes first."""
    swapped = found | {"month": found["day"], "day": found["month"]}
    readings: list[Span] = []
    for order in (swapped, found) if found["mark"] == "." else (found, swapped):
        with suppress(ValueError):
            readings += _calendar_date(order, today)
    return tuple(sorted(dict.fromkeys(readings), key=lambda span: -span.first.year))


def _season(found: dict[str, str], today: date) -> Readings:
    return _each_year(found, today, lambda year: months(year, _SEASONS[found["season"]], 3))


def _quarter(found: dict[str, str], today: date) -> Readings:
    return _each_year(found, today, lambda year: months(year, 3 * int(found["quarter"]) - 2, 3))


def _year(found: dict[str, str], today: date) -> Readings:
    return _each_year(found, today, lambda year: months(year, 1, 12))


def _named_day(found: dict[str, str], today: date) -> Readings:
    return (unit_around(today, "day", _DAYS_BACK[found["name"]]),)


def _unit(found: dict[str, str]) -> str:
    return _HAN_UNITS.get(found["unit"], found["unit"])


def _this_or_last(found: dict[str, str], today: date) -> Readings:
    which = found["which"]
    return (unit_around(today, _unit(found), which.count("上") or which in ("last", "previous")),)


def _units_back(count: int) -> _Reader:
    return lambda found, today: (unit_around(today, _unit(found) if "unit" in found else "day", count),)


def _latest_weekend(found: dict[str, str], today: date) -> Readings:
    return (unit_around(today, "weekend", today.weekday() < 5),)


def _past_hours(found: dict[str, str], today: date) -> Readings:
    return (periods.trailing(today, "day", -(-_number(found["count"]) // 24)),)


def _ago(found: dict[str, str], today: date) -> Readings:
    count = _number(found["count"])
    slack = 1 if re.search("few|couple|几", found["count"]) else 0
    oldest, newest = (unit_around(today, _unit(found), count + more) for more in (2 * slack, -slack))
    return (Span(oldest.first, newest.last),)


def _trailing(found: dict[str, str], today: date) -> Readings:
    return (periods.trailing(today, _unit(found), _number(found["count"] or "1")),)


def _weekday(found: dict[str, str], today: date) -> Readings:
    name, which = found["name"], found.get("which") or ""
    weekday = _WEEKDAYS.index(name) if name.isascii() else min("一二三四五六日天".index(name), 6)
    if which and (found.get("week") or not which.isascii()):
        monday = unit_around(today, "week", which.count("上") or which == "last").first
        return (one_day(monday + timedelta(weekday)),)
    return (periods.latest_weekday(today, weekday, before_today=which == "last"),)


_WEEKDAY = rf"(?P<name>{'|'.join(_WEEKDAYS)})\b"
_SEASON = r"(?P<season>spring|summer|autumn|fall|winter)\b"
_LED: list[tuple[str, _Reader]] = [
    (rf"\b{_MONTH}{_OF_YEAR}", _calendar_date),
    (rf"\b{_WEEKDAY}", _weekday),
    (rf"\b(?:the )?{_SEASON}(?! boot)", _season),
    (rf"{_START}{_YEAR}(?![-/.]\w|[a-z%]| (?:ms|[kmg]b|\w{{3,}}s)\b)", _year),
    (rf"{_START}(?P<month>\d\d?)(?P<mark>/)(?P<day>\d\d?)(?![\d/])", _either_order),
    (rf"\bq(?P<quarter>[1-4])\b{_OF_YEAR}", _quarter),
]
_PLAIN: list[tuple[str, _Reader]] = [
    (rf"{_START}{_YEAR}(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)(?!\d|[-.]\w)", _calendar_date),
    (rf"{_START}{_YEAR}-(?P<month>\d\d)(?![\d-])", _calendar_date),
    (rf"{_START}(?P<month>\d\d?)(?P<mark>[-/.])(?P<day>\d\d?)(?P=mark){_YEAR}", _either_order),
    (rf"\b{_MONTH} (?:the )?{_DAY}{_OF_YEAR}", _calendar_date),
    (rf"{_START}{_DAY}(?: of)? {_MONTH}(?! (?:be|have|not)\b){_OF_YEAR}", _calendar_date),
    (rf"\b{_MONTH}(?:,\s?| of | ){_YEAR}", _calendar_date),
    (rf"\b(?P<which>this|last) (?!may\b(?![?.,]|$)){_MONTH}", _calendar_date),
    (rf"\b(?P<which>this|last) {_SEASON}", _season),
    (rf"\b(?:the )?{_SEASON}(?: of)? {_YEAR}", _season),
    (rf"\b(?P<name>{'|'.join(name for name in _DAYS_BACK if name.isascii())})\b", _named_day),
    (rf"(?<!the )\b(?P<which>this|last|previous) (?!day){_UNIT}", _this_or_last),
    (rf"\b(?:the |this )?(?:last|past) {_COUNT} {_UNIT}", _trailing),
    (rf"\b(?:(?:the|this) past|the last|past) (?P<count>){_UNIT}(?! (?:of|in|before)\b)", _trailing),
    (rf"\b(?:the )?(?:last|past) {_COUNT} hours\b", _past_hours),
    (rf"(?<!twenty[ -])(?<!thirty[ -])\b{_COUNT} {_UNIT} (?:ago|back)\b", _ago),
    (r"\bthe previous (?P<unit>week|month|quarter|year)\b", _units_back(1)),
    (r"\bthe (?P<unit>weekend|week|month|year) before last\b(?! \w+(?:day|mas)\b)", _units_back(2)),
    (r"\bover the weekend\b(?! of)", _latest_weekend),
    (rf"\bq(?P<quarter>[1-4])(?: of)? {_YEAR}", _quarter),
    (rf"\b(?P<which>this|last) {_WEEKDAY}", _weekday),
    (rf"\b{_WEEKDAY} (?:of )?(?P<which>this|last) (?P<week>week)\b", _weekday),
    (rf"(?P<name>{'|'.join(name for name in _DAYS_BACK if not name.isascii())})", _named_day),
    (
        rf"{_HAN_YEAR}?\s?(?<!\d)(?P<month>{_HAN_NUMBER})\s?月份?"
        rf"(?:\s?(?P<day>{_HAN_NUMBER})\s?(?:[日号]?[-到至](?P<end>{_HAN_NUMBER}))?[日号])?",
        _calendar_date,
    ),
    (rf"{_HAN_YEAR}?(?P<season>[春夏秋冬])[天季]", _season),
    (_HAN_YEAR, _year),
    (r"(?P<which>上{1,2}|这|本)个?(?P<unit>周末|周(?!期)|星期|礼拜|月|季度)", _this_or_last),
    (
        r"(?P<which>上{1,2}|这|本)?个?(?<!每)(?:周|星期|礼拜)(?P<name>[一二三四五六日天])(?![次些共起])",
        _weekday,
    ),
    (rf"(?<!\d)(?P<count>{_HAN_NUMBER})\s?{_HAN_UNIT}[之以]?前", _ago),
    (rf"(?:最近|过去|近|这|前)\s?(?P<count>{_HAN_NUMBER})\s?{_HAN_UNIT}", _trailing),
]
_FORMS = [(re.compile(form), read, forms is _LED) for forms in (_PLAIN, _LED) for form, read in forms]
# No note is dated ahead, so in a question these are ordinary words.
_AHEAD = [(re.compile(form), _units_back(-1), False) for form in (r"\btomorrow\b|明天", rf"\bnext {_UNIT}")]
