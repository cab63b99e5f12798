"""`quoth setup`, as a process. Every run but a dry one also starts the real server."""

import json
import os
import shlex
import sys
from pathlib import Path

import pytest

from quoth.interfaces.cli_setup import CLIENTS
from quoth.interfaces.setup import clients, hook_entries, probe

OTHER = {"command": "other", "env": {"TOKEN": "theirs-alone"}}
THEIR_HOOK = {"matcher": "", "hooks": [{"type": "command", "command": "notify --about quoth"}]}
BEFORE = {
    "claude-desktop": json.dumps({"mcpServers": {"other": OTHER}, "theme": "dark"}, indent=2),
    "claude-code": json.dumps({"projects": {"/p": {"mcpServers": {"quoth": {}}}}, "mcpServers": {}}, indent=2),
    "codex": '# mine\nmodel = "x"\n\n[mcp_servers.other]\ncommand = "other"  # stays\n\n# looks\n[tui]\ntheme = "a"\n',
    "cursor": '{\n\t// mine\n\t"mcpServers": {\n\t\t"other": {"command": "other"} // stays\n\t}\n}\n',
    "openclaw": "{ // mine\n  mcp: {\n    servers: {\n      other: { command: 'other', },\n    },\n  },\n}\n",
}


def commands(hooks):
    return {event: [hook["command"] for group in groups for hook in group["hooks"]] for event, groups in hooks.items()}


@pytest.mark.parametrize("client", CLIENTS)
def test_it_adds_an_entry_once_and_takes_it_out_again(machine, client):
    config = machine.write(machine.config(client), BEFORE[client])
    untouched, workspace = machine.files(), machine.home / ".quoth" / "workspace"

    assert f"Would change {config}" in machine.quoth("setup", client, "--dry-run")
    assert machine.files() == untouched

    said = machine.quoth("setup", client)
    assert "listed 9 tools and answered `memory_overview`" in said
    assert f"Memory is in {workspace}. No LLM reads it." in said
    assert "theirs-alone" not in said
    assert machine.pinned() == {"workspace": str(workspace)}
    assert Path(machine.entry(client)["command"]).is_absolute()
    assert config.with_name(f"{config.name}.quoth-1.bak").read_bytes() == untouched[config]

    set_up = machine.files()
    assert "set up already" in machine.quoth("setup", client)
    assert machine.files() == set_up

    machine.quoth("setup", client, "--remove")
    assert config.read_bytes() == untouched[config]
    assert workspace.is_dir()
    assert "nothing was changed" in machine.quoth("setup", client, "--remove")


def test_codex_waits_for_the_server_and_finds_the_settings_it_would_filter_out(machine, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(machine.home / "elsewhere"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(machine.home / "settings"))
    said = machine.quoth("setup", "codex", QUOTH_PROJECT="shop")
    entry = machine.entry("codex")
    assert machine.config("codex") == machine.home / "elsewhere" / "config.toml"
    assert entry["required"] is True
    assert entry["env"]["XDG_CONFIG_HOME"] == str(machine.home / "settings")
    assert "Codex will not see this shell's QUOTH_PROJECT" in said


def test_the_workspace_is_pinned_for_all_and_a_move_is_announced(machine):
    first, second = machine.home / "Zoë's notes", machine.home / "second"
    first.mkdir()
    second.mkdir()
    machine.write(machine.settings_file, '# mine\nproject = "shop"\n')
    machine.quoth("setup", "cursor", "--workspace", first.name)
    assert machine.settings_file.read_text(encoding="utf-8").startswith('# mine\nproject = "shop"\nworkspace = ')
    assert f"Memory is in {first}." in machine.quoth("setup", "codex", "--dry-run")
    assert f"workspace = {second} (was {first})" in machine.quoth("setup", "codex", "-w", second, "--dry-run")
    assert list(first.iterdir()) == []


def test_a_pin_keeps_its_spelling(machine):
    (machine.home / "notes").mkdir()
    machine.write(machine.settings_file, 'workspace = "~/notes"\n')
    assert str(machine.settings_file) not in machine.quoth("setup", "cursor", "--dry-run")


def test_shared_access_belongs_to_one_client_and_its_hooks(machine):
    machine.quoth("setup", "codex", "--hooks")
    assert "listed 7 tools" in machine.quoth("setup", "codex", "--access", "shared")
    assert all(found[0].endswith(" hook --access shared") for found in commands(machine.hooks("codex")).values())
    assert "access" not in machine.pinned()
    assert "Access is shared" not in machine.quoth("setup", "cursor", "--dry-run")
    assert "Access is shared" in machine.quoth("setup", "codex", "--dry-run", QUOTH_ACCESS="owner")

    assert "listed 9 tools" in machine.quoth("setup", "codex", "--access", "owner")
    assert all(found[0].endswith(" hook") for found in commands(machine.hooks("codex")).values())


def test_hooks_join_the_others_and_leave_without_them(machine):
    file = machine.write(clients.named("claude-code").hooks, {"model": "x", "hooks": {"Stop": [THEIR_HOOK]}})
    before = file.read_bytes()
    machine.quoth("setup", "claude-code", "--hooks")
    line = commands(machine.hooks("claude-code"))["PreCompact"][0]
    ours = {event: [line] for event in ("SessionStart", "UserPromptSubmit", "PreCompact")}
    assert commands(machine.hooks("claude-code")) == ours | {"Stop": ["notify --about quoth", line]}
    assert Path(shlex.split(line)[0]).is_file()
    assert "Would" not in machine.quoth("setup", "claude-code", "--hooks", "--dry-run")
    machine.quoth("setup", "claude-code", "--remove")
    assert file.read_bytes() == before


def test_a_hook_command_is_quoted_for_the_shell_that_runs_it():
    words = ["C:/Users/O'Neil B/quoth.exe", "hook"]
    assert shlex.split(hook_entries.command_line(words, for_powershell=False)) == words
    assert hook_entries.command_line(words, for_powershell=True) == "& 'C:/Users/O''Neil B/quoth.exe' hook"
    assert hook_entries.command_line(["C:/quoth.exe", "hook"], for_powershell=True) == "C:/quoth.exe hook"


def test_the_llm_is_shared_with_its_address_and_no_key_is_copied(machine):
    key, url = "made-up-key-0123456789", "http://127.0.0.1:9/v1"
    said = machine.quoth("setup", "codex", "--llm", "openai/big", OPENAI_API_KEY=key, QUOTH_LLM_BASE_URL=url)
    assert "Recall sends parts of it to openai/big at 127.0.0.1:9" in said
    assert (machine.pinned()["llm"], machine.pinned()["llm_base_url"]) == ("openai/big", url)
    assert "OPENAI_API_KEY" in machine.entry("codex")["env_vars"]
    assert not any(key.encode() in data for data in (said.encode(), *filter(None, machine.files().values())))


@pytest.mark.parametrize(("client", "sees_key"), [("claude-desktop", False), ("claude-code", True), ("codex", True)])
def test_it_says_what_the_clients_server_will_do_rather_than_what_this_shell_would(machine, client, sees_key):
    said = machine.quoth("setup", client, "--llm", "openai/big", "--dry-run", OPENAI_API_KEY="made-up")
    assert ("Recall sends parts of it to openai/big" in said) == sees_key
    assert ("`llm_api_key`" in said) != sees_key


def test_it_says_when_hooks_would_use_an_llm_that_the_server_does_not(machine):
    said = machine.quoth("setup", "codex", "--hooks", "--dry-run", QUOTH_LLM="ollama/small")
    assert "No LLM reads it." in said
    assert "hooks send conversations to ollama/small" in said


def test_openclaws_workspace_and_model_are_found_from_its_state_folder(machine, monkeypatch):
    state = machine.home / "state"
    monkeypatch.setenv("OPENCLAW_STATE_DIR", str(state))
    (state / "workspace").mkdir(parents=True)
    machine.write(state / "openclaw.json", "{agents: {defaults: {model: 'ollama/small'}}}")
    said = machine.quoth("setup", "openclaw")
    assert f"Memory is in {state / 'workspace'}. Recall sends parts of it to ollama/small" in said
    assert machine.entry("openclaw")["env"]["OPENCLAW_STATE_DIR"] == str(state)


def test_an_entry_made_by_hand_keeps_its_workspace_and_options(machine):
    own, common = machine.home / "own", machine.home / "common"
    own.mkdir()
    common.mkdir()
    arguments = ["run", "quoth", "serve", "--read-only", "-w", str(own)]
    entry = {"command": "uv", "args": arguments, "env": {"QUOTH_LLM": "auto"}, "timeout": 5}
    machine.write(machine.config("claude-code"), {"mcpServers": {"quoth": entry}})

    assert f"Memory is in {own}." in machine.quoth("setup", "claude-code", "--hooks")
    assert machine.entry("claude-code")["args"][-2:] == ["serve", "--read-only"]
    assert machine.entry("claude-code")["timeout"] == 5
    assert Path(shlex.split(commands(machine.hooks("claude-code"))["Stop"][0])[-1]) == own
    assert not machine.settings_file.exists()

    assert f"Memory is in {common}." in machine.quoth("setup", "claude-code", "-w", common, "--llm", "off")
    assert not {"QUOTH_WORKSPACE", "QUOTH_LLM"} & set(machine.entry("claude-code")["env"])
    assert commands(machine.hooks("claude-code"))["Stop"][0].endswith(" hook")


def test_an_included_section_is_edited_in_its_own_file(machine):
    config = machine.write(machine.config("openclaw"), "{mcp: {$include: './mcp.json5'}}")
    included = machine.write(config.with_name("mcp.json5"), "// servers\n{servers: {a: {command: 'a'}}}")
    machine.quoth("setup", "openclaw")
    assert config.read_text() == "{mcp: {$include: './mcp.json5'}}"
    assert '"quoth"' in included.read_text()
    machine.write(config, "{mcp: {$include: ['./mcp.json5'], servers: {b: {command: 'b'}}}}")
    machine.quoth("setup", "openclaw", "--remove")
    assert included.read_text() == "// servers\n{servers: {a: {command: 'a'}}}"


@pytest.mark.parametrize(
    ("client", "file", "content", "cause"),
    [
        ("claude-desktop", "config", '{"mcpServers": {},}', "no trailing commas"),
        ("claude-code", "config", "[]", "holds no object"),
        ("claude-code", "hooks", '{"hooks": {"Stop": {}}}', "`hooks.Stop`"),
        ("codex", "config", "[mcp_servers\n", "not valid TOML"),
        ("codex", "hooks", "{", "not valid JSON"),
        ("cursor", "config", '{"mcpServers": []}', "`mcpServers`"),
        ("cursor", "config", '{"mcpServers": {"quoth": {"url": "http://127.0.0.1:9"}}}', "remote server"),
        ("openclaw", "config", "{mcp: {$include: 'missing.json5'}}", "missing.json5"),
    ],
)
def test_one_bad_file_stops_every_change(machine, client, file, content, cause):
    found = clients.named(client)
    machine.write(getattr(found, file), content)
    before = machine.files()
    assert cause in machine.quoth("setup", client, *(["--hooks"] if found.hooks else []), status=1)
    assert machine.files() == before


@pytest.mark.parametrize(
    ("words", "status", "remedy"),
    [
        (["cursor", "--hooks"], 2, "without --hooks"),
        (["codex", "--remove", "--llm", "off"], 2, "Run one, then the other"),
        (["codex", "--workspace", "missing"], 1, "quoth init"),
        (["emacs"], 2, "claude-desktop"),
    ],
)
def test_a_wrong_request_changes_nothing(machine, words, status, remedy):
    assert remedy in machine.quoth("setup", *words, status=status)
    assert machine.files() == {}


def test_a_read_only_config_is_refused(machine):
    machine.write(machine.config("cursor"), "{}").chmod(0o444)
    before = machine.files()
    assert "read-only" in machine.quoth("setup", "cursor", status=1)
    assert machine.files() == before


def test_a_server_that_does_not_start_fails_the_set_up(machine):
    machine.write(machine.config("cursor"), {"mcpServers": {"quoth": {"args": ["serve", "--no-such-option"]}}})
    said = machine.quoth("setup", "cursor", status=1)
    assert "No such option" in said
    assert "quoth setup cursor --remove" in said


def test_a_missing_program_is_reported(machine):
    start = probe.start_of(clients.named("cursor"), {"command": str(machine.home / "gone"), "args": []})
    assert not probe.check(start).ok


@pytest.mark.skipif(sys.platform == "win32", reason="Windows programs always get a PATH")
def test_claude_desktop_starts_servers_in_the_root_folder_without_a_path(machine, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up")
    start = probe.start_of(clients.named("claude-desktop"), {"command": "x", "args": []})
    assert (start.cwd, start.env["PATH"], "OPENAI_API_KEY" in start.env) == (Path("/"), "", False)


def test_claude_desktops_folder_on_each_system(machine):
    assert clients.desktop_folder("darwin") == machine.home / "Library/Application Support/Claude"
    assert clients.desktop_folder("win32") == Path(os.environ["APPDATA"], "Claude")
    store = Path(os.environ["LOCALAPPDATA"], "Packages/Claude_abc123/LocalCache/Roaming/Claude")
    store.mkdir(parents=True)
    assert clients.desktop_folder("win32") == store
