//! Tokens, peers and copies, for a person.

use onrecord::api::display::{count, name};
use onrecord::api::mail::{Copied, IssuedToken, Peer, Token};

use super::Page;

pub fn issued(page: &mut Page, IssuedToken { token, secret, .. }: &IssuedToken) {
    page.text(&format!(
        "Token {} for {}, tier {}. It is shown only this once:",
        token.id,
        token.address,
        name(&token.tier)
    ));
    page.gap();
    page.command("", secret);
}

pub fn tokens(page: &mut Page, tokens: &[Token]) {
    if tokens.is_empty() {
        return page.command("There is no token yet. To make one: ", "onrecord token create ADDRESS");
    }
    let day = |time: &str| time.get(..10).unwrap_or_default().to_owned();
    let row = |token: &Token| {
        let state = token
            .revoked_at
            .as_deref()
            .map_or_else(|| format!("made {}", day(&token.created_at)), |time| format!("revoked {}", day(time)));
        [token.id.clone(), token.address.clone(), name(&token.tier), state]
    };
    page.table("", &Vec::from_iter(tokens.iter().map(row)));
}

pub fn peers(page: &mut Page, peers: &[Peer]) {
    if peers.is_empty() {
        return page.command("There is no peer yet. To add one: ", "onrecord peer add ALIAS URL");
    }
    let row = |peer: &Peer| {
        [format!("a2a:{}", peer.alias), name(&peer.status), format!("{} calls itself {:?}", peer.url, peer.name)]
    };
    page.table("", &Vec::from_iter(peers.iter().map(row)));
}

pub fn added(page: &mut Page, peer: &Peer) {
    peers(page, std::slice::from_ref(peer));
    page.command("Its mail is relayed while this runs: ", "onrecord serve");
}

pub fn copied(page: &mut Page, Copied { to, messages, rows, .. }: &Copied) {
    page.text(&format!(
        "Copied {} ({}) to {to}, and read them back.",
        count(*messages as usize, "message"),
        count(*rows as usize, "row")
    ));
    page.text("The source is unchanged. To use the copy, set ONRECORD_STORE to it.");
}
