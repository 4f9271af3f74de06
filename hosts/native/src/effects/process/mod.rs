//! The `process` import. One thread serves every child, through `poll`.

#[cfg(target_os = "linux")]
mod linux;
mod supervisor;

use std::collections::{BTreeMap, VecDeque};
use std::fs::File;
use std::io::{ErrorKind, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use onrecord_core::world::{Command, Effect, Exit, Output, Process, ProcessEvent};
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use self::supervisor::Supervisor;
use super::{Host, fault, other};

const CHUNK: usize = 64 * 1024;
/// How often to ask whether a process has ended, when no supervisor will say so.
const UNSUPERVISED_POLL: Duration = Duration::from_millis(2);

#[derive(Default)]
pub struct Processes {
    running: BTreeMap<u32, Running>,
    /// Where the next search for an event starts, so that a flood from one starves no other.
    turn: usize,
}

struct Running {
    child: Child,
    supervisor: Option<Supervisor>,
    stdin: Option<File>,
    unsent: VecDeque<u8>,
    close_stdin: bool,
    /// Stdout and stderr, until each ends.
    outputs: [Option<File>; 2],
    stderr_first: bool,
    status: Option<i32>,
}

fn non_blocking(pipe: Option<impl Into<OwnedFd>>) -> Option<File> {
    pipe.map(Into::into).filter(|pipe: &OwnedFd| rustix::io::ioctl_fionbio(pipe, true).is_ok()).map(File::from)
}

impl Running {
    fn feed(&mut self) {
        while let (Some(stdin), false) = (&mut self.stdin, self.unsent.is_empty()) {
            match stdin.write(self.unsent.as_slices().0) {
                Ok(count) => drop(self.unsent.drain(..count)),
                Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => return,
                // It need not read its input.
                Err(_) => self.unsent.clear(),
            }
        }
        self.stdin.take_if(|_| self.close_stdin);
    }

    fn next_event(&mut self, handle: u32) -> Option<ProcessEvent> {
        self.feed();
        // Asked before the pipes are read, so that no output can slip in between and be lost.
        self.status = self.status.or_else(|| match &mut self.supervisor {
            Some(supervisor) => supervisor.status(),
            None => self.child.try_wait().ok().flatten().map(status_code),
        });
        self.stderr_first = !self.stderr_first;
        for is_stderr in [self.stderr_first, !self.stderr_first] {
            if let Some(bytes) = self.outputs.get_mut(usize::from(is_stderr)).and_then(read_some) {
                let output = Output { handle, bytes };
                return Some(if is_stderr { ProcessEvent::Stderr(output) } else { ProcessEvent::Stdout(output) });
            }
        }
        self.status.map(|status| ProcessEvent::Exited(Exit { handle, status }))
    }

    fn interests(&self) -> impl Iterator<Item = PollFd<'_>> {
        let readable =
            self.outputs.iter().flatten().map(AsFd::as_fd).chain(self.supervisor.as_ref().map(Supervisor::readable));
        let writable =
            self.stdin.iter().filter(|_| !self.unsent.is_empty()).map(|stdin| PollFd::new(stdin, PollFlags::OUT));
        readable.map(|pipe| PollFd::from_borrowed_fd(pipe, PollFlags::IN)).chain(writable)
    }

    fn stop(&mut self) -> Effect<()> {
        match self.supervisor.take() {
            Some(supervisor) => supervisor.stop(&mut self.child),
            None => self.child.kill().and_then(|()| self.child.wait()).map(drop).map_err(fault),
        }
    }
}

impl Drop for Processes {
    fn drop(&mut self) {
        // Only a trap leaves any, and then there is nobody to tell.
        self.running.values_mut().for_each(|running| drop(running.stop()));
    }
}

fn read_some(pipe: &mut Option<File>) -> Option<Vec<u8>> {
    let mut buffer = [0; CHUNK];
    match pipe.as_mut()?.read(&mut buffer) {
        Ok(count @ 1..) => return buffer.get(..count).map(Vec::from),
        Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
        Ok(0) | Err(_) => *pipe = None,
    }
    None
}

fn status_code(status: std::process::ExitStatus) -> i32 {
    status.code().unwrap_or_else(|| -status.signal().unwrap_or(libc::SIGKILL))
}

impl Process for Host {
    fn start(&self, command: &Command) -> Effect<u32> {
        let (program, arguments) = command.argv.split_first().ok_or_else(|| other("the command is empty"))?;
        let mut builder = std::process::Command::new(program);
        builder
            .args(arguments)
            .current_dir(&command.directory)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        for (name, value) in &command.environment {
            match value {
                Some(value) => builder.env(name, value),
                None => builder.env_remove(name),
            };
        }
        let (mut child, supervisor) = match command.supervised {
            true => {
                Supervisor::spawn(builder, self.lasting_lock()?).map(|(child, supervisor)| (child, Some(supervisor)))
            }
            false => builder.spawn().map(|child| (child, None)),
        }
        .map_err(fault)?;
        let (stdin, outputs) =
            (non_blocking(child.stdin.take()), [non_blocking(child.stdout.take()), non_blocking(child.stderr.take())]);
        let running = Running {
            child,
            supervisor,
            stdin,
            unsent: VecDeque::new(),
            close_stdin: false,
            outputs,
            stderr_first: false,
            status: None,
        };
        let handle = self.next_handle();
        self.processes.borrow_mut().running.insert(handle, running);
        Ok(handle)
    }

    fn send(&self, handle: u32, bytes: &[u8], close: bool) -> Effect<()> {
        let mut processes = self.processes.borrow_mut();
        let running = processes.running.get_mut(&handle).ok_or_else(|| other("there is no such process"))?;
        running.unsent.extend(bytes);
        running.close_stdin = close;
        running.feed();
        Ok(())
    }

    fn wait(&self, handles: &[u32], milliseconds: u64) -> Effect<ProcessEvent> {
        let (started, patience, cancellation) =
            (Instant::now(), Duration::from_millis(milliseconds), self.options.cancellation.as_ref());
        let processes = &mut *self.processes.borrow_mut();
        loop {
            if cancellation.is_some_and(crate::Cancellation::take) {
                return Ok(ProcessEvent::Cancelled);
            }
            processes.turn = (processes.turn + 1) % handles.len().max(1);
            let mut in_turn = handles.iter().cycle().skip(processes.turn).take(handles.len());
            if let Some(event) = in_turn.find_map(|handle| processes.running.get_mut(handle)?.next_event(*handle)) {
                return Ok(event);
            }
            let Some(left) = patience.checked_sub(started.elapsed()).filter(|left| !left.is_zero()) else {
                return Ok(ProcessEvent::Timeout);
            };
            let watched = || handles.iter().filter_map(|handle| processes.running.get(handle));
            let longest = if watched().any(|running| running.supervisor.is_none()) {
                UNSUPERVISED_POLL
            } else {
                Duration::from_secs(3600)
            };
            let cancel =
                cancellation.map(|cancellation| PollFd::from_borrowed_fd(cancellation.readable(), PollFlags::IN));
            let mut interests: Vec<_> = watched().flat_map(Running::interests).chain(cancel).collect();
            match poll(&mut interests, Timespec::try_from(left.min(longest)).ok().as_ref()) {
                Ok(_) | Err(rustix::io::Errno::INTR) => {}
                Err(error) => return Err(fault(error.into())),
            }
        }
    }

    fn stop(&self, handle: u32) -> Effect<()> {
        self.processes.borrow_mut().running.remove(&handle).map_or(Ok(()), |mut running| running.stop())
    }
}
