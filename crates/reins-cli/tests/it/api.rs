//! Who gets in, and what a retry does.

use std::os::unix::fs::PermissionsExt;

use reins_scripted::Step;
use serde_json::{Value, json};

use crate::world::*;

#[test]
fn no_route_works_without_the_token_or_from_another_origin() {
    let world = World::new(Vec::new());
    let server = world.serve();
    assert_eq!(world.root.join("reins").metadata().unwrap().permissions().mode() & 0o777, 0o700);
    let (status, headers, _) =
        world.http("GET", &server.sign_in[server.sign_in.find("/signin").unwrap()..], &[], None);
    assert_eq!(status, 303);
    let cookie = headers["set-cookie"].to_str().unwrap().split(';').next().unwrap();
    let bearer = format!("Bearer {}", read(&world.root.join("reins/token")));
    let signed = ("authorization", bearer.as_str());

    let (_, document) = world.api("GET", "/api/openapi.json", Value::Null);
    let paths = document["paths"].as_object().unwrap();
    assert!(paths.len() > 15);
    for (path, methods) in paths {
        for method in methods.as_object().unwrap().keys() {
            let status = |headers: &[(&str, &str)]| {
                world.http(&method.to_uppercase(), path, headers, None).0
            };
            assert_eq!(status(&[]), 401, "{path}");
            assert_eq!(
                status(&[("authorization", "Bearer wrong"), ("cookie", cookie)]),
                401,
                "{path}"
            );
            assert_eq!(status(&[signed, ("origin", "http://127.0.0.1:1")]), 403, "{path}");
            assert_eq!(status(&[signed, ("host", "rebound.example")]), 403, "{path}");
        }
    }
    assert_eq!(world.http("GET", "/", &[], None).0, 401);
    assert_eq!(world.http("GET", "/signin?token=wrong", &[], None).0, 401);
    let (status, headers, page) = world.http("GET", "/spaces/any", &[("cookie", cookie)], None);
    assert!(status == 200 && headers.contains_key("content-security-policy"));
    let script = page.split('"').find(|part| part.starts_with("/assets/")).expect("the built app");
    assert_eq!(world.http("GET", script, &[("cookie", cookie)], None).0, 200);
}

#[test]
fn a_retry_with_the_same_id_acts_once_even_after_a_restart() {
    let world = World::new(vec![Step::text("Once.")]);
    let mut seen = Vec::new();
    for _ in 0..2 {
        let _server = world.serve();
        let (_, space) = world.api("POST", "/api/spaces", json!({"id": "a", "name": "retry"}));
        let route = format!("/api/spaces/{}/commands", text(&space["id"]));
        seen.push(world.api("POST", &route, json!({"id": "b", "type": "send", "text": "hi"})));
        world.wait("retry").ok();
    }
    assert_eq!((seen[0].0, &seen[0]), (200, &seen[1]));
    assert_eq!(world.events("retry", "message_posted").len(), 1);
}

#[test]
fn a_malformed_request_gets_a_problem() {
    let world = World::new(Vec::new());
    let _server = world.serve();
    for (method, path, body, expected) in [
        ("POST", "/api/spaces", json!({"name": 5}), 422),
        ("POST", "/api/repos", json!({"path": "relative"}), 422),
        ("GET", "/api/spaces/none/events?after=x", Value::Null, 400),
        ("GET", "/api/spaces/none", Value::Null, 404),
        ("GET", "/api/nothing", Value::Null, 404),
        ("PUT", "/api/inbox", Value::Null, 405),
    ] {
        let (status, problem) = world.api(method, path, body);
        assert_eq!(status, expected, "{path}");
        assert!(problem["message"].is_string() && problem["hint"].is_string(), "{problem}");
    }
}
