"""The chats behind a line, a file or a commit. Blame comes first: a line's hash alone often misleads."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

from gitmem.adapters.git.discovery import at_head
from gitmem.adapters.git.history import History
from gitmem.base.errors import GitError, GitmemError, UnknownIdError, UsageError
from gitmem.base.records import Document, Hit
from gitmem.base.text import age, count, one_line
from gitmem.features.provenance import strays
from gitmem.features.provenance.fates import mark_of, with_fates
from gitmem.features.provenance.grounds import Topic, grounds
from gitmem.features.provenance.linking import update_links
from gitmem.features.provenance.tracing import Credit, Deed, Tracer, Trail, credits_of_commit
from gitmem.stores.links.database import Link, Links
from gitmem.stores.reconcile.reader import Reader
from gitmem.stores.reconcile.writer import Writer

MAX_REASONS = 10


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


class Quoter:
    """Quotes the turns that are credited with some code. It reads each session once."""

    def __init__(self, reader: Reader, links: Links) -> None:
        self.reader = reader
        self._links_of, self._public = cache(links.of_session), cache(self._read)

    def _read(self, key: str) -> Document | None:
        """Return a session, or None if it may not be quoted."""
        if not (session := self.reader.load_any(key)):
            return None
        document = self.reader.document(session)
        return document if self.reader.may_quote(document.entry) else None

    def _link(self, credit: Credit) -> Link:
        # A commit that only brings a turn's lines back is not linked to it. The turn's own is named then.
        linked = self._links_of(credit.session) if credit.commit else []
        found = [link for link in linked if link.commit == credit.commit]
        found += [link for link in linked if link.turn == credit.turn]
        return next(iter(found), Link(credit.session, 0, credit.commit, "", 0, 0))._replace(turn=credit.turn)

    def reason(self, credit: Credit, lines: int, code: str = "") -> Reason | None:
        """Return the turn's request and decision, as they bear on `code`, if they may be quoted."""
        if not (public := self._public(credit.session)):
            return None
        entry, parts, _, decisions = public
        if not (turn := next((part for part in parts if part.anchor == str(credit.turn)), None)):
            return None
        link = self._link(credit)
        request, decision = grounds(parts, turn, list(decisions), Topic(link.subject, code))
        hit = Hit(entry, turn.anchor, turn.when, request, turn.superseded)
        return Reason(hit, link, credit.deed, lines, decision)


def code_of(trails: Iterable[Trail]) -> str:
    """Return these lines, after the names of their files."""
    ends = [trail.end for trail in trails]
    names = sorted({Path(end.path).stem for end in ends})
    return "\n".join([*names, *(end.text.decode(errors="replace") for end in ends)])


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
                # The lines that the user sees in a symbolic link are those of its target.
                inside = file.resolve().is_relative_to(root)
                file = file.resolve() if inside else file.parent.resolve() / file.name
                if not file.is_relative_to(root):
                    raise GitmemError(f"{path} is outside this worktree")
                checked = _line_in(file, path, number) if number else None
                return _FileLine(str(file.relative_to(root)), checked)
    return None


def _line_in(file: Path, name: str, number: str) -> int:
    if not re.fullmatch("[0-9]{1,9}", number):
        raise UsageError(f"cannot read the line {number!r}; give one number, as in {name}:12")
    with file.open("rb") as lines:
        length = sum(1 for _ in lines)  # as git counts them: a lone CR ends no line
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
    """Start a trail at each line of a file, or at one line and then at those that tell if it is a stray."""
    history, numbers = tracer.history, []
    if place.line:
        lines = (history.git.worktree.root / place.path).read_bytes().splitlines()
        numbers = [place.line, *strays.neighbours(lines, place.line)]
    try:
        trails = tracer.blame(place.path, sorted(numbers))
        return [trails[number] for number in numbers or trails if number in trails]
    except GitError as error:
        if history.commit_of("HEAD") and history.git.tracked(place.path):
            raise GitError(f"{error}; in a partial clone, run `git blame` on the file once") from None
        return tracer.untracked(place.path, numbers[:1])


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
        if place and place.line and trails:
            trails, around = trails[:1], trails[1:]
            strays.drop_doubtful_credits(links, trails[0], around)
        on_trails = Counter(credit for trail in trails for credit in dict.fromkeys(trail.credits))
        found = _by_session(on_trails if place else credits_of_commit(links, commit))
        quoter, reasons = Quoter(reader, links), []
        for credit, lines in found[:MAX_REASONS]:
            code = code_of(trail for trail in trails if credit in trail.credits)
            if reason := quoter.reason(credit, lines, code):
                reasons.append(reason)
        unread = links.unread()
    hits, _ = with_fates(at_head(reader.workspace), [reason.hit for reason in reasons])
    reasons = [reason._replace(hit=hit) for reason, hit in zip(reasons, hits, strict=True)]
    about = "commit" if place is None else "line" if place.line else "file"
    commits = {commit, *(trail.end.commit for trail in trails)}
    if commit and not reasons and history.commit_of(f"{commit}^2"):
        merged = f"{commit[:10]}~..{commit[:10]}"
        return Explanation([], about, f"This is a merge; `git mem why {merged}` explains what it brought in")
    return Explanation(reasons, about, _nothing_known(commits, about, unread))


def relation(reason: Reason, about: str) -> str:
    if reason.deed == Deed.WORKED:
        return "worked on this commit"
    if reason.deed == Deed.CORRECTED:
        return f"wrote {count(reason.lines, 'line')} that this commit corrects"
    if about == "line":
        return f"{reason.deed} this line"
    preposition = "in" if reason.deed == Deed.DELETED else "of"
    return f"{reason.deed} {count(reason.lines, 'line')} {preposition} this {about}"


def describe(answer: Explanation) -> Iterator[str]:
    for reason in answer.reasons:
        hit, link = reason.hit, reason.link
        marks = ("⊘ superseded " if hit.superseded else "") + mark_of(hit)
        facts = [hit.id, age(hit.when), one_line(hit.entry.author), marks + relation(reason, answer.about)]
        yield " · ".join(filter(None, facts))
        yield f"  Request:  {hit.summary}"
        yield f"  Decision: {reason.decision or '(none was recorded)'}"
        yield f"  Commit:   {link.commit[:10] or '(not committed yet)'} {one_line(link.subject)}".rstrip()
    if not answer.reasons:
        yield answer.otherwise
