"""A turn as Markdown: one bullet in Memory Bank's format, with labelled details nested under it."""

import re

from gitmem.base.records import BULLET, PROSE_LABELS, SUPERSEDED, TURN_LABELS
from gitmem.base.text import one_line, split_at_word

HEAD_CHARS = 300
MAX_FILES = 12
NONE = "(none)"
RUNS_GITMEM = r"\bgit[ -]mem\b"
# The detail of a turn that the user took back. Search and injection treat it as any superseded text.
REWOUND = ("stopped", f"{SUPERSEDED}: rewound by the user]")

_TAIL = r"(?P<tools>.*?) · files: (?P<files>.*?)(?: \+(?P<more>\d{1,9}) more)?"
_OUTCOME = r"(?: · (?:ok|err\((?P<errors>\d{1,9})\)))?(?: · \+(?P<added>\d{1,9})/-(?P<removed>\d{1,9}))?"

_INDENT = "    "  # of a detail's further lines, which keeps them from starting a turn or a section
# A further line that would be read as a label gets a backslash, and so does one that looks escaped already.
_LIKE_A_LABEL = rf"\\*(?:- )?(?:{'|'.join(TURN_LABELS)})(?::\s|:?\s*$)"
_MARKDOWN_BLOCK = r"```|~~~|[|>]|(?:#+|[-*+]|\d+[.)]) "


def is_turn(block: str) -> bool:
    return re.match(BULLET, block) is not None


def is_rewound(block: str) -> bool:
    return SUPERSEDED in block and is_turn(block) and REWOUND in Turn.parse(block).details


def number_of(block: str) -> int:
    """Return a turn's number in its session. Memory Bank's bullets have none, and count as 0."""
    found = re.search(r"\n[^\S\n]+- turn: (\d{1,9})\b", block)
    return int(found[1]) if found else 0


def list_item(name: str) -> str:
    """Escape a tool or file name so that no character in it is taken for a separator."""
    return name.replace(",", "%2C").replace("·", "%C2%B7")


def split_list(text: str) -> list[str]:
    return [name for item in text.split(",") if (name := item.strip()) not in ("", NONE)]


def file_name(item: str) -> str:
    return item.replace("%2C", ",").replace("%C2%B7", "·")


def _parse_details(lines: list[str]) -> list[tuple[str, str]]:
    found: list[tuple[str, list[str]]] = []
    blanks: list[str] = []  # they belong to a text only if it goes on after them
    for line in lines:
        if not line.strip():
            blanks.append(line)
            continue
        label, _, text = line.strip().removeprefix("- ").partition(": ")
        if not text and line.lstrip().startswith("- "):
            label = label.removesuffix(":")
        is_labelled = label in TURN_LABELS and line[0].isspace()
        if not is_labelled and line.startswith((_INDENT, "\t")) and found and found[-1][0] in PROSE_LABELS:
            further = line[1:] if line[0] == "\t" else line.removeprefix(_INDENT)
            if "\\" in further:
                further = re.sub(rf"^(\s*)\\(?={_LIKE_A_LABEL})", r"\1", further)
            found[-1][1].extend([*("" for _ in blanks), further])
        else:
            found += [("", [blank]) for blank in blanks]
            found.append((label, [text]) if is_labelled else ("", [line]))
        blanks = []
    found += [("", [blank]) for blank in blanks]
    return [(label, "\n".join(text).lstrip("\n")) for label, text in found]


def _render_detail(label: str, text: str) -> str:
    first, *further = text.split("\n")
    if not further:
        return f"  - {label}: {text}"
    if first[:1].isspace() or re.match(_MARKDOWN_BLOCK, first):
        first, further = "", [first, *further]  # a list, table or fence has to start its line
    indent_of_label = re.compile(rf"^\s*(?={_LIKE_A_LABEL})")
    escaped = (indent_of_label.sub(lambda indent: f"{indent[0]}\\", line) for line in further)
    return "\n".join([f"  - {label}: {first}".rstrip(), *(line and _INDENT + line for line in escaped)])


class Turn:
    """A bullet taken apart, so that capture can add to it without undoing a hand edit."""

    def __init__(self, clock: str, request: str) -> None:
        self.clock, self.request = clock, request
        self.edited_head = ""  # kept word for word if a hand edit left it unreadable, or partly private
        self.tools: set[str] = set()
        self.files: list[str] = []
        self.unlisted_files = self.errors = self.added = self.removed = 0
        self.details: list[tuple[str, str]] = []  # the label is "" for a line that gitmem did not write

    @classmethod
    def parse(cls, block: str) -> "Turn":
        head, *lines = block.rstrip("\n").split("\n")
        start = re.match(BULLET, head)
        assert start, "only blocks that pass is_turn are parsed"
        request, separator, tail = head[start.end() :].rstrip().rpartition(" · tools: ")
        turn = cls(start[1], (request if separator else tail).removeprefix('"').removesuffix('"'))
        fields = re.fullmatch(_TAIL + _OUTCOME, tail) if separator else None
        if not fields or "private>" in (start[0] + tail).lower():
            turn.edited_head = head
        if fields:
            turn.tools, turn.files = set(split_list(fields["tools"])), split_list(fields["files"])
            counts = (int(fields[name] or 0) for name in ("more", "errors", "added", "removed"))
            turn.unlisted_files, turn.errors, turn.added, turn.removed = counts
        turn.details = _parse_details(lines)
        return turn

    def texts(self, *labels: str) -> list[str]:
        return [text for label, text in self.details if label in labels]

    @property
    def typed_request(self) -> str:
        """The whole request, with its line breaks."""
        rest = "".join(self.texts("request")).removeprefix("…")
        gap = "" if rest.startswith("\n") else " "
        return self.request.removesuffix("…") + gap + rest if rest else self.request

    @property
    def whole_request(self) -> str:
        """The whole request, on one line."""
        return one_line(self.typed_request)

    @property
    def closing_reply(self) -> str:
        """What the agent said when it had finished. It is empty if the turn was cut short."""
        return "".join(self.texts("reply")[-1:])

    def set_request(self, text: str) -> None:
        """Put the start of the request on the turn's line, and any rest in a detail under it."""
        if len(text) <= HEAD_CHARS and not re.search(rf"(?m)^(?:[ \t]|{_MARKDOWN_BLOCK})", text):
            text = one_line(text)  # a few plain sentences read well so, and Memory Bank shows only this line
        first_line, line_break, further = text.partition("\n")
        head, rest = split_at_word(first_line, HEAD_CHARS)
        rest += line_break + further
        self.request, self.edited_head = head.replace("·", "•"), ""
        self.details = [(label, line) for label, line in self.details if label != "request"]
        if rest:
            self.request += "…"
            self.details.insert(1, ("request", f"…{rest}"))

    @property
    def edited(self) -> list[str]:
        return [item for line in self.texts("edited") for item in split_list(line)]

    def render(self) -> str:
        # Edited files are the last to be cut from the list.
        edited = set(self.edited)
        listed = sorted(sorted(self.files, key=lambda item: item not in edited)[:MAX_FILES])
        more = self.unlisted_files + len(self.files) - len(listed)
        head = (
            f'- {self.clock} — User: "{self.request}" · tools: {",".join(sorted(self.tools)) or NONE}'
            f" · files: {','.join(listed) or NONE}{f' +{more} more' if more else ''}"
            f" · {f'err({self.errors})' if self.errors else 'ok'} · +{self.added}/-{self.removed}"
        )
        lines = [_render_detail(label, text) if label else text for label, text in self.details]
        return "\n".join([self.edited_head or head, *lines]) + "\n"
