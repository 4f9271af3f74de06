//! The effects of `wit/effects.wit`, carried out for real. No rule of any protocol is here.

mod files;
mod git;
pub mod hooks;
mod moves;
mod network;
pub mod process;
mod sqlite;
pub mod store;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::time::{Instant, SystemTime};

use onrecord_core::world::{Context, Env, Fault, FaultKind};
use onrecord_core::{Code, Refusal};

use crate::Onrecord;

/// What one call has open. Dropping it ends its processes, and only then frees its locks.
pub struct Host {
    options: Onrecord,
    context: Context,
    started: Instant,
    last_handle: Cell<u32>,
    processes: RefCell<process::Processes>,
    repositories: RefCell<BTreeMap<String, git::Helpers>>,
    database: RefCell<Option<Box<dyn store::Transaction>>>,
    locks: RefCell<BTreeMap<u32, files::Lock>>,
}

impl Host {
    pub fn new(options: &Onrecord) -> Result<Self, Refusal> {
        let absolute = |what: &str, path: &std::path::Path| {
            let path = std::path::absolute(path)
                .map_err(|error| Code::Io.refuse(format!("cannot find the {what} directory: {error}")))?;
            path.into_os_string()
                .into_string()
                .map_err(|path| Code::Io.refuse(format!("the {what} directory {} is not UTF-8", path.display())))
        };
        let temporary = Some(std::env::temp_dir()).filter(|path| path.is_dir()).unwrap_or_else(|| "/tmp".into());
        let context = Context {
            directory: absolute("current", options.directory.as_deref().unwrap_or(".".as_ref()))?,
            temporary: absolute("temporary", &temporary)?,
            pid: std::process::id(),
            executable: options.executable.clone(),
            delegated: options.runner.is_some(),
            landlock: if options.runner.is_some() { 0 } else { process::landlock::version() },
        };
        let (last_handle, processes, repositories, database, locks) = Default::default();
        Ok(Self {
            options: options.clone(),
            context,
            started: Instant::now(),
            last_handle,
            processes,
            repositories,
            database,
            locks,
        })
    }

    fn next_handle(&self) -> u32 {
        self.last_handle.set(self.last_handle.get() + 1);
        self.last_handle.get()
    }
}

impl Env for Host {
    fn describe(&self) -> Context {
        self.context.clone()
    }

    fn variables(&self) -> Vec<(String, String)> {
        let text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        };
        let sorted: BTreeMap<_, _> = std::env::vars_os().filter_map(text).collect();
        sorted.into_iter().collect()
    }

    fn emit(&self, event: &str) {
        if let (Some(listener), Ok(event)) = (&self.options.listener, serde_json::from_str(event)) {
            listener(&event);
        }
    }

    fn wall_ms(&self) -> u64 {
        SystemTime::UNIX_EPOCH.elapsed().map_or(0, |elapsed| elapsed.as_millis() as u64)
    }

    fn monotonic_ms(&self) -> u64 {
        self.started.elapsed().as_millis() as u64
    }

    /// Empty if the system has none to give.
    fn random(&self, length: u64) -> Vec<u8> {
        let mut bytes = vec![0; length as usize];
        getrandom::fill(&mut bytes).map_or_else(|_| Vec::new(), |()| bytes)
    }
}

fn fault(error: io::Error) -> Fault {
    let kind = match error.kind() {
        ErrorKind::NotFound | ErrorKind::NotADirectory => FaultKind::NotFound,
        ErrorKind::AlreadyExists => FaultKind::Exists,
        _ => FaultKind::Other,
    };
    let message = error.to_string();
    Fault::new(kind, message.split(" (os error").next().unwrap_or_default())
}

fn other(message: impl Into<String>) -> Fault {
    Fault::new(FaultKind::Other, message)
}
