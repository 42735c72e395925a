"""The commands `why` and `notes`."""

from collections.abc import Iterator
from pathlib import Path

import click

from gitmem.apps.cli.common import memory_to_read, memory_to_write
from gitmem.apps.cli.terminal import json_option, say, say_all, say_json, warn
from gitmem.base.errors import GitmemError
from gitmem.base.settings import NOTES
from gitmem.base.text import count, one_line
from gitmem.features.provenance import branch, branch_report, linking
from gitmem.features.provenance import why as reasons
from gitmem.features.recall import rows

_NO_CHAT: dict[str, object] = {
    **dict.fromkeys(("id", "session", "when", "branch", "author", "source", "reversed_by", "title")),
    "kind": "commit",
    "superseded": False,
    "fate": "unknown",
    "relation": "no chat is known",
    "decision": "",
}


def _as_json(reason: reasons.Reason, about: str) -> dict[str, object]:
    more = {"commit": reason.link.commit or None, "relation": reasons.relation(reason, about)}
    return rows.as_json(reason.hit) | more | {"decision": reason.decision}


def _branch_as_json(found: branch.Branch) -> Iterator[dict[str, object]]:
    """Yield rows with the keys of any other target. Their `section` says which part each belongs to."""
    for reason, commits, _ in found.behind:
        yield _as_json(reason, "range") | {"section": "behind", "range_commits": commits, "files": []}
    for reason, _, files in found.overwritten:
        relation = f"wrote {count(reason.lines, 'line')} that this range overwrites"
        more = {"relation": relation, "section": "overwritten", "range_commits": [], "files": files}
        yield {**_as_json(reason, "range"), **more}
    for name in found.without_chat:
        commit = {"summary": one_line(found.subjects[name]), "commit": name, "commits": [name]}
        yield {**_NO_CHAT, **commit, "section": "no-chat", "range_commits": [name], "files": []}


@click.command()
@click.argument("target", metavar="FILE[:LINE]|COMMIT|A..B")
@json_option
def why(target: str, as_json: bool) -> None:
    """Name the chats behind a line, a file, a commit or a branch.

    A range, such as main..HEAD, is explained in Markdown for a pull request.

    Example: git mem why shop/tax.py:12
    """
    reader = memory_to_read()
    if linking.is_slow_to_finish(reader.workspace):
        warn("gitmem is still linking chats to commits, and will answer when that is done")
    if ends := branch.range_of(reader, target, Path.cwd()):
        found = branch.explain(reader, ends)
        if as_json:
            warn(*found.caveats)
            say_json(list(_branch_as_json(found)))
        else:
            say_all(branch_report.as_markdown(found))
        return
    answer = reasons.why(reader, target, Path.cwd())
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
