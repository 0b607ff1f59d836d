//! Opens a connection that has been allowed, directly or through the user's own proxy.

use std::collections::BTreeMap;
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use futures_util::future::select_ok;
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use tokio::io::{AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio_socks::tcp::Socks5Stream;

use super::address::Target;
use super::request::{Manner, read_head};

/// How long one address is tried alone before the next joins in.
const HEAD_START: Duration = Duration::from_millis(250);
const ADDRESS_LIMIT: usize = 16;

/// The user's proxy for that target, if they have one and do not exempt it.
pub(super) fn proxy_for(
    env: &BTreeMap<String, String>,
    target: &Target,
    manner: &Manner,
) -> Option<Intercept> {
    let variable = |name: &str| {
        let values = [env.get(name), env.get(&name.to_uppercase())];
        values.into_iter().flatten().find(|value| !value.is_empty()).cloned().unwrap_or_default()
    };
    let scheme = match manner {
        Manner::Plain(_) => "http",
        Manner::Tunnel | Manner::Socks => "https",
        // Such a client would not have used the user's proxy either.
        Manner::Diverted => return None,
    };
    let matcher = Matcher::builder()
        .all(variable("all_proxy"))
        .http(variable("http_proxy"))
        .https(variable("https_proxy"))
        .no(variable("no_proxy"));
    matcher.build().intercept(&format!("{scheme}://{target}").parse().ok()?)
}

/// The server's side of a connection, ready for the client's next byte.
pub(super) async fn open(
    target: &Target,
    manner: &Manner,
    addresses: &[IpAddr],
    proxy: Option<&Intercept>,
) -> io::Result<BufReader<TcpStream>> {
    let mut headers = None;
    let mut server = BufReader::new(match proxy {
        None => race(addresses, target.port).await?,
        Some(proxy) if proxy.uri().scheme_str() == Some("http") => {
            let credentials = proxy.basic_auth().and_then(|value| value.to_str().ok());
            let line = credentials.map(|value| format!("Proxy-Authorization: {value}\r\n"));
            headers = Some(line.unwrap_or_default());
            reach(proxy, 80).await?
        }
        Some(proxy) if matches!(proxy.uri().scheme_str(), Some("socks5" | "socks5h")) => {
            let (socket, target) = (reach(proxy, 1080).await?, target.to_string());
            let opened = match proxy.raw_auth() {
                Some((user, password)) => {
                    Socks5Stream::connect_with_password_and_socket(socket, target, user, password)
                        .await
                }
                None => Socks5Stream::connect_with_socket(socket, target).await,
            };
            opened.map_err(io::Error::other)?.into_inner()
        }
        Some(_) => {
            return Err(io::Error::other("the user's proxy is neither http:// nor socks5://"));
        }
    });
    match (manner, headers) {
        (Manner::Plain(plain), headers) => {
            server.write_all(&plain.rewritten(headers.as_deref())).await?
        }
        (_, Some(headers)) => {
            let head = format!("CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n{headers}\r\n");
            server.write_all(head.as_bytes()).await?;
            let reply = read_head(&mut server).await?;
            let reply = String::from_utf8_lossy(&reply);
            let status = reply.split_whitespace().nth(1).unwrap_or_default();
            if !status.starts_with('2') {
                return Err(io::Error::other(format!("the user's proxy answered {status:.3}")));
            }
        }
        (_, None) => {}
    }
    Ok(server)
}

async fn reach(proxy: &Intercept, usual_port: u16) -> io::Result<TcpStream> {
    let host = proxy.uri().host().unwrap_or_default().trim_matches(['[', ']']);
    let connected = TcpStream::connect((host, proxy.uri().port_u16().unwrap_or(usual_port))).await;
    connected.map_err(|error| io::Error::other(format!("the user's proxy is not there: {error}")))
}

/// An address of a family that does not work here must not hold up the others.
async fn race(addresses: &[IpAddr], port: u16) -> io::Result<TcpStream> {
    let (mut v4, mut v6) = (0, 0);
    let attempts: Vec<_> = (addresses.iter().take(ADDRESS_LIMIT))
        .map(|address| {
            let earlier = if address.is_ipv4() { &mut v4 } else { &mut v6 };
            let delay = HEAD_START * *earlier;
            *earlier += 1;
            Box::pin(async move {
                if !delay.is_zero() {
                    tokio::time::sleep(delay).await;
                }
                TcpStream::connect(SocketAddr::new(*address, port)).await
            })
        })
        .collect();
    if attempts.is_empty() {
        return Err(io::Error::other("its name has no address"));
    }
    Ok(select_ok(attempts).await?.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_users_exceptions_go_round_their_proxy() {
        let env = [("HTTPS_PROXY", "proxy.test:3128"), ("no_proxy", ".corp.test, 10.0.0.0/8")];
        let env = env.map(|(name, value)| (name.to_owned(), value.to_owned())).into();
        for (host, is_proxied) in
            [("pypi.org", true), ("npm.corp.test", false), ("10.1.2.3", false)]
        {
            let proxy = proxy_for(&env, &Target::new(host, 443).unwrap(), &Manner::Tunnel);
            let expected = is_proxied.then(|| "http://proxy.test:3128/".to_owned());
            assert_eq!(proxy.map(|proxy| proxy.uri().to_string()), expected, "{host}");
        }
    }
}
