"""The order of a stage's steps. It reads and writes nothing."""

from typing import NamedTuple

from gitmem.features.pipeline.workflows import CHECKS, STEPS, Workflow

END = "end"  # of a stage, in a workflow that has no done step


class Position(NamedTuple):
    step: str
    cycle: int = 0  # fixes that this stage has been sent to
    failed: str = ""  # the check that the fix is for
    stopped: bool = False


def first_from(workflow: Workflow, place: int) -> str:
    """Only a failure leads to fix."""
    return next((step for step in STEPS[place:] if step in workflow.steps and step != "fix"), END)


def _may_overrule(workflow: Workflow, check: str) -> bool:
    """Only a review is advice. A failed verify or judge always stands."""
    return check == "review" and (
        workflow.on_max_cycles == "continue_with_warning"
        or (workflow.on_max_cycles == "judge_decides" and "judge" in workflow.steps)
    )


def advance(workflow: Workflow, at: Position, passed: bool) -> Position:
    onward = Position(first_from(workflow, STEPS.index(at.step) + 1), at.cycle)
    if at.stopped:
        return at
    if passed and at.step == "fix":
        # Never past the check that failed, whatever returns_to says.
        place = min(STEPS.index(workflow.returns_to), STEPS.index(at.failed))
        return Position(first_from(workflow, place), at.cycle)
    if passed:
        return onward
    if at.step not in CHECKS or "fix" not in workflow.steps:
        return at
    if at.cycle < workflow.max_cycles:
        return Position("fix", at.cycle + 1, at.step)
    return onward if _may_overrule(workflow, at.step) else Position(at.step, at.cycle, at.step, stopped=True)


def retry(at: Position) -> Position:
    """A stopped stage gets a new set of cycles."""
    return Position("fix", 1, at.failed)
