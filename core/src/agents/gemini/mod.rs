//! Gemini CLI, read from its JSON result.
//!
//! Its model names fall back to the request when the server gives none, so a mismatch is
//! evidence and a match is not.

mod restraints;

use std::ops::ControlFlow;

use serde_json::{Value, json};

use super::model::Observed;
use super::pool::Channel;
use super::resume::Resume;
use super::stream::LONGEST_LINE;
use super::{Agent, Call, Packet, Reply, Runtime, checks, turn_text, words};
use crate::api::{ModelBasis, RuntimeCheck, SourceRecord, Usage};
use crate::base::json::Lookup;
use crate::base::refusal::{Refusal, Result};
use crate::base::{limits, paths};
use crate::world::WriteMode;

pub const RUNTIME: Runtime = Runtime {
    transport: "gemini-cli",
    adapter: "gemini-cli",
    program: "gemini",
    settings: &["command_name"],
    agent: Some(Agent {
        name: "gemini",
        tested_version: "0.72.0",
        also_tested: &[],
        check: |call| Box::pin(async { Ok(vec![login(call)]) }),
        install: "npm install -g @google/gemini-cli",
        evidence: (ModelBasis::Requested, "its statistics, which do show a mismatch"),
        credentials: &[
            "GEMINI_API_KEY",
            "GOOGLE_API_KEY",
            "GOOGLE_APPLICATION_CREDENTIALS",
            "GOOGLE_CLOUD_PROJECT",
            "GOOGLE_GEMINI_BASE_URL",
        ],
        is_alias: |name| matches!(name, "auto" | "pro" | "flash" | "flash-lite") || name.starts_with("auto-"),
        expands_mentions: true,
        obeys_its_directory: true,
        reads_its_sessions: true,
        own_sandbox: None,
        needs: restraints::NEEDS,
        works_silently: true,
        unknown_session: "Invalid session identifier|No previous sessions found",
        inherits: None,
    }),
    plan,
    run: |call| Box::pin(run(call)),
    clean_up: None,
};

const KEYS: [&str; 2] = ["GEMINI_API_KEY", "GOOGLE_API_KEY"];

const CONSUMERS: &str = "Gemini CLI has served no consumer Google account since 2026-06-18. \
    If yours is one, use an API key or Vertex AI.";

fn login(call: &Call<'_>) -> RuntimeCheck {
    let unseen = |remedy| RuntimeCheck { remedy: Some(remedy), ..checks::unknown_login() };
    let by_account =
        || (restraints::login_kind(call).as_deref() == Some("oauth-personal")).then(|| unseen(CONSUMERS.into()));
    by_account()
        .or_else(|| checks::login_by_variable(call, &KEYS))
        .or_else(|| unseen_key(call).map(unseen))
        .unwrap_or_else(checks::unknown_login)
}

/// What to do about a key that the CLI finds when a person starts it in the project, and not in a turn.
fn unseen_key(call: &Call<'_>) -> Option<String> {
    if KEYS.iter().any(|key| call.variable(key).is_some()) {
        return None;
    }
    [".gemini/.env", ".env"].iter().find_map(|file| {
        let bytes = call.world.read(&paths::join(&call.places.base, file), limits::MIB, true).ok()?;
        let key = KEYS.iter().find(|key| String::from_utf8_lossy(&bytes).contains(*key))?;
        Some(format!(
            "{key} is in the project's {file}, which no reviewer loads. Export it, or put it in ~/.gemini/.env."
        ))
    })
}

fn plan(call: &Call<'_>) -> Result<Packet> {
    // Of its two JSON formats, only this one tells the main model from side calls.
    let mut argv = words([&call.program()?, "--skip-trust", "-o", "json", "--approval-mode", "default"]);
    // An administrator's policy outranks the user's own, but a system-wide one displaces it.
    let policy = call.file("read-only.toml");
    argv.extend(words(["--policy", &policy, "--admin-policy", &policy]));
    argv.extend(words(["--extensions", "none", "--allowed-mcp-server-names", "onrecord-allows-none"]));
    argv.extend(call.model.into_iter().flat_map(|model| words(["-m", model])));
    Ok(Packet {
        argv,
        env: call.configured_env()?,
        description: "Gemini CLI, under a deny policy",
        ..Packet::default()
    })
}

async fn run(call: &Call<'_>) -> Result<Reply> {
    call.world.put(&call.file("read-only.toml"), restraints::policy(call.sandbox()).as_bytes(), WriteMode::Scratch)?;
    let mut argv = plan(call)?.argv;
    if let Some(session) = call.session {
        // It names its session only at the end, so the id is ours to choose.
        let id = session.id.clone().unwrap_or_else(|| uuid(call));
        let exists = session.id.is_some() && (!session.is_unproven || session_file(call, &id).is_some());
        argv.extend(words([
            if exists { "--resume" } else { "--session-id" },
            &id,
            "--include-directories",
            session.workspace,
        ]));
        let _ = call.saw_session(Some(&id), false);
        session.check()?;
    }
    let command = call.command(&argv, &[])?;
    let mut document = String::new();
    let finished = call.stream(&command, |channel, line| {
        if channel == Channel::Stdout && (line.starts_with('{') || !document.is_empty()) {
            document.push_str(line);
            call.has_answered.set(line.ends_with('}') && !line.starts_with(' ') && first_json(&document).is_some());
        }
        if document.len() > LONGEST_LINE { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    let finished = finished.await?;
    // After an HTTP error the document goes to stderr.
    let on_stderr = || first_json(finished.stderr.split_at(finished.stderr.rfind("{\n  \"session_id\"")?).1);
    let result = first_json(&document).or_else(on_stderr).unwrap_or_default();
    let models = || result.at("/stats/models").as_object().into_iter().flatten();
    let tokens =
        |kind: &str| models().filter_map(|(_, stats)| stats.at("/tokens").count_at(kind)).reduce(u64::saturating_add);
    let output = tokens("/candidates").map(|answer| answer.saturating_add(tokens("/thoughts").unwrap_or_default()));
    call.usage.set(Usage::new(tokens("/prompt"), output, None));

    let succeeded = finished.status == Some(0) && result.at("/error").is_null();
    let (Some(session_id), Some(answer), true) =
        (result.text_at("/session_id"), result.at("/response").as_str(), succeeded)
    else {
        let failure = call.failure(&command, &finished, result.text_at("/error/message"));
        return Err(unseen_key(call).into_iter().fold(failure, Refusal::and_hint));
    };
    let _ = call.saw_session(Some(session_id), false);
    call.session.map_or(Ok(()), Resume::check)?;
    // A failed request is counted under the requested name, with no tokens.
    let answered =
        models().filter(|(_, stats)| stats.count_at("/roles/main/tokens/total").is_some_and(|total| total > 0));
    let routed = models().any(|(_, stats)| !stats.at("/roles/utility_router").is_null());
    let session = if routed { None } else { session_record(call, session_id) };
    let (source, requested) = session.unzip();
    let requested = requested.or_else(|| Some(call.model.unwrap_or("auto").into()));
    let answered = answered.map(|(name, _)| name.clone()).collect();
    Ok(Reply {
        text: turn_text(answer),
        session_id: session_id.into(),
        provider: "google".into(),
        models: Observed { requested, answered, basis: ModelBasis::Requested, source: "stdout" },
        proof: json!({ "kind": "gemini-result" }),
        sources: [finished.source()].into_iter().chain(source).collect(),
    })
}

fn first_json(text: &str) -> Option<Value> {
    serde_json::Deserializer::from_str(text).into_iter().next()?.ok()
}

fn uuid(call: &Call<'_>) -> String {
    let hex = call.world.random_hex(15);
    let part = |range| hex.get(range).unwrap_or_default();
    format!("{}-{}-4{}-8{}-{}", part(0..8), part(8..12), part(12..15), part(15..18), part(18..30))
}

fn session_file(call: &Call<'_>, session_id: &str) -> Option<String> {
    let projects = paths::join(&call.home("GEMINI_CLI_HOME", "."), ".gemini/tmp");
    let ending = format!("-{}.jsonl", session_id.get(..8)?);
    let mut chats = call.children(&projects).flat_map(|project| call.children(&paths::join(&project, "chats")));
    chats.find(|path| path.ends_with(&ending))
}

/// The model that the CLI first asked for in this turn, from the session's file.
fn session_record(call: &Call<'_>, session_id: &str) -> Option<(SourceRecord, String)> {
    let (source, lines) = call.record("session", &session_file(call, session_id)?)?;
    let rows = lines.lines().filter_map(first_json).filter(|row| row.text_at("/type") == Some("gemini"));
    let mut models = rows.filter_map(|row| row.text_at("/model").map(String::from));
    Some((source, if call.resume().is_some() { models.next_back() } else { models.next() }?))
}
