"""What a path says about a file: its category, its scopes and its day."""

import re
from datetime import date
from enum import IntEnum, StrEnum
from functools import lru_cache

ENTRY_FILE = "MEMORY.md"
LONG_TERM_FILE = "memory/LONG_TERM.md"
MEMORY_FOLDER = "memory"
SHARED_FOLDER = "memory/shared/"
DIGEST_FOLDER = "memory/session-digests/"
ARCHIVE_FOLDER = "memory/archive/"
SYNCED_FILES = {"public": f"{SHARED_FOLDER}synced-public.md", "learning": f"{SHARED_FOLDER}synced-learnings.md"}
STATE_FOLDER = ".quoth"
BACKUP_FOLDER = f"{STATE_FOLDER}/backups"
SYNCED_MARK = f"{MEMORY_FOLDER}/.quoth-synced"  # a clone of the workspace has it; a mount of the shared folder does not
CONTENTS_TITLE = "Contents, by month"
# What agents' own loaders take of MEMORY.md before they cut it.
CROWDED_LINES = 120
CROWDED_CHARACTERS = 20_000
EXTRA_PREFIX = "@"
MARKDOWN_SUFFIXES = (".md", ".markdown")


class Category(StrEnum):
    SOUL = "soul"
    MIND = "mind"
    LONG_TERM = "long-term"
    DAILY_LOG = "daily-log"
    TOPIC = "topic"
    WORKSPACE = "workspace"


class Zone(IntEnum):
    """The parts that scopes are made of. Every line is in exactly one."""

    IDENTITY = 0
    MEMORY = 1
    EXTRA = 2
    WORKSPACE = 3


SCOPES = {
    "identity": frozenset({Zone.IDENTITY}),
    "memory": frozenset({Zone.IDENTITY, Zone.MEMORY, Zone.EXTRA}),
    "project": frozenset({Zone.IDENTITY, Zone.MEMORY, Zone.WORKSPACE}),
    "all": frozenset(Zone),
}

_SOUL_FILES = frozenset({"soul.md", "identity.md"})
_MIND_FILES = frozenset({"user.md", "tools.md", "heartbeat.md", "agents.md"})
# The names that Dropbox, Syncthing, Nextcloud, iCloud and Google Drive give to a conflict copy.
_ENTRY_FILES = re.compile(r"(memory|memory/long_term)(?:[ ._-][^/]*conflict[^/]*| \d+| ?\(\d+\))?\.md", re.I)
_DAY = re.compile(
    r"(?<!\d)((?:19|20)\d\d)(?:([-_./])(\d\d?)\2(\d\d?)(?!\d)|(\d\d)(\d\d)(?=\d{4}(?:\d\d)?(?!\d)|\D|$)"
    r"|年(\d\d?)月(\d\d?)[日号])"
)


@lru_cache(maxsize=1 << 17)  # asked of every file, on every call
def holds_entries(path: str) -> bool:
    return _ENTRY_FILES.fullmatch(path) is not None


def is_identity_file(path: str) -> bool:
    return path.lower() in _SOUL_FILES or path.lower() in _MIND_FILES or ("/" not in path and holds_entries(path))


def category_of(path: str) -> Category:
    """The category of a memory file. The scan decides which files those are."""
    if is_identity_file(path):
        return Category.SOUL if path.lower() in _SOUL_FILES else Category.MIND
    if holds_entries(path):
        return Category.LONG_TERM
    return Category.DAILY_LOG if path.startswith(f"{MEMORY_FOLDER}/") and day_of(path) else Category.TOPIC


def zone_of(path: str, category: Category) -> Zone:
    if category is Category.WORKSPACE:
        return Zone.WORKSPACE
    if category in (Category.SOUL, Category.MIND):
        return Zone.IDENTITY
    return Zone.EXTRA if path.startswith(EXTRA_PREFIX) else Zone.MEMORY


def day_of(path: str) -> date | None:
    if holds_entries(path):  # a conflict copy's name holds the day of the conflict
        return None
    return day_in(path.rpartition("/")[2]) or day_in(path)


def day_in(text: str) -> date | None:
    """The first real year-first date in a name or a heading."""
    for match in _DAY.finditer(text):
        month, day = (int(part) for part in match.groups()[2:] if part)
        try:
            return date(int(match[1]), month, day)
        except ValueError:
            continue
    return None


def archive_path(path: str) -> str:
    """Where `tidy` puts an old log."""
    return f"{ARCHIVE_FOLDER}{str(day_of(path))[:7]}/{path.rpartition('/')[2]}"


def log_path(day: date) -> str:
    return f"{MEMORY_FOLDER}/{day.isoformat()}.md"
