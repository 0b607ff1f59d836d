//! Secrets reach neither a command nor the model, and a mask never reaches a file.

use reins_sandbox::MASK;
use serde_json::json;

use crate::fixture::{SECRET, Space, call, kept_path};

#[tokio::test]
async fn commands_get_the_environment_less_its_secrets() {
    let dropped = [
        ("ANTHROPIC_API_KEY", "x"),
        ("AWS_SECRET_ACCESS_KEY", "/abc123def456"),
        ("GH_TOKEN", "x"),
        ("PGPASSWORD", "postgres"),
        ("npm_config__authToken", "x"),
        ("DATABASE_URL", "postgres://app:s3cr3tpass@db.test/app"),
        ("INNOCENT", SECRET),
        ("REINS_HOME", "/x"),
        ("GIT_DIR", "/x"),
        ("GIT_INDEX_FILE", "/x"),
        ("GIT_CONFIG_COUNT", "1"),
    ];
    let kept = ["SSH_AUTH_SOCK", "GIT_AUTHOR_NAME", "TOKENIZERS_PARALLELISM", "KEYMAP", "PORT"];
    let space = Space::with(|config| {
        config.env.extend(dropped.map(|(name, value)| (name.into(), value.into())));
        config.env.extend(kept.map(|name| (name.into(), "3000".into())));
    });
    let printed = space.bash("env").await;
    for (name, _) in dropped {
        assert!(!printed.contains(name), "{name}");
    }
    for name in kept {
        assert!(printed.contains(&format!("{name}=3000\n")), "{name}");
    }
    let echoed = space.bash("echo /abc123def456 s3cr3tpass postgres").await;
    assert_eq!(echoed, format!("{MASK} {MASK} postgres\n"));
}

#[tokio::test]
async fn output_is_masked_live_kept_and_final() {
    let space = Space::new();
    let (start, end) = SECRET.split_at(12);
    let command = format!(
        "printf {start}; sleep 0.3; echo {end}; printf '{start}\\033[1m{end}\\n'; sleep 0.3; \
         for i in $(seq 5000); do echo {SECRET}; done; printf sk-te"
    );
    let mut live = String::new();
    let bash = call("bash", json!({"command": command}));
    let text = space.stream(&bash, |piece| live += &piece).await.text;
    let kept = std::fs::read_to_string(kept_path(&text)).unwrap();
    assert_eq!(kept, format!("{MASK}\n").repeat(5002) + "sk-te");
    for shown in [text, live] {
        assert!(shown.contains(MASK) && !shown.contains(start) && !shown.contains(end));
    }
}

#[tokio::test]
async fn a_secret_that_is_set_later_is_masked_in_a_running_command() {
    let space = Space::new();
    let command = "echo up; until [ -e go ]; do sleep 0.05; done; echo later-key-1";
    let on_output = |_| {
        space.executor.set_secrets(vec!["later-key-1".into()]);
        space.put("go", "");
    };
    let result = space.stream(&call("bash", json!({"command": command})), on_output).await;
    assert_eq!(result.text, format!("up\n{MASK}\n"));
}

#[tokio::test]
async fn file_tools_mask_even_where_a_line_is_cut() {
    let space = Space::new();
    let lines =
        [0, 385, 1990].map(|length| format!("{}{SECRET}{}\n", "x".repeat(length), "z".repeat(50)));
    space.put("config", lines.concat() + "port=1\n");
    let edit = json!({"path": "config", "old_string": "port=1", "new_string": "port=2"});
    for shown in [
        space.read("config").await,
        space.ok("grep", json!({"pattern": "^"})).await,
        space.run("edit", edit).await.diff.unwrap(),
    ] {
        assert!(shown.contains(MASK) && !shown.contains("sk-t"), "{shown}");
    }
    assert_eq!(space.get("config"), (lines.concat() + "port=2\n").as_bytes());
}

#[tokio::test]
async fn a_mask_is_never_written() {
    let space = Space::new();
    let original = format!("key={SECRET}\nport=1\n");
    space.put("config", &original);
    space.read("config").await;
    let masked = format!("key={MASK}\nport=");
    for (tool, arguments) in [
        ("write", json!({"path": "config", "content": masked})),
        ("write", json!({"path": "copy", "content": masked})),
        ("edit", json!({"path": "config", "old_string": "port=", "new_string": masked})),
        (
            "edit",
            json!({"path": "config", "old_string": masked, "new_string": masked.clone() + "2"}),
        ),
        ("bash", json!({"command": format!("echo '{masked}' >config")})),
    ] {
        space.refused(tool, arguments, "stands in for a secret").await;
    }
    assert_eq!(space.get("config"), original.as_bytes());
    assert!(!space.root.join("copy").exists());
}
