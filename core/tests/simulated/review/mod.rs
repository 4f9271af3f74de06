//! Whole reviews, by a scripted Claude Code.

mod findings;
mod gate;
mod mangling;
mod noise;
mod replies;
mod tracking;

use std::cell::RefCell;
use std::rc::Rc;

use onrecord_core::Refusal;
use serde_json::{Value, json};

use crate::vectors::stage::{Stage, printing};
use crate::world::Simulation;
use crate::world::process::Launch;

const TITLE: &str = "Anyone can refund any order";

fn fenced(block: impl ToString) -> String {
    format!("I read it through.\n\n```json\n{}\n```\n", block.to_string())
}

fn approval() -> String {
    fenced(json!({ "verdict": "approve", "findings": [] }))
}

fn asking(findings: Value) -> String {
    fenced(json!({ "verdict": "changes", "findings": findings }))
}

fn critical(file: &str) -> Value {
    json!({ "severity": "critical", "title": TITLE, "file": file, "line": 1 })
}

struct Panel {
    world: Simulation,
    prompts: Rc<RefCell<Vec<String>>>,
}

impl Panel {
    /// Its seats say these things, one for each launch. The last is repeated, and `<cwd>` is the seat's directory.
    fn saying<const N: usize>(replies: [&str; N]) -> Self {
        let replies = replies.map(String::from);
        Self::answering(move |launch| replies[launch.min(N - 1)].clone())
    }

    /// `answer` is told how many launches there have been.
    fn answering(answer: impl Fn(usize) -> String + 'static) -> Self {
        let prompts = Rc::<RefCell<Vec<String>>>::default();
        let seen = prompts.clone();
        let claude = move |Launch { command, input, number, .. }: Launch<'_>| {
            if command.argv[1] == "--version" {
                return printing("1.0.0\n");
            }
            let reply = answer(seen.borrow().len()).replace("<cwd>", &command.directory);
            seen.borrow_mut().push(input.into());
            let model = command.argv.iter().skip_while(|word| *word != "--model").nth(1);
            let answer = json!({ "type": "assistant", "message": { "model": model } });
            let result =
                json!({ "type": "result", "is_error": false, "session_id": format!("s{number}"), "result": reply });
            printing(format!("{answer}\n{result}\n"))
        };
        Self { world: Stage::new().install("claude", claude).0, prompts }
    }

    fn put(self, path: &str, content: &str) -> Self {
        self.world.machine().disk.put(&format!("/project/{path}"), content);
        self
    }

    /// Reviews `design.md` under the name `d`, with one seat unless `request` says otherwise.
    fn review(&self, mut request: Value) -> Result<Value, Refusal> {
        for (key, value) in [("files", json!(["design.md"])), ("with", json!(["claude:m-1"])), ("name", json!("d"))] {
            request.as_object_mut().unwrap().entry(key).or_insert(value);
        }
        Ok(self.world.call("app.review", &request)?["summary"].take())
    }

    /// The summary of a review that ends, once `validate` has derived the same from the record.
    fn summary(&self, request: Value) -> Value {
        let summary = self.review(request).unwrap();
        assert_eq!(self.call("dialogue.validate", json!({}))["summary"], summary);
        summary
    }

    fn call(&self, operation: &str, mut request: Value) -> Value {
        request["dialogue"] = "d".into();
        self.world.call(operation, &request).unwrap()
    }

    fn launches(&self) -> usize {
        self.prompts.borrow().len()
    }
}

fn column(list: &Value, key: &str) -> Vec<Value> {
    list.as_array().unwrap().iter().map(|item| item[key].clone()).collect()
}

#[test]
fn a_reviewer_is_told_the_job_and_nothing_of_the_protocols_form() {
    let panel = Panel::saying([&approval()]);
    panel.summary(json!({ "message": "The gateway checks it." }));
    let prompt = &panel.prompts.borrow()[0];
    for part in ["critical for what must not ship", "quote its line", "The gateway checks it.", "Retry without end."] {
        assert!(prompt.contains(part), "{part}");
    }
    assert!(!prompt.contains("allowed_actor_ids"));
}

#[test]
fn a_file_that_has_a_filter_is_named_and_never_stored() {
    let panel =
        Panel::saying([&approval()]).put("vault/.gitattributes", "* filter=crypt\n").put("vault/plan.txt", "Plain.");
    let summary = panel.summary(json!({ "files": ["."] }));
    assert_eq!(summary["outcome"], "inconclusive");
    assert!(column(&summary["not_shown"], "path").contains(&json!("vault/plan.txt")));
    assert!(panel.world.machine().repository.blobs.values().all(|blob| **blob != *b"Plain."));
}
