"""The privacy gate for text. Everything read from a file or about to be written to one passes through it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from .secrets import REDACTED, find_secrets

PRIVATE_END = "</private>"
_PRIVATE_TAG = re.compile(r"<(/?)private(?:[ \t][^<>\n]{0,200})?>", re.I)
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f\x7f\ufeff]")
_LINE_BREAK = re.compile(r"\r\n?|[\x0b\x0c\x85\u2028\u2029]")


@dataclass(frozen=True)
class Gated:
    text: str
    open_private_tags: int


def gate(text: str) -> Gated:
    """Mask private spans and secrets. Every line keeps its number."""
    spans, still_open = _private_spans(text)
    text = _mask(text, spans)
    return Gated(_mask(text, [(secret.start, secret.end) for secret in find_secrets(text)]), still_open)


def without_private(text: str) -> str:
    """Masks private spans alone. Every line keeps its number."""
    return _mask(text, _private_spans(text)[0])


def normalized(text: str) -> str:
    return _CONTROL.sub("", _LINE_BREAK.sub("\n", text))


def clean(text: str) -> str:
    """Text from a caller as it may be stored: masked, with plain line feeds and no control characters."""
    masked = gate(normalized(text)).text
    masked = re.sub(rf"{re.escape(REDACTED)}\n{{2,}}", f"{REDACTED}\n\n", masked)
    return "\n".join(line.rstrip() for line in masked.split("\n")).strip()


def clean_line(text: str) -> str:
    # Twice, because joining lines can put a secret next to its name.
    return clean(" ".join(clean(text).split()))


def is_all_masked(text: str) -> bool:
    return REDACTED in text and not any(character.isalnum() for character in text.replace(REDACTED, ""))


def _private_spans(text: str) -> tuple[list[tuple[int, int]], int]:
    spans, depth, start = [], 0, 0
    for tag in _PRIVATE_TAG.finditer(text):
        if not tag[1]:
            if depth or not _is_mention(text, tag):
                start, depth = start if depth else tag.start(), depth + 1
        elif depth:
            depth -= 1
            if not depth:
                spans.append((start, tag.end()))
    if depth:
        spans.append((start, len(text)))
    return spans, depth


def _is_mention(text: str, tag: re.Match[str]) -> bool:
    """Instructions that name the tag in backticks must not hide the rest of their file."""
    if text[tag.start() - 1 : tag.start()] != "`" or text[tag.end() : tag.end() + 1] != "`":
        return False
    return PRIVATE_END not in text[tag.end() : tag.end() + 2000].partition("\n")[0].lower()


def _mask(text: str, spans: Iterable[tuple[int, int]]) -> str:
    pieces, position = [], 0
    for start, end in spans:
        pieces += [text[position:start], REDACTED, "\n" * text.count("\n", start, end)]
        # Without this, what follows the span would stand in column 0 and could pass for a heading.
        if text.find("\n", start, end) >= 0 and text[end : end + 1] not in ("", "\n"):
            pieces.append(REDACTED)
        position = end
    return "".join([*pieces, text[position:]])
