//! Confinement, by bubblewrap. A reviewer's test gets a [`Sandbox`] that holds nothing but what it needs.
//! A [`seat`] has to reach its provider and its login, so it keeps the machine, less what it has no business with.

mod mounts;
mod sandbox;
pub mod seat;
mod toolchains;

use serde::{Deserialize, Serialize};

pub use self::sandbox::{PREPARE, STAGE, Sandbox};
pub use self::toolchains::DEPENDENCIES;
use super::scratch::Scratch;
use crate::api::{ProofEnding, ProofGround};
use crate::base::refusal::{Code, Refusal, Result};
use crate::base::{paths, text};
use crate::world::{FileKind, World, WriteMode};

/// Its name in evidence.
pub const MEANS: &str = "bubblewrap";

/// What a test may read besides the project and its toolchains, and what it may use.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Bounds {
    /// Absolute, or from `~/` or the repository's root.
    pub readable: Vec<String>,
    /// For each run.
    pub timeout_seconds: u64,
    pub memory_mb: u64,
    /// Threads count too.
    pub processes: u64,
    /// For each of the folders that it may write in.
    pub disk_mb: u64,
    pub output_mb: u64,
}

impl Default for Bounds {
    fn default() -> Self {
        Self {
            readable: Vec::new(),
            timeout_seconds: 300,
            memory_mb: 4096,
            processes: 512,
            disk_mb: 4096,
            output_mb: 16,
        }
    }
}

/// Refuses, with the remedy, unless a test could run here.
pub fn check(world: &dyn World, checkout: &str, readable: &[String]) -> Result<()> {
    bubblewrap(world, checkout)?;
    let bounds = Bounds { readable: readable.into(), ..Bounds::default() };
    let stage = Scratch::new(world, checkout, &world.random_hex(8))?;
    let stage = paths::join(&stage.path, "stage");
    world.put(&paths::join(&stage, PREPARE), b"", WriteMode::Scratch)?;
    let run = Sandbox::new(world, checkout, &stage, &bounds, &[])?.run(ProofGround::Change, "exit 0")?;
    match run.ending {
        ProofEnding::Passed => Ok(()),
        _ => Err(lacking(&format!("bubblewrap does not work here: {}", text::excerpt(&run.output, 300)))),
    }
}

fn lacking(cause: &str) -> Refusal {
    Code::NoConfinement.refuse(format!("a reviewer's test runs only confined, and {cause}")).hint(
        "Install bubblewrap 0.8 or later, and util-linux, as in: sudo apt install bubblewrap\n\
         On Ubuntu 24.04 and later, also allow it with: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0\n\
         In a container, allow user namespaces. On macOS, work in a Linux virtual machine.",
    )
}

/// A program on PATH. The checkout's own folders are passed over, since a change could put anything there.
fn on_path(world: &dyn World, checkout: &str, program: &str) -> Option<String> {
    let folders = world.variable("PATH").unwrap_or_else(|| "/usr/bin:/bin".into());
    let trusted =
        folders.split(':').filter(|folder| folder.starts_with('/') && paths::under(checkout, folder).is_none());
    let is_program =
        |path: &String| matches!(world.inspect(path), Ok(Some(info)) if info.kind == FileKind::File && info.executable);
    trusted.filter_map(|folder| world.resolve(&paths::join(folder, program)).ok()).find(is_program)
}

/// A caller that runs processes itself may run them anywhere, so nothing could be said of their confinement.
fn bubblewrap(world: &dyn World, checkout: &str) -> Result<String> {
    if world.describe().delegated {
        return Err(lacking("this caller runs processes itself"));
    }
    on_path(world, checkout, "bwrap").ok_or_else(|| lacking("bwrap is not on PATH"))
}

fn proc_file(world: &dyn World, path: &str) -> String {
    String::from_utf8_lossy(&world.read(path, 1 << 16, false).unwrap_or_default()).into()
}

/// The first number on a line of a process's `status`.
fn status_number(status: &str, key: &str) -> Option<u64> {
    status.lines().find_map(|line| line.strip_prefix(key))?.split_whitespace().next()?.parse().ok()
}

fn is_root(world: &dyn World) -> bool {
    status_number(&proc_file(world, "/proc/self/status"), "Uid:") == Some(0)
}
