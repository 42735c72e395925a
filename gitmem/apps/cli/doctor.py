"""The commands `status` and `doctor`."""

from typing import Any

import click

from gitmem.adapters.git.discovery import find_location
from gitmem.apps.cli.common import current_location
from gitmem.apps.cli.terminal import json_option, say, say_json
from gitmem.base.paths import abbreviate_home
from gitmem.base.settings import spell
from gitmem.base.text import age, count, one_line, parse_time, printable
from gitmem.features.doctor import checks, repair, reports
from gitmem.features.doctor.levels import FAIL, OK, WARN
from gitmem.features.forget.pending import reconciled
from gitmem.stores import clones

_COLOURS = {OK: "green", WARN: "yellow", FAIL: "red"}


def _ago(when: str) -> str:
    return f"{age(parse_time(when) or 0)} ago"


@click.command()
@json_option
def status(as_json: bool) -> None:
    """Show what is on, what is stored and what failed.

    Example: git mem status
    """
    location = current_location()
    report = reports.status(reconciled(location.clone)) if location.clone else reports.controls(location)
    if as_json:
        say_json(report)
    else:
        lines = _curated_lines(report) | (_clone_lines(report) if location.clone else {})
        for label, text in lines.items():
            say(f"{label + ':':11}{one_line(text)}")
    location.require_clone()


def _curated_lines(report: dict[str, Any]) -> dict[str, str]:
    names = ("memory_use", "memory_generate", "memory_write", "capture", "redaction", "semantic")
    lines = {"Controls": ", ".join(f"{name} {spell(report[name])}" for name in names if name in report)}
    for name, scope in report["curated"].items():
        broken = "; malformed, see `git mem doctor`" if scope["problems"] else ""
        lines[name.title()] = f"{reports.describe_scope(scope)}{broken} ({abbreviate_home(scope['path'])})"
    return lines


def _added(week: dict[str, int]) -> str:
    if not week["chats"]:
        return "nothing to any chat in the last week"
    return (
        f"{count(week['characters'], 'character')} to {count(week['chats'], 'chat')} in the last week "
        f"(median {week['median_characters']:,}), with {count(week['tool_notes'], 'note')} at tool calls"
    )


def _clone_lines(report: dict[str, Any]) -> dict[str, str]:
    hooks = [f"{hook['client']} {hook['event']}, {_ago(hook['when'])}" for hook in report["last_hooks"]]
    failures, model = report["failures"], report["model"]
    team = f", {count(report['team_sessions'], 'session')} from teammates" if report["team_sessions"] else ""
    lines = {} if report["enabled"] else {"Off": "nothing is recorded here until you run `git mem init`"}
    lines |= {
        "Memory": f"{count(report['sessions'], 'session')}, {count(report['notes'], 'note')}{team}",
        "Bank": abbreviate_home(report["bank"]) if report["bank"] else "none; `git mem init --bank` adds one",
        "Store": abbreviate_home(report["store"]),
        "Work": f"{count(report['open_chats'], 'open chat')}, {count(report['queued'], 'queued job')} "
        f"({report['queued_extractions']} to learn from)",
        "Deferred": f"{count(report['deferred'], 'session')} with a stub or notes for the bank",
        "Added": _added(report["added_last_week"]),
        "Model": f"{model['backend']}; {count(model['calls'], 'call')} ({model['failed']} failed), "
        f"{model['input_tokens']:,} tokens in, {model['output_tokens']:,} out",
        "Last hook": "; ".join(hooks) or "none yet",
        "Failures": f"{len(failures)} this week; see `git mem doctor`" if failures else "none",
    }
    if not report["bank"]:
        del lines["Deferred"]
    if progress := report["importing"]:
        lines["Importing"] = f"{progress['done']:,} of {progress['total']:,} earlier chats, the newest first"
    if progress := report["embedding"]:
        lines["Embedding"] = (
            f"{progress['done'] * 100 // progress['total']}%; keywords find the rest meanwhile"
        )
    if unread := report["unread_transcripts"]:
        shown = ", ".join(map(abbreviate_home, unread[:3])) + (", …" if unread[3:] else "")
        lines["Unread"] = f"{count(len(unread), 'transcript')} gave no turn; see `git mem doctor` ({shown})"
    if failures:
        lines["Latest"] = f"{failures[-1]['where']}, {_ago(failures[-1]['when'])}: {failures[-1]['message']}"
    return lines


def _repairs() -> list[checks.Check]:
    failures: list[str] = []
    done = list(repair.repair(find_location().require_clone(), failures.append))
    results = [checks.Check("fix", OK, line) for line in done or ["Nothing was repaired"]]
    return results + [checks.Check("fix", FAIL, line) for line in failures]


@click.command()
@click.option("--summary", is_flag=True, help="Only controls and counts, with no memory text: safe to share.")
@click.option("--fix", is_flag=True, help="First repair what is safe to repair, and say what was done.")
@json_option
@click.pass_context
def doctor(context: click.Context, summary: bool, fix: bool, as_json: bool) -> None:
    """Check the installation, and say how to repair it.

    It exits 1 if something is broken now. Failures of the last week are warnings. --fix never changes
    your text or a tracked file, and calls no model.

    Example: git mem doctor --fix
    """
    results = _repairs() if fix else []
    location = find_location()
    if location.clone:
        clones.note_use(location.clone)
    results += checks.summary(location) if summary else checks.doctor(location)
    broken = any(check.level == FAIL for check in results)
    if as_json:
        say_json([check._asdict() for check in results])
    else:
        for name, level, message in results:
            click.echo(f"{click.style(f'{level:5}', fg=_COLOURS[level])}{name}: {printable(message)}")
        if broken and location.clone and not (fix or summary):
            say("`git mem doctor --fix` repairs what is safe to repair")
    context.exit(int(broken))
