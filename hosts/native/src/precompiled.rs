//! The component's machine code, embedded at build time.

use wasmtime::component::Component;
use wasmtime::{Config, Enabled, Engine, PoolingAllocationConfig};

/// On a page boundary for every page size in use, so that the code can run where it lies.
#[repr(C, align(65536))]
struct Aligned<Bytes: ?Sized>(Bytes);

static CODE: &Aligned<[u8]> = &Aligned(*include_bytes!(concat!(env!("OUT_DIR"), "/onrecord.cwasm")));

/// How many calls at once can use the pool: as many as a busy server makes, with its chores.
const POOLED: u32 = 20;

/// The code that it gives is as build.rs has it.
fn config(pooled: bool) -> Config {
    let mut config = Config::new();
    config.generate_address_map(false).native_unwind_info(false);
    if pooled {
        // Each instance is still fresh. Where the kernel can say which pages a call changed, only those are reset.
        let resident = if PoolingAllocationConfig::is_pagemap_scan_available() { 4 << 20 } else { 0 };
        let mut pool = PoolingAllocationConfig::new();
        pool.total_component_instances(POOLED)
            .total_core_instances(4 * POOLED)
            .total_memories(POOLED)
            .total_tables(2 * POOLED);
        pool.pagemap_scan(Enabled::Auto).linear_memory_keep_resident(resident).table_keep_resident(1 << 16);
        config.allocation_strategy(pool);
    }
    config
}

/// Whether `ulimit` rules out the usual code, which reserves over 4 GiB of addresses for each call in place of checking
/// each access, and keeps its first memory in a file.
fn is_limited() -> bool {
    use rustix::process::{Resource, getrlimit};
    let is_under = |resource, least: u64| getrlimit(resource).current.is_some_and(|limit| limit < least);
    is_under(Resource::As, 256 << 30) || is_under(Resource::Fsize, 16 << 20)
}

/// Slower code that needs neither.
fn load_frugal() -> wasmtime::Result<Component> {
    let packed = include_bytes!(concat!(env!("OUT_DIR"), "/frugal.cwasm.deflate"));
    let code = miniz_oxide::inflate::decompress_to_vec(packed).map_err(|error| wasmtime::format_err!("{error}"))?;
    let mut config = config(false);
    config.memory_reservation(0).memory_guard_size(0).memory_init_cow(false).memory_reservation_for_growth(64 << 20);
    #[allow(unsafe_code, reason = "the bytes are this build's own output")]
    unsafe {
        Component::deserialize(&Engine::new(&config)?, code)
    }
}

pub fn load(pooled: bool) -> wasmtime::Result<Component> {
    if is_limited() {
        wasmtime::ensure!(!pooled, "a pool needs more addresses than this process may have");
        return load_frugal();
    }
    // Wasmtime takes the code at one address only once.
    #[cfg(target_os = "linux")]
    if !pooled && let Ok(component) = in_place::load() {
        return Ok(component);
    }
    #[allow(unsafe_code, reason = "the bytes are this build's own output")]
    unsafe {
        Component::deserialize(&Engine::new(&config(pooled))?, &CODE.0)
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
        let engine = Engine::new(super::config(false).with_custom_code_memory(Some(Arc::new(OwnPages))))?;
        unsafe { Component::deserialize_raw(&engine, NonNull::from(&super::CODE.0)) }
    }
}
