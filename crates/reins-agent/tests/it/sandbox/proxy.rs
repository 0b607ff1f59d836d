//! The way out: every connection meets the warden.

use std::time::Duration;

use reins_protocol::ToolStatus;
use reins_sandbox::Warden;
use serde_json::json;

use super::Service;
use crate::fixture::{Space, until};

/// Plain HTTP, CONNECT and SOCKS5, each through the proxy even for the loopback.
const CLIENTS: [&str; 3] = [
    "curl -fsS --noproxy ''",
    "curl -fsS --noproxy '' --proxytunnel",
    "curl -fsS --noproxy '' --proxy socks5h${http_proxy#http}",
];

#[tokio::test]
async fn a_refused_host_is_never_reached_and_the_agent_learns_why() {
    let (space, api) = (Space::new(), Service::start("api"));
    for client in CLIENTS {
        let text = space.fails(&format!("{client} http://Unlisted.invalid:81/")).await;
        assert!(
            text.contains("refused a connection to unlisted.invalid:81. The user said no."),
            "{text}"
        );
        assert_eq!(space.warden.asked(), ["first unlisted.invalid:81"]);
        space.fails(&format!("{client} http://127.0.0.1:{}/", api.port)).await;
        assert_eq!(space.warden.asked(), [format!("first localhost:{} local", api.port)]);
    }
    assert_eq!(api.heard(), [""; 0]);
}

#[tokio::test]
async fn an_allowed_host_is_reached_and_sees_nothing_of_the_proxy() {
    let (space, registry) = (Space::new(), Service::start("registry"));
    space.warden.allow(format!("localhost:{}", registry.port));
    for client in CLIENTS {
        let command = format!("{client} http://localhost:{}/a?b", registry.port);
        assert_eq!(space.bash(&command).await, "registry");
        let head = registry.heard().concat();
        assert!(head.starts_with("GET /a?b HTTP/1.1") && !head.contains("Proxy"), "{head}");
    }
}

#[tokio::test]
async fn a_name_that_leads_to_a_local_address_is_asked_about_as_such() {
    let hosts = std::fs::read_to_string("/etc/hosts").unwrap();
    let names = hosts.lines().filter_map(|line| line.split('#').next()?.strip_prefix("127.0.0.1"));
    let Some(name) = names
        .flat_map(str::split_whitespace)
        .find(|name| name.len() > 1 && !name.contains("localhost"))
    else {
        return eprintln!("skipped: this machine has no second name for its loopback");
    };
    let (space, registry) = (Space::new(), Service::start("registry"));
    let target = format!("{}:{}", name.to_lowercase(), registry.port);
    space.warden.allow(target.clone());
    assert_eq!(space.bash(&format!("curl -fsS {target}")).await, "registry");
    assert_eq!(space.warden.asked(), [format!("first {target}"), format!("first {target} local")]);
}

#[tokio::test]
async fn the_users_own_proxy_is_used_with_its_password_and_its_exceptions() {
    let (company, near) = (Service::start("company"), Service::start("near"));
    let space = Space::with(|config| {
        let address = format!("http://me:pass1234word@127.0.0.1:{}", company.port);
        config.env.extend(["http_proxy", "HTTPS_PROXY"].map(|name| (name.into(), address.clone())));
    });
    // Too long a label for DNS, so only the test's own proxy hears of it.
    let host = format!("{}.invalid", "a".repeat(70));
    space.warden.allow(format!("{host}:80"));
    for (client, line) in
        CLIENTS.iter().zip([format!("GET http://{host}/ "), format!("CONNECT {host}:80 ")])
    {
        assert_eq!(space.bash(&format!("{client} http://{host}/")).await, "company");
        let head = company.heard().remove(0);
        assert!(head.starts_with(&line) && head.contains("Basic bWU6cGFzczEyMzR3b3Jk"), "{head}");
    }
    space.warden.allow(format!("localhost:{}", near.port));
    assert_eq!(space.bash(&format!("{} localhost:{}", CLIENTS[0], near.port)).await, "near");
    space.fails("env | grep pass1234").await;
}

#[tokio::test]
async fn the_gateway_gets_the_whole_request_and_its_origin() {
    let space = Space::new();
    let text = space.bash("curl -fsS http://git.reins.invalid/repo -d start-end").await;
    assert!(text.starts_with("first POST http://git.reins.invalid/repo HTTP/1.1"), "{text}");
    assert!(text.ends_with("start-end") && space.warden.asked().is_empty());
}

#[tokio::test]
async fn a_job_keeps_its_origin_and_a_client_with_no_ticket_still_works() {
    let space = Space::new();
    space.bash("(until [ -e go ]; do sleep 0.02; done; curl -s job.invalid; touch over) &").await;
    space.agree(|terms| terms.origin = "second".into());
    let bare = "env -i curl -s -x 127.0.0.1:${http_proxy##*:} bare.invalid";
    space.bash(&format!("touch go; until [ -e over ]; do sleep 0.02; done; {bare}")).await;
    assert_eq!(space.warden.asked(), ["first job.invalid:80", "second bare.invalid:80"]);
    assert!(
        space
            .ok("job", json!({"action": "output", "id": 1}))
            .await
            .contains("[The sandbox refused")
    );
}

#[tokio::test]
async fn the_timeout_stands_still_while_a_card_waits() {
    let (space, service) = (Space::new(), Service::start("late"));
    space.warden.allow(format!("localhost:{}", service.port));
    space.warden.holds.send_replace(true);
    space.bash(&format!("{} localhost:{} >/dev/null &", CLIENTS[0], service.port)).await;
    until(|| space.warden.is_waiting("")).await;
    let result = space.run("bash", json!({"command": "sleep 0.5", "timeout": 0.05})).await;
    assert_eq!(result.status, ToolStatus::Ok, "{}", result.text);
    assert_eq!(service.heard(), [""; 0]);
    space.warden.holds.send_replace(false);
    until(|| !service.heard().is_empty()).await;
    let slow = space.refused("bash", json!({"command": "sleep 300", "timeout": 0.05}), "Timed out");
    tokio::time::timeout(Duration::from_secs(100), slow).await.unwrap();
}

#[tokio::test]
async fn a_question_is_withdrawn_when_its_client_is_gone() {
    let space = Space::new();
    space.warden.holds.send_replace(true);
    space.bash("curl -s waits.invalid &").await;
    until(|| space.warden.is_waiting("")).await;
    space.executor.stop_all().await;
    until(|| !space.warden.is_waiting("")).await;
}
