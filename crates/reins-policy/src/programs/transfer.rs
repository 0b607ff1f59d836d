//! Copies that may have another host at either end.

use reins_protocol::Action;

use crate::files::Extent;
use crate::options::Options;
use crate::reader::{Reader, Site};
use crate::shell::{Flow, Word};
use crate::text::{base_name, like};

/// Whether a path is `host:path` or `scheme://…`.
pub fn is_remote_path(text: &str) -> bool {
    text.split_once(':').is_some_and(|(host, _)| !host.is_empty() && !host.starts_with(['/', '.']))
}

/// `rsync` and `scp`.
pub fn transfer(reader: &mut Reader<'_>, words: &[Word], _: &Flow) -> Flow {
    let is_rsync = reader.current.program == "rsync";
    let values = match is_rsync {
        true => {
            "-e -f -B -T --rsh --exclude --include --filter --exclude-from --include-from --files-from --port --chmod --chown --rsync-path --link-dest --bwlimit --timeout --log-file --backup-dir"
        }
        false => "-i -P -o -F -l -c -J -S",
    };
    let options = Options::parse(words, values);
    let paths = options.words();
    let is_dry = is_rsync && options.has("-n --dry-run --list-only");
    let Some((destination, sources)) =
        paths.split_last().filter(|(_, sources)| !sources.is_empty() && !is_dry)
    else {
        reader.does(Action::Read);
        return Flow::Unknown;
    };
    let site_of = |path: &Word| {
        let (host, rest) = path
            .text
            .trim_start_matches("rsync://")
            .split_once([':', '/'])
            .filter(|_| is_remote_path(&path.text))?;
        let rest =
            path.with_text(if rest.is_empty() { "." } else { rest.trim_start_matches("~/") });
        Some((Site::Remote(vec![host.rsplit('@').next()?.to_owned()]), rest))
    };
    let is_sent = is_remote_path(&destination.text);
    for source in sources {
        let (site, path) = site_of(source).unwrap_or((reader.site.clone(), (*source).clone()));
        reader.at(site, |reader| {
            reader.expose_tree(&path, if is_sent { "Sends" } else { "Copies" });
            if options.has("--remove-source-files --remove-sent-files") {
                reader.delete(&path, Extent::One);
            }
            Flow::Nothing
        });
    }
    let (site, path) =
        site_of(destination).unwrap_or((reader.site.clone(), (*destination).clone()));
    reader.at(site, |reader| {
        reader.change(&path, "Copies to", Extent::Tree);
        if options.has("--del --delete*") {
            // With no slash at its end, the source becomes a folder of its own there.
            let whole = sources.iter().any(|source| source.text.ends_with(['/', '.']));
            let below = if whole { "*" } else { base_name(&sources[0].text) };
            reader.delete(
                &Word { wild: whole, ..path.with_text(format!("{}/{below}", path.text)) },
                Extent::Tree,
            );
        }
        Flow::Nothing
    });
    if paths.iter().any(|path| is_remote_path(&path.text)) {
        reader.leaves();
    }
    if options.values("-e --rsh -S").any(|shell| !like(&shell.text, "ssh ssh?-*")) {
        reader.runs_unread();
    }
    Flow::Nothing
}
