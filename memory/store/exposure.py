"""Details that should not be shared: secrets, and what identifies a person or a private network."""

import ipaddress
import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass

from .gate import without_private
from .secrets import find_secrets

# Matched from the `@`, since Chinese and Japanese put no space around an address.
_EMAIL = re.compile(
    r"@(?<=[^\W\u2e80-\uffff]@)(?<!(?<![\w.+%-])git@)(?:[A-Za-z0-9-]{1,63}+\.){1,8}"
    r"(?!png|jpe?g|svg|gif|webp)[A-Za-z]{2,24}+(?!\d)"
)
_ADDRESS = re.compile(
    r"(?<![A-Za-z0-9_.])(?:\d{1,3}\.){3}\d{1,3}(?!\.?\d)|(?<![\w:])f[cde][0-9a-f]{2}:[0-9a-f:]{2,35}", re.I | re.A
)
_HOME = re.compile(
    r"(?<![A-Za-z0-9_./])(?:file://|/mnt/[a-z]|/[a-z])?(?:/(?:home|Users)/\w|/root/)"
    r"|(?<![A-Za-z0-9_])[A-Za-z]:[\\/]{1,2}(?i:users)[\\/]{1,2}\w"
)
_INTERNAL_NETWORKS = [
    ipaddress.ip_network(network)
    for network in (
        "10.0.0.0/8",
        "172.16.0.0/12",
        "192.168.0.0/16",
        "169.254.0.0/16",
        "100.64.0.0/10",
        "fc00::/7",
        "fe80::/10",
    )
]


@dataclass(frozen=True, order=True)
class Exposure:
    """It leaves out the detail itself, so that a list of them can be shown anywhere."""

    line: int
    kind: str


def find_exposures(text: str, *, only_secrets: bool = False) -> list[Exposure]:
    """In text as it is on disk. What stands inside `<private>` is never shared, so it does not count."""
    text = without_private(text)
    secrets = find_secrets(text)
    found = [(secret.start, secret.kind) for secret in secrets]
    if not only_secrets:
        password_ends = {secret.end for secret in secrets}  # `user:password@host` is no e-mail address
        found += [(m.start(), "e-mail address") for m in _EMAIL.finditer(text) if m.start() not in password_ends]
        found += [(at, "internal IP address") for at in _internal_addresses(text)]
        found += [(match.start(), "home path") for match in _HOME.finditer(text)]
    line_feeds = [match.start() for match in re.finditer("\n", text)] if found else []
    return sorted({Exposure(bisect_right(line_feeds, at) + 1, kind) for at, kind in found})


def _internal_addresses(text: str) -> Iterator[int]:
    for match in _ADDRESS.finditer(text):
        try:
            address = ipaddress.ip_address(re.sub(r"(?<!:):$", "", match[0]))
        except ValueError:
            continue
        if any(address in network for network in _INTERNAL_NETWORKS):
            yield match.start()
