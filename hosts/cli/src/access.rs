//! `onrecord token` and `onrecord peer`. Their doc comments are their help.

use clap::{Args, Subcommand};
use onrecord::api::mail::*;
use onrecord::{Code, Refusal};

use crate::exit::Exit;
use crate::mail::{Acting, address, by};
use crate::render::access as show;
use crate::runner::{Runner, done};

#[derive(Args)]
pub struct TokenCommand {
    #[command(subcommand)]
    action: TokenAction,
    #[command(flatten)]
    acting: Acting,
}

#[derive(Subcommand)]
enum TokenAction {
    /// Make a token, and show it once
    Create {
        /// human:NAME, agent:NAME, or agent:a2a.NAME for an A2A client
        #[arg(value_parser = address)]
        address: String,
        /// For a person: request, decide or operator [default: decide]
        #[arg(long, value_parser = tier)]
        tier: Option<Tier>,
        /// The people whom an A2A client may write to [default: the store's owner]
        #[arg(long, value_name = "ADDRESS,...", value_delimiter = ',')]
        recipients: Vec<String>,
    },
    /// List the tokens, without their secrets
    List,
    /// End a token
    Revoke {
        /// Its id
        id: String,
    },
}

fn tier(word: &str) -> Result<Tier, &'static str> {
    serde_json::from_value(word.to_lowercase().into()).map_err(|_| "it must be request, decide or operator")
}

pub fn token(runner: &Runner, TokenCommand { action, acting }: TokenCommand) -> Result<Exit, Refusal> {
    match action {
        TokenAction::Create { address, tier, recipients } => runner.answer(
            &by!(acting, CreateTokenRequest).address(address).tier(tier).recipients(recipients),
            done(show::issued),
        ),
        TokenAction::List => {
            runner.answer(&by!(acting, TokensRequest), done(|page, all: &Tokens| show::tokens(page, &all.tokens)))
        }
        TokenAction::Revoke { id } => runner.answer(
            &by!(acting, RevokeTokenRequest).token(id),
            done(|page, token| show::tokens(page, std::slice::from_ref(token))),
        ),
    }
}

#[derive(Args)]
pub struct PeerCommand {
    #[command(subcommand)]
    action: PeerAction,
    #[command(flatten)]
    acting: Acting,
}

#[derive(Subcommand)]
enum PeerAction {
    /// Read an agent's card, and make a2a:ALIAS its address
    Add {
        /// Its name here
        alias: String,
        /// The URL of its card, or its origin
        url: String,
        /// The environment variable that holds its bearer token or API key now
        #[arg(long, value_name = "VARIABLE")]
        credential_from: Option<String>,
        /// The variable that will hold it where the server runs, so that the store never does
        #[arg(long, value_name = "VARIABLE", conflicts_with_all = ["credential_from", "untrusted"])]
        credential_variable: Option<String>,
        /// Allow http
        #[arg(long)]
        allow_http: bool,
        /// Allow an interface at another origin than the card's
        #[arg(long)]
        allow_other_origin: bool,
        /// The URL is someone else's: hold it to public addresses before every fetch
        #[arg(long, conflicts_with_all = ["allow_http", "allow_other_origin"])]
        untrusted: bool,
        /// The most messages that it gets in an hour [default: 60]
        #[arg(long, value_name = "N")]
        per_hour: Option<u64>,
    },
    /// List the peers
    List,
    /// Forget a peer and its credential
    Remove {
        /// Its alias
        alias: String,
    },
}

pub fn peer(runner: &Runner, PeerCommand { action, acting }: PeerCommand) -> Result<Exit, Refusal> {
    match action {
        PeerAction::Add {
            alias,
            url,
            credential_from,
            credential_variable,
            allow_http,
            allow_other_origin,
            untrusted,
            per_hour,
        } => {
            // The name is not repeated, since it may be the credential itself.
            let credential = credential_from.map(std::env::var).transpose();
            let credential = credential
                .map_err(|_| Code::BadRequest.refuse("--credential-from must name a variable that is set"))?;
            let request = by!(acting, AddPeerRequest).alias(alias).url(url).credential(credential).per_hour(per_hour);
            let request = request.credential_variable(credential_variable);
            runner.answer(
                &request.allow_http(allow_http).allow_other_origin(allow_other_origin).untrusted(untrusted),
                done(show::added),
            )
        }
        PeerAction::List => {
            runner.answer(&by!(acting, PeersRequest), done(|page, all: &Peers| show::peers(page, &all.peers)))
        }
        PeerAction::Remove { alias } => runner.answer(
            &by!(acting, RemovePeerRequest).alias(alias),
            done(|page, peer: &Peer| page.text(&format!("Removed a2a:{}", peer.alias))),
        ),
    }
}
