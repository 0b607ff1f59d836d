//! The space's loopback, the user's, and the ways between them.

use std::net::{TcpListener, UdpSocket};

use reins_policy::Place;
use reins_sandbox::Backend;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::Service;
use crate::fixture::{Space, until};

/// Starts a server of the agent's, on any port if given 0. Returns its port.
async fn serve(space: &Space, port: u16) -> u16 {
    let program = r#"
        $server = IO::Socket::INET->new(LocalAddr => "127.0.0.1:$ARGV[0]", Listen => 9, ReuseAddr => 1) or die;
        open F, ">port.new"; print F $server->sockport; close F; rename "port.new", "port";
        while ($client = $server->accept) {
            while (<$client>) { last if /^\r$/ }
            print $client "HTTP/1.0 200 OK\r\n\r\nagent"; close $client
        }"#;
    space.bash(&format!("rm -f port; perl -MIO::Socket::INET -e '{program}' {port} &")).await;
    until(|| space.root.join("port").exists()).await;
    String::from_utf8(space.get("port")).expect("text").parse().expect("a port")
}

async fn browse(port: u16) -> String {
    let mut stream = tokio::net::TcpStream::connect(("127.0.0.1", port)).await.expect("a server");
    stream.write_all(b"GET / HTTP/1.0\r\n\r\n").await.expect("the request to be taken");
    let mut page = String::new();
    stream.read_to_string(&mut page).await.expect("a page");
    page
}

#[tokio::test]
async fn one_command_calls_the_server_that_another_started() {
    let space = Space::new();
    let port = serve(&space, 0).await;
    let calls = format!("curl -fsS localhost:{port}; curl -fsS --noproxy '' localhost:{port}");
    assert_eq!(space.bash(&calls).await, "agentagent");
    space.confine(|confinement| confinement.inside_env.push(("NEW".into(), "1".into())));
    assert_eq!(space.bash(&calls).await, "agentagent");
    space.agree(|terms| terms.place = Place::ReadOnly);
    assert_eq!(space.bash(&calls).await, "agentagent");
    assert_eq!(space.warden.asked(), [""; 0]);

    let other = Space::new();
    assert!(!other.fails(&format!("curl -fsS localhost:{port}")).await.contains("agent"));
}

#[tokio::test]
async fn the_user_can_open_the_spaces_server() {
    for place in [Place::Inside, Place::Outside] {
        let space = Space::new();
        space.agree(|terms| terms.place = place);
        assert!(space.executor.expose(3000).await.unwrap_err().message.contains("Nothing"));
        let port = serve(&space, 0).await;
        assert_eq!(space.executor.ports().await, [port]);
        let outer = space.executor.expose(port).await.unwrap();
        assert_eq!(space.executor.expose(port).await.unwrap(), outer);
        assert!(browse(outer).await.ends_with("agent"));
        space.executor.stop_all().await;
        assert_eq!(space.executor.ports().await, [0; 0]);
    }
}

#[tokio::test]
async fn a_client_that_ignores_proxies_reaches_the_users_service_only_if_allowed() {
    let (space, database) = (Space::new(), Service::start("user"));
    let port = database.port;
    let clients = [
        format!("curl -fsS localhost:{port}"),
        format!("curl -fsS --noproxy '*' 'http://[::ffff:127.0.0.1]:{port}'"),
        format!("exec 3<>/dev/tcp/127.0.0.1/{port}; echo >&3; grep -o user <&3"),
    ];
    for client in &clients {
        assert!(space.fails(client).await.contains("The user said no."), "{client}");
        assert_eq!(space.warden.asked(), [format!("first localhost:{port} local")]);
    }
    assert_eq!(database.heard(), [""; 0]);
    space.warden.allow(format!("localhost:{port}"));
    for client in &clients {
        assert_eq!(space.bash(client).await.trim(), "user");
    }
    if space.backend() == Backend::Bubblewrap {
        serve(&space, port).await;
        assert_eq!(space.bash(&clients[0]).await, "agent");
        assert!(browse(port).await.ends_with("user"));
    }
}

#[tokio::test]
async fn a_port_that_nobody_listens_on_raises_no_question() {
    let space = Space::new();
    let reserved = tokio::net::TcpSocket::new_v4().unwrap();
    reserved.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let port = reserved.local_addr().unwrap().port();
    assert!(space.fails(&format!("exec 3<>/dev/tcp/127.0.0.1/{port}")).await.contains("refused"));
    assert_eq!(space.warden.asked(), [""; 0]);
}

#[tokio::test]
async fn nothing_leaves_by_udp_or_by_the_proxys_port_on_another_address() {
    let space = Space::new();
    let datagrams = UdpSocket::bind("127.0.0.1:0").unwrap();
    datagrams.set_nonblocking(true).unwrap();
    let port = datagrams.local_addr().unwrap().port();
    space.bash(&format!("echo leak >/dev/udp/127.0.0.1/{port}; true")).await;
    assert!(datagrams.recv(&mut [0; 9]).is_err());

    let proxy: u16 = space.bash("echo ${http_proxy##*:}").await.trim().parse().unwrap();
    let other = TcpListener::bind(("127.0.0.2", proxy)).unwrap();
    other.set_nonblocking(true).unwrap();
    space.bash(&format!("(echo leak >/dev/tcp/127.0.0.2/{proxy}); true")).await;
    assert!(other.accept().is_err());
}

#[tokio::test]
async fn no_other_program_can_use_the_proxy() {
    let space = Space::new();
    let proxy: u16 = space.bash("echo ${http_proxy##*:}").await.trim().parse().unwrap();
    // Bubblewrap's is on no port of the machine.
    if space.backend() == Backend::Landlock {
        let mut stream = tokio::net::TcpStream::connect(("127.0.0.1", proxy)).await.unwrap();
        let _ = stream.write_all(b"GET http://a.invalid/ HTTP/1.0\r\n\r\n").await;
        assert!(stream.read_u8().await.is_err() && space.warden.asked().is_empty());
    }
}
