//! Launches one turn of an agent CLI and reads what its own records say about it.
//!
//! A transport is one file that defines a [`Runtime`], and one row of [`RUNTIMES`].

mod call;
pub mod checks;
mod claude;
mod codex;
mod command;
pub mod confine;
mod copilot;
pub mod copy;
mod fable;
mod gemini;
mod hermes;
mod hermes_cli;
pub mod model;
mod opencode;
mod pi;
pub mod pool;
pub mod probe;
pub mod resume;
pub mod scratch;
mod settings;
mod stream;
pub mod survey;

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;

pub use self::call::{Call, INSIDE_TURN, Places};
use self::confine::seat::needs::Needs;
use self::model::{Expectation, Observed};
use self::pool::Task;
pub use self::settings::Settings;
use crate::api::{ModelBasis, RuntimeCheck, SourceRecord};
use crate::base::refusal::{Code, Result};
use crate::base::text;
use crate::world::World;

pub const RUNTIMES: &[&Runtime] = &[
    &claude::RUNTIME,
    &codex::RUNTIME,
    &gemini::RUNTIME,
    &hermes::RUNTIME,
    &opencode::RUNTIME,
    &copilot::RUNTIME,
    &pi::RUNTIME,
    &command::RUNTIME,
    &fable::RUNTIME,
    &hermes_cli::RUNTIME,
];

/// The transport that runs any program.
pub const COMMAND: &Runtime = &command::RUNTIME;

type Action<T> = for<'a> fn(&'a Call<'a>) -> Task<'a, Result<T>>;

pub struct Runtime {
    /// Its name in a definition.
    pub transport: &'static str,
    /// Its name in evidence.
    pub adapter: &'static str,
    /// The program to run unless a seat says otherwise.
    pub program: &'static str,
    /// The settings that it reads, besides [`settings::COMMON`].
    pub settings: &'static [&'static str],
    /// Present for the agent CLIs that `--with` names; absent for MADP's transports.
    pub agent: Option<Agent>,
    /// What would be run. It has no effects, and checks the seat's settings.
    pub plan: fn(&Call<'_>) -> Result<Packet>,
    pub run: Action<Reply>,
    /// Stops whatever a failed or interrupted call left outside its process tree.
    pub clean_up: Option<Action<()>>,
}

pub struct Agent {
    /// Its name after `--with`.
    pub name: &'static str,
    pub tested_version: &'static str,
    pub also_tested: &'static [&'static str],
    /// Finds out, quickly and for free, whether a turn could work.
    pub check: Action<Vec<RuntimeCheck>>,
    pub install: &'static str,
    /// The strongest evidence that its records can give, and from where.
    pub evidence: (ModelBasis, &'static str),
    /// Variables that decide who is billed and where requests go. A leading `*` matches any start.
    pub credentials: &'static [&'static str],
    /// Whether the CLI resolves this model name to another.
    pub is_alias: fn(&str) -> bool,
    /// Whether the CLI would rewrite or act on an `@` in its prompt.
    pub expands_mentions: bool,
    /// Whether it runs the hooks or plugins of the directory that it starts in, whatever its flags say.
    pub obeys_its_directory: bool,
    /// Whether its tools may read the other sessions that were held in the same directory.
    pub reads_its_sessions: bool,
    /// If it has a sandbox of its own: the name in its version, and the arguments that try that sandbox.
    pub own_sandbox: Option<(&'static str, &'static [&'static str])>,
    pub needs: Needs,
    /// Whether it prints nothing while a tool or the model works, so that silence is no sign of a hang.
    pub works_silently: bool,
    /// Matches what it says when it is asked to resume a session that it does not have.
    pub unknown_session: &'static str,
    /// The variables from which a mesh channel inherits its model and its effort, as under mad-agent-mesh.
    pub inherits: Option<[&'static str; 2]>,
}

/// The commands of one turn, as MADP's dry run prints them.
#[derive(Default, Serialize)]
pub struct Packet {
    pub argv: Vec<String>,
    /// The seat's own additions to the environment.
    pub env: BTreeMap<String, String>,
    pub description: &'static str,
    pub lifecycle: Vec<Step>,
}

#[derive(Serialize)]
pub struct Step {
    pub purpose: &'static str,
    pub argv: Vec<String>,
}

/// A finished turn, and what the runtime's records say about it.
pub struct Reply {
    pub text: Vec<u8>,
    pub session_id: String,
    pub provider: String,
    pub models: Observed,
    /// The `proof` object of the evidence.
    pub proof: Value,
    pub sources: Vec<SourceRecord>,
}

impl Runtime {
    pub fn can_show_served_model(&self) -> bool {
        self.agent
            .as_ref()
            .map_or(self.transport == fable::RUNTIME.transport, |agent| agent.evidence.0 == ModelBasis::Served)
    }

    pub fn expectation<'a>(&self, pinned: Option<&'a str>, aliases: &'a [String]) -> Expectation<'a> {
        let is_alias = self.agent.as_ref().map(|agent| agent.is_alias);
        Expectation { pinned, aliases, is_alias: is_alias.unwrap_or(|_| false), exact: false }
    }

    /// Whether the worker writes its turn to a file. The others' last message is their turn.
    pub fn writes_turn_file(&self) -> bool {
        self.transport == COMMAND.transport
    }

    pub fn takes_prompt_as_argument(&self) -> bool {
        self.transport == hermes_cli::RUNTIME.transport
    }

    /// How much material a prompt may quote; the rest is read from files.
    pub fn quoted_bytes(&self) -> usize {
        match self.transport {
            // Its profiles cap the size of a briefing.
            transport if transport == fable::RUNTIME.transport => 0,
            _ if self.takes_prompt_as_argument() => 30_000,
            _ => 100_000,
        }
    }

    /// Whether it would act on an `@name` in its prompt.
    pub fn expands_mentions(&self) -> bool {
        self.agent.as_ref().is_some_and(|agent| agent.expands_mentions)
    }

    /// Whether a text would reach its model unchanged, as part of a prompt.
    pub fn can_quote(&self, text: &str) -> bool {
        text.len() < self.quoted_bytes() && !text.contains('\0') && !(self.expands_mentions() && text.contains('@'))
    }

    /// Any text, in the form that reaches its model as part of a prompt.
    pub fn as_quoted(&self, text: &str) -> String {
        let text = text.replace('\0', "\u{2400}");
        // Gemini CLI takes an at sign for a mention unless a backslash stands before it.
        if self.expands_mentions() { text.replace('@', "\\@") } else { text }
    }

    pub fn setting_names(&self) -> impl Iterator<Item = &'static str> + use<> {
        settings::COMMON.iter().chain(self.settings).copied()
    }
}

pub fn by_transport(transport: &str) -> Option<&'static Runtime> {
    RUNTIMES.iter().copied().find(|runtime| runtime.transport == transport)
}

pub fn agents() -> impl Iterator<Item = (&'static Runtime, &'static Agent)> {
    RUNTIMES.iter().filter_map(|runtime| Some((*runtime, runtime.agent.as_ref()?)))
}

/// The agent CLI that a user named, by its short name or its transport.
pub fn by_name(name: &str) -> Result<(&'static Runtime, &'static Agent)> {
    let named = |word: &str| word.eq_ignore_ascii_case(name);
    agents().find(|(runtime, agent)| named(agent.name) || named(runtime.transport)).ok_or_else(|| {
        let names = || agents().map(|(_, agent)| agent.name);
        let hint = match text::nearest(name, names()) {
            Some(meant) => format!("Did you mean {meant}?"),
            None => format!("The runtimes are {}.", names().collect::<Vec<_>>().join(", ")),
        };
        Code::BadRequest.refuse(format!("there is no runtime called {name:?}")).hint(hint)
    })
}

/// Reads `RUNTIME[:MODEL]`.
pub fn parse_seat(seat: &str) -> Result<(&'static Runtime, &'static Agent, Option<&str>)> {
    let (name, model) = seat.split_once(':').map_or((seat, None), |(name, model)| (name, Some(model.trim())));
    let (runtime, agent) = by_name(name.trim())?;
    if model == Some("") {
        return Err(Code::BadRequest.refuse(format!("{seat:?} names no model after its colon")));
    }
    Ok((runtime, agent, model))
}

/// An agent must not start agents or decide. This stops accidents; a worker can unset the variable.
pub fn check_outside_turn(world: &dyn World) -> Result<()> {
    world.variable(INSIDE_TURN).map_or(Ok(()), |turn| {
        let refusal = Code::InsideTurn
            .refuse(format!("this runs inside the agent turn {turn}, which may read records but not launch or decide"));
        Err(refusal.hint("Give your answer as the turn; a person takes it from there."))
    })
}

fn words<const N: usize>(words: [&str; N]) -> Vec<String> {
    words.map(String::from).into()
}

/// A final message as a turn's bytes.
fn turn_text(message: &str) -> Vec<u8> {
    [message, if message.ends_with('\n') { "" } else { "\n" }].concat().into()
}
