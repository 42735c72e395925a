"""Which of the bank's files the index holds. Every prompt checks them, so this imports little."""

import os

from gitmem.base import files, layout
from gitmem.base.workspace import Worktree

# A journal holds many entries, and each is a document of its own. Any other file is one document.
JOURNALS = (layout.LESSONS, layout.PROGRESS)


def searched_stamps(worktree: Worktree) -> dict[str, str]:
    """Return the stamps of the notes, the plans, the journals and status.md, by path within the bank."""
    if os.path.islink(worktree.bank):
        return {}
    stamps = {
        name: stamp for name in (*JOURNALS, layout.STATUS) if (stamp := files.stamp(worktree.bank / name))
    }
    for folder in (layout.NOTES, layout.PLANS):
        stamps |= files.markdown_stamps(worktree.bank / folder, f"{folder}/")
    return stamps
