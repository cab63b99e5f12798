"""Editing JSON and JSON5 as text, so that comments, layout and every other value keep their bytes."""

import json
import re
from dataclasses import dataclass
from typing import Any

# Only text that has parsed gets here, so finding the edges of its tokens is enough.
_TOKEN = re.compile(
    r"""(?P<skip>[\s\ufeff]+|//[^\r\n\u2028\u2029]*|/\*.*?\*/)"""
    r"""|"(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+'|[{}\[\]:,]|[^\s\ufeff{}\[\]:,/]+""",
    re.S,
)
_FIRST_INDENT = re.compile(r"^([ \t]+)[\"'\w$]", re.M)


@dataclass(frozen=True)
class _Item:
    """A member of an object, or an element of an array, by its offsets."""

    key: str
    start: int
    value: int
    end: int
    comma: int | None


def parse(text: str, *, is_json5: bool) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        if not is_json5:
            raise
    import json5

    return json5.loads(text)


def rewrite(text: str, old: Any, new: Any) -> str:
    """`text`, which reads as `old`, with the fewest changes that make it read as `new`."""
    root = next(token for token in _TOKEN.finditer(text) if not token["skip"])
    return _patch(text, root.start(), old, new)


def is_same(one: Any, other: Any) -> bool:
    """Unlike `==`, tells `true` from `1` and finds NaN equal to itself."""
    return json.dumps(one, sort_keys=True, default=repr) == json.dumps(other, sort_keys=True, default=repr)


def _patch(text: str, opening: int, old: Any, new: Any) -> str:
    """Every edit lies after the opening bracket, so its offset stays valid."""
    return (_patch_object if isinstance(old, dict) else _patch_array)(text, opening, old, new)


def _patch_object(text: str, opening: int, old: dict[str, Any], new: dict[str, Any]) -> str:
    for key in old.keys() - new.keys():
        while places := [place for place, item in enumerate(_items(text, opening)[0]) if item.key == key]:
            text = _remove(text, opening, places[-1])
    for key, value in new.items():
        if key not in old:
            text = _append(text, opening, f"{json.dumps(key)}: ", value)
        elif not is_same(old[key], value):
            in_force = [item for item in _items(text, opening)[0] if item.key == key][-1]
            text = _replace(text, in_force, old[key], value)
    return text


def _patch_array(text: str, opening: int, old: list[Any], new: list[Any]) -> str:
    left = list(old)
    for place, value in enumerate(new):
        while len(left) > len(new) and not is_same(left[place], value) and value in left[place:]:
            text = _remove(text, opening, place)
            del left[place]
        if place >= len(left):
            text = _append(text, opening, "", value)
        elif not is_same(left[place], value):
            text = _replace(text, _items(text, opening)[0][place], left[place], value)
    for _ in left[len(new) :]:
        text = _remove(text, opening, len(new))
    return text


def _replace(text: str, item: _Item, old: Any, new: Any) -> str:
    if isinstance(old, dict | list) and type(old) is type(new):
        return _patch(text, item.value, old, new)
    return text[: item.value] + _render(text, new, _indent_at(text, item.start)) + text[item.end :]


def _append(text: str, opening: int, label: str, value: Any) -> str:
    items, closing = _items(text, opening)
    last = items[-1] if items else None
    own_comma = "," if last and last.comma is not None else ""
    head, outer = text[:closing].rstrip(" \t"), _indent_at(text, opening)
    if last and "\n" not in text[opening:closing]:
        added = f"{head} {label}{json.dumps(value)}{own_comma}{text[len(head) :]}"
    else:
        indent = _indent_at(text, last.start) if last and _starts_line(text, last.start) else outer + _unit(text)
        member = f"{indent}{label}{_render(text, value, indent)}{own_comma}\n"
        added = head + member + text[len(head) :] if head.endswith("\n") else f"{head}\n{member}{outer}{text[closing:]}"
    return f"{added[: last.end]},{added[last.end :]}" if last and last.comma is None else added


def _remove(text: str, opening: int, place: int) -> str:
    items, closing = _items(text, opening)
    item, size = items[place], len(text)
    if item.comma is not None:
        text = text[: item.comma] + text[item.comma + 1 :]
    start, end = len(text[: item.start].rstrip(" \t")), item.end
    if not _starts_line(text, item.start):
        text = text[:start] + text[end:]
    elif rest_of_line := re.compile(r"[ \t]*\r?\n").match(text, end):
        text = text[:start] + text[rest_of_line.end() :]
    else:
        text = text[: item.start] + text[end:].lstrip(" \t")
    closing -= size - len(text)
    if item.comma is None and place and (comma := items[place - 1].comma) is not None:
        return text[:comma] + text[comma + 1 :]
    return text if text[opening + 1 : closing].strip() else text[: opening + 1] + text[closing:]


def _items(text: str, opening: int) -> tuple[list[_Item], int]:
    """What a bracket holds, and the offset of the bracket that closes it."""
    items: list[_Item] = []
    edges: list[re.Match[str]] = []  # this item's tokens, without those inside its value
    depth, is_object = 0, text[opening] == "{"
    for token in _TOKEN.finditer(text, opening + 1):
        if token["skip"]:
            continue
        mark = text[token.start()]
        if depth == 0 and mark in ",}]":
            if edges:
                key, value = (_key(edges[0][0]), edges[2]) if is_object else ("", edges[0])
                comma = token.start() if mark == "," else None
                items.append(_Item(key, edges[0].start(), value.start(), edges[-1].end(), comma))
            if mark != ",":
                return items, token.start()
            edges = []
            continue
        depth -= mark in "}]"
        if depth == 0:
            edges.append(token)
        depth += mark in "{["
    raise ValueError("a bracket is never closed")


def _key(token: str) -> str:
    if "\\" in token:
        return str(next(iter(parse(f"{{{token}: 0}}", is_json5=True))))
    return token[1:-1] if token[0] in "\"'" else token


def _render(text: str, value: Any, indent: str) -> str:
    """In ASCII, which reads the same whatever encoding the client takes the file to be in."""
    return json.dumps(value, indent=_unit(text)).replace("\n", f"\n{indent}")


def _unit(text: str) -> str:
    found = _FIRST_INDENT.search(text)
    return found[1] if found else "  "


def _before(text: str, offset: int) -> str:
    return text[text.rfind("\n", 0, offset) + 1 : offset]


def _starts_line(text: str, offset: int) -> bool:
    return not _before(text, offset).strip(" \t")


def _indent_at(text: str, offset: int) -> str:
    line = _before(text, offset)
    return line[: len(line) - len(line.lstrip(" \t"))]
