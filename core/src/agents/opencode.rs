//! OpenCode, read from its JSON events and its database. Neither holds the served model.

use std::ops::ControlFlow;

use serde_json::{Value, json};

use super::model::Observed;
use super::pool::Channel;
use super::{Agent, Call, Packet, Reply, Runtime, settings, turn_text, words};
use crate::api::mesh::Sandbox;
use crate::api::{ModelBasis, SourceRecord, Usage};
use crate::base::json::Lookup;
use crate::base::refusal::{Doing, Result};
use crate::base::{digest, limits, paths};
use crate::world::{Cell, WriteMode};

pub const RUNTIME: Runtime = Runtime {
    transport: "opencode",
    adapter: "opencode",
    program: "opencode",
    settings: &["command_name", "effort"],
    agent: Some(Agent {
        name: "opencode",
        tested_version: "1.19.5",
        install: "npm install -g opencode-ai",
        evidence: (ModelBasis::Requested, "its database, which never holds the served model"),
        credentials: &["*_API_KEY"],
        is_alias: |_| false,
        expands_mentions: false,
        obeys_its_directory: true,
        works_silently: false,
        unknown_session: "Session not found",
        inherits: None,
    }),
    plan,
    run: |call| Box::pin(run(call)),
    clean_up: None,
};

/// It asks again at once, and without end, after a stream that stops early.
const CUT_STREAMS_TOLERATED: u32 = 3;

fn agent_name(call: &Call<'_>) -> String {
    format!("onrecord-{}", call.tag())
}

fn plan(call: &Call<'_>) -> Result<Packet> {
    // A title spares a side call to another model.
    let mut argv = words([
        &call.program()?,
        "run",
        "--pure",
        "--format",
        "json",
        "--title",
        "onrecord",
        "--agent",
        &agent_name(call),
    ]);
    argv.extend(call.model.into_iter().flat_map(|model| words(["-m", model])));
    argv.extend(call.settings.text("effort")?.into_iter().flat_map(|effort| ["--variant".into(), effort]));
    argv.extend(call.resume().into_iter().flat_map(|id| words(["--session", id])));
    Ok(Packet {
        argv,
        env: call.configured_env()?,
        description: "OpenCode, as an agent that may only read",
        ..Packet::default()
    })
}

/// The user's inline configuration with our agent added. A user's `allow` beats a top-level
/// `deny`, but not the rules of an agent whose name they cannot have used.
fn configuration(call: &Call<'_>) -> Result<String> {
    let inherited = call.variable("OPENCODE_CONFIG_CONTENT").unwrap_or_else(|| "{}".into());
    let mut config: serde_json::Map<String, Value> = serde_json::from_str(&inherited).map_err(|error| {
        settings::invalid("env", &format!("inherits an OPENCODE_CONFIG_CONTENT that is not a JSON object: {error}"))
    })?;
    let mut permission = json!({ "*": "deny", "glob": "allow", "grep": "allow", "read": "allow" });
    if let Some(session) = call.session {
        let edits = if session.sandbox == Sandbox::ReadOnly { "deny" } else { "allow" };
        let inside = json!({ "*": "deny", format!("{}/*", session.workspace): "allow" });
        crate::base::json::extend(&mut permission, json!({ "edit": edits, "external_directory": inside }));
    }
    if call.sandbox() == Sandbox::DangerFullAccess {
        permission = json!({ "*": "allow" });
    }
    let mut agents = config.get("agent").and_then(Value::as_object).cloned().unwrap_or_default();
    agents.insert(agent_name(call), json!({ "mode": "primary", "permission": permission }));
    config.insert("agent".into(), agents.into());
    // Language servers and formatters would run the source's own tool configuration.
    config.extend(
        [("share", json!("disabled")), ("lsp", json!(false)), ("formatter", json!(false))]
            .map(|(key, value)| (key.into(), value)),
    );
    Ok(Value::from(config).to_string())
}

/// OpenCode writes `$schema` into a configuration file that lacks it. Where it would, it gets a copy.
fn shielded_config_home(call: &Call<'_>) -> Result<Option<String>> {
    let folder = paths::join(&call.home("XDG_CONFIG_HOME", ".config"), "opencode");
    let read = |name| Some((name, call.world.read(&paths::join(&folder, name), limits::DEFINITION, true).ok()?));
    let files: Vec<_> = ["config.json", "opencode.json", "opencode.jsonc"].into_iter().filter_map(read).collect();
    if files.iter().all(|(_, bytes)| memchr::memmem::find(bytes, b"\"$schema\"").is_some()) {
        return Ok(None);
    }
    let home = call.file("config");
    for (name, bytes) in files {
        let text = String::from_utf8_lossy(&bytes).replace("{file:./", &format!("{{file:{folder}/"));
        call.world
            .write(&format!("{home}/opencode/{name}"), text.as_bytes(), WriteMode::Scratch)
            .doing("copy OpenCode's configuration")?;
    }
    Ok(Some(home))
}

#[derive(Default)]
struct Events {
    session_id: Option<String>,
    answer: String,
    finish: Option<String>,
    cut_streams: u32,
    error: Option<String>,
    usage: Usage,
}

impl Events {
    fn read(&mut self, line: &str) -> ControlFlow<()> {
        let Ok(event) = serde_json::from_str::<Value>(line) else { return ControlFlow::Continue(()) };
        self.session_id = self.session_id.take().or(event.text_at("/sessionID").map(String::from));
        match event.text_at("/type") {
            Some("step_start") => (self.answer, self.finish) = (String::new(), None),
            Some("text") => self.answer.push_str(event.text_at("/part/text").unwrap_or_default()),
            Some("step_finish") => {
                let tokens = |kinds: &[&str]| {
                    kinds.iter().filter_map(|kind| event.at("/part/tokens").count_at(kind)).reduce(u64::saturating_add)
                };
                let step = Usage::new(
                    tokens(&["/input", "/cache/read", "/cache/write"]),
                    tokens(&["/output", "/reasoning"]),
                    event.at("/part/cost").as_f64(),
                );
                self.usage = self.usage.plus(step);
                self.finish = event.text_at("/part/reason").map(String::from);
                self.cut_streams += u32::from(self.finish.as_deref() == Some("unknown"));
            }
            Some("error") => {
                self.error = event.text_at("/error/data/message").or(event.text_at("/error/name")).map(String::from)
            }
            _ => {}
        }
        let runaway = self.cut_streams >= CUT_STREAMS_TOLERATED || self.answer.len() as u64 > 2 * limits::TURN;
        if runaway { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn failure(&self) -> Option<String> {
        self.error.clone().or_else(|| match self.finish.as_deref()? {
            "stop" => None,
            "length" => Some("the answer was cut off at the token limit".into()),
            "unknown" => Some("the model's stream kept ending early".into()),
            other => Some(format!("the turn ended with {other:?}")),
        })
    }
}

async fn run(call: &Call<'_>) -> Result<Reply> {
    let (configuration, config_home) = (configuration(call)?, shielded_config_home(call)?);
    let mut forced = vec![("OPENCODE_CONFIG_CONTENT", &*configuration), ("OPENCODE_DISABLE_PROJECT_CONFIG", "1")];
    forced.extend(config_home.as_deref().map(|home| ("XDG_CONFIG_HOME", home)));
    let command = call.command(&plan(call)?.argv, &forced)?;
    let mut events = Events::default();
    let finished = call.stream(&command, |channel, line| match channel {
        Channel::Stdout => {
            events.read(line)?;
            call.has_answered.set(events.finish.as_deref() == Some("stop"));
            call.saw_session(events.session_id.as_deref(), false)
        }
        Channel::Stderr => ControlFlow::Continue(()),
    });
    let finished = finished.await;
    call.usage.set(events.usage);
    let (finished, failure) = (finished?, events.failure());
    let succeeded = finished.status == Some(0) && failure.is_none() && events.finish.is_some();
    let Some(session_id) = events.session_id.filter(|_| succeeded) else {
        return Err(call.failure(&command, &finished, failure.as_deref()));
    };
    let (provider, answered) = requests(call, &session_id).await?;
    let requested = answered.first().cloned().or(call.model.map(String::from));
    let database =
        SourceRecord { name: "database".into(), sha256: digest::sha256(json!([&session_id, &answered]).to_string()) };
    let source = if answered.is_empty() { "request" } else { "database" };
    Ok(Reply {
        text: turn_text(&events.answer),
        session_id,
        provider,
        models: Observed { requested, answered, basis: ModelBasis::Requested, source },
        proof: json!({ "kind": "opencode-events" }),
        sources: vec![finished.source(), database],
    })
}

/// The provider, and `PROVIDER/MODEL` for each request of the turn.
async fn requests(call: &Call<'_>, session_id: &str) -> Result<(String, Vec<String>)> {
    const MESSAGES: &str = "SELECT data FROM message WHERE session_id = ? ORDER BY time_created, id";
    let database = paths::join(&call.home("XDG_DATA_HOME", ".local/share"), "opencode/opencode.db");
    let (mut provider, mut models) = ("unknown".to_owned(), Vec::new());
    if call.world.exists(&database)? {
        for cell in call.query(&database, &[(MESSAGES, &[session_id])]).await?.into_iter().flatten().flatten() {
            let Cell::Text(data) = cell else { continue };
            let message: Value = serde_json::from_str(&data).unwrap_or_default();
            if message.text_at("/role") == Some("user") && call.resume().is_some() {
                models.clear();
            }
            if let (Some(vendor), Some(model)) = (message.text_at("/providerID"), message.text_at("/modelID")) {
                vendor.clone_into(&mut provider);
                models.push(format!("{vendor}/{model}"));
            }
        }
    }
    Ok((provider, models))
}
