//! Closing descriptors where the system has no call for a range of them.

use libc::c_int;

#[allow(unsafe_code, reason = "nothing in the supervisor uses these descriptors again")]
pub fn close_each_from(first: c_int) {
    let limit = rustix::process::getrlimit(rustix::process::Resource::Nofile).current.unwrap_or(u64::MAX).min(1 << 16);
    // SAFETY: nothing in the supervisor uses these descriptors again.
    for descriptor in first..limit as c_int {
        _ = unsafe { libc::close(descriptor) };
    }
}
