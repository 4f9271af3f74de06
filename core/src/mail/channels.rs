//! Channels and their members (§7.2).

use super::address::{self, Scheme};
use super::engine::{Caller, Engine};
use super::input::invalid;
use super::store::{Transaction, cells};
use crate::api::mail::{Channel, Channels, Hook, Profile};
use crate::base::refusal::{Code, Result};
use crate::base::text;

impl Transaction<'_> {
    pub fn channel_names(&self) -> Result<Vec<String>> {
        self.texts("SELECT name FROM mail_channels ORDER BY name", Vec::new())
    }

    pub fn channel(&self, name: &str) -> Result<Channel> {
        Ok(Channel {
            name: name.into(),
            members: self.texts("SELECT member FROM mail_members WHERE channel = ?1 ORDER BY number", cells![name])?,
        })
    }

    pub fn add_members(&self, name: &str, members: &[&str]) {
        self.run("INSERT INTO mail_channels VALUES (?1) ON CONFLICT DO NOTHING", cells![name]);
        for member in members {
            self.run(
                "INSERT INTO mail_members (channel, member) VALUES (?1, ?2) ON CONFLICT DO NOTHING",
                cells![name, member],
            );
        }
    }
}

impl Engine<'_> {
    /// Who a channel reaches now. `index` is its place in `to`.
    pub(super) fn members(&self, transaction: &Transaction<'_>, name: &str, index: usize) -> Result<Vec<String>> {
        let mut members = transaction.channel(name)?.members;
        if let Some(epic) = name.strip_prefix("epic/").filter(|_| transaction.profile() == Profile::Dispatch) {
            members.extend(
                transaction
                    .texts("SELECT 'task:' || id FROM mail_items WHERE parent = ?1 ORDER BY id", cells![epic])?,
            );
        }
        let implicit =
            self.ask(transaction, "implicit_members", name, || Hook::ImplicitMembers { channel: name.into() })?;
        for member in implicit
            .iter()
            .filter_map(|reply| reply.as_array())
            .flatten()
            .map(|member| member.as_str().unwrap_or_default())
        {
            transaction
                .profile()
                .parse(member, "an implicit member")
                .map_err(|refusal| Code::Unavailable.refuse(refusal.message))?;
            members.push(member.into());
        }
        if members.is_empty()
            && let known = transaction.channel_names()?
            && !known.iter().any(|known| known == name)
        {
            let hint = text::nearest(name, known.iter().map(String::as_str)).map_or_else(
                || format!("To make it: onrecord mail join {name}"),
                |meant| format!("Did you mean channel:{meant}?"),
            );
            return Err(Code::NotFound
                .on(format_args!("to[{index}]"), format!("nobody has joined channel:{name}"))
                .hint(hint));
        }
        members.retain(|member| address::scheme(member) != Some(Scheme::Channel));
        Ok(members)
    }

    pub fn channels(&self, caller: &Caller) -> Result<Channels> {
        self.read(|transaction| {
            transaction.authorize(caller)?;
            Ok(Channels {
                channels: transaction
                    .channel_names()?
                    .iter()
                    .map(|name| transaction.channel(name))
                    .collect::<Result<_>>()?,
                changed: false,
            })
        })
    }

    pub fn set_member(&self, caller: &Caller, channel: &str, member: Option<&str>, joins: bool) -> Result<Channels> {
        self.write(|transaction| {
            let principal = transaction.authorize(caller)?;
            let profile = transaction.profile();
            let channel = profile.complete("channel", channel, "channel")?;
            let own =
                transaction.session(&principal.address)?.item.map_or(principal.address, |item| address::task(&item));
            let name = address::part(&channel);
            let member = member.unwrap_or(&own);
            if matches!(profile.parse(member, "member")?, Scheme::Run | Scheme::Channel) && joins {
                return Err(invalid("member", "must be a person, an agent or a work item"));
            }
            if !principal.decides && member != own {
                return Err(Code::Forbidden.on("member", "only a person may change another's channels"));
            }
            let was_member = transaction.channel(name)?.members.iter().any(|listed| listed == member);
            if joins {
                transaction.add_members(name, &[member])
            } else {
                transaction.run("DELETE FROM mail_members WHERE channel = ?1 AND member = ?2", cells![name, member])
            }
            Ok(Channels { channels: vec![transaction.channel(name)?], changed: was_member != joins })
        })
    }
}
