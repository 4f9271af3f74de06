//! The copy of the source that a worker reads.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use crate::api::Event;
use crate::base::limits::MIB;
use crate::base::paths;
use crate::base::refusal::{Doing, Result};
use crate::world::SUBMODULE_MODE;
use crate::world::{FaultKind, TreeEntry, World, WriteMode};

/// The folder of the copy that holds what the briefing refers to.
pub const MATERIAL: &str = "_onrecord";
/// What that folder holds for a whole review, and not for one round: the changed files' base versions, and their history.
pub const BASE: &str = "base";
pub const HISTORY: &str = "history.txt";
/// Larger files are left out of the copy.
pub const LARGEST_FILE: u64 = 8 * MIB;
const PAGE_BYTES: u64 = 8 * MIB;
/// A copy of fewer files and bytes than these is made too quickly to be worth a word.
const NOTICEABLE: (usize, u64) = (5000, 100 * MIB);

/// Names that an agent CLI would load as settings, hooks or plugins, or that would hide files from its tools, in any
/// folder and any letter case. Read-only modes restrain none of these.
const SETTINGS: &[&str] = &[
    ".agents",
    ".aiexclude",
    ".claude",
    ".claude.json",
    ".codex",
    ".copilot",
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
    ".pi",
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

/// What is laid over a commit: each path's content, or `None` where the file is gone.
pub type Overlay = BTreeMap<String, Option<Vec<u8>>>;

/// Drops the files that an overlay replaces. It may also put a file where there was a folder, or the reverse.
pub fn drop_covered(files: &mut Vec<TreeEntry>, overlay: &Overlay) {
    let is_file = |path: &str| overlay.get(path).is_some_and(Option::is_some);
    let present = overlay.keys().filter(|path| is_file(path));
    let folders = BTreeSet::from_iter(present.flat_map(|path| paths::folders(path)));
    files.retain(|TreeEntry { path, .. }| {
        !(overlay.contains_key(path) || folders.contains(path.as_str()) || paths::folders(path).any(is_file))
    });
}

/// Decides which files of the source a runtime's copy holds.
pub struct Copy<'w> {
    world: &'w dyn World,
    /// Those of the seats that read it; `None` for a copy that suits them all.
    transports: Option<&'w [&'w str]>,
    ignores_case: OnceCell<bool>,
}

impl<'w> Copy<'w> {
    pub fn new(world: &'w dyn World, transports: Option<&'w [&'w str]>) -> Self {
        Self { world, transports, ignores_case: OnceCell::new() }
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
            |only: &Option<&str>| only.zip(self.transports).is_none_or(|(only, transports)| transports.contains(&only));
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
        // A pause of no length lets an interruption through.
        self.world.sleep(0)?;
        let mut files = self.world.tree(repository, commit).doing("list the source")?;
        self.world.sleep(0)?;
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

    /// Writes a commit's files and an overlay under `directory`. Gives a line on each file that is left out.
    ///
    /// None is executable, and a link becomes a plain file that holds its target, so nothing can run or point outside.
    pub fn fill(
        &self,
        repository: &str,
        commit: Option<&str>,
        overlay: &Overlay,
        directory: &str,
    ) -> Result<Vec<String>> {
        let (mut files, left_out) = commit.map_or(Ok(Default::default()), |commit| self.files(repository, commit))?;
        drop_covered(&mut files, overlay);
        for (path, bytes) in overlay.iter().filter(|(path, _)| self.admits(path)) {
            bytes.iter().try_for_each(|bytes| put(self.world, directory, path, bytes, WriteMode::Scratch))?;
        }
        let total = files.len();
        let mut done = 0;
        let is_large = total >= NOTICEABLE.0 || files.iter().map(|file| file.size).sum::<u64>() >= NOTICEABLE.1;
        read(self.world, repository, &files, |file, bytes| {
            done += 1;
            if is_large && (done == 1 || done == total || done % total.div_ceil(10) == 0) {
                self.world.report(&Event::Copying { done, total });
            }
            put(self.world, directory, &file.path, bytes, WriteMode::Scratch)
        })?;
        Ok(left_out)
    }
}

/// Writes one file of a copy.
pub fn put(world: &dyn World, directory: &str, path: &str, bytes: &[u8], mode: WriteMode) -> Result<()> {
    match world.write(&format!("{directory}/{path}"), bytes, mode) {
        // The file system ignores case.
        Err(fault) if fault.kind == FaultKind::Exists => Ok(()),
        outcome => outcome.doing(format_args!("copy {path}")),
    }
}

/// Hands over the content of each file, a few megabytes of them at a time. It can be interrupted between those.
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
        if !rest.is_empty() {
            world.sleep(0)?;
        }
    }
    Ok(())
}
