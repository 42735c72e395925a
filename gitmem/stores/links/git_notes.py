"""The text of `refs/notes/gitmem`: on each commit, one block for each session that produced it."""

import re
from collections.abc import Callable

from gitmem.adapters.git.engine import Engine

NOTE_LIMIT = 1024 * 1024
_BLOCK_START = r"(?m)^gitmem-v1 session (\S+)"

Mirror = dict[str, dict[str, str]]  # commit -> session -> block


def block(key: str, byline: str, text: str) -> str:
    """Return a session's block. Its text is indented, so no line of it can start another block."""
    lines = (f"  {line}\n" for line in text.splitlines() if line.strip())
    return f"gitmem-v1 session {key} ({byline})\n{''.join(lines)}"


def read_mirror(engine: Engine, commit: str | None) -> Mirror:
    if not commit:
        return {}
    mirror: Mirror = {}
    for path, content in engine.read_files(commit):
        name = path.replace("/", "")
        if re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", name) and len(content) <= NOTE_LIMIT:
            pieces = re.split(_BLOCK_START, content.decode(errors="replace"))[1:]
            blocks = zip(pieces[::2], pieces[1::2], strict=True)
            mirror[name] = {key: f"gitmem-v1 session {key}{rest.rstrip()}\n" for key, rest in blocks}
    return {name: blocks for name, blocks in mirror.items() if blocks}


def write_mirror(engine: Engine, mirror: Mirror, parent: str | None = None) -> str:
    notes = {name: "\n".join(blocks[key] for key in sorted(blocks)) for name, blocks in mirror.items()}
    return engine.write_commit(None, ((name, note.encode()) for name, note in notes.items()), parent)


def _filtered(mirror: Mirror, keeps: Callable[[str, str], bool]) -> Mirror:
    kept = {name: {key: mirror[name][key] for key in mirror[name] if keeps(name, key)} for name in mirror}
    return {name: blocks for name, blocks in kept.items() if blocks}


def without(mirror: Mirror, keys: set[str]) -> Mirror:
    return _filtered(mirror, lambda _, key: key not in keys)


def within(mirror: Mirror, other: Mirror) -> Mirror:
    """Return only the blocks that `other` has a version of."""
    return _filtered(mirror, lambda name, key: key in other.get(name, {}))


def joined(one: Mirror, other: Mirror) -> Mirror:
    return {name: one.get(name, {}) | other.get(name, {}) for name in one | other}
