"""status and doctor."""

import click

from gitmem.cli.common import current_workspace, json_option, refreshed, say, say_json
from gitmem.git.discovery import find_workspace
from gitmem.paths import abbreviate_home
from gitmem.settings import spell
from gitmem.setup import health
from gitmem.text import age, count, one_line, parse_time, printable

_COLOURS = {health.OK: "green", health.WARN: "yellow", health.FAIL: "red"}


def _ago(when: str) -> str:
    return f"{age(parse_time(when) or 0)} ago"


@click.command()
@json_option
def status(as_json: bool) -> None:
    """Show what is on, what is stored and what failed.

    Example: git mem status
    """
    report = health.status(refreshed(current_workspace()))
    if as_json:
        say_json(report)
        return
    hooks = [f"{hook['client']} {hook['event']}, {_ago(hook['when'])}" for hook in report["last_hooks"]]
    failures, model = report["failures"], report["model"]
    lines = {
        "Controls": ", ".join(
            f"{name} {spell(report[name])}" for name in ("capture", "injection", "redaction")
        ),
        "Memory": f"{count(report['sessions'], 'session')}, {count(report['notes'], 'note')}",
        "Bank": abbreviate_home(report["bank"]),
        "Store": abbreviate_home(report["store"]),
        "Work": f"{count(report['open_chats'], 'open chat')}, {count(report['queued'], 'queued job')}",
        "Deferred": f"{count(report['deferred'], 'session')} with a stub or notes for the bank",
        "Model": f"{model['backend']}; {count(model['calls'], 'call')} ({model['failed']} failed), "
        f"{model['input_tokens']:,} tokens in, {model['output_tokens']:,} out",
        "Last hook": "; ".join(hooks) or "none yet",
        "Failures": f"{len(failures)} this week; see `git mem doctor`" if failures else "none",
    }
    if failures:
        lines["Latest"] = f"{failures[-1]['where']}, {_ago(failures[-1]['when'])}: {failures[-1]['message']}"
    for label, text in lines.items():
        say(f"{label + ':':11}{one_line(text)}")


@click.command()
@json_option
@click.pass_context
def doctor(context: click.Context, as_json: bool) -> None:
    """Check the installation, and say how to repair it.

    It exits 1 if something is broken now. Failures of the last week are warnings.

    Example: git mem doctor
    """
    checks = list(health.doctor(find_workspace()))
    if as_json:
        say_json([check._asdict() for check in checks])
    else:
        for name, level, message in checks:
            click.echo(f"{click.style(f'{level:5}', fg=_COLOURS[level])}{name}: {printable(message)}")
    context.exit(1 if any(check.level == health.FAIL for check in checks) else 0)
