//! Peers: the A2A agents that mail can be addressed to, known by their cards (§8.9).

use serde_json::{Value, json};

use super::network::{self, Fetch, Url};
use crate::api::mail::{AddPeerRequest, Message, Peer, PeerStatus, Route};
use crate::base::json::Lookup;
use crate::base::refusal::{Code, Refusal, Result};
use crate::base::text;
use crate::mail::address;
use crate::mail::engine::{Caller, Engine};
use crate::mail::input::invalid;
use crate::mail::store::{Transaction, cells, to_json};
use crate::mail::terms::KIB;

pub const HOUR_MS: u64 = 3_600_000;
pub const DAY_MS: u64 = 24 * HOUR_MS;
const CARD_PATH: &str = "/.well-known/agent-card.json";

fn bad_card(problem: &str) -> Refusal {
    Code::Invalid.on("url", format!("the peer's card {problem}"))
}

/// The header for an API key; `None` for a bearer token, or if the card asks for nothing.
fn key_header(card: &Value) -> Result<Option<String>> {
    let schemes = Vec::from_iter(card.at("/securitySchemes").as_object().into_iter().flat_map(|all| all.values()));
    let is_bearer = |scheme: &&Value| {
        scheme.text_at("/httpAuthSecurityScheme/scheme").is_some_and(|name| name.eq_ignore_ascii_case("bearer"))
    };
    if schemes.is_empty() || schemes.iter().any(is_bearer) {
        return Ok(None);
    }
    let keys =
        schemes.iter().map(|scheme| scheme.at("/apiKeySecurityScheme")).filter(|key| key.at("/location") == "header");
    let mut names =
        keys.filter_map(|key| key.text_at("/name")?.parse::<http::HeaderName>().ok()).map(|name| name.to_string());
    let steers = |name: &str| {
        ["host", "connection", "transfer-", "content-", "upgrade", "a2a-"].iter().any(|start| name.starts_with(start))
    };
    names
        .find(|name| !steers(name))
        .map(Some)
        .ok_or_else(|| bad_card("takes neither a bearer token nor an API key in a header"))
}

impl Peer {
    /// This peer as its card now describes it.
    fn described(&self, card: &str) -> Result<Self> {
        let card: Value = serde_json::from_str(card).map_err(|_| bad_card("is not JSON"))?;
        let is_usable = |interface: &&Value| {
            interface.text_at("/protocolVersion").is_some_and(|version| version == "1.0" || version.starts_with("1.0."))
                && ["HTTP+JSON", "JSONRPC"].iter().any(|binding| interface.at("/protocolBinding") == binding)
        };
        let interface = card.list_at("/supportedInterfaces").iter().find(is_usable);
        let interface = interface.ok_or_else(|| bad_card("has no A2A 1.0 interface over HTTP+JSON or JSONRPC"))?;
        let [url, binding] =
            ["/url", "/protocolBinding"].map(|member| interface.text_at(member).unwrap_or_default().to_owned());
        Url::parse(&url).map_err(|_| bad_card("has no usable URL for its interface"))?;
        let name = text::excerpt(card.text_at("/name").unwrap_or_default(), 80);
        let tenant = interface.text_at("/tenant").map(Into::into);
        Ok(Self { name, url, binding, tenant, key_header: key_header(&card)?, ..self.clone() })
    }

    pub(super) fn address(&self) -> String {
        format!("a2a:{}", self.alias)
    }
}

impl Transaction<'_> {
    pub fn peer(&self, alias: &str) -> Result<Option<Peer>> {
        self.row("SELECT peer FROM a2a_peers WHERE alias = ?1", cells![alias])?.map(|row| row.json(0)).transpose()
    }

    fn put_peer(&self, peer: &Peer) {
        self.run(
            "INSERT INTO a2a_peers VALUES (?1, ?2, ?3) ON CONFLICT (alias) DO UPDATE SET peer = ?2, refresh_ms = ?3",
            cells![peer.alias, to_json(peer), self.now_ms + DAY_MS],
        );
    }

    /// Why a message may not go to an `a2a:` address. Through a channel, one over the quota waits.
    pub fn peer_objection(&self, recipient: &str, message: &Message, via: Route) -> Result<Option<Refusal>> {
        let peer = self.peer(address::part(recipient))?.filter(|peer| peer.status == PeerStatus::Active);
        let Some(peer) = peer else { return Ok(Some(Code::NotFound.refuse(format!("there is no peer {recipient}")))) };
        if message.from == self.profile().system() {
            return Ok(Some(Code::Forbidden.refuse("the host itself never writes to a peer")));
        }
        let sql = "SELECT count(*) FROM a2a_relays WHERE peer = ?1 AND queued_ms > ?2";
        let is_over = via == Route::Direct
            && self.count(sql, cells![peer.alias, self.now_ms.saturating_sub(HOUR_MS)])? >= peer.per_hour;
        Ok(is_over
            .then(|| Code::Limited.refuse(format!("{recipient} has had its {} messages this hour", peer.per_hour))))
    }
}

impl Engine<'_> {
    fn fetch_card(&self, peer: &Peer) -> Result<network::Fetched> {
        let headers = vec![("accept", "application/json".into())];
        Fetch {
            url: &peer.card_url,
            is_untrusted: peer.untrusted,
            headers,
            body: None,
            timeout_ms: 10_000,
            limit: 256 * KIB,
        }
        .run(self.world)
    }

    pub fn add_peer(&self, caller: &Caller, request: &AddPeerRequest, is_operator: bool) -> Result<Peer> {
        let AddPeerRequest { credential, credential_variable, allow_http, allow_other_origin, .. } = request;
        let address = self.read(|transaction| {
            transaction.require_decider(caller, "add a peer")?;
            transaction.profile().complete("a2a", &request.alias, "alias")
        })?;
        if !is_operator && (*allow_http || *allow_other_origin) {
            return Err(Code::Forbidden.on("url", "only the operator may allow http or another origin"));
        }
        if credential
            .as_ref()
            .is_some_and(|text| text.is_empty() || text.len() > 8 * KIB || !text.chars().all(|c| c.is_ascii_graphic()))
        {
            return Err(invalid("credential", "must be printable ASCII with no spaces"));
        }
        let is_name = |name: &String| {
            name.starts_with(|c: char| c.is_ascii_uppercase())
                && name.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_')
        };
        if credential_variable.as_ref().is_some_and(|name| !is_name(name) || credential.is_some() || !is_operator) {
            return Err(invalid(
                "credential_variable",
                "must be a name such as PEER_TOKEN, given by the operator with no credential",
            ));
        }
        let per_hour = Some(request.per_hour.unwrap_or(60))
            .filter(|most| *most > 0)
            .ok_or_else(|| invalid("per_hour", "must be 1 or more"))?;
        let require_https = |url: &Url| match url.is_secure() || *allow_http {
            true => Ok(()),
            false if is_operator => {
                Err(Code::Forbidden.on("url", "a peer must use https").hint("To do without, add: --allow-http"))
            }
            false => Err(Code::Forbidden.on("url", "a URL that is not the operator's must use https")),
        };
        let given = Url::parse(&request.url)?;
        require_https(&given)?;
        let card_url = if given.has_path {
            request.url.clone()
        } else {
            format!("{}{CARD_PATH}", request.url.trim_end_matches('/'))
        };
        let alias = address::part(&address).into();
        let (name, url, binding, tenant, key_header) = Default::default();
        let blank = Peer {
            alias,
            status: PeerStatus::Active,
            name,
            card_url,
            url,
            binding,
            tenant,
            key_header,
            credential_variable: credential_variable.clone(),
            untrusted: !is_operator,
            per_hour,
        };
        let peer = match self.fetch_card(&blank)? {
            fetched if fetched.status == 200 => blank.described(&fetched.body)?,
            fetched => return Err(bad_card(&format!("cannot be read: its server gave the status {}", fetched.status))),
        };
        let interface = Url::parse(&peer.url)?;
        if interface.origin() != given.origin() && !allow_other_origin {
            let refusal =
                Code::Forbidden.on("url", format!("the peer's interface is at another origin, {}", interface.origin()));
            return Err(refusal.hint("If that is right, the operator can add: --allow-other-origin"));
        }
        require_https(&interface)?;
        self.write(|transaction| {
            // A credential outlasts a second adding only if it would go where it went before.
            let is_same = |old: &Peer| {
                (&old.card_url, &old.url, &old.key_header) == (&peer.card_url, &peer.url, &peer.key_header)
            };
            let kept = transaction
                .peer(&peer.alias)?
                .filter(|old| credential.is_none() && credential_variable.is_none() && is_same(old));
            if kept.is_none() {
                transaction.run("DELETE FROM a2a_secrets WHERE alias = ?1", cells![peer.alias]);
            }
            let credential_variable = kept.map_or_else(|| credential_variable.clone(), |old| old.credential_variable);
            let peer = Peer { credential_variable, ..peer.clone() };
            transaction.put_peer(&peer);
            if let Some(secret) = credential {
                transaction.run("INSERT INTO a2a_secrets VALUES (?1, ?2)", cells![peer.alias, secret])
            }
            Ok(peer)
        })
    }

    pub fn peers(&self, caller: &Caller) -> Result<Vec<Peer>> {
        self.read(|transaction| {
            transaction.require_decider(caller, "list the peers")?;
            transaction
                .rows("SELECT peer FROM a2a_peers ORDER BY alias", Vec::new())?
                .iter()
                .map(|row| row.json(0))
                .collect()
        })
    }

    pub fn remove_peer(&self, caller: &Caller, alias: &str) -> Result<Peer> {
        let alias = alias.strip_prefix("a2a:").unwrap_or(alias);
        self.write(|transaction| {
            transaction.require_decider(caller, "remove a peer")?;
            let peer = transaction.peer(alias)?.ok_or_else(|| Code::NotFound.on("alias", "there is no such peer"))?;
            for table in &["a2a_peers", "a2a_secrets"] {
                transaction.run(&format!("DELETE FROM {table} WHERE alias = ?1"), cells![alias]);
            }
            Ok(peer)
        })
    }

    /// Reads again one card that is a day old.
    pub(super) fn refresh_peer(&self) -> Result<()> {
        let due = self.write(|transaction| {
            let row = transaction
                .row("SELECT peer FROM a2a_peers WHERE refresh_ms <= ?1 LIMIT 1", cells![transaction.now_ms])?;
            Ok(row.map(|row| row.json::<Peer>(0)).transpose()?.inspect(|peer| transaction.put_peer(peer)))
        })?;
        let Some(old) = due.filter(|peer| peer.status == PeerStatus::Active) else { return Ok(()) };
        let Ok(fetched) = self.fetch_card(&old) else { return Ok(()) };
        let origin = |peer: &Peer| Url::parse(&peer.url).map(|url| url.origin());
        let (new, problem) = match (fetched.status, old.described(&fetched.body)) {
            (401 | 403, _) => {
                (Peer { status: PeerStatus::Failed, ..old.clone() }, Some("its server refuses to give its card"))
            }
            (200, Ok(new)) if origin(&new) == origin(&old) => (new, None),
            (200, Ok(_)) => (
                Peer { status: PeerStatus::Disabled, ..old.clone() },
                Some("its card has moved its interface to another origin"),
            ),
            _ => return Ok(()),
        };
        self.write(|transaction| {
            if transaction.peer(&old.alias)?.as_ref() == Some(&old) {
                transaction.put_peer(&new);
            }
            Ok(())
        })?;
        let Some(problem) = problem else { return Ok(()) };
        let body = format!("No more mail goes to {}: {problem}. To use it again, add it again.", old.address());
        self.tell(
            &self.owner_of(&old.address())?,
            &body,
            &format!("peer {} {}", old.alias, self.host.now_ms()),
            json!({}),
        )
        .map(drop)
    }
}
