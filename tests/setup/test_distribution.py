"""The bundle, and the copy that outlives a temporary environment."""

import json
import os
import subprocess
import sys
import tomllib
import zipfile
from importlib import metadata
from pathlib import Path

import pytest

import quoth
from quoth.interfaces.setup import archives, clients, launcher, probe


@pytest.fixture
def cached(machine, tmp_path):
    """Quoth installed from a wheel into a tagged cache, as `uvx` and `pipx run` leave it."""
    folder = tmp_path / "tool-cache" / "archive" / "site-packages"
    wheel = machine.write(tmp_path / archives.WHEEL_NAME, archives.wheel())
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder)
    machine.write(tmp_path / "tool-cache" / "CACHEDIR.TAG", "Signature: 8a477f597d28d172789f06886806bc55")
    origin = {"url": "https://example.invalid/quoth", "vcs_info": {"vcs": "git"}}
    machine.write(next(folder.glob("*.dist-info")) / "direct_url.json", origin)
    return folder


def test_the_bundle_holds_a_server_that_starts(machine, tmp_path):
    machine.quoth("bundle")
    with zipfile.ZipFile(machine.home / f"quoth-{quoth.__version__}.mcpb") as archive:
        archive.extractall(folder := tmp_path / "unpacked")
    manifest = json.loads((folder / "manifest.json").read_bytes())
    assert manifest["user_config"]["workspace"]["type"] == "directory"
    assert manifest["server"]["mcp_config"]["env"]["QUOTH_WORKSPACE"] == "${user_config.workspace}"
    assert len(manifest["tools"]) == 9
    project = tomllib.loads((folder / "pyproject.toml").read_text())["project"]
    assert project["dependencies"] == metadata.requires("quoth")
    assert (folder / "quoth" / "prompts" / "tools.md").is_file()
    assert (folder / "LICENSE").is_file()

    env = {"QUOTH_MODELS": "off", "QUOTH_WORKSPACE": "", "QUOTH_LLM": ""}
    entry = {"command": sys.executable, "args": [str(folder / manifest["server"]["entry_point"])], "env": env}
    assert "9 tools" in probe.check(probe.start_of(clients.named("claude-desktop"), entry)).text


def test_an_installed_wheel_builds_the_same_bundle(machine, cached):
    where = [sys.executable, "-c", "import quoth; print(quoth.__file__)"]
    assert str(cached) in subprocess.check_output(where, env=os.environ | {"PYTHONPATH": str(cached)}, text=True)
    machine.quoth("bundle", "checkout.mcpb")
    machine.quoth("bundle", "wheel.mcpb", PYTHONPATH=cached)
    assert (machine.home / "wheel.mcpb").read_bytes() == (machine.home / "checkout.mcpb").read_bytes()


def test_a_bundle_never_replaces_another_kind_of_file(machine):
    notes = machine.write(machine.home / "notes.md", "mine")
    assert ".mcpb" in machine.quoth("bundle", notes, status=2)
    assert notes.read_text() == "mine"


def test_a_temporary_environment_is_never_written_into_a_config(machine, cached):
    said = machine.quoth("setup", "codex", "--hooks", "--dry-run", PYTHONPATH=cached)
    lasting = said.split("Would install a lasting copy of Quoth in ")[1].splitlines()[0]
    assert Path(lasting).is_relative_to(machine.home)
    assert lasting in next(line for line in said.splitlines() if line.startswith("Server: "))
    assert machine.files() == {}


def test_a_failed_installation_names_the_remedy_and_changes_no_config(machine, cached):
    said = machine.quoth("setup", "codex", status=1, PYTHONPATH=cached, UV=machine.home / "no-such-uv")
    assert 'uv tool install "git+https://example.invalid/quoth"' in said
    assert machine.files() == {}


def test_what_counts_as_temporary(machine, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "temp"))
    for name in ("CACHEDIR.TAG", "pyvenv.cfg"):
        machine.write(tmp_path / "project" / ".venv" / name, "")
    assert not launcher.is_temporary(tmp_path / "project" / ".venv" / "lib" / "quoth")
    assert launcher.is_temporary(tmp_path / "temp" / "venv")
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    assert not launcher.is_temporary(tmp_path / "temp" / "venv")
