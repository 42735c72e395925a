"""Expected failures. Each message names the cause and the way out; a front end prints it as it is."""


class GitmemError(Exception):
    exit_code = 1


class UsageError(GitmemError):
    exit_code = 2


class UnknownIdError(GitmemError):
    exit_code = 3


class NotARepositoryError(GitmemError):
    pass


class GitError(GitmemError):
    pass


class ModelError(GitmemError):
    """A model call gave no usable answer."""


class BusyError(GitmemError):
    """Another process holds a lock or the index."""


class ChangedError(BusyError):
    """Someone saved a file between gitmem's reading and its writing."""

    def __init__(self, path: object) -> None:
        super().__init__(
            f"{path} changed just as gitmem was about to write it, so nothing was written; try again"
        )


class DamagedError(GitmemError):
    """A stored file or the index cannot be read."""


class EncodingError(GitmemError):
    """A file that people edit is not UTF-8 text."""

    def __init__(self, path: object, line: int, found: str) -> None:
        self.path, self.problem = str(path), f"not UTF-8 text (it has {found}); save it as UTF-8"
        super().__init__(f"{path}:{line}: the file is {self.problem}")


class AmbiguousIdError(GitmemError):
    def __init__(self, wanted: str, candidates: list[str]) -> None:
        lines = [f"the id {wanted!r} is ambiguous; it could be:", *candidates[:20]]
        if len(candidates) > 20:
            lines.append(f"and {len(candidates) - 20} more")
        super().__init__("\n  ".join(lines))
