//! The MCP methods, as rmcp calls them on either transport.

use std::sync::{Arc, LazyLock};

use axum::http::request::Parts;
use klmcp_query_router::Budget;
use klmcp_tools::{AnyTool, ErrorCode, Reply, Service, ToolError, all_tools, clip, tool_named};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, GetPromptRequestParams,
    GetPromptResponse, GetPromptResult, Implementation, ListPromptsResult,
    ListResourceTemplatesResult, ListResourcesResult, ListToolsResult, PaginatedRequestParams,
    PromptMessage, ReadResourceRequestParams, ReadResourceResponse, ReadResourceResult,
    ResourceContents, Role, ServerCapabilities, ServerConfig, ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::{Value, json};

use crate::client::Caller;
use crate::observe::Observer;
use crate::scheduler::{Limits, Scheduler};
use crate::{prompts, resources};

/// An error repeats no more than this of the URI that caused it.
const MAX_URI_BYTES: usize = 2_000;

static LISTED_TOOLS: LazyLock<Vec<rmcp::model::Tool>> = LazyLock::new(|| {
    let annotations: ToolAnnotations =
        ToolAnnotations::new().read_only(true).idempotent(true).open_world(false);
    let describe = |tool: &AnyTool| {
        rmcp::model::Tool::new(tool.name(), tool.description(), tool.input_schema())
            .with_raw_output_schema(Arc::new(tool.output_schema()))
            .with_annotations(annotations.clone())
    };
    all_tools().map(describe).collect()
});

/// The MCP request handler. Over HTTP it is cloned for every request.
#[derive(Clone)]
pub(crate) struct Handler {
    pub(crate) service: Arc<Service>,
    pub(crate) observer: Arc<Observer>,
    pub(crate) scheduler: Arc<Scheduler>,
    /// Whether callers are untrusted, and not the user who started the server.
    is_shared: bool,
}

impl Handler {
    pub(crate) fn new(service: Service, observer: Arc<Observer>, limits: Limits) -> Self {
        let scheduler = Arc::new(Scheduler::new(limits));
        Self { service: Arc::new(service), observer, scheduler, is_shared: limits.is_shared }
    }

    /// Runs `work` within the limits, and records it under `name`. The outer error is for a caller
    /// that cancelled or left.
    async fn run<T: Send + 'static>(
        &self,
        context: &RequestContext<RoleServer>,
        name: &'static str,
        arguments: Value,
        work: impl Fn(&Service, &Value, &Budget) -> Result<T, ToolError> + Send + Sync + 'static,
    ) -> Result<Result<T, ToolError>, ErrorData> {
        let caller = (context.extensions.get::<Parts>())
            .and_then(|request| request.extensions.get::<Caller>().cloned())
            .unwrap_or_else(Caller::owner);
        let timer = self.observer.start(&caller, name, &arguments);
        let service = Arc::clone(&self.service);
        let running = self.scheduler.run(&caller, move |budget| work(&service, &arguments, budget));
        let cancelled = || ErrorData::internal_error("the call was cancelled", None);
        let ended = context.ct.run_until_cancelled(running).await.ok_or_else(cancelled)?;
        timer.finish(&ended);
        Ok(ended.outcome.map_err(|error| {
            if self.is_shared { self.service.without_paths(error) } else { error }
        }))
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder()
            .enable_prompts()
            .enable_resources()
            .enable_tools()
            .build();
        ServerConfig::new(capabilities)
            .with_server_info(Implementation::new("kernel-lore-mcp", env!("CARGO_PKG_VERSION")))
            .with_instructions(prompts::INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(LISTED_TOOLS.clone()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let tool = tool_named(&request.name).ok_or_else(|| {
            ErrorData::invalid_params("there is no tool of that name; see tools/list", None)
        })?;
        let arguments = Value::Object(request.arguments.unwrap_or_default());
        let outcome: Result<Reply, ToolError> = self
            .run(&context, tool.name(), arguments, |service, arguments, budget| {
                service.call_within(tool.name(), arguments, budget)
            })
            .await?;
        Ok(to_result(outcome).into())
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListResourcesResult, ErrorData> {
        Ok(ListResourcesResult::with_all_items(resources::listed()))
    }

    async fn list_resource_templates(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListResourceTemplatesResult, ErrorData> {
        Ok(ListResourceTemplatesResult::with_all_items(resources::templates()))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let uri = request.uri.clone();
        let text = self
            .run(&context, "resources/read", json!({ "uri": uri }), move |service, _, budget| {
                resources::read(service, &uri, budget)
            })
            .await?
            .map_err(|error| {
                to_error(&error, Some(json!({ "uri": clip(&request.uri, MAX_URI_BYTES) })))
            })?;
        let contents =
            ResourceContents::text(text, request.uri).with_mime_type(resources::MIME_TYPE);
        Ok(ReadResourceResult::new(vec![contents]).into())
    }

    async fn list_prompts(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListPromptsResult, ErrorData> {
        Ok(ListPromptsResult::with_all_items(prompts::listed()))
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<GetPromptResponse, ErrorData> {
        let text: String = prompts::text(&request.name, &request.arguments.unwrap_or_default())
            .map_err(|error| to_error(&error, None))?;
        Ok(GetPromptResult::new(vec![PromptMessage::new_text(Role::User, text)]).into())
    }
}

fn to_result(outcome: Result<Reply, ToolError>) -> CallToolResult {
    match outcome {
        Ok(reply) => {
            let mut result = CallToolResult::success(vec![ContentBlock::text(reply.text())]);
            result.structured_content = Some(reply.into_structured());
            result
        }
        // Text only: clients check structured content against the output schema even on an error.
        Err(error) => CallToolResult::error(vec![ContentBlock::text(error.to_string())]),
    }
}

/// Converts to a JSON-RPC error. Unlike tools, resources and prompts cannot return an error result.
fn to_error(error: &ToolError, data: Option<Value>) -> ErrorData {
    let message = error.to_string();
    match error.code {
        ErrorCode::NotFound => ErrorData::resource_not_found(message, data),
        ErrorCode::BadArgument | ErrorCode::TooLarge => ErrorData::invalid_params(message, data),
        _ => ErrorData::internal_error(message, data),
    }
}
