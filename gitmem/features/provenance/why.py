"""The chats behind a line, a file or a commit. Blame comes first: a line's hash alone often misleads."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from gitmem.adapters.git.discovery import at_head
from gitmem.adapters.git.history import History
from gitmem.base.errors import GitError, GitmemError, UnknownIdError, UsageError
from gitmem.base.records import Hit
from gitmem.base.text import age, clip, count, one_line
from gitmem.features.provenance.fates import mark_of, with_fates
from gitmem.features.provenance.linking import update_links
from gitmem.features.provenance.tracing import Credit, Deed, Tracer, Trail, credits_of_commit
from gitmem.stores.index.conclusions import conclusion
from gitmem.stores.index.prose import readable
from gitmem.stores.index.requests import has_subject
from gitmem.stores.links.database import Link, Links
from gitmem.stores.reconcile.reader import Reader
from gitmem.stores.reconcile.writer import Writer
from gitmem.stores.sessions.summary import HEADINGS, items_under

MAX_REASONS = 10
DECISION_CHARS = 400


class Reason(NamedTuple):
    hit: Hit
    link: Link  # its commit is empty if the work is not committed
    deed: Deed
    lines: int  # to how many of the lines asked about it did that
    decision: str


class Explanation(NamedTuple):
    reasons: list[Reason]
    about: str  # "line", "file" or "commit"
    otherwise: str  # what to say if there is no reason


def reason_for(reader: Reader, links: Links, credit: Credit, lines: int) -> Reason | None:
    """Return the turn's request and decision, or None if they may not be quoted."""
    linked = links.of_session(credit.session) if credit.commit else []
    # A commit that only brings a turn's lines back is not linked to it.
    closest = sorted(linked, key=lambda link: (link.commit != credit.commit, link.turn != credit.turn))
    link = next(iter(closest), Link(credit.session, 0, credit.commit, "", 0, 0))._replace(turn=credit.turn)
    session = reader.load_any(link.session)
    if not session:
        return None
    document = reader.document(session)
    part = next((part for part in document.parts if part.anchor == str(link.turn)), None)
    if not (part and reader.may_quote(document.entry)):
        return None
    decisions = items_under(session.text.public().summary, HEADINGS[1])
    # A turn that says only "go ahead" has its request in the turn before.
    earlier = [other for other in document.parts[: document.parts.index(part)] if other.request][-1:]
    earlier = earlier if len(part.request) < 25 else []
    request = " → ".join([*(clip(other.request, 150) for other in earlier), part.request])
    hit = Hit(document.entry, part.anchor, part.when, clip(one_line(request), 240), part.superseded)
    if decisions:
        return Reason(hit, link, credit.deed, lines, clip(readable("; ".join(decisions)), DECISION_CHARS))
    # "Done." concludes nothing: the reason is then in the proposal that the user accepted.
    concluded = [conclusion(turn.body, DECISION_CHARS) for turn in (part, *earlier)]
    return Reason(hit, link, credit.deed, lines, next(filter(has_subject, concluded), concluded[0]))


def _by_session(credits: Mapping[Credit, int]) -> list[tuple[Credit, int]]:
    """Return each session's main credit and its lines of that deed. The largest author comes first."""
    order = list(Deed)
    best: dict[str, tuple[Credit, int]] = {}
    for credit in sorted(credits, key=lambda credit: (order.index(credit.deed), -credits[credit])):
        first, lines = best.get(credit.session, (credit, 0))
        best[credit.session] = first, lines + (credits[credit] if credit.deed == first.deed else 0)
    return sorted(best.values(), key=lambda pair: (order.index(pair[0].deed), -pair[1]))


class _FileLine(NamedTuple):
    path: str
    line: int | None


def locate(root: Path, folder: Path, target: str) -> _FileLine | None:
    """Return the file that `target` names, seen from `folder` or from the root, and its line if any."""
    name, line = named.groups() if (named := re.fullmatch(r"(.+?):([0-9:,-]+)", target)) else (target, None)
    for path, number in ((target, None), (name, line)):
        for base in (folder, root):
            if os.path.isfile(file := base / path):
                file = file.parent.resolve() / file.name
                if not file.is_relative_to(root):
                    raise GitmemError(f"{path} is outside this worktree")
                checked = _line_in(file, path, number) if number else None
                return _FileLine(str(file.relative_to(root)), checked)
    return None


def _line_in(file: Path, name: str, number: str) -> int:
    if not re.fullmatch("[0-9]{1,9}", number):
        raise UsageError(f"cannot read the line {number!r}; give one number, as in {name}:12")
    length = len(file.read_bytes().splitlines())
    if not 0 < int(number) <= length:
        raise UsageError(f"{name} has {count(length, 'line')}, so there is no line {number}")
    return int(number)


def _nothing_known(commits: set[str], about: str, unread: list[str]) -> str:
    if lacking := sorted(commits.intersection(unread)):
        return (
            f"No chat is known: this clone lacks what commit {lacking[0][:10]} changed; "
            "run `git fetch --unshallow`, or in a partial clone `git show` on it"
        )
    if not (commits := commits - {""}):
        return f"No chat is known: this {about} is not committed yet, and no recorded turn wrote it"
    sources = {"file": "this file's lines", "line": f"this line of commit {min(commits)[:10]}"}
    source = sources.get(about, f"commit {min(commits)[:10]}")
    return f"No chat is known: no recorded session is linked to {source}"


def _trails(tracer: Tracer, place: _FileLine) -> list[Trail]:
    history, numbers = tracer.history, [place.line] if place.line else []
    try:
        return list(tracer.blame(place.path, numbers).values())
    except GitError as error:
        if history.commit_of("HEAD") and history.git.tracked(place.path):
            raise GitError(f"{error}; in a partial clone, run `git blame` on the file once") from None
        return tracer.untracked(place.path, numbers)


def why(reader: Reader, target: str, folder: Path) -> Explanation:
    """Find the chats behind `target`, a commit or a path that the user typed in `folder`."""
    history, place = History(reader.workspace.worktree), locate(reader.workspace.root, folder, target)
    commit = "" if place else history.commit_of(target)
    if not (place or commit):
        raise UnknownIdError(
            f"{target!r} is not one file or one commit, nor a range; "
            "for a folder or a deleted file, use `git mem recall --file`"
        )
    if isinstance(reader, Writer):
        update_links(reader, blamed={commit})
    with Links(reader.workspace, read_only=True) as links:
        tracer = Tracer(links, history)
        trails = _trails(tracer, place) if place else []
        # Blame may name commits whose files a partial clone has fetched since they were first read.
        if isinstance(reader, Writer) and (again := {each.end.commit for each in trails} & {*links.unread()}):
            update_links(reader, blamed=again)
        tracer.follow(trails)
        on_trails = Counter(credit for trail in trails for credit in dict.fromkeys(trail.credits))
        found = _by_session(on_trails if place else credits_of_commit(links, commit))
        reasons = [reason for pair in found[:MAX_REASONS] if (reason := reason_for(reader, links, *pair))]
        unread = links.unread()
    hits, _ = with_fates(at_head(reader.workspace), [reason.hit for reason in reasons])
    reasons = [reason._replace(hit=hit) for reason, hit in zip(reasons, hits, strict=True)]
    about = "commit" if place is None else "line" if place.line else "file"
    commits = {commit, *(trail.end.commit for trail in trails)}
    return Explanation(reasons, about, _nothing_known(commits, about, unread))


def relation(reason: Reason, about: str) -> str:
    if reason.deed == Deed.WORKED:
        return "worked on this commit"
    if about == "line":
        return f"{reason.deed} this line"
    preposition = "in" if reason.deed == Deed.DELETED else "of"
    return f"{reason.deed} {count(reason.lines, 'line')} {preposition} this {about}"


def describe(answer: Explanation) -> Iterator[str]:
    for reason in answer.reasons:
        hit, link = reason.hit, reason.link
        facts = [hit.id, age(hit.when), hit.entry.author, mark_of(hit) + relation(reason, answer.about)]
        yield " · ".join(filter(None, facts))
        yield f"  Request:  {hit.summary}"
        yield f"  Decision: {reason.decision or '(none was recorded)'}"
        yield f"  Commit:   {link.commit[:10] or '(not committed yet)'} {one_line(link.subject)}".rstrip()
    if not answer.reasons:
        yield answer.otherwise
