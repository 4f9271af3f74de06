//! The throwaway directory that a worker runs in, and the copy of the source inside it.

use std::cell::OnceCell;

use super::Runtime;
use crate::base::limits::MIB;
use crate::base::paths;
use crate::base::refusal::{Doing, Result};
use crate::world::SUBMODULE_MODE;
use crate::world::{FaultKind, TreeEntry, World, WriteMode};

/// The folder of the copy that holds what the briefing refers to.
pub const MATERIAL: &str = "_onrecord";
/// Larger files are left out of the copy.
const LARGEST_FILE: u64 = 8 * MIB;
const PAGE_BYTES: u64 = 8 * MIB;

/// Names that an agent CLI would load as settings, hooks or plugins, or that would hide files from its tools, in any
/// folder and any letter case. Read-only modes restrain none of these.
const SETTINGS: &[&str] = &[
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
];
/// These are loaded only from the folder that a CLI starts in.
const ROOT_SETTINGS: &[&str] = &["bunfig.toml", "opencode.json", "opencode.jsonc"];
/// Instructions, which a CLI looks for under exactly these names, and the only transport that does if there is one.
const INSTRUCTIONS: &[(&str, Option<&str>)] = &[
    ("AGENTS.md", None),
    ("AGENTS.override.md", None),
    ("CLAUDE.local.md", None),
    ("CLAUDE.md", None),
    ("GEMINI.md", None),
    ("CONTEXT.md", Some("opencode")),
    ("HERMES.md", Some("hermes")),
];
/// The endings of a `.env.*` file that no program loads.
const TEMPLATES: [&str; 4] = [".example", ".sample", ".template", ".dist"];

/// Decides which files of the source a runtime's copy holds.
pub struct Copy<'w> {
    world: &'w dyn World,
    /// `None` for a copy that suits them all.
    runtime: Option<&'w Runtime>,
    ignores_case: OnceCell<bool>,
}

impl<'w> Copy<'w> {
    pub fn new(world: &'w dyn World, runtime: Option<&'w Runtime>) -> Self {
        Self { world, runtime, ignores_case: OnceCell::new() }
    }

    /// Whether a source path may appear under its own name.
    pub fn admits(&self, path: &str) -> bool {
        let lower = path.to_lowercase();
        let is_setting = |part: &str| {
            SETTINGS.contains(&part) || (part.starts_with(".env.") && !TEMPLATES.iter().any(|end| part.ends_with(end)))
        };
        let configures = lower.split('/').any(is_setting) || ROOT_SETTINGS.contains(&lower.as_str());
        paths::is_contained(path) && paths::under(MATERIAL, &lower).is_none() && !configures && !self.instructs(path)
    }

    fn instructs(&self, path: &str) -> bool {
        let name = paths::name(path);
        let is_read =
            |only: &Option<&str>| only.zip(self.runtime).is_none_or(|(only, runtime)| only == runtime.transport);
        // At the root, some CLIs try other letter cases themselves.
        let finds = |wanted: &str| {
            name == wanted || (name.eq_ignore_ascii_case(wanted) && (name == path || self.ignores_case()))
        };
        INSTRUCTIONS.iter().any(|(wanted, only)| is_read(only) && finds(wanted))
    }

    /// Whether the temporary folder's file system finds a name in any letter case, as that of macOS does.
    fn ignores_case(&self) -> bool {
        *self.ignores_case.get_or_init(|| {
            let temporary = self.world.describe().temporary;
            let swap = |c: char| if c.is_ascii_lowercase() { c.to_ascii_uppercase() } else { c.to_ascii_lowercase() };
            self.world.exists(&String::from_iter(temporary.chars().map(swap))) != Ok(false)
        })
    }

    /// The files of a commit that it holds, and a line on each that it lacks.
    pub fn files(&self, repository: &str, commit: &str) -> Result<(Vec<TreeEntry>, Vec<String>)> {
        self.world.prefetch(repository, &[commit.into()])?;
        let mut files = self.world.tree(repository, commit).doing("list the source")?;
        let mut left_out = Vec::new();
        files.retain(|file| {
            let reason = match file.mode {
                SUBMODULE_MODE => "a submodule, whose files are not copied",
                _ if file.size > LARGEST_FILE => "over 8 MiB",
                _ if !self.admits(&file.path) => "an agent CLI would obey it",
                _ => return true,
            };
            left_out.push(format!("{}: {reason}", file.path));
            false
        });
        Ok((files, left_out))
    }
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

/// Writes files of a commit under `directory`. None is executable, and a link becomes
/// a plain file that holds its target, so nothing in the copy can run or point outside it.
pub fn write(world: &dyn World, repository: &str, files: &[TreeEntry], directory: &str) -> Result<()> {
    read(world, repository, files, |file, bytes| {
        match world.write(&paths::join(directory, &file.path), bytes, WriteMode::Scratch) {
            // The subject's version is there already, or the file system ignores case.
            Err(fault) if fault.kind == FaultKind::Exists => Ok(()),
            outcome => outcome.doing(format_args!("copy {}", file.path)),
        }
    })
}

/// Hands over the content of each file, a few megabytes of them at a time.
pub fn read(
    world: &dyn World,
    repository: &str,
    files: &[TreeEntry],
    mut each: impl FnMut(&TreeEntry, &[u8]) -> Result<()>,
) -> Result<()> {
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
            blob.map_or(Ok(()), |blob| each(file, &blob.bytes))?;
        }
        rest = later;
    }
    Ok(())
}
