//! Git's ignore rules, for where Git cannot be asked.

use super::{limits, paths};
use crate::world::{Repository, World};

pub const FILE: &str = ".gitignore";
/// Files that hold secrets by custom, whether or not a rule names them.
pub const CUSTOMARY: &[u8] = b".env\n.env.local\n.env.*.local";

/// Of two that match, the later one counts.
#[derive(Default)]
pub struct Rules(Vec<Rule>);

impl Rules {
    /// Adds those of a file that holds for `folder`.
    pub fn add(&mut self, folder: &str, file: &[u8]) {
        let text = String::from_utf8_lossy(file);
        self.0.extend(text.trim_start_matches('\u{feff}').lines().filter_map(|line| Rule::read(folder, line)));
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
        self.0.iter().rev().find(|rule| rule.matches(path, is_folder)).is_some_and(|rule| !rule.is_exception)
    }

    /// Whether they ignore a file, or a folder that it lies in.
    pub fn cover(&self, file: &str) -> bool {
        paths::folders(file).any(|folder| self.name(folder, true)) || self.name(file, false)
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
        let Some(path) =
            paths::under(&self.folder, path).filter(|rest| !rest.is_empty() && (is_folder || !self.only_folders))
        else {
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
            pattern = rest;
            retry = Some((rest, items));
        } else if let Some(rest) = step(pattern, item).and_then(|used| pattern.get(used..)) {
            pattern = rest;
            items = later;
        } else if let Some((rest, [_, from @ ..])) = retry {
            pattern = rest;
            items = from;
            retry = Some((rest, from));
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
