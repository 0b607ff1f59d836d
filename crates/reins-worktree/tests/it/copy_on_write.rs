//! What a worktree costs on disk, and what comes along when it costs nothing.

use std::path::Path;

use reins_protocol::CopyMethod;
use reins_worktree::{Site, copy_on_write_works, provision};

use crate::world::{REPO, World, fingerprint, listed, touched};

const MEBIBYTE: u64 = 1024 * 1024;

const BUILT: &str = "printf 'build/\nout/\ndist/\n.venv/\n' >> .gitignore; git commit -qam ignore
    mkdir -p node_modules/.bin node_modules/p src/node_modules/.bin target/debug build out dist/env .venv
    echo js > node_modules/p/cli.js; ln -s ../p/cli.js node_modules/.bin/p; touch target/debug/app
    echo \"NODE_PATH=$PWD/src/node_modules\" > src/node_modules/.bin/p; ln -s \"$PWD/src\" out/src
    touch build/CMakeCache.txt dist/env/pyvenv.cfg .venv/pyvenv.cfg";

fn method(world: &World, site: &Site) -> CopyMethod {
    provision(&world.git(), site, None, false, &|_| ()).expect("provisioning")
}

fn ignored_folders(world: &World, site: &Site) -> String {
    world.agent(site, "git ls-files --others --ignored --exclude-standard --directory")
}

#[test]
fn build_folders_come_only_where_the_file_system_clones() {
    let world = World::repo(BUILT);
    let site = world.site("x");
    let before = fingerprint(&world.checkout);
    let expected = match copy_on_write_works(&world.checkout, &site.worktree) {
        true => (CopyMethod::CopyOnWrite, "node_modules/\ntarget/"),
        false => (CopyMethod::Plain, ""),
    };
    assert_eq!((method(&world, &site), &*ignored_folders(&world, &site)), expected);
    assert_eq!(touched(&before, &world.checkout), [""; 0]);
}

/// A file system in an image file, mounted until this is dropped.
struct Mounted(World);

impl Mounted {
    fn new(make: &str) -> Self {
        let host = World::new(&format!(
            "truncate -s 1G ../image; PATH=$PATH:/usr/sbin:/sbin; {make} ../image"
        ));
        host.run(&host.root, "mount -o loop image my*");
        Self(host)
    }

    fn path(&self) -> &Path {
        &self.0.checkout
    }

    fn used(&self) -> u64 {
        self.0.user("sync -f .");
        let about = rustix::fs::statvfs(self.path()).expect("the file system's figures");
        (about.f_blocks - about.f_bfree) * about.f_frsize
    }

    /// Makes a space of a repo with 64 MiB of tracked files and 32 MiB of dependencies, and returns
    /// the disk that it took.
    fn measure(&self, expected: CopyMethod) -> (World, Site, u64) {
        let script = format!(
            "{REPO}; for n in $(seq 64); do head -c {MEBIBYTE} /dev/urandom > src/$n; done
             git -c core.compression=0 add -A; {BUILT}
             head -c {} /dev/urandom > node_modules/p/big",
            32 * MEBIBYTE
        );
        let world = World::within(self.path(), &script);
        let (site, before) = (world.site("x"), self.used());
        assert_eq!(method(&world, &site), expected);
        let cost = self.used().saturating_sub(before);
        println!("{expected:?}: {} KiB", cost / 1024);
        (world, site, cost)
    }
}

impl Drop for Mounted {
    fn drop(&mut self) {
        let unmounted =
            std::process::Command::new("umount").arg("--lazy").arg(self.path()).status();
        assert!(unmounted.is_ok_and(|status| status.success()) || std::thread::panicking());
    }
}

#[test]
#[ignore = "needs Linux, root and mkfs.xfs"]
fn a_worktree_on_xfs_takes_almost_no_disk_and_starts_warm() {
    let disk = Mounted::new("mkfs.xfs -q -m reflink=1");
    let (world, site, cost) = disk.measure(CopyMethod::CopyOnWrite);
    assert!(cost < 4 * MEBIBYTE, "{cost}");
    assert_eq!(ignored_folders(&world, &site), "node_modules/\ntarget/");
    world.same(&site, "cat src/[0-9]* node_modules/p/big node_modules/.bin/p | cksum; stat -c '%a %y' a.txt target/debug/app");
    world.same_status(&site);

    let original = world.user("cksum src/1");
    world.agent(&site, "printf changed | dd of=src/1 conv=notrunc; rm .gitignore");
    assert_eq!(world.user("cksum src/1"), original);
    assert_eq!(listed(&world.publish(&site)), ["D .gitignore", "M src/1"]);

    let before = disk.used();
    let clean = world.provision(world.site("clean"), Some("main"), false);
    assert!(disk.used().saturating_sub(before) < 4 * MEBIBYTE);
    assert_eq!(world.agent(&clean, "git status --porcelain; cat node_modules/.bin/p"), "js");

    // Neither a clone nor a hard link can cross to another file system.
    let far = world.site_in(&disk.0.root.join("far"), "far");
    assert!(!copy_on_write_works(&world.checkout, &far.worktree));
    assert_eq!(method(&world, &far), CopyMethod::Plain);
    world.same_status(&far);
}

#[test]
#[ignore = "needs Linux, root and mkfs.ext4"]
fn unlike_xfs_ext4_pays_for_the_files_but_not_the_history() {
    let disk = Mounted::new("mkfs.ext4 -q");
    let (world, site, cost) = disk.measure(CopyMethod::Plain);
    assert!((64 * MEBIBYTE..68 * MEBIBYTE).contains(&cost), "{cost}");
    assert_eq!(ignored_folders(&world, &site), "");
}
