"""The bank's index.json, which lists the notes and lessons and holds the hash chain over progress.md."""

import json
import re
import time
from typing import Any

from gitmem.base import layout, skipped
from gitmem.base.errors import DamagedError, EncodingError
from gitmem.base.sanitize import sanitize
from gitmem.base.settings import REDACT_SECRETS
from gitmem.base.text import utc_time
from gitmem.base.workspace import Workspace, Worktree
from gitmem.stores.bank import notes
from gitmem.stores.bank.textfile import TextFile

CHAIN = "progress_chain"


def read(worktree: Worktree) -> dict[str, Any] | None:
    """Return the contents of index.json, or None if the bank has no such file."""
    file = TextFile(worktree, layout.CATALOG)
    if not file.exists:
        return None
    try:
        catalog = json.loads("\n".join(file.lines))
    except (ValueError, RecursionError) as error:
        where = f"{file.path}:{getattr(error, 'lineno', 1)}"
        raise DamagedError(f"{where} is not valid JSON; `git mem index` writes it anew") from None
    if not isinstance(catalog, dict):
        raise DamagedError(f"{file.path}:1 is not a JSON object; `git mem index` writes it anew")
    return catalog


def write(worktree: Worktree, catalog: dict[str, Any]) -> None:
    file = TextFile(worktree, layout.CATALOG)
    file.replace(0, len(file.lines), json.dumps(catalog, indent=2, ensure_ascii=False).split("\n"))
    file.save()


def tags_of(fields: dict[str, str]) -> list[str]:
    return list(dict.fromkeys(filter(None, map(kebab_case, fields.get("tags", "").split(",")))))


def kebab_case(text: str) -> str:
    return re.sub(r"[\W_]+", "-", re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "-", text)).strip("-").lower()


def _note_entry(note: notes.Note) -> dict[str, Any]:
    lines = (line.replace("[PRIVATE]", "").strip() for line in note.body.split("\n"))
    fields = note.fields
    return {
        "path": note.path,
        "type": fields.get("type") or "note",
        "tags": tags_of(fields),
        "importance": fields.get("importance") or None,
        "summary": " ".join([line for line in lines if line and not line.startswith("#")][:2]),
        "has_private": note.has_private,
        "archived": note.path.startswith(notes.ARCHIVE),
    }


def contents(workspace: Workspace) -> dict[str, list[dict[str, Any]]]:
    """Return the notes and lessons that index.json should list. An unreadable file keeps its entries."""
    paths = sorted(notes.note_stamps(workspace.worktree))
    entries = {note.path: _note_entry(note) for note in notes.read_notes(workspace, paths)}
    if len(entries) < len(paths):
        entries = {str(entry.get("path")): entry for entry in _listed(workspace.worktree, "notes")} | entries
    return {"notes": [entries[path] for path in paths if path in entries], "lessons": _lessons(workspace)}


def _listed(worktree: Worktree, key: str) -> list[dict[str, Any]]:
    entries = (read(worktree) or {}).get(key)
    return [entry for entry in entries if isinstance(entry, dict)] if isinstance(entries, list) else []


def _lessons(workspace: Workspace) -> list[dict[str, Any]]:
    try:
        text = "\n".join(TextFile(workspace.worktree, layout.LESSONS).lines)
    except EncodingError as error:
        skipped.add(error)
        return _listed(workspace.worktree, "lessons")
    lessons = re.findall(r"(?m)^#{2,3} +(L-\d+):(.*)", sanitize(text, workspace.settings[REDACT_SECRETS]))
    return [{"id": number, "title": name.strip()} for number, name in lessons]


def rebuild(workspace: Workspace) -> bool:
    """Update index.json's lists and return whether they changed. A damaged file becomes index.json.bak."""
    worktree = workspace.worktree
    try:
        old = read(worktree) or {}
    except DamagedError:
        (worktree.bank / layout.CATALOG).replace(worktree.bank / f"{layout.CATALOG}.bak")
        old = {}
    listed = contents(workspace)
    if old | listed == old:
        return False
    write(worktree, old | listed | {"generated_at": utc_time(time.time())})
    return True
