//! Code on the line is a build, unless it plainly runs a command, deletes a path or
//! shows a secret. It is only cut into names and strings, which serves every language alike.

use std::collections::HashMap;

use reins_protocol::Action;

use super::tokens::{Token, arguments, texts, tokenize};
use crate::files::Extent;
use crate::reader::Reader;
use crate::sensitive::is_secret_variable;
use crate::shell::{Flow, Word};
use crate::text::{among, like};

const RUNS: &str = "system popen Popen exec execSync execFile execFileSync spawn spawnSync shell_exec passthru \
    proc_open check_call check_output getoutput getstatusoutput execvp execv execlp qx execa Command script";
const DELETES_TREE: &str = "rmtree removedirs rmSync rm rm_rf rm_r remove_dir remove_entry remove_tree removeSync emptyDirSync rimraf";
const DELETES: &str = "remove unlink unlinkSync rmdir rmdirSync rm_f delete";
const WRITES: &str = "writeFile writeFileSync appendFile appendFileSync file_put_contents writeTextFile mkdir mkdirSync makedirs mkdir_p chmod chmodSync";
const COPIES: &str =
    "copy copy2 copyfile copytree move rename symlink copyFileSync cpSync renameSync cp_r";
const READS: &str = "readFile readFileSync file_get_contents readTextFile read readlines readfile dotenv_values connect Database";
const PRINTS: &str = "print println inspect pprint puts p pp log dir print_r var_dump echo say write dumps stringify";
/// How far a call's arguments are read.
const ARGUMENT_TOKENS: usize = 48;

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
            self.power_shell(code);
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
        self.inline_services(&tokens);
        let mut assigned = HashMap::new();
        for (index, token) in tokens.iter().enumerate() {
            let after = &tokens[index + 1..tokens.len().min(index + ARGUMENT_TOKENS)];
            let before = &tokens[index.saturating_sub(ARGUMENT_TOKENS)..index];
            match *token {
                Token::Backticks(command) if among(&program, "ruby perl php") => {
                    drop(self.code(&code.with_text(command), &Flow::Nothing))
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
                Token::Name(name) if among(name, PRINTS) => {
                    let given = arguments(after);
                    self.inline_print(given);
                    if let [Token::Name(variable)] = given {
                        assigned
                            .get(variable)
                            .into_iter()
                            .for_each(|value| self.inline_print(value));
                    }
                }
                Token::Name(name) if among(name, COPIES) => {
                    let given = arguments(after);
                    let comma = given.iter().position(|token| *token == Token::Mark(','));
                    let target = comma.and_then(|comma| self.literal_path(&given[comma + 1..]));
                    target.iter().for_each(|target| self.write(target));
                }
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
                    index >= 2
                        && matches!(arguments[index - 2], Token::Name("process" | "Deno" | "Bun"))
                }
                Token::Name(name) => among(name, "environ ENV getenv get_env _ENV"),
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
            let is_tested = is_tested
                || arguments[index..]
                    .windows(2)
                    .take(4)
                    .any(|pair| matches!(pair, [Token::Mark('?'), Token::Text(_)]));
            let loads = match token {
                Token::Name(name) => among(name, "get_password dotenv_values get_secret_value"),
                Token::Text("dotenv") => arguments.contains(&Token::Name("config")),
                _ => false,
            };
            if loads {
                self.does(Action::Secrets);
            }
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
        let is_method =
            among(name, "unlink rmdir mkdir chmod read_text write_text read_bytes write_bytes")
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
}
