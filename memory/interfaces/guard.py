"""What every HTTP request must pass: its Host and Origin, and its caller's rate."""

import ipaddress
import re
import time
from collections.abc import Sequence
from contextlib import suppress

from ..errors import InputError
from ..llm.model import is_loopback

MAX_BODY_BYTES = 1 << 20
KEYED_PER_MINUTE = 6000
KEYLESS_PER_MINUTE = 600
_MAX_CALLERS = 10_000
_AUTHORITY = re.compile(r"([a-z0-9_.-]+|\[[0-9a-f:.]+\])(?::\d{1,5})?")


class Addresses:
    """A web page can reach this port under a name of its own, by DNS rebinding. Only known names pass."""

    def __init__(self, bound: str, allowed: Sequence[str]) -> None:
        if wrong := [name for name in allowed if not _name_in(name)]:
            raise InputError(f"--allow-host takes a bare name, such as host.docker.internal, and not {wrong[0]}.")
        self.is_local = is_loopback(bound)
        self._names = {_name_in(name) for name in (bound, *allowed)} - {""}

    def admits(self, host: str, origin: str | None) -> bool:
        if not (self._is_known(name := _name_in(host)) or (not self.is_local and _is_address(name))):
            return False
        if origin is None:
            return True
        scheme, _, authority = origin.lower().partition("://")
        return scheme in ("http", "https") and (authority == host.lower() or self._is_known(_name_in(authority)))

    def _is_known(self, name: str) -> bool:
        return is_loopback(name) or name in self._names


class Rates:
    """Each caller may spend a minute's requests at once, and earns them back evenly."""

    def __init__(self) -> None:
        self._spent: dict[str, tuple[float, float]] = {}

    def wait_for(self, caller: str, per_minute: int) -> float:
        """Seconds until the caller may ask again; 0 counts this request and lets it pass."""
        now = time.monotonic()
        spent, when = self._spent.pop(caller, (0, now))
        spent = max(spent - (now - when) * per_minute / 60, 0)
        wait = max(spent + 1 - per_minute, 0) * 60 / per_minute
        if len(self._spent) >= _MAX_CALLERS:
            del self._spent[next(iter(self._spent))]
        self._spent[caller] = spent + (not wait), now
        return wait


def _name_in(authority: str) -> str:
    match = _AUTHORITY.fullmatch(authority.lower())
    return match[1] if match else ""


def _is_address(name: str) -> bool:
    with suppress(ValueError):
        return bool(ipaddress.ip_address(name.strip("[]")))
    return False
