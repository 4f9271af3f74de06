//! Every caller of an agent is held to the same rules.

use std::cell::Cell;

use onrecord_core::Refusal;
use serde_json::{Value, json};

use crate::mesh::CONFIG;
use crate::scene::VERDICT;
use crate::vectors::stage::{Stage, printing};
use crate::world::Simulation;
use crate::world::process::{Ending, Launch};

/// What a user asks of a turn.
#[derive(Default)]
struct Terms {
    runtime: Option<&'static str>,
    max_tokens: Option<u64>,
    model_aliases: Vec<&'static str>,
    drop_env: Vec<&'static str>,
    require_served: bool,
}

impl Terms {
    fn runtime(&self) -> &str {
        self.runtime.unwrap_or("claude")
    }

    fn seat(&self) -> String {
        format!("{}:m-1", self.runtime())
    }

    fn limits(&self) -> Value {
        self.max_tokens.map_or(json!({}), |tokens| json!({ "max_tokens": tokens }))
    }
}

struct Caller {
    name: &'static str,
    /// A reply of the right form that holds these words.
    reply: fn(&str) -> String,
    take_turn: fn(&Simulation, &Terms) -> Result<Value, Refusal>,
}

const CALLERS: [Caller; 4] = [
    Caller { name: "dialogue", reply: |words| format!("{words}\n\n{VERDICT}"), take_turn: review },
    Caller { name: "wake", reply: |words| words.into(), take_turn: wake },
    Caller {
        name: "enact",
        reply: |words| json!({ "choice": 1, "payload": { "word": words } }).to_string(),
        take_turn: enact,
    },
    Caller { name: "mesh", reply: |words| format!("## Discussion Reply\n{words}\n"), take_turn: sync },
];

fn review(world: &Simulation, terms: &Terms) -> Result<Value, Refusal> {
    let options = json!({ "model_aliases": terms.model_aliases, "drop_env": terms.drop_env });
    let request = json!({
        "files": ["design.md"], "with": [terms.seat()], "seats": { "all": options },
        "limits": terms.limits(), "require_served": terms.require_served,
    });
    world.call("app.review", &request)
}

fn wake(world: &Simulation, terms: &Terms) -> Result<Value, Refusal> {
    let item = json!({
        "item": "docs", "runtime": terms.seat(), "model_aliases": terms.model_aliases, "drop_env": terms.drop_env,
        "limits": terms.limits(), "require_served": terms.require_served,
    });
    world.call("mail.set-item", &item)?;
    world.call("mail.send", &json!({ "to": ["task:docs"], "body": "Is it ready?" }))?;
    world.call("mail.wake", &json!({ "item": "docs" }))
}

fn enact(world: &Simulation, terms: &Terms) -> Result<Value, Refusal> {
    let protocol = "Say { roles A, B parameters out id key, out word\n A -> B: say[out id, out word] }";
    world.machine().disk.put("/in/say.bspl", protocol);
    let request = json!({
        "files": ["/in/say.bspl"], "goal": "Say it once.", "roles": { "*": terms.seat() }, "enactments": 1,
        "corrections": 1, "model_aliases": { "A": terms.model_aliases }, "drop_env": terms.drop_env,
        "limits": terms.limits(), "require_served": terms.require_served,
    });
    let report = world.call("guard.enact", &request)?;
    // A run reports these two as its outcome.
    match report["outcome"].as_str().unwrap() {
        "limit" => Err(onrecord_core::Code::LimitReached.refuse(report["detail"].to_string())),
        "blocked" => Err(onrecord_core::Code::MalformedTurn.refuse(report["detail"].to_string())),
        _ => Ok(report),
    }
}

fn sync(world: &Simulation, terms: &Terms) -> Result<Value, Refusal> {
    world.machine().disk.put(CONFIG, json!({ "mams_channels": [] }).to_string());
    let channel = json!({
        "name": "default", "runner": terms.runtime(), "model": "m-1",
        "model_aliases": terms.model_aliases, "drop_env": terms.drop_env, "limits": terms.limits(),
    });
    world.call("mesh.configure", &json!({ "mams_channels": [channel] }))?;
    world.call("mesh.sync", &json!({ "sync_message": "Hello.", "require_served": terms.require_served }))
}

/// A machine whose Claude Code gives these replies in turn, as `model`, for 100 tokens each.
fn answering(model: &'static str, replies: Vec<String>) -> Simulation {
    let given = Cell::new(0);
    let claude = move |Launch { command, number, .. }: Launch<'_>| {
        if command.argv[1] == "--version" {
            return printing("1.0.0\n");
        }
        let resumed = command.argv.iter().skip_while(|word| *word != "--resume").nth(1);
        let session = resumed.cloned().unwrap_or(format!("s{number}"));
        let reply = &replies[given.replace(given.get() + 1).min(replies.len() - 1)];
        let usage = json!({ "input_tokens": 100, "output_tokens": 0 });
        let answer = json!({ "type": "assistant", "message": { "model": model } });
        let result =
            json!({ "type": "result", "is_error": false, "session_id": session, "result": reply, "usage": usage });
        printing(format!("{answer}\n{result}\n"))
    };
    let stage = Stage::new().install("claude", claude).install("gemini", |_| printing(""));
    stage.with(|machine| drop(machine.variables.insert("HOME".into(), "/home".into()))).0
}

fn launches(world: &Simulation) -> usize {
    world.machine().processes.started.iter().filter(|command| command.argv[1] != "--version").count()
}

impl Caller {
    /// The code of its refusal, if any, and how often it launched the agent.
    fn outcome(&self, world: &Simulation, terms: &Terms) -> (Option<String>, usize) {
        ((self.take_turn)(world, terms).err().map(|refusal| refusal.code), launches(world))
    }
}

fn token() -> String {
    format!("ghp_{}", "a1B2".repeat(9))
}

#[test]
fn nothing_is_launched_once_the_budget_is_used_up() {
    for caller in CALLERS {
        let world = answering("m-1", vec![String::new(), (caller.reply)("Yes.")]);
        let terms = Terms { max_tokens: Some(100), ..Terms::default() };
        assert_eq!(caller.outcome(&world, &terms), (Some("limit-reached".into()), 1), "{}", caller.name);
    }
}

#[test]
fn a_budget_lasts_from_one_call_to_the_next() {
    for caller in [&CALLERS[1], &CALLERS[3]] {
        let world = answering("m-1", vec![(caller.reply)("Yes.")]);
        let terms = |max_tokens| Terms { max_tokens: Some(max_tokens), ..Terms::default() };
        assert_eq!(caller.outcome(&world, &terms(100)), (None, 1), "{}", caller.name);
        assert_eq!(caller.outcome(&world, &terms(100)), (Some("limit-reached".into()), 1), "{}", caller.name);
        assert_eq!(caller.outcome(&world, &terms(101)), (None, 2), "{}", caller.name);
    }
}

#[test]
fn a_reply_of_the_wrong_form_is_sent_back_once() {
    for caller in CALLERS {
        let mended = answering("m-1", vec![String::new(), (caller.reply)("Yes.")]);
        assert_eq!(caller.outcome(&mended, &Terms::default()), (None, 2), "{}", caller.name);
        let stubborn = answering("m-1", vec![String::new()]);
        assert_eq!(caller.outcome(&stubborn, &Terms::default()), (Some("malformed-turn".into()), 2), "{}", caller.name);
    }
}

#[test]
fn another_name_for_the_model_passes_only_as_an_alias() {
    for caller in CALLERS {
        let world = || answering("house-blend", vec![(caller.reply)("Yes.")]);
        assert_eq!(caller.outcome(&world(), &Terms::default()), (Some("model-mismatch".into()), 1), "{}", caller.name);
        let terms = Terms { model_aliases: vec!["house-blend"], ..Terms::default() };
        assert_eq!(caller.outcome(&world(), &terms), (None, 1), "{}", caller.name);
    }
}

#[test]
fn a_turn_inherits_only_its_logins_variables_less_those_that_are_dropped() {
    for caller in CALLERS {
        let world = answering("m-1", vec![(caller.reply)("Yes.")]);
        let names = ["ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "DEPLOY_KEY"];
        world.machine().variables.extend(names.map(|name| (name.into(), "x".into())));
        (caller.take_turn)(&world, &Terms { drop_env: vec![names[0]], ..Terms::default() }).unwrap();
        let command = world.machine().processes.started.pop().unwrap();
        let has = |name: &str| command.environment.contains(&(name.into(), Some("x".into())));
        assert_eq!((command.is_bare, names.map(has)), (true, [false, true, false]), "{}", caller.name);
    }
}

#[test]
fn a_failed_runtime_leaves_its_output_without_credentials() {
    for caller in CALLERS {
        let world = answering("m-1", Vec::new());
        let stderr = format!("the key {} is out of credit", token());
        world.machine().install("claude", move |_| Ending { stderr: stderr.clone(), status: 1, ..Ending::default() });
        let refusal = (caller.take_turn)(&world, &Terms::default()).unwrap_err();
        assert!(!format!("{refusal:?}").contains(&token()), "{}", caller.name);
        let hint = refusal.hint.unwrap();
        let path = hint.lines().find_map(|line| line.strip_prefix("Its output is in: ")).unwrap();
        let log = String::from_utf8(world.machine().disk.files[path].clone()).unwrap();
        assert!(log.contains("is out of credit") && !log.contains(&token()), "{}: {log}", caller.name);
    }
}

#[test]
fn a_reply_over_8_mib_is_refused() {
    for caller in CALLERS {
        let world = answering("m-1", vec![(caller.reply)(&"x".repeat(8 << 20))]);
        assert_eq!(caller.outcome(&world, &Terms::default()), (Some("too-large".into()), 1), "{}", caller.name);
    }
}

#[test]
fn a_credential_in_a_reply_is_neither_returned_nor_shared() {
    for caller in CALLERS {
        let world = answering("m-1", vec![(caller.reply)(&format!("Use {} for it.", token()))]);
        let outcome = (caller.take_turn)(&world, &Terms::default());
        let returned = format!("{outcome:?}");
        match caller.name {
            "dialogue" => assert_eq!(outcome.unwrap_err().code, "secret-found"),
            name => assert!(returned.contains("Use [a GitHub token] for it."), "{name}: {returned}"),
        }
        let logs = ["guard.log", "mesh.log", "app.inbox"].map(|operation| world.call(operation, &json!({})));
        let machine = world.machine();
        let committed = machine.repository.blobs.values().map(|bytes| String::from_utf8_lossy(bytes));
        let shared = format!("{returned} {logs:?} {:?} {}", machine.events, String::from_iter(committed));
        assert!(!shared.contains(&token()), "{}", caller.name);
    }
}

#[test]
fn a_demand_that_no_record_could_meet_is_refused_before_any_launch() {
    for caller in CALLERS {
        let terms = Terms { runtime: Some("gemini"), require_served: true, ..Terms::default() };
        let outcome = caller.outcome(&answering("m-1", Vec::new()), &terms);
        assert_eq!(outcome, (Some("weak-evidence".into()), 0), "{}", caller.name);
    }
}

#[test]
fn only_the_clis_own_words_for_an_unknown_session_mean_that_it_is_lost() {
    for (runtime, said, code) in [
        ("claude", "No conversation found with session ID: s-1", "session-lost"),
        ("claude", "thread s-1 not found", "runtime-failed"),
        ("codex", "thread/resume failed: no rollout found for thread id s-1", "session-lost"),
        ("codex", "Thread s-1 not found", "session-lost"),
        ("codex", "thread pool config not found", "runtime-failed"),
        ("codex", "thread pool not found", "runtime-failed"),
    ] {
        let world = answering("m-1", Vec::new());
        world.machine().install(runtime, move |_| Ending { stderr: said.into(), status: 1, ..Ending::default() });
        world.machine().variables.insert("ONRECORD_CONFINE".into(), "off".into());
        let channel = json!({ "name": "default", "runner": runtime, "session_id": "s-1" });
        world.machine().disk.put(CONFIG, json!({ "mams_channels": [channel] }).to_string());
        assert_eq!(world.call("mesh.sync", &json!({ "sync_message": "Hello." })).unwrap_err().code, code, "{said}");
    }
}
