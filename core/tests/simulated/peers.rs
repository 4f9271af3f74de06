//! Peers, behind a scripted resolver and network. Nothing here can open a connection.

use std::cell::RefCell;
use std::rc::Rc;

use serde_json::{Value, json};

use crate::mail::{every_mishap, office};
use crate::world::Simulation;

const ENVELOPE: &str = "https://dispatch.foo/a2a/ext/envelope/v1";
const PUBLIC: &str = "203.0.113.7";
const HOUR_MS: u64 = 3_600_000;

fn card(url: &str) -> Value {
    json!({ "name": "Tides", "supportedInterfaces": [{ "url": url, "protocolBinding": "HTTP+JSON", "protocolVersion": "1.0" }] })
}

/// Each fetch takes the next reply, and the last one stays; `None` is a network error.
fn script(simulation: &Simulation, addresses: &[&str], replies: Vec<Option<(u16, Value)>>) {
    let addresses = json!(addresses);
    let replies = RefCell::new(replies);
    simulation.machine().databases.hook_calls.clear();
    simulation.machine().databases.network = Some(Rc::new(move |call| {
        if call["hook"] == "resolve" {
            return Some(addresses.clone());
        }
        let mut replies = replies.borrow_mut();
        let reply = if replies.len() > 1 { replies.remove(0) } else { replies[0].clone() };
        reply.map(|(status, body)| json!({ "status": status, "body": body.to_string() }))
    }));
}

pub fn replying(simulation: &Simulation, replies: Vec<Option<(u16, Value)>>) {
    script(simulation, &[PUBLIC], replies);
}

pub fn with_card(addresses: &[&str]) -> Simulation {
    let simulation = office();
    script(&simulation, addresses, vec![Some((200, card("https://peer.example/a2a")))]);
    simulation
}

pub fn adding(url: &str) -> Value {
    json!({ "alias": "tides", "url": url, "untrusted": true, "credential": "hush", "per_hour": 2 })
}

fn send(simulation: &Simulation, to: &str, kind: &str) -> Result<Value, onrecord_core::Refusal> {
    simulation.call("mail.send", &json!({ "principal": "agent:scout", "to": [to], "kind": kind, "body": "When?" }))
}

fn known() -> Simulation {
    let simulation = with_card(&[PUBLIC]);
    simulation.call("mail.add-peer", &adding("https://peer.example")).unwrap();
    simulation
}

/// With a question to the peer that has yet to leave.
pub fn asked() -> Simulation {
    let simulation = known();
    send(&simulation, "a2a:tides", "question").unwrap();
    simulation
}

pub fn task(state: &str, text: &str) -> Value {
    let message = json!({ "messageId": format!("said {text}"), "parts": [{ "text": text }] });
    json!({ "id": "t/1", "contextId": "c1", "status": { "state": format!("TASK_STATE_{state}"), "message": message } })
}

fn tend_after(simulation: &Simulation, milliseconds: u64) {
    simulation.machine().clock_ms += milliseconds;
    while simulation.call("server.tend", &json!({})).unwrap()["due"] == true {}
}

fn fetches(simulation: &Simulation) -> Vec<Value> {
    simulation.machine().databases.hook_calls.iter().filter(|call| call["hook"] == "fetch").cloned().collect()
}

/// All that a peer or the system has said.
fn said(simulation: &Simulation) -> Vec<Value> {
    let database = simulation.machine().databases.only();
    let mut statement =
        database.prepare("SELECT envelope FROM mail_messages WHERE sender != 'agent:scout' ORDER BY id").unwrap();
    statement
        .query_map([], |row| row.get::<_, String>(0))
        .unwrap()
        .map(|text| serde_json::from_str(&text.unwrap()).unwrap())
        .collect()
}

fn kinds(simulation: &Simulation) -> Vec<String> {
    said(simulation).iter().map(|message| format!("{} {}", message["from"], message["kind"]).replace('"', "")).collect()
}

const GIVEN_UP: [&str; 2] = ["agent:onrecord notice", "agent:onrecord answer"];

#[test]
fn an_untrusted_url_is_refused_by_its_form_before_any_lookup() {
    let hosts = [
        "127.0.0.1",
        "203.0.113.7",
        "[::1]",
        "[2001:db8::1]",
        "2130706433",
        "0x7f.1",
        "0177.0.0.1",
        "127.1.",
        "0X7F000001",
    ];
    let others = [
        "http://peer.example",
        "https://ana@peer.example",
        "https://a:b@peer.example",
        "ftp://peer.example",
        "peer.example",
        "https://peer.example:99999",
        "https://",
        "https://peer.example\\@other.example",
    ];
    for url in hosts.map(|host| format!("https://{host}/card")).iter().map(String::as_str).chain(others) {
        let simulation = with_card(&[PUBLIC]);
        assert_eq!(simulation.call("mail.add-peer", &adding(url)).unwrap_err().field.as_deref(), Some("url"), "{url}");
        assert_eq!(simulation.machine().databases.hook_calls, [] as [Value; 0], "{url}");
    }
}

#[test]
fn an_untrusted_name_is_fetched_only_if_all_its_addresses_are_public() {
    let four = "0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.0 100.127.255.255 127.0.0.1 127.9.9.9 169.254.1.1 172.16.0.0 172.31.255.255 192.168.0.1 224.0.0.1 239.1.1.1 255.255.255.255";
    let six =
        ":: ::1 fe80::1 fc00::1 fd00::1 fec0::1 ff02::1 ::10.0.0.1 64:ff9b::10.0.0.1 2002:a00:1:: 2001:0:1:: nonsense";
    let mapped = Vec::from_iter(four.split(' ').map(|address| format!("::ffff:{address}")));
    for address in four.split(' ').chain(six.split(' ')).chain(mapped.iter().map(String::as_str)) {
        let simulation = with_card(&[PUBLIC, address]);
        assert_eq!(
            simulation.call("mail.add-peer", &adding("https://peer.example")).unwrap_err().code,
            "forbidden",
            "{address}"
        );
        assert!(fetches(&simulation).is_empty(), "{address}");
    }
    let public = [
        "100.63.255.255",
        "100.128.0.0",
        "172.15.255.255",
        "172.32.0.0",
        "223.1.1.1",
        "2001:db8::1",
        "::ffff:203.0.113.7",
    ];
    let simulation = with_card(&public);
    simulation.call("mail.add-peer", &adding("https://peer.example")).unwrap();
    assert_eq!(fetches(&simulation)[0]["addresses"], json!(public));
}

#[test]
fn a_name_that_turns_private_later_gets_no_fetch() {
    let simulation = asked();
    script(&simulation, &["10.0.0.1"], vec![None]);
    tend_after(&simulation, 0);
    assert_eq!((fetches(&simulation).len(), kinds(&simulation)), (0, GIVEN_UP.map(String::from).into()));
}

#[test]
fn a_card_is_refused_for_its_origin_its_version_its_security_or_a_redirect() {
    let mut old = card("https://peer.example");
    let mut keyed = card("https://peer.example");
    old["supportedInterfaces"][0]["protocolVersion"] = "0.3".into();
    keyed["securitySchemes"] = json!({ "k": { "apiKeySecurityScheme": { "location": "query", "name": "key" } } });
    for (status, card, problem) in [
        (200, card("https://peer.example:8443/a2a"), "another origin"),
        (200, old, "no A2A 1.0 interface"),
        (200, keyed.clone(), "neither a bearer token"),
        (302, card("https://peer.example"), "status 302"),
    ] {
        let simulation = office();
        replying(&simulation, vec![Some((status, card))]);
        assert!(
            simulation.call("mail.add-peer", &adding("https://peer.example")).unwrap_err().message.contains(problem),
            "{problem}"
        );
    }
    keyed["securitySchemes"]["k"]["apiKeySecurityScheme"]["location"] = "header".into();
    let simulation = office();
    replying(&simulation, vec![Some((200, keyed)), None]);
    simulation.call("mail.add-peer", &adding("https://peer.example")).unwrap();
    send(&simulation, "a2a:tides", "notice").unwrap();
    tend_after(&simulation, 0);
    assert_eq!(fetches(&simulation)[1]["headers"][3], json!(["key", "hush"]));
}

#[test]
fn a_failure_is_retried_for_a_day_and_a_refusal_is_not() {
    let simulation = asked();
    replying(&simulation, vec![None, Some((503, Value::Null))]);
    for wait in [0, 100, 1000, 1000, 1100] {
        tend_after(&simulation, wait);
    }
    let bodies = Vec::from_iter(fetches(&simulation).into_iter().map(|fetch| fetch["body"].clone()));
    assert_eq!((bodies.len(), &bodies[0], kinds(&simulation).len()), (3, &bodies[2], 0));
    tend_after(&simulation, 24 * HOUR_MS);
    assert_eq!(kinds(&simulation), GIVEN_UP);

    let simulation = asked();
    replying(&simulation, vec![Some((400, json!({ "error": { "message": "Not\nnow." } })))]);
    for wait in [0, HOUR_MS] {
        tend_after(&simulation, wait);
    }
    assert_eq!((fetches(&simulation).len(), kinds(&simulation)), (1, GIVEN_UP.map(String::from).into()));
    assert!(said(&simulation)[0]["body"].as_str().unwrap().ends_with(r#"status 400 and "Not now.""#));
}

#[test]
fn a_peers_question_is_answered_into_its_task() {
    let simulation = asked();
    let mut asks = task("INPUT_REQUIRED", "Which port?");
    let mut done = task("COMPLETED", "At six.");
    asks["status"]["message"]["metadata"] =
        json!({ ENVELOPE: { "choices": [" Oban ", "Oban", "Fort\nWilliam", " ", 3] } });
    done["artifacts"] = json!([{ "parts": [{ "text": "At six." }, { "data": { "type": "wake" } }] }]);
    let working = |text| Some((200, task("WORKING", text)));
    replying(
        &simulation,
        vec![
            Some((200, json!({ "task": task("WORKING", "Looking.") }))),
            working("Looking."),
            working("Still."),
            Some((200, asks)),
        ],
    );
    for _ in 0..6 {
        tend_after(&simulation, 1000);
    }
    assert_eq!(fetches(&simulation)[1]["url"], "https://peer.example/a2a/tasks/t%2F1?historyLength=0");
    let question = said(&simulation).pop().unwrap();
    assert_eq!(question["choices"], json!(["Oban", "Fort William"]));

    simulation
        .call("mail.reply", &json!({ "principal": "agent:scout", "message": question["id"], "choice": "oban" }))
        .unwrap();
    replying(&simulation, vec![Some((200, json!({ "task": done }))), Some((200, done))]);
    for _ in 0..2 {
        tend_after(&simulation, 0);
    }
    let sent: Value = serde_json::from_str(fetches(&simulation)[0]["body"].as_str().unwrap()).unwrap();
    assert_eq!([&sent["message"]["taskId"], &sent["message"]["parts"][0]["text"]], ["t/1", "Oban"]);
    assert_eq!(kinds(&simulation), ["a2a:tides notice", "a2a:tides question", "a2a:tides answer"]);
    let answer = said(&simulation).pop().unwrap();
    assert_eq!((&answer["body"], &answer["data"]), (&json!("At six."), &json!({ ENVELOPE: { "type": "wake" } })));
}

#[test]
fn each_end_of_a_task_gives_its_own_mail() {
    let closed = &["a2a:tides notice", "agent:onrecord answer"][..];
    for (to, kind, state, expected) in [
        ("a2a:tides", "question", "FAILED", closed),
        ("a2a:tides", "question", "AUTH_REQUIRED", &["a2a:tides notice"]),
        ("a2a:tides", "handoff", "WORKING", closed),
        ("a2a:tides", "notice", "COMPLETED", &["a2a:tides notice"]),
        ("channel:sea", "question", "COMPLETED", &["a2a:tides notice"]),
        ("channel:sea", "question", "REJECTED", &["a2a:tides notice"]),
    ] {
        let simulation = known();
        simulation.call("mail.join", &json!({ "channel": "sea", "member": "a2a:tides" })).unwrap();
        send(&simulation, to, kind).unwrap();
        replying(
            &simulation,
            vec![Some((200, json!({ "task": task(state, "So.") }))), Some((200, task(state, "So.")))],
        );
        for _ in 0..3 {
            tend_after(&simulation, HOUR_MS);
        }
        assert_eq!(kinds(&simulation), expected, "{to} {kind} {state}");
    }
    let simulation = asked();
    replying(
        &simulation,
        vec![Some((200, json!({ "task": task("SUBMITTED", "") }))), Some((200, task("SUBMITTED", "")))],
    );
    for wait in [0, 167 * HOUR_MS] {
        tend_after(&simulation, wait);
    }
    assert!(said(&simulation).is_empty());
    tend_after(&simulation, 2 * HOUR_MS);
    assert_eq!(kinds(&simulation), GIVEN_UP);
}

#[test]
fn past_its_quota_direct_mail_is_refused_and_a_channels_waits() {
    let simulation = asked();
    simulation.call("mail.join", &json!({ "channel": "sea", "member": "a2a:tides" })).unwrap();
    send(&simulation, "a2a:tides", "notice").unwrap();
    assert_eq!(send(&simulation, "a2a:tides", "notice").unwrap_err().code, "limited");
    send(&simulation, "channel:sea", "notice").unwrap();
    replying(&simulation, vec![Some((200, json!({ "message": { "parts": [{ "text": "Yes." }] } })))]);
    tend_after(&simulation, 0);
    assert_eq!(fetches(&simulation).len(), 2);
    tend_after(&simulation, HOUR_MS);
    assert_eq!(kinds(&simulation), ["a2a:tides answer", "a2a:tides message", "a2a:tides message"]);
}

#[test]
fn a_card_that_moves_or_is_refused_stops_the_peer_with_one_notice() {
    for (reply, status) in [((200, card("https://other.example")), "disabled"), ((401, Value::Null), "failed")] {
        let simulation = known();
        replying(&simulation, vec![Some(reply)]);
        for _ in 0..3 {
            tend_after(&simulation, 25 * HOUR_MS);
        }
        assert_eq!(simulation.call("mail.peers", &json!({})).unwrap()["peers"][0]["status"], status);
        assert_eq!(kinds(&simulation), ["agent:onrecord notice"]);
        assert_eq!(send(&simulation, "a2a:tides", "notice").unwrap_err().code, "not-found");
    }
}

#[test]
fn a_relay_that_is_cut_off_gives_one_answer_in_the_end() {
    let start = || {
        let simulation = asked();
        replying(&simulation, vec![Some((200, json!({ "task": task("COMPLETED", "At six.") })))]);
        (simulation, json!({}))
    };
    every_mishap(start, "server.tend", |simulation, _, _, case| {
        tend_after(simulation, 120_000);
        assert_eq!(kinds(simulation), ["a2a:tides answer"], "{case}");
    });
}

#[test]
fn a_reply_outlasts_the_breaker_and_a_poll_outlasts_a_rate_limit() {
    let simulation = asked();
    simulation.call("mail.configure", &json!({ "agent_turns_per_thread_per_hour": 1 })).unwrap();
    replying(&simulation, vec![Some((200, json!({ "message": { "parts": [{ "text": "At six." }] } })))]);
    for wait in [0, HOUR_MS] {
        tend_after(&simulation, wait);
    }
    assert_eq!((fetches(&simulation).len(), kinds(&simulation).pop().unwrap()), (1, "a2a:tides answer".into()));

    let simulation = asked();
    let opened = json!({ "task": task("SUBMITTED", "") });
    simulation.call("mail.inbox", &json!({ "recipient": "a2a:tides", "mark_read": true })).unwrap();
    replying(
        &simulation,
        vec![
            Some((200, opened)),
            Some((429, Value::Null)),
            Some((200, "Closed for repairs.".into())),
            Some((200, task("COMPLETED", "At six."))),
        ],
    );
    for _ in 0..4 {
        tend_after(&simulation, 3000);
    }
    assert_eq!(kinds(&simulation), ["a2a:tides answer"]);
}

#[test]
fn progress_that_comes_early_is_told_later_and_an_answered_question_is_not() {
    let simulation = asked();
    let reply = |state, text| Some((200, task(state, text)));
    let opened = Some((200, json!({ "task": task("WORKING", "Looking.") })));
    replying(&simulation, vec![opened, reply("WORKING", "Found one.")]);
    for wait in [0, 2000, 2000] {
        tend_after(&simulation, wait);
    }
    assert_eq!(said(&simulation).len(), 1);
    tend_after(&simulation, 60_000);
    replying(&simulation, vec![reply("INPUT_REQUIRED", "Which port?"), reply("WORKING", "Which port?")]);
    for _ in 0..3 {
        tend_after(&simulation, HOUR_MS);
    }
    let bodies = Vec::from_iter(said(&simulation).into_iter().map(|message| message["body"].clone()));
    assert_eq!(bodies, ["Looking.", "Found one.", "Which port?"]);
}

#[test]
fn a_peer_that_fails_leaves_a_question_open_for_its_other_recipients() {
    let simulation = known();
    let asking =
        json!({ "principal": "agent:scout", "to": ["a2a:tides", "human:owner"], "kind": "question", "body": "When?" });
    let question = simulation.call("mail.send", &asking).unwrap();
    replying(&simulation, vec![Some((401, Value::Null))]);
    tend_after(&simulation, 0);
    assert_eq!(kinds(&simulation), ["agent:onrecord notice"]);
    simulation.call("mail.reply", &json!({ "message": question["message"]["id"], "body": "At six." })).unwrap();
}

#[test]
fn mail_that_a_peer_refused_can_be_pruned() {
    let simulation = known();
    send(&simulation, "a2a:tides", "notice").unwrap();
    let pruned = || simulation.call("mail.prune", &json!({ "older_than_days": 0 })).unwrap()["threads"].clone();
    assert_eq!(pruned(), 0);
    replying(&simulation, vec![Some((401, Value::Null))]);
    tend_after(&simulation, 0);
    assert_eq!(pruned(), 1);
}

#[test]
fn a_peer_that_is_added_again_keeps_its_credential_only_at_the_same_urls() {
    for (interface, keeps) in [("https://peer.example/a2a", true), ("https://peer.example/other", false)] {
        let simulation = known();
        replying(&simulation, vec![Some((200, card(interface))), None]);
        simulation.call("mail.add-peer", &json!({ "alias": "tides", "url": "https://peer.example" })).unwrap();
        send(&simulation, "a2a:tides", "notice").unwrap();
        tend_after(&simulation, 0);
        assert_eq!(fetches(&simulation)[1]["headers"].to_string().contains("hush"), keeps);
    }
}

#[test]
fn a_peer_in_a_channel_keeps_no_question_open() {
    let simulation = known();
    simulation.call("mail.add-peer", &json!({ "alias": "winds", "url": "https://peer.example" })).unwrap();
    simulation.call("mail.join", &json!({ "channel": "sea", "member": "a2a:winds" })).unwrap();
    let asking =
        json!({ "principal": "agent:scout", "to": ["a2a:tides", "channel:sea"], "kind": "question", "body": "When?" });
    simulation.call("mail.send", &asking).unwrap();
    let working = Some((200, json!({ "task": task("SUBMITTED", "") })));
    replying(&simulation, vec![Some((401, Value::Null)), working]);
    tend_after(&simulation, 0);
    assert_eq!(kinds(&simulation), GIVEN_UP);
}
