//! The throwaway directory that a worker runs in, and the copy of the source inside it.

use crate::base::limits::MIB;
use crate::base::paths;
use crate::base::refusal::{Doing, Result};
use crate::world::{FaultKind, TreeEntry, World, WriteMode};

/// The folder of the copy that holds what the briefing refers to.
pub const MATERIAL: &str = "_onrecord";
/// Larger files are left out of the copy.
const LARGEST_FILE: u64 = 8 * MIB;
const PAGE_BYTES: u64 = 8 * MIB;
const SUBMODULE_MODE: u32 = 0o160_000;

/// Names that an agent CLI would load as settings, hooks, plugins or instructions, or that
/// would hide files from its tools. Read-only modes restrain none of these.
const AGENT_CONFIGURATION: &[&str] = &[
    ".agents",
    ".aiexclude",
    ".claude",
    ".claude.json",
    ".codex",
    ".cursor",
    ".cursorrules",
    ".env",
    ".gemini",
    ".geminiignore",
    ".hermes",
    ".hermes.md",
    ".ignore",
    ".mcp.json",
    ".opencode",
    ".rgignore",
    "agents.md",
    "agents.override.md",
    "bunfig.toml",
    "claude.local.md",
    "claude.md",
    "context.md",
    "gemini.md",
    "hermes.md",
    "opencode.json",
    "opencode.jsonc",
];

/// Whether a source path may appear under its own name in the copy.
pub fn admits(path: &str) -> bool {
    let lower = path.to_lowercase();
    let configures = |part: &str| AGENT_CONFIGURATION.contains(&part) || part.starts_with(".env.");
    paths::is_contained(path) && paths::under(MATERIAL, &lower).is_none() && !lower.split('/').any(configures)
}

/// A private directory outside the repository, removed when dropped.
pub struct Scratch<'w> {
    world: &'w dyn World,
    pub path: String,
}

impl<'w> Scratch<'w> {
    pub fn new(world: &'w dyn World, repository: &str, id: &str) -> Result<Self> {
        let path = Self::path(world, repository, id)?;
        world.make_directory(&path, true).doing(format_args!("make {path}"))?;
        Ok(Self { world, path })
    }

    pub fn for_probe(world: &'w dyn World, repository: &str, id: &str) -> Result<Self> {
        Self::new(world, repository, &format!("{id}-probe"))
    }

    /// Removes the directories of an attempt whose runner died.
    pub fn remove_leftovers(world: &dyn World, repository: &str, id: &str) -> Result<()> {
        let path = Self::path(world, repository, id)?;
        world.delete(&format!("{path}-probe")).and_then(|()| world.delete(&path))
    }

    /// A copy under the repository would inherit the trust that the user gave a CLI there.
    pub fn path(world: &dyn World, repository: &str, id: &str) -> Result<String> {
        let preferred = world.real_path(&world.describe().temporary)?;
        let parent = if paths::under(repository, &preferred).is_some() { world.real_path("/tmp")? } else { preferred };
        Ok(paths::join(&parent, &format!("onrecord-{id}")))
    }
}

impl Drop for Scratch<'_> {
    fn drop(&mut self) {
        // A leftover in the temporary directory is no reason to lose a turn.
        let _ = self.world.remove(&self.path);
    }
}

/// The files of a commit that a copy holds.
pub fn source_files(world: &dyn World, repository: &str, commit: &str) -> Result<Vec<TreeEntry>> {
    let mut files = world.tree(repository, commit).doing("list the source")?;
    files.retain(|file| file.mode != SUBMODULE_MODE && file.size <= LARGEST_FILE && admits(&file.path));
    Ok(files)
}

/// Writes files of a commit under `directory`. None is executable, and a link becomes
/// a plain file that holds its target, so nothing in the copy can run or point outside it.
pub fn copy_source(world: &dyn World, repository: &str, files: &[&TreeEntry], directory: &str) -> Result<()> {
    let mut rest = files;
    while !rest.is_empty() {
        let mut bytes = 0;
        let fitting = rest.iter().take(1000).take_while(|file| {
            bytes += file.size;
            bytes <= PAGE_BYTES
        });
        let (page, later) = rest.split_at(fitting.count().max(1));
        let ids: Vec<_> = page.iter().map(|file| file.id.clone()).collect();
        for (file, blob) in page.iter().zip(world.objects(repository, &ids, LARGEST_FILE).doing("read the source")?) {
            let Some(blob) = blob else { continue };
            match world.write(&paths::join(directory, &file.path), &blob.bytes, WriteMode::Scratch) {
                // The subject's version is there already, or the file system ignores case.
                Err(fault) if fault.kind == FaultKind::Exists => {}
                outcome => outcome.doing(format_args!("copy {}", file.path))?,
            }
        }
        rest = later;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::admits;

    #[test]
    fn agent_configuration_is_left_out_at_any_depth_and_in_any_case() {
        for path in
            [".claude/settings.json", "a/b/AGENTS.md", "a/Claude.MD", "x/.env.local", "_onrecord/turns/a", "../a"]
        {
            assert!(!admits(path), "{path}");
        }
        for path in ["src/claude.rs", "docs/env.md", ".github/workflows/ci.yml"] {
            assert!(admits(path), "{path}");
        }
    }
}
