//! Programs that pack and unpack files.

use reins_protocol::Action;

use crate::files::Extent;
use crate::options::Options;
use crate::reader::Reader;
use crate::shell::{Flow, Word};
use crate::text::among;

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
