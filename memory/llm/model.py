"""A model that can be called, and the ways in which a call fails."""

import ipaddress
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, unquote, urlsplit

from ..store.gate import clean_line
from ..store.secrets import REDACTED
from .providers import Provider, Wire


class LlmError(Exception):
    """Never reaches a caller: the reply opens with `Partial:` and this text instead."""


class OutageError(LlmError):
    """The provider is down, overloaded or out of reach."""


class UnknownModelError(LlmError):
    """The provider has no such model, or no longer has it."""


@dataclass(frozen=True)
class Model:
    provider: Provider
    id: str
    wire: Wire
    base_url: str = field(repr=False)  # may hold a password
    key: str = field(default="", repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)

    @property
    def name(self) -> str:
        return f"{self.provider.name}/{self.id}"

    @property
    def host(self) -> str:
        return host_of(self.base_url)

    def scrub(self, text: str) -> str:
        """A provider's words, which may echo the key, made fit for a reply or a log."""
        url = urlsplit(self.base_url)
        in_url = (url.password, unquote(url.password or ""), *(value for _, value in parse_qsl(url.query)))
        for secret in (self.key, *in_url, *self.headers.values()):
            for part in (secret or "").split():
                text = text.replace(part, REDACTED) if len(part) > 6 or part == self.key else text
        return clean_line(text[:2000].encode(errors="replace").decode())[:160]  # JSON can hold half a character


@dataclass(frozen=True)
class Choice:
    """The outcome of resolution."""

    main: Model | None = None
    worker: Model | None = None
    origin: str = ""  # where the choice came from; with no model, why there is none
    is_broken: bool = False  # one was asked for by name and cannot be used

    def describe(self) -> str:
        if not (self.main and self.worker):
            return f"No LLM reads it{f' ({self.origin})' if self.origin else ''}."
        models = dict.fromkeys(f"{model.name} at {model.host}" for model in (self.main, self.worker))
        return f"Recall sends parts of it to {' and '.join(models)} (from {self.origin})."


def host_of(url: str) -> str:
    """Empty for an address that cannot be read."""
    try:
        return urlsplit(url).netloc.rpartition("@")[2].lower()
    except ValueError:
        return ""


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False
