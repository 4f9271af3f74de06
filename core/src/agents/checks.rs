//! What can be found out about an agent CLI for free, before a turn is paid for.

use super::Call;
use super::probe::{self, Probe};
use crate::api::RuntimeCheck;
use crate::base::refusal::{Code, Refusal, Result};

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

/// The checks of a call's CLI. There are none where the caller's own code runs it, perhaps somewhere else.
pub async fn run(call: &Call<'_>) -> Result<Vec<RuntimeCheck>> {
    match &call.runtime.agent {
        Some(agent) if !call.world.describe().delegated => (agent.check)(call).await,
        _ => Ok(Vec::new()),
    }
}

/// The refusal for the first of these that failed.
pub fn first_failure(checks: &[RuntimeCheck]) -> Option<Refusal> {
    let failed = checks.iter().find(|check| check.ok == Some(false))?;
    Some(Refusal { hint: failed.remedy.clone(), ..Code::RuntimeFailed.refuse(&failed.detail) })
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
