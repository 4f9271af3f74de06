//! Whatever goes wrong at whichever effect, mail and the guard's state agree, and a run keeps to its budget.

use serde_json::{Value, json};

use crate::mail::{every_mishap, office};
use crate::vectors::stage::{Stage, printing};
use crate::world::Simulation;
use crate::world::process::Launch;

pub const PING: &str =
    "Ping { roles A, B parameters out id key, out word\n A -> B: ping[out id]\n B -> A: pong[in id, out word] }";

/// With the channel `line` bound to [`PING`].
pub fn bound() -> Simulation {
    Stage(office()).then("guard.bind", binding()).0
}

pub fn binding() -> Value {
    json!({ "channel": "line", "text": PING, "roles": { "A": "agent:scout", "B": "human:bo" } })
}

pub fn by_mail(data: Value) -> Value {
    json!({ "principal": "agent:scout", "to": ["channel:line"], "body": "Here.", "data": data })
}

/// With an agent that always takes its first choice.
pub fn troupe() -> Stage {
    Stage::new().put("/in/ping.bspl", PING).install("claude", |Launch { input, number, .. }| {
        let payload = if input.contains("fill in word") { json!({ "word": "pong" }) } else { json!({}) };
        let reply = json!({ "choice": 1, "payload": payload }).to_string();
        let answer = json!({ "type": "assistant", "message": { "model": "m-1" } });
        let result =
            json!({ "type": "result", "is_error": false, "session_id": format!("s{number}"), "result": reply });
        printing(if input.is_empty() { "1.0.0\n".into() } else { format!("{answer}\n{result}\n") })
    })
}

pub fn playing() -> Value {
    json!({ "files": ["/in/ping.bspl"], "name": "game", "goal": "Ping once.", "roles": { "*": "claude:m-1" }, "enactments": 1 })
}

fn logged(simulation: &Simulation, kind: &str) -> usize {
    let log = simulation.call("guard.log", &json!({})).unwrap();
    log["entries"].as_array().unwrap().iter().filter(|entry| entry["kind"] == kind).count()
}

#[test]
fn mail_and_the_guards_state_commit_together() {
    let start = || (bound(), by_mail(json!({ "message": "ping", "payload": { "id": 1 } })));
    every_mishap(start, "mail.send", |simulation, request, is_acknowledged, case| {
        let counts = || {
            simulation.call("mail.recover", &json!({})).unwrap();
            let mail = simulation.call("mail.inbox", &json!({ "recipient": "human:bo" })).unwrap();
            [mail["entries"].as_array().unwrap().len(), logged(simulation, "accepted")]
        };
        assert!(counts() == [1, 1] || (counts() == [0, 0] && !is_acknowledged), "{case}");
        simulation.call("mail.send", request).unwrap();
        assert_eq!(counts(), [1, 1], "{case}");
    });
}

#[test]
fn a_run_carries_on_from_any_failure_and_counts_every_launch() {
    every_mishap(
        || (troupe().0, playing()),
        "guard.enact",
        |simulation, request, _, case| {
            let report = simulation.call("guard.enact", &json!({ "name": "game" }));
            let report = report.or_else(|_| simulation.call("guard.enact", request)).unwrap();
            assert_eq!((&report["outcome"], logged(simulation, "accepted")), (&json!("complete"), 2), "{case}");
            let started = simulation.machine().processes.started.clone();
            let launches = started.iter().filter(|command| command.argv[1] == "-p").count();
            assert!((launches..=3).contains(&(report["calls"].as_u64().unwrap() as usize)), "{case}");
        },
    );
}
