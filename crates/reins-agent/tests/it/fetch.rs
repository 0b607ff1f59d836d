//! `fetch`, against servers that the tests start on loopback.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpListener;

use crate::fixture::{SECRET, Space, kept_path};

/// Answers each path with a status and headers, then a body. `/endless` repeats its body.
async fn serve(answer: impl Fn(&str) -> (String, Vec<u8>) + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.expect("a port");
    let address = listener.local_addr().expect("its address");
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            let (mut stream, mut request) = (BufReader::new(stream), String::new());
            while stream.read_line(&mut request).await.expect("a request") > 2 {}
            let path = request.split(' ').nth(1).expect("a path");
            let (head, body) = answer(path);
            let head = format!("HTTP/1.1 {head}\r\nConnection: close\r\n\r\n");
            stream.write_all(head.as_bytes()).await.expect("a client");
            while stream.write_all(&body).await.is_ok() && path == "/endless" {}
        }
    });
    format!("http://{address}")
}

fn page(content_type: &str, body: impl Into<Vec<u8>>) -> (String, Vec<u8>) {
    (format!("200 OK\r\nContent-Type: {content_type}"), body.into())
}

#[tokio::test]
async fn a_response_becomes_readable_text() {
    let site = serve(|path| match path {
        "/html" => page(
            "text/html; charset=ISO-8859-1",
            b"<style>p{}</style><script>run()</script><h1>Caf\xe9</h1><p>a &lt; b</p>\
              <pre>if a:\n    b</pre><a href=/next>Next</a>",
        ),
        "/json" => page("application/json", format!(r#"{{"<b>": "{SECRET}"}}"#)),
        "/binary" => page("image/png", b"\x89PNG\0"),
        _ => ("404 Not Found".into(), "No such page".into()),
    })
    .await;
    let space = Space::new();
    let url = |path| json!({"url": format!("{site}{path}")});
    let text = space.ok("fetch", url("/html")).await;
    for wanted in ["# Café", "a < b", "if a:\n    b", "/next"] {
        assert!(text.contains(wanted), "{text}");
    }
    assert!(!text.contains("run()") && !text.contains("p{}"));
    let masked = format!(r#"{{"<b>": "{}"}}"#, reins_sandbox::MASK);
    assert_eq!(space.ok("fetch", url("/json")).await, masked);
    space.refused("fetch", url("/binary"), "not text").await;
    space.refused("fetch", url("/absent"), "404]\nNo such page").await;
}

#[tokio::test]
async fn a_redirect_is_followed_only_on_the_same_host() {
    let visits = Arc::new(AtomicUsize::new(0));
    let counter = visits.clone();
    let other = serve(move |_| {
        counter.fetch_add(1, Ordering::SeqCst);
        page("text/plain", "other")
    })
    .await;
    let target = format!("{other}/x");
    let site = serve(move |path| {
        let to = |place| (format!("302 Found\r\nLocation: {place}"), Vec::new());
        match path {
            "/near" => to("/end"),
            "/far" => to("/hop"),
            "/hop" => to(&target),
            "/loop" => to("/loop"),
            _ => page("text/plain", "arrived"),
        }
    })
    .await;
    let space = Space::new();
    let url = |path| json!({"url": format!("{site}{path}")});
    assert_eq!(space.ok("fetch", url("/near")).await, "arrived");
    assert!(space.ok("fetch", url("/far")).await.ends_with(&format!("fetch {other}/x")));
    assert_eq!(visits.load(Ordering::SeqCst), 0);
    space.refused("fetch", url("/loop"), "in a loop").await;
}

#[tokio::test]
async fn an_endless_or_bottomless_page_is_bounded() {
    let site = serve(|path| match path {
        "/endless" => page("text/plain", "a line\n".repeat(10_000)),
        "/deep" => page("text/html", "<div>".repeat(500) + "bottom"),
        "/tables" => page("text/html", "<table><td>".repeat(120) + "bottom"),
        _ => page("text/html", "<span>".repeat(50_000)),
    })
    .await;
    let space = Space::new();
    let url = |path| json!({"url": format!("{site}{path}")});
    let text = space.ok("fetch", url("/endless")).await;
    assert!(text.ends_with("[Only the first 5 MB were fetched]"));
    assert_eq!(std::fs::metadata(kept_path(&text)).unwrap().len(), 5 << 20);
    for path in ["/deep", "/tables"] {
        assert!(space.ok("fetch", url(path)).await.contains("bottom"));
    }
    space.refused("fetch", url("/bottomless"), "could not be turned into text").await;
}

#[tokio::test]
async fn the_given_proxy_is_used() {
    let proxy = serve(|asked| page("text/plain", format!("proxied {asked}"))).await;
    let site = serve(|_| page("text/plain", "direct")).await;
    let space = Space::with(|config| drop(config.env.insert("HTTP_PROXY".into(), proxy)));
    assert_eq!(space.ok("fetch", json!({"url": site})).await, format!("proxied {site}/"));
}
