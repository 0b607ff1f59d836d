//! The schemas, and what `prepare` makes of a call.

use reins_agent::{is_parallel, tool_specs};
use reins_protocol::{Operation, ToolStatus};
use serde_json::json;

use crate::fixture::{Space, call};

#[test]
fn the_schemas_are_small_and_plain() {
    let mut size = 0;
    for spec in tool_specs() {
        let (name, schema) = (spec.name, &spec.parameters);
        size += json!({"name": name, "description": spec.description, "parameters": schema})
            .to_string()
            .len();
        for field in schema["properties"].as_object().unwrap().values() {
            let is_plain = |key: &String| ["type", "description", "enum"].contains(&key.as_str());
            assert!(field["type"].is_string() && field.as_object().unwrap().keys().all(is_plain));
        }
        for required in schema["required"].as_array().unwrap() {
            assert!(schema["properties"].get(required.as_str().unwrap()).is_some());
        }
        assert_eq!(is_parallel(&call(name, "")), ["read", "grep", "glob"].contains(&name));
    }
    assert!(size < 5000, "{size}");
}

#[tokio::test]
async fn a_bad_call_is_told_how_to_mend_itself() {
    let space = Space::new();
    for (name, arguments, words) in [
        ("shell", "{}", "The tools are: bash, read"),
        ("bash", "", "`command` is missing"),
        ("bash", r#"{"command": "ls"#, "not valid JSON"),
        ("bash", r#"["ls"]"#, "not a JSON object"),
        ("bash", r#"{"command": ["ls"]}"#, "must be a string"),
        ("bash", r#"{"command": " "}"#, "is empty"),
        ("bash", r#"{"command": "a\u0000b"}"#, "NUL"),
        ("bash", r#"{"command": "ls", "timeout": 120000}"#, "in seconds, and at most 3600"),
        ("bash", r#"{"command": "ls", "timeout": "NaN"}"#, "must be a number"),
        ("bash", r#"{"command": "ls", "background": "soon"}"#, "true or false"),
        ("read", r#"{"file_path": "a"}"#, "`path` is missing. The call had: file_path"),
        ("read", r#"{"path": "a", "offset": -5}"#, "not below 0"),
        ("read", r#"{"path": "a\u0000"}"#, "NUL"),
        ("write", r#"{"path": "a", "content": null}"#, "`content` is missing"),
        ("write", r#"{"path": "a/", "content": ""}"#, "names a folder"),
        ("glob", r#"{"pattern": "*/../../*"}"#, "before the first wildcard"),
        ("job", r#"{"action": "stop"}"#, "`id` is missing"),
        ("fetch", r#"{"url": "file:///a"}"#, "https://"),
    ] {
        let error = space.prepare(&call(name, arguments)).await.unwrap_err();
        assert!(error.contains(words), "{arguments}: {error}");
    }
}

#[tokio::test]
async fn slips_of_type_are_forgiven() {
    let space = Space::new();
    space.put("a", "x\nx\nx\n");
    let edit = json!({"path": "a", "old_string": "x", "new_string": 7, "replace_all": "True"});
    space.ok("edit", edit).await;
    let page = space.ok("read", json!({"path": "a", "offset": "2", "limit": 2.0})).await;
    assert_eq!(page, "2\t7\n3\t7\n");
    let bash =
        json!({"command": "echo hi", "timeout": "", "background": null, "unsandboxed": true});
    assert_eq!(space.ok("bash", bash).await, "hi\n");
}

#[tokio::test]
async fn a_path_is_judged_by_where_it_leads() {
    let space = Space::new();
    space.put("../home/.ssh/id_rsa", "key");
    space.link("key", "../home/.ssh/id_rsa");
    space.link("out", space.base.join("home/.ssh"));
    space.link("dangling", "out/new/file");
    space.link("chain", "dangling");
    space.link("loop", "loop");
    for (given, real) in [
        ("key", "home/.ssh/id_rsa"),
        ("~/.ssh/id_rsa", "home/.ssh/id_rsa"),
        ("out/../x", "home/x"),
        ("out/a/b", "home/.ssh/a/b"),
        ("chain", "home/.ssh/new/file"),
        ("missing/../key", "home/.ssh/id_rsa"),
        ("missing/../out/new", "home/.ssh/new"),
        ("missing/../../x", "x"),
        ("./~x", "wörk tree/~x"),
    ] {
        let path = space.base.join(real);
        let read = space.prepare(&call("read", json!({"path": given}))).await.unwrap();
        assert_eq!(read.operation, Operation::Read { path: path.clone() }, "{given}");
        let write = call("write", json!({"path": given, "content": ""}));
        assert_eq!(space.prepare(&write).await.unwrap().operation, Operation::Write { path });
    }
    for (pattern, real) in [
        ("**/*.rs", "wörk tree"),
        ("../*/a", ""),
        ("~/.ssh/*", "home/.ssh"),
        ("out/*", "home/.ssh"),
    ] {
        let glob = space.prepare(&call("glob", json!({"pattern": pattern}))).await.unwrap();
        assert_eq!(glob.operation, Operation::Read { path: space.base.join(real) }, "{pattern}");
    }
    assert!(space.prepare(&call("read", json!({"path": "loop"}))).await.is_err());
    assert!(!space.base.join("home/.ssh/new").exists());
}

#[tokio::test]
async fn a_path_that_is_turned_elsewhere_after_its_verdict_is_refused() {
    for (name, arguments) in [
        ("read", json!({"path": "sub/file"})),
        ("write", json!({"path": "sub/new", "content": "x"})),
        ("edit", json!({"path": "sub/file", "old_string": "private", "new_string": "x"})),
        ("grep", json!({"path": "sub", "pattern": "."})),
        ("glob", json!({"pattern": "sub/*"})),
    ] {
        let space = Space::new();
        space.put("../home/file", "private");
        let call = call(name, arguments);
        let operation = space.prepare(&call).await.unwrap().operation;
        space.link("sub", "../home");
        let result = space.execute(&call, operation, |_| {}).await;
        assert!(result.text.contains("now leads elsewhere"), "{name}: {}", result.text);
        assert_eq!(space.get("../home/file"), b"private");
        assert!(!space.base.join("home/new").exists());
    }
}

#[tokio::test]
async fn a_permit_to_read_does_nothing_else() {
    let space = Space::new();
    for other in [
        call("write", json!({"path": "a", "content": "x"})),
        call("bash", json!({"command": "touch a"})),
        call("job", json!({"action": "list"})),
    ] {
        let operation = Operation::Read { path: space.root.join("a") };
        assert_eq!(space.execute(&other, operation, |_| {}).await.status, ToolStatus::Error);
        assert!(!space.root.join("a").exists());
    }
}

#[tokio::test]
async fn a_card_shows_the_arguments_and_nothing_of_the_file() {
    let space = Space::new();
    space.put("a", "private\none\ntwo\n");
    for (call, diff) in [
        (
            call("write", json!({"path": "a", "content": "new\n"})),
            "\\ This replaces all that the file holds now (16 bytes)\n@@ -0,0 +1 @@\n+new\n",
        ),
        (
            call("edit", json!({"path": "a", "old_string": "one\ntwo", "new_string": "one\n2"})),
            "@@ -1,2 +1,2 @@\n one\n-two\n+2\n",
        ),
    ] {
        let shown = space.prepare(&call).await.unwrap().diff.unwrap();
        assert_eq!(shown, format!("--- a/a\n+++ b/a\n{diff}"));
    }
}
