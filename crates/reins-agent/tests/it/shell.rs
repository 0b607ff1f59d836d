//! What a command is given, and what the model is told of it.

use std::fs;

use reins_policy::Place;
use reins_protocol::{COMMAND_LIMIT, OUTPUT_LIMIT, ToolStatus};
use serde_json::json;

use crate::fixture::{Space, call, kept_path};

#[tokio::test]
async fn output_comes_in_order_with_the_exit_code() {
    let space = Space::new();
    for (command, text, code) in [
        ("echo a; echo b >&2; echo c >/dev/stderr; printf d", "a\nb\nc\nd", 0),
        ("true", "[No output]", 0),
        ("echo no; exit 3", "no\n[Exit code 3]", 3),
        ("set -eu; false; echo never", "[Exit code 1]", 1),
        ("kill -9 $$", "[Exit code 137]", 137),
        ("echo $# \"$1\" # a comment", "0 \n", 0),
        ("cat <<'END'\n$HOME \\\nEND", "$HOME \\\n", 0),
        ("yes | head -1", "y\n", 0),
        ("set -x; true", "++ true\n", 0),
        ("exec 3>&- 99>&-; exec echo replaced", "replaced\n", 0),
    ] {
        let result = space.run("bash", json!({"command": command})).await;
        assert_eq!((result.text.as_str(), result.exit_code), (text, Some(code)), "{command}");
        assert_eq!(result.status == ToolStatus::Ok, code == 0);
    }
    space.refused("bash", json!({"command": "echo 'open"}), "unexpected EOF").await;
    assert!(!space.executor.has_jobs());
}

#[tokio::test]
async fn nothing_waits_on_a_person() {
    let space = Space::with(|config| {
        for name in ["PAGER", "GIT_PAGER", "EDITOR", "VISUAL", "GIT_EDITOR"] {
            config.env.insert(name.into(), "sleep 1000;:".into());
        }
    });
    fs::write(space.base.join("home/.bashrc"), "sleep 1000").unwrap();
    assert_eq!(space.bash("cat; read -r line || echo ended").await, "ended\n");
    assert_eq!(space.bash("(: </dev/tty) 2>/dev/null || echo none").await, "none\n");
    space.bash("git init -q; git config user.name A; git config user.email a@a.test").await;
    let command = "touch a; git add a; git commit";
    space.refused("bash", json!({"command": command}), "empty commit message").await;
    assert_eq!(space.bash("git commit -qm one; git -p log --format=%s").await, "one\n");
}

#[tokio::test]
async fn the_folder_carries_over_and_variables_do_not() {
    let space = Space::new();
    for (folder, ending) in [
        ("plain", "export KEPT=1"),
        ("exit", "exit 4"),
        ("failure", "set -e; false"),
        ("own trap", "trap 'echo bye' EXIT"),
        ("new\nline", "(cd /)"),
    ] {
        let path = space.root.join(folder);
        let command = format!("mkdir '{0}'; cd '{0}'; {ending}", path.display());
        assert_eq!(space.run("bash", json!({"command": command})).await.cwd.as_ref(), Some(&path));
        assert_eq!(space.bash("echo \"$KEPT$PWD\"").await, format!("{}\n", path.display()));
    }
}

#[tokio::test]
async fn a_deleted_folder_gives_way_to_the_worktree_and_the_model_is_told() {
    let space = Space::new();
    let result = space.run("bash", json!({"command": "mkdir a; cd a; rmdir ../a"})).await;
    assert!(result.text.contains("folder is gone"), "{}", result.text);
    assert_eq!(result.cwd.as_ref(), Some(&space.root));

    space.bash("mkdir b; cd b").await;
    let approved = call("bash", json!({"command": "touch ran"}));
    let operation = space.prepare(&approved).await.unwrap().operation;
    fs::remove_dir(space.root.join("b")).unwrap();
    assert_eq!(space.execute(&approved, operation, |_| {}).await.status, ToolStatus::Error);
    assert!(!space.root.join("ran").exists());
    let text = space.bash("pwd").await;
    assert!(text.starts_with(&format!("{}\n", space.root.display())), "{text}");
}

#[tokio::test]
async fn a_command_may_fill_the_limit_but_not_pass_it() {
    let space = Space::new();
    let filling = COMMAND_LIMIT - "printf  >long".len();
    let command = format!("printf {} >long", "x".repeat(filling));
    space.bash(&command).await;
    assert_eq!(space.get("long").len(), filling);
    space.refused("bash", json!({"command": command + " "}), "256 KB").await;
}

#[tokio::test]
async fn output_meant_for_a_terminal_is_readable() {
    let command =
        r"printf 'a\377b\0c \033[31mred\033[0m\n1%%\r50%%\r100%%\n\303'; sleep 0.2; printf '\251'";
    assert_eq!(Space::new().bash(command).await, "a\u{fffd}b␀c red\n100%\né");
}

#[tokio::test]
async fn long_output_gives_its_head_its_tail_and_a_way_to_the_rest() {
    let space = Space::new();
    let mut live = Vec::new();
    let command = call("bash", json!({"command": "seq 100000"}));
    let text = space.stream(&command, |piece| live.push(piece)).await.text;
    assert!(text.starts_with("1\n2\n") && text.ends_with("99999\n100000\n"));
    let whole: String = (1..=100_000).map(|number| format!("{number}\n")).collect();
    assert_eq!(fs::read_to_string(kept_path(&text)).unwrap(), whole);
    let page = space.ok("read", json!({"path": kept_path(&text), "offset": 50_000})).await;
    assert!(page.starts_with("50000\t50000\n"));
    assert!(live.iter().all(|piece| piece.len() <= 4096));
    assert!(live.concat().ends_with("100000\n"));
}

#[tokio::test]
async fn output_is_passed_on_while_the_command_runs() {
    let space = Space::new();
    let command = "printf waiting; until [ -e go ]; do sleep 0.05; done; echo ' done'";
    let mut live = String::new();
    let on_output = |piece: String| {
        live += &piece;
        space.put("go", "");
    };
    let result = space.stream(&call("bash", json!({"command": command})), on_output).await;
    assert_eq!([result.text, live], ["waiting done\n"; 2]);
}

#[tokio::test]
async fn endless_output_ends_at_the_limit() {
    let space = Space::with(|config| config.secrets.clear());
    let result = space.run("bash", json!({"command": "yes", "timeout": 3600})).await;
    assert_eq!(result.status, ToolStatus::Error);
    assert!(result.text.ends_with("[Ended at the output limit of 100 MB]"));
    assert_eq!(fs::metadata(kept_path(&result.text)).unwrap().len(), OUTPUT_LIMIT);
    assert!(!space.executor.has_jobs());
}

#[tokio::test]
async fn a_command_runs_though_its_output_cannot_be_kept() {
    let space = Space::new();
    fs::write(space.base.join("data"), "in the way").unwrap();
    space.agree(|terms| terms.place = Place::Outside);
    let text = space.bash("seq 100000").await;
    assert!(text.contains("could not be kept") && text.ends_with("100000\n"));
}

#[tokio::test]
async fn a_missing_supervisor_or_shell_is_named() {
    let space = Space::with(|config| config.launcher.program = "/no/such/reins".into());
    space.refused("bash", json!({"command": "true"}), "/no/such/reins").await;
    let space = Space::with(|config| config.launcher.program = "true".into());
    space.agree(|terms| terms.place = Place::Outside);
    space.refused("bash", json!({"command": "true"}), "never said how it ended").await;
    let space = Space::with(|config| drop(config.env.insert("PATH".into(), "/no/such".into())));
    space.refused("bash", json!({"command": "true"}), "`bash` could not start").await;
}
