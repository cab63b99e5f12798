"""Fits the weights in `memory/search/tuning.py`, and measures what each signal is worth.

python benchmarks/fit.py SET... [--write] [--ablate]
"""

import argparse
import random
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import sets
from scipy.optimize import minimize

from quoth.search import confidence, tuning
from quoth.search.question import Question, Role, content_words, read_question
from quoth.search.ranking import Measured, measure
from quoth.search.selection import Selection
from quoth.search.terms import terms_of

LOOK_UPS, STRAYS = "look-ups", "strays"
LEAST = {"words": 1.2}  # no set has enough notes that are known by their heading or file name alone
FOLDS = 5
BUDGET = 1000
HEADER_TOKENS = 15
LINE_SHRINKAGE, ANSWER_SHRINKAGE = 1e-3, 2e-3
HOPELESS = 3e-4  # a line less likely than this no longer pulls at the weights


@dataclass
class Case:
    set: str
    fold: int
    question: Question
    measured: Measured
    is_absent: bool
    evidence: np.ndarray  # for each item, which lines prove it
    costs: np.ndarray

    def matrix(self, names: list[str]) -> np.ndarray:
        return np.array([self.measured.signals[name] for name in names], np.float32).T


def look_ups(workspace: sets.Workspace) -> list[dict[str, Any]]:
    """Agents also ask for a name or two and nothing else, which no set does. The lines with them are the answer."""
    lines = [(path, n, line) for path, text in workspace["files"].items() for n, line in enumerate(text.split("\n"), 1)]
    terms = [set(terms_of(line)) for *_, line in lines]
    chance, made = random.Random(0), []
    for *_, line in chance.sample(lines, 80):
        words = [word for word in content_words(line) if len(word.text) > 3 and word.role is Role.SUBJECT]
        chosen = chance.sample(words, min(len(words), chance.choice([1, 2, 2, 3])))
        wanted = {term for word in chosen for term in word.terms}
        places = [[path, n, n] for (path, n, _), held in zip(lines, terms, strict=True) if wanted <= held]
        if chosen and len(places) <= 3:
            made.append({"question": " ".join(word.text for word in chosen), "kind": LOOK_UPS, "evidence": [places]})
    return made[:12]


def cases_of(file: Path, models: str, keep: Path | None, strays: Sequence[str] = ()) -> list[Case]:
    """`strays` are questions about other things altogether, as a hook sees all day."""
    name, workspaces = sets.load(file)
    chance = random.Random(0)
    cases = []
    for place, workspace in enumerate(workspaces):
        with sets.indexed(name, workspace, models, keep) as memory:
            foreign = [
                {"question": text, "kind": STRAYS, "evidence": []}
                for text in chance.sample(strays, min(len(strays), 15))
            ]
            for number, asked in enumerate([*workspace["questions"], *look_ups(workspace), *foreign]):
                question = read_question(asked["question"], "", memory._settings.now().date())
                measured = memory._consult(lambda shelf, question=question: measure(shelf, question, Selection()))
                rows = [(p.path, p.number(i), line) for p in measured.lines.passages for i, line in enumerate(p.lines)]
                evidence = [[any(sets.proves(at, *row) for at in item) for row in rows] for item in asked["evidence"]]
                count = memory._count()
                costs = np.array([count(line[:410]) + 3 for *_, line in rows])
                fold = (place if len(workspaces) > 1 else number) % FOLDS  # whole workspaces are held out
                cases.append(
                    Case(
                        asked["kind"] if asked["kind"] in (LOOK_UPS, STRAYS) else name,
                        fold,
                        question,
                        measured,
                        not evidence,
                        np.array(evidence, bool),
                        costs,
                    )
                )
    return cases


def fit_lines(cases: list[Case], names: list[str], start: np.ndarray | None = None) -> np.ndarray:
    """Makes each item of evidence likely under a softmax over its question's lines. Every set counts the same."""
    sizes = Counter(case.set for case in cases if not case.is_absent)
    cases = [case for case in cases if case.evidence.any()]
    matrix = np.vstack([case.matrix(names) for case in cases])
    starts = np.cumsum([0, *(len(case.costs) for case in cases)])
    case_of = np.repeat(np.arange(len(cases)), np.diff(starts))
    items = [
        (n, np.flatnonzero(item) + starts[n]) for n, case in enumerate(cases) for item in case.evidence if item.any()
    ]
    owners, rows = np.array([n for n, _ in items]), np.concatenate([lines for _, lines in items])
    item_of = np.repeat(np.arange(len(items)), [len(lines) for _, lines in items])
    shares = np.array([sizes[cases[n].set] ** -0.8 / 3 / len(cases[n].evidence) for n in owners])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = matrix @ weights.astype(np.float32)
        odds = np.exp(scores - np.maximum.reduceat(scores, starts[:-1])[case_of])
        chances = odds / np.add.reduceat(odds, starts[:-1])[case_of]
        found = np.bincount(item_of, chances[rows]) + HOPELESS
        slopes = chances * np.bincount(owners, shares * (1 - HOPELESS / found))[case_of].astype(np.float32)
        np.subtract.at(slopes, rows, chances[rows] * (shares / found)[item_of])
        penalty = LINE_SHRINKAGE * weights
        return -shares @ np.log(found) + penalty @ weights, slopes @ matrix + 2 * penalty

    return minimize(
        loss,
        np.zeros(len(names)) if start is None else start,
        jac=True,
        bounds=[(LEAST.get(name), None) for name in names],
        tol=1e-6,
    ).x


def packed_recall(case: Case, scores: np.ndarray) -> float:
    """A quick stand-in for the real packing, close enough to compare signals."""
    room, files, chosen = BUDGET, set(), []
    for row in np.argsort(np.log(case.costs + 6) * 0.8 - scores)[:70]:
        file = case.measured.lines.file_of[row]
        if (cost := case.costs[row] + HEADER_TOKENS * (file not in files)) <= room:
            room -= cost
            files.add(file)
            chosen.append(row)
    return float(case.evidence[:, chosen].any(axis=1).mean())


def held_out(cases: list[Case], names: list[str], start: np.ndarray) -> str:
    recalls = defaultdict(list)
    for fold in range(FOLDS):
        weights = fit_lines([case for case in cases if case.fold != fold and case.costs.size], names, start)
        for case in cases:
            if case.fold == fold and not case.is_absent:
                recalls[case.set].append(packed_recall(case, case.matrix(names) @ weights) if case.costs.size else 0)
    return "  ".join(f"{name} {np.mean(values):.3f}" for name, values in sorted(recalls.items()))


def fit_answers(cases: list[Case], line_weights: dict[str, float], names: list[str]) -> np.ndarray:
    """Logistic regression of "answerable" against "absent", the two weighted alike, and so the sets within each."""
    cases = [case for case in cases if case.costs.size]
    sizes = Counter((case.set, case.is_absent) for case in cases)
    rows = []
    for case in cases:
        measured, scores = case.measured, case.matrix(list(line_weights)) @ np.array(list(line_weights.values()))
        found = confidence.doubts(case.question, measured.weights, measured.lines, measured.signals, scores)
        rows.append([found[name] for name in names])
    matrix, signs = np.array(rows), np.array([-1 if case.is_absent else 1 for case in cases])
    groups = Counter(is_absent for _, is_absent in sizes)
    shares = np.array([0.5 / sizes[case.set, case.is_absent] / groups[case.is_absent] for case in cases])
    shrinkage = ANSWER_SHRINKAGE * np.array([name != "base" for name in names])
    return minimize(
        lambda w: shares @ np.logaddexp(0, -signs * (matrix @ w)) + shrinkage @ w**2, np.zeros(len(names))
    ).x


def write_weights(table: str, weights: dict[str, float]) -> None:
    file = Path(tuning.__file__)
    before, opening, rest = file.read_text(encoding="utf-8").partition(f"\n{table} = {{")
    body, closing, after = rest.partition("\n}")
    body = re.sub(r'"(\w+)": -?[\d.]+', lambda match: f'"{match[1]}": {weights[match[1]]:.2f}', body)
    file.write_text(before + opening + body + closing + after, encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--models", choices=["off", "auto"], default="off")
    parser.add_argument("--keep", type=Path, help="a folder that keeps indexes between runs")
    parser.add_argument("--write", action="store_true", help="put the new weights into tuning.py")
    parser.add_argument("--ablate", action="store_true", help="fit again without each group of signals")
    options = parser.parse_args()
    asked = {file: [q["question"] for w in sets.load(file)[1] for q in w["questions"]][:100] for file in options.sets}
    strays = {file: [text for other in asked if other != file for text in asked[other]] for file in asked}
    cases = [case for file in asked for case in cases_of(file, options.models, options.keep, strays[file])]
    suffix = "BY_WORDS" if options.models == "off" else "WITH_MEANING"
    if options.models == "auto":  # the others are ranked by words alone
        cases = [case for case in cases if "meaning" in case.measured.signals]
    names, doubts = list(getattr(tuning, f"LINES_{suffix}")), list(getattr(tuning, f"ANSWER_{suffix}"))
    weights = fit_lines(cases, names)
    line_weights = dict(zip(names, weights, strict=True))
    print(f"{'held out':<22}", held_out(cases, names, weights), flush=True)
    if options.write:
        write_weights(f"LINES_{suffix}", line_weights)
        write_weights(f"ANSWER_{suffix}", dict(zip(doubts, fit_answers(cases, line_weights, doubts), strict=True)))
    for group, members in GROUPS.items() if options.ablate else ():
        kept = [name for name in names if name not in members.split()]
        if kept != names:
            print(f"- {group:<20}", held_out(cases, kept, np.array([line_weights[name] for name in kept])), flush=True)


GROUPS = {
    "own words": "words own_words whole_question diminishing any density word_rank",
    "lines above": "line_above two_above answers parent",
    "passage and nearby": "passage nearby",
    "file": "file",
    "speaker": "speaker",
    "those three together": "passage nearby file speaker",
    "specific": "specific",
    "shape": "length long labelled indent heading",
    "person": "own_turn addressed",
    "kind of answer": "amount time",
    "dates": "in_period on_the_day just_after",
    "line vectors": "meaning meaning_diminishing meaning_above meaning_below meaning_in_file",
    "related words": "related related_nearby",
}

if __name__ == "__main__":
    main()
