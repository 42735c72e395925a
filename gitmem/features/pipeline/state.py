"""The run of one worktree, as it is kept between commands."""

import json
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass, field
from typing import NamedTuple

from gitmem.base import files, layout
from gitmem.base.errors import DamagedError
from gitmem.base.workspace import Worktree
from gitmem.features.pipeline.machine import END, Position
from gitmem.features.pipeline.stages import StageKey
from gitmem.features.pipeline.workflows import Workflow

VERSION = 1
_ABORT = "`git mem work --abort`"


class StepResult(NamedTuple):
    step: str
    result: str
    message: str

    def describe(self) -> str:
        return f"{self.step}: {self.result}" + (f" — {self.message}" if self.message else "")


@dataclass
class Run:
    plan: str
    workflow: Workflow  # a copy, so that an edit of pipeline.yaml cannot drop a check from a run
    position: Position
    stage: StageKey
    results: list[StepResult] = field(default_factory=list)  # of this stage
    recorded: bool = False  # the done step has changed the bank, and only its commit is left
    closed: list[StageKey] = field(default_factory=list)

    @property
    def finished(self) -> bool:
        return self.position.step == END


def run_lock(worktree: Worktree) -> AbstractContextManager[None]:
    """Return the lock on this worktree's run. Take it before the bank's lock."""
    return files.locked(worktree.state / layout.PIPELINE_LOCK)


def load(worktree: Worktree) -> Run | None:
    path = worktree.state / layout.PIPELINE_RUN
    try:
        saved = json.loads(path.read_bytes())
        if saved["version"] != VERSION:
            raise DamagedError(f"{path} is from another version of gitmem; upgrade, or {_ABORT}")
        run = Run(
            saved["plan"],
            Workflow(**saved["workflow"]),
            Position(*saved["position"]),
            StageKey(*saved["stage"]),
            [StepResult(*result) for result in saved["results"]],
            saved["recorded"],
            [StageKey(*stage) for stage in saved["closed"]],
        )
        if not run.finished and run.position.step not in run.workflow.steps:
            raise ValueError(run.position.step)
    except FileNotFoundError:
        return None
    except (ValueError, KeyError, TypeError):
        raise DamagedError(f"{path} is damaged; run {_ABORT} and start again") from None
    return run


def save(worktree: Worktree, run: Run) -> None:
    saved = {"version": VERSION} | asdict(run)
    files.write_atomic(worktree.state / layout.PIPELINE_RUN, json.dumps(saved) + "\n")


def discard(worktree: Worktree) -> bool:
    path = worktree.state / layout.PIPELINE_RUN
    existed = path.exists()
    path.unlink(missing_ok=True)
    return existed
