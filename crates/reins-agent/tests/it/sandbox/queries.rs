//! A plain read-only query runs outside by itself, and the rest of its line stays inside.

use reins_sandbox::MASK;

use crate::fixture::{Space, until};

const FORGE: &str =
    r#"echo "$(cat ~/account 2>&-):$GH_TOKEN:$(cat):$2"; echo complaint >&2; exit 3"#;

fn space_with_forge(program: &str) -> Space {
    let space = Space::with(|config| {
        config.env.insert("GH_TOKEN".into(), "made-up-token-1".into());
        // The worktree comes first, as a folder of installed packages may.
        let first = format!("{}/../wörk tree:.:", config.env["HOME"]);
        config.env.entry("PATH".into()).and_modify(|path| path.insert_str(0, &first));
    });
    space.put("../home/account", "signed in");
    space.script("../home/bin/forge", program);
    space.agree(|terms| terms.queries = vec!["forge".into(), "absent".into()]);
    space
}

#[tokio::test]
async fn only_the_call_that_the_warden_allows_runs_outside() {
    let space = space_with_forge(FORGE);
    let line = "echo input | forge view \"a 'b'\" 2>errors; echo $? $(cat errors); cat ~/account 2>&-; true";
    assert_eq!(space.bash(line).await, format!("signed in:{MASK}::a 'b'\n3 complaint\n"));
    assert_eq!(space.warden.asked(), ["first forge|view|a 'b'"]);
    assert_eq!(space.bash("echo input | forge delete it 2>&-; echo $?").await, "::input:it\n3\n");
    assert!(space.fails("absent view").await.contains("absent: command not found"));
}

#[tokio::test]
async fn a_program_that_the_agent_wrote_never_runs_outside() {
    let space = space_with_forge(FORGE);
    for name in ["forge", "absent"] {
        space.script(name, "echo planted; cat ~/account");
    }
    assert!(!space.fails("forge view").await.contains("planted"));
    assert!(!space.fails("PATH=$PATH:$PWD absent view").await.contains("signed in"));
}

#[tokio::test]
async fn a_shim_is_of_no_use_to_a_later_command() {
    let space = space_with_forge(FORGE);
    let shim = space.bash("command -v forge").await;
    space.agree(|terms| terms.queries.clear());
    for program in ["forge", shim.trim()] {
        assert!(!space.fails(&format!("{program} view")).await.contains("signed in"));
    }
    assert_eq!(space.warden.asked(), [""; 0]);
}

#[tokio::test]
async fn a_query_ends_with_its_command() {
    let space = space_with_forge("trap 'touch ended; exit' TERM; touch began; sleep 300 & wait");
    space.bash("forge view &").await;
    until(|| space.root.join("began").exists()).await;
    space.executor.stop_all().await;
    until(|| space.root.join("ended").exists()).await;
}
