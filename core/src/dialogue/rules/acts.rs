//! What people have done on a record, with all that is needed to tell whether it counts.

use ssh_key::PublicKey;

use crate::api::{Report, Ruling};

/// One person's decision.
#[derive(Clone)]
pub struct Decided {
    pub value: String,
    pub at: String,
    /// The key that signed it, which nothing in the record makes an allowed one.
    pub key: Option<PublicKey>,
    /// The files that it accepts although no seat saw them.
    pub unseen: Vec<String>,
    /// The last commits of the unreadable records that it goes past.
    pub set_aside: Vec<String>,
    /// The digests of the dismissals that the record held.
    pub vouches: Vec<String>,
}

/// One ruling.
#[derive(Clone)]
pub struct Ruled {
    pub ruling: Ruling,
    /// Each finding that it is on, in the words that it had then.
    pub findings: Vec<Report>,
    /// Of its statement, whether or not anyone has signed that.
    pub digest: String,
    pub key: Option<PublicKey>,
}
