//! The routes by which a person reads a review, rules on it and decides it.

use base64ct::{Base64UrlUnpadded, Encoding};
use serde::{Deserialize, Serialize};

use super::api::body;
use super::call::{Call, ok, respond};
use crate::api::server::Handled;
use crate::api::{ExportFormat, ExportRequest, ListRequest, Listing, RulingAction};
use crate::base::refusal::{Code, Result};
use crate::dialogue::history::place;
use crate::dialogue::history::record::Record;
use crate::dialogue::rules::keys;
use crate::dialogue::rules::signature::passkey::{self, Assertion};
use crate::dialogue::steps::from_page::Choice;
use crate::dialogue::steps::locked::LockedDialogue;
use crate::dialogue::steps::{overview, ruling, view};
use crate::review::export;
use crate::review::staging::Reviewing;
use crate::review::standing;

body!(Overruling {
    /// The record's commit, as the person saw it.
    commit: String,
    /// The findings, as in `F1`.
    ids: Vec<String>,
    /// Why. A dismissal needs it.
    message: Option<String>,
});
body!(Deciding {
    /// The record's commit, as the person saw it.
    commit: String,
    /// One of the dialogue's `owner_decisions`.
    value: String,
    /// The reasons.
    message: Option<String>,
    /// A passkey's answer to the challenge for these same fields.
    passkey: Option<PasskeyAnswer>,
});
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
body!(Challenge {
    decided_at: String,
    /// In base64url.
    challenge: String,
});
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
});
body!(Passkeys { passkeys: Vec<Passkey> });

fn bytes(field: &str, text: &str) -> Result<Vec<u8>> {
    let bytes = Some(text)
        .filter(|text| (1..=8192).contains(&text.len()))
        .and_then(|text| Base64UrlUnpadded::decode_vec(text).ok());
    bytes.ok_or_else(|| Code::Invalid.on(field, format!("{field} must be base64url, with no padding")))
}

fn listing(call: &Call<'_>, text: Option<String>) -> Result<Listing> {
    match overview::list(call.world, &ListRequest::default().text(text)) {
        Err(refusal) if refusal.is(Code::NoRepository) => Ok(Listing { dialogues: Vec::new() }),
        listing => listing,
    }
}

pub fn list(call: &Call<'_>) -> Result<Handled> {
    let mut listing = listing(call, call.query("q"))?;
    standing::assess_latest(call.world, &mut listing.dialogues);
    ok(&listing)
}

/// Only one that is listed, since a name could be any path on the server.
fn name<'c>(call: &'c Call<'_>) -> Result<&'c str> {
    let name = call.parameter();
    let branches = crate::base::repository::current(call.world).and_then(|here| place::taken_names(call.world, &here));
    let is_listed = branches.is_ok_and(|names| names.iter().any(|known| known == name))
        || listing(call, None)?.dialogues.iter().any(|listed| listed.dialogue == name);
    if is_listed { Ok(name) } else { Err(Code::NotFound.on("name", "there is no such dialogue")) }
}

pub fn report(call: &Call<'_>) -> Result<Handled> {
    let request = ExportRequest::default().dialogue(name(call)?).format(ExportFormat::Html);
    let headers = [("content-type".into(), "text/html; charset=utf-8".into())].into();
    let body = export::export(call.world, &request)?.text.unwrap_or_default();
    Ok(Handled { status: 200, headers, body, ..Handled::default() })
}

pub fn status(call: &Call<'_>) -> Result<Handled> {
    ok(&view::status(&Record::find(call.world, name(call)?)?)?)
}

fn rule(call: &Call<'_>, action: RulingAction) -> Result<Handled> {
    let Overruling { commit, ids, message } = call.typed()?;
    let mut session = LockedDialogue::open_as_shown(call.world, &Reviewing, name(call)?, &commit)?;
    let ids = ruling::read_ids(&ids)?;
    let reason = message.unwrap_or_default();
    session.rule(ruling::Proposed {
        action,
        ids: &ids,
        reason: &reason,
        by: Some(call.address().into()),
        key: None,
    })?;
    ok(&view::status(&session.record)?)
}

pub fn dismiss(call: &Call<'_>) -> Result<Handled> {
    rule(call, RulingAction::Dismiss)
}

pub fn reopen(call: &Call<'_>) -> Result<Handled> {
    rule(call, RulingAction::Reopen)
}

impl Deciding {
    fn choice<'a>(&'a self, call: &'a Call<'_>) -> Choice<'a> {
        Choice {
            value: &self.value,
            message: self.message.as_deref(),
            by: call.address(),
            accepted: Default::default(),
        }
    }
}

pub fn challenge(call: &Call<'_>) -> Result<Handled> {
    let deciding: Deciding = call.typed()?;
    let mut session = LockedDialogue::open_as_shown(call.world, &Reviewing, name(call)?, &deciding.commit)?;
    let (decided_at, challenge) = session.challenge(&deciding.choice(call))?;
    ok(&Challenge { decided_at, challenge })
}

fn assertion(call: &Call<'_>, answer: &PasskeyAnswer) -> Result<Assertion> {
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

pub fn decide(call: &Call<'_>) -> Result<Handled> {
    let deciding: Deciding = call.typed()?;
    let assertion = deciding.passkey.as_ref().map(|answer| assertion(call, answer)).transpose()?;
    let at = deciding.passkey.as_ref().map(|answer| answer.decided_at.as_str());
    let mut session = LockedDialogue::open_as_shown(call.world, &Reviewing, name(call)?, &deciding.commit)?;
    session.decide_from_page(&deciding.choice(call), at.zip(assertion.as_ref()))?;
    ok(&view::status(&session.record)?)
}

/// The owner is Git's user here, whose other keys are listed by that address. Under two names they would be two signers.
fn principal(call: &Call<'_>) -> String {
    let name = call.address().trim_start_matches("human:");
    let email = || {
        let here = crate::base::repository::current(call.world).ok().filter(|_| name == "owner")?;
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
    let principal = principal(call);
    let described = |(id, key): (String, String)| {
        let host = keys::public_key(&key)?.key_data().sk_ecdsa_p256()?.application().into();
        Some(Passkey { id, host, line: format!("{principal} {key}") })
    };
    Ok(Passkeys { passkeys: call.engine.passkeys(call.address())?.into_iter().filter_map(described).collect() })
}

pub fn passkeys(call: &Call<'_>) -> Result<Handled> {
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
