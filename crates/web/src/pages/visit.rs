//! One request for a page: its parameters, its calls of tools, and what those warn of.

use std::collections::BTreeMap;

use askama::Template;
use axum::http::Uri;
use klmcp_query_router::Budget;
use klmcp_tools::{Common, ErrorCode, Service, Tool, ToolError, address};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::masking::without_addresses;

/// Each page is reached by way of those before it.
const MAX_PAGE: usize = 50;

const INCOMPLETE: &str = "a deadline or a cap stopped the work, so this page is incomplete";
const TOO_LONG: &str = "there is more than fits on this page; the klmcp command prints all of it";

/// What an address says.
pub(super) struct Parameters {
    path: String,
    /// The mail in the path, if it has one.
    id: Option<String>,
    named: BTreeMap<String, String>,
}

impl Parameters {
    pub(super) fn new(uri: &Uri, id: Option<String>) -> Self {
        let named = form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes());
        Self { path: uri.path().replace('@', "%40"), id, named: named.into_owned().collect() }
    }

    /// For the audit log.
    pub(super) fn to_json(&self) -> Value {
        let id = self.id.iter().map(|id| ("message_id", id));
        self.named
            .iter()
            .map(|(name, value)| (name.as_str(), value))
            .chain(id)
            .map(|(name, value)| (name, value.as_str()))
            .collect()
    }

    /// Empty if it was not given.
    pub(super) fn get(&self, name: &str) -> &str {
        self.named.get(name).map_or("", |value| value.trim())
    }

    /// This address, with another value for `name`, on its first page unless that is the name.
    pub(super) fn with(&self, name: &str, value: &str) -> String {
        let others = self.named.iter().filter(|(other, _)| *other != name && *other != "page");
        address::with(
            &self.path,
            others.map(|(name, value)| (&**name, &**value)).chain([(name, value)]),
        )
    }
}

/// What every page has around its content.
pub(super) struct Frame {
    /// For the search box.
    pub(super) query: String,
    pub(super) notes: Vec<String>,
    pub(super) previous: Option<String>,
    pub(super) next: Option<String>,
}

impl Frame {
    pub(super) fn new(parameters: &Parameters) -> Self {
        Self {
            query: parameters.get("q").to_owned(),
            notes: Vec::new(),
            previous: None,
            next: None,
        }
    }
}

pub(super) struct Visit<'a> {
    pub(super) service: &'a Service,
    pub(super) parameters: &'a Parameters,
    pub(super) budget: &'a Budget,
    frame: Frame,
}

impl<'a> Visit<'a> {
    pub(super) fn new(
        service: &'a Service,
        parameters: &'a Parameters,
        budget: &'a Budget,
    ) -> Self {
        Self { service, parameters, budget, frame: Frame::new(parameters) }
    }

    /// The mail that the path names.
    pub(super) fn id(&self) -> &'a str {
        self.parameters.id.as_deref().unwrap_or_default()
    }

    pub(super) fn given(&self, name: &str) -> Option<String> {
        Some(self.parameters.get(name)).filter(|value| !value.is_empty()).map(str::to_owned)
    }

    /// A parameter that is one of a tool's choices.
    pub(super) fn choice<T: DeserializeOwned + Default>(&self, name: &str) -> Result<T, ToolError> {
        let Some(value) = self.given(name) else { return Ok(T::default()) };
        serde_json::from_value(value.into())
            .map_err(|cause| ToolError::new(ErrorCode::BadArgument, format!("`{name}`: {cause}")))
    }

    /// Answers the request that the page is about, and that its `page` parameter goes through.
    pub(super) fn paged<T: Tool>(&mut self, request: &T) -> Result<T::Output, ToolError> {
        let number = self.given("page").map_or(Some(1), |typed| typed.parse().ok());
        let number = number.filter(|number| (1..=MAX_PAGE).contains(number)).ok_or_else(|| {
            ToolError::new(
                ErrorCode::BadArgument,
                format!("`page` is a number from 1 to {MAX_PAGE}"),
            )
        })?;
        let mut reply = self.service.run_for_page(request, number, self.budget)?;
        let page = |number: usize| self.parameters.with("page", &number.to_string());
        self.frame.previous = (number > 1).then(|| page(number - 1));
        self.frame.next =
            reply.common.next_cursor.take_if(|_| number < MAX_PAGE).map(|_| page(number + 1));
        self.heed(reply.common);
        Ok(reply.output)
    }

    /// Answers a request that is shown whole.
    pub(super) fn whole<T: Tool>(&mut self, request: &T) -> Result<T::Output, ToolError> {
        let reply = self.service.run_for_page(request, 1, self.budget)?;
        self.heed(reply.common);
        Ok(reply.output)
    }

    /// Like [`whole`](Self::whole), for a part of the page that there may be nothing for.
    pub(super) fn optional<T: Tool>(
        &mut self,
        request: &T,
    ) -> Result<Option<T::Output>, ToolError> {
        let outcome = self.whole(request);
        self.if_any(outcome)
    }

    /// Like [`optional`](Self::optional), for a ranking of which only the top is wanted.
    pub(super) fn best<T: Tool>(&mut self, request: &T) -> Result<Option<T::Output>, ToolError> {
        let outcome = self.service.run_for_page(request, 1, self.budget).map(|mut reply| {
            reply.common.next_cursor = None;
            self.heed(reply.common);
            reply.output
        });
        self.if_any(outcome)
    }

    fn if_any<T>(&mut self, outcome: Result<T, ToolError>) -> Result<Option<T>, ToolError> {
        match outcome {
            Err(error) if matches!(error.code, ErrorCode::NotFound | ErrorCode::BadArgument) => {
                Ok(None)
            }
            Err(error) if matches!(error.code, ErrorCode::Deadline | ErrorCode::TooLarge) => {
                self.note(INCOMPLETE);
                Ok(None)
            }
            outcome => outcome.map(Some),
        }
    }

    /// The start of an answer, whose notes are not about this page.
    pub(super) fn first<T: Tool>(&self, request: &T) -> Result<T::Output, ToolError> {
        Ok(self.service.run_for_page(request, 1, self.budget)?.output)
    }

    pub(super) fn note(&mut self, note: &str) {
        let note = super::shown::for_people(note);
        if !self.frame.notes.contains(&note) {
            self.frame.notes.push(note);
        }
    }

    fn heed(&mut self, Common { complete, next_cursor, truncated, notes, .. }: Common) {
        notes.iter().for_each(|note| self.note(note));
        if !complete {
            self.note(INCOMPLETE);
        } else if next_cursor.is_some() || !truncated.is_empty() {
            self.note(TOO_LONG);
        }
    }

    /// The frame, once all calls are made.
    pub(super) fn frame(&mut self) -> Frame {
        std::mem::replace(&mut self.frame, Frame::new(self.parameters))
    }
}

/// The HTML of a page. Addresses are masked here, at the end, so that no template can forget to.
pub(super) fn render(page: &impl Template) -> Result<String, ToolError> {
    let html = page.render().map_err(|cause| ToolError::new(ErrorCode::Internal, cause))?;
    Ok(without_addresses(&html))
}
