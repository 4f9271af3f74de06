//! Finds the mail store that a request means, and who is acting in it.

use std::cell::LazyCell;

use super::screen::Guard;
use crate::agents::INSIDE_TURN;
use crate::api::mail::*;
use crate::base::refusal::{Code, Result};
use crate::base::store::location;
use crate::base::{paths, repository};
use crate::mail::{Caller, Engine, Imported};
use crate::world::World;

/// Where a repository keeps its mail, under Git's common directory.
pub const STORE: &str = "onrecord/mail.sqlite3";

/// The store's absolute path, or its URL. `given` is what the request or the environment names.
pub fn locate(world: &dyn World, given: Option<String>) -> Result<String> {
    match given {
        Some(url) if location::is_postgres(&url) => Ok(url),
        // A mistyped URL must not become a file with a password in its name.
        Some(url)
            if url.contains("://")
                || ["postgres:", "postgresql:", "host=", "dbname=", "user="]
                    .iter()
                    .any(|start| url.starts_with(start)) =>
        {
            Err(Code::Unsupported.refuse("a store is a file, or a URL that starts with postgres://"))
        }
        Some(path) if path.is_empty() => Err(Code::BadRequest.refuse("the mail store's path is empty")),
        Some(path) if path.starts_with('/') => Ok(paths::tidy(&path)),
        Some(path) => Ok(world.absolute(&path)),
        None => {
            let repository = repository::current(world);
            let repository = repository.map_err(|refusal| {
                refusal.and_hint("To keep mail outside one, add --store FILE or set ONRECORD_STORE.")
            })?;
            Ok(paths::join(&repository.common, STORE))
        }
    }
}

pub fn store_path(world: &dyn World, store: Option<&str>) -> Result<String> {
    locate(world, store.map(Into::into).or_else(|| world.variable("ONRECORD_STORE")))
}

/// Looking must not make a file.
pub fn store_exists(world: &dyn World, location: &str) -> Result<bool> {
    Ok(location::is_postgres(location) || world.exists(location)?)
}

fn caller(world: &dyn World, principal: Option<&str>, cannot_decide: bool) -> Result<Caller> {
    let variables = LazyCell::new(|| world.variables());
    let variable = |name: &str| {
        variables.iter().find(|(key, value)| key == name && !value.is_empty()).map(|(_, value)| value.clone())
    };
    let address = principal.map(String::from).or_else(|| variable("ONRECORD_AS"));
    let is_person = address.as_ref().is_none_or(|address| address.starts_with("human:"));
    let is_system = principal == Some("system");
    if let Some(turn) = (is_person || is_system).then(|| variable(INSIDE_TURN)).flatten() {
        return Err(
            Code::InsideTurn.refuse(format!("this runs inside the agent turn {turn}, which may not act as a person"))
        );
    }
    Ok(if is_system { Caller::System } else { Caller::Named { address, decides: is_person && !cannot_decide } })
}

pub fn acting<T>(
    world: &dyn World,
    request: &dyn Acting,
    work: impl FnOnce(&Engine<'_>, &Caller) -> Result<T>,
) -> Result<T> {
    let (store, principal, cannot_decide) = request.acting();
    let caller = caller(world, principal, cannot_decide)?;
    work(&Engine::new(world, &Imported::new(world), store_path(world, store)?).screened(&Guard::default()), &caller)
}

/// The addresses that a principal speaks for; `None` for a person who decides.
pub fn own_addresses(world: &dyn World, location: &str, principal: Option<&str>) -> Result<Option<Vec<String>>> {
    match principal.map(String::from).or_else(|| world.variable("ONRECORD_AS")) {
        None => Ok(None),
        Some(address) => Engine::new(world, &Imported::new(world), location.into()).own_addresses(&caller(
            world,
            Some(&address),
            false,
        )?),
    }
}
