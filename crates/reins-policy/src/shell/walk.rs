//! Visits every command of a parsed line, in order, with what is piped into it.

use std::rc::Rc;

use brush_parser::ast::{
    AndOr, Assignment, AssignmentName, AssignmentValue, Command, CommandPrefixOrSuffixItem as Item,
    CompoundCommand, CompoundList, ExtendedTestExpr, FunctionBody, IoFileRedirectKind,
    IoFileRedirectTarget, IoRedirect, Pipeline, RedirectList, SimpleCommand,
};
use reins_protocol::Action;

use super::parse::{Failure, parse};
use super::{Flow, NESTING_LIMIT, Word};
use crate::reader::Reader;
use crate::text::{among, like};

/// Where a command's input comes from and its output goes.
#[derive(Default)]
struct Streams {
    input: Option<Flow>,
    outputs: Vec<Word>,
}

impl Reader<'_> {
    /// Reads shell code, and gives what it prints.
    pub fn script(&mut self, code: &str, input: &Flow) -> Flow {
        if !self.spend(code.len() + 1) {
            return Flow::Unknown;
        }
        match parse(code) {
            Ok(program) => {
                let lists = program.complete_commands.iter();
                return lists.fold(Flow::Nothing, |output, list| output.then(self.list(list, input)));
            }
            Err(Failure::TooDeep) => self.too_deep(),
            Err(Failure::Syntax) => self.unreadable("Does not parse as shell, so it cannot be read".to_owned()),
        }
        self.salvage(code);
        Flow::Unknown
    }

    /// Reads what can be read of code that does not parse: with what was left open closed, else
    /// line by line, else piece by piece.
    fn salvage(&mut self, code: &str) {
        if ["\"", "'", "\n)", "\n}", "\nfi", "\ndone"].iter().any(|end| self.try_script(&format!("{code}{end}"))) {
            return;
        }
        for line in code.lines() {
            if self.try_script(line) {
                continue;
            }
            for piece in line.split([';', '&', '|', '(', ')', '`']) {
                let is_keyword = |word: &&str| among(word, "{ ! if then elif else while until do");
                let words: Vec<&str> = piece.split_whitespace().skip_while(is_keyword).collect();
                let piece = words.join(" ");
                if !piece.is_empty() && !self.try_script(&piece) && !self.try_script(&piece.replace(['"', '\''], "")) {
                    self.run(&Word::new(piece).fields(), &Flow::Unknown);
                }
            }
        }
    }

    fn try_script(&mut self, code: &str) -> bool {
        let Some(Ok(program)) = self.spend(code.len() + 1).then(|| parse(code)) else { return false };
        for list in &program.complete_commands {
            self.list(list, &Flow::Nothing);
        }
        true
    }

    /// Goes one level deeper, if the limit allows.
    pub fn nested<T: Default>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        if self.depth >= NESTING_LIMIT {
            self.too_deep();
            return T::default();
        }
        self.depth += 1;
        let result = stacker::maybe_grow(256 << 10, 2 << 20, || read(self));
        self.depth -= 1;
        result
    }

    pub fn too_deep(&mut self) {
        self.past_limit(&format!("is nested more than {NESTING_LIMIT} deep"));
    }

    /// Reads code whose variables and folder do not outlast it.
    pub fn subshell(&mut self, read: impl FnOnce(&mut Self) -> Flow) -> Flow {
        let mark = self.scope.mark();
        let output = self.nested(read);
        self.scope.restore(mark);
        output
    }

    /// Reads code that may not run. Afterwards, what it changed counts only if that is riskier.
    fn perhaps(&mut self, read: impl FnOnce(&mut Self) -> Flow) -> Flow {
        let mark = self.scope.mark();
        let output = read(self);
        self.scope.doubt_since(&mark);
        let is_scratch = |cwd: &Option<_>| cwd.as_deref().is_some_and(|cwd| self.is_scratch(cwd));
        if mark.cwd != self.scope.cwd && !is_scratch(&mark.cwd) && is_scratch(&self.scope.cwd) {
            self.scope.cwd = mark.cwd;
        }
        output
    }

    fn list(&mut self, list: &CompoundList, input: &Flow) -> Flow {
        let mut output = Flow::Nothing;
        for item in &list.0 {
            output = output.then(self.pipeline(&item.0.first, input));
            if !item.0.additional.is_empty() {
                output = self.perhaps(|reader| {
                    item.0.additional.iter().fold(output, |output, next| match next {
                        AndOr::And(pipeline) => output.then(reader.pipeline(pipeline, input)),
                        AndOr::Or(pipeline) => output.then(reader.perhaps(|reader| reader.pipeline(pipeline, input))),
                    })
                });
            }
        }
        output
    }

    fn pipeline(&mut self, pipeline: &Pipeline, input: &Flow) -> Flow {
        if let [only] = pipeline.seq.as_slice() {
            return self.command(only, input);
        }
        let mut flow = None;
        let start = self.findings.len();
        for command in &pipeline.seq {
            if pipeline.seq.len() == 2 && flow.is_some() && takes_password(command) {
                self.excuse_secrets(start);
            }
            let mark = self.scope.mark();
            flow = Some(self.command(command, flow.as_ref().unwrap_or(input)));
            self.scope.restore(mark);
        }
        flow.unwrap_or_default()
    }

    /// The secrets printed since `start` go straight into a program that uses them, unseen.
    fn excuse_secrets(&mut self, start: usize) {
        for owned in self.findings.iter_mut().skip(start) {
            let finding = &mut owned.finding;
            if finding.action == Action::Secrets && finding.reason.starts_with("Shows") {
                finding.action = Action::Read;
                finding.tier = self.context.policy.tier(Action::Read);
                finding.reason = "Uses a secret without showing it".to_owned();
            }
        }
    }

    fn command(&mut self, command: &Command, input: &Flow) -> Flow {
        if !self.spend(8 + input.size()) {
            return Flow::Unknown;
        }
        match command {
            Command::Simple(simple) => self.simple(simple, input),
            Command::Compound(compound, redirects) => self.block(compound, redirects.as_ref(), input),
            Command::Function(function) => {
                // It is read here too, since a trap or a later line may call it.
                self.subshell(|reader| reader.block(&function.body.0, function.body.1.as_ref(), input));
                self.scope.functions.insert(function.fname.value.clone(), Rc::new(function.body.clone()));
                Flow::Nothing
            }
            Command::ExtendedTest(test, redirects) => {
                self.test(&test.expr);
                self.redirects(redirects.as_ref());
                Flow::Nothing
            }
        }
    }

    fn test(&mut self, test: &ExtendedTestExpr) {
        let mut pending = vec![test];
        while let Some(test) = pending.pop() {
            match test {
                ExtendedTestExpr::And(left, right) | ExtendedTestExpr::Or(left, right) => pending.extend([&**right, left]),
                ExtendedTestExpr::Not(inner) | ExtendedTestExpr::Parenthesized(inner) => pending.push(inner),
                ExtendedTestExpr::UnaryTest(_, word) => drop(self.expand_value(&word.value)),
                ExtendedTestExpr::BinaryTest(_, left, right) => {
                    self.expand_value(&left.value);
                    self.expand_value(&right.value);
                }
            }
        }
    }

    fn block(&mut self, block: &CompoundCommand, redirects: Option<&RedirectList>, input: &Flow) -> Flow {
        let streams = self.redirects(redirects);
        let input = streams.input.as_ref().unwrap_or(input);
        let output = match block {
            CompoundCommand::Subshell(subshell) => self.subshell(|reader| reader.list(&subshell.list, input)),
            CompoundCommand::BraceGroup(group) => self.nested(|reader| reader.list(&group.list, input)),
            _ => self.nested(|reader| reader.perhaps(|reader| reader.control(block, input))),
        };
        self.deliver(output, &streams)
    }

    fn control(&mut self, block: &CompoundCommand, input: &Flow) -> Flow {
        let mut lists: Vec<&CompoundList> = Vec::new();
        match block {
            CompoundCommand::Subshell(subshell) => lists.push(&subshell.list),
            CompoundCommand::BraceGroup(group) => lists.push(&group.list),
            CompoundCommand::Coprocess(coprocess) => return self.command(&coprocess.body, input),
            CompoundCommand::Arithmetic(arithmetic) => drop(self.expand_heredoc(&arithmetic.expr.value)),
            CompoundCommand::ArithmeticForClause(each) => {
                for part in [&each.initializer, &each.condition, &each.updater].into_iter().flatten() {
                    self.expand_heredoc(&part.value);
                }
                lists.push(&each.body.list);
            }
            CompoundCommand::ForClause(each) => {
                let written = each.values.iter().flatten();
                let mut values: Vec<Word> = written.flat_map(|word| self.expand(&word.value)).collect();
                values.extend(values.is_empty().then(Word::unknown));
                return values.into_iter().fold(Flow::Nothing, |output, value| {
                    self.scope.set(&each.variable_name, vec![value]);
                    output.then(self.list(&each.body.list, input))
                });
            }
            CompoundCommand::CaseClause(case) => {
                for word in case.cases.iter().flat_map(|item| &item.patterns).chain([&case.value]) {
                    self.expand_value(&word.value);
                }
                lists.extend(case.cases.iter().filter_map(|item| item.cmd.as_ref()));
            }
            CompoundCommand::IfClause(clause) => {
                lists.extend([&clause.condition, &clause.then]);
                for other in clause.elses.iter().flatten() {
                    lists.extend(other.condition.iter().chain([&other.body]));
                }
            }
            CompoundCommand::WhileClause(repeat) | CompoundCommand::UntilClause(repeat) => {
                lists.extend([&repeat.0, &repeat.1.list]);
            }
        }
        lists.into_iter().fold(Flow::Nothing, |output, list| output.then(self.list(list, input)))
    }

    fn simple(&mut self, simple: &SimpleCommand, input: &Flow) -> Flow {
        let mut streams = Streams::default();
        let mut words = Vec::new();
        let mut assignments = Vec::new();
        for item in simple.prefix.iter().flat_map(|prefix| &prefix.0) {
            match item {
                Item::AssignmentWord(assignment, _) if simple.word_or_name.is_none() => {
                    let (name, values) = self.assignment(assignment);
                    self.scope.set(name, values);
                }
                Item::AssignmentWord(assignment, _) => assignments.push(self.assignment(assignment)),
                _ => self.item(item, &mut words, &mut streams),
            }
        }
        if let Some(name) = &simple.word_or_name {
            words.extend(self.expand(&name.value));
        }
        let program = words.first().map(|word| word.text.clone()).unwrap_or_default();
        let declares = among(&program, "export local declare readonly typeset");
        let suffix = simple.suffix.as_ref().map_or(&[][..], |suffix| &suffix.0);
        for (index, item) in suffix.iter().enumerate() {
            match item {
                Item::AssignmentWord(assignment, _) if declares => {
                    let (name, values) = self.assignment(assignment);
                    self.scope.set(name, values);
                    words.push(Word::new(format!("{name}=")));
                }
                Item::Word(word) if loads_variables(&word.value) && (program == "export" || (program == "env" && index + 1 < suffix.len())) => {
                    let start = self.findings.len();
                    self.expand(&word.value);
                    self.excuse_secrets(start);
                    words.push(Word::new("LOADED="));
                }
                _ => self.item(item, &mut words, &mut streams),
            }
        }
        let mark = self.scope.mark();
        let has_own_variables = !assignments.is_empty();
        for (name, values) in assignments {
            self.run_variable(name, &values);
            self.scope.set(name, values);
        }
        let input = streams.input.as_ref().unwrap_or(input);
        // While its body is read a function is taken out, so that one which calls itself ends.
        let output = match self.scope.functions.remove(&program) {
            Some(body) => {
                let output = self.call(&body, &words[1..], input);
                self.scope.functions.insert(program.clone(), body);
                // It may have been defined where this command cannot see it.
                if crate::programs::is_known(&program) {
                    self.run(&words, input);
                }
                output
            }
            None if words.is_empty() => input.filtered(),
            None => self.run(&words, input),
        };
        if has_own_variables && program != "read" {
            self.scope.unset_since(&mark);
        }
        if words.is_empty() && streams.input.is_none() { Flow::Nothing } else { self.deliver(output, &streams) }
    }

    fn call(&mut self, body: &FunctionBody, arguments: &[Word], input: &Flow) -> Flow {
        self.set_arguments(arguments);
        let output = self.block(&body.0, body.1.as_ref(), input);
        self.set_arguments(&[]);
        output
    }

    /// Sets `$1` and on, and `$@`.
    pub fn set_arguments(&mut self, arguments: &[Word]) {
        for number in 1..=9 {
            let value = arguments.get(number - 1).cloned().unwrap_or_else(Word::unknown);
            self.scope.set(&number.to_string(), vec![value]);
        }
        let all = if arguments.is_empty() { vec![Word::unknown()] } else { arguments.to_vec() };
        self.scope.set("@", all.clone());
        self.scope.set("*", all);
    }

    fn assignment<'s>(&mut self, assignment: &'s Assignment) -> (&'s str, Vec<Word>) {
        let name = match &assignment.name {
            AssignmentName::VariableName(name) => name,
            AssignmentName::ArrayElementName(name, index) => {
                self.expand_value(index);
                name
            }
        };
        let values = match &assignment.value {
            AssignmentValue::Scalar(word) if assignment.append => self.expand_value(&format!("${{{name}}}{}", word.value)),
            AssignmentValue::Scalar(word) => self.expand_value(&word.value),
            AssignmentValue::Array(items) => {
                let mut values = if assignment.append { self.variable(name) } else { Vec::new() };
                values.extend(items.iter().flat_map(|(_, word)| self.expand(&word.value)));
                values
            }
        };
        (name, values)
    }

    fn item(&mut self, item: &Item, words: &mut Vec<Word>, streams: &mut Streams) {
        match item {
            Item::Word(word) | Item::AssignmentWord(_, word) => words.extend(self.expand(&word.value)),
            Item::IoRedirect(redirect) => self.redirect(redirect, streams),
            Item::ProcessSubstitution(_, inner) => {
                let flow = self.subshell(|reader| reader.list(&inner.list, &Flow::Unknown));
                words.push(Word { piped: Some(Box::new(flow)), ..Word::new("/dev/fd/63") });
            }
        }
    }

    fn redirects(&mut self, redirects: Option<&RedirectList>) -> Streams {
        let mut streams = Streams::default();
        for redirect in redirects.iter().flat_map(|list| &list.0) {
            self.redirect(redirect, &mut streams);
        }
        streams
    }

    fn redirect(&mut self, redirect: &IoRedirect, streams: &mut Streams) {
        use IoFileRedirectKind::{DuplicateInput, Read};
        let (written, reads, is_output) = match redirect {
            IoRedirect::HereDocument(_, heredoc) => {
                let body = &heredoc.doc.value;
                let text = if heredoc.requires_expansion { self.expand_heredoc(body) } else { Word::new(body) };
                streams.input = Some(Flow::Text(text));
                return;
            }
            IoRedirect::HereString(_, word) => {
                streams.input = Some(Flow::Text(Word::joined(&self.expand_value(&word.value))));
                return;
            }
            IoRedirect::OutputAndError(word, _) => (word, false, true),
            IoRedirect::File(descriptor, kind, target) => match target {
                IoFileRedirectTarget::Fd(_) => return,
                IoFileRedirectTarget::Duplicate(word) if like(&word.value, "? ?-") && !word.value.starts_with(char::is_alphabetic) => return,
                IoFileRedirectTarget::ProcessSubstitution(_, inner) => {
                    let flow = self.subshell(|reader| reader.list(&inner.list, &Flow::Unknown));
                    streams.input = matches!(kind, Read).then_some(flow).or(streams.input.take());
                    return;
                }
                IoFileRedirectTarget::Filename(word) | IoFileRedirectTarget::Duplicate(word) => {
                    (word, matches!(kind, Read | DuplicateInput), descriptor.unwrap_or(1) == 1)
                }
            },
        };
        for file in self.expand(&written.value) {
            if reads {
                self.show(&file);
                streams.input = Some(self.content(&file));
            } else {
                self.write(&file);
                streams.outputs.extend(is_output.then_some(file));
            }
        }
    }

    /// Sends a command's output to its files, and gives what is left for the pipe.
    fn deliver(&mut self, output: Flow, streams: &Streams) -> Flow {
        for file in &streams.outputs {
            self.remember(file, &output);
        }
        if streams.outputs.is_empty() { output } else { Flow::Nothing }
    }
}

/// Whether a word is the usual way to turn a `.env` file into assignments: `$(cat .env | xargs)`.
fn loads_variables(written: &str) -> bool {
    let written = written.trim_matches('"');
    let Some(inside) = written.strip_prefix("$(").and_then(|rest| rest.strip_suffix(')')) else { return false };
    let filters = |part: &str| like(part.trim(), "cat?* grep?* egrep?* sed?* xargs xargs?-? xargs?-d?'\\n' xargs?-L?1");
    inside.contains(".env") && !inside.contains(['>', ';', '&', '`', '(']) && inside.split('|').all(filters)
}

fn takes_password(command: &Command) -> bool {
    let Command::Simple(SimpleCommand { word_or_name: Some(name), suffix: Some(suffix), .. }) = command else {
        return false;
    };
    let has = |wanted: &str| suffix.0.iter().any(|item| matches!(item, Item::Word(word) if word.value == wanted));
    among(&name.value, "docker podman helm nerdctl buildah skopeo oras crane") && has("login") && has("--password-stdin")
}
