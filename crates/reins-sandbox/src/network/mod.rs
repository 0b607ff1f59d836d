//! The one way out of a sandbox, and the one way in.
//!
//! Each sandbox has a proxy, served here in the server. A space's loopback is that of all its
//! sandboxes together: a port that one lacks is looked for in the others.

mod address;
mod hosts;
pub(crate) mod listeners;
mod proxy;
mod query;
mod request;
mod upstream;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use reins_protocol::Problem;
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::task::{AbortHandle, JoinSet};

use crate::blocking::{blocking, lock};
use crate::confine::Site;
use crate::secrets::Secrets;
use crate::shell::Registry;
use crate::{Executor, Launcher, Warden};
#[cfg(target_os = "linux")]
pub(crate) use address::{is_loopback, is_taken};
pub use hosts::default_hosts;
pub(crate) use query::is_bare_name;

/// How many connections one listener serves at a time. The rest wait their turn.
const CONNECTION_LIMIT: usize = 256;

/// What the server learned of a connection as a command made it.
pub(crate) struct Arrival {
    pub ticket: Option<String>,
    /// Where it was meant to go, if that was not the proxy.
    pub target: Option<SocketAddr>,
}

pub(crate) struct Network {
    pub env: Arc<BTreeMap<String, String>>,
    pub warden: Arc<dyn Warden>,
    pub launcher: Launcher,
    pub registry: Arc<Registry>,
    pub secrets: Arc<Secrets>,
    /// The oldest first.
    pub sites: Mutex<Vec<Weak<Site>>>,
}

impl Network {
    /// The newest first.
    pub(crate) fn sites(&self) -> Vec<Arc<Site>> {
        let mut sites = lock(&self.sites);
        sites.retain(|site| site.strong_count() > 0);
        sites.iter().rev().filter_map(Weak::upgrade).collect()
    }

    /// The sandbox in which something listens on `port`, and at which address. Blocks.
    pub(crate) fn find(&self, port: u16) -> Option<(Arc<Site>, SocketAddr)> {
        self.sites().into_iter().find_map(|site| Some((site.clone(), site.listener_on(port)?)))
    }

    #[cfg(target_os = "linux")]
    pub(crate) fn user_listens_on(&self, address: SocketAddr) -> bool {
        is_taken(address) && listeners::all().iter().any(|found| found.port() == address.port())
    }

    /// The ports of the machine's own loopback that are not this space's. Blocks.
    pub(crate) fn ports_of_user(&self) -> Vec<u16> {
        let own: Vec<_> = self.sites().iter().flat_map(|site| site.listeners()).collect();
        listeners::all().iter().filter(|it| !own.contains(it)).map(SocketAddr::port).collect()
    }

    /// Connects to what listens on `port` in a sandbox of the space, if anything does.
    async fn dial_inside(self: &Arc<Self>, port: u16) -> Option<io::Result<TcpStream>> {
        let network = self.clone();
        let found = tokio::task::spawn_blocking(move || {
            let (site, address) = network.find(port)?;
            Some((site.socket(address.is_ipv6()), address::reachable(address)))
        });
        let (socket, address) = found.await.ok()??;
        let connect = async {
            let socket = std::net::TcpStream::from(socket?);
            socket.set_nonblocking(true)?;
            TcpSocket::from_std_stream(socket).connect(address).await
        };
        Some(connect.await)
    }
}

/// Serves a sandbox's proxy until the result is aborted.
pub(crate) fn serve(
    listener: std::net::TcpListener,
    site: Arc<Site>,
    network: Arc<Network>,
) -> io::Result<AbortHandle> {
    listener.set_nonblocking(true)?;
    let listener = TcpListener::from_std(listener)?;
    lock(&network.sites).push(Arc::downgrade(&site));
    Ok(accept_all(listener, move |client, from| {
        let arrival = lock(&site.arrivals).remove(&from.port());
        proxy::attend(client, arrival, site.clone(), network.clone())
    }))
}

fn accept_all<F: Future<Output = io::Result<()>> + Send + 'static>(
    listener: TcpListener,
    attend: impl Fn(TcpStream, SocketAddr) -> F + Send + 'static,
) -> AbortHandle {
    let accepting = async move {
        let mut connections = JoinSet::new();
        loop {
            tokio::select! {
                Some(_) = connections.join_next() => {}
                accepted = listener.accept(), if connections.len() < CONNECTION_LIMIT => match accepted {
                    Ok((client, from)) => drop(connections.spawn(attend(client, from))),
                    // The server is out of descriptors, for now.
                    Err(_) => tokio::time::sleep(Duration::from_millis(50)).await,
                }
            }
        }
    };
    tokio::spawn(accepting).abort_handle()
}

async fn splice(mut client: TcpStream, mut server: TcpStream) -> io::Result<()> {
    const BUFFER: usize = 32 * 1024;
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    tokio::io::copy_bidirectional_with_sizes(&mut client, &mut server, BUFFER, BUFFER)
        .await
        .map(drop)
}

/// The ports of the machine's loopback that lead into the space, by the port that they lead to.
#[derive(Default)]
pub(crate) struct Doors(Mutex<HashMap<u16, (u16, AbortHandle)>>);

impl Drop for Doors {
    fn drop(&mut self) {
        lock(&self.0).values().for_each(|(_, serving)| serving.abort());
    }
}

impl Executor {
    /// The TCP ports on which the space's processes listen, inside the sandbox or outside.
    pub async fn ports(&self) -> Vec<u16> {
        let network = self.network.clone();
        let listed = blocking(move |_| {
            let outside = network.registry.supervisors().into_iter().flat_map(listeners::below);
            let inside = network.sites().into_iter().flat_map(|site| site.listeners());
            Ok(inside.chain(outside).map(|address| address.port()).collect::<BTreeSet<_>>())
        });
        listed.await.unwrap_or_default().into_iter().collect()
    }

    /// A port on the machine's loopback that leads to `port` of the space. It is the same each
    /// time, and outlasts a restart of what listens there.
    pub async fn expose(&self, port: u16) -> Result<u16, Problem> {
        if !self.ports().await.contains(&port) {
            let problem = Problem::new(format!("Nothing in this space listens on port {port}."));
            return Err(problem.hint("Have the agent start the server again."));
        }
        let network = self.network.clone();
        let found = blocking(move |_| Ok(network.find(port))).await?;
        if !found.is_some_and(|(site, _)| site.has_own_network()) {
            return Ok(port);
        }
        let failure =
            |error| Problem::new(format!("Could not open a way to port {port}: {error}."));
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.map_err(failure)?;
        let outer = listener.local_addr().map_err(failure)?.port();
        let network = self.network.clone();
        let attend = move |client, _| {
            let network = network.clone();
            async move {
                let Some(server) = network.dial_inside(port).await else { return Ok(()) };
                splice(client, server?).await
            }
        };
        let mut doors = lock(&self.doors.0);
        Ok(doors.entry(port).or_insert_with(|| (outer, accept_all(listener, attend))).0)
    }
}
