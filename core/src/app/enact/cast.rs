//! Who plays which role.

use super::plan::{Plan, Player, Role};
use crate::agents;
use crate::base::digest;
use crate::base::refusal::{Code, Result};
use crate::guard::protocol::suggestion;
use crate::mail::address;

/// The name of the agent that chooses its own roles.
pub const CHOOSER: &str = "agent";
/// Stands for each role that is not named.
pub const EVERY_ROLE: &str = "*";

pub fn is_address(seat: &str) -> bool {
    address::scheme(seat).is_some()
}

impl Player {
    pub fn is_outside(&self) -> bool {
        is_address(&self.seat)
    }

    pub fn roles_in<'s>(&'s self, system: &'s str) -> impl Iterator<Item = &'s String> {
        self.roles.iter().filter(move |(own, _)| own == system).map(|(_, role)| role)
    }

    pub fn plays(&self, system: &str, role: &str) -> bool {
        self.roles_in(system).any(|own| own == role)
    }

    /// Whether a role, as a user typed it, is one of its own.
    pub fn answers_to(&self, plan: &Plan, typed: &str) -> bool {
        resolve(plan, typed).is_ok_and(|roles| roles.iter().any(|role| self.roles.contains(role)))
    }

    /// Its address on a channel. A runtime's is a session's, in the form that every profile takes.
    pub fn address(&self, run: &str) -> String {
        let id = || digest::sha256(format!("{run} {:?}", self.roles)).chars().take(12).collect::<String>();
        if self.is_outside() { self.seat.clone() } else { format!("run:r-{}", id()) }
    }
}

/// Every role, with its name as `PROTOCOL/ROLE`.
pub fn all(plan: &Plan) -> impl Iterator<Item = (String, Role)> {
    let parts = plan.parts.iter().flat_map(|part| part.roles.iter().map(move |role| (part, role)));
    parts.map(|(part, role)| (format!("{}/{role}", part.protocol), (part.system.clone(), role.clone())))
}

/// The roles that `ROLE` or `PROTOCOL/ROLE` names. Letter case counts only where it tells two apart.
pub fn resolve(plan: &Plan, typed: &str) -> Result<Vec<Role>> {
    let matching = |is_same: &dyn Fn(&str) -> bool| {
        let found =
            Vec::from_iter(all(plan).filter(|(name, (_, role))| is_same(name) || is_same(role)).map(|(_, role)| role));
        Some(found).filter(|found| !found.is_empty())
    };
    let (typed, lower) = (typed.trim(), typed.trim().to_lowercase());
    matching(&|name| name == typed).or_else(|| matching(&|name| name.to_lowercase() == lower)).ok_or_else(|| {
        let names = Vec::from_iter(all(plan).map(|(name, (_, role))| if typed.contains('/') { name } else { role }));
        Code::BadRequest
            .on("roles", format!("there is no role {typed:?}"))
            .hint(suggestion(typed, names.iter().map(String::as_str)))
    })
}

/// The players that the request names.
fn named(plan: &Plan) -> Result<Vec<Player>> {
    let mut players = Vec::<Player>::new();
    for (typed, seat) in plan.roles.iter().filter(|(typed, _)| *typed != EVERY_ROLE) {
        let roles = typed.split(',').map(|each| resolve(plan, each)).collect::<Result<Vec<_>>>()?.concat();
        if let Some((_, role)) = roles.iter().find(|role| players.iter().any(|player| player.roles.contains(role))) {
            return Err(Code::BadRequest.on("roles", format!("{role} is given out twice")));
        }
        let mut names = Vec::from_iter(roles.iter().map(|(_, role)| role.as_str()));
        names.dedup();
        let name =
            Some(names.join("+")).filter(|name| name != CHOOSER && players.iter().all(|player| player.name != *name));
        players.push(Player {
            name: name.unwrap_or_else(|| format!("{typed}-{}", players.len() + 1)),
            seat: seat.clone(),
            roles,
        });
    }
    Ok(players)
}

/// The roles that the chooser may take.
pub fn free(plan: &Plan) -> Result<Vec<(String, Role)>> {
    let players = named(plan)?;
    Ok(all(plan).filter(|(_, role)| !players.iter().any(|player| player.roles.contains(role))).collect())
}

/// The whole cast. With a chooser, only the protocols in which it took a role are played.
pub fn complete(plan: &Plan, chosen: &[Role]) -> Result<Vec<Player>> {
    let is_played = |(system, _): &Role| plan.agent.is_none() || chosen.iter().any(|(own, _)| own == system);
    let mut players = named(plan)?;
    players.extend(plan.agent.iter().map(|seat| Player {
        name: CHOOSER.into(),
        seat: seat.clone(),
        roles: chosen.into(),
    }));
    for (name, role) in free(plan)?.into_iter().filter(|(_, role)| is_played(role) && !chosen.contains(role)) {
        let hint = || format!("Give it to a runtime or a mail address: --role {}=claude", role.1);
        let seat = plan
            .roles
            .get(EVERY_ROLE)
            .ok_or_else(|| Code::BadRequest.on("roles", format!("nobody plays {name}")).hint(hint()))?;
        let is_unique = role.1 != CHOOSER && players.iter().all(|player| player.name != role.1);
        players.push(Player {
            name: if is_unique { role.1.clone() } else { name },
            seat: seat.clone(),
            roles: vec![role],
        });
    }
    for player in &mut players {
        player.roles.retain(is_played);
    }
    players.retain(|player| !player.roles.is_empty());
    Ok(players)
}

pub fn check(plan: &Plan) -> Result<()> {
    for seat in plan.roles.values().filter(|seat| !is_address(seat)).chain(&plan.agent) {
        agents::parse_seat(seat)
            .map_err(|refusal| refusal.and_hint("An outside agent is named by its address, such as agent:NAME."))?;
    }
    plan.instructions.keys().try_for_each(|typed| resolve(plan, typed).map(drop))?;
    match plan.agent {
        Some(_) if free(plan)?.is_empty() => {
            Err(Code::BadRequest.on("agent", "every role is given out, so the agent has none to choose"))
        }
        _ => complete(plan, &[]).map(drop),
    }
}
