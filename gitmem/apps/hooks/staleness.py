"""The stale-bank warning of the hooks. A failure here is logged, and costs the hook nothing else."""

from collections.abc import Iterator
from contextlib import contextmanager

from gitmem.base import log
from gitmem.base.workspace import Workspace
from gitmem.stores.bank.freshness import describe, is_stale, start_probe

PREFIX = "[MEMORY BANK]"


class Staleness:
    """A check of how far the bank lags behind. Start it early: git works while the hook does the rest."""

    def __init__(self, workspace: Workspace, index: str | None = None) -> None:
        self.workspace, self.probe = workspace, None
        with self._logged():
            self.probe = start_probe(workspace, index)

    @contextmanager
    def _logged(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if self.workspace.enabled and self.workspace.settings.captures:
                log.report(self.workspace, "freshness", error)

    def _sentence(self) -> str:
        with self._logged():
            if self.probe and is_stale(found := self.probe.result(), self.workspace.settings):
                return describe(found, self.workspace.settings)
        return ""

    def nudge(self) -> str:
        return f"{PREFIX} {sentence}" if (sentence := self._sentence()) else ""

    def banner(self) -> str:
        return f"# Memory Bank freshness\n- {sentence}\n" if (sentence := self._sentence()) else ""
