use std::collections::BTreeMap;

use reins_worktree::{Git, check_ref, env_files, inspect};

use crate::world::World;

#[test]
fn a_subfolder_or_a_link_leads_to_the_checkout() {
    let world = World::repo("ln -s \"$PWD/src\" ../link; git worktree add -q ../linked");
    let found = inspect(&world.git(), &world.root.join("link")).unwrap();
    assert_eq!((&found.root, found.name.as_str()), (&world.checkout, "my répo: 1"));
    let linked = inspect(&world.git(), &world.root.join("linked/src")).unwrap();
    assert_eq!(linked.root, world.root.join("linked"));
    assert_eq!(linked.common_dir, world.checkout.join(".git"));
}

#[test]
fn each_kind_of_wrong_folder_has_its_own_problem() {
    let world = World::repo(
        "mkdir ../plain ../orphan; git init -q --bare ../bare; echo 'gitdir: gone' > ../orphan/.git",
    );
    for (path, cause) in [
        (world.root.join("missing"), "does not exist"),
        (world.root.join("plain"), "not in a git repo"),
        (world.root.join("bare"), "bare repo"),
        (world.root.join("orphan"), "cannot open"),
        (world.checkout.join(".git/refs"), "inside a `.git`"),
        (world.checkout.join("a.txt"), "not a folder"),
    ] {
        let problem = inspect(&world.git(), &path).unwrap_err();
        assert!(problem.message.contains(cause) && problem.hint.is_some(), "{problem:?}");
    }
}

/// An environment whose `git` is a script. It can start the real one as `$REAL`.
fn wrapped_git(world: &World, script: &str) -> Git {
    world.user(&format!(
        "mkdir -p ../bin; printf '#!/bin/sh\nREAL=%s\n%s\n' \"$(command -v git)\" '{script}' > ../bin/git
         chmod +x ../bin/git"
    ));
    let mut env = world.env.clone();
    env.insert("PATH".into(), format!("{}/bin:{}", world.root.display(), env["PATH"]));
    Git::new(&env)
}

#[test]
fn a_repo_of_another_user_is_explained() {
    let world = World::repo("");
    let git = wrapped_git(&world, "GIT_TEST_ASSUME_DIFFERENT_OWNER=1 exec $REAL \"$@\"");
    let problem = inspect(&git, &world.checkout).unwrap_err();
    assert!(problem.hint.unwrap().contains("safe.directory"));
}

#[test]
fn a_missing_or_old_git_is_explained() {
    let world = World::new("");
    assert!(world.user("git version").contains(&world.git().version().unwrap()));
    let missing = Git::new(&BTreeMap::from([("PATH".into(), world.root.display().to_string())]));
    assert!(missing.version().unwrap_err().message.contains("not installed"));
    let old = wrapped_git(&world, "echo git version 2.9.5");
    assert!(old.version().unwrap_err().message.contains("2.34 or later"));
    let apple = wrapped_git(&world, "echo \"git version 2.39.3 (Apple Git-146)\"");
    assert_eq!(apple.version().unwrap(), "2.39.3");
}

#[test]
fn the_variables_of_a_git_hook_do_not_redirect_git() {
    let world = World::repo("git init -q ../other");
    let mut env = world.env.clone();
    for (name, value) in [("GIT_DIR", "other/.git"), ("GIT_WORK_TREE", "other")] {
        env.insert(name.into(), world.root.join(value).display().to_string());
    }
    assert_eq!(inspect(&Git::new(&env), &world.checkout).unwrap().root, world.checkout);
}

#[test]
fn only_ignored_env_files_in_use_are_offered() {
    let world = World::repo(
        "touch .env .env.local .env.example .env.local.sample .env.test .envrc src/.env
         mkdir .env.d; git add -f .env.test",
    );
    assert_eq!(env_files(&world.git(), &world.checkout), [".env", ".env.local"]);
    world.user(": > .gitignore");
    assert_eq!(env_files(&world.git(), &world.checkout), [""; 0]);

    let git = wrapped_git(&world, "touch ~/spawned");
    assert_eq!(env_files(&git, &world.root), [""; 0]);
    assert!(!world.root.join("spawned").exists());
}

#[test]
fn a_ref_must_name_a_commit() {
    let world = World::repo("git tag -am note v1; git commit -qm second --allow-empty");
    for good in ["main", "v1", "HEAD~1", &world.user("git rev-parse --short HEAD")] {
        assert_eq!(check_ref(&world.git(), &world.checkout, good), Ok(()));
    }
    for bad in ["nope", "", "--all", "-h", "^main", "v1..main", "HEAD:a.txt", "HEAD^{tree}", "a\0b"]
    {
        let problem = check_ref(&world.git(), &world.checkout, bad).unwrap_err();
        assert!(problem.message.contains("is not a branch, tag or commit"), "{bad}: {problem}");
    }
}
