import json
import os
import subprocess
import sys
import tomllib

import json5
import pytest

from quoth import settings
from quoth.interfaces.setup import clients
from quoth.openclaw import dig


class Machine:
    """A scratch home, on which `quoth` runs as a process."""

    def __init__(self, home):
        self.home = home

    def quoth(self, *words, status=0, **variables):
        command = [sys.executable, "-m", "quoth", *map(str, words)]
        env = os.environ | {name: str(value) for name, value in variables.items()}
        done = subprocess.run(command, env=env, cwd=self.home, capture_output=True, encoding="utf-8", timeout=600)
        assert done.returncode == status, done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return done.stdout + done.stderr

    def write(self, path, content):
        path.parent.mkdir(parents=True, exist_ok=True)
        text = json.dumps(content, indent=2) + "\n" if isinstance(content, dict) else content
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    def config(self, client):
        return clients.named(client).config

    def hooks(self, client):
        return json.loads(clients.named(client).hooks.read_bytes()).get("hooks", {})

    def entry(self, client):
        found = clients.named(client)
        parse = tomllib.loads if client == "codex" else json5.loads
        return dig(parse(found.config.read_text(encoding="utf-8")), *found.servers, "quoth")

    @property
    def settings_file(self):
        return settings.config_folder() / "config.toml"

    def pinned(self):
        return tomllib.loads(self.settings_file.read_text(encoding="utf-8"))

    def files(self):
        return {path: path.is_file() and path.read_bytes() for path in self.home.rglob("*")}


@pytest.fixture
def machine(home, tmp_path, monkeypatch):
    # So that a checkout in the temporary folder is no temporary environment, wherever pytest keeps its files.
    (tmp_path / "temp").mkdir()
    for name in ("TMPDIR", "TEMP", "TMP"):
        monkeypatch.setenv(name, str(tmp_path / "temp"))
    return Machine(home.resolve())
