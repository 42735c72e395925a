"""Finding a session's editable copy for an editor. A clone without a bank writes one only now."""

from pathlib import Path

from gitmem.base import layout
from gitmem.stores.reconcile.writer import Writer


def editable_copy(writer: Writer, key: str) -> Path | None:
    """Return the session's file, or None if it has none. Whatever is saved to that file is a hand edit."""
    if writer.workspace.worktree.bankless and writer.workspace.settings.may_write:
        _write_copy(writer, key)
    if not (session := writer.load(key)):
        return None
    home = session.ledger["home"]
    for copies in sorted(writer.copies.values(), key=lambda copies: copies.worktree.name != home):
        path = copies.worktree.in_bank(f"{layout.COPIES}/{session.ledger['name']}")
        if path and path.is_file():
            return path
    return None


def _write_copy(writer: Writer, key: str) -> None:
    with writer.editing(key) as session:
        if not session:
            return
        ledger = session.ledger
        if ledger["home"] not in writer.copies:
            ledger["home"] = writer.workspace.worktree.name
        copies = writer.copies[ledger["home"]]
        if not (ledger["deleted"] or copies.manifest.entries_of(key)):
            ledger["after"] = 0  # the earlier turns may be in a file of a bank that is no longer used
        copies.write(session, opening=True)
