//! `inbox`: all that waits for a person, in every area.

use super::mail_store;
use crate::api::mail::{Inbox, InboxRequest};
use crate::base::refusal::{Code, Result};
use crate::dialogue::steps::overview;
use crate::mail::{Caller, Engine, Page, render};
use crate::mesh;
use crate::review::merge::waiting;
use crate::review::standing;
use crate::world::World;

const MOST_UNREAD: u64 = 50;

pub fn inbox(world: &dyn World, request: &InboxRequest) -> Result<Inbox> {
    let principal = request.principal.clone().or_else(|| world.variable("ONRECORD_AS"));
    let is_person = principal.is_none_or(|who| who.starts_with("human:"));
    let (mut inbox, is_in_workspace) = outside_mail(world, is_person, true)?;
    if is_person {
        // Outside a repository, or with a policy that cannot be read, nothing waits for a signature.
        inbox.pending.extend(waiting::for_a_signature(world).unwrap_or_default());
    }
    let store = match mail_store::store_path(world, request.store.as_deref()) {
        Err(refusal) if refusal.is(Code::NoRepository) && is_in_workspace => return Ok(inbox),
        store => store?,
    };
    if mail_store::store_exists(world, &store)? {
        mail_store::acting(world, &request.clone().store(store), |engine, caller| {
            add_mail(&mut inbox, engine, caller)
        })?;
    }
    Ok(inbox)
}

/// What waits in dialogues and the mesh, and whether this is a workspace of the mesh.
pub fn outside_mail(world: &dyn World, with_mesh: bool, only_own: bool) -> Result<(Inbox, bool)> {
    let mut inbox = Inbox::default();
    (inbox.dialogues, inbox.pending) = match overview::pending(world, only_own) {
        Err(refusal) if refusal.is(Code::NoRepository) => Default::default(),
        waiting => waiting?.into_iter().unzip(),
    };
    standing::assess_latest(world, &mut inbox.dialogues);
    let Some((escalations, pending)) = (if with_mesh { mesh::pending(world)? } else { None }) else {
        return Ok((inbox, false));
    };
    inbox.escalations = escalations;
    inbox.pending.extend(pending);
    Ok((inbox, true))
}

pub fn add_mail(inbox: &mut Inbox, engine: &Engine<'_>, caller: &Caller) -> Result<()> {
    let questions = engine.open_questions(caller, true, Page::FULL)?;
    let unread = engine.unread_news(caller, Page::new(Some(MOST_UNREAD), None)?)?;
    inbox.pending.extend(questions.entries.iter().map(render::pending));
    inbox.pending.sort_by_key(|pending| pending.kind);
    inbox.more = questions.cursor.or(unread.cursor).is_some();
    inbox.questions = questions.entries;
    inbox.unread = unread.entries;
    inbox.waking = engine.waking()?;
    Ok(())
}
