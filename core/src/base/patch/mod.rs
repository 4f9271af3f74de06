//! Our own diffs, in Git's format. A diff that a model wrote is read by [`super::unified`].

mod hunks;
mod merge;
mod read;
mod write;

pub use self::hunks::{Hunk, diff, hunks};
pub use self::merge::{changed_lines, merge};
pub use self::read::{Line, LineKind, apply, every_line, lines};
pub use self::write::{body, edit_print, header, quoted};
