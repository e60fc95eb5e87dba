//! Real public-inbox: inboxes made by its tools, and its server behind a [`Site`]
//! that logs requests.

use std::fs;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

use crate::{
    Shard, Site, TestArchive, World, git, has_programs, isolated, letter, pipe, wait_until,
};

const CONFIG: &str = "[publicinbox]\ngrokManifest = all\n[publicinboxmda]\nspamcheck = none\n";

/// Lists that public-inbox keeps and serves, until this is dropped.
pub struct Inboxes {
    home: TempDir,
    server: Option<Child>,
}

impl Inboxes {
    /// Serves these lists, empty so far, to a new archive. `None` without public-inbox.
    pub fn serve(lists: &[&str]) -> Option<(Self, World)> {
        has_programs(&["public-inbox-httpd"]).then_some(())?;
        let mut inboxes = Self { home: TempDir::new().unwrap(), server: None };
        fs::write(inboxes.path("config"), CONFIG).unwrap();
        for list in lists {
            let mut init = inboxes.command("public-inbox-init");
            init.args(["-V2", "-L", "basic", list]).arg(inboxes.path(list));
            pipe(
                init.args([format!("http://127.0.0.1/{list}"), format!("{list}@example.org")]),
                b"",
            );
        }
        // Use a Unix socket, since public-inbox-httpd cannot be told to pick a free port.
        let socket = inboxes.path("socket");
        let mut httpd = inboxes.command("public-inbox-httpd");
        httpd.args(["-W0", "-l"]).arg(&socket).stdout(Stdio::null()).stderr(Stdio::null());
        let server = inboxes.server.insert(httpd.spawn().unwrap());
        wait_until(|| {
            assert_eq!(server.try_wait().unwrap(), None, "public-inbox-httpd did not start");
            UnixStream::connect(&socket).is_ok()
        });
        let site =
            Site::start(move |request| request.forward(&mut UnixStream::connect(&socket).unwrap()));
        Some((inboxes, World { archive: TestArchive::new(), site }))
    }

    /// Delivers the [`letter`] of each name to `list`.
    pub fn deliver(&self, list: &str, names: &str) {
        for name in names.split_whitespace() {
            let mut mda = self.command("public-inbox-mda");
            mda.arg("--no-precheck").env("ORIGINAL_RECIPIENT", format!("{list}@example.org"));
            pipe(&mut mda, &letter(name).bytes());
        }
    }

    /// Starts an epoch by hand. public-inbox writes to the highest epoch that exists, but starts a
    /// new one only after 1 GiB.
    pub fn start_epoch(&self, list: &str, epoch: u32) {
        let shard = self.path(&format!("{list}/git/{epoch}.git"));
        git(&shard, &["init", "--bare", "--initial-branch=master"]);
        // The server looks for new epochs only when this file changes.
        let alternates = self.path(&format!("{list}/all.git/objects/info/alternates"));
        let known = fs::read_to_string(&alternates).unwrap();
        fs::write(alternates, format!("../../git/{epoch}.git/objects\n{known}")).unwrap();
    }

    /// An epoch that git fills, for more mail than can be delivered in a test's time.
    pub fn shard(&self, list: &str, epoch: u32) -> Shard {
        if epoch > 0 {
            self.start_epoch(list, epoch);
        }
        Shard::create(self.path(&format!("{list}/git/{epoch}.git")))
    }

    /// Gives the mail of that name to one of public-inbox's tools.
    pub fn feed(&self, tool: &str, arguments: &[&str], name: &str) {
        pipe(self.command(tool).args(arguments), &letter(name).bytes());
    }

    /// Runs `public-inbox-edit` on the mail of that name, with a `sed` script as the editor.
    pub fn edit(&self, list: &str, name: &str, script: &str) {
        let mut edit = self.command("public-inbox-edit");
        edit.env("MAIL_EDITOR", format!("sed -i '{script}'")).arg("--force");
        pipe(edit.arg(format!("-m{name}@example.org")).arg(self.path(list)), b"");
    }

    /// A program with the home and the configuration of these lists.
    pub fn command(&self, program: &str) -> Command {
        let mut command = isolated(program);
        command.env("HOME", self.home.path()).env("PI_CONFIG", self.path("config"));
        command
    }

    fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }
}

impl Drop for Inboxes {
    fn drop(&mut self) {
        if let Some(server) = &mut self.server {
            server.kill().and_then(|()| server.wait()).ok();
        }
    }
}
