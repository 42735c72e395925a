"""Looking for phrases in refs and in history. Letter case does not count, and nothing is fetched."""

import re
from collections.abc import Collection

from gitmem.adapters.git.command import Git, literal, split_names
from gitmem.adapters.git.process import ANY_CODE
from gitmem.base import layout

# Every commit of the user's, also those that only a stash or a reflog keeps.
_USERS_COMMITS = (f"--exclude={layout.REFS}*", "--all", "--reflog", "--no-show-signature", "--no-color", "-z")


def refs_holding(git: Git, refs: Collection[str], phrases: Collection[str], *paths: str) -> list[str]:
    """Return the refs in which any file, or any of `paths`, has one of the phrases."""
    if not (refs and phrases):
        return []
    options = ("-liFz", "--no-color", "--no-recurse-submodules", *(f"-e{phrase}" for phrase in phrases))
    found = git.look_up("grep", *options, *refs, "--", *map(literal, paths)).output(accept=(0, 1))
    return sorted({row.partition(":")[0] for row in split_names(found)})


def messages_holding(git: Git, phrases: Collection[str]) -> dict[str, str]:
    """Return the message of each commit that has one of the phrases in it, by short id."""
    if not phrases:
        return {}
    options = ("-i", "-F", "--no-notes", "--format=%h %B", *(f"--grep={phrase}" for phrase in phrases))
    rows = split_names(git.look_up("log", *_USERS_COMMITS, *options).output(accept=ANY_CODE))
    return {commit: message for commit, _, message in (row.partition(" ") for row in rows)}


def committed_files_holding(git: Git, phrases: Collection[str], folder: str) -> dict[str, str]:
    """Return the files below a folder that ever had one of the phrases, each with its first such commit."""
    if not phrases:
        return {}
    pattern = "|".join(re.sub(r"[.\[\\()*+?{|^$]", r"\\\g<0>", phrase) for phrase in phrases)
    # No path begins with a slash, so that marks a commit's row.
    listing = ("--format=/%h", "--name-only", "--no-renames", "--no-textconv", "--root", "--full-history")
    # A stash is a merge, which shows its changes only with -c.
    search = ("-c", "-i", f"-G{pattern}", "--", literal(folder))
    log = git.look_up("-c", "log.follow=false", "log", *_USERS_COMMITS, *listing, *search)
    found, commit = {}, ""
    for row in split_names(log.output(accept=ANY_CODE)):
        if row.startswith("/"):
            commit = row[1:]
        elif path := row.removeprefix("\n"):
            found[path] = commit  # the oldest comes last
    return found
