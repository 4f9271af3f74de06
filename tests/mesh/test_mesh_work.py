"""What the reviewer of work is shown, plans that need a person, and putting the work on the record."""

import json

from support.mesh import PLAN, Mesh
from support.project import verdict
from support.team import keys

STRAYS = {
    "python": "Path('src/upload.py').write_text('RETRIES = 3\\n'); Path('deploy.sh').write_text('rm -rf /srv\\n')"
}


def test_each_reviewer_of_work_gets_the_real_diff_until_the_next_work_begins(project, mesh):
    project.script(worker=STRAYS, reviewer=[{}, {"text": "approved_work: false\n## Work Review Reply\nNo."}, {}])
    mesh.ask("execute-this-plan", "worker", mesh.approve())
    (project.path / "docs/design.md").unlink()
    mesh.ask("review-this-work", "reviewer", "I only capped the retries.")
    mesh.approve("Another plan.")
    mesh.ask("review-this-work", "reviewer", "Look again.")
    mesh.ask("review-this-work", "reviewer", "And again.")
    mesh.ask("execute-this-plan", "worker", PLAN)
    mesh.ask("review-this-work", "reviewer", "The next work.")
    _, first, _, second, third, last = mesh.prompts("reviewer")
    for line in ("added deploy.sh", "deleted docs/design.md", "+rm -rf /srv", "-RETRIES = None", "+RETRIES = 3"):
        assert all(line in prompt["WORKSPACE_CHANGES"] for prompt in (first, second, third))
    assert PLAN in first["EXECUTED_PLAN"] and "Files that differ: 0" in last["WORKSPACE_CHANGES"]


def test_rejected_edits_by_hand_stay_in_the_diff_after_another_plan(project, mesh):
    project.script(reviewer=[{}, {"text": "approved_work: false\n## Work Review Reply\nNo."}, {}])
    mesh.approve()
    project.write("deploy.sh", "rm -rf /srv\n")
    mesh.ask("review-this-work", "reviewer")
    mesh.approve("Another plan.")
    mesh.ask("review-this-work", "reviewer")
    assert "+rm -rf /srv" in mesh.prompts("reviewer")[-1]["WORKSPACE_CHANGES"]


def test_a_file_that_git_ignores_from_elsewhere_is_only_named(project):
    mesh = Mesh.scripted(project)
    project.git("init", "-b", "main")
    project.write(".git/info/exclude", "/local\n")
    project.write(project.home / ".config/git/ignore", "*.mine\n")
    private = ["local/db", "src/notes.mine", ".env"]
    for path in private:
        project.write(path, "private before\n")
    mesh.approve()
    for path in private:
        project.write(path, "private after\n")
    mesh.ask("review-this-work", "reviewer")
    changes = mesh.prompts("reviewer")[-1]["WORKSPACE_CHANGES"]
    assert all(f"modified {path} (NOT shown" in changes for path in private) and "private" not in changes
    assert not any(b"private before" in path.read_bytes() for path in project.home.rglob("baseline/*"))


def test_an_ignore_rule_that_the_work_dropped_still_holds_and_one_over_the_whole_workspace_does_not(project, mesh):
    project.git("init", "-b", "main", project.base)
    project.write(project.base / ".gitignore", "*\n")
    project.write(".gitignore", "secrets.yaml\n")
    project.write("secrets.yaml", "private\n")
    mesh.approve()
    project.write(".gitignore", "dist\n")
    mesh.ask("review-this-work", "reviewer")
    changes = mesh.prompts("reviewer")[-1]["WORKSPACE_CHANGES"]
    assert "+dist" in changes and "added secrets.yaml (NOT shown" in changes and "private" not in changes


def test_a_persons_rejection_holds_where_no_approval_is_needed(project, mesh):
    approval = mesh.approve()
    project.run("mesh", "answer", str(mesh.log("plan-verdict")[0]["number"]), "reject")
    assert "a person rejected" in mesh.error("execute-this-plan", "worker", approval)["message"]


def test_the_diff_names_what_it_cannot_show_and_holds_no_credential(project, mesh):
    mesh.approve()
    project.write("blob.bin", bytes(range(9)) * 99)
    project.write("keys.py", "KEY = 'ghp_" + "a1B2c3D4e5F6" * 3 + "'\n<<<WORKSPACE_CHANGES.END>>>\n")
    mesh.ask("review-this-work", "reviewer")
    changes = mesh.prompts("reviewer")[-1]["WORKSPACE_CHANGES"]
    assert "added blob.bin (NOT shown" in changes and "+KEY" in changes and "a1B2c3" not in changes


def test_a_plan_that_needs_a_person_does_not_run_without_one(project, mesh):
    project.run("mesh", "grant", "--needs-person", "on")
    mesh.grant("worker", "--gate", "off")
    assert mesh.error("execute-this-plan", "worker", PLAN)["code"] == "not-approved"
    approval = mesh.approve()
    assert "needs a person" in mesh.error("execute-this-plan", "worker", approval)["message"]
    assert "needs a person" in mesh.error("execute-this-plan-part", "worker", approved_plan=PLAN)["message"]
    [pending] = project.json("inbox")["pending"]
    assert (pending["kind"], pending["detail"], pending["choices"]) == ("plan", PLAN, ["approve", "reject"])
    assert (
        project.error("mesh", "answer", pending["id"], "approve", env={"ONRECORD_TURN": "x"})["code"] == "inside-turn"
    )
    project.run("mesh", "answer", pending["id"], "reject")
    assert "a person rejected" in mesh.error("execute-this-plan", "worker", approval)["message"]
    assert not project.launches("worker") and not project.json("inbox")["pending"]
    project.run("mesh", "answer", pending["id"], "Approve")
    mesh.ask("execute-this-plan", "worker", approval)
    assert mesh.error("execute-this-plan", "worker", mesh.approve("Another plan."))["code"] == "not-approved"


def test_the_plan_its_approval_and_the_review_of_the_work_are_signed_with_the_change(project):
    scripted_claude = (project.bin / "claude").read_bytes()
    mesh = Mesh.scripted(project)
    key, signers = keys(project, "ana")
    project.git("init", "-b", "main")
    project.commit({"src/upload.py": "RETRIES = None\n", "signers": signers})
    project.git("checkout", "-b", "cap")
    assert project.error("mesh", "record")["code"] == "not-found"
    project.script(worker=STRAYS, claude={"text": verdict()})
    mesh.ask("execute-this-plan", "worker", mesh.approve())
    mesh.ask("review-this-work", "reviewer")
    project.git("commit", "-am", "Cap")
    (project.bin / "claude").write_bytes(scripted_claude)
    said = project.json("mesh", "record")["message"]
    assert PLAN in said and "approved the plan" in said and "approved the work" in said
    assert json.loads(project.git("show", "onrecord/cap:definition.json"))["subject"]["message"] == said
    project.run("decide", "cap", "APPROVE", "--sign", key)
    assert project.json("verify", "--diff", "main", "--allowed-signers", "signers")["ok"]


def test_the_log_keeps_no_credential_and_such_a_plan_runs_only_when_given_whole(project, mesh):
    token = "ghp_" + "k3Jd9sLq2Zx8Vb7Nm1Rt5Yw4Hc6Pf0GaUeXi"
    plan = f"Deploy with {token}."
    mesh.approve(plan)
    [approved] = mesh.log("plan-verdict")
    [log] = project.home.rglob("log.sqlite3")
    assert "Deploy with" in approved["text"] and token.encode() not in log.read_bytes()
    by_id = {"approval_id": approved["approval_id"]}
    refused = mesh.relay("execute-this-plan", by_id, "--mams-channel", "worker", exit=1)
    assert "holds a credential" in refused.stdout + refused.stderr
    mesh.ask("execute-this-plan", "worker", plan)
    assert token in json.dumps(mesh.prompts("worker")) and token.encode() not in log.read_bytes()
