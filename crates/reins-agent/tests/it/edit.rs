//! `edit` changes what it is asked to, and no other byte.

use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value, json};

use crate::fixture::Space;

fn edit(old: &str, new: &str) -> Value {
    json!({"path": "a", "old_string": old, "new_string": new})
}

#[tokio::test]
async fn every_other_byte_stays() {
    let space = Space::new();
    let cases: &[(&[u8], &str, &str, &[u8])] = &[
        (b"a\r\nb\r\nc\r\n", "a\nb", "a\nnew\nB", b"a\r\nnew\r\nB\r\nc\r\n"),
        (b"a\r\nb", "b", "b\nc", b"a\r\nb\r\nc"),
        (b"a\r\nb\r\nc\r\n", "\nb", "", b"a\r\nc\r\n"),
        (b"a\nb\n", "a\r\nb", "A\r\nB", b"A\nB\n"),
        (b"a\r\nb\nc\r\nd\n", "a\nb\nc\nd", "a\nc\nD", b"a\r\nc\r\nD\n"),
        (b"a\rb\r", "a\nb", "A\nB", b"A\rB\r"),
        (b"\xef\xbb\xbfa\n", "a", "b", b"\xef\xbb\xbfb\n"),
        (b"\tif a  \n\t\tb", "a", "c", b"\tif c  \n\t\tb"),
        (b"caf\xe9 \x81 \x80", "café", "thé €", b"th\xe9 \x80 \x81 \x80"),
        (b"\xc3\xa9\xc3\xa9 \xff a", "a", "è", b"\xc3\xa9\xc3\xa9 \xff \xc3\xa8"),
        (b"\xff\xfe\0\xd8a\0\r\0\n\0", "a\n", "é\n\n", b"\xff\xfe\0\xd8\xe9\0\r\0\n\0\r\0\n\0"),
        (b"\xfe\xff\x01\0a\x01\0a", "a", "b", b"\xfe\xff\x01\0a\x01\0b"),
        (b"x", "x", r"$1 $& \1 \n ${a}", br"$1 $& \1 \n ${a}"),
    ];
    for (before, old, new, after) in cases {
        space.put("a", before);
        space.ok("edit", edit(old, new)).await;
        assert_eq!(space.get("a"), *after, "{before:?}");
    }
}

#[tokio::test]
async fn an_unclear_edit_changes_nothing_and_says_why() {
    let space = Space::new();
    let before = b"fn caf\xe9() {\n\tlet x = 1;\n}\naaa\n}\n";
    space.put("a", before);
    for (old, new, words) in [
        ("}", "]", "matches 2 places, at lines 3, 5"),
        ("aa", "b", "matches 2 places"),
        ("    let x = 1;", "b", "line 2 differs only in spaces"),
        ("2\t\tlet x = 1;", "b", "Leave out the line numbers"),
        ("\tlet x = 1;\nother", "b", "first line is at line 2"),
        ("→", "b", "was not found"),
        ("", "b", "is empty"),
        ("aaa", "aaa", "the same"),
        ("aaa", "a → b", "windows-1252, which has no `→`"),
    ] {
        space.refused("edit", edit(old, new), words).await;
    }
    assert_eq!(space.get("a"), before);
    space.put("a", b"a\0b");
    space.refused("edit", edit("a", "b"), "is binary").await;
    std::fs::remove_file(space.root.join("a")).unwrap();
    space.refused("edit", edit("a", "b"), "use `write`").await;
}

#[tokio::test]
async fn replace_all_changes_each_match_once() {
    let space = Space::new();
    space.put("a", "x\nkeep\nx\n");
    let all = json!({"path": "a", "old_string": "x", "new_string": "xx", "replace_all": true});
    let result = space.run("edit", all).await;
    assert_eq!(result.text, "Edited a in 2 places.");
    assert_eq!(
        result.diff.unwrap(),
        "--- a/a\n+++ b/a\n@@ -1,3 +1,3 @@\n-x\n+xx\n keep\n-x\n+xx\n"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn edits_made_at_once_all_land() {
    let space = Arc::new(Space::new());
    space.put("a", "abcdefgh");
    let mut edits = tokio::task::JoinSet::new();
    for letter in ('a'..='h').map(String::from) {
        let space = space.clone();
        edits.spawn(async move { space.ok("edit", edit(&letter, &letter.to_uppercase())).await });
    }
    edits.join_all().await;
    assert_eq!(space.get("a"), b"ABCDEFGH");
    assert_eq!(space.read(".").await, "a\n");
}

fn saved(text: &str, form: usize) -> Vec<u8> {
    let marked = format!("\u{feff}{text}");
    match form {
        0 => text.into(),
        1 => marked.into(),
        2 => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        3 => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => text.chars().map(|character| character as u8).collect(),
    }
}

/// Two words, each in a line of its own among lines of any ending, are changed by one edit that
/// quotes all that lies between them. The file must equal one that was saved with the new words.
#[test]
fn an_edit_changes_no_other_byte() {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let space = Space::new();
    let lines = || "([a-cé \t$\\\\]{0,4}(\n|\r\n)){0,6}";
    let word = || "[x-zà$&\\\\]{0,4}";
    let inputs = (lines(), lines(), lines(), "[a-c]{0,2}", word(), word(), 0..5usize);
    let config = Config {
        cases: 200,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    let outcome =
        TestRunner::new(config).run(&inputs, |(head, middle, tail, end, one, two, form)| {
            let part = |one: &str, two: &str| format!("<{one}>\r\n{middle}<{two}>");
            let file = |one, two| saved(&format!("é{head}{}{tail}{end}", part(one, two)), form);
            let sent = |one, two| part(one, two).replace("\r\n", "\n");
            space.put("a", file("1", "2"));
            runtime.block_on(space.ok("edit", edit(&sent("1", "2"), &sent(&one, &two))));
            prop_assert_eq!(space.get("a"), file(&one, &two));
            Ok(())
        });
    outcome.unwrap();
}
