//! `setup AGENT`: puts the review tools and a skill into an agent CLI's own settings, or takes them out.

mod clients;
mod gate;
mod git_hooks;
mod settings;

use std::ops::ControlFlow;

use serde_json::Value;

use crate::agents::pool::{Ending, Patience, Pool};
use crate::agents::{self, Call, Places, Runtime, Settings};
use crate::api::{InstallRequest, Installation, SettingChange};
use crate::base::json::Lookup;
use crate::base::paths;
use crate::base::refusal::{Code, Result};
use crate::base::{limits, text};
use crate::world::{Command, World, WriteMode};

const SKILL: &str = include_str!("SKILL.md");
const SKILL_MARK: &str = "Written by onrecord setup";
const PATIENCE_MS: u64 = 60_000;

enum Action {
    Write(String),
    Delete,
    /// Runs the agent CLI with these arguments.
    Run(Vec<String>),
}

/// Works out all that is to change for one agent, before anything does.
struct Plan<'a> {
    world: &'a dyn World,
    request: &'a InstallRequest,
    runtime: &'static Runtime,
    agent: &'static str,
    home: String,
    /// As `--with` takes them; empty for the configuration's.
    seats: String,
    steps: Vec<(SettingChange, Action)>,
}

pub fn install(world: &dyn World, request: &InstallRequest) -> Result<Installation> {
    agents::check_outside_turn(world)?;
    if let Some(hook) = git_hooks::HOOKS.iter().find(|hook| request.agents == [hook.name]) {
        return git_hooks::install(world, hook, request);
    }
    if request.agents == [gate::NAME] {
        return gate::install(world, request);
    }
    listed(&request.with).try_for_each(|seat| agents::parse_seat(seat).map(drop))?;
    let home = world.variable("HOME").ok_or_else(|| Code::BadRequest.refuse("HOME is not set"))?;
    let mut plans: Vec<Plan<'_>> = Vec::new();
    for name in listed(&request.agents) {
        let (runtime, agent) = agents::by_name(name)?;
        if plans.iter().all(|plan| plan.agent != agent.name) {
            let seats = Vec::from_iter(listed(&request.with)).join(",");
            plans.push(Plan {
                world,
                request,
                runtime,
                agent: agent.name,
                home: home.clone(),
                seats,
                steps: Vec::new(),
            });
        }
    }
    if plans.is_empty() {
        return Err(Code::BadRequest.refuse("name the agent: claude, codex, gemini or opencode"));
    }
    if request.plan_hook == Some(true) && plans.iter().all(|plan| plan.agent != "claude") {
        return Err(Code::BadRequest.refuse("the plan hook is for Claude Code"));
    }
    plans.iter_mut().try_for_each(Plan::work_out)?;
    if !request.dry_run {
        plans.iter().try_for_each(Plan::carry_out)?;
    }
    let changes = plans.into_iter().flat_map(|plan| plan.steps).map(|(change, _)| change).collect();
    Ok(Installation { dry_run: request.dry_run, changes })
}

fn listed(typed: &[String]) -> impl Iterator<Item = &str> {
    typed.iter().flat_map(|list| list.split(',')).map(str::trim).filter(|word| !word.is_empty())
}

impl Plan<'_> {
    /// A package manager keeps its link on PATH across upgrades, and removes the file that it leads to.
    fn entry_on_path(&self, program: &str) -> Option<String> {
        let real = self.world.resolve(program).ok()?;
        let folders = self.world.variable("PATH")?;
        let mut entries =
            folders.split(':').filter(|folder| folder.starts_with('/')).map(|folder| paths::join(folder, "onrecord"));
        entries.find(|entry| self.world.resolve(entry).as_ref() == Ok(&real))
    }

    /// The command line that starts onrecord with these words and the user's seats.
    fn command(&self, words: &[&str]) -> Vec<String> {
        let mut argv = self.world.describe().executable;
        if argv.is_empty() {
            argv.push("onrecord".into());
        }
        if let [program] = argv.as_mut_slice() {
            *program = self.entry_on_path(program).unwrap_or(program.clone());
        }
        argv.extend(words.iter().map(|word| (*word).into()));
        argv.extend((!self.seats.is_empty()).then(|| ["--with".into(), self.seats.clone()]).into_iter().flatten());
        argv
    }

    /// Takes over the seats of an earlier setup from its server's entry. Refuses an entry of that name which is another's.
    fn adopt(&mut self, path: &str, entry: &Value) -> Result<()> {
        let words =
            Vec::from_iter(entry.list_at("/command").iter().chain(entry.list_at("/args")).filter_map(Value::as_str));
        if !entry.is_null() && !words.contains(&"--reviews") {
            let refusal = Code::AlreadyExists.refuse(format!("{path} has another MCP server called onrecord"));
            return Err(refusal.hint("Nothing was changed. Give that one another name, and repeat this command."));
        }
        if self.seats.is_empty() {
            self.seats = words.into_iter().skip_while(|word| *word != "--with").nth(1).unwrap_or_default().into();
        }
        Ok(())
    }

    fn add(&mut self, path: &str, change: String, action: Action) {
        self.steps.push((SettingChange { agent: self.agent.into(), path: path.into(), change }, action));
    }

    /// Empty if there is no such file.
    fn read(&self, path: &str) -> Result<String> {
        let bytes = self.world.read_if_present(&self.world.real_path(path)?, limits::RECORD_FILE)?.unwrap_or_default();
        let decoded = text::decode(&bytes).map(Into::into);
        decoded.map_err(|error| Code::InvalidSettings.refuse(format!("cannot read {path}: {error}")))
    }

    /// Plans to rewrite a file, if `edit` makes any difference to it. `what` names the entries.
    fn edit(&mut self, path: &str, what: &str, edit: impl FnOnce(&str) -> Result<String, String>) -> Result<()> {
        let before = self.read(path)?;
        let after = edit(&before).map_err(|cause| {
            Code::InvalidSettings
                .refuse(format!("cannot edit {path}: {cause}"))
                .hint("Nothing was changed. Mend it, and repeat this command.")
        })?;
        if after != before {
            self.add(
                path,
                format!("{} {what}", if self.request.remove { "remove" } else { "set" }),
                Action::Write(after),
            );
        }
        Ok(())
    }

    fn skill(&mut self, skills: &str) -> Result<()> {
        let path = format!("{skills}/onrecord/SKILL.md");
        let present = self.read(&path)?;
        match (present.contains(SKILL_MARK), self.request.remove) {
            (true, true) => self.add(&path, "remove the skill".into(), Action::Delete),
            (false, false) if !present.is_empty() => {
                return Err(Code::AlreadyExists
                    .refuse(format!("{path} was not written by onrecord"))
                    .hint("Move it away first."));
            }
            (_, false) if present != SKILL => self.add(&path, "write the skill".into(), Action::Write(SKILL.into())),
            _ => {}
        }
        Ok(())
    }

    fn carry_out(&self) -> Result<()> {
        let world = self.world;
        for (SettingChange { path, .. }, action) in &self.steps {
            match action {
                // A link into someone's dotfiles stays one. Settings may hold keys, so only its owner can read a new file.
                Action::Write(text) => world.put(&world.real_path(path)?, text.as_bytes(), WriteMode::Durable)?,
                Action::Delete => {
                    world.delete(path)?;
                    let folder = path.trim_end_matches("/SKILL.md");
                    if world.entries(folder).is_ok_and(|names| names.is_empty()) {
                        world.delete(folder)?;
                    }
                }
                Action::Run(arguments) => self.run(arguments)?,
            }
        }
        Ok(())
    }

    /// In the home directory, where no project's settings are.
    fn run(&self, arguments: &[String]) -> Result<()> {
        let pool = Pool::new(self.world);
        let settings = serde_json::Map::new();
        let places = Places { work: self.home.clone(), programs: self.world.describe().directory, ..Places::default() };
        let call = Call::new(self.world, &pool, self.runtime, Settings(&settings), places)?;
        let argv = [&[call.program()?], arguments].concat();
        let command = Command { environment: Vec::new(), ..call.command(&argv, &[])? };
        let mut said = Vec::new();
        let mut sink = |_, bytes: &[u8]| {
            said.extend(bytes.iter().take(2000_usize.saturating_sub(said.len())));
            ControlFlow::Continue(())
        };
        if pool.finish(pool.run(&command, &[], Patience::of(PATIENCE_MS), &mut sink))? == Ending::Exited(0) {
            return Ok(());
        }
        let said = text::excerpt(&String::from_utf8_lossy(&said), 500);
        Err(Code::RuntimeFailed.refuse(format!("{} failed: {said}", argv.join(" "))))
    }
}
