"""The stale-bank warning of the hooks. A failure here is logged, and costs the hook nothing else."""

import time
from abc import ABC, abstractmethod

from gitmem.adapters.git.freshness import Freshness, Probe, record_origin
from gitmem.base import files, layout, log
from gitmem.base.settings import FRESHNESS_BANNER, NUDGES
from gitmem.base.workspace import Workspace
from gitmem.stores.bank.freshness import describe, is_stale, remedy, start_probe

PREFIX = "[MEMORY BANK]"
_DAY, _WEEK = 86400, 7 * 86400
_REPEATED = "repeated"


class _Staleness(ABC):
    """A check of how far the bank lags behind. Start it early: git works while the hook does the rest."""

    def __init__(self, workspace: Workspace, index: str | None = None) -> None:
        self.workspace, self.probe = workspace, None
        try:
            self.probe = start_probe(workspace, index) if self._is_due() else None
        except Exception as error:
            self._report(error)

    @abstractmethod
    def _is_due(self) -> bool: ...

    @abstractmethod
    def _tell(self, found: Freshness) -> str: ...

    def _report(self, error: Exception) -> None:
        if self.workspace.enabled and self.workspace.settings.captures:
            log.report(self.workspace, "freshness", error)

    def _date_new_bank(self, probe: Probe) -> bool:
        """Date an uncommitted bank from today if `init` did not, as in the first release. Tell if so."""
        worktree = self.workspace.worktree
        if not probe.dirty.is_new_bank or (worktree.state / layout.BANK_ORIGIN).exists():
            return False
        if self.workspace.settings.captures and self.workspace.is_writable:
            record_origin(worktree)
        return True

    def text(self) -> str:
        """Return the warning, or "" if the bank is fresh or no warning is due."""
        try:
            if self.probe and is_stale(found := self.probe.result(), self.workspace.settings):
                return "" if self._date_new_bank(self.probe) else self._tell(found)
        except Exception as error:
            self._report(error)
        return ""


class Banner(_Staleness):
    """The bare fact, for the agent of a new chat."""

    def _is_due(self) -> bool:
        return self.workspace.settings.injects and self.workspace.settings[FRESHNESS_BANNER]

    def _tell(self, found: Freshness) -> str:
        return f"# Memory Bank freshness\n- {describe(found, self.workspace.settings)}\n"


class Nudge(_Staleness):
    """A line for the user. For each `occasion` in a clone, it comes again after a day, and then once a week.

    Commits and turns count apart, because the user never sees what an agent's commit prints.
    """

    def __init__(self, workspace: Workspace, occasion: str, index: str | None = None) -> None:
        self._mark = workspace.state / layout.NUDGED / occasion
        super().__init__(workspace, index)

    def _is_due(self) -> bool:
        if not (self.workspace.settings.captures and self.workspace.is_writable):
            return False  # with no mark, it would come back every time
        stamp = files.stamp(self._mark)
        pause = _WEEK if files.read_or_empty(self._mark) == _REPEATED else _DAY
        return not stamp or abs(time.time() - files.modified_at(stamp)) >= pause

    def _tell(self, found: Freshness) -> str:
        files.write_atomic(self._mark, _REPEATED if self._mark.exists() else "")
        settings, way_out = self.workspace.settings, f"`git config {NUDGES.key} off` ends this reminder."
        return f"{PREFIX} {describe(found, settings)} {remedy(found, settings)} {way_out}"
