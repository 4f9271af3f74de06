//! The routes by which a person enrols a passkey, and learns what the project needs before it counts.

use base64ct::{Base64UrlUnpadded, Encoding};
use serde::{Deserialize, Serialize};

use super::api::body;
use super::call::{Call, ok, respond};
use crate::api::server::Handled;
use crate::base::refusal::{Code, Result};
use crate::base::repository;
use crate::dialogue::rules::keys;
use crate::dialogue::rules::signature::passkey::{self, Assertion};
use crate::review::related::trust;

body!(
    /// Its bytes are in base64url.
    PasskeyAnswer {
        /// The credential's id.
        id: String,
        /// As the challenge gave it.
        decided_at: String,
        authenticator_data: String,
        client_data: String,
        signature: String,
    }
);
body!(NewPasskey {
    /// The credential's id, in base64url.
    id: String,
    /// Its point on P-256, uncompressed, in base64url.
    point: String,
    /// The host name that it was made for.
    host: String,
});
body!(Passkey {
    /// The credential's id, in base64url.
    id: String,
    /// The host name that it works at.
    host: String,
    /// Its line for an allowed-signers file.
    line: String,
    /// Whether the default branch allows it.
    is_allowed: bool,
});
body!(Passkeys {
    passkeys: Vec<Passkey>,
    /// The branch whose files say who may sign; null outside a repository.
    branch: Option<String>,
    /// The allowed-signers file that its `onrecord.toml` names, if it names one.
    signers_file: Option<String>,
});

fn bytes(field: &str, text: &str) -> Result<Vec<u8>> {
    let bytes = Some(text)
        .filter(|text| (1..=8192).contains(&text.len()))
        .and_then(|text| Base64UrlUnpadded::decode_vec(text).ok());
    bytes.ok_or_else(|| Code::Invalid.on(field, format!("{field} must be base64url, with no padding")))
}

impl PasskeyAnswer {
    pub fn decided_at(&self) -> &str {
        &self.decided_at
    }
}

pub fn assertion(call: &Call<'_>, answer: &PasskeyAnswer) -> Result<Assertion> {
    let own = call.engine.passkeys(call.address())?.into_iter().find(|(id, _)| *id == answer.id);
    Ok(Assertion {
        key: own
            .and_then(|(_, key)| keys::public_key(&key))
            .ok_or_else(|| Code::NotFound.on("passkey", "you have no such passkey"))?,
        authenticator_data: bytes("authenticator_data", &answer.authenticator_data)?,
        client_data: bytes("client_data", &answer.client_data)?,
        signature: bytes("signature", &answer.signature)?,
    })
}

/// The owner is Git's user here, whose other keys are listed by that address. Under two names they would be two signers.
fn principal(call: &Call<'_>) -> String {
    let name = call.address().trim_start_matches("human:");
    let email = || {
        let here = repository::current(call.world).ok().filter(|_| name == "owner")?;
        let email = call.world.config(here.home(), &["user.email".into()]).ok()?.pop()??;
        email
            .chars()
            .all(|c| c.is_alphanumeric() || "@._+-".contains(c))
            .then_some(email)
            .filter(|email| !email.is_empty())
    };
    email().unwrap_or_else(|| name.into())
}

fn own_passkeys(call: &Call<'_>) -> Result<Passkeys> {
    let world = call.world;
    let here = repository::current(world).ok();
    let signers = here.as_ref().map(|here| trust::of_default_branch(world, here)).unwrap_or_default();
    let (branch, signers_file) = here.as_ref().and_then(|here| trust::whereabouts(world, here)).unzip();
    let principal = principal(call);
    let described = |(id, text): (String, String)| {
        let key = keys::public_key(&text)?;
        let host = key.key_data().sk_ecdsa_p256()?.application().into();
        let is_allowed = signers.vouch(&key, &world.timestamp()).is_ok();
        Some(Passkey { id, host, line: format!("{principal} {text}"), is_allowed })
    };
    let passkeys = call.engine.passkeys(call.address())?.into_iter().filter_map(described).collect();
    Ok(Passkeys { passkeys, branch, signers_file: signers_file.flatten() })
}

pub fn list(call: &Call<'_>) -> Result<Handled> {
    ok(&own_passkeys(call)?)
}

/// This makes nobody trust the key. Only an allowed-signers file does.
pub fn enrol(call: &Call<'_>) -> Result<Handled> {
    let NewPasskey { id, point, host } = call.typed()?;
    if bytes("id", &id)?.len() > 1023 {
        return Err(Code::Invalid.on("id", "a credential's id has at most 1023 bytes"));
    }
    if !(1..=253).contains(&host.len()) || !host.chars().all(|c| c.is_ascii_alphanumeric() || ".-".contains(c)) {
        return Err(Code::Invalid.on("host", "host must be a host name"));
    }
    let key = passkey::key(&bytes("point", &point)?, &host).and_then(|key| key.to_openssh().ok());
    call.engine.add_passkey(
        call.address(),
        &id,
        &key.ok_or_else(|| Code::Invalid.on("point", "point must lie on P-256"))?,
    )?;
    Ok(respond(201, &own_passkeys(call)?))
}
