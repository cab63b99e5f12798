"""`Memory`: each operation once. The MCP server, the HTTP routes, the CLI and the hooks all call it."""

import os
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

from . import arguments, checks
from . import settings as configuration
from .errors import InputError
from .llm.resolution import resolve
from .results import Block, Receipt, Reply, Report
from .rlm import compose, judge, loop, orientation, reading, receipts, tokens
from .rlm.findings import Request
from .search.index import Progress
from .search.library import Library, Pace, Shelf
from .search.meaning import ModelSettings
from .search.selection import Selection
from .store import durable, logs, targets
from .store.access import OWNER
from .store.gate import clean
from .store.layout import SCOPES
from .store.ledger import Ledger, Record
from .store.notes import Note
from .store.workspace import Workspace

T = TypeVar("T")
Folder = str | os.PathLike[str]
_OVERVIEW_TOKENS = 1200


class Memory:
    """One workspace, as one caller may see it. Safe to share between threads.

    `settings` take the names in `config.toml`, and beat it and the environment.
    """

    def __init__(self, workspace: Folder | None = None, **settings: Folder | None) -> None:
        self._settings = configuration.load(workspace=workspace, **settings)
        self._settings.require_workspace()
        self._workspace = Workspace(self._settings.workspace, self._settings.extra_dirs)
        self._ledger = Ledger(self._workspace, self._settings.timezone)
        models = ModelSettings(self._settings.embedder, self._settings.models, self._settings.cache)
        self._library = Library(self._ledger, models, self._settings.access)

    def recall(
        self,
        query: str,
        scope: str = "memory",
        *,
        keywords: str = "",
        project: str = "",
        as_of: str = "",
        max_tokens: int = 1500,
        max_files: int = 0,
        progress: Progress | None = None,
    ) -> Reply:
        """The lines that answer a question. `progress` hears of long work, and may raise to cancel it."""
        options: dict[str, Any] = {"keywords": keywords, "project": project, "as_of": as_of}
        request = self._request(query, scope=scope, max_tokens=max_tokens, max_files=max_files, **options)
        return loop.recall(self._library, request, Pace(progress=progress), self._count(), self._settings)

    def recall_quick(self, query: str) -> Reply:
        """Identity files and durable entries only, briefly, and never with an LLM."""
        request = self._request(query, scope="identity", max_tokens=500, max_files=2)
        return compose.recall_reply(loop.find(self._library, request, Pace()), request, self._count())

    def recall_deep(
        self,
        query: str,
        *,
        keywords: str = "",
        project: str = "",
        as_of: str = "",
        max_tokens: int = 3000,
        progress: Progress | None = None,
    ) -> Reply:
        """Recall over memory and project files alike."""
        request = self._request(
            query, scope="all", keywords=keywords, project=project, as_of=as_of, max_tokens=max_tokens
        )
        return loop.recall(
            self._library, replace(request, is_deep=True), Pace(progress=progress), self._count(), self._settings
        )

    def search(
        self,
        query: str,
        *,
        limit: int = 6,
        scope: str = "memory",
        collection: str = "all",
        project: str = "",
        as_of: str = "",
    ) -> Reply:
        """The best places, each with a score from 0 to 1."""
        request = self._request(query, scope=scope, collection=collection, project=project, as_of=as_of)
        limit = min(checks.at_least("limit", limit, 1), arguments.MAX_HITS)
        return compose.search_reply(loop.find(self._library, request, Pace()), request, limit)

    def get(self, path: str = "", *, from_line: int = 1, lines: int = 60, id: str = "") -> Reply:
        """A range of a file; or, for an entry's ID or key, its whole history."""
        if bool(path.strip()) == bool(id.strip()):
            raise InputError("Give either `path` or `id`.")
        if id.strip():
            project = arguments.project_of("", self._settings)
            return reading.history_of(arguments.name("id", id), self._record(), self._settings.access, project)
        first, count = checks.at_least("from_line", from_line, 1), checks.at_least("lines", lines, 1)
        return reading.line_range(self._note(path), first, count, self._record(), self._settings.access)

    def overview(self, *, project: str = "") -> Reply:
        """Current entries, the latest log titles, and where memory lives."""
        selection = Selection(project=arguments.project_of(project, self._settings))
        count, intro = self._count(), self._introduction()
        return self._consult(lambda shelf: orientation.overview(shelf, selection, intro, count, _OVERVIEW_TOKENS))

    def store(
        self,
        statement: str,
        *,
        type: str = "decision",
        area: str = "general",
        reason: str = "",
        key: str = "",
        replaces: str = "",
        project: str = "",
        since: str = "",
        visibility: str = "private",
    ) -> Receipt:
        """Append a durable entry to `MEMORY.md`."""
        self._settings.require_owner()
        fields = {
            "area": area,
            "reason": reason,
            "key": key,
            "replaces": replaces,
            "project": project,
            "since": since,
        }
        draft = arguments.entry_draft(self._settings, statement, type=type, visibility=visibility, **fields)
        written = durable.store(self._ledger, draft, self._settings.now())
        written, notices = judge.correct(self._ledger, self._settings, draft, written, self._settings.now())
        corrects_lines = any(isinstance(old, targets.Lines) for old in written.ended)
        return receipts.stored(written, draft, self._mentions(written) if corrects_lines else (), notices)

    def log(self, text: str, *, title: str = "", project: str = "", date: str = "", visibility: str = "") -> Receipt:
        """Append a section to a day's log."""
        self._settings.require_workspace()
        draft = arguments.log_draft(
            self._settings, text, title=title, project=project, date=date, visibility=visibility
        )
        return receipts.logged(logs.write_log(self._workspace, draft, self._settings.now()), draft)

    def forget(self, target: str, *, reason: str = "") -> Receipt:
        """Retract an entry (`ID`) or hide lines of a note (`path:from-to`), by appending."""
        self._settings.require_owner()
        reference = checks.text("target", target, arguments.MAX_STATEMENT, required=True)
        why = clean(checks.text("reason", reason, arguments.MAX_STATEMENT))
        written = durable.forget(self._ledger, reference, why, self._settings.now())
        return receipts.forgotten(written, self._mentions(written))

    def entries(self, *, project: str = "") -> Reply:
        """The current entries, the newest first."""
        selection = Selection(project=arguments.project_of(project, self._settings))
        return self._consult(lambda shelf: orientation.entries_reply(shelf, selection))

    def index(self, *, progress: Progress | None = None) -> Report:
        """Return when the index is complete. Nobody has to call it."""
        from .upkeep import indexing

        self._settings.require_workspace()
        return indexing.build(self._library, self._settings, "all", progress, in_background=False)

    def _request(self, query: str, **options: Any) -> Request:
        self._settings.require_workspace()
        return arguments.request(self._settings, query, **options)

    def _consult(self, action: Callable[[Shelf], T], pace: Pace | None = None) -> T:
        self._settings.require_workspace()
        return self._library.consult(SCOPES["memory"], self._settings.now().date(), pace or Pace(), action)

    def _record(self) -> Record:
        self._settings.require_workspace()
        return self._ledger.read(self._settings.now().date(), self._workspace.memory_files())

    def _note(self, path: str, *, memory_only: bool = False) -> Note:
        self._settings.require_workspace()
        given = checks.text("path", path, 4096)
        if self._settings.access == OWNER:
            return self._workspace.open(given, memory_only=memory_only)
        return self._workspace.open_discreetly(given)

    def _count(self) -> tokens.Count:
        return tokens.counter(self._settings.cache)

    def _introduction(self) -> str:
        if self._settings.access != OWNER:
            return "Shared memory: you see only what its owner made public. No LLM reads it."
        return f"Memory is in {self._settings.workspace}. {resolve(self._settings).describe()}"

    def _mentions(self, written: durable.Written) -> list[Block]:
        text = " ".join(map(targets.text_of, written.ended))[: arguments.MAX_STATEMENT]
        request = Request(text, "memory", Selection(), self._settings.now().date())
        return receipts.mentions_of(text, loop.find(self._library, request, Pace(seconds=3)).evidence, written)
