//! Reads what a client of the proxy wants, in HTTP or SOCKS5, and words the answer to it.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

use super::address::Target;

pub(super) const SOCKS: u8 = 5;
/// The longest head of a request or a response, in bytes.
pub(super) const HEAD_LIMIT: u64 = 128 * 1024;

pub(super) struct Request {
    pub target: Target,
    pub ticket: Option<String>,
    pub manner: Manner,
}

pub(super) enum Manner {
    /// The client does not know that it has reached a proxy.
    Diverted,
    Socks,
    Tunnel,
    Plain(Plain),
}

/// A request in plain HTTP.
pub(super) struct Plain {
    /// The head as it came.
    pub head: Vec<u8>,
    method: String,
    authority: String,
    path: String,
    /// The rest of the request line and the headers to pass on, with no blank line after them.
    rest: Vec<u8>,
}

impl Plain {
    /// The head for the server or, given its further headers, for another proxy.
    pub(super) fn rewritten(&self, for_proxy: Option<&str>) -> Vec<u8> {
        let Self { method, authority, path, rest, .. } = self;
        let start = match for_proxy {
            Some(_) => format!("{method} http://{authority}{path}"),
            None => format!("{method} {path}"),
        };
        [start.as_bytes(), rest, for_proxy.unwrap_or_default().as_bytes(), b"\r\n"].concat()
    }
}

impl Manner {
    pub(super) fn success(&self) -> &'static [u8] {
        match self {
            Self::Diverted | Self::Plain(_) => &[],
            Self::Socks => &[SOCKS, 0, 0, 1, 0, 0, 0, 0, 0, 0],
            Self::Tunnel => b"HTTP/1.1 200 Connection established\r\n\r\n",
        }
    }

    pub(super) fn failure(&self, is_refusal: bool, reason: &str) -> Vec<u8> {
        match self {
            Self::Diverted => Vec::new(),
            Self::Socks => vec![SOCKS, if is_refusal { 2 } else { 4 }, 0, 1, 0, 0, 0, 0, 0, 0],
            _ => response(if is_refusal { "403 Forbidden" } else { "502 Bad Gateway" }, reason),
        }
    }
}

pub(super) fn response(status: &str, reason: &str) -> Vec<u8> {
    let length = reason.len() + 1;
    let headers = "Content-Type: text/plain; charset=utf-8\r\nConnection: close";
    format!("HTTP/1.1 {status}\r\n{headers}\r\nContent-Length: {length}\r\n\r\n{reason}\n").into()
}

pub(super) async fn read_head(stream: &mut BufReader<TcpStream>) -> io::Result<Vec<u8>> {
    let (mut head, mut limited) = (Vec::new(), stream.take(HEAD_LIMIT));
    while !head.ends_with(b"\n\r\n") && !head.ends_with(b"\n\n") {
        if limited.read_until(b'\n', &mut head).await? == 0 {
            return Err(io::Error::other("the head of an HTTP message is cut off or too long"));
        }
    }
    Ok(head)
}

pub(super) fn parse_http(head: Vec<u8>) -> Option<Request> {
    let mut headers = [httparse::EMPTY_HEADER; 200];
    let mut parsed = httparse::Request::new(&mut headers);
    parsed.parse(&head).ok().filter(httparse::Status::is_complete)?;
    let (method, address) = (parsed.method?.to_owned(), parsed.path?);
    let header = |name: &str| parsed.headers.iter().find(|it| it.name.eq_ignore_ascii_case(name));
    let ticket = header("proxy-authorization").and_then(|header| {
        let encoded = str::from_utf8(header.value).ok()?.split_whitespace().nth(1)?;
        let decoded = String::from_utf8(STANDARD.decode(encoded).ok()?).ok()?;
        Some(decoded.split_once(':')?.1.to_owned())
    });
    if method == "CONNECT" {
        let target = split_authority(address, None)?;
        return Some(Request { target, ticket, manner: Manner::Tunnel });
    }

    let address = address.get(7..).filter(|_| address[..7].eq_ignore_ascii_case("http://"))?;
    let (authority, path) = address.split_at(address.find(['/', '?']).unwrap_or(address.len()));
    let authority = authority.rsplit('@').next()?.to_owned();
    let path = if path.starts_with('/') { path.to_owned() } else { format!("/{path}") };
    // The host that was allowed is the one that is named, and the connection serves no other.
    let connection = if header("upgrade").is_some() { "Upgrade" } else { "close" };
    let version = parsed.version?;
    let mut rest =
        format!(" HTTP/1.{version}\r\nHost: {authority}\r\nConnection: {connection}\r\n")
            .into_bytes();
    for header in parsed.headers.iter() {
        let name = header.name.to_lowercase();
        if !["host", "connection", "keep-alive"].contains(&&*name) && !name.starts_with("proxy-") {
            rest.extend([header.name.as_bytes(), b": ", header.value, b"\r\n"].concat());
        }
    }
    let target = split_authority(&authority, Some(80))?;
    let manner = Manner::Plain(Plain { head, method, authority, path, rest });
    Some(Request { target, ticket, manner })
}

fn split_authority(authority: &str, usual_port: Option<u16>) -> Option<Target> {
    match authority.rsplit_once(':').filter(|(_, port)| !port.ends_with(']')) {
        Some((host, port)) => Target::new(host, port.parse().ok()?),
        None => Target::new(authority, usual_port?),
    }
}

async fn read_counted(client: &mut BufReader<TcpStream>) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; client.read_u8().await?.into()];
    client.read_exact(&mut bytes).await?;
    Ok(bytes)
}

/// RFC 1928's CONNECT, with RFC 1929's password for the ticket.
pub(super) async fn read_socks(client: &mut BufReader<TcpStream>) -> io::Result<Request> {
    const PASSWORD: u8 = 2;
    client.read_u8().await?;
    let has_password = read_counted(client).await?.contains(&PASSWORD);
    client.write_all(&[SOCKS, if has_password { PASSWORD } else { 0 }]).await?;
    let mut ticket = None;
    if has_password {
        client.read_u8().await?;
        read_counted(client).await?;
        ticket = String::from_utf8(read_counted(client).await?).ok();
        client.write_all(&[1, 0]).await?;
    }
    let host = match client.read_u32().await?.to_be_bytes() {
        [SOCKS, 1, _, 1] => Ipv4Addr::from(client.read_u32().await?).to_string(),
        [SOCKS, 1, _, 3] => String::from_utf8_lossy(&read_counted(client).await?).into_owned(),
        [SOCKS, 1, _, 4] => format!("[{}]", Ipv6Addr::from(client.read_u128().await?)),
        _ => return Err(io::ErrorKind::Unsupported.into()),
    };
    let target = Target::new(&host, client.read_u16().await?).ok_or(io::ErrorKind::InvalidData)?;
    Ok(Request { target, ticket, manner: Manner::Socks })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plain_request_names_only_the_host_that_is_judged() {
        let head = "GET http://u:p@A.test:81?q HTTP/1.1\r\nHost: b.test\r\nAccept: */*\r\n\
            Proxy-Authorization: Basic cmVpbnM6dDE=\r\nConnection: keep-alive\r\n\r\n";
        let Request { target, ticket, manner } = parse_http(head.into()).unwrap();
        assert_eq!((target.to_string(), ticket), ("a.test:81".into(), Some("t1".into())));
        let Manner::Plain(plain) = manner else { panic!("not plain") };
        let sent =
            "GET /?q HTTP/1.1\r\nHost: A.test:81\r\nConnection: close\r\nAccept: */*\r\n\r\n";
        assert_eq!(String::from_utf8(plain.rewritten(None)).unwrap(), sent);
    }

    #[test]
    fn what_is_no_request_for_a_proxy_is_refused() {
        for line in
            ["GET /", "GET éééé", "CONNECT a.test", "CONNECT a.test:70000", "GET ftp://a.test/"]
        {
            assert!(parse_http(format!("{line} HTTP/1.1\r\n\r\n").into()).is_none(), "{line}");
        }
    }
}
