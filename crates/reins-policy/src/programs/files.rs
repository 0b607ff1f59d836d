//! Programs that remove, copy, move and pack files.

use reins_protocol::Action;

use super::asks_for_help;
use crate::files::Extent;
use crate::options::Options;
use crate::places::Zone;
use crate::reader::{Reader, Site};
use crate::sensitive::is_template;
use crate::shell::{Flow, Word};
use crate::text::{among, base_name, like};

/// Whether a path is `host:path` or `scheme://…`.
pub fn is_remote_path(text: &str) -> bool {
    text.split_once(':').is_some_and(|(host, _)| !host.is_empty() && !host.starts_with(['/', '.']))
}

pub fn remove(reader: &mut Reader<'_>, words: &[Word], _: &Flow) -> Flow {
    let shreds = reader.current.program == "shred";
    let options = Options::parse(words, if shreds { "-n -s --iterations --size" } else { "" });
    let is_tree = options.has_start_of("-r -R --recursive");
    let extent = if is_tree { Extent::Tree } else { Extent::One };
    if !asks_for_help(&options, true) {
        for file in options.words() {
            if shreds && file.text.starts_with("/dev/") {
                reader.write(file);
            }
            reader.delete(file, extent);
        }
    }
    Flow::Nothing
}

pub fn copy(reader: &mut Reader<'_>, words: &[Word], _: &Flow) -> Flow {
    let program = reader.current.program.clone();
    let values = if program == "install" {
        "-t -m -o -g -S --target-directory --mode --owner --group"
    } else {
        "-t -S --target-directory --suffix"
    };
    let options = Options::parse(words, values);
    let mut sources = options.words();
    if program == "install" && options.has("-d --directory") {
        sources.iter().for_each(|folder| reader.touch(folder, "Makes", Extent::Tree));
        return Flow::Nothing;
    }
    let here = Word::new(".");
    let folder = options.value("-t --target-directory");
    let destination = folder
        .or_else(|| if sources.len() > 1 { sources.pop() } else { Some(&here) })
        .unwrap_or(&here);
    for source in &sources {
        match program.as_str() {
            "mv" => reader.move_away(source, destination),
            "ln" => reader.expose(source, "Links to"),
            _ => reader.expose_tree(source, "Copies"),
        }
        let content = reader.content(source);
        reader.remember(destination, &content);
    }
    let name = base_name(&destination.text);
    let from_template = matches!(sources[..], [source] if is_template(base_name(&source.text)));
    let place = reader.locate(destination, true);
    let is_new =
        options.has("-n --no-clobber") || reader.context.machine.exists(&place.path) != Some(true);
    if from_template && is_new && place.zone == Zone::Worktree && reader.is_secret(destination) {
        reader.touch(destination, "Makes", Extent::One);
    } else if folder.is_some()
        || destination.text.ends_with('/')
        || among(name, ". ..")
        || sources.len() > 1
        || place.path == reader.context.home
    {
        for source in sources {
            if !reader.spend(destination.text.len()) {
                break;
            }
            let mut file = destination.with_text(format!("{}/", destination.text));
            file.append(&source.with_text(base_name(&source.text)));
            reader.write(&file);
        }
    } else {
        reader.write(destination);
        if let ("ln", [source]) = (program.as_str(), sources.as_slice()) {
            let (link, target) = (reader.locate(destination, false), reader.locate(source, true));
            reader
                .scope
                .links
                .extend(source.text.starts_with('/').then_some((link.path, target.path)));
        }
    }
    Flow::Nothing
}

impl Reader<'_> {
    /// A file leaves its place. To move it out of a folder outside is to delete it there.
    fn move_away(&mut self, source: &Word, destination: &Word) {
        let place = self.locate(source, false);
        let is_gone = destination.text == "/dev/null"
            || self.locate(destination, true).zone == Zone::Temp
            || destination.text.contains("/.Trash");
        if is_gone || self.vital(&place, source).is_some() || base_name(&source.text) == ".git" {
            self.delete(
                source,
                if place.zone == Zone::Unknown { Extent::One } else { Extent::Tree },
            );
        } else {
            self.change(source, "Moves", Extent::One);
        }
    }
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
            if options.has("--remove-source-files") {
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

pub fn rights(reader: &mut Reader<'_>, words: &[Word], _: &Flow) -> Flow {
    let options =
        Options::parse(words, if reader.current.program == "setfacl" { "-m -x" } else { "" });
    let extent = if options.has_start_of("-R --recursive") { Extent::Tree } else { Extent::One };
    let has_no_mode = options.has("--reference -x -w -r -m -i -b");
    for file in options.words().into_iter().skip(usize::from(!has_no_mode)) {
        reader.change_rights(file, extent);
    }
    Flow::Nothing
}

pub fn dd(reader: &mut Reader<'_>, words: &[Word], input: &Flow) -> Flow {
    for word in words {
        match word.text.split_once('=') {
            Some(("if", file)) => reader.show(&word.with_text(file)),
            Some(("of", file)) => reader.write(&word.with_text(file)),
            _ => {}
        }
    }
    input.filtered()
}

pub fn archive(reader: &mut Reader<'_>, words: &[Word], input: &Flow) -> Flow {
    let program = reader.current.program.clone();
    let is_tar = program.ends_with("tar");
    let mut words = words.to_vec();
    if let Some(first) = words.first_mut().filter(|first| is_tar && !first.text.starts_with('-')) {
        // In `tar cfz a.tgz`, the `f` takes the next word wherever it stands.
        let file = if first.text.contains('f') { "f" } else { "" };
        first.text = format!("-{}{file}", first.text.replace('f', ""));
    }
    let values = match program.as_str() {
        "unzip" => "-d -P",
        "zip" => "-P",
        _ if is_tar => {
            "-f -C -T -X -I --file --directory --exclude --files-from --to-command --use-compress-program"
        }
        _ => "-o -p",
    };
    let end = words
        .iter()
        .position(|word| !is_tar && among(&word.text, "-x --exclude"))
        .unwrap_or(words.len());
    let options = Options::parse(&words[..end], values);
    let mut members = options.words();
    let (packs, unpacks) = match program.as_str() {
        "zip" => (true, false),
        "unzip" => (false, !options.has("-l -t -p -v -Z")),
        _ if is_tar => (
            options.has("-c -r -u --create --append --update"),
            options.has("-x --extract --get") && !options.has("-O"),
        ),
        _ => {
            let verb = if members.is_empty() { "" } else { &members.remove(0).text };
            (among(verb, "a u d"), among(verb, "x e"))
        }
    };
    let file = if is_tar {
        options.value("-f --file")
    } else {
        (!members.is_empty()).then(|| members.remove(0))
    };
    let folder = options.value(if is_tar {
        "-C --directory"
    } else if packs {
        ""
    } else {
        "-d -o"
    });
    for code in options.values("--to-command -I --use-compress-program") {
        reader.code(code, &Flow::Unknown);
    }
    if packs {
        file.into_iter().for_each(|file| reader.write(file));
        reader.in_folder(folder, |reader| {
            for member in members {
                reader.expose_tree(member, "Packs");
                if options.has(if is_tar { "--remove-files" } else { "-m --move" }) {
                    reader.delete(member, Extent::Tree);
                }
            }
            Flow::Nothing
        });
    } else if unpacks {
        reader.change(folder.unwrap_or(&Word::new(".")), "Unpacks into", Extent::Tree);
    } else {
        reader.does(Action::Read);
    }
    input.filtered()
}
