"""The commands `why` and `notes`."""

from pathlib import Path

import click

from gitmem.apps.cli.common import memory_to_read, memory_to_write
from gitmem.apps.cli.terminal import json_option, say, say_json
from gitmem.base.errors import GitmemError
from gitmem.base.settings import NOTES
from gitmem.base.text import count
from gitmem.features.provenance import linking
from gitmem.features.provenance import why as reasons
from gitmem.features.recall import rows


def _as_json(reason: reasons.Reason, about: str) -> dict[str, object]:
    more = {"commit": reason.link.commit, "relation": reasons.relation(reason, about)}
    return rows.as_json(reason.hit) | more | {"decision": reason.decision}


@click.command()
@click.argument("target", metavar="FILE[:LINE]|COMMIT")
@json_option
def why(target: str, as_json: bool) -> None:
    """Name the chats behind a line, a file or a commit.

    Example: git mem why shop/tax.py:12
    """
    answer = reasons.why(memory_to_read(), target, Path.cwd())
    if as_json:
        say_json([_as_json(reason, answer.about) for reason in answer.reasons])
        return
    for line in reasons.describe(answer):
        say(line, bold=bool(answer.reasons) and not line.startswith(" "))


@click.command()
def notes() -> None:
    """Rebuild the mirror of summaries in git notes.

    It needs gitmem.notes on; the worker then keeps it current. Read it with `git log --notes=gitmem`.

    Example: git mem notes
    """
    from gitmem.features.provenance.notes_mirror import rebuild_mirror

    writer = memory_to_write()
    if not writer.workspace.settings[NOTES]:
        raise GitmemError("the mirror is off; `git mem config set notes on` switches it on")
    linking.update_links(writer)
    say(f"{count(rebuild_mirror(writer), 'commit')} with a summary; read them with `git log --notes=gitmem`")
