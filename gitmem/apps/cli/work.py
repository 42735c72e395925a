"""The command `work`."""

from typing import Any

import click

from gitmem.apps.cli.commit import say_commit
from gitmem.apps.cli.common import current_workspace, require_reading, require_writing
from gitmem.apps.cli.terminal import json_option, say, say_all, say_json, warn
from gitmem.base.errors import GitmemError, UsageError
from gitmem.features.pipeline import state
from gitmem.features.pipeline.runner import Runner
from gitmem.features.pipeline.view import IDLE, describe


def _say_status(view: dict[str, Any]) -> None:
    if view["state"] == "idle":
        say("No run is in progress; `git mem work PLAN` starts one")
        return
    say(f"{view['plan']} · {view['workflow']}")
    if view["state"] == "finished":
        say("Finished: no stage is left")
        return
    cycle = f" · fix cycle {view['cycle']} of {view['max_cycles']}" if view["cycle"] else ""
    halt = "" if view["state"] == "running" else f" ({view['state']})"
    say(f"Stage {view['stage']} of {len(view['stages'])} · step: {view['step']}{halt}{cycle}", bold=True)
    say_all(f"  {state.StepResult(**result).describe()}" for result in view["results"])


def _say_step(view: dict[str, Any]) -> None:
    if view["text"]:
        say("\n" + "\n".join(f"> {line}".rstrip() for line in view["text"].split("\n")))
    say(f"\n{view['instructions']}\n")
    say("Then report, in a sentence: git mem work --result pass|fail -m 'TEXT'")


def _show(runner: Runner, brief: bool, as_json: bool) -> dict[str, Any]:
    view = describe(runner)
    warn(*runner.warnings)
    if as_json:
        if runner.commit:
            warn(*filter(None, (*runner.commit.warnings, runner.commit.skipped)))
        say_json(view)
        return view
    if runner.commit:
        say_commit(runner.commit)
    _say_status(view)
    if view["state"] == "running" and not brief:
        _say_step(view)
    return view


@click.command()
@click.argument("plan", required=False)
@click.option("--workflow", metavar="NAME", help="execution, governed-execution, or one from pipeline.yaml.")
@click.option("--result", type=click.Choice(["pass", "fail"], False), help="Record how the step went.")
@click.option("-m", "--message", metavar="TEXT", help="What was done or found, with --result.")
@click.option("--retry", is_flag=True, help="Give a stage that ran out of fix cycles a new set.")
@click.option("--abort", is_flag=True, help="Drop the run. Closed stages stay closed.")
@click.option("--status", is_flag=True, help="Print only where the run stands. It starts nothing.")
@json_option
def work(
    plan: str | None,
    workflow: str | None,
    result: str | None,
    message: str | None,
    retry: bool,
    abort: bool,
    status: bool,
    as_json: bool,
) -> None:
    """Take a plan through its stages, one checked step at a time.

    It prints the step to do; --result records the outcome and prints the next. When a stage passes,
    gitmem ticks it and commits the bank. PLAN is a path or part of a name. Without it, the run in
    progress resumes, or the only active plan starts.

    Example: git mem work checkout --workflow governed-execution
    """
    actions = [result is not None, retry, abort].count(True)
    if actions > 1:
        raise UsageError("give only one of --result, --retry and --abort")
    if message is not None and not result:
        raise UsageError("-m goes with --result pass or --result fail")
    if abort and (plan or workflow):
        raise UsageError("--abort drops this worktree's run, and takes no plan or workflow")
    workspace = require_reading(current_workspace()).require_bank()
    if status and not actions:
        runner = Runner(workspace)
        if plan or workflow:
            runner.select(plan, workflow)
        view = _show(runner, brief=True, as_json=as_json)
        if view["state"] in ("stopped", "waiting") and not as_json:
            say(f"Next: {view['instructions']}")
        return
    with state.run_lock(require_writing(workspace).worktree):
        if abort:
            said = "Dropped the run" if state.discard(workspace.worktree) else "No run is in progress"
            if as_json:
                say_json(IDLE)
            else:
                say(said)
            return
        runner = Runner(workspace)
        if actions:
            runner.require_run()
        run = runner.select(plan, workflow)
        if result:
            runner.report(run, result == "pass", message or "")
        elif retry:
            runner.retry(run)
        runner.proceed(run)
        view = _show(runner, status, as_json)
    if view["state"] in ("stopped", "waiting"):
        raise GitmemError(view["instructions"])
