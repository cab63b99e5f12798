"""Imports point one way, and the slow ones stay out of what must start quickly."""

import ast
import subprocess
import sys

import pytest
from support import REPOSITORY

LAYERS = [
    "errors results checks texts __version__",
    "store",
    "openclaw",
    "settings",
    "search llm",
    "rlm",
    "upkeep arguments",
    "api",
    "service shortcuts",
    "interfaces",
    "__init__ __main__",
]
HEIGHT = {name: height for height, names in enumerate(LAYERS) for name in names.split()}


def imported_parts(file):
    package = file.relative_to(REPOSITORY / "memory").parts[:-1]
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.level > len(package):
            yield from [node.module.partition(".")[0]] if node.module else (alias.name for alias in node.names)


def test_each_part_imports_only_from_below():
    uses = {
        (file.relative_to(REPOSITORY / "memory").parts[0].removesuffix(".py"), used)
        for file in (REPOSITORY / "memory").rglob("*.py")
        for used in imported_parts(file)
    }
    assert ("rlm", "search") in uses
    assert [
        (user, used) for user, used in uses if HEIGHT[used] >= HEIGHT[user] and (user, used) != ("checks", "errors")
    ] == []


@pytest.mark.parametrize(
    ("modules", "slow"),
    [
        (
            "quoth.interfaces.cli, quoth.interfaces.hook, quoth.service",
            "mcp httpx onnxruntime huggingface_hub tiktoken",
        ),
        ("quoth.interfaces.cli, quoth.interfaces.server", "numpy tantivy onnxruntime tiktoken"),
    ],
)
def test_slow_libraries_wait_until_they_are_needed(modules, slow):
    loaded = subprocess.check_output([sys.executable, "-c", f"import sys, {modules}; print(*sys.modules)"], text=True)
    assert set(loaded.split()) & set(slow.split()) == set()
