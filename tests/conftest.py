"""Every test gets a scratch home, and no way to reach a provider or a download host."""

import os
from pathlib import Path

import pytest
from hypothesis import settings

from quoth import Memory

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

_INHERITED = ("QUOTH_", "OPENCLAW_", "RECALL_", "XDG_", "CODEX_", "CLAUDE_", "OLLAMA_", "ANTHROPIC_", "TIKTOKEN_")
_CREDENTIALS = ("_API_KEY", "_API_TOKEN", "GITHUB_TOKEN")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    folder = tmp_path / "home"
    folder.mkdir()
    for name in list(os.environ):
        if name.startswith(_INHERITED) or name.endswith(_CREDENTIALS):
            monkeypatch.delenv(name)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder))
    for name in ("APPDATA", "WIN_PD_OVERRIDE_APPDATA", "LOCALAPPDATA", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
        monkeypatch.setenv(name, str(folder / "AppData"))
    monkeypatch.setenv("QUOTH_MODELS", "off")
    monkeypatch.setenv("QUOTH_CACHE", str(tmp_path / "cache"))
    return folder


class Notes:
    """A workspace on disk, edited as its owner would."""

    def __init__(self, root: Path):
        self.root = root

    def write(self, path, content):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return file

    def append(self, path, text):
        with (self.root / path).open("ab") as file:
            file.write(text.encode())

    def read(self, path):
        return (self.root / path).read_bytes().decode()


@pytest.fixture
def notes(tmp_path, monkeypatch):
    root = (tmp_path / "workspace").resolve()
    root.mkdir()
    monkeypatch.setenv("QUOTH_WORKSPACE", str(root))
    return Notes(root)


@pytest.fixture
def memory(notes):
    return Memory()
