//! Where a dialogue lives: on a branch of its own, or in a folder of the current one.

use super::lineage::{self, Lineage};
use crate::base::refusal::{Code, Doing, Refusal, Result};
use crate::base::{digest, paths, repository, text};
use crate::dialogue::rules::layout;
use crate::world::{Reference, Repository, World};

pub const BRANCH_PREFIX: &str = "onrecord/";
const LOCAL: &str = "refs/heads/onrecord/";
/// Not among the branches, so that nothing lists, assesses or pushes what is kept there.
pub const OUT_OF_SIGHT: &str = "refs/onrecord/trial/";
const REMOTE: &str = "refs/remotes/*/onrecord/";

#[derive(Clone)]
pub struct Place {
    /// What the user calls it.
    pub label: String,
    pub repository: Repository,
    pub name: Option<String>,
    /// The absolute folder of its working files, if it has any.
    pub folder: Option<String>,
    /// Its path in the repository; empty at the root.
    pub prefix: String,
    /// The ref that it is read from.
    pub reference: String,
    /// Where its local branch is, if it is read from a remote's that is ahead.
    pub behind: Option<String>,
    /// Why its branches are not one record.
    pub divergence: Option<Refusal>,
}

/// The directories that a dialogue's workers are placed by.
pub struct Site {
    pub repository: String,
    pub folder: Option<String>,
}

/// Every dialogue's branch, local ones first, with the dialogue's name.
pub fn branches(world: &dyn World, repository: &Repository) -> Result<Vec<(String, Reference)>> {
    let found =
        world.references(repository.home(), &[format!("{LOCAL}*"), format!("{REMOTE}*")]).doing("list branches")?;
    let mut named: Vec<_> =
        found.into_iter().map(|reference| (paths::name(&reference.name).to_owned(), reference)).collect();
    named.sort_by_key(|(_, reference)| {
        (!reference.name.starts_with(LOCAL), !reference.name.starts_with("refs/remotes/origin/"))
    });
    Ok(named)
}

pub fn taken_names(world: &dyn World, repository: &Repository) -> Result<Vec<String>> {
    Ok(branches(world, repository)?.into_iter().map(|(name, _)| name).collect())
}

fn folder_holds(world: &dyn World, label: &str, file: &str) -> bool {
    world.inspect(&world.absolute(&format!("{label}/{file}"))).is_ok_and(|info| info.is_some())
}

pub fn folder_holds_dialogue(world: &dyn World, label: &str) -> bool {
    folder_holds(world, label, layout::DEFINITION) && folder_holds(world, label, layout::STATE)
}

pub fn check_name(name: &str) -> Result<()> {
    let fits = name.len() <= 100
        && name.starts_with(char::is_alphanumeric)
        && name.chars().all(|c| c.is_alphanumeric() || "._-".contains(c))
        && !(name.contains("..") || name.ends_with('.') || name.ends_with(".lock"));
    let rule = "it becomes a branch, so it starts with a letter or digit and goes on with those, '.', '_' or '-'";
    if fits { Ok(()) } else { Err(Code::InvalidName.refuse(format!("{name:?} cannot be a dialogue's name: {rule}"))) }
}

impl Place {
    pub fn named(repository: Repository, name: &str) -> Self {
        Self {
            label: name.into(),
            repository,
            name: Some(name.into()),
            folder: None,
            prefix: String::new(),
            reference: format!("{LOCAL}{name}"),
            behind: None,
            divergence: None,
        }
    }

    /// For a review that is no record of any work, as that of a trial.
    pub fn out_of_sight(repository: Repository, name: &str) -> Self {
        Self { reference: format!("{OUT_OF_SIGHT}{name}"), ..Self::named(repository, name) }
    }

    fn is_out_of_sight(&self) -> bool {
        self.reference.starts_with(OUT_OF_SIGHT)
    }

    /// A folder, which need not exist yet. Links in its path are resolved once, here.
    pub fn folder(world: &dyn World, label: &str) -> Result<Self> {
        let folder = world.real_path(&world.absolute(label))?;
        let repository = repository::open(world, &folder)?;
        let prefix = paths::under(repository.worktree()?, &folder)
            .filter(|prefix| prefix.is_empty() || paths::is_contained(prefix));
        let prefix = prefix
            .ok_or_else(|| Code::NoRepository.refuse(format!("{label} is not inside a Git worktree")))?
            .to_owned();
        Ok(Self {
            label: paths::tidy(label),
            repository,
            name: None,
            folder: Some(folder),
            prefix,
            reference: "HEAD".into(),
            behind: None,
            divergence: None,
        })
    }

    /// Finds an existing dialogue. A folder that holds one wins over a name.
    pub fn find(world: &dyn World, label: &str) -> Result<Self> {
        if label.is_empty() {
            return Err(Code::BadRequest.refuse("a dialogue's name or folder is required"));
        }
        if folder_holds_dialogue(world, label) {
            return Self::folder(world, label);
        }
        match repository::current(world).and_then(|repository| Self::find_named(world, repository, label)) {
            Err(_) if [layout::DEFINITION, layout::STATE].iter().any(|file| folder_holds(world, label, file)) => {
                Self::folder(world, label)
            }
            found => found,
        }
    }

    pub fn find_named(world: &dyn World, repository: Repository, label: &str) -> Result<Self> {
        let name = label.strip_prefix(BRANCH_PREFIX).unwrap_or(label);
        let all = branches(world, &repository)?;
        let Some(Lineage { first, furthest, divergence }) = Lineage::of(world, &repository, &all, name)? else {
            return Err(not_found(name, all.iter().map(|(known, _)| known.as_str())));
        };
        match &first.worktree {
            // Its files are checked out, and moving the branch under them would leave them stale.
            Some(worktree) if world.exists(worktree)? => {
                let divergence =
                    divergence.or_else(|| (furthest != first).then(|| lineage::behind(name, worktree, furthest)));
                Ok(Self { label: name.into(), name: Some(name.into()), divergence, ..Self::folder(world, worktree)? })
            }
            _ => {
                let behind = (furthest != first && first.name.starts_with(LOCAL)).then(|| first.commit.clone());
                Ok(Self { reference: furthest.name.clone(), behind, divergence, ..Self::named(repository, name) })
            }
        }
    }

    /// Whether it was read from an exported file, and so has no repository around it.
    pub fn is_record_file(&self) -> bool {
        self.name.is_none() && self.folder.is_none()
    }

    pub fn is_on_users_branch(&self) -> bool {
        self.name.is_none()
    }

    pub fn git(&self) -> &str {
        self.repository.home()
    }

    /// What relative paths in a seat's settings start from.
    pub fn base(&self) -> &str {
        self.folder.as_deref().unwrap_or(self.git())
    }

    pub fn site(&self) -> Site {
        Site { repository: self.git().into(), folder: self.folder.clone() }
    }

    /// A ledger file's path in the repository.
    pub fn path(&self, file: &str) -> String {
        if self.prefix.is_empty() { file.into() } else { format!("{}/{file}", self.prefix) }
    }

    pub fn tip(&self, world: &dyn World) -> Result<Option<String>> {
        world.commit_id(self.git(), &self.reference)
    }

    /// The ref that a commit moves. For a dialogue read from a remote's branch, it is absent or behind.
    pub fn target(&self) -> String {
        match (&self.name, &self.folder) {
            (Some(name), None) if !self.is_out_of_sight() => format!("{LOCAL}{name}"),
            _ => self.reference.clone(),
        }
    }

    pub fn branch(&self) -> Option<String> {
        self.name.as_ref().map(|name| format!("{BRANCH_PREFIX}{name}"))
    }

    /// A file of this machine's own notes on the dialogue, inside Git's directory.
    pub fn local(&self, file: &str) -> String {
        match (&self.name, &self.folder) {
            (Some(name), None) if self.is_out_of_sight() => {
                format!("{}/onrecord/trial/running/{name}/{file}", self.repository.common)
            }
            (Some(name), None) => format!("{}/onrecord/names/{name}/{file}", self.repository.common),
            _ => format!(
                "{}/onrecord/folders/{}/{file}",
                self.repository.directory,
                digest::sha256(&self.prefix).split_at(16).0
            ),
        }
    }

    /// `onrecord VERB D`, ready to paste.
    pub fn command(&self, verb: &str) -> String {
        format!("onrecord {verb} {}", text::shell_word(&self.label))
    }

    pub fn resume_command(&self) -> String {
        format!("{} --launch --all", self.command("run"))
    }
}

fn not_found<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> Refusal {
    let refusal = Code::DialogueNotFound.refuse(format!("there is no dialogue called {name:?} here"));
    let refusal = match text::nearest(name, known) {
        Some(meant) => refusal.hint(format!("Did you mean {meant}?")),
        None => refusal.hint("To see those that are here: onrecord list"),
    };
    if check_name(name).is_err() {
        return refusal;
    }
    refusal.and_hint(format_args!("If it was pushed from another clone: git fetch origin {LOCAL}{name}:{LOCAL}{name}"))
}
