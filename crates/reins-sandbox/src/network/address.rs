//! What kind of place a host or an address is.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use url::Host;

/// Where a command wants to connect.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Target {
    pub host: Host,
    pub port: u16,
}

impl Target {
    /// Every spelling of a host comes out as one, so that `0x7f.1` is no way round a rule.
    pub(super) fn new(host: &str, port: u16) -> Option<Self> {
        let host = match Host::parse(host.strip_suffix('.').unwrap_or(host)).ok()? {
            Host::Ipv6(address) => return Some(SocketAddr::from((address, port)).into()),
            Host::Domain(name) if name.len() > 253 || !name.bytes().all(is_of_name) => return None,
            host => host,
        };
        Some(Self { host, port })
    }

    /// The addresses that it stands for with no look-up.
    pub(super) fn literal(&self) -> Option<Vec<IpAddr>> {
        match &self.host {
            Host::Ipv4(address) => Some(vec![(*address).into()]),
            Host::Ipv6(address) => Some(vec![(*address).into()]),
            Host::Domain(name) if name == "localhost" || name.ends_with(".localhost") => {
                Some(vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()])
            }
            Host::Domain(_) => None,
        }
    }

    /// The host as the warden hears of it. The user's loopback has one name.
    pub(super) fn name(&self) -> String {
        let is_usual = |address: &IpAddr| {
            address.is_unspecified()
                || *address == Ipv4Addr::LOCALHOST
                || *address == Ipv6Addr::LOCALHOST
        };
        match self.literal().as_deref() {
            Some([address, ..]) if is_usual(address) => "localhost".to_owned(),
            Some([address, ..]) => address.to_string(),
            _ => self.host.to_string(),
        }
    }
}

fn is_of_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"-._".contains(&byte)
}

impl From<SocketAddr> for Target {
    fn from(address: SocketAddr) -> Self {
        let host = match address.ip().to_canonical() {
            IpAddr::V4(address) => Host::Ipv4(address),
            IpAddr::V6(address) => Host::Ipv6(address),
        };
        Self { host, port: address.port() }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", self.host, self.port)
    }
}

/// A connection to the unspecified address also goes to the machine itself.
pub(crate) fn is_loopback(address: IpAddr) -> bool {
    let address = address.to_canonical();
    address.is_loopback() || address.is_unspecified()
}

/// Whether the address is not on the public internet.
pub(super) fn is_local(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => {
            let [first, second, third, _] = address.octets();
            let is_carrier = first == 100 && second & 0xc0 == 64;
            // Azure's virtual machines reach their host at this one.
            let is_platform = address.octets() == [168, 63, 129, 16];
            let is_reserved = first == 0 || first >= 224 || [first, second, third] == [192, 0, 0];
            let is_private = address.is_private() || address.is_link_local() || is_carrier;
            address.is_loopback() || is_private || is_reserved || is_platform
        }
        IpAddr::V6(address) => match address.segments() {
            // NAT64 and 6to4 carry an IPv4 address.
            [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
                is_local(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)).into())
            }
            [first, ..] => first & 0xe000 != 0x2000,
        },
    }
}

/// Whether the machine itself has that address, public though it may be. Nothing is sent.
pub(super) fn is_own(address: IpAddr) -> bool {
    std::net::UdpSocket::bind((address, 0)).is_ok()
}

/// Whether something may listen there on the machine's own network. This takes microseconds, where
/// the kernel's table takes milliseconds.
#[cfg(target_os = "linux")]
pub(crate) fn is_taken(address: SocketAddr) -> bool {
    use rustix::net::{self, AddressFamily, SocketFlags, SocketType};
    let address = SocketAddr::new(address.ip().to_canonical(), address.port());
    let family = if address.is_ipv6() { AddressFamily::INET6 } else { AddressFamily::INET };
    let bound = net::socket_with(family, SocketType::STREAM, SocketFlags::CLOEXEC, None).and_then(
        |probe| {
            net::sockopt::set_socket_reuseaddr(&probe, true)?;
            net::bind(&probe, &address)
        },
    );
    bound.is_err_and(|error| error != rustix::io::Errno::ADDRNOTAVAIL)
}

/// Where to connect to a listener that has this address.
pub(super) fn reachable(mut address: SocketAddr) -> SocketAddr {
    match address.ip() {
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => address.set_ip(Ipv4Addr::LOCALHOST.into()),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => address.set_ip(Ipv6Addr::LOCALHOST.into()),
        _ => {}
    }
    address
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn local_addresses_are_known_in_every_form() {
        let local = "127.0.0.1 127.9.9.9 0.0.0.0 10.1.2.3 172.16.0.1 172.31.255.255 192.168.1.1 \
            169.254.169.254 100.100.100.200 168.63.129.16 192.0.0.192 224.0.0.1 255.255.255.255 \
            :: ::1 fe80::1 fd00:ec2::254 ff02::1 ::ffff:10.0.0.1 ::127.0.0.1 64:ff9b::a9fe:a9fe \
            64:ff9b:1::1 2002:c0a8:101::";
        let public = "203.0.113.7 172.32.0.1 100.128.0.1 198.18.0.1 2001:db8::1 \
            ::ffff:203.0.113.7 64:ff9b::cb00:7107";
        for (addresses, expected) in [(local, true), (public, false)] {
            for address in addresses.split_whitespace() {
                assert_eq!(is_local(address.parse().unwrap()), expected, "{address}");
            }
        }
    }

    #[test]
    fn a_host_has_one_name_however_it_is_spelled() {
        for (spelled, name) in [
            ("PyPI.org.", Some("pypi.org")),
            ("bücher.example", Some("xn--bcher-kva.example")),
            ("0x7f.1", Some("localhost")),
            ("2130706433", Some("localhost")),
            ("[::ffff:127.0.0.1]", Some("localhost")),
            ("app.localhost", Some("localhost")),
            ("0251.254.169.254", Some("169.254.169.254")),
            ("[2001:DB8::1]", Some("2001:db8::1")),
            ("a.example\0.pypi.org", None),
            ("*.example", None),
            ("pypi.org@a.example", None),
            ("", None),
        ] {
            assert_eq!(Target::new(spelled, 1).map(|it| it.name()).as_deref(), name, "{spelled}");
        }
    }
}
