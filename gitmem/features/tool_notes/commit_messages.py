"""What a commit's message says of some of its lines. It was written for a later reader, as a chat is not."""

import re
from typing import NamedTuple

from gitmem.features.tool_notes.asked import SENTENCE_CHARS, passage, tells_a_purpose
from gitmem.features.tool_notes.lines import Lines
from gitmem.stores.index.prose import sentences

# It opens a paragraph: trailers, a tool's credit, and the rule after which a squash lists its authors.
_FOOTER = r"(?s)(?:^\n?|\n\n)(?:[A-Z]\w*(?:-\w+)+: |🤖|-{5}).*"
_WRAPPED = r"(?<=\S)\n *(?![-*] |\d+[.)] |\n)"


class Message(NamedTuple):
    subject: str
    body: str

    @classmethod
    def of(cls, text: str) -> "Message":
        subject, _, body = text.partition("\n")
        return cls(subject, re.sub(_WRAPPED, " ", re.sub(_FOOTER, "", body)).strip())

    def opening(self) -> str:
        """Return the prose with which the body opens, which mostly says why the change was made."""
        said = []
        for sentence in sentences(self.body.partition("\n\n")[0]):
            if sentence.kind != "prose" or sentence.text.endswith(":"):
                break
            said.append(sentence.text)
        return passage(said, SENTENCE_CHARS)


def closest_message(texts: list[str], lines: Lines) -> Message:
    """Return the message that is most about the lines. Its subject is "" if that names only an errand."""
    best = Message.of(max(texts, key=lambda text: len(lines.shared_with(text)), default=""))
    return best if tells_a_purpose(best.subject, lines) else best._replace(subject="")
