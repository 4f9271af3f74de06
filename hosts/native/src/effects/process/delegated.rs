//! Processes that the caller's own code runs, each on a thread of its own.

use std::collections::{BTreeMap, VecDeque};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use onrecord_core::world::{Command, Effect, Exit, Output, ProcessEvent};

use crate::effects::{fault, other};

/// How long the caller's code has to return once it is told to stop.
const PATIENCE: Duration = Duration::from_secs(10);

/// A process for the caller to run. No shell is involved.
#[derive(Clone)]
#[non_exhaustive]
pub struct Process {
    /// The program and its arguments.
    pub argv: Vec<String>,
    /// Where to run it.
    pub directory: PathBuf,
    /// Its whole environment.
    pub environment: BTreeMap<String, String>,
    /// All of its stdin.
    pub input: Vec<u8>,
    stopped: Arc<AtomicBool>,
}

impl Process {
    /// True once its deadline has passed or the call is cancelled. End it then, and return.
    pub fn should_stop(&self) -> bool {
        self.stopped.load(Ordering::Relaxed)
    }
}

/// How a process ended.
#[derive(Default)]
pub struct ProcessOutput {
    /// The exit code, or minus the signal that ended it.
    pub status: i32,
    /// All that it wrote to stdout.
    pub stdout: Vec<u8>,
    /// All that it wrote to stderr.
    pub stderr: Vec<u8>,
}

pub type Runner = Arc<dyn Fn(&Process) -> Result<ProcessOutput, String> + Send + Sync>;

pub struct Delegate {
    process: Process,
    runner: Runner,
    /// From its start until its output has come.
    result: Option<mpsc::Receiver<ProcessOutput>>,
    events: VecDeque<ProcessEvent>,
}

impl Delegate {
    pub fn new(runner: Runner, command: &Command, inherited: Vec<(String, String)>) -> Self {
        let mut environment = BTreeMap::from_iter(inherited);
        environment
            .retain(|name, _| !command.is_bare && command.environment.iter().all(|(changed, _)| changed != name));
        environment.extend(command.environment.iter().filter_map(|(name, value)| Some((name.clone(), value.clone()?))));
        let argv = command.argv.clone();
        let directory = command.directory.clone().into();
        let process = Process { argv, directory, environment, input: Vec::new(), stopped: Arc::default() };
        Self { process, runner, result: None, events: VecDeque::new() }
    }

    /// It starts once its input is whole.
    pub fn send(&mut self, bytes: &[u8], close: bool) -> Effect<()> {
        self.process.input.extend(bytes);
        if close {
            let process = self.process.clone();
            let runner = Arc::clone(&self.runner);
            let waiting = thread::current();
            let (sender, result) = mpsc::channel();
            let run = move || {
                let outcome =
                    catch_unwind(AssertUnwindSafe(|| runner(&process))).unwrap_or_else(|_| Err("it panicked".into()));
                let failed = |error| ProcessOutput {
                    status: 1,
                    stderr: format!("the process callback failed: {error}").into(),
                    ..ProcessOutput::default()
                };
                // Nobody is listening if it outlasted our patience.
                let _ = sender.send(outcome.unwrap_or_else(failed));
                waiting.unpark();
            };
            thread::Builder::new().spawn(run).map_err(fault)?;
            self.result = Some(result);
        }
        Ok(())
    }

    pub fn next_event(&mut self, handle: u32) -> Option<ProcessEvent> {
        if let Some(Ok(ProcessOutput { status, stdout, stderr })) = self.result.as_ref().map(mpsc::Receiver::try_recv) {
            let pieces = |bytes: Vec<u8>| {
                Vec::from_iter(bytes.chunks(super::CHUNK).map(|piece| Output { handle, bytes: piece.into() }))
            };
            self.events.extend(pieces(stderr).into_iter().map(ProcessEvent::Stderr));
            self.events.extend(pieces(stdout).into_iter().map(ProcessEvent::Stdout));
            self.events.push_back(ProcessEvent::Exited(Exit { handle, status }));
            self.result = None;
        }
        self.events.pop_front()
    }

    pub fn stop(&mut self) -> Effect<()> {
        self.process.stopped.store(true, Ordering::Relaxed);
        let ended = self.result.take().map_or(Ok(()), |result| result.recv_timeout(PATIENCE).map(drop));
        ended.map_err(|_| other("the process callback has not returned since it was told to stop"))
    }
}
