"""`git mem work`: workflows, plans, the order of steps and the closing of a stage."""

import json
import random
import time

import pytest

from gitmem.base.errors import GitmemError
from gitmem.base.workspace import Worktree
from gitmem.features.pipeline import machine
from gitmem.features.pipeline.stages import PlanFile
from gitmem.features.pipeline.ticking import tick_checklist, tick_plan
from gitmem.features.pipeline.workflows import AT_THE_CAP, STEPS, Workflow, Workflows

PATH = ".memory-bank/plans/2026-01-05_checkout.md"
PIPELINE, CHECKLIST, PROGRESS = (
    f".memory-bank/{name}" for name in ("pipeline.yaml", "checklist.md", "progress.md")
)
PLAN = """\
---
status: in_progress
---
# Checkout

<!-- mb-stage:1 -->
### Stage 1: Cart
- [ ] Totals add up <private>margin is zanzibar</private>

<!-- mb-stage:2 -->
### Stage 2: Refunds
- ⬜ Money goes back

## Risks
- [ ] Ask the bank
"""


@pytest.fixture
def planned(repo):
    repo.commit({PATH: PLAN}, "Plan")
    return repo


def walk(repo, *results):
    return [repo.json("work", "--result", result)["step"] for result in results]


def subjects(repo, count):
    return repo.git("log", f"-{count}", "--format=%s").splitlines()


def quick(repo, extra=""):
    """A default workflow of one step."""
    repo.commit({PIPELINE: f"workflows:\n  execution:\n    steps: [verify, done]\n{extra}"}, "Pipeline")
    repo.mem("work")


def test_a_governed_plan_with_a_failed_review(planned):
    repo = planned
    repo.commit(
        {
            PIPELINE: "workflows:\n  governed-execution:\n    steps: [implement, verify, review, judge, fix, done]\n"
        }
    )
    first = repo.mem("work", "checkout", "--workflow", "governed")
    assert (
        "step: implement" in first and "> - [ ] Totals add up [PRIVATE]" in first and "Refunds" not in first
    )
    assert repo.mem("work") == first
    repo.commit({"cart.py": "1\n"}, "Add the cart")
    assert walk(repo, "pass", "pass") == ["verify", "review"]
    fix = repo.mem("work", "--result", "fail", "-m", "Rounds down <private>quagga</private>")
    assert "step: fix · fix cycle 1 of 2" in fix and "review: fail — Rounds down [PRIVATE]" in fix
    assert walk(repo, "pass", "pass", "pass") == ["verify", "review", "judge"] and repo.read(PATH) == PLAN
    closed = repo.json("work", "--result", "pass")
    assert (closed["stage"], closed["step"], closed["cycle"], closed["results"]) == (2, "implement", 0, [])
    assert closed["commit"] == repo.git("rev-parse", "HEAD").strip() and repo.is_clean()
    assert subjects(repo, 2) == ["chore(mb): close Stage 1: Cart", "Add the cart"]
    assert repo.read(PATH) == PLAN.replace("[ ] Totals", "[x] Totals")
    assert "Rounds down" in repo.read(PROGRESS) and repo.places_holding("quagga") == []
    repo.mem("work", "--abort")
    assert "· execution\nStage 2 of 2" in repo.mem("work")
    assert walk(repo, "pass", "fail", "pass") == ["verify", "verify", None]
    assert repo.read(PATH) == PLAN.replace("[ ] T", "[x] T").replace("⬜", "✅").replace(
        "in_progress", "done"
    )
    assert "Finished" in repo.mem("work", "--status") and "no active plan" in repo.refusal("work")


def test_out_of_cycles_it_stops_until_retried(planned):
    planned.write(
        {
            PIPELINE: "workflows:\n  governed-execution:\n    loop: {max_cycles: 0, on_max_cycles: continue_with_warning}\n"
        }
    )
    planned.mem("work", "--workflow", "strict")
    planned.write({PIPELINE: "workflows:\n  governed-execution:\n    steps: [implement, done]\n"})
    walk(planned, "pass", "pass")
    assert "no fix cycle left" in planned.run("git", "mem", "work", "--result", "fail").stderr
    for arguments in (["--result", "fail"], ["--result", "pass"], []):
        assert "--retry" in planned.refusal("work", *arguments)
    assert planned.json("work", "--status")["state"] == "stopped" and planned.read(PATH) == PLAN
    assert planned.json("work", "--retry")["step"] == "fix"


def test_done_waits_for_the_code_and_for_a_rejecting_hook_and_doubles_nothing(planned):
    quick(planned)
    planned.write({"cart.py": "1\n"})
    assert "cart.py" in planned.refusal("work", "--result", "pass") and planned.read(PATH) == PLAN
    assert "no step is waiting" in planned.refusal("work", "--result", "pass")
    planned.commit(message="Add the cart")
    hook = planned.root / ".git/hooks/commit-msg"
    hook.write_text("#!/bin/sh\necho no Fridays >&2; exit 1\n")
    hook.chmod(0o755)
    assert "no Fridays" in planned.refusal("work")
    hook.unlink()
    assert "Stage 2 of 2" in planned.mem("work") and planned.is_clean()
    assert subjects(planned, 2) == ["chore(mb): close Stage 1: Cart", "Add the cart"]
    assert planned.read(PROGRESS).count("Stage 1: Cart") == 1


def test_a_detached_head_warns_and_goes_on_unless_a_rebase_detached_it(planned):
    quick(planned)
    planned.git("rebase", "-q", "--exec", "false", "HEAD~", code=1)
    assert "a rebase is in progress" in planned.refusal("work", "--result", "pass") and planned.is_clean()
    planned.git("rebase", "--quit")
    done = planned.run("git", "mem", "work")
    assert (
        "detached" in done.stderr and "Stage 2 of 2" in done.stdout and subjects(planned, 1) == ["Pipeline"]
    )


def test_consolidation_is_in_the_stage_commit(planned):
    for day in (90, 91):
        chat = planned.chat(when=time.time() - day * 86400)
        chat.user("Tune the payment webhook retries").write("retry.py", f"{day}\n").reply(
            "Webhook tuned."
        ).stop().end()
    planned.mem("flush")
    planned.commit(message="Retries")
    quick(planned, "    consolidate: true\n")
    walk(planned, "pass")
    assert "_consolidated-" in planned.git("show", "--name-only") and planned.is_clean()


@pytest.mark.parametrize("engine", ["pygit2", "git"])
@pytest.mark.parametrize("tracked", [True, False])
def test_a_plan_outside_the_bank_does_not_stop_at_its_own_tick(repo, tracked, engine):
    repo.git("config", "core.fileMode", str(engine == "pygit2"))
    repo.commit({PIPELINE: "workflows: {execution: {steps: [verify, done]}}"})
    (repo.commit if tracked else repo.write)({"docs/plan.md": "## Stage 1: Tidy\n## Stage 2: Ship\n"})
    assert repo.json("work", "plan.md", cwd=repo.root / "docs")["plan"] == "docs/plan.md"
    assert "Committed" in repo.mem("work", "--result", "pass")
    repo.write({"code.py": "unfinished\n"})
    assert "(code.py)" in repo.refusal("work", "--result", "pass")
    repo.commit({"code.py": "finished\n"})
    assert "Finished" in repo.mem("work") and repo.read("docs/plan.md").count("✅") == 2
    assert repo.git("status", "--porcelain", "-uall") == ("" if tracked else "?? docs/plan.md\n")


def test_the_checklist_can_be_the_plan(repo):
    repo.commit({PIPELINE: "workflows: {execution: {steps: [verify, done]}}"})
    repo.commit(
        {".memory-bank/checklist.md": "## Stage 1: Cart\n- [ ] Totals\n\n## Stage 2: Refunds\n- [ ] Money\n"}
    )
    repo.mem("work", ".memory-bank/checklist.md")
    assert "Committed" in repo.mem("work", "--result", "pass")
    assert "- [x] Totals\n" in (text := repo.read(".memory-bank/checklist.md")) and "- [ ] Money" in text


def test_each_worktree_has_its_own_run_which_survives_edits_of_the_plan(planned):
    other = planned.worktree("other")
    assert planned.json("work", "plans/2026-01-05_checkout.md", "--status")["step"] == "implement"
    assert "no run is in progress" in planned.refusal("work", "--result", "pass")
    planned.mem("work")
    assert other.json("work", "--status")["state"] == "idle"
    assert "is in progress here" in planned.refusal("work", "--workflow", "governed")
    planned.write({PATH: "## Stage 1: Prices\n## Stage 2: Cart\n- [x] ticked by the agent\n"})
    moved = planned.json("work", "--result", "pass")
    assert (moved["title"], moved["step"]) == ("Stage 2: Cart", "verify")
    saved = planned.state / "work.json"
    for text, cause in ((json.dumps({"version": 2}), "another version"), ("[", "damaged")):
        saved.write_text(text)
        assert cause in planned.refusal("work")
    assert planned.json("work", "--abort")["state"] == "idle" and not saved.exists()


def test_refusals(planned):
    planned.write({".memory-bank/plans/checkout-2.md": "Later\n", "../outside.md": "# No\n"})
    (planned.root / "link.md").symlink_to("../outside.md")
    for arguments, cause, code in (
        ([], "several plans are active", 1),
        (["check"], "several plans match", 1),
        (["nothing"], "there is no plan", 1),
        (["link.md"], "outside this worktree", 1),
        (["--workflow", "nope"], "choose from execution, governed,", 2),
        (["-m", "text"], "goes with --result", 2),
    ):
        assert cause in planned.refusal("work", *arguments, code=code)
    assert "--ephemeral" in planned.refusal("--ephemeral", "work", PATH)
    planned.write({PIPELINE: "workflows:\n  execution: {steps: [verfy]}\n"})
    assert "pipeline.yaml:2: workflows.execution.steps has 'verfy'" in planned.refusal("work", PATH)


def test_a_complete_memory_bank_file(planned):
    text = """\
version: 1
roles: {developer: {agent: coder}}
workflow: {default: everything, aliases: {everything: full, unused: absent}}
shared: &shared {entrypoint: freeform_or_topic, interactive: true, run: touch ran}
workflows:
  full:
    <<: *shared
    steps: [discuss, plan, verify]
    loop: {after: judge, until: judge_go, approval_required: false}
    instructions: {plan: Keep it small.}
stage_pipeline: [{step: implement, tdd: true}]
review: {enabled: true, max_cycles: 3}
judge: {enabled: false}
budget: {default_limit: null}
"""
    planned.write({PIPELINE: "\ufeff" + text.replace("\n", "\r\n")})
    assert planned.json("work")["steps"] == ["discuss", "plan", "verify", "review"]
    assert "Keep it small." in planned.mem("work", "--result", "pass")
    assert walk(planned, *["pass"] * 5) == ["verify", "review", "verify", "review", None]
    assert planned.read(PATH) == PLAN and not (planned.root / "ran").exists()


def test_a_mistake_in_pipeline_yaml_gives_its_line_and_cause(tree):
    flow = "workflows:\n  execution:\n    "
    bomb = "a0: &a0 {x: 1}\n" + "".join(f"a{n + 1}: &a{n + 1} {{<<: [{f'*a{n},' * 9}]}}\n" for n in range(30))
    for text, line, cause in (
        (flow + "steps:\n    - implement\n    - verfy", 5, "'verfy', which is not one of"),
        (flow + "steps: [done, verify]", 3, "verify after done"),
        (flow + "steps: verify", 3, "must be a list"),
        (flow + "loop: {max_cycle: 3}", 3, "did you mean max_cycles?"),
        (flow + "loop: {max_cycles: -1}", 3, "whole number"),
        (flow + "steps: [verify]\n    steps: [implement]", 4, "steps is given twice"),
        ("workflows:\n  mine: {description: x}", 2, "needs steps"),
        ("workflow:\n  default: absent", 2, "'absent'"),
        ("workflows:\n\tmine: 1", 2, "cannot start any token"),
        ("\nx: !!python/object/apply:os.getcwd []", 2, "is not allowed"),
        ("x: 1\ny: \0", 2, "control character"),
        ("x: " + "[" * 5000, 1, "nested"),
        ("x: &x [*x]", 1, "its own anchor"),
        (bomb, 5, "aliases repeat"),
        ("#" * 300_000, 1, "256 KB"),
    ):
        (tree.root / PIPELINE).write_text(text)
        with pytest.raises(GitmemError) as raised:
            Workflows(tree).choose(None)
        said = str(raised.value)
        assert f"pipeline.yaml:{line}: " in said and cause in said, said


@pytest.fixture
def tree(tmp_path):
    worktree = Worktree(".", tmp_path.resolve(), tmp_path / ".git")
    (worktree.root / PATH).parent.mkdir(parents=True)
    return worktree


@pytest.mark.parametrize(
    ("text", "titles"),
    [
        (
            "# P\n## Option 1\n## Option 2\n## Stage 1: A\n### Stage 1.1\n## **Stage 2** B",
            ["Stage 1: A", "**Stage 2** B"],
        ),
        ("## ⬜ Этап 1. А\n## Этап 2. Б ✅\n", ["Этап 1. А"]),
        ("## 第1阶段 甲\n- [ ] x\n## 第2阶段 乙\n", ["第1阶段 甲", "第2阶段 乙"]),
        ("## Vaihe 1\n* [X] x\n## Vaihe 2\n1. [ ] y\n", ["Vaihe 2"]),
        ("<!-- mb-task:1 -->\nA\n<!-- /mb-task:1 -->\n<!-- mb-task:2 -->\n\n## B\n", ["Stage 1", "B"]),
        ("# P\n```\n## Stage 1\n- [ ] x\n```\n<private>\n## Stage 2\n</private>\n", ["P"]),
        ("# Log\n## 2026-01-05\n## 2026-01-06\n", ["Log"]),
        ("## Stage 1 <private>x\ny</private>\n## Stage 2\n", ["Stage 1 [PRIVATE]", "Stage 2"]),
        ("Just do it", ["Stage 1"]),
    ],
)
def test_open_stages_are_found_and_ticked_one_at_a_time(tree, text, titles):
    file = tree.root / PATH
    file.write_text("\ufeff" + text.replace("\n", "\r\n"))
    for place in range(len(titles)):
        waiting = [stage for stage in PlanFile(tree, PATH).stages if not stage.done]
        assert [stage.title for stage in waiting] == titles[place:] and "status: done" not in file.read_text()
        for _ in range(2):
            tick_plan(plan := PlanFile(tree, PATH), plan.find(waiting[0].key))
    written = file.read_bytes().decode()
    assert all(stage.done for stage in PlanFile(tree, PATH).stages) and written.count("status: done") == 1
    assert written.startswith("\ufeff---") and ("\n" not in text or "\n" not in written.replace("\r\n", ""))


@pytest.mark.parametrize(
    "marked",
    [
        "<!-- mb-plan:other.md -->\n## Other\n- ⬜ Stage 1 — Cart\n<!-- mb-plan:2026-01-05_checkout.md -->\n## Checkout — #/2\n- @ Stage 1 — A cart\n- ⬜ Stage 12 — Refunds\n",
        "## Stage 1: Cart\n- @ One\n- @ Two\n## Stage 2: Refunds\n- ⬜ Cart\n",
        "- ⬜ Cart icons\n- @ Cart\n",
        "## Web\n- ⬜ Cart\n## App\n- ⬜ Cart\n",
    ],
)
def test_only_the_stages_own_checklist_items_are_ticked(tree, marked):
    (tree.root / PATH).write_text(PLAN)
    (tree.root / CHECKLIST).write_text(marked.replace("@", "⬜").replace("#/", "0/"))
    tick_checklist(tree, plan := PlanFile(tree, PATH), plan.stages[0])
    assert (tree.root / CHECKLIST).read_text() == marked.replace("@", "✅").replace("#/", "1/")


def test_no_workflow_or_results_lead_past_a_failed_verify_or_judge():
    rng, closed_after_failure = random.Random(4), 0
    for _ in range(3000):
        steps = [step for step in STEPS if rng.random() < 0.75]
        workflow = Workflow("w", steps, rng.choice(STEPS), rng.randrange(4), rng.choice(AT_THE_CAP))
        at, latest, fixes = machine.Position(machine.first_from(workflow, 0)), {}, 0
        failed = False
        while at.step not in ("done", machine.END):
            assert at.step in steps and (at.step != "fix" or failed)
            if at.stopped:
                assert machine.advance(workflow, at, True) == at
                at, fixes = machine.retry(at), 0
            latest[at.step] = passed = rng.random() < 0.7
            failed |= not passed and at.step in ("verify", "review", "judge")
            fixes += at.step == "fix" and passed
            assert fixes <= max(workflow.max_cycles, 1)
            at = machine.advance(workflow, at, passed)
        lenient = {"review"} if workflow.on_max_cycles != "stop_for_human" else set()
        assert all(latest[step] for step in set(steps) - {"fix", "done"} - lenient), (workflow, latest)
        closed_after_failure += failed
    assert closed_after_failure > 500
