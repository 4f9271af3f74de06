//! Programs that are closures. Each runs in full once its input is closed.

use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use onrecord_core::world::{Command, Effect, Exit, FaultKind, Output, Process, ProcessEvent};

use super::files::Disk;
use super::{Machine, Simulation, fault};

pub struct Launch<'a> {
    pub command: &'a Command,
    pub input: &'a str,
    pub disk: &'a mut Disk,
    /// Differs from one launch to the next.
    pub number: usize,
}

#[derive(Default)]
pub struct Ending {
    pub stdout: String,
    pub stderr: String,
    pub status: i32,
    pub after_ms: u64,
}

type Script = Rc<dyn Fn(Launch<'_>) -> Ending>;

#[derive(Clone, Default)]
pub struct Table {
    scripts: BTreeMap<String, Script>,
    /// Every command that was started, by its handle.
    pub started: Vec<Command>,
    /// Whether the caller has asked to stop.
    pub cancelled: bool,
    /// What each has yet to report, and from when.
    pub running: BTreeMap<u32, (u64, VecDeque<ProcessEvent>)>,
}

impl Machine {
    /// Puts a program at a path, or else in `/bin`.
    pub fn install(&mut self, name: &str, script: impl Fn(Launch<'_>) -> Ending + 'static) {
        let path = if name.starts_with('/') { name.into() } else { format!("/bin/{name}") };
        self.disk.put(&path, "");
        self.disk.programs.insert(path.clone());
        self.processes.scripts.insert(path, Rc::new(script));
    }
}

impl Process for Simulation {
    fn start(&self, command: &Command) -> Effect<u32> {
        self.effect("process.start", |machine| {
            let table = &mut machine.processes;
            if !table.scripts.contains_key(&command.argv[0]) {
                return fault(FaultKind::NotFound, "no such program");
            }
            let handle = table.started.len() as u32;
            table.started.push(command.clone());
            table.running.insert(handle, (u64::MAX, VecDeque::new()));
            Ok(handle)
        })
    }

    fn send(&self, handle: u32, bytes: &[u8], _: bool) -> Effect<()> {
        self.effect("process.send", |Machine { processes, disk, clock_ms, .. }| {
            let number = handle as usize;
            let input = str::from_utf8(bytes).unwrap();
            let command = &processes.started[number];
            let ending = processes.scripts[&command.argv[0]](Launch { command, input, disk, number });
            let output = |text: String| (!text.is_empty()).then(|| Output { handle, bytes: text.into() });
            let events = [
                output(ending.stdout).map(ProcessEvent::Stdout),
                output(ending.stderr).map(ProcessEvent::Stderr),
                Some(ProcessEvent::Exited(Exit { handle, status: ending.status })),
            ];
            processes.running.insert(handle, (*clock_ms + ending.after_ms, events.into_iter().flatten().collect()));
            Ok(())
        })
    }

    fn wait(&self, handles: &[u32], milliseconds: u64) -> Effect<ProcessEvent> {
        self.effect("process.wait", |Machine { processes, clock_ms, .. }| {
            if std::mem::take(&mut processes.cancelled) {
                return Ok(ProcessEvent::Cancelled);
            }
            let deadline = *clock_ms + milliseconds;
            let watched = processes.running.iter_mut().filter(|(handle, _)| handles.contains(handle));
            let due = watched.map(|(_, state)| state).filter(|(at, events)| *at <= deadline && !events.is_empty());
            let (at, event) = match due.min_by_key(|(at, _)| *at) {
                Some((at, events)) => (*at, events.pop_front().unwrap()),
                None => (deadline, ProcessEvent::Timeout),
            };
            *clock_ms = at.max(*clock_ms);
            Ok(event)
        })
    }

    fn stop(&self, handle: u32) -> Effect<()> {
        self.effect("process.stop", |machine| {
            machine.processes.running.remove(&handle);
            Ok(())
        })
    }
}
