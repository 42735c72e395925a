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


class Stage(NamedTuple):
    number: str
    title: str
    start: int
    end: int
    done: bool

    @property
    def key(self) -> tuple[str, str]:
        return self.number, self.title


def words_in(title: str) -> list[str]:
    return re.findall(r"[^\W_]+", title.casefold())


def label_in(title: str) -> list[str]:
    """The "stage 2" of "Stage 2: Refunds"."""
    return words_in(found[0]) if (found := _LABEL.match(title)) else []


def name_in(title: str) -> list[str]:
    return words_in(title)[len(label_in(title)) :]


def _stage(outline: Outline, number: str, start: int, end: int) -> Stage:
    headed = start in outline.levels
    boxes = outline.boxes(start, end)
    done = (headed and "✅" in outline.lines[start]) or (bool(boxes) and not any(map(outline.is_open, boxes)))
    return Stage(number, outline.title(start) if headed else f"Stage {number}", start, end, done)


def _marked(outline: Outline) -> list[Stage]:
    marks = {place: found for place, line in enumerate(outline.lines) if (found := _MARKER.match(line))}
    stages = []
    for place, end in pairwise([*marks, len(outline.lines)]):
        if not marks[place][1]:
            first = next((p for p in range(place + 1, end) if outline.lines[p].strip()), place)
            start = first if first in outline.levels else place
            end = min(end, outline.section_end(start)) if start in outline.levels else end
            stages.append(_stage(outline, marks[place][2], start, end))
    return stages


def _headed(outline: Outline) -> list[Stage]:
    series: dict[tuple[str, int], list[Stage]] = defaultdict(list)
    for place, level in outline.levels.items():
        if label := _LABEL.match(outline.title(place)):
            series[label[1].casefold(), level].append(
                _stage(outline, label[2], place, outline.section_end(place))
            )

    def rank(key: tuple[str, int]) -> tuple[int, ...]:
        boxed = any(outline.boxes(stage.start, stage.end) for stage in series[key])
        return key[0] in _STAGE_WORDS, len(series[key]) > 1, boxed, key[0] in _PART_WORDS, -key[1]

    likely = [key for key in series if len(series[key]) > 1 or key[0] in _STAGE_WORDS]
    # A title such as "# Stage 2 of the rollout" is not one of its own stages.
    likely = [key for key in likely if key[1] > 1 or len(series[key]) > 1]
    return series[max(likely, key=rank)] if likely else []


class PlanFile:
    """`path` is relative to the repository."""

    def __init__(self, worktree: Worktree, path: str) -> None:
        self.path = path
        file = TextFile(worktree, str(worktree.root / path))
        if not file.exists:
            raise GitmemError(f"the plan {path} is gone; bring it back, or run `git mem work --abort`")
        if any("\0" in line or "\r" in line for line in file.lines):
            raise GitmemError(f"{path} is not UTF-8 text with LF or CRLF line ends; save it as that")
        self.outline = outline = Outline(file)
        if not any(line.strip() for line in outline.public[outline.body :]):
            raise GitmemError(f"{path} is empty; write down what is to be done")
        self.stages = _marked(outline) or _headed(outline) or [self._whole()]
        first: dict[tuple[str, str], Stage] = {}
        for stage in self.stages:
            if first.setdefault(stage.key, stage) is not stage:
                raise GitmemError(f"{path}:{stage.start + 1}: an earlier stage has this title; change one")

    def find(self, key: tuple[str, str]) -> Stage:
        """A stage may have been renumbered or retitled since its run began."""
        number, title = key
        for found in (
            [stage for stage in self.stages if stage.key == key],
            [stage for stage in self.stages if name_in(stage.title) == name_in(title) != []],
            [stage for stage in self.stages if stage.number == number],
        ):
            if len(found) == 1:
                return found[0]
        raise GitmemError(
            f"{self.path} no longer has {title!r}; bring it back, or run `git mem work --abort`"
        )

    def _whole(self) -> Stage:
        lines = self.outline.public
        start = next(place for place in range(self.outline.body, len(lines)) if lines[place].strip())
        return _stage(self.outline, "1", start, len(lines))

    def text(self, stage: Stage) -> str:
        runs = groupby(self.outline.public[stage.start : stage.end])
        return "\n".join(line if line == HIDDEN else "\n".join(same) for line, same in runs).strip()


def _only(found: list[str], none: str, several: str) -> str:
    if len(found) != 1:
        raise GitmemError(f"{several}; name one of {', '.join(found)}" if found else none)
    return f"{BANK}/{found[0]}"


def find_plan(worktree: Worktree, wanted: str | None) -> str:
    """A path or a name; with neither, the only active plan."""
    if wanted is None:
        resting = set(plans.STATUSES) - set(plans.OPEN_STATUSES)
        active = [plan.path for plan in plans.active_plans(worktree) if plan.status not in resting]
        none = f"there is no active plan; write one in {BANK}/{layout.PLANS}/, or give its path"
        return _only(active, none, "several plans are active")
    for base in (Path.cwd(), worktree.root, worktree.bank):
        if os.path.isfile(base / wanted):
            path = (base / wanted).resolve()
            if not path.is_relative_to(worktree.root) or ".git" in path.relative_to(worktree.root).parts:
                raise GitmemError(f"{wanted} is outside this worktree's files; move it into {BANK}/plans/")
            if path.suffix.lower() not in (".md", ".markdown", ".txt"):
                raise GitmemError(f"{wanted} is not a plan; give a Markdown file")
            return str(path.relative_to(worktree.root))
    names = {path: Path(path).stem.casefold() for path in plans.active_paths(worktree)}
    for spec in files.markdown_stamps(worktree.bank / "specs", "specs/"):
        if spec.endswith("/tasks.md"):
            names[spec] = Path(spec).parent.name.casefold()
    word = wanted.casefold().removesuffix(".md")
    found = [path for path in names if names[path] == word] or [path for path in names if word in names[path]]
    none = f"there is no plan {wanted!r}; give its path, or part of a name in {BANK}/{layout.PLANS}/"
    return _only(sorted(found), none, f"several plans match {wanted!r}")
