//! Finds a workspace, and the per-user folder that belongs to it.

use crate::base::refusal::{Code, Result};
use crate::base::{digest, paths};
use crate::world::{FileKind, World};

pub const FOLDER: &str = ".mad-agent-mesh";
const CONFIG: &str = ".mad-agent-mesh/mams_channels.json";

pub struct Workspace<'w> {
    pub world: &'w dyn World,
    pub root: String,
    /// Holds the state of all this user's workspaces.
    pub all_states: String,
    pub state: String,
    pub store: String,
}

/// A name that is safe in a path, and differs wherever the names do.
pub fn file_name(name: &str) -> String {
    let clean = |c: char| if c.is_ascii_alphanumeric() || "_-".contains(c) { c } else { '-' };
    let cleaned = String::from_iter(name.chars().take(60).map(clean));
    if cleaned == name { cleaned } else { format!("{cleaned}-{}", short_digest(name)) }
}

fn short_digest(text: &str) -> String {
    digest::sha256(text).chars().take(16).collect()
}

impl<'w> Workspace<'w> {
    pub fn find(world: &'w dyn World, given: Option<&str>) -> Result<Self> {
        let start = world.real_path(&world.absolute(given.unwrap_or(".")))?;
        if world.kind_of(&start)? != Some(FileKind::Directory) {
            return Err(Code::NoWorkspace.refuse(format!("{start} is not a directory")));
        }
        let variables = world.variables();
        let folder = |name: &str| {
            let found = variables.iter().find(|(key, value)| key == name && value.starts_with('/'));
            found.map(|(_, path)| world.real_path(path)).transpose()
        };
        let home = folder("HOME")?;
        let ancestors = || {
            let all = std::iter::successors(Some(&*start), |path| Some(paths::split(path)?.0));
            all.filter(|path| Some(*path) != home.as_deref())
        };
        let has = |folder: &str, name: &str| world.exists(&paths::join(folder, name)).unwrap_or(false);
        let states = folder("XDG_STATE_HOME")?.or_else(|| Some(paths::join(home.as_ref()?, ".local/state")));
        let all_states = states.map(|states| world.real_path(&paths::join(&states, "onrecord/mesh"))).transpose()?;
        let state_of = |root: &str| {
            format!(
                "{}/{}-{}",
                all_states.as_deref().unwrap_or_default(),
                file_name(paths::name(root)),
                short_digest(root)
            )
        };
        let has_executed = |root: &&str| has(&state_of(root), "locks/execution");
        let named = given.and(ancestors().next()).filter(|first| *first == start);
        let Some(root) =
            ancestors().find(|folder| has(folder, CONFIG)).or(named).or_else(|| ancestors().find(has_executed))
        else {
            let refusal = Code::NoWorkspace
                .refuse(format!("there is no {CONFIG} in {start} or above it; a home directory never counts"));
            let candidates = ancestors().filter(|folder| has(folder, FOLDER)).take(5);
            let refusal =
                candidates.fold(refusal, |refusal, folder| refusal.and_hint(format_args!("{folder} has a {FOLDER}/.")));
            return Err(refusal.and_hint("Name the workspace's root with: --cwd DIR"));
        };
        let all_states =
            all_states.clone().ok_or_else(|| Code::NoWorkspace.refuse("neither HOME nor XDG_STATE_HOME is set"))?;
        let state = state_of(root);
        let mut outer = ancestors().filter(|outer| *outer != root && paths::under(outer, root).is_some());
        if let Some(outer) = outer.find(has_executed).filter(|_| named != Some(root) && !has(&state, "log.sqlite3")) {
            let refusal = Code::NoWorkspace
                .refuse(format!("{root} has a {CONFIG}, which an executor in {outer} could have written"));
            return Err(refusal.hint("If it is yours, name its root once with --cwd. If not, delete it."));
        }
        Ok(Self { world, root: root.into(), store: paths::join(&state, "log.sqlite3"), all_states, state })
    }

    /// A path in the workspace's own folder. An executor could have made that a link to anywhere.
    pub fn own(&self, name: &str) -> Result<String> {
        let path = format!("{}/{FOLDER}/{name}", self.root);
        let folder = self.world.real_path(paths::split(&path).map_or("/", |(folder, _)| folder))?;
        match paths::under(&self.root, &folder) {
            Some(_) => Ok(paths::tidy(&path)),
            None => Err(Code::InvalidConfig.refuse(format!("{path} is behind a link that leaves the workspace"))),
        }
    }

    pub fn config_path(&self) -> Result<String> {
        self.own("mams_channels.json")
    }

    /// Held during a channel's turn.
    pub fn channel_lock(&self, name: &str) -> String {
        format!("{}/locks/{}", self.state, short_digest(name))
    }

    /// Held while any channel may write.
    pub fn execution_lock(&self) -> String {
        format!("{}/locks/execution", self.state)
    }

    /// Where a channel's runner starts, if it must not start in the workspace. Its sessions are tied to the path.
    pub fn room(&self, name: &str) -> String {
        format!("{}-rooms/{}-{}", self.all_states, file_name(name), short_digest(&format!("{}/{name}", self.root)))
    }
}
