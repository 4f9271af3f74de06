//! Confinement. A reviewer's test gets a [`Sandbox`], and an agent CLI a [`seat`], with nothing but what it needs.

mod layers;
mod mounts;
mod sandbox;
pub mod seat;
mod toolchains;

use std::ops::ControlFlow;

use serde::{Deserialize, Serialize};

pub use self::layers::SOURCE;
pub use self::sandbox::{PREPARE, Ran, STAGE, Sandbox};
pub use self::toolchains::DEPENDENCIES;
use super::pool::{Ending, Patience, Pool};
use super::scratch::Scratch;
use super::{probe, words};
use crate::api::{ProofEnding, ProofGround};
use crate::base::refusal::{Code, Refusal, Result};
use crate::base::{paths, text};
use crate::world::{Command, FileKind, World, WriteMode};

/// Its name in evidence.
pub const BUBBLEWRAP: &str = "bubblewrap";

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
    let program = bubblewrap(world, checkout)?;
    let bounds = Bounds { readable: readable.into(), ..Bounds::default() };
    let stage = Scratch::new(world, checkout, &world.random_hex(8))?;
    let stage = paths::join(&stage.path, "stage");
    world.put(&paths::join(&stage, PREPARE), b"", WriteMode::Scratch)?;
    let run = Sandbox::new(world, checkout, &stage, &bounds, &[])?.run(ProofGround::Change, "exit 0", None)?.run;
    if run.ending == ProofEnding::Passed {
        return Ok(());
    }
    let version = bubblewrap_version(world, &program).unwrap_or_else(|| "bubblewrap".into());
    if probe::numbers(&version).is_some_and(|numbers| numbers < (0, 8)) {
        let hint =
            "Put bubblewrap 0.8 or later first on PATH. Ubuntu has it from 24.04 on, and conda-forge has it too.";
        return Err(lacking(&format!("{program} is {version}, which is older than 0.8")).hint(hint));
    }
    Err(lacking(&format!("{version} does not work here: {}", text::excerpt(&run.output, 300))))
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
    let is_own = |folder: &str| checkout != "/" && paths::under(checkout, folder).is_some();
    let trusted = folders.split(':').filter(|folder| folder.starts_with('/') && !is_own(folder));
    let is_program =
        |path: &String| matches!(world.inspect(path), Ok(Some(info)) if info.kind == FileKind::File && info.executable);
    trusted.filter_map(|folder| world.resolve(&paths::join(folder, program)).ok()).find(is_program)
}

fn find_bubblewrap(world: &dyn World, checkout: &str) -> Option<String> {
    on_path(world, checkout, "bwrap")
}

/// A caller that runs processes itself may run them anywhere, so nothing could be said of their confinement.
fn bubblewrap(world: &dyn World, checkout: &str) -> Result<String> {
    if world.describe().delegated {
        return Err(lacking("this caller runs processes itself"));
    }
    find_bubblewrap(world, checkout).ok_or_else(|| lacking("bwrap is not on PATH"))
}

/// What `bwrap --version` says, as in `bubblewrap 0.6.1`.
fn bubblewrap_version(world: &dyn World, program: &str) -> Option<String> {
    let command = Command { argv: words([program, "--version"]), directory: "/".into(), ..Command::default() };
    let mut said = Vec::new();
    let mut sink = |_, bytes: &[u8]| {
        said.extend_from_slice(bytes);
        ControlFlow::Continue(())
    };
    let pool = Pool::new(world);
    let ending = pool.finish(pool.run(&command, &[], Patience::of(5000), &mut sink));
    (ending == Ok(Ending::Exited(0))).then(|| text::excerpt(&String::from_utf8_lossy(&said), 40))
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
