//! Keeps symlinks from leading out of a worktree and back into the user's checkout.
//!
//! A link to `/home/me/app/config` means "this project's config". Copied as it is, it would let an
//! ordinary command in the worktree write the user's file, so it is pointed at the worktree's own.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use reins_protocol::Problem;

use crate::Site;
use crate::files::{Context, resolve};

/// As many links in a row as Linux follows.
const MOST_HOPS: usize = 40;

/// Where the absolute path `path` leads, even through links to what does not exist yet.
fn destination(path: &Path) -> PathBuf {
    let mut place = resolve(path);
    for _ in 0..MOST_HOPS {
        let (Ok(target), Some(folder)) = (fs::read_link(&place), place.parent()) else { break };
        place = resolve(&folder.join(target));
    }
    place
}

/// Whether the link `link` of the checkout would, in a copy, still lead into the checkout.
pub(crate) fn points_back(link: &Path, checkout: &Path) -> bool {
    fs::read_link(link)
        .is_ok_and(|target| target.is_absolute() && destination(&target).starts_with(checkout))
}

/// Points `link`, which is in the worktree of `top`, at the worktree's side of what it names.
/// Returns the old target if it had to.
pub(crate) fn turn_inward(link: &Path, top: &Site) -> Result<Option<PathBuf>, Problem> {
    let (Ok(target), Some(folder)) = (fs::read_link(link), link.parent()) else { return Ok(None) };
    // A link that stays inside is left alone, even if it leads to another that must be turned.
    let depth = folder.strip_prefix(&top.worktree).map_or(0, |inside| inside.iter().count());
    if target.is_relative() && target.iter().filter(|part| *part == "..").count() <= depth {
        return Ok(None);
    }
    let place = destination(&folder.join(&target));
    let Ok(inside) = place.strip_prefix(&top.checkout) else { return Ok(None) };
    if place.starts_with(&top.worktree) {
        return Ok(None);
    }
    let mut inward = PathBuf::from(if depth == 0 { "." } else { "" });
    inward.extend(std::iter::repeat_n(Path::new(".."), depth).chain(inside.iter().map(Path::new)));
    fs::remove_file(link).and_then(|()| symlink(inward, link)).context("rewrite", link)?;
    Ok(Some(target))
}
