"""Taking a plan through a workflow, one command at a time, and running its done step."""

from gitmem.adapters.git.commit import guards
from gitmem.adapters.git.commit.folder_status import FolderStatus
from gitmem.adapters.git.engine import open_engine
from gitmem.adapters.git.operations import unfinished_operation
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
from gitmem.features.pipeline import machine, state, ticking
from gitmem.features.pipeline.machine import END, Position
from gitmem.features.pipeline.stages import PlanFile, Stage, StageKey, find_plan
from gitmem.features.pipeline.state import Run, StepResult
from gitmem.features.pipeline.workflows import PLANNING, Workflows
from gitmem.stores.bank.progress import Progress
from gitmem.stores.reconcile.reconciling import reconcile
from gitmem.stores.reconcile.writer import Writer

MESSAGE_LIMIT = 4000


def _require_clean_worktree(workspace: Workspace, ignored: str) -> None:
    """Raise if an unfinished git operation or an uncommitted file would stop the bank commit."""
    # A detached HEAD passes, because committing would not mend it.
    status = FolderStatus(open_engine(workspace.worktree), BANK)
    if reason := guards.unsettled_head(status) if status.branch else unfinished_operation(status.worktree):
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


def _close_stage(workspace: Workspace, run: Run) -> CommitOutcome:
    """Tick, record and commit the stage, or raise what the user must mend first. It is safe to run again."""
    title = one_line(sanitize(run.stage.title))
    if not run.recorded:
        # Check before the bank changes: the user's `git commit -a` would otherwise take the bank along.
        _require_clean_worktree(workspace, ignored=run.plan)
        _record(workspace, run, title)
        run.recorded = True
        state.save(workspace.worktree, run)
    outcome = commit_bank(workspace, clip(f"chore(mb): close {title}", 72), plan=run.plan)
    if outcome.skipped:
        _require_clean_worktree(workspace, ignored=run.plan)
    return outcome


def is_over(run: Run, stage: Stage) -> bool:
    """Return whether the stage is behind the run. A workflow with no done step ticks nothing in the plan."""
    return (stage.done or stage.key in run.closed) and (run.finished or stage.key != run.stage)


class Runner:
    """A worktree's run. The caller must hold `state.run_lock`, unless it only calls `select`."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.worktree = workspace, workspace.worktree
        self.run = state.load(self.worktree)
        self.warnings: list[str] = []
        self.commit: CommitOutcome | None = None
        self.obstacle = ""  # why the done step could not close the stage

    def select(self, plan: str | None, workflow: str | None) -> Run:
        """Return the run in progress, or else a new one that is not saved yet."""
        if (run := self.run) and not run.finished:
            if (plan is not None and find_plan(self.worktree, plan) != run.plan) or (
                workflow is not None and Workflows(self.worktree).choose(workflow).name != run.workflow.name
            ):
                raise GitmemError(
                    f"{run.plan} is in progress here, by {run.workflow.name}; "
                    "resume it with `git mem work`, or drop it with `git mem work --abort`"
                )
            return run
        chosen = Workflows(self.worktree).choose(workflow)
        self.run = run = Run(find_plan(self.worktree, plan), chosen, Position(END), StageKey("", ""))
        self._enter_next_stage(run, chosen.steps[0])
        return run

    def require_run(self) -> None:
        if self.run is None or self.run.finished:
            raise GitmemError("no run is in progress in this worktree; start one with `git mem work PLAN`")

    def report(self, run: Run, passed: bool, message: str) -> None:
        at = run.position
        if at.stopped or at.step == "done":
            way = "git mem work --retry" if at.stopped else "git mem work"
            raise GitmemError(f"no step is waiting for a result; go on with `{way}`")
        if at.step not in PLANNING:
            run.stage = PlanFile(self.worktree, run.plan).find(run.stage).key
        text = clip(one_line(sanitize(message)), MESSAGE_LIMIT)
        run.results.append(StepResult(at.step, "pass" if passed else "fail", text))
        run.position = now = machine.advance(run.workflow, at, passed)
        if not passed and now.step not in (at.step, "fix"):
            self.warnings.append(f"{at.step} failed with no fix cycle left, and on_max_cycles goes on")
        if at.step in PLANNING:
            self._enter_next_stage(run, now.step)  # planning may have rewritten the stages
        elif now.step == END:
            self._leave_stage(run)

    def retry(self, run: Run) -> None:
        if not run.position.stopped:
            raise GitmemError("the run has not stopped; `git mem work` prints its step")
        run.position = machine.retry(run.position)

    def proceed(self, run: Run) -> None:
        """Save the run, and close its stage if that is due."""
        state.save(self.worktree, run)
        if run.position.step == "done":
            try:
                self.commit = _close_stage(self.workspace, run)
            except GitmemError as error:
                self.obstacle = str(error)
                return
            self._leave_stage(run)
            state.save(self.worktree, run)

    def _leave_stage(self, run: Run) -> None:
        run.closed.append(run.stage)
        run.results, run.recorded = [], False
        self._enter_next_stage(run, machine.first_from(run.workflow, len(PLANNING)))

    def _enter_next_stage(self, run: Run, step: str) -> None:
        stages = PlanFile(self.worktree, run.plan).stages
        stage = next((stage for stage in stages if not stage.done and stage.key not in run.closed), None)
        run.position = Position(step if stage else END)
        if stage:
            run.stage = stage.key
