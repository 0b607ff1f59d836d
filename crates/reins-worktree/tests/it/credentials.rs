//! The gateway signs in as the user does, and the agent never learns how.

use std::convert::Infallible;
use std::path::PathBuf;
use std::process::Stdio;

use http_body_util::{BodyExt, Full};
use hyper::body::{Bytes, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use tokio::io::AsyncWriteExt;
use tokio::net::TcpListener;

use crate::sandbox::{ORIGIN, Sandbox, assert_has, runtime};
use crate::world::World;

const PASSWORD: &str = "s3cret-word";
/// `me:s3cret-word`.
const BASIC: &str = "Basic bWU6czNjcmV0LXdvcmQ=";
const HELPER: &str = "'!f() { echo username=me; echo password=s3cret-word; }; f'";

/// Serves the repos in `root` by `git http-backend`. Only a path with `public` needs no password.
async fn backend(root: PathBuf, request: Request<Incoming>) -> Response<Full<Bytes>> {
    let (head, body) = request.into_parts();
    let body = body.collect().await.expect("a body").to_bytes();
    let header = |name| head.headers.get(name).and_then(|it| it.to_str().ok()).unwrap_or_default();
    let is_public = head.uri.path().contains("public");
    let signed = head.headers.get_all("authorization").iter().collect::<Vec<_>>();
    if if is_public { !signed.is_empty() } else { signed != [BASIC] } {
        let refusal =
            Response::builder().status(401).header("www-authenticate", "Basic realm=\"x\"");
        return refusal.body(Full::default()).expect("a response");
    }
    let mut git = tokio::process::Command::new("git");
    git.arg("http-backend").env_clear().env("PATH", std::env::var("PATH").expect("a PATH"));
    git.env("GIT_PROJECT_ROOT", root).stdin(Stdio::piped()).stdout(Stdio::piped()).envs([
        ("GIT_HTTP_EXPORT_ALL", "1"),
        ("REMOTE_USER", "me"),
        ("REQUEST_METHOD", head.method.as_str()),
        ("PATH_INFO", head.uri.path()),
        ("QUERY_STRING", head.uri.query().unwrap_or_default()),
        ("CONTENT_TYPE", header("content-type")),
        ("HTTP_CONTENT_ENCODING", header("content-encoding")),
        ("GIT_PROTOCOL", header("git-protocol")),
    ]);
    let mut git = git.spawn().expect("git");
    git.stdin.take().expect("a pipe").write_all(&body).await.expect("a request");
    let output = git.wait_with_output().await.expect("an answer").stdout;
    let end = output.windows(4).position(|it| it == b"\r\n\r\n").expect("headers");
    let mut response = Response::builder();
    for line in str::from_utf8(&output[..end]).expect("text").lines() {
        response = match line.split_once(": ").expect("a header") {
            ("Status", status) => response.status(&status[..3]),
            (name, value) => response.header(name, value),
        };
    }
    response.body(output[end + 4..].to_vec().into()).expect("a response")
}

/// `$HOST` in the script is the server's address, and `origin` starts as its `remote.git`.
fn over_http(script: &str) -> Sandbox {
    let mut world = World::repo(ORIGIN);
    let listener = runtime().block_on(TcpListener::bind("127.0.0.1:0")).expect("a port");
    world.env.insert("HOST".into(), listener.local_addr().expect("an address").to_string());
    let root = world.root.clone();
    runtime().spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            let root = root.clone();
            let service = service_fn(move |request| {
                let response = backend(root.clone(), request);
                async { Ok::<_, Infallible>(response.await) }
            });
            tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
        }
    });
    world.user(&format!("git remote set-url origin http://$HOST/remote.git\n{script}"));
    Sandbox::new(world)
}

fn assert_works_in_secret(sandbox: &Sandbox) {
    sandbox.colleague("echo theirs > b.txt; git commit -qam theirs; git push -q");
    let said = sandbox.inside(
        "git pull -v origin main; git commit --allow-empty -m own; git push -v origin HEAD
        git config --list; git remote -v; env; cat .git/config",
    );
    assert_eq!(sandbox.remote("log --format=%s reins/x"), "own\ntheirs\nfirst");
    let folders = sandbox.view.binds.iter().map(|bind| format!("'{}'", bind.source.display()));
    let folders = folders.collect::<Vec<_>>().join(" ");
    let files = sandbox.outside(&format!("grep -ras -e s3cret -e bWU6 . {folders} || true"));
    let seen = format!("{said} {files} {:?} {:?}", sandbox.judged(), sandbox.view);
    assert!(!seen.contains(PASSWORD) && !seen.contains(&BASIC[6..]), "{seen}");
}

#[test]
fn every_way_of_signing_in_over_http_works() {
    for script in [
        &format!("git config --global credential.helper {HELPER}"),
        &format!("git config credential.helper {HELPER}"),
        "echo http://me:s3cret-word@$HOST > .git/saved
            git config credential.helper 'store --file=.git/saved'",
        "git remote set-url origin http://me:s3cret-word@$HOST/remote.git",
        &format!("git config --global http.extraHeader 'Authorization: {BASIC}'"),
        &format!(
            "git config --file ~/work http.http://$HOST/.extraHeader 'Authorization: {BASIC}'
            git config --global \"includeIf.gitdir:$PWD/.path\" ~/work"
        ),
        "git config --global url.http://me:s3cret-word@$HOST/.insteadOf http://$HOST/",
        "git remote set-url origin work:remote
            git config url.http://me:s3cret-word@$HOST/remote.git.insteadOf work:remote",
    ] {
        eprintln!("{script}");
        assert_works_in_secret(&over_http(script));
    }
}

#[test]
fn a_failure_to_sign_in_is_told_without_a_prompt_or_a_secret() {
    for script in [
        "",
        "git remote set-url origin http://s3cret-word@$HOST/remote.git",
        "git remote set-url origin http://you:s3cret-word@$HOST/remote.git",
        "git config credential.helper '!absent-program password=s3cret-word'",
    ] {
        let sandbox = over_http(script);
        for command in ["git fetch", "git push origin HEAD"] {
            let said = sandbox.refused(command);
            assert_has(&said, "cannot prompt");
            assert!(!said.contains(PASSWORD), "{said}");
        }
    }
}

#[test]
fn a_remote_that_the_agent_adds_or_repoints_is_a_stranger() {
    let sandbox = over_http(&format!(
        "git config --global credential.helper {HELPER}
        for name in other remote.git-private remote.git-public; do git clone -q --bare . ~/$name; done"
    ));
    for name in ["other", "remote.git-private", "remote.git/../other"] {
        sandbox.inside(&format!("git remote set-url origin http://$HOST/{name}"));
        sandbox.refused("git fetch");
        sandbox.refused("git push origin HEAD");
    }
    assert_has(&sandbox.inside("git ls-remote http://$HOST/remote.git-public"), "refs/heads/main");
    assert_eq!(sandbox.judged(), []);
}

#[test]
fn ssh_is_run_as_the_user_has_set_it_up() {
    // Like many servers, it passes on no variable, and so speaks the first version of the protocol.
    const SSH: &str = r#"printf '%s\n' '#!/bin/sh' '[ "$1" = --key=s3cret-word ] || exit 9' \
            'for last; do :; done; unset GIT_PROTOCOL; cd; eval "git ${last#git-}"' > ~/ssh
        chmod +x ~/ssh; git remote set-url origin git@forge.invalid:remote.git"#;
    let mut world = World::repo(&format!("{ORIGIN}\n{SSH}"));
    world.env.insert("GIT_SSH_COMMAND".into(), "~/ssh --key=s3cret-word".into());
    assert_works_in_secret(&Sandbox::new(world));

    let local = "git config core.sshCommand '../ssh --key=s3cret-word'
        git remote set-url origin https://forge.invalid/remote.git
        git config --global url.git@forge.invalid:.insteadOf https://forge.invalid/";
    let sandbox = Sandbox::new(World::repo(&format!("{ORIGIN}\n{SSH}\n{local}")));
    assert_works_in_secret(&sandbox);
    sandbox.inside("git push origin HEAD:two");
    assert_eq!(sandbox.judged()[0].0, "git@forge.invalid:remote.git");
}

#[test]
fn a_push_goes_where_the_users_would() {
    for script in [
        "git remote set-url --push origin ~/fork.git",
        "git config url.$HOME/fork.git.pushInsteadOf $HOME/remote.git",
    ] {
        let script = format!("{ORIGIN}; git init -q --bare ~/fork.git; {script}");
        let sandbox = Sandbox::new(World::repo(&script));
        assert_has(&sandbox.inside("git push -q origin HEAD; git ls-remote origin"), "heads/main");
        assert!(sandbox.judged()[0].0.ends_with("/fork.git"));
        assert_has(&sandbox.world.user("git ls-remote ~/fork.git"), "reins/x");
    }
}
