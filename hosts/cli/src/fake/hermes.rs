//! Stands in for `hermes chat`, leaving the rows that it would leave in `state.db`.

use rusqlite::{Connection, params};

use super::{Result, Words, answer, now, session_id, variable};

const TABLES: &str = "
    CREATE TABLE IF NOT EXISTS sessions (id, source, model, billing_provider, started_at, ended_at, end_reason);
    CREATE TABLE IF NOT EXISTS session_model_usage (session_id, model, billing_provider, api_call_count, task);
    CREATE TABLE IF NOT EXISTS messages (id INTEGER PRIMARY KEY, session_id, role, content, timestamp, active);";

pub fn chat(words: &Words) -> Result {
    if words.has("--help") {
        return Ok("usage: hermes chat -q PROMPT [-Q] --source TAG [--pass-session-id]\n".into());
    }
    let home = std::env::var("HERMES_HOME")?;
    let prompt = words.require("-q")?;
    let source = words.require("--source")?;
    std::fs::create_dir_all(&home)?;
    let mut database = Connection::open(format!("{home}/state.db"))?;
    let rows = database.transaction()?;
    let id = session_id();
    let time = now().as_secs_f64();
    let text = answer(prompt, words);
    let model = variable("FAKE_MODEL", "hermes-4-405b");
    let provider = variable("FAKE_PROVIDER", "nousresearch");
    rows.execute_batch(TABLES)?;
    rows.execute(
        "INSERT INTO sessions VALUES (?, ?, ?, ?, ?, NULL, NULL)",
        params![id, source, model, provider, time],
    )?;
    rows.execute("INSERT INTO session_model_usage VALUES (?, ?, ?, 1, '')", params![id, model, provider])?;
    for (role, content) in [("user", prompt), ("assistant", &text)] {
        rows.execute("INSERT INTO messages VALUES (NULL, ?, ?, ?, ?, 1)", params![id, role, content, time])?;
    }
    rows.commit()?;
    Ok(text)
}
