//! Answers for the `connect` calls of commands, so that a client which knows nothing of proxies
//! still meets the warden, and no port has to be taken from the agent for that.
//!
//! Under bubblewrap the network namespace is what holds, and this only diverts some connections to
//! the proxy. Under Landlock this is what holds, so the kernel never carries out a command's own
//! `connect`: the server connects the socket itself, to its own copy of the address.

use std::ffi::OsStr;
use std::io::{self, PipeReader};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::fs::{Mode, OFlags};
use rustix::io::{Errno, Result};
use rustix::net::{self, AddressFamily, SocketAddrUnix, SocketFlags, SocketType, sockopt};

use super::filter::{FILE_CALLS, FileCall};
use super::notice::{Answer, Notice};
use crate::blocking::lock;
use crate::confine::{Access, Site};
use crate::network::{Arrival, Network, is_loopback, is_taken};
use crate::supervisor::shim::TICKET_VARIABLE;

/// Serves on a thread of its own, until `stop` reaches its end.
pub(crate) fn start(
    source: OwnedFd,
    stop: PipeReader,
    site: Arc<Site>,
    network: Arc<Network>,
) -> io::Result<()> {
    let source = Arc::new(source);
    let serve = move || {
        loop {
            let mut sources =
                [PollFd::new(&*source, PollFlags::IN), PollFd::new(&stop, PollFlags::IN)];
            match poll(&mut sources, None) {
                Err(Errno::INTR) => continue,
                Ok(_) if sources[1].revents().is_empty() => {}
                _ => return,
            }
            if !sources[0].revents().contains(PollFlags::IN) {
                return;
            }
            let Ok(notice) = Notice::receive(&source) else { continue };
            if let Some(file) = FILE_CALLS.iter().find(|file| file.call == notice.call()) {
                let answer = guard_file(&notice, file, &site);
                notice.answer(answer);
            } else {
                answer_connect(notice, &site, &network);
            }
        }
    };
    std::thread::Builder::new().name("reins-sandbox".to_owned()).spawn(serve).map(drop)
}

enum Address {
    Internet(SocketAddr),
    Unix(PathBuf),
}

/// `None` for any other family, and for a Unix socket with no path.
fn parse(bytes: &[u8]) -> Option<Address> {
    let (family, rest) = bytes.split_first_chunk()?;
    let port = || rest.first_chunk().copied().map(u16::from_be_bytes);
    match i32::from(u16::from_ne_bytes(*family)) {
        libc::AF_INET => {
            let address = Ipv4Addr::from(*rest.get(2..)?.first_chunk::<4>()?);
            Some(Address::Internet((address, port()?).into()))
        }
        libc::AF_INET6 => {
            let address = Ipv6Addr::from(*rest.get(6..)?.first_chunk::<16>()?);
            Some(Address::Internet((address, port()?).into()))
        }
        libc::AF_UNIX => {
            let path = rest.split(|byte| *byte == 0).next().filter(|path| !path.is_empty())?;
            Some(Address::Unix(OsStr::from_bytes(path).into()))
        }
        _ => None,
    }
}

fn answer_connect(notice: Notice, site: &Arc<Site>, network: &Arc<Network>) {
    let length = (notice.argument(2) as u32 as usize).min(size_of::<libc::sockaddr_storage>());
    let address = notice.bytes(notice.argument(1), length).ok().and_then(|bytes| parse(&bytes));
    let is_contained = site.has_own_network();
    let address = match address {
        Some(Address::Internet(to)) if is_contained && stays_inside(to, site, network) => None,
        Some(Address::Unix(_)) if is_contained => None,
        address => address,
    };
    let Some(address) = address else {
        let refusal = Answer::Done(Err(Errno::CONNREFUSED));
        return notice.answer(if is_contained { Answer::Proceed } else { refusal });
    };
    let (site, network) = (site.clone(), network.clone());
    // A connection can block, and must not hold up the others.
    let _ = std::thread::Builder::new().spawn(move || {
        let answer = match address {
            Address::Internet(to) => connect_internet(&notice, to, &site, &network),
            Address::Unix(path) => Answer::Done(connect_unix(&notice, &path, &site)),
        };
        notice.answer(answer);
    });
}

/// The quick way for the usual case: a port that nothing outside this sandbox has.
fn stays_inside(to: SocketAddr, site: &Site, network: &Network) -> bool {
    is_loopback(to.ip())
        && (to.port() == site.proxy_port || (!is_taken(to) && network.sites().len() == 1))
}

fn connect_internet(notice: &Notice, to: SocketAddr, site: &Site, network: &Network) -> Answer {
    let is_contained = site.has_own_network();
    let mut target = Some(to);
    if is_loopback(to.ip()) && to.port() == site.proxy_port {
        target = None;
    } else if is_loopback(to.ip()) {
        let is_own = site.listener_on(to.port()).is_some();
        let is_served = || network.find(to.port()).is_some() || network.user_listens_on(to);
        if is_own && !is_contained {
            return Answer::Done(with_socket(notice, to, |socket| net::connect(socket, &to)));
        } else if is_own || !is_served() {
            return if is_contained {
                Answer::Proceed
            } else {
                Answer::Done(Err(Errno::CONNREFUSED))
            };
        }
    }
    let is_stream = |socket| sockopt::socket_type(socket) == Ok(SocketType::STREAM);
    if is_contained && !notice.borrow(notice.argument(0) as i32).is_ok_and(is_stream) {
        return Answer::Proceed;
    }
    let arrival = Arrival { ticket: ticket_of(notice), target };
    Answer::Done(with_socket(notice, to, |socket| divert(socket, to, arrival, site)))
}

/// Connects `socket` to the proxy, which knows it by its own port.
fn divert(socket: &OwnedFd, to: SocketAddr, arrival: Arrival, site: &Site) -> Result<()> {
    let mut proxy = SocketAddr::from((Ipv4Addr::LOCALHOST, site.proxy_port));
    if to.is_ipv6() {
        proxy.set_ip(Ipv4Addr::LOCALHOST.to_ipv6_mapped().into());
        let _ = sockopt::set_ipv6_v6only(socket, false);
    }
    // Some clients call again to learn how the first call went.
    let is_first = !matches!(net::getpeername(socket), Ok(Some(_)));
    let own_port = || Ok(SocketAddr::try_from(net::getsockname(socket)?)?.port());
    if own_port() == Ok(0) {
        net::bind(socket, &SocketAddr::new(proxy.ip(), 0))?;
    }
    let port: Result<u16> = own_port();
    let port = port?;
    if is_first {
        lock(&site.arrivals).insert(port, arrival);
    }
    net::connect(socket, &proxy).inspect_err(|error| {
        if is_first && ![Errno::INPROGRESS, Errno::ALREADY].contains(error) {
            lock(&site.arrivals).remove(&port);
        }
    })
}

fn with_socket(
    notice: &Notice,
    to: SocketAddr,
    connect: impl FnOnce(&OwnedFd) -> Result<()>,
) -> Result<()> {
    let family = if to.is_ipv6() { AddressFamily::INET6 } else { AddressFamily::INET };
    with_socket_of(notice, family, connect)
}

/// Works on the caller's own socket or, where that cannot be had, on one that then replaces it.
fn with_socket_of(
    notice: &Notice,
    family: AddressFamily,
    connect: impl FnOnce(&OwnedFd) -> Result<()>,
) -> Result<()> {
    let descriptor = notice.argument(0) as i32;
    match notice.borrow(descriptor) {
        Ok(socket) => connect(&socket),
        Err(Errno::PERM | Errno::NOSYS) => {
            let socket = net::socket_with(family, SocketType::STREAM, SocketFlags::CLOEXEC, None)?;
            connect(&socket)?;
            notice.replace(descriptor, &socket)
        }
        Err(error) => Err(error),
    }
}

fn ticket_of(notice: &Notice) -> Option<String> {
    let environment = std::fs::read(notice.about("environ")).ok()?;
    environment.split(|byte| *byte == 0).find_map(|entry| {
        let value = str::from_utf8(entry).ok()?.strip_prefix(TICKET_VARIABLE)?.strip_prefix('=')?;
        Some(value.split('@').next()?.to_owned())
    })
}

/// Only a socket where commands can make one. It is held open, so it cannot be swapped.
fn connect_unix(notice: &Notice, path: &Path, site: &Site) -> Result<()> {
    let (opened, real) = locate(&as_seen_by(notice, libc::AT_FDCWD, path), OFlags::empty())?;
    if site.layout.access(&real) != Access::Write || real.starts_with("/dev") {
        return Err(Errno::ACCESS);
    }
    let address = SocketAddrUnix::new(format!("/proc/self/fd/{}", opened.as_raw_fd()))?;
    with_socket_of(notice, AddressFamily::UNIX, |socket| net::connect(socket, &address))
}

/// Stops a careless `chmod` outside, and lets a program that asks learn what it cannot write.
fn guard_file(notice: &Notice, file: &FileCall, site: &Site) -> Answer {
    let base = file.base.map_or(libc::AT_FDCWD, |index| notice.argument(index) as i32);
    let address = file.path.map(|index| notice.argument(index)).filter(|address| *address != 0);
    let path = address.map_or(Ok(PathBuf::new()), |address| notice.path(address));
    let flags = file.flags.map_or(0, |index| notice.argument(index) as i32);
    let located = path.and_then(|path| {
        let stays_on_link = flags & libc::AT_SYMLINK_NOFOLLOW != 0 && path != Path::new("");
        let flags = if stays_on_link { OFlags::NOFOLLOW } else { OFlags::empty() };
        locate(&as_seen_by(notice, base, &path), flags)
    });
    match located {
        // What has no path is a pipe, a socket or a file in memory.
        Ok((_, real)) if real.is_relative() || real.to_string_lossy().starts_with("/memfd:") => {
            Answer::Proceed
        }
        Ok((_, real)) if site.layout.access(&real) == Access::Write => Answer::Proceed,
        Ok(_) => Answer::Done(Err(Errno::ACCESS)),
        Err(error) => Answer::Done(Err(error)),
    }
}

/// A path that leads, for the server, where `path` leads for the caller.
fn as_seen_by(notice: &Notice, base: i32, path: &Path) -> PathBuf {
    let start =
        notice.about(if base == libc::AT_FDCWD { "cwd".into() } else { format!("fd/{base}") });
    match (path.strip_prefix("/proc/self"), path.strip_prefix("/dev/fd")) {
        (Ok(rest), _) => notice.about(rest),
        (_, Ok(rest)) => notice.about("fd").join(rest),
        _ if path == Path::new("") => start,
        _ => start.join(path),
    }
}

fn locate(path: &Path, flags: OFlags) -> Result<(OwnedFd, PathBuf)> {
    let opened = rustix::fs::open(path, OFlags::PATH | OFlags::CLOEXEC | flags, Mode::empty())?;
    let real = rustix::fs::readlink(format!("/proc/self/fd/{}", opened.as_raw_fd()), [])?;
    Ok((opened, OsStr::from_bytes(real.as_bytes()).into()))
}
