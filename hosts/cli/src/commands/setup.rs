//! `onrecord setup`.

use clap::Args;
use onrecord::{Refusal, api};

use crate::exit::Exit;
use crate::render::Page;
use crate::runner::{Runner, checked, done};
use crate::{render, terminal};

#[derive(Args)]
pub struct Setup {
    #[command(flatten)]
    agents: AgentSetup,
    /// Write your own configuration, for every repository, in place of the project's
    #[arg(long, conflicts_with = "agents")]
    personal: bool,
}

#[derive(Args)]
struct AgentSetup {
    /// Give these the review tools and a skill: claude, codex, gemini or opencode. Or pre-push, pre-receive or gate
    #[arg(value_name = "AGENT")]
    agents: Vec<String>,
    /// The reviewers that they get [default: the configuration's, else the other installed CLIs]
    #[arg(long, requires = "agents", value_name = "RUNTIME[:MODEL],...")]
    with: Vec<String>,
    /// Have each plan of Claude Code's reviewed before it is presented
    #[arg(long, requires = "agents", overrides_with = "no_plan_hook")]
    plan_hook: bool,
    /// Take that hook out again
    #[arg(long, requires = "agents", overrides_with = "plan_hook")]
    no_plan_hook: bool,
    /// Take out all that this put in
    #[arg(long, requires = "agents")]
    remove: bool,
    /// Only show what would change
    #[arg(long, requires = "agents")]
    dry_run: bool,
}

impl AgentSetup {
    /// `None` if no agent is named.
    fn into_request(self) -> Option<api::InstallRequest> {
        let request = api::InstallRequest::default().with(self.with).remove(self.remove).dry_run(self.dry_run);
        let request = request.plan_hook((self.plan_hook || self.no_plan_hook).then_some(self.plan_hook));
        (!self.agents.is_empty()).then(|| request.agents(self.agents))
    }
}

pub fn run(runner: Runner, given: Setup) -> Result<Exit, Refusal> {
    if let Some(request) = given.agents.into_request() {
        return install(runner, request);
    }
    let request = api::SetupRequest::default().personal(given.personal);
    runner.changing().answer(&request, checked(render::setup::setup, |setup| !setup.seats.is_empty()))
}

fn install(runner: Runner, request: api::InstallRequest) -> Result<Exit, Refusal> {
    if !request.dry_run && !runner.json {
        let mut page = Page::for_stdout();
        render::setup::changes(&mut page, &runner.onrecord.call(&request.clone().dry_run(true))?);
        terminal::print(&page.finish());
    }
    runner
        .changing()
        .answer(&request, done(|page, installation| render::setup::installed(page, installation, &request)))
}
