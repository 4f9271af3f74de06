//! `post`: one summary that is updated in place, and one thread for each finding.
//!
//! Nothing is noted here. Each comment ends with a mark that nobody sees, by which any later run knows it.

pub mod client;
mod forge;

use self::client::Client;
use self::forge::{Comment, Pull};
use super::export::{Contents, github};
use crate::agents;
use crate::api::{PostRequest, Posted};
use crate::base::refusal::{Code, Result};
use crate::base::text::secrets::Scanner;
use crate::dialogue::history::lookup;
use crate::dialogue::history::record::Record;
use crate::dialogue::rules::layout::{self, CHANGE};
use crate::dialogue::steps::validate;
use crate::world::World;

const SUMMARY_MARK: &str = "<!-- onrecord summary -->";

/// An agent's words come before the mark, so they cannot pass for it.
fn is_marked(comment: &Comment, mark: &str) -> bool {
    comment.body.trim_end().ends_with(mark)
}

pub fn post(world: &dyn World, request: &PostRequest) -> Result<Posted> {
    agents::check_outside_turn(world)?;
    let place = lookup::find(world, &request.dialogue)?;
    let (validation, valid) = validate::validate(world, place.clone(), &Default::default())?;
    let record = valid.map_or_else(|| Record::read(world, place), Ok)?;
    let scanner = Scanner::new(world, []);
    let contents = Contents::for_a_forge(world, &record, validation, None, &scanner)?;
    let Some(change) = contents.show.change.as_ref().filter(|change| !change.uncommitted) else {
        let refusal = Code::BadRequest
            .refuse(format!("{} is no review of commits, so it has no pull request", record.place.label));
        return Err(refusal.hint("Commit and push the change, and then: onrecord review"));
    };
    let client = Client::new(world, record.place.git(), request.remote.as_deref().unwrap_or("origin"), request.forge)?;
    let pull = Pull::find(&client, request.pull, &change.head)?;
    let mut posted = Posted { pull: pull.number(), url: pull.url(), ..Posted::default() };

    let mark = |id: &str| format!("<!-- onrecord {} {id} -->", contents.first_digest.get(..16).unwrap_or_default());
    let threads = pull.threads()?;
    let has_thread = |id: &str| threads.iter().any(|thread| !thread.is_resolved && is_marked(thread, &mark(id)));
    let has_had_thread = |id: &str| threads.iter().any(|thread| is_marked(thread, &mark(id)));
    let inline = github::inline(&contents, &record.file(&layout::subject(CHANGE))?);
    for comment in inline.iter().filter(|comment| !has_had_thread(&comment.id)).take(github::MOST_COMMENTS) {
        let body = scanner.pass_masked(&format!("{}\n\n{}", comment.body, mark(&comment.id)));
        match pull.begin_thread(comment, &body) {
            Ok(()) => posted.commented.push(comment.id.clone()),
            Err(refusal) if refusal.is(Code::Forbidden) => {
                posted.warnings.push(format!("{} is only in the summary: {}", comment.id, refusal.message));
            }
            Err(refusal) => return Err(refusal),
        }
    }
    for finding in contents.show.summary.findings.iter().filter(|finding| !finding.is_open()) {
        for thread in threads.iter().filter(|thread| !thread.is_resolved && is_marked(thread, &mark(&finding.id))) {
            match pull.resolve(thread) {
                Ok(()) => posted.resolved.push(finding.id.clone()),
                Err(refusal) if refusal.is(Code::Forbidden) => {
                    posted.warnings.push(format!("the thread of {} stays open: {}", finding.id, refusal.message));
                }
                Err(refusal) => return Err(refusal),
            }
        }
    }

    let summary = github::summary(&contents, &|id| has_thread(id) || posted.commented.iter().any(|known| known == id));
    let summary = scanner.pass_masked(&format!("{summary}\n\n{SUMMARY_MARK}"));
    let earlier = pull.comments()?.into_iter().find(|comment| is_marked(comment, SUMMARY_MARK));
    posted.summary_changed = earlier.as_ref().is_none_or(|earlier| earlier.body.trim() != summary.text().trim());
    if posted.summary_changed {
        pull.write_comment(earlier.as_ref(), &summary)?;
    }
    Ok(posted)
}
