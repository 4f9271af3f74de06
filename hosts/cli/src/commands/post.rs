//! `onrecord post`.

use clap::{Args, ValueEnum};
use onrecord::api::ForgeKind;
use onrecord::{Refusal, api};

use crate::exit::Exit;
use crate::options::Target;
use crate::render;
use crate::runner::{Runner, done};

#[derive(Args)]
pub struct Post {
    #[command(flatten)]
    target: Target,
    /// The remote whose forge has the pull request [default: origin]
    #[arg(long)]
    remote: Option<String>,
    /// What kind of forge that is [default: by its host, or Git's onrecord.forge]
    #[arg(long, ignore_case = true)]
    forge: Option<Forge>,
    /// The pull request [default: the open one whose head is the reviewed commit]
    #[arg(long, value_name = "NUMBER")]
    pull: Option<u64>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Forge {
    Github,
    Gitlab,
    Gitea,
    Forgejo,
}

pub fn run(runner: Runner, given: Post) -> Result<Exit, Refusal> {
    let forge = given.forge.map(|forge| match forge {
        Forge::Github => ForgeKind::Github,
        Forge::Gitlab => ForgeKind::Gitlab,
        Forge::Gitea | Forge::Forgejo => ForgeKind::Gitea,
    });
    let request =
        api::PostRequest::default().dialogue(given.target.dialogue).remote(given.remote).forge(forge).pull(given.pull);
    runner.changing().answer(&request, done(render::merge::posted))
}
