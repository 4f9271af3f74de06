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

const CHAT: &str = r#"{"name": "Chat", "roles": ["A", "B"], "initial": "on", "final": ["off"], "transitions": [
    {"from": "on", "to": "on", "message": "SAY", "max": 90}, {"from": "on", "to": "off", "message": "BYE"},
    {"from": "on", "to": "lost", "message": "STRAY"}]}"#;
const ITEMS: &str = "Items { roles A, B parameters out order key, out item key, out done
    A -> B: open[out order]\n A -> B: add[in order, out item]\n B -> A: pack[in order, in item, out done] }";

/// Each call takes up the history that the last one kept. Two stores take turns, and each must ignore the other's.
#[test]
fn messages_that_come_singly_are_judged_as_in_one_batch() {
    use proptest::prelude::RngExt;
    use proptest::test_runner::{RngAlgorithm, TestRng};

    for (seed, text) in [(1, CHAT), (2, ITEMS), (3, CHAT), (4, ITEMS)] {
        let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]);
        let mut story = || {
            let mut moves = vec![json!({ "role": "A", "message": "open", "payload": { "order": 1 } })];
            for _ in 0..160 {
                let number = random.random_range(0..if text == CHAT { 400 } else { 60 });
                moves.push(match (text == CHAT, random.random_bool(0.6)) {
                    (true, is_one) => {
                        json!({ "role": "A", "message": "SAY", "id": number, "payload": { "n": is_one } })
                    }
                    (false, true) => {
                        json!({ "role": "A", "message": "add", "payload": { "order": 1, "item": number } })
                    }
                    _ => {
                        json!({ "role": "B", "message": "pack", "payload": { "order": 1, "item": number, "done": 1 } })
                    }
                });
            }
            moves
        };
        let stories = [story(), story()];
        let submit = |world: &Simulation, moves: &[Value]| {
            let request = json!({ "text": text, "messages": moves, "independent": true });
            world.call("guard.submit", &request).unwrap()["judgements"].as_array().unwrap().clone()
        };
        let worlds = [Stage::new().0, Stage::new().0];
        // Or the two would draw the same random marks.
        worlds[1].machine().draws = 1000;
        let mut singly = [Vec::new(), Vec::new()];
        for stretch in 0..=16 {
            for ((world, moves), judged) in worlds.iter().zip(&stories).zip(&mut singly) {
                for one in moves.iter().skip(10 * stretch).take(10) {
                    judged.extend(submit(world, std::slice::from_ref(one)));
                }
            }
        }
        for (moves, judged) in stories.iter().zip(singly) {
            assert!(judged.iter().filter(|one| one["outcome"] == "accepted").count() > 60);
            assert_eq!(judged, submit(&Stage::new().0, moves), "seed {seed}");
        }
    }
}

#[test]
fn a_dead_end_is_named_in_the_correction_and_in_the_status() {
    let world = Stage::new().0;
    let say = |message, enactment| json!({ "role": "A", "message": message, "enactment": enactment });
    let moves = [say("STRAY", "stuck"), say("BYE", "over"), say("SAY", "stuck"), say("SAY", "over")];
    let judged = world.call("guard.submit", &json!({ "text": CHAT, "messages": moves, "independent": true })).unwrap();
    let is_told = |place: usize| judged["judgements"][place]["correction"].as_str().unwrap().contains("dead end");
    assert_eq!([is_told(2), is_told(3)], [true, false]);
    let status = world.call("guard.status", &json!({})).unwrap();
    let stuck = json!({ "id": "stuck", "complete": false, "dead_end": true, "state": "lost", "enabled": [] });
    assert_eq!(status["systems"][0]["enactments"], json!([stuck]));
}
