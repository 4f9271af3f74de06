//! The demo's last step: a scripted reviewer backs its finding with a test, which is then really run.

use serde_json::json;

use super::scratch_repository;
use crate::agents::confine;
use crate::api::{DemoStep, RunRequest};
use crate::base::refusal::Result;
use crate::base::{json, paths, repository};
use crate::dialogue::history::place::Place;
use crate::dialogue::rules::definition::Draft;
use crate::dialogue::steps::run;
use crate::review::operations;
use crate::review::staging::Reviewing;
use crate::world::{World, WriteMode};

const SCRIPT: &str = "# Prints each item's share of a refund.\necho $(($1 / $2))\n";
const FIX: &str = "--- a/refund.sh\n+++ b/refund.sh\n@@ -2 +2 @@\n-echo $(($1 / $2))\n+echo $(($2 ? $1 / $2 : 0))\n";

/// None where a test could not be confined.
pub fn steps(world: &dyn World, directory: &str) -> Result<Option<DemoStep>> {
    if confine::check(world, directory, &[]).is_err() {
        return Ok(None);
    }
    let proof = json!({ "files": { "test_empty.sh": "sh refund.sh 100 0\n" }, "run": "sh test_empty.sh", "fix": FIX });
    let finding = json!({ "severity": "critical", "title": "A refund of zero items divides by zero", "file": "refund.sh", "line": 2, "proof": proof });
    let block = json!({ "verdict": "changes", "findings": [finding] }).to_string();
    let command = |name, words: &[&str]| {
        let literal = scratch_repository::fake(world, name)?.into_iter().chain(words.iter().map(|word| (*word).into()));
        Ok::<_, crate::Refusal>(Vec::from_iter(literal.map(|word| word.replace('{', "{{").replace('}', "}}"))))
    };
    let worker = [command("worker", &["--block", &block, "--turn-output"])?, vec!["{turn_file}".into()]].concat();
    let settings = json!({ "argv": worker, "identity_verifier_argv": command("verifier", &[])? });
    let definition = json!({
        "subject": ["refund.sh"],
        "proofs": { "asked": true },
        "actors": [{ "actor_id": "tester", "transport": "command", "expected_provider": "fake-provider", "expected_model": "fake-model", "settings": settings }],
        "schedule": [{ "actor_id": "tester", "verdict": true }],
    });
    world.put(&paths::join(directory, "refund.sh"), SCRIPT.as_bytes(), WriteMode::Create)?;
    world.put(&paths::join(directory, "refund.json"), json::pretty(&definition).as_bytes(), WriteMode::Create)?;
    let place = Place::named(repository::open(world, directory)?, "refund");
    operations::start(world, &place, Draft::of(definition)?, &[])?;
    let (record, _) = run::launch(world, &Reviewing, place, &RunRequest::default().all(true))?;
    let proved =
        record.ledger.findings().findings.into_iter().find_map(|finding| Some((finding.title, finding.proof?)));
    Ok(proved.map(|(title, proof)| DemoStep {
        title: "In a second review, a finding's test is run, confined".into(),
        command: "onrecord findings refund".into(),
        result: format!("\"{title}\" is {}: {}", proof.result, proof.reason),
        refusal: None,
    }))
}
