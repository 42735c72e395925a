"""A range of commits explained to its reviewer, as Markdown for a pull request."""

import re
from collections.abc import Iterator

from gitmem.base.text import clip, count, local_date, one_line
from gitmem.features.provenance.branch import Branch, Request
from gitmem.features.provenance.tracing import Deed
from gitmem.stores.index.prose import readable

# A reviewer reads the largest few. The rest is counted.
MAX_CHATS, MAX_OVERWRITTEN_CHATS, MAX_REQUESTS, MAX_WITHOUT_CHAT = 15, 5, 3, 50
_MOST_NAMED = 3  # commits or files in one item
_SUBJECT_CHARS = 80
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
    return " ".join(words)


def _some(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more


def _commit(name: str, subject: str) -> str:
    return f"{name[:10]} ({as_text(clip(subject, _SUBJECT_CHARS))})"


def _prose(text: str) -> str:
    """Return a chat's text without the Markdown that it had, such as the marks of a plan's headings."""
    return as_text(" ".join(word for word in readable(text).split() if word.strip("#|")))


def _rest(total: int, shown: int, noun: str) -> list[str]:
    return [f"- And {count(total - shown, noun)}, which `--json` lists"] if total > shown else []


def _size(requests: list[Request]) -> int:
    return sum(request.reason.lines for request in requests)


def _by_chat(requests: list[Request]) -> list[list[Request]]:
    """Return each chat's requests, the chat with most lines first."""
    chats: dict[str, list[Request]] = {}
    for request in requests:
        chats.setdefault(request.reason.link.session, []).append(request)
    return sorted(chats.values(), key=_size, reverse=True)


def _chat(requests: list[Request], facts: str, with_fates: bool) -> Iterator[str]:
    """Yield a chat's list item, with its largest requests in the order in which they were made."""
    first = requests[0].reason.hit
    origin = [f"**Chat {as_text(first.entry.id)}**", as_text(clip(first.entry.author, _SUBJECT_CHARS))]
    yield f"- {', '.join(filter(None, origin))}, {local_date(first.when)}: {facts}"
    largest = sorted(requests, key=lambda request: -request.reason.lines)[:MAX_REQUESTS]
    said = {""}  # a summary's decision holds for all of the chat's turns
    for reason in (request.reason for request in requests if request in largest):
        is_gone = with_fates and reason.hit.fate in ("reverted", "rewritten")
        label = f"Request (since {reason.hit.fate})" if is_gone else "Request"
        yield f"  - **{label}:** {_prose(reason.hit.summary)}"
        if reason.decision not in said:
            yield f"    - **Decision:** {_prose(reason.decision)}"
        said.add(reason.decision)
    yield from (f"  {line}" for line in _rest(len(requests), MAX_REQUESTS, "smaller request"))


def _behind(branch: Branch) -> Iterator[str]:
    chats = _by_chat(branch.behind)
    for requests in sorted(chats[:MAX_CHATS], key=lambda requests: requests[0].reason.hit.when):
        deed = min((request.reason.deed for request in requests), key=list(Deed).index)
        lines = _size([request for request in requests if request.reason.deed == deed])
        did = deed if deed == Deed.WORKED else f"{deed} {count(lines, 'line')} in"
        own = {name for request in requests for name in request.commits}
        commits = _some([_commit(name, subject) for name, subject in branch.subjects.items() if name in own])
        yield from _chat(requests, f"{did} {commits}", with_fates=branch.is_checked_out)
    yield from _rest(len(chats), MAX_CHATS, "smaller chat")


def _overwritten(branch: Branch) -> Iterator[str]:
    chats = _by_chat(branch.overwritten)
    for requests in chats[:MAX_OVERWRITTEN_CHATS]:
        paths = sorted({path for request in requests for path in request.files})
        files = _some([as_text(clip(path, _SUBJECT_CHARS)) for path in paths])
        yield from _chat(requests, f"loses {count(_size(requests), 'line')} in {files}", with_fates=False)
    yield from _rest(len(chats), MAX_OVERWRITTEN_CHATS, "smaller chat")


def _without_chat(branch: Branch) -> Iterator[str]:
    for name in branch.without_chat[:MAX_WITHOUT_CHAT]:
        yield f"- {_commit(name, branch.subjects[name])}"
    yield from _rest(len(branch.without_chat), MAX_WITHOUT_CHAT, "later commit")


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
