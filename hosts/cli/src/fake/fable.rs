//! Stands in for `fable-session`: a run leaves a manifest and a stream, and the audit reads them back.

use std::fs;

use serde_json::{Value, json};

use super::{Result, Words, answer, session_id, variable};

pub fn run(words: &Words) -> Result {
    let manifest = || {
        Ok::<Value, Box<dyn std::error::Error>>(serde_json::from_str(&fs::read_to_string(
            words.require("--manifest")?,
        )?)?)
    };
    match words.0.first().map(String::as_str) {
        Some("run") if words.has("--launch") => launch(words),
        Some("run") => Ok(fs::metadata(words.require("--task")?).map(|_| String::new())?),
        Some("watch") => {
            Ok(format!("{}\n", json!({ "event": "completed", "session_id": manifest()?.get("session_id") })))
        }
        Some("audit") => Ok(format!("{}\n", audit(&manifest()?))),
        _ => Err("the commands are run, watch and audit".into()),
    }
}

fn launch(words: &Words) -> Result {
    let session = session_id();
    let model = variable("FAKE_MODEL", "claude-fable-5");
    let directory = format!("{}/runs/{session}", words.require("--state-dir")?);
    let stream = format!("{directory}/stream.jsonl");
    let manifest = format!("{directory}/manifest.json");
    let content = json!([{ "type": "text", "text": answer(&fs::read_to_string(words.require("--task")?)?, words) }]);
    let fields = json!({ "tool": "fake-fable-session", "run_id": session, "session_id": session, "model": model, "expected_transcript_path": stream });
    fs::create_dir_all(directory)?;
    fs::write(
        stream,
        format!(
            "{}\n",
            json!({ "type": "assistant", "session_id": session, "message": { "model": model, "content": content } })
        ),
    )?;
    fs::write(&manifest, fields.to_string())?;
    Ok(format!("run manifest: {manifest} (pending)\n"))
}

fn audit(manifest: &Value) -> Value {
    let model = manifest.get("model").and_then(Value::as_str).unwrap_or_default();
    json!({
        "verdict": "PURE",
        "evidence_complete": true,
        "observed_message_models": { model: 1 },
        "final_response_model": model,
        "fallback_event_count": 0,
        "reason_codes": [],
        "result": { "subtype": "success", "is_error": false, "stop_reason": "end_turn" },
        "session_ids": [manifest.get("session_id")],
    })
}
