"""The commands `search`, `context` and `index`."""

import click

from gitmem.adapters.git.discovery import find_workspace
from gitmem.apps.cli.common import bank_workspace, require_reading, require_writing
from gitmem.apps.cli.terminal import json_option, say, say_all, say_json
from gitmem.base import layout
from gitmem.base.errors import UsageError
from gitmem.base.settings import SHOW_PRIVATE
from gitmem.base.text import clip, one_line
from gitmem.base.workspace import NO_BANK
from gitmem.stores.bank import reading


@click.command()
@click.argument("query", nargs=-1)
@click.option("--tag", metavar="TAG", help="Notes with this tag.")
@click.option("--show-private", is_flag=True, help="Include <private> text. Needs MB_SHOW_PRIVATE=1 as well.")
@click.option("--include-archived", is_flag=True, help="Include notes/archive/.")
@json_option
def search(
    query: tuple[str, ...], tag: str | None, show_private: bool, include_archived: bool, as_json: bool
) -> None:
    """Find exact text in the bank's files, in any letter case.

    Example: git mem search --tag coupons
    """
    workspace, words = bank_workspace(), " ".join(query)
    if not (words.strip() or tag):
        raise UsageError("give the text to look for, or --tag")
    if show_private and not workspace.settings[SHOW_PRIVATE]:
        reason = "so that no agent uses it by accident"
        raise UsageError(f"--show-private also needs {SHOW_PRIVATE.variable}=1, {reason}")
    if tag:
        found = list(reading.search_tag(workspace, tag, words, show_private, include_archived))
    else:
        found = list(reading.search_text(workspace, words, show_private, include_archived))
    if as_json:
        hits = [(path, number, text) for path, lines, _ in found for number, text in lines]
        say_json([{"path": path, "line": number, "text": text} for path, number, text in hits])
        return
    for path, lines, more in found:
        say(f"=== {path} ===", bold=True)
        say_all(text if tag else f"{number}:{text}" for number, text in lines)
        say(f"({more} more lines)\n" if more else "")
    if not found:
        say(f"no matches for: {clip(one_line(words or str(tag)), 120)}")


@click.command()
@click.option("--deep", is_flag=True, help="Print the codebase/ pages whole.")
@json_option
def context(deep: bool, as_json: bool) -> None:
    """Print the state of the project: status, checklist, plans and the latest note.

    Example: git mem context --deep
    """
    workspace = require_reading(find_workspace())
    sections = list(reading.context(workspace, deep))
    if as_json:
        say_json([{"title": title, "text": "\n".join(lines)} for title, lines in sections])
        return
    if workspace.worktree.bankless:
        say(f"[MEMORY BANK: INACTIVE] {NO_BANK}")
    elif workspace.worktree.bank.is_dir():
        say("=== [MEMORY BANK: ACTIVE] ===")
    else:
        say("[MEMORY BANK: INACTIVE] `git mem init` creates it")
    for title, lines in sections:
        say(f"\n--- {title} ---", bold=True)
        say_all(lines)


@click.command()
@click.option(
    "--rechain", is_flag=True, help="Accept progress.md as it is now, after an edit made on purpose."
)
def index(rechain: bool) -> None:
    """Rebuild the bank's index.json.

    Example: git mem index
    """
    from gitmem.features.bankwork.updates import rebuild_catalog  # `search` need not wait for this import

    changed = rebuild_catalog(require_writing(bank_workspace()), rechain)
    say(f"Wrote {layout.CATALOG}" if changed else f"{layout.CATALOG} is up to date")
