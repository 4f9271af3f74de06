//! How a statically linked command looks up hosts and users.
//!
//! It is compiled into the command, since only that last step of the build knows that the link is static.

/// Keeps a static glibc to the lookups that are built into it.
///
/// It would otherwise load the modules that `/etc/nsswitch.conf` names, which belong to another glibc and can crash it.
#[cfg(all(target_os = "linux", target_env = "gnu", target_feature = "crt-static"))]
#[expect(unsafe_code, reason = "glibc has no other way to say this")]
pub fn use_built_in_lookups() {
    use std::ffi::{c_char, c_int};

    unsafe extern "C" {
        fn __nss_configure_lookup(database: *const c_char, services: *const c_char) -> c_int;
    }
    for (database, services) in [(c"hosts", c"files dns"), (c"passwd", c"files")] {
        // SAFETY: both are static C strings, and no other thread has started.
        unsafe { __nss_configure_lookup(database.as_ptr(), services.as_ptr()) };
    }
}

/// A dynamically linked command looks names up as the system does.
#[cfg(not(all(target_os = "linux", target_env = "gnu", target_feature = "crt-static")))]
pub fn use_built_in_lookups() {}
