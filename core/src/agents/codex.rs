//! Codex, read from its JSON events, its trace log and its rollout file.
//!
//! Only the trace log shows the model that the server named.

use serde_json::{Value, json};

use super::model::Observed;
use super::pool::Channel;
use super::resume::Resume;
use super::{Agent, Call, Packet, Reply, Runtime, turn_text, words};
use crate::api::mesh::Sandbox;
use crate::api::{ModelBasis, SourceRecord, Usage};
use crate::base::json::{self, Lookup};
use crate::base::refusal::Result;
use crate::base::{digest, paths};

pub const RUNTIME: Runtime = Runtime {
    transport: "codex",
    adapter: "codex",
    program: "codex",
    settings: &["command_name", "effort"],
    agent: Some(Agent {
        name: "codex",
        tested_version: "0.177.3",
        install: "npm install -g @openai/codex",
        evidence: (ModelBasis::Served, "its trace log"),
        credentials: &["CODEX_API_KEY", "OPENAI_API_KEY", "OPENAI_BASE_URL"],
        is_alias: |_| false,
        expands_mentions: false,
        obeys_its_directory: false,
        works_silently: false,
        unknown_session: r"(?i)no rollout found|thread (\S |\S*\d\S* )?not found",
        inherits: Some(["CODEX_MODEL", "CODEX_REASONING_EFFORT"]),
    }),
    plan,
    run: |call| Box::pin(run(call)),
    clean_up: None,
};

/// Logs each server event, over HTTP and over WebSocket.
const TRACE: &str = "codex_api::sse::responses=trace,tungstenite::protocol=trace,tungstenite::protocol::frame=off";

/// The sandbox covers commands only. These close the other ways to act or to load instructions.
const RESTRAINTS: &[&str] = &[
    "approval_policy=\"never\"",
    "project_doc_max_bytes=0",
    "features.apps=false",
    "features.hooks=false",
    "features.multi_agent=false",
    "features.plugins=false",
];

fn plan(call: &Call<'_>) -> Result<Packet> {
    let (sandbox, flag) = (json::name(&call.sandbox()), if call.session.is_some() { "--sandbox" } else { "-s" });
    // A user's exec rules could let a command out of the sandbox.
    let mut argv =
        words([&call.program()?, "exec", "--json", "--skip-git-repo-check", flag, &sandbox, "--ignore-rules"]);
    let effort = call.settings.text("effort")?.map(|effort| format!("model_reasoning_effort={}", json!(effort)));
    let overrides = RESTRAINTS.iter().map(|setting| (*setting).to_owned()).chain(effort).chain(mcp_switches(call));
    let overrides = overrides.chain(call.session.into_iter().flat_map(|session| in_workspace(call, session)));
    argv.extend(overrides.flat_map(|setting| ["-c".into(), setting]));
    let flag = if call.session.is_some() { "--model" } else { "-m" };
    argv.extend(call.model.into_iter().flat_map(|model| words([flag, model])));
    argv.extend(call.resume().into_iter().flat_map(|id| words(["resume", id])));
    argv.push("-".into());
    Ok(Packet {
        argv,
        env: call.configured_env()?,
        description: "Codex, in its read-only sandbox",
        ..Packet::default()
    })
}

/// A workspace that the user trusts would have its own `.codex` obeyed, which an executor may have written.
fn in_workspace(call: &Call<'_>, session: &Resume<'_>) -> Vec<String> {
    let folders = std::iter::successors(Some(session.workspace), |path| Some(paths::split(path)?.0));
    let distrusted = Vec::from_iter(folders.map(|path| format!("{}={{trust_level=\"untrusted\"}}", json!(path))));
    let mut settings = vec![format!("projects={{{}}}", distrusted.join(","))];
    // The sandbox leaves the temporary directories writable.
    let temporary = [("exclude_slash_tmp", Some("/tmp".into())), ("exclude_tmpdir_env_var", call.variable("TMPDIR"))];
    for (setting, folder) in temporary.into_iter().filter(|_| session.sandbox == Sandbox::WorkspaceWrite) {
        let holds_it = |folder: String| {
            call.world.real_path(&folder).is_ok_and(|folder| paths::under(&folder, session.protected).is_some())
        };
        settings.extend(folder.is_some_and(holds_it).then(|| format!("sandbox_workspace_write.{setting}=true")));
    }
    settings
}

/// The user's MCP servers run outside the sandbox, and can only be switched off by name.
fn mcp_switches(call: &Call<'_>) -> Vec<String> {
    let path = paths::join(&call.home("CODEX_HOME", ".codex"), "config.toml");
    let bytes = call.world.read(&path, crate::base::limits::DEFINITION, true).unwrap_or_default();
    let config = json::parse_toml(&String::from_utf8_lossy(&bytes)).ok();
    let servers = config.as_ref().and_then(|config| config.get("mcp_servers")?.members());
    servers.into_iter().flatten().map(|(name, _)| format!("mcp_servers.{name}.enabled=false")).collect()
}

#[derive(Default)]
struct Events {
    thread_id: Option<String>,
    answer: Option<String>,
    completed: bool,
    error: Option<String>,
    usage: Usage,
    /// The model that a response header sent the turn to.
    rerouted: Option<String>,
    responses: Vec<Response>,
}

struct Response {
    id: String,
    model: Option<String>,
    is_warm_up: bool,
}

impl Events {
    fn read_event(&mut self, line: &str) {
        let Ok(event) = serde_json::from_str::<Value>(line) else { return };
        let text = |pointer| event.text_at(pointer).map(String::from);
        match (event.text_at("/type"), event.text_at("/item/type")) {
            (Some("thread.started"), _) => self.thread_id = text("/thread_id"),
            (Some("item.completed"), Some("agent_message")) => self.answer = text("/item/text"),
            (Some("item.completed"), Some("error")) => {
                let route = event.text_at("/item/message").and_then(|message| message.strip_prefix("model rerouted: "));
                let target = route.and_then(|route| route.split_once(" -> ")?.1.split(' ').next());
                self.rerouted = target.map(String::from).or(self.rerouted.take());
            }
            (Some("turn.completed"), _) => {
                self.completed = true;
                self.usage =
                    Usage::new(event.count_at("/usage/input_tokens"), event.count_at("/usage/output_tokens"), None);
            }
            (Some("turn.failed"), _) => (self.completed, self.error) = (false, text("/error/message")),
            (Some("error"), _) => self.error = text("/message"),
            _ => {}
        }
    }

    fn read_trace(&mut self, line: &str) {
        // The payload starts at the line's first brace, so an answer cannot imitate a log line.
        let Some((prefix, payload)) = line.find('{').map(|brace| line.split_at(brace)) else { return };
        if !(prefix.ends_with("SSE event: ") || prefix.ends_with("Received message "))
            || !payload.contains("response.completed")
        {
            return;
        }
        let Ok(event) = serde_json::from_str::<Value>(payload) else { return };
        if event.text_at("/type") == Some("response.completed") {
            self.responses.push(Response {
                id: event.text_at("/response/id").unwrap_or_default().into(),
                model: event.text_at("/response/model").map(String::from),
                is_warm_up: event.list_at("/response/output").is_empty()
                    && event.count_at("/response/usage/output_tokens").unwrap_or_default() == 0,
            });
        }
    }

    /// The names on the turn's own responses. A WebSocket warm-up has a response too.
    fn answered(&self, rollout: &Rollout) -> Vec<String> {
        let in_turn = |response: &&Response| match rollout.response_ids.is_empty() {
            true => !response.is_warm_up,
            false => rollout.response_ids.contains(&response.id),
        };
        let names = self.responses.iter().filter(in_turn).filter_map(|response| response.model.clone());
        names.chain(self.rerouted.clone()).collect()
    }
}

#[derive(Default)]
struct Rollout {
    source: Option<SourceRecord>,
    provider: Option<String>,
    model: Option<String>,
    response_ids: Vec<String>,
    usage: Usage,
}

fn rollout(call: &Call<'_>, thread_id: &str) -> Rollout {
    let sessions = paths::join(&call.home("CODEX_HOME", ".codex"), "sessions");
    let days = call.children(&sessions).flat_map(|year| call.children(&year)).flat_map(|month| call.children(&month));
    let ending = format!("-{thread_id}.jsonl");
    let path = days.flat_map(|day| call.children(&day)).find(|path| path.ends_with(&ending));
    let Some((source, lines)) = path.and_then(|path| call.record("rollout", &path)) else { return Rollout::default() };
    let mut rollout = Rollout { source: Some(source), ..Rollout::default() };
    for row in lines.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok()) {
        let text = |pointer| row.text_at(pointer).map(String::from);
        match row.text_at("/type") {
            Some("session_meta") => {
                call.saw_version(row.text_at("/payload/cli_version").filter(|_| call.resume().is_none()));
                rollout.provider = text("/payload/model_provider");
            }
            // The file holds every turn of its thread, and this one is the last.
            Some("event_msg") if row.text_at("/payload/type") == Some("task_started") => {
                rollout = Rollout { source: rollout.source, provider: rollout.provider, ..Rollout::default() };
            }
            Some("turn_context") if rollout.model.is_none() => rollout.model = text("/payload/model"),
            Some("token_usage_record") => {
                let usage = row.at("/payload/turn_token_usage");
                rollout.usage = Usage::new(usage.count_at("/input_tokens"), usage.count_at("/output_tokens"), None);
                rollout.response_ids.extend(text("/payload/response_id"));
            }
            _ => {}
        }
    }
    rollout
}

async fn run(call: &Call<'_>) -> Result<Reply> {
    let command = call.command(&plan(call)?.argv, &[("RUST_LOG", TRACE)])?;
    let mut events = Events::default();
    let finished = call.stream(&command, |channel, line| {
        match channel {
            Channel::Stdout => events.read_event(line),
            Channel::Stderr => events.read_trace(line),
        }
        call.has_answered.set(events.completed);
        call.saw_session(events.thread_id.as_deref(), false)
    });
    let finished = finished.await;
    let rollout = events.thread_id.as_ref().map(|id| rollout(call, id)).unwrap_or_default();
    call.usage.set(if events.completed { call.own_share(events.usage, Some(rollout.usage)) } else { rollout.usage });
    let finished = finished?;
    let Some(session_id) = events.thread_id.clone().filter(|_| finished.status == Some(0) && events.completed) else {
        return Err(call.failure(&command, &finished, events.error.as_deref()));
    };
    let answered = events.answered(&rollout);
    let traced: Vec<_> = events.responses.iter().map(|response| (&response.id, &response.model)).collect();
    let trace = SourceRecord { name: "trace".into(), sha256: digest::sha256(json!(traced).to_string()) };
    Ok(Reply {
        text: turn_text(&events.answer.unwrap_or_default()),
        session_id,
        provider: rollout.provider.unwrap_or_else(|| "unknown".into()),
        models: Observed::served(rollout.model.or(call.model.map(String::from)), answered, "trace"),
        proof: json!({ "kind": "codex-trace" }),
        sources: [finished.source(), trace].into_iter().chain(rollout.source).collect(),
    })
}
