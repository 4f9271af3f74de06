//! The sizes past which input is refused.

use super::refusal::{Code, Refusal};

pub const MIB: u64 = 1 << 20;
pub const DEFINITION: u64 = 4 * MIB;
pub const EVIDENCE: u64 = 4 * MIB;
pub const PROTOCOL: u64 = MIB;
pub const TURN: u64 = 8 * MIB;
pub const SUBJECT: u64 = 16 * MIB;
/// Any one file of a ledger.
pub const LEDGER_FILE: u64 = SUBJECT;
pub const RECORD_FILE: u64 = 128 * MIB;
pub const JSON_DEPTH: usize = 64;
pub const TURNS: usize = 500;
pub const RULINGS: usize = 500;
/// Those of the rulings that are only the author's answers.
pub const ANSWERS: usize = 200;
pub const COUNTERSIGNATURES: usize = 20;
pub const FURTHER_DECISIONS: usize = 40;
/// The results of all SARIF files together.
pub const RESULTS: usize = 10_000;

pub fn too_large(what: &str, limit: u64) -> Refusal {
    Code::TooLarge.refuse(format!("{what} is over the limit of {} MiB", limit.div_ceil(MIB)))
}

/// The characters that a record keeps of what a test printed.
pub const TEST_OUTPUT: usize = 2000;
/// The findings of one reply.
pub const FINDINGS: usize = 1000;
