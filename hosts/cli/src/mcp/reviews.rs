//! The tools through which an agent gets a second opinion. None names a seat or a limit, and none rules or decides.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use onrecord::api::{
    AnswerFindingRequest, ApplyRequest, FindingsRequest, ListRequest, RecheckRequest, ReviewRequest, ShowRequest,
};
use onrecord::{Code, Onrecord, Refusal};
use rmcp::model::Tool;
use serde::Deserialize;
use serde_json::{Value, json};

use super::toolbox::{self, Arguments, Client, Toolbox};
use crate::second_opinion::{self, Starting, result};

/// Some clients end a call after a minute.
const LONGEST_WAIT: Duration = Duration::from_secs(45);

pub struct Tools {
    onrecord: Onrecord,
    with: Vec<String>,
    longest_wait: Duration,
    /// A review whose preparation outlasted the call that started it.
    preparing: Mutex<Option<Starting>>,
    /// The working tree of each review that this server started. No record holds a path of the machine.
    roots: Mutex<BTreeMap<String, String>>,
}

/// The arguments of all the tools.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Given {
    text: Option<String>,
    files: Vec<String>,
    /// A revision, or `true`.
    diff: Value,
    directory: Option<String>,
    question: Option<String>,
    name: Option<String>,
    /// Seconds, or whether to wait at all.
    wait: Value,
    offset: usize,
    id: String,
    answer: String,
}

impl Toolbox for Tools {
    fn instructions(&self) -> String {
        "A second opinion from another agent CLI, kept on the record in Git. Start a review, then ask for its result until it \
         is no longer running. Only the user can dismiss a finding or decide."
            .into()
    }

    fn list(&self) -> Vec<Tool> {
        let typed = |kind: &str, description: &str| json!({ "type": kind, "description": description });
        let name = typed("string", "The name that review_start gave.");
        let start = json!({
            "text": typed("string", "A plan, or any other text."),
            "files": { "type": "array", "items": { "type": "string" }, "description": "Paths in the repository, committed or not." },
            "diff": typed("string", "Review the change since this revision, uncommitted edits included."),
            "directory": typed("string", "The absolute path that you work in. Give it whenever you are in a Git worktree."),
            "question": typed("string", "What the reviewer should answer."),
            "name": typed("string", "Names the work. Give the same for a revision of it, so that its findings are followed."),
        });
        let tools = [
            (
                "review_start",
                "Have another agent review a text, files or a change; with none of those, this branch. It sees the working tree, \
                 and nothing of this conversation. This is paid for by the user, returns at once, and goes on in the background.",
                start,
                "",
            ),
            (
                "review_result",
                "Wait a while for a review, and give its outcome and open findings. While the state is running, call it again. \
                 With no name, list the latest reviews.",
                json!({ "name": name, "wait": typed("integer", "The most seconds to wait; 0 only looks.") }),
                "",
            ),
            (
                "review_findings",
                "List a review's findings of every status, most important first.",
                json!({ "name": name, "offset": typed("integer", "How many to skip.") }),
                "name",
            ),
            (
                "review_test",
                "Give the test that came with a finding, and the reviewer's fix as a diff. Both are a model's code.",
                json!({ "name": name, "id": typed("string", "The finding, as in F1.") }),
                "name id",
            ),
            (
                "review_recheck",
                "Run the tests that reproduced findings on the working tree, confined. It is free, and records nothing.",
                json!({ "name": name }),
                "name",
            ),
            (
                "review_answer",
                "Answer a finding as the author: what you changed, or why it is no fault. The user and the next reviewers see it. \
                 The finding stays open.",
                json!({ "name": name, "id": typed("string", "The finding, as in F1."), "answer": typed("string", "Your words.") }),
                "name id answer",
            ),
        ];
        let describe = |(name, description, properties, required): (&'static str, &str, Value, &str)| {
            let only_reads = ["review_result", "review_findings", "review_test", "review_recheck"].contains(&name);
            let mut tool = toolbox::tool(name, description.into(), properties, required, only_reads);
            // A review sends the code to another vendor's model.
            tool.annotations = tool.annotations.map(|hints| hints.open_world(name == "review_start"));
            tool
        };
        tools.map(describe).into()
    }

    fn call(&self, tool: &str, arguments: Arguments, client: Client) -> Result<Value, Refusal> {
        let malformed = |error| Code::BadRequest.refuse(format!("the arguments of {tool} are malformed: {error}"));
        let given = Given::deserialize(Value::Object(arguments)).map_err(malformed)?;
        match (tool, given.name.clone().filter(|name| !name.trim().is_empty())) {
            ("review_start", _) => self.start(given, client.name),
            ("review_result", None) => self.unnamed(),
            (_, None) => Err(Code::BadRequest.refuse(format!("{tool} needs the review's name"))),
            // A path would have this server read a record file from outside the agent's sandbox.
            (_, Some(name)) if name.contains('/') => Err(Code::BadRequest.refuse("a review's name has no slash")),
            ("review_result", Some(name)) => {
                let until = Instant::now() + self.patience(&given.wait);
                let root = self.roots.lock().unwrap_or_else(PoisonError::into_inner).get(&name).cloned();
                let there = root.iter().fold(self.onrecord.clone(), Onrecord::directory);
                let record =
                    second_opinion::wait(&there, ShowRequest::default().dialogue(name), until, &*client.has_given_up)?;
                Ok(result::result(&record, root.as_deref()))
            }
            ("review_findings", Some(name)) => {
                let list = self.onrecord.call(&FindingsRequest::default().dialogue(&*name))?;
                let warnings = Vec::from_iter(list.warnings.iter().take(6).map(|warning| result::cut(warning, 250)));
                Ok(result::with_findings(json!({ "name": name, "warnings": warnings }), &list.findings, given.offset))
            }
            ("review_test", Some(name)) => {
                let applied =
                    self.onrecord.call(&ApplyRequest::default().dialogue(&*name).id(given.id).dry_run(true))?;
                let proof = applied.proof;
                Ok(json!({ "name": name, "result": proof.result, "reason": proof.reason, "test": proof.test }))
            }
            ("review_recheck", Some(name)) => {
                let root = self.roots.lock().unwrap_or_else(PoisonError::into_inner).get(&name).cloned();
                let there = root.iter().fold(self.onrecord.clone(), Onrecord::directory);
                Ok(result::rechecked(&there.call(&RecheckRequest::default().dialogue(name))?))
            }
            (_, Some(name)) => {
                let request = AnswerFindingRequest::default().dialogue(&*name).id(&*given.id).message(given.answer);
                self.onrecord.call(&request.author(client.name))?;
                Ok(
                    json!({ "name": name, "answered": given.id, "next": "It is on the record. The finding's status has not changed." }),
                )
            }
        }
    }
}

impl Tools {
    pub fn new(onrecord: Onrecord, with: Vec<String>, wait: Option<u64>) -> Self {
        // Claude Code's servers inherit its own limit.
        let limit = std::env::var("MCP_TOOL_TIMEOUT").ok().and_then(|milliseconds| milliseconds.parse().ok());
        let usual = limit.map_or(LONGEST_WAIT, |limit| LONGEST_WAIT.min(Duration::from_millis(limit) / 2));
        let longest_wait = wait.map_or(usual, |seconds| Duration::from_secs(seconds.min(u32::MAX.into())));
        Self { onrecord, with, longest_wait, preparing: Mutex::default(), roots: Mutex::default() }
    }

    fn patience(&self, wait: &Value) -> Duration {
        match wait.as_f64().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()) {
            _ if *wait == false || *wait == "false" => Duration::ZERO,
            asked => asked.unwrap_or(Duration::MAX).min(self.longest_wait),
        }
    }

    fn start(&self, given: Given, client: String) -> Result<Value, Refusal> {
        let stated = |text: Option<String>| text.filter(|text| !text.trim().is_empty());
        let (diff, is_of_branch) = match given.diff {
            Value::Null => (None, false),
            Value::Bool(flag) => (None, flag),
            Value::String(word) if word == "true" || word == "false" => (None, word == "true"),
            Value::String(base) => (stated(Some(base)), false),
            _ => return Err(Code::BadRequest.refuse("diff is a revision, such as main")),
        };
        // A blank text stands only where it is the whole subject, so that it is refused and the branch is not reviewed.
        let has_other_subject = diff.is_some() || is_of_branch || !given.files.is_empty();
        let text = if has_other_subject { stated(given.text) } else { given.text };
        if is_of_branch && (text.is_some() || !given.files.is_empty()) {
            let refusal = Code::BadRequest.refuse("beside text or files, diff: true leaves it unclear what to review");
            return Err(refusal.hint("Say what the change is for in question, or give diff a revision."));
        }
        let request = ReviewRequest::default().text(text).files(given.files).diff(diff);
        let request = request.question(stated(given.question)).name(stated(given.name)).with(self.with.clone());
        let directory = stated(given.directory);
        if directory.as_ref().is_some_and(|directory| !std::path::Path::new(directory).is_dir()) {
            return Err(Code::BadRequest.refuse("directory is no folder of this machine"));
        }
        let own = std::env::current_dir()
            .map_err(|error| Code::Io.refuse(format!("this server's folder is gone: {error}")))?;
        let request = request.asked_by(client).asked_in(directory.as_ref().map(|_| own.to_string_lossy().into_owned()));
        self.started(second_opinion::start(&self.onrecord, &request, directory.as_deref())?)
    }

    fn started(&self, starting: Starting) -> Result<Value, Refusal> {
        let next = "Call review_result with this name.";
        match starting.recv_timeout(self.longest_wait) {
            Ok(Ok(started)) => {
                let warnings = Vec::from_iter(started.warnings.iter().take(6).map(|warning| result::cut(warning, 400)));
                let mut roots = self.roots.lock().unwrap_or_else(PoisonError::into_inner);
                roots.extend(started.root.clone().map(|root| (started.name.clone(), root)));
                Ok(
                    json!({ "name": started.name, "state": "running", "root": started.root, "subject": started.subject, "seats": started.seats, "warnings": warnings, "next": next }),
                )
            }
            Ok(Err(refusal)) if refusal.is(Code::AlreadyExists) && refusal.observed.is_some() => Ok(
                json!({ "name": refusal.observed, "state": "running", "warnings": ["It was started before."], "next": next }),
            ),
            Ok(Err(refusal)) => Err(Refusal { message: result::cut(&refusal.message, 2000), ..refusal }),
            Err(_) => {
                *self.preparing.lock().unwrap_or_else(PoisonError::into_inner) = Some(starting);
                Ok(json!({ "state": "preparing", "next": "Call review_result with no name." }))
            }
        }
    }

    /// It never guesses which review is meant, since another's approval would pass for this one's.
    fn unnamed(&self) -> Result<Value, Refusal> {
        let preparing = self.preparing.lock().unwrap_or_else(PoisonError::into_inner).take();
        if let Some(starting) = preparing {
            return self.started(starting);
        }
        let mut listed = self.onrecord.call(&ListRequest::default())?.dialogues;
        listed.sort_by(|one, other| other.updated_at.cmp(&one.updated_at));
        let latest = listed.iter().take(10).map(|review| {
            json!({ "name": review.dialogue, "subject": result::cut(&review.subject, 200), "updated_at": review.updated_at })
        });
        Ok(json!({ "reviews": Vec::from_iter(latest), "next": "Call review_result with one of these names." }))
    }
}
