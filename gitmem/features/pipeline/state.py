"""The run of one worktree, as it is kept between commands."""

import json
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import NamedTuple

from gitmem.base import files, layout
from gitmem.base.errors import DamagedError
from gitmem.base.workspace import Worktree
from gitmem.features.pipeline.machine import END, Position
from gitmem.features.pipeline.workflows import Workflow

VERSION = 1


class StepResult(NamedTuple):
    step: str
    result: str
    message: str


@dataclass
class Run:
    plan: str
    workflow: Workflow  # a copy, so that an edit of pipeline.yaml cannot drop a check from a run
    position: Position
    stage: tuple[str, str]  # number and title
    results: list[StepResult] = field(default_factory=list)  # of this stage
    recorded: bool = False  # done lacks only its commit
    closed: list[tuple[str, str]] = field(default_factory=list)

    @property
    def finished(self) -> bool:
        return self.position.step == END


def _path(worktree: Worktree) -> Path:
    return worktree.state / layout.PIPELINE_RUN


def run_lock(worktree: Worktree) -> AbstractContextManager[None]:
    """Taken before the bank's lock."""
    return files.locked(worktree.state / layout.PIPELINE_LOCK)


def load(worktree: Worktree) -> Run | None:
    path = _path(worktree)
    try:
        saved = json.loads(path.read_bytes())
        if saved["version"] != VERSION:
            raise DamagedError(
                f"{path} is from another version of gitmem; upgrade, or `git mem work --abort`"
            )
        run = Run(
            saved["plan"],
            Workflow(**saved["workflow"]),
            Position(*saved["position"]),
            tuple(saved["stage"]),
            [StepResult(*result) for result in saved["results"]],
            saved["recorded"],
            [tuple(stage) for stage in saved["closed"]],
        )
        if not run.finished and run.position.step not in run.workflow.steps:
            raise ValueError(run.position.step)
    except FileNotFoundError:
        return None
    except (ValueError, KeyError, TypeError):
        raise DamagedError(f"{path} is damaged; run `git mem work --abort` and start again") from None
    return run


def save(worktree: Worktree, run: Run) -> None:
    files.write_atomic(_path(worktree), json.dumps({"version": VERSION} | asdict(run)) + "\n")


def discard(worktree: Worktree) -> bool:
    existed = _path(worktree).exists()
    _path(worktree).unlink(missing_ok=True)
    return existed
