//! Holds a command to its `reach`, by Landlock.

#![allow(unsafe_code, reason = "the library's own call allocates, which must not happen between a fork and an exec")]

use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::process::CommandExt;

use landlock::{ABI, Access, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, Scope, path_beneath_rules};
use onrecord_core::world::Reach;
use rustix::thread::{CapabilitySet, CapabilitySets};

/// The library leaves out each right that an older kernel lacks.
const NEWEST: ABI = ABI::V9;

/// The kernel's version of it; 0 if it has none.
pub fn version() -> u32 {
    const ASK_FOR_VERSION: u32 = 1;
    // SAFETY: with this flag the call reads no memory.
    let answer = unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, 0_usize, 0_usize, ASK_FOR_VERSION) };
    u32::try_from(answer).unwrap_or(0)
}

fn ruleset(reach: &Reach) -> Result<Option<OwnedFd>, landlock::RulesetError> {
    let ruleset = Ruleset::default().handle_access(AccessFs::from_all(NEWEST))?.scope(Scope::from_all(NEWEST))?;
    // A socket is readable to some purpose only if one can connect to it.
    let reading = AccessFs::from_read(NEWEST) | AccessFs::ResolveUnix;
    let ruleset = ruleset.create()?.add_rules(path_beneath_rules(&reach.readable, reading))?;
    Ok(ruleset.add_rules(path_beneath_rules(&reach.writable, AccessFs::from_all(NEWEST)))?.into())
}

/// Restricts the command as the last step before its exec.
pub fn restrict(command: &mut std::process::Command, reach: &Reach) -> io::Result<()> {
    let ruleset = ruleset(reach).map_err(io::Error::other)?.ok_or_else(|| io::Error::other("there is no Landlock"))?;
    let restrict = move || {
        rustix::thread::set_no_new_privs(true)?;
        // Root could otherwise read the environment of any other process.
        let none = CapabilitySet::empty();
        rustix::thread::set_capabilities(None, CapabilitySets { effective: none, permitted: none, inheritable: none })?;
        // SAFETY: the descriptor is open, and the call reads no memory.
        match unsafe { libc::syscall(libc::SYS_landlock_restrict_self, ruleset.as_raw_fd(), 0) } {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        }
    };
    // SAFETY: `restrict` makes only system calls.
    unsafe { command.pre_exec(restrict) };
    Ok(())
}
