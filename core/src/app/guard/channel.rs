//! Binds a mail channel to a protocol.

use crate::api::guard::{BindRequest, GuardedSystem};
use crate::app::mail_store;
use crate::base::refusal::{Code, Result};
use crate::base::store::Transaction;
use crate::guard::file::File;
use crate::guard::protocol::{self};
use crate::guard::system::System;
use crate::guard::system::Which;
use crate::world::World;

pub fn bind(world: &dyn World, request: &BindRequest) -> Result<GuardedSystem> {
    let name = request.channel.strip_prefix("channel:").unwrap_or(&request.channel);
    if request.unbind {
        return unbind(world, request, name);
    }
    let system = System::new(Some(name), File::require(world, request.source())?, request.protocol.as_deref())?;
    request.roles.keys().try_for_each(|role| system.check_role(role))?;
    if let Some(role) = system.protocol.roles().iter().find(|role| !request.roles.contains_key(*role)) {
        return Err(Code::BadRequest
            .on("roles", format!("nobody plays {role}"))
            .hint(format!("Add: --role {role}=agent:NAME")));
    }
    if !request.unchecked {
        protocol::require_sound(&*system.protocol)?;
    }
    let system = System { addresses: request.roles.clone(), ..system };
    let players = Vec::from_iter(request.roles.values().map(String::as_str));
    mail_store::acting(world, request, |engine, caller| {
        engine.set_up_channel(caller, name, &players, &|store, others| {
            let stored = system.stored(store).map_err(|refusal| {
                if refusal.is(Code::ProtocolChanged) {
                    refusal.hint("Its histories only make sense under that one. Bind a channel of another name.")
                } else {
                    refusal
                }
            })?;
            if let Some(member) = others.first().filter(|_| stored.is_none_or(|stored| stored.addresses.is_empty())) {
                let refusal = Code::Conflict.on("channel", format!("{member} is in channel:{name}, and plays no role"));
                return Err(refusal.hint(format!("Bind a new channel, or first: onrecord mail leave {name} {member}")));
            }
            system.save(store);
            system.status(store, Which::Latest, &|_| true)
        })
    })
}

fn unbind(world: &dyn World, request: &BindRequest, name: &str) -> Result<GuardedSystem> {
    mail_store::acting(world, request, |engine, caller| {
        engine.require_decider(caller, "unbind a channel")?;
        let store = Transaction::begin(world, &engine.location, true)?;
        let mut system = System::require(&store, name)?;
        if std::mem::take(&mut system.addresses).is_empty() {
            return Err(Code::Conflict.on("channel", format!("channel:{name} is not bound")));
        }
        system.save(&store);
        let status = system.status(&store, Which::Latest, &|_| true)?;
        store.commit().map(|()| status)
    })
}
