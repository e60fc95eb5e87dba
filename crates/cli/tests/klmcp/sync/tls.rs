//! lore is reached over TLS, by our own client and by git.

use klmcp_testkit::{Nginx, World, free_ports, has_programs, isolated, pipe, run};

use crate::support::Binary;

#[test]
fn an_upstream_is_synced_over_tls_only_if_its_certificate_is_trusted() {
    if !has_programs(&["nginx", "openssl"]) {
        return;
    }
    let (world, [port]) = (World::new(), free_ports());
    world.shard("netdev", 0, "one two");
    let [key, certificate] = ["key.pem", "certificate.pem"].map(|name| world.scratch(name));
    let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=upstream \
                   -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE -keyout";
    let mut openssl = isolated("openssl");
    pipe(openssl.args(request.split_whitespace()).arg(&key).arg("-out").arg(&certificate), b"");
    let site = format!(
        "server {{ listen 127.0.0.1:{port} ssl; ssl_certificate {certificate:?}; \
         ssl_certificate_key {key:?}; location / {{ proxy_pass {}; }} }}",
        world.site.url.trim_end_matches('/')
    );
    let _nginx = Nginx::start(port, &site, &[]);
    let sync = || {
        let mut command = world.archive.command();
        command.args(["sync", "netdev", "--upstream", &format!("https://127.0.0.1:{port}")]);
        command
    };

    let refused = run(&mut sync());
    assert!(refused.status == 2 && refused.stderr.contains("certificate"), "{refused:?}");
    assert!(world.site.paths().is_empty());

    let trusting = ["SSL_CERT_FILE", "GIT_SSL_CAINFO"].map(|name| (name, &certificate));
    let done = run(sync().envs(trusting));
    assert_eq!(done.status, 0, "{done:?}");
    world.holds("one two");
}
