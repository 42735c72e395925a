"""The done step, which gitmem runs itself: it ticks the stage, records it and commits the bank."""

from gitmem.adapters.git.commit import guards
from gitmem.adapters.git.commit.folder_status import FolderStatus
from gitmem.adapters.git.engine import open_engine
from gitmem.base.errors import GitmemError
from gitmem.base.layout import BANK
from gitmem.base.sanitize import sanitize
from gitmem.base.settings import CONSOLIDATE_DAYS
from gitmem.base.text import clip, one_line
from gitmem.base.workspace import Workspace
from gitmem.features.bankwork import consolidation
from gitmem.features.bankwork.bank_commit import CommitOutcome, commit_bank
from gitmem.features.bankwork.deferred import bank_lock
from gitmem.features.bankwork.updates import record_done
from gitmem.features.pipeline import state, ticking
from gitmem.features.pipeline.stages import PlanFile
from gitmem.features.pipeline.state import Run
from gitmem.stores.bank.progress import Progress
from gitmem.stores.reconcile.reconciling import reconcile
from gitmem.stores.reconcile.writer import Writer


def _require_clean_worktree(workspace: Workspace, ignored: str = "") -> None:
    """Raise if an unfinished git operation or an uncommitted file would stop the bank commit."""
    # A detached HEAD passes, because committing would not mend it.
    status = FolderStatus(open_engine(workspace.worktree), BANK)
    if reason := guards.unsettled_head(status) if status.branch else guards.unfinished_operation(status):
        raise GitmemError(reason)
    if status.branch and (dirty := [path for path in status.dirty_outside() if path != ignored]):
        names = clip(", ".join(dirty), 200)
        raise GitmemError(f"files outside the bank are uncommitted ({names}); commit, stash or ignore them")


def _record(workspace: Workspace, run: Run, title: str) -> None:
    worktree, writer = workspace.worktree, Writer(workspace)
    reconcile(writer)
    with bank_lock(workspace):
        Progress(worktree).require()
        plan = PlanFile(worktree, run.plan)
        stage = plan.find(run.stage)
        ticking.tick_checklist(worktree, plan, stage)
        ticking.tick_plan(plan, stage)
    results = [result.describe() for result in run.results]
    record_done(writer, title, [f"Plan: {run.plan}, by {run.workflow.name}", *results])
    if run.workflow.consolidate:
        consolidation.apply(writer, consolidation.plan(writer, workspace.settings[CONSOLIDATE_DAYS]))


def close_stage(workspace: Workspace, run: Run) -> CommitOutcome:
    """Close the current stage, or raise what the user must mend first. It is safe to run again."""
    title = one_line(sanitize(run.stage.title))
    if not run.recorded:
        # Check before the bank changes: the user's `git commit -a` would otherwise take the bank along.
        _require_clean_worktree(workspace, ignored=run.plan)
        _record(workspace, run, title)
        run.recorded = True
        state.save(workspace.worktree, run)
    outcome = commit_bank(workspace, clip(f"chore(mb): close {title}", 72))
    if outcome.skipped:
        _require_clean_worktree(workspace)
    return outcome
