//! Runs the same machine code under a `ulimit`, which forbids two things that wasmtime usually does.
//!
//! The code checks no address. It counts on a fault for every address past its memory, up to a little over 4 GiB, and
//! wasmtime gets that by reserving them all, which `ulimit -v` refuses. An address where nothing is mapped faults just
//! as well, and counts against no limit. So the memory is put where the system will never map anything else.
//!
//! Wasmtime also keeps the memory's first contents in a file, which `ulimit -f` refuses. It copies them instead if the
//! compiled file's settings say so, and the machine code is the same either way.
#![allow(unsafe_code, reason = "wasmtime has no safe way to supply a memory, or to load compiled code")]

use std::ffi::c_void;
use std::sync::Arc;

use rustix::mm::{MapFlags, ProtFlags, mmap_anonymous, munmap};
use rustix::process::{Resource, getrlimit};
use wasmtime::component::Component;
use wasmtime::{Config, Engine, LinearMemory, MemoryCreator, MemoryType};

/// Under this limit, a few calls at once would reserve all the addresses that there are.
const FEW_ADDRESSES: u64 = 256 << 30;
const SMALL_FILES: u64 = 16 << 20;

/// The system maps from the top of the address space down, and programs and their heaps lie at its bottom or above
/// 64 TiB. On the way down to these places, a process with so few addresses would run out of them many times over.
const FIRST_PLACE: usize = 16 << 40;
/// Each is wider than all that the code can address.
const PLACE_BYTES: usize = 8 << 30;
const PLACES: usize = 1024;
const LARGEST_MEMORY: usize = 4 << 30;

fn is_under(resource: Resource, least: u64) -> bool {
    getrlimit(resource).current.is_some_and(|limit| limit < least)
}

pub fn applies() -> bool {
    is_under(Resource::As, FEW_ADDRESSES) || is_under(Resource::Fsize, SMALL_FILES)
}

pub fn load(mut config: Config, code: &[u8]) -> wasmtime::Result<Component> {
    let mut code = code.to_vec();
    let flag: usize = env!("COPY_ON_WRITE_FLAG").parse()?;
    *code.get_mut(flag).ok_or_else(|| wasmtime::format_err!("the compiled file is too short"))? = 0;
    config.memory_init_cow(false);
    if is_under(Resource::As, FEW_ADDRESSES) {
        config.with_host_memory(Arc::new(FarMemories));
    }
    // SAFETY: the bytes are this build's own output.
    unsafe { Component::deserialize(&Engine::new(&config)?, code) }
}

struct FarMemories;

// SAFETY: each memory has a place to itself, in which nothing but it is mapped.
unsafe impl MemoryCreator for FarMemories {
    fn new_memory(
        &self,
        _: MemoryType,
        minimum: usize,
        _: Option<usize>,
        _: Option<usize>,
        _: usize,
    ) -> Result<Box<dyn LinearMemory>, String> {
        // A place whose start is mapped belongs to another call.
        for place in 0..PLACES {
            let start = FIRST_PLACE + place * PLACE_BYTES;
            if map_at(start, minimum).map_err(|error| error.to_string())? {
                return Ok(Box::new(FarMemory { start, size: minimum }));
            }
        }
        Err("there is no place for its memory under this `ulimit -v`".into())
    }
}

/// Maps zeroes at exactly that address, unless it is taken.
fn map_at(start: usize, size: usize) -> rustix::io::Result<bool> {
    let wanted = start as *mut c_void;
    // SAFETY: the address is only a hint, so no other mapping is replaced.
    let mapped = unsafe { mmap_anonymous(wanted, size, ProtFlags::READ | ProtFlags::WRITE, MapFlags::PRIVATE) }?;
    if mapped != wanted {
        // SAFETY: it was mapped just now, and nothing refers to it.
        unsafe { munmap(mapped, size) }?;
    }
    Ok(mapped == wanted)
}

struct FarMemory {
    start: usize,
    size: usize,
}

// SAFETY: the memory never moves, starts as zeroes, and has only unmapped addresses after it.
unsafe impl LinearMemory for FarMemory {
    fn byte_size(&self) -> usize {
        self.size
    }

    fn byte_capacity(&self) -> usize {
        LARGEST_MEMORY
    }

    fn grow_to(&mut self, size: usize) -> wasmtime::Result<()> {
        if size > self.size {
            wasmtime::ensure!(map_at(self.start + self.size, size - self.size)?, "the addresses are taken");
            self.size = size;
        }
        Ok(())
    }

    fn as_ptr(&self) -> *mut u8 {
        self.start as *mut u8
    }
}

impl Drop for FarMemory {
    fn drop(&mut self) {
        // SAFETY: wasmtime drops a memory only when its instance is gone.
        let _ = unsafe { munmap(self.start as *mut c_void, self.size) };
    }
}
