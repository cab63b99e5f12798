"""Concurrent HTTP clients mixing reads and writes: is anything lost, and at what rate?

    uv run python benchmarks/http_rate.py [--clients 16] [--rounds 20] [--notes 365]

It starts its own server on loopback, with a scratch home and workspace, no model and no LLM.
"""

import argparse
import json
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import date, timedelta
from functools import partial
from pathlib import Path

import httpx

QUOTH = [sys.executable, "-m", "quoth"]
WORDS = [
    f"{start}{end}" for start in ("kil", "gla", "cob", "whe", "sli", "cla") for end in ("net", "zer", "alt", "por")
]
HOME_VARIABLES = ("HOME", "USERPROFILE", "APPDATA", "WIN_PD_OVERRIDE_APPDATA", "WIN_PD_OVERRIDE_LOCAL_APPDATA")


def write_notes(workspace: Path, count: int) -> None:
    chance = random.Random(0)
    (workspace / "memory").mkdir(parents=True)
    for day in (date(2025, 12, 31) - timedelta(back) for back in range(count)):
        lines = [f"# {day}", *(f"- {' '.join(chance.choices(WORDS, k=10))}" for _ in range(20))]
        (workspace / "memory" / f"{day}.md").write_text("\n".join(lines) + "\n", encoding="utf-8")


@contextmanager
def server(home: Path, workspace: Path) -> Iterator[tuple[str, str]]:
    """Its address, and an owner's key."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("QUOTH_", "XDG_"))}
    environment |= dict.fromkeys(HOME_VARIABLES, str(home))
    environment |= {"QUOTH_WORKSPACE": str(workspace), "QUOTH_MODELS": "off", "QUOTH_LLM": "off"}
    run = partial(subprocess.run, env=environment, check=True, capture_output=True, text=True)
    run([*QUOTH, "index"])
    key = run([*QUOTH, "key", "create", "--access", "owner"]).stdout.strip()
    command = [*QUOTH, "serve", "--http", "--port", "0", "--rate-limit", "1000000"]
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield re.search(r"http://[\d.:]+", process.stderr.readline())[0], key
        finally:
            process.terminate()
            print(process.stderr.read(), end="", file=sys.stderr)


def call(client: httpx.Client, tool: str, **arguments: str) -> str:
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}
    events = client.post("/mcp", json=message).raise_for_status().text
    return json.loads(events.rpartition("data: ")[2])["result"]["content"][0]["text"]


def search(client: httpx.Client, query: str) -> str:
    return client.get("/recall", params={"q": query}).raise_for_status().json()["text"]


def work(client: httpx.Client, marks: list[str]) -> list[tuple[str, float]]:
    """Each round writes twice, and must read both writes back at once."""
    timings = []
    for mark in marks:
        entry, log = f"Entry e{mark}", f"Log l{mark}"
        for name, request, expected in (
            ("store_decision", partial(call, client, "store_decision", statement=entry, type="fact"), "Stored"),
            ("recall", partial(call, client, "recall", query=f"e{mark}"), entry),
            ("write_daily_log", partial(call, client, "write_daily_log", text=log), "Logged"),
            ("GET /recall", partial(search, client, f"l{mark} {WORDS[len(timings) % len(WORDS)]}"), log),
        ):
            began = time.perf_counter()
            reply = request()
            timings.append((name, time.perf_counter() - began))
            if expected not in reply:
                sys.exit(f"{name} did not say {expected!r}:\n{reply}")
    return timings


def verify(workspace: Path, marks: list[str]) -> None:
    text = "\n".join(file.read_text(encoding="utf-8") for file in workspace.rglob("*.md"))
    found = Counter(re.findall(r"^(?:Entry|Log) (\w+)$", text, re.M))
    if found != Counter(kind + mark for kind in "el" for mark in marks):
        sys.exit("A write was lost or repeated.")
    if len(set(re.findall(r"^## (FACT-\S+)$", text, re.M))) != len(marks):
        sys.exit("Two entries share an ID.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    for name, default in (("clients", 16), ("rounds", 20), ("notes", 365)):
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    marks = [[f"{client * 1000 + turn:06}" for turn in range(options.rounds)] for client in range(options.clients)]
    with tempfile.TemporaryDirectory() as scratch:
        workspace = Path(scratch, "workspace")
        write_notes(workspace, options.notes)
        with server(Path(scratch), workspace) as (url, key), ThreadPoolExecutor(options.clients) as pool:
            headers = {"Authorization": f"Bearer {key}", "Accept": "application/json, text/event-stream"}
            clients = [httpx.Client(base_url=url, headers=headers, timeout=120, trust_env=False) for _ in marks]
            search(clients[0], WORDS[0])  # the first call imports and opens everything
            began = time.perf_counter()
            timings = [timing for done in pool.map(work, clients, marks) for timing in done]
            seconds = time.perf_counter() - began
            for client in clients:
                client.close()
        verify(workspace, [mark for own in marks for mark in own])
    report(timings, seconds, options)


def report(timings: list[tuple[str, float]], seconds: float, options: argparse.Namespace) -> None:
    print(
        f"{options.clients} clients, {options.notes} logs: {len(timings):,} requests in {seconds:.1f} s, "
        f"{len(timings) / seconds:.0f} a second. All {len(timings) // 2:,} writes are on disk, once each."
    )
    by_name = defaultdict(list)
    for name, took in timings:
        by_name[name].append(took * 1000)
    for name, times in by_name.items():
        slow = sorted(times)[len(times) * 95 // 100]
        print(f"  {name:<16} median {statistics.median(times):4.0f} ms   95th percentile {slow:4.0f} ms")


if __name__ == "__main__":
    main()
