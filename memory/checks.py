"""Checks on arguments, shared by every operation so that refusals read alike."""

from collections.abc import Iterable

from .errors import InputError


def choice(field: str, value: str, choices: Iterable[str]) -> str:
    chosen = value.strip().lower() if isinstance(value, str) else None
    valid = list(choices)
    if chosen is None or chosen not in valid:
        raise InputError(f"`{field}` must be one of: {', '.join(valid)}.")
    return chosen


def text(field: str, value: str, limit: int, *, required: bool = False) -> str:
    if not isinstance(value, str):
        raise InputError(f"`{field}` must be a string.")
    if len(value) > limit:
        raise InputError(f"`{field}` has {len(value):,} characters; the limit is {limit:,}. Shorten or split it.")
    if required and not value.strip():
        raise InputError(f"`{field}` is empty. Give it some text.")
    try:
        value.encode()
    except UnicodeEncodeError:
        raise InputError(f"`{field}` holds bytes that are not valid text. Send it as UTF-8.") from None
    return value.strip()


def at_least(field: str, value: int, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, int) or value < least:
        raise InputError(f"`{field}` must be a whole number, {least} or more.")
    return value
