//! Fetches from inside the sandbox, for repos of each shape.

use std::io::{Read, Write};
use std::net::TcpStream;

use crate::sandbox::{ORIGIN, Sandbox, assert_has};
use crate::world::{REPO, World, fingerprint, touched};

const THEIRS: &str = "echo theirs >> b.txt; git commit -qam theirs; git push -q";

/// A checkout cloned with `options` from a remote with four commits.
fn clone(options: &str) -> Sandbox {
    Sandbox::new(World::new(&format!(
        "(mkdir ~/seed; cd ~/seed; {REPO}
        for n in 2 3 4; do echo $n > a.txt; git commit -qam $n; done\n{ORIGIN})
        git --git-dir ~/remote.git config uploadpack.allowFilter true
        git clone -q {options} file://$HOME/remote.git ."
    )))
}

#[test]
fn fetch_pull_prune_and_list() {
    let sandbox = clone("");
    let before = fingerprint(&sandbox.world.checkout);
    sandbox.colleague(&format!(
        "{THEIRS}; git tag -am v1 v1; git push -q origin v1 main:gone main:refs/pull/1/head"
    ));
    let list = "ls-remote --symref";
    assert_eq!(
        sandbox.inside(&format!("git {list} origin")),
        sandbox.world.user(&format!("git {list} origin"))
    );
    // Enough commits of its own that the client's request is compressed.
    sandbox.inside("for n in $(seq 60); do git commit -q --allow-empty -m $n; done");
    assert_eq!(sandbox.inside("git pull -q --no-rebase origin main; tail -1 b.txt"), "theirs");
    sandbox.inside("git fetch origin pull/1/head:review; git fetch; git rev-parse v1 origin/gone");
    sandbox.remote("branch -D gone");
    assert_has(&sandbox.inside("git fetch --prune"), "[deleted]");
    assert_has(&sandbox.refused("git fetch origin absent"), "couldn't find remote ref");
    assert_eq!(touched(&before, &sandbox.world.checkout), [""; 0]);
}

#[test]
fn a_shallow_repo_fetches_pushes_and_deepens() {
    let sandbox = clone("--depth 1");
    let count = "git rev-list --count origin/main";
    sandbox.colleague(THEIRS);
    assert_eq!(sandbox.inside(&format!("git fetch -q; {count}")), "2");
    sandbox.inside(
        "git merge -q origin/main; git commit -q --allow-empty -m own; git push origin HEAD",
    );
    assert_eq!(sandbox.remote("rev-list --count reins/x"), "6");
    assert_eq!(sandbox.inside(&format!("git fetch -q --depth 3; {count}")), "3");
    assert_eq!(sandbox.inside(&format!("git fetch -q --deepen 1; {count}")), "4");
    assert_eq!(sandbox.inside(&format!("git fetch -q --unshallow; git fsck; {count}")), "5");
}

#[test]
fn a_clone_is_whole_though_the_checkout_is_shallow() {
    let script =
        "git clone -q $(git config remote.origin.url) copy; git -C copy rev-list --count HEAD";
    assert_eq!(clone("--depth 1").inside(script), "4");
}

#[test]
fn a_partial_clone_gets_what_it_left_out() {
    let sandbox = clone("--filter=blob:none");
    assert_eq!(sandbox.inside("git show HEAD~2:a.txt 2>/dev/null"), "2");
    sandbox.colleague(THEIRS);
    assert_has(&sandbox.inside("git pull -q origin main; tail -1 b.txt"), "theirs");
    sandbox.inside("echo own > a.txt; git commit -qam own; git push origin HEAD");
    assert_eq!(sandbox.remote("show reins/x:a.txt"), "own");
}

#[test]
fn a_sha256_repo_fetches_and_pushes() {
    let world = World::new(&format!("export GIT_DEFAULT_HASH=sha256\n{REPO}\n{ORIGIN}"));
    let sandbox = Sandbox::new(world);
    sandbox.colleague(THEIRS);
    sandbox.inside(
        "git pull -q origin main; git commit -q --allow-empty -m own; git push origin HEAD",
    );
    assert_eq!(sandbox.remote("log --format=%s reins/x"), "own\ntheirs\nfirst");
}

#[test]
fn submodules_update_and_push_whether_or_not_the_user_has_them() {
    let sandbox = Sandbox::new(World::new(&format!(
        "for name in had lacked; do (mkdir ~/$name; cd ~/$name; {REPO}; echo $name > name; git add name
            git commit -qm name; git clone -q --bare . ~/$name.git); done
        (mkdir ~/seed; cd ~/seed; {REPO}\n{ORIGIN}
            for name in had lacked; do git submodule -q add ../$name.git; done
            git commit -qm modules; git push -q)
        git clone -q ~/remote.git .; git submodule -q update --init had
        cd ~/had; echo newer > name; git commit -qam newer; git push -q ~/had.git main"
    )));
    assert_eq!(sandbox.inside("git submodule -q update; ls lacked"), "");
    assert_eq!(sandbox.inside("git submodule -q update --init; cat lacked/name"), "lacked");
    assert_eq!(
        sandbox.inside("git submodule -q update --remote 2>/dev/null; cat had/name"),
        "newer"
    );
    for name in ["had", "lacked"] {
        sandbox.inside(&format!(
            "cd {name}; git commit -q --allow-empty -m own; git push origin HEAD:refs/heads/own"
        ));
        assert!(sandbox.judged()[0].0.ends_with(&format!("/{name}.git")));
        assert_eq!(
            sandbox.world.user(&format!("git -C ~/{name}.git log -1 --format=%s own")),
            "own"
        );
    }
    assert_eq!(
        sandbox.outside("git -C lacked status --short; git status --short"),
        " M had\n M lacked"
    );
}

#[test]
fn bad_requests_are_refused() {
    let sandbox = clone("");
    assert_has(&sandbox.refused("git -c protocol.version=0 fetch"), "version 2");
    let url = sandbox.inside("git remote get-url origin");
    let update = format!("{} {} refs/heads/new\0report-status", "0".repeat(40), "1".repeat(40));
    let no_pack = format!("{:04x}{update}0000junk", update.len() + 4);
    for (target, body, expected) in [
        ("http://git.reins.invalid/".to_owned(), "", "not a remote"),
        (format!("{url}/../../config"), "", "not a remote"),
        (format!("{url}/git-receive-pack"), "zzzz", "not in git's protocol"),
        (format!("{url}/git-receive-pack"), "ffff", "not in git's protocol"),
        (format!("{url}/git-receive-pack"), &no_pack, "ng refs/heads/new"),
        (
            format!("{url}/git-upload-pack"),
            "0012command=fetch\n00010010want --all\n0000",
            "protocol",
        ),
    ] {
        let mut stream = TcpStream::connect(("127.0.0.1", sandbox.port)).expect("the proxy");
        let head = format!("Host: x\r\nConnection: close\r\nContent-Length: {}", body.len());
        write!(stream, "POST {target} HTTP/1.1\r\n{head}\r\n\r\n{body}").expect("a request");
        let mut answer = String::new();
        stream.read_to_string(&mut answer).expect("an answer");
        assert_has(&answer, expected);
    }
    assert_eq!(sandbox.judged(), []);
}
