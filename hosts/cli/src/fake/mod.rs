//! Scripted runtimes for the demo, the canary and the examples: `onrecord fake NAME ...`.
//!
//! Each says in its version or its report that it is a fake, so its turns are recorded as such.

mod fable;
mod hermes;

use std::error::Error;
use std::ffi::OsString;
use std::time::{Duration, SystemTime};

use serde_json::json;

use crate::terminal;

type Result<T = String> = std::result::Result<T, Box<dyn Error>>;

struct Words(Vec<String>);

impl Words {
    fn has(&self, word: &str) -> bool {
        self.0.iter().any(|given| given == word)
    }

    fn all<'a>(&'a self, flag: &'a str) -> impl Iterator<Item = &'a str> {
        self.0.iter().zip(self.0.iter().skip(1)).filter(move |(name, _)| *name == flag).map(|(_, value)| value.as_str())
    }

    fn get<'a>(&'a self, flag: &'a str) -> Option<&'a str> {
        self.all(flag).next()
    }

    fn require<'a>(&'a self, flag: &'a str) -> Result<&'a str> {
        self.get(flag).ok_or_else(|| format!("{flag} is required").into())
    }
}

pub fn run(arguments: &[OsString]) -> u8 {
    let mut words = arguments.iter().map(|word| word.to_string_lossy().into_owned());
    let name = words.next().unwrap_or_default();
    let words = Words(words.collect());
    let printed = match name.as_str() {
        _ if words.0 == ["--version"] => Ok(format!("fake-{name} {}\n", env!("CARGO_PKG_VERSION"))),
        "worker" => worker(&words),
        "verifier" => Ok(verifier(&words)),
        "hermes" => hermes::chat(&words),
        "fable-session" => fable::run(&words),
        "tmux" if words.has("has-session") => Err("there is no such session".into()),
        "tmux" => Ok(String::new()),
        _ => Err("the scripted runtimes are worker, verifier, hermes, fable-session and tmux".into()),
    };
    let printed = printed.inspect_err(|error| terminal::complain(&format!("fake-{name}: {error}\n")));
    u8::from(!printed.is_ok_and(|text| terminal::print(&text)))
}

fn variable(name: &str, default: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| default.into())
}

fn now() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

fn session_id() -> String {
    format!("fake-{:x}-{:x}", now().as_nanos(), std::process::id())
}

/// A turn that meets what the briefing asks of its form.
fn answer(briefing: &str, words: &Words) -> String {
    let check =
        |key: &str| briefing.lines().find_map(|line| line.strip_prefix("- ")?.strip_prefix(key)?.strip_prefix(": "));
    let mut text = format!(
        "A scripted turn by {} for {}.\n",
        check("actor_id").unwrap_or("an actor"),
        check("round_id").unwrap_or("a round")
    );
    if let Some(status) = check("final status").and_then(|rule| rule.rsplit("one of ").next()?.split(',').next()) {
        text += &format!("\nStatus: {status}\n");
    }
    if briefing.contains("- End with exactly one fenced json block") {
        let findings = words
            .all("--finding")
            .filter_map(|finding| finding.split_once(':'))
            .map(|(severity, title)| json!({ "severity": severity, "title": title }));
        let block =
            json!({ "verdict": words.get("--verdict").unwrap_or("approve"), "findings": findings.collect::<Vec<_>>() });
        let is_over = words.get("--unless-there-is").is_some_and(|path| std::path::Path::new(path).exists());
        let given = words.get("--block").filter(|_| !is_over);
        text += &format!("\n```json\n{}\n```\n", given.unwrap_or(&block.to_string()));
    }
    text
}

fn worker(words: &Words) -> Result {
    let briefing =
        words.get("--task").map_or_else(|| std::io::read_to_string(std::io::stdin()), std::fs::read_to_string)?;
    std::thread::sleep(Duration::try_from_secs_f64(words.get("--sleep").unwrap_or("0").parse()?)?);
    std::fs::write(words.require("--turn-output")?, answer(&briefing, words))?;
    Ok(String::new())
}

fn verifier(words: &Words) -> String {
    let identity = |flag, name, default| words.get(flag).map_or_else(|| variable(name, default), String::from);
    let provider = identity("--provider", "FAKE_PROVIDER", "fake-provider");
    let model = identity("--model", "FAKE_MODEL", "fake-model");
    format!(
        "{}\n",
        json!({ "provider": provider, "model": model, "session_id": session_id(), "outcome": "success", "fake": true })
    )
}
