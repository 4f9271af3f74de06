//! The content of a folder and one digest for it, less what its `.gitignore` files name.
//!
//! Git is not asked: the workspace need not be a repository, and `git status` runs filters that an executor could set.

use std::collections::BTreeMap;

use sha2::{Digest, Sha256};

use super::workspace::FOLDER;
use crate::base::refusal::{Doing, Result};
use crate::base::{digest, limits, paths};
use crate::world::{FaultKind, FileKind, World};

/// A larger file counts by its size.
const LARGEST_FILE: u64 = 256 * limits::MIB;

/// What stands for each file's content, by its path. A regular file's starts with its digest.
pub type Files = BTreeMap<String, String>;
/// Is given each regular file's digest and content.
type Keeper<'k> = &'k mut dyn FnMut(&str, &[u8]) -> Result<()>;

pub fn digest(world: &dyn World, path: &str) -> Result<String> {
    read(world, path, &mut |_, _| Ok(())).map(|(digest, _)| digest)
}

pub fn read(world: &dyn World, path: &str, keep: Keeper<'_>) -> Result<(String, Files)> {
    let mut walk = Walk { world, hasher: Sha256::new(), rules: Vec::new(), files: Files::new(), keep };
    walk.visit(path, "")?;
    Ok((digest::hex(&walk.hasher.finalize()), walk.files))
}

struct Walk<'w> {
    world: &'w dyn World,
    hasher: Sha256,
    rules: Vec<Rule>,
    files: Files,
    keep: Keeper<'w>,
}

impl Walk<'_> {
    fn visit(&mut self, path: &str, relative: &str) -> Result<()> {
        let Some(info) = self.world.inspect(path).doing(format_args!("inspect {path}"))? else {
            // Its name is not UTF-8, so that name is all that can be seen of it.
            self.hasher.update(format!("{relative}\0\0"));
            return Ok(());
        };
        let is_folder = info.kind == FileKind::Directory;
        let rule = self.rules.iter().rev().find(|rule| rule.matches(relative, is_folder));
        // Rules that hid their own file could be changed unseen.
        if rule.is_some_and(|rule| !rule.is_exception) && paths::name(relative) != ".gitignore" {
            return Ok(());
        }
        let content = match info.kind {
            FileKind::Directory => return self.descend(path, relative),
            FileKind::Link => format!("link {}", self.world.resolve(path).unwrap_or_default()),
            _ => match self.world.read(path, LARGEST_FILE, false) {
                Ok(bytes) => {
                    let sha256 = digest::sha256(&bytes);
                    (self.keep)(&sha256, &bytes)?;
                    format!("{sha256} {}", info.executable)
                }
                Err(fault) if fault.kind == FaultKind::NotFound => return Ok(()),
                Err(_) => format!("unread {}", info.size),
            },
        };
        self.hasher.update(format!("{relative}\0{content}\0"));
        self.files.insert(relative.into(), content);
        Ok(())
    }

    fn descend(&mut self, path: &str, relative: &str) -> Result<()> {
        let (names, inherited) = (self.world.entries(path).unwrap_or_default(), self.rules.len());
        if names.iter().any(|name| name == ".gitignore") {
            let bytes = self.world.read(&paths::join(path, ".gitignore"), limits::MIB, false).unwrap_or_default();
            let text = String::from_utf8_lossy(&bytes);
            self.rules
                .extend(text.trim_start_matches('\u{feff}').lines().filter_map(|line| Rule::read(relative, line)));
        }
        for name in names.iter().filter(|name| *name != ".git" && (relative != FOLDER || *name == "refs")) {
            self.visit(&paths::join(path, name), &paths::join(relative, name))?;
        }
        self.rules.truncate(inherited);
        Ok(())
    }
}

struct Rule {
    folder: String,
    /// One pattern for each component of a path.
    parts: Vec<Vec<char>>,
    is_exception: bool,
    only_folders: bool,
}

impl Rule {
    fn read(folder: &str, line: &str) -> Option<Self> {
        let line = Some(line.trim_end()).filter(|line| !line.is_empty() && !line.starts_with('#'))?;
        let pattern = line.strip_prefix('!').unwrap_or(line).trim_end_matches('/');
        let pattern =
            if pattern.contains('/') { pattern.trim_start_matches('/').into() } else { format!("**/{pattern}") };
        let pattern = pattern.strip_suffix("/**").map_or(pattern.clone(), |folder| format!("{folder}/*/**"));
        let parts = pattern.split('/').map(|part| part.chars().collect()).collect();
        Some(Self {
            folder: folder.into(),
            parts,
            is_exception: line.starts_with('!'),
            only_folders: line.ends_with('/'),
        })
    }

    fn matches(&self, path: &str, is_folder: bool) -> bool {
        let Some(path) = paths::under(&self.folder, path).filter(|_| is_folder || !self.only_folders) else {
            return false;
        };
        let names = Vec::from_iter(path.split('/').map(|name| Vec::from_iter(name.chars())));
        let component =
            |parts: &[Vec<char>], name: &Vec<char>| glob(parts.first()?, name, |c| *c == '*', character).then_some(1);
        glob(&self.parts, &names, |part| *part == ['*', '*'], component)
    }
}

/// How much of a pattern one character uses up, if it fits.
fn character(pattern: &[char], c: &char) -> Option<usize> {
    match pattern {
        ['\\', literal, ..] => (literal == c).then_some(2),
        ['[', rest @ ..] => {
            let end = rest.iter().skip(1).position(|each| *each == ']')? + 1;
            let set = rest.get(..end)?;
            let (is_negated, set) =
                set.strip_prefix(&['!']).or(set.strip_prefix(&['^'])).map_or((false, set), |set| (true, set));
            let in_range = set.windows(3).any(|range| matches!(range, [low, '-', high] if (low..=high).contains(&c)));
            ((in_range || (*c != '-' && set.contains(c))) != is_negated).then_some(end + 2)
        }
        [first, ..] => (first == c || *first == '?').then_some(1),
        [] => None,
    }
}

/// Only the last star is ever tried again, so no pattern takes more than quadratic time.
fn glob<T>(
    mut pattern: &[T],
    mut items: &[T],
    is_star: impl Fn(&T) -> bool,
    step: impl Fn(&[T], &T) -> Option<usize>,
) -> bool {
    let mut retry = None;
    while let Some((item, later)) = items.split_first() {
        if let Some((_, rest)) = pattern.split_first().filter(|(first, _)| is_star(first)) {
            (pattern, retry) = (rest, Some((rest, items)));
        } else if let Some(rest) = step(pattern, item).and_then(|used| pattern.get(used..)) {
            (pattern, items) = (rest, later);
        } else if let Some((rest, [_, from @ ..])) = retry {
            (pattern, items, retry) = (rest, from, Some((rest, from)));
        } else {
            return false;
        }
    }
    pattern.iter().all(is_star)
}

#[cfg(test)]
mod tests {
    use super::Rule;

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
            let rule = Rule::read("", pattern).unwrap();
            assert_eq!([hidden, shown].map(|path| rule.matches(path, false)), [true, false], "{pattern}");
        }
        let rule = Rule::read("web", "dist/").unwrap();
        assert!(rule.matches("web/a/dist", true) && !rule.matches("web/dist", false) && !rule.matches("dist", true));
    }
}
