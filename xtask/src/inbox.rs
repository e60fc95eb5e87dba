//! The real public-inbox, serving one list on loopback.

use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::bail;

use crate::program::{Cost, Running, at_home};

pub(crate) struct Inbox {
    pub(crate) address: SocketAddr,
    /// The inbox, which lei can search too.
    pub(crate) folder: PathBuf,
    pub(crate) index_seconds: f64,
    _httpd: Running,
}

impl Inbox {
    /// Serves a copy of `list` as `/all/`. The copy and its index are kept in `home`, and used
    /// again.
    pub(crate) fn serve(list: &Path, home: &Path) -> anyhow::Result<Self> {
        let inbox = home.join("inbox");
        if !inbox.exists() {
            Cost::of(Command::new("cp").arg("-RL").args([list, &inbox]))?;
        }
        let mut init: Command = at_home("public-inbox-init", home);
        init.args(["-V2", "all"]).arg(&inbox).args(["http://127.0.0.1/all", "list@example.org"]);
        Cost::of(&mut init)?;
        let index = Cost::of(at_home("public-inbox-index", home).arg("--no-fsync").arg(&inbox))?;

        // Find a free port, since public-inbox-httpd cannot be told to pick one.
        let address = TcpListener::bind("127.0.0.1:0")?.local_addr()?;
        let mut httpd: Command = at_home("public-inbox-httpd", home);
        httpd.args(["-W0", "-l", &address.to_string()]).stdout(Stdio::null()).stderr(Stdio::null());
        let mut httpd = Running::start(&mut httpd)?;
        while TcpStream::connect(address).is_err() {
            if let Some(status) = httpd.wait_at_most(Duration::from_millis(50))? {
                bail!("public-inbox-httpd did not start: {status}");
            }
        }
        Ok(Self { address, folder: inbox, index_seconds: index.seconds, _httpd: httpd })
    }
}
