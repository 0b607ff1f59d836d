//! Reads one command by its program's rules.

use reins_protocol::{Action, Tier};

use super::inner::inner_command;
use super::pattern::{Doubt, Subject};
use super::{Effect, Inner, Program};
use crate::files::Extent;
use crate::options::Options;
use crate::programs::asks_for_help;
use crate::programs::files::is_remote_path;
use crate::reader::{Reader, Site};
use crate::shell::{Flow, Word};
use crate::text::{among, like};
use crate::{describe, verbs};

/// Flags that point a client at other config, credentials or code than the user's own.
const CONFIGURING: &str = "--*config* --*-file --*plugin* --endpoint* --server --host --hostname -H --url \
    --api-url --address -address --token --as --post-renderer --pager --web --editor --*proxy* --insecure* \
    --ca-bundle --log-dir --cache-dir --profile-output --output-dir* --raw";

/// A command, with the rule that it met.
pub struct Matched<'c> {
    pub program: &'c Program,
    pub options: &'c Options<'c>,
    /// The operands after those that the rule matched.
    rest: &'c [&'c Word],
    /// The words from the first of those on, flags included.
    tail: &'c [Word],
    pub input: &'c Flow,
}

impl Program {
    fn options<'w>(&self, words: &'w [Word]) -> Options<'w> {
        if self.is("long-flags") {
            Options::parse_long(words, &self.values)
        } else {
            Options::parse(words, &self.values)
        }
    }

    /// The effects of the rule that matches, and how many operands it took. Where a word may be a
    /// flag's value or a subcommand, both readings are tried and the riskier one counts.
    fn select(&self, options: &Options<'_>) -> (&[Effect], usize) {
        let operands =
            options.operands.iter().map(|operand| operand.word.text.to_ascii_lowercase());
        let subject = Subject { options, operands: operands.collect() };
        let first = |doubt| {
            self.rules.iter().find_map(|rule| {
                Some((rule.effects.as_slice(), rule.pattern.matches(&subject, doubt)?))
            })
        };
        let risk = |effects: &[Effect]| match effects {
            [.., Effect::Runs(_)] => Tier::Forbidden,
            [Effect::Does(action), ..] => describe(*action).default_tier,
            _ => Tier::Free,
        };
        let has_doubt = options.operands.iter().any(|operand| operand.doubtful);
        let readings =
            [has_doubt.then(|| first(Doubt::IsValue)).flatten(), first(Doubt::IsOperandIfItFits)];
        readings
            .into_iter()
            .flatten()
            .max_by_key(|(effects, _)| risk(effects))
            .unwrap_or((&self.otherwise, 0))
    }
}

impl Reader<'_> {
    pub fn by_rules(&mut self, program: &Program, words: &[Word], input: &Flow) -> Flow {
        let mut options = program.options(words);
        let (effects, taken) = program.select(&options);
        let mut inner = None;
        if let Some(Effect::Runs(how)) = effects.last() {
            let start = taken.checked_sub(1).map_or(0, |last| options.operands[last].index + 1);
            let command = inner_command(&words[start..], &program.values);
            // The inner command's flags are its own.
            options = program.options(&words[..words.len() - command.len()]);
            inner = Some((*how, command));
        }
        let is_drastic = effects.iter().any(|effect| {
            matches!(
                effect,
                Effect::Does(Action::Power | Action::Wipe) | Effect::Deletes | Effect::Shows
            )
        });
        let is_short_help = !is_drastic
            && inner.is_none()
            && words.last().is_some_and(|word| word.text == "-h")
            && !among("-h", &program.values);
        let has_subcommands = !program.rules.is_empty()
            && !is_drastic
            && matches!(effects, [Effect::Does(_) | Effect::Verbs | Effect::Local]);
        let is_version = has_subcommands && matches!(words, [only] if among(&only.text, "-v -V"));
        if asks_for_help(&options, is_drastic)
            || is_version
            || is_short_help
            || (options.operand(0) == "help" && has_subcommands)
        {
            self.does(Action::Read);
            return Flow::Unknown;
        }
        let is_dry = options.is_dry_run() || options.is_on(program.dry);
        let rest: Vec<&Word> = options.words().into_iter().skip(taken).collect();
        let tail = options.operands.get(taken).map_or(&[][..], |first| &words[first.index..]);
        let matched = Matched { program, options: &options, rest: &rest, tail, input };
        for effect in effects {
            match effect {
                Effect::Does(Action::Secrets)
                    if !is_dry || !among(options.operand(0), "delete") =>
                {
                    self.effect(*effect, &matched)
                }
                Effect::Shows
                | Effect::Sends
                | Effect::Deletes
                | Effect::Local
                | Effect::Does(Action::Build) => self.effect(*effect, &matched),
                // npm keeps a `--dry-run` for itself, and runs the script for real.
                Effect::Tasks if self.current.program == "npm" => self.effect(*effect, &matched),
                Effect::Tasks if is_dry => self.builds(),
                _ if is_dry => self.act(Action::Read, &matched),
                _ => self.effect(*effect, &matched),
            }
        }
        options.values(&program.input).for_each(|file| self.show(file));
        options.values(&program.output).for_each(|file| self.write(file));
        let has_remote_script = program.is("credentials") && options.has(&program.script);
        let is_remote = has_remote_script || matches!(inner, Some((Inner::Remote, _)));
        if has_remote_script {
            self.leaves();
        }
        let site = match inner {
            Some((Inner::Contained, _)) => Site::Container,
            _ if is_remote => {
                let (mut names, hints) = self.place_names(&options, program.is("kubernetes"));
                names.extend(
                    hints
                        .into_iter()
                        .skip(1)
                        .filter(|hint| crate::labels::guess(hint).is_some())
                        .take(4),
                );
                Site::Remote(names)
            }
            _ => self.site.clone(),
        };
        let mut output = input.filtered();
        for code in options.values(&program.script) {
            output = self.at(site.clone(), |reader| reader.code(code, input));
        }
        match inner {
            Some((how, command)) if !is_dry => self.run_inner(how, site, command, &matched),
            _ if matches!(input, Flow::Names(_))
                && among(&self.current.program, "sort head tail uniq tac shuf") =>
            {
                input.clone()
            }
            _ if effects == [Effect::Shows]
                && rest.iter().any(|file| self.content(file) == Flow::Download) =>
            {
                Flow::Download
            }
            _ => output,
        }
    }

    fn effect(&mut self, effect: Effect, matched: &Matched<'_>) {
        let Matched { options, rest, .. } = *matched;
        let files = rest.iter().copied();
        match effect {
            Effect::Does(action) => self.act(action, matched),
            Effect::Local => self.builds(),
            Effect::Verbs => self.act(verbs::of_client(options), matched),
            Effect::Tasks => self.tasks(rest, matched.tail, options),
            Effect::Script => match matched.tail.split_first() {
                Some((file, arguments)) => self.unknown_program(file, arguments),
                None => self.builds(),
            },
            Effect::Selects => {
                self.scope.selected = rest.first().map(|name| name.text.clone());
                self.changes_something();
            }
            Effect::Shows => {
                files.for_each(|file| self.show(file));
                self.show_input(matched.input);
                self.does(Action::Read);
            }
            Effect::Sends => files.for_each(|file| self.expose_tree(file, "Sends")),
            Effect::Writes => files.for_each(|file| self.write(file)),
            Effect::WritesLast => files.last().into_iter().for_each(|file| self.write(file)),
            Effect::Converts => {
                files.enumerate().for_each(|(index, file)| {
                    if index == 0 { self.show(file) } else { self.write(file) }
                });
                self.show_input(matched.input);
            }
            Effect::Empties => files.for_each(|file| {
                match self.vital(&self.locate(file, true), file).filter(|_| file.wild) {
                    Some(what) => self.wipe(format!("Empties the files of {what}")),
                    None => self.write(file),
                }
            }),
            Effect::Touches => files.for_each(|file| self.touch(file, "Makes", Extent::One)),
            Effect::Deletes => files.for_each(|file| self.delete(file, Extent::Tree)),
            Effect::Copies => self.copy_by_client(matched),
            Effect::Sql => {
                let flagged = options.values(
                    "-q --query --sql --command -c --execute -e --query-string --statement",
                );
                let code: Vec<&Word> =
                    flagged.chain(files).filter(|word| word.text.contains(' ')).collect();
                let writes =
                    options.has("-f --file --filename") || self.sql_writes(&code, matched.input);
                self.act(if writes { Action::DbWrite } else { Action::Read }, matched);
            }
            Effect::Inline => files.for_each(|code| self.inline(code)),
            Effect::Runs(_) => {}
        }
    }

    fn copy_by_client(&mut self, matched: &Matched<'_>) {
        let sure = |word: &&Word| {
            is_remote_path(&word.text)
                || !matched.options.flags.iter().take(64).any(|flag| {
                    flag.name.starts_with("--")
                        && !like(&flag.name, "--recursive --delete* --quiet --no-*")
                        && flag.next.is_some_and(|next| std::ptr::eq(next, *word))
                })
        };
        let paths: Vec<&Word> = matched.rest.iter().copied().filter(sure).collect();
        let Some((destination, sources)) = paths.split_last() else {
            return self.act(Action::RemoteChange, matched);
        };
        let local = sources.iter().filter(|source| !is_remote_path(&source.text));
        local.for_each(|source| self.expose_tree(source, "Sends"));
        if is_remote_path(&destination.text) || destination.unknown {
            self.act(Action::RemoteChange, matched);
        } else {
            self.change(destination, "Downloads to", Extent::Tree);
            self.act(Action::Edit, matched);
        }
    }

    fn act(&mut self, action: Action, matched: &Matched<'_>) {
        let Matched { program, options, .. } = *matched;
        let has_credentials = program.is("credentials");
        let place = || match program.is("unlabelled") {
            true => {
                (options.values("-R --repo").map(|repo| repo.text.clone()).collect(), Vec::new())
            }
            false => self.place_names(options, program.is("kubernetes")),
        };
        match action {
            Action::Read if has_credentials => {
                let reads_file = options
                    .values("-f --filename")
                    .any(|file| !self.is_scratch(&self.locate(file, true).path));
                let has_file_address =
                    options.words().iter().any(|word| like(&word.text, "file://* fileb://*"));
                return self.queries(!options.has(CONFIGURING) && !reads_file && !has_file_address);
            }
            Action::Read => return self.does(action),
            Action::Build if !has_credentials => return self.builds(),
            Action::RemoteChange | Action::RemoteDelete if !program.is("unlabelled") => {
                let (names, hints) = place();
                self.change_remote(action, &names, &hints);
            }
            Action::ProdChange if self.context.policy.label(&self.current.program).is_none() => {
                self.does(Action::RemoteChange);
                let reason = format!(
                    "Changes production, which is its default target ({})",
                    self.current.summary
                );
                self.found(action, reason, Some(&self.current.program.clone()));
            }
            Action::SystemChange if has_credentials => {
                self.does(action);
                let names: Vec<String> =
                    options.values("--context -H --host").map(|name| name.text.clone()).collect();
                let set = ["DOCKER_HOST", "DOCKER_CONTEXT"]
                    .iter()
                    .filter_map(|name| self.scope.text(name));
                let names: Vec<String> = set.map(str::to_owned).chain(names).collect();
                self.check_production(&names, &[]);
            }
            Action::Secrets
                if among(options.operand(0), "get auth read ecr kv secrets acr")
                    || options.operands.is_empty() =>
            {
                let is_change = options.words().iter().take(4).any(|word| {
                    like(&word.text, "set put* delete* create* destroy rm rotate* add patch")
                });
                let verb = if is_change { "Changes" } else { "Shows" };
                self.found(action, format!("{verb} secrets ({})", self.current.summary), None);
            }
            _ => {
                let (names, _) = place();
                if names.is_empty() {
                    self.does(action)
                } else {
                    self.does_to(action, &names.join("/"))
                }
            }
        }
        let needs_rights = matches!(
            action,
            Action::SystemChange
                | Action::FilesWriteOutside
                | Action::FilesDeleteOutside
                | Action::Power
                | Action::Wipe
                | Action::AppsData
                | Action::Publish
                | Action::Secrets
                | Action::SkillsChange
        );
        if action == Action::Secrets
            && !self
                .findings
                .last()
                .is_some_and(|last| last.finding.reason.starts_with("Shows secrets"))
        {
            self.changes_something();
        }
        if (has_credentials || needs_rights) && !program.is("inside") {
            self.leaves();
        }
        // A package manager runs the project's own scripts as it publishes.
        if action == Action::Publish && !has_credentials {
            self.runs_unread();
        }
    }
}
