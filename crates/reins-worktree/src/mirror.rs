//! Keeps a repo's objects where nothing prunes them.
//!
//! It takes object files, not what refs reach: that also covers staged blobs and shallow or partial
//! histories, and costs a link for each file rather than a walk of the history. Git never rewrites
//! an object file, so sharing one is safe.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use reins_protocol::Problem;

use crate::files::{self, Context, if_present, path_of};
use crate::lfs;
use crate::source::Source;

/// The files of a pack. Git finds a pack by its `.idx`, so that comes last.
const PACK_PARTS: &[&str] = &["pack", "promisor", "rev", "idx"];

/// Adds what the mirror lacks. Call it after reading the refs and the index, so that all they name
/// is there to take.
pub(crate) fn update(mirror: &Path, source: &Source, clone: bool) -> Result<(), Problem> {
    let _lock = files::lock(mirror)?;
    let objects = mirror.join("objects");
    files::create_folder(&objects.join("pack"))?;
    let taker = Taker { objects, partial: mirror.join("partial"), clone };
    for store in stores(&source.layout.common_dir.join("objects"))? {
        // A `git gc` under way puts objects into a new pack before it removes their old files. So
        // packs are listed after loose objects, and again if one went away.
        taker.take_loose(&store)?;
        while !taker.take_packs(&store.join("pack"))? {}
    }
    lfs::mirror(&lfs::store(&source.layout, &source.settings), &mirror.join("lfs/objects"))
}

/// Moves here what checking out a ref has put into a new worktree's `git_dir`: the objects that a
/// partial clone lacked, which the shadow needs too, and git-lfs's hard links to the mirror.
pub(crate) fn take_downloads(mirror: &Path, git_dir: &Path) -> Result<(), Problem> {
    let _lock = files::lock(mirror)?;
    let objects = mirror.join("objects");
    let packs = git_dir.join("objects/pack");
    Taker { objects, partial: mirror.join("partial"), clone: false }.take_packs(&packs)?;
    lfs::mirror(&git_dir.join("lfs/objects"), &mirror.join("lfs/objects"))?;
    files::remove(&git_dir.join("lfs"))?;
    files::remove(&packs)?;
    files::create_folder(&packs)
}

/// An object folder and all that it borrows from.
fn stores(objects: &Path) -> Result<Vec<PathBuf>, Problem> {
    let (mut stores, mut waiting) = (Vec::new(), vec![objects.to_owned()]);
    while let Some(store) = waiting.pop() {
        let Some(store) = store.canonicalize().ok().filter(|store| !stores.contains(store)) else {
            continue;
        };
        let list = files::read_if_present(&store.join("info/alternates"))?.unwrap_or_default();
        let lines = list.split(|&byte| byte == b'\n').filter(|line| !line.is_empty());
        waiting.extend(lines.map(|line| store.join(path_of(line))));
        stores.push(store);
    }
    Ok(stores)
}

fn names(folder: &Path) -> Result<HashSet<OsString>, Problem> {
    let entries = if_present(fs::read_dir(folder)).context("read", folder)?.into_iter().flatten();
    entries.map(|entry| Ok(entry.context("read", folder)?.file_name())).collect()
}

fn is_hex(name: &OsString) -> bool {
    name.as_encoded_bytes().iter().all(u8::is_ascii_hexdigit)
}

struct Taker {
    objects: PathBuf,
    partial: PathBuf,
    clone: bool,
}

impl Taker {
    fn take_loose(&self, store: &Path) -> Result<(), Problem> {
        for prefix in names(store)?.iter().filter(|name| name.len() == 2 && is_hex(name)) {
            let (from, to) = (store.join(prefix), self.objects.join(prefix));
            files::create_folder(&to)?;
            for name in names(&from)?.difference(&names(&to)?).filter(|name| is_hex(name)) {
                self.take(&from.join(name), &to.join(name))?;
            }
        }
        Ok(())
    }

    /// False if the packs changed meanwhile.
    fn take_packs(&self, from: &Path) -> Result<bool, Problem> {
        let to = self.objects.join("pack");
        let (offered, held) = (names(from)?, names(&to)?);
        for name in offered.difference(&held).map(Path::new) {
            let is_temporary = name.as_os_str().as_encoded_bytes().starts_with(b".");
            if is_temporary || name.extension().is_none_or(|extension| extension != "idx") {
                continue;
            }
            for part in PACK_PARTS.iter().map(|part| name.with_extension(part)) {
                let wanted = offered.contains(part.as_os_str()) && !held.contains(part.as_os_str());
                if wanted && !self.take(&from.join(&part), &to.join(&part))? {
                    break;
                }
            }
        }
        Ok(offered.is_subset(&names(from)?))
    }

    /// False if the file has gone. It appears whole or not at all.
    fn take(&self, from: &Path, to: &Path) -> Result<bool, Problem> {
        // A link to a symlink would break when its target went.
        if !self.clone && !from.is_symlink() && fs::hard_link(from, to).is_ok() {
            return Ok(true);
        }
        files::remove(&self.partial)?;
        let copied = reflink_copy::reflink_or_copy(from, &self.partial);
        let placed: io::Result<()> = copied.and_then(|_| fs::rename(&self.partial, to));
        Ok(if_present(placed).context("copy", from)?.is_some())
    }
}
