//! Secrets reach neither a command nor the model, and a mask never reaches a file.

use reins_policy::Place;
use reins_sandbox::MASK;
use serde_json::json;

use crate::fixture::{SECRET, Space, call, kept_path};

#[tokio::test]
async fn commands_get_the_environment_less_its_secrets() {
    let dropped = [
        ("ANTHROPIC_API_KEY", "x"),
        ("AWS_SECRET_ACCESS_KEY", "/abc123def456"),
        ("GH_TOKEN", "x"),
        ("SSH_AUTH_SOCK", "/x"),
        ("PGPASSWORD", "postgres"),
        ("npm_config__authToken", "x"),
        ("DATABASE_URL", "postgres://app:s3cr3tpass@db.test/app"),
        ("INNOCENT", SECRET),
        ("REINS_HOME", "/x"),
        ("GIT_DIR", "/x"),
        ("GIT_INDEX_FILE", "/x"),
        ("GIT_CONFIG_COUNT", "1"),
    ];
    let kept = ["GIT_AUTHOR_NAME", "TOKENIZERS_PARALLELISM", "KEYMAP", "PORT"];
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

#[tokio::test]
async fn outside_a_program_gets_the_users_credentials_but_no_provider_key() {
    let given = [
        ("GH_TOKEN", "ghp-made-up-12345"),
        ("AWS_SECRET_ACCESS_KEY", "aws-made-up-12345"),
        ("SSH_AUTH_SOCK", "/agent"),
        ("GOOGLE_API_KEY", "google-made-up-12345"),
        ("AWS_OTHER_TOKEN", SECRET),
        ("SHOP_SECRET", "shop-made-up-12345"),
    ];
    let space = Space::with(|config| config.env.extend(given.map(|(a, b)| (a.into(), b.into()))));
    space.confine(|confinement| confinement.outside_env = vec![("ADDED".into(), "yes".into())]);
    space.agree(|terms| terms.place = Place::Outside);
    let names = given.map(|(name, _)| format!("${{{name}-none}}")).join(" ");
    let printed = space.bash(&format!("echo {names} $ADDED")).await;
    assert_eq!(printed, format!("{MASK} {MASK} /agent none none none yes\n"));
}

#[tokio::test]
async fn no_value_of_an_env_file_or_a_toolchains_token_reaches_the_model() {
    let space = Space::new();
    space.put(".env", "PORT=3000\nDEBUG=true\nAPI_KEY=top-level-value\n");
    space.put("web/deep/.env.local", "export DB_PASSWORD='nested-value'\r\n");
    space.put("../checkout/.env", "TOKEN=checkout-value\n");
    space.put("../home/.npmrc", "//npm.test/:_authToken=npm-value\n");
    space.put("notes", "checkout-value npm-value\n");
    space.put("api/.env.example", "SECRET=sample-text\n");
    for command in [
        "mv .env moved; cat moved",
        "grep -r = .",
        ". ./moved; printf %s ${API_KEY:0:6}; sleep 0.2; echo ${API_KEY:6}",
        "cat notes",
        "echo KEY=$(echo brand-new)-value >api/.env.test; cat api/.env.test",
    ] {
        let mut live = String::new();
        let bash = call("bash", json!({"command": command}));
        let text = space.stream(&bash, |piece| live += &piece).await.text + &live;
        assert!(
            text.contains(MASK) && !text.contains("-value") && !text.contains("top-le"),
            "{text}"
        );
    }
    space.put("web/deep/.env.local", "DB_PASSWORD=changed-value\n");
    assert_eq!(space.read("web/deep/.env.local").await, format!("1\tDB_PASSWORD={MASK}\n"));
    let plain = space.bash("cp api/.env.example api/.env; cat api/.env; head -2 moved").await;
    assert_eq!(plain, "SECRET=sample-text\nPORT=3000\nDEBUG=true\n");
}

#[tokio::test]
async fn approval_shows_the_users_secrets_but_never_those_of_reins() {
    let key = "provider-key-12345";
    let space = Space::with(|config| drop(config.env.insert("OPENAI_API_KEY".into(), key.into())));
    space.put(".env", format!("A_KEY=users-value {SECRET} {key}\nB_KEY=users-value\n"));
    space.agree(|terms| terms.reveals_secrets = true);
    for shown in [
        space.bash("cat .env").await,
        space.read(".env").await,
        space.ok("grep", json!({"pattern": "KEY", "path": ".env"})).await,
    ] {
        assert!(shown.contains(&format!("A_KEY=users-value {MASK} {MASK}")), "{shown}");
    }
    space.agree(|terms| terms.reveals_secrets = false);
    assert!(!space.bash("cat .env").await.contains("users-value"));
}
