//! Whether the model that answered is the one that was asked for.

mod name;

use self::name::{Likeness, Name};
use crate::api::ModelBasis;
use crate::base::refusal::{Code, Refusal, Result};

/// What a runtime's records say about the model.
pub struct Observed {
    /// The name that the CLI says it asked for.
    pub requested: Option<String>,
    /// Each name that the records give for the main turn, the final answer's last.
    pub answered: Vec<String>,
    pub basis: ModelBasis,
    /// The record that the names came from.
    pub source: &'static str,
}

impl Observed {
    /// The server's names if the records hold any, else only the request.
    pub fn served(requested: Option<String>, answered: Vec<String>, source: &'static str) -> Self {
        if answered.is_empty() {
            Self { requested, answered, basis: ModelBasis::Requested, source: "request" }
        } else {
            Self { requested, answered, basis: ModelBasis::Served, source }
        }
    }
}

/// What a seat was promised.
pub struct Expectation<'a> {
    pub pinned: Option<&'a str>,
    pub aliases: &'a [String],
    pub is_alias: fn(&str) -> bool,
    /// MADP's rule: nothing but the very same name will do.
    pub exact: bool,
}

impl Expectation<'_> {
    /// The name to hold the turn to; `None` leaves the turn unpinned.
    pub fn expected<'a>(&'a self, requested: Option<&'a str>) -> Option<&'a str> {
        [self.pinned, requested].into_iter().flatten().find(|name| !(self.is_alias)(name))
    }

    /// Refuses unless every name is the expected model's.
    pub fn check<'a>(&self, requested: Option<&str>, names: impl IntoIterator<Item = &'a str>) -> Result<()> {
        let Some(expected) = self.expected(requested) else { return Ok(()) };
        let other = names.into_iter().find(|name| !self.accepts(expected, name));
        other.map_or(Ok(()), |other| Err(mismatch("model", expected, other)))
    }

    /// The names that do not match, and yet could be the expected model's. Refuses one that could not.
    pub fn doubtful<'a>(
        &self,
        requested: Option<&str>,
        names: impl IntoIterator<Item = &'a str>,
    ) -> Result<Vec<String>> {
        let Some(expected) = self.expected(requested) else { return Ok(Vec::new()) };
        let others =
            std::collections::BTreeSet::from_iter(names.into_iter().filter(|name| !self.accepts(expected, name)));
        // A CLI may map the name that it chose itself to any other.
        let is_ruled_out = |name: &&&str| {
            self.pinned == Some(expected) && Name::read(expected).likeness(&Name::read(name)) == Likeness::Different
        };
        match others.iter().find(is_ruled_out) {
            Some(other) => Err(mismatch("model", expected, other)),
            None => Ok(others.into_iter().map(String::from).collect()),
        }
    }

    fn accepts(&self, expected: &str, seen: &str) -> bool {
        let is_spelling =
            |name: &str| is_same(name, seen) || Name::read(name).likeness(&Name::read(seen)) == Likeness::Same;
        if self.exact {
            seen == expected
        } else {
            is_spelling(expected) || self.aliases.iter().any(|alias| is_spelling(alias))
        }
    }
}

pub fn mismatch(field: &str, expected: &str, observed: &str) -> Refusal {
    let message = format!("expected {field} {expected}, but {observed} answered");
    Code::ModelMismatch.refuse(message).values(field, expected, observed)
}

/// Whether `seen` is `expected` or a dated snapshot of it. Records rest on this, so no later rule refuses what it takes.
fn is_same(expected: &str, seen: &str) -> bool {
    let mut expected = without_options(expected);
    let mut seen = without_options(seen);
    if expected.contains('/') != seen.contains('/') {
        (expected, seen) = (without_vendor(expected), without_vendor(seen));
    }
    seen == expected || without_date(seen) == Some(expected.strip_suffix("-latest").unwrap_or(expected))
}

/// Whether two seats had one model, by whichever providers' spellings.
pub fn is_one_model(one: &str, other: &str) -> bool {
    Name::read(one).family() == Name::read(other).family()
}

/// A name without its vendor or its date.
pub fn family(name: &str) -> String {
    let name = without_vendor(without_options(name));
    without_date(name).unwrap_or(name).to_lowercase()
}

/// Drops a suffix such as `[1m]`, which selects a context size and is never sent.
pub fn without_options(name: &str) -> &str {
    name.strip_suffix(']').and_then(|open| open.rsplit_once('[')).map_or(name, |(base, _)| base)
}

fn without_vendor(name: &str) -> &str {
    name.rsplit('/').next().unwrap_or(name)
}

fn without_date(name: &str) -> Option<&str> {
    [8, 10].into_iter().find_map(|length| {
        let (base, date) = name.split_at_checked(name.len().checked_sub(length)?)?;
        let is_date = date.starts_with("20") && date.parse::<jiff::civil::Date>().is_ok();
        base.strip_suffix(['-', '@']).filter(|_| is_date)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn accepts(pinned: &str, aliases: &[String], seen: &str) -> bool {
        let expectation = Expectation { pinned: Some(pinned), aliases, is_alias: |_| false, exact: false };
        expectation.check(None, [seen]).is_ok()
    }

    #[test]
    fn snapshots_and_declared_aliases_match() {
        for seen in ["m-5", "m-5-20260115", "m-5-2026-01-15", "m-5@20260115", "vendor/m-5"] {
            assert!(accepts("m-5", &[], seen), "{seen}");
        }
        assert!(accepts("m-5[1m]", &[], "m-5"));
        assert!(accepts("m-5-latest", &[], "m-5-20260115"));
        assert!(accepts("m-5", &["Model Five".into()], "Model Five"));
    }

    #[test]
    fn a_name_that_merely_starts_the_same_does_not() {
        for seen in ["m-50", "m-5-mini", "m-5.1", "m-5-1", "m-5-mini-20260115", "m-5-20261399", "m", ""] {
            assert!(!accepts("m-5", &[], seen), "{seen}");
        }
        assert!(!accepts("m-5-20260115", &[], "m-5-20260301"));
        assert!(!accepts("a/m-5", &[], "b/m-5"));
    }
}
