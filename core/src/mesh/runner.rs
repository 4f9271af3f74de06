//! One call of the mesh: its flags, its waits, and each process that it runs for a channel.

use std::cell::{Cell, RefCell};

use serde_json::{Map, Value};

use super::config::Channel;
use super::input;
use super::state::{self, SessionState, State};
use super::workspace::{Workspace, file_name};
use crate::agents::copy::{MATERIAL, Scratch};
use crate::agents::pool::Pool;
use crate::agents::resume::Resume;
use crate::agents::{self, Agent, Call, Places, Settings, errand};
use crate::api::Event;
use crate::api::mail::TurnEvidence;
use crate::api::mesh::{MeshEntry, MeshEntryKind as Kind, RelayRequest, Sandbox};
use crate::base::effects::Held;
use crate::base::refusal::{Code, Doing, Refusal, Result};
use crate::base::text::secrets::Scanner;
use crate::base::{json, paths, text};
use crate::world::World;

const POLL_MS: u64 = 20;
const LOGGED_CHARACTERS: usize = 64_000;
/// Claude Code's flags that take one value and can widen nothing.
const HARMLESS_FLAGS: [&str; 4] = ["--max-turns", "--max-budget-usd", "--append-system-prompt", "--name"];

pub struct Mesh<'a> {
    pub world: &'a dyn World,
    pub workspace: Workspace<'a>,
    pub flags: &'a RelayRequest,
    pub channel: String,
    pub pool: Pool<'a>,
    pub scanner: Scanner,
    deadline: u64,
    /// The last entry before a fan-out. All its reviews count as begun then.
    pub fanned_out_at: Cell<Option<u64>>,
    pub warnings: RefCell<Vec<String>>,
}

/// One process of a channel's runner.
#[derive(Clone, Copy)]
pub struct Launch<'a> {
    pub channel: &'a Channel,
    pub command: &'a str,
    pub sandbox: Sandbox,
    pub prompt: &'a str,
    /// A model and an effort that come before the channel's own.
    pub overrides: [Option<&'a str>; 2],
    /// Whether to begin a session in place of the channel's.
    pub is_fresh: bool,
    pub is_retry: bool,
}

pub fn channel_name(given: Option<&str>) -> Result<String> {
    match given.unwrap_or("default").trim() {
        "" => Err(Code::BadRequest.on("mams_channel", "the channel's name is blank")),
        name => input::check_name("mams_channel", name).map(|()| name.into()),
    }
}

impl<'a> Mesh<'a> {
    pub fn new(world: &'a dyn World, flags: &'a RelayRequest) -> Result<Self> {
        let channel = channel_name(flags.mams_channel.as_deref())?;
        for (key, word) in [("model", &flags.model), ("reasoning_effort", &flags.reasoning_effort)] {
            word.iter().try_for_each(|word| input::check_word(key, word.trim()))?;
        }
        if [flags.timeout_s, flags.deadline_s, flags.max_parallel].contains(&Some(0)) {
            return Err(Code::BadRequest.refuse("timeout_s, deadline_s and max_parallel must be 1 or more"));
        }
        Ok(Self {
            world,
            workspace: Workspace::find(world, flags.workspace.as_deref())?,
            flags,
            channel,
            pool: Pool::new(world),
            scanner: Scanner::new(world, []),
            deadline: flags
                .deadline_s
                .map_or(u64::MAX, |seconds| world.monotonic_ms().saturating_add(seconds.saturating_mul(1000))),
            fanned_out_at: Cell::new(None),
            warnings: RefCell::default(),
        })
    }

    pub fn overrides(&self) -> [Option<&str>; 2] {
        [&self.flags.model, &self.flags.reasoning_effort]
            .map(|word| word.as_deref().map(str::trim).filter(|word| !word.is_empty()))
    }

    fn timeout_s(&self) -> u64 {
        self.flags.timeout_s.unwrap_or(3600)
    }

    pub fn warn(&self, warning: String) {
        let mut warnings = self.warnings.borrow_mut();
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }

    /// Reads the config afresh, and changes only what `work` does.
    pub fn update<T>(&self, work: impl FnOnce(&mut State<'_>) -> Result<T>) -> Result<T> {
        self.transact(State::open(&self.workspace, true)?, work)
    }

    /// As [`Self::update`], for what has happened, and so must be kept even if the config file is damaged.
    pub fn record<T>(&self, work: impl FnOnce(&mut State<'_>) -> Result<T>) -> Result<T> {
        self.transact(State::open_regardless(&self.workspace)?, work)
    }

    fn transact<T>(&self, mut state: State<'_>, work: impl FnOnce(&mut State<'_>) -> Result<T>) -> Result<T> {
        let outcome = work(&mut state)?;
        state.commit()?.into_iter().for_each(|warning| self.warn(warning));
        Ok(outcome)
    }

    /// Waits its turn. The first lock that a turn takes should be `lasting`, and so outlive us if its runner does.
    pub async fn hold(&self, path: &str, lasting: bool, what: &str) -> Result<Held<'a>> {
        let until = self.world.monotonic_ms().saturating_add(self.timeout_s().saturating_mul(1000)).min(self.deadline);
        loop {
            match self.world.hold_now(path, lasting)? {
                Some(held) => return Ok(held),
                None if self.world.monotonic_ms() < until => self.pool.sleep(POLL_MS).await?,
                None => {
                    return Err(Code::Busy
                        .refuse(format!("{what} stayed busy"))
                        .hint("To see with what: onrecord mesh status"));
                }
            }
        }
    }

    /// Marks a channel whose lock we hold as running. Any earlier mark is a dead process's.
    pub fn occupy(&self, state: &mut State<'_>, name: &str, command: &str) -> Result<()> {
        if let Some(dead) = state.standing(name).running.clone() {
            state.mark_dead(name, Some(dead))?;
        }
        let standing = state.standing(name);
        (standing.running, standing.interrupt) = (Some(command.into()), None);
        Ok(())
    }

    /// Runs one process, and logs it whatever comes of it.
    pub async fn launch(&self, launch: Launch<'_>, known: &mut SessionState) -> Result<(String, TurnEvidence)> {
        let (name, command, usage) = (&launch.channel.name, launch.command, Cell::default());
        let (round_id, actor_id) = (name.clone(), command.to_owned());
        self.world.report(&Event::TurnStarted { round_id, actor_id, number: 1, total: 1, repair: launch.is_retry });
        let outcome = self.run(launch, known, &usage).await.map_err(|refusal| self.explain(refusal, name, known));
        let (command, sandbox, session_id) = (Some(command.into()), Some(launch.sandbox), known.id.clone());
        let logged = MeshEntry { command, sandbox, session_id, ..state::entry(Kind::Turn, name) };
        let logged = match &outcome {
            Ok((reply, evidence)) => {
                let text = Some(self.scanner.redact(reply.trim()).chars().take(LOGGED_CHARACTERS).collect());
                MeshEntry { text, evidence: Some(evidence.clone()), ..logged }
            }
            Err(refusal) => MeshEntry {
                kind: Kind::Failure,
                text: Some(refusal.message.clone()),
                usage: Some(usage.get()),
                ..logged
            },
        };
        known.is_unproven &= outcome.is_err();
        self.record(|state| {
            let standing = state.standing(name);
            (standing.turns, standing.usage) = (standing.turns + 1, standing.usage.plus(usage.get()));
            if standing.session.id == known.id && standing.session.runner == known.runner {
                standing.session = SessionState { is_unsaved: standing.session.is_unsaved, ..known.clone() };
            }
            state.log(None, logged)
        })?;
        self.world.report(&errand::ending(
            name.clone(),
            launch.command.into(),
            outcome.as_ref().map(|(_, evidence)| evidence),
        ));
        outcome
    }

    fn explain(&self, refusal: Refusal, name: &str, known: &mut SessionState) -> Refusal {
        let refusal = Refusal { message: self.scanner.redact(&refusal.message), ..refusal };
        known.is_lost |= refusal.is(Code::SessionLost);
        let lower = refusal.message.to_lowercase();
        let is_missing =
            ["no conversation found", "no rollout found", "session not found", "invalid session identifier"];
        let is_missing = is_missing.iter().any(|words| lower.contains(words))
            || (lower.contains("thread") && lower.contains("not found"));
        match refusal {
            refusal if known.is_lost || (is_missing && known.id.is_some()) => lost(name, &refusal.message),
            refusal if refusal.is(Code::LimitReached) => {
                Code::RuntimeTimeout.refuse("the call passed its deadline, and its runner was stopped")
            }
            refusal if refusal.is(Code::RuntimeTimeout) && refusal.message.contains("timed out") => {
                refusal.hint("For a longer limit, add: --timeout-s N")
            }
            refusal => refusal,
        }
    }

    async fn run(
        &self,
        launch: Launch<'_>,
        known: &mut SessionState,
        usage: &Cell<crate::api::Usage>,
    ) -> Result<(String, TurnEvidence)> {
        let (world, workspace, Launch { channel, sandbox, .. }) = (self.world, &self.workspace, launch);
        let ((runtime, agent), id) = (agents::by_name(&channel.runner)?, world.random_hex(8));
        let (model, settings) = self.settings(launch, agent)?;
        let scratch = Scratch::new(world, &workspace.root, &id)?;
        let work = if agent.obeys_its_directory { workspace.room(&channel.name) } else { workspace.root.clone() };
        if agent.obeys_its_directory {
            world.delete(&work)?;
            world.make_directory(&work, false).doing(format_args!("make {work}"))?;
        }
        let (dialogue, base, programs) =
            (paths::join(&work, MATERIAL), workspace.root.clone(), world.describe().directory);
        let places = Places { exchange: scratch.path.clone(), dialogue, base, programs, work };

        let (resume, begun) = (known.id.clone().filter(|_| !launch.is_fresh), RefCell::new(None));
        let on_id = |id: &str| self.keep_session(launch, id).map(|known| drop(begun.replace(Some(known))));
        // Gemini and Hermes print nothing while a tool or the model works.
        let idle_s =
            self.flags.idle_timeout_s.unwrap_or(if ["gemini", "hermes"].contains(&agent.name) { 0 } else { 600 });
        let watch = |silent_ms: u64| match state::standing(&state::peek(workspace)?, &channel.name)?.interrupt {
            Some(reason) => Err(Code::Interrupted.refuse(format!("the turn was interrupted: {reason}"))),
            None if idle_s > 0 && silent_ms / 1000 >= idle_s => {
                let refusal =
                    Code::RuntimeTimeout.refuse(format!("the runner was idle for {idle_s} s, and was stopped"));
                Err(refusal.hint("For a longer limit, add: --idle-timeout-s N"))
            }
            None => Ok(()),
        };
        let (permission_mode, extra_args) = self.allowed_options(launch)?;
        let session = Resume {
            resume: resume.as_deref(),
            is_unproven: known.is_unproven,
            sandbox,
            workspace: &workspace.root,
            protected: &workspace.all_states,
            permission_mode: permission_mode.as_deref(),
            extra_args: &extra_args,
            total: Cell::new(if resume.is_some() { known.total } else { Default::default() }),
            on_id: &on_id,
            watch: &watch,
            seen: Default::default(),
        };
        let actor = file_name(&channel.name);
        let mut call = Call {
            model: model.as_deref(),
            round_id: "mesh",
            actor_id: &actor,
            id: &id,
            deadline: self.deadline,
            session: Some(&session),
            ..Call::new(world, &self.pool, runtime, Settings(&settings), places)?
        };
        let is_rewritten = agent.expands_mentions && launch.prompt.contains('@');
        call.prompt = if is_rewritten { errand::brief(&call, launch.prompt)? } else { launch.prompt.into() };
        let outcome = errand::checked(&call, self.flags.require_served).await;
        usage.set(call.usage.get());
        if let Some(begun) = begun.take() {
            *known = begun;
        }
        known.total = session.total.get();
        outcome
    }

    /// The model, and the runtime's settings.
    fn settings(
        &self,
        Launch { channel, overrides: [model, effort], .. }: Launch<'_>,
        agent: &Agent,
    ) -> Result<(Option<String>, Map<String, Value>)> {
        let resolve = |given: Option<&str>, own: &Option<String>, variable: &str| {
            let inherited =
                || self.world.variable(variable).filter(|word| agent.name == "codex" && !word.trim().is_empty());
            let word = given.map(String::from).or(own.clone()).or_else(inherited);
            word.map(|word| input::check_word(variable, word.trim()).map(|()| word.trim().to_owned())).transpose()
        };
        let settings = [
            ("command_name", self.world.variable(&format!("{}_BIN", agent.name.to_uppercase())).map(Value::from)),
            ("effort", resolve(effort, &channel.reasoning_effort, "CODEX_REASONING_EFFORT")?.map(Value::from)),
            ("timeout_seconds", Some(self.timeout_s().into())),
        ];
        let settings = settings.into_iter().filter_map(|(key, value)| Some((key.into(), value?)));
        Ok((resolve(model, &channel.model, "CODEX_MODEL")?, settings.collect()))
    }

    /// As much of `runner_config` as cannot widen this turn's sandbox.
    fn allowed_options(&self, Launch { channel, sandbox, .. }: Launch<'_>) -> Result<(Option<String>, Vec<String>)> {
        let (mode, words) = channel.runner_options()?;
        if sandbox == Sandbox::DangerFullAccess || channel.runner != "claude-code" {
            return Ok((mode, words));
        }
        let (mut kept, mut dropped, mut words) = (Vec::new(), Vec::new(), words.into_iter().peekable());
        while let Some(word) = words.next() {
            match word.split_once('=').map_or(&*word, |(flag, _)| flag) {
                flag if HARMLESS_FLAGS.contains(&flag) && flag != word => kept.push(word),
                flag if HARMLESS_FLAGS.contains(&flag) && words.peek().is_some() => {
                    kept.extend([word].into_iter().chain(words.next()))
                }
                flag @ ("--disallowedTools" | "--disallowed-tools") if flag != word => kept.push(word),
                "--disallowedTools" | "--disallowed-tools"
                    if words.peek().is_some_and(|tool| !tool.starts_with('-')) =>
                {
                    kept.push(word);
                    kept.extend(std::iter::from_fn(|| words.next_if(|tool| !tool.starts_with('-'))));
                }
                _ => dropped.push(word),
            }
        }
        let is_narrow = |mode: &String| {
            sandbox == Sandbox::WorkspaceWrite && ["acceptEdits", "default", "dontAsk", "plan"].contains(&&**mode)
        };
        dropped.extend(mode.iter().filter(|mode| !is_narrow(mode)).map(|mode| format!("permission_mode {mode}")));
        if !dropped.is_empty() {
            let (name, dropped) = (&channel.name, text::excerpt(&dropped.join(" "), 200));
            self.warn(format!(
                "{name}'s runner_config could widen a {} turn, so this was left out: {dropped}",
                json::name(&sandbox)
            ));
        }
        Ok((mode.filter(is_narrow), kept))
    }

    /// Stores a session's id the moment that it is known, so that no failure or kill can lose it.
    fn keep_session(&self, Launch { channel, command, is_fresh, .. }: Launch<'_>, id: &str) -> Result<SessionState> {
        let known = SessionState {
            id: Some(id.into()),
            runner: channel.runner.clone(),
            is_unproven: true,
            ..SessionState::default()
        };
        self.record(|state| {
            // `configure` may have given the channel another runner meanwhile. A replacement has yet to prove itself.
            if state.channel(&channel.name).runner == channel.runner && !is_fresh {
                state.change(&channel.name, |channel| channel.move_to(Some(id)));
                state.standing(&channel.name).session = SessionState { is_unsaved: state.is_detached, ..known.clone() };
            }
            let (command, session_id) = (Some(command.into()), Some(id.into()));
            state.log(None, MeshEntry { command, session_id, ..state::entry(Kind::Session, &channel.name) })
        })?;
        Ok(known)
    }
}

pub fn lost(name: &str, cause: &str) -> Refusal {
    Code::SessionLost.refuse(cause).hint(format!(
        "A session is never replaced unasked. Only the user may authorise: onrecord mesh dangerous-new-session --mams-channel {}",
        text::shell_word(name)
    ))
}
