//! Whether a change may be merged, which reviews cover a commit, and what a sync did.

use onrecord::api::display::{count, name, shell_word, short, signer, some_of};
use onrecord::api::{Audit, Coverage, CoveredBy, CoveringReview, Posted, Synced, Verification};

use super::{Page, Tone, summary};

pub fn verification(page: &mut Page, verification: &Verification) {
    let Verification { head, dialogue, summary, .. } = verification;
    match dialogue.as_ref().filter(|_| verification.ok) {
        Some(_) if verification.stack.len() > 1 => page.item(
            "approved: ",
            Tone::Good,
            &format!("the change up to {}, in the reviews {}", short(head), verification.stack.join(", ")),
        ),
        Some(dialogue) => {
            page.item("approved: ", Tone::Good, &format!("the change up to {}, in the review {dialogue}", short(head)))
        }
        None => page.item("NOT APPROVED: ", Tone::Bad, &format!("the change up to {}", short(head))),
    }
    for error in &verification.errors {
        page.searchable("  - ", Tone::Bad, &error.message);
        page.hints(error.hint.as_deref());
    }
    for signature in &verification.signers {
        page.item("  + ", Tone::Good, &signer(Some(signature)));
    }
    for warning in &verification.warnings {
        page.warning(warning);
    }
    if let Some(derived) = summary {
        summary::findings_and_verdicts(page, derived);
    }
}

pub fn audit(page: &mut Page, audit: &Audit) {
    for change in &audit.changes {
        let last = change.commits.last().map_or("", |commit| short(commit));
        let more = if change.commits.len() > 1 {
            format!(" ({})", count(change.commits.len(), "commit"))
        } else {
            String::new()
        };
        page.item(
            &format!("{last}  "),
            if change.ok { Tone::Good } else { Tone::Bad },
            &format!("{}{more}", change.subject),
        );
        for problem in &change.problems {
            page.searchable("  - ", Tone::Bad, problem);
        }
        let people =
            Vec::from_iter(change.signers.iter().map(|one| one.principals.as_ref().unwrap_or(&one.fingerprint)));
        match (change.ok, change.reviews.is_empty()) {
            (true, true) => page.aside(2, "it changes nothing"),
            (true, false) => {
                page.aside(2, &format!("approved in {} by {}", change.reviews.join(", "), some_of(&people, 10)))
            }
            (false, _) => {}
        }
    }
    page.gap();
    let short = audit.changes.iter().filter(|change| !change.ok).count();
    page.text(&format!("Of {}, {short} fell short.", count(audit.changes.len(), "change")));
    page.hints((short > 0).then_some("If a review was made in another clone: onrecord sync"));
}

pub fn posted(page: &mut Page, posted: &Posted) {
    page.text(if posted.summary_changed { "The summary is posted." } else { "The summary is up to date." });
    for (label, ids) in [("Commented: ", &posted.commented), ("Resolved:  ", &posted.resolved)] {
        if !ids.is_empty() {
            page.item(label, Tone::Faint, &ids.join(", "));
        }
    }
    for warning in &posted.warnings {
        page.warning(warning);
    }
    page.command("Read: ", &posted.url);
}

pub fn coverage(page: &mut Page, coverage: &Coverage) {
    for commit in &coverage.commits {
        page.item(
            &format!("{}  ", short(&commit.commit)),
            if commit.covered { Tone::Good } else { Tone::Bad },
            &commit.subject,
        );
        for found in &commit.reviews {
            page.searchable("  ", Tone::Plain, &review(found));
        }
        if !commit.covered {
            page.item("  ", Tone::Plain, "no review covers it");
        }
    }
    for warning in &coverage.warnings {
        page.warning(warning);
    }
    let uncovered = coverage.commits.iter().filter(|commit| !commit.covered).count();
    if coverage.commits.len() > 1 {
        page.gap();
        page.text(&format!("{}, {uncovered} with no review", count(coverage.commits.len(), "commit")));
    }
    page.hints((uncovered > 0).then_some("If one was made in another clone: onrecord sync"));
}

fn review(review: &CoveringReview) -> String {
    let how = match review.how {
        CoveredBy::Commit => "as part of its change",
        CoveredBy::Edited => "under uncommitted edits",
        CoveredBy::Rebase => "before a rebase",
        _ => "before a squash, a rebase or a merge",
    };
    let signed = if review.signature.is_some() { "signed" } else { "unsigned" };
    let decision = match review.decision.as_ref().zip(review.decided_by.as_ref()) {
        Some((decision, by)) => format!("{decision} by {by}, {signed}"),
        None => "no decision".into(),
    };
    let mut outcome = review.outcome.as_ref().map(|outcome| format!("outcome {}; ", name(outcome))).unwrap_or_default();
    if review.assessment.obstacles.first().is_some_and(|worst| worst.is_anothers) && !review.assessment.is_clear() {
        outcome += &format!("{}; ", review.assessment.words);
    }
    let but = review.falls_short.as_ref().map(|why| format!("; but {why}")).unwrap_or_default();
    format!("{} saw it {how}: {outcome}{decision}{but}", review.dialogue)
}

pub fn synced(page: &mut Page, synced: &Synced) {
    let remote = &synced.remote;
    for (old_name, new_name) in &synced.renamed {
        let verb = if synced.dry_run { "would be" } else { "is now" };
        page.text(&format!("{remote} has another review called {old_name}, so yours {verb} {new_name}."));
    }
    let pushed = if synced.dry_run { "Would push: " } else { "Pushed:  " };
    let lists = [("Fetched: ", &synced.fetched), (pushed, &synced.pushed), ("Pruned:  ", &synced.pruned)];
    for (label, names) in lists.iter().filter(|(_, names)| !names.is_empty()) {
        page.item(label, Tone::Faint, &some_of(names, if synced.dry_run { usize::MAX } else { 20 }));
    }
    if !synced.withheld.is_empty() {
        page.heading("Kept here");
    }
    for withheld in &synced.withheld {
        page.item("  - ", Tone::Faint, &format!("{}: {}", withheld.name, withheld.reason));
    }
    let named = if remote == "origin" { String::new() } else { format!(" {}", shell_word(remote)) };
    if let Some(signed) = synced.withheld.iter().rfind(|withheld| withheld.is_signed) {
        let command = format!("onrecord sync{named} --review {}", shell_word(&signed.name));
        page.command("A merge needs the signed one: ", &command);
    } else if synced.withheld.iter().any(|withheld| withheld.may_be_asked_for) {
        page.command("To push one, for good: ", &format!("onrecord sync{named} --review NAME"));
    }
    for error in &synced.errors {
        page.searchable("  - ", Tone::Bad, &error.message);
        page.hints(error.hint.as_deref());
    }
    if synced.dry_run {
        page.text("Nothing was pushed.");
    } else if synced.ok && synced.withheld.is_empty() {
        page.text(&format!("The records here and on {remote} are the same."));
    }
}
