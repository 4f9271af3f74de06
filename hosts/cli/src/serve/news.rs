//! What the server has last seen of its store. It looks once, and each waiting request sees whether that concerns it.

use std::collections::HashMap;

/// Past this many addresses, everyone is woken once and the list starts again.
const MOST_ADDRESSES: usize = 10_000;

#[derive(Default)]
pub struct News {
    pub version: Option<String>,
    /// How many changes there have been, and which was the last to concern everyone, and each address.
    pub count: u64,
    for_everyone: u64,
    by_address: HashMap<String, u64>,
}

impl News {
    /// Gives whether it is news.
    pub fn take(&mut self, version: String, concerned: Option<Vec<String>>) -> bool {
        if self.version.as_ref() == Some(&version) {
            return false;
        }
        self.version = Some(version);
        self.count += 1;
        match concerned.filter(|_| self.by_address.len() < MOST_ADDRESSES) {
            Some(addresses) => self.by_address.extend(addresses.into_iter().map(|address| (address, self.count))),
            None => (self.for_everyone, self.by_address) = (self.count, HashMap::new()),
        }
        true
    }

    /// Whether a change after the one numbered `seen` concerns an address. Every change concerns `*`.
    pub fn concerns(&self, address: &str, seen: u64) -> bool {
        let last = if address == "*" { Some(self.count) } else { self.by_address.get(address).copied() };
        last.unwrap_or_default().max(self.for_everyone) > seen
    }
}
