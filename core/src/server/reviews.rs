//! The routes by which a person reads a review, rules on it and decides it.

use serde::{Deserialize, Serialize};

use super::api::body;
use super::call::{Call, ok};
use super::passkeys::{PasskeyAnswer, assertion};
use crate::api::server::Handled;
use crate::api::{ExportFormat, ExportRequest, ListRequest, Listed, Listing, Obstacle, RulingAction};
use crate::base::refusal::{Code, Result};
use crate::dialogue::history::place;
use crate::dialogue::history::record::Record;
use crate::dialogue::steps::from_page::Choice;
use crate::dialogue::steps::locked::LockedDialogue;
use crate::dialogue::steps::{overview, ruling, view};
use crate::review::staging::Reviewing;
use crate::review::standing;
use crate::review::{decide, export};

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
    /// The files that it accepts although no seat saw them. That needs a passkey.
    unseen: Option<Vec<String>>,
    /// A passkey's answer to the challenge for these same fields.
    passkey: Option<PasskeyAnswer>,
});
body!(Dialogues {
    dialogues: Vec<Listed>,
    /// How many there are on all pages.
    total: usize,
    /// For the next page, if there is one.
    cursor: Option<usize>,
});

body!(Forecast {
    /// What would still stop a merge.
    obstacles: Vec<Obstacle>,
});

body!(Challenge {
    decided_at: String,
    /// In base64url.
    challenge: String,
});
fn listing(call: &Call<'_>, text: Option<String>) -> Result<Listing> {
    match overview::list(call.world, &ListRequest::default().text(text)) {
        Err(refusal) if refusal.is(Code::NoRepository) => Ok(Listing { dialogues: Vec::new() }),
        listing => listing,
    }
}

pub fn list(call: &Call<'_>) -> Result<Handled> {
    let mut dialogues = listing(call, call.query("q"))?.dialogues;
    if let Some(name) = call.query("name") {
        dialogues.retain(|listed| listed.dialogue == name);
    }
    let total = dialogues.len();
    let mut cursor = None;
    if let Some(limit) = call.number("limit")? {
        let [start, limit] =
            [call.number("cursor")?.unwrap_or(0), limit.max(1)].map(|count| count.min(total as u64) as usize);
        dialogues.sort_by(|one, other| other.updated_at.cmp(&one.updated_at));
        dialogues = dialogues.into_iter().skip(start).take(limit).collect();
        cursor = Some(start + limit).filter(|next| *next < total);
    }
    standing::assess_latest(call.world, &mut dialogues);
    ok(&Dialogues { dialogues, total, cursor })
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

pub fn forecast(call: &Call<'_>) -> Result<Handled> {
    let record = Record::find(call.world, name(call)?)?;
    ok(&Forecast { obstacles: decide::forecast(&record, Default::default(), true)? })
}

/// The name to record. The owner is Git's user here, and the pages and the terminal know them by Git's name.
fn person<'c>(call: &'c Call<'_>) -> Option<&'c str> {
    Some(call.address()).filter(|address| *address != "human:owner")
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
        by: person(call).map(String::from),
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
    fn choice<'a>(&'a self, call: &'a Call<'_>, record: &Record<'_>, is_signed: bool) -> Result<Choice<'a>> {
        let unseen = self.unseen.as_deref().unwrap_or_default();
        Ok(Choice {
            value: &self.value,
            message: self.message.as_deref(),
            by: person(call),
            accepted: decide::accepted(record, unseen, &[], is_signed)?,
        })
    }
}

pub fn challenge(call: &Call<'_>) -> Result<Handled> {
    let deciding: Deciding = call.typed()?;
    let mut session = LockedDialogue::open_as_shown(call.world, &Reviewing, name(call)?, &deciding.commit)?;
    let (decided_at, challenge) = session.challenge(&deciding.choice(call, &session.record, true)?)?;
    ok(&Challenge { decided_at, challenge })
}

pub fn decide(call: &Call<'_>) -> Result<Handled> {
    let deciding: Deciding = call.typed()?;
    let assertion = deciding.passkey.as_ref().map(|answer| assertion(call, answer)).transpose()?;
    let at = deciding.passkey.as_ref().map(PasskeyAnswer::decided_at);
    let mut session = LockedDialogue::open_as_shown(call.world, &Reviewing, name(call)?, &deciding.commit)?;
    let choice = deciding.choice(call, &session.record, assertion.is_some())?;
    session.decide_from_page(&choice, at.zip(assertion.as_ref()))?;
    ok(&view::status(&session.record)?)
}
