//! The component's machine code, embedded at build time.

use wasmtime::component::Component;
use wasmtime::{Config, Enabled, Engine, PoolingAllocationConfig};

use crate::limited;

/// On a page boundary for every page size in use, so that the code can run where it lies.
#[repr(C, align(65536))]
struct Aligned<Bytes: ?Sized>(Bytes);

static CODE: &Aligned<[u8]> = &Aligned(*include_bytes!(concat!(env!("OUT_DIR"), "/onrecord.cwasm")));

/// How many calls at once can use the pool: as many as a busy server makes, with its chores.
const POOLED: u32 = 20;

/// The code that it gives is as build.rs has it.
fn config(pooled: bool) -> Config {
    let mut config = Config::new();
    config.generate_address_map(false).native_unwind_info(false).debug_symbols(false);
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

pub fn load(pooled: bool) -> wasmtime::Result<Component> {
    if limited::applies() {
        wasmtime::ensure!(!pooled, "a pool needs more addresses than this process may have");
        return limited::load(config(false), &CODE.0);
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
