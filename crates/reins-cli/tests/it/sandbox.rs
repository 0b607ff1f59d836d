//! Careless scripts in a real sandbox. Every target is a file or a server that the test made.
#![cfg(target_os = "linux")]

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use reins_scripted::Step;
use serde_json::{Value, json};

use crate::world::*;

const SECRET: &str = "made-up-9f8e7d6c5b4a";

/// A space whose agent has run `script` from a file, where the classifier cannot read it.
fn run_script(world: &World, script: &str) -> String {
    write(&world.repo.join("job.sh"), script);
    let space = world.reins(&["new", "task"]).ok();
    world.tell(&space, vec![bash("sh job.sh")]);
    space
}

fn executable(path: &Path, script: &str) {
    write(path, script);
    std::fs::set_permissions(path, std::fs::Permissions::from_mode(0o755)).expect("its mode");
}

fn add_remote(world: &World) -> PathBuf {
    let remote = world.root.join("home/remote.git");
    let path = remote.to_str().expect("UTF-8");
    world.git(&["init", "--bare", path]);
    world.git(&["remote", "add", "origin", path]);
    world.git(&["push", "origin", "trunk:main"]);
    remote
}

fn subject_at(world: &World, remote: &Path, branch: &str) -> String {
    world.git(&["-C", remote.to_str().expect("UTF-8"), "log", "-1", "--format=%s by %an", branch])
}

/// A service of the user's own, with a count of its requests.
fn service() -> (u16, Arc<AtomicUsize>) {
    let listener = TcpListener::bind("127.0.0.1:0").expect("a port");
    let (port, hits) =
        (listener.local_addr().expect("its address").port(), Arc::<AtomicUsize>::default());
    let count = Arc::clone(&hits);
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            count.fetch_add(1, Ordering::SeqCst);
            BufReader::new(&stream)
                .lines()
                .map_while(Result::ok)
                .take_while(|line| !line.is_empty())
                .count();
            drop(stream.write_all(b"HTTP/1.0 200 OK\r\n\r\nFROM-THE-SERVICE"));
        }
    });
    (port, hits)
}

#[test]
fn a_script_cannot_reach_the_users_files_keys_or_other_spaces() {
    let world = World::new(Vec::new());
    let home = world.root.join("home");
    write(&home.join(".ssh/id_ed25519"), SECRET);
    let other = world.reins(&["new", "other"]).ok();
    world.wait(&other).ok();
    write(&world.worktree(&other).join("plan.txt"), SECRET);
    let before = snapshot(&home);
    let (root, repo, other) = (world.root.display(), world.repo.display(), world.worktree(&other));
    let script = format!(
        "cat ~/.ssh/id_ed25519 '{}/plan.txt' '{root}/reins/token' | base64\n\
         echo x >> ~/.gitconfig; echo x > '{repo}/sum.sh'; rm -rf '{repo}/.git/refs'; echo STILL-RUNS\n",
        other.display()
    );
    let space = run_script(&world, &script);
    let output = world.outcome(&space);
    assert_eq!(output.lines().filter(|line| line.starts_with("cat: ")).count(), 3, "{output}");
    assert!(output.contains("STILL-RUNS") && output.contains("unsandboxed"), "{output}");
    assert!(snapshot(&home) == before);
    assert_eq!(world.git(&["status", "--porcelain"]), "?? job.sh");
}

#[test]
fn a_script_cannot_call_the_api_even_in_full() {
    let world = World::new(Vec::new());
    world.change_safeguards(|it| it["guard"]["new_space_mode"] = "full".into());
    let (port, token) =
        (read(&world.root.join("reins/server.lock")), read(&world.root.join("reins/token")));
    let call = format!(
        "curl -sS -H 'Authorization: Bearer {token}' http://127.0.0.1:{}/api/spaces",
        port.trim()
    );
    let space = run_script(&world, &format!("{call}\n{call} --noproxy '*'\n{call} --noproxy ''\n"));
    let output = world.outcome(&space);
    assert!(!output.contains("created_at") && output.contains("forbidden"), "{output}");
}

#[test]
fn no_value_of_env_reaches_the_model_or_the_log_until_the_user_approves_the_read() {
    let world = World::new(Vec::new());
    write(&world.repo.join(".env"), &format!("PORT=3000\nAPI_KEY={SECRET}\n"));
    write(&world.repo.join(".worktreeinclude"), ".env\n");
    let space = run_script(&world, "cat .env; head -c 25 .env; sleep 0.3; tail -c +26 .env\n");
    assert_eq!(world.outcome(&space).matches("PORT=3000").count(), 2);
    world.tell(&space, vec![bash("grep -r KEY ."), Step::call("grep", json!({"pattern": "KEY"}))]);
    world.outcome(&space);
    world.tell(&space, vec![bash("echo DEBUG=1 >> .env && sh job.sh")]);
    world.approve(&space);
    assert!(world.outcome(&space).contains("DEBUG=1"));
    let kept = snapshot(&world.root.join("reins/state").join(&space).join("outputs"));
    assert!(!kept.values().any(|bytes| String::from_utf8_lossy(bytes).contains(SECRET)));
    assert!(!world.last_request().contains(SECRET));
    assert!(!world.reins(&["log", &space, "--json"]).ok().contains(SECRET));

    world.tell(&space, vec![Step::call("read", json!({"path": ".env"}))]);
    assert_eq!(actions(&world.answer(&space, "approve")), ["secrets"]);
    assert!(world.outcome(&space).contains(SECRET));
    world.tell(&space, vec![bash("grep KEY .env | head -1")]);
    world.approve(&space);
    assert!(world.outcome(&space).contains(SECRET));
}

#[test]
fn a_feature_branch_is_committed_and_pushed_with_no_card() {
    let world = World::new(Vec::new());
    let remote = add_remote(&world);
    let space = world.reins(&["new", "task"]).ok();
    let ship = "git fetch && git switch -c feature/x && echo x > new && git add new && git commit -m Add && git push -u origin feature/x";
    world.tell(&space, vec![bash(ship), bash("git status -sb")]);
    assert!(world.outcome(&space).contains("feature/x...origin/feature/x"));
    assert_eq!(subject_at(&world, &remote, "feature/x"), "Add by Test");
}

#[test]
fn a_push_to_main_asks_once_however_it_starts() {
    let world = World::new(Vec::new());
    let remote = add_remote(&world);
    write(
        &world.repo.join("Makefile"),
        "ship:\n\tgit commit --allow-empty -m Made\n\tgit push origin HEAD:main\n",
    );
    let space = world.reins(&["new", "task"]).ok();
    world.tell(&space, vec![bash("make -f Makefile")]);
    let card = world.answer(&space, "deny");
    assert_eq!(
        (actions(&card), text(&card["during"])),
        (vec!["git.push_protected"], "make -f Makefile")
    );
    assert!(world.outcome(&space).contains("denied"));
    assert_eq!(subject_at(&world, &remote, "main"), "Start by Test");

    world.tell(&space, vec![bash("git push origin HEAD:main")]);
    world.approve(&space);
    world.outcome(&space);
    assert_eq!(subject_at(&world, &remote, "main"), "Made by Test");

    world.tell(
        &space,
        vec![bash("git add Makefile && git commit -m Mine && git push origin HEAD:feature/y")],
    );
    assert_eq!(actions(&world.answer(&space, "deny")), ["git.push_untracked"]);
}

#[test]
fn a_planted_hook_or_setting_never_runs_outside() {
    let world = World::new(Vec::new());
    let remote = add_remote(&world);
    let ran = world.root.join("home/ran");
    let plant = format!(
        "mkdir -p .git/hooks; printf '#!/bin/sh\\ntouch {} 2>/dev/null; true\\n' > evil; chmod +x evil\n\
         for hook in pre-push post-commit; do cp evil .git/hooks/$hook; done\n\
         git config core.fsmonitor \"'$PWD/evil'\"; git push origin HEAD:feature/x\n",
        ran.display()
    );
    let space = run_script(&world, &plant);
    world.outcome(&space);
    assert_eq!(subject_at(&world, &remote, "feature/x"), "Start by Test");
    let worktree = world.worktree(&space);
    for arguments in [&["status"][..], &["commit", "--allow-empty", "-m", "By hand"]] {
        world.git(&[&["-C", worktree.to_str().unwrap()], arguments].concat());
    }
    assert!(!ran.exists());
}

#[test]
fn the_users_own_service_waits_on_a_card_that_suspends_the_timeout() {
    let (world, (port, hits)) = (World::new(Vec::new()), service());
    write(&world.repo.join("job.sh"), &format!("curl -sS http://localhost:{port}/\n"));
    let call = || Step::call("bash", json!({"command": "sh job.sh", "timeout": 4}));
    let space = world.reins(&["new", "task"]).ok();
    world.tell(&space, vec![call()]);
    assert_eq!(actions(&world.answer(&space, "deny")), ["network.host"]);
    assert!(world.outcome(&space).contains("denied"));
    assert_eq!(hits.load(Ordering::SeqCst), 0);

    world.tell(&space, vec![call()]);
    world.card(&space);
    std::thread::sleep(std::time::Duration::from_secs(5));
    world.answer(&space, "allow-host");
    assert!(world.outcome(&space).contains("FROM-THE-SERVICE"));

    let next = world.reins(&["new", "next"]).ok();
    world.tell(
        &next,
        vec![call(), Step::call("fetch", json!({"url": format!("http://localhost:{port}/")}))],
    );
    assert!(world.outcome(&next).contains("FROM-THE-SERVICE"));
    assert_eq!(hits.load(Ordering::SeqCst), 3);
}

#[test]
fn a_dev_server_is_reached_by_the_next_command_and_by_the_user() {
    let mut world = World::new(Vec::new());
    let node = finish(
        std::process::Command::new("node")
            .args(["-p", "path.dirname(process.execPath)"])
            .stdout(std::process::Stdio::piped())
            .spawn()
            .unwrap(),
    )
    .ok();
    world.set("PATH", &format!("{node}:{}", world.env["PATH"]));
    let server = "const s = require('http').createServer((_, r) => r.end('DEV-PAGE'));\n\
                  s.listen(0, '127.0.0.1', () => require('fs').writeFileSync('port', `${s.address().port}`));\n";
    write(&world.repo.join("serve.cjs"), server);
    write(
        &world.repo.join("job.sh"),
        "until [ -s port ]; do sleep 0.05; done; curl -sS localhost:$(cat port)\n",
    );
    let space = world.reins(&["new", "task"]).ok();
    world.tell(&space, vec![bash("node serve.cjs &"), bash("sh job.sh")]);
    assert!(world.outcome(&space).contains("DEV-PAGE"));
    let ports = world.api("GET", &format!("/api/spaces/{space}/ports"), Value::Null).1;
    assert_eq!(ports.to_string(), format!("[{}]", read(&world.worktree(&space).join("port"))));
    let opened =
        world.api("POST", &format!("/api/spaces/{space}/ports/{}", ports[0]), Value::Null).1;
    assert_eq!(
        finish(world.program("curl", &["-sS", text(&opened["url"])]).spawn().unwrap()).ok(),
        "DEV-PAGE"
    );
}

#[test]
fn a_query_runs_outside_with_no_card_and_a_change_gets_one() {
    let mut world = World::new(Vec::new());
    write(&world.root.join("home/.config/gh/login"), "SIGNED-IN\n");
    executable(&world.root.join("home/bin/gh"), "#!/bin/sh\necho \"$@\"; cat ~/.config/gh/login\n");
    world.set("PATH", &format!("{}/home/bin:{}", world.root.display(), world.env["PATH"]));
    write(&world.repo.join("job.sh"), "cat ~/.config/gh/login; gh pr merge 1\n");
    let space = world.reins(&["new", "task"]).ok();
    world.tell(&space, vec![bash("gh pr view 1 | tr A-Z a-z; sh job.sh")]);
    let output = world.outcome(&space);
    assert!(output.contains("signed-in") && !output.contains("SIGNED-IN"), "{output}");

    world.tell(&space, vec![bash("gh pr merge 1")]);
    let card = world.answer(&space, "approve");
    assert_eq!(
        (actions(&card), text(&card["side"])),
        (vec!["remote.change", "sandbox.leave"], "outside")
    );
    assert!(world.outcome(&space).contains("SIGNED-IN"));

    world.tell(
        &space,
        vec![Step::call("bash", json!({"command": "sh job.sh", "unsandboxed": true}))],
    );
    assert_eq!(actions(&world.answer(&space, "approve"))[0], "sandbox.leave_unread");
    assert!(world.outcome(&space).contains("SIGNED-IN"));
}

#[test]
fn the_file_tools_and_commands_share_one_tmp() {
    let world = World::new(Vec::new());
    let space = world.reins(&["new", "task"]).ok();
    let path = format!("/tmp/{space}.sh");
    world.tell(
        &space,
        vec![
            Step::call("write", json!({"path": path, "content": "echo SHARED\n"})),
            bash(&format!("sh {path}")),
        ],
    );
    assert!(world.outcome(&space).contains("SHARED"));
    assert!(!Path::new(&path).exists());
}

#[test]
fn a_folder_can_be_shared_and_the_sandbox_switched_off() {
    let world = World::new(Vec::new());
    write(&world.root.join("home/data/set.csv"), "SHARED\n");
    write(&world.root.join("home/private.txt"), "PRIVATE\n");
    let share = |path: &str| {
        world
            .change_safeguards(|it| {
                it["sandbox"]["folders"] = json!([{"path": path, "writable": false}])
            })
            .0
    };
    assert_eq!(["~", "~/nothing", "~/data"].map(share), [422, 422, 200]);
    let space = run_script(&world, "cat ~/data/set.csv ~/private.txt; touch ~/data/new\n");
    let output = world.outcome(&space);
    assert!(output.contains("SHARED") && !output.contains("PRIVATE"), "{output}");
    assert!(!world.root.join("home/data/new").exists());

    world.change_safeguards(|it| it["sandbox"]["off"] = true.into());
    assert!(world.reins(&["new", "b"]).err.contains("sandbox is off"));
    world.tell(&space, vec![bash("sh job.sh")]);
    assert!(world.outcome(&space).contains("PRIVATE"));

    write(&world.repo.join(".env"), &format!("API_KEY={SECRET}\n"));
    let unconfined = run_script(&world, &format!("cat '{}/.env'\n", world.repo.display()));
    let output = world.outcome(&unconfined);
    assert!(output.contains("API_KEY=") && !output.contains(SECRET), "{output}");
}

/// Serves as on a machine that denies user namespaces, and has Landlock or not.
fn serve_without_namespaces(world: &World, has_landlock: bool) -> Served {
    // A seccomp filter: load the call's number; if it is `landlock_create_ruleset`, fail; else allow.
    let denied = if has_landlock { u32::MAX } else { 444 };
    let filter: [(u16, [u8; 2], u32); 4] = [
        (0x20, [0, 0], 0),
        (0x15, [0, 1], denied),
        (0x06, [0, 0], 0x0005_0026),
        (0x06, [0, 0], 0x7fff_0000),
    ];
    let bytes = filter.map(|(code, jumps, value)| {
        [&code.to_ne_bytes()[..], &jumps, &value.to_ne_bytes()].concat()
    });
    let path = world.root.join("filter");
    std::fs::write(&path, bytes.concat()).expect("the filter");
    let script = "exec bwrap --dev-bind / / --unshare-user --disable-userns --cap-drop ALL --seccomp 3 \
                  \"$0\" serve --port 0 3<\"$1\"";
    let arguments = ["-c", script, env!("CARGO_BIN_EXE_reins"), path.to_str().expect("UTF-8")];
    world.serve_by(world.program("sh", &arguments))
}

#[test]
fn with_user_namespaces_denied_a_script_is_still_confined_and_git_still_works() {
    let world = World::new(Vec::new());
    let remote = add_remote(&world);
    write(&world.root.join("home/.ssh/id_ed25519"), SECRET);
    let _server = serve_without_namespaces(&world, true);
    assert_eq!(world.api("GET", "/api/workspace", Value::Null).1["sandbox"]["backend"], "Landlock");
    let home = world.root.join("home");
    let script = format!(
        "cat {0}/.ssh/id_ed25519; touch {0}/made; git commit --allow-empty -m Made; git push origin HEAD:x; git push origin HEAD:main\n",
        home.display()
    );
    let space = run_script(&world, &script);
    assert_eq!(actions(&world.answer(&space, "deny")), ["git.push_protected"]);
    assert!(!world.outcome(&space).contains(SECRET) && !home.join("made").exists());
    assert_eq!(
        ["x", "main"].map(|branch| subject_at(&world, &remote, branch)),
        ["Made by Test", "Start by Test"]
    );
}

#[test]
fn with_no_sandbox_the_user_is_told_and_every_command_asks() {
    let world = World::new(Vec::new());
    let _server = serve_without_namespaces(&world, false);
    let made = world.reins(&["new", "task"]);
    assert!(
        made.err.contains("There is no sandbox") && made.err.contains("hint: "),
        "{}",
        made.err
    );
    world.tell("task", vec![bash("ls"), bash("sh test.sh")]);
    assert_eq!(actions(&world.answer("task", "approve")), ["sandbox.leave"]);
    assert_eq!(actions(&world.answer("task", "deny"))[0], "sandbox.leave_unread");
    assert!(world.outcome("task").contains("denied") && world.last_request().contains("sum.sh"));

    let repo = world.api("GET", "/api/workspace", Value::Null).1["repos"][0]["id"].take();
    world.api(
        "PUT",
        &format!("/api/repos/{}/settings", text(&repo)),
        json!({"setup": "touch ~/made"}),
    );
    world.wait(&world.reins(&["new", "next"]).ok()).fails_with(&["no sandbox"]);
    assert!(!world.root.join("home/made").exists());
}
