//! The file tools, which run in the server, against what commands do in the sandbox.

use std::fs;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use reins_policy::Place;
use reins_protocol::Operation;
use reins_sandbox::Backend;
use serde_json::json;

use crate::fixture::{Space, call};

#[tokio::test]
async fn tmp_is_one_folder_for_commands_and_file_tools() {
    let space = Space::new();
    let name = format!("{}.sh", space.base.file_name().unwrap().display());
    if space.backend() != Backend::Bubblewrap {
        return assert!(space.fails(&format!("echo >/tmp/{name}")).await.contains("Use $TMPDIR"));
    }
    space.ok("write", json!({"path": format!("/tmp/{name}"), "content": "mkdir /tmp/made; echo hi >/tmp/made/out"})).await;
    space.bash(&format!("sh /tmp/{name}; ln -s /tmp/made/out pointer; cd /tmp/made")).await;
    assert_eq!(space.bash("cat out").await, "hi\n");
    for path in ["/tmp/made/out", "pointer"] {
        assert_eq!(space.read(path).await, "1\thi\n");
    }
    assert!(space.read("/tmp").await.contains(&name));
    assert!(!std::path::Path::new("/tmp").join(&name).exists());

    space.agree(|terms| terms.place = Place::Outside);
    assert!(space.fails(&format!("cat /tmp/{name}")).await.contains("data/temp"));
}

#[tokio::test]
async fn the_agent_can_ask_to_leave_the_sandbox() {
    let space = Space::new();
    for asked in [false, true] {
        let prepared =
            space.prepare(&call("bash", json!({"command": "ls", "unsandboxed": asked}))).await;
        let operation = prepared.unwrap().operation;
        assert!(matches!(operation, Operation::Shell { unsandboxed, .. } if unsandboxed == asked));
    }
}

#[tokio::test]
async fn a_folder_that_is_swapped_for_a_symlink_leads_no_tool_outside() {
    let space = Space::new();
    space.put("folder/file", "inner");
    let outside = space.put("../elsewhere/file", "private").parent().unwrap().to_owned();
    space.put("../elsewhere/private-name", "private");
    space.link("link", &outside);
    let (root, is_done) = (space.root.clone(), Arc::new(AtomicBool::new(false)));
    let must_stop = is_done.clone();
    let swapper = std::thread::spawn(move || {
        while !must_stop.load(Ordering::Relaxed) {
            let (folder, link, swap) =
                (root.join("folder"), root.join("link"), rustix::fs::RenameFlags::EXCHANGE);
            rustix::fs::renameat_with(rustix::fs::CWD, folder, rustix::fs::CWD, link, swap)
                .unwrap();
            std::thread::yield_now();
        }
    });
    let read = |path: &str| Operation::Read { path: space.root.join(path) };
    for round in 0..100 {
        let write = Operation::Write { path: space.root.join(format!("folder/new{round}")) };
        for (tool, arguments, operation) in [
            ("read", json!({"path": "x"}), read("folder/file")),
            ("read", json!({"path": "x"}), read("folder")),
            ("grep", json!({"pattern": "."}), read("")),
            ("glob", json!({"pattern": "**"}), read("")),
            ("write", json!({"path": "x", "content": "x"}), write),
        ] {
            let text = space.execute(&call(tool, arguments), operation, |_| {}).await.text;
            assert!(!text.contains("private"), "{tool}: {text}");
        }
    }
    is_done.store(true, Ordering::Relaxed);
    swapper.join().unwrap();
    assert_eq!(fs::read_dir(outside).unwrap().count(), 2);
}
