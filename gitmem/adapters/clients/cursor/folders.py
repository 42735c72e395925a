"""Where Cursor keeps a project's chats. The folder's name is all that tells which project they are of."""

import os


def slug(path: str) -> str:
    return "-".join("".join(each if each.isascii() and each.isalnum() else " " for each in path).split())


def transcript_of(user_folder: str, project: str, session: str) -> str:
    """Return a chat's file. Older versions gave it no folder of its own."""
    start = f"{user_folder}/projects/{slug(project)}/agent-transcripts/{session}"
    return f"{start}.jsonl" if os.path.isfile(f"{start}.jsonl") else f"{start}/{session}.jsonl"


def project_named(name: str, folder: str) -> str:
    """Return the folder, or the one below it, that has this slug. Return "" if none has."""
    if slug(name) == slug(folder):
        return folder
    if not slug(name).startswith(f"{slug(folder)}-") or os.path.islink(folder):
        return ""
    _, below, _ = next(os.walk(folder), ("", [], []))
    return next(filter(None, (project_named(name, os.path.join(folder, each)) for each in sorted(below))), "")
