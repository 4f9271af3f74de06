//! The link of `serve --open`, which signs the store's owner in once.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use onrecord::api::mail::{ConfigureRequest, CreateTokenRequest, IssuedToken, RevokeTokenRequest};
use onrecord::{Code, Onrecord, Refusal};

const GOOD_FOR: Duration = Duration::from_secs(600);

pub struct Entrance {
    /// It follows the `#` of the link, so no request line or log ever holds it.
    pub code: String,
    issued: IssuedToken,
    /// When it was made; `None` once it is used.
    unused_since: Mutex<Option<Instant>>,
}

impl Entrance {
    pub fn new(onrecord: &Onrecord, store: &Option<String>) -> Result<Self, Refusal> {
        let mut bytes = [0_u8; 24];
        getrandom::fill(&mut bytes)
            .map_err(|error| Code::Io.refuse(format!("the system gave no random bytes: {error}")))?;
        let owner = onrecord.call(&ConfigureRequest::default().store(store.clone()))?.owner;
        let issued = onrecord.call(&CreateTokenRequest::default().store(store.clone()).address(owner))?;
        let code = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
        Ok(Self { code, issued, unused_since: Some(Instant::now()).into() })
    }

    /// The token, for the first who brings the code.
    pub fn redeem(&self, code: &[u8]) -> Option<&str> {
        // Every byte is compared, so the time tells nothing.
        let difference = code.iter().zip(self.code.bytes()).fold(0, |all, (given, own)| all | (given ^ own));
        let mut unused_since = self.unused_since.lock().unwrap_or_else(PoisonError::into_inner);
        let made = unused_since.take_if(|_| difference == 0 && code.len() == self.code.len())?;
        (made.elapsed() < GOOD_FOR).then_some(&self.issued.secret)
    }

    pub fn close(&self, onrecord: &Onrecord, store: &Option<String>) -> Result<(), Refusal> {
        onrecord.call(&RevokeTokenRequest::default().store(store.clone()).token(&self.issued.token.id)).map(drop)
    }
}
