//! `write` never loses a change that the agent has not seen.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::time::SystemTime;

use serde_json::{Value, json};

use crate::fixture::Space;

fn write(path: &str, content: &str) -> Value {
    json!({"path": path, "content": content})
}

#[tokio::test]
async fn a_new_file_gets_its_folders_the_usual_mode_and_a_diff() {
    let space = Space::new();
    let result = space.run("write", write("a/b/c", "one\n")).await;
    assert_eq!(result.diff.unwrap(), "--- /dev/null\n+++ b/a/b/c\n@@ -0,0 +1 @@\n+one\n");
    let result = space.run("write", write("a/b/c", "two\n")).await;
    assert_eq!(result.diff.unwrap(), "--- a/a/b/c\n+++ b/a/b/c\n@@ -1 +1 @@\n-one\n+two\n");
    assert_eq!(space.read("a/b").await, "c\n");
    let mode = |path| fs::metadata(path).unwrap().permissions();
    assert_eq!(mode(space.root.join("a/b/c")), mode(space.put("usual", "")));
}

#[tokio::test]
async fn only_the_version_that_was_read_is_overwritten() {
    let space = Space::new();
    let path = space.put("a", "first");
    space.refused("write", write("a", "mine"), "have not read it").await;
    space.read("a").await;
    let time = fs::metadata(&path).unwrap().modified().unwrap();
    space.put("a", "other");
    File::open(&path).unwrap().set_modified(time).unwrap();
    space.refused("write", write("a", "mine"), "changed since you read it").await;
    assert_eq!(space.get("a"), b"other");

    space.read("a").await;
    File::open(&path).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    space.ok("write", write("a", "mine")).await;
    assert_eq!(space.get("a"), b"mine");
}

#[tokio::test]
async fn an_edit_vouches_only_for_a_file_that_the_agent_knew() {
    let space = Space::new();
    let edit = |old, new| json!({"path": "a", "old_string": old, "new_string": new});
    space.put("a", "one");
    space.ok("edit", edit("one", "two")).await;
    space.refused("write", write("a", "mine"), "have not read it").await;

    space.read("a").await;
    space.put("a", "two, and the user's line");
    assert!(space.ok("edit", edit("two", "three")).await.contains("other changes"));
    space.refused("write", write("a", "mine"), "changed since").await;

    space.read("a").await;
    space.ok("edit", edit("three", "four")).await;
    space.ok("write", write("a", "mine")).await;
}

#[tokio::test]
async fn a_file_keeps_its_conventions() {
    let space = Space::new();
    let cases: [(&[u8], &str, &[u8]); 6] = [
        (b"a\r\n", "b\nc\r\nd", b"b\r\nc\r\nd"),
        (b"\xef\xbb\xbfa\n", "b\n", b"\xef\xbb\xbfb\n"),
        (b"\xef\xbb\xbfa\n", "\u{feff}b\n", b"\xef\xbb\xbfb\n"),
        (b"\xff\xfea\0\r\0\n\0", "é\n", b"\xff\xfe\xe9\0\r\0\n\0"),
        (b"\xe9\n", "è\n", b"\xe8\n"),
        (b"a\r\nb\nc\r\n", "a\nB\nc\n", b"a\r\nB\nc\r\n"),
    ];
    for (before, content, after) in cases {
        space.put("a", before);
        space.read("a").await;
        space.ok("write", write("a", content)).await;
        assert_eq!(space.get("a"), after, "{before:?}");
    }
}

#[tokio::test]
async fn the_mode_and_the_symlink_stay() {
    let space = Space::new();
    let script = space.put("bin/run", "one");
    fs::set_permissions(&script, Permissions::from_mode(0o751)).unwrap();
    space.link("run", "bin/run");
    space.read("run").await;
    space.ok("write", write("run", "two")).await;
    space.ok("edit", json!({"path": "run", "old_string": "two", "new_string": "three"})).await;
    assert_eq!(space.get("bin/run"), b"three");
    assert_eq!(fs::metadata(&script).unwrap().permissions().mode() & 0o7777, 0o751);
    assert!(space.root.join("run").is_symlink());
}

#[tokio::test]
async fn what_is_not_a_file_is_not_replaced() {
    let space = Space::new();
    space.fifo("pipe");
    space.put("folder/file", "");
    space.refused("write", write("pipe", "x"), "not a regular file").await;
    space.refused("write", write("folder", "x"), "it is a folder").await;
    space.refused("write", write("folder/file/below", "x"), "Not a directory").await;
}

#[tokio::test]
async fn a_large_diff_is_cut_and_says_so() {
    let space = Space::new();
    let lines =
        |step: usize| (0..30_000).map(|n| format!("{}\n", n * step % 9973)).collect::<String>();
    space.ok("write", write("a", &lines(7))).await;
    let diff = space.run("write", write("a", &lines(11))).await.diff.unwrap();
    assert!(diff.len() < 101_000 && diff.contains("\n\\ The diff is cut here"));
    assert_eq!(space.get("a"), lines(11).as_bytes());
}
