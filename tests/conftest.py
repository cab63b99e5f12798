"""Every test gets a scratch home, and no way to reach a provider or a download host."""

import os
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from hypothesis import settings
from provider import KEY, MODELS, Provider

from quoth import Memory

pytest.register_assert_rewrite("support")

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
    monkeypatch.setenv("TZ", "UTC")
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


class _AlwaysIndexed(Memory):
    """A small workspace is searched passage by passage; this one goes through the keyword index."""

    def recall(self, *arguments, **options):
        self.index()
        return super().recall(*arguments, **options)

    def recall_quick(self, *arguments, **options):
        self.index()
        return super().recall_quick(*arguments, **options)

    def search(self, *arguments, **options):
        self.index()
        return super().search(*arguments, **options)


@pytest.fixture
def memory(notes, request):
    return _AlwaysIndexed() if getattr(request, "param", "") == "indexed" else Memory()


@pytest.fixture
def llm(monkeypatch):
    provider = Provider()
    monkeypatch.setenv("QUOTH_LLM", MODELS["chat"])
    monkeypatch.setenv("QUOTH_LLM_BASE_URL", provider.url)
    monkeypatch.setenv("QUOTH_LLM_API_KEY", KEY)
    yield provider
    provider.close()


class Clock:
    """Starts on Wednesday 11 March 2026, and moves a millisecond each time it is read."""

    def __init__(self):
        self.set("2026-03-11T12:00")

    def set(self, moment):
        self.moment = datetime.fromisoformat(f"{moment}+00:00" if "T" in moment else f"{moment}T12:00+00:00")

    def advance(self, **amount):
        self.moment += timedelta(**amount)


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()

    class Stopped(datetime):
        @classmethod
        def now(cls, tz=None):
            clock.advance(milliseconds=1)
            return clock.moment.astimezone(tz)

    monkeypatch.setattr("quoth.settings.datetime", Stopped)
    return clock


@pytest.fixture
def anyio_backend():
    return "asyncio"
