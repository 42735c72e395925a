"""A range of commits explained to its reviewer, as Markdown for a pull request."""

import re
from collections import Counter
from collections.abc import Iterator

from gitmem.base.text import clip, count, local_date, one_line
from gitmem.features.provenance.branch import Branch, Request
from gitmem.features.provenance.tracing import Deed
from gitmem.features.provenance.why import Reason
from gitmem.stores.index.prose import readable

# A reviewer reads the main few. The rest is counted.
MAX_REQUESTS, MAX_OVERWRITTEN, MAX_WITHOUT_CHAT = 12, 5, 20
_MOST_NAMED = 3  # commits or files in one item
_SUBJECT_CHARS = 100
_OTHER_DEEDS = {
    Deed.DELETED: "deleted code",
    Deed.CARRIED: "formatted or moved code",
    Deed.WORKED: "none of the lines is known to be from this chat",
}
_HOME_FOLDER = re.compile(r"(?<![\w/.])/(?:Users|home)/[^/\s]+/")  # a pasted log would publish a login name
# Markup, and what a forge turns into a mention, a reference, a link, a formula or an emoji.
_ACTIVE = re.compile(r"(?i)[\\*_\[\]<>&~@#$|]|://|www\.|\bgh-\d|:[\w+-]+:|[!%]\d")


def as_text(text: str) -> str:
    """Return Markdown that shows the text and does nothing, anywhere but at the start of a line.

    A word that could act becomes code, since a backslash would not stop a mention or "fixes #1".
    """
    words = []
    for word in one_line(text.replace("`", "")).split():
        if _ACTIVE.search(word):
            opened = word.lstrip("(\"'")
            core = opened.rstrip(".,;:?\"'" if "(" in opened else ".,;:?\"')")
            word = f"{word.removesuffix(opened)}`{core}`{opened.removeprefix(core)}"
        words.append(word)
    return " ".join(words).replace("` `", " ")  # neighbours share one span


def _some(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more


def _commit(branch: Branch, name: str) -> str:
    return f"- {name[:10]} {as_text(clip(branch.subjects[name], _SUBJECT_CHARS))}".rstrip()


def _prose(text: str) -> str:
    """Return a chat's text without the Markdown that it had, such as the marks of a plan's headings."""
    text = _HOME_FOLDER.sub("~/", text)
    return as_text(" ".join(word for word in readable(text).split() if word.strip("#")))


def _rest(hidden: int, noun: str) -> list[str]:
    return [f"- And {count(hidden, noun)}, which `git mem why --json` lists"] if hidden > 0 else []


def _quote(reason: Reason, notes: list[str], said: set[str]) -> Iterator[str]:
    """Yield a request, and its decision unless that has been `said`: a summary's can hold for many turns."""
    hit = reason.hit
    origin = filter(None, [clip(hit.entry.author, _SUBJECT_CHARS), local_date(hit.when), f"chat {hit.id}"])
    facts = "; ".join([as_text(", ".join(origin)), *notes, *(["superseded"] if hit.superseded else [])])
    yield f"  - **Request:** {_prose(hit.summary)} *({facts})*"
    if reason.decision and reason.decision not in said:
        yield f"    - **Decision:** {_prose(reason.decision)}"
    said.add(reason.decision)


def _main_requests(requests: list[Request]) -> list[Request]:
    """Return the requests to show: each commit's largest, then its next, and so on while there is room."""
    turns_before: Counter[str] = Counter()
    ranked = []
    by_size = sorted(requests, key=lambda each: -each.reason.lines)
    for request in sorted(by_size, key=lambda each: list(Deed).index(each.reason.deed)):
        place = min(turns_before[name] for name in request.commits)
        # A chat that merely made the commit adds nothing to one that wrote its lines.
        if not (place and request.reason.deed == Deed.WORKED):
            ranked.append((place, request))
        turns_before.update(request.commits)
    chosen = [request for _, request in sorted(ranked, key=lambda pair: pair[0])[:MAX_REQUESTS]]
    return [request for request in requests if request in chosen]


def _behind(branch: Branch) -> Iterator[str]:
    shown, said = _main_requests(branch.behind), set[str]()
    for name in branch.subjects:
        if own := [request for request in shown if request.reason.link.commit == name]:
            yield _commit(branch, name)
        for reason, commits, _ in own:
            notes = [] if reason.deed == Deed.WROTE else [_OTHER_DEEDS[reason.deed]]
            if others := [other[:10] for other in commits if other != name]:
                notes.append(f"also in {_some(others)}")
            if branch.is_checked_out and reason.hit.fate in ("reverted", "rewritten"):
                notes.append(f"since {reason.hit.fate}")
            yield from _quote(reason, notes, said)
    yield from _rest(len(branch.behind) - len(shown), "smaller request")


def _overwritten(branch: Branch) -> Iterator[str]:
    said: set[str] = set()
    for reason, _, paths in sorted(branch.overwritten, key=lambda each: -each.reason.lines)[:MAX_OVERWRITTEN]:
        files = _some([as_text(path) for path in paths])
        yield f"- {count(reason.lines, 'line')} of {reason.link.commit[:10]}, in {files}"
        yield from _quote(reason, [], said)
    yield from _rest(len(branch.overwritten) - MAX_OVERWRITTEN, "smaller request")


def _without_chat(branch: Branch) -> Iterator[str]:
    yield from (_commit(branch, name) for name in branch.without_chat[:MAX_WITHOUT_CHAT])
    yield from _rest(len(branch.without_chat) - MAX_WITHOUT_CHAT, "later commit")


def as_markdown(branch: Branch) -> Iterator[str]:
    if not branch.subjects:
        yield "The range has no commits, other than any merges. The base comes first, as in `main..HEAD`."
        return
    known = len(branch.subjects) - len(branch.without_chat)
    yield " ".join(
        [f"A chat is known for {known} of {count(len(branch.subjects), 'commit')}.", *branch.caveats]
    )
    sections = {
        "Requests and decisions": _behind(branch),
        "Earlier decisions whose lines this overwrites": _overwritten(branch),
        "Commits with no known chat": _without_chat(branch),
    }
    for heading, section in sections.items():
        if lines := list(section):
            yield from ("", f"## {heading}", "", *lines)
