"""Building the `.mcpb` bundle: a zip of Quoth's source, whose dependencies Claude Desktop installs with uv."""

import json
from pathlib import Path

import tomlkit

from ... import __version__
from ...errors import InputError
from ...results import Report
from ...store.rewrite import replace_file
from . import archives
from .manifest import ENTRY_POINT, manifest

_SUFFIX = ".mcpb"
_SERVER = b'''"""Starts the `quoth` package that lies beside this file."""

from quoth.interfaces.host import Host
from quoth.interfaces.server import QuothServer

QuothServer(Host()).run()
'''


def build(output: Path) -> Report:
    """`output` is the file, or a folder to put it in."""
    path = (output / f"quoth-{__version__}{_SUFFIX}" if output.is_dir() else output).resolve()
    if path.suffix.lower() != _SUFFIX:
        raise InputError(f"{output} is not a folder, and Claude Desktop opens only a file named *{_SUFFIX}. Name one.")
    content = archives.package_files() | archives.licence()
    content["manifest.json"] = f"{json.dumps(manifest(), indent=2)}\n".encode()
    content["pyproject.toml"] = _project().encode()
    content[ENTRY_POINT] = _SERVER
    replace_file(path, archives.zipped(content))
    return Report(f"Built {path}\nOpen it with Claude Desktop, which asks for the memory folder.")


def _project() -> str:
    installed = archives.distribution()
    project = {
        "name": "quoth-bundle",
        "version": __version__,
        "requires-python": installed.metadata["Requires-Python"],
        "dependencies": installed.requires or [],
    }
    return tomlkit.dumps({"project": project, "tool": {"uv": {"package": False, "compile-bytecode": True}}})
