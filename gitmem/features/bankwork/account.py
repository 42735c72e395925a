"""What a tracked file may say of a session. Every writer of the bank takes its words from here.

The next push publishes a tracked file. So unless the user tracks sessions, it gets no prompt, no reply and
no title made from them: only what a model wrote in its own words, and the subjects of commits.
"""

import re
from collections.abc import Iterator
from functools import cached_property

from gitmem.base.records import SUPERSEDED, Part
from gitmem.base.sanitize import sanitize
from gitmem.base.settings import TRACK_SESSIONS
from gitmem.base.text import clip, count, one_line
from gitmem.base.workspace import Workspace
from gitmem.stores.links.database import Links
from gitmem.stores.sessions.digest import EXTRACT_MARK, extract
from gitmem.stores.sessions.documents import parts_of
from gitmem.stores.sessions.session import Session
from gitmem.stores.sessions.summary import HEADINGS, conforming, items_under
from gitmem.stores.sessions.titles import WIDTH, title_of
from gitmem.stores.sessions.turns import Turn

MAX_BULLETS = 12
QUOTED_WORDS = 10  # a line that has this many of the user's words in a row is a quotation
_CHANGED, _DECIDED, _OPEN, _ = HEADINGS
_WORD = r"[\u3040-\u30ff\u3400-\u9fff]{1,2}|[^\W_]+"  # Chinese and Japanese have no spaces
# How a model fills a heading that has nothing to go under it.
_NOTHING = (
    r"(?i)\W*(?:n/a\W*$|(?:none|nothing)(?:\W*$| *[-—–:;,.(]| (?:was|were|yet|changed|decided|made)\b)"
    r"|no (?:\w+ ){0,2}(?:changes?|edits?|decisions?|questions?|files (?:were )?(?:changed|modified|edited))"
    r"(?:\W*$| *[-—–:;,.(]| (?:was|were|made)\b))"
)
_DECISION = (
    r"(?i)\b(?:decided|decision:|chose|agreed|settled on|(?:let's|we'll|we will) (?:use|go with|keep|drop)"
    r"|going with|решили|выбрали)(?!\w)"
)


def safe_line(text: str, width: int = 120) -> str:
    """Return the text as one line that opens no comment, link or code span in a tracked file."""
    line = clip(one_line(sanitize(text)), width)
    return line.replace("<!--", "<! --").replace("`", "").replace("](", "] (")


def as_bullets(text: str) -> list[str]:
    """Return each line as a bullet, so that no text can start a progress entry or a comment of its own."""
    lines = sanitize(text).replace("<!--", "<! --").splitlines()
    said = (line for line in lines if not re.match(r"\s*(#+ |```|$)", line))
    return [f"- {one_line(re.sub(r'^ *([-*+] +)?', '', line))}" for line in said][:MAX_BULLETS]


def _word_runs(text: str) -> Iterator[tuple[str, ...]]:
    # Where letters count in pairs, a quotation may begin at either of the two.
    for shift in (0, 1) if re.search(r"[\u3040-\u9fff]", text) else (0,):
        shifted = re.sub(r"(?<![\u3040-\u9fff])[\u3040-\u9fff]", " ", text) if shift else text
        words = re.findall(_WORD, shifted.casefold())
        yield from zip(*(words[place:] for place in range(QUOTED_WORDS)), strict=False)


class Account:
    """One session, as the bank may tell it. For `commits` to be current, update the links first."""

    def __init__(self, workspace: Workspace, session: Session) -> None:
        self._workspace, self.session, self._text = workspace, session, session.text.public()
        self.may_quote = workspace.settings[TRACK_SESSIONS]

    @cached_property
    def _parts(self) -> list[Part]:
        return [part for part, _ in parts_of(self.session, self._text)]

    @cached_property
    def _users_words(self) -> set[tuple[str, ...]]:
        answers = [text for block in self._text.turns for text in Turn.parse(block).texts("answer")]
        return {
            run for text in (*(part.request for part in self._parts), *answers) for run in _word_runs(text)
        }

    def without_quotations(self, text: str) -> str:
        """Return a model's text without the lines in which it copied the user."""
        lines = text.split("\n")
        return "\n".join(
            line for line in lines if self.may_quote or self._users_words.isdisjoint(_word_runs(line))
        )

    @cached_property
    def summary(self) -> str:
        lines = self._text.summary.split("\n")
        return self.without_quotations("\n".join(line for line in lines if SUPERSEDED not in line)).strip()

    def _items(self, heading: str) -> list[str]:
        return [item for item in items_under(self.summary, heading) if not re.match(_NOTHING, item)]

    @property
    def open_questions(self) -> list[str]:
        return self._items(_OPEN)

    @cached_property
    def outcomes(self) -> list[str]:
        """What the summary says was changed and decided. All of it, if it lacks the usual headings."""
        if conforming(self.summary):
            return self._items(_CHANGED) + self._items(_DECIDED)
        return [bullet.removeprefix("- ") for bullet in as_bullets(self.summary)]

    @cached_property
    def commits(self) -> list[str]:
        """The subjects of the commits that hold the session's work, oldest first."""
        with Links(self._workspace) as links:
            return list(dict.fromkeys(safe_line(link.subject) for link in links.of_session(self.session.key)))

    @cached_property
    def _edited(self) -> set[str]:
        """The files that it changed in the repository. A client's own plans and notes lie elsewhere."""
        return {
            path for part in self._parts for path in part.edited if not path.startswith(("/", "~", "../"))
        }

    @property
    def has_news(self) -> bool:
        """Whether the session changed or decided anything. Without a summary, its own words tell."""
        turns = self.session.ledger["turns"].values()
        if self.outcomes or self._edited or any(turn["commits"] for turn in turns):
            return True
        if self._text.summary and self.summary == self._text.summary.strip():
            return False
        said = "\n".join(text for part in self._parts for text in (part.request, part.body))
        sentences = re.findall(r"[^.!?\n]+[.!?]?", said)
        return any(re.search(_DECISION, each) for each in sentences if not each.endswith("?"))

    @property
    def title(self) -> str:
        """A title, or "" if there is nothing to make one from."""
        if self.may_quote:
            return safe_line(title_of(self._text, self._parts), WIDTH)
        return safe_line(next(iter(self.outcomes or self.commits), "").removesuffix("."), WIDTH)

    @property
    def summary_bullets(self) -> list[str]:
        if not conforming(self.summary):
            return as_bullets(self.summary)
        labels = {_CHANGED: "", _DECIDED: "Decided: ", _OPEN: "Open: "}
        return as_bullets(
            "\n".join(label + item for under, label in labels.items() for item in self._items(under))
        )

    @property
    def bullets(self) -> list[str]:
        """What the session did, from the best source that is allowed. No model is called."""
        if self.summary_bullets:
            return self.summary_bullets
        turns = [part for part in self._parts if part.request]
        if self.may_quote:
            return as_bullets("\n".join([*extract(turns), EXTRACT_MARK]))
        size = f"Changed {count(len(self._edited), 'file')} in {count(len(turns), 'turn')}"
        return as_bullets("\n".join(f"Committed: {subject}" for subject in self.commits) or size)
