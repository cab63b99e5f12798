"""One question's way through the LLM stages: rounds of manager and workers, then synthesis."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice, zip_longest
from typing import TypeVar

from ..llm.model import LlmError
from ..llm.session import Session
from ..llm.wires import Prompt
from ..search.library import Library, Pace, Shelf
from . import local, manager, stale, synthesis, workers
from .evidence import Evidence, Witness
from .findings import Findings, Request
from .synthesis import Claim
from .tokens import Count
from .workers import Part, place_of

T = TypeVar("T")
_READING_TIME = 0.7  # of the deadline; the rest is for synthesis
_LAST_ROUND_STARTS = 0.45
_PROMPT_TOKENS = 500  # what a prompt holds besides the notes
_SEARCH_WORTH = 0.9  # of a hit for the manager's words, against one for the user's own


@dataclass(frozen=True)
class Effort:
    rounds: int
    files: int  # a round
    reading_tokens: int  # a round
    quote_tokens: int


# With the manager's index and the prompts, one plain recall sends at most about 11,000 tokens.
PLAIN = Effort(rounds=1, files=3, reading_tokens=5500, quote_tokens=1700)
DEEP = Effort(rounds=3, files=5, reading_tokens=11_000, quote_tokens=4500)


@dataclass(frozen=True)
class _Task:
    part: Part
    prompt: Prompt
    rest: Iterator[Part]  # of the same file


@dataclass
class Inquiry:
    library: Library
    request: Request
    pace: Pace
    count: Count
    findings: Findings  # the local search's
    picked: list[Evidence] = field(default_factory=list)
    searched: list[Evidence] = field(default_factory=list)
    read: list[Evidence] = field(default_factory=list)
    covered: list[Evidence] = field(default_factory=list)  # read, and if picked, also shown to synthesis
    failures: list[str] = field(default_factory=list)
    trace: list[str] = field(default_factory=list)

    @property
    def effort(self) -> Effort:
        return DEEP if self.request.is_deep else PLAIN

    def run(self, session: Session) -> list[Claim]:
        try:
            if self.findings.coverage and self.findings.confidence:
                self._read_period(session)
            else:
                for number in range(self.effort.rounds):
                    if (number and session.time_used > _LAST_ROUND_STARTS) or not self._round(session, number):
                        break
        except LlmError as error:
            if not self.picked or session.time_used >= 1:
                raise
            self.failures.append(f"{error}, so some notes went unread.")
        return self._synthesize(session)

    def evidence(self) -> list[Evidence]:
        """The workers' picks, then the best of the searches, each line once."""
        unique: dict[tuple[str, int], Evidence] = {}
        for line in sorted([*self.picked, *self.findings.evidence, *self.searched], key=lambda line: -line.worth):
            unique.setdefault(place_of(line), line)
        return list(unique.values())

    def consult(self, action: Callable[[Shelf], T]) -> T:
        """Briefly, and never across a call to the model: an open view holds up other processes' indexing."""
        return self.library.consult(self.request.selection.zones, self.request.day, Pace(seconds=1), action)

    def _round(self, session: Session, number: int) -> bool:
        """Returns whether anything was read."""
        request, limit = self.request, self.request.max_files or self.effort.files
        done = {line.source.path for line in self.read}
        known = replace(self.findings, evidence=self.evidence())
        index = self.consult(lambda shelf: manager.memory_index(shelf, request, known, done, self.count))
        prompt = manager.prompt(index, request, limit, self.picked if number else None, self.count)
        if not (index or number) or not self._affords(session, 2, prompt.tokens + workers.PART_TOKENS):
            return False
        self._report("Choosing files", number, self.effort.rounds)
        plan = manager.plan_of(session.ask(prompt))
        self.trace.append(f"manager: round {number + 1} picked {list(plan.files)} and searched {list(plan.searches)}")
        files = self.consult(lambda shelf: self._gather(shelf, plan, limit, is_first=not number))
        queues = [workers.parts(lines, self.count) for lines in files]
        self._read(session, queues, plan.searches, self.effort.reading_tokens)
        return bool(files)

    def _gather(self, shelf: Shelf, plan: manager.Plan, limit: int, *, is_first: bool) -> list[list[Evidence]]:
        """The unread lines of the files to read: the manager's picks and its searches' best, in turn."""
        found = [local.find(shelf, replace(self.request, query=words, keywords="")).evidence for words in plan.searches]
        fresh = [replace(line, worth=line.worth * _SEARCH_WORTH) for lines in found for line in lines[:20]]
        self.searched += [line.below(line.current) for line in fresh]
        hits, seen = self.evidence(), set(map(place_of, self.read))

        def unread(paths: Sequence[str]) -> list[list[Evidence]]:
            files = (workers.lines_of(shelf, self.request, path, hits) for path in dict.fromkeys(paths))
            lines = ([line for line in file if place_of(line) not in seen] for file in files)
            return list(islice(filter(None, lines), limit))

        leads = [line.source.path for line in chain.from_iterable(zip_longest(*(lines[:2] for lines in found))) if line]
        chosen = unread(list(filter(None, chain.from_iterable(zip_longest(plan.files, leads)))))
        return chosen or (unread([line.source.path for line in hits]) if is_first else [])

    def _read_period(self, session: Session) -> None:
        """No file matters more than another, so there is nothing for a manager to choose."""
        parts = list(
            workers.parts(self.findings.evidence, self.count, workers.PART_TOKENS * (1 + self.request.is_deep))
        )
        tokens = self.effort.reading_tokens * self.effort.rounds + manager.INDEX_TOKENS
        self._read(session, [iter([part]) for part in parts], (), tokens)

    def _read(self, session: Session, queues: list[Iterator[Part]], searches: Sequence[str], tokens: int) -> None:
        """Each file's best part, then the next part of those that leave the question open."""
        while batch := self._next_batch(session, queues, searches, tokens):
            if session.time_used >= _READING_TIME:
                self.failures.append("Reading stopped at QUOTH_LLM_DEADLINE.")
                return
            tokens -= sum(task.prompt.tokens for task in batch)
            self._report("Reading", len(self.read), len(self.read) + sum(len(task.part) for task in batch))
            results = session.ask_workers([task.prompt for task in batch], _READING_TIME)
            errors = [result for result in results if isinstance(result, LlmError)]
            if len(errors) == len(results):
                raise errors[0]
            self.failures += [f"{error}, so some notes went unread." for error in errors[:1]]
            done = [(task, answer) for task, answer in zip(batch, results, strict=True) if isinstance(answer, dict)]
            for task, answer in done:
                picks = workers.picks(task.part, answer)
                self.read += task.part
                self.picked += picks
                self.trace.append(
                    f"workers: picked {len(picks)} of {len(task.part)} lines of {task.part[0].source.path}"
                )
            self.picked = self.consult(self._corrected) if self.picked else []
            queues = [task.rest for task, answer in done if answer.get("more") is True or not self.picked]

    def _next_batch(
        self, session: Session, queues: list[Iterator[Part]], searches: Sequence[str], tokens: int
    ) -> list[_Task]:
        batch: list[_Task] = []
        spent = 0
        for queue in queues:
            if part := next(queue, None):
                prompt = workers.prompt(part, self.request, searches, self.count)
                if spent + prompt.tokens <= tokens and self._affords(session, len(batch) + 1, spent + prompt.tokens):
                    batch.append(_Task(part, prompt, queue))
                    spent += prompt.tokens
        return batch

    def _corrected(self, shelf: Shelf) -> list[Evidence]:
        """At once, because the picks are shown even if a later stage fails."""
        return stale.put_below_corrections(self.picked, Witness.of(shelf, self.request.selection))

    def _synthesize(self, session: Session) -> list[Claim]:
        findings = replace(self.findings, evidence=self.evidence())
        room = min(self.effort.quote_tokens, session.tokens_left - _PROMPT_TOKENS)
        text, citable = synthesis.quotes(findings, self.request, max(room, 100), self.count)
        unquoted = set(map(place_of, self.picked)) - citable.keys()
        self.covered = [line for line in self.read if place_of(line) not in unquoted]
        if not citable:
            return []
        self._report("Answering", 0, 1)
        answer = session.ask(synthesis.prompt(text, citable, self.request, self.count))
        claims = synthesis.claims_of(answer, citable)
        self.trace.append(f"synthesis: {len(claims)} of {len(answer['claims'])} claims cite the quotes")
        if answer["claims"] and not claims:
            raise LlmError(f"{session.main.name} gave an answer that did not cite the notes, and it was dropped")
        return claims

    def _affords(self, session: Session, calls: int, tokens: int) -> bool:
        """With enough left over for synthesis."""
        affords = session.affords(calls + 1, tokens + min(self.effort.quote_tokens, 1500) + _PROMPT_TOKENS)
        if not affords and not self.findings.coverage:
            self.failures.append("Reading stopped at QUOTH_LLM_MAX_CALLS or QUOTH_LLM_MAX_TOKENS.")
        return affords

    def _report(self, stage: str, done: int, total: int) -> None:
        if self.pace.progress:
            self.pace.progress(stage, done, total)
