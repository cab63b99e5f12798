"""The tokens that one `recall` sends to an LLM, as memory grows. The model is a script on loopback.

python benchmarks/llm_tokens.py SET
"""

import argparse
import sys
import tempfile
from pathlib import Path
from statistics import fmean

import sets
from speed import logs_from

from quoth import Memory
from quoth.rlm import tokens

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from provider import Provider

LINES_A_LOG = 27
LONG_TERM = "memory/LONG_TERM.md"


def sent(memory: Memory, provider: Provider, questions: list[str], count: tokens.Count, *, wants_more: bool) -> str:
    """The manager picks as many files as it may, the long one first."""
    provider.stages["manager"] = lambda call: {"files": [LONG_TERM, *(path for path, *_ in call.quotes())]}
    provider.stages["worker"] = {"lines": [1, 2, 3], "more": wants_more}
    totals = []
    for question in questions:
        provider.calls.clear()
        memory.recall(question)
        totals.append(sum(count(call.system) + count(call.user) for call in provider.calls))
    return f"mean {fmean(totals):,.0f}, most {max(totals):,}"


def main(file: Path) -> None:
    _, workspaces = sets.load(file)
    questions = [asked["question"] for w in workspaces for asked in w["questions"]][::30]
    year, decade = (logs_from(workspaces, days * LINES_A_LOG, days) for days in (365, 3650))
    long_term = {LONG_TERM: "".join(reversed(decade.values()))[:2_000_000]}
    provider = Provider()
    for name, files in {
        "365 logs": year,
        "3,650 logs": decade,
        "365 logs and a 2 MB LONG_TERM.md": year | long_term,
    }.items():
        with tempfile.TemporaryDirectory() as scratch:
            root, cache = Path(scratch, "workspace"), Path(scratch, "cache")
            sets.write_files(root, files)
            memory = Memory(root, cache=cache, models="off", llm="script", llm_base_url=provider.url)
            memory.index()
            count = tokens.counter(cache)
            usual, worst = (sent(memory, provider, questions, count, wants_more=more) for more in (False, True))
            print(f"{name}: {usual}; when workers always ask for more: {worst}")
    provider.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path, help="gives the sentences and the questions")
    main(parser.parse_args().set)
