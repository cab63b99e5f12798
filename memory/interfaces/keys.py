"""Bearer keys for the HTTP server. Only their hashes are kept, in the user's config folder."""

import hashlib
import hmac
import json
import re
import secrets
from collections.abc import Callable
from dataclasses import asdict, dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from .. import checks
from ..errors import InputError, SettingsError
from ..settings import config_folder
from ..store.access import ACCESS_LEVELS
from ..store.decoding import decode
from ..store.rewrite import replace_file

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


@dataclass(frozen=True)
class Key:
    id: str
    sha256: str  # the key is 256 random bits, so a fast hash is enough
    workspace: str
    access: str
    created: str
    expires: str  # empty for never

    @property
    def is_expired(self) -> bool:
        return bool(self.expires) and datetime.fromisoformat(self.expires) <= datetime.now(UTC)

    def __str__(self) -> str:
        ending = f"{'expired' if self.is_expired else 'expires'} {self.expires}" if self.expires else "never expires"
        return f"{self.id}  {self.access:<6}  {ending}  {self.workspace}"


def create(workspace: Path, access: str, expires: str) -> tuple[Key, str]:
    """The record, and the only copy of the key itself."""
    now, token = datetime.now(UTC), f"quoth_{secrets.token_hex(32)}"
    access = checks.choice("access", access, ACCESS_LEVELS)
    key = Key(
        secrets.token_hex(4),
        _hash(token),
        str(workspace),
        access,
        now.isoformat(timespec="seconds"),
        _expiry(expires, now),
    )

    def add(keys: list[Key]) -> list[Key]:
        for other in {Path(known.workspace) for known in keys if not known.is_expired} - {workspace}:
            if workspace.is_relative_to(other) or other.is_relative_to(workspace):
                raise InputError(
                    f"{workspace} and {other}, which has a key already, lie one inside the other, so the outer "
                    "one's key could read both. Move one of them."
                )
        return [*keys, key]

    _change(add)
    return key, token


def revoke(id_or_key: str) -> Key:
    wanted = id_or_key.strip()
    key = next((key for key in listed() if wanted == key.id or _hash(wanted) == key.sha256), None)
    if key is None:
        raise InputError("There is no such key. `quoth key list` shows their IDs.")
    _change(lambda keys: [other for other in keys if other != key])
    return key


def find(token: str) -> Key | None:
    """Read afresh each time, so that revoking takes effect at once."""
    digest = _hash(token)
    return next((key for key in listed() if hmac.compare_digest(key.sha256, digest) and not key.is_expired), None)


def listed() -> list[Key]:
    try:
        keys = [Key(**fields) for fields in json.loads(decode(_file().read_bytes()))["keys"]]
        if not all(
            key.sha256.isascii() and key.access in ACCESS_LEVELS and Path(key.workspace).is_absolute() and str(key)
            for key in keys
        ):
            raise ValueError("a key's record is wrong")
    except FileNotFoundError:
        return []
    except (OSError, ValueError, TypeError, KeyError, AttributeError) as error:
        raise SettingsError(f"Cannot read {_file()}: {error}. Repair it, or remove it and create new keys.") from None
    return keys


def _change(edit: Callable[[list[Key]], list[Key]]) -> None:
    from filelock import FileLock

    file = _file()
    try:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(file.with_suffix(".lock"), timeout=10):
            text = json.dumps({"keys": [asdict(key) for key in edit(listed())]}, indent=2)
            replace_file(file, text.encode() + b"\n")
            file.chmod(0o600)
    except OSError as error:
        raise SettingsError(f"Cannot write {file}: {error}. Check the folder's permissions.") from None


def _expiry(expires: str, now: datetime) -> str:
    if expires.strip().lower() == "never":
        return ""
    match = re.fullmatch(r"([1-9]\d{0,4})([smhdw])", expires.strip().lower())
    if not match:
        raise InputError("`expires` must be a length of time such as 90d, 12h or 30m, or `never`.")
    return (now + timedelta(**{_UNITS[match[2]]: int(match[1])})).isoformat(timespec="seconds")


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def _file() -> Path:
    return config_folder() / "keys.json"
