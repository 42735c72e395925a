"""Finding a plan, and the stages in it."""

import os
import re
from collections import defaultdict
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple

from gitmem.base import files, layout
from gitmem.base.errors import GitmemError
from gitmem.base.layout import BANK
from gitmem.base.workspace import Worktree
from gitmem.features.pipeline.outline import HIDDEN, Outline
from gitmem.stores.bank import plans
from gitmem.stores.bank.textfile import TextFile

_MARKER = re.compile(r"\s*<!--\s*(/?)mb-(?:stage|task):\s*([\w.]+)\s*-->")
_LABEL = re.compile(r"[\W_]*([^\W\d_]*)[\s#№]*(\d{1,3}(?:\.\d+)*[a-z]?)(?!\d|-\d)")
# Any word before a number can name stages. These win where a plan numbers other things too.
_STAGE_WORDS = ("stage", "этап", "etapa", "étape", "阶段", "第")
_PART_WORDS = ("task", "step", "phase", "задача", "шаг", "фаза", "tarea", "paso", "fase")
_PLANS = f"{BANK}/{layout.PLANS}/"
_BRING_IT_BACK = "bring it back, or run `git mem work --abort`"


class StageKey(NamedTuple):
    number: str
    title: str


class Stage(NamedTuple):
    number: str
    title: str
    start: int  # the index of its first line in the plan
    end: int  # the index after its last line
    done: bool

    @property
    def key(self) -> StageKey:
        return StageKey(self.number, self.title)


def words_in(title: str) -> list[str]:
    return re.findall(r"[^\W_]+", title.casefold())


def label_in(title: str) -> list[str]:
    """Return the words that number a title: ["stage", "2"] for "Stage 2: Refunds"."""
    return words_in(found[0]) if (found := _LABEL.match(title)) else []


def name_in(title: str) -> list[str]:
    return words_in(title)[len(label_in(title)) :]


def _stage(outline: Outline, number: str, start: int, end: int) -> Stage:
    headed = start in outline.levels
    boxes = outline.boxes(start, end)
    done = (headed and "✅" in outline.lines[start]) or (bool(boxes) and not any(map(outline.is_open, boxes)))
    return Stage(number, outline.title(start) if headed else f"Stage {number}", start, end, done)


def _stages_by_marker(outline: Outline) -> list[Stage]:
    marks = {row: found for row, line in enumerate(outline.lines) if (found := _MARKER.match(line))}
    stages = []
    for row, end in pairwise([*marks, len(outline.lines)]):
        if not marks[row][1]:
            first = next((n for n in range(row + 1, end) if outline.lines[n].strip()), row)
            start = first if first in outline.levels else row
            end = min(end, outline.section_end(start)) if start in outline.levels else end
            stages.append(_stage(outline, marks[row][2], start, end))
    return stages


def _stages_by_heading(outline: Outline) -> list[Stage]:
    series: dict[tuple[str, int], list[Stage]] = defaultdict(list)
    for row, level in outline.levels.items():
        if label := _LABEL.match(outline.title(row)):
            stage = _stage(outline, label[2], row, outline.section_end(row))
            series[label[1].casefold(), level].append(stage)

    ranks = {}
    for (word, level), stages in series.items():
        several, boxed = len(stages) > 1, any(outline.boxes(stage.start, stage.end) for stage in stages)
        # A title such as "# Stage 2 of the rollout" is not one of its own stages.
        if several or (word in _STAGE_WORDS and level > 1):
            ranks[word, level] = (word in _STAGE_WORDS, several, boxed, word in _PART_WORDS, -level)
    return series[max(ranks, key=lambda key: ranks[key])] if ranks else []


class PlanFile:
    """A plan and its stages. `path` is relative to the worktree's root."""

    def __init__(self, worktree: Worktree, path: str) -> None:
        self.path = path
        file = TextFile(worktree, str(worktree.root / path))
        if not file.exists:
            raise GitmemError(f"the plan {path} is gone; {_BRING_IT_BACK}")
        if any("\r" in line for line in file.lines):
            raise GitmemError(f"{path} is not UTF-8 text with LF or CRLF line ends; save it as that")
        self.outline = outline = Outline(file)
        if not any(line.strip() for line in outline.public[outline.body :]):
            raise GitmemError(f"{path} is empty; write down what is to be done")
        self.stages = _stages_by_marker(outline) or _stages_by_heading(outline) or [self._as_one_stage()]
        first: dict[StageKey, Stage] = {}
        for stage in self.stages:
            if first.setdefault(stage.key, stage) is not stage:
                raise GitmemError(f"{path}:{stage.start + 1}: an earlier stage has this title; change one")

    def find(self, key: StageKey) -> Stage:
        """Return the stage with this key, even if it was renumbered or retitled since the run began."""
        for found in (
            [stage for stage in self.stages if stage.key == key],
            [stage for stage in self.stages if name_in(stage.title) == name_in(key.title) != []],
            [stage for stage in self.stages if stage.number == key.number],
        ):
            if len(found) == 1:
                return found[0]
        raise GitmemError(f"{self.path} no longer has {key.title!r}; {_BRING_IT_BACK}")

    def _as_one_stage(self) -> Stage:
        lines = self.outline.public
        start = next(row for row in range(self.outline.body, len(lines)) if lines[row].strip())
        return _stage(self.outline, "1", start, len(lines))

    def text(self, stage: Stage) -> str:
        runs = groupby(self.outline.public[stage.start : stage.end])
        return "\n".join(line if line == HIDDEN else "\n".join(same) for line, same in runs).strip()


def _only_match(found: list[str], none: str, several: str) -> str:
    if len(found) != 1:
        raise GitmemError(f"{several}; name one of {', '.join(found)}" if found else none)
    return f"{BANK}/{found[0]}"


def find_plan(worktree: Worktree, wanted: str | None) -> str:
    """Return the path of the plan that `wanted` names, or of the only active plan if it is None."""
    if wanted is None:
        resting = set(plans.STATUSES) - set(plans.OPEN_STATUSES)
        active = [plan.path for plan in plans.active_plans(worktree) if plan.status not in resting]
        none = f"there is no active plan; write one in {_PLANS}, or give its path"
        return _only_match(active, none, "several plans are active")
    for base in (Path.cwd(), worktree.root, worktree.bank):
        if os.path.isfile(base / wanted):
            path = (base / wanted).resolve()
            if not path.is_relative_to(worktree.root) or ".git" in path.relative_to(worktree.root).parts:
                raise GitmemError(f"{wanted} is outside this worktree's files; move it into {_PLANS}")
            if path.suffix.lower() not in (".md", ".markdown", ".txt"):
                raise GitmemError(f"{wanted} is not a plan; give a Markdown file")
            return str(path.relative_to(worktree.root))
    names = {path: Path(path).stem.casefold() for path in plans.active_paths(worktree)}
    for spec in files.markdown_stamps(worktree.bank / layout.SPECS, f"{layout.SPECS}/"):
        if spec.endswith("/tasks.md"):
            names[spec] = Path(spec).parent.name.casefold()
    word = wanted.casefold().removesuffix(".md")
    found = [path for path in names if names[path] == word] or [path for path in names if word in names[path]]
    none = f"there is no plan {wanted!r}; give its path, or part of a name in {_PLANS}"
    return _only_match(sorted(found), none, f"several plans match {wanted!r}")
