//! The registered agents, and a store's settings.

use serde_json::{Value, json};

use super::address::{self, Scheme};
use super::engine::{Caller, Engine};
use super::store::{Transaction, cells, to_json};
use super::{gates, terms};
use crate::api::mail::{Agent, AgentStatus, ConfigureRequest, MailSettings, SetAgentRequest};
use crate::base::refusal::{Code, Result};
use crate::base::{json, text};

impl Transaction<'_> {
    /// A registered agent's status, and whether it is muted.
    pub fn standing(&self, address: &str) -> Result<Option<(AgentStatus, bool)>> {
        if address::scheme(address) != Some(Scheme::Agent) {
            return Ok(None);
        }
        let row = self.row("SELECT status, muted FROM mail_agents WHERE address = ?1", cells![address])?;
        row.map(|row| Ok((row.choice(0)?, row.number(1) == 1))).transpose()
    }

    /// Once it is no longer pending, its registration gate has no effect.
    pub fn put_agent(&self, address: &str, status: AgentStatus, muted: bool) {
        self.run(
            "INSERT INTO mail_agents VALUES (?1, ?2, ?3, NULL) ON CONFLICT (address) DO UPDATE \
             SET status = ?2, muted = ?3, registration = CASE WHEN ?2 = 'pending' THEN mail_agents.registration END",
            cells![address, terms::name(&status), muted],
        );
    }

    pub fn agent(&self, address: &str) -> Result<Agent> {
        let (status, muted) = self
            .standing(address)?
            .ok_or_else(|| Code::NotFound.on("agent", format!("{address} is not registered")))?;
        let sql = "SELECT m.id FROM mail_agents a JOIN mail_messages m ON m.sender = ?1 AND m.idempotency_key = 'register ' || a.registration \
                   JOIN mail_questions q ON q.id = m.id WHERE a.address = ?2 AND q.answer IS NULL";
        Ok(Agent {
            address: address.into(),
            status,
            muted,
            owner: self.settings.owner.clone(),
            notice: None,
            gate: self.texts(sql, cells![self.profile().system(), address])?.pop(),
        })
    }

    fn agent_address(&self, typed: &str) -> Result<String> {
        match self.profile().complete("agent", typed, "agent")? {
            address if address == self.profile().system() => {
                Err(Code::Forbidden.on("agent", format!("{address} is the host's own address")))
            }
            address => Ok(address),
        }
    }
}

/// The input for the gate that approves an agent. `key` names its registration.
pub fn registration(owner: &str, body: &str, (agent, client, key): (&str, &str, &str)) -> Value {
    let data = json!({ "type": "agent-registration", "agent": agent, "client": client, "key": key });
    let mut gate = gates::raising(owner, body, data);
    json::extend(&mut gate, json!({ "idempotencyKey": format!("register {key}") }));
    gate
}

impl Engine<'_> {
    pub fn require_decider(&self, caller: &Caller, action: &str) -> Result<()> {
        self.read(|transaction| transaction.require_decider(caller, action).map(drop))
    }

    pub fn agents(&self, caller: &Caller) -> Result<Vec<Agent>> {
        self.read(|transaction| {
            transaction.authorize(caller)?;
            transaction
                .texts("SELECT address FROM mail_agents ORDER BY address", Vec::new())?
                .iter()
                .map(|address| transaction.agent(address))
                .collect()
        })
    }

    /// Anyone may ask. Asking again changes nothing, so a revoked agent stays revoked.
    pub fn register(&self, typed: &str, client: Option<&str>) -> Result<Agent> {
        let drawn = self.world.random_hex(8);
        let (address, key) = self.write(|transaction| {
            let address = transaction.agent_address(typed)?;
            transaction.run(
                "INSERT INTO mail_agents VALUES (?1, 'pending', 0, ?2) ON CONFLICT DO NOTHING",
                cells![address, drawn],
            );
            let key =
                transaction.texts("SELECT registration FROM mail_agents WHERE address = ?1", cells![address])?.pop();
            Ok((address, key))
        })?;
        if let Some(key) = key {
            let client = text::excerpt(client.unwrap_or("an unnamed program"), 80);
            let body = format!("{address} asks to send and read mail, from {client}.");
            self.send(&Caller::System, &registration(&self.owner_of(&address)?, &body, (&address, &client, &key)))?;
        }
        self.read(|transaction| transaction.agent(&address))
    }

    pub fn set_agent(
        &self,
        caller: &Caller,
        SetAgentRequest { agent, status, muted, .. }: &SetAgentRequest,
    ) -> Result<Agent> {
        let (gate, agent) = self.write(|transaction| {
            transaction.require_decider(caller, "approve, revoke or mute an agent")?;
            let address = transaction.agent_address(agent)?;
            let mut notice = None;
            if *status == Some(AgentStatus::Approved) && transaction.standing(&address)?.is_none() {
                let pending =
                    transaction.texts("SELECT address FROM mail_agents WHERE status = 'pending'", Vec::new())?;
                if let Some(meant) =
                    pending.iter().find(|other| other.ends_with(&format!("/{}", address::part(&address))))
                {
                    let refusal =
                        Code::NotFound.on("agent", format!("{address} is not registered, but {meant} is waiting"));
                    return Err(refusal.hint(format!("To approve that one: onrecord mail agents approve {meant}")));
                }
                let known = transaction.texts("SELECT address FROM mail_agents", Vec::new())?;
                notice = Some(address::notice_of_new("agent", &address, &known));
                transaction.put_agent(&address, AgentStatus::Approved, false);
            }
            if *status == Some(AgentStatus::Revoked) {
                transaction.end_tokens_of(&address)?;
            }
            let old = transaction.agent(&address)?;
            transaction.put_agent(&address, status.unwrap_or(old.status), muted.unwrap_or(old.muted));
            Ok((old.gate, Agent { notice, ..transaction.agent(&address)? }))
        })?;
        if let Some(gate) = gate.filter(|_| agent.status != AgentStatus::Pending) {
            // If someone has just answered it, that answer has no effect now.
            let _ =
                self.close(caller, &gate, &format!("{} was {} directly", agent.address, terms::name(&agent.status)));
        }
        Ok(agent)
    }

    pub fn configure(&self, caller: &Caller, request: &ConfigureRequest) -> Result<MailSettings> {
        self.write(|transaction| {
            transaction.require_decider(caller, "see or change the settings")?;
            let old = &transaction.settings;
            let settings = MailSettings {
                profile: request.profile.unwrap_or(old.profile),
                owner: old.profile.complete("human", request.owner.as_ref().unwrap_or(&old.owner), "owner")?,
                urgent_per_hour: request.urgent_per_hour.unwrap_or(old.urgent_per_hour),
                agent_turns_per_thread_per_hour: request.agent_turns_per_thread_per_hour.unwrap_or(old.agent_turns_per_thread_per_hour),
            };
            let in_use = "SELECT 1 FROM mail_messages UNION ALL SELECT 1 FROM mail_items UNION ALL SELECT 1 FROM mail_agents LIMIT 1";
            if settings.profile != old.profile && transaction.row(in_use, Vec::new())?.is_some() {
                return Err(Code::Conflict.on("profile", "the profile decides what addresses mean, so only an empty store can change it"));
            }
            if settings != *old {
                transaction.run("UPDATE mail_store SET settings = ?1", cells![to_json(&settings)]);
            }
            Ok(settings)
        })
    }
}
