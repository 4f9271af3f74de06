//! Work items, and the runtimes that they are tied to.

use super::a2a::results;
use super::address;
use super::engine::{Caller, Engine};
use super::input::invalid;
use super::store::{Transaction, cells, to_json};
use crate::agents;
use crate::api::Spent;
use crate::api::mail::{Item, Message, SetItemRequest, WorkResults};
use crate::base::refusal::Result;
use crate::base::text::secrets::Scanner;
use crate::turn::seat;

impl Transaction<'_> {
    /// A work item's id, from one that may have been typed as an address.
    pub fn item_id(&self, typed: &str) -> Result<String> {
        Ok(address::part(&self.profile().complete("task", typed, "item")?).into())
    }

    fn items(&self, condition: &str, parameters: Vec<crate::world::Cell>) -> Result<Vec<Item>> {
        let rows = self.rows(
            &format!(
                "SELECT settings, CASE WHEN id IN (SELECT item FROM mail_wakes) THEN 1 END FROM mail_items WHERE {condition} ORDER BY id"
            ),
            parameters,
        )?;
        rows.iter().map(|row| Ok(Item { waking: row.number(1) == 1, ..row.json(0)? })).collect()
    }

    pub fn item(&self, id: &str) -> Result<Option<Item>> {
        Ok(self.items("id = ?1", cells![id])?.pop())
    }

    pub fn set_spent(&self, id: &str, spent: &Spent) -> Result<()> {
        if let Some(item) = self.item(id)? {
            self.put_item(&Item { spent: spent.clone(), ..item });
        }
        Ok(())
    }

    pub fn put_item(&self, item: &Item) {
        self.run(
            "INSERT INTO mail_items VALUES (?1, ?2, ?3) ON CONFLICT (id) DO UPDATE SET parent = ?2, settings = ?3",
            cells![item.id, item.parent, to_json(&Item { waking: false, ..item.clone() })],
        );
        self.run("UPDATE a2a_tasks SET touched_at = ?1 WHERE item = ?2", cells![self.now(), item.id]);
    }
}

impl Engine<'_> {
    pub fn items(&self, caller: &Caller) -> Result<Vec<Item>> {
        self.read(|transaction| transaction.authorize(caller).and_then(|_| transaction.items("1 = 1", Vec::new())))
    }

    pub fn set_item(&self, caller: &Caller, request: &SetItemRequest) -> Result<Item> {
        let text =
            |given: &Option<String>, old: Option<String>| given.clone().or(old).filter(|text| !text.trim().is_empty());
        request.results.iter().try_for_each(|given| results::check(given, &Scanner::new(self.world, [])))?;
        self.write(|transaction| {
            transaction.require_decider(caller, "change a work item")?;
            let id = transaction.item_id(&request.item)?;
            let old = transaction.item(&id)?;
            let known = || transaction.texts("SELECT 'task:' || id FROM mail_items", Vec::new());
            let notice = if old.is_none() {
                Some(address::notice_of_new("work item", &address::task(&id), &known()?))
            } else {
                None
            };
            let old = old.unwrap_or_default();
            request.status.map_or(Ok(()), |status| transaction.check_staging(&old, status))?;
            let item = Item {
                id,
                runtime: text(&request.runtime, old.runtime),
                instructions: text(&request.instructions, old.instructions),
                policy: request.policy.unwrap_or(old.policy),
                status: request.status.unwrap_or(old.status),
                parent: text(&request.parent, old.parent).map(|parent| transaction.item_id(&parent)).transpose()?,
                timeout_seconds: request.timeout_seconds.or(old.timeout_seconds),
                require_served: request.require_served.unwrap_or(old.require_served),
                limits: request.limits.or(&old.limits),
                spent: old.spent,
                model_aliases: request.model_aliases.clone().unwrap_or(old.model_aliases),
                drop_env: request.drop_env.clone().unwrap_or(old.drop_env),
                waking: old.waking,
                notice: None,
                title: old.title,
                results: request.results.clone().or(old.results).filter(|results| *results != WorkResults::default()),
            };
            if item.timeout_seconds == Some(0) {
                return Err(invalid("timeout_seconds", "must be 1 or more"));
            }
            if !item.limits.are_above_zero() {
                return Err(invalid("limits", "must be above zero"));
            }
            if let Some(typed) = &item.runtime {
                seat::check_provable(agents::parse_seat(typed)?.0, item.require_served)?;
            }
            transaction.put_item(&item);
            if item.status.has_ended() {
                transaction.settle_handoff(&item.id)?;
            }
            Ok(Item { notice, ..item })
        })
    }
}

impl Engine<'_> {
    /// By item, the last message of its turns. Each of those has a key, and so is found through an index.
    pub fn last_replies(&self, items: &[Item]) -> Result<std::collections::BTreeMap<String, Message>> {
        let condition = "idempotency_key IS NOT NULL AND sender IN (SELECT address FROM mail_sessions WHERE item = ?1) \
                         ORDER BY +number DESC LIMIT 1";
        self.read(|transaction| {
            let last = |item: &Item| {
                Ok(transaction.messages(condition, cells![item.id])?.pop().map(|last| (item.id.clone(), last)))
            };
            items.iter().filter_map(|item| last(item).transpose()).collect()
        })
    }
}
