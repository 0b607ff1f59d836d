//! Commands that move the shell's own state, or print something that later commands may use.

use reins_protocol::Action;

use crate::options::Options;
use crate::places::Zone;
use crate::reader::Reader;
use crate::sensitive::is_secret_variable;
use crate::shell::{Flow, Word, unescape};
use crate::text::{among, base_name, brief};

pub fn change_folder(reader: &mut Reader<'_>, words: &[Word], _: &Flow) -> Flow {
    let next = match Options::parse(words, "").words().first() {
        None if reader.current.program == "cd" => Some(reader.context.home.clone()),
        Some(folder) if folder.text.is_empty() => reader.scope.cwd.clone(),
        Some(folder) if folder.text != "-" => {
            let place = reader.locate(folder, true);
            (place.zone != Zone::Unknown && place.path.as_os_str().len() < 1024)
                .then_some(place.path)
        }
        _ => reader.scope.previous_cwd.clone(),
    };
    reader.scope.previous_cwd = std::mem::replace(&mut reader.scope.cwd, next);
    Flow::Nothing
}

pub fn print(reader: &mut Reader<'_>, words: &[Word], _: &Flow) -> Flow {
    words.iter().for_each(|word| reader.show_text(word));
    if reader.current.program != "printf" {
        let flags = words.iter().take_while(|word| among(&word.text, "-n -e -E -ne -en")).count();
        let text = Word::joined(&words[flags..]);
        let has_escapes = words[..flags].iter().any(|flag| flag.text.contains('e'));
        return Flow::Text(if has_escapes { text.with_text(unescape(&text.text)) } else { text });
    }
    let (options, words) = Options::leading(words, "-v");
    let Some((format, arguments)) = words.split_first() else { return Flow::Nothing };
    let template = unescape(&format.text);
    let mut arguments = arguments.iter().peekable();
    let mut printed = format.with_text("");
    printed.unknown = format.unknown;
    while reader.spend(template.len() + 1) {
        let mut pieces = template.split('%');
        printed.text.push_str(pieces.next().unwrap_or_default());
        for piece in pieces {
            printed.append(arguments.next().unwrap_or(&Word::default()));
            printed
                .text
                .push_str(piece.split_once(char::is_alphabetic).map_or(piece, |(_, after)| after));
        }
        if arguments.peek().is_none() || !template.contains('%') {
            break;
        }
    }
    if let Some(name) = options.value("-v") {
        reader.scope.set(&name.text, vec![printed.clone()]);
    }
    Flow::Text(printed)
}

pub fn variables(reader: &mut Reader<'_>, words: &[Word], _: &Flow) -> Flow {
    let options = Options::parse(words, "");
    let program = reader.current.program.clone();
    let names = options.words();
    let lists_all = match program.as_str() {
        "set" => words.is_empty(),
        "unset" | "local" => false,
        _ => names.is_empty() && !options.has("-f -F"),
    };
    let shows = program == "printenv" || options.has("-p");
    if lists_all {
        reader.prints_environment();
    } else if let Some(name) =
        names.iter().find(|name| shows && (name.unknown || is_secret_variable(&name.text)))
    {
        reader.found(
            Action::Secrets,
            format!("Shows a secret (the value of {})", brief(&name.text)),
            None,
        );
    } else if program == "unset" {
        names.iter().for_each(|name| reader.scope.set(&name.text, vec![Word::default()]));
    } else if let Some(arguments) = options.after_dashes.filter(|_| program == "set") {
        reader.set_arguments(arguments);
    } else if program != "set" {
        // Unquoted assignments were made as the line was read, and arrive with no value.
        for word in names {
            if let Some((name, value)) =
                word.text.split_once('=').filter(|(_, value)| !value.is_empty())
            {
                reader.scope.set(name, vec![word.with_text(value)]);
            }
        }
    }
    Flow::Unknown
}

pub fn read(reader: &mut Reader<'_>, words: &[Word], input: &Flow) -> Flow {
    let values =
        if reader.current.program == "read" { "-d -n -N -p -t -u -i" } else { "-d -n -s -u" };
    for name in Options::parse(words, values).words() {
        if reader.spend(input.size()) {
            reader.scope.set(&name.text, input.words());
        }
    }
    Flow::Nothing
}

/// Programs that print a path or a name.
pub fn name(reader: &mut Reader<'_>, words: &[Word], _: &Flow) -> Flow {
    let program = reader.current.program.clone();
    let options = Options::parse(words, if program == "date" { "-d -I -r -f -v" } else { "" });
    let first = options.words().first().map(|word| (*word).clone());
    if program == "date" && options.has("-s --set") {
        reader.does(Action::SystemChange);
    }
    reader.does(Action::Read);
    let one = |mut values: Vec<Word>| values.pop().map_or(Flow::Unknown, Flow::Text);
    match (program.as_str(), first) {
        ("pwd", _) => one(reader.variable("PWD")),
        ("whoami", _) => one(reader.variable("USER")),
        ("date", _) => Flow::Text(Word::new("today")),
        ("mktemp", template) => {
            let folder = options
                .value("-p --tmpdir")
                .cloned()
                .or(reader.variable("TMPDIR").pop())
                .unwrap_or_default();
            let file = template
                .filter(|template| template.text.contains("/") && template.text.contains("XXX"));
            let file =
                file.unwrap_or_else(|| folder.with_text(format!("{}/tmp.XXXXXX", folder.text)));
            reader.touch(&file, "Makes", crate::files::Extent::One);
            Flow::Text(file)
        }
        ("dirname", Some(path)) if among(&path.text, "$0 $BASH_SOURCE") => {
            Flow::Text(Word::new("."))
        }
        ("dirname", Some(path)) => {
            let parent = path.text.trim_end_matches('/').rsplit_once('/');
            match parent {
                Some(("", _)) => Flow::Text(Word::new("/")),
                Some((parent, _)) => Flow::Text(path.with_text(parent)),
                None if path.unknown => Flow::Unknown,
                None => Flow::Text(Word::new(".")),
            }
        }
        ("basename", Some(path)) if !path.unknown => {
            Flow::Text(path.with_text(base_name(&path.text)))
        }
        ("realpath" | "readlink", Some(path)) if !path.unknown => {
            Flow::Text(path.with_text(reader.locate(&path, true).path.to_string_lossy()))
        }
        ("which", Some(name)) => Flow::Text(name.with_text(format!("/usr/bin/{}", name.text))),
        ("ls", None) => Flow::Names(vec![Word { wild: true, ..Word::new("*") }]),
        ("ls", Some(_)) => {
            let entries = |word: &Word| match word.wild || options.has("-d") {
                true => word.clone(),
                false => Word { wild: true, ..Word::new("*") },
            };
            Flow::Names(options.words().into_iter().map(entries).collect())
        }
        _ => Flow::Unknown,
    }
}

/// A process picked by its number is the agent's own; one picked by a search may be anyone's.
pub fn kill(reader: &mut Reader<'_>, words: &[Word], _: &Flow) -> Flow {
    let is_everything = words.iter().skip(1).any(|word| word.text == "-1")
        || words.last().is_some_and(|word| word.text == "1");
    if words.first().is_some_and(|word| among(&word.text, "-0 -l -L")) {
        reader.does(Action::Read);
    } else if is_everything || words.iter().any(|word| *word == Word::unknown()) {
        reader.found(
            Action::SystemChange,
            "Ends processes that it did not start".to_owned(),
            Some("kill"),
        );
    } else {
        reader.does(Action::Build);
    }
    Flow::Nothing
}

impl Reader<'_> {
    /// A word is printed, with the values of the variables in it.
    pub fn show_text(&mut self, word: &Word) {
        if word.secret {
            let mut names =
                word.text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
            let name = names.find(|name| is_secret_variable(name)).unwrap_or("a variable");
            self.found(
                Action::Secrets,
                format!("Shows a secret (the value of {})", brief(name)),
                None,
            );
        }
    }

    /// What is piped in is printed, in some form.
    pub fn show_input(&mut self, input: &Flow) {
        if let Flow::Text(text) = input {
            self.show_text(text);
        }
    }

    pub fn prints_environment(&mut self) {
        self.found(Action::Secrets, "Prints the environment, with any keys in it".to_owned(), None);
    }
}
