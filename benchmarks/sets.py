"""Question sets, which stay outside the repository. docs/benchmarks.md gives their format."""

import gzip
import json
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from quoth.service import Service

Workspace = dict[str, Any]
TRIVIAL_CHARACTERS = 20  # within a place of several lines, a shorter line proves nothing


def load(file: Path) -> tuple[str, list[Workspace]]:
    return file.name.partition(".")[0], json.loads(gzip.decompress(file.read_bytes()))


def write_files(root: Path, files: Mapping[str, str]) -> None:
    for path, text in files.items():
        if not (file := root / path).exists():
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(text.encode())


@contextmanager
def indexed(name: str, workspace: Workspace, models: str, keep: Path | None) -> Iterator[Service]:
    """`keep` is a folder in which the files and their vectors stay for the next run."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = (keep or Path(scratch)) / f"{name}-{workspace['name']}".replace("/", "-")
        write_files(folder / "workspace", workspace["files"])
        memory = Service(folder / "workspace", cache=folder / "cache", models=models, llm="off")
        memory.index()
        for history_of_use in (folder / "cache").glob("*/recalled-*"):
            history_of_use.unlink()
        yield memory


def proves(place: list[Any], path: str, number: int, line: str) -> bool:
    own_path, first, last = place
    return path == own_path and first <= number <= last and (first == last or len(line.strip()) >= TRIVIAL_CHARACTERS)
