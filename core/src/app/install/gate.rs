//! `setup gate`: the policy, the signers and, on GitHub, the workflow that a merge can depend on. It overwrites nothing.

use crate::api::{ForgeKind, InstallRequest, Installation, SettingChange};
use crate::base::refusal::{Code, Doing, Result};
use crate::base::{limits, paths, repository, text};
use crate::dialogue::steps::signer::{GITS_KEY, Signer};
use crate::review::defaults::{self, Defaults};
use crate::review::post::client::Remote;
use crate::world::{World, WriteMode};

pub const NAME: &str = "gate";
const SIGNERS: &str = "allowed_signers";
const WORKFLOW: (&str, &str) = (".github/workflows/onrecord-verify.yml", include_str!("github-verify.yml"));
const ON_GITHUB: &str = "write the workflow. Set the variable ONRECORD_RELEASE to a release's address. Then add rules that require \
    the status \"onrecord/verify into BRANCH\" from GitHub Actions, require a code owner's review of .github/, and forbid \
    forcing and deleting onrecord/*";
const ELSEWHERE: &str = "set the policy. On the server, run onrecord setup pre-receive in the bare repository";

pub fn install(world: &dyn World, request: &InstallRequest) -> Result<Installation> {
    if request.remove || !request.with.is_empty() || request.plan_hook.is_some() {
        return Err(Code::BadRequest.refuse("the gate is files of the project's, to be edited or removed by hand"));
    }
    let repository = repository::current(world)?;
    let root = repository.worktree()?;
    let read = |path: &str| world.read_if_present(&paths::join(root, path), limits::MIB);
    let is_github =
        Remote::of(world, root, "origin").is_ok_and(|remote| remote.known_kind() == Some(ForgeKind::Github));
    let mut files = Vec::new();
    let named = Defaults::of_project(world, &repository, None)?.verify.allowed_signers;
    if named.is_none() {
        let present = String::from_utf8_lossy(&read(defaults::FILE)?.unwrap_or_default()).into_owned();
        let unreadable = |error: toml_edit::TomlError| {
            Code::InvalidSettings.refuse(format!("cannot read {}: {error}", defaults::FILE))
        };
        let mut settings = present.parse::<toml_edit::DocumentMut>().map_err(unreadable)?;
        if let Some(policy) = settings.entry("verify").or_insert_with(toml_edit::table).as_table_like_mut() {
            policy.insert("allowed_signers", toml_edit::value(SIGNERS));
        }
        files.push((
            defaults::FILE.to_owned(),
            settings.to_string(),
            if is_github { "set the policy" } else { ELSEWHERE },
        ));
    }
    let signers = named.filter(|path| paths::is_contained(path)).unwrap_or_else(|| SIGNERS.into());
    if read(&signers)?.is_none() {
        let key = Signer::of(world, root, GITS_KEY)?.public_key(world)?;
        let address = world.config(root, &["user.email".into()]).doing("read Git's settings")?.pop().flatten();
        let address = address.ok_or_else(|| Code::CannotSign.refuse("Git has no user.email to name your key by"))?;
        files.push((
            signers,
            format!("{} {key}\n", text::one_line(&address).replace(' ', "")),
            "allow your key. Add a line for each other person",
        ));
    }
    if is_github && read(WORKFLOW.0)?.is_none() {
        files.push((WORKFLOW.0.into(), WORKFLOW.1.into(), ON_GITHUB));
    }
    let mut changes = Vec::new();
    for (path, content, change) in files {
        if !request.dry_run {
            world.put(&paths::join(root, &path), content.as_bytes(), WriteMode::Replace)?;
        }
        changes.push(SettingChange { agent: NAME.into(), path, change: change.into() });
    }
    Ok(Installation { dry_run: request.dry_run, changes })
}
