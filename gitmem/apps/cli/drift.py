"""The command `drift`."""

import click

from gitmem.adapters.git.discovery import find_workspace
from gitmem.apps.cli.common import require_reading
from gitmem.apps.cli.terminal import json_option, say, say_json
from gitmem.stores.bank.drift.checks import run_checks


@click.command()
@json_option
@click.pass_context
def drift(context: click.Context, as_json: bool) -> None:
    """Find where the bank no longer matches the repository.

    Each check's result goes to stdout, and its findings, with file and line, to stderr. It changes
    nothing, and exits 1 if any check finds drift.

    Example: git mem drift
    """
    results = run_checks(require_reading(find_workspace()))
    warnings = sum(bool(result.findings) for result in results)
    if as_json:
        checks = [r._asdict() | {"findings": [finding._asdict() for finding in r.findings]} for r in results]
        say_json({"warnings": warnings, "checks": checks})
    else:
        for name, status, findings, reason in results:
            say(f"drift_check_{name}={status}")
            if reason:
                click.echo(f"[drift:{name} skipped] {reason}", err=True)
            for file, line, message in findings:
                click.echo(f"[drift:{name}] {file}:{line}: {message}", err=True)
        say(f"drift_warnings={warnings}")
    context.exit(1 if warnings else 0)
