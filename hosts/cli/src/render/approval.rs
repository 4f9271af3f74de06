//! What came of `approve`.

use onrecord::api::Approval;

use super::{Page, Tone};

pub fn approval(page: &mut Page, approval: &Approval) {
    let status = &approval.record.status;
    if !approval.approved {
        page.item("NOT APPROVED: ", Tone::Bad, &status.dialogue);
        super::summary::obstacles(page, &approval.obstacles);
        if approval.obstacles.iter().all(|obstacle| obstacle.kind.is_a_matter_of_judgement()) {
            page.command("To rule on that, type in a terminal: ", "onrecord approve");
        } else if let Some(command) = status.next_command.as_ref().filter(|next| !next.starts_with("onrecord approve"))
        {
            page.command("Next: ", command);
        }
        return;
    }
    page.item("Approved: ", Tone::Good, &status.dialogue);
    if let Some(decision) = &status.decision {
        let last = decision.further.last().map(|further| &further.signature).or(decision.countersignatures.last());
        if let Some(signature) = last.or(decision.signature.as_ref()) {
            page.aside(2, &format!("Signed with the key {}.", signature.fingerprint));
        }
    }
    if !approval.to_commit.is_empty() {
        page.heading(
            "This project has no signers yet. For verify to trust you, commit these lines on its default branch",
        );
    }
    for (path, lines) in &approval.to_commit {
        page.heading(path);
        for line in lines.lines() {
            page.command("", line);
        }
    }
    page.gap();
    if approval.record.change.is_some() {
        page.command("Check: ", "onrecord verify");
    }
    page.command("Share: ", "onrecord sync");
}
