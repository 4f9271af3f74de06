//! Hermes Agent, run through `hermes_shim.py` and read from its hooks and its database.

mod restraints;

use regex_lite::{NoExpand, Regex};
use serde_json::{Value, json};

use super::model::{self, Observed};
use super::pool::Channel;
use super::{Agent, Call, Packet, Reply, Runtime, checks, turn_text, words};
use crate::api::mesh::Sandbox;
use crate::api::{ModelBasis, RuntimeCheck, SourceRecord, Usage};
use crate::base::json::Lookup;
use crate::base::refusal::{Code, Result};
use crate::base::{digest, json, limits, paths};
use crate::world::{Cell, WriteMode};

pub const RUNTIME: Runtime = Runtime {
    transport: "hermes-agent",
    adapter: "hermes-agent",
    program: "hermes",
    settings: &["command_name", "python", "hermes_home"],
    agent: Some(Agent {
        name: "hermes",
        tested_version: "0.19.0",
        also_tested: &[],
        check: |call| Box::pin(async { Ok(check(call)) }),
        install: "pipx install hermes-agent",
        evidence: (ModelBasis::Served, "a hook; only the request in Responses mode"),
        credentials: &["*_API_KEY", "OPENAI_BASE_URL"],
        is_alias: |_| false,
        expands_mentions: false,
        obeys_its_directory: false,
        reads_its_sessions: false,
        own_sandbox: None,
        needs: restraints::NEEDS,
        works_silently: true,
        unknown_session: "Session not found",
        inherits: None,
    }),
    plan,
    run: |call| Box::pin(run(call)),
    clean_up: None,
};

const NAME_THE_PYTHON: &str = "Name its Python in the seat's settings, as python = \"/path/to/venv/bin/python\".";
const SHIM: &str = include_str!("hermes_shim.py");
/// In the other modes the hook's `response_model` repeats the request.
const MODES_THAT_SHOW_THE_SERVED_MODEL: [&str; 2] = ["chat_completions", "anthropic_messages"];

/// Asks a launcher for the command that it runs.
const PRINT_COMMAND: &str = "--print-runtime-command";

/// How to get into the Python that has Hermes.
enum Entry {
    /// One in which it is installed.
    Python(String),
    /// A launcher that runs a bare Python on a bootstrap.
    Launcher(String),
}

fn entry(call: &Call<'_>) -> Result<Entry> {
    match call.settings.text("python")? {
        Some(python) => Ok(Entry::Python(python)),
        None => read_launcher(call, &call.locate(&call.program()?)?, 1),
    }
}

fn check(call: &Call<'_>) -> Vec<RuntimeCheck> {
    let path = paths::join(&restraints::users_folder(call), "config.yaml");
    let config = call.world.read(&path, limits::MIB, true).unwrap_or_default();
    let setting = Regex::new(r#"(?mi)(?:^worktree|"worktree")\s*:\s*(?:true|yes|on)\b"#);
    let wants_worktree = setting.is_ok_and(|setting| setting.is_match(&String::from_utf8_lossy(&config)));
    let cause = "its setting worktree: true needs a Git repository, and a reviewer's copy is none";
    let remedy = format!("Take it out of {path}, and type hermes -w when you want a worktree.");
    let settings = wants_worktree.then(|| RuntimeCheck::failed("settings", cause, remedy));
    [checks::unknown_login()].into_iter().chain(settings).collect()
}

fn plan(call: &Call<'_>) -> Result<Packet> {
    let start = match entry(call)? {
        // `-I` keeps the working directory, which holds untrusted source, off the import path.
        Entry::Python(python) => words([&python, "-I", &call.file("hermes_shim.py")]),
        Entry::Launcher(launcher) => vec![launcher],
    };
    Ok(Packet {
        argv: [start, arguments(call)].concat(),
        env: call.configured_env()?,
        description: "Hermes, with every writing tool vetoed",
        ..Packet::default()
    })
}

/// A launcher's own command, with the shim in the place of Hermes's main module.
async fn bootstrapped(call: &Call<'_>, launcher: &str, forced: &[(&str, &str)]) -> Result<Vec<String>> {
    let question = call.command(&words([launcher, PRINT_COMMAND]), forced)?;
    let answer = call.ask("Hermes's launcher", &question).await?;
    let printed: Vec<String> = serde_json::from_slice(&answer).unwrap_or_default();
    let main = Regex::new(r#"run_module\(\s*['"]hermes_cli\.main['"][^)]*\)"#).ok();
    let shim = format!("run_path({})", json!(call.file("hermes_shim.py")));
    match (printed.as_slice(), main) {
        ([python, .., flag, bootstrap], Some(main)) if flag == "-c" && main.is_match(bootstrap) => {
            let bootstrap = main.replace(bootstrap, NoExpand(&shim));
            Ok([words([python, "-I", "-c", &bootstrap]), arguments(call)].concat())
        }
        _ => Err(Code::RuntimeIncompatible
            .refuse(format!("{launcher} {PRINT_COMMAND} prints a command that onrecord cannot put its safeguards into"))
            .hint(NAME_THE_PYTHON)),
    }
}

fn arguments(call: &Call<'_>) -> Vec<String> {
    let mut argv = words([
        "chat",
        "-Q",
        "--source",
        "onrecord",
        "-t",
        if call.sandbox() == Sandbox::DangerFullAccess { "file,terminal" } else { "file" },
        "--ignore-rules",
    ]);
    argv.extend(call.model.into_iter().flat_map(|model| words(["-m", model])));
    argv.extend(call.resume().into_iter().flat_map(|id| words(["--resume", id])));
    argv
}

/// Follows up to `wrappers` scripts that call another.
fn read_launcher(call: &Call<'_>, launcher: &str, wrappers: u8) -> Result<Entry> {
    let script = call.world.read(launcher, 64 * 1024, true).unwrap_or_default();
    let script = String::from_utf8_lossy(&script);
    if script.contains(PRINT_COMMAND) {
        return Ok(Entry::Launcher(launcher.into()));
    }
    let quoted = script.lines().flat_map(|line| line.split(['"', '\'']));
    let bare = script.split(|c: char| c.is_whitespace() || "!\"'".contains(c));
    for word in quoted.chain(bare).filter(|word| word.starts_with('/') || word.starts_with("python")) {
        match (paths::name(word), call.locate(word)) {
            (name, Ok(python)) if name.starts_with("python") => return Ok(Entry::Python(python)),
            ("hermes", Ok(inner)) if wrappers > 0 => return read_launcher(call, &inner, wrappers - 1),
            _ => {}
        }
    }
    let refusal = Code::ProgramNotFound.refuse(format!("cannot tell which Python {launcher} runs"));
    Err(refusal.hint(NAME_THE_PYTHON))
}

async fn run(call: &Call<'_>) -> Result<Reply> {
    call.world.put(&call.file("hermes_shim.py"), SHIM.as_bytes(), WriteMode::Scratch)?;
    let home = call.settings.text("hermes_home")?.map(|home| paths::join(&call.places.base, &home));
    let home = home.filter(|_| !call.hold.has_stand_in());
    let store = restraints::session_store(call).await?;
    let mut forced = vec![("TERMINAL_CWD", &*call.places.work)];
    let sandbox = json::name(&call.sandbox());
    forced.push(("ONRECORD_SANDBOX", &sandbox));
    forced.extend(home.as_deref().map(|home| ("HERMES_HOME", home)));
    forced.extend(store.as_deref().map(|store| ("ONRECORD_SESSIONS", store)));
    let argv = match entry(call)? {
        Entry::Python(_) => plan(call)?.argv,
        Entry::Launcher(launcher) => bootstrapped(call, &launcher, &forced).await?,
    };
    let command = call.command(&argv, &forced)?;
    let mut request = Value::Null;
    let mut responses = Vec::new();
    let finished = call.stream(&command, |channel, line| {
        let event: Value =
            if channel == Channel::Stdout { serde_json::from_str(line).unwrap_or_default() } else { Value::Null };
        match event.text_at("/event") {
            Some("request") if request.is_null() => request = event,
            Some("tool") => call.uses_tool(event.at("/arguments")),
            Some("done") => call.has_answered.set(true),
            Some("response") => {
                let usage =
                    Usage::new(event.count_at("/usage/prompt_tokens"), event.count_at("/usage/output_tokens"), None);
                call.usage.set(call.usage.get().plus(usage));
                call.has_used(call.usage.get());
                responses.push(event);
            }
            _ => {}
        }
        call.saw_session(responses.last().unwrap_or(&request).text_at("/session_id"), true)
    });
    let finished = finished.await?;
    // Compressing a long conversation moves it to a new session, so the last id is the one to read.
    let session_id = responses.last().unwrap_or(&request).text_at("/session_id");
    let (Some(0), Some(home), Some(session_id)) = (finished.status, request.text_at("/home"), session_id) else {
        return Err(call.failure(&command, &finished, None));
    };
    let answer =
        final_message(call, &store.clone().unwrap_or_else(|| paths::join(home, "state.db")), session_id).await?;
    let Some(answer) = answer.filter(|_| !responses.is_empty()) else {
        return Err(call.failure(
            &command,
            &finished,
            Some("its answer was cut off, by the connection or the token limit"),
        ));
    };

    // A configured fallback takes over silently, so every response is held to the first request.
    let provider = request.text_at("/provider").unwrap_or("unknown");
    if let Some(other) =
        responses.iter().filter_map(|response| response.text_at("/provider")).find(|name| *name != provider)
    {
        return Err(model::mismatch("provider", provider, other));
    }
    let served = |response: &'_ Value| {
        let shown = response.text_at("/api_mode").is_some_and(|mode| MODES_THAT_SHOW_THE_SERVED_MODEL.contains(&mode));
        response.text_at("/response_model").filter(|_| shown).map(String::from)
    };
    let basis = if responses.iter().all(|response| served(response).is_some()) {
        ModelBasis::Served
    } else {
        ModelBasis::Requested
    };
    let answered = responses
        .iter()
        .filter_map(|response| served(response).or(response.text_at("/model").map(String::from)))
        .collect();
    Ok(Reply {
        text: turn_text(&answer),
        session_id: session_id.into(),
        provider: provider.into(),
        models: Observed { requested: request.text_at("/model").map(String::from), answered, basis, source: "hook" },
        proof: json!({ "kind": "hermes-hook" }),
        sources: vec![finished.source(), SourceRecord { name: "database".into(), sha256: digest::sha256(&answer) }],
    })
}

/// The session's answer, if it ended properly and in one piece. Hermes exits 0 either way.
async fn final_message(call: &Call<'_>, database: &str, session_id: &str) -> Result<Option<String>> {
    const LAST: &str = "SELECT role, finish_reason, content FROM messages WHERE session_id = ? AND active = 1 ORDER BY id DESC LIMIT 1";
    const CUT: &str = "SELECT id FROM messages WHERE session_id = ?1 AND finish_reason = 'length' AND id > \
        (SELECT coalesce(max(id), 0) FROM messages WHERE session_id = ?1 AND role = 'user' AND content NOT LIKE '[System:%') LIMIT 1";
    let results = call.query(database, &[(LAST, &[session_id]), (CUT, &[session_id])]).await?;
    let cells: Vec<_> = results.into_iter().flatten().flatten().collect();
    Ok(match cells.as_slice() {
        [Cell::Text(role), Cell::Text(finish), Cell::Text(content)] if role == "assistant" && finish == "stop" => {
            Some(content.clone())
        }
        _ => None,
    })
}
