//! A channel's side of a turn: its session, its one retry, and its log.

use std::cell::Cell;

use super::call::Mesh;
use super::config::Channel;
use super::prompt;
use super::reply::{self, Reply, ReplyFormat};
use super::state::{self, ChannelState, SessionState};
use super::workspace::file_name;
use crate::agents::resume::Resume;
use crate::agents::{self, Call};
use crate::api::mesh::{Escalation, MeshEntry, MeshEntryKind as Kind, Sandbox};
use crate::api::{Spent, TurnEvidence};
use crate::base::refusal::{Code, Refusal, Result};
use crate::base::text;
use crate::turn::budget::Budget;
use crate::turn::evidence::Checked;
use crate::turn::seat::{self, Seat, Workdir};
use crate::turn::{self, Attempt, Judged, Label, OnSecret, Recorder, Turn};

const LOGGED_CHARACTERS: usize = 64_000;

#[derive(Clone, Copy)]
pub struct Launch<'a> {
    pub channel: &'a Channel,
    pub command: &'a str,
    pub sandbox: Sandbox,
    pub prompt: &'a str,
    /// A model and an effort that come before the channel's own.
    pub overrides: [Option<&'a str>; 2],
    /// `None` begins a session in place of the channel's, and takes any reply.
    pub format: Option<ReplyFormat>,
}

/// Where a channel stands. A launch keeps it up to date, also if it fails.
#[derive(Default)]
pub struct Progress {
    pub session: SessionState,
    pub spent: Spent,
    /// Whether a reply of the wrong form plainly said no. That counts even if the turn then fails.
    pub rejects: bool,
    /// Likewise, the question that one asked.
    pub question: Option<Escalation>,
}

impl Progress {
    /// Refuses a turn that could never be kept, before anything is logged or paid for.
    pub fn of(mesh: &Mesh<'_>, channel: &Channel, state: &ChannelState) -> Result<Self> {
        let spent = Spent { usage: state.usage, duration_ms: state.duration_ms, ..Spent::default() };
        seat::check_provable(agents::by_name(&channel.runner)?.0, mesh.flags.require_served)?;
        budget(channel).allowance(&spent).map_err(|refusal| explain(channel, refusal))?;
        Ok(Self { session: state.session.clone(), spent, ..Self::default() })
    }
}

fn budget(channel: &Channel) -> Budget<'_> {
    Budget { limits: &channel.limits, is_frozen: false }
}

/// A turn, and one more if its reply has the wrong form.
pub async fn run(mesh: &Mesh<'_>, launch: Launch<'_>, progress: &mut Progress) -> Result<(Reply, TurnEvidence)> {
    let workspace = &mesh.workspace;
    let channel = launch.channel;
    let (runtime, agent) = agents::by_name(&channel.runner)?;
    let (model, settings) = mesh.settings(channel, agent, launch.overrides)?;
    let actor_id = file_name(&channel.name);
    let turn = Turn {
        seat: Seat {
            runtime,
            model: runtime.expectation(model.as_deref(), &channel.model_aliases),
            require_served: mesh.flags.require_served,
            settings: &settings,
            round_id: "mesh",
            actor_id: &actor_id,
            workdir: Workdir::Workspace { root: workspace.root.clone(), room: workspace.room(&channel.name) },
        },
        attempt_id: mesh.world.random_hex(8),
        budget: budget(channel),
        timeout_ms: None,
        timeout_hint: "For a longer limit, add: --timeout-s N".into(),
        repairs: u64::from(launch.format.is_some()),
        scanner: &mesh.scanner,
        on_secret: OnSecret::Redact,
        asks_owner: false,
        log: format!("{}/logs/{actor_id}.log", workspace.state),
        version: None,
    };
    let idle_s = mesh.flags.idle_timeout_s.unwrap_or(if agent.works_silently { 0 } else { 600 });
    let mut recorder = Logged { mesh, launch, idle_s, progress, invalid: Vec::new() };
    turn::take(mesh.world, &mesh.pool, &turn, &mut recorder).await.map_err(|refusal| {
        match (refusal.is(Code::MalformedTurn), recorder.invalid.as_slice()) {
            (true, [first, second]) => diagnose(mesh, launch, &recorder.progress.session, [first, second]),
            _ => explain(channel, refusal),
        }
    })
}

fn explain(channel: &Channel, refusal: Refusal) -> Refusal {
    match refusal {
        _ if refusal.is(Code::SessionLost) => lost(&channel.name, &refusal.message),
        _ if refusal.is(Code::LimitReached) => refusal.hint(format!(
            "It counts all of {}'s turns. To raise it, give the channel new limits with: onrecord mesh configure",
            channel.name
        )),
        _ => refusal,
    }
}

pub fn lost(name: &str, cause: &str) -> Refusal {
    Code::SessionLost.refuse(cause).hint(format!(
        "A session is never replaced unasked. Only the user may authorise: onrecord mesh dangerous-new-session --mams-channel {}",
        text::shell_word(name)
    ))
}

/// A reply of the wrong form.
struct Invalid {
    reply: String,
    error: String,
}

struct Logged<'a> {
    mesh: &'a Mesh<'a>,
    launch: Launch<'a>,
    idle_s: u64,
    progress: &'a mut Progress,
    invalid: Vec<Invalid>,
}

impl<'a> Recorder<'a> for Logged<'a> {
    type Kept = (Reply, TurnEvidence);

    fn spent(&mut self) -> Result<Spent> {
        Ok(self.progress.spent.clone())
    }

    fn resume(&mut self, attempt: &Attempt) -> Result<Option<Resume<'a>>> {
        let Self { mesh, launch, idle_s, .. } = *self;
        let session = &self.progress.session;
        // A retry only reports, so that no work is done twice.
        let sandbox = if attempt.repair.is_some() { Sandbox::ReadOnly } else { launch.sandbox };
        let (permission_mode, extra_args) = mesh.allowed_options(launch.channel, sandbox)?;
        Ok(Some(Resume {
            id: session.id.clone(),
            is_unproven: session.is_unproven,
            is_lasting: true,
            sandbox,
            workspace: &mesh.workspace.root,
            store: format!("{}.sessions", mesh.workspace.room(&launch.channel.name)),
            protected: &mesh.workspace.all_states,
            permission_mode,
            extra_args,
            total: Cell::new(if session.id.is_some() { session.total } else { Default::default() }),
            on_id: Box::new(move |id| keep_session(mesh, launch, id)),
            watch: Box::new(move |silent_ms| watch(mesh, launch.channel, idle_s, silent_ms)),
            seen: Default::default(),
        }))
    }

    fn started(&mut self, _: &Attempt) -> Result<Label> {
        let Launch { channel, command, .. } = self.launch;
        Ok(Label { round_id: channel.name.clone(), actor_id: command.into(), number: 1, total: 1 })
    }

    fn prompt(&mut self, call: &Call<'_>, attempt: &Attempt) -> Result<String> {
        let Launch { prompt, format, sandbox, .. } = self.launch;
        let prompt = match attempt.repair.as_ref().zip(format) {
            Some((repair, format)) => {
                prompt::for_retry(&self.mesh.workspace, prompt, format, sandbox > Sandbox::ReadOnly, &repair.problem)
            }
            None => prompt.into(),
        };
        let expands_mentions = call.runtime.agent.as_ref().is_some_and(|agent| agent.expands_mentions);
        if expands_mentions && prompt.contains('@') { call.brief(&prompt) } else { Ok(prompt) }
    }

    fn judge(&mut self, call: &Call<'_>, attempt: &Attempt, reply: &Checked) -> Result<Judged<Self::Kept>> {
        let words = reply.words();
        let evidence = reply.evidence(call, attempt);
        let text = Some(words.trim().chars().take(LOGGED_CHARACTERS).collect());
        self.log(call, attempt, MeshEntry { text, evidence: Some(evidence.clone()), ..self.entry(Kind::Turn) })?;
        let Some(format) = self.launch.format else {
            return Ok(Judged::Kept((Reply { text: words.into(), verdict: None, escalation: None }, evidence)));
        };
        match reply::read(format, &words) {
            Ok(reply) => {
                let escalation = reply.escalation.or(self.progress.question.take());
                Ok(Judged::Kept((Reply { escalation, ..reply }, evidence)))
            }
            Err(error) => {
                self.progress.rejects |= reply::rejects(format, &words);
                self.progress.question = reply::question(&words).or(self.progress.question.take());
                self.invalid.push(Invalid { reply: words.trim().into(), error: error.clone() });
                Ok(Judged::Repair(Code::MalformedTurn.refuse(error)))
            }
        }
    }

    fn failed(&mut self, call: &Call<'_>, attempt: &Attempt, why: &Refusal) -> Result<()> {
        if why.is(Code::MalformedTurn) {
            self.invalid.push(Invalid { reply: String::new(), error: why.message.clone() });
        }
        // A CLI that does not know the session may be mended. One that began another in its place has lost it.
        self.progress.session.is_lost |= why.is(Code::SessionLost) && why.observed.is_some();
        let text = Some(why.message.clone());
        self.log(call, attempt, MeshEntry { text, usage: Some(attempt.usage), ..self.entry(Kind::Failure) })
    }
}

impl Logged<'_> {
    fn entry(&self, kind: Kind) -> MeshEntry {
        MeshEntry { command: Some(self.launch.command.into()), ..state::entry(kind, &self.launch.channel.name) }
    }

    /// Logs an attempt, with what it took and what it showed of the session.
    fn log(&mut self, call: &Call<'_>, attempt: &Attempt, entry: MeshEntry) -> Result<()> {
        let channel = self.launch.channel;
        let session = &mut self.progress.session;
        if let Some(resume) = call.session {
            if let Some(id) = resume.seen.id.take() {
                *session = SessionState { is_lost: session.is_lost, ..SessionState::begun(&channel.runner, &id) };
            }
            session.total = resume.total.get();
        }
        session.is_unproven &= entry.kind == Kind::Failure;
        self.progress.spent.add(attempt.usage, attempt.duration_ms);
        self.mesh.record(|state| {
            let stored = state.standing(&channel.name);
            stored.turns += 1;
            stored.usage = stored.usage.plus(attempt.usage);
            stored.duration_ms = stored.duration_ms.saturating_add(attempt.duration_ms);
            if stored.session.id == session.id && stored.session.runner == session.runner {
                stored.session = SessionState { is_unsaved: stored.session.is_unsaved, ..session.clone() };
            }
            state.log(None, MeshEntry { sandbox: Some(call.sandbox()), session_id: session.id.clone(), ..entry })?;
            Ok(())
        })
    }
}

/// Stops a turn that another call has interrupted, that has passed the call's deadline, or that has gone silent.
fn watch(mesh: &Mesh<'_>, channel: &Channel, idle_s: u64, silent_ms: u64) -> Result<()> {
    if let Some(reason) = state::standing(&state::peek(&mesh.workspace)?, &channel.name)?.interrupt {
        return Err(Code::Interrupted.refuse(format!("the turn was interrupted: {reason}")));
    }
    if mesh.world.monotonic_ms() >= mesh.deadline {
        return Err(Code::RuntimeTimeout.refuse("the call passed its deadline, and its runner was stopped"));
    }
    if idle_s > 0 && silent_ms / 1000 >= idle_s {
        let refusal = Code::RuntimeTimeout.refuse(format!("the runner was idle for {idle_s} s, and was stopped"));
        return Err(refusal.hint("For a longer limit, add: --idle-timeout-s N"));
    }
    Ok(())
}

/// Stores a session's id the moment that it is known, so that no failure or kill can lose it.
fn keep_session(mesh: &Mesh<'_>, Launch { channel, command, format, .. }: Launch<'_>, id: &str) -> Result<()> {
    mesh.record(|state| {
        // `configure` may have given the channel another runner meanwhile. A replacement has yet to prove itself.
        if state.channel(&channel.name).runner == channel.runner && format.is_some() {
            state.change(&channel.name, |channel| channel.move_to(Some(id)));
            let begun = SessionState { is_unsaved: state.is_detached, ..SessionState::begun(&channel.runner, id) };
            state.standing(&channel.name).session = begun;
        }
        let command = Some(command.into());
        let session_id = Some(id.into());
        state.log(None, MeshEntry { command, session_id, ..state::entry(Kind::Session, &channel.name) }).map(drop)
    })
}

/// Saves both replies of the wrong form, and says where.
fn diagnose(mesh: &Mesh<'_>, launch: Launch<'_>, session: &SessionState, [first, second]: [&Invalid; 2]) -> Refusal {
    let Channel { name, runner, .. } = launch.channel;
    let command = launch.command;
    let session = session.id.as_deref().unwrap_or_default();
    let errors = format!("First validation error: {}\nSecond validation error: {}", first.error, second.error);
    let text = format!(
        "# Invalid Managed Channel Reply\n\n- channel: `{name}`\n- command: `{command}`\n- runner: `{runner}`\n\
        - session_id: `{session}`\n- captured_at: `{}`\n\n## Validation Error\n\n{errors}\n\n\
        ## First Invalid Reply\n\n{}\n\n## Second Invalid Reply\n\n{}\n",
        mesh.world.timestamp(),
        fenced(&first.reply),
        fenced(&second.reply),
    );
    let path = state::write_diagnostic(&mesh.workspace, name, command, &text)
        .unwrap_or_else(|refusal| format!("nowhere: {refusal}"));
    Code::MalformedTurn.refuse(format!(
        "the channel {name} stopped twice without a reply of the required shape\n{errors}\nDiagnostic saved at: {path}\n\
        First reply preview:\n{}\nSecond reply preview:\n{}",
        preview(&first.reply),
        preview(&second.reply),
    ))
}

fn fenced(text: &str) -> String {
    let fence = "`".repeat(text.split(|c| c != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
    format!("{fence}text\n{text}\n{fence}")
}

fn preview(reply: &str) -> String {
    let reply = text::harmless(reply);
    let start = String::from_iter(Vec::from_iter(reply.split('\n').take(8)).join("\n").chars().take(600));
    super::blocks::escape(&if start.len() < reply.len() { start + "..." } else { start })
}
