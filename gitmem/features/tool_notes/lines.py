"""Some lines of a file, and how much a text has to do with them."""

import os
import re

from gitmem.features.tool_notes.bearing import code_words, names_in
from gitmem.stores.index.terms import STOP, routine_terms, terms

READ_CHARS = 4000  # of any one text
_ANY_CODE = """async await bool class const def else err export false fmt func function import index int len
    name nil null number path return self src str string true type undefined value var"""


def telling_terms(text: str) -> set[str]:
    found = set(terms(text[:READ_CHARS])) - routine_terms() - set(terms(_ANY_CODE))
    return {term for term in found if len(term) > 2 and not term.startswith(STOP) and not term.isdecimal()}


class Lines:
    def __init__(self, path: str, lines: list[str]) -> None:
        self.file, self.suffix = os.path.basename(path), os.path.splitext(path)[1]
        self.terms = telling_terms("\n".join([self.file.removesuffix(self.suffix), *lines]))
        self.words = code_words(lines)

    def shared_with(self, text: str) -> set[str]:
        return self.terms & telling_terms(text)

    def are_passed_over_by(self, sentence: str) -> bool:
        """Tell whether it names other files only, or mostly other code."""
        names = names_in(sentence)
        names_a_file = self.suffix and re.search(rf"\w{re.escape(self.suffix)}\b", sentence)
        is_elsewhere = bool(names_a_file) and self.file not in sentence
        return is_elsewhere or 3 * len(names & self.words) < len(names)
