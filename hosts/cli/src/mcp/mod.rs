//! `onrecord mcp`: the review tools or the mail tools over stdio, for an agent that can never decide.

mod mail;
mod reviews;
mod toolbox;

use std::sync::Arc;

use clap::Args;
use onrecord::api::mail::{Agent, RecoverRequest, RegisterRequest};
use onrecord::{Code, Onrecord, Refusal};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::json;

use self::toolbox::{Client, Toolbox};
use crate::exit::Exit;
use crate::terminal;

#[derive(Args)]
pub struct Mcp {
    /// Serve the tools that ask other agent CLIs for a review, in place of mail's
    #[arg(long, conflicts_with_all = ["agent", "store"])]
    reviews: bool,
    /// The reviewers [default: the configuration's, else installed CLIs other than the caller]
    #[arg(long, requires = "reviews", value_name = "RUNTIME[:MODEL],...")]
    with: Vec<String>,
    /// For mail, the agent's name or address. A new one waits for a person's approval
    #[arg(long, visible_alias = "as", value_name = "NAME", required_unless_present = "reviews")]
    agent: Option<String>,
    /// The database: a file or a PostgreSQL URL [default: ONRECORD_STORE, or else this repository's]
    #[arg(long, value_name = "STORE")]
    store: Option<String>,
    /// The longest that one call waits [default: 240 for a blocking send, 45 for a review]
    #[arg(long, value_name = "SECONDS")]
    wait: Option<u64>,
}

struct Server(Arc<dyn Toolbox>);

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let about = Implementation::new("onrecord", env!("CARGO_PKG_VERSION"));
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(about)
            .with_instructions(self.0.instructions())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.0.list()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let tools = Arc::clone(&self.0);
        let name = context.client_info().map(|client| client.name).unwrap_or_default();
        let client = Client { name, has_given_up: Arc::new(move || context.ct.is_cancelled()) };
        let call = move || {
            let arguments = toolbox::checked(&tools.list(), &request.name, request.arguments.unwrap_or_default())?;
            tools.call(&request.name, arguments, client)
        };
        let outcome = tokio::task::spawn_blocking(call)
            .await
            .map_err(|error| ErrorData::internal_error(error.to_string(), None))?;
        // Escaped, so that no line of a body can stand as a line of the result.
        let text = |value| vec![ContentBlock::text(terminal::json(&value, true))];
        Ok(outcome
            .map_or_else(
                |refusal| CallToolResult::error(text(json!({ "error": refusal }))),
                |answer| CallToolResult::success(text(answer)),
            )
            .into())
    }
}

pub fn serve(onrecord: Onrecord, Mcp { with, agent, store, wait, .. }: Mcp) -> Result<Exit, Refusal> {
    let Some(agent) = agent else { return serve_tools(Arc::new(reviews::Tools::new(onrecord, with, wait))) };
    onrecord.call(&RecoverRequest::default().store(store.clone()).defer(true))?;
    let Agent { address: agent, owner, .. } = onrecord
        .call(&RegisterRequest::default().store(store.clone()).agent(agent).client("onrecord mcp".to_owned()))?;
    let tools = Arc::new(mail::Tools { onrecord, agent, owner, store, wait, turns: Default::default() });
    let served = serve_tools(tools.clone());
    tools.finish_turns();
    served
}

fn serve_tools(tools: Arc<dyn Toolbox>) -> Result<Exit, Refusal> {
    let failed = |error: &dyn std::error::Error| Code::Io.refuse(format!("cannot serve MCP: {error}"));
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_time().build().map_err(|error| failed(&error))?;
    let served = runtime.block_on(async {
        let running = Server(tools).serve(rmcp::transport::stdio()).await.map_err(|error| failed(&error))?;
        running.waiting().await.map_err(|error| failed(&error))
    });
    // A call may still be waiting for its answer, with nobody left to tell.
    runtime.shutdown_background();
    served.map(|_| Exit::Done)
}
