"""Spans of days, and the calendar arithmetic that makes them."""

from calendar import monthrange
from dataclasses import dataclass
from datetime import date, timedelta

EARLIEST = date(1900, 1, 1)
YEARS_BACK = 12  # how many years "in March" may mean


@dataclass(frozen=True)
class Span:
    first: date
    last: date

    def __contains__(self, day: date) -> bool:
        return self.first <= day <= self.last

    def __str__(self) -> str:
        if self.first == EARLIEST:
            return f"up to {self.last}"
        return str(self.first) if self.first == self.last else f"{self.first} to {self.last}"


def one_day(day: date) -> Span:
    return Span(day, day)


def months(year: int, month: int, count: int = 1) -> Span:
    """`month` may lie outside 1 to 12."""
    first_year, first = divmod(year * 12 + month - 1, 12)
    last_year, last = divmod(year * 12 + month + count - 2, 12)
    return Span(date(first_year, first + 1, 1), date(last_year, last + 1, monthrange(last_year, last + 1)[1]))


def unit_around(today: date, unit: str, back: int) -> Span:
    """The calendar day, week, weekend, month, quarter or year that lies `back` of them before today's."""
    monday = today - timedelta(today.weekday())
    match unit:
        case "day":
            return one_day(today - timedelta(back))
        case "week" | "weekend":
            start = monday - timedelta(weeks=back)
            return Span(start + timedelta(5 if unit == "weekend" else 0), start + timedelta(6))
        case "month":
            return months(today.year, today.month - back)
        case "quarter":
            return months(today.year, (today.month - 1) // 3 * 3 + 1 - 3 * back, 3)
    return months(today.year - back, 1, 12)


def trailing(today: date, unit: str, count: int) -> Span:
    days = {"day": 1, "week": 7, "weekend": 7, "month": 30.44, "quarter": 91.3, "year": 365.25}[unit]
    return Span(today - timedelta(round(days * count)), today)


def latest_weekday(today: date, weekday: int, *, before_today: bool) -> Span:
    back = (today.weekday() - weekday) % 7
    return one_day(today - timedelta(back or (7 if before_today else 0)))


def part_of(span: Span, part: str) -> Span:
    """`early`, `mid`, `late`, `first week`, `second week`, `third week` or `last week` of a span."""
    length = (span.last - span.first).days + 1
    third = max(length // 3, 1)
    start, end = {
        "early": (0, third),
        "mid": (third, 2 * third),
        "late": (2 * third, length),
        "first week": (0, 7),
        "second week": (7, 14),
        "third week": (14, 21),
        "last week": (length - 7, length),
    }[part]
    start, end = min(max(start, 0), length - 1), min(end, length)
    return Span(span.first + timedelta(start), span.first + timedelta(end - 1))
