//! One transaction on a workspace's per-user store. It is also the lock under which the config file changes.
//!
//! The store keeps the last good config. While a channel may write, that counts, and the file is only a copy of it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::config::{Channel, Config};
use super::identity::Identity;
use super::references;
use super::workspace::{FOLDER, Workspace, file_name};
use crate::api::Usage;
use crate::api::mesh::{MeshEntry, MeshEntryKind as Kind, Sandbox};
use crate::base::refusal::{Code, Doing, Result};
use crate::base::store::{Schema, Transaction, cells, to_json};
use crate::base::text::secrets::Scanner;
use crate::base::{json, limits, paths};
use crate::world::{Cell, FaultKind, FileKind, WriteMode};

/// A released migration never changes: add one.
const SCHEMA: Schema = Schema {
    table: "mesh_store",
    header: "execution, config",
    migrations: &["
    CREATE TABLE mesh_store (format INTEGER NOT NULL, execution INTEGER, config TEXT);
    INSERT INTO mesh_store VALUES (0, NULL, NULL);
    CREATE TABLE mesh_log (number INTEGER PRIMARY KEY, kind TEXT NOT NULL, channel TEXT NOT NULL, key TEXT, entry TEXT NOT NULL);
    CREATE INDEX mesh_keys ON mesh_log (kind, key);
    CREATE TABLE mesh_channels (name TEXT PRIMARY KEY, standing TEXT NOT NULL)"],
};

/// The key of the entry before which no approval counts.
pub const ANOTHER_PROJECT: &str = "another-project";

/// What is known of a channel that no file in the workspace can change.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ChannelState {
    pub ceiling: Sandbox,
    /// Whether `grant` set the ceiling, so that `configure` leaves it alone.
    pub is_granted: bool,
    pub is_ungated: bool,
    pub session: SessionState,
    /// The command of its running turn.
    pub running: Option<String>,
    /// Why that turn is to stop.
    pub interrupt: Option<String>,
    /// The blocks that its next turn is to be told, by name and body.
    pub notices: Vec<(String, String)>,
    pub turns: u64,
    pub usage: Usage,
    pub duration_ms: u64,
}

/// What is known of a channel's session.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SessionState {
    pub id: Option<String>,
    pub runner: String,
    pub is_unproven: bool,
    /// Whether the runner began another when it was asked to resume this one.
    pub is_lost: bool,
    /// Whether the config file was damaged when it began, and so has yet to name it.
    pub is_unsaved: bool,
    /// The runner's running total.
    pub total: Usage,
    /// The digest of the last full reminder that it heard.
    pub reminder: Option<String>,
}

impl SessionState {
    pub fn begun(runner: &str, id: &str) -> Self {
        Self { id: Some(id.into()), runner: runner.into(), is_unproven: true, ..Self::default() }
    }
}

pub struct State<'a> {
    workspace: &'a Workspace<'a>,
    store: Transaction<'a>,
    /// `None` if nothing is stored.
    identity: Option<Identity>,
    /// Whether an executor was alive when this was opened, so that the project cannot have been replaced.
    was_executing: bool,
    pub config: Config,
    /// The config as it was read, and as the store holds it during an execution.
    rendered: String,
    standings: BTreeMap<String, ChannelState>,
    stored: BTreeMap<String, ChannelState>,
    /// The entry of the execution that is running.
    pub execution: Option<u64>,
    /// Whether the file is damaged, so that the last good config stands in and is not written back.
    pub is_detached: bool,
    pub now: String,
    pub warnings: Vec<String>,
}

fn read_file(workspace: &Workspace<'_>) -> Result<Option<Vec<u8>>> {
    let path = workspace.config_path()?;
    // A pipe in its place would never end.
    match workspace.world.read(&workspace.world.real_path(&path)?, limits::DEFINITION, false) {
        Err(fault) if fault.kind == FaultKind::NotFound => Ok(None),
        outcome => outcome.map(Some).doing(format_args!("read {path}")),
    }
}

/// For reading the log alone.
pub fn peek<'a>(workspace: &'a Workspace<'_>) -> Result<Transaction<'a>> {
    Ok(Transaction::open(workspace.world, &workspace.store, false, &SCHEMA)?.0)
}

/// The entries that a condition picks, in its order.
pub fn entries(store: &Transaction<'_>, condition: &str, parameters: Vec<Cell>) -> Result<Vec<MeshEntry>> {
    store
        .rows(&format!("SELECT entry FROM mesh_log WHERE {condition}"), parameters)?
        .iter()
        .map(|row| row.json(0))
        .collect()
}

pub fn standing(store: &Transaction<'_>, name: &str) -> Result<ChannelState> {
    let row = store.row("SELECT standing FROM mesh_channels WHERE name = ?1", cells![name])?;
    row.map_or(Ok(ChannelState::default()), |row| row.json(0))
}

pub fn entry(kind: Kind, channel: &str) -> MeshEntry {
    MeshEntry { kind, channel: channel.into(), ..MeshEntry::default() }
}

impl<'a> State<'a> {
    /// Also settles what a dead process left. Unless it `is_kept`, a workspace with no store gets none.
    pub fn open(workspace: &'a Workspace<'a>, is_kept: bool) -> Result<Self> {
        let is_stored = is_kept || workspace.world.exists(&workspace.store)?;
        Self::load(workspace, if is_stored { &workspace.store } else { ":memory:mesh" }, false)
    }

    pub fn open_regardless(workspace: &'a Workspace<'a>) -> Result<Self> {
        Self::load(workspace, &workspace.store, true)
    }

    fn load(workspace: &'a Workspace<'a>, location: &'a str, is_lenient: bool) -> Result<Self> {
        let world = workspace.world;
        let (store, header) = Transaction::open(world, location, true, &SCHEMA)?;
        let rows = store.rows("SELECT name, standing FROM mesh_channels", Vec::new())?;
        let stored: BTreeMap<_, ChannelState> =
            rows.iter().map(|row| Ok((row.text(0), row.json(1)?))).collect::<Result<_>>()?;
        let execution = Some(header.number(1)).filter(|number| *number > 0);
        let copy = header.optional(2);
        let path = format!("{}/{FOLDER}/mams_channels.json", workspace.root);
        let parse = |bytes: Option<Vec<u8>>| bytes.map_or(Ok(Config::default()), |bytes| Config::parse(&path, &bytes));
        let held = copy.clone().filter(|_| execution.is_some());
        let read = held.clone().map_or_else(|| read_file(workspace), |text| Ok(Some(text.into()))).and_then(parse);
        let damage = read.as_ref().err().filter(|_| is_lenient).map(|refusal| refusal.message.clone());
        let config = if damage.is_some() { parse(copy.map(Into::into)) } else { read }?;
        let mut state = Self {
            workspace,
            store,
            identity: (location == workspace.store).then(|| Identity::of(workspace)).transpose()?,
            rendered: held.unwrap_or_else(|| config.render()),
            warnings: config.warnings.iter().chain(&damage).cloned().collect(),
            config,
            standings: stored.clone(),
            stored,
            was_executing: false,
            execution,
            is_detached: damage.is_some(),
            now: world.timestamp(),
        };
        state.mark_all_dead()?;
        state.was_executing = state.execution.is_some();
        if !state.was_executing && state.identity.as_ref().is_some_and(Identity::is_another_project) {
            state.revoke_grants()?;
        }
        state.meet_channels()?;
        Ok(state)
    }

    /// What held a channel back stays, since an executor can make its workspace look like another.
    fn revoke_grants(&mut self) -> Result<()> {
        const CAUSE: &str = "another project is at this path now, so earlier grants and approvals no longer count";
        self.log(Some(ANOTHER_PROJECT), MeshEntry { text: Some(CAUSE.into()), ..entry(Kind::Grant, "") })?;
        self.warnings.push(CAUSE.into());
        for name in Vec::from_iter(self.standings.keys().cloned()) {
            let standing = self.standing(&name);
            let is_raised = standing.is_granted && standing.ceiling > Sandbox::ReadOnly;
            if is_raised || standing.is_ungated {
                standing.is_granted &= !is_raised;
                standing.is_ungated = false;
                let ceiling = if is_raised { Sandbox::ReadOnly } else { standing.ceiling };
                self.set_ceiling(&name, ceiling, "another project")?;
            }
        }
        Ok(())
    }

    fn mark_all_dead(&mut self) -> Result<()> {
        let workspace = self.workspace;
        for (name, standing) in self.stored.clone().into_iter().filter(|(_, standing)| standing.running.is_some()) {
            if workspace.world.hold_now(&workspace.channel_lock(&name), false)?.is_some() {
                self.mark_dead(&name, standing.running)?;
            }
        }
        match self.execution {
            Some(_) if workspace.world.hold_now(&workspace.execution_lock(), false)?.is_some() => self.end_execution(),
            _ => Ok(()),
        }
    }

    /// Notes that a turn's process died.
    pub fn mark_dead(&mut self, name: &str, command: Option<String>) -> Result<()> {
        let standing = self.standing(name);
        standing.running = None;
        standing.interrupt = None;
        standing.turns += 1;
        let text = Some("the process that ran the turn died".into());
        self.log(None, MeshEntry { command, text, ..entry(Kind::Failure, name) }).map(drop)
    }

    /// Until some channel has executed, nothing but a person can have written the file, so it is believed.
    fn meet_channels(&mut self) -> Result<()> {
        for Channel { name, can_mutate, runner, session_id, .. } in self.config.mams_channels.clone() {
            if !self.standings.contains_key(&name) && can_mutate && self.last(Kind::Execution, None)?.is_none() {
                self.set_ceiling(&name, Sandbox::WorkspaceWrite, "the config file, as first seen")?;
            }
            let is_detached = self.is_detached;
            let known = &mut self.standing(&name).session;
            if known.is_unsaved && known.runner == runner {
                known.is_unsaved = is_detached;
                let id = known.id.clone();
                self.config.change(&name, &self.now, |channel| channel.move_to(id.as_deref()));
                continue;
            }
            let is_same = known.id == session_id;
            if !is_same || known.runner != runner {
                // A session of one runner means nothing to another.
                let is_foreign = is_same && session_id.is_some() && !known.runner.is_empty();
                *known = SessionState { id: session_id.filter(|_| !is_foreign), runner, ..SessionState::default() };
                if is_foreign {
                    self.config.change(&name, &self.now, |channel| channel.move_to(None));
                }
            }
        }
        Ok(())
    }

    pub fn standing(&mut self, name: &str) -> &mut ChannelState {
        self.standings.entry(name.into()).or_default()
    }

    pub fn running(&self, name: &str) -> Option<String> {
        self.standings.get(name)?.running.clone()
    }

    pub fn channel(&self, name: &str) -> Channel {
        self.config.channel(name).cloned().unwrap_or_else(|| Channel::stranger(name))
    }

    pub fn change<T>(&mut self, name: &str, change: impl FnOnce(&mut Channel) -> T) -> T {
        self.standing(name);
        self.config.change(name, &self.now, change)
    }

    pub fn set_ceiling(&mut self, name: &str, ceiling: Sandbox, source: &str) -> Result<()> {
        let standing = self.standing(name);
        standing.ceiling = ceiling;
        let sandbox = Some(ceiling);
        let gated = Some(!standing.is_ungated);
        let text = Some(source.into());
        self.log(None, MeshEntry { sandbox, gated, text, ..entry(Kind::Grant, name) }).map(drop)
    }

    pub fn store(&self) -> &Transaction<'a> {
        &self.store
    }

    pub fn last_number(&self) -> Result<u64> {
        self.store.count("SELECT max(number) FROM mesh_log", Vec::new())
    }

    /// `key` is what the entry is looked up by.
    pub fn log(&self, key: Option<&str>, entry: MeshEntry) -> Result<MeshEntry> {
        let entry = MeshEntry { number: self.last_number()? + 1, at: self.now.clone(), ..entry };
        let mut stored = json::value_of(&entry);
        Scanner::new(self.workspace.world, []).mask_within(&mut stored);
        let row = cells![entry.number, json::name(&entry.kind), entry.channel, key, to_json(&stored)];
        self.store.run("INSERT INTO mesh_log VALUES (?1, ?2, ?3, ?4, ?5)", row);
        Ok(entry)
    }

    pub fn all(&self, kind: Kind) -> Result<Vec<MeshEntry>> {
        entries(&self.store, "kind = ?1 ORDER BY number", cells![json::name(&kind)])
    }

    pub fn numbered(&self, number: u64) -> Result<Option<MeshEntry>> {
        Ok(entries(&self.store, "number = ?1", cells![number])?.pop())
    }

    pub fn last(&self, kind: Kind, key: Option<&str>) -> Result<Option<MeshEntry>> {
        let condition = "kind = ?1 AND (?2 IS NULL OR key = ?2) ORDER BY number DESC LIMIT 1";
        Ok(entries(&self.store, condition, cells![json::name(&kind), key])?.pop())
    }

    /// From here on, what the file says does not count.
    pub fn begin_execution(&mut self, execution: MeshEntry) -> Result<()> {
        // Its lock is ours, so any other has died.
        self.end_execution()?;
        self.rendered = self.config.render();
        self.write_file()?;
        self.execution = Some(self.log(None, execution)?.number);
        Ok(())
    }

    pub fn end_execution(&mut self) -> Result<()> {
        let Some(begun) = self.execution.map(|number| self.numbered(number)).transpose()?.flatten() else {
            return Ok(());
        };
        self.restore_file()?;
        self.execution = None;
        if begun.notes_sha256.is_some_and(|before| before != references::notes_digest(self.workspace)) {
            let text = format!("{FOLDER}/refs was changed during an execution, and a reviewer's rules may be there");
            self.log(None, MeshEntry { text: Some(text.clone()), ..entry(Kind::Tampering, &begun.channel) })?;
            self.warnings.push(text);
        }
        let references = begun.references.map(|before| references::after_execution(self.workspace, before));
        let about = Some(begun.number);
        let approval_id = begun.approval_id;
        let end = MeshEntry { about, references, approval_id, ..entry(Kind::ExecutionEnd, &begun.channel) };
        self.log(end.approval_id.clone().as_deref(), end).map(drop)
    }

    /// Puts back a file that was changed during an execution, and keeps the changed one.
    fn restore_file(&mut self) -> Result<()> {
        let workspace = self.workspace;
        let found = read_file(self.workspace);
        if found.as_ref().is_ok_and(|bytes| bytes.as_deref() == Some(self.rendered.as_bytes())) {
            return Ok(());
        }
        let mut text = "the config file was changed during an execution, and has been put back".to_owned();
        if let Ok(Some(bytes)) = found {
            let path = format!("{}/changed-configs/{}.json", workspace.state, self.last_number()? + 1);
            workspace.world.put(&path, &bytes, WriteMode::Durable)?;
            text += &format!("; the changed one is {path}");
            // It may be a person's revocation, which can do no harm.
            let changed = Config::parse("", &bytes).map(|config| config.mams_channels).unwrap_or_default();
            for channel in &mut self.config.mams_channels {
                channel.can_mutate &= !changed.iter().any(|other| other.name == channel.name && !other.can_mutate);
            }
        }
        let executor = self.execution.map(|number| self.numbered(number)).transpose()?.flatten().unwrap_or_default();
        self.log(None, MeshEntry { text: Some(text.clone()), ..entry(Kind::Tampering, &executor.channel) })?;
        self.warnings.push(text);
        // Whatever now stands in the file's way was put there during the execution.
        let world = workspace.world;
        let folder = format!("{}/{FOLDER}", workspace.root);
        if workspace.config_path().is_err() || world.kind_of(&folder)? == Some(FileKind::File) {
            world.delete(&folder)?;
        }
        if world.kind_of(&workspace.config_path()?)?.is_some_and(|kind| kind != FileKind::File) {
            world.delete(&workspace.config_path()?)?;
        }
        self.write_file()
    }

    fn write_file(&self) -> Result<()> {
        if self.rendered.len() as u64 > limits::DEFINITION {
            return Err(limits::too_large("the config", limits::DEFINITION));
        }
        let world = self.workspace.world;
        let path = self.workspace.config_path()?;
        let linked = world.resolve(&path).ok().filter(|real| paths::under(&self.workspace.root, real).is_some());
        world.put(&linked.unwrap_or(path), self.rendered.as_bytes(), WriteMode::Durable)
    }

    pub fn commit(mut self) -> Result<Vec<String>> {
        // What the store holds was rendered by us, so this compares like with like.
        if self.config.render() != self.rendered && !self.is_detached {
            if self.execution.is_some() {
                self.restore_file()?;
            }
            self.config.updated_at = Some(self.now.clone());
            self.rendered = self.config.render();
            self.write_file()?;
        }
        for (name, standing) in
            self.standings.iter().filter(|(name, standing)| self.stored.get(*name) != Some(standing))
        {
            let sql = "INSERT INTO mesh_channels VALUES (?1, ?2) ON CONFLICT (name) DO UPDATE SET standing = ?2";
            self.store.run(sql, cells![name, to_json(standing)]);
        }

        self.store.run("UPDATE mesh_store SET execution = ?1, config = ?2", cells![self.execution, self.rendered]);
        self.store.commit()?;
        match &self.identity {
            Some(identity) if self.was_executing => identity.restore(self.workspace),
            Some(identity) => identity.keep(self.workspace)?,
            None => {}
        }
        Ok(self.warnings)
    }
}

/// Writes a file that names a time, a channel and a command, and never replaces another.
pub fn write_diagnostic(workspace: &Workspace<'_>, channel: &str, command: &str, text: &str) -> Result<String> {
    let time = workspace.world.timestamp().replace(['-', ':'], "");
    for again in (1..1000).map(|number| if number == 1 { String::new() } else { format!("-{number}") }) {
        let path = workspace
            .own(&format!("diagnostics/{time}{again}__{}__{command}__invalid-reply.md", file_name(channel)))?;
        match workspace.world.write_passed(
            &path,
            &Scanner::new(workspace.world, []).pass_redacted(text),
            WriteMode::Create,
        ) {
            Err(fault) if fault.kind == FaultKind::Exists => {}
            outcome => return outcome.doing(format_args!("write {path}")).map(|()| path),
        }
    }
    Err(Code::AlreadyExists.refuse("every name for the diagnostic file is taken"))
}
