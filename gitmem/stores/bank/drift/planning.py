"""Checks of the plans: their lists, their status, and the commits that have overtaken them."""

import posixpath
import re
from collections.abc import Iterator

from gitmem.base import layout
from gitmem.base.layout import BANK
from gitmem.base.text import local_time, parse_time
from gitmem.stores.bank import plans
from gitmem.stores.bank.drift.lines import BankLine, Finding
from gitmem.stores.bank.drift.mentions import paths_in_code
from gitmem.stores.bank.drift.project import Project, in_repository


def _listed(lines: list[BankLine]) -> dict[str, BankLine] | None:
    """Return the plans in a file's active block, by their path below plans/, or None if it has no block."""
    listed: dict[str, BankLine] | None = None
    for line in lines:
        if listed is None and re.search(r"<!--\s*mb-active-plans\s*-->", line.prose):
            listed = {}
        if listed is not None:
            listed |= dict.fromkeys(re.findall(r"\bplans/([\w./-]+\.md)\b", line.text), line)
            if "/mb-active-plans" in line.text or line.text.startswith("## "):
                break
    return listed


def active_plans(project: Project) -> Iterator[Finding]:
    blocks = {name: _listed(project.lines(name)) for name in (layout.STATUS, layout.ROADMAP)}
    for name, other in ((layout.STATUS, layout.ROADMAP), (layout.ROADMAP, layout.STATUS)):
        others = blocks[other]
        for plan, line in (blocks[name] or {}).items():
            if project.has_file(in_repository(f"{plans.DONE}/{posixpath.basename(plan)}")):
                yield line.finding(f"{line.quote(plan)} is in {plans.DONE}/; take it off the active plans")
            elif others is not None and plan not in others:
                yield line.finding(f"{line.quote(plan)} is not active in {other}; list it in both or neither")


def plan_status(project: Project) -> Iterator[Finding]:
    for plan in plans.active_plans(project.worktree):
        if plan.status and plan.status not in plans.STATUSES:
            lines = project.lines(plan.path)
            line = next((line for line in lines if re.match(r"(?i)status\s*:", line.text)), lines[0])
            yield line.finding(f"the status is unknown; use one of {', '.join(plans.STATUSES)}")


def _targets(project: Project, plan: str) -> dict[str, BankLine]:
    """Return the files that a plan names, each with the line that first mentions it."""
    return {
        posixpath.normpath(path): line
        for line in reversed(project.statements(plan))
        for path in paths_in_code(line)
        if not path.startswith(f"{BANK}/") and project.contains(path)
    }


def plan_vs_git(project: Project) -> Iterator[Finding]:
    starts = {
        plan.path: start
        for plan in plans.active_plans(project.worktree)
        if plan.status in plans.OPEN_STATUSES and (start := parse_time(posixpath.basename(plan.path)[:10]))
    }
    if not starts:
        return
    targets = {plan: _targets(project, plan) for plan in starts}
    paths = set(map(in_repository, starts)).union(*targets.values())
    changes = project.engine.last_changes(paths, min(starts.values()))
    for plan, start in starts.items():
        # On the plan's own day, a commit may have come before it.
        written = changes.get(in_repository(plan))
        threshold = min(start + 86400, max(start, written.when + 1)) if written else start + 86400
        for path, line in sorted(targets[plan].items(), key=lambda target: target[1].number):
            change = changes.get(path)
            if change and not change.cut_off and change.when >= threshold:
                yield line.finding(
                    f"the plan is still open, but {line.quote(path)} changed in {change.commit[:8]} on "
                    f"{local_time(change.when, '%Y-%m-%d')}; if the work has shipped, set `status: done`"
                )
