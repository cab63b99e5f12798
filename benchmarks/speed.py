"""Times over ten years of daily logs, through a real MCP client, beside a bare SDK server and the baseline.

python benchmarks/speed.py SET [--lines 100000] [--models auto]
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from datetime import date, timedelta
from pathlib import Path
from statistics import median

import anyio
import mcp
import sets
from baseline import Baseline

from quoth.rlm import tokens

DAYS = 3650
QUOTH = [sys.executable, "-m", "quoth"]
BARE_SERVER = [sys.executable, "-c", "import mcp.server; mcp.server.MCPServer('bare').run()"]


def logs_from(workspaces: list[sets.Workspace], line_count: int, days: int = DAYS) -> dict[str, str]:
    """Each line joins the halves of two real ones, so that the words are real and no line repeats."""
    real = [
        line.split() for w in workspaces for text in w["files"].values() for line in text.split("\n") if line[:1] == "-"
    ]
    chance = random.Random(1)

    def line() -> str:
        opening, ending = chance.choice(real), chance.choice(real)
        return " ".join(opening[: len(opening) // 2] + ending[len(ending) // 2 :])

    dates = (date(2025, 12, 31) - timedelta(back) for back in range(days))
    return {
        f"memory/{day}.md": "\n".join([f"# {day}", "", *(line() for _ in range(line_count // days)), ""])
        for day in dates
    }


def timed(action: Callable[[], object]) -> float:
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def client_of(command: list[str]) -> mcp.Client:
    return mcp.Client(mcp.StdioServerParameters(command=command[0], args=command[1:], env=dict(os.environ)))


async def start_time(command: list[str]) -> float:
    began = time.perf_counter()
    async with client_of(command) as client:
        await client.list_tools()
        return time.perf_counter() - began


async def call_time(client: mcp.Client, tool: str, **arguments: object) -> float:
    began = time.perf_counter()
    if (await client.call_tool(tool, arguments)).is_error:
        raise SystemExit(f"{tool} failed")
    return time.perf_counter() - began


def hook_time(prompt: str) -> float:
    event = json.dumps({"hook_event_name": "UserPromptSubmit", "prompt": prompt}).encode()
    return timed(lambda: subprocess.run([*QUOTH, "hook"], input=event, capture_output=True, check=True))


def peak_megabytes_of_child() -> str:
    """Linux only."""
    for children in Path("/proc/self/task").glob("*/children"):
        for child in children.read_text().split():
            return f"{int(Path(f'/proc/{child}/status').read_text().split('VmHWM:')[1].split()[0]) / 1024:.0f} MB"
    return "not measured"


async def main(options: argparse.Namespace, folder: Path) -> None:
    _, workspaces = sets.load(options.set)
    files = logs_from(workspaces, options.lines)
    questions = [asked["question"] for w in workspaces for asked in w["questions"] if asked["evidence"]][::8]
    sets.write_files(folder / "workspace", files)
    os.environ.update(QUOTH_WORKSPACE=str(folder / "workspace"), QUOTH_CACHE=str(folder / "cache"))
    os.environ.update(QUOTH_MODELS=options.models, QUOTH_LLM="off")
    time.sleep(3)  # a file that has just changed is read twice
    index = timed(lambda: subprocess.run([*QUOTH, "index"], check=True, capture_output=True))
    began = time.perf_counter()
    baseline, count = Baseline(files, str(folder / "baseline.db")), tokens.counter(folder / "cache")
    print(f"first index: {index:.1f} s, {index / (time.perf_counter() - began):.1f} times the baseline's")

    starts = [(await start_time([*QUOTH, "serve"]), await start_time(BARE_SERVER), hook_time(q)) for q in questions[:7]]
    ours, bare, hook = map(median, zip(*starts, strict=True))
    print(
        f"start: {ours:.2f} s, {ours / bare:.2f} times a bare server's\nprompt hook: {hook:.2f} s, "
        f"{hook / bare:.2f} times that start"
    )

    async with client_of([*QUOTH, "serve"]) as client:
        pairs = [
            (
                await call_time(client, "recall", query=q, max_tokens=1000),
                timed(lambda q=q: baseline.recall(q, 1000, count)),
            )
            for q in questions
        ]
        recall, plain = map(median, zip(*pairs[5:], strict=True))
        print(f"recall, median: {recall * 1000:.0f} ms, {recall / plain:.2f} times the baseline's")
        both = [
            await call_time(client, "write_daily_log", text=f"Released v{n}q")
            + await call_time(client, "recall", query=f"released v{n}q")
            for n in range(15)
        ]
        print(f"a write and a recall: {median(both) * 1000:.0f} ms, {median(both) / recall:.1f} times a recall")
        print(f"peak memory: {peak_megabytes_of_child()}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path, help="gives the sentences and the questions")
    parser.add_argument("--lines", type=int, default=100_000)
    parser.add_argument("--models", choices=["off", "auto"], default="off")
    with tempfile.TemporaryDirectory() as scratch:
        anyio.run(main, parser.parse_args(), Path(scratch))
