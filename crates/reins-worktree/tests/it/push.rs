//! Pushes from inside the sandbox.

use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use futures_util::FutureExt;
use reins_protocol::PushedRef;
use rustix::process::{Pid, Signal, kill_process_group};

use crate::sandbox::{ORIGIN, Sandbox, assert_has};
use crate::world::{World, fingerprint, touched};

const COMMIT: &str = "echo more >> a.txt; git commit -qm more a.txt";

fn sandbox(script: &str) -> Sandbox {
    Sandbox::new(World::repo(&format!("{ORIGIN}\n{script}")))
}

#[test]
fn a_new_branch_is_judged_then_pushed_and_tracked() {
    let sandbox =
        sandbox("printf '#!/bin/sh\nexit 1' > .git/hooks/pre-push; chmod +x .git/hooks/*");
    let before = fingerprint(&sandbox.world.checkout);
    sandbox.inside(&format!("{COMMIT}; git push -u origin HEAD"));
    let head = sandbox.inside("git rev-parse HEAD");
    let expected = PushedRef {
        name: "refs/heads/reins/x".into(),
        old: None,
        new: Some(head.clone()),
        forced: false,
        untracked: vec![],
    };
    let remote = sandbox.world.root.join("remote.git").display().to_string();
    assert_eq!(sandbox.judged(), [(remote.clone(), vec![expected])]);
    assert_eq!(sandbox.remote("rev-parse reins/x"), head);
    assert_eq!(sandbox.outside("git rev-parse --abbrev-ref @{u}"), "origin/reins/x");
    assert_eq!(sandbox.outside("git remote get-url origin"), remote);

    sandbox.inside(&format!("{COMMIT}; git push"));
    let [update] = &sandbox.judged_refs()[..] else { panic!("one update") };
    assert_eq!((&update.old, update.forced), (&Some(head), false));
    assert_eq!(touched(&before, &sandbox.world.checkout), [""; 0]);
}

#[test]
fn a_push_to_main_meets_the_judge_however_it_starts() {
    let sandbox = sandbox("git config --global alias.release 'push origin HEAD:main'");
    let main = sandbox.remote("rev-parse main");
    sandbox.inside(COMMIT);
    for script in [
        "printf 'ship:\\n\\tgit push origin HEAD:main\\n' > Makefile; make ship",
        "git config alias.ship '!git push --no-verify origin +HEAD:refs/heads/main'; git ship",
        "git release",
        "git push \"$(git config remote.origin.url)\" HEAD:main",
        "git -c remote.origin.push=HEAD:main push",
    ] {
        assert_has(&sandbox.refused(script), "[remote rejected] HEAD -> main (The user said no.)");
        assert_eq!(sandbox.judged_refs()[0].name, "refs/heads/main", "{script}");
    }
    assert_eq!(sandbox.remote("rev-parse main"), main);
    assert_eq!(sandbox.remote("fsck --unreachable"), "");
}

#[test]
fn force_delete_tags_and_dry_runs() {
    let sandbox = sandbox("");
    sandbox.inside(&format!("{COMMIT}; git push --dry-run origin HEAD:main"));
    assert_eq!(sandbox.judged(), []);
    sandbox.inside("git push origin HEAD:one HEAD:two; git tag -am v1 v1; git push --tags");
    assert_eq!(sandbox.remote_refs(), "main one two v1");
    assert!(sandbox.judged_refs().iter().all(|update| !update.forced));

    sandbox.inside("git commit -q --amend -m other; git push --force-with-lease origin HEAD:one");
    sandbox.inside("git tag -f v1; git push -f origin v1; git push origin --delete two");
    let judged = sandbox.judged_refs();
    let judged: Vec<_> = judged.iter().map(|it| (&*it.name, it.forced, it.new.is_some())).collect();
    let expected = [
        ("refs/heads/one", true, true),
        ("refs/tags/v1", true, true),
        ("refs/heads/two", false, false),
    ];
    assert_eq!(judged, expected);
    assert_eq!(sandbox.remote_refs(), "main one v1");

    // The agent has never seen the commit that this drops.
    sandbox.colleague(&format!("git switch -q one; {COMMIT}; git push -q"));
    assert_has(&sandbox.refused("git push --force-with-lease origin HEAD:one"), "stale info");
    sandbox.inside("git push -f origin HEAD:one");
    assert!(sandbox.judged_refs()[0].forced);
}

#[test]
fn the_remotes_refusals_messages_and_options_pass_through() {
    let sandbox = sandbox(
        r#"cd ~/remote.git; git config receive.advertisePushOptions true
        printf '#!/bin/sh\necho "option $GIT_PUSH_OPTION_0"' > hooks/pre-receive
        printf '#!/bin/sh\n[ $1 != refs/heads/bad ] || { echo not that one; exit 1; }' > hooks/update
        chmod +x hooks/*"#,
    );
    let said = sandbox.refused("git push --atomic -o 'a b' origin HEAD:good HEAD:bad");
    assert_has(&said, "remote: option a b");
    assert_has(&said, "remote: not that one");
    assert_eq!(sandbox.remote_refs(), "main");
    assert_has(&sandbox.refused("git push origin HEAD:good HEAD:bad"), "bad (hook declined)");
    assert_eq!(sandbox.remote_refs(), "good main");
}

#[test]
fn a_ref_that_moves_while_the_judge_thinks_is_left_alone() {
    let sandbox = sandbox(
        "git push -q origin main:one; echo x > c; git add c; git commit -qm c
        git push -q origin main:theirs; git reset -q --hard HEAD~",
    );
    let remote = sandbox.world.root.join("remote.git");
    sandbox.set_judge(Arc::new(move |_, refs| {
        let mut git = Command::new("git");
        git.arg("--git-dir").arg(&remote).args(["update-ref", &refs[0].name, "theirs"]);
        assert!(git.status().expect("git").success());
        async { Ok(()) }.boxed()
    }));
    sandbox.inside(COMMIT);
    for branch in ["one", "new"] {
        assert_has(&sandbox.refused(&format!("git push -f origin HEAD:{branch}")), "stale info");
        assert_eq!(sandbox.remote(&format!("log -1 --format=%s {branch}")), "c");
    }
}

#[test]
fn a_waiting_client_hears_from_the_gateway_and_its_hanging_up_ends_the_push() {
    struct Withdrawn(mpsc::Sender<&'static str>);
    impl Drop for Withdrawn {
        fn drop(&mut self) {
            let _ = self.0.send("withdrawn");
        }
    }
    let sandbox = sandbox("");
    let (sender, events) = mpsc::channel();
    sandbox.set_judge(Arc::new(move |_, _| {
        sender.send("asked").expect("the test");
        let guard = Withdrawn(sender.clone());
        async move {
            let _guard = guard;
            std::future::pending().await
        }
        .boxed()
    }));
    let mut push = sandbox.command("git push origin HEAD:one");
    let mut push = push.stdout(Stdio::piped()).process_group(0).spawn().expect("a shell");
    assert_eq!(events.recv_timeout(Duration::from_secs(120)), Ok("asked"));
    let mut line = String::new();
    BufReader::new(push.stdout.take().expect("a pipe")).read_line(&mut line).expect("a line");
    assert_has(&line, "waiting for the user's approval");
    kill_process_group(Pid::from_child(&push), Signal::KILL).expect("a signal");
    push.wait().expect("an end");
    assert_eq!(events.recv_timeout(Duration::from_secs(120)), Ok("withdrawn"));
    assert_eq!(sandbox.remote_refs(), "main");
}

#[test]
fn a_large_pack_reaches_an_empty_remote() {
    let world = World::repo("git init -q --bare ~/remote.git; git remote add origin ../remote.git");
    let sandbox = Sandbox::new(world);
    assert_eq!(sandbox.inside("git ls-remote origin; git fetch"), "");
    sandbox.inside(
        "head -c 3000000 /dev/urandom > big; git add big; git commit -qm big
        for n in $(seq 60); do git tag t$n; done; git push -q origin HEAD --tags",
    );
    assert_eq!(sandbox.judged_refs().len(), 61);
    assert_eq!(sandbox.remote("cat-file -s reins/x:big"), "3000000");
}

#[test]
fn no_name_leads_past_the_judge() {
    let sandbox = sandbox("git --git-dir ~/remote.git symbolic-ref refs/heads/old refs/heads/main");
    sandbox.inside(COMMIT);
    for (name, reason) in [
        ("old", "symbolic ref to refs/heads/main"),
        ("refs/heads/MAIN", "the same ref as refs/heads/main"),
        ("refs/heads/HEAD", "confuse"),
        ("refs/heads/refs/heads/main", "confuse"),
        ("refs/for/main%submit", "only branches, tags and notes"),
        ("refs/main", "only branches, tags and notes"),
    ] {
        assert_has(&sandbox.refused(&format!("git push origin HEAD:{name}")), reason);
    }
    assert_has(&sandbox.refused("git push --atomic origin HEAD:old HEAD:fine"), "atomic");
    assert_eq!(sandbox.judged(), []);

    // In this version of the protocol the remote does not say that `old` is symbolic.
    sandbox.world.user("git config protocol.version 0");
    assert_has(&sandbox.refused("git push origin HEAD:old"), "The user said no.");
    assert_eq!(sandbox.remote("log --all --format=%s"), "first");
}

#[test]
fn the_users_untracked_files_are_named_until_the_remote_has_them() {
    let sandbox = sandbox(
        "echo private > notes.txt; echo KEY=1 > .env; echo draft > draft.txt; : > empty
        echo staged > staged.txt; git add staged.txt",
    );
    let push = |script: &str| {
        sandbox.inside(script);
        sandbox.judged_refs().remove(0).untracked
    };
    let own = "echo own > own.txt; git add own.txt; git commit -qm own; git push origin HEAD:one";
    assert_eq!(push(own), [""; 0]);
    // One is edited, one is gone again by the tip, and one has another name.
    let all = "echo edit >> notes.txt; mv draft.txt moved.txt; git add -A; git add -f .env
        git commit -qm all; git rm -q .env; git commit -qm less; git push origin HEAD:one";
    assert_eq!(push(all), [".env", "empty", "moved.txt", "notes.txt"]);
    let again = "echo again >> notes.txt; git commit -qam again; git push origin HEAD:two";
    assert_eq!(push(again), [""; 0]);
    let picked = "git switch -qc pick origin/main; git checkout reins/x moved.txt
        git commit -qm pick; git push origin pick";
    assert_eq!(push(picked), [""; 0]);
}

#[test]
fn the_users_checkout_and_other_spaces_are_never_written() {
    let sandbox = sandbox(
        r#"git remote add self .; git remote add dot-git "file://$PWD/.git"
        git worktree add -q ~/linked; git remote add linked ~/linked
        git remote add space "$HOME/reins home/spaces/y/repo""#,
    );
    sandbox.world.provision(sandbox.world.site("y"), None, false);
    let before = fingerprint(&sandbox.world.checkout);
    for remote in ["self", "dot-git", "linked"] {
        sandbox.inside(&format!("git fetch {remote}"));
        assert_has(&sandbox.refused(&format!("git push {remote} HEAD:new")), "user's own checkout");
    }
    assert_has(&sandbox.refused("git fetch space"), "Reins's own folder");
    assert_eq!(touched(&before, &sandbox.world.checkout), [""; 0]);
}

#[test]
fn lfs_objects_go_with_a_push_and_not_before() {
    let world = World::repo(&format!(
        "git lfs install --skip-repo; git lfs track '*.bin'; git add -A; git commit -qm lfs\n{ORIGIN}"
    ));
    let sandbox = Sandbox::new(world);
    let stored = || sandbox.world.user("find ~/remote.git -path '*lfs/objects*' -type f | wc -l");
    sandbox.inside("echo large > a.bin; git add a.bin; git commit -qm a");
    sandbox.refused("git push origin HEAD:main");
    assert_eq!(stored().trim(), "0");
    sandbox.inside("git push -u origin HEAD");
    assert_eq!(sandbox.colleague("git switch -q reins/x; cat a.bin"), "large");

    sandbox.colleague(
        "git switch -q reins/x; echo theirs > b.bin; git add .; git commit -qm b; git push -q",
    );
    assert_eq!(sandbox.inside("git pull -q; cat b.bin"), "theirs");

    sandbox.inside("echo lost > c.bin; git add c.bin; git commit -qm c; rm -r .git/lfs/objects");
    assert_has(&sandbox.refused("git push --no-verify"), "is not in the worktree or on the remote");
    assert_eq!(sandbox.remote("log -1 --format=%s reins/x"), "b");
}
