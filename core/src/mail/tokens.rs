//! Bearer tokens, which the store knows only by their digests, and agents that register from elsewhere.

use super::a2a::clients;
use super::address::{self, Scheme};
use super::engine::{Caller, Engine, Principal};
use super::input::{Origin, invalid};
use super::roster::registration;
use super::store::{Transaction, cells, to_json};
use crate::api::mail::{Agent, AgentStatus, CreateTokenRequest, IssuedToken, Tier, Token};
use crate::base::refusal::{Code, Refusal, Result};
use crate::base::{digest, text};

/// The field of a refusal that is about the token itself.
pub const FIELD: &str = "authorization";
/// Anyone may register, and each registration is a gate in someone's inbox.
const MOST_PENDING: u64 = 20;
const MOST_PASSKEYS: u64 = 50;

/// The same for a token that is missing, unknown, revoked or of the wrong kind.
pub fn unknown() -> Refusal {
    Code::Forbidden
        .on(FIELD, "this needs a valid bearer token that is not an A2A client's")
        .hint("A person can make one: onrecord token create ADDRESS")
}

impl Token {
    pub(crate) fn caller(&self) -> Caller {
        Caller::Named { address: Some(self.address.clone()), decides: self.tier >= Tier::Decide }
    }
}

impl Transaction<'_> {
    /// A token, and its holder if that may act. A client's token opens only the A2A routes, and no other opens them.
    ///
    /// It is one query, since every other writer waits for it.
    pub fn bearer(&self, digest: &str, is_client: bool) -> Result<(Token, Result<Principal>)> {
        let sql = "SELECT t.token, a.status, a.muted FROM mail_tokens t LEFT JOIN mail_agents a ON a.address = t.address \
                   WHERE t.hash = ?1";
        let row = self.row(sql, cells![digest])?.ok_or_else(unknown)?;
        let token: Token = row.json(0)?;
        if token.revoked_at.is_some() || (token.tier == Tier::Client) != is_client {
            return Err(unknown());
        }
        let standing = || row.optional(1).map(|_| Ok((row.choice(1)?, row.number(2) == 1))).transpose();
        let holder = self.principal(&token.address, token.tier >= Tier::Decide, standing);
        Ok((token, holder))
    }

    fn end_token(&self, mut token: Token) -> Token {
        token.revoked_at.get_or_insert(self.now());
        self.run("UPDATE mail_tokens SET token = ?1 WHERE id = ?2", cells![to_json(&token), token.id]);
        token
    }

    /// For good, so that approving an agent again does not revive one that leaked.
    pub fn end_tokens_of(&self, address: &str) -> Result<()> {
        let rows = self.rows("SELECT token FROM mail_tokens WHERE address = ?1", cells![address])?;
        rows.iter().try_for_each(|row| row.json(0).map(|token| drop(self.end_token(token))))
    }

    fn issue(&self, address: &str, tier: Tier, secret: &str) -> IssuedToken {
        let hash = digest::sha256(secret);
        let id = format!("k-{}", hash.split_at(12).0);
        let token = Token { id, address: address.into(), tier, created_at: self.now(), revoked_at: None };
        self.run("INSERT INTO mail_tokens VALUES (?1, ?2, ?3, ?4)", cells![hash, token.id, address, to_json(&token)]);
        IssuedToken { token, secret: secret.into() }
    }
}

impl Engine<'_> {
    fn draw_secret(&self) -> Result<String> {
        let digits = Some(self.world.random_hex(32)).filter(|digits| digits.len() == 64);
        digits.map(|digits| format!("orc_{digits}")).ok_or_else(|| Code::Io.refuse("the system gave no random bytes"))
    }

    /// The token with this digest, if its holder may act.
    pub fn identify(&self, digest: &str, is_client: bool) -> Result<Token> {
        self.read(|transaction| {
            let (token, holder) = transaction.bearer(digest, is_client)?;
            match holder {
                Err(refusal) if is_client && refusal.is(Code::Forbidden) => Err(unknown()),
                outcome => outcome.map(|_| token),
            }
        })
    }

    pub fn create_token(&self, caller: &Caller, request: &CreateTokenRequest) -> Result<IssuedToken> {
        let address = &request.address;
        let secret = self.draw_secret()?;
        self.write(|transaction| {
            transaction.require_decider(caller, "make a token")?;
            let tiers: &[Tier] = match transaction.profile().parse(address, "address")? {
                Scheme::Human => &[Tier::Decide, Tier::Request, Tier::Operator],
                Scheme::Agent if clients::is_client_name(address) => &[Tier::Client],
                Scheme::Agent if address != transaction.profile().system() => &[Tier::Request],
                _ => return Err(invalid("address", "must be a person's or an agent's")),
            };
            let tier =
                request.tier.or(tiers.first().copied()).filter(|tier| tiers.contains(tier)).ok_or_else(|| {
                    let allowed = Vec::from_iter(tiers.iter().map(crate::base::json::name)).join(" or ");
                    invalid("tier", &format!("must be {allowed} for {address}"))
                        .hint("Only a person decides, and a client's name starts with a2a., as in agent:a2a.partner.")
                })?;
            if tier == Tier::Client || !request.recipients.is_empty() {
                transaction.put_client(address, &request.recipients)?;
            }
            match transaction.standing(address)? {
                None if tier < Tier::Decide && address::scheme(address) == Some(Scheme::Agent) => {
                    transaction.put_agent(address, AgentStatus::Approved, false);
                }
                _ => drop(transaction.authorize(&Caller::plain(address))?),
            }
            Ok(transaction.issue(address, tier, &secret))
        })
    }

    pub fn tokens(&self, caller: &Caller) -> Result<Vec<Token>> {
        self.read(|transaction| {
            transaction.require_decider(caller, "list the tokens")?;
            let rows = transaction.rows("SELECT token FROM mail_tokens ORDER BY id", Vec::new())?;
            let mut tokens = rows.iter().map(|row| row.json(0)).collect::<Result<Vec<Token>>>()?;
            tokens.sort_by_key(|token| token.created_at.clone());
            Ok(tokens)
        })
    }

    /// A leaked secret names its token too.
    pub fn revoke_token(&self, caller: &Caller, id: &str) -> Result<Token> {
        self.write(|transaction| {
            transaction.require_decider(caller, "revoke a token")?;
            let row = transaction
                .row("SELECT token FROM mail_tokens WHERE id = ?1 OR hash = ?2", cells![id, digest::sha256(id)])?;
            let absent =
                || Code::NotFound.on("token", "there is no such token").hint("To see them: onrecord token list");
            Ok(transaction.end_token(row.ok_or_else(absent)?.json(0)?))
        })
    }

    /// Registers `agent:OPERATOR/NAME`, and gives it a token that works once a person has approved it.
    /// A name that is known is refused, since the token would be that agent's.
    pub fn enrol(&self, operator: &str, name: &str, program: Option<&str>) -> Result<(Agent, String)> {
        if !super::is_identifier(name) {
            return Err(invalid("name", "must be 1 to 64 of a-z, 0-9, '.', '_' and '-'"));
        }
        let address = format!("agent:{operator}/{name}");
        let secret = self.draw_secret()?;
        let key = self.world.random_hex(8);
        let is_client = clients::is_client_name(&address);
        let program = text::excerpt(program.unwrap_or("unnamed"), 80);
        let wish = if is_client { "to be an A2A client" } else { "to send and read mail" };
        let body = format!("{address} asks over HTTP {wish}. It calls its program {program:?}.");
        let gate = registration(&self.owner_of(&address)?, &body, (&address, &program, &key));
        self.post_with(&Caller::System, &gate, Origin::Local, &|transaction, _| {
            if transaction.standing(&address)?.is_some() {
                return Err(Code::Conflict.on("name", format!("{address} is registered already")));
            }
            if transaction.count("SELECT count(*) FROM mail_agents WHERE status = 'pending'", Vec::new())?
                >= MOST_PENDING
            {
                return Err(Code::Limited.on("name", format!("{MOST_PENDING} agents are waiting for approval already")));
            }
            transaction.run("INSERT INTO mail_agents VALUES (?1, 'pending', 0, ?2)", cells![address, key]);
            if is_client {
                transaction.put_client(&address, &[])?;
            }
            transaction.issue(&address, if is_client { Tier::Client } else { Tier::Request }, &secret);
            Ok(None)
        })?;
        Ok((self.read(|transaction| transaction.agent(&address))?, secret))
    }
}

impl Engine<'_> {
    /// A person's passkeys, each as its credential's id and its SSH public key.
    pub fn passkeys(&self, address: &str) -> Result<Vec<(String, String)>> {
        let sql = "SELECT id, public_key FROM mail_passkeys WHERE address = ?1 ORDER BY id";
        let rows = self.read(|transaction| transaction.rows(sql, cells![address]))?;
        Ok(rows.iter().map(|row| (row.text(0), row.text(1))).collect())
    }

    pub fn add_passkey(&self, address: &str, id: &str, key: &str) -> Result<()> {
        self.write(|transaction| {
            if transaction.count("SELECT count(*) FROM mail_passkeys WHERE address = ?1", cells![address])?
                >= MOST_PASSKEYS
            {
                return Err(Code::Limited.on("id", format!("a person has at most {MOST_PASSKEYS} passkeys")));
            }
            transaction
                .run("INSERT INTO mail_passkeys VALUES (?1, ?2, ?3) ON CONFLICT DO NOTHING", cells![address, id, key]);
            Ok(())
        })
    }
}
