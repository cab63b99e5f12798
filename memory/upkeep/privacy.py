"""`privacy-check`: listing what should not be shared."""

from pathlib import Path

from ..errors import InputError, StorageError
from ..results import Report
from ..store.decoding import decode
from ..store.exposure import find_exposures
from ..store.gate import without_private
from ..store.workspace import MAX_NOTE_BYTES, Workspace

CLEAN = "CLEAN"


def check_text(text: str, name: str = "line ") -> Report:
    """For text that is about to be handed to someone as it is, so `<private>` counts too."""
    found = {(exposure.line, exposure.kind) for exposure in find_exposures(text)}
    pairs = enumerate(zip(text.split("\n"), without_private(text).split("\n"), strict=True), 1)
    found |= {(number, "<private> text") for number, (raw, masked) in pairs if raw.strip() != masked.strip()}
    return _report([f"{name}{line}: {kind}" for line, kind in sorted(found)])


def check_file(file: Path) -> Report:
    try:
        if not file.is_file() or file.stat().st_size > MAX_NOTE_BYTES:
            raise InputError(f"{file} is not a file of at most {MAX_NOTE_BYTES >> 20} MB. Name one.")
        return check_text(decode(file.read_bytes()), f"{file}:")
    except OSError as error:
        raise StorageError(f"{file} cannot be read ({error.strerror}); check its permissions.") from None


def check_workspace(workspace: Workspace) -> Report:
    listing = workspace.memory_files()
    lines = [f"{item.path} was not checked: it {item.reason}" for item in listing.skipped if item.is_failure]
    for path in sorted(listing.files):
        try:
            lines += [
                f"{path}:{found.line}: {found.kind}" for found in find_exposures(decode(workspace.read_bytes(path)))
            ]
        except StorageError as error:
            lines.append(str(error))
    return _report(lines)


def _report(lines: list[str]) -> Report:
    return Report("\n".join(lines) or CLEAN, ok=not lines)
