//! Long histories, kept from one call to the next by a host that uses an instance again.
//!
//! The store alone says what is true. Each entry of a long history bears a random mark, and what is kept counts only while
//! the store has that mark at that number. So neither a call that was rolled back nor a store made anew can mislead.

use std::cell::RefCell;

use crate::guard::history::History;

const MOST_HISTORIES: usize = 64;
const MOST_FACTS: usize = 200_000;

/// The last entry of a history in the log.
#[derive(Clone, PartialEq)]
pub struct Mark {
    pub number: u64,
    pub random: String,
}

pub struct Remembered {
    pub system: String,
    pub enactment: String,
    pub facts: History,
    pub mark: Mark,
}

thread_local! {
    /// The latest last.
    static ALL: RefCell<Vec<Remembered>> = const { RefCell::new(Vec::new()) };
}

pub fn take(system: &str, enactment: &str) -> Option<Remembered> {
    ALL.with_borrow_mut(|all| {
        let place = all.iter().position(|one| one.system == system && one.enactment == enactment)?;
        Some(all.remove(place))
    })
}

pub fn keep(history: Remembered) {
    ALL.with_borrow_mut(|all| {
        all.push(history);
        let size = |all: &[Remembered]| all.iter().map(|one| one.facts.len()).sum::<usize>();
        while all.len() > MOST_HISTORIES || size(all) > MOST_FACTS {
            all.remove(0);
        }
    });
}
