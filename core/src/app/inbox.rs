//! `inbox`: all that waits for a person, in every area.

use super::mail;
use crate::api::mail::{Inbox, InboxRequest};
use crate::api::{Activity, Phase};
use crate::base::refusal::{Code, Result};
use crate::dialogue::history::record::Record;
use crate::dialogue::steps::view;
use crate::mail::Page;
use crate::world::World;

const MOST_UNREAD: u64 = 50;

pub fn inbox(world: &dyn World, request: &InboxRequest) -> Result<Inbox> {
    let is_person =
        request.principal.clone().or_else(|| world.variable("ONRECORD_AS")).is_none_or(|who| who.starts_with("human:"));
    let asked = if is_person { crate::mesh::open_escalations(world)? } else { None };
    let store = match mail::store_path(world, request.store.as_deref()) {
        Err(refusal) if refusal.is(Code::NoRepository) && asked.is_some() => None,
        store => Some(store?),
    };
    let escalations = asked.unwrap_or_default();
    let mut dialogues = match view::list(world) {
        Err(refusal) if refusal.is(Code::NoRepository) => Vec::new(),
        listing => listing?.dialogues,
    };
    let has_stopped = |label: &str| {
        let status = Record::find(world, label).and_then(|record| view::status(&record));
        status.is_ok_and(|status| {
            status.activity == Activity::Interrupted
                || (status.activity == Activity::Idle && !status.recent_failures.is_empty())
        })
    };
    dialogues.retain(|listed| match listed.status {
        _ if listed.diverged => true,
        Phase::Open => has_stopped(&listed.dialogue),
        phase => phase != Phase::OwnerDecided,
    });
    if !store.as_ref().map_or(Ok(false), |store| mail::store_exists(world, store))? {
        return Ok(Inbox {
            dialogues,
            questions: Vec::new(),
            unread: Vec::new(),
            waking: Vec::new(),
            escalations,
            more: false,
        });
    }
    mail::acting(world, &request.clone().store(store), |engine, caller| {
        let questions = engine.open_questions(caller, true, Page::FULL)?;
        let mut unread = engine.inbox(caller, None, &[], Page::new(Some(MOST_UNREAD), None)?, false)?;
        unread.entries.retain(|entry| !entry.open);
        let more = questions.cursor.or(unread.cursor).is_some();
        Ok(Inbox {
            dialogues,
            questions: questions.entries,
            unread: unread.entries,
            waking: engine.waking()?,
            escalations,
            more,
        })
    })
}
