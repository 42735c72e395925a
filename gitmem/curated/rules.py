"""What a sentence plainly says, with no model to ask."""

import re

from gitmem.statements import own_sentences

_FILLER = r"(?i)^(?:(?:ok(?:ay)?|and|but|also|so|oh|no|yes|yeah|btw|fyi|note|actually|please|thanks)\b\W+)+"
_REMEMBER = r"(?i)^(?:remember|запомни)(?: that| to| this)?[,:]? (?!when|what|how|why|where|the time)"
_HERE = r"in this (?:repo|repository|project|codebase)"
_STANDING = "|".join([
    r"^(?:always|never|don'?t ever|do not ever|всегда|никогда|впредь) (?!mind|seen|heard|\w+ed\b)",
    r"\b(?:we|you) (?:should |must )?(?:always|never) (?!get|got|see|saw|had|did|said|\w+ed\b)",
    r"^i (?:always|never) (?:want|use)",
    r"\bfrom now on\b|^(?:going forward|in (?:the )?future|next time)\b",
    r"^i (?:really |generally |usually |much )?prefer (?!th(?:at|is|e|ose)\b|it\b|option|your)",
    rf"^{_HERE},? (?:we|use|always|never|all|every)\b|^(?:we |don'?t )?use .* {_HERE}",
    r"^we(?:'ve| have)? (?:use|don'?t use|do not use|no longer use|decided|agreed|switched)\b",
    r"^(?:our|the) (?:\w+ )?(?:convention|policy|rule)(?: here)? is\b",
    r"^(?:use \S+(?: here)?,? (?:not|instead of) \S+|don'?t use \S+, use \S+|stop using \S+)(?: here)?\W*$",
    r"\b(?:we should|let'?s) .*\b(?:us(?:e|ing)) .*\b(?:wherever|everywhere)\b",
])  # fmt: skip
_PASSING = (
    r"(?i)\b(?:for now|this time|today|this (?:one|branch|pr|case|task)|i think|i guess|maybe|wonder)\b|:$"
)
_EVERYWHERE = r"(?i)\b(?:(?:in|for|across) (?:all|every|any)(?: of)?(?: my)? (?:project|repo)|globally\b)"
_MEMORY = r"(?:(?:your|the project|project|global|pinned|curated) memor(?:y|ies)|MEMORY\.md|mem\.[g-z]{7})"
_ASKS = "|".join([
    r"^/(?:gitmem:|prompts:)?(?:mb )?(?:remember|forget)\b|^\$(?:remember|forget)\b",
    r"(?:^|[,;:—-] |\b(?:please|and|also|just|now|to|(?:can|could|would|will) you) )"
    r"(?:remember|memori[sz]e|forget|keep in mind|don'?t forget)\b"
    r"(?! (?:when|how|why|it\W*$|about it))",
    rf"\b(?:add|save|store|pin|put|write|update|change|correct|remove|delete|drop|erase)\b.{{0,200}}{_MEMORY}",
    r"\b(?:add|save|pin|commit) (?:this|that|it) (?:to|in) memory\b|\b(?:запомни|забудь)",
])  # fmt: skip


def plain_statement(sentence: str) -> str:
    """The sentence as an entry, if its form alone shows that it is meant to last; else empty."""
    text = re.sub(_FILLER, "", sentence)
    asked = re.match(_REMEMBER, text)
    text = text[asked.end() :] if asked else text
    lasting = asked or re.search(_STANDING, text.replace("’", "'"), re.IGNORECASE)
    return text if lasting and not re.search(_PASSING, text) and "[PRIVATE]" not in text else ""


def is_global(sentence: str) -> bool:
    return re.search(_EVERYWHERE, sentence) is not None


def asks_for_a_change(prompt: str) -> bool:
    """Whether the user, in their own words, asks to remember, update or forget something."""
    said = (re.sub(_FILLER, "", sentence) for sentence in own_sentences(prompt.replace("’", "'")))
    return any(re.search(_ASKS, sentence, re.IGNORECASE) for sentence in said)
