//! What the classifier is told about a repo.

use reins_worktree::{can_restore, current_branch, has_tag};

use crate::sandbox::ORIGIN;
use crate::world::{World, fingerprint, touched};

#[test]
fn the_branch_that_a_bare_push_moves_is_the_one_that_git_picks() {
    for script in [
        "",
        "git push -qu origin topic; git commit -q --allow-empty -m y",
        "git config push.autoSetupRemote true",
        "git config push.default current; git branch -qu origin/main",
        "git config push.default upstream; git branch -qu origin/main",
        "git branch -qu origin/main",
        "git config remote.origin.push +HEAD:refs/heads/main",
        "git branch -qu origin/main; git remote add fork ~/remote.git; git config remote.pushDefault fork",
    ] {
        let start = "git switch -qc topic; git commit -q --allow-empty -m x";
        let world = World::repo(&format!("{ORIGIN}; {start}\n{script}"));
        let moved =
            world.user("git push -n --porcelain | sed -n 's|.*:refs/heads/\\([a-z]*\\).*|\\1|p'");
        let expected = ("topic".to_owned(), Some(moved).filter(|it| !it.is_empty()));
        assert_eq!(
            current_branch(&world.git(), &world.checkout.join("src")),
            Some(expected),
            "{script}"
        );
    }
}

#[test]
fn tags_and_what_cannot_be_known() {
    let world = World::repo("git tag v1; git pack-refs --all; git switch -q --detach");
    let (git, folder) = (world.git(), &world.checkout);
    assert_eq!(current_branch(&git, folder), None);
    let answers = ["v1", "main", "--all", "../heads/main"].map(|name| has_tag(&git, folder, name));
    assert_eq!(answers, [Some(true), Some(false), Some(false), Some(false)]);
    assert_eq!(has_tag(&git, &world.root, "v1"), None);
    world.user("git switch -q main; mkfifo pipe; git config include.path ../pipe");
    assert_eq!((current_branch(&git, folder), has_tag(&git, folder, "v1")), (None, None));
}

#[test]
fn only_what_git_or_a_build_brings_back_can_be_restored() {
    let world = World::repo(
        r#"mkdir -p clean/node_modules/x 'app/[id]' mixed target gone bin; printf '*.db\nown' >> .git/info/exclude
        for file in clean/a 'app/[id]/a' mixed/a gone/a gone/b hidden bin/a; do echo x > "$file"; done
        git add -A; git commit -qm more; git update-index --assume-unchanged hidden; rm gone/a
        for file in clean/node_modules/x/a 'app/[id]/new' mixed/dev.db target/a target/.env .env \
            bin/own run.log b.txt hidden src/.draft ~/loose; do echo changed > "$file"; done
        echo x > staged; git add staged; git init -q nested; ln -s mixed link; git add link
        git commit -qm link link
        echo '* filter=x' > .git/info/attributes; git config filter.x.clean 'touch ran; cat'
        git config filter.x.required true; git config core.fsmonitor 'touch ran'; touch a.txt"#,
    );
    let before = fingerprint(&world.checkout);
    let safe = "a.txt clean clean/ clean/* clean/node_modules/x target target/a absent *.none *.log \
                gone app/[id]/a src/* src/*.rs a.* link ../absent";
    let unsafe_to_delete = "b.txt *.txt .env .env* mixed mixed/*.db staged hidden bin src src/.* src/.d* \
                            app/[id] app/[id]/* app/** nested .git .git/config . link/ target/.env ../loose ..";
    for (list, expected) in [(safe, true), (unsafe_to_delete, false)] {
        for path in list.split_whitespace() {
            assert_eq!(
                can_restore(&world.git(), &world.checkout.join(path)),
                Some(expected),
                "{path}"
            );
        }
    }
    assert_eq!(can_restore(&world.git(), &world.checkout.join("{a,b}.txt")), None);
    assert_eq!(touched(&before, &world.checkout), [""; 0]);
}
