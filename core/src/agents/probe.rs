//! Asks a seat's program for its version and capabilities, in an empty directory of its own.

use std::ops::ControlFlow;

use serde_json::{Map, Value, json};

use super::Call;
use super::pool::Patience;
use super::pool::{Channel, Ending};
use super::scratch::Scratch;
use crate::base::json::Lookup;
use crate::base::refusal::{Code, Result};
use crate::base::{digest, limits, text};

pub const CAPABILITIES: &[&str] = &["cli-version", SOURCE_TAGGING];
const SOURCE_TAGGING: &str = "one-shot-source-tagging";
const TIMEOUT_MS: u64 = 15_000;
const QUOTED_CHARACTERS: usize = 500;

pub(super) struct Probe {
    pub argv: Vec<String>,
    /// The exit status and the output, or why there is none.
    pub outcome: Result<(i32, String), String>,
}

pub(super) async fn probe(call: &Call<'_>, arguments: &[&str]) -> Result<Probe> {
    let argv: Vec<_> = [call.program()?].into_iter().chain(arguments.iter().map(|word| (*word).into())).collect();
    let mut command = match call.command(&argv, &[]) {
        Ok(command) => command,
        Err(refusal) => return Ok(Probe { argv, outcome: Err(refusal.message) }),
    };
    // A worker that ignores its arguments must find nothing of the turn to act on.
    let own_folder = call.variable("TMPDIR").filter(|_| call.hold.has_stand_in());
    let scratch =
        own_folder.is_none().then(|| Scratch::for_probe(call.world, &call.places.base, call.id)).transpose()?;
    let configured = call.settings.variables("env")?;
    command
        .environment
        .retain(|(name, _)| name != "PWD" && !configured.get(name).is_some_and(|value| value.contains("_file}")));
    command.directory = own_folder.or(scratch.as_ref().map(|scratch| scratch.path.clone())).unwrap_or_default();
    let mut stdout = Vec::new();
    let mut stderr = Vec::new();
    let mut sink = |channel, bytes: &[u8]| {
        let kept = if channel == Channel::Stdout { &mut stdout } else { &mut stderr };
        kept.extend_from_slice(bytes);
        if kept.len() as u64 > limits::MIB { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let ending = call.pool.run(&call.hold.wrap(&command), &[], Patience::of(TIMEOUT_MS), &mut sink).await;
    call.hold.logins.keep_in_step(call.world);
    let outcome = match ending {
        Ok(Ending::Exited(status)) => {
            Ok((status, text::unix_lines(&String::from_utf8_lossy(if stdout.is_empty() { &stderr } else { &stdout }))))
        }
        Ok(Ending::TimedOut | Ending::Lingered) => Err(format!("no answer within {} s", TIMEOUT_MS / 1000)),
        Ok(Ending::Abandoned) => Err("it printed more than 1 MiB".into()),
        Err(refusal) if refusal.is(Code::RuntimeFailed) => Err(refusal.message),
        Err(refusal) => return Err(refusal),
    };
    Ok(Probe { argv, outcome })
}

fn record(argv: &[String], status: i32, output: &str, hashed: &str) -> Map<String, Value> {
    let quoted: String = output.chars().take(QUOTED_CHARACTERS).collect();
    let mut record = Map::new();
    if quoted.len() < output.len() {
        record.insert("output_truncated".into(), true.into());
    }
    record.insert("argv".into(), argv.into());
    record.insert("exit_status".into(), status.into());
    record.insert("output".into(), quoted.into());
    record.insert("output_sha256".into(), digest::sha256(hashed).into());
    record
}

/// The evidence's `cli_version`, or `None` if the seat opts out.
pub async fn version(call: &Call<'_>) -> Result<Option<Value>> {
    if call.settings.flag("probe_version")? == Some(false) {
        return Ok(None);
    }
    match &call.probed {
        Some(known) => Ok(Some(known.clone())),
        None => ask_version(call).await.map(Some),
    }
}

pub(super) async fn ask_version(call: &Call<'_>) -> Result<Value> {
    let Probe { argv, outcome } = probe(call, &["--version"]).await?;
    Ok(match outcome {
        Err(error) => json!({ "argv": argv, "error": error }),
        Ok((status, output)) => {
            let mut record = record(&argv, status, output.trim(), output.trim());
            record.insert("probed_at".into(), call.world.timestamp().into());
            if status != 0 {
                record.insert("error".into(), format!("the version probe exited with status {status}").into());
            }
            record.into()
        }
    })
}

/// The first line that a successful version probe printed.
pub fn version_line(cli_version: &Value) -> Option<String> {
    let output = cli_version.text_at("/output").filter(|_| cli_version.at("/error").is_null())?;
    output.lines().next().map(|line| text::excerpt(line, 80))
}

/// The major and minor numbers in a version line.
pub fn numbers(version_line: &str) -> Option<(u64, u64)> {
    let version = version_line.split(|c: char| !c.is_ascii_digit() && c != '.').find(|word| word.contains('.'))?;
    let mut numbers = version.split('.').map(str::parse);
    Some((numbers.next()?.ok()?, numbers.next()?.ok()?))
}

/// Scripted runtimes say so in their version.
pub fn is_scripted(version_line: &str) -> bool {
    version_line.starts_with("fake-")
}

/// The evidence's `capability_manifest`. Refuses if a required capability is missing.
pub async fn capabilities(call: &Call<'_>, required: &[String]) -> Result<Value> {
    let mut found = Map::new();
    found.insert("cli-version".into(), capability(probe(call, &["--version"]).await?, &[]));
    if call.runtime.transport == super::hermes_cli::RUNTIME.transport {
        let help = probe(call, &["chat", "--help"]).await?;
        found.insert(SOURCE_TAGGING.into(), capability(help, &["-q", "--source", "--pass-session-id"]));
    }
    if let Some(missing) = required.iter().find(|name| found.get(*name).is_none_or(|entry| entry.at("/ok") != true)) {
        let cause = found.get(missing).and_then(|entry| entry.text_at("/error")).map(|error| format!(": {error}"));
        let message =
            format!("{} lacks the required capability {missing}{}", call.program()?, cause.unwrap_or_default());
        return Err(Code::MissingCapability.refuse(message));
    }
    Ok(json!({ "capabilities": found, "probed_at": call.world.timestamp() }))
}

fn capability(Probe { argv, outcome }: Probe, flags: &[&str]) -> Value {
    match outcome {
        Err(error) => json!({ "ok": false, "error": error, "probe": { "argv": argv } }),
        Ok((status, output)) => {
            let shows = |flag: &&str| {
                output.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c)).any(|word| word == *flag)
            };
            json!({ "ok": status == 0 && flags.iter().all(shows), "probe": record(&argv, status, output.trim(), &output) })
        }
    }
}
