//! What lets a supervisor on Linux catch children that detach. None of it allocates.

use std::ffi::CStr;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;

use rustix::fs::{CWD, Mode, OFlags, RawDir, openat};
use rustix::process::{self, Pid, Signal};

pub fn adopt_orphans() {
    let _ = process::set_child_subreaper(Some(process::getpid()));
}

pub fn die_with_parent() {
    let _ = process::set_parent_process_death_signal(Some(Signal::KILL));
}

pub fn close_from(first: libc::c_int) {
    #[allow(unsafe_code, reason = "nothing in the supervisor uses these descriptors again")]
    if unsafe { libc::syscall(libc::SYS_close_range, first, libc::c_uint::MAX, 0) } != 0 {
        super::descriptors::close_each_from(first);
    }
}

pub fn kill_children() {
    let Ok(processes) = openat(CWD, c"/proc", OFlags::DIRECTORY, Mode::empty()) else { return };
    let mut buffer = [MaybeUninit::uninit(); 4096];
    let mut entries = RawDir::new(&processes, &mut buffer);
    while let Some(Ok(entry)) = entries.next() {
        let pid = parse_pid(entry.file_name().to_bytes());
        if let Some(child) = pid.filter(|_| parent_of(&processes, entry.file_name()) == Some(process::getpid())) {
            let _ = process::kill_process(child, Signal::KILL);
        }
    }
}

fn parse_pid(digits: &[u8]) -> Option<Pid> {
    Pid::from_raw(str::from_utf8(digits).ok()?.parse().ok().filter(|pid| *pid > 0)?)
}

fn parent_of(processes: &OwnedFd, name: &CStr) -> Option<Pid> {
    let directory = openat(processes, name, OFlags::DIRECTORY, Mode::empty()).ok()?;
    let mut stat = [0; 256];
    let length = rustix::io::read(openat(directory, c"stat", OFlags::RDONLY, Mode::empty()).ok()?, &mut stat).ok()?;
    // "PID (NAME) STATE PARENT ...", where the name may hold anything.
    let after_name = stat.get(..length)?.rsplit(|byte| *byte == b')').next()?;
    parse_pid(after_name.split(|byte| *byte == b' ').nth(2)?)
}
