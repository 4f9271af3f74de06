//! `onrecord approve`.

use std::collections::BTreeMap;
use std::io::IsTerminal;

use clap::Args;
use onrecord::api::{Approval, ApproveRequest, DismissRequest, Obstacle, ObstacleKind};
use onrecord::{Onrecord, Refusal};

use crate::exit::Exit;
use crate::options::{Secrets, Target};
use crate::render::Page;
use crate::runner::{Runner, checked};
use crate::{question, render, terminal};

#[derive(Args)]
pub struct Approve {
    #[command(flatten)]
    target: Target,
    /// Your reasons
    #[arg(long, short, value_name = "TEXT", allow_hyphen_values = true)]
    message: Option<String>,
    /// Sign with this SSH key; a .pub file signs through your agent [default: Git's user.signingkey]
    #[arg(long, value_name = "KEYFILE")]
    sign: Option<String>,
    /// Accept this file, although no seat saw it
    #[arg(long, value_name = "PATH", num_args = 1..)]
    unseen: Vec<String>,
    #[command(flatten)]
    secrets: Secrets,
}

pub fn run(runner: Runner, given: Approve) -> Result<Exit, Refusal> {
    let request = ApproveRequest::default().dialogue(given.target.dialogue).message(given.message).sign(given.sign);
    let mut request = request.unseen(given.unseen).allow_secrets(given.secrets.allow_secret);
    let look = |request: &ApproveRequest| runner.onrecord.call(&request.clone().dry_run(true));
    // With no review of the work as it is, there is nothing to rule on. The call itself says why, unless no seat has to see it.
    let is_current = |seen: &Approval| seen.obstacles.iter().all(|obstacle| obstacle.kind != ObstacleKind::MovedOn);
    if let Some(mut seen) = (!runner.json).then(|| look(&request).ok()).flatten().filter(is_current) {
        // What is signed is what was shown, even if another review has begun meanwhile.
        request.dialogue.clone_from(&seen.record.status.dialogue);
        let mut page = Page::for_stdout();
        render::dialogue::overview(&mut page, &seen.record);
        terminal::print(&(page.finish() + "\n"));
        // A dismissal can open another wording of its finding, which then needs a ruling of its own.
        while std::io::stdin().is_terminal() && ask_for_rulings(&runner.onrecord, &seen, &mut request)? {
            let before = std::mem::replace(&mut seen, look(&request)?);
            if before.obstacles == seen.obstacles {
                break;
            }
        }
    }
    runner.changing().answer(&request, checked(render::approval::approval, |approval| approval.approved))
}

fn can_be_ruled_on(obstacle: &Obstacle) -> bool {
    let by_name = [ObstacleKind::Open, ObstacleKind::Unseen, ObstacleKind::Unreadable];
    by_name.contains(&obstacle.kind) || obstacle.kind.is_a_matter_of_judgement()
}

/// Gives whether each obstacle got a ruling. Enter alone gives none.
fn ask_for_rulings(onrecord: &Onrecord, seen: &Approval, request: &mut ApproveRequest) -> Result<bool, Refusal> {
    if seen.obstacles.is_empty() || !seen.obstacles.iter().all(can_be_ruled_on) {
        return Ok(false);
    }
    let own = &seen.record.status.dialogue;
    let mut dismissals = BTreeMap::new();
    for obstacle in seen.obstacles.iter().filter(|obstacle| obstacle.kind == ObstacleKind::Open) {
        let review = obstacle.review.as_ref().unwrap_or(own);
        for id in &obstacle.findings {
            let finding = seen.record.summary.findings.iter().find(|finding| review == own && finding.id == *id);
            let words =
                finding.map_or_else(|| obstacle.message.clone(), |finding| format!("{id} is open: {}", finding.title));
            let reason = question::ask(&format!("{words}\nTo dismiss {id}, give your reason; Enter stops: "))?;
            if reason.is_empty() {
                return Ok(false);
            }
            dismissals.insert((review, id), reason);
        }
    }
    // A seat that objected only over these is overruled with them, so the rest is asked afterwards.
    if dismissals.is_empty() {
        return accept(&seen.obstacles, request);
    }
    for ((review, id), reason) in dismissals {
        // The approval's own signature vouches for a dismissal that comes before it, on the same record.
        let is_vouched = review == own && seen.record.status.decision.is_none();
        let key = (!is_vouched).then(|| request.sign.clone().unwrap_or_else(|| "git".into()));
        let dismissal = DismissRequest::default().dialogue(review).ids([id.clone()]).message(reason).sign(key);
        onrecord.call(&dismissal.allow_secrets(request.allow_secrets.clone()))?;
    }
    Ok(true)
}

fn accept(obstacles: &[Obstacle], request: &mut ApproveRequest) -> Result<bool, Refusal> {
    let mut ruled = request.clone();
    for obstacle in obstacles {
        let answer = question::ask(&format!("In the way: {}\nApprove all the same? Type yes: ", obstacle.message))?;
        if !["y", "yes"].contains(&answer.to_lowercase().as_str()) {
            return Ok(false);
        }
        match obstacle.kind {
            ObstacleKind::Unseen => ruled.unseen.extend(obstacle.files.clone()),
            ObstacleKind::Unreadable => ruled.set_aside.extend(obstacle.review.clone()),
            kind => ruled.despite.push(kind),
        }
    }
    *request = ruled;
    Ok(true)
}
