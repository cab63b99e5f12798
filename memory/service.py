"""The rest of `Memory`'s operations, which only Quoth's own interfaces call. They are no public API."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from . import arguments
from .api import Memory
from .results import Reply, Report
from .rlm import compose, loop, orientation, reading, tokens
from .search.index import Progress
from .search.library import Pace
from .search.selection import Selection
from .store.access import OWNER
from .store.layout import SCOPES

# A hook runs before every turn, and never waits for another process or for a model.
_HOOK_PACE = Pace(seconds=0.1, patience=0.05, uses_model=False)


class Service(Memory):
    """Each routine is imported when it is run, so that a hook or a recall does not pay for it."""

    def files(self) -> list[str]:
        self._settings.require_workspace()
        if self._settings.access == OWNER:
            return sorted(self._workspace.memory_files().files)
        return self._consult(reading.shared_files)

    def file_text(self, path: str) -> str:
        return reading.whole_text(self._note(path, memory_only=True), self._record(), self._settings.access)

    def memory_index(self) -> str:
        return self._consult(orientation.memory_index)

    def warm_up(self, progress: Progress) -> None:
        from .upkeep import indexing

        self._count()
        indexing.build(self._library, self._settings, "memory", progress, in_background=True)

    def catch_up(self) -> None:
        """The keyword index alone, which is all that a hook uses."""
        self._library.update(SCOPES["memory"], Pace(math.inf), thorough=False)

    def orient(self, project: str, max_tokens: int) -> Reply:
        """The overview, for a hook."""
        selection = Selection(project=arguments.project_of(project, self._settings), trusted_only=True)
        intro = self._introduction()
        return self._consult(
            lambda shelf: orientation.overview(shelf, selection, intro, tokens.estimate, max_tokens), _HOOK_PACE
        )

    def volunteer(self, prompt: str, project: str, max_tokens: int) -> Reply:
        """Only the lines that are worth showing unasked, for a hook."""
        request = self._request(prompt, scope="memory", project=project, max_tokens=max_tokens)
        request = replace(request, selection=replace(request.selection, trusted_only=True))
        findings = loop.find(self._library, request, _HOOK_PACE)
        return compose.unasked_reply(findings, request, self._settings.hook_min_score, tokens.estimate)

    def digest(
        self, named: Sequence[Path], *, everything: bool, recent: int, dry_run: bool, progress: Progress
    ) -> Report:
        from .upkeep import digests
        from .upkeep.transcripts.sources import discover

        self._settings.require_owner()
        found = digests.chosen(discover(self._settings, named), everything=everything or bool(named), recent=recent)
        return digests.Digester(self._ledger, self._settings, found, dry_run).run(progress)

    def consolidate(self, *, dry_run: bool, progress: Progress | None = None) -> Report:
        from .upkeep.consolidation import consolidate

        self._settings.require_owner()
        return consolidate(self._ledger, self._settings, dry_run=dry_run, progress=progress)

    def tidy(self, *, apply: bool) -> Report:
        from .upkeep.tidying import tidy

        self._settings.require_owner()
        return tidy(self._ledger, self._settings.now(), apply=apply)

    def sync_shared(self, *, dry_run: bool) -> Report:
        from .upkeep.sharing import sync

        self._settings.require_owner()
        return sync(self._ledger, self._settings.now().date(), dry_run=dry_run)

    def privacy_check(self) -> Report:
        from .upkeep.privacy import check_workspace

        self._settings.require_owner()
        return check_workspace(self._workspace)

    def purge(self, target: str, *, is_text: bool, apply: bool) -> Report:
        from .upkeep.purging import purge

        self._settings.require_owner()
        return purge(
            self._ledger, self._library.folder, target.strip(), self._settings.now(), is_text=is_text, apply=apply
        )

    def doctor(self) -> Report:
        from .upkeep.doctor import examine

        self._settings.require_owner()
        return examine(self._library, self._settings)
