//! The user cannot break a space, and an agent cannot reach the user.

use crate::provision::DIRT;
use crate::world::{World, fingerprint, listed, touched};

/// Makes every hook and every program that a config can name leave a mark in `~/ran`.
pub const TRAPS: &str = "hooks=$(git rev-parse --absolute-git-dir)/hooks; mkdir -p \"$hooks\"
    printf '#!/bin/sh\necho \"$0\" >> ~/ran\n' > ~/trap; chmod +x ~/trap
    for hook in pre-commit post-commit post-checkout post-index-change reference-transaction pre-auto-gc
    do cp ~/trap \"$hooks/$hook\"; done
    for key in core.fsmonitor filter.trap.clean filter.trap.smudge diff.external diff.trap.textconv \\
        gpg.program core.sshCommand uploadpack.packObjectsHook core.pager
    do git config $key ~/trap; done
    git config commit.gpgsign true";

#[test]
fn nothing_that_an_agent_configured_runs() {
    let mut world = World::repo("git lfs install --skip-repo");
    let site = world.space();
    world.agent(&site, "git commit -qm work --allow-empty; git init -q inner; echo 1 > inner/f");
    world.agent(
        &site,
        &format!("(cd inner; {TRAPS}); {TRAPS}; git config filter.lfs.process ~/trap"),
    );
    world.agent(
        &site,
        "printf '* filter=trap diff=trap\n*.bin filter=lfs\n' > .gitattributes; echo 1 | tee a.txt x.bin
         printf '[lfs \"extension.x\"]\nclean = %s\npriority = 0\n' ~/trap > .lfsconfig
         printf '[submodule \"x\"]\npath = inner\nupdate = !~/trap\n' > .gitmodules
         cp ~/trap git; cp ~/trap git-lfs",
    );
    let path = world.env["PATH"].clone();
    world.env.insert("PATH".into(), format!(".::{path}"));
    assert!(listed(&world.publish(&site)).contains(&"A inner/f".into()));
    assert!(!world.root.join("ran").exists());

    world.env.insert("PATH".into(), path);
    world.agent(&site, "git status || true; test -e ~/ran");
}

#[test]
fn only_objects_and_the_branch_are_written_and_no_hook_of_the_users_runs() {
    let world = World::repo(&format!(
        "{DIRT}; git config gc.auto 1; git config fetch.writeCommitGraph true; {TRAPS}"
    ));
    let site = world.space();
    world.agent(&site, "echo 1 > c.txt; git commit -qm work; git tag v9; git branch other");
    let before = fingerprint(&world.checkout);
    world.publish(&site);
    let mut written = touched(&before, &world.checkout);
    written.retain(|path| {
        let is_object = path.starts_with(".git/objects/") && !path.contains("info");
        !is_object && !path.ends_with('/')
    });
    assert_eq!(written, [".git/refs/heads/reins/x"]);
    assert!(!world.root.join("ran").exists());
}

#[test]
fn rewriting_and_pruning_the_users_history_does_not_break_a_space() {
    for pack in ["true", "git gc -q"] {
        let world = World::repo(&format!("{DIRT}; {pack}"));
        let site = world.space();
        let staged = world.user("git rev-parse :a.txt");
        world.user(&format!(
            "git checkout -q --orphan new; git rm -qrf .; git commit -qm new --allow-empty
             git branch -qD main; git reflog expire --expire=now --all; git gc -q --prune=now
             ! git cat-file -e {staged}"
        ));
        world.provision(world.site("later"), None, false);
        world.agent(&site, "git fsck; git diff --cached | grep +staged; echo 1 > c.txt");
        assert_eq!(listed(&world.publish(&site)), ["A c.txt"]);
        assert_eq!(world.user("git fsck --no-dangling; git show reins/x:b.txt"), "two");
    }
}

#[test]
fn a_link_into_the_checkout_leads_into_the_worktree() {
    let world = World::repo(
        "ln -s \"$PWD\" ~/alias; ln -s \"$PWD/a.txt\" src/tracked; git add -A; git commit -qm link
         ln -s ~/alias/b.txt aliased; ln -s \"$PWD/future.txt\" dangling; ln -s \"$PWD\" top
         ln -s ~/elsewhere outside; ln -s src/tracked relative",
    );
    for from in [None, Some("main")] {
        let site = world.provision(world.site(from.unwrap_or("x")), from, false);
        assert_eq!(world.publish(&site).file_count, 0);
        if from.is_none() {
            world.same_status(&site);
        }
        let before = fingerprint(&world.checkout);
        if from.is_none() {
            world.same(&site, "readlink outside relative");
            world.agent(&site, "echo 2 | tee aliased dangling top/made");
            assert_eq!(world.agent(&site, "cat b.txt future.txt made"), "2\n2\n2");
        }
        assert_eq!(world.agent(&site, "git reset -q --hard; echo 1 > src/tracked; cat a.txt"), "1");
        assert_eq!(touched(&before, &world.checkout), [""; 0]);
    }
}

#[test]
fn a_forged_lfs_object_does_not_reach_the_user() {
    let world = World::repo("");
    let site = world.space();
    world.agent(
        &site,
        "mkdir -p .git/lfs/objects/00/00; echo forged > .git/lfs/objects/00/00/$(printf %064d 0)",
    );
    world.publish(&site);
    assert_eq!(world.user("find .git -path '*lfs*' -type f"), "");
}
