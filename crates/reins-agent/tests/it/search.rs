//! `grep` and `glob`: what they see, what they pass over, and where they stop.

use serde_json::json;

use crate::fixture::Space;

async fn grep(space: &Space, pattern: &str, path: &str) -> String {
    space.ok("grep", json!({"pattern": pattern, "path": path})).await
}

async fn glob(space: &Space, pattern: &str) -> String {
    space.ok("glob", json!({"pattern": pattern})).await
}

#[tokio::test]
async fn a_search_sees_what_git_would_and_stays_inside() {
    for is_repo in [true, false] {
        let space = Space::new();
        space.put("../.gitignore", "*");
        space.put("../.git/HEAD", "");
        space.put(".gitignore", "build/\n*.log\n");
        for path in ["src/b.rs", "src/a.rs", ".github/ci", "build/out", "x.log", "../home/far"] {
            space.put(path, "needle\n");
        }
        if is_repo {
            space.put(".git/config", "needle\n");
        }
        space.put("src/binary", b"needle\n\0");
        space.fifo("src/pipe");
        space.link("src/away", "../../home");
        space.link("src/far", "../../home/far");

        let found = grep(&space, "needle", "").await;
        assert_eq!(found, ".github/ci:1:needle\nsrc/a.rs:1:needle\nsrc/b.rs:1:needle");
        assert_eq!(
            glob(&space, "**/*").await.replace('\n', " "),
            ".github/ .github/ci .gitignore src/ src/a.rs src/away src/b.rs src/binary src/far src/pipe"
        );
        assert_eq!(grep(&space, "needle", "build").await, "build/out:1:needle");
        assert_eq!(grep(&space, "needle", "x.log").await, "x.log:1:needle");
        assert_eq!(glob(&space, "build/*").await, "build/out");
        space.refused("grep", json!({"pattern": "a", "path": "src/pipe"}), "regular file").await;
    }
}

#[tokio::test]
async fn grep_passes_over_secret_files() {
    let space = Space::new();
    for path in
        [".env", "app/.env.local", "prod.env", "id_ed25519", "tls.key", ".env.example", "env.rs"]
    {
        space.put(path, "KEY=value\n");
    }
    space.put("deploy", "-----BEGIN OPENSSH PRIVATE KEY-----\nKEY=value\n");
    let found = grep(&space, "KEY", ".").await;
    assert_eq!(found, ".env.example:1:KEY=value\nenv.rs:1:KEY=value\n[Files skipped as secret: 6]");
    assert!(!grep(&space, "KEY", ".env").await.contains("value"));
}

#[tokio::test]
async fn grep_reads_files_as_people_save_them() {
    let space = Space::new();
    space.put("bom", "\u{feff}one café\n");
    space.put("crlf", "x\r\none café\r\n");
    space.put("legacy", b"one caf\xe9\n");
    space.put(
        "wide",
        "\u{feff}one café".encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    );
    let all = "bom:1:one café\ncrlf:2:one café\nlegacy:1:one café\nwide:1:one café";
    for pattern in ["^one", "café$", "(?i)ONE CAFÉ"] {
        assert_eq!(grep(&space, pattern, "").await, all, "{pattern}");
    }
}

#[tokio::test]
async fn patterns_mean_what_models_expect() {
    let space = Space::new();
    for path in ["a.ts", "src/b.ts", "src/deep/c.tsx", "app/[id]/page.tsx"] {
        space.put(path, "x");
    }
    for (pattern, found) in [
        ("*.ts", "a.ts"),
        ("./src/**/*.{ts,tsx}", "src/b.ts\nsrc/deep/c.tsx"),
        ("src/*", "src/b.ts\nsrc/deep/"),
        ("*/", "app/\nsrc/"),
        ("app/[id]/page.tsx", "app/[id]/page.tsx"),
        ("absent/**", "Nothing matches."),
        (&format!("{}/src/*.ts", space.root.display()), "src/b.ts"),
    ] {
        assert_eq!(glob(&space, pattern).await, found, "{pattern}");
    }
    for (path, glob, found) in [
        ("", "*.ts", "a.ts:1:x\nsrc/b.ts:1:x"),
        ("src", "src/**/*.tsx", "src/deep/c.tsx:1:x"),
        ("src", "!*.tsx", "src/b.ts:1:x"),
    ] {
        let arguments = json!({"pattern": "x", "path": path, "glob": glob});
        assert_eq!(space.ok("grep", arguments).await, found, "{glob}");
    }
    space.refused("grep", json!({"pattern": "f("}), "backslash").await;
    space.refused("grep", json!({"pattern": "f", "path": "absent"}), "does not exist").await;
    space.refused("glob", json!({"pattern": "a["}), "Bad glob").await;
}

#[tokio::test]
async fn results_are_bounded_and_say_when_they_are_cut() {
    let space = Space::new();
    for number in 0..501 {
        space.put(&format!("many/{number:03}"), "hit\n");
    }
    assert!(glob(&space, "many/*").await.contains("many/499\n[Cut after 500 results"));
    assert!(!glob(&space, "many/[0-4]*").await.contains("Cut"));
    assert!(grep(&space, "hit", "").await.contains("many/199:1:hit\n[Cut after 200 results"));
    space.put("bundle", format!("{0}needle{0}", "é".repeat(300_000)));
    let found = grep(&space, "needle", "bundle").await;
    assert!(found.contains("éneedleé") && found.len() < 500);
    space.put("wide", format!("{}\n", "w".repeat(400)).repeat(150));
    assert!(grep(&space, "w", "wide").await.contains("[Cut after"));
}
