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
    "so that, to avoid, to prevent, otherwise, on purpose, deliberately, intentionally, which avoids,"
    "which prevents, this avoids, this prevents, that avoids, the reason, would break,"
    "in order to, to work around, to guard against, or else, hence"
)
# These also tell how a bug came about, so they count only beside a choice.
_CAUSE = _phrases(
    "because, due to, since, so, as it, to keep, to stay, to ensure, to preserve, to protect,which is why"
)
_CHOICE = _phrases(
    "instead, rather than, chose, chosen, picked, decided, decision, went with, must, kept, keep, keeps,"
    "use, uses, used, using, now, set, added, changed, switched, moved, made, removed, replaced, stays, stay,"
    "needs, needed, required, capped, limited, raised, lowered, skip, skips, left, pinned"
)
# Before the reason, these mark a suggestion. Within it, they tell what would happen otherwise.
_UNSETTLED = _phrases(
    "could, might, may need, would be, an option, another option, one option, likely, probably, failure"
)
_BESIDE_THE_POINT = _phrases(
    "maybe, perhaps, i'd, we'd, you can, you may, i need to, i should, alternatively, if you, failing, lint,"
    "linter, unused, test, tests, consider, we can, we need to, issue, duplicate, redundant"
)
_NO_CAUSE = r" (?:so (?:far|much|many|on)|since (?:then|last|yesterday|commit|\w+day|v?\d\S*))(?= )"
_MISHAP = _phrases(
    "failed, fails, broke, bug, but, happens, happened, comes from, wasn't, weren't, didn't, doesn't, don't,"
    "never, lost, missing, problem"
)
_LEANS_BACK = _phrases("it, this, that, they, these, those, so, but, both, otherwise")


def _spaced(text: str) -> str:
    words = (word.strip(".,:;!()—*") for word in text.lower().replace("’", "'").split())
    return f" {' '.join(words)} "


def _has(phrases: tuple[str, ...], words: str) -> bool:
    return any(phrase in words for phrase in phrases)


def _firmness(sentence: str) -> int:
    """Score how plainly a sentence gives the reason for a decision. It is 0 if it gives none."""
    words = re.sub(_NO_CAUSE, "", _spaced(sentence))
    cues = [words.find(cue) for cue in _PURPOSE + _CAUSE if cue in words]
    if not cues or len(words.split()) < _FEWEST_WORDS or sentence[-1] in ":…":
        return 0
    claim = words[: min(cues) + 1] if min(cues) else words  # what the reason is given for
    if _has(_BESIDE_THE_POINT, words) or _has(_UNSETTLED, claim) or words.startswith(" option "):
        return 0
    is_choice = _has(_CHOICE, words)
    is_mishap = _has(_MISHAP, claim)
    if _has(_PURPOSE, words) or (" because " in words and not is_mishap):
        return 2 + is_choice
    return is_choice and not is_mishap


def reasons_in(texts: Iterable[str], is_small: bool) -> list[str]:
    """Return the sentences that give a reason, the plainest first.

    A mere "so" or "since" counts only after a small edit. In a longer report, it explains one step of many.
    """
    found: dict[str, float] = {}
    for text in texts:
        said = statements(text) if _has(_PURPOSE + _CAUSE, _spaced(text)) else []
        for place, (sentence, weight) in enumerate(said):
            if (firmness := _firmness(sentence)) > (0 if is_small else 1):
                if place and _spaced(sentence).startswith(_LEANS_BACK):
                    sentence = f"{ended(said[place - 1].text)} {sentence}"
                if len(sentence) <= _LONGEST:
                    found[ended(sentence)] = firmness + min(weight, 1)
    return sorted(found, key=lambda sentence: -found[sentence])[:MOST_REASONS]
