//! Renames several files as one step.

#![allow(unsafe_code, reason = "only a process of its own can finish the step if the host is killed")]

use std::ffi::CString;
use std::path::Path;
use std::{fs, io};

pub fn move_all(moves: &[(String, String)]) -> io::Result<()> {
    let mut names = Vec::new();
    for (from, to) in moves {
        if let Some(parent) = Path::new(to).parent() {
            fs::create_dir_all(parent)?;
        }
        // A user's script stays executable, and a private file private.
        if let Some(replaced) = fs::symlink_metadata(to).ok().filter(fs::Metadata::is_file) {
            fs::set_permissions(from, replaced.permissions())?;
        }
        names.push((CString::new(from.as_str())?, CString::new(to.as_str())?));
    }
    // SAFETY: the child makes only system calls, on memory that was filled before the fork.
    let child = unsafe { libc::fork() };
    if child == 0 {
        // SAFETY: as above.
        unsafe { libc::_exit(rename_or_undo(&names)) }
    }
    let mut status = 0;
    // SAFETY: `status` is a local, and the process is our own child.
    while child < 0 || unsafe { libc::waitpid(child, &mut status, 0) } < 0 {
        let error = io::Error::last_os_error();
        if child < 0 || error.kind() != io::ErrorKind::Interrupted {
            return Err(error);
        }
    }
    match (libc::WIFEXITED(status), libc::WEXITSTATUS(status)) {
        (true, 0) => Ok(()),
        (true, code) => Err(io::Error::from_raw_os_error(code)),
        (false, _) => Err(io::Error::other("the process that moved the files was killed")),
    }
}

/// Gives 0, or the number of the error.
fn rename_or_undo(names: &[(CString, CString)]) -> i32 {
    // SAFETY: each pointer is to a string that outlives the call.
    unsafe {
        // Out of the reach of Ctrl-C, and of a kill aimed at the host's process group.
        libc::setsid();
        for (done, (from, to)) in names.iter().enumerate() {
            if libc::rename(from.as_ptr(), to.as_ptr()) != 0 {
                let error = io::Error::last_os_error().raw_os_error().unwrap_or(libc::EIO);
                for (from, to) in names.iter().take(done).rev() {
                    libc::rename(to.as_ptr(), from.as_ptr());
                }
                return error;
            }
        }
    }
    0
}
