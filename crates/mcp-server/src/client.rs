//! Who is calling, as far as that can be told without accounts.

use std::collections::HashMap;
use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use crate::observe::RequestId;

/// An IPv4 address, or the /64 of an IPv6 one, since a single host can use any address in its /64.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Client(IpAddr);

impl Client {
    pub(crate) fn at(address: IpAddr) -> Self {
        Self(match address.to_canonical() {
            IpAddr::V6(address) if !address.is_loopback() => {
                Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into()
            }
            address => address,
        })
    }

    pub(crate) fn is_loopback(self) -> bool {
        self.0.is_loopback()
    }
}

impl fmt::Display for Client {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// The sender of one request.
#[derive(Clone, Debug)]
pub(crate) struct Caller {
    pub(crate) client: Client,
    pub(crate) request: RequestId,
    /// Whether the last call on its connection was a cheap one.
    pub(crate) was_cheap: Arc<AtomicBool>,
}

impl Caller {
    /// The user who started the server, on stdio.
    pub(crate) fn owner() -> Self {
        Self {
            client: Client::at(Ipv4Addr::LOCALHOST.into()),
            request: RequestId::new(),
            was_cheap: Arc::new(true.into()),
        }
    }
}

/// One shared value for each client. It is freed when the last `Arc` to it is dropped.
pub(crate) struct PerClient<T>(Mutex<HashMap<Client, Weak<T>>>);

impl<T> PerClient<T> {
    pub(crate) fn new() -> Self {
        Self(Mutex::default())
    }

    pub(crate) fn get(&self, client: Client, make: impl FnOnce() -> T) -> Arc<T> {
        let mut table: MutexGuard<'_, HashMap<Client, Weak<T>>> =
            self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(value) = table.get(&client).and_then(Weak::upgrade) {
            return value;
        }
        // Remove dead entries only when the table would grow, for a constant amortized cost.
        if table.len() == table.capacity() {
            table.retain(|_, value| value.strong_count() > 0);
        }
        let value: Arc<T> = Arc::new(make());
        table.insert(client, Arc::downgrade(&value));
        value
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_ipv6_network_is_one_client() {
        let at = |address: &str| Client::at(address.parse().unwrap());
        assert_eq!(at("2001:db8:0:1::1"), at("2001:db8:0:1:ffff::2"));
        assert_ne!(at("2001:db8:0:1::1"), at("2001:db8:0:2::1"));
        assert_eq!(at("::ffff:192.0.2.1"), at("192.0.2.1"));
        assert_ne!(at("::ffff:192.0.2.1"), at("::ffff:192.0.2.2"));
        assert!(at("::1").is_loopback() && !at("::2").is_loopback());
    }

    #[test]
    fn clients_that_have_left_are_forgotten() {
        let table = PerClient::new();
        let at = |number| Client::at(Ipv4Addr::from_bits(number).into());
        let _held = table.get(at(0), || "first");
        (1..10_000).for_each(|number| drop(table.get(at(number), || "other")));
        assert_eq!(*table.get(at(0), || "second"), "first");
        assert!(table.0.lock().unwrap().capacity() < 100);
    }
}
