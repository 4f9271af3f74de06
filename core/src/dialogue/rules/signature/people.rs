//! Which keys are different people. Where the allowed signers leave that open, they are one.

use std::collections::BTreeSet;

use wildmatch::WildMatch;

/// Whoever holds some keys.
#[derive(Clone, Default)]
pub struct Person {
    pub fingerprints: BTreeSet<String>,
    /// In lower case.
    names: BTreeSet<String>,
    /// Patterns for the other names that they may go by.
    patterns: BTreeSet<String>,
}

impl Person {
    /// The holder of the key on one line.
    pub fn of_line(fingerprint: String, principals: Option<&str>, is_passkey: bool) -> Self {
        let mut person = Self { fingerprints: [fingerprint].into(), ..Self::default() };
        for name in principals.unwrap_or_default().to_lowercase().split(',').map(str::trim) {
            // The inbox knows people by short names, and `owner` is whoever runs it. Neither tells them from an address.
            let is_nickname = name == "owner" || (is_passkey && !name.contains('@'));
            if name.contains(['*', '?']) && !name.starts_with('!') {
                person.patterns.insert(name.into());
            } else if is_nickname && !name.is_empty() {
                person.patterns.insert("*@*".into());
                person.names.insert(name.into());
            } else if !name.is_empty() && !name.starts_with('!') {
                person.names.insert(name.into());
            }
        }
        if person.names.contains("owner") || (person.names.is_empty() && person.patterns.is_empty()) {
            person.patterns.insert("*".into());
        }
        person
    }

    pub fn is_vague(&self) -> bool {
        !self.patterns.is_empty()
    }

    /// A name that is no address may be short for any.
    pub fn could_have(&self, address: &str) -> bool {
        self.names.contains(address)
            || self.names.iter().all(|name| !name.contains('@'))
            || self.patterns.iter().any(|pattern| WildMatch::new(pattern).matches(address))
    }

    pub fn could_be(&self, other: &Self) -> bool {
        let fits = |one: &Self, other: &Self| {
            one.patterns.iter().any(|pattern| other.names.iter().any(|name| WildMatch::new(pattern).matches(name)))
        };
        let are_both_unnamed = self.is_vague() && other.is_vague() && (self.names.is_empty() || other.names.is_empty());
        self.is(other) || fits(self, other) || fits(other, self) || are_both_unnamed
    }

    fn is(&self, other: &Self) -> bool {
        !self.fingerprints.is_disjoint(&other.fingerprints) || !self.names.is_disjoint(&other.names)
    }
}

/// Lines that share a key or a name are one person's.
pub fn join(lines: impl IntoIterator<Item = Person>) -> Vec<Person> {
    let mut people: Vec<Person> = Vec::new();
    for mut person in lines {
        let line = person.clone();
        for same in people.extract_if(.., |known| known.is(&line)) {
            person.fingerprints.extend(same.fingerprints);
            person.names.extend(same.names);
            person.patterns.extend(same.patterns);
        }
        people.push(person);
    }
    people
}
