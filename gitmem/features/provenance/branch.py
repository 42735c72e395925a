"""The chats behind a range of commits, and the earlier chats whose lines the range overwrites."""

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gitmem.adapters.git.discovery import at_head
from gitmem.adapters.git.history import History
from gitmem.base.errors import GitError, UnknownIdError, UsageError
from gitmem.base.sanitize import sanitize
from gitmem.features.provenance import carrying
from gitmem.features.provenance.fates import with_fates
from gitmem.features.provenance.linking import update_links
from gitmem.features.provenance.tracing import Credit, Deed, Tracer, Trail, credits_of_commit
from gitmem.features.provenance.why import Quoter, Reason, code_of, locate
from gitmem.stores.links.database import Links
from gitmem.stores.reconcile.reader import Reader
from gitmem.stores.reconcile.writer import Writer

MAX_COMMITS = 500
MAX_FILES = 100  # in which overwritten lines are traced

_Lost = dict[Credit, list[tuple[str, Trail]]]  # overwritten lines, each with its file


class Range(NamedTuple):
    start: str
    end: str


class Request(NamedTuple):
    """A turn, and what it has to do with the range."""

    reason: Reason
    commits: list[str]
    files: list[str]  # where the range overwrites its lines


class Branch(NamedTuple):
    subjects: dict[str, str]  # of the range's commits, oldest first, without merges
    behind: list[Request]
    overwritten: list[Request]
    without_chat: list[str]
    is_checked_out: bool  # fates are those at HEAD, so only then do they describe the range
    caveats: list[str]


def range_of(reader: Reader, target: str, folder: Path) -> Range | None:
    """Return the range that `target` names, or None for anything else, such as a file with two dots."""
    history, ends = History(reader.workspace.worktree), re.fullmatch(r"(.*?)\.\.\.?(.*)", target)
    is_path = not target.strip(".") or re.search(r"(^|/)\.\.(/|$)", target)
    if not ends or is_path or locate(reader.workspace.root, folder, target) or history.commit_of(target):
        return None
    commits = {name: history.commit_of(name) for name in (end or "HEAD" for end in ends.groups())}
    for name, commit in commits.items():
        if not commit:
            raise UnknownIdError(
                f"{target!r} is no file, and no range either, as {name!r} is not a commit; "
                "`git branch -a` lists the branches"
            )
    return Range(*(commits[end or "HEAD"] for end in ends.groups()))


def _requests(quoter: Quoter, credits: dict[Credit, int], lost: _Lost) -> list[Request]:
    """Return one request for each turn, oldest first. It names the turn's main deed, and that commit."""
    by_turn: dict[tuple[str, int], list[Credit]] = {}
    for credit in credits:
        by_turn.setdefault((credit.session, credit.turn), []).append(credit)
    found = []
    for own in by_turn.values():
        main = min(own, key=lambda credit: (list(Deed).index(credit.deed), -credits[credit]))
        lines = sum(credits[credit] for credit in own if credit.deed == main.deed)
        places = [place for credit in own for place in lost.get(credit, ())]
        if reason := quoter.reason(main, lines, code_of(trail for _, trail in places)):
            commits = list(dict.fromkeys(credit.commit for credit in own))
            found.append(Request(reason, commits, sorted({path for path, _ in places})))
    hits, _ = with_fates(at_head(quoter.reader.workspace), [request.reason.hit for request in found])
    marked = (
        request._replace(reason=request.reason._replace(hit=hit))
        for request, hit in zip(found, hits, strict=True)
    )
    return sorted(marked, key=lambda request: request.reason.hit.when)


def _overwritten(links: Links, history: History, ends: Range, caveats: list[str]) -> _Lost:
    """Return the lines that the range as a whole deletes or rewrites, by who wrote them."""
    if not (base := history.merge_base(*ends)):
        return {}
    try:
        lost = carrying.overwritten(history.changes(base, ends.end))
    except GitError:
        caveats.append("This clone lacks some files, so the overwritten lines are not known.")
        return {}
    paths = sorted(filter(links.has_matches, lost), key=lambda path: -len(lost[path]))
    if len(paths) > MAX_FILES:
        caveats.append(f"Overwritten lines were traced in {MAX_FILES} of {len(paths):,} files.")
    tracer, trails = Tracer(links, history), []
    for path in paths[:MAX_FILES]:
        with suppress(GitError):  # a partial clone lacks the file's earlier versions
            trails += [(path, trail) for trail in tracer.blame(path, lost[path], base).values()]
    tracer.follow([trail for _, trail in trails])
    by_author: _Lost = {}
    for path, trail in trails:
        for credit in trail.credits:
            if credit.deed == Deed.WROTE:
                by_author.setdefault(credit, []).append((path, trail))
    return by_author


def explain(reader: Reader, ends: Range) -> Branch:
    history = History(reader.workspace.worktree)
    listed = history.subjects(*ends, limit=MAX_COMMITS + 1)
    if len(listed) > MAX_COMMITS:
        raise UsageError(f"the range has over {MAX_COMMITS} commits; name a shorter one, such as main..HEAD")
    if not listed:
        return Branch({}, [], [], [], False, [])
    if isinstance(reader, Writer):
        update_links(reader, blamed=listed)
    caveats, is_checked_out = [], ends.end == history.commit_of("HEAD")
    if not (is_checked_out or history.is_on_a_branch(ends.end)):
        caveats.append("Commits that are on no branch are not linked to chats.")
    with Links(reader.workspace, read_only=True) as links:
        if not listed.keys().isdisjoint(links.unread()):
            caveats.append("This clone is shallow or partial, and lacks what some commits changed.")
        credits = {credit: n for commit in listed for credit, n in credits_of_commit(links, commit).items()}
        # A reviewer must still see that no chat wrote a correction.
        credits = {credit: n for credit, n in credits.items() if credit.deed != Deed.CORRECTED}
        quoter, lost = Quoter(reader, links), _overwritten(links, history, ends, caveats)
        behind = _requests(quoter, credits, {})
        overwritten = _requests(quoter, {credit: len(places) for credit, places in lost.items()}, lost)
    known = {commit for request in behind for commit in request.commits}
    subjects = {commit: sanitize(subject) for commit, subject in listed.items()}
    unknown = [commit for commit in listed if commit not in known]
    return Branch(subjects, behind, overwritten, unknown, is_checked_out, caveats)
