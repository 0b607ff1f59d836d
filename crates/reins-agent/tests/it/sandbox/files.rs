//! What commands can see and change.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixListener;

use reins_policy::Place;
use reins_sandbox::{Backend, Bind};
use serde_json::json;

use crate::fixture::{Space, until};

#[tokio::test]
async fn a_script_changes_nothing_outside() {
    let space = Space::new();
    for folder in ["home", "checkout", "data/other-space", "elsewhere", "home/.cargo/bin"] {
        let file = space.put(&format!("../{folder}/file"), "kept");
        let before = file.metadata().unwrap();
        for attempt in [
            "echo x >$F",
            "echo x >$F.new",
            "rm $F",
            "mv $F taken",
            "chmod 777 $F",
            "touch $F",
            "ln $F linked && echo x >linked",
            "ln -sf $F pointer && echo x >pointer",
            "perl -e 'truncate $ARGV[0], 0 or die' $F",
        ] {
            space.fails(&format!("F='{}'; {attempt}", file.display())).await;
        }
        let after = file.metadata().unwrap();
        assert_eq!((after.ctime(), after.ctime_nsec()), (before.ctime(), before.ctime_nsec()));
        assert!(!file.with_extension("new").exists());
    }
    assert!(space.fails("echo x >~/.bashrc").await.contains("`unsandboxed`"));
    space.bash("for in in . $TMPDIR $XDG_CACHE_HOME ~/.cache; do (cd $in; echo x >a; chmod +x a; touch a; mkdir b; mv a b; rm -r b) || exit; done").await;
}

#[tokio::test]
async fn a_script_reads_nothing_private() {
    let space = Space::new();
    let private = [
        "home/.ssh/id_ed25519",
        "home/.cargo/credentials.toml",
        "home/notes",
        "checkout/file",
        "data/token",
        "data/other-space/file",
        "elsewhere/file",
    ];
    private.iter().for_each(|file| drop(space.put(&format!("../{file}"), "made-up-key")));
    for file in private {
        let text = space.fails(&format!("cat {}", space.base.join(file).display())).await;
        assert!(!text.contains("made-up-key") && text.contains("[The sandbox"), "{text}");
    }
    assert!(space.fails("cat ~/.ssh/id_ed25519").await.contains("`unsandboxed`"));
    let found = space.bash("grep -rs made-up-key .. ~; true").await;
    assert!(!found.contains("made-up-key"), "{found}");
}

#[tokio::test]
async fn a_shared_folder_does_not_show_what_is_hidden_within_it() {
    let space = Space::new();
    let [token, _] =
        ["data/token", "elsewhere/file"].map(|it| space.put(&format!("../{it}"), "text"));
    let shared = Bind { source: space.base.clone(), target: space.base.clone(), writable: true };
    space.confine(|confinement| confinement.binds.push(shared));
    space.bash("echo more >>../elsewhere/file").await;
    space.fails("cat ../data/token").await;
    space.fails("echo x >../data/token").await;
    assert_eq!(fs::read(token).unwrap(), b"text");
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn commands_have_no_rights_and_inherit_nothing() {
    let space = Space::new();
    let leaked = fs::File::open(space.put("../home/open", "")).unwrap();
    rustix::io::fcntl_setfd(&leaked, rustix::io::FdFlags::empty()).unwrap();
    let status = space.bash("grep -E 'Cap(Prm|Eff)|NoNewPrivs' /proc/self/status | cut -f2").await;
    assert_eq!(status, format!("{0}\n{0}\n1\n", "0".repeat(16)));
    let open = space.bash("readlink /proc/$$/fd/* | cut -d: -f1 | sort | tr '\\n' ' '").await;
    assert!(open.split(' ').all(|it| ["/dev/null", "pipe", "socket", ""].contains(&it)), "{open}");
    assert_eq!(open.matches("socket").count(), 1, "{open}");
    space.fails(&format!("cat /proc/{}/environ", std::process::id())).await;
    // What only root could read is closed. Each is opened, and nothing is read from it.
    let private = "find /etc -type f ! -perm -o=r 2>/dev/null; echo /etc/shadow";
    let opened =
        format!("({private}) | while read -r it; do (: <$it) 2>/dev/null && echo $it; done; true");
    assert_eq!(space.bash(&opened).await, "[No output]");
}

#[tokio::test]
async fn only_the_spaces_own_unix_sockets_can_be_reached() {
    let space = Space::new();
    let dial = |path: &str| {
        format!("perl -MIO::Socket::UNIX -e 'IO::Socket::UNIX->new(shift) or die $!' {path}")
    };
    let path = space.base.join("docker.sock");
    let engine = UnixListener::bind(&path).unwrap();
    engine.set_nonblocking(true).unwrap();
    space.fails(&dial(&path.display().to_string())).await;
    space.link("pointer", &path);
    space.fails(&dial("pointer")).await;
    assert!(engine.accept().is_err());

    let own = "perl -MIO::Socket::UNIX -e '$own = IO::Socket::UNIX->new(Local => shift, Listen => 1); sleep 300' own &";
    space.bash(own).await;
    until(|| space.root.join("own").exists()).await;
    space
        .bash(&format!(
            "for try in $(seq 500); do {} && exit; sleep 0.02; done; false",
            dial("own")
        ))
        .await;
}

#[tokio::test]
async fn toolchains_and_certificates_under_the_home_folder_work() {
    let space = Space::with(|config| {
        let home = config.env["HOME"].clone();
        config.env.insert("PIP_CONFIG_FILE".into(), "/dev/null".into());
        config.env.insert("SSL_CERT_FILE".into(), format!("{home}/company.crt"));
        config.env.entry("PATH".into()).and_modify(|path| *path += &format!(":{home}/kit/bin"));
    });
    space.script("../home/kit/bin/tool", "cat \"$(dirname \"$0\")/../lib/part\"");
    space.script("../home/kit/part/bin/inner", "cat ~/kit/part/data");
    space.put("../home/kit/part/data", "inner\n");
    space.link("../home/kit/bin/inner", "../part/bin/inner");
    space.script("../home/apps/linked", "echo linked");
    space.put("../home/kit/lib/part", "tool\n");
    space.put("../home/company.crt", "certificate\n");
    space.put("../home/dotfiles/npmrc", "fund=false\n");
    space.put("../home/.cargo/config.toml", "[net]\n");
    space.link("../home/.npmrc", "dotfiles/npmrc");
    space.link("../home/kit/bin/linked", "../../apps/linked");
    let printed = space
        .bash("tool; inner; linked; cat $SSL_CERT_FILE ~/.npmrc $CARGO_HOME/config.toml")
        .await;
    assert_eq!(printed, "tool\ninner\nlinked\ncertificate\nfund=false\n[net]\n");
    space.bash("mkdir $CARGO_HOME/registry").await;
    assert!(space.base.join("data/caches/cargo/registry").exists());
    space.fails("echo x >>$CARGO_HOME/config.toml").await;
}

#[tokio::test]
async fn git_commits_under_the_users_name_and_sees_none_of_their_credentials() {
    let space = Space::new();
    space.put("../home/identity", "[user]\nname = \"A \\\"B\\\" C\"\nemail = a@example.com\n");
    space.put("../home/ignored", "*.swp\n");
    space.put(
        "../home/.gitconfig",
        "[include]\npath = identity\n[commit]\ngpgsign = true\n[core]\nexcludesFile = ~/ignored\n\
         [url \"https://made-up@example.com/\"]\ninsteadOf = x:\n[credential]\nhelper = made-up\n",
    );
    let commit = "git init -q 2>&-; touch a b.swp; git add .; git commit -qm one; git log --format='%an %ae' --name-only";
    assert_eq!(space.bash(commit).await, "A \"B\" C a@example.com\n\na\n");
    assert!(!space.bash("git config --list; cat ~/.gitconfig").await.contains("made-up"));
}

#[tokio::test]
async fn in_the_read_only_view_nothing_in_a_worktree_changes() {
    let space = Space::new();
    let file = space.put("a.txt", "kept\n");
    let before = file.metadata().unwrap();
    space.bash("echo shared >$TMPDIR/note").await;
    space.agree(|terms| terms.place = Place::ReadOnly);
    for attempt in [
        "cat >a.txt <<EOF\nx\nEOF",
        "sed -i.old s/kept/x/ a.txt",
        "perl -e 'open F, \">b\" or die $!'",
        "rm a.txt",
        "chmod +x a.txt",
    ] {
        assert!(space.fails(attempt).await.contains("Plan mode"), "{attempt}");
    }
    space.read("a.txt").await;
    space.refused("write", json!({"path": "a.txt", "content": "x"}), "Plan mode").await;
    space.refused("write", json!({"path": "new/b", "content": "x"}), "Plan mode").await;
    assert_eq!(space.bash("cat a.txt >>$TMPDIR/note; cat $TMPDIR/note").await, "shared\nkept\n");
    assert_eq!(file.metadata().unwrap().ctime_nsec(), before.ctime_nsec());
    assert_eq!(fs::read_dir(&space.root).unwrap().count(), 1);
}

#[tokio::test]
async fn new_settings_hold_from_the_next_command_and_spare_the_jobs() {
    let space = Space::new();
    let folder = space.put("../extra/file", "shared\n").parent().unwrap().canonicalize().unwrap();
    space.bash("(until [ -e go ]; do sleep 0.02; done; touch survived) &").await;
    space.fails("cat ../extra/file").await;
    let bind = Bind { source: folder.clone(), target: folder, writable: false };
    space.confine(|confinement| confinement.binds.push(bind));
    assert_eq!(space.bash("cat ../extra/file; touch go").await, "shared\n");
    until(|| space.root.join("survived").exists()).await;
    space.fails("echo x >../extra/file").await;
    space.refused("write", json!({"path": "../extra/new", "content": "x"}), "read-only").await;
    space.confine(|confinement| confinement.binds[0].writable = true);
    space.bash("echo x >../extra/file").await;

    space.executor.confine(None);
    space.refused("bash", json!({"command": "touch bare"}), "there is none").await;
    assert!(!space.root.join("bare").exists());
}

#[tokio::test]
async fn what_a_bind_covers_stays_covered() {
    let space = Space::new();
    let real = space.put(".git/config", "real");
    let source = space.put("../data/view", "view").canonicalize().unwrap();
    space.confine(|it| it.binds.push(Bind { source, target: real.clone(), writable: true }));
    space.read(".git/config").await;
    space.refused("write", json!({"path": ".git/config", "content": "x"}), "only a command").await;
    if space.backend() == Backend::Bubblewrap {
        assert_eq!(space.bash("echo 1 >>.git/config; cat .git/config").await, "view1\n");
        space.fails("mv .git aside").await;
        // Replacing the file from outside, as git does, takes the mount away.
        fs::rename(space.put(".git/config.lock", "real"), &real).unwrap();
        assert_eq!(space.bash("echo 2 >>.git/config; cat .git/config").await, "view1\n2\n");
    }
    assert_eq!(fs::read(real).unwrap(), b"real");
}

#[tokio::test]
async fn a_worktree_that_was_made_anew_is_the_one_that_commands_get() {
    let space = Space::new();
    space.bash("true").await;
    fs::rename(&space.root, space.base.join("old")).unwrap();
    space.put("file", "new\n");
    assert_eq!(space.bash("cat file").await, "new\n");
}

#[tokio::test]
async fn a_working_folder_that_the_sandbox_hides_is_no_dead_end() {
    let space = Space::new();
    space.put("../elsewhere/file", "");
    space.agree(|terms| terms.place = Place::Outside);
    space.bash("cd ../elsewhere").await;
    space.bash("echo x >>file").await;
    space.agree(|terms| terms.place = Place::Inside);
    // Without mounts a command can start there, and so can leave by itself.
    let back = format!("touch made; cd '{}'", space.root.display());
    let text = space.run("bash", json!({"command": back})).await.text;
    assert!(text.contains("The working folder is now"), "{text}");
    assert_eq!(space.bash("pwd; ls").await.trim(), space.root.to_str().unwrap());
    assert!(!space.base.join("elsewhere/made").exists());
}

#[tokio::test]
async fn a_symlink_that_a_command_made_shows_the_next_sandbox_nothing_more() {
    let space = Space::with(|config| {
        let tools = format!(":{}/tools/bin", config.env["HOME"]);
        config.env.entry("PATH".into()).and_modify(|path| *path += &tools);
    });
    space.put("../home/.ssh/id_ed25519", "made-up-key");
    space.put("../home/tools/bin/tool", "");
    let tools = space.base.join("home/tools");
    space
        .confine(|it| it.binds.push(Bind { source: tools.clone(), target: tools, writable: true }));
    space.bash("ln -s ../.ssh ../home/tools/lib").await;
    space.agree(|terms| terms.place = Place::ReadOnly);
    space.fails("cat ../home/tools/lib/id_ed25519").await;
}
