"""The stale-bank warning of the hooks. A failure here is logged, and costs the hook nothing else."""

from gitmem.base import log
from gitmem.base.workspace import Workspace
from gitmem.stores.bank.freshness import describe, is_stale, start_probe

PREFIX = "[MEMORY BANK]"


class Staleness:
    """A check of how far the bank lags behind. Start it early: git works while the hook does the rest."""

    def __init__(self, workspace: Workspace, index: str | None = None) -> None:
        self.workspace, self.probe = workspace, None
        try:
            self.probe = start_probe(workspace, index)
        except Exception as error:
            self._report(error)

    def _report(self, error: Exception) -> None:
        if self.workspace.enabled and self.workspace.settings.captures:
            log.report(self.workspace, "freshness", error)

    def _sentence(self) -> str:
        try:
            if self.probe and is_stale(found := self.probe.result(), self.workspace.settings):
                return describe(found, self.workspace.settings)
        except Exception as error:
            self._report(error)
        return ""

    def nudge(self) -> str:
        return f"{PREFIX} {sentence}" if (sentence := self._sentence()) else ""

    def banner(self) -> str:
        return f"# Memory Bank freshness\n- {sentence}\n" if (sentence := self._sentence()) else ""
