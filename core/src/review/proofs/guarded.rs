//! The paths at which a model's file would run by itself or set policy, and so is written only if a person names it.

use wildmatch::WildMatch;

use crate::base::ignore::Ignored;
use crate::base::refusal::{Doing, Result};
use crate::base::{limits, paths};
use crate::review::defaults::{self, Defaults};
use crate::world::{Repository, World};

/// Tools act on these unasked, as they do on names that start with a dot. In lower case.
const NAMES: &[&str] = &[
    "*.code-workspace",
    "*.config.*js",
    "*.config.*ts",
    "*.pth",
    "*.sublime-project",
    "allowed_signers",
    "appveyor.y*ml",
    "azure-pipelines.y*ml",
    "bitbucket-pipelines.y*ml",
    "build.rs",
    "cloudbuild.y*ml",
    "codeowners",
    "conftest.py",
    "directory.build.*",
    "jenkinsfile",
    "lefthook*",
    "mise.*toml",
    defaults::FILE,
    "package.json",
    "pyproject.toml",
    "renovate.json*",
    "review.md",
    "rust-toolchain*",
    "setup.py",
    "sitecustomize.py",
    "usercustomize.py",
];
/// At the root. What these name is run by them.
const STARTERS: [&str; 5] =
    [".envrc", ".pre-commit-config.yaml", ".vscode/tasks.json", "lefthook.yaml", "lefthook.yml"];
/// Git's settings that name a file or a folder which it obeys.
const GIT_SETTINGS: [&str; 5] =
    ["core.fsmonitor", "core.hooksPath", "gpg.ssh.allowedSignersFile", "gpg.ssh.revocationFile", "include.path"];

fn is_obeyed_name(name: &str) -> bool {
    let name = name.to_lowercase();
    name.starts_with('.') || NAMES.iter().any(|pattern| WildMatch::new(pattern).matches(&name))
}

pub struct Guarded<'a> {
    world: &'a dyn World,
    root: &'a str,
    /// The files and folders that Git or the project's policy names, from the root and in lower case.
    obeyed: Vec<String>,
    /// The text of each hook, which may start a script of the project's.
    hooks: String,
    ignored: Ignored<'a>,
}

impl<'a> Guarded<'a> {
    pub fn of(world: &'a dyn World, repository: &'a Repository) -> Result<Self> {
        let root = repository.worktree()?;
        let settings = world.config(root, &GIT_SETTINGS.map(String::from)).doing("read Git's settings")?;
        let policy = Defaults::of_project(world, repository, None)?.verify;
        let hooks_path = world.config(root, &["core.hooksPath".into()]).doing("read Git's settings")?;
        let mut named = Vec::new();
        for path in settings.into_iter().chain([policy.allowed_signers, policy.revoked_keys]).flatten() {
            // An included file's path starts from Git's own folder.
            named.extend([paths::join(root, &path), paths::join(&repository.common, &path)]);
        }
        let mut folders = vec![paths::join(&repository.common, "hooks"), paths::join(root, ".husky")];
        folders.extend(hooks_path.iter().flatten().map(|path| paths::join(root, path)));
        let mut starters = Vec::from(STARTERS.map(|name| paths::join(root, name)));
        for folder in &folders {
            let names = world.entries(folder).unwrap_or_default();
            starters
                .extend(names.iter().filter(|name| !name.ends_with(".sample")).map(|name| paths::join(folder, name)));
        }
        let mut hooks = String::new();
        for path in &starters {
            let bytes = world.read(&world.real_path(path).unwrap_or_default(), limits::MIB, false).unwrap_or_default();
            hooks += &String::from_utf8_lossy(&bytes);
            hooks.push('\n');
        }
        named.extend(folders.into_iter().chain(starters));
        // Any of these may be a link to a file with a harmless name.
        let at_root = world.entries(root).unwrap_or_default().into_iter();
        named.extend(at_root.filter(|name| is_obeyed_name(name)).map(|name| paths::join(root, &name)));
        let mut obeyed = Vec::new();
        for path in named {
            // A link may lead to a file that is not there yet.
            let target = world.inspect(&path).ok().flatten().and_then(|info| info.target);
            let path = target.map_or(path.clone(), |target| {
                paths::join(paths::split(&path).map_or("/", |(folder, _)| folder), &target)
            });
            let real = world.real_path(&path).unwrap_or(path);
            obeyed.extend(paths::under(root, &real).filter(|inside| !inside.is_empty()).map(str::to_lowercase));
        }
        Ok(Self { world, root, obeyed, hooks, ignored: Ignored::of(world, repository)? })
    }

    /// Why this path is not written unless it is named.
    pub fn objection(&self, path: &str) -> Result<Option<&'static str>> {
        let lower = path.to_lowercase();
        let mut words = self.hooks.split(|c: char| c.is_whitespace() || "\"'`;()".contains(c));
        let is_obeyed = lower.split('/').any(|part| part.starts_with('.'))
            || is_obeyed_name(paths::name(path))
            || words.any(|word| word == path || word.strip_suffix(path).is_some_and(|head| head.ends_with('/')))
            || self.obeyed.iter().any(|obeyed| paths::under(obeyed, &lower).is_some());
        if is_obeyed {
            return Ok(Some("could run by itself, or set policy"));
        }
        let is_tracked = self.world.object(self.root, &format!("HEAD:{path}"), 0)?.is_some();
        Ok((!is_tracked && self.ignored.covers(path)).then_some("is ignored by Git, so no diff would show it"))
    }
}
