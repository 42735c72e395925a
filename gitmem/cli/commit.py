"""commit."""

from gitmem.cli.common import say, warn
from gitmem.memory.bank_commit import Outcome


def report(outcome: Outcome) -> None:
    for warning in outcome.warnings:
        warn(warning)
    if outcome.skipped:
        warn(f"the bank was not committed: {outcome.skipped}")
    elif outcome.commit:
        say(f"Committed {outcome.commit[:8]} {outcome.subject}")
    else:
        say("The bank has nothing to commit")
