//! The demo's first steps: `review`, `fix` and `approve`. The reviewer is scripted, and its test is really run.

use crate::dialogue::history::record::Record;
use std::ops::ControlFlow;

use serde_json::{Value, json};

use super::scratch_repository;
use crate::agents::confine;
use crate::agents::pool::{Ending, Patience, Pool};
use crate::api::{ApproveRequest, DemoStep, FixRequest, ObstacleKind, ReviewRequest, display};
use crate::base::refusal::{Code, Doing, Result};
use crate::base::text::secrets::Scanner;
use crate::base::{json, paths, repository};
use crate::review::{approve, fix, start};
use crate::world::{Command, World, WriteMode};

const SAFE: &str = "# Prints each item's share of a refund.\n[ \"$2\" = 0 ] && echo 0 || echo $(($1 / $2))\n";
const FAULTY: &str = "# Prints each item's share of a refund.\necho $(($1 / $2))\n";
const FIX: &str = "--- a/refund.sh\n+++ b/refund.sh\n@@ -2 +2 @@\n-echo $(($1 / $2))\n+echo $(($2 ? $1 / $2 : 0))\n";
const TEST: &str = "test_empty.sh";

/// Empty where a test could not be confined.
pub fn steps(world: &dyn World, directory: &str) -> Result<Vec<DemoStep>> {
    if confine::check(world, directory, &[]).is_err() {
        return Ok(Vec::new());
    }
    let repository = repository::open(world, directory)?;
    let base = commit(world, directory, None, "Share a refund among its items", SAFE)?;
    commit(world, directory, Some(&base), "Simplify the refund", FAULTY)?;
    let protocol = paths::join(&repository.common, "scripted.json");
    world.put(&protocol, json::pretty(&definition(world)?).as_bytes(), WriteMode::Create)?;
    let find = |name: &str| Record::named(world, &repository, name);
    let step = |title: &str, command: &str, result: String| DemoStep {
        title: title.into(),
        command: format!("onrecord {command}"),
        result,
        refusal: None,
    };

    let request =
        ReviewRequest::default().diff(base).name("refunds".to_owned()).prove(true).definition(protocol.clone());
    let findings = start::review_in(world, &repository, &request)?
        .record
        .map(|record| record.summary.findings)
        .unwrap_or_default();
    let proved = findings.first().and_then(|finding| Some((&finding.title, finding.proof.as_ref()?)));
    let (title, proof) = proved.ok_or_else(|| Code::Internal.refuse("the demo's reviewer gave no test"))?;
    let found = format!("\"{title}\" is {}: {}", proof.result, proof.reason);
    let mut steps =
        vec![step("A scripted reviewer finds a fault, and its test is run, confined", "review --prove", found)];

    let fixes = fix::fix_record(&repository, find("refunds")?, &FixRequest::default().definition(protocol))?;
    let outcomes = Vec::from_iter(fixes.findings.iter().map(|one| format!("{} is {}", one.id, display::fixed(one))));
    let fixed = format!("{}; the next review: {}", outcomes.join(", "), fixes.record.assessment.words);
    steps.push(step("The fix is committed with its test, and reviewed", "fix", fixed));

    if let Some(key) = make_key(world, &repository.common) {
        let request = ApproveRequest::default().sign(key).despite([ObstacleKind::NoRealAnswer]);
        let approval = approve::approve_record(&find(&fixes.record.status.dialogue)?, &request)?;
        let signed =
            "signed with a key that was made for this demo; with real reviewers, onrecord verify now lets it merge";
        let result = approval.obstacles.first().map_or(signed.into(), |obstacle| obstacle.message.clone());
        steps.push(step("A person approves", "approve", result));
    }
    Ok(steps)
}

fn commit(world: &dyn World, git: &str, parent: Option<&str>, message: &str, script: &str) -> Result<String> {
    let scanner = Scanner::new(world, []);
    let files = [scanner.pass_file("refund.sh", script)?];
    let message = scanner.pass("the commit's message", format!("{message}\n"))?;
    let commit = world.commit_passed(git, parent, &files, &str::to_owned, &message, true).doing("commit")?;
    world.forward(git, &commit).doing("check the commit out").map(|()| commit)
}

fn definition(world: &dyn World) -> Result<Value> {
    let proof = json!({ "files": { TEST: "sh refund.sh 100 0\n" }, "run": format!("sh {TEST}"), "fix": FIX });
    let finding = json!({ "severity": "critical", "title": "A refund of zero items divides by zero", "file": "refund.sh", "line": 2, "proof": proof });
    let block = json!({ "verdict": "changes", "findings": [finding] }).to_string();
    let command = |name, words: &[&str]| {
        let literal = scratch_repository::fake(world, name)?.into_iter().chain(words.iter().map(|word| (*word).into()));
        Ok::<_, crate::Refusal>(Vec::from_iter(literal.map(|word| word.replace('{', "{{").replace('}', "}}"))))
    };
    let worker = [
        command("worker", &["--block", &block, "--unless-there-is", TEST, "--turn-output"])?,
        vec!["{turn_file}".into()],
    ]
    .concat();
    let settings = json!({ "argv": worker, "identity_verifier_argv": command("verifier", &[])? });
    Ok(json!({
        "actors": [{ "actor_id": "tester", "transport": "command", "expected_provider": "fake-provider", "expected_model": "fake-model", "settings": settings }],
        "schedule": [{ "actor_id": "tester", "verdict": true }],
    }))
}

/// `None` if `ssh-keygen` is not installed.
fn make_key(world: &dyn World, folder: &str) -> Option<String> {
    let key = paths::join(folder, "demo-key");
    let argv = ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "demo", "-f", &key].map(String::from).into();
    let command = Command { argv, directory: folder.into(), ..Command::default() };
    let pool = Pool::new(world);
    let ending =
        pool.finish(pool.run(&command, &[], Patience::of(10_000), &mut |_, _: &[u8]| ControlFlow::Continue(())));
    (ending == Ok(Ending::Exited(0))).then_some(key)
}
