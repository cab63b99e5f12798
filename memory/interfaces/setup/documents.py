"""A config file as plain data, and the bytes that would make it hold other data."""

import copy
import json
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

from ...errors import SettingsError
from ...store.decoding import wide_encoding
from . import json_text, toml_text
from .files import Change

_MARK = "\ufeff"


class Syntax(StrEnum):
    JSON = "JSON"  # strictly: a comment would make the client ignore the whole file
    JSON5 = "JSON5"
    TOML = "TOML"


@dataclass(frozen=True)
class _Form:
    """How a text was saved."""

    encoding: str = "utf-8"
    mark: str = ""
    newline: str = "\n"

    @property
    def errors(self) -> str:
        """Bytes of a legacy code page pass through untouched."""
        return "surrogateescape" if self.encoding == "utf-8" else "surrogatepass"

    def encode(self, text: str) -> bytes:
        return (self.mark + text.replace("\n", self.newline)).encode(self.encoding, self.errors)


@dataclass(frozen=True, repr=False)
class Document:
    path: Path
    syntax: Syntax
    data: bytes | None  # None when there is no such file
    text: str
    form: _Form
    value: dict[str, Any]

    @property
    def is_plain_utf8(self) -> bool:
        return self.form.encoding == "utf-8" and not self.form.mark

    def table(self, keys: Sequence[str]) -> dict[str, Any]:
        """A copy of the object at these keys; empty when there is none."""
        found = self.value
        for depth, key in enumerate(keys, 1):
            found = {} if found.get(key) is None else found[key]
            if not isinstance(found, dict):
                raise self.malformed(keys[:depth], "a table" if self.syntax is Syntax.TOML else "an object")
        return copy.deepcopy(found)

    def malformed(self, keys: Sequence[str], wanted: str) -> SettingsError:
        return SettingsError(
            f"`{'.'.join(keys)}` in {self.path} is not {wanted}. Nothing was changed. Repair it, then run this again."
        )

    def change(self, keys: Sequence[str], member: dict[str, Any] | None, summary: str) -> Change | None:
        """Sets the object at these keys, or with None removes it. There is no change when that is so already."""
        wanted = _with(self.value, keys, member)
        if json_text.is_same(wanted, self.value):
            return None
        try:
            rewrite = toml_text.rewrite if self.syntax is Syntax.TOML else json_text.rewrite
            text = rewrite(self.text, self.value, wanted)
            if json_text.is_same(_filled(_parse(text, self.syntax)), _filled(wanted)):
                return Change(self.path, self.data, self.form.encode(text), summary)
        except (ValueError, KeyError):  # tomlkit's errors are both
            pass
        raise SettingsError(
            f"Cannot edit {self.path} without disturbing the rest of it. Nothing was changed. "
            f"Edit `{'.'.join(keys) or 'the file'}` by hand, as docs/clients.md shows."
        )


def read(path: Path, syntax: Syntax) -> Document:
    try:
        data = path.read_bytes()
    except FileNotFoundError:
        data = None
    except OSError as error:
        raise SettingsError(
            f"Cannot read {path}: {error.strerror}. Nothing was changed. Check that path and its permissions."
        ) from None
    try:
        text, form = _decode(data or b"")
        text = text if text.strip() or syntax is Syntax.TOML else "{}\n"
        value = _parse(text, syntax)
        if not isinstance(value, dict):
            raise ValueError("it holds no object")
    except (ValueError, RecursionError) as error:
        reason = f"{error.msg}, line {error.lineno}" if isinstance(error, json.JSONDecodeError) else str(error)
        hint = " (JSON allows no comments and no trailing commas)" if syntax is Syntax.JSON else ""
        raise SettingsError(
            f"{path} is not valid {syntax}: {reason.replace('<string>:', 'line ')}. "
            f"Nothing was changed. Repair it{hint}, then run this again."
        ) from None
    return Document(path, syntax, data, text, form, value)


def _decode(data: bytes) -> tuple[str, _Form]:
    form = _Form(wide_encoding(data) or "utf-8")
    text = data.decode(form.encoding, form.errors)
    mark = _MARK if text.startswith(_MARK) else ""
    newline = "\r\n" if 0 < text.count("\r\n") == text.count("\n") else "\n"  # mixed endings stay as they are
    return text.removeprefix(mark).replace(newline, "\n"), _Form(form.encoding, mark, newline)


def _parse(text: str, syntax: Syntax) -> Any:
    return tomllib.loads(text) if syntax is Syntax.TOML else json_text.parse(text, is_json5=syntax is Syntax.JSON5)


def _with(table: dict[str, Any], keys: Sequence[str], member: dict[str, Any] | None) -> dict[str, Any]:
    if not keys:
        return member or {}
    if member is None and (len(keys) == 1 or not table.get(keys[0])):
        return {key: value for key, value in table.items() if len(keys) > 1 or key != keys[0]}
    return table | {keys[0]: _with(table.get(keys[0]) or {}, keys[1:], member)}


def _filled(table: dict[str, Any]) -> dict[str, Any]:
    """A TOML table with no header of its own goes when its last member does."""
    return {key: value for key, value in table.items() if value != {}}
