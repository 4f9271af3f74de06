//! Sets the simulated world up for the one call that a vector records.

use onrecord_core::vector::Vector;
use serde_json::{Value, json};

use crate::scene::{self, VERDICT};
use crate::world::git::{Commit, Store};
use crate::world::process::{Ending, Launch};
use crate::world::{Machine, Mishap, Simulation, sha256};

const BRANCH: &str = "refs/heads/onrecord/d";

pub struct Stage(pub Simulation);

/// A request about the dialogue `d`.
pub fn d(mut fields: Value) -> Value {
    fields["dialogue"] = "d".into();
    fields
}

/// One turn, and so the shortest record that can be decided.
pub fn solo(mut fields: Value) -> Value {
    let defaults = json!({ "subject": ["design.md"], "actors": [scene::actor("a")], "schedule": [{ "actor_id": "a", "verdict": true }] });
    for (key, value) in defaults.as_object().unwrap() {
        fields.as_object_mut().unwrap().entry(key).or_insert(value.clone());
    }
    fields
}

pub fn printing(stdout: impl ToString) -> Ending {
    Ending { stdout: stdout.to_string(), ..Ending::default() }
}

/// The CLI's scripted worker and verifier. `model` overrides what the verifier is told to say.
pub fn fakes(model: Option<&'static str>) -> impl Fn(Launch<'_>) -> Ending {
    move |Launch { command, disk, number, .. }| {
        let flag = |name: &str| command.argv.iter().skip_while(|word| *word != name).nth(1).map(String::as_str);
        if let Some(file) = flag("--turn-output") {
            disk.put(file, VERDICT);
        }
        let provider = flag("--provider").unwrap_or("madp-canary-provider");
        let model = model.or(flag("--model")).unwrap_or("madp-canary-model");
        printing(
            json!({ "provider": provider, "model": model, "session_id": number + 1, "outcome": "success", "fake": true }),
        )
    }
}

fn claude(Launch { command, number, .. }: Launch<'_>, reply: &str) -> Ending {
    let answer = json!({ "type": "assistant", "message": { "model": "m-1" } });
    let result = json!({ "type": "result", "is_error": false, "session_id": format!("s{number}"), "result": reply, "total_cost_usd": 0.25 });
    printing(if command.argv[1] == "--version" { "1.0.0\n".into() } else { format!("{answer}\n{result}\n") })
}

impl Stage {
    pub fn new() -> Self {
        Self(scene::project()).install("claude", |launch| claude(launch, VERDICT))
    }

    /// With a definition frozen under the name `d`.
    pub fn opened(definition: Value) -> Self {
        Self::new()
            .put("/in/d.json", definition)
            .then("dialogue.init", json!({ "definition": "/in/d.json", "name": "d" }))
    }

    /// With its one turn taken.
    pub fn ready() -> Self {
        Self::opened(solo(json!({}))).then("app.run", d(json!({ "launch": true })))
    }

    /// Reviewed with a test, under a bubblewrap in which everything passes.
    pub fn proved() -> Self {
        let proof = json!({ "files": { "check.sh": "grep cap design.md\n" }, "run": "sh check.sh" });
        let block =
            json!({ "verdict": "changes", "findings": [{ "severity": "major", "title": "No cap", "proof": proof }] });
        let result = json!({ "type": "result", "is_error": false, "session_id": "s", "result": format!("```json\n{block}\n```") });
        Self::new()
            .install("claude", move |_| printing(&result))
            .install("bwrap", |_| Ending { stderr: "onrecord: the test starts\n".into(), ..printing("") })
            .with(|machine| drop(machine.variables.insert("ONRECORD_CONFINE".into(), "off".into())))
            .then("app.review", json!({ "files": ["design.md"], "with": ["claude"], "name": "d", "prove": true }))
    }

    /// With a bug, and a fix whose test fails in the second run alone: the one on the commit before that fix.
    pub fn mended() -> Self {
        let runs = std::cell::Cell::new(0);
        let bwrap = move |_: Launch<'_>| {
            runs.set(runs.get() + 1);
            Ending { stderr: "onrecord: the test starts\n".into(), status: i32::from(runs.get() == 2), ..printing("") }
        };
        Self::new().install("claude", |_| printing("1.0.0\n")).install("bwrap", bwrap).with(|machine| {
            machine.variables.insert("ONRECORD_CONFINE".into(), "off".into());
            let settings = b"[prove]\ntest = \"sh tests/pay.sh\"\n";
            machine.commit("Pay", &[("pay.sh", b"echo $((1 + 1))\n"), ("onrecord.toml", settings)]);
            machine.commit("Tidy", &[("pay.sh", b"echo $((1 - 1))\n")]);
            machine.commit(
                "Fix the sum",
                &[("pay.sh", b"echo $((1 + 1))\n"), ("tests/pay.sh", b"test $(sh pay.sh) = 2\n")],
            );
        })
    }

    /// With a decision by the key `/in/owner`.
    pub fn signed() -> Self {
        Self::ready()
            .then("dialogue.decide", d(json!({ "value": "APPROVE", "message": "Cap it later.", "sign": "/in/owner" })))
    }

    /// On the branch `topic`, which adds a cap and has been pushed. The key `/in/owner` may approve it.
    pub fn changed() -> Self {
        let approval = "```json\n{\"verdict\": \"approve\", \"findings\": []}\n```\n";
        Self::new().install("claude", move |launch| claude(launch, approval)).with(|machine| {
            let signers = [b"owner@example.com ".as_slice(), &machine.disk.files["/in/owner.pub"]].concat();
            let policy = b"[verify]\nallowed_signers = \"signers\"\n";
            machine.commit("Name the signers", &[("signers", &signers), ("onrecord.toml", policy)]);
            machine.switch("topic");
            let tip = machine.commit("Cap the retries", &[("design.md", b"Retry three times.\n")]);
            let mut origin = Store::default();
            origin.copy_from(&machine.repository, &tip, usize::MAX);
            origin.refs.insert("refs/heads/topic".into(), tip.clone());
            machine.repository.refs.insert("refs/remotes/origin/topic".into(), tip);
            machine.remotes.insert("origin".into(), origin);
        })
    }

    /// With that change reviewed, and approved with that key.
    pub fn approved() -> Self {
        Self::changed()
            .then("app.review", json!({ "with": ["claude:m-1"] }))
            .then("dialogue.decide", json!({ "dialogue": "topic", "value": "APPROVE", "sign": "/in/owner" }))
    }

    /// With this many steps of the MADP dialogue in the folder `d` done.
    pub fn madp(steps: usize) -> Self {
        Self(scene::play(&scene::madp_steps()[..steps]))
    }

    /// With the first turn of that dialogue claimed, and written with its evidence under `/in`.
    pub fn claimed() -> Self {
        let evidence = json!({
            "evidence_version": 1, "actor_id": "a", "round_id": "R01", "adapter": "command", "transport": "command",
            "provider": "p", "model": "model-a", "session_id": "by-hand", "outcome": "success", "exit_status": 0,
            "artifact_path": "/in/turn.md", "artifact_sha256": sha256("By hand.\n"), "captured_at": "2026-01-01T00:00:00Z",
            "proof": { "kind": "external-command-verifier" },
        });
        Self::madp(1)
            .then("madp.claim", d(json!({ "actor": "a" })))
            .put("/in/turn.md", "By hand.\n")
            .put("/in/evidence.json", evidence)
    }

    pub fn with(self, change: impl FnOnce(&mut Machine)) -> Self {
        change(&mut self.0.machine());
        self
    }

    pub fn put(self, path: &str, text: impl ToString) -> Self {
        self.with(|machine| machine.disk.put(path, text.to_string()))
    }

    pub fn install(self, name: &str, script: impl Fn(Launch<'_>) -> Ending + 'static) -> Self {
        self.with(|machine| machine.install(name, script))
    }

    pub fn then(self, operation: &str, request: Value) -> Self {
        self.0.call(operation, &request).unwrap_or_else(|refusal| panic!("{operation}: {refusal}"));
        self
    }

    /// Replaces the last commit of the named dialogue.
    pub fn amend(self, change: impl FnOnce(&mut Commit)) -> Self {
        self.with(|Machine { repository, .. }| {
            let mut commit = (*repository.commits[&repository.refs[BRANCH]]).clone();
            change(&mut commit);
            let id = repository.add(commit);
            repository.refs.insert(BRANCH.into(), id);
        })
    }

    pub fn record(self, operation: &str, request: Value) -> Vector {
        super::leaks::search(&self.0, operation, &request);
        self.0.machine().effects.clear();
        Vector::record(&self.0, operation, &request.to_string())
    }

    /// Records a call in which the last effect of this name fails.
    pub fn record_failing(self, effect: &str, operation: &str, request: Value) -> Vector {
        let rehearsal = Self(self.0.clone()).then(operation, request.clone());
        let at = rehearsal.0.machine().effects.iter().rposition(|name| *name == effect).unwrap();
        self.with(|machine| machine.mishap = Some((at, Mishap::Failure))).record(operation, request)
    }

    pub fn init(self, definition: impl ToString) -> Vector {
        self.put("/in/d.json", definition).record("dialogue.init", json!({ "definition": "/in/d.json", "name": "d" }))
    }

    pub fn launch(self) -> Vector {
        self.record("app.run", d(json!({ "launch": true, "all": true })))
    }

    pub fn validate(self, demands: Value) -> Vector {
        self.record("dialogue.validate", d(demands))
    }
}

pub fn handing_in() -> Value {
    d(json!({ "actor": "a", "turn": "/in/turn.md", "runtime_evidence": "/in/evidence.json" }))
}
