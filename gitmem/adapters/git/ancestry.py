"""Telling which commits contain which, for many commits, without starting git for each."""

from collections.abc import Collection
from functools import cached_property

from gitmem.adapters.git.history import History

_ASKED_OF_GIT = 20  # so many questions cost less than reading the history does
_MOST_COMMITS = 100_000


class Ancestry:
    """The history under some commits."""

    def __init__(self, history: History, tips: Collection[str]) -> None:
        self._history, self._tips, self._asked = history, tips, 0

    @cached_property
    def _graph(self) -> tuple[dict[str, int], list[list[int]]]:
        """Each commit's number, which is lower than those of its parents, and the parents of each number."""
        parents = self._history.parents(self._tips, _MOST_COMMITS)
        numbers = {name: number for number, name in enumerate(parents)}
        return numbers, [[numbers[name] for name in names if name in numbers] for names in parents.values()]

    def among(self, commits: Collection[str], tip: str) -> set[str]:
        """Return those of the commits that `tip` contains."""
        if not commits:
            return set()
        self._asked += 1
        if self._asked <= _ASKED_OF_GIT or not all(name in self._graph[0] for name in (tip, *commits)):
            return self._history.ancestors_among(commits, tip)
        numbers, parents = self._graph
        oldest = max(numbers[name] for name in commits)
        reached, waiting = {numbers[tip]}, [numbers[tip]]
        while waiting:
            for parent in parents[waiting.pop()]:
                if parent <= oldest and parent not in reached:
                    reached.add(parent)
                    waiting.append(parent)
        return {name for name in commits if numbers[name] in reached}
