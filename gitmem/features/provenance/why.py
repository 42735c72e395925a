"""The chats behind a line, a file or a commit. Blame comes first: a line's hash alone often misleads."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from gitmem.adapters.git.discovery import at_head
from gitmem.adapters.git.history import BlamedLine, History
from gitmem.base.errors import GitError, GitmemError, UnknownIdError, UsageError
from gitmem.base.records import Hit
from gitmem.base.text import age, clip, count, one_line
from gitmem.features.provenance.fates import mark_of, with_fates
from gitmem.features.provenance.linking import update_links
from gitmem.stores.index.conclusions import conclusion
from gitmem.stores.index.prose import readable
from gitmem.stores.index.requests import has_subject
from gitmem.stores.links.database import Link, Links, Role
from gitmem.stores.reconcile.reader import Reader
from gitmem.stores.reconcile.writer import Writer
from gitmem.stores.sessions.summary import HEADINGS, items_under

MAX_REASONS = 10
DECISION_CHARS = 400


class Reason(NamedTuple):
    hit: Hit
    link: Link
    lines: int  # how many of the lines asked about it wrote; 0 if it only worked on the commit
    decision: str


class Explanation(NamedTuple):
    reasons: list[Reason]
    about: str  # "line", "file" or "commit"
    otherwise: str  # what to say if there is no reason


def _reason(reader: Reader, link: Link, lines: int) -> Reason | None:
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
        return Reason(hit, link, lines, clip(readable("; ".join(decisions)), DECISION_CHARS))
    # "Done." concludes nothing: the reason is then in the proposal that the user accepted.
    concluded = [conclusion(turn.body, DECISION_CHARS) for turn in (part, *earlier)]
    return Reason(hit, link, lines, next(filter(has_subject, concluded), concluded[0]))


def _behind_lines(links: Links, blamed: list[BlamedLine]) -> list[tuple[Link, int]]:
    numbers: dict[tuple[str, str], list[int]] = {}
    for line in blamed:
        numbers.setdefault((line.commit, line.path), []).append(line.number)
    found = []
    for (commit, path), lines in numbers.items():
        authors = links.authors(commit, path)
        wrote = Counter(
            each[:2] for line in lines for each in authors.get(line, ()) if each.role != Role.CARRIED
        )
        linked = links.of_commit(commit)
        earlier = {key for key, _ in wrote} - {link.session for link in linked}
        linked += [link for key in earlier for link in links.of_session(key)[:1]]
        for link in linked:
            turns = Counter({turn: n for (key, turn), n in wrote.items() if key == link.session})
            if turns:
                found.append((link._replace(turn=turns.most_common(1)[0][0]), turns.total()))
            else:
                found.append((link, 0))
    return sorted(found, key=lambda pair: (-pair[1], -pair[0].lines, -pair[0].when))


class _FileLine(NamedTuple):
    path: str
    line: int | None


def _locate(root: Path, folder: Path, target: str) -> _FileLine | None:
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


def _nothing_known(blamed: list[BlamedLine], line: int | None) -> str:
    commits = {each.commit for each in blamed} - {""}
    if not commits:
        return f"No chat is known: this {'line' if line else 'file'} is not committed yet"
    source = f"commit {commits.pop()[:10]}" if line else "this file's commits"
    return f"No chat is known: no recorded session is linked to {source}"


def why(reader: Reader, target: str, folder: Path) -> Explanation:
    """Find the chats behind `target`, a commit or a path that the user typed in `folder`."""
    history, place = History(reader.workspace.worktree), _locate(reader.workspace.root, folder, target)
    commit = "" if place else history.commit_of(target)
    if not (place or commit):
        raise UnknownIdError(
            f"{target!r} is not one file or one commit; "
            "for a folder or a deleted file, use `git mem recall --file`"
        )
    try:
        blamed = history.blame(*place) if place else []
    except GitError as error:
        if place and history.commit_of("HEAD") and history.git.tracked(place.path):
            raise GitError(f"{error}; in a partial clone, run `git blame` on the file once") from None
        blamed = []
    asked = {commit, *(line.commit for line in blamed)}
    if isinstance(reader, Writer):
        update_links(reader, blamed=asked)
    with Links(reader.workspace, read_only=True) as links:
        unread = sorted(asked.intersection(links.unread()))
        if place:
            found = _behind_lines(links, blamed)
        else:
            found = [(link, link.lines) for link in links.of_commit(commit)]
    if place and place.line:
        found = [pair for pair in found if pair[1]] or found
    best: dict[str, tuple[Link, int]] = {}
    for link, lines in found:
        first, total = best.get(link.session, (link, 0))
        best[link.session] = first, total + lines
    reasons = [reason for pair in list(best.values())[:MAX_REASONS] if (reason := _reason(reader, *pair))]
    hits, _ = with_fates(at_head(reader.workspace), [reason.hit for reason in reasons])
    reasons = [reason._replace(hit=hit) for reason, hit in zip(reasons, hits, strict=True)]
    if unread:
        otherwise = (
            f"No chat is known: this clone lacks what commit {unread[0][:10]} changed; "
            "run `git fetch --unshallow`, or in a partial clone `git show` on it"
        )
    elif place:
        otherwise = _nothing_known(blamed, place.line)
    else:
        otherwise = f"No chat is known: no recorded session is linked to commit {commit[:10]}"
    return Explanation(reasons, "commit" if place is None else "line" if place.line else "file", otherwise)


def relation(reason: Reason, about: str) -> str:
    if not reason.lines:
        return "worked on this commit"
    return "wrote this line" if about == "line" else f"wrote {count(reason.lines, 'line')} of this {about}"


def describe(answer: Explanation) -> Iterator[str]:
    for reason in answer.reasons:
        hit, link = reason.hit, reason.link
        facts = [hit.id, age(hit.when), hit.entry.author, mark_of(hit) + relation(reason, answer.about)]
        yield " · ".join(filter(None, facts))
        yield f"  Request:  {hit.summary}"
        yield f"  Decision: {reason.decision or '(none was recorded)'}"
        yield f"  Commit:   {link.commit[:10]} {one_line(link.subject)}"
    if not answer.reasons:
        yield answer.otherwise
