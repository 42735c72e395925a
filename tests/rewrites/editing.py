"""The edits that chats and people make. Each changes a tree in place, or raises Impossible."""

from rewrites.model import DELETED, NOUNS, STYLES, WRITTEN, Statement


class Impossible(Exception):
    """This step cannot be taken from here. Another is drawn instead."""


def pick(random, choices):
    if not (choices := list(choices)):
        raise Impossible
    return random.choice(choices)


def _has_value(statement):
    return statement.arguments[-1].isdecimal()


class Editor:
    """One author's edit of a tree. The author is a Turn, or None for a person."""

    def __init__(self, typist, tree, author):
        self.typist, self.random, self.tree, self.author = typist, typist.random, tree, author
        self.style = self.random.choice(("typed", "typed", *STYLES))
        self.standing = tree.statements()

    def _statement(self, wanted=lambda statement: True):
        """Prefer the latest functions, so that one piece of code goes through many hands."""
        choices = sorted(filter(wanted, self.standing), key=lambda each: each.function)
        return pick(self.random, choices[-self.random.choice((10, 30, 1000)) :])

    def _function(self):
        function = self._statement().function
        return [each for each in self.standing if each.function == function]

    def _file(self):
        return self.tree["place", self._statement().function][0]

    def _new_path(self):
        return f"src/{self.typist.unique(self.random.choice(NOUNS))}.py"

    def _new_place(self):
        if self.standing and self.random.random() < 0.75:
            return self._file(), self.random.random()
        file = self.typist.number()
        self.tree["path", file] = self._new_path()
        return file, self.random.random()

    def _write(self, words, function, order, **origin):
        statement = Statement(*words, function, order, self.author, self.style, **origin)
        self.tree["status", statement], self.tree["style", statement] = WRITTEN, self.style
        for ancestor in origin.values():
            ancestor.heirs.append(statement)

    def _delete(self, statements):
        if len(statements) == len(self.standing):
            raise Impossible
        self.tree.update((("status", each), DELETED) for each in statements)

    def _open_function(self):
        function = self.typist.number()
        self.tree["place", function] = self._new_place()
        return function

    def add_function(self):
        function = self._open_function()
        for order, words in enumerate(self.typist.function()):
            self._write(words, function, order)

    def add_look_alike(self, original=None):
        """Copy a function under another name, and change a value in about half of its lines."""
        if not self.typist.copies:
            raise Impossible
        original, function = original or self._function(), self._open_function()
        self._write(self.typist.first_line(), function, 0)
        for order, each in enumerate(original[1:], 1):
            differs = _has_value(each) and self.random.random() < 0.5
            words = self.typist.with_other_value(each) if differs else (each.head, each.arguments)
            self._write(words, function, order, copies=each)

    def add_lines(self):
        above = self._statement()
        start = above.order + self.random.random() / 2
        for place in range(self.random.randint(1, 4)):
            self._write(self.typist.call(), above.function, start + place / 10_000)

    def change_value(self):
        old = self._statement(_has_value)
        self._delete([old])
        self.style = self.tree["style", old]
        self._write(self.typist.with_other_value(old), old.function, old.order, touches_up=old)

    def rewrite_lines(self):
        for old in self._function()[-self.random.randint(1, 6) :]:
            self._delete([old])
            self._write(self.typist.call(), old.function, old.order)

    def delete_function(self):
        self._delete(self._function())

    def delete_line(self):
        self._delete([self._statement(_has_value)])

    def move_function(self):
        self.tree["place", self._statement().function] = self._new_place()

    def rename_file(self):
        self.tree["path", self._file()] = self._new_path()

    def format(self):
        """Run a formatter over one file, or over all."""
        style, files = self.random.choice(STYLES[1:]), self.random.choice(({self._file()}, None))
        for each in self.standing:
            if not files or self.tree["place", each.function][0] in files:
                self.tree["style", each] = style


EDITS = {
    Editor.add_function: 8,
    Editor.add_look_alike: 2,
    Editor.add_lines: 3,
    Editor.change_value: 2,
    Editor.rewrite_lines: 2,
    Editor.delete_function: 2,
    Editor.delete_line: 1,
    Editor.move_function: 2,
    Editor.rename_file: 1,
    Editor.format: 2,
}
