//! Codex, read from its JSON events, its trace log and its rollout file.
//!
//! Only the trace log shows the model that the server named.

mod restraints;

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::model::Observed;
use super::pool::Channel;
use super::{Agent, Call, Packet, Reply, Runtime, checks, turn_text, words};
use crate::api::mesh::Sandbox;
use crate::api::{ModelBasis, RuntimeCheck, SourceRecord, Usage};
use crate::base::json::Lookup;
use crate::base::refusal::{Doing, Result};
use crate::base::{digest, paths, text};

pub const RUNTIME: Runtime = Runtime {
    transport: "codex",
    adapter: "codex",
    program: "codex",
    settings: &["command_name", "effort"],
    agent: Some(Agent {
        name: "codex",
        tested_version: "0.177.3",
        also_tested: &[],
        check: |call| Box::pin(check(call)),
        install: "npm install -g @openai/codex",
        evidence: (ModelBasis::Served, "its trace log"),
        credentials: &["CODEX_API_KEY", "OPENAI_API_KEY", "OPENAI_BASE_URL"],
        is_alias: |_| false,
        expands_mentions: false,
        obeys_its_directory: false,
        reads_its_sessions: false,
        own_sandbox: Some((PRODUCT, &TRY_SANDBOX)),
        needs: restraints::NEEDS,
        works_silently: false,
        unknown_session: r"(?i)no rollout found|thread (\S |\S*\d\S* )?not found",
        inherits: Some(["CODEX_MODEL", "CODEX_REASONING_EFFORT"]),
    }),
    plan,
    run: |call| Box::pin(run(call)),
    clean_up: None,
};

const PRODUCT: &str = "codex-cli";
const TRY_SANDBOX: [&str; 7] = ["sandbox", "-c", "sandbox_mode=\"read-only\"", "--", "/bin/sh", "-c", "exit 0"];

/// Logs each server event, over HTTP and over WebSocket.
const TRACE: &str = "codex_api::sse::responses=trace,tungstenite::protocol=trace,tungstenite::protocol::frame=off";

async fn check(call: &Call<'_>) -> Result<Vec<RuntimeCheck>> {
    if !checks::is_product(call, PRODUCT).await? {
        return Ok(vec![checks::unknown_login()]);
    }
    let mut checks = vec![check_login(call).await?];
    // Finding its hold has tried the sandbox, unless that is switched off.
    if call.hold.variables.is_none() {
        checks.push(check_sandbox(call).await?);
    }
    Ok(checks)
}

async fn check_login(call: &Call<'_>) -> Result<RuntimeCheck> {
    // `login status` knows only of a stored login for OpenAI's own server.
    if let Some(login) = checks::login_by_variable(call, &["CODEX_API_KEY"]) {
        return Ok(login);
    }
    let config = restraints::user_configuration(call);
    let goes_elsewhere =
        ["/model_provider", "/openai_base_url", "/profile"].iter().any(|key| !config.at(key).is_null());
    let is_unclear = goes_elsewhere || !call.credential_variables()?.is_empty();
    Ok(match checks::ask(call, &["login", "status"]).await? {
        Some((0, _)) => RuntimeCheck::passed("login", "it is logged in"),
        Some((_, said)) if said.contains("Not logged in") && !is_unclear => {
            RuntimeCheck::failed("login", "it is not logged in", "Log in with: codex login")
        }
        _ => checks::unknown_login(),
    })
}

/// Codex reads files with commands. If its sandbox cannot start, it answers without having read any.
async fn check_sandbox(call: &Call<'_>) -> Result<RuntimeCheck> {
    const USAGE_ERROR: i32 = 2;

    Ok(match checks::ask(call, &TRY_SANDBOX).await? {
        Some((0, _)) => RuntimeCheck::passed("sandbox", "its sandbox starts"),
        Some((status, said)) if status != USAGE_ERROR => {
            let cause = text::excerpt(said.trim().lines().last().unwrap_or_default(), 200);
            let remedy = "On Ubuntu 24.04 and later, allow it with: \
                sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0\n\
                In a container, allow user namespaces.";
            RuntimeCheck::failed(
                "sandbox",
                format!("its sandbox does not start, so it could read no file: {cause}"),
                remedy,
            )
        }
        _ => RuntimeCheck::unknown("sandbox", "its sandbox could not be tried"),
    })
}

fn plan(call: &Call<'_>) -> Result<Packet> {
    let mut argv = words([&call.program()?, "exec", "--json", "--skip-git-repo-check"]);
    argv.extend(restraints::arguments(call)?);
    let effort = call.settings.text("effort")?.map(|effort| format!("model_reasoning_effort={}", json!(effort)));
    argv.extend(effort.into_iter().flat_map(|setting| ["-c".into(), setting]));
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

/// A call that its sandbox stops gives no event. Only the words of the tool's output show it.
fn was_stopped(output: &str) -> bool {
    let failed = output.contains("Process exited with code") && !output.contains("Process exited with code 0");
    let shows_sandbox = ["Read-only file system", "Operation not permitted"].iter().any(|words| output.contains(words));
    (failed && shows_sandbox) || output.starts_with("patch rejected")
}

#[derive(Default)]
struct Events {
    thread_id: Option<String>,
    answer: Option<String>,
    completed: bool,
    error: Option<String>,
    usage: Usage,
    /// The sum over the traced responses, for showing progress.
    so_far: Usage,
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
    fn read_event(&mut self, call: &Call<'_>, line: &str) {
        let Ok(event) = serde_json::from_str::<Value>(line) else { return };
        let text = |pointer| event.text_at(pointer).map(String::from);
        match (event.text_at("/type"), event.text_at("/item/type")) {
            (Some("thread.started"), _) => self.thread_id = text("/thread_id"),
            (Some("item.started"), Some("command_execution")) => {
                let command = event.text_at("/item/command").unwrap_or_default();
                // It runs each command through a shell, as in `bash -lc 'cat a'`.
                let script = [" -lc ", " -c "].iter().find_map(|flag| command.split_once(flag));
                call.uses_tool(&json!({ "command": script.map_or(command, |(_, script)| script) }));
            }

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

    fn read_trace(&mut self, call: &Call<'_>, line: &str) {
        // The payload starts at the line's first brace, so an answer cannot imitate a log line.
        let Some((prefix, payload)) = line.find('{').map(|brace| line.split_at(brace)) else { return };
        if !(prefix.ends_with("SSE event: ") || prefix.ends_with("Received message "))
            || !payload.contains("response.completed")
        {
            return;
        }
        let Ok(event) = serde_json::from_str::<Value>(payload) else { return };
        if event.text_at("/type") == Some("response.completed") {
            let usage = event.at("/response/usage");
            self.so_far =
                self.so_far.plus(Usage::new(usage.count_at("/input_tokens"), usage.count_at("/output_tokens"), None));
            call.has_used(self.so_far);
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
        let in_turn = |response: &&Response| {
            if rollout.response_ids.is_empty() {
                !response.is_warm_up
            } else {
                rollout.response_ids.contains(&response.id)
            }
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
    /// Each tool call by its id, with its arguments; and the ids of those that were stopped.
    calls: BTreeMap<String, (String, Value)>,
    stopped: Vec<String>,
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
            Some("response_item") => {
                match (text("/payload/call_id"), text("/payload/name"), row.text_at("/payload/output")) {
                    (Some(id), Some(tool), _) => {
                        let arguments = serde_json::from_str(row.text_at("/payload/arguments").unwrap_or_default());
                        rollout.calls.insert(id, (tool, arguments.unwrap_or_default()));
                    }
                    (Some(id), _, Some(output)) if was_stopped(output) => rollout.stopped.push(id),
                    _ => {}
                }
            }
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
    if call.sandbox() == Sandbox::WorkspaceWrite {
        call.world.make_directory(&call.file("tmp"), false).doing("make a temporary folder")?;
    }
    let command = call.command(&plan(call)?.argv, &[("RUST_LOG", TRACE)])?;
    let mut events = Events::default();
    let finished = call.stream(&command, |channel, line| {
        match channel {
            Channel::Stdout => events.read_event(call, line),
            Channel::Stderr => events.read_trace(call, line),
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
    for (tool, arguments) in rollout.stopped.iter().filter_map(|id| rollout.calls.get(id)) {
        call.was_denied(tool, arguments);
    }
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
