"""Where Cursor keeps a project's chats. The folder's name is all that tells which project they are of."""

import os


def slug(path: str) -> str:
    return "-".join("".join(each if each.isascii() and each.isalnum() else " " for each in path).split())


def transcript_of(user_folder: str, project: str, session: str) -> str:
    """Return a chat's file. Older versions gave it no folder of its own."""
    start = f"{user_folder}/projects/{slug(project)}/agent-transcripts/{session}"
    return f"{start}.jsonl" if os.path.isfile(f"{start}.jsonl") else f"{start}/{session}.jsonl"


def projects_named(name: str, folder: str) -> list[str]:
    """Return the folders, of this one and those below it, that have this slug.

    There can be several: `shop/api` and `shop-api` share one, and letters outside ASCII leave no trace in it.
    """
    own = slug(folder)
    if (own and not f"{slug(name)}-".startswith(f"{own}-")) or os.path.islink(folder):
        return []
    _, below, _ = next(os.walk(folder), ("", [], []))
    found = [each for child in below for each in projects_named(name, os.path.join(folder, child))]
    return [folder, *found] if own == slug(name) else found
