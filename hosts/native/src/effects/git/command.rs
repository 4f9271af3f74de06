//! The one way that Git is started.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdin, ChildStdout, Command, Output, Stdio};

use onrecord_core::world::{Effect, Fault};

use crate::effects::{fault, other};

/// Each would aim Git at another repository, or change what its plumbing reads or prints.
const IGNORED_VARIABLES: [&str; 14] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_ATTR_SOURCE",
    "GIT_COMMON_DIR",
    "GIT_DIFF_OPTS",
    "GIT_DIR",
    "GIT_FLUSH",
    "GIT_GLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_OBJECT_DIRECTORY",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

const SETTINGS: [&str; 12] = [
    // Even `update-ref` and `update-index` run hooks, and a monitor is a program too.
    "core.hooksPath=/dev/null",
    // Newer Git also takes hooks from its configuration. These are the events that our commands raise.
    "hook.post-index-change.enabled=false",
    "hook.post-merge.enabled=false",
    "hook.pre-auto-gc.enabled=false",
    "hook.pre-push.enabled=false",
    "hook.reference-transaction.enabled=false",
    "core.fsmonitor=false",
    "core.quotePath=false",
    "advice.graftFileDeprecated=false",
    "i18n.commitEncoding=UTF-8",
    "i18n.logOutputEncoding=UTF-8",
    "log.follow=false",
];

/// A command that may use the terminal, as signing can.
pub fn interactive(repository: &str, arguments: &[&str]) -> Command {
    let mut command = as_configured(repository, &[]);
    command.args(SETTINGS.iter().flat_map(|setting| ["-c", setting])).args(arguments);
    command
}

/// A command with none of [`SETTINGS`], for reading the user's own.
pub fn as_configured(repository: &str, arguments: &[&str]) -> Command {
    let mut command = Command::new("git");
    // Replacements and grafts would show a history other than the one that a clone gets.
    command.args([
        "-C",
        repository,
        "--no-pager",
        "--no-replace-objects",
        "--no-optional-locks",
        "--literal-pathspecs",
    ]);
    command.args(arguments);
    command.envs([("GIT_GRAFT_FILE", ""), ("GIT_TERMINAL_PROMPT", "0"), ("LC_ALL", "C")]);
    // In a pre-receive hook, the objects of the push are only in the folders that these two name.
    let is_in_quarantine = std::env::var_os("GIT_QUARANTINE_PATH").is_some();
    for name in IGNORED_VARIABLES.iter().filter(|name| !(is_in_quarantine && name.contains("OBJECT_DIRECTOR"))) {
        command.env_remove(name);
    }
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

/// A command in a process group of its own. A Ctrl-C or a kill aimed at ours leaves it to finish, and free its locks.
pub fn git(repository: &str, arguments: &[&str]) -> Command {
    let mut command = interactive(repository, arguments);
    command.process_group(0);
    command
}

pub fn spawn(command: &mut Command) -> Effect<Child> {
    command.spawn().map_err(|error| other(format!("cannot run git: {}", fault(error).message)))
}

pub fn output(command: &mut Command) -> Effect<Output> {
    spawn(command)?.wait_with_output().map_err(fault)
}

/// The stdout of a command that has to succeed.
pub fn run(command: &mut Command) -> Effect<Vec<u8>> {
    finish(spawn(command)?)
}

/// As [`run`], for a command that reads `input`.
pub fn feed(command: &mut Command, input: &[u8]) -> Effect<Vec<u8>> {
    let mut child = spawn(command.stdin(Stdio::piped()))?;
    let stdin = child.stdin.take();
    std::thread::scope(|scope| {
        // A command that stops reading says why by itself.
        scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(input)));
        finish(child)
    })
}

pub fn finish(child: Child) -> Effect<Vec<u8>> {
    let output = child.wait_with_output().map_err(fault)?;
    if output.status.success() { Ok(output.stdout) } else { Err(failure(&output.stderr)) }
}

pub fn failure(stderr: &[u8]) -> Fault {
    let text = String::from_utf8_lossy(stderr);
    let lines: Vec<_> =
        text.lines().map(|line| line.trim().trim_start_matches("fatal: ").trim_start_matches("error: ")).collect();
    let message = lines.into_iter().filter(|line| !line.is_empty()).collect::<Vec<_>>().join(" ");
    other(if message.is_empty() { "git failed and gave no reason".into() } else { message })
}

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes.strip_suffix(b"\n").unwrap_or(bytes)).into()
}

/// A Git process that answers one request after another, so that their number does not grow with the work.
pub struct Batch {
    child: Child,
    requests: Option<ChildStdin>,
    answers: Option<BufReader<ChildStdout>>,
}

pub type Answers = BufReader<ChildStdout>;

impl Batch {
    /// Sends `requests` to the process in `slot`, which starts on first use and again after a failure.
    pub fn ask<T>(
        slot: &mut Option<Self>,
        start: impl FnOnce() -> Command,
        requests: &[u8],
        read: impl FnOnce(&mut Answers) -> Option<T>,
    ) -> Effect<T> {
        let mut batch = match slot.take() {
            Some(batch) => batch,
            None => {
                let mut child = spawn(start().stdin(Stdio::piped()))?;
                Self {
                    requests: child.stdin.take(),
                    answers: child.stdout.take().map(|stdout| BufReader::with_capacity(1 << 16, stdout)),
                    child,
                }
            }
        };
        let answer = batch.exchange(requests, read).ok_or_else(|| batch.last_words())?;
        *slot = Some(batch);
        Ok(answer)
    }

    fn exchange<T>(&mut self, requests: &[u8], read: impl FnOnce(&mut Answers) -> Option<T>) -> Option<T> {
        /// Less than any pipe holds, so writing it cannot wait on a process that waits on us.
        const SHORT: usize = 8192;
        let pipe = self.requests.as_mut()?;
        let answers = self.answers.as_mut()?;
        if requests.len() <= SHORT {
            return pipe.write_all(requests).ok().and_then(|()| read(answers));
        }
        std::thread::scope(|scope| {
            scope.spawn(|| pipe.write_all(requests));
            read(answers).or_else(|| self.child.kill().ok().and(None))
        })
    }

    fn last_words(&mut self) -> Fault {
        self.requests = None;
        self.answers = None;
        let mut stderr = Vec::new();
        if let Some(pipe) = &mut self.child.stderr {
            let _ = pipe.read_to_end(&mut stderr);
        }
        failure(&stderr)
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        self.requests = None;
        self.answers = None;
        let _ = self.child.wait();
    }
}

pub fn read_line(answers: &mut Answers) -> Option<String> {
    let mut line = Vec::new();
    answers.read_until(b'\n', &mut line).ok().filter(|_| line.ends_with(b"\n")).map(|_| text(&line))
}
