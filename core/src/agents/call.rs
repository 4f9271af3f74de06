//! One attempt at a turn: its seat, its places on disk, and the ways to run a process for it.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;

use regex_lite::Regex;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::confine::seat::{self, Hold};
use super::copy::MATERIAL;
use super::pool::{Channel, Ending, Patience, Pool, Watch};
use super::resume::Resume;
use super::stream::{LONGEST_LINE, Lines, Tail};
use super::{Agent, Runtime, Settings, settings};
use crate::api::{SourceRecord, Usage};
use crate::base::refusal::{Code, Refusal, Result};
use crate::base::{digest, limits, paths, text};
use crate::world::{Command, FaultKind, FileKind, Rows, Statement, World, WriteMode};

/// Set for every worker, so that onrecord can tell when it is called from inside a turn.
pub const INSIDE_TURN: &str = "ONRECORD_TURN";

/// These would point a CLI in the throwaway copy back at the user's repository.
const REPOSITORY_VARIABLES: [&str; 6] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "OLDPWD", "INIT_CWD"];

#[derive(Clone, Default)]
pub struct Places {
    /// Where the worker runs.
    pub work: String,
    /// Holds the briefing, the turn file and a transport's own files.
    pub exchange: String,
    /// Holds `exchange` and those of the other seats, if they have a directory in common.
    pub room: Option<String>,
    /// The ledger, or a copy of as much of it as the seat may see.
    pub dialogue: String,
    /// What relative paths in settings start from.
    pub base: String,
    /// What a relative program path starts from.
    pub programs: String,
}

pub struct Call<'a> {
    pub world: &'a dyn World,
    pub pool: &'a Pool<'a>,
    pub runtime: &'static Runtime,
    pub settings: Settings<'a>,
    pub model: Option<&'a str>,
    pub round_id: &'a str,
    pub actor_id: &'a str,
    /// Random hexadecimal that names this attempt.
    pub id: &'a str,
    pub places: Places,
    pub prompt: String,
    /// The limit for each process.
    pub timeout_ms: u64,
    /// How a user raises that limit.
    pub timeout_hint: &'a str,
    /// When the budget's time runs out, on the pool's clock.
    pub deadline: u64,
    pub budget_micro_usd: Option<u64>,
    pub version: Option<String>,
    /// The evidence's `cli_version`, if finding a hold has asked for it.
    pub probed: Option<Value>,
    pub hold: Hold,
    /// Without one, the turn is read-only, and the only one of its session.
    pub session: Option<&'a Resume<'a>>,
    /// What the attempt has used so far, also if it fails.
    pub usage: Cell<Usage>,
    /// Set by a transport while its CLI's output ends with the final result, so that one that lingers is stopped.
    pub has_answered: Cell<bool>,
    /// The end of each process's output.
    pub log: RefCell<String>,
    /// The tool calls that the CLI refused its model.
    pub denied: RefCell<Vec<String>>,
    /// The paths that the model gave to a tool for reading.
    pub opened: RefCell<BTreeSet<String>>,
    /// Whether it has started something that only [`Runtime::clean_up`] can stop.
    pub left_running: Cell<bool>,
    pub on_activity: Option<OnActivity<'a>>,
}

/// Is told what the worker is doing, or how many tokens it has used so far.
type OnActivity<'a> = Box<dyn Fn(Option<&str>, Option<u64>) + 'a>;

/// A process that ran to its end or was abandoned.
pub struct Finished {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    digest: String,
    overflowed: bool,
}

impl Finished {
    pub fn source(&self) -> SourceRecord {
        SourceRecord { name: "stdout".into(), sha256: self.digest.clone() }
    }
}

impl<'a> Call<'a> {
    pub fn new(
        world: &'a dyn World,
        pool: &'a Pool<'a>,
        runtime: &'static Runtime,
        settings: Settings<'a>,
        places: Places,
    ) -> Result<Self> {
        Ok(Self {
            world,
            pool,
            runtime,
            settings,
            model: None,
            round_id: "",
            actor_id: "",
            id: "",
            places,
            prompt: String::new(),
            timeout_ms: settings.timeout_seconds(runtime)?.saturating_mul(1000),
            timeout_hint: "",
            deadline: u64::MAX,
            budget_micro_usd: None,
            version: None,
            probed: None,
            hold: Hold::default(),
            session: None,
            usage: Cell::default(),
            has_answered: Cell::new(false),
            log: RefCell::default(),
            denied: RefCell::default(),
            opened: RefCell::default(),
            left_running: Cell::new(false),
            on_activity: None,
        })
    }

    /// Reports a use of a tool, by the arguments that the model gave it.
    pub fn uses_tool(&self, arguments: &Value) {
        let first = |keys: &[&str]| keys.iter().find_map(|key| arguments.get(key)?.as_str());
        let verbs = [
            ("running", &["command"][..]),
            ("searching for", &["pattern"]),
            ("reading", &["file_path", "filePath", "path"]),
        ];
        if let Some(path) =
            first(&["file_path", "filePath", "path"]).filter(|_| first(&["command", "pattern"]).is_none())
        {
            self.opened.borrow_mut().insert(paths::normalize(&paths::join(&self.places.work, path)));
        }
        let doing = verbs.into_iter().find_map(|(verb, keys)| Some(format!("{verb} {}", first(keys)?)));
        if let Some((report, doing)) = self.on_activity.as_ref().zip(doing) {
            report(Some(&doing.replace(&format!("{}/", self.places.work), "")), None);
        }
    }

    /// The files of its copy that the worker has opened, from the copy's root.
    pub fn opened_files(&self) -> Vec<String> {
        const MOST: usize = 500;
        let opened = self.opened.borrow();
        let inside = opened.iter().filter_map(|path| paths::under(&self.places.work, path));
        let is_file =
            |path: &&str| self.world.kind_of(&paths::join(&self.places.work, path)) == Ok(Some(FileKind::File));
        inside.filter(is_file).take(MOST).map(String::from).collect()
    }

    pub fn was_denied(&self, tool: &str, arguments: &Value) {
        let target = ["command", "cmd", "file_path", "filePath", "path", "url"]
            .iter()
            .find_map(|key| arguments.get(key)?.as_str());
        self.denied.borrow_mut().push(format!("{tool} {}", target.unwrap_or_default()).trim().into());
    }

    pub fn has_used(&self, usage: Usage) {
        if let Some((report, tokens)) = self.on_activity.as_ref().zip(usage.tokens()) {
            report(None, Some(tokens));
        }
    }

    pub fn file(&self, name: &str) -> String {
        paths::join(&self.places.exchange, name)
    }

    /// Whether other seats read the same copy of the source.
    pub fn shares_copy(&self) -> bool {
        self.places.room.is_some() && paths::under(&self.places.exchange, &self.places.work).is_none()
    }

    /// Eight hexadecimal digits of the attempt's id.
    pub fn tag(&self) -> &str {
        self.id.get(..8).unwrap_or(self.id)
    }

    /// The seat's program, as its settings name it.
    pub fn program(&self) -> Result<String> {
        match self.runtime.program {
            "" => Ok(self.settings.required_list("argv")?.swap_remove(0)),
            default => Ok(self.settings.text("command_name")?.unwrap_or_else(|| default.into())),
        }
    }

    pub fn expand(&self, key: &str, template: &str) -> Result<String> {
        let files = ["task.md", "turn.md", "evidence.json"].map(|name| self.file(name));
        let [task, turn, evidence] = files.each_ref().map(String::as_str);
        let values = [
            ("task_file", task),
            ("turn_file", turn),
            ("evidence_file", evidence),
            ("dialogue_dir", &self.places.dialogue),
            ("work_dir", &self.places.work),
            ("round_id", self.round_id),
            ("actor_id", self.actor_id),
        ];
        settings::expand(template, &values).map_err(|problem| settings::invalid(key, &problem))
    }

    /// The seat's `env`, with its placeholders filled in.
    pub fn configured_env(&self) -> Result<BTreeMap<String, String>> {
        let configured = self.settings.variables("env")?.into_iter();
        configured.map(|(name, value)| Ok((name, self.expand("env", &value)?))).collect()
    }

    /// How the seat's environment differs from ours.
    pub fn environment(&self) -> Result<BTreeMap<String, Option<String>>> {
        let mut changes = self.own_changes()?;
        // What a seat's settings say of its folders has gone into the making of its stand-in.
        if let Some(agent) = self.runtime.agent.as_ref().filter(|_| self.hold.has_stand_in()) {
            for name in agent.needs.folders.iter().map(|folder| folder.variable).chain(["HOME", "TMPDIR"]) {
                changes.remove(name);
            }
        }
        Ok(changes)
    }

    fn own_changes(&self) -> Result<BTreeMap<String, Option<String>>> {
        let mut changes: BTreeMap<_, _> =
            self.settings.list("drop_env")?.into_iter().map(|name| (name, None)).collect();
        if self.runtime.agent.is_some() {
            changes.extend(REPOSITORY_VARIABLES.map(|name| (name.into(), None)));
        }
        changes.extend(self.configured_env()?.into_iter().map(|(name, value)| (name, Some(value))));
        for (name, source) in self.settings.variables("env_from")? {
            let unset = || settings::invalid("env_from", &format!("takes {name} from {source}, which is not set"));
            let value = self.world.variable(&source).ok_or_else(unset)?;
            changes.insert(name, Some(value));
        }
        changes.insert(INSIDE_TURN.into(), Some(format!("{}-{}", self.round_id, self.actor_id)));
        Ok(changes)
    }

    /// A variable as the worker will see it.
    pub fn variable(&self, name: &str) -> Option<String> {
        let Some(inherited) = &self.hold.variables else { return self.users_variable(name) };
        let changed = self.environment().ok().and_then(|mut changes| changes.remove(name));
        changed.unwrap_or_else(|| inherited.get(name).cloned()).filter(|value| !value.is_empty())
    }

    /// A variable as it would see it if it were not held.
    pub fn users_variable(&self, name: &str) -> Option<String> {
        let changed = self.own_changes().ok().and_then(|mut changes| changes.remove(name));
        changed.unwrap_or_else(|| self.world.variable(name)).filter(|value| !value.is_empty())
    }

    /// As [`Self::home`], but the user's own folder, also where the worker has a stand-in for it.
    pub fn users_folder(&self, variable: &str, default: &str) -> String {
        match self.users_variable(variable) {
            Some(path) => paths::join(&self.places.work, &path),
            None => paths::join(&self.users_variable("HOME").unwrap_or_else(|| "/".into()), default),
        }
    }

    /// The text of a settings file; empty if it cannot be read.
    pub fn settings_text(&self, folder: &str, name: &str) -> String {
        let bytes = self.world.read(&paths::join(folder, name), limits::DEFINITION, true).unwrap_or_default();
        String::from_utf8_lossy(&bytes).into()
    }

    /// The directory that a variable names, or else one under the worker's home.
    pub fn home(&self, variable: &str, default: &str) -> String {
        match self.variable(variable) {
            Some(path) => paths::join(&self.places.work, &path),
            None => paths::join(&self.variable("HOME").unwrap_or_else(|| "/".into()), default),
        }
    }

    /// The names of the credential variables that the worker will see.
    pub fn credential_variables(&self) -> Result<Vec<String>> {
        let mut variables: BTreeMap<_, _> =
            seat::inherited(self)?.into_iter().map(|(name, value)| (name, Some(value))).collect();
        variables.extend(self.environment()?);
        let patterns = self.runtime.agent.as_ref().map_or(&[][..], |agent| agent.credentials);
        let matches =
            |name: &str, pattern: &str| pattern.strip_prefix('*').map_or(name == pattern, |end| name.ends_with(end));
        variables.retain(|name, value| {
            value.as_ref().is_some_and(|value| !value.is_empty())
                && patterns.iter().any(|pattern| matches(name, pattern))
        });
        Ok(variables.into_keys().collect())
    }

    /// The absolute path of a program, looked up as a shell would.
    pub fn locate(&self, program: &str) -> Result<String> {
        let search = if program.contains('/') {
            String::new()
        } else {
            self.variable("PATH").unwrap_or_else(|| "/usr/bin:/bin".into())
        };
        let runnable = |path: &String| {
            let info = self.world.resolve(path).and_then(|real| self.world.inspect(&real));
            matches!(info, Ok(Some(info)) if info.kind == FileKind::File && info.executable)
        };
        let candidates =
            search.split(':').map(|folder| paths::join(&paths::join(&self.places.programs, folder), program));
        // `work/ROUND` may not exist yet, and `..` cannot be resolved through it until it does.
        let found = candidates.flat_map(|path| [paths::normalize(&path), path]).find(runnable);
        // The caller may run it somewhere else.
        found.or_else(|| self.world.describe().delegated.then(|| program.into())).ok_or_else(|| {
            let place =
                if program.contains('/') { "is not an executable file" } else { "is not installed, or not on PATH" };
            let refusal = Code::ProgramNotFound.refuse(format!("{program} {place}"));
            match &self.runtime.agent {
                Some(agent) => refusal.hint(format!("Install it with: {}", agent.install)),
                None => refusal,
            }
        })
    }

    /// A supervised command in the work directory. `forced` wins over the seat's own variables.
    pub fn command(&self, argv: &[String], forced: &[(&str, &str)]) -> Result<Command> {
        let mut argv = argv.to_vec();
        if let Some(program) = argv.first_mut() {
            *program = self.locate(program)?;
        }
        let mut environment = self.environment()?;
        environment.insert("PWD".into(), Some(self.places.work.clone()));
        environment.extend(forced.iter().map(|(name, value)| ((*name).into(), Some((*value).into()))));
        Ok(Command {
            argv,
            directory: self.places.work.clone(),
            environment: environment.into_iter().collect(),
            supervised: true,
            ..Command::default()
        })
    }

    /// Runs a command on the prompt, and hands over its output line by line as it comes.
    pub async fn stream(
        &self,
        command: &Command,
        mut on_line: impl FnMut(Channel, &str) -> ControlFlow<()>,
    ) -> Result<Finished> {
        let mut stdout = Lines::default();
        let mut stderr = Lines::default();
        let mut hasher = Sha256::new();
        let mut deliver = |channel, line: &[u8]| on_line(channel, String::from_utf8_lossy(line).trim_end());
        let mut sink = |channel, bytes: &[u8]| {
            let lines = if channel == Channel::Stdout { &mut stdout } else { &mut stderr };
            if channel == Channel::Stdout {
                hasher.update(bytes);
            }
            lines.feed(bytes, &mut |line| deliver(channel, line))
        };
        let finished = self.execute(command, self.prompt.as_bytes(), &mut sink).await?;
        let _ = stdout.flush(&mut |line| deliver(Channel::Stdout, line));
        let _ = stderr.flush(&mut |line| deliver(Channel::Stderr, line));
        self.session.map_or(Ok(()), Resume::check)?;
        Ok(Finished { digest: digest::hex(&hasher.finalize()), overflowed: stdout.overflowed, ..finished })
    }

    /// Runs a command that prints a short answer.
    pub async fn capture(&self, command: &Command) -> Result<(Finished, Vec<u8>)> {
        let mut answer = Vec::new();
        let mut sink = |channel, bytes: &[u8]| {
            if channel == Channel::Stdout {
                answer.extend_from_slice(bytes);
            }
            if answer.len() as u64 > limits::MIB { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let finished = self.execute(command, &[], &mut sink).await?;
        if finished.status.is_none() {
            return Err(limits::too_large(&format!("the output of {}", program_name(command)), limits::MIB));
        }
        Ok((finished, answer))
    }

    /// As [`Self::capture`], for a command that must exit 0.
    pub async fn ask(&self, what: &str, command: &Command) -> Result<Vec<u8>> {
        let (finished, answer) = self.capture(command).await?;
        self.require_success(what, &finished).map(|()| answer)
    }

    /// Runs a command that must exit 0, and whose output only goes to the log.
    pub async fn perform(&self, what: &str, command: &Command, input: &[u8]) -> Result<()> {
        let finished = self.execute(command, input, &mut |_, _| ControlFlow::Continue(())).await?;
        self.require_success(what, &finished)
    }

    async fn execute(
        &self,
        command: &Command,
        input: &[u8],
        sink: &mut dyn FnMut(Channel, &[u8]) -> ControlFlow<()>,
    ) -> Result<Finished> {
        let mut stdout = Tail::default();
        let mut stderr = Tail::default();
        let mut logging = |channel, bytes: &[u8]| {
            if channel == Channel::Stdout { &mut stdout } else { &mut stderr }.push(bytes);
            sink(channel, bytes)
        };
        let time_left = self.deadline.saturating_sub(self.pool.now());
        let renewing = Cell::new(self.hold.logins.wait_for_renewal(self.world, self.pool).await?);
        let look = |silent_ms| {
            if self.hold.logins.keep_in_step(self.world) {
                renewing.take();
            }
            self.session.map_or(Ok(()), |session| (session.watch)(silent_ms))
        };
        let watch = (self.session.is_some() || !self.hold.logins.is_empty()).then_some(&look as Watch<'_>);
        self.has_answered.set(false);
        let patience =
            Patience { timeout_ms: self.timeout_ms.min(time_left), watch, has_answered: Some(&self.has_answered) };
        let ending = self.pool.run(&self.hold.wrap(command), input, patience, &mut logging).await;
        self.hold.logins.keep_in_step(self.world);
        let stdout = stdout.text();
        let stderr = stderr.text();
        let program = program_name(command);
        self.log.borrow_mut().push_str(&format!("== {program}: stdout\n{stdout}\n== {program}: stderr\n{stderr}\n"));
        let status = match ending? {
            Ending::Exited(status) => Some(status),
            // Its records are checked as those of one that ended well.
            Ending::Lingered => Some(0),
            Ending::Abandoned => None,
            Ending::TimedOut if time_left < self.timeout_ms => {
                return Err(Code::LimitReached.refuse(format!("{program} was stopped at the time limit")));
            }
            Ending::TimedOut => {
                let message = format!("{program} timed out after {} s and was stopped", self.timeout_ms / 1000);
                let hint = Some(self.timeout_hint.to_owned()).filter(|hint| !hint.is_empty());
                return Err(Refusal { hint, ..Code::RuntimeTimeout.refuse(message) });
            }
        };
        Ok(Finished { status, stdout, stderr, digest: String::new(), overflowed: false })
    }

    pub fn require_success(&self, what: &str, finished: &Finished) -> Result<()> {
        let output = if finished.stderr.trim().is_empty() { &finished.stdout } else { &finished.stderr };
        match finished.status {
            Some(0) => Ok(()),
            status => Err(Code::RuntimeFailed.refuse(format!("{what} {}{}", ended(status), quote_end(output)))),
        }
    }

    /// An agent CLI's failure, with the cause that its records give or else the end of its stderr.
    pub fn failure(&self, command: &Command, finished: &Finished, cause: Option<&str>) -> Refusal {
        let program = paths::name(&self.program().unwrap_or_default()).to_owned();
        let name = self.version.as_ref().map_or_else(|| program.clone(), |version| format!("{program} ({version})"));
        if let (None, Some(flag)) = (cause, rejected_flag(command, &finished.stderr)) {
            let tested = self.runtime.agent.as_ref().map_or("", |agent| agent.tested_version);
            return Code::RuntimeIncompatible
                .refuse(format!("{name} does not accept {flag}"))
                .hint(format!("onrecord will not run it with fewer safeguards. It is tested with version {tested}."));
        }
        let said = cause.unwrap_or(&finished.stderr);
        let is_lost = |agent: &Agent| Regex::new(agent.unknown_session).is_ok_and(|pattern| pattern.is_match(said));
        let is_lost = self.resume().is_some() && self.runtime.agent.as_ref().is_some_and(is_lost);
        let code = if is_lost { Code::SessionLost } else { Code::RuntimeFailed };
        let refusal = code.refuse(match cause {
            Some(cause) => format!("{name} failed: {}", text::excerpt(cause, 500)),
            None if finished.overflowed => {
                format!("{name} printed a line over the limit of {} MiB", LONGEST_LINE >> 20)
            }
            None => format!("{name} {} and gave no answer{}", ended(finished.status), quote_end(&finished.stderr)),
        });
        // A CLI that names a cause has at least started.
        if cause.is_none() && !is_lost && self.hold.has_stand_in() { refusal.hint(seat::HOW_TO_WIDEN) } else { refusal }
    }

    /// Reads a runtime's database, waiting out other writers for as long as one process may take.
    pub async fn query(&self, path: &str, statements: &[(&str, &[&str])]) -> Result<Vec<Rows>> {
        let statement = |(sql, parameters): &(&str, &[&str])| Statement {
            sql: (*sql).into(),
            parameters: parameters.iter().map(|parameter| (*parameter).into()).collect(),
        };
        let statements: Vec<_> = statements.iter().map(statement).collect();
        let deadline = self.world.monotonic_ms().saturating_add(self.timeout_ms);
        loop {
            match self.world.query(path, &statements) {
                Ok(rows) => return Ok(rows),
                Err(fault) if fault.kind != FaultKind::Busy => {
                    return Err(Code::InvalidEvidence.refuse(format!("cannot read {path}: {}", fault.message)));
                }
                Err(_) if self.world.monotonic_ms() < deadline => self.pool.sleep(100).await?,
                Err(_) => {
                    return Err(Code::RuntimeBusy.refuse(format!("{path} is busy: another process has it locked")));
                }
            }
        }
    }

    /// A record that a CLI may have left on disk, as JSON lines.
    pub fn record(&self, name: &str, path: &str) -> Option<(SourceRecord, String)> {
        let bytes = self.world.read(path, 64 * limits::MIB, false).ok()?;
        Some((SourceRecord { name: name.into(), sha256: digest::sha256(&bytes) }, String::from_utf8(bytes).ok()?))
    }

    /// Whether a text reaches the model unchanged inside a prompt.
    pub fn can_quote(&self, text: &str) -> bool {
        self.runtime.can_quote(text)
    }

    /// Writes a file that the prompt refers to. A seat that shares the copy may have written the same already.
    pub fn put_material(&self, path: &str, bytes: &[u8]) -> Result<()> {
        super::copy::put(self.world, &self.places.dialogue, path, bytes, WriteMode::Scratch)
    }

    /// The briefing itself as the prompt, or else a pointer to it as a file.
    pub fn brief(&self, briefing: &str) -> Result<String> {
        if self.can_quote(briefing) {
            return Ok(briefing.into());
        }
        self.world.put(&paths::join(&self.places.dialogue, "briefing.md"), briefing.as_bytes(), WriteMode::Scratch)?;
        Ok(format!("Read the file {MATERIAL}/briefing.md, and reply as it says.\n"))
    }

    /// The paths in a directory, last name first; none if it cannot be listed.
    pub fn children(&self, directory: &str) -> impl Iterator<Item = String> + use<> {
        let names = self.world.entries(directory).unwrap_or_default();
        let directory = directory.to_owned();
        names.into_iter().rev().map(move |name| paths::join(&directory, &name))
    }
}

fn program_name(command: &Command) -> &str {
    paths::name(command.argv.first().map_or("", String::as_str))
}

fn ended(status: Option<i32>) -> String {
    match status {
        Some(signal @ ..0) => format!("was killed by signal {}", signal.unsigned_abs()),
        Some(code) => format!("exited with status {code}"),
        None => "was stopped".into(),
    }
}

/// The last words of some output, where a program says why it failed.
fn quote_end(output: &str) -> String {
    let line = text::one_line(output);
    let mut length = 0;
    let fitting = line.rsplit(' ').take_while(|word| {
        length += word.chars().count() + 1;
        length <= 500
    });
    let end = fitting.collect::<Vec<_>>().into_iter().rev().collect::<Vec<_>>().join(" ");
    if end.is_empty() { end } else { format!(": {end}") }
}

/// The flag of ours that a usage error complains about.
fn rejected_flag<'c>(command: &'c Command, stderr: &str) -> Option<&'c str> {
    let complains =
        |line: &&str| ["unknown", "unexpected", "unrecognized"].iter().any(|word| line.to_lowercase().contains(word));
    stderr.lines().filter(complains).find_map(|line| {
        let named: Vec<_> = line.split(|c: char| !c.is_ascii_alphanumeric() && c != '-').collect();
        let is_named =
            |flag: &&str| named.contains(flag) || flag.strip_prefix("--").is_some_and(|bare| named.contains(&bare));
        command.argv.iter().map(String::as_str).filter(|word| word.len() > 1 && word.starts_with('-')).find(is_named)
    })
}
