//! Interpreters. Code on the line is a build, unless it plainly runs a command, deletes a path or
//! shows a secret. It is only cut into names and strings, which serves every language alike.

use std::collections::HashMap;

use reins_protocol::Action;

use super::http::Address;
use super::tokens::{Token, arguments, texts, tokenize};
use crate::files::Extent;
use crate::options::Options;
use crate::reader::Reader;
use crate::sensitive::is_secret_variable;
use crate::shell::{Flow, Word};
use crate::text::{among, like};
use crate::verbs::is_sql_write;

const RUNS: &str = "system popen Popen exec execSync execFile execFileSync spawn spawnSync shell_exec passthru \
    proc_open check_call check_output getoutput getstatusoutput execvp execv execlp qx execa Command script";
const DELETES_TREE: &str = "rmtree removedirs rmSync rm rm_rf rm_r remove_dir remove_entry remove_tree removeSync emptyDirSync rimraf";
const DELETES: &str = "remove unlink unlinkSync rmdir rmdirSync rm_f delete";
const WRITES: &str =
    "writeFile writeFileSync appendFile appendFileSync file_put_contents writeTextFile";
const READS: &str =
    "readFile readFileSync file_get_contents readTextFile read readlines readfile dotenv_values";
const PRINTS: &str =
    "print println pprint puts p pp log dir print_r var_dump echo say write dumps stringify";
/// How far a call's arguments are read.
const ARGUMENT_TOKENS: usize = 48;

pub fn interpreter(reader: &mut Reader<'_>, words: &[Word], input: &Flow) -> Flow {
    let program = reader.current.program.clone();
    let (code_flags, values) = match program.as_str() {
        "python" | "pypy" | "ipython" => ("-c", "-W -X"),
        "php" => ("-r", "-d -S -t -c"),
        "pwsh" => ("-c -Command", "-File"),
        "perl" => ("-e -E", "-M -I -F"),
        "ruby" => ("-e", "-r -I -C"),
        _ => ("-e --eval -p --print -pe", "-r --require --import --loader -l"),
    };
    if code_flags == "-c"
        && let Some(at) =
            words.iter().position(|word| !word.text.starts_with('-') || word.text == "-m")
        && words[at].text == "-m"
    {
        reader.builds();
        return if words.get(at + 1).is_some_and(|module| module.text == "json.tool") {
            input.filtered()
        } else {
            reader.run(&words[at + 1..], input)
        };
    }
    let plain =
        |word: &Word| if like(&word.text, "-i.* -pi.*") { Word::new("-i") } else { word.clone() };
    let words: Vec<Word> = words.iter().map(plain).collect();
    let (options, rest) = Options::leading(&words, &format!("{code_flags} {values}"));
    let code: Vec<&Word> = options.values(code_flags).collect();
    reader.builds();
    for code in &code {
        let is_printed = options.has("-p --print -pe") && code_flags.contains("--print");
        reader.inline(&if is_printed {
            code.with_text(format!("print({})", code.text))
        } else {
            (*code).clone()
        });
    }
    if !code.is_empty() {
        if among(&program, "perl ruby") && options.has("-i -p -n") {
            rest.iter().for_each(|file| {
                if options.has("-i") { reader.write(file) } else { reader.show(file) }
            });
        }
        return input.filtered();
    }
    match (rest.split_first(), input) {
        (Some((file, arguments)), _) if file.text != "-" => match reader.content(file) {
            Flow::Download => {
                reader.unreadable("Runs downloaded code, which cannot be read first".to_owned())
            }
            Flow::Text(code) => reader.inline(&code),
            _ if like(
                crate::text::base_name(&file.text),
                "manage.py setup.py artisan console rails",
            ) =>
            {
                drop(reader.run(rest, input))
            }
            _ => reader.unknown_program(file, arguments),
        },
        (_, Flow::Text(code)) => reader.inline(code),
        (_, Flow::Download) => reader.unreadable(format!("Runs a download in {program}, unread")),
        _ => {}
    }
    input.filtered()
}

impl Reader<'_> {
    pub fn inline(&mut self, code: &Word) {
        self.builds();
        if code.downloaded {
            self.unreadable("Runs downloaded code, which cannot be read first".to_owned());
        }
        let program = self.current.program.clone();
        if program == "osascript" {
            self.apple_script(&code.text.to_ascii_lowercase());
        } else if program == "pwsh" {
            let shell = code
                .text
                .replace("Remove-Item", "rm")
                .replace("-Recurse", "-r")
                .replace("Stop-Computer", "poweroff")
                .replace("Restart-Computer", "reboot");
            if shell != code.text {
                self.code(&code.with_text(shell), &Flow::Nothing);
            }
        }
        let tokens = tokenize(&code.text, !among(&program, "node nodejs tsx ts-node bun deno"));
        let has = |names: &str| {
            tokens.iter().any(|token| matches!(token, Token::Name(name) if among(name, names)))
        };
        let (prints, spawns) = (has(PRINTS), has("subprocess sp"));
        let has_exec = code.text.contains("child_process");
        if has("exec eval")
            && has("urlopen requests fetch b64decode atob")
            && !code.text.contains(".exec(")
        {
            self.unreadable("Evaluates code that it downloads or decodes".to_owned());
        }
        let has_server = has("psycopg psycopg2 pymysql MySQLdb asyncpg PG Mysql2")
            || code.text.contains("('pg')")
            || code.text.contains("mysql2");
        let has_cloud = has("boto3");
        let mut assigned = HashMap::new();
        for (index, token) in tokens.iter().enumerate() {
            let after = &tokens[index + 1..tokens.len().min(index + ARGUMENT_TOKENS)];
            let before = &tokens[index.saturating_sub(ARGUMENT_TOKENS)..index];
            match *token {
                Token::Backticks(command) if among(&program, "ruby perl php") => {
                    drop(self.code(&code.with_text(command), &Flow::Nothing))
                }
                Token::Text(text) if text.starts_with("http") => {
                    Address::parse(text).iter().for_each(|address| self.reach(address))
                }
                Token::Text(text) if has_server && is_sql_write(text) => self.does(Action::DbWrite),
                Token::Name(name) if has_cloud && like(name, "delete* terminate*") => {
                    self.does(Action::RemoteDelete)
                }
                Token::Name("environ") if prints && after.get(1) == Some(&Token::Name("items")) => {
                    self.prints_environment()
                }
                Token::Name(name) if after.first() == Some(&Token::Mark('=')) => {
                    let end = after
                        .iter()
                        .position(|token| matches!(token, Token::Mark(';' | '\n')))
                        .unwrap_or(after.len());
                    assigned.insert(name, &after[1..end]);
                }
                // Python's `exec` and JavaScript's `pattern.exec(text)` run no command.
                Token::Name("exec") if program.starts_with("py") => {}
                Token::Name("exec") if !has_exec && before.last() == Some(&Token::Mark('.')) => {}
                Token::Name(name) if among(name, RUNS) || (spawns && among(name, "run call")) => {
                    self.inline_command(arguments(after));
                }
                Token::Name(name) if among(name, PRINTS) => self.inline_print(arguments(after)),
                Token::Name(name) => {
                    let given = arguments(after);
                    let value = match given {
                        [Token::Name(variable)] | [Token::Name(variable), Token::Mark(','), ..]
                            if among(name, DELETES_TREE) =>
                        {
                            assigned.get(variable)
                        }
                        _ => None,
                    };
                    self.inline_file(name, before, value.copied().unwrap_or(given), prints);
                }
                _ => {}
            }
        }
    }

    fn inline_command(&mut self, arguments: &[Token<'_>]) {
        let end = arguments
            .iter()
            .position(|token| matches!(token, Token::Mark(']' | '{' | '=')))
            .unwrap_or(arguments.len());
        let mut words: Vec<Word> = texts(&arguments[..end]).map(Word::new).collect();
        let starts_literal =
            arguments.iter().find(|token| !matches!(token, Token::Mark('[') | Token::Name("f")));
        match words.as_mut_slice() {
            _ if !matches!(starts_literal, Some(Token::Text(_) | Token::Backticks(_))) => {}
            [line, ..] if line.text.contains(' ') => {
                if arguments
                    .get(1)
                    .is_some_and(|next| !matches!(next, Token::Mark(',') | Token::Text(_)))
                {
                    line.text.push_str("$UNKNOWN");
                }
                for home in [
                    "$ENV{HOME}",
                    "#{Dir.home}",
                    "#{ENV['HOME']}",
                    "${os.homedir()}",
                    "${process.env.HOME}",
                ] {
                    line.text = line.text.replace(home, "$HOME");
                }
                self.code(line, &Flow::Nothing);
            }
            words => drop(self.run(words, &Flow::Nothing)),
        }
    }

    fn inline_print(&mut self, arguments: &[Token<'_>]) {
        for (index, token) in arguments.iter().enumerate() {
            let is_environment = match token {
                Token::Name("env") => {
                    index >= 2 && matches!(arguments[index - 2], Token::Name("process" | "Deno"))
                }
                Token::Name(name) => among(name, "environ ENV getenv _ENV"),
                _ => false,
            };
            let name = arguments[index + 1..].iter().take(4).find_map(|token| match token {
                Token::Name(name) | Token::Text(name)
                    if !among(name, "get fetch items to_h copy inspect toObject") =>
                {
                    Some(*name)
                }
                _ => None,
            });
            let is_tested = arguments[..index].iter().any(|token| {
                matches!(token, Token::Name("in" | "bool" | "len" | "Boolean") | Token::Mark('!'))
            });
            if is_environment && !is_tested && name.is_none_or(is_secret_variable) {
                self.prints_environment();
            }
        }
    }

    fn inline_file(
        &mut self,
        name: &str,
        before: &[Token<'_>],
        arguments: &[Token<'_>],
        prints: bool,
    ) {
        let is_method = among(name, "unlink rmdir read_text write_text read_bytes write_bytes")
            && before.ends_with(&[Token::Mark(')'), Token::Mark('.')]);
        if !is_method
            && name != "open"
            && ![DELETES_TREE, DELETES, WRITES, READS].iter().any(|list| among(name, list))
        {
            return;
        }
        let receiver =
            before.iter().rposition(|token| *token == Token::Name("Path")).filter(|_| is_method);
        let Some(path) = self.literal_path(receiver.map_or(arguments, |start| &before[start..]))
        else {
            return;
        };
        let owner = before.len().checked_sub(2).map(|index| &before[index]);
        let is_files =
            matches!(owner, Some(Token::Name("os" | "File" | "Deno" | "fs" | "FileUtils" | "fse")));
        let is_written = texts(arguments).last().is_some_and(|mode| like(mode, "w w? a a? r+ >*"));
        if among(name, DELETES_TREE) {
            self.delete(&path, Extent::Tree);
        } else if among(name, DELETES) {
            if is_files || !among(name, "remove delete") {
                self.delete(
                    &path,
                    if arguments.contains(&Token::Name("recursive")) {
                        Extent::Tree
                    } else {
                        Extent::One
                    },
                );
            }
        } else if among(name, WRITES) || name.starts_with("write") || (name == "open" && is_written)
        {
            self.write(&path);
        } else if prints {
            self.show(&path);
        }
    }

    /// The path that a call's first argument spells out, with the home folder however it is asked for.
    fn literal_path(&self, arguments: &[Token<'_>]) -> Option<Word> {
        let mut depth = 0_usize;
        let is_first = |token: &&Token<'_>| {
            match token {
                Token::Mark('(' | '[') => depth += 1,
                Token::Mark(')' | ']') => depth = depth.saturating_sub(1),
                _ => {}
            }
            depth > 0 || **token != Token::Mark(',')
        };
        let home = self.context.home.to_string_lossy();
        let mut parts: Vec<String> = Vec::new();
        for token in arguments.iter().take_while(is_first) {
            match *token {
                Token::Name("home" | "homedir" | "HOME") | Token::Text("HOME") => {
                    parts.push(home.to_string())
                }
                Token::Text(text) | Token::Backticks(text) => {
                    parts.push(
                        text.strip_prefix('~')
                            .map_or_else(|| text.to_owned(), |rest| format!("{home}{rest}")),
                    );
                }
                Token::Name(name)
                    if parts.is_empty()
                        && !among(
                            name,
                            "os path Path pathlib expanduser expand_path join resolve str require process env environ ENV Dir File getenv get f r",
                        ) =>
                {
                    return None;
                }
                _ => {}
            }
            parts.retain(|part| !among(part, "os path fs"));
        }
        (!parts.is_empty()).then(|| Word::new(parts.join("/")))
    }

    fn apple_script(&mut self, code: &str) {
        let mentions = |list: &str| list.split(',').any(|phrase| code.contains(phrase));
        if mentions("shut down,to restart,to sleep,log out") {
            self.does(Action::Power);
        } else if mentions(
            "\"mail\",\"messages\",\"safari\",\"notes\",\"contacts\",\"calendar\",chrome\",\"slack\",\"photos\",outlook\"",
        ) {
            self.does(Action::AppsData);
        } else if mentions("empty trash,empty the trash,to delete") {
            self.does(Action::FilesDeleteOutside);
        } else if mentions("administrator privileges") {
            self.does(Action::Sudo);
        } else if mentions("tell app,quit app") {
            self.does(Action::SystemChange);
        }
    }
}
