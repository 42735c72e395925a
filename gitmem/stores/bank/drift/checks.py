"""Running the checks, under Memory Bank's names and in its order."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from gitmem.base import layout
from gitmem.base.errors import GitError, GitmemError
from gitmem.base.layout import BANK
from gitmem.base.sanitize import sanitize
from gitmem.base.text import one_line
from gitmem.base.workspace import Workspace
from gitmem.stores.bank.drift import claims, integrity, mentions, planning
from gitmem.stores.bank.drift.lines import Finding
from gitmem.stores.bank.drift.project import NothingToCheckError, Project, in_repository

OK, SKIP, WARN, CRITICAL = "ok", "skip", "warn", "critical"
Check = Callable[[Project], Iterator[Finding]]

# Each function's name is its name in the output.
CHECKS: tuple[Check, ...] = (
    mentions.path,
    claims.staleness,
    mentions.script_coverage,
    claims.dependency,
    claims.cross_file,
    integrity.index_sync,
    mentions.command,
    integrity.frontmatter,
    claims.research_experiments,
    claims.terminology,
    claims.uncommitted,
    planning.active_plans,
    planning.plan_status,
    planning.plan_vs_git,
    integrity.supersedes,
    integrity.progress_chain,
)


class CheckResult(NamedTuple):
    name: str
    status: str
    findings: tuple[Finding, ...] = ()
    reason: str = ""  # why it was skipped


def _located(error: Exception, project: Project) -> Finding:
    """Turn an error that stopped a check into a finding at the file that the error names."""
    if isinstance(error, OSError):
        message = f"{error.filename} cannot be read ({error.strerror}); check its permissions"
    else:
        message = str(error)
    root = re.escape(str(project.worktree.root))
    if named := re.fullmatch(rf"(?s){root}/(.+?)(?::(\d+))? ((?:is|has|leads|cannot) .*)", message):
        return Finding(named[1], int(named[2] or 1), named[3])
    return Finding(in_repository(layout.CATALOG), 1, message)


def _run(check: Check, project: Project) -> CheckResult:
    name, findings = check.__name__, list[Finding]()
    try:
        findings.extend(check(project))
    except NothingToCheckError as reason:
        return CheckResult(name, SKIP, reason=str(reason))
    except GitError as error:
        return CheckResult(name, SKIP, reason=one_line(sanitize(f"the history cannot be read here: {error}")))
    except (GitmemError, OSError) as error:
        findings.append(_located(error, project))
    while project.unreadable:
        findings.append(_located(project.unreadable.pop(), project))
    failed = CRITICAL if check is integrity.progress_chain else WARN
    safe = (Finding(one_line(sanitize(f.file)), f.line, one_line(sanitize(f.message))) for f in findings)
    return CheckResult(name, failed if findings else OK, tuple(dict.fromkeys(safe)))


def run_checks(workspace: Workspace) -> list[CheckResult]:
    bank = workspace.worktree.bank
    if bank.is_symlink() or not bank.is_dir():
        return [CheckResult("bank", WARN, (Finding(BANK, 1, "there is no such folder; run `git mem init`"),))]
    project = Project(workspace)
    return [_run(check, project) for check in CHECKS]
