//! A real nginx on loopback.

use std::fs;
use std::net::TcpStream;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use crate::{Process, Server, free_ports, isolated, run, wait_until};

/// A running nginx, which is stopped when this is dropped.
pub struct Nginx {
    /// Where it listens on loopback.
    pub port: u16,
    folder: TempDir,
    master: Process,
}

impl Nginx {
    /// Starts nginx. `http` is the content of its `http` block, which must listen on `port` and may
    /// include `files`.
    pub fn start(port: u16, http: &str, files: &[(&str, String)]) -> Self {
        let folder = TempDir::new().unwrap();
        let temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
            .map(|kind| format!("{kind}_temp_path temporary;"))
            .concat();
        let main = format!(
            "daemon off; pid nginx.pid; error_log error.log notice; events {{}}\n\
             http {{ access_log off; {temporary} {http} }}"
        );
        write(folder.path(), &[files, &[("nginx.conf", main)]].concat());
        let nginx = Self { port, master: Process::start(&mut nginx(folder.path())), folder };
        wait_until(|| TcpStream::connect(("127.0.0.1", port)).is_ok());
        nginx
    }

    /// The shipped configuration in front of `servers`, with `site` added to `site.conf`.
    pub fn shipped(servers: &[&Server], site: &str) -> Self {
        let [port] = free_ports();
        let shipped = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../deploy/nginx/klmcp.conf");
        let site = ("klmcp/site.conf", format!("listen 127.0.0.1:{port}; {site}"));
        Self::start(port, &format!("include {shipped:?};"), &[site, upstream(servers)])
    }

    /// Reloads nginx with `servers` as the upstream, and waits until the old worker has exited.
    pub fn switch_to(&self, servers: &[&Server]) {
        let log = || fs::read_to_string(self.folder.path().join("error.log")).unwrap();
        let exits = || log().matches("exited with code 0").count();
        let before = exits();
        write(self.folder.path(), &[upstream(servers)]);
        assert_eq!(run(nginx(self.folder.path()).args(["-s", "reload"])).status, 0);
        wait_until(|| exits() > before);
    }
}

impl Drop for Nginx {
    /// Stops nginx gracefully, since killing the master would leave its worker running.
    fn drop(&mut self) {
        if run(nginx(self.folder.path()).args(["-s", "stop"])).status == 0 {
            self.master.0.wait().unwrap();
        }
    }
}

fn nginx(folder: &Path) -> Command {
    let mut nginx = isolated("nginx");
    nginx.arg("-p").arg(folder).args(["-c", "nginx.conf", "-e", "error.log"]);
    nginx
}

fn write(folder: &Path, files: &[(&str, String)]) {
    for (name, text) in files {
        fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
        fs::write(folder.join(name), text).unwrap();
    }
}

fn upstream(servers: &[&Server]) -> (&'static str, String) {
    let lines = servers.iter().flat_map(|server| ["server ", &server.address, ";\n"]);
    ("klmcp/upstream.conf", lines.collect())
}
