//! The commands that follow a review: working through its findings, and taking it to a merge.

use clap::{Args, Subcommand};
use onrecord::{Refusal, api};

use crate::Exit;
use crate::arguments::{Secrets, Target};
use crate::commands::{Runner, checked, done};
use crate::render;

#[derive(Subcommand)]
pub enum AfterReview {
    /// List a review's findings, most important first
    Findings {
        /// The review's name or folder, or a record file
        #[arg(required_unless_present = "merge", conflicts_with = "merge")]
        dialogue: Option<String>,
        /// Merge and rank the results of these SARIF files instead
        #[arg(long, value_name = "FILE.sarif", num_args = 1..)]
        merge: Vec<String>,
    },
    /// Show a finding's test and fix, and put them into the working tree
    Apply {
        #[command(flatten)]
        target: Target,
        /// The finding, as in F1
        id: String,
        /// Only show them
        #[arg(long)]
        dry_run: bool,
    },
    /// Run the reproduced tests on the working tree; exit 4 while any fails
    Recheck(Target),
    /// Overrule findings, in this review and later ones of the same change
    Dismiss {
        #[command(flatten)]
        ruled: Ruled,
        /// Why; later reviewers are told
        #[arg(long, short, value_name = "REASON", allow_hyphen_values = true)]
        message: String,
    },
    /// Open findings again
    Reopen {
        #[command(flatten)]
        ruled: Ruled,
        /// Why; later reviewers are told
        #[arg(long, short, value_name = "REASON", allow_hyphen_values = true)]
        message: Option<String>,
    },
    /// Exit 0 only if exactly this change has a signed approval
    Verify {
        /// What the change is to be merged into, whose policy counts [default: the default branch]
        #[arg(long, value_name = "BASE")]
        diff: Option<String>,
        /// Take the change from this revision, in place of the working tree
        #[arg(long, value_name = "REVISION")]
        branch: Option<String>,
        /// Whose signatures count. A tracked file is read from BASE [default: the policy's]
        #[arg(long, value_name = "FILE")]
        allowed_signers: Option<String>,
    },
    /// Find the reviews that cover a commit, or the commits of a range that have none
    Find {
        /// A commit, or OLDER..NEWER
        revision: String,
    },
    /// Fetch and push the records, never by force
    Sync {
        /// A remote's name [default: origin]
        remote: Option<String>,
        /// Also delete the local branch of each review that is decided and pushed
        #[arg(long)]
        prune: bool,
    },
    /// Show what each model has found and cost
    Stats {
        /// Only reviews begun since this date, or within a span such as 30d
        #[arg(long, value_name = "DATE")]
        since: Option<String>,
    },
}

#[derive(Args)]
pub struct Ruled {
    #[command(flatten)]
    target: Target,
    /// The findings, as in F1
    #[arg(value_name = "ID", required = true)]
    ids: Vec<String>,
    #[command(flatten)]
    secrets: Secrets,
}

pub fn run(runner: Runner, command: AfterReview) -> Result<Exit, Refusal> {
    match command {
        AfterReview::Findings { dialogue, merge } => {
            let request = api::FindingsRequest::default().dialogue(dialogue.unwrap_or_default()).merge(merge);
            runner.answer(&request, done(|page, list| render::findings::list(page, list, &request.dialogue)))
        }
        AfterReview::Apply { target, id, dry_run } => {
            let request = api::ApplyRequest::default().dialogue(&*target.dialogue).id(id).dry_run(dry_run);
            runner.answer(&request, done(|page, applied| render::proofs::applied(page, applied, &target.dialogue)))
        }
        AfterReview::Recheck(target) => {
            runner.launching().answer(&api::RecheckRequest::default().dialogue(target.dialogue), |page, recheck| {
                render::proofs::rechecked(page, recheck);
                let fails = recheck.results.iter().any(|result| result.run.ending == api::ProofEnding::Failed);
                if fails { Exit::Tripped } else { Exit::refused_unless(recheck.ok) }
            })
        }
        AfterReview::Dismiss { ruled: Ruled { target, ids, secrets }, message } => {
            let request = api::DismissRequest::default().dialogue(target.dialogue).ids(ids.clone()).message(message);
            let describe = done(|page, list| render::findings::ruled(page, list, &ids));
            runner.changing().answer(&request.allow_secrets(secrets.allow_secret), describe)
        }
        AfterReview::Reopen { ruled: Ruled { target, ids, secrets }, message } => {
            let request = api::ReopenRequest::default().dialogue(target.dialogue).ids(ids.clone()).message(message);
            let describe = done(|page, list| render::findings::ruled(page, list, &ids));
            runner.changing().answer(&request.allow_secrets(secrets.allow_secret), describe)
        }
        AfterReview::Verify { diff, branch, allowed_signers } => {
            let request = api::VerifyRequest::default().diff(diff).branch(branch).allowed_signers(allowed_signers);
            runner.answer(&request, checked(render::merge::verification, |verification| verification.ok))
        }
        AfterReview::Find { revision } => runner.answer(
            &api::FindRequest::default().revision(revision),
            checked(render::merge::coverage, |coverage| coverage.ok),
        ),
        AfterReview::Sync { remote, prune } => runner.answer(
            &api::SyncRequest::default().remote(remote).prune(prune),
            checked(render::merge::synced, |synced| synced.ok),
        ),
        AfterReview::Stats { since } => {
            runner.answer(&api::StatsRequest::default().since(since), done(render::findings::stats))
        }
    }
}
