"""A session as search sees it: public text only, a part for each turn and section."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta

from gitmem.base import files, layout
from gitmem.base.layout import BANK
from gitmem.base.records import REPLY_BREAK, SUPERSEDED, Document, Entry, Part
from gitmem.base.text import checksum, one_line, parse_time, printable, short_code
from gitmem.stores.sessions.copies import usual_name
from gitmem.stores.sessions.digest import digest
from gitmem.stores.sessions.ids import public_id
from gitmem.stores.sessions.left_open import left_open
from gitmem.stores.sessions.markdown import LIVE_LOG, SUMMARY, SessionText, heading_of
from gitmem.stores.sessions.session import Session, TurnEntry
from gitmem.stores.sessions.summary import HEADINGS, items_under
from gitmem.stores.sessions.titles import title_of
from gitmem.stores.sessions.turns import RUNS_GITMEM, Turn, file_name, is_turn

CLOCK_SLACK = 600  # seconds
_EDITING_TOOLS = {"Edit", "MultiEdit", "Write", "NotebookEdit"}
_BOOKKEEPING = r"\s*(?:- (?:Tools|Outcome|Turn \d+):|ended:|turns:|\[PRIVATE\]\s*$|$)"
_OPENING_WORDS = 4
_MOST_MARKS = 9  # an anchor that repeats gains an x each time, and past this many a number
_LONGEST_BRANCH = 255  # each part holds its branch, so a huge one would be stored again and again
_UNSEARCHED = (SUMMARY.lower(), "## auto-notes emitted")


def started(session: Session) -> float:
    name = re.search(r"(\d{4}-\d\d-\d\d)_(\d\d)(\d\d)", session.ledger["name"])
    from_name = parse_time("{}T{}:{}".format(*name.groups())) if name else None
    return parse_time(session.text.fields.get("started")) or from_name or 0.0


def _at_clock(after: float, clock: str) -> float:
    """Return the first time from `after` at which the clock read so. Memory Bank's turns have no date."""
    start = datetime.fromtimestamp(after).replace(second=0)
    hours, minutes = map(int, clock.split(":"))
    wait = timedelta(hours=hours - start.hour, minutes=minutes - start.minute) % timedelta(days=1)
    return (start + wait).timestamp()


def _turn_part(block: str, after: float, branch: str) -> Part:
    turn = Turn.parse(block)
    number, when, on_branch, *_ = [*"".join(turn.texts("turn")[:1]).split(" · "), "", ""]
    listed = [file_name(item) for item in turn.files if f"{BANK}/{layout.COPIES}/" not in item]
    edited = [file_name(item) for item in turn.edited]
    if not number and turn.tools & _EDITING_TOOLS:
        edited = listed  # Memory Bank does not say which of them were only read
    changed = set(edited)
    request = " ".join([turn.whole_request, *map(one_line, turn.texts("also"))])
    added_by_hand = [line for line in turn.texts("") if not re.match(_BOOKKEEPING, line)]
    said = ["\n".join(added_by_hand), *turn.texts("answer", "plan", "narration", "reply")]
    return Part(
        anchor=number if number.isdigit() else short_code(block.partition("\n")[0], 3),
        when=parse_time(when) or _at_clock(after, turn.clock),
        request=request,
        body=printable(REPLY_BREAK.join(filter(None, said))),
        commands=tuple(line for line in turn.texts("ran") if not re.search(RUNS_GITMEM, line)),
        edited=tuple(edited),
        read=tuple(path for path in listed if path not in changed),
        branch=on_branch or branch,
        superseded=SUPERSEDED in block,
    )


def parts_of(session: Session, text: SessionText) -> Iterator[tuple[Part, str]]:
    """Yield each part of a session's public text, with the Markdown that it came from."""
    when, branch, anchors = started(session), text.fields.get("branch", ""), Counter[str]()
    found = []
    for block in text.turns:
        part = _turn_part(block, when, branch)
        when, branch = part.when, part.branch
        found.append((part, block))
    sections = [("summary", text.summary, f"{SUMMARY}\n{text.summary}")]
    for block in text.blocks:
        if not is_turn(block):
            body = block.partition("\n")[2] if heading_of(block) == LIVE_LOG.lower() else block
            if heading_of(block) not in _UNSEARCHED:
                sections.append((short_code(heading_of(block), 3), body.strip(), block))
    for anchor, body, block in sections:
        if not re.fullmatch(_BOOKKEEPING, body):
            found.append((Part(anchor, when, body=body, branch=branch, superseded=SUPERSEDED in body), block))
    for part, block in found:
        anchor = part.anchor
        while repeats := anchors[anchor]:
            anchors[anchor] += 1
            anchor += "x" * repeats if repeats <= _MOST_MARKS else f"x{repeats}"
        anchors[anchor] = 1
        yield part._replace(anchor=anchor, branch=part.branch[:_LONGEST_BRANCH]), block


def _opening(request: str) -> str:
    """Return a checksum of a request's first plain words, without the paths and numbers that vary."""
    words = [word.rstrip(".,:;?!") for word in request[:400].lower().split()]
    plain = [word for word in words if word.isalpha()][:_OPENING_WORDS]
    return checksum(" ".join(plain or words))


def _with_actions(part: Part, entry: TurnEntry | None) -> Part:
    if not entry:
        return part
    files = entry["files"].items()
    written = tuple(
        (file, lines["last"], " ".join(lines["added"])) for file, lines in files if lines["added"]
    )
    return part._replace(written=written, teaches=not entry.get("unlearned"))


def document(session: Session, stamp: str) -> Document:
    text = session.text.public()
    entries = {str(entry["number"]): entry for entry in session.ledger["turns"].values()}
    parts = (
        tuple(_with_actions(part, entries.get(part.anchor)) for part, _ in parts_of(session, text))
        if session.has_content
        else ()
    )
    last = max(parts, key=lambda part: part.when, default=Part("", 0))
    if stamp and last.when > (recorded := int(files.modified_at(stamp))) + CLOCK_SLACK:
        # A wrong clock must not keep a session first in every list.
        last, *clamped = (part._replace(when=min(part.when, recorded)) for part in (last, *parts))
        parts = tuple(clamped)
    is_one_turn = len(text.turns) == 1 and bool(parts)
    entry = Entry(
        id=public_id(session.key),
        kind="session",
        key=session.key,
        when=last.when,
        source=f"{layout.COPIES}/{session.ledger['name'] or usual_name(session)}",
        branch=last.branch,
        author=session.ledger["author"],
        title=title_of(text, parts),
        digest="" if session.is_archived else digest(text, parts),
        home=session.ledger["home"],
        left_open=left_open(text),
        opening=_opening(parts[0].request) if is_one_turn else "",
        one_shot=is_one_turn and session.ledger.get("headless", False),
    )
    decisions = (item for item in items_under(text.summary, HEADINGS[1]) if SUPERSEDED not in item)
    return Document(entry, parts, stamp, tuple(decisions))
