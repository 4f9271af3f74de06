//! `onrecord conformance`: the runner, with dmp-conformance's flags, and the adapter.

use clap::{Args, Subcommand};
use onrecord::api::Event;
use onrecord::api::conformance::{AdaptRequest, ConformanceReport, RunRequest};
use onrecord::{Code, Onrecord, Refusal};

use crate::exit::Exit;
use crate::render::Page;
use crate::runner::Runner;
use crate::terminal;

#[derive(Subcommand)]
pub enum Conformance {
    /// Run vectors through an adapter, and judge the claims
    Run(Run),
    /// Be the adapter for onrecord's own engine, on stdin and stdout
    Adapter {
        /// Run each vector in a schema of its own in this PostgreSQL database, and not on SQLite
        #[arg(long, value_name = "URL")]
        store: Option<String>,
    },
}

#[derive(Args)]
pub struct Run {
    /// The shell command that starts the adapter
    #[arg(long, value_name = "COMMAND")]
    adapter: String,
    /// envelope, core, dispatch-profile or a2a-binding; may be repeated [default: core]
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    claim: Vec<String>,
    /// A folder of vectors [default: onrecord's own]
    #[arg(long, value_name = "DIR")]
    vectors: Option<String>,
    /// Where to write the report
    #[arg(long, value_name = "FILE", default_value = "dmp-conformance.json")]
    report: String,
    /// Also write JUnit
    #[arg(long, value_name = "FILE")]
    junit: Option<String>,
    /// A run of the A2A TCK, to copy into the report
    #[arg(long, value_name = "FILE")]
    tck_attest: Option<String>,
    /// Declared deviations
    #[arg(long, value_name = "FILE")]
    deviations: Option<String>,
    /// Judge a2a-binding without a TCK run
    #[arg(long)]
    vectors_only: bool,
    /// The time for each vector [default: 10000]
    #[arg(long, value_name = "N")]
    timeout_ms: Option<u64>,
}

pub fn run(mut runner: Runner, command: Conformance) -> Result<Exit, Refusal> {
    let run = match command {
        Conformance::Run(run) => run,
        Conformance::Adapter { store } => return adapt(&runner.onrecord, store),
    };
    let request = RunRequest::default()
        .adapter(run.adapter)
        .claims(run.claim)
        .vectors(run.vectors)
        .report(run.report)
        .junit(run.junit);
    let request = request
        .tck_attest(run.tck_attest)
        .deviations(run.deviations)
        .vectors_only(run.vectors_only)
        .timeout_ms(run.timeout_ms);
    runner.onrecord = runner.onrecord.on_event(|event| {
        if let Event::AdapterLog { text } = event {
            terminal::complain(&terminal::harmless(text));
        }
    });
    runner.changing().answer(&request, describe)
}

/// Stdout has only the claims, as scripts expect.
fn describe(page: &mut Page, report: &ConformanceReport) -> Exit {
    let mut log = String::new();
    for vector in report.vectors.iter().filter(|vector| vector.outcome != "pass") {
        log += &format!("{} {} ({})\n", vector.outcome, vector.id, vector.level);
        log.extend(vector.reasons.iter().map(|reason| format!("  {reason}\n")));
    }
    let passed = report.vectors.iter().filter(|vector| vector.outcome == "pass").count();
    log += &format!("{passed} of {} passed, from {}.\n", report.vectors.len(), report.vector_source.description);
    if report.a2a.as_ref().is_some_and(|a2a| a2a["tck"].is_null())
        && report.claims.get("a2a-binding").is_some_and(|result| result == "fail")
    {
        log += "a2a-binding also needs --tck-attest FILE, or --vectors-only.\n";
    }
    terminal::complain(&terminal::harmless(&log));
    for (claim, result) in &report.claims {
        page.text(&format!("{claim}: {result}"));
    }
    Exit::refused_unless(report.claims.values().all(|result| result != "fail"))
}

fn adapt(onrecord: &Onrecord, store: Option<String>) -> Result<Exit, Refusal> {
    for line in std::io::stdin().lines() {
        let line = line.map_err(|error| Code::Io.refuse(format!("cannot read the runner's line: {error}")))?;
        let Some(answer) = onrecord.call(&AdaptRequest::default().line(line).store(store.clone()))?.line else { break };
        if !terminal::print(&(answer + "\n")) {
            return Ok(Exit::Refused);
        }
    }
    Ok(Exit::Done)
}
