//! A private upstream gets its credential, and nobody else does.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use klmcp_testkit::{MANIFEST, Reply, Run, Site, World, files, mails, run};

use crate::support::{Binary, Syncing};

const PASSWORD: &str = "open-sesame";

const LOGIN: &str = "ada:open-sesame";

const ENCODED: &str = "YWRhOm9wZW4tc2VzYW1l";

fn require(world: &World, header: String) {
    world.site.rule(move |request| {
        let challenge = Reply::new(401, &["WWW-Authenticate: Basic realm=\"lists\""], "");
        (request.header("authorization") != Some(&header)).then_some(challenge)
    });
}

fn write_script(path: &Path, body: &str) {
    fs::write(path, format!("#!/bin/sh\n{body}\n")).unwrap();
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

/// Runs `sync`, and looks for the secret in its output, git's arguments, `status` and every file.
#[track_caller]
fn run_discreetly(world: &World, sync: &mut Command) -> Run {
    let (bin, log) = (world.scratch("bin"), world.scratch("arguments"));
    let path = env::var("PATH").unwrap();
    fs::create_dir_all(&bin).unwrap();
    fs::write(&log, "").unwrap();
    let spy = format!("echo \"$@\" >>'{}'; PATH='{path}' exec git \"$@\"", log.display());
    write_script(&bin.join("git"), &spy);
    sync.env("PATH", format!("{}:{path}", bin.display())).env("GIT_TRACE_REDACT", "0");
    let run = run(sync);

    let mut seen = vec![format!("{run:?} {:?}", world.archive.run(&["status"])).into_bytes()];
    seen.push(fs::read(log).unwrap());
    seen.extend(files(world.archive.dir.root()).into_values());
    for text in seen.iter().map(|bytes| String::from_utf8_lossy(bytes)) {
        assert!(!text.contains(PASSWORD) && !text.contains(ENCODED), "{text}");
    }
    run
}

#[test]
fn it_comes_from_the_environment_a_file_or_gits_helper() {
    let world = World::new();
    let mut dev = world.shard("dev", 0, "a");
    require(&world, format!("Basic {ENCODED}"));
    world.fails(&["dev"], "HTTP 401; check the credential");

    let (file, config) = (world.scratch("login"), world.scratch("gitconfig"));
    fs::write(&file, format!("{LOGIN}\n")).unwrap();
    let helper = format!("!printf 'username=ada\\\\npassword={PASSWORD}\\\\n' #");
    fs::write(&config, format!("[credential \"{}\"]\nhelper = \"{helper}\"", world.site.url))
        .unwrap();
    for (variable, value, name) in [
        ("KLMCP_CREDENTIAL", LOGIN, "b"),
        ("KLMCP_CREDENTIAL_FILE", file.to_str().unwrap(), "c"),
        ("KLMCP_CREDENTIAL_HELPER", "1", "d"),
    ] {
        dev.add(&mails(name));
        let mut sync = world.command(&["dev"]);
        sync.env(variable, value).env("GIT_CONFIG_GLOBAL", &config).env("GIT_CONFIG_NOSYSTEM", "1");
        let run = run_discreetly(&world, &mut sync);
        assert_eq!(run.status, 0, "{variable}: {run:?}");
        assert!(fs::read_to_string(world.scratch("arguments")).unwrap().contains("/dev/git/0.git"));
    }
    world.holds("a b c d");
}

#[test]
fn a_token_is_sent_as_a_bearer() {
    let world = World::new();
    world.shard("dev", 0, "a");
    require(&world, format!("Bearer {PASSWORD}"));
    run_discreetly(&world, world.command(&["dev"]).env("KLMCP_CREDENTIAL", PASSWORD));
    world.holds("a");
}

#[test]
fn it_follows_no_redirect_though_a_public_upstream_may_move() {
    for path in [MANIFEST, "/dev/"] {
        let (world, elsewhere) = (World::new(), World::new());
        world.shard("dev", 0, "a");
        elsewhere.shard("dev", 0, "a");
        let url = elsewhere.site.url.clone();
        world.site.rule(move |request| {
            let moved = Reply::new(302, &[&format!("Location: {url}{}", request.path)], "");
            request.path.starts_with(path).then_some(moved)
        });
        let run = run_discreetly(&world, world.command(&["dev"]).env("KLMCP_CREDENTIAL", LOGIN));
        assert!(run.status == 2 && run.stderr.contains("follows no redirect"), "{run:?}");
        assert_eq!(elsewhere.site.paths(), [""; 0]);
        world.sync(&["dev"]);
        world.holds("a");
    }
}

#[test]
fn a_server_that_quotes_it_back_does_not_get_it_into_a_log() {
    let echo = format!("ERR no entry for {LOGIN} {ENCODED}");
    let advertisement = format!("001e# service=git-upload-pack\n0000{:04x}{echo}", echo.len() + 4);
    let as_git = ["Content-Type: application/x-git-upload-pack-advertisement"];
    for (path, reply, complaint) in [
        (MANIFEST, Reply::new(200, &[], format!("\"{echo}\"")), "no grokmirror manifest"),
        ("/dev/", Reply::new(500, &["Content-Type: text/plain"], &echo), "HTTP 500"),
        ("/dev/", Reply::new(200, &as_git, advertisement), "no entry for ada:*** ***"),
    ] {
        let world = World::new();
        world.shard("dev", 0, "a");
        world.site.answer(path, reply);
        let run = run_discreetly(&world, world.command(&["dev"]).env("KLMCP_CREDENTIAL", LOGIN));
        assert!(run.status == 2 && run.stderr.contains(complaint), "{run:?}");
    }
}

#[test]
fn a_proxy_never_sees_what_goes_to_loopback() {
    let (world, proxy) = (World::new(), Site::start(|_| Reply::new(502, &[], "")));
    world.shard("dev", 0, "a");
    let mut sync = world.command(&["dev"]);
    sync.env("http_proxy", &proxy.url).env_remove("no_proxy").env_remove("NO_PROXY");
    assert_eq!(run(sync.env("KLMCP_CREDENTIAL", LOGIN)).status, 0);
    assert_eq!(proxy.requests().len(), 0);
}

#[test]
fn a_url_that_may_hold_a_secret_is_refused_unquoted() {
    let world = World::new();
    let host = world.site.url.trim_start_matches("http://");
    for (url, complaint) in [
        (format!("http://{LOGIN}@{host}"), "holds a user name or password"),
        (format!("http://{LOGIN}/x@{host}"), "holds a user name or password"),
        (format!("http://{host}/?token={PASSWORD}"), "no http or https URL"),
        (format!("ftp://{host}/{PASSWORD}"), "no http or https URL"),
    ] {
        let run = world.archive.run(&["sync", "dev", "--upstream", &url]);
        assert!(run.status == 2 && run.stderr.contains(complaint), "{run:?}");
        let help = klmcp_testkit::run(world.command(&["--help"]).env("KLMCP_UPSTREAM", url));
        assert!(!format!("{run:?}{help:?}").contains(PASSWORD), "{run:?}{help:?}");
    }
    assert_eq!(world.site.paths(), [""; 0]);
}

#[test]
fn nobody_is_prompted() {
    let world = World::new();
    world.shard("dev", 0, "a");
    let (askpass, asked) = (world.scratch("askpass"), world.scratch("asked"));
    write_script(&askpass, &format!("touch '{}'; echo x", asked.display()));
    world.site.answer("/dev/", Reply::new(401, &["WWW-Authenticate: Basic realm=\"lists\""], ""));
    for (arguments, complaint) in
        [(&["dev"][..], "HTTP 401"), (&["--credential-helper"], "helper has nothing for")]
    {
        let mut sync = world.command(arguments);
        sync.env("GIT_ASKPASS", &askpass).env("SSH_ASKPASS", &askpass);
        let run = run(sync.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1"));
        assert!(run.status == 2 && run.stderr.contains(complaint), "{run:?}");
    }
    assert!(!asked.exists());
}
