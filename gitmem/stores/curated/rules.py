"""Rules that tell, without a model, whether a sentence states a lasting fact."""

import re

from gitmem.stores.curated.statements import unquoted

FILLER = (
    r"(?i)^(?:(?:ok(?:ay)?|and|but|also|so|oh|no|yes|yeah|btw|fyi|note|actually|please|thanks"
    r"|(?:important|rule|reminder)(?=:))\b(?!-\w)[^\w`*\"“]+)+"
)
_REMEMBER = r"(?i)^(?:remember|запомни)(?: that| to| this)?[,:]? (?!when|what|how|why|where|the time)"
# "Remember to run the tests" is a step of the task in hand. A choice of tool or manner is not.
_ERRAND = (
    r"(?i)\bremember,? (?:not )?to (?!(?:not )?(?:use|prefer|avoid|call me|answer|reply|respond|speak)\b)"
)
LASTING_WORDS = (
    r"\b(?:always|never|ever|every|each time|whenever|from now on|going forward|future|next time|prefer"
    r"|before (?:each|any|\w+ing)|in (?:this|all|any) (?:repo|project|codebase))"
)
_HERE = r"in this (?:repo|repository|project|codebase)"
_CONDITION = r"(?:(?:in|for|across|when|whenever|before|after|globally)\b[^,]{0,60}, )?"
_PAST = r"(?!embed\b|\w*eed\b)\w+ed\b"
_MISHAP = r"get|got|see|saw|ha[dv]|did|said|hit|forg[eo]t|break|end up|run into|seem"
_STANDING = "|".join([
    rf"^{_CONDITION}(?:please |make sure (?:to|you) )?"
    rf"(?:always|never|don'?t ever|do not ever|всегда|никогда|впредь) (?!mind|seen|heard|{_PAST})",
    # A bare "you always" is a complaint.
    rf"\b(?:we|(?:we|you) (?:should|must)|that you) (?:always|never) (?!{_MISHAP}|{_PAST})",
    r"^i (?:always|never) (?:want|use)",
    r"\bfrom now on\b|^(?:going forward|in (?:the )?future|next time)\b",
    r"^(?:i (?:really |generally |usually |much )?|(?=.* over ))prefer "
    r"(?!th(?:at|is|e|ose)\b|it\b|option|your)",
    rf"^{_HERE},? (?:we|use|always|never|all|every)\b|^(?:we |don'?t )?use .* {_HERE}",
    r"^we(?:'ve| have)? (?:use|don'?t use|do not use|no longer use|decided|agreed|switched)\b",
    r"^(?:our|the) (?:\w+ )?(?:convention|policy|rule)(?: here)? is\b",
    r"^(?:use \S+(?: here)?,? (?:not|never|instead of)|don'?t use \S+(?: here)?, use|stop using) \S+"
    r"(?: here)?\W*$",
    r"\b(?:we should|let'?s) .*\b(?:us(?:e|ing)) .*\b(?:wherever|everywhere)\b",
])  # fmt: skip
_PASSING = (
    r"(?i)\b(?:for now|this time|today|this (?:one|branch|pr|case|task)|i think|i guess|maybe|wonder)\b|:$"
    r"|\b(?:yesterday|i (?:asked|don'?t think)|not true)\b|^(?:why|how come|if we|\w+ (?:said|says|thinks))\b"
    # "Never do that again" means nothing in another chat.
    r"|^(?:(?:always|never|don'?t ever) \w+|we use|next time) (?:it|th(?:is|at|ese|ose|em))\b"
    r"(?! repo| project|.*: )"
)
_EVERYWHERE = (
    r"(?i)\b(?:in|for|across) (?:all|every|any)(?: of)?(?: my)? (?:project|repo)|^(?:remember )?globally\b"
)


def is_errand(sentence: str) -> bool:
    """Tell whether a sentence says "remember to" of something that is to be done once."""
    return bool(re.search(_ERRAND, sentence)) and not re.search(LASTING_WORDS, sentence, re.IGNORECASE)


def plain_statement(sentence: str) -> str:
    """Return the sentence as an entry if its form alone shows that it is meant to last, or else ""."""
    text = re.sub(FILLER, "", sentence)
    asked = None if is_errand(text) else re.match(_REMEMBER, text)
    text = text[asked.end() :] if asked else text
    bare = unquoted(text).replace("’", "'").replace("*", "")
    lasting = asked or re.search(_STANDING, bare, re.IGNORECASE)
    return text if lasting and not re.search(_PASSING, bare) and "[PRIVATE]" not in text else ""


def is_global(sentence: str) -> bool:
    return re.search(_EVERYWHERE, sentence) is not None
