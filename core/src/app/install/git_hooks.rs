//! `setup pre-push` and `setup pre-receive`: Git hooks that review what is pushed, and that gate what is received.

use crate::api::{InstallRequest, Installation, SettingChange};
use crate::base::refusal::{Code, Doing, Result};
use crate::base::{limits, paths, repository, text};
use crate::world::{Repository, World, WriteMode};

pub struct Hook {
    pub name: &'static str,
    script: &'static str,
    purpose: &'static str,
}

pub const HOOKS: [Hook; 2] = [
    Hook { name: "pre-push", script: include_str!("pre_push.sh"), purpose: "reviews each pushed branch" },
    Hook {
        name: "pre-receive",
        script: include_str!("pre_receive.sh"),
        purpose: "takes only approved changes on protected branches",
    },
];
const MARK: &str = "# Written by onrecord setup ";

pub fn install(world: &dyn World, hook: &Hook, request: &InstallRequest) -> Result<Installation> {
    if !request.with.is_empty() || request.plan_hook.is_some() {
        return Err(Code::BadRequest.refuse("the hook takes its seats from onrecord.toml, and has no other setting"));
    }
    let repository = repository::current(world)?;
    let git = repository.home();
    let moved = world.config(git, &["core.hooksPath".into()]).doing("read Git's settings")?.pop().flatten();
    if let Some(folder) = moved.as_ref().filter(|folder| !request.remove && !is_own(&repository, folder)) {
        let message = format!("core.hooksPath is {folder}, where a hook would also run for other repositories");
        let own = text::shell_word(&paths::join(&repository.common, "hooks"));
        return Err(Code::BadRequest
            .refuse(message)
            .hint(format!("To give this one hooks of its own, in place of those: git config core.hooksPath {own}")));
    }
    let folder = moved.map_or_else(|| paths::join(&repository.common, "hooks"), |folder| paths::join(git, &folder));
    // Gitea and GitLab own the hook itself, and run each file of this folder.
    let shared = paths::join(&folder, &format!("{}.d", hook.name));
    let path = if world.exists(&shared)? { paths::join(&shared, "onrecord") } else { paths::join(&folder, hook.name) };
    let present = world.read_if_present(&path, limits::MIB)?.map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    if present.as_ref().is_some_and(|text| !text.contains(MARK)) {
        let refusal = Code::AlreadyExists.refuse(format!("{path} is another program's hook, and was left as it is"));
        return Err(
            refusal.hint(format!("Have it run each file of {shared}, make that folder, and repeat this command."))
        );
    }
    // A Git client with a window of its own may have a shorter PATH.
    let executable = world.describe().executable.into_iter().next().unwrap_or_default();
    let own_folder = paths::split(&executable).map_or("/usr/local/bin", |(folder, _)| folder);
    let wanted = (!request.remove).then(|| hook.script.replace("FOLDER", &text::shell_word(own_folder)));
    let mut changes = Vec::new();
    if present != wanted {
        let change =
            if request.remove { "delete the hook".into() } else { format!("write a hook that {}", hook.purpose) };
        changes.push(SettingChange { agent: "git".into(), path: path.clone(), change });
    }
    if !request.dry_run && present != wanted {
        world.delete(&path)?;
        wanted.iter().try_for_each(|script| world.put(&path, script.as_bytes(), WriteMode::Program))?;
    }
    Ok(Installation { dry_run: request.dry_run, changes })
}

/// Git takes a leading `~` for a home, and `%(prefix)` for its own installation.
fn is_own(repository: &Repository, folder: &str) -> bool {
    let absolute = paths::normalize(&paths::join(repository.home(), folder));
    let is_inside = [repository.home(), &repository.common].iter().any(|own| paths::under(own, &absolute).is_some());
    is_inside && !folder.starts_with(['~', '%'])
}
