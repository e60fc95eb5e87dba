//! Trusted proxies. Only those that the operator named may report a client's address.

use std::net::{IpAddr, SocketAddr};
use std::str::FromStr;

use axum::http::HeaderMap;
use ipnet::IpNet;

use crate::client::Client;

/// An address, or a network.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Network(IpNet);

impl FromStr for Network {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parsed = text.parse().or_else(|_| text.parse::<IpAddr>().map(IpNet::from));
        parsed.map(Self).map_err(|_| "give an address or a network, such as 10.0.0.0/8")
    }
}

#[derive(Clone)]
pub(super) struct Proxies(Vec<Network>);

impl Proxies {
    pub(super) fn new(networks: &[Option<Network>]) -> Self {
        Self(networks.iter().flatten().copied().collect())
    }

    pub(super) fn include(&self, address: IpAddr) -> bool {
        self.0.iter().any(|Network(network)| network.contains(&address.to_canonical()))
    }

    /// The client behind `peer`. Each proxy appends its own peer to `X-Forwarded-For`, so the
    /// header is read backwards, up to the first address that is not a trusted proxy. Anything
    /// before that address could be forged.
    pub(super) fn client(&self, peer: IpAddr, headers: &HeaderMap) -> Client {
        let lines = headers.get_all("x-forwarded-for").into_iter().rev();
        let hops = lines.flat_map(|line| line.as_bytes().rsplit(|&byte| byte == b','));
        let mut address: IpAddr = peer;
        for hop in hops.map_while(parse_hop) {
            if !self.include(address) {
                break;
            }
            address = hop;
        }
        Client::at(address)
    }
}

/// Parses one address of `X-Forwarded-For`. Some proxies add the port.
fn parse_hop(hop: &[u8]) -> Option<IpAddr> {
    let hop = str::from_utf8(hop).ok()?.trim();
    hop.parse().or_else(|_| hop.parse().map(|socket: SocketAddr| socket.ip())).ok()
}

#[test]
fn only_named_proxies_are_believed() {
    let proxies = Proxies::new(&["10.0.0.0/8".parse().ok(), "::1".parse().ok(), None]);
    let table: [(&str, &[&str], &str); 7] = [
        ("192.0.2.9", &["192.0.2.1"], "192.0.2.9"),
        ("10.0.0.1", &[], "10.0.0.1"),
        ("::ffff:10.0.0.1", &["127.0.0.1, 192.0.2.1"], "192.0.2.1"),
        ("::1", &["192.0.2.7", "192.0.2.1:80, 10.0.0.2"], "192.0.2.1"),
        ("::1", &["<x>, 192.0.2.1"], "192.0.2.1"),
        ("::1", &["[2001:db8::5]:80"], "2001:db8::"),
        ("10.0.0.1", &["192.0.2.1, unknown"], "10.0.0.1"),
    ];
    for (peer, lines, client) in table {
        let name = axum::http::HeaderName::from_static("x-forwarded-for");
        let headers = lines.iter().map(|line| (name.clone(), line.parse().unwrap())).collect();
        assert_eq!(proxies.client(peer.parse().unwrap(), &headers).to_string(), client);
    }
}
