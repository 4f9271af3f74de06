//! Every route, with who may use it. The OpenAPI document is made from this table.

use super::call::{Call, decode};
use super::{a2a, api, passkeys, reviews};
use crate::api::server::Handled;
use crate::base::refusal::Result;

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Anyone,
    /// A member, or someone with no token at all.
    Optional,
    /// A person or an approved agent.
    Member,
    /// A member, whose token is checked inside the send's own transaction.
    Sender,
    Decider,
    /// An approved A2A client.
    Client,
}

pub struct Route {
    pub method: &'static str,
    pub path: &'static str,
    pub access: Access,
    pub handler: fn(&Call<'_>) -> Result<Handled>,
    /// Its query parameters, the names of its request's and its response's schemas, and what it does.
    #[cfg(feature = "schema")]
    pub about: [&'static str; 4],
}

macro_rules! routes {
    ($($method:ident $path:literal $access:ident $handler:path, $about:expr;)*) => {
        pub const ROUTES: &[Route] = &[$(Route {
            method: stringify!($method), path: $path, access: Access::$access, handler: $handler,
            #[cfg(feature = "schema")]
            about: $about,
        }),*];
    };
}

routes! {
    POST "/api/messages" Sender api::send, ["", "SendInput", "Sent", "Sends. With a known Idempotency-Key header it gives 200 and stores nothing."];
    GET "/api/messages/{id}" Member api::message, ["", "", "Entry", "One message, which stays unread."];
    POST "/api/messages/{id}/reply" Member api::reply, ["", "ReplyInput", "Sent", "Replies to the sender; to a question or a gate, as its one answer."];
    POST "/api/messages/{id}/close" Decider api::close, ["", "Closing", "Message", "Settles a question with no decision."];
    GET "/api/messages/{id}/answer" Member api::answer, ["wait", "", "Awaited", "A question's answer, or null. With wait=1 it waits up to 30 seconds."];
    GET "/api/threads" Member api::threads, ["limit cursor", "", "Threads", "The threads that the caller may read, latest first."];
    GET "/api/threads/{id}" Member api::thread, ["limit cursor", "", "Entries", "The thread of a message, oldest first."];
    GET "/api/mailbox" Member api::mailbox, ["address state limit cursor", "", "Entries", "Unread mail, newest first; or that in the states listed."];
    GET "/api/unread" Member api::unread, ["limit cursor", "", "Entries", "Unread mail that is no open question, newest first."];
    POST "/api/deliveries/{id}/read" Member api::read, ["", "", "Delivery", "Marks one of the caller's deliveries read."];
    GET "/api/channels" Member api::channels, ["", "", "Channels", "The channels and their members."];
    POST "/api/channels/{name}/members" Member api::join, ["member", "Membership", "Channels", "Adds the caller; a person who decides may name another."];
    DELETE "/api/channels/{name}/members" Member api::leave, ["member", "", "Channels", "Removes the caller; a person who decides may name another."];
    GET "/api/agents/roster" Member api::roster, ["", "", "Agents", "The registered agents."];
    POST "/api/agents/register" Optional api::register, ["", "Registration", "Registered", "Registers an agent. Its token works once a person approves it."];
    POST "/api/agents/{address}/approve" Decider api::approve, ["", "Approval", "Agent", "Approves an agent."];
    POST "/api/agents/{address}/revoke" Decider api::revoke, ["", "", "Agent", "Revokes an agent, and so all its tokens."];
    POST "/api/agents/{address}/mute" Decider api::mute, ["", "", "Agent", "Has an agent's mail arrive already read."];
    POST "/api/agents/{address}/unmute" Decider api::unmute, ["", "", "Agent", "Undoes that."];
    GET "/api/decisions/open" Decider api::decisions, ["limit cursor", "", "Entries", "The open gates and blocking questions, oldest first."];
    GET "/api/questions" Member api::questions, ["limit cursor", "", "Entries", "The open questions and gates that the caller could answer, oldest first."];
    GET "/api/search" Member api::search, ["q limit cursor", "", "Entries", "The caller's messages that hold every word of q, newest first."];
    GET "/api/pending" Decider api::pending, ["", "", "Waiting", "All that waits for the caller, in dialogues, mail and the mesh."];
    GET "/api/me" Member api::me, ["", "", "Token", "The caller's token."];
    GET "/api/events" Member api::events, ["after", "", "stream", "Live events, for the messages that the caller takes part in."];
    GET "/ws" Member api::events, ["after", "", "socket", "The same events on a WebSocket."];
    GET "/api/items" Decider api::items, ["", "", "Items", "The work items."];
    POST "/api/items/{id}" Decider api::set_item, ["", "Staging", "Item", "Sets a work item's status, and what it came to."];
    GET "/api/peers" Decider api::peers, ["", "", "Peers", "The A2A peers."];
    POST "/api/peers" Decider api::add_peer, ["", "NewPeer", "Peer", "Adds a peer. Below the operator tier it must be at a public address."];
    DELETE "/api/peers/{alias}" Decider api::remove_peer, ["", "", "Peer", "Forgets a peer."];
    GET "/api/guard/systems" Member api::systems, ["system", "", "GuardStatus", "The guarded systems. An agent sees its own roles."];
    GET "/api/guard/turns" Member api::turns, ["", "", "GuardStatus", "Every enactment in which the caller may send something."];
    GET "/api/guard/log" Decider api::guard_log, ["system after before limit", "", "GuardLog", "The guard's latest entries, or those after or before a number."];
    GET "/api/dialogues" Decider reviews::list, ["q name limit cursor", "", "Dialogues", "The repository's dialogues, or those that hold every word of q. With a limit, the latest first."];
    GET "/api/dialogues/{name}/report" Decider reviews::report, ["", "", "page", "A dialogue as one HTML page."];
    GET "/api/dialogues/{name}/status" Decider reviews::status, ["", "", "Status", "Where a dialogue stands."];
    GET "/api/dialogues/{name}/forecast" Decider reviews::forecast, ["", "", "Forecast", "What `verify` would refuse although an allowed key approved it now."];
    POST "/api/dialogues/{name}/dismiss" Decider reviews::dismiss, ["", "Overruling", "Status", "Dismisses findings. 409 if the record has moved on."];
    POST "/api/dialogues/{name}/reopen" Decider reviews::reopen, ["", "Overruling", "Status", "Opens findings again. 409 if the record has moved on."];
    POST "/api/dialogues/{name}/challenge" Decider reviews::challenge, ["", "Deciding", "Challenge", "What a passkey has to sign for a decision. It changes nothing."];
    POST "/api/dialogues/{name}/decide" Decider reviews::decide, ["", "Deciding", "Status", "Records a decision, or with a passkey a further one. 409 if the record has moved on."];
    GET "/api/passkeys" Decider passkeys::list, ["", "", "Passkeys", "The caller's passkeys, and whether the project allows each."];
    POST "/api/passkeys" Decider passkeys::enrol, ["", "NewPasskey", "Passkeys", "Keeps a passkey's public key for the caller."];
    GET "/health" Anyone api::health, ["", "", "", "200 if the store works, or else 503."];
    GET "/.well-known/agent-card.json" Anyone a2a::card, ["", "", "", "The A2A agent card."];
    POST "/a2a/v1/message:send" Client a2a::send, ["", "A2A", "", "A2A SendMessage."];
    POST "/a2a/v1/message:stream" Client a2a::send_streaming, ["", "A2A", "stream", "A2A SendStreamingMessage."];
    GET "/a2a/v1/tasks" Client a2a::list, ["contextId status pageSize pageToken historyLength statusTimestampAfter includeArtifacts", "", "", "A2A ListTasks."];
    POST "/a2a/v1/tasks/{id}:cancel" Client a2a::cancel, ["", "", "", "A2A CancelTask."];
    POST "/a2a/v1/tasks/{id}:subscribe" Client a2a::subscribe, ["", "", "stream", "A2A SubscribeToTask."];
    GET "/a2a/v1/tasks/{id}:subscribe" Client a2a::subscribe, ["", "", "stream", "A2A SubscribeToTask."];
    GET "/a2a/v1/tasks/{id}/pushNotificationConfigs" Client a2a::push, ["", "", "refused", "Push notifications are not supported."];
    POST "/a2a/v1/tasks/{id}/pushNotificationConfigs" Client a2a::push, ["", "", "refused", "Push notifications are not supported."];
    GET "/a2a/v1/tasks/{id}/pushNotificationConfigs/{config}" Client a2a::push, ["", "", "refused", "Push notifications are not supported."];
    DELETE "/a2a/v1/tasks/{id}/pushNotificationConfigs/{config}" Client a2a::push, ["", "", "refused", "Push notifications are not supported."];
    GET "/a2a/v1/tasks/{id}" Client a2a::get, ["historyLength", "", "", "A2A GetTask."];
    GET "/a2a/v1/extendedAgentCard" Client a2a::extended_card, ["", "", "refused", "There is no extended card."];
}

/// What a pattern's braces stand for in a path. A `name` or an `address` may span slashes.
pub fn capture(pattern: &str, path: &str) -> Option<Vec<String>> {
    let Some((before, rest)) = pattern.split_once('{') else { return (pattern == path).then(Vec::new) };
    let path = path.strip_prefix(before)?;
    let (name, after) = rest.split_once('}')?;
    let end = match after.split_once('{') {
        Some((literal, _)) => path.find(literal)?,
        None => path.strip_suffix(after)?.len(),
    };
    let (value, rest) = path.split_at(end);
    let fits = !value.is_empty() && (!value.contains('/') || name == "name" || name == "address");
    Some([vec![decode(value)], capture(after, rest).filter(|_| fits)?].concat())
}
