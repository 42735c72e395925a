"""Where a run stands, as one record from which both the text and the JSON are printed."""

from typing import Any

from gitmem.base.sanitize import sanitize
from gitmem.base.text import clip
from gitmem.features.pipeline.runner import Runner, is_over
from gitmem.features.pipeline.stages import PlanFile
from gitmem.features.pipeline.workflows import PLANNING

STAGE_TEXT_LIMIT = 12_000
IDLE = {"state": "idle", "plan": None, "workflow": None, "stage": None, "step": None}


def describe(runner: Runner) -> dict[str, Any]:
    if (run := runner.run) is None:
        return dict(IDLE)
    view: dict[str, Any] = IDLE | {"state": "finished", "plan": run.plan, "workflow": run.workflow.name}
    view["commit"] = runner.commit.commit if runner.commit else None
    if run.finished:
        return view
    at, plan = run.position, PlanFile(runner.worktree, run.plan)
    stage = plan.stages[0] if at.step in PLANNING else plan.find(run.stage)
    run.stage = stage.key
    text = "" if at.step in PLANNING else clip(sanitize(plan.text(stage)), STAGE_TEXT_LIMIT)
    if at.stopped:
        state = "stopped"
        instructions = (
            f"{at.step} failed and the stage has no fix cycle left. Tell the user, and let them choose: "
            "`git mem work --retry` allows more cycles, and `git mem work --abort` drops the run"
        )
    elif at.step == "done":
        state = "waiting"
        obstacle = runner.obstacle.rstrip(".") or "mend what stopped it"
        instructions = f"the stage passed, but is not closed yet: {obstacle}. Then run `git mem work`"
    else:
        state, instructions = "running", run.workflow.instructions[at.step]
    return view | {
        "state": state,
        "stage": plan.stages.index(stage) + 1,
        "title": sanitize(stage.title),
        "stages": [{"title": sanitize(each.title), "done": is_over(run, each)} for each in plan.stages],
        "step": at.step,
        "steps": run.workflow.steps,
        "cycle": at.cycle,
        "max_cycles": run.workflow.max_cycles,
        "results": [result._asdict() for result in run.results],
        "instructions": instructions,
        "text": text,
    }
