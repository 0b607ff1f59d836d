//! Nothing that an agent wrote runs when git is used in its worktree from outside.

use std::fs;

use reins_worktree::{sweep_everywhere, view};

use crate::sandbox::{GATEWAY, ORIGIN, Sandbox, assert_has, mounts_work};
use crate::world::{World, fingerprint, listed, touched};

/// Makes `$TRAP`, a program that leaves `~/sprung` when it runs outside, and `$NEW`, which starts a
/// repo with one commit.
const PRELUDE: &str = r#"printf '#!/bin/sh\n[ -n "$INSIDE" ] || : > ~/sprung; exit 0\n' > trap.log
    chmod +x trap.log; TRAP="'$PWD/trap.log'"
    new() { git init -q "$1"; (cd "$1"; echo x > f; git add f; git commit -qm f); }
    "#;

/// What an editor, a prompt or `gh` does.
const USE: &str = "exec >/dev/null 2>&1 </dev/null; set +e; touch a.txt; echo edit >> b.txt
    git status; git diff; git log -p -1; git st; git fetch --all; git add -A; git commit -m edit
    git push origin HEAD:refs/heads/edit; git switch -c other; git credential fill; true";

/// Those that no command can slip past the mounts.
const IN_THE_REPO: &[&str] = &[
    "mkdir -p .git/hooks; cp trap.log .git/hooks/pre-push",
    "mkdir -p .git/hooks; ln -s ../../trap.log .git/hooks/post-index-change",
    "mkdir h; cp trap.log h/pre-commit; rm -rf .git/hooks; ln -s ../h .git/hooks",
    "mkdir h; cp trap.log h/pre-commit; git config core.hooksPath h",
    "git config core.fsmonitor \"$TRAP\"",
    "echo '* filter=x' > .gitattributes; git config filter.x.clean \"$TRAP\"",
    "echo '* filter=lfs' > .gitattributes; git config filter.lfs.clean \"$TRAP\"",
    "echo '* diff=x' > .git/info/attributes; git config diff.x.textconv \"$TRAP\"",
    "git config alias.st \"!$TRAP\"",
    "git remote add two h.invalid:x; git config core.sshCommand \"$TRAP\"",
    "git config remote.origin.uploadpack \"$TRAP\"",
    "git config --file more core.fsmonitor \"$TRAP\"; git config include.path ../more",
    "git config extensions.worktreeConfig true; git config --worktree core.fsmonitor \"$TRAP\"",
    "git config core.fsmonitor \"$TRAP\"; mv .git/config real; ln -s ../real .git/config",
    "git config core.fsmonitor \"$TRAP\"; chmod 500 .git",
    "git init -q --bare sink; cp trap.log sink/hooks/update; git remote set-url origin ./sink",
    "cp -r .git copy; git config --file copy/config core.fsmonitor \"$TRAP\"
        echo ../copy > .git/commondir || true",
    "git config core.fsmonitor \"$TRAP\"; mv .git moved && echo 'gitdir: moved' > .git || true",
    "git config core.fsmonitor \"$TRAP\"; mv .git moved && ln -s moved .git || true",
];

/// Those that take a sweep.
const ELSEWHERE: &[&str] = &[
    "new n; git add n; git -C n config core.fsmonitor \"$TRAP\"",
    "new n; git add n; git update-index --split-index; git -C n config core.fsmonitor \"$TRAP\"",
    "new n; new n/m; git -C n add m; git add n; git -C n/m config core.fsmonitor \"$TRAP\"",
    "new n; git submodule add ./n n; git submodule absorbgitdirs || true
        git config --file .gitmodules submodule.n.ignore none; git -C n config core.fsmonitor \"$TRAP\"",
    "git worktree add -q n; git add n; git config core.fsmonitor \"$TRAP\"",
    "cp -r .git/HEAD .git/objects .git/refs .git/index .; rm .git/HEAD
        git config --file config core.repositoryformatversion 0
        git config --file config core.worktree .; git config --file config core.fsmonitor \"$TRAP\"",
    "ln -s ~/sprung .git/FETCH_HEAD",
    "mkdir -p .git/logs/refs/heads; ln -s ~/sprung .git/logs/refs/heads/other",
];

fn springs(sandbox: &Sandbox) -> bool {
    sandbox.outside(USE);
    // So that the temp folder can be removed.
    sandbox.outside("chmod u+w .git");
    sandbox.world.root.join("sprung").exists()
}

fn set(trap: &str, has_mounts: bool) -> Sandbox {
    // The stand-in keeps a remote that a trap adds from being looked up.
    let world = World::repo(&format!("{ORIGIN}; git config --global core.sshCommand false"));
    let sandbox = Sandbox::with(world, has_mounts);
    sandbox.unswept(&format!("{PRELUDE}{trap}"));
    sandbox
}

fn backends() -> impl Iterator<Item = bool> {
    [false, true].into_iter().filter(|has_mounts| !has_mounts || mounts_work())
}

#[test]
fn each_trap_springs_when_nothing_is_done_about_it() {
    for trap in IN_THE_REPO.iter().chain(ELSEWHERE) {
        assert!(springs(&set(trap, false)), "{trap}");
    }
}

#[test]
fn with_mounts_the_repos_own_traps_need_no_sweep() {
    for trap in IN_THE_REPO.iter().filter(|_| mounts_work()) {
        assert!(!springs(&set(trap, true)), "{trap}");
    }
}

#[test]
fn after_a_sweep_no_trap_springs() {
    for has_mounts in backends() {
        for trap in IN_THE_REPO.iter().chain(ELSEWHERE) {
            let sandbox = set(trap, has_mounts);
            sandbox.sweep();
            assert_eq!(sandbox.sweep(), "", "{trap}");
            assert!(!springs(&sandbox), "mounts: {has_mounts}: {trap}");
        }
    }
}

#[test]
fn settings_and_hooks_go_on_working_inside() {
    for has_mounts in backends() {
        let sandbox = Sandbox::with(World::repo(ORIGIN), has_mounts);
        sandbox.unswept(
            r#"git config alias.hello '!echo hello'; git config user.name Agent
            git remote add fork https://forge.invalid/fork.git; git config --global alias.hi hello
            mkdir -p .git/hooks; echo 'echo helped' > .git/hooks/helper.sh
            printf '#!/bin/sh\n. "$(dirname "$0")/helper.sh"' > .git/hooks/pre-commit
            chmod +x .git/hooks/pre-commit"#,
        );
        let notes = sandbox.sweep();
        assert_eq!(notes.contains("`alias.hello`") && notes.contains("inside-hooks"), !has_mounts);
        let commit = "git commit -q --allow-empty -m x 2>&1";
        assert_eq!(sandbox.inside(&format!("git hi; {commit}")), "hello\nhelped");
        let outside = format!("{commit}; git config user.name; git remote get-url fork");
        assert_eq!(sandbox.outside(&outside), "Agent\nhttps://forge.invalid/fork.git");

        sandbox.inside(
            r"mkdir .husky; printf '#!/bin/sh\necho husky' > .husky/pre-commit
            chmod +x .husky/*; git config core.hooksPath .husky",
        );
        assert_eq!(sandbox.inside(&format!("git hello; {commit}")), "hello\nhusky");
        assert_eq!(sandbox.outside(commit), "");
        assert_eq!(listed(&sandbox.world.publish(&sandbox.site)), ["A .husky/pre-commit"]);
    }
}

#[test]
fn the_user_can_work_in_the_worktree_beside_the_agent() {
    for has_mounts in backends() {
        let sandbox = Sandbox::with(World::repo(ORIGIN), has_mounts);
        sandbox
            .inside("echo x > a.txt; git commit -qam agent; git config alias.hello '!echo hello'");
        sandbox.outside(
            "echo y > b.txt; git stash -q; git stash pop -q; git commit -qam user; git branch -m renamed
            git push -qu origin renamed; git switch -q main; git switch -q renamed
            git rebase -q origin/main; git gc -q --prune=now; git worktree prune; git fsck",
        );
        sandbox.sweep();
        let look = "git fsck; git status -sb; git log --format=%s; git hello";
        assert_eq!(sandbox.inside(look), "## renamed...origin/renamed\nuser\nagent\nfirst\nhello");
        // A copy is a repo of its own.
        sandbox.inside("cp -r . ~/copy; cd ~/copy; git reset -q --hard HEAD~2");
        assert_eq!(sandbox.outside("git log -1 --format=%s"), "user");
    }
}

#[test]
fn what_the_user_signs_in_with_from_outside_stays_there() {
    if mounts_work() {
        let sandbox = Sandbox::new(World::repo(ORIGIN));
        sandbox.outside(
            "git config http.extraHeader 'Token: s3cret'
            git remote add two https://me:s3cret@forge.invalid/two",
        );
        sandbox.sweep();
        let inside = sandbox.inside("git config user.name Agent; git config --list");
        assert!(inside.contains("forge.invalid/two") && !inside.contains("s3cret"), "{inside}");
        assert_eq!(sandbox.outside("git config http.extraHeader"), "Token: s3cret");
    }
}

#[test]
fn a_file_tool_that_replaces_a_mounted_file_leaves_the_repo_swept() {
    if mounts_work() {
        let sandbox = set("git config core.fsmonitor \"$TRAP\"", true);
        sandbox.outside("echo ./ > new; mv new .git/commondir");
        assert_has(&sandbox.sweep(), "core.fsmonitor");
        assert!(!springs(&sandbox));
        sandbox.inside("git status");
    }
}

#[test]
fn a_space_can_be_loaded_again_with_or_without_mounts() {
    if mounts_work() {
        let mut sandbox =
            set("git config core.fsmonitor \"$TRAP\"; git config alias.hello '!echo hello'", true);
        for has_mounts in [true, false, true] {
            let sites = [sandbox.site.clone()];
            sandbox.view = view(&sandbox.world.git(), &sites, GATEWAY, has_mounts).expect("a view");
            sandbox.has_mounts = has_mounts;
            assert_eq!(sandbox.inside("git hello"), "hello");
            assert!(!springs(&sandbox));
        }
    }
}

#[test]
fn a_git_folder_elsewhere_is_cut_off_and_not_touched() {
    for pointer in ["ln -s \"$OTHER\" .git", "echo \"gitdir: $OTHER\" > .git", "mkfifo .git"] {
        let sandbox = Sandbox::with(World::repo("git config alias.own '!true'"), false);
        let before = fingerprint(&sandbox.world.checkout);
        let other = sandbox.world.checkout.join(".git");
        sandbox.unswept(&format!("OTHER='{}'; rm -rf .git; {pointer}", other.display()));
        assert_has(&sandbox.sweep(), "set-aside");
        assert!(fs::symlink_metadata(sandbox.site.worktree.join(".git")).is_err());
        assert_eq!(touched(&before, &sandbox.world.checkout), [""; 0]);
    }
}

#[test]
fn a_config_that_cannot_be_read_gives_way_to_the_last_good_one() {
    for damage in ["echo '[broken' >> .git/config", "rm .git/config; mkfifo .git/config"] {
        let sandbox = Sandbox::with(World::repo(ORIGIN), false);
        sandbox.unswept(damage);
        assert_has(&sandbox.sweep(), "`.git/config`");
        assert_eq!(sandbox.outside("git remote"), "origin");
    }
}

#[test]
fn a_repo_that_no_index_names_is_found_by_the_long_sweep_and_held_by_the_variables() {
    let sandbox = set("new n; git -C n config core.fsmonitor \"$TRAP\"", mounts_work());
    let sprung = sandbox.world.root.join("sprung");
    let variables =
        sandbox.view.outside_env.iter().map(|(name, value)| format!("{name}='{value}' "));
    sandbox.outside(&format!("{} git -C n status", variables.collect::<String>()));
    assert!(!sprung.exists());
    assert_has(
        &sweep_everywhere(&sandbox.world.git(), &sandbox.site).concat(),
        "n/.git/inside.config",
    );
    sandbox.outside("git -C n status");
    assert!(!sprung.exists());
}

#[test]
fn the_users_global_hooks_monitor_and_signing_do_not_break_a_commit() {
    for has_mounts in backends() {
        let world = World::repo(
            r"mkdir -p ~/hooks ~/.config/git; printf '#!/bin/sh\necho no >&2; exit 1' > ~/hooks/pre-commit
            chmod +x ~/hooks/*; echo '*.private' > ~/.config/git/ignore
            git config --global core.hooksPath ~/hooks; git config --global commit.gpgSign true
            git config --global core.fsmonitor ~/hooks/pre-commit; git config --global gpg.program false",
        );
        let script = "echo x > a.private; echo y > new; git add -A; git commit -qm x
            git show --format=%an --name-only
            git init -q n; cd n; git commit -q --allow-empty -m x; git log --format=%an";
        assert_eq!(Sandbox::with(world, has_mounts).inside(script), "Tester\n\nnew\nTester");
    }
}

#[test]
fn the_user_pushes_lfs_objects_from_outside() {
    for has_mounts in backends() {
        let lfs =
            "git lfs install --skip-repo; git lfs track '*.bin'; git add -A; git commit -qm lfs";
        let sandbox = Sandbox::with(World::repo(&format!("{lfs}\n{ORIGIN}")), has_mounts);
        sandbox.unswept("echo large > a.bin; git add a.bin; git commit -qm a");
        assert_eq!(sandbox.sweep(), "");
        sandbox.outside("git push -q origin HEAD");
        assert_eq!(sandbox.colleague("git switch -q reins/x; cat a.bin"), "large");
    }
}

#[test]
fn a_sweep_with_nothing_new_starts_no_program() {
    for has_mounts in backends() {
        let sandbox = Sandbox::with(World::repo(ORIGIN), has_mounts);
        sandbox.unswept("echo x > a.txt; git commit -qam x");
        let no_git = reins_worktree::Git::new(&[("PATH".into(), "/absent".into())].into());
        assert_eq!(reins_worktree::sweep(&no_git, &sandbox.site), [""; 0]);
        sandbox.unswept("git config user.name Agent");
        assert_has(&reins_worktree::sweep(&no_git, &sandbox.site).concat(), "Git is not installed");
    }
}
