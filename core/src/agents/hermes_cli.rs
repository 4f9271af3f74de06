//! MADP's `hermes-cli` transport: a one-shot chat, proven from Hermes's `state.db` alone.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::model::Observed;
use super::{Call, Packet, Reply, Runtime, turn_text, words};
use crate::api::{ModelBasis, SourceRecord, Usage};
use crate::base::refusal::{Code, Refusal, Result};
use crate::base::{digest, paths};
use crate::world::{Cell, Rows};

pub const RUNTIME: Runtime = Runtime {
    transport: "hermes-cli",
    adapter: "hermes",
    program: "hermes",
    settings: &["command_name", "hermes_home"],
    agent: None,
    plan,
    run: |call| Box::pin(run(call)),
    clean_up: None,
};

const PROMPT_PLACEHOLDER: &str = "{task_briefing}";
/// Hermes reads the clock on its own, so its times may fall just outside ours.
const CLOCK_SLACK_SECONDS: f64 = 5.0;

fn source_tag(call: &Call<'_>) -> String {
    format!("madp-{}-{}-{}", call.round_id, call.actor_id, call.tag())
}

fn home(call: &Call<'_>) -> Result<String> {
    Ok(paths::join(&call.places.base, &call.settings.required_text("hermes_home")?))
}

fn argv(call: &Call<'_>, prompt: &str) -> Result<Vec<String>> {
    Ok(words([&call.program()?, "chat", "-q", prompt, "-Q", "--source", &source_tag(call), "--pass-session-id"]))
}

fn plan(call: &Call<'_>) -> Result<Packet> {
    let mut env = call.configured_env()?;
    env.insert("HERMES_HOME".into(), home(call)?);
    let description = "one Hermes chat, whose session in state.db gives the turn and its identity";
    Ok(Packet { argv: argv(call, PROMPT_PLACEHOLDER)?, env, description, ..Packet::default() })
}

fn invalid(problem: impl AsRef<str>) -> Refusal {
    Code::InvalidEvidence.refuse(format!("Hermes's state.db: {}", problem.as_ref()))
}

fn text(cell: &Cell) -> &str {
    if let Cell::Text(text) = cell { text } else { "" }
}

fn number(cell: &Cell) -> Option<f64> {
    match cell {
        Cell::Integer(integer) => Some(*integer as f64),
        Cell::Real(real) => Some(*real),
        Cell::Null | Cell::Text(_) => None,
    }
}

fn value(cell: &Cell) -> Value {
    match cell {
        Cell::Integer(integer) => json!(integer),
        Cell::Real(real) => json!(real),
        Cell::Text(text) if !text.is_empty() => json!(text),
        Cell::Null | Cell::Text(_) => Value::Null,
    }
}

/// When the process ran, in epoch seconds.
struct Window(f64, f64);

impl Window {
    fn holds(&self, time: &Cell) -> bool {
        number(time).is_some_and(|time| (self.0 - CLOCK_SLACK_SECONDS..=self.1 + CLOCK_SLACK_SECONDS).contains(&time))
    }
}

async fn run(call: &Call<'_>) -> Result<Reply> {
    let home = home(call)?;
    let source = source_tag(call);
    let command = call.command(&argv(call, &call.prompt)?, &[("HERMES_HOME", &home)])?;
    let now = || call.world.wall_ms() as f64 / 1000.0;
    let started = now();
    call.perform("hermes", &command, &[]).await?;
    let window = Window(started, now());

    let database = paths::join(&home, "state.db");
    let [sessions, usage, messages] = read(call, &database, &source).await?;
    let [session] = sessions.as_slice() else {
        return Err(invalid(format!("{} sessions have the source {source}, expected exactly one", sessions.len())));
    };
    let [id, model, provider, started_at, ended_at, end_reason] = session.as_slice() else {
        return Err(invalid("a session row is short"));
    };
    check_ending(&window, started_at, ended_at, text(end_reason))?;
    let (model, provider, calls) = identity(call, text(model), text(provider), &usage)?;
    let (answer, boundary) = final_message(&window, &messages)?;

    let terminal_basis = match ended_at {
        Cell::Null => "process-exit+unique-source+final-active-assistant-message+positive-api-usage",
        _ => "state-db-ended",
    };
    let proof = json!({
        "kind": "hermes-state-db",
        "state_db": database,
        "hermes_home": home,
        "source": source,
        "session_id": text(id),
        "started_at": value(started_at),
        "ended_at": value(ended_at),
        "end_reason": value(end_reason),
        "observed_models": [model],
        "observed_providers": [provider],
        "api_call_count": calls,
        "invocation_window": [window.0, window.1],
        "message_boundary": boundary,
        "terminal_basis": terminal_basis,
    });
    let rows: Vec<Vec<_>> =
        [&sessions, &usage, &messages].into_iter().flatten().map(|row| row.iter().map(value).collect()).collect();
    Ok(Reply {
        text: turn_text(answer),
        session_id: text(id).into(),
        provider,
        // The database holds only the name that was asked for.
        models: Observed {
            requested: Some(model.clone()),
            answered: vec![model],
            basis: ModelBasis::Requested,
            source: "database",
        },
        proof,
        sources: vec![SourceRecord { name: "database".into(), sha256: digest::sha256(json!(rows).to_string()) }],
    })
}

/// The sessions with this source, their main-turn usage and their messages.
async fn read(call: &Call<'_>, database: &str, source: &str) -> Result<[Rows; 3]> {
    const OURS: &str = "session_id IN (SELECT id FROM sessions WHERE source = ?)";
    const SESSIONS: &str =
        "SELECT id, model, billing_provider, started_at, ended_at, end_reason FROM sessions WHERE source = ?";
    let listed =
        call.query(database, &[("SELECT lower(name) FROM pragma_table_info('session_model_usage')", &[])]).await?;
    let has = |column: &str| listed.iter().flatten().flatten().any(|name| text(name) == column);
    let optional = |column| if has(column) { column } else { "NULL" };
    let task = optional("task");
    let input = optional("input_tokens");
    let output = optional("output_tokens");
    let usage = format!(
        "SELECT model, billing_provider, api_call_count, {input}, {output} FROM session_model_usage WHERE {OURS} AND coalesce({task}, '') = ''"
    );
    let messages = format!("SELECT id, role, content, timestamp, active FROM messages WHERE {OURS} ORDER BY id");
    let results = call.query(database, &[(SESSIONS, &[source]), (&usage, &[source]), (&messages, &[source])]).await?;
    results.try_into().map_err(|_| invalid("the host gave the wrong number of results"))
}

fn check_ending(window: &Window, started_at: &Cell, ended_at: &Cell, end_reason: &str) -> Result<()> {
    if !window.holds(started_at) {
        return Err(invalid("the session did not start while the process ran"));
    }
    if *ended_at != Cell::Null && !(window.holds(ended_at) && number(ended_at) >= number(started_at)) {
        return Err(invalid("the session's ended_at is not between its start and the end of the process"));
    }
    match (end_reason, ended_at) {
        ("", _) => Ok(()),
        ("completed" | "cli_close", Cell::Null) => {
            Err(invalid(format!("the session has end_reason {end_reason:?} but no ended_at")))
        }
        ("completed" | "cli_close", _) => Ok(()),
        _ => Err(invalid(format!("the session's end_reason is {end_reason:?}"))),
    }
}

/// The one model and provider of the session. Its own row misstates both after a fallback.
fn identity(call: &Call<'_>, model: &str, provider: &str, usage: &Rows) -> Result<(String, String, u64)> {
    let mut models = BTreeSet::from([model]);
    let mut providers = BTreeSet::from([provider]);
    let mut calls = 0u64;
    let count = |cell: &Cell| value(cell).as_u64();
    for row in usage {
        let [model, provider, api_calls, input, output] = row.as_slice() else {
            return Err(invalid("a usage row is short"));
        };
        models.insert(text(model));
        providers.insert(text(provider));
        calls = calls.saturating_add(count(api_calls).unwrap_or_default());
        call.usage.set(call.usage.get().plus(Usage::new(count(input), count(output), None)));
    }
    let only = |field: &str, mut names: BTreeSet<&str>| {
        names.remove("");
        match Vec::from_iter(names).as_slice() {
            [] => Err(invalid(format!("the session names no {field}"))),
            [name] => Ok((*name).to_owned()),
            names => {
                let message = format!("the session used more than one {field}: {}", names.join(", "));
                Err(Code::ModelMismatch.refuse(message).values(field, "exactly one", names.join(", ")))
            }
        }
    };
    let model = only("model", models)?;
    let provider = only("provider", providers)?;
    if calls == 0 { Err(invalid("the session made no API call")) } else { Ok((model, provider, calls)) }
}

fn final_message<'r>(window: &Window, messages: &'r Rows) -> Result<(&'r str, Value)> {
    let mut last_active = None;
    for row in messages {
        let [id, role, content, timestamp, active] = row.as_slice() else {
            return Err(invalid("a message row is short"));
        };
        if !window.holds(timestamp) {
            return Err(invalid(format!("message {} was not written while the process ran", value(id))));
        }
        if *active == Cell::Integer(1) {
            last_active = Some((id, text(role), text(content)));
        }
    }
    let Some((id, "assistant", answer)) = last_active.filter(|(_, _, content)| !content.trim().is_empty()) else {
        return Err(invalid("the session's last active message is not an assistant's answer"));
    };
    let first = messages.first().and_then(|row| row.first()).map(value);
    Ok((
        answer,
        json!({ "first_message_id": first, "final_message_id": value(id), "session_row_count": messages.len() }),
    ))
}
