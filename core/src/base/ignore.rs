//! Git's ignore rules, for where Git cannot be asked.

use std::cell::RefCell;
use std::collections::BTreeSet;

use super::refusal::{Doing, Result};
use super::{limits, paths};
use crate::world::{Repository, World};
use gix_ignore::glob::pattern::Case;
use gix_ignore::glob::{Pattern, wildmatch};

pub const FILE: &str = ".gitignore";
/// Files that hold secrets by custom, whether or not a rule names them.
pub const CUSTOMARY: &[u8] = b".env\n.env.local\n.env.*.local";

/// Of two that match, the later one counts.
#[derive(Default)]
pub struct Rules(Vec<Rule>);

impl Rules {
    /// Adds those of a file that holds for `folder`.
    pub fn add(&mut self, folder: &str, file: &[u8]) {
        for (pattern, ..) in gix_ignore::parse(file, false) {
            self.0.push(Rule { folder: folder.into(), pattern });
        }
    }

    /// Adds the user's and the repository's rules that no working tree holds. `top` stands for the repository's root.
    pub fn add_personal(&mut self, world: &dyn World, repository: Option<&Repository>, top: &str) {
        let home = world.variable("HOME").unwrap_or_default();
        let configuration = world.variable("XDG_CONFIG_HOME").unwrap_or_else(|| format!("{home}/.config"));
        // The second is where most people point `core.excludesFile`.
        let global = [format!("{configuration}/git/ignore"), format!("{home}/.gitignore_global")];
        for file in global.into_iter().chain(repository.map(|repository| format!("{}/info/exclude", repository.common)))
        {
            self.add(top, &world.read(&file, limits::MIB, true).unwrap_or_default());
        }
    }

    /// Drops those of a folder that a walk has left.
    pub fn forget(&mut self, folder: &str) {
        self.0.retain(|rule| rule.folder != folder);
    }

    /// Whether they ignore this very path, whatever they say of its folders.
    pub fn name(&self, path: &str, is_folder: bool) -> bool {
        self.0.iter().rev().find(|rule| rule.matches(path, is_folder)).is_some_and(|rule| !rule.pattern.is_negative())
    }

    /// Whether they ignore a file, or a folder that it lies in.
    pub fn cover(&self, file: &str) -> bool {
        paths::folders(file).any(|folder| self.name(folder, true)) || self.name(file, false)
    }
}

/// What Git ignores in a working tree, by its rules alone. A tracked file is not ignored, whatever they say.
pub struct Ignored<'w> {
    world: &'w dyn World,
    root: &'w str,
    rules: RefCell<Rules>,
    /// The folders whose own rules have been read.
    read: RefCell<BTreeSet<String>>,
}

impl<'w> Ignored<'w> {
    pub fn of(world: &'w dyn World, repository: &'w Repository) -> Result<Self> {
        let root = repository.home();
        let mut rules = Rules::default();
        rules.add("", CUSTOMARY);
        for file in world.config(root, &["core.excludesFile".into()]).doing("read Git's settings")?.iter().flatten() {
            rules.add("", &world.read(&paths::join(root, file), limits::MIB, true).unwrap_or_default());
        }
        rules.add_personal(world, Some(repository), "");
        Ok(Self { world, root, rules: rules.into(), read: RefCell::default() })
    }

    pub fn covers(&self, file: &str) -> bool {
        let mut rules = self.rules.borrow_mut();
        for folder in [""].into_iter().chain(paths::folders(file)) {
            if self.read.borrow_mut().insert(folder.into()) {
                let path = paths::join(&paths::join(self.root, folder), FILE);
                rules.add(folder, &self.world.read(&path, limits::MIB, false).unwrap_or_default());
            }
        }
        rules.cover(file)
    }
}

struct Rule {
    folder: String,
    pattern: Pattern,
}

impl Rule {
    fn matches(&self, path: &str, is_folder: bool) -> bool {
        let Some(path) = paths::under(&self.folder, path).filter(|rest| !rest.is_empty()) else { return false };
        let name_start = path.rfind('/').map(|slash| slash + 1);
        let mode = wildmatch::Mode::NO_MATCH_SLASH_LITERAL;
        self.pattern.matches_repo_relative_path(path.into(), name_start, Some(is_folder), Case::Sensitive, mode)
    }
}

#[cfg(test)]
mod tests {
    use super::Rules;

    fn rules(folder: &str, file: &str) -> Rules {
        let mut rules = Rules::default();
        rules.add(folder, file.as_bytes());
        rules
    }

    #[test]
    fn rules_match_as_gits_do() {
        let cases = [
            ("*.py[co]", "a/b.pyc", "a/b.py"),
            ("/target", "target", "a/target"),
            ("docs/*.html", "docs/a.html", "docs/b/a.html"),
            ("a/**/z", "a/b/c/z", "b/z"),
            ("logs/**", "logs/a", "logs"),
            (r"\#[!0-9]?", "#ab", "#1b"),
        ];
        for (pattern, hidden, shown) in cases {
            let rule = rules("", &format!("\u{feff}{pattern}\r\n"));
            assert_eq!([hidden, shown].map(|path| rule.name(path, false)), [true, false], "{pattern}");
        }
        let rule = rules("web", "dist/");
        assert!(rule.name("web/a/dist", true) && !rule.name("web/dist", false) && !rule.name("dist", true));
    }
}
