//! OpenCode, read from its JSON events and its database. Neither holds the served model.

mod restraints;

use std::ops::ControlFlow;

use serde_json::{Value, json};

use self::restraints::{agent_name, configuration, is_version_2, shielded_config_home};
use super::model::Observed;
use super::pool::Channel;
use super::{Agent, Call, Packet, Reply, Runtime, checks, settings, turn_text, words};
use crate::api::{ModelBasis, SourceRecord, Usage};
use crate::base::json::Lookup;
use crate::base::refusal::{Code, Result};
use crate::base::{digest, limits, paths};
use crate::world::Cell;

pub const RUNTIME: Runtime = Runtime {
    transport: "opencode",
    adapter: "opencode",
    program: "opencode",
    settings: &["command_name", "effort"],
    agent: Some(Agent {
        name: "opencode",
        tested_version: "1.19.5",
        also_tested: &["2.2.5"],
        check: |_| Box::pin(async { Ok(vec![checks::unknown_login()]) }),
        install: "npm install -g opencode-ai",
        evidence: (ModelBasis::Requested, "its database, which never holds the served model"),
        credentials: &["*_API_KEY"],
        is_alias: |_| false,
        expands_mentions: false,
        obeys_its_directory: true,
        reads_its_sessions: false,
        own_sandbox: None,
        needs: restraints::NEEDS,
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

fn model_arguments(call: &Call<'_>) -> Result<Vec<String>> {
    let model = Vec::from_iter(call.model.into_iter().flat_map(|model| words(["-m", model])));
    match (call.settings.text("effort")?, call.model) {
        (None, _) => Ok(model),
        (Some(effort), _) if !is_version_2(call) => Ok([model, words(["--variant", &effort])].concat()),
        (Some(effort), Some(name)) => Ok(words(["-m", &format!("{name}#{effort}")])),
        (Some(_), None) => Err(settings::invalid("effort", "needs a named model with OpenCode 2")),
    }
}

fn plan(call: &Call<'_>) -> Result<Packet> {
    // A title spares a side call to another model.
    let mut argv = words([
        &call.program()?,
        "run",
        // Version 2 would hand the turn to a background service, which our restraints do not reach.
        if is_version_2(call) { "--standalone" } else { "--pure" },
        "--format",
        "json",
        "--title",
        "onrecord",
        "--agent",
        &agent_name(call),
    ]);
    argv.extend(model_arguments(call)?);
    argv.extend(call.resume().into_iter().flat_map(|id| words(["--session", id])));
    Ok(Packet {
        argv,
        env: call.configured_env()?,
        description: "OpenCode, as an agent that may only read",
        ..Packet::default()
    })
}

#[derive(Default)]
struct Events {
    session_id: Option<String>,
    answer: String,
    finish: Option<String>,
    cut_streams: u32,
    continuations: u32,
    error: Option<String>,
    usage: Usage,
}

impl Events {
    fn read(&mut self, call: &Call<'_>, line: &str) -> ControlFlow<()> {
        let Ok(event) = serde_json::from_str::<Value>(line) else { return ControlFlow::Continue(()) };
        self.session_id = self.session_id.take().or(event.text_at("/sessionID").map(String::from));
        match event.text_at("/type") {
            // Version 2 goes on after the token limit.
            Some("step_start") if self.finish.as_deref() == Some("length") => {
                self.finish = None;
                self.continuations += 1;
            }
            Some("step_start") => (self.answer, self.finish) = (String::new(), None),
            Some("tool_use") => {
                let state = event.at("/part/state");
                let tool = event.text_at("/part/tool").unwrap_or("a tool");
                let error = state.text_at("/error").unwrap_or_default().to_lowercase();
                if ["permission", "rule which prevents"].iter().any(|words| error.contains(words)) {
                    call.was_denied(tool, state.at("/input"));
                }
                call.uses_tool(state.at("/input"));
            }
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
                call.has_used(self.usage);
                self.finish = event.text_at("/part/reason").map(String::from);
                self.cut_streams += u32::from(self.finish.as_deref() == Some("unknown"));
            }
            Some("error") => {
                self.error = ["/error/data/message", "/error/message", "/error/name"]
                    .iter()
                    .find_map(|field| event.text_at(field))
                    .map(String::from)
            }
            _ => {}
        }
        if self.continuations > CUT_STREAMS_TOLERATED {
            self.finish = Some("length".into());
        }
        let runaway = self.cut_streams >= CUT_STREAMS_TOLERATED
            || self.continuations > CUT_STREAMS_TOLERATED
            || self.answer.len() as u64 > 2 * limits::TURN;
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
    if let Some(id) = call.resume().filter(|_| is_version_2(call)) {
        check_session_exists(call, id).await?;
    }
    let configuration = configuration(call)?;
    let config_home = shielded_config_home(call)?;
    let mut forced = vec![("OPENCODE_CONFIG_CONTENT", &*configuration), ("OPENCODE_DISABLE_PROJECT_CONFIG", "1")];
    forced.extend(config_home.as_deref().map(|home| ("XDG_CONFIG_HOME", home)));
    let command = call.command(&plan(call)?.argv, &forced)?;
    let mut events = Events::default();
    let finished = call.stream(&command, |channel, line| match channel {
        Channel::Stdout => {
            events.read(call, line)?;
            call.has_answered.set(events.finish.as_deref() == Some("stop"));
            call.saw_session(events.session_id.as_deref(), false)
        }
        Channel::Stderr => ControlFlow::Continue(()),
    });
    let finished = finished.await;
    call.usage.set(events.usage);
    let finished = finished?;
    let failure = events.failure();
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

fn database(call: &Call<'_>) -> String {
    paths::join(&call.home("XDG_DATA_HOME", ".local/share"), "opencode/opencode.db")
}

/// Version 2 starts an empty session under an id that it does not know.
async fn check_session_exists(call: &Call<'_>, id: &str) -> Result<()> {
    let database = database(call);
    let query = [("SELECT id FROM session_v2 WHERE id = ?", &[id][..])];
    if call.world.exists(&database)? && !call.query(&database, &query).await?.concat().is_empty() {
        Ok(())
    } else {
        Err(Code::SessionLost.refuse(format!("opencode no longer has the session {id}")))
    }
}

/// The provider, and `PROVIDER/MODEL` for each request of the turn.
async fn requests(call: &Call<'_>, session_id: &str) -> Result<(String, Vec<String>)> {
    const MESSAGES: &str = "SELECT data FROM message WHERE session_id = ? ORDER BY time_created, id";
    // The same fields, under the names of version 1.
    const MESSAGES_2: &str = "SELECT json_object('role', type, 'providerID', data ->> '$.model.providerID', \
        'modelID', data ->> '$.model.id') FROM session_message WHERE session_id = ? ORDER BY seq";
    let database = database(call);
    let messages = if is_version_2(call) { MESSAGES_2 } else { MESSAGES };
    let mut provider = "unknown".to_owned();
    let mut models = Vec::new();
    if call.world.exists(&database)? {
        for cell in call.query(&database, &[(messages, &[session_id])]).await?.into_iter().flatten().flatten() {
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
