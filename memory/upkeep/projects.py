"""The project that a folder belongs to."""

import re
from contextlib import suppress
from pathlib import Path

from ..settings import Settings
from ..store.gate import clean_line


def project_at(cwd: str, settings: Settings) -> str:
    """The name of its git root; of the main one, for a linked worktree. Else the configured project."""
    folder = Path(cwd)
    with suppress(OSError, ValueError):
        for root in (folder, *folder.parents) if folder.is_absolute() else ():
            marker = root / ".git"
            if marker.exists() and root.resolve() not in (settings.workspace, Path.home().resolve()):
                link = marker.read_text(encoding="utf-8", errors="replace") if marker.is_file() else ""
                main = re.search(r"([^/\\]+)[/\\]\.git[/\\]worktrees[/\\]", link)
                return clean_line(main[1] if main else root.name).replace("-->", "")[:100]
    return "" if settings.project == "*" else settings.project


def is_excluded(cwd: str, settings: Settings) -> bool:
    with suppress(OSError, ValueError):
        return bool(cwd) and any(Path(cwd).resolve().is_relative_to(folder) for folder in settings.capture_exclude)
    return bool(settings.capture_exclude)
