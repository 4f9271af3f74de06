//! GitHub's Copilot CLI, read from its JSON events. They give the model that it asked for, and never the one that answered.

mod restraints;

use std::ops::ControlFlow;

use serde_json::{Value, json};

use super::model::Observed;
use super::pool::Channel;
use super::{Agent, Call, Packet, Reply, Runtime, checks, turn_text, words};
use crate::api::{ModelBasis, RuntimeCheck, Usage};
use crate::base::json::Lookup;
use crate::base::refusal::{Refusal, Result};

pub const RUNTIME: Runtime = Runtime {
    transport: "copilot-cli",
    adapter: "copilot-cli",
    program: "copilot",
    settings: &["command_name", "effort"],
    agent: Some(Agent {
        name: "copilot",
        tested_version: "1.0.102",
        also_tested: &[],
        check: |call| Box::pin(async { Ok(vec![login(call)]) }),
        install: "npm install -g @github/copilot",
        evidence: (ModelBasis::Requested, "its event stream, which never holds the served model"),
        credentials: &[
            "COPILOT_GITHUB_TOKEN",
            "COPILOT_PROVIDER_API_KEY",
            "COPILOT_PROVIDER_BASE_URL",
            "COPILOT_PROVIDER_BEARER_TOKEN",
        ],
        is_alias: |name| name == "auto",
        expands_mentions: false,
        obeys_its_directory: true,
        reads_its_sessions: false,
        own_sandbox: None,
        needs: restraints::NEEDS,
        works_silently: false,
        unknown_session: "To resume by session or task ID",
        inherits: None,
    }),
    plan,
    run: |call| Box::pin(run(call)),
    clean_up: None,
};

const LOGINS: [&str; 4] = ["COPILOT_PROVIDER_BASE_URL", "COPILOT_GITHUB_TOKEN", "GH_TOKEN", "GITHUB_TOKEN"];
const HOW_TO_LOG_IN: &str = "A seat cannot reach the login that Copilot CLI keeps in a desktop's keyring. \
    Export COPILOT_GITHUB_TOKEN, as a fine-grained token with only the permission Copilot Requests.";
const USAGE_FILE: &str = "home/usage.json";

fn login(call: &Call<'_>) -> RuntimeCheck {
    let unknown = || RuntimeCheck { remedy: Some(HOW_TO_LOG_IN.into()), ..checks::unknown_login() };
    checks::login_by_variable(call, &LOGINS).unwrap_or_else(unknown)
}

fn plan(call: &Call<'_>) -> Result<Packet> {
    let mut argv = words([&call.program()?, "--output-format", "json", "--usage-output-file", &call.file(USAGE_FILE)]);
    argv.extend(words(["--no-auto-update", "--no-ask-user", "--no-custom-instructions", "--no-remote-export"]));
    argv.extend(words(["--disable-builtin-mcps", "--disallow-temp-dir"]));
    argv.extend(restraints::permissions(call));
    if let Some(model) = call.model {
        argv.extend(words(["--model", model]));
    }
    if let Some(effort) = call.settings.text("effort")? {
        argv.extend(words(["--reasoning-effort", &effort]));
    }
    if let Some(id) = call.resume() {
        argv.push(format!("--resume={id}"));
    }
    let description = "Copilot CLI, with reading tools only";
    Ok(Packet { argv, env: call.configured_env()?, description, ..Packet::default() })
}

#[derive(Default)]
struct Events {
    /// The message of the request that is under way, once it has come.
    message: Option<Value>,
    /// At the token limit it asks again, and prints only the last part of the answer.
    has_lost_a_part: bool,
    models: Vec<String>,
    /// The tool that was last started, with its arguments.
    tool: Value,
    error: Option<String>,
    result: Value,
}

impl Events {
    fn read(&mut self, call: &Call<'_>, event: Value) {
        let data = event.at("/data");
        match event.text_at("/type") {
            Some("assistant.turn_start") => self.message = None,
            Some("assistant.turn_end") => self.has_lost_a_part |= self.message.is_none(),
            Some("assistant.message") => {
                self.models.extend(data.text_at("/model").map(String::from));
                // What comes before a tool's result is no part of the answer.
                self.has_lost_a_part &= data.list_at("/toolRequests").is_empty();
                self.message = Some(data.clone());
            }
            Some("tool.execution_start") => {
                call.uses_tool(data.at("/arguments"));
                self.tool = data.clone();
            }
            Some("tool.execution_complete") if data.text_at("/error/code") == Some("denied") => {
                call.was_denied(self.tool.text_at("/toolName").unwrap_or("a tool"), self.tool.at("/arguments"));
            }
            Some("session.error") => self.error = data.text_at("/message").map(String::from),
            Some("result") => self.result = event,
            _ => {}
        }
    }

    fn failure(&self) -> Option<&str> {
        let cut_off = self.has_lost_a_part.then_some("the answer was cut off at the token limit");
        self.error.as_deref().or(cut_off)
    }
}

/// The totals of the whole session. It bills in requests and credits, and names no price.
fn usage(call: &Call<'_>) -> Usage {
    let report: Value =
        serde_json::from_str(&call.settings_text(&call.places.exchange, USAGE_FILE)).unwrap_or_default();
    let tokens = |kind: &str| {
        let models = report.at("/modelMetrics").as_object()?.values();
        models.filter_map(|model| model.at("/usage").count_at(kind)).reduce(u64::saturating_add)
    };
    Usage::new(tokens("/inputTokens"), tokens("/outputTokens"), None)
}

async fn run(call: &Call<'_>) -> Result<Reply> {
    let folder = restraints::own_folder(call)?;
    let command = call.command(&plan(call)?.argv, &[(restraints::FOLDER, &folder), ("COPILOT_ALLOW_ALL", "false")])?;
    let mut events = Events::default();
    let finished = call.stream(&command, |channel, line| {
        if let (Channel::Stdout, Ok(event)) = (channel, serde_json::from_str(line)) {
            events.read(call, event);
            call.has_answered.set(!events.result.is_null());
            return call.saw_session(events.result.text_at("/sessionId"), false);
        }
        ControlFlow::Continue(())
    });
    let finished = finished.await?;
    call.usage.set(call.own_share(usage(call), None));

    let succeeded = finished.status == Some(0) && events.result.at("/exitCode") == 0 && events.failure().is_none();
    let (Some(session_id), Some(message), true) = (events.result.text_at("/sessionId"), &events.message, succeeded)
    else {
        let failure = call.failure(&command, &finished, events.failure());
        return Err(login(call).remedy.into_iter().fold(failure, Refusal::and_hint));
    };
    let is_custom = call.variable("COPILOT_PROVIDER_BASE_URL").is_some();
    // Under `auto` it may choose another model for each request.
    let has_one_model = events.models.iter().all(|model| Some(model) == events.models.first());
    let requested = if has_one_model { events.models.first().cloned() } else { Some("auto".into()) };
    Ok(Reply {
        text: turn_text(message.at("/content").as_str().unwrap_or_default()),
        session_id: session_id.into(),
        provider: if is_custom { "custom" } else { "github" }.into(),
        models: Observed { requested, answered: events.models.clone(), basis: ModelBasis::Requested, source: "stdout" },
        proof: json!({ "kind": "copilot-events" }),
        sources: vec![finished.source()],
    })
}
