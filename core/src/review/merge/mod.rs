//! What a merge can depend on: `verify` before it, and `find` after.

pub mod find;
mod policy;
pub mod sameness;
mod transplant;
pub mod verify;

use crate::base::refusal::{Code, Refusal};

fn needs_the_full_world() -> Refusal {
    Code::Unsupported.refuse("this host cannot list a change file by file, which takes the component's world `full`")
}
