//! Any program as a worker. What it says of itself counts for nothing: a second command attests who ran.

use serde_json::{Value, json};

use super::model::Observed;
use super::{Call, Packet, Reply, Runtime, Step};
use crate::api::{ModelBasis, SourceRecord, Usage};
use crate::base::json::{self, Lookup, Strictness};
use crate::base::refusal::{Code, Result};
use crate::base::{digest, limits};
use crate::world::FaultKind;

pub const RUNTIME: Runtime = Runtime {
    transport: "command",
    adapter: "command",
    program: "",
    settings: &["argv", VERIFIER],
    agent: None,
    plan,
    run: |call| Box::pin(run(call)),
    clean_up: None,
};

const VERIFIER: &str = "identity_verifier_argv";

fn argv(call: &Call<'_>, key: &str) -> Result<Vec<String>> {
    call.settings.required_list(key)?.iter().map(|word| call.expand(key, word)).collect()
}

fn plan(call: &Call<'_>) -> Result<Packet> {
    Ok(Packet {
        argv: argv(call, "argv")?,
        env: call.configured_env()?,
        description: "a worker command writes the turn, then a separate verifier attests its identity",
        lifecycle: vec![Step { purpose: "external identity verifier", argv: argv(call, VERIFIER)? }],
    })
}

async fn run(call: &Call<'_>) -> Result<Reply> {
    let worker = argv(call, "argv")?;
    let verifier = argv(call, VERIFIER)?;
    call.perform("the worker", &call.command(&worker, &[])?, call.prompt.as_bytes()).await?;
    let text = call.world.read(&call.file("turn.md"), limits::TURN, false).map_err(|fault| match fault.kind {
        FaultKind::TooLarge => limits::too_large("the turn", limits::TURN),
        _ => Code::RuntimeFailed.refuse(format!("the worker left no regular file at {{turn_file}}: {}", fault.message)),
    })?;

    let printed = call.ask("the identity verifier", &call.command(&verifier, &[])?).await?;
    let invalid = |problem: &str| Code::InvalidEvidence.refuse(format!("the identity verifier's report {problem}"));
    let report = json::parse(&String::from_utf8_lossy(&printed), Strictness::Typed)
        .map_err(|error| invalid(&format!("is not JSON: {error}")))?
        .to_value();
    let usage = report.at("/usage");
    call.usage.set(Usage::new(
        usage.count_at("/input_tokens"),
        usage.count_at("/output_tokens"),
        usage.at("/cost_usd").as_f64(),
    ));
    let field = |name: &str| match report.get(name) {
        Some(Value::String(text)) if !text.is_empty() => Ok(text.clone()),
        Some(Value::Number(number)) if number.as_f64() != Some(0.0) => Ok(number.to_string()),
        _ => Err(invalid(&format!("has no {name}"))),
    };
    let provider = field("provider")?;
    let model = field("model")?;
    let session_id = field("session_id")?;
    Code::InvalidEvidence.require("the verifier's outcome", "success", &field("outcome")?)?;

    let basis = if report.at("/fake") == true { ModelBasis::Fake } else { ModelBasis::Attested };
    Ok(Reply {
        text,
        session_id,
        provider,
        models: Observed { requested: call.model.map(String::from), answered: vec![model], basis, source: "verifier" },
        proof: json!({ "kind": "external-command-verifier", "worker_argv": worker, "verifier_argv": verifier, "report": report }),
        sources: vec![SourceRecord { name: "verifier".into(), sha256: digest::sha256(printed) }],
    })
}
