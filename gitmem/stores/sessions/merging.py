"""Merging two versions of one of the user's own sessions, such as the store's and an export file's.

The result has the turns of both, and no text that either has taken back. Which of the two is ours decides
only where the editable copy lives, and that our `<private>` text stays.
"""

import re
from dataclasses import dataclass
from itertools import count

from gitmem.base.private import PRIVATE, hide_private
from gitmem.stores.sessions.markdown import LIVE_LOG, NOTE, SUMMARY, SessionText
from gitmem.stores.sessions.session import (
    DELETION,
    PROGRESS_STATES,
    TITLE,
    Session,
    TurnEntry,
    name_of,
    new_entry,
)
from gitmem.stores.sessions.turns import Turn, is_turn, number_of

_WORD = r"\w+"


def common_words(block: str, other: str) -> str:
    """Return a block without the words that the other lacks."""
    words = set(re.findall(_WORD, other))
    return re.sub(_WORD, lambda word: word[0] if word[0] in words else "", block)


def turns_reached(session: Session) -> int:
    """Return the number of the last turn that a version has had, even if it was removed since."""
    counted = session.text.fields.get("turns", "")
    numbers = [number_of(block) for block in session.text.turns]
    return max([int(counted) if re.fullmatch(r"[0-9]{1,9}", counted) else 0, *numbers])


@dataclass(eq=False)
class _Block:
    """A turn or a section of one version."""

    text: str
    revisions: set[float]
    key: str  # by which capture knows the turn; a published session has none
    seen: str
    is_hidden: bool  # by a <private> tag that reaches its start or its end

    @property
    def number(self) -> int:
        return number_of(self.text) if is_turn(self.text) else 0

    @property
    def public(self) -> str:
        # A turn that is all private leaves its marker at the end of the block before it.
        return re.sub(rf"(?:\n\s*{re.escape(PRIVATE)})+$", "", hide_private(self.text).strip())

    @property
    def time(self) -> str:
        turn = Turn.parse(self.text)
        return "".join(turn.texts("turn")).lstrip("0123456789") or turn.clock


class _Version:
    def __init__(self, session: Session) -> None:
        self.session, self.ledger = session, session.ledger
        whole = Session(session.key, session.ledger.copy(), session.text)
        whole.undelete()
        self.fields, self.revised = whole.text.fields, self.ledger.get("revised", {})
        self.reached = max(turns_reached(whole), self.ledger["last_number"])
        self.rank = (self.reached, bool(whole.text.summary))
        numbered = {key: entry for key, entry in self.ledger["turns"].items() if entry["number"]}
        self.entries = {key: numbered[key] for key in numbered if not (key.isdecimal() or key.endswith("/"))}
        keys = {entry["number"]: key for key, entry in self.entries.items()}
        self.blocks: list[_Block] = []
        is_open = False
        for text in whole.text.blocks:
            was_open, is_open = is_open, not hide_private("<private>" * is_open + text + "\0").endswith("\0")
            key = keys.get(number_of(text), "") if is_turn(text) else ""
            is_hidden = was_open or is_open or text.lower().startswith("<private>")
            seen = self.entries[key]["seen"] if key else ""
            self.blocks.append(_Block(text, set(self.revised.get(name_of(text), ())), key, seen, is_hidden))
        self.turns = [block for block in self.blocks if is_turn(block.text)]
        self.sections = [block for block in self.blocks if not is_turn(block.text)]
        self.keyed_numbers = set(keys)
        self.lost_text = False  # in the merge, so that what a model wrote of its turns goes too

    def has_removed(self, turn: _Block) -> bool:
        """Tell whether this version once had a turn of the other's that it lacks."""
        if turn.key in self.entries:
            return True
        if not turn.number:
            return name_of(turn.text) in {*self.revised, *self.ledger.get("erased", ())}
        if turn.key and turn.number in self.keyed_numbers:
            return False  # another turn has that number here
        return turn.number <= self.reached and all(turn.number != own.number for own in self.turns)


def _pairs(ours: _Version, theirs: _Version) -> dict[_Block, _Block]:
    """Return, for each of our blocks that they have too, theirs."""
    pairs: dict[_Block, _Block] = {}

    def likenesses(block: _Block) -> tuple[object, ...]:
        if not is_turn(block.text):
            return None, block.public or None, name_of(block.text)
        return block.key or None, (block.time, block.text.partition("\n")[0]), (block.time, block.number)

    marks = {block: likenesses(block) for block in (*ours.blocks, *theirs.blocks)}
    for way in range(3):
        taken = set(pairs.values())
        free: dict[object, list[_Block]] = {}
        for block in theirs.blocks:
            if block not in taken and marks[block][way]:
                free.setdefault(marks[block][way], []).append(block)
        for own in (block for block in ours.blocks if block not in pairs):
            alike = free.get(marks[own][way], [])
            if found := next((each for each in alike if not (way and each.key and own.key)), None):
                alike.remove(pairs.setdefault(own, found))
    return pairs


def _renumbered(text: str, number: int) -> str:
    return re.sub(r"(\n[^\S\n]+- turn: )\d{1,9}\b", rf"\g<1>{number}", text, count=1)


def _better_text(own: _Block, other: _Block, further: _Block | None) -> str:
    """Choose between two texts of a block. `further` is the one that wins if neither was changed by hand."""
    texts = {block: _renumbered(block.public, 0) for block in (own, other)}
    if own.is_hidden or texts[own] == texts[other]:
        return own.text
    if own.revisions != other.revisions:
        for one, rest in ((own, other), (other, own)):
            if one.revisions > rest.revisions:
                return one.text
        first, second = sorted(texts, key=texts.__getitem__)  # each was changed without the other's change
        return common_words(first.public, second.public + f" {first.number}") + "\n"
    return (further or min(texts, key=lambda block: (len(texts[block]), texts[block]))).text


class _Merge:
    def __init__(self, ours: Session, theirs: Session) -> None:
        self.ours, self.theirs = _Version(ours), _Version(theirs)
        self.pairs = _pairs(self.ours, self.theirs)
        self.lead, self.rest = sorted(
            (self.ours, self.theirs),
            key=lambda each: (each.rank, len(each.entries), [(turn.time, turn.key) for turn in each.turns]),
            reverse=True,
        )
        # The lead keeps its turns' numbers. This gives the new number for each of the other version's.
        self.numbers = self._match_numbers()

    def _match_numbers(self) -> dict[int, int]:
        lead, rest, numbers = self.lead, self.rest, {}
        for pair in self.pairs.items():
            old, new = pair if rest is self.ours else pair[::-1]
            numbers[old.number] = new.number
        for key in rest.entries.keys() & lead.entries.keys():
            numbers[rest.entries[key]["number"]] = lead.entries[key]["number"]
        unused = count(lead.reached + 1)
        held = {turn.number for turn in rest.turns if not lead.has_removed(turn)}
        # A turn that was removed needs a number of its own too, or it would pass for another.
        removed = rest.keyed_numbers - {turn.number for turn in rest.turns}
        held |= {number for number in removed if number in lead.keyed_numbers or number > lead.reached}
        numbers |= {number: next(unused) for number in sorted(held - numbers.keys() - {0})}
        return numbers | {0: 0}

    def _number(self, version: _Version, number: int) -> int:
        return number if version is self.lead else self.numbers.get(number, number)

    def _name(self, version: _Version, name: str) -> str:
        return str(self._number(version, int(name))) if re.fullmatch(r"[1-9][0-9]{0,6}", name) else name

    def _turns(self) -> list[str]:
        kept, paired = [], set(self.pairs.values())
        erased = {self._name(each, name) for each in (self.lead, self.rest) for name in _erased(each)}
        for version, other in ((self.ours, self.theirs), (self.theirs, self.ours)):
            for turn in (turn for turn in version.turns if turn not in paired):
                number, text = self._number(version, turn.number), turn.text
                if twin := self.pairs.get(turn):
                    less, more = sorted((turn, twin), key=lambda block: len(block.seen))
                    has_grown = bool(less.seen) and more.seen.startswith(f"{less.seen} ")
                    text = _better_text(turn, twin, more if has_grown else None)
                    for holder, block in ((version, turn), (other, twin)):
                        lost = set(re.findall(r"[^\W\d]+", block.public)) - set(re.findall(r"[^\W\d]+", text))
                        holder.lost_text |= bool(lost - {"PRIVATE"}) and not (has_grown and text == more.text)
                elif other.has_removed(turn) and not (turn.is_hidden and str(number) not in erased):
                    version.lost_text = True
                    continue
                kept.append(_renumbered(text, number).rstrip("\n") + "\n")
        return sorted(kept, key=number_of)

    def _section(self, block: _Block, version: _Version, other: _Version) -> str:
        """Return what becomes of a section, which is nothing if it goes."""
        by_model = block.text.lower().startswith((SUMMARY.lower(), NOTE.lower()))
        twin = self.pairs.get(block)
        if block.is_hidden:
            return block.text
        if by_model and (version.lost_text or (twin and other.lost_text)):
            return block.text if not version.lost_text else twin.text if twin and not other.lost_text else ""
        if twin:
            further = None if version.rank == other.rank else block if version.rank > other.rank else twin
            return _better_text(block, twin, further)
        if set(other.revised.get(name_of(block.text), ())) - block.revisions:
            return ""
        # A draft note leaves its session when it is written into the bank.
        is_written = block.text.startswith(NOTE) and other.rank >= version.rank and bool(other.entries)
        return "" if is_written else block.text

    def _text(self) -> SessionText:
        turns, paired = self._turns(), set(self.pairs.values())
        # Our blocks keep their order, since a <private> block may reach across them.
        last_turn = self.ours.blocks.index(self.ours.turns[-1]) if self.ours.turns else -1
        before = set(self.ours.blocks[: last_turn + 1])
        head = [self._section(each, self.ours, self.theirs) for each in self.ours.sections if each in before]
        tail = [self._section(b, self.ours, self.theirs) for b in self.ours.sections if b not in before]
        tail += [self._section(b, self.theirs, self.ours) for b in self.theirs.sections if b not in paired]
        tail = [section.strip("\n") + "\n" for section in tail if section.strip()]
        if not before:
            head, tail = [f"\n{LIVE_LOG}\n"], [each for each in tail if each.strip() != LIVE_LOG]
        text = SessionText(self._fields(), "\n".join(["".join([*head, *turns]), *tail]))
        summarized = (each for each in (self.lead, self.rest) if each.fields.get("summarized") == "true")
        is_current = text.summary and any(each.reached == self._reached() for each in summarized)
        if "summarized" in text.fields:
            text.fields["summarized"] = "true" if is_current else "false"
        return text

    def _reached(self) -> int:
        return max(self.lead.reached, *self.numbers.values())

    def _fields(self) -> dict[str, str]:
        fields = self.ours.fields | self.rest.fields | self.lead.fields
        if "turns" in fields:
            fields["turns"] = str(self._reached())
        if transcript := self.ours.fields.get("transcript"):
            fields["transcript"] = transcript
        versions = [each for each in (self.lead, self.rest) if not each.lost_text]
        by_hand = [each for each in versions if each.ledger.get("titled_by") == "nobody"]
        fields[TITLE] = next((each.fields.get(TITLE, "") for each in by_hand or versions), "")
        return {name: value for name, value in fields.items() if value or name != TITLE}

    def _entries(self, erased: list[str]) -> dict[str, TurnEntry]:
        entries: dict[str, TurnEntry] = {}
        for version in (self.ours, self.theirs):
            for key, entry in version.ledger["turns"].items():
                number, held = self._number(version, entry["number"]), entries.get(key)
                if not held or (bool(number), len(entry["seen"])) > (bool(held["number"]), len(held["seen"])):
                    entries[key] = new_entry(number) if str(number) in erased else entry | {"number": number}
        keyed = {entry["number"] for key, entry in entries.items() if not key.isdecimal()}
        return {
            key: each for key, each in entries.items() if not (key.isdecimal() and each["number"] in keyed)
        }

    def result(self) -> Session:
        text, ledger, versions = self._text(), self.ours.ledger.copy(), (self.ours, self.theirs)
        erased = list(dict.fromkeys(self._name(each, name) for each in versions for name in _erased(each)))
        ledger["turns"], ledger["last_number"] = self._entries(erased), self._reached()
        ledger["progress"] = max((each.ledger["progress"] for each in versions), key=PROGRESS_STATES.index)
        revised: dict[str, list[float]] = {}
        for version in versions:
            for name, times in version.revised.items():
                revised[self._name(version, name)] = sorted(
                    {*revised.get(self._name(version, name), ()), *times}
                )
        if erased:
            ledger["erased"] = erased
        if revised:
            ledger["revised"] = revised
        if any(each.lost_text or each.ledger.get("titled_by") == "nobody" for each in versions):
            ledger["titled_by"] = "nobody"
        # Whichever version was deleted or restored last says whether the session is deleted.
        latest = max(versions, key=lambda v: (max(v.revised.get(DELETION, [0])), bool(v.ledger["deleted"])))
        if latest.ledger["deleted"]:
            ledger["after"] = self._number(latest, latest.ledger["after"])
            later = [turn for turn in text.turns if number_of(turn) > ledger["after"]]
            text.blocks = [block for block in text.blocks if block not in later]
            ledger["deleted"], text = text.render(), SessionText(dict(text.fields))
            text.fields.pop(TITLE, None)
            text.add_turns(later)
        elif ledger["deleted"]:
            ledger["deleted"], ledger["after"] = "", 0
        return Session(self.ours.session.key, ledger, text)


def _erased(version: _Version) -> list[str]:
    return version.ledger.get("erased", [])


def _content(session: Session) -> list[object]:
    texts = (session.text, SessionText.parse(session.ledger["deleted"]))
    return [(text.fields, sorted(filter(None, map(str.strip, text.blocks)))) for text in texts]


def merged(ours: Session, theirs: Session) -> tuple[Session, bool]:
    """Return the merged session, and whether any of our text is missing from it."""
    merge = _Merge(ours, theirs)
    session = merge.result()
    if _content(session) == _content(ours):  # so that no blank line moves in the user's file
        session.text, session.ledger["deleted"] = ours.text, ours.ledger["deleted"]
        return session, False
    kept = {block.strip() for block in session.text.blocks}
    return session, any(block.strip() not in kept for block in ours.text.blocks if block.strip())
