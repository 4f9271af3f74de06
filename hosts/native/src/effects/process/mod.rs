//! The `process` import. One thread serves every child, through `poll`.

pub mod delegated;
mod descriptors;
#[cfg(target_os = "linux")]
pub mod landlock;
#[cfg(target_os = "linux")]
mod linux;
mod running;
pub(super) mod supervisor;

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use onrecord_core::world::{Command, Effect, Env, Process, ProcessEvent};
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use self::delegated::Delegate;
use self::running::Running;
use super::{Host, fault, other};
use crate::Cancellation;

const CHUNK: usize = 64 * 1024;
/// How often to ask whether a process has ended, when no supervisor will say so.
const UNSUPERVISED_POLL: Duration = Duration::from_millis(2);
/// How often to ask the caller whether to stop.
const CALLER_POLL: Duration = Duration::from_millis(25);

#[derive(Default)]
pub struct Processes {
    running: BTreeMap<u32, Running>,
    delegates: BTreeMap<u32, Delegate>,
    /// Where the next search for an event starts, so that a flood from one starves no other.
    turn: usize,
    /// The caller's `stop_when` counts once, so that a call can still clean up.
    was_stopped: bool,
}

impl Processes {
    fn next_event(&mut self, handles: &[u32]) -> Option<ProcessEvent> {
        self.turn = (self.turn + 1) % handles.len().max(1);
        handles.iter().cycle().skip(self.turn).take(handles.len()).find_map(|handle| {
            match self.running.get_mut(handle) {
                Some(running) => running.next_event(*handle),
                None => self.delegates.get_mut(handle)?.next_event(*handle),
            }
        })
    }

    /// Returns within `longest`, and sooner if anything may have happened.
    fn pause(&self, handles: &[u32], cancellation: Option<&Cancellation>, mut longest: Duration) -> Effect<()> {
        if !self.delegates.is_empty() {
            std::thread::park_timeout(longest.min(CALLER_POLL));
            return Ok(());
        }
        let watched = || handles.iter().filter_map(|handle| self.running.get(handle));
        if !watched().all(Running::is_supervised) {
            longest = longest.min(UNSUPERVISED_POLL);
        }
        let cancel = cancellation.map(|cancellation| PollFd::from_borrowed_fd(cancellation.readable(), PollFlags::IN));
        let mut interests: Vec<_> = watched().flat_map(Running::interests).chain(cancel).collect();
        match poll(&mut interests, Timespec::try_from(longest).ok().as_ref()) {
            Ok(_) | Err(rustix::io::Errno::INTR) => Ok(()),
            Err(error) => Err(fault(error.into())),
        }
    }
}

impl Drop for Processes {
    fn drop(&mut self) {
        // Only a trap leaves any, and then there is nobody to tell.
        for running in self.running.values_mut() {
            let _ = running.stop();
        }
        for delegate in self.delegates.values_mut() {
            let _ = delegate.stop();
        }
    }
}

impl Process for Host {
    fn start(&self, command: &Command) -> Effect<u32> {
        self.drop_snapshots();
        let handle = self.next_handle();
        let processes = &mut *self.processes.borrow_mut();
        match self.options.runner.clone() {
            Some(runner) => drop(processes.delegates.insert(handle, Delegate::new(runner, command, self.variables()))),
            None => drop(processes.running.insert(handle, Running::start(command, self.lasting_lock()?)?)),
        }
        Ok(handle)
    }

    fn send(&self, handle: u32, bytes: &[u8], close: bool) -> Effect<()> {
        let processes = &mut *self.processes.borrow_mut();
        if let Some(delegate) = processes.delegates.get_mut(&handle) {
            return delegate.send(bytes, close);
        }
        processes
            .running
            .get_mut(&handle)
            .map(|running| running.send(bytes, close))
            .ok_or_else(|| other("there is no such process"))
    }

    fn wait(&self, handles: &[u32], milliseconds: u64) -> Effect<ProcessEvent> {
        let started = Instant::now();
        let patience = Duration::from_millis(milliseconds);
        let cancellation = self.options.cancellation.as_ref();
        let stop_when = self.options.stop_when.as_ref();
        let processes = &mut *self.processes.borrow_mut();
        loop {
            if cancellation.is_some_and(Cancellation::take)
                || !processes.was_stopped && stop_when.is_some_and(|asked| asked())
            {
                processes.was_stopped = true;
                return Ok(ProcessEvent::Cancelled);
            }
            if let Some(event) = processes.next_event(handles) {
                return Ok(event);
            }
            let Some(left) = patience.checked_sub(started.elapsed()).filter(|left| !left.is_zero()) else {
                return Ok(ProcessEvent::Timeout);
            };
            processes.pause(handles, cancellation, stop_when.map_or(left, |_| left.min(CALLER_POLL)))?;
        }
    }

    fn stop(&self, handle: u32) -> Effect<()> {
        let processes = &mut *self.processes.borrow_mut();
        processes.delegates.remove(&handle).map_or(Ok(()), |mut delegate| delegate.stop())?;
        processes.running.remove(&handle).map_or(Ok(()), |mut running| running.stop())
    }
}

impl Host {
    /// Whether the call has been told to stop, or is about to be.
    pub(super) fn is_cancelled(&self) -> bool {
        self.processes.borrow().was_stopped || self.options.cancellation.as_ref().is_some_and(Cancellation::is_pending)
    }
}

#[cfg(not(target_os = "linux"))]
pub mod landlock {
    pub fn version() -> u32 {
        0
    }

    pub fn restrict(_: &mut std::process::Command, _: &onrecord_core::world::Reach) -> std::io::Result<()> {
        Err(std::io::Error::other("there is no Landlock"))
    }
}
