"""The sentences in which a turn gives a reason for what it did, known by their English wording."""

import re
from collections.abc import Iterable

from gitmem.stores.index.conclusions import ended, statements

MOST_REASONS = 8
_LONGEST = 360  # characters. A longer sentence is left out rather than cut
_FEWEST_WORDS = 6


def _phrases(listed: str) -> tuple[str, ...]:
    return tuple(f" {phrase.strip()} " for phrase in listed.split(","))


_PURPOSE = _phrases(
    "so that, to avoid, to prevent, on purpose, deliberately, intentionally, which avoids,"
    "which prevents, this avoids, this prevents, that avoids, the reason, would break,"
    "in order to, to work around, to guard against, or else"
)
# These also tell how a bug came about, so they count only beside a choice.
_CAUSE = _phrases(
    "because, due to, since, so, as it, to keep, to stay, to ensure, to preserve, to protect, which is why,"
    "otherwise, hence"
)
_CHOICE = _phrases(
    "instead, rather than, chose, chosen, picked, decided, decision, went with, must, kept, keep, keeps,"
    "use, uses, used, using, set, added, changed, switched, moved, made, removed, replaced, stays, stay,"
    "capped, limited, raised, lowered, skip, skips, left, pinned"
)
# Before the reason, these mark a suggestion. Within it, they tell what would happen otherwise.
_UNSETTLED = _phrases(
    "could, might, may need, would be, an option, another option, one option, likely, probably, failure"
)
# Musing, and the report of a chore.
_ASIDE = _phrases(
    "maybe, perhaps, i'd, we'd, you can, you may, you should, i need to, i should, alternatively, if you,"
    "consider, we can, we could, we need to, let me, actually, wait, i notice, i see, looking at, failing,"
    "lint, linter, flagging, test failure, tests pass, commit created, committed, pushed, deployed"
)
# A reason for tidying up binds nobody.
_TIDYING = _phrases(
    "unused, test, tests, issue, duplicate, duplication, redundant, shadowing, shadow the, confusion,"
    "comment, renamed, assertion, repetition"
)
_NO_CAUSE = (
    r" (?:so (?:far|much|many|on|that (?:works|is|should))"
    r"|since (?:then|last|yesterday|commit|\w+day|v?\d\S*))(?= )"
)
_MISHAP = _phrases(
    "failed, fails, broke, bug, but, happens, happened, comes from, wasn't, weren't, didn't, doesn't, don't,"
    "never, lost, missing, problem"
)
_LEANS_BACK = _phrases(
    "it, it's, this, that, that's, they, these, those, so, but, both, otherwise, same, and, also, however"
)
# With no choice beside them, these explain the bug that the turn then mended.
_FAULT = _phrases("breaks, broken, wrong, nothing, never, empty, incorrectly, wasn't, weren't, didn't")
_GUARDING = _phrases("to avoid, to prevent, so that, on purpose, deliberately, intentionally")
_DIAGNOSIS = _phrases("when, if, with, without")  # at the start: how the code behaves, not what was chosen
# At the start: an offer, an objection to what is there, or more detail of a wish.
_NO_DECISION = _phrases("option, but, however, so that")
# What opens an item of a report: its number, its file, or a word such as "Fixed".
_LABEL = (
    r"(?i)^(?:(?:(?:fix|comment|item|step|issue|finding) #?)?\d+(?: \([^()]*\))?\s?[.:—–]"
    r"|\S+\.\w+(?::[\d,-]+)?(?: \([^()]*\))?(?::| [—–-])|fix(?:ed)?:|after:|→)\s+"
)


def _spaced(text: str) -> str:
    words = (word.strip(".,:;!()—*") for word in text.lower().replace("’", "'").split())
    return f" {' '.join(words)} "


def _has(phrases: tuple[str, ...], words: str) -> bool:
    return any(phrase in words for phrase in phrases)


def is_aside(sentence: str) -> bool:
    return _has(_ASIDE, _spaced(sentence))


def leans_back(sentence: str) -> bool:
    """Tell whether it needs the sentence before it to be understood."""
    return _spaced(sentence).startswith(_LEANS_BACK)


def without_label(sentence: str) -> str:
    while label := re.match(_LABEL, sentence):
        sentence = sentence[label.end() :]
    return sentence


def _firmness(sentence: str) -> int:
    """Score how plainly a sentence gives the reason for a decision. It is 0 if it gives none."""
    words = re.sub(_NO_CAUSE, "", _spaced(sentence))
    cues = [words.find(cue) for cue in _PURPOSE + _CAUSE if cue in words]
    if not cues or len(words.split()) < _FEWEST_WORDS or sentence[-1] in ":…":
        return 0
    claim = words[: min(cues) + 1] if min(cues) else words  # what the reason is given for
    if _has(_ASIDE + _TIDYING, words) or _has(_UNSETTLED, claim) or words.startswith(_NO_DECISION):
        return 0
    is_result = words.startswith(" so ", min(cues))  # "it now does this, so that happens" reports an effect
    is_choice = _has(_CHOICE, claim) if is_result else _has((*_CHOICE, " now "), words)
    if re.search(r" lines? \d", words):
        return 0  # it tells where to edit, or what was found there
    if _has(_FAULT, words) and not (is_choice or _has(_GUARDING, words)):
        return 0
    if _has(_PURPOSE, words):
        return 2 + is_choice
    if _has(_MISHAP, claim) or words.startswith(_DIAGNOSIS):
        return 0
    return is_choice + (" because " in words)


def reasons_in(texts: Iterable[str], is_small: bool) -> list[str]:
    """Return the sentences that give a reason, the plainest first.

    A mere "so" or "since", or a "because" beside no choice, counts only after a small edit. In a longer
    report, it explains one step of many.
    """
    found: dict[str, float] = {}
    for text in texts:
        said = statements(text) if _has(_PURPOSE + _CAUSE, _spaced(text)) else []
        for place, (sentence, weight) in enumerate(said):
            if (firmness := _firmness(sentence)) > (0 if is_small else 1):
                if place and leans_back(sentence):
                    sentence = f"{ended(said[place - 1].text)} {sentence}"
                if len(sentence) <= _LONGEST:
                    found[ended(without_label(sentence))] = firmness + min(weight, 1)
    return sorted(found, key=lambda sentence: -found[sentence])[:MOST_REASONS]
