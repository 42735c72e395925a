"""A *clue* is what memory holds about a tool call. `search.py` finds it, and `notes.py` words it."""

from gitmem.base.fast_start import TYPE_CHECKING

if TYPE_CHECKING:
    from gitmem.stores.index.actions.authors import PastEdit
    from gitmem.stores.index.actions.pitfalls import Pitfall


class Kind:
    """The kinds of clue. Each value starts its row in a note."""

    REVERTED, UNMERGED, REASON = "Reverted", "Unmerged", "Reason"  # at a read
    OVERWRITTEN, BROUGHT_BACK = "Overwritten", "Brought back"  # at an edit
    SOLVED = "Solved before"  # at a failed command


class Clue:
    """`key` and `turn` name the turn that it comes from."""

    def __init__(self, kind: str, key: str, turn: int, cited: str, stands_for: str) -> None:
        self.kind, self.key, self.turn = kind, key, turn
        self.label = f"{kind}: {cited} "  # starts its row, and goes into the record of what a chat was given
        self.said_by = f"{kind}: {stands_for}"  # any row that starts so makes this one needless


class FileClue(Clue):
    def __init__(self, kind: str, edit: "PastEdit", path: str, lines: list[str], reason: str = "") -> None:
        cited = f"{edit.session}:{edit.turn}"
        # Another turn of the same chat is news only if it has a reason of its own.
        super().__init__(kind, edit.key, edit.turn, cited, f"{cited} " if reason else edit.session)
        self.edit, self.path, self.lines, self.reason = edit, path, lines, reason
        self.worktree = ""  # for unmerged work: the root of the worktree that has it
        self.is_author_known = False  # for an overwrite: the chat has been given the other chat's id
        self.keeps_words = False  # for an overwrite: it only ticked, rewrapped or extended a document


class ErrorClue(Clue):
    def __init__(self, pitfall: "Pitfall") -> None:
        super().__init__(Kind.SOLVED, pitfall.example.key, pitfall.example.turn, pitfall.id, pitfall.id)
        self.pitfall = pitfall
