"""Which workspace is used, and where each setting comes from."""

import json

import pytest
from support import posix_only, snapshot

from quoth import Memory, SettingsError, settings


def write_config(content):
    settings.config_folder().mkdir(parents=True, exist_ok=True)
    (settings.config_folder() / "config.toml").write_bytes(content if isinstance(content, bytes) else content.encode())


def test_a_flag_beats_the_environment_which_beats_the_file(monkeypatch):
    write_config('project = "file"')
    assert settings.load().project == "file"
    monkeypatch.setenv("QUOTH_PROJECT", "")
    assert settings.load(project="").project == "file"
    monkeypatch.setenv("QUOTH_PROJECT", "environment")
    assert settings.load().project == "environment"
    assert settings.load(project="flag").project == "flag"


def test_the_workspace_is_chosen_in_the_documented_order(home, monkeypatch):
    home = home.resolve()
    assert settings.load().workspace == home / ".quoth/workspace"
    for folder in (".openclaw/workspace", ".quoth/workspace"):
        (home / folder).mkdir(parents=True)
        assert settings.load().workspace == home / folder
    write_config('workspace = "~/configured"')
    assert settings.load().workspace == home / "configured"
    for variable in ("OPENCLAW_WORKSPACE", "RECALL_WORKSPACE", "QUOTH_WORKSPACE"):
        monkeypatch.setenv(variable, str(home / variable))
        assert settings.load().workspace == home / variable


def test_the_default_workspace_is_made_by_the_first_write_and_is_never_the_working_directory(home, monkeypatch):
    (home / "MEMORY.md").write_bytes(b"The kiln is electric")
    monkeypatch.chdir(home)
    memory = Memory()
    assert memory.recall_deep("kiln").outcome == "none"
    assert memory.overview().blocks == ()
    assert not (home / ".quoth").exists()
    assert (home / ".quoth/workspace" / memory.log("Hello").path).is_file()


def test_a_tilde_is_expanded_without_a_shell(home):
    (home / "notes").mkdir()
    assert (home / "notes" / Memory("~/notes").log("Hello").path).is_file()


@pytest.mark.parametrize(
    ("given", "complaint"),
    [pytest.param(r"C:\Users\Ann\ws", "a Windows path", marks=posix_only), ("~/ntoes", "ntoes.*quoth init")],
)
def test_a_wrong_workspace_is_refused_by_name_and_nothing_is_created(home, tmp_path, monkeypatch, given, complaint):
    monkeypatch.chdir(home)
    monkeypatch.setenv("QUOTH_WORKSPACE", given)
    with pytest.raises(SettingsError, match=complaint):
        Memory().log("Hello")
    assert list(tmp_path.rglob("*")) == [home]


def test_a_workspace_that_vanishes_is_an_error_and_is_not_made_again(memory, notes):
    notes.root.rmdir()
    for operation in (memory.recall, memory.log, memory.get, memory.forget):
        with pytest.raises(SettingsError, match="is not a folder"):
            operation("x")
    assert not notes.root.exists()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_the_file_is_read_however_it_was_saved(home, encoding):
    write_config('project = "café"\r\nextra_dirs = ["~/a", "~/b"]\r\n'.encode(encoding))
    loaded = settings.load()
    assert (loaded.project, loaded.extra_dirs) == ("café", (home.resolve() / "a", home.resolve() / "b"))


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("workspace = ", r"Cannot read .*config\.toml"),
        ('worksapce = "x"', "unknown settings: worksapce"),
        ('access = "root"', "use one of: owner, shared"),
    ],
)
def test_a_wrong_file_is_refused(content, complaint):
    write_config(content)
    with pytest.raises(SettingsError, match=complaint):
        Memory()


def test_openclaws_time_zone_applies_to_its_own_workspace_only(home, tmp_path, clock):
    (home / ".openclaw/workspace").mkdir(parents=True)
    config = {"agents": {"defaults": {"userTimezone": "Asia/Shanghai"}}}
    (home / ".openclaw/openclaw.json").write_text(json.dumps(config))
    clock.set("2026-03-11T19:00")
    assert Memory(llm="off").log("Hello").path == "memory/2026-03-12.md"
    assert Memory(tmp_path).log("Hello").path == "memory/2026-03-11.md"


@posix_only
def test_the_index_is_outside_the_workspace_and_for_its_owner_only(memory, notes, tmp_path):
    notes.write("memory/a.md", "The kiln is electric")
    memory.index()
    assert list(snapshot(notes.root)) == ["memory/a.md"]
    assert {folder.stat().st_mode & 0o077 for folder in (tmp_path / "cache").iterdir()} == {0}
