"""Real clients, from scratch homes and on loopback only. QUOTH_TEST_CLIENTS=1 runs those that are on PATH."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx
import pytest
from codex_rig import CONFIG, Model, app_server, calls, says

from quoth.interfaces.setup import clients, probe
from quoth.interfaces.tools import TOOLS

pytestmark = [
    pytest.mark.opt_in,
    pytest.mark.skipif(os.environ.get("QUOTH_TEST_CLIENTS") != "1", reason="set QUOTH_TEST_CLIENTS=1"),
]
REPOSITORY = Path(__file__).parents[2]
STATEMENT = "Billing runs on Postgres 17."


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not on PATH")


def run(*command, cwd=None):
    options = {"stdin": subprocess.DEVNULL, "capture_output": True, "encoding": "utf-8", "timeout": 300}
    done = subprocess.run(list(map(str, command)), cwd=cwd or Path.home(), **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(autouse=True)
def model(monkeypatch):
    with Model() as server:
        for name in ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"):
            monkeypatch.setenv(name, server.url)
            monkeypatch.setenv(name.lower(), server.url)
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.setenv(name, "127.0.0.1,localhost")
        for name in ("NODE_USE_ENV_PROXY", "DO_NOT_TRACK", "OPENCLAW_NO_AUTO_UPDATE", "NO_COLOR", "UV_OFFLINE"):
            monkeypatch.setenv(name, "1")
        yield server
        server.shutdown()
    assert server.refused == []


@pytest.fixture
def codex(machine, model, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(machine.home / ".codex"))
    machine.write(machine.config("codex"), CONFIG.format(url=model.url))
    return program("codex")


def test_codex_stores_and_recalls(machine, model, codex):
    machine.quoth("setup", "codex")
    model.turns = [calls("store_decision", statement=STATEMENT, reason="It has LISTEN/NOTIFY."), says("Noted.")]
    run(codex, "exec", "--skip-git-repo-check", "Remember our database.")
    assert "store_decision" in json.dumps(model.requests[0])
    assert STATEMENT in (machine.home / ".quoth" / "workspace" / "MEMORY.md").read_text()

    model.turns = [calls("recall", query="What does billing run on?"), says("Postgres.")]
    run(codex, "exec", "--skip-git-repo-check", "Which database?")
    assert re.search(rf"\d+: {STATEMENT}", json.dumps(model.requests[-1]["input"]))


def wait_for(digests):
    """The hook leaves the digest to a process in the background."""
    for _ in range(600):
        if text := "".join(path.read_text(encoding="utf-8") for path in digests.rglob("*.md")):
            return text
        time.sleep(0.1)
    return ""


def test_codex_runs_the_hooks(machine, model, codex):
    workspace = machine.home / ".quoth" / "workspace"
    machine.write(workspace / "memory" / "2026-03-05.md", "## Invoices\n\n- The invoice worker listens on port 7741.\n")
    machine.quoth("setup", "codex", "--hooks")
    with app_server(codex, machine.home) as ask:  # what a person does with `/hooks`
        hooks = ask("hooks/list", cwds=[str(machine.home)])["data"][0]["hooks"]
        trust = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in hooks}
        ask("config/value/write", keyPath="hooks.state", value=trust, mergeStrategy="upsert")
    assert len(hooks) == 3
    assert "set up already" in machine.quoth("setup", "codex", "--hooks")

    model.turns = [says("It listens on 7741. We decided to move the invoice worker to port 8852 on Monday.")]
    run(codex, "exec", "--skip-git-repo-check", "Which port does the invoice worker listen on? I prefer even ports.")
    sent = json.dumps(model.requests[0]["input"])
    assert re.search(r"<relevant-memories>.*listens on port 7741\.", sent)
    digest = wait_for(workspace / "memory" / "session-digests")
    assert "I prefer even ports." in digest
    assert "port 8852" in digest
    assert "relevant-memories" not in digest


def test_openclaws_probe_lists_the_tools(machine, monkeypatch):
    openclaw = program("openclaw")
    monkeypatch.setenv("OPENCLAW_STATE_DIR", str(machine.home / "state"))
    config = "{ // mine\n update: {checkOnStart: false}, telemetry: {enabled: false}, mcp: {$include: 'm.json5'},\n}"
    machine.write(machine.home / "state" / "m.json5", "{\n  servers: {}, // none yet\n}\n")
    machine.write(machine.config("openclaw"), config)
    machine.quoth("setup", "openclaw")
    probed = json.loads(run(openclaw, "mcp", "probe", "quoth", "--json"))
    assert set(probed["tools"]) >= {f"quoth__{tool.name}" for tool in TOOLS}  # it adds its own, for resources


def test_mcpb_accepts_the_bundle_and_its_server_starts(machine, tmp_path):
    mcpb, uv, folder = program("mcpb"), program("uv"), tmp_path / "unpacked"
    machine.quoth("bundle", "quoth.mcpb")
    run(mcpb, "unpack", "quoth.mcpb", folder)
    assert "passes" in run(mcpb, "validate", folder / "manifest.json")

    config = json.loads((folder / "manifest.json").read_bytes())["server"]["mcp_config"]
    env = dict.fromkeys(config["env"], "") | {"QUOTH_WORKSPACE": str(machine.home), "QUOTH_MODELS": "off"}
    env |= {"UV_PROJECT_ENVIRONMENT": sys.prefix, "UV_NO_SYNC": "1"}  # in place of downloading the dependencies
    entry = {"command": uv, "args": [word.replace("${__dirname}", str(folder)) for word in config["args"]], "env": env}
    assert "9 tools" in probe.check(probe.start_of(clients.named("claude-code"), entry)).text


def test_the_inspector_calls_every_tool(machine):
    inspector = program("mcp-inspector")
    machine.quoth("setup", "cursor")
    called = set()

    def call(tool, **arguments):
        server = ("--config", machine.config("cursor"), "--server", "quoth")
        pairs = (word for name, value in arguments.items() for word in ("--tool-arg", f"{name}={value}"))
        result = json.loads(run(inspector, "--cli", *server, "--method", "tools/call", "--tool-name", tool, *pairs))
        assert not result.get("isError"), result
        called.add(tool)
        return result["content"][0]["text"]

    stored = re.match(r"Stored (\S+)", call("store_decision", statement=STATEMENT, reason="It has LISTEN/NOTIFY."))[1]
    assert "memory/" in call("write_daily_log", text="Priced a managed database.")
    for tool in ("recall", "recall_quick", "recall_deep"):
        assert STATEMENT in call(tool, query="What does billing run on?")
    assert STATEMENT in call("memory_search", query="billing", limit=2)
    assert STATEMENT in call("memory_get", id=stored)
    assert STATEMENT in call("memory_overview")
    assert stored in call("memory_forget", target=stored)
    assert called == {tool.name for tool in TOOLS}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return str(server.getsockname()[1])


def end_tree(process):
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/T", "/F", "/PID", str(process.pid)], capture_output=True)
    else:
        os.killpg(process.pid, signal.SIGTERM)


def test_mcp_dev_starts_the_inspector(machine):
    program("npx")
    # `mcp dev` runs npx, which asks the registry about any package that the current project has not installed.
    installed = Path(program("mcp-inspector")).parent
    modules = installed / "node_modules" if sys.platform == "win32" else installed.parent / "lib" / "node_modules"
    package = modules / "@modelcontextprotocol" / "inspector"
    local = machine.home / "node_modules"
    (local / "@modelcontextprotocol").mkdir(parents=True)
    (local / package.relative_to(modules)).symlink_to(package, target_is_directory=True)
    (local / ".bin").symlink_to(installed, target_is_directory=True)
    env = os.environ | {"npm_config_offline": "true"}
    env |= {"npm_config_update_notifier": "false", "HOST": "127.0.0.1", "MCP_AUTO_OPEN_ENABLED": "false"}
    env |= {name: free_port() for name in ("CLIENT_PORT", "MCP_SANDBOX_PORT", "MCP_APP_ORIGIN_PORT")}
    command = [shutil.which("mcp", path=Path(sys.executable).parent), "dev", REPOSITORY / "server.py"]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    address, said = f"http://127.0.0.1:{env['CLIENT_PORT']}", ""
    with subprocess.Popen(command, cwd=machine.home, env=env, start_new_session=True, **pipes) as process:
        try:
            while address not in said and (line := process.stdout.readline()):
                said += line.decode()
            assert address in said
            assert "MCP Inspector" in httpx.get(address, trust_env=False, timeout=60).text
        finally:
            end_tree(process)
