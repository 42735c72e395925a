"""Code as the fuzzer knows it: statements that keep their identity through formatters, moves and merges."""

from collections import Counter
from dataclasses import dataclass, field

# What can have become of a statement in a tree. One that was never there has no status.
WRITTEN, RESTORED, DELETED, REVERTED = "written", "restored", "deleted", "reverted"
# It was deleted and came back, and its return was reverted; or two branches that met had each done one of these.
DELETED_AND_REVERTED = "deleted and reverted"
STYLES = ("typed", "black", "prettier")


@dataclass(eq=False)
class Turn:
    chat: str
    number: int
    wrote: list = field(default_factory=list)
    deleted: list = field(default_factory=list)
    styles: dict = field(default_factory=dict)  # as it left what it wrote, and found what it deleted
    deleted_again: set = field(default_factory=set)  # those of them that some commit had lost before
    by_program: set = field(default_factory=set)  # what it wrote or deleted with no command showing that
    passed: set = field(default_factory=set)  # those that it moved others past: a diff may call either moved
    carried: set = field(default_factory=set)  # the statements that it formatted or moved

    def __str__(self):
        return f"{self.chat[:8]}:{self.number}"


@dataclass(eq=False, repr=False)
class Statement:
    """A call, or a function's first line. Changing its words makes a new statement in the same place."""

    head: str
    arguments: tuple
    function: int
    order: float
    author: Turn | None = None  # None is a person
    style: str = "typed"  # as it was written
    touches_up: "Statement | None" = None  # the statement that it replaced, with one value changed
    copies: "Statement | None" = None  # the statement that it was modelled on
    heirs: list = field(default_factory=list)  # the statements that touch it up or copy it

    @property
    def is_wrapped(self):
        return len(self.lines(self.style)) > 1

    def lines(self, style):
        """Return its text, as one of two formatters leaves it or as it was typed."""
        is_first = self.head.startswith("def ")
        indent, end = ("", ":") if is_first else ("    ", ";" if style == "prettier" else "")
        arguments = [each if style == "typed" else each.replace("'", '"') for each in self.arguments]
        line = f"{indent}{self.head}({', '.join(arguments)}){end}"
        if style == "black" and len(line) > 64:
            return [
                f"{indent}{self.head}(",
                *(f"{indent}    {each}," for each in arguments),
                f"{indent}){end}",
            ]
        return [line]


class Tree(dict):
    """A version of the project, as facts that merge one by one. Its keys and their values are:

    ("path", file): the file's name           ("status", statement): WRITTEN, DELETED and so on
    ("place", function): (file, order)        ("style", statement): one of STYLES
    ("committed", turn): True, if the turn ran `git commit`
    """

    def has(self, statement):
        return self.get(("status", statement)) in (WRITTEN, RESTORED)

    def has_lost(self, statement):
        return ("status", statement) in self and not self.has(statement)

    def path_of(self, statement):
        return self["path", self["place", statement.function][0]]

    def statements(self):
        """Return the statements that stand, in the order of their files."""
        standing = [each for kind, each in self if kind == "status" and self.has(each)]
        return sorted(standing, key=lambda each: (self["place", each.function], each.function, each.order))

    def lines(self):
        """Return each file's lines, as (text, statement)."""
        files = {}
        for statement in self.statements():
            lines = files.setdefault(self.path_of(statement), [])
            if lines and lines[-1][1].function != statement.function:
                lines.append(("", None))
            lines += [(text, statement) for text in statement.lines(self["style", statement])]
        return files

    def texts(self):
        return {path: "".join(f"{text}\n" for text, _ in lines) for path, lines in self.lines().items()}

    def changed_since(self, before):
        """Return the statements that came, went, moved or were formatted."""

        def looks(tree, each):
            return tree.has(each) and (tree.path_of(each), tree["place", each.function], tree["style", each])

        both = {*self.statements(), *before.statements()}
        return {each for each in both if looks(self, each) != looks(before, each)}

    def passed_since(self, before):
        """Return the statements that a function of their file has moved past."""
        old, new = (
            {each.function: tree["place", each.function] for each in tree.statements()}
            for tree in (before, self)
        )
        moved = [
            each
            for each in old.keys() & new.keys()
            if old[each] != new[each] and old[each][0] == new[each][0]
        ]
        spans = [sorted((old[each], new[each])) for each in moved]
        return {
            each for each in self.statements() if any(low < new[each.function] < high for low, high in spans)
        }

    def patched(self, before, after):
        """Return this tree with the change from `before` to `after`, as a cherry-pick or a merge makes it."""
        result = Tree(after | self)
        for key, value in after.items():
            kind, subject = key
            deletes_nothing = (
                kind == "status" and before.has(subject) and not (after.has(subject) or self.has(subject))
            )
            is_gone_both_ways = kind == "status" and {value, self.get(key)} == {DELETED, REVERTED}
            if is_gone_both_ways and key not in before:
                result[key] = DELETED_AND_REVERTED
            elif before.get(key) != value and not deletes_nothing:
                result[key] = value
            elif kind in ("status", "committed") and key not in self:
                del result[key]
        return result

    def reverted(self, before, after):
        """Return this tree with the change from `before` to `after` taken back."""
        undone = Tree(after | before)
        for key in [key for key in after if key[0] == "status"]:
            if after.has(key[1]) and not before.has(key[1]):
                undone[key] = REVERTED if before.get(key) in (None, REVERTED) else DELETED_AND_REVERTED
            elif before.has(key[1]) and not after.has(key[1]):
                undone[key] = RESTORED
        return self.patched(after, undone)


NOUNS = """account address amount balance basket batch budget buyer carrier charge coupon credit currency customer
deposit discount invoice ledger margin order parcel payment price quota rebate receipt refund region reserve seller
shipment stock supplier tariff ticket token voucher wallet warehouse weight""".split()  # noqa: SIM905
VERBS = "apply build check compute convert fetch load merge parse record round settle split store".split()  # noqa: SIM905
# These stand in many functions, whoever wrote them.
SHARED = (
    ("raise_for_status", ("response_object",)),
    ("logger.debug", ("'leaving the handler'",)),
    ("return finish_request", ("request_object",)),
)


class Typist:
    """Makes up code from a small vocabulary, so that different authors' lines have words in common."""

    def __init__(self, random, copies):
        self.random, self.copies, self.used = random, copies, Counter()

    def number(self):
        self.used["numbers"] += 1
        return self.used["numbers"]

    def name(self, words=NOUNS):
        return f"{self.random.choice(words)}_{self.random.choice(NOUNS)}"

    def unique(self, name):
        self.used[name] += 1
        return name if self.used[name] == 1 else f"{name}{self.used[name]}"

    def first_line(self):
        return f"def {self.unique(self.name(VERBS))}", ("request_object", self.name())

    def call(self):
        label = f"'{self.random.choice(VERBS)} the {self.random.choice(NOUNS)}'"
        arguments = self.random.sample(("request_object", self.name(), label), self.random.randint(1, 3))
        return f"{self.name()} = {self.name(VERBS)}", (*arguments, str(self.number()))

    def function(self):
        body = [self.call() for _ in range(self.random.randint(2, 7))]
        for shared in self.random.sample(SHARED, self.random.choice((0, 0, 1, 2)) * self.copies):
            body.insert(self.random.randint(1, len(body)), shared)
        return [self.first_line(), *body]

    def with_other_value(self, statement):
        return statement.head, (*statement.arguments[:-1], str(self.number()))
