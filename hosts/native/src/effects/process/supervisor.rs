//! A small process between the host and each worker, which ends the worker's whole tree.
//!
//! It is a fork of the host that never execs, so it needs no executable of its own. It acts when
//! the worker ends, or when its socket to the host closes, which also happens if the host is
//! killed. It keeps the host's lasting lock until the tree is gone, and only then reports.
//!
//! The host may have threads, so after the fork only async-signal-safe calls are made and
//! nothing is allocated. Only its own unreaped children are signalled, never a reused id.

#![allow(unsafe_code, reason = "forking, signal masks and raw descriptors have no safe interface")]

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::mem::zeroed;
use std::net::Shutdown;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, RawFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::ptr::{null, null_mut};
use std::time::Duration;

use libc::{c_int, pid_t};
use onrecord_core::world::Effect;

#[cfg(target_os = "linux")]
use super::linux as platform;
use crate::effects::{fault, other};

/// How long a worker has between SIGTERM and SIGKILL.
const GRACE_MS: u32 = 1000;
const PATIENCE: Duration = Duration::from_secs(10);
/// In the supervisor, the socket to the host.
const SOCKET: c_int = 0;

/// The host's end.
pub struct Supervisor {
    socket: UnixStream,
    /// The worker's exit status, or `Some(None)` if the supervisor died without giving one.
    report: Option<Option<i32>>,
}

impl Supervisor {
    /// What is added to `worker` after this restricts the worker alone, and not its supervisor.
    pub fn attach(worker: &mut Command, lock: Option<File>) -> io::Result<Self> {
        Self::attach_to(worker, lock, true)
    }

    /// For a worker that may ask a person for a password, and so has to stay in the terminal's foreground.
    pub fn attach_in_terminal(worker: &mut Command) -> io::Result<Self> {
        Self::attach_to(worker, None, false)
    }

    fn attach_to(worker: &mut Command, lock: Option<File>, detaches: bool) -> io::Result<Self> {
        let (socket, theirs) = UnixStream::pair()?;
        socket.set_nonblocking(true)?;
        // The command owns these two, so they close when it is dropped.
        let fork =
            move || split([theirs.as_raw_fd(), lock.as_ref().map_or(theirs.as_raw_fd(), AsRawFd::as_raw_fd)], detaches);
        // SAFETY: `split` keeps to what the module's comment promises.
        unsafe { worker.pre_exec(fork) };
        Ok(Self { socket, report: None })
    }

    pub fn readable(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }

    /// The worker's exit status, once its tree is gone.
    pub fn status(&mut self) -> Option<i32> {
        let mut bytes = [0; 4];
        self.report = self.report.or_else(|| match self.socket.read_exact(&mut bytes) {
            Ok(()) => Some(Some(i32::from_ne_bytes(bytes))),
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => None,
            Err(_) => Some(None),
        });
        self.report.map(|status| status.unwrap_or(-libc::SIGKILL))
    }

    pub fn stop(mut self, child: &mut Child) -> Effect<()> {
        // These fail only if the supervisor has gone already, and then the read does not wait.
        let _ = self.socket.shutdown(Shutdown::Write);
        let _ = self.socket.set_nonblocking(false).and_then(|()| self.socket.set_read_timeout(Some(PATIENCE)));
        self.status().ok_or_else(|| other("a process of its tree survives SIGKILL"))?;
        child.wait().map_err(fault)?;
        self.report.flatten().map(drop).ok_or_else(|| other("its supervisor was killed"))
    }
}

/// Returns in the process that becomes the worker. The other becomes its supervisor.
fn split([socket, lock]: [RawFd; 2], detaches: bool) -> io::Result<()> {
    // SAFETY: plain system calls on this process and on descriptors that it holds.
    unsafe {
        if detaches {
            // Out of the terminal's reach, and of a kill aimed at the host's process group.
            libc::setsid();
        }
        platform::adopt_orphans();
        let worker = libc::fork();
        if worker <= 0 {
            if detaches {
                libc::setpgid(0, 0);
            }
            platform::die_with_parent();
            return if worker == 0 { Ok(()) } else { Err(io::Error::last_os_error()) };
        }
        if detaches {
            libc::setpgid(worker, worker);
        }
        for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGPIPE, libc::SIGTERM] {
            libc::signal(signal, libc::SIG_IGN);
        }
        libc::dup2(socket, SOCKET);
        libc::dup2(lock, 1);
        platform::close_from(2);
        let report = supervise(worker).to_ne_bytes();
        // The lock goes first, so that a host that has the report can take it again at once.
        libc::close(1);
        libc::write(SOCKET, report.as_ptr().cast(), report.len());
        libc::_exit(0)
    }
}

extern "C" fn wake(_: c_int) {}

unsafe fn supervise(worker: pid_t) -> i32 {
    // SAFETY: all-zero is a valid value of these C structures, and each pointer is to a local.
    unsafe {
        let mut children = zeroed();
        let mut nothing = zeroed();
        libc::sigemptyset(&mut nothing);
        libc::sigemptyset(&mut children);
        libc::sigaddset(&mut children, libc::SIGCHLD);
        // Blocked but for the `pselect`, so that no exit falls between the check and the wait.
        libc::sigprocmask(libc::SIG_BLOCK, &children, null_mut());
        libc::signal(libc::SIGCHLD, wake as *const () as libc::sighandler_t);
        while !has_ended(worker) {
            let mut readable = zeroed();
            libc::FD_SET(SOCKET, &mut readable);
            if libc::pselect(SOCKET + 1, &mut readable, null_mut(), null_mut(), null(), &nothing) > 0 {
                if libc::kill(-worker, libc::SIGTERM) != 0 {
                    libc::kill(worker, libc::SIGTERM);
                }
                for _ in (0..GRACE_MS).take_while(|_| !has_ended(worker)) {
                    pause();
                }
                break;
            }
        }
        libc::kill(-worker, libc::SIGKILL);
        libc::kill(worker, libc::SIGKILL);
        let mut status = 0;
        libc::waitpid(worker, &mut status, 0);
        // Each one killed hands its own children to us. No child left means no descendant left.
        while let reaped @ 0.. = libc::waitpid(-1, null_mut(), libc::WNOHANG) {
            if reaped == 0 {
                platform::kill_children();
                pause();
            }
        }
        if libc::WIFSIGNALED(status) { -libc::WTERMSIG(status) } else { libc::WEXITSTATUS(status) }
    }
}

/// Reaps adopted orphans, but leaves the worker unreaped so that its group's id stays ours.
fn has_ended(worker: pid_t) -> bool {
    // SAFETY: all-zero is a valid `siginfo_t`, and `waitid` fills in the field that is read.
    unsafe {
        loop {
            let mut ended: libc::siginfo_t = zeroed();
            libc::waitid(libc::P_ALL, 0, &mut ended, libc::WEXITED | libc::WNOHANG | libc::WNOWAIT);
            match ended.si_pid() {
                0 => return false,
                pid if pid == worker => return true,
                orphan => libc::waitpid(orphan, null_mut(), 0),
            };
        }
    }
}

fn pause() {
    std::thread::sleep(Duration::from_millis(1));
}

/// Without a subreaper, only the worker's process group can be ended.
#[cfg(not(target_os = "linux"))]
mod platform {
    pub use crate::effects::process::descriptors::close_each_from as close_from;

    pub fn adopt_orphans() {}
    pub fn die_with_parent() {}
    pub fn kill_children() {}
}
