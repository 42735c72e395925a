"""A session's title, made from its public text. docs/usage.md gives the order of the sources."""

import re
from collections.abc import Iterator, Sequence

from gitmem.base.records import SUPERSEDED, Part
from gitmem.base.text import one_line
from gitmem.stores.index.actions.commits import message_in
from gitmem.stores.index.conclusions import conclusion, shortened
from gitmem.stores.index.prose import readable, sentences
from gitmem.stores.index.requests import APPROVED_PLAN, asked_in, has_subject, is_plan
from gitmem.stores.sessions.markdown import SessionText
from gitmem.stores.sessions.session import TITLE
from gitmem.stores.sessions.summary import HEADINGS, items_under
from gitmem.stores.sessions.turns import Turn

WIDTH = 80
OPENING_TURNS = 3  # a later request is seldom the subject of the whole chat
_READ_CHARS = 1000
_HEADING = r"(?:\A|: )#{1,3} ([^\n#]{3,120}?)(?: #+ |\n|\Z)"
_PLAN_LABEL = r"(?i)\A(?:implementation )?plan ?[:—-] "


def _first_line(text: str) -> str:
    """Return the first line of a text that may have been put on one."""
    return next((sentence.text for sentence in sentences(f"# {text[:_READ_CHARS]}")), "")


def _plan_headings(text: SessionText, opening: Sequence[Part]) -> Iterator[str]:
    standing = [block for block in text.turns[:OPENING_TURNS] if SUPERSEDED not in block]
    plans = [plan for block in standing if "- plan:" in block for plan in Turn.parse(block).texts("plan")]
    for plan in (*(turn.request for turn in opening if is_plan(turn.request)), *plans):
        plan = plan[:_READ_CHARS].replace(APPROVED_PLAN, "# ").strip()
        found = re.search(_HEADING, plan)
        heading = found[1] if found and ". " not in found[1] else _first_line(plan.partition("# ")[2])
        if has_subject(heading) and heading.lower() not in ("context", "overview", "goal", "background"):
            yield re.sub(_PLAN_LABEL, "", heading)


def _requests(turns: Sequence[Part]) -> Iterator[str]:
    return (asked for turn in turns for asked in asked_in(turn.request[:_READ_CHARS]))


def _commit_subjects(turns: Sequence[Part]) -> Iterator[str]:
    made = (command for turn in turns for command in turn.commands if "(commit " in command)
    return (message_in(command).partition("\n")[0] for command in made)


def _candidates(text: SessionText, parts: Sequence[Part]) -> Iterator[str]:
    turns = [part for part in parts if part.request and not part.superseded]
    yield text.fields.get(TITLE, "")
    yield from _plan_headings(text, turns[:OPENING_TURNS])
    if SUPERSEDED not in text.summary:
        items = (item for heading in HEADINGS[:2] for item in items_under(text.summary, heading))
        yield from filter(has_subject, items)
    yield from _requests(turns[:OPENING_TURNS])
    yield from _commit_subjects(turns)
    yield from _requests(turns[OPENING_TURNS:])
    yield from filter(has_subject, (conclusion(turn.body, WIDTH) for turn in turns))
    yield from (one_line(part.request or part.body)[:_READ_CHARS] for part in parts)


def title_of(text: SessionText, parts: Sequence[Part]) -> str:
    title = next(filter(None, map(readable, _candidates(text, parts))), "")
    return shortened(title.removesuffix("."), WIDTH)
