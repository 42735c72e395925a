"""The rules that say which step of a stage comes next. This module reads and writes nothing."""

from typing import NamedTuple

from gitmem.features.pipeline.workflows import CHECKS, STEPS, Workflow

END = "end"  # the position after a stage's last step, in a workflow that has no done step


class Position(NamedTuple):
    step: str
    cycle: int = 0  # how many times this stage has been sent to fix
    failed: str = ""  # the check that the fix is for
    stopped: bool = False


def first_from(workflow: Workflow, start: int) -> str:
    """Return the workflow's first step from STEPS[start] on, skipping fix, which follows only failures."""
    return next((step for step in STEPS[start:] if step in workflow.steps and step != "fix"), END)


def _may_overrule(workflow: Workflow, check: str) -> bool:
    """Return whether the run may go on past this failed check. Only a review can be overruled."""
    judge_decides = workflow.on_max_cycles == "judge_decides" and "judge" in workflow.steps
    return check == "review" and (workflow.on_max_cycles == "continue_with_warning" or judge_decides)


def advance(workflow: Workflow, at: Position, passed: bool) -> Position:
    onward = Position(first_from(workflow, STEPS.index(at.step) + 1), at.cycle)
    if at.stopped:
        return at
    if passed and at.step == "fix":
        # The check that failed must run again, whatever returns_to says.
        start = min(STEPS.index(workflow.returns_to), STEPS.index(at.failed))
        return Position(first_from(workflow, start), at.cycle)
    if passed:
        return onward
    if at.step not in CHECKS or "fix" not in workflow.steps:
        return at
    if at.cycle < workflow.max_cycles:
        return Position("fix", at.cycle + 1, at.step)
    return onward if _may_overrule(workflow, at.step) else Position(at.step, at.cycle, at.step, stopped=True)


def retry(at: Position) -> Position:
    """Return the position from which a stopped stage starts a new set of fix cycles."""
    return Position("fix", 1, at.failed)
