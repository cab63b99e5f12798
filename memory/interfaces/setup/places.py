"""Which file holds a client's entry for Quoth. OpenClaw's config may be spread over several, with `$include`."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ...errors import SettingsError
from ...openclaw import dig
from . import documents
from .clients import SERVER_NAME, Client
from .documents import Document

_INCLUDE = "$include"


@dataclass(frozen=True)
class Place:
    document: Document
    keys: tuple[str, ...]

    @property
    def is_taken(self) -> bool:
        return dig(self.document.value, *self.keys) is not None

    def entry(self) -> dict[str, Any]:
        return self.document.table(self.keys)


def find(client: Client) -> Place:
    """Where the entry is, or else where it belongs."""
    root = Place(documents.read(client.config, client.syntax), (*client.servers, SERVER_NAME))
    root.entry()
    if not client.follows_includes:
        return root
    taken = [place for place in _every_place(root) if place.is_taken]
    if len(taken) > 1:
        raise SettingsError(
            f"The server `{SERVER_NAME}` is defined across {' and '.join(str(p.document.path) for p in taken)}. "
            "Nothing was changed. Move it into one of them, then run this again."
        )
    return taken[0] if taken else _owner(root)


def _every_place(place: Place) -> Iterator[Place]:
    """Loading OpenClaw's config has refused circles and files outside its folder already."""
    yield place
    for depth in range(len(place.keys) + 1):
        names = place.document.table(place.keys[:depth]).get(_INCLUDE, [])
        for name in names if isinstance(names, list) else [names]:
            yield from _every_place(_included(place, depth, name))


def _owner(place: Place) -> Place:
    """OpenClaw can no longer edit an included section once it has a sibling key, so the entry goes into that file."""
    for depth in range(len(place.keys)):
        table = place.document.table(place.keys[:depth])
        if table.keys() == {_INCLUDE} and isinstance(table[_INCLUDE], str):
            return _owner(_included(place, depth, table[_INCLUDE]))
    return place


def _included(place: Place, depth: int, name: object) -> Place:
    return Place(documents.read(place.document.path.parent / str(name), place.document.syntax), place.keys[depth:])
