//! One connection to a sandbox's proxy.
//!
//! The warden is asked before a name is resolved, since a look-up can carry data out by itself. The
//! addresses are then checked, and the connection goes to those and no others.

use std::io::{self, Cursor};
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, Interest};
use tokio::net::TcpStream;
use tokio::time::{sleep, timeout};

use super::address::{Target, is_local, is_loopback, is_own};
use super::request::{self, Manner, Request};
use super::{Arrival, Network, query, splice, upstream};
use crate::confine::Site;
use crate::shell::Running;
use crate::supervisor::shim::GREETING;
use crate::{Backend, GATEWAY_HOST};

const CONNECT_LIMIT: Duration = Duration::from_secs(60);
const HANG_UP_INTERVAL: Duration = Duration::from_millis(200);

enum Failure {
    Refused(String),
    Unreachable(io::Error),
}

pub(super) async fn attend(
    client: TcpStream,
    arrival: Option<Arrival>,
    site: Arc<Site>,
    network: Arc<Network>,
) -> io::Result<()> {
    let backend = site.confinement.sandbox.backend;
    // This port is on the machine's own loopback, and no command of this sandbox called it.
    if backend == Backend::Landlock && arrival.is_none() {
        return Ok(());
    }
    let (ticket, target) = arrival.map_or((None, None), |it| (it.ticket, it.target));
    let mut client = BufReader::new(client);
    let request = match target {
        Some(target) => Request { target: target.into(), ticket: None, manner: Manner::Diverted },
        None => match client.fill_buf().await?.first() {
            None => return Ok(()),
            Some(&GREETING) => return query::attend(client, &site, &network).await,
            Some(&request::SOCKS) => request::read_socks(&mut client).await?,
            Some(_) => match request::parse_http(request::read_head(&mut client).await?) {
                Some(request) => request,
                None => {
                    let reason =
                        "This is the sandbox's proxy, which takes CONNECT and http:// URLs.";
                    return farewell(client, &request::response("400 Bad Request", reason)).await;
                }
            },
        },
    };
    let Request { target, ticket: shown, manner } = request;
    let holder = shown.or(ticket).and_then(|ticket| network.registry.holder_of(&ticket));
    // Under Seatbelt any user of the machine can reach this port.
    let is_trusted = holder.is_some() || backend != Backend::Seatbelt;
    let caller = holder.or_else(|| network.registry.latest());
    let origin = caller.as_ref().map_or("", |caller| &caller.terms.origin);

    let opened = match (&manner, target.name() == GATEWAY_HOST) {
        (Manner::Plain(plain), true) if is_trusted => {
            let read = [&plain.head, client.buffer()].concat();
            let (reader, writer) = client.into_inner().into_split();
            let stream = tokio::io::join(Cursor::new(read).chain(reader), writer);
            network.warden.gateway(origin, Box::new(stream)).await;
            return Ok(());
        }
        (_, true) => Err(Failure::Refused("It serves only git, by plain HTTP.".to_owned())),
        (_, false) => tokio::select! {
            opened = open(&target, &manner, origin, &network) => opened,
            () = hang_up(client.get_ref()) => {
                note(caller.as_deref(), format!("A connection to {target} was given up while it waited"));
                return Ok(());
            }
        },
    };
    let (is_refusal, reason) = match opened {
        Ok(mut server) => {
            server.write_all(client.buffer()).await?;
            client.write_all(&[manner.success(), server.buffer()].concat()).await?;
            return splice(client.into_inner(), server.into_inner()).await;
        }
        Err(Failure::Refused(reason)) => {
            (true, format!("The sandbox refused a connection to {target}. {reason}"))
        }
        Err(Failure::Unreachable(error)) => {
            (false, format!("The sandbox's proxy could not reach {target}: {error}"))
        }
    };
    note(caller.as_deref(), reason.clone());
    farewell(client, &manner.failure(is_refusal, &reason)).await
}

fn note(caller: Option<&Running>, text: String) {
    if let Some(caller) = caller {
        caller.note(text);
    }
}

async fn open(
    target: &Target,
    manner: &Manner,
    origin: &str,
    network: &Arc<Network>,
) -> Result<BufReader<TcpStream>, Failure> {
    let name = target.name();
    let ask = async |is_local| {
        network.warden.connect(origin, &name, target.port, is_local).await.map_err(Failure::Refused)
    };
    let is_near = |addresses: &[IpAddr]| addresses.iter().any(|it| is_local(*it) || is_own(*it));
    let mut proxy = upstream::proxy_for(&network.env, target, manner);
    let addresses = match target.literal() {
        Some(addresses) => {
            if addresses.iter().copied().all(is_loopback) {
                proxy = None;
                if let Some(own) = network.dial_inside(target.port).await {
                    return pass_head(own, manner).await.map_err(Failure::Unreachable);
                }
            }
            ask(is_near(&addresses)).await?;
            addresses
        }
        None => {
            ask(false).await?;
            let addresses: Vec<IpAddr> = match tokio::net::lookup_host((&*name, 0)).await {
                Ok(found) => found.map(|address| address.ip()).collect(),
                // Behind a company's proxy, often only the proxy can resolve names.
                Err(_) if proxy.is_some() => Vec::new(),
                Err(error) => return Err(Failure::Unreachable(error)),
            };
            if is_near(&addresses) {
                ask(true).await?;
            }
            addresses
        }
    };
    let opened = timeout(CONNECT_LIMIT, upstream::open(target, manner, &addresses, proxy.as_ref()));
    opened
        .await
        .unwrap_or_else(|_| Err(io::ErrorKind::TimedOut.into()))
        .map_err(Failure::Unreachable)
}

async fn pass_head(
    server: io::Result<TcpStream>,
    manner: &Manner,
) -> io::Result<BufReader<TcpStream>> {
    let mut server = server?;
    if let Manner::Plain(plain) = manner {
        server.write_all(&plain.rewritten(None)).await?;
    }
    Ok(BufReader::new(server))
}

/// Returns once the client has closed its side. What it has sent stays unread.
pub(super) async fn hang_up(client: &TcpStream) {
    loop {
        sleep(HANG_UP_INTERVAL).await;
        if !client.ready(Interest::READABLE).await.is_ok_and(|ready| !ready.is_read_closed()) {
            return;
        }
    }
}

/// Closing with a request's body unread would reset the connection, and lose the answer.
async fn farewell(mut client: BufReader<TcpStream>, answer: &[u8]) -> io::Result<()> {
    client.write_all(answer).await?;
    client.shutdown().await?;
    timeout(Duration::from_secs(2), tokio::io::copy(&mut client, &mut tokio::io::sink())).await??;
    Ok(())
}
