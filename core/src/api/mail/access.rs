//! What reaches past one machine: tokens for the server, A2A peers, and moving a store.

use super::Acting;

mail_request!(
    /// Makes a bearer token for the server. Only for a person who decides.
    CreateTokenRequest {
        /// A person, an agent, or an A2A client: an agent whose name starts with `a2a.`. A new agent is approved.
        address: String,
        /// By default `decide` for a person, `request` for an agent and `client` for a client.
        tier: Option<Tier>,
        /// The people whom a client may write to; by default the store's owner.
        recipients: Vec<String>,
    }
);

mail_request!(
    /// The tokens, without their secrets. Only for a person who decides.
    TokensRequest {}
);

mail_request!(
    /// Ends a token, and the streams that are open with it. Only for a person who decides.
    RevokeTokenRequest {
        /// Its id.
        token: String,
    }
);

mail_request!(
    /// Reads an A2A agent's card, and makes `a2a:ALIAS` its address. Only for a person who decides.
    AddPeerRequest {
        /// Its name here. A peer of that name is replaced.
        alias: String,
        /// The URL of its card, or its origin.
        url: String,
        /// Its bearer token or API key. A peer that is added again at the same URLs keeps its own.
        credential: Option<String>,
        /// In place of `credential`: the variable that holds it wherever the peer is called. The store keeps only this name.
        credential_variable: Option<String>,
        /// Allow `http:`.
        allow_http: bool,
        /// Allow an interface at another origin than the card's.
        allow_other_origin: bool,
        /// The URL is from someone else, so hold it to public addresses before every fetch.
        untrusted: bool,
        /// The most messages that it gets in an hour; 60 by default.
        per_hour: Option<u64>,
    }
);

mail_request!(
    /// The A2A peers.
    PeersRequest {}
);

mail_request!(
    /// Forgets a peer and its credential. Only for a person who decides.
    RemovePeerRequest {
        /// Its alias.
        alias: String,
    }
);

mail_request!(
    /// Copies the store, with the guard's log, into an empty one. Only for a person who decides.
    CopyRequest {
        /// A PostgreSQL URL, or a file.
        to: String,
    }
);

choices!(
    /// What a token allows.
    Tier {
        /// Only the A2A routes.
        Client,
        /// Sending, and reading one's own threads.
        Request,
        /// Also answering gates and reading everything.
        Decide,
        /// Also adding a peer at any address.
        Operator,
    }
);

answer!(
    /// A bearer token, of which the store keeps only a digest.
    Token {
        /// Its id, which is no secret.
        id: String,
        /// Who its holder acts as.
        address: String,
        /// What it allows.
        tier: Tier,
        /// When it was made, in UTC.
        created_at: String,
        /// When it was ended.
        revoked_at: Option<String>,
    }
);

answer!(
    /// A new token.
    IssuedToken {
        /// What the store keeps.
        token: Token,
        /// What goes after `Authorization: Bearer`. It is never shown again.
        secret: String,
    }
);

answer!(
    /// The tokens.
    Tokens {
        /// Oldest first.
        tokens: Vec<Token>,
    }
);

answer!(
    /// An A2A agent that mail can be sent to.
    Peer {
        /// Its address is `a2a:ALIAS`.
        alias: String,
        /// Whether mail goes to it.
        status: PeerStatus,
        /// What its card calls it. This is untrusted text.
        name: String,
        /// Where its card is.
        card_url: String,
        /// Where its interface is.
        url: String,
        /// `HTTP+JSON` or `JSONRPC`.
        binding: String,
        /// The tenant that its interface names.
        tenant: Option<String>,
        /// The header that its API key goes in; null for a bearer token.
        key_header: Option<String>,
        /// The variable that holds its credential; null if the store does, or it has none.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        credential_variable: Option<String>,
        /// Whether its host is held to public addresses before every fetch.
        untrusted: bool,
        /// The most messages that it gets in an hour.
        per_hour: u64,
    }
);

choices!(
    /// Whether mail goes to a peer. Adding it again makes it active.
    PeerStatus {
        /// It does.
        Active,
        /// Its card has moved its interface to another origin.
        Disabled,
        /// It has turned down the credential.
        Failed,
    }
);

answer!(
    /// The peers.
    Peers {
        /// By alias.
        peers: Vec<Peer>,
    }
);

answer!(
    /// A copy that has been read back and found equal.
    #[derive(Default)]
    Copied {
        /// The target, without a password.
        to: String,
        /// How many messages it holds.
        messages: u64,
        /// How many rows in all.
        rows: u64,
    }
);
