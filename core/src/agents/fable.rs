//! MADP's `fable-session` transport: Claude Code in a tmux session, audited afterwards.

use std::ops::ControlFlow;

use serde_json::{Value, json};

use super::model::Observed;
use super::stream::Lines;
use super::{Call, Packet, Reply, Runtime, Step, settings, turn_text, words};
use crate::api::{ModelBasis, SourceRecord, Usage};
use crate::base::json::Lookup;
use crate::base::refusal::{Code, Refusal, Result};
use crate::base::{digest, limits, paths};
use crate::world::Command;

pub const RUNTIME: Runtime = Runtime {
    transport: "fable-session",
    adapter: "claude-fable",
    program: "fable-session",
    settings: &["command_name", "tmux_command_name", "project", "registry", "state_dir", "tmux_prefix"],
    agent: None,
    plan,
    run: |call| Box::pin(run(call)),
    clean_up: Some(|call| Box::pin(close_lane(call))),
};

const AUDIT_FIELDS: [&str; 8] = [
    "verdict",
    "evidence_complete",
    "observed_message_models",
    "final_response_model",
    "fallback_event_count",
    "reason_codes",
    "result",
    "session_ids",
];

/// The tmux session's name. It follows from the attempt's id, so recovery can find it again.
fn lane(call: &Call<'_>) -> Result<String> {
    let lane = format!("{}{}-{}", call.settings.required_text("tmux_prefix")?, call.round_id, call.tag());
    if lane.len() > 64 || !lane.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c)) {
        let rule = "and a tmux session's name takes at most 64 letters, digits, '_' and '-'";
        return Err(settings::invalid("tmux_prefix", &format!("gives the lane {lane:?}, {rule}")));
    }
    Ok(lane)
}

fn start_argv(call: &Call<'_>, mode: &[&str]) -> Result<Vec<String>> {
    let path = |key| call.settings.required_text(key).map(|path| paths::join(&call.places.base, &path));
    let mut argv = words([&call.program()?, "run", "--project", &call.settings.required_text("project")?]);
    argv.extend(words([
        "--task",
        &call.file("task.md"),
        "--registry",
        &path("registry")?,
        "--state-dir",
        &path("state_dir")?,
    ]));
    argv.extend(mode.iter().map(|word| (*word).into()));
    Ok(argv)
}

fn watch_argv(call: &Call<'_>, manifest: &str) -> Result<Vec<String>> {
    Ok(words([&call.program()?, "watch", "--manifest", manifest, "--follow"]))
}

fn audit_argv(call: &Call<'_>, manifest: &str) -> Result<Vec<String>> {
    Ok(words([&call.program()?, "audit", "--manifest", manifest, "--format", "json"]))
}

/// The `=` asks for that exact name; tmux would otherwise match a prefix of someone else's session.
fn tmux_argv(call: &Call<'_>, verb: &str) -> Result<Vec<String>> {
    let tmux = call.settings.text("tmux_command_name")?.unwrap_or_else(|| "tmux".into());
    Ok(words([&tmux, verb, "-t", &format!("={}", lane(call)?)]))
}

fn plan(call: &Call<'_>) -> Result<Packet> {
    let step = |purpose, argv: Result<_>| argv.map(|argv| Step { purpose, argv });
    Ok(Packet {
        argv: start_argv(call, &["--launch", "--tmux", &lane(call)?])?,
        env: call.configured_env()?,
        description: "fable-session runs Claude Code in a tmux lane, and its audit proves the model",
        lifecycle: vec![
            step("dry-run preflight", start_argv(call, &["--dry-run"]))?,
            step("watch the lane to its end", watch_argv(call, "{manifest}"))?,
            step("audit the transcript", audit_argv(call, "{manifest}"))?,
            step("after a failure: kill the lane", tmux_argv(call, "kill-session"))?,
            step("after a failure: prove that the lane is gone", tmux_argv(call, "has-session"))?,
        ],
    })
}

async fn run(call: &Call<'_>) -> Result<Reply> {
    call.perform("fable-session's dry run", &call.command(&start_argv(call, &["--dry-run"])?, &[])?, &[]).await?;
    call.left_running.set(true);
    // The launch may start the tmux server, which has to outlive it.
    let launch = Command { supervised: false, ..call.command(&plan(call)?.argv, &[])? };
    let announced = call.ask("fable-session's launch", &launch).await?;
    let manifest_path = manifest_path(&String::from_utf8_lossy(&announced))?;
    call.perform("fable-session's watch", &call.command(&watch_argv(call, &manifest_path)?, &[])?, &[]).await?;

    let manifest = object("manifest", &read(call, "manifest", &manifest_path, limits::MIB)?)?;
    let field =
        |name| manifest.text_at(&format!("/{name}")).ok_or_else(|| invalid(&format!("the manifest has no {name}")));
    let session_id = field("session_id")?;
    let stream_path = field("expected_transcript_path")?;
    let audit = audit(call, &manifest_path).await?;
    let model = check_audit(&audit, session_id)?;
    let stream = read(call, "stream", stream_path, 256 * limits::MIB)?;
    let answer = final_answer(&stream, session_id)?;

    let stream_sha256 = digest::sha256(&stream);
    let audited: Value =
        AUDIT_FIELDS.iter().map(|name| (*name, audit.get(name).cloned().unwrap_or_default())).collect();
    let proof = json!({
        "kind": "fable-session",
        "tool": manifest.at("/tool"),
        "run_id": manifest.at("/run_id"),
        "manifest_path": manifest_path,
        "stream_path": stream_path,
        "stream_sha256": stream_sha256,
        "watch_exit": 0,
        "watch_invocations": 1,
        "provider_basis": "fable-session runs only Claude Code, so the provider is taken to be anthropic",
        "audit": audited,
    });
    Ok(Reply {
        text: turn_text(&answer),
        session_id: session_id.into(),
        provider: "anthropic".into(),
        models: Observed {
            requested: call.model.map(String::from),
            answered: vec![model],
            basis: ModelBasis::Served,
            source: "audit",
        },
        proof,
        sources: vec![SourceRecord { name: "stream".into(), sha256: stream_sha256 }],
    })
}

fn invalid(problem: &str) -> Refusal {
    Code::InvalidEvidence.refuse(format!("fable-session: {problem}"))
}

fn read(call: &Call<'_>, what: &str, path: &str, limit: u64) -> Result<Vec<u8>> {
    let path = paths::join(&call.places.work, path);
    call.world
        .read(&path, limit, false)
        .map_err(|fault| invalid(&format!("cannot read the {what} {path}: {}", fault.message)))
}

fn object(what: &str, bytes: &[u8]) -> Result<Value> {
    serde_json::from_slice(bytes)
        .ok()
        .filter(Value::is_object)
        .ok_or_else(|| invalid(&format!("the {what} is not a JSON object")))
}

fn manifest_path(announced: &str) -> Result<String> {
    let path =
        announced.lines().find_map(|line| line.split_once("run manifest: ")?.1.trim_end().strip_suffix(" (pending)"));
    path.filter(|path| path.starts_with('/'))
        .map(String::from)
        .ok_or_else(|| invalid("the launch named no absolute run manifest"))
}

/// An audit that finds fault exits 1 or 2, and its report says why.
async fn audit(call: &Call<'_>, manifest_path: &str) -> Result<Value> {
    let (finished, printed) = call.capture(&call.command(&audit_argv(call, manifest_path)?, &[])?).await?;
    let audit = object("audit", &printed);
    if audit.as_ref().ok().and_then(|audit| audit.text_at("/verdict")).is_none_or(|verdict| verdict == "PURE") {
        call.require_success("fable-session's audit", &finished)?;
    }
    let audit = audit?;
    call.usage.set(Usage::new(audit.count_at("/usage/input_tokens"), audit.count_at("/usage/output_tokens"), None));
    Ok(audit)
}

fn check_audit(audit: &Value, session_id: &str) -> Result<String> {
    if audit.text_at("/verdict") != Some("PURE") {
        let verdict = audit.at("/verdict");
        let models = audit.at("/observed_message_models");
        return Err(invalid(&format!(
            "the audit's verdict is {verdict}, not PURE; it saw {models} and says {}",
            audit.at("/reason_codes")
        )));
    }
    let required = [
        ("evidence_complete", json!(true)),
        ("result/subtype", json!("success")),
        ("result/is_error", json!(false)),
        ("session_ids", json!([session_id])),
    ];
    for (name, expected) in required {
        let observed = audit.at(&format!("/{name}"));
        if *observed != expected {
            return Err(invalid(&format!("the audit's {name} is {observed}, expected {expected}")));
        }
    }
    audit
        .text_at("/final_response_model")
        .map(String::from)
        .ok_or_else(|| invalid("the audit has no final_response_model"))
}

/// The last assistant message that has any text.
fn final_answer(stream: &[u8], session_id: &str) -> Result<String> {
    let mut answer = Err(invalid("the stream holds no assistant text"));
    let mut read_line = |line: &[u8]| {
        if line.trim_ascii().is_empty() {
            return ControlFlow::Continue(());
        }
        let Ok(event) = serde_json::from_slice::<Value>(line) else {
            answer = Err(invalid("the stream has a malformed line"));
            return ControlFlow::Break(());
        };
        if event.text_at("/type") == Some("assistant") {
            if ["/session_id", "/sessionId"].iter().any(|key| event.text_at(key).is_some_and(|id| id != session_id)) {
                answer = Err(invalid("the stream holds a message from another session"));
                return ControlFlow::Break(());
            }
            let blocks =
                event.list_at("/message/content").iter().filter(|block| block.text_at("/type") == Some("text"));
            let text: String = blocks.filter_map(|block| block.at("/text").as_str()).collect();
            if !text.trim().is_empty() {
                answer = Ok(text);
            }
        }
        ControlFlow::Continue(())
    };
    let mut lines = Lines::default();
    if lines.feed(stream, &mut read_line).is_continue() {
        let _ = lines.flush(&mut read_line);
    }
    if lines.overflowed { Err(limits::too_large("a line of the stream", limits::TURN)) } else { answer }
}

/// Kills the lane, and trusts only `has-session` to say that it is gone.
async fn close_lane(call: &Call<'_>) -> Result<()> {
    let tmux = async |verb| {
        let (finished, _) = call.capture(&call.command(&tmux_argv(call, verb)?, &[])?).await?;
        Ok::<_, Refusal>(finished.status)
    };
    let _ = tmux("kill-session").await;
    let problem = match tmux("has-session").await {
        Ok(Some(1..)) => return Ok(()),
        Ok(_) => "is still alive".into(),
        Err(refusal) => format!("cannot be checked: {refusal}"),
    };
    let lane = lane(call)?;
    Err(Code::WorkerAlive
        .refuse(format!("the tmux lane {lane} {problem}"))
        .hint(format!("End it with: tmux kill-session -t ={lane}")))
}
