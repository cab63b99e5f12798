"""Evidence recall of `recall` within a budget, and how often it says that memory has no answer.

python benchmarks/quality.py SET... [--models auto] [--baseline]
"""

import argparse
from collections import defaultdict
from pathlib import Path
from statistics import fmean
from typing import Any

import sets
from baseline import Baseline

from quoth.rlm import tokens

LONG_EXCERPT = 300  # characters from which a cut line counts as shown


def judge(quotes: list[tuple[str, int, str]], lines: dict[str, list[str]], evidence: list[Any]) -> tuple[float, int]:
    """The share of the evidence that is shown, and how many quotes are not in their line."""
    shown, wrong = [], 0
    for path, number, text in quotes:
        line = lines[path][number - 1]
        wrong += not all(piece.strip() in line for piece in text.replace("[redacted]", "…").split("…"))
        if text.strip() == line.strip() or len(text) >= LONG_EXCERPT:
            shown.append((path, number, line))
    found = [any(sets.proves(place, *row) for place in item for row in shown) for item in evidence]
    return fmean(found or [0]), wrong


def measure(file: Path, options: argparse.Namespace) -> str:
    name, workspaces = sets.load(file)
    recalls: dict[str, list[float]] = defaultdict(list)
    flagged: dict[bool, list[bool]] = defaultdict(list)
    sizes, wrong = [], 0
    for workspace in workspaces:
        lines = {path: text.split("\n") for path, text in workspace["files"].items()}
        with sets.indexed(name, workspace, options.models, options.keep) as memory:
            count, baseline = memory._count(), Baseline(workspace["files"]) if options.baseline else None
            if count is tokens.estimate:
                raise SystemExit("The token ranks are missing. Run `quoth index` once, or set TIKTOKEN_CACHE_DIR.")
            for asked in workspace["questions"]:
                if baseline:
                    quotes = baseline.recall(asked["question"], options.max_tokens, count)
                else:
                    reply = memory.recall(asked["question"], max_tokens=options.max_tokens)
                    quotes = [(block.path, quote.line, quote.text) for block in reply.blocks for quote in block.quotes]
                    flagged[bool(asked["evidence"])].append(reply.outcome in ("none", "weak"))
                    sizes.append(count(reply.text))
                recall, misquoted = judge(quotes, lines, asked["evidence"])
                wrong += misquoted
                recalls[asked["kind"]] += [recall] if asked["evidence"] else []
    kinds = ", ".join(f"{kind} {fmean(values):.2f}" for kind, values in sorted(recalls.items()) if values)
    text = f"{name}: evidence recall {fmean(value for values in recalls.values() for value in values):.3f} ({kinds})"
    if sizes:
        absent = f"{fmean(flagged[False]):.0%} of absent, " if flagged[False] else ""
        text += f"\n  flagged: {absent}{fmean(flagged[True]):.0%} of answerable; {fmean(sizes):.0f} tokens a reply"
        text += f"; {wrong} wrong quotes, {sum(size > options.max_tokens for size in sizes)} replies over budget"
    return text


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--models", choices=["off", "auto"], default="off")
    parser.add_argument("--max-tokens", type=int, default=1000)
    parser.add_argument("--baseline", action="store_true", help="measure BM25 over single lines instead")
    parser.add_argument("--keep", type=Path, help="a folder that keeps indexes between runs")
    arguments = parser.parse_args()
    for each in arguments.sets:
        print(measure(each, arguments), flush=True)
