"""Making a workspace."""

from pathlib import Path

from ..results import Report
from ..store import layout
from ..store.append import write_failed


def create_workspace(root: Path) -> Report:
    """Creates only what is missing."""
    created = []
    try:
        for folder in (root, root / layout.MEMORY_FOLDER):
            if not folder.is_dir():
                folder.mkdir(parents=True)
                created.append(f"{folder}/")
        if not (file := root / layout.ENTRY_FILE).exists():
            with file.open("x", encoding="utf-8") as new:
                new.write("# Memory\n")
            created.append(str(file))
    except OSError as error:
        raise write_failed(str(root), error) from None
    return Report(
        "\n".join(f"Created {path}" for path in created) or f"{root} is a workspace already; nothing was changed."
    )
