//! Keeps a seat's copy of a login in step with the user's own, since a renewed token makes the old one void.

use std::cell::RefCell;

use serde_json::{Map, Value};

use crate::agents::pool::Pool;
use crate::base::effects::Held;
use crate::base::limits;
use crate::base::refusal::Result;
use crate::world::{World, WriteMode};

/// A CLI renews its token this long before it expires.
const EARLY_MS: u64 = 5 * 60 * 1000;
/// How long a seat waits for another to renew a token that both use.
const PATIENCE_MS: u64 = 20_000;

#[derive(Default)]
pub struct Logins {
    files: Vec<Login>,
    expires_ms: Option<u64>,
}

struct Login {
    original: String,
    copy: String,
    /// What both held when they were last the same.
    agreed: RefCell<Vec<u8>>,
}

impl Logins {
    pub fn new(expires_ms: Option<u64>) -> Self {
        Self { files: Vec::new(), expires_ms }
    }

    /// Makes the copy, if the user has this file.
    pub fn add(&mut self, world: &dyn World, original: &str, copy: &str) -> Result<()> {
        let Ok(original) = world.resolve(original) else { return Ok(()) };
        let Ok(bytes) = world.read(&original, limits::MIB, false) else { return Ok(()) };
        world.put(copy, &bytes, WriteMode::Scratch)?;
        self.files.push(Login { original, copy: copy.into(), agreed: RefCell::new(bytes) });
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    pub fn originals(&self) -> Vec<String> {
        self.files.iter().map(|login| login.original.clone()).collect()
    }

    /// Lets one seat at a time start on an expired token. The CLI's own lock is in its folder, which seats do not share.
    /// Gives the lock to the seat that is to renew it.
    pub async fn wait_for_renewal<'w>(&self, world: &'w dyn World, pool: &Pool<'_>) -> Result<Option<Held<'w>>> {
        let is_due = self.expires_ms.is_some_and(|expires| expires <= world.wall_ms().saturating_add(EARLY_MS));
        let Some(login) = self.files.first().filter(|_| is_due) else { return Ok(None) };
        let lock = format!("{}.onrecord-lock", login.original);
        let deadline = pool.now().saturating_add(PATIENCE_MS);
        while pool.now() < deadline {
            // Without the lock a turn is no worse off than one on another machine.
            let Ok(held) = world.hold_now(&lock, false) else { break };
            if self.keep_in_step(world) {
                break;
            }
            if held.is_some() {
                return Ok(held);
            }
            pool.sleep(100).await?;
        }
        Ok(None)
    }

    /// Copies what has changed on one side to the other. Gives whether anything had.
    pub fn keep_in_step(&self, world: &dyn World) -> bool {
        let mut has_changed = false;
        for login in &self.files {
            has_changed |= login.keep_in_step(world).is_some();
        }
        has_changed
    }
}

impl Login {
    fn keep_in_step(&self, world: &dyn World) -> Option<()> {
        // The seat could have made its copy, or a folder above that, a link to any file of the user's.
        if world.resolve(&self.copy).ok()? != self.copy {
            return None;
        }
        let users = world.read(&self.original, limits::MIB, false).ok()?;
        let seats = world.read(&self.copy, limits::MIB, false).ok()?;
        // If both have changed, the user's own stands.
        let (newer, stale) = if users != *self.agreed.borrow() { (users, &self.copy) } else { (seats, &self.original) };
        // A file that is half written is left for the next look.
        let is_whole = serde_json::from_slice::<Map<String, Value>>(&newer).is_ok();
        if newer == *self.agreed.borrow() || !is_whole {
            return None;
        }
        world.write(stale, &newer, WriteMode::Durable).ok()?;
        self.agreed.replace(newer);
        Some(())
    }
}
