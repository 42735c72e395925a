"""The copies of forgotten text that gitmem cannot erase, so that the user can be told of them."""

from collections.abc import Iterator

from gitmem.base import layout
from gitmem.base.layout import BANK
from gitmem.base.workspace import Workspace
from gitmem.stores.bank.reading import search_text


def bank_mentions(workspace: Workspace, *texts: str) -> list[str]:
    found = (each for text in texts for each in search_text(workspace, text, False, archived=True))
    places = sorted({(each.path, number) for each in found for number, _ in each.lines})
    return [f"{BANK}/{path}:{number}: mentions it; edit it if it says too much" for path, number in places]


def elsewhere(workspace: Workspace) -> Iterator[str]:
    if (workspace.state / layout.PUBLISHED).exists():
        yield "The remote and teammates' clones, until you and then they run `git mem sync`"
    yield "Unreachable git objects, until `git gc --prune=now`"
