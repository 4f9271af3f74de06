//! A project with scripted workers, and the dialogues that the tests hold in it.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use ssh_key::private::Ed25519Keypair;
use ssh_key::{HashAlg, LineEnding, PrivateKey};

use crate::world::git::{Commit, MAIN};
use crate::world::process::{Ending, Launch};
use crate::world::{ROOT, Simulation};

pub type Step = (&'static str, Value);

pub const VERDICT: &str =
    "```json\n{\"verdict\": \"changes\", \"findings\": [{\"severity\": \"major\", \"title\": \"No cap\"}]}\n```\n";

pub fn project() -> Simulation {
    let simulation = Simulation::default();
    let mut machine = simulation.machine();
    machine.repository.root = ROOT.into();
    machine.repository.author = Some("Owner".into());
    machine.variables.insert("PATH".into(), "/bin".into());
    machine.disk.make_parents("/tmp/");
    let tree = [("design.md".into(), machine.repository.blob("Retry without end.\n"))].into();
    let first = machine.repository.add(Commit { tree, message: "Start\n".into(), ..Commit::default() });
    machine.reset(MAIN, &first);
    machine.install("worker", |Launch { command, disk, input, number }| match command.argv.as_slice() {
        [_, round, file] => {
            let verdict = if input.contains("fenced json block") { VERDICT } else { "" };
            disk.put(file, format!("Answer {number} for {round}.\n\n{verdict}"));
            Ending { after_ms: 100, ..Ending::default() }
        }
        _ => Ending { stdout: "worker 1.0\n".into(), ..Ending::default() },
    });
    machine.install("verifier", |Launch { command, number, .. }| {
        let report = json!({ "provider": "p", "model": command.argv[1], "session_id": format!("s{number}"), "outcome": "success" });
        Ending { stdout: report.to_string(), ..Ending::default() }
    });
    machine.install("ssh-keygen", |Launch { command, input, .. }| {
        let signature = key(command.argv.last().unwrap()).sign("onrecord", HashAlg::Sha512, input.as_bytes()).unwrap();
        Ending { stdout: signature.to_pem(LineEnding::LF).unwrap(), ..Ending::default() }
    });
    for path in ["/in/owner", "/in/stranger"] {
        machine.disk.put(path, "");
        machine.disk.put(&format!("{path}.pub"), public_key(path));
    }
    machine.disk.put("/in/plain.json", plain().to_string());
    machine.disk.put("/in/panel.json", panel().to_string());
    machine.disk.put("/in/decision.md", "Decision: APPROVE\n\nGood enough.\n");
    drop(machine);
    simulation
}

/// The key that the scripted `ssh-keygen` finds at a path.
fn key(path: &str) -> PrivateKey {
    Ed25519Keypair::from_seed(&Sha256::digest(path).into()).into()
}

pub fn public_key(path: &str) -> String {
    key(path).public_key().to_openssh().unwrap()
}

pub fn actor(id: &str) -> Value {
    let model = format!("model-{id}");
    json!({
        "actor_id": id, "role": "reviewer", "transport": "command", "expected_provider": "p", "expected_model": model,
        "settings": { "argv": ["worker", "{round_id}", "{turn_file}"], "identity_verifier_argv": ["verifier", model] },
    })
}

/// Three turns, in MADP's fields alone.
pub fn plain() -> Value {
    let turn =
        |round, actor| json!({ "round_id": round, "actor_id": actor, "purpose": "Talk.", "artifact_kind": "note" });
    json!({
        "protocol_id": "plain", "version": 1, "owner": "Owner", "final_round_id": "R03",
        "actors": [actor("a"), actor("b")], "schedule": [turn("R01", "a"), turn("R02", "b"), turn("R03", "a")],
    })
}

/// A subject, a blind group of two, and two more turns.
pub fn panel() -> Value {
    let blind = |actor| json!({ "actor_id": actor, "verdict": true, "blind_group": "first" });
    json!({
        "subject": ["design.md"], "allow_absences": true, "actors": [actor("a"), actor("b")],
        "schedule": [blind("a"), blind("b"), { "actor_id": "a", "verdict": true }, { "actor_id": "b", "verdict": true }],
    })
}

/// A whole dialogue in the folder `d`, through MADP's commands.
pub fn madp_steps() -> Vec<Step> {
    let run = |actor| ("madp.run", json!({ "dialogue": "d", "actor": actor, "launch": true }));
    let init = ("madp.init", json!({ "definition": "/in/plain.json", "dialogue": "d" }));
    vec![
        init,
        run("a"),
        run("b"),
        run("a"),
        ("madp.owner-decide", json!({ "dialogue": "d", "decision": "/in/decision.md" })),
    ]
}

/// A whole panel called `d`. `place` is `name` or `dialogue`, for a folder.
pub fn panel_steps(place: &str) -> Vec<Step> {
    let run = ("app.run", json!({ "dialogue": "d", "launch": true }));
    vec![
        ("dialogue.init", json!({ "definition": "/in/panel.json", place: "d" })),
        run.clone(),
        run,
        ("dialogue.absent", json!({ "dialogue": "d", "actor": "b", "reason": "outage" })),
        ("app.dismiss", json!({ "dialogue": "d", "ids": ["F1"], "message": "The caller has one." })),
        ("dialogue.decide", json!({ "dialogue": "d", "value": "REJECT", "message": "Add a cap." })),
    ]
}

pub fn play(steps: &[Step]) -> Simulation {
    let simulation = project();
    for (operation, request) in steps {
        simulation.call(operation, request).unwrap_or_else(|refusal| panic!("{operation}: {refusal}"));
    }
    simulation
}
