//! Whose signatures count.

use crate::base::refusal::{Code, Doing, Result};
use crate::base::{limits, paths, repository};
use crate::dialogue::rules::signature::Signers;
use crate::review::defaults::{self, Defaults};
use crate::review::subject::change::range::Range;
use crate::review::{choice, trusted};
use crate::world::{Repository, World};

const SIGNERS: &str = "allowed signers file";
const REVOKED: &str = "list of revoked keys";

/// Those of the base's policy, or of the file that was `named` in its place.
pub fn of_base(
    world: &dyn World,
    repository: &Repository,
    range: &Range,
    project: &Defaults,
    named: Option<&str>,
) -> Result<Signers> {
    let in_base = |what, path: &str| trusted::in_base(world, repository, range, what, &paths::normalize(path));
    let mut signers = match (named, &project.verify.allowed_signers) {
        (Some(path), _) => Signers::of_file(path, &trusted::read(world, repository, range, SIGNERS, path)?)?,
        (None, Some(path)) => Signers::of_file(path, &in_base(SIGNERS, path)?)?,
        (None, None) => {
            return Err(Code::InvalidSigners.refuse("nothing says whose signature counts").hint(format!(
                "Add: --allowed-signers FILE\nOr, in the {} of {}, set allowed_signers under [verify].",
                defaults::FILE,
                range.base_name
            )));
        }
    };
    if let Some(path) = &project.verify.revoked_keys {
        signers.revoke(path, &in_base(REVOKED, path)?)?;
    }
    revoke_as_git_does(world, repository, &mut signers)?;
    Ok(signers)
}

/// A file that the user named, for a record that may lie in no repository.
pub fn of_file(world: &dyn World, path: &str) -> Result<Signers> {
    let mut signers = Signers::of_file(path, &world.read_input(SIGNERS, path, limits::MIB, true)?)?;
    if let Ok(repository) = repository::current(world) {
        revoke_as_git_does(world, &repository, &mut signers)?;
    }
    Ok(signers)
}

fn revoke_as_git_does(world: &dyn World, repository: &Repository, signers: &mut Signers) -> Result<()> {
    let git = repository.home();
    let found = world.config(git, &["gpg.ssh.revocationFile".into()]).doing("read Git's configuration")?;
    let Some(path) = found.into_iter().flatten().next().filter(|path| !path.is_empty()) else { return Ok(()) };
    signers.revoke(&path, &world.read_input(REVOKED, &paths::join(git, &path), limits::DEFINITION, true)?)
}

/// The default branch's. A record cannot choose them, whatever base it names. If they cannot be read, nobody is allowed.
pub fn of_default_branch(world: &dyn World, repository: &Repository) -> Signers {
    let read = || {
        let range = Range::at(world, repository, &choice::base(world, repository, None)?)?;
        of_base(world, repository, &range, &Defaults::of_base(world, repository, &range)?, None)
    };
    read().unwrap_or_default()
}

/// The default branch, and the file of signers that its policy names.
pub fn whereabouts(world: &dyn World, repository: &Repository) -> Option<(String, Option<String>)> {
    let branch = choice::base(world, repository, Some("")).ok()?;
    let project = Defaults::of_base(world, repository, &Range::at(world, repository, &branch).ok()?).ok()?;
    Some((branch, project.verify.allowed_signers))
}
