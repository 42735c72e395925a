"""The part of a brief that is about today: where the branch stands, and what became of the chat's work."""

from collections.abc import Iterator

from gitmem.adapters.git import standing
from gitmem.adapters.git.command import Git
from gitmem.adapters.git.discovery import branch_of
from gitmem.adapters.git.operations import unfinished_operation
from gitmem.base import layout
from gitmem.base.records import Entry
from gitmem.base.text import count
from gitmem.features.recall import past
from gitmem.stores.reconcile.reader import Reader

SHOWN_FILES, SHOWN_COMMITS = 12, 6
_UNDONE = {
    "reverted": "The chat's code was reverted.",
    "rewritten": "The chat's code has been rewritten.",
    "partial": "Only a part of the chat's code is in HEAD.",
}


def branch_of_chat(entry: Entry) -> str:
    """Return the branch of the chat's last turn, or "" if it had none or that is not known."""
    return "" if entry.branch in ("-", "HEAD") else entry.branch


def branch_state(reader: Reader, entry: Entry) -> Iterator[str]:
    worktree = reader.workspace.worktree
    git, branch, chats_branch = Git(worktree), branch_of(worktree), branch_of_chat(entry)
    head = standing.newest_commit(git)
    yield f"Checked out: {branch or 'no branch'}, " + (f"at {head}" if head else "with no commit yet")
    if (upstream := standing.upstream(git)) and (apart := standing.distance(git, "@{upstream}")):
        how_far = f"{count(apart.ahead, 'commit')} ahead of {upstream}, and {apart.behind} behind"
        yield f"It is {how_far}." if any(apart) else f"It is level with {upstream}."
    if chats_branch not in ("", branch):
        yield f"The chat was on {chats_branch}, {_other_branch(git, chats_branch)}."
    elif later := standing.commits_since(git, entry.when):
        yield f"It has had {count(later, 'commit')} since the chat's last prompt."
    if operation := unfinished_operation(worktree):
        yield f"Unfinished: {operation.partition(';')[0]}."
    changed = sorted(path for path in git.changed() if not path.startswith(f"{layout.BANK}/"))
    more = f" and {len(changed) - SHOWN_FILES} more" if len(changed) > SHOWN_FILES else ""
    yield f"Uncommitted: {', '.join(changed[:SHOWN_FILES])}{more}" if changed else "No code is uncommitted."
    hits = past.with_current_fates(reader, [past.as_hit(entry)])  # which also brings the links up to date
    links = reader.links_of(entry.key)
    yield from (f"The chat's commit: {link.commit[:10]} {link.subject}" for link in links[-SHOWN_COMMITS:])
    if len(links) > SHOWN_COMMITS:
        yield f"The chat has {count(len(links) - SHOWN_COMMITS, 'more commit')}."
    yield from (_UNDONE[hit.fate] for hit in hits if hit.fate in _UNDONE)


def _other_branch(git: Git, branch: str) -> str:
    refs = standing.refs_of_branch(git, branch)
    if not (refs and (apart := standing.distance(git, refs[0]))):
        return "which this clone does not have"
    where = "" if refs[0].startswith("refs/heads/") else f"is here only as {refs[0].split('/', 2)[2]} and "
    lacking = (
        f"has {count(apart.behind, 'commit')} that HEAD lacks" if apart.behind else "is merged into HEAD"
    )
    return f"which {where}{lacking}"
