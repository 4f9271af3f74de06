//! The component's machine code, embedded at build time.

use wasmtime::component::Component;
use wasmtime::{Config, Engine};

/// On a page boundary for every page size in use, so that the code can run where it lies.
#[repr(C, align(65536))]
struct Aligned<Bytes: ?Sized>(Bytes);

static CODE: &Aligned<[u8]> = &Aligned(*include_bytes!(concat!(env!("OUT_DIR"), "/onrecord.cwasm")));

/// As build.rs has it.
fn config() -> Config {
    let mut config = Config::new();
    config.generate_address_map(false).native_unwind_info(false);
    config
}

pub fn load() -> wasmtime::Result<Component> {
    #[cfg(target_os = "linux")]
    if let Ok(component) = in_place::load() {
        return Ok(component);
    }
    #[allow(unsafe_code, reason = "the bytes are this build's own output")]
    unsafe {
        Component::deserialize(&Engine::new(&config())?, &CODE.0)
    }
}

/// Copying the code takes longer than a whole `status`. A system that forbids this gets the copy.
#[cfg(target_os = "linux")]
#[allow(unsafe_code, reason = "the bytes are this build's own output, and are never written to")]
mod in_place {
    use std::ptr::NonNull;
    use std::sync::Arc;

    use wasmtime::component::Component;
    use wasmtime::{CustomCodeMemory, Engine};

    struct OwnPages;

    impl CustomCodeMemory for OwnPages {
        fn required_alignment(&self) -> usize {
            rustix::param::page_size()
        }

        fn publish_executable(&self, start: *const u8, length: usize) -> wasmtime::Result<()> {
            let status = unsafe { libc::mprotect(start.cast_mut().cast(), length, libc::PROT_READ | libc::PROT_EXEC) };
            if status == 0 { Ok(()) } else { Err(std::io::Error::last_os_error().into()) }
        }

        fn unpublish_executable(&self, _: *const u8, _: usize) -> wasmtime::Result<()> {
            Ok(())
        }
    }

    pub fn load() -> wasmtime::Result<Component> {
        let engine = Engine::new(super::config().with_custom_code_memory(Some(Arc::new(OwnPages))))?;
        unsafe { Component::deserialize_raw(&engine, NonNull::from(&super::CODE.0)) }
    }
}
