//! Pi, read from its JSON events.
//!
//! It names the served model only where that differs, and only for some providers. So a mismatch is evidence, and a match is not.

mod restraints;

use serde_json::{Value, json};

use super::model::Observed;
use super::pool::Channel;
use super::{Agent, Call, Packet, Reply, Runtime, checks, turn_text, words};
use crate::api::{ModelBasis, RuntimeCheck, Usage};
use crate::base::json::Lookup;
use crate::base::refusal::{Code, Result};

pub const RUNTIME: Runtime = Runtime {
    transport: "pi",
    adapter: "pi",
    program: "pi",
    settings: &["command_name", "effort"],
    agent: Some(Agent {
        name: "pi",
        tested_version: "0.73.1",
        also_tested: &[],
        check: |call| Box::pin(check(call)),
        install: "npm install -g @mariozechner/pi-coding-agent",
        evidence: (ModelBasis::Requested, "its event stream, which shows a mismatch for some providers"),
        credentials: &["*_API_KEY", "ANTHROPIC_OAUTH_TOKEN"],
        // It takes any part of a model's name, such as `sonnet`, with a level of thinking after a colon.
        is_alias: |name| !name.contains(|c: char| c.is_ascii_digit() || c == '-') || name.contains(':'),
        expands_mentions: false,
        obeys_its_directory: true,
        reads_its_sessions: false,
        own_sandbox: None,
        needs: restraints::NEEDS,
        works_silently: false,
        unknown_session: "No session found matching",
        inherits: None,
    }),
    plan,
    run: |call| Box::pin(run(call)),
    clean_up: None,
};

/// It lists only the models for which it has a login.
async fn check(call: &Call<'_>) -> Result<Vec<RuntimeCheck>> {
    let listing = checks::ask(call, &["--offline", "--no-extensions", "--list-models"]).await?;
    let (_, output) = listing.unwrap_or_default();
    Ok(vec![if output.contains("No models available") {
        RuntimeCheck::failed(
            "login",
            "it has a login for no model",
            "Start pi and type /login, or export a provider's key.",
        )
    } else if output.starts_with("provider") {
        RuntimeCheck::passed("login", "it has a login for some model")
    } else {
        checks::unknown_login()
    }])
}

fn plan(call: &Call<'_>) -> Result<Packet> {
    let mut argv = words([&call.program()?, "-p", "--mode", "json"]);
    argv.extend(restraints::arguments(call));
    if let Some(model) = call.model {
        argv.extend(words(["--model", model]));
    }
    if let Some(effort) = call.settings.text("effort")? {
        argv.extend(words(["--thinking", &effort]));
    }
    match call.session {
        Some(session) => argv.extend(words(["--session-dir", &session.store])),
        None => argv.push("--no-session".into()),
    }
    if let Some(id) = call.resume() {
        argv.extend(words(["--session", id]));
    }
    Ok(Packet { argv, env: call.configured_env()?, description: "Pi, with reading tools only", ..Packet::default() })
}

#[derive(Default)]
struct Events {
    session_id: Option<String>,
    /// The model's last message. Pi exits 0 whatever that says.
    last: Value,
    answered: Vec<String>,
    /// The arguments of the tool that was last started.
    arguments: Value,
    usage: Usage,
    has_ended: bool,
}

impl Events {
    fn read(&mut self, call: &Call<'_>, event: &Value) {
        match event.text_at("/type") {
            Some("session") => self.session_id = event.text_at("/id").map(String::from),
            Some("message_end") if event.text_at("/message/role") == Some("assistant") => {
                self.take(event.at("/message"));
                call.has_used(self.usage);
            }
            Some("tool_execution_start") => {
                self.arguments = event.at("/args").clone();
                call.uses_tool(&self.arguments);
            }
            Some("tool_execution_end") if event.at("/isError") == true => {
                let said = event.text_at("/result/content/0/text").unwrap_or_default();
                if said.starts_with(restraints::OUT_OF_REACH) {
                    call.was_denied(event.text_at("/toolName").unwrap_or("a tool"), &self.arguments);
                }
            }
            // After an error it may start again by itself.
            Some("agent_start") => self.has_ended = false,
            Some("agent_end") => self.has_ended = true,
            _ => {}
        }
    }

    fn take(&mut self, message: &Value) {
        let used = message.at("/usage");
        let input = ["/input", "/cacheRead", "/cacheWrite"].iter().filter_map(|kind| used.count_at(kind));
        let cost = used.at("/cost/total").as_f64();
        self.usage = self.usage.plus(Usage::new(input.reduce(u64::saturating_add), used.count_at("/output"), cost));
        self.answered.extend(message.text_at("/responseModel").or(message.text_at("/model")).map(String::from));
        self.last = message.clone();
    }

    fn has_answered(&self) -> bool {
        self.has_ended && self.last.text_at("/stopReason") == Some("stop")
    }

    fn failure(&self) -> Option<&str> {
        match self.last.text_at("/stopReason")? {
            "stop" => None,
            "length" => Some("the answer was cut off at the token limit"),
            other => Some(self.last.text_at("/errorMessage").unwrap_or(other)),
        }
    }
}

async fn run(call: &Call<'_>) -> Result<Reply> {
    let reach = restraints::write_guard(call)?;
    let command = call.command(&plan(call)?.argv, &[("ONRECORD_REACH", &reach)])?;
    let mut events = Events::default();
    let mut has_guard = false;
    let finished = call.stream(&command, |channel, line| {
        has_guard |= channel == Channel::Stderr && line == restraints::GUARD_IS_LOADED;
        // Each of these repeats the whole message so far, and none is needed.
        let is_update = line.starts_with(r#"{"type":"message_update""#);
        if channel == Channel::Stdout && !is_update {
            events.read(call, &serde_json::from_str(line).unwrap_or_default());
            call.has_answered.set(events.has_answered());
        }
        call.saw_session(events.session_id.as_deref(), false)
    });
    let finished = finished.await;
    call.usage.set(events.usage);
    let finished = finished?;

    let succeeded = finished.status == Some(0) && events.has_answered();
    let Some(session_id) = events.session_id.clone().filter(|_| succeeded) else {
        return Err(call.failure(&command, &finished, events.failure()));
    };
    if restraints::is_guarded(call) && !has_guard {
        return Err(Code::RuntimeIncompatible.refuse("pi did not load the extension that keeps it inside its copy"));
    }
    let blocks = events.last.list_at("/content").iter();
    let answer = String::from_iter(blocks.filter_map(|block| block.at("/text").as_str()));
    let requested = events.last.text_at("/model").map(String::from);
    Ok(Reply {
        text: turn_text(&answer),
        session_id,
        provider: events.last.text_at("/provider").unwrap_or("unknown").into(),
        models: Observed { requested, answered: events.answered, basis: ModelBasis::Requested, source: "stdout" },
        proof: json!({ "kind": "pi-events" }),
        sources: vec![finished.source()],
    })
}
