"""why and notes."""

import click

from gitmem.cli.common import json_option, memory_to_read, memory_to_write, say, say_json
from gitmem.errors import GitmemError
from gitmem.memory import linking, rows
from gitmem.memory import why as reasons
from gitmem.memory.fates import mark_of
from gitmem.settings import NOTES
from gitmem.text import age, count, one_line


def _relation(reason: reasons.Reason, about: str) -> str:
    if not reason.lines:
        return "worked on this commit"
    return "wrote this line" if about == "line" else f"wrote {count(reason.lines, 'line')} of this {about}"


def _as_json(reason: reasons.Reason, about: str) -> dict[str, object]:
    more = {"commit": reason.link.commit, "relation": _relation(reason, about), "decision": reason.decision}
    return rows.as_json(reason.hit) | more


@click.command()
@click.argument("target", metavar="FILE[:LINE]|COMMIT")
@json_option
def why(target: str, as_json: bool) -> None:
    """Name the chats behind a line, a file or a commit.

    Example: git mem why shop/tax.py:12
    """
    answer = reasons.why(memory_to_read(), target)
    if as_json:
        say_json([_as_json(reason, answer.about) for reason in answer.reasons])
        return
    for reason in answer.reasons:
        hit, link = reason.hit, reason.link
        facts = [hit.id, age(hit.when), hit.entry.author, mark_of(hit) + _relation(reason, answer.about)]
        say(" · ".join(filter(None, facts)), bold=True)
        say(f"  Request:  {hit.summary}\n  Decision: {reason.decision or '(no reply was recorded)'}")
        say(f"  Commit:   {link.commit[:10]} {one_line(link.subject)}")
    if not answer.reasons:
        say(answer.otherwise)


@click.command()
def notes() -> None:
    """Rebuild the mirror of summaries in git notes.

    It needs gitmem.notes on; the worker then keeps it current. Read it with `git log --notes=gitmem`.

    Example: git mem notes
    """
    from gitmem.memory.mirror import rebuild_mirror

    upkeep = memory_to_write()
    if not upkeep.workspace.settings[NOTES]:
        raise GitmemError("the mirror is off; `git mem config set notes on` switches it on")
    linking.update_links(upkeep)
    say(f"{count(rebuild_mirror(upkeep), 'commit')} with a summary; read them with `git log --notes=gitmem`")
