//! How often a caller may ask, and how many of its requests may wait at once.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::net::IpAddr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

const MOST_WAITING: usize = 64;
const BURST_SECONDS: f64 = 2.0;
/// Past this many, the callers who have gone quiet are forgotten.
const MOST_CALLERS: usize = 10_000;

/// A token counts as a caller only once it has worked, or each made-up one would get an allowance.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Caller {
    Token(u64),
    Address(IpAddr),
}

struct Allowance {
    requests: f64,
    at: Instant,
    waiting: Arc<Semaphore>,
}

pub struct Limits {
    rate: f64,
    hasher: RandomState,
    callers: Mutex<HashMap<Caller, Allowance>>,
}

impl Limits {
    pub fn new(rate: u32) -> Self {
        Self { rate: rate.into(), hasher: RandomState::new(), callers: Mutex::default() }
    }

    fn callers(&self) -> MutexGuard<'_, HashMap<Caller, Allowance>> {
        self.callers.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn with<T>(&self, caller: Caller, action: impl FnOnce(&mut Allowance) -> T) -> T {
        let mut callers = self.callers();
        let most = self.rate * BURST_SECONDS;
        let now = Instant::now();
        if callers.len() >= MOST_CALLERS && !callers.contains_key(&caller) {
            callers.retain(|_, kept| {
                (now - kept.at).as_secs_f64() < BURST_SECONDS || Arc::strong_count(&kept.waiting) > 1
            });
        }
        let fresh = || Allowance { requests: most, at: now, waiting: Semaphore::new(MOST_WAITING).into() };
        let allowance = callers.entry(caller).or_insert_with(fresh);
        allowance.requests = most.min(allowance.requests + (now - allowance.at).as_secs_f64() * self.rate);
        allowance.at = now;
        action(allowance)
    }

    pub fn token(&self, secret: &str) -> Caller {
        Caller::Token(self.hasher.hash_one(secret))
    }

    /// Counts a request; false if it is one too many.
    pub fn admit(&self, token: Caller, from: IpAddr) -> bool {
        let caller = if self.callers().contains_key(&token) { token } else { Caller::Address(from) };
        self.with(caller, |allowance| {
            let is_allowed = allowance.requests >= 1.0;
            allowance.requests -= f64::from(u8::from(is_allowed));
            is_allowed
        })
    }

    pub fn recognize(&self, token: Caller) {
        self.with(token, |_| ());
    }

    /// A place for a stream or a long poll.
    pub fn place(&self, token: Caller) -> Option<OwnedSemaphorePermit> {
        self.with(token, |allowance| Arc::clone(&allowance.waiting).try_acquire_owned().ok())
    }
}
