//! A client that calls the tools in this process.

use std::time::Duration;

use klmcp_research::Maintainers;
use klmcp_testkit::{TestArchive, Transport};
use klmcp_tools::Service;
use serde_json::Value;

pub(crate) type Client = klmcp_testkit::Client<InProcess>;

pub(crate) struct InProcess {
    service: Service,
    /// An archive that nobody else keeps.
    _archive: Option<TestArchive>,
}

impl Transport for InProcess {
    fn call_tool(&mut self, tool: &str, arguments: &Value) -> Result<(Value, String), String> {
        let reply = self.service.call(tool, arguments).map_err(|error| error.to_string())?;
        let text = reply.text();
        Ok((reply.into_structured(), text))
    }
}

pub(crate) trait Serve {
    /// The tools with a server's caps, and a deadline that no loaded machine reaches.
    fn service(&self) -> Service;

    fn serve(&self) -> Client {
        klmcp_testkit::Client(InProcess { service: self.service(), _archive: None })
    }

    /// As [`serve`](Self::serve), with the text of a MAINTAINERS file.
    fn serve_with(&self, maintainers: &str) -> Client {
        let service = self.service().with_maintainers(Maintainers::parse(maintainers).unwrap());
        klmcp_testkit::Client(InProcess { service, _archive: None })
    }
}

impl Serve for TestArchive {
    fn service(&self) -> Service {
        Service::new(self.reader()).unwrap().with_deadline(Duration::from_secs(3600))
    }
}

pub(crate) fn demo() -> Client {
    let archive = TestArchive::demo();
    klmcp_testkit::Client(InProcess { service: archive.service(), _archive: Some(archive) })
}
