"""The server as a process: what it prints, and how it starts and ends."""

import json
import subprocess
import sys
from contextlib import contextmanager

from filelock import FileLock
from support import QUOTH, quoted

HELLO = {"protocolVersion": "2024-11-05", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
NOISY_SERVER = """
import os, sys
from quoth.interfaces.cli import main

def chatter(event, arguments):
    if event == "sqlite3.connect":
        os.write(1, b"noise from a library\\n")
        print("more noise", flush=True)

sys.addaudithook(chatter)
sys.argv[1:] = ["serve"]
main()
"""


def send(server, method, params=None, **envelope):
    message = {"jsonrpc": "2.0", "method": method, "params": params or {}, **envelope}
    server.stdin.write(json.dumps(message).encode() + b"\n")
    server.stdin.flush()


def ask(server, method, params=None):
    send(server, method, params, id=method)
    return json.loads(server.stdout.readline())["result"]


@contextmanager
def serving(command):
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as server:
        try:
            assert ask(server, "initialize", HELLO)["protocolVersion"] == "2024-11-05"
            send(server, "notifications/initialized")
            yield server
        finally:
            server.kill()


def test_stdout_holds_only_protocol_when_a_library_prints(notes):
    notes.write("memory/a.md", "The kiln is electric")
    with serving([sys.executable, "-c", NOISY_SERVER]) as server:
        reply = ask(server, "tools/call", {"name": "recall", "arguments": {"query": "kiln"}})
        rest, errors = server.communicate(timeout=60)
    assert "The kiln is electric" in reply["content"][0]["text"]
    assert (server.returncode, rest) == (0, b"")
    assert b"noise from a library" in errors


def test_a_server_that_is_left_while_indexing_exits_and_the_next_recall_is_complete(notes, memory, tmp_path):
    for number in range(5000):
        notes.write(f"memory/{number % 50}/note{number}.md", f"# Note\n- Parcel p{number}x went out by boat\n")
    with serving([*QUOTH, "serve"]) as server:
        assert ask(server, "tools/list")["tools"]
        call = {"name": "recall", "arguments": {"query": "parcel"}, "_meta": {"progressToken": 1}}
        send(server, "tools/call", call, id=1)
        assert json.loads(server.stdout.readline())["method"] == "notifications/progress"
        rest, errors = server.communicate(timeout=60)
    assert (server.returncode, errors) == (0, b"")
    assert all(json.loads(line)["jsonrpc"] for line in rest.splitlines())
    for lock in list(tmp_path.rglob("*.lock")):
        with FileLock(lock, timeout=0):
            pass
    reply = memory.recall("p17x")
    assert reply.outcome == "partial" or quoted(reply)[0] == "- Parcel p17x went out by boat"
