//! What can be found out about an agent CLI for free, before a turn is paid for.

use super::confine::seat::{self, Hold};
use super::probe::{self, Probe};
use super::scratch::Scratch;
use super::{Agent, Call, Places};
use crate::api::RuntimeCheck;
use crate::base::refusal::{Code, Refusal, Result};

const CONFINEMENT: &str = "confinement";

impl RuntimeCheck {
    pub(super) fn passed(name: &str, detail: impl Into<String>) -> Self {
        Self { name: name.into(), ok: Some(true), detail: detail.into(), remedy: None }
    }

    /// Only for what is sure to spoil a turn, since it keeps a review from starting.
    pub(super) fn failed(name: &str, detail: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { name: name.into(), ok: Some(false), detail: detail.into(), remedy: Some(remedy.into()) }
    }

    pub(super) fn unknown(name: &str, detail: impl Into<String>) -> Self {
        Self { name: name.into(), ok: None, detail: detail.into(), remedy: None }
    }
}

/// The checks of a call's CLI, held as its turn would be. There are none where the caller's own code runs it.
pub async fn run(call: &mut Call<'_>, asks_version: bool) -> Result<Vec<RuntimeCheck>> {
    let world = call.world;
    let Some(agent) = call.runtime.agent.as_ref() else { return Ok(Vec::new()) };
    if world.describe().delegated {
        return learn_version(call, asks_version).await.map(|()| Vec::new());
    }
    let scratch = Scratch::new(world, &call.places.base, &world.random_hex(8))?;
    let stage = Places { exchange: scratch.path.clone(), work: scratch.path.clone(), ..call.places.clone() };
    let places = std::mem::replace(&mut call.places, stage);
    let checks = run_held(call, agent, asks_version).await;
    call.hold = Hold::default();
    call.places = places;
    checks
}

async fn learn_version(call: &mut Call<'_>, is_wanted: bool) -> Result<()> {
    if is_wanted && call.version.is_none() {
        call.version = probe::version(call).await?.as_ref().and_then(probe::version_line);
    }
    Ok(())
}

async fn run_held(call: &mut Call<'_>, agent: &Agent, asks_version: bool) -> Result<Vec<RuntimeCheck>> {
    match seat::begin(call).await {
        Err(refusal) if refusal.is(Code::NoConfinement) => {
            return Ok(vec![RuntimeCheck::failed(CONFINEMENT, refusal.message, refusal.hint.unwrap_or_default())]);
        }
        begun => begun?,
    }
    learn_version(call, asks_version).await?;
    let mut checks = (agent.check)(call).await?;
    for failed in checks.iter_mut().filter(|check| check.name == "login" && check.ok == Some(false)) {
        if let Some(remedy) = failed.remedy.as_mut().filter(|_| call.hold.has_stand_in()) {
            *remedy = format!("{remedy}\n{}", seat::HOW_TO_WIDEN);
        }
    }
    if asks_version && call.version.is_none() && call.hold.has_stand_in() {
        let silent = RuntimeCheck::unknown("start", "it gives no version inside its hold");
        checks.push(RuntimeCheck { remedy: Some(seat::HOW_TO_WIDEN.into()), ..silent });
    }
    checks.push(match (&call.hold.shortfall, call.hold.means()) {
        (None, Some(means)) => RuntimeCheck::passed(CONFINEMENT, format!("{means} and its own settings hold it")),
        (shortfall, _) => RuntimeCheck::unknown(CONFINEMENT, shortfall.clone().unwrap_or_default()),
    });
    Ok(checks)
}

/// The refusal for the first of these that failed.
pub fn first_failure(checks: &[RuntimeCheck]) -> Option<Refusal> {
    let failed = checks.iter().find(|check| check.ok == Some(false))?;
    let code = if failed.name == CONFINEMENT { Code::NoConfinement } else { Code::RuntimeFailed };
    Some(Refusal { hint: failed.remedy.clone(), ..code.refuse(&failed.detail) })
}

/// Whether the program's version names this product. Another program might take a subcommand for a prompt.
pub(super) async fn is_product(call: &Call<'_>, product: &str) -> Result<bool> {
    let version = match &call.version {
        Some(known) => Some(known.clone()),
        None => probe::version(call).await?.as_ref().and_then(probe::version_line),
    };
    Ok(version.is_some_and(|line| line.contains(product)))
}

/// The exit status and the output of a subcommand, if it gave any.
pub(super) async fn ask(call: &Call<'_>, arguments: &[&str]) -> Result<Option<(i32, String)>> {
    let Probe { outcome, .. } = probe::probe(call, arguments).await?;
    Ok(outcome.ok())
}

/// A passed check of the login, if the environment holds one of these variables.
pub(super) fn login_by_variable(call: &Call<'_>, names: &[&str]) -> Option<RuntimeCheck> {
    let name = names.iter().find(|name| call.variable(name).is_some())?;
    Some(RuntimeCheck::passed("login", format!("{name} is set")))
}

pub(super) fn unknown_login() -> RuntimeCheck {
    RuntimeCheck::unknown("login", "only a model call would show whether it is logged in")
}
