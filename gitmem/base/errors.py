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


class DamagedError(GitmemError):
    """A stored file or the index cannot be read."""


class AmbiguousIdError(GitmemError):
    def __init__(self, wanted: str, candidates: list[str]) -> None:
        lines = [f"the id {wanted!r} is ambiguous; it could be:", *candidates[:20]]
        if len(candidates) > 20:
            lines.append(f"and {len(candidates) - 20} more")
        super().__init__("\n  ".join(lines))
