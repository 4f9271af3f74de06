//! The paths that no seat has to see, by `unreviewed` under `[verify]`.

use crate::base::{ignore, paths};

/// What sets the rules of a merge or of a review, or is run by a forge. No pattern covers these.
const NEVER: &str = "onrecord.toml\n.github/\n.gitea/\n.forgejo/\n.gitlab/\n.gitlab-ci.yml\n.circleci/\n.woodpecker*\n\
    action.y*ml\ncodeowners\n.gitattributes\n.gitmodules\nagents.md\nclaude.md\ngemini.md\nreview.md\n";

#[derive(Default)]
pub struct Unreviewed {
    spared: ignore::Rules,
    never: ignore::Rules,
    /// The files of keys, in lower case.
    keys: Vec<String>,
}

impl Unreviewed {
    pub fn of(patterns: &[String], keys: [&Option<String>; 2]) -> Self {
        let keys = keys.into_iter().flatten().map(|path| paths::normalize(path).to_lowercase()).collect();
        let mut unreviewed = Self { keys, ..Self::default() };
        unreviewed.never.add("", NEVER.as_bytes());
        for pattern in patterns {
            unreviewed.spared.add("", pattern.trim().trim_start_matches("./").as_bytes());
        }
        unreviewed
    }

    pub fn guard_keys(&mut self, path: &str) {
        self.keys.push(path.to_lowercase());
    }

    pub fn covers(&self, path: &str) -> bool {
        let lower = path.to_lowercase();
        let holds_keys = self.keys.iter().any(|keys| paths::under(&lower, keys).is_some());
        self.spared.cover(path) && !self.never.cover(&lower) && !holds_keys
    }
}
