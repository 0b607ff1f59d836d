//! A layout as bubblewrap's arguments.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};

use super::layout::{Access, Entry, Layout};

/// `--die-with-parent` is missing because it follows the thread that started the sandbox. The
/// keeper is the first process instead, and takes all others with it when the server is gone.
const ISOLATION: &[&str] = &[
    "--unshare-user-try",
    "--unshare-pid",
    "--unshare-net",
    "--unshare-ipc",
    "--unshare-cgroup-try",
    "--as-pid-1",
    "--new-session",
    "--cap-drop",
    "ALL",
    "--proc",
    "/proc",
    "--dev",
    "/dev",
    "--chdir",
    "/",
];

/// Parts what keeps its real name under `/tmp` from the space's temp folder, which is mounted
/// there. Otherwise the way to a worktree would lead through folders that commands can replace.
pub(super) fn fence_tmp(layout: &mut Layout, temp: &Path) {
    let top = |path: &PathBuf| {
        Some(Path::new("/tmp").join(path.strip_prefix("/tmp").ok()?.components().next()?))
    };
    let tops: Vec<PathBuf> = layout.entries.keys().filter_map(top).collect();
    for top in tops {
        let mount_point = temp.join(top.file_name().unwrap_or_default());
        if fs::symlink_metadata(&mount_point).is_ok_and(|metadata| !metadata.is_dir()) {
            // If it stays, bubblewrap fails and says why.
            let _ = fs::remove_file(mount_point);
        }
        let fence = Entry { source: top.clone(), access: Access::Hidden };
        layout.entries.entry(top).or_insert(fence);
    }
}

pub(super) fn arguments(layout: &Layout) -> Vec<OsString> {
    let mut arguments: Vec<OsString> = ISOLATION.iter().map(Into::into).collect();
    let mut add = |option: &str, paths: &[&Path]| {
        arguments.push(option.into());
        arguments.extend(paths.iter().map(OsStr::new).map(Into::into));
    };
    let mut empty = vec![Path::new("/")];
    for (target, Entry { source, access }) in &layout.entries {
        let is_in_view = target.parent().is_some_and(|up| layout.access(up) != Access::Hidden);
        match access {
            Access::Write => add("--bind", &[source, target]),
            Access::Read => add("--ro-bind", &[source, target]),
            Access::Hidden if is_in_view && source.is_dir() => {
                add("--tmpfs", &[target]);
                empty.push(target);
            }
            // A device on such a mount cannot be opened at all.
            Access::Hidden if is_in_view && source.exists() => {
                add("--ro-bind", &[Path::new("/dev/null"), target]);
            }
            Access::Hidden if layout.home.as_ref() == Some(target) => add("--dir", &[target]),
            Access::Hidden => {}
        }
    }
    for (name, real) in layout.needed_links() {
        add("--symlink", &[real, name]);
    }
    // A write that vanished with the sandbox would pass for one that worked.
    for folder in empty {
        add("--remount-ro", &[folder]);
    }
    arguments
}
