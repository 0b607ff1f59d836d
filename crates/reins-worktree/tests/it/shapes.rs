//! Every shape of repo gives a worktree that can be worked in and published.

use reins_worktree::Site;

use crate::provision::DIRT;
use crate::world::{REPO, World, listed};

/// Leaves a repo with two commits in `../origin`, and the checkout folder empty.
const ORIGIN: &str =
    "mkdir -p docs/a; echo d | tee docs/d.md docs/a/b docs/a.md; git add -A; git commit -qm second
    git config uploadpack.allowFilter true; mkdir ../origin; mv .git .gitignore * ../origin";

fn cloned(options: &str, script: &str) -> World {
    World::repo(&format!("{ORIGIN}; git clone -q {options} .; {script}"))
}

fn works(world: &World, site: &Site) {
    world.same_status(site);
    assert_eq!(listed(&world.publish(site)), [""; 0]);
    world.agent(
        site,
        "echo 1 > done.txt; git add done.txt; git commit -qm done done.txt; echo 2 > wip.txt",
    );
    let changes = world.publish(site);
    assert_eq!(listed(&changes), ["A done.txt", "A wip.txt"]);
    assert_eq!(world.diff(&changes.base.expect("a base"), "reins/x"), ["A done.txt", "A wip.txt"]);
    assert_eq!(world.user("git rev-parse reins/x~"), world.agent(site, "git rev-parse HEAD"));
    world.user("git fsck");
}

fn check(world: &World) {
    works(world, &world.space());
}

#[test]
fn no_commit() {
    check(&World::new("git init -q"));
    let world = World::new("git init -q; echo 1 > staged; git add staged; echo 2 > untracked");
    let site = world.space();
    world.agent(&site, "echo 3 > new");
    world.publish(&site);
    assert_eq!(
        world.user("git ls-tree --name-only reins/x; git rev-list --count reins/x"),
        "new\n1"
    );
}

#[test]
fn trunk_with_no_remote() {
    check(&World::repo(&format!("git branch -m trunk; {DIRT}")));
}

#[test]
fn detached_head() {
    check(&World::repo("git checkout -q --detach; git commit -qm loose --allow-empty"));
}

#[test]
fn sha256() {
    check(&World::new(&format!("{}; {DIRT}", REPO.replace("init", "init --object-format=sha256"))));
}

#[test]
fn reftable_where_git_has_it() {
    check(&World::new(&format!("export GIT_DEFAULT_REF_FORMAT=reftable; {REPO}; {DIRT}")));
}

#[test]
fn shallow() {
    let world = cloned("--depth 1 file://$HOME/origin", DIRT);
    check(&world);
    assert_eq!(world.agent(&world.site("x"), "git rev-list --count HEAD"), "2");
}

#[test]
fn borrowed_objects_outlive_their_lender() {
    let world = cloned("--shared ../origin", DIRT);
    let site = world.space();
    works(&world, &site);
    world.user("rm -rf ../origin");
    world.agent(&site, "git fsck; git log -p");
}

#[test]
fn a_checkout_that_is_a_git_worktree() {
    let world = World::repo(&format!(
        "{ORIGIN}; git -C ../origin worktree add -q -b side \"$PWD\"; {DIRT}"
    ));
    check(&world);
}

#[test]
fn index_version_4() {
    check(&World::repo(&format!(
        "touch src/$(printf %0200d 1) src/z; git add -A; {DIRT}; git update-index --index-version 4"
    )));
}

#[test]
fn split_index() {
    check(&World::repo(&format!(
        "git config --global core.splitIndex true; git update-index --split-index; {DIRT}"
    )));
}

#[test]
fn files_that_git_was_told_to_overlook() {
    let world = World::repo(
        "git update-index --assume-unchanged a.txt; git update-index --skip-worktree b.txt
         echo local | tee -a a.txt b.txt",
    );
    let site = world.space();
    world.same(&site, "cat a.txt b.txt");
    works(&world, &site);
    world.agent(&site, "echo agent >> a.txt");
    assert!(listed(&world.publish(&site)).contains(&"M a.txt".into()));
}

#[test]
fn sparse_checkouts_and_partial_clones() {
    for (clone, sparse) in
        [("", ""), ("", "--sparse-index"), ("--filter=blob:none", "--sparse-index")]
    {
        let world = cloned(
            &format!("--sparse {clone} file://$HOME/origin"),
            &format!("git sparse-checkout set --cone {sparse} src; {DIRT}"),
        );
        let site = world.space();
        world.agent(&site, "test ! -e docs");
        works(&world, &site);
        // Widening the cone adds nothing, and narrowing it deletes nothing.
        world.agent(&site, "git sparse-checkout set docs; test -e docs/d.md; test ! -e src");
        assert_eq!(listed(&world.publish(&site)), ["A done.txt", "A wip.txt"]);

        let clean = world.provision(world.site("clean"), Some("HEAD"), false);
        assert_eq!(world.agent(&clean, "git status --porcelain; ls"), "a.txt\nb.txt\nsrc");
        assert_eq!(world.publish(&clean).file_count, 0);
    }
}

#[test]
fn from_fetches_what_a_partial_clone_lacks() {
    let world = World::repo(&format!(
        "git tag old; echo newer > a.txt; {ORIGIN}; git clone -q --filter=blob:none file://$HOME/origin ."
    ));
    let site = world.provision(world.site("x"), Some("old"), false);
    assert_eq!(world.agent(&site, "cat a.txt; echo more >> a.txt"), "one");
    let changes = world.publish(&site);
    assert_eq!((listed(&changes), changes.added), (vec!["M a.txt".to_owned()], 1));
}

#[test]
fn a_merge_in_progress_can_be_finished() {
    let world = World::repo(
        "git checkout -qb side; echo side > a.txt; git commit -qam side; git checkout -q main
         echo main > a.txt; git commit -qam main; ! git merge side",
    );
    let site = world.space();
    assert!(world.same_status(&site).starts_with("u UU"));
    assert_eq!(world.publish(&site).file_count, 0);
    world.agent(&site, "echo both > a.txt; git commit -qa --no-edit");
    assert_eq!(listed(&world.publish(&site)), ["M a.txt"]);
    assert_eq!(world.user("git rev-parse reins/x^2"), world.user("git rev-parse side"));
}

#[test]
fn line_endings_are_converted_as_in_the_checkout() {
    let world = World::repo(
        "printf '1\\r\\n' > kept.bat; git add -A; git commit -qm crlf; git config core.autocrlf true
         rm a.txt; git checkout -q a.txt; printf '2\\r\\n' >> kept.bat",
    );
    let site = world.space();
    world.same_status(&site);
    world.agent(&site, "printf '3\\r\\n' | tee -a a.txt kept.bat");
    assert_eq!(world.publish(&site).added, 2);
    assert_eq!(
        world.user("git show reins/x:a.txt reins/x:kept.bat; echo ."),
        "one\n3\n1\r\n2\r\n3\r\n."
    );
}

#[test]
fn lfs() {
    let world = World::repo(
        "git lfs install --skip-repo; git lfs track '*.bin'; echo old > big.bin; echo same > same.bin
         git add -A; git commit -qm old; git tag old; echo new > big.bin; git commit -qam new
         echo dirty > dirty.bin",
    );
    let old = world.provision(world.site("old"), Some("old"), false);
    assert_eq!(world.agent(&old, "git status --porcelain; cat big.bin"), "old");
    assert_eq!(world.agent(&old, "find . -type f -links +1"), "");
    let site = world.space();
    world.same(&site, "cat big.bin");
    works(&world, &site);
    world.agent(
        &site,
        "echo 1 > one.bin; git add one.bin; git commit -qm one; seq 99999 > big.bin; touch same.bin",
    );
    assert_eq!(
        listed(&world.publish(&site)),
        ["M big.bin", "A done.txt", "A one.bin", "A wip.txt"]
    );
    assert!(world.user("git show reins/x:big.bin").starts_with("version https://git-lfs"));
    assert_eq!(world.user("find .git/lfs/objects -type f -links +1"), "");
    assert_eq!(world.user("git checkout -q reins/x; cat one.bin; tail -1 big.bin"), "1\n99999");
}
