//! MADP's attempt receipts, under `work/run-attempts`. Failing to write one never fails a turn.

use serde_json::{Value, json};

use super::seat::Seat;
use crate::base::json::{self, Lookup, Node};
use crate::base::text::secrets::Scanner;
use crate::base::{digest, limits};
use crate::dialogue::history::folder::Folder;
use crate::dialogue::rules::layout;
use crate::world::{World, WriteMode};

pub struct Receipt {
    path: String,
    fields: Value,
}

/// What became of the claim.
#[derive(Clone, Copy)]
pub enum Cleanup {
    Consumed,
    Released,
    ReleaseFailed,
    Blocked,
}

impl Receipt {
    pub fn open(world: &dyn World, folder: &Folder<'_>, seat: &Seat, argv: &[String]) -> Option<Self> {
        let round = &seat.slot.round_id;
        let actor = &seat.actor.actor_id;
        let pid = world.describe().pid;
        let name = format!("{round}-{actor}-{:x}-{pid:x}-{}.json", world.wall_ms(), world.random_hex(2));
        let fields = json!({
            "kind": "run-attempt-receipt",
            "round_id": round,
            "actor_id": actor,
            "adapter": seat.actor.transport,
            "argv_sha256": digest::sha256(Node::of(&argv).canonical()),
            "runner_pid": pid,
            "started_at": world.timestamp(),
            "finalized_at": null,
            "outcome": "in_flight",
            "exit_status": null,
            "cleanup": "pending",
            "detail": null,
        });
        let receipt =
            Self { path: folder.contained(&format!("{}/{name}", layout::work(layout::RECEIPTS_NAME))).ok()?, fields };
        receipt.write(world);
        Some(receipt)
    }

    /// `failure` is the error, if the attempt gave no turn.
    pub fn close(mut self, world: &dyn World, cleanup: Cleanup, failure: Option<&str>) {
        let cleanup = match cleanup {
            Cleanup::Consumed => "claim-consumed-by-completion",
            Cleanup::Released => "claim-released",
            Cleanup::ReleaseFailed => "release-failed",
            Cleanup::Blocked => "claim-retained-blocked",
        };
        let (outcome, exit_status) = if failure.is_some() { ("failed", None) } else { ("completed", Some(0)) };
        let ending = json!({ "finalized_at": world.timestamp(), "outcome": outcome, "exit_status": exit_status, "cleanup": cleanup, "detail": failure });
        json::extend(&mut self.fields, ending);
        self.write(world);
    }

    fn write(&self, world: &dyn World) {
        let text = Scanner::new(world, []).pass_redacted(&json::pretty(&self.fields));
        let _ = world.write_passed(&self.path, &text, WriteMode::Replace);
    }
}

/// Closes the receipts that a dead runner left in flight.
pub fn close_abandoned(world: &dyn World, folder: &Folder<'_>) {
    let Ok(directory) = folder.contained(&layout::work(layout::RECEIPTS_NAME)) else { return };
    for path in world.entries(&directory).unwrap_or_default().into_iter().map(|name| format!("{directory}/{name}")) {
        let fields: Value =
            serde_json::from_slice(&world.read(&path, limits::MIB, false).unwrap_or_default()).unwrap_or_default();
        if fields.text_at("/outcome") == Some("in_flight") {
            Receipt { path, fields }.close(world, Cleanup::Released, Some("the runner died"));
        }
    }
}
