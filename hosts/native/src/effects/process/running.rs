//! A child process, with pipes that never block.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{ErrorKind, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Stdio};

use onrecord_core::world::{Command, Effect, Exit, Output, ProcessEvent};
use rustix::event::{PollFd, PollFlags};

use super::CHUNK;
use super::supervisor::Supervisor;
use crate::effects::{fault, other};

pub struct Running {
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
    /// A supervisor keeps `lock` held for as long as any of the tree lives.
    pub fn start(command: &Command, lock: Option<File>) -> Effect<Self> {
        let (program, arguments) = command.argv.split_first().ok_or_else(|| other("the command is empty"))?;
        let mut builder = std::process::Command::new(program);
        builder
            .args(arguments)
            .current_dir(&command.directory)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        if command.is_bare {
            builder.env_clear();
        }
        // With DISPLAY set and its input piped, OpenSSH asks an askpass program that may not exist, and not the terminal.
        let has_askpass = ["SSH_ASKPASS", "SSH_ASKPASS_REQUIRE"].iter().any(|name| std::env::var_os(name).is_some());
        if !command.supervised && !has_askpass && File::open("/dev/tty").is_ok() {
            builder.env("SSH_ASKPASS_REQUIRE", "never");
        }
        for (name, value) in &command.environment {
            match value {
                Some(value) => builder.env(name, value),
                None => builder.env_remove(name),
            };
        }
        let supervisor =
            command.supervised.then(|| Supervisor::attach(&mut builder, lock)).transpose().map_err(fault)?;
        if let Some(reach) = &command.reach {
            super::landlock::restrict(&mut builder, reach).map_err(fault)?;
        }
        let mut child = builder.spawn().map_err(fault)?;
        let stdin = non_blocking(child.stdin.take());
        let outputs = [non_blocking(child.stdout.take()), non_blocking(child.stderr.take())];
        Ok(Self {
            child,
            supervisor,
            stdin,
            unsent: VecDeque::new(),
            close_stdin: false,
            outputs,
            stderr_first: false,
            status: None,
        })
    }

    pub fn is_supervised(&self) -> bool {
        self.supervisor.is_some()
    }

    pub fn send(&mut self, bytes: &[u8], close: bool) {
        self.unsent.extend(bytes);
        self.close_stdin = close;
        self.feed();
    }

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

    pub fn next_event(&mut self, handle: u32) -> Option<ProcessEvent> {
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

    pub fn interests(&self) -> impl Iterator<Item = PollFd<'_>> {
        let readable =
            self.outputs.iter().flatten().map(AsFd::as_fd).chain(self.supervisor.as_ref().map(Supervisor::readable));
        let writable =
            self.stdin.iter().filter(|_| !self.unsent.is_empty()).map(|stdin| PollFd::new(stdin, PollFlags::OUT));
        readable.map(|pipe| PollFd::from_borrowed_fd(pipe, PollFlags::IN)).chain(writable)
    }

    pub fn stop(&mut self) -> Effect<()> {
        match self.supervisor.take() {
            Some(supervisor) => supervisor.stop(&mut self.child),
            None => self.child.kill().and_then(|()| self.child.wait()).map(drop).map_err(fault),
        }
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
