"""The HTTP server, as a process on a loopback port. Starting one is slow, so each test asks it many things."""

import json
import re
import signal
import socket
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from mcp import Client
from over_http import JSON_RPC, bearer, post, rpc, tools, use
from support import posix_only, read_entries, run_quoth, snapshot

from quoth.interfaces import guard, keys
from quoth.settings import config_folder

LOG = "# 2026-03-05\n\n## Kiln [public]\n- The kiln is booked.\n\n## Money\n- The kiln cost a zebra.\n"
WRITERS = {"store_decision", "write_daily_log", "memory_forget"}
ROUTES = ("/health", "/recall?q=kiln", "/mcp", "/elsewhere")


@pytest.fixture(autouse=True)
def log(notes):
    notes.write("memory/2026-03-05.md", LOG)


def recall(client, headers, query="kiln", **more):
    return client.get("/recall", params={"q": query, **more}, headers=headers)


def expired_key(workspace):
    record, token = keys.create(workspace, "owner", "1h")
    file = config_folder() / "keys.json"
    records = json.loads(file.read_text())
    next(key for key in records["keys"] if key["id"] == record.id)["expires"] = "2020-01-01T00:00:00+00:00"
    file.write_text(json.dumps(records))
    return token


def test_a_key_decides_what_a_caller_may_do(serve, notes):
    client = serve()
    owner, shared, revoked = bearer(notes.root), bearer(notes.root, "shared"), bearer(notes.root)
    assert client.get("/health").json() == {"status": "ok"}

    assert "zebra" in recall(client, owner).text
    for headers in ({}, shared):
        reply = recall(client, headers, limit=5).json()
        assert {block["path"] for block in reply["blocks"]} == {"memory/2026-03-05.md"}
        assert "is booked" in reply["text"]
        assert "zebra" not in json.dumps(reply) + use(client, headers, "memory_get", path="memory/2026-03-05.md")
        assert recall(client, headers, "zebra").json() == recall(client, headers, "giraffe").json()
        assert recall(client, headers, "zebra", access="owner").status_code == 400

    assert [tools(client, headers) & WRITERS for headers in ({}, shared, owner)] == [
        set(),
        {"write_daily_log"},
        WRITERS,
    ]
    before = snapshot(notes.root)
    assert "no tool" in use(client, {}, "write_daily_log", text="Hello")
    assert "no tool" in use(client, shared, "store_decision", statement="Hello", type="fact")
    assert snapshot(notes.root) == before
    assert use(client, shared, "write_daily_log", text="Cobalt runs").startswith("Logged")
    assert "untrusted" in recall(client, owner, "cobalt").json()["text"]

    assert recall(client, revoked).status_code == 200
    keys.revoke(revoked["Authorization"].split()[1])
    token = owner["Authorization"].split()[1]
    stored_hash = keys.find(token).sha256
    wrong = ["Bearer", f"Bearer {token[:-1]}", f"Basic {token}", f"Bearer {stored_hash}", "Bearer é".encode()]
    refusals = set()
    for header in (*wrong, revoked["Authorization"], f"Bearer {expired_key(notes.root)}"):
        headers = {"Authorization": header}
        for response in (recall(client, headers), post(client, headers, "tools/list")):
            refusals.add((response.status_code, response.headers["www-authenticate"], response.text))
    assert [refusal[:2] for refusal in refusals] == [(401, "Bearer")]

    (config_folder() / "keys.json").write_text("{")
    broken = recall(client, owner)
    assert (broken.status_code, "keys.json" in broken.text) == (503, False)


def test_a_key_reaches_its_own_workspace_and_no_other(serve, notes, tmp_path, monkeypatch):
    other, extra = tmp_path.resolve() / "other", tmp_path / "extra"
    for file, text in (
        (other / "memory" / "walrus.md", "- A walrus by the kiln\n"),
        (extra / "a.md", "- kiln zebra\n"),
    ):
        file.parent.mkdir(parents=True)
        file.write_text(text)
    monkeypatch.setenv("QUOTH_EXTRA_DIRS", str(extra))
    monkeypatch.setenv("QUOTH_PROJECT", "zebra")
    client, ours, theirs = serve(), bearer(notes.root), bearer(other)

    assert "@extra/a.md" in recall(client, ours).text
    assert "walrus" not in recall(client, ours, scope="all").text
    assert "walrus" in (found := recall(client, theirs, scope="all").text)
    assert "zebra" not in found
    before = snapshot(notes.root)
    use(client, theirs, "store_decision", statement="Tusks are long", type="fact")
    assert "zebra" not in (other / "MEMORY.md").read_text()
    assert snapshot(notes.root) == before

    log = "memory/2026-03-05.md"
    escapes = [f"../workspace/{log}", f"memory/../../workspace/{log}", f"..\\workspace\\{log}", "@extra/a.md"]
    escapes += [f"%2e%2e/workspace/{log}", f"..%2Fworkspace%2F{log}", str(notes.root / log), log, "a\0.md"]
    for path in escapes:
        got = rpc(client, theirs, "tools/call", name="memory_get", arguments={"path": path})
        read = rpc(client, theirs, "resources/read", uri=f"memory://files/{path}")
        assert got["isError"] and "contents" not in read, path
        assert "zebra" not in json.dumps([got, read])

    gone = tmp_path.resolve() / "gone"
    lost = recall(client, bearer(gone, "shared"))
    assert (lost.status_code, "gone" in lost.text, gone.exists()) == (503, False, False)


def test_hosts_origins_bodies_and_arguments_are_checked(serve, notes):
    client, owner = serve("--allow-host", "memory.example"), bearer(notes.root)
    strangers = [{"Host": host} for host in ("evil.example", "localhost.evil.example", "127.0.0.1@evil.example", "")]
    strangers += [{"Origin": origin} for origin in ("https://evil.example", "null", "http://localhost.evil.example")]
    for headers in strangers:
        assert {client.get(route, headers=owner | headers).status_code for route in ROUTES} == {403}, headers
        assert post(client, owner | headers, "tools/list").status_code == 403
    for headers in (
        {"Host": "localhost:1"},
        {"Host": "[::1]"},
        {"Host": "Memory.Example"},
        {"Origin": "http://localhost"},
    ):
        assert recall(client, headers).status_code == post(client, headers, "tools/list").status_code == 200

    before = snapshot(notes.root)
    call = {"name": "write_daily_log", "arguments": {"text": "Hello"}}
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}).encode()
    body += b" " * guard.MAX_BODY_BYTES
    for content in (body, iter([body[:1000], body[1000:]])):  # with a length, and in chunks
        assert client.post("/mcp", content=content, headers=JSON_RPC | owner).status_code == 413
    assert client.post("/mcp", content=b"{", headers=JSON_RPC | owner).status_code == 400
    assert snapshot(notes.root) == before

    for query in ("", "q=", "q=kiln&limit=0", "q=kiln&limit=many", "q=kiln&scope=moon", "q=" + "a" * 10_001):
        response = client.get(f"/recall?{query}")
        assert (response.status_code, list(response.json())) == (400, ["error"]), query
    assert len(recall(client, owner, limit=1).json()["blocks"]) == 1
    assert [client.post("/recall").status_code, client.get("/memory/2026-03-05.md").status_code] == [405, 404]


def test_beyond_loopback_every_call_needs_a_key_and_each_key_has_its_rate(serve, notes):
    client = serve("--host", "0.0.0.0", "--rate-limit", "3", "--read-only", "--access", "shared")
    hasty, calm = bearer(notes.root), bearer(notes.root)
    assert recall(client, {}).status_code == post(client, {}, "tools/list").status_code == 401

    assert recall(client, hasty).status_code == 200
    limited = next(response for _ in range(20) if (response := recall(client, hasty)).status_code != 200)
    assert limited.status_code == 429
    assert 1 <= int(limited.headers["retry-after"]) <= 20
    assert 429 in {recall(client, {"Authorization": "Bearer guess"}).status_code for _ in range(10)}
    assert client.get("/health").status_code == 200

    assert not tools(client, calm) & WRITERS
    assert "zebra" not in recall(client, calm).raise_for_status().text  # no key outranks the server's own access


def test_sixteen_clients_lose_nothing(serve, notes):
    url, owner = serve().base_url, bearer(notes.root)

    def work(number):
        with httpx.Client(base_url=url, trust_env=False, timeout=120, verify=False) as client:
            for turn in range(2):
                word = f"w{number}x{turn}q"
                assert use(client, owner, "store_decision", statement=f"Fact {word}", type="fact").startswith("Stored")
                assert use(client, owner, "write_daily_log", text=f"Log {word}", date="2026-03-05").startswith("Logged")
                found = recall(client, owner, word).json()["text"]
                assert f"Fact {word}" in found and f"Log {word}" in found

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(work, range(16)))
    words = sorted(f"w{number}x{turn}q" for number in range(16) for turn in range(2))
    entries, log = read_entries(notes), notes.read("memory/2026-03-05.md")
    assert sorted(entry.statement.split()[1] for entry in entries) == words
    assert len({entry.id for entry in entries}) == len(words)
    assert log.startswith(LOG)
    assert sorted(re.findall(r"^Log (\w+)$", log, re.M)) == words


@posix_only
@pytest.mark.anyio
async def test_the_sdks_client_is_served_and_an_interrupt_ends_the_server_quietly(serve):
    server = serve()
    for mode in ("auto", "legacy"):
        async with Client(str(server.base_url.join("/mcp")), mode=mode) as client:
            text = (await client.call_tool("recall", {"query": "kiln"})).content[0].text
            assert "is booked" in text and "zebra" not in text
    server.process.send_signal(signal.SIGINT)
    log = server.process.communicate(timeout=60)[1]
    assert "Traceback" not in log and "kiln" not in log


def test_a_taken_port_is_explained():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = run_quoth("serve", "--http", "--port", str(taken.getsockname()[1]))
    assert (done.returncode, "Cannot listen on 127.0.0.1" in done.stderr) == (1, True)
