//! One call for each refusal code.

use onrecord_core::vector::Vector;
use serde_json::{Value, json};

use super::stage::{Stage, d, fakes, handing_in, printing, solo};
use crate::scene::{self, VERDICT, actor};
use crate::world::git::blob_id;
use crate::world::process::{Ending, Launch};
use onrecord_core::world::{Env, Files, Git, Hooks, Process, Sqlite, Store};

fn fresh() -> Stage {
    Stage::opened(solo(json!({})))
}

/// The one-turn definition, with these fields laid over its actor's.
fn seat(fields: Value) -> Value {
    let mut seat = actor("a");
    seat.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    solo(json!({ "actors": [seat] }))
}

fn two_turns(second: Value) -> Value {
    json!({ "actors": [actor("a"), second], "schedule": [{ "actor_id": "a" }, { "actor_id": "b" }], "require_distinct_models": true })
}

fn answering(text: &'static str) -> impl Fn(Launch<'_>) -> Ending {
    move |Launch { command, disk, .. }| {
        if let Some(file) = command.argv.get(2) {
            disk.put(file, text);
        }
        Ending::default()
    }
}

/// A verifier that gives one session id for every turn.
fn attesting(model: Option<&'static str>, outcome: &'static str) -> impl Fn(Launch<'_>) -> Ending {
    move |Launch { command, .. }| {
        let model = model.unwrap_or(&command.argv[1]);
        let usage = json!({ "input_tokens": 90, "output_tokens": 10 });
        printing(json!({ "provider": "p", "model": model, "session_id": "s", "outcome": outcome, "usage": usage }))
    }
}

fn failing(stderr: &'static str) -> impl Fn(Launch<'_>) -> Ending {
    move |_| Ending { stderr: stderr.into(), status: 1, ..Ending::default() }
}

pub fn all() -> Vec<(&'static str, Vector)> {
    [
        of_requests(),
        of_turns(),
        of_decisions(),
        of_records(),
        super::mail::refusals(),
        super::guard::refusals(),
        super::mesh::refusals(),
        super::server::refusals(),
    ]
    .into_iter()
    .flatten()
    .collect()
}

fn of_requests() -> Vec<(&'static str, Vector)> {
    let review = |request| Stage::new().record("app.review", request);
    let list = |stage: Stage| stage.record("dialogue.list", json!({}));
    let secret = "a-value-that-is-only-for-tests";
    let with_secret =
        Stage::new().with(|machine| drop(machine.variables.insert("SERVICE_TOKEN".into(), secret.into())));
    let program = |argv| seat(json!({ "settings": { "argv": argv, "identity_verifier_argv": ["verifier"] } }));
    vec![
        ("bad-request", Stage::new().record("dialogue.status", json!({ "dialog": "d" }))),
        ("io", Stage::new().record_failing("git.references", "dialogue.list", json!({}))),
        ("unsupported", Vector::record(&Bare, "app.sync", "{}")),
        ("internal", Stage::new().install("onrecord", fakes(Some("script-large"))).record("app.demo", json!({}))),
        ("too-large", Stage::new().init(" ".repeat(5 << 20))),
        ("file-not-found", review(json!({ "files": ["missing.md"], "with": ["claude"] }))),
        ("no-repository", list(Stage::new().with(|machine| machine.repository.root.clear()))),
        ("cannot-commit", Stage::new().with(|machine| machine.repository.author = None).init(solo(json!({})))),
        ("unknown-revision", review(json!({ "diff": "nowhere", "with": ["claude"] }))),
        ("program-not-found", Stage::new().init(program(json!(["missing"])))),
        ("invalid-definition", Stage::new().init("{\n\"actors\": [],\n\"shedule\": []\n}")),
        ("invalid-settings", Stage::new().init(program(json!(["worker", "{unknown}"])))),
        ("invalid-subject", review(json!({ "files": ["/in"], "with": ["claude"] }))),
        ("invalid-name", review(json!({ "files": ["design.md"], "name": "a b" }))),
        ("invalid-anchor", fresh().record("app.new", json!({ "continues": "d" }))),
        ("already-exists", fresh().init(solo(json!({})))),
        ("dialogue-not-found", Stage::new().record("dialogue.status", d(json!({})))),
        ("secret-found", with_secret.put("/project/design.md", secret).init(solo(json!({})))),
        ("weak-evidence", Stage::new().init(solo(json!({ "require_served": true })))),
    ]
}

fn of_turns() -> Vec<(&'static str, Vector)> {
    let run = |stage: Stage, request| stage.record("app.run", d(request));
    let mut twin = actor("a");
    twin["actor_id"] = "b".into();
    let hermes = json!({ "transport": "hermes-cli", "settings": { "hermes_home": "/hermes", "timeout_seconds": 1 } });
    let claude = solo(json!({ "actors": [{ "actor_id": "a", "transport": "claude-code" }] }));
    let budgeted =
        solo(json!({ "limits": { "max_tokens": 50 }, "schedule": [{ "actor_id": "a" }, { "actor_id": "a" }] }));
    let slow = |launch: Launch<'_>| Ending { after_ms: launch.input.len() as u64 * 1000, ..Ending::default() };
    let launching = || json!({ "launch": true });
    vec![
        ("cancelled", fresh().with(|machine| machine.processes.cancelled = true).launch()),
        ("busy", Stage::claimed().record("madp.claim", d(json!({ "actor": "a" })))),
        ("no-claim", Stage::madp(1).record("madp.release", d(json!({ "actor": "a" })))),
        (
            "inside-turn",
            fresh().with(|machine| drop(machine.variables.insert("ONRECORD_TURN".into(), "R01-a".into()))).launch(),
        ),
        ("wrong-actor", run(Stage::madp(1), json!({ "actor": "b" }))),
        ("wrong-reason", run(fresh(), json!({ "actor": "a", "substitution_reason": "outage" }))),
        (
            "no-confinement",
            Stage::new().record("app.review", json!({ "files": ["design.md"], "with": ["claude"], "prove": true })),
        ),
        ("wrong-phase", run(Stage::ready(), launching())),
        ("absence-forbidden", fresh().record("dialogue.absent", d(json!({ "reason": "outage" })))),
        (
            "limit-reached",
            Stage::opened(budgeted)
                .install("verifier", attesting(None, "success"))
                .then("app.run", d(launching()))
                .launch(),
        ),
        (
            "missing-capability",
            Stage::opened(seat(json!({ "required_capabilities": ["cli-version"] })))
                .install("worker", failing(""))
                .launch(),
        ),
        ("model-mismatch", fresh().install("verifier", attesting(Some("model-z"), "success")).launch()),
        ("same-model", Stage::opened(two_turns(twin)).launch()),
        ("invalid-evidence", fresh().install("verifier", attesting(None, "error")).launch()),
        (
            "session-reused",
            Stage::opened(two_turns(actor("b"))).install("verifier", attesting(None, "success")).launch(),
        ),
        ("malformed-turn", fresh().install("worker", answering("No verdict.\n")).launch()),
        (
            "word-limit",
            Stage::opened(solo(json!({ "schedule": [{ "actor_id": "a", "word_limit": 2 }] })))
                .install("worker", answering(VERDICT))
                .launch(),
        ),
        ("runtime-failed", fresh().install("worker", failing("429 Too Many Requests")).launch()),
        ("runtime-timeout", run(fresh().install("worker", slow), json!({ "launch": true, "timeout_seconds": 1 }))),
        (
            "runtime-incompatible",
            Stage::opened(claude).install("claude", failing("error: unknown option '--safe-mode'")).launch(),
        ),
        (
            "runtime-busy",
            Stage::new()
                .install("hermes", |_| Ending::default())
                .put("/in/d.json", seat(hermes))
                .then("dialogue.init", json!({ "definition": "/in/d.json", "name": "d" }))
                .launch(),
        ),
        ("blocked", fresh().record_failing("process.stop", "app.run", d(launching()))),
    ]
}

fn of_decisions() -> Vec<(&'static str, Vector)> {
    let decide = |stage: Stage, request| stage.record("dialogue.decide", d(request));
    let proven = Stage::opened(solo(json!({ "owner_proof_argv": ["proof", "{decision_file}"] })))
        .then("app.run", d(json!({ "launch": true })));
    let stripped = |message: &mut String| message.truncate(message.find("Onrecord-Statement").unwrap());
    let swapped = |message: &mut String| *message = message.replace("Onrecord-Statement: ", "Onrecord-Statement: ICAg");
    let owner = || json!({ "allowed_signers": "/in/owner.pub" });
    vec![
        ("invalid-decision", decide(Stage::ready(), json!({ "value": "MAYBE" }))),
        ("owner-unproven", decide(proven.install("proof", failing("not the owner")), json!({ "value": "APPROVE" }))),
        (
            "cannot-sign",
            decide(
                Stage::ready().install("ssh-keygen", failing("invalid format")),
                json!({ "value": "APPROVE", "sign": "/in/owner" }),
            ),
        ),
        (
            "worker-alive",
            Stage::ready().record_failing(
                "process.stop",
                "dialogue.decide",
                d(json!({ "value": "APPROVE", "sign": "/in/owner" })),
            ),
        ),
        ("unsigned", Stage::signed().amend(|commit| stripped(&mut commit.message)).validate(owner())),
        ("bad-signature", Stage::signed().amend(|commit| swapped(&mut commit.message)).validate(owner())),
        ("untrusted-signer", Stage::signed().validate(json!({ "allowed_signers": "/in/stranger.pub" }))),
        ("invalid-signers", Stage::new().validate(json!({ "allowed_signers": "/in/decision.md" }))),
        (
            "subject-changed",
            Stage::signed().put("/project/design.md", "Retry thrice.\n").validate(json!({ "subject": true })),
        ),
    ]
}

fn of_records() -> Vec<(&'static str, Vector)> {
    let validate = |stage: Stage| stage.validate(json!({}));
    let design = blob_id(b"Retry without end.\n");
    let replacing = |path: &str| Stage::ready().amend(|commit| drop(commit.tree.insert(path.into(), design.clone())));
    let from_file = |text: Value| {
        Stage::new().put("/in/d.json", text).record("dialogue.validate", json!({ "dialogue": "/in/d.json" }))
    };
    vec![
        ("unknown-format", from_file(json!({ "onrecord_record": 2 }))),
        ("invalid-record-file", from_file(scene::plain())),
        ("invalid-state", validate(replacing("state.json"))),
        ("digest-mismatch", validate(replacing("turns/R01-a.md"))),
        ("invalid-history", validate(replacing("notes.md"))),
        (
            "shallow-history",
            validate(
                Stage::ready().with(|machine| machine.repository.cut.extend(machine.repository.resolve("onrecord/d"))),
            ),
        ),
        ("uncommitted", validate(Stage::madp(1).put("/project/d/notes.md", "A note.\n"))),
        ("caller-supplied", validate(Stage::claimed().then("madp.complete", handing_in()))),
    ]
}

/// A host that answers `unsupported` to every import.
struct Bare;

impl Env for Bare {}
impl Files for Bare {}
impl Git for Bare {}
impl Hooks for Bare {}
impl Process for Bare {}
impl Sqlite for Bare {}
impl Store for Bare {}
