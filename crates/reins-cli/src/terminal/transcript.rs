//! Prints a space's frames as they come.
//!
//! The same text can come three times: as deltas, as stored pieces, and whole. A terminal cannot
//! take anything back, so this keeps track of what it has printed.

use std::collections::{HashMap, VecDeque};

use reins_protocol::{
    Answer, Block, CallId, Card, Channel, Entry, Event, Outcome, Piece, Reply, ServerFrame,
    SpaceSummary, ToolCall, ToolResult, ToolStatus, Usage,
};

use super::{Style, note, say_json, show, words};

/// How much of a finished call's output or diff is printed.
const RESULT_LINES: usize = 40;

pub struct Transcript {
    space: SpaceSummary,
    json: bool,
    /// Set for `reins run`, which reports failures itself; true if the user can type answers.
    live: Option<bool>,
    /// Whether deltas have been printed since the last stored events.
    ahead: bool,
    /// The channel of the line that is open, if one is.
    open_line: Option<Channel>,
    answer: String,
    reasoning: String,
    calls: HashMap<CallId, Call>,
    /// Only the first is on screen, so that a typed number can mean no other.
    cards: VecDeque<Card>,
    usage: Usage,
    outcome: Option<Outcome>,
}

struct Call {
    call: ToolCall,
    announced: bool,
    /// The start of the output that has been printed.
    printed: String,
}

impl Transcript {
    pub fn new(space: &SpaceSummary, json: bool) -> Self {
        Self {
            space: space.clone(),
            json,
            live: None,
            ahead: false,
            open_line: None,
            answer: String::new(),
            reasoning: String::new(),
            calls: HashMap::new(),
            cards: VecDeque::new(),
            usage: Usage::default(),
            outcome: None,
        }
    }

    pub fn live(self, attended: bool) -> Self {
        Self { live: Some(attended), ..self }
    }

    pub fn waiting_card(&self) -> Option<&Card> {
        self.cards.front()
    }

    pub fn is_done(&self) -> bool {
        self.outcome == Some(Outcome::Done)
    }

    pub fn show(&mut self, frame: &ServerFrame) {
        match frame {
            ServerFrame::Events { entries, .. } => {
                entries.iter().for_each(|entry| self.entry(entry));
                self.ahead = false;
            }
            ServerFrame::Delta { piece, .. } if !self.json => {
                self.piece(piece);
                self.ahead = true;
            }
            _ => {}
        }
    }

    pub fn end_line(&mut self) {
        if self.open_line.take().is_some() {
            show("\n", Style::Plain);
        }
    }

    fn line(&mut self, text: &str, style: Style) {
        self.end_line();
        show(&format!("{text}\n"), style);
    }

    fn entry(&mut self, entry: &Entry) {
        if let Event::RunEnded { outcome, .. } = entry.event {
            self.outcome = Some(outcome);
        }
        if self.json {
            if let (Event::CardRaised { card }, Some(_)) = (&entry.event, self.live) {
                note(&words::how_to_answer(card));
            }
            return say_json(entry);
        }
        match &entry.event {
            Event::SpaceCreated { name, .. } => {
                let paths = self.space.paths.iter().map(|path| format!("\n{}", path.display()));
                let paths: String = paths.collect();
                self.line(&format!("Space {}: {name}{paths}", self.space.id), Style::Dim);
            }
            Event::MessagePosted { text, .. } => {
                let quoted: Vec<String> = text.lines().map(|line| format!("> {line}")).collect();
                self.line(&format!("\n{}\n", quoted.join("\n")), Style::Bold);
            }
            Event::MessageUnsent { .. } => self.line("A held message was not sent.", Style::Yellow),
            Event::ModeChanged { mode, cause } => {
                let cause = cause.as_deref().unwrap_or_default();
                self.line(format!("The mode is now {mode}. {cause}").trim_end(), Style::Dim);
            }
            Event::RunStarted { .. } => self.usage = Usage::default(),
            Event::StepStarted { .. } => self.start_over(),
            Event::Streamed { piece, .. } if !self.ahead => self.piece(piece),
            Event::StepRetrying { delay_ms, problem, .. } => {
                self.start_over();
                let seconds = delay_ms.div_ceil(1000);
                self.line(&format!("{problem} Retrying in {seconds} s."), Style::Yellow);
            }
            Event::StepFinished { reply, .. } => self.reply(reply),
            Event::CardRaised { card } => {
                self.cards.push_back(card.clone());
                if self.cards.len() == 1 || self.live != Some(true) {
                    self.card(card);
                }
            }
            Event::CardAnswered { card, .. } | Event::CardWithdrawn { card } => {
                if let Event::CardAnswered { answer, client, .. } = &entry.event {
                    let verb =
                        if matches!(answer, Answer::Deny { .. }) { "Denied" } else { "Approved" };
                    self.line(&format!("  {verb} {}.", client.place()), Style::Dim);
                }
                let was_shown = self.cards.front().is_some_and(|first| first.id == *card);
                self.cards.retain(|waiting| waiting.id != *card);
                if let Some(next) =
                    self.cards.front().cloned().filter(|_| was_shown && self.live == Some(true))
                {
                    self.card(&next);
                }
            }
            Event::ToolStarted { call, .. } => self.announce(call),
            Event::ToolFinished { call, result, .. } => self.result(call, result),
            Event::ProvisionFailed { problem } | Event::RunPaused { problem, .. }
                if self.live.is_none() =>
            {
                self.line(&words::problem(problem), Style::Red);
            }
            Event::RunEnded { outcome, problem, .. } => {
                let word = match outcome {
                    Outcome::Done => "Done",
                    Outcome::Stopped => "Stopped",
                    Outcome::Failed => "Failed",
                };
                self.line(&format!("\n{word} ({})", words::usage(&self.usage)), Style::Dim);
                if let Some(problem) = problem.as_ref().filter(|_| self.live.is_none()) {
                    self.line(&words::problem(problem), Style::Red);
                }
            }
            Event::ChangesPublished { repos, .. } => {
                for changed in repos {
                    let worktree =
                        self.space.worktrees.iter().find(|tree| tree.repo == changed.repo);
                    if let Some(worktree) = worktree {
                        let text = words::changes(worktree, &self.space.branch, &changed.changes);
                        self.line(&text, Style::Plain);
                    }
                }
            }
            _ => {}
        }
    }

    fn start_over(&mut self) {
        self.end_line();
        self.answer.clear();
        self.reasoning.clear();
    }

    fn piece(&mut self, Piece { channel, text }: &Piece) {
        match channel {
            Channel::Text => self.answer.push_str(text),
            Channel::Reasoning => self.reasoning.push_str(text),
            Channel::Output { call } => {
                if let Some(call) =
                    self.calls.get_mut(call).filter(|call| call.printed.len() < 1 << 16)
                {
                    call.printed.push_str(text);
                }
            }
        }
        self.print(channel, text);
    }

    fn print(&mut self, channel: &Channel, text: &str) {
        for part in text.split_inclusive('\n') {
            if self.open_line.as_ref() != Some(channel) {
                self.end_line();
                if matches!(channel, Channel::Output { .. }) {
                    show("    ", Style::Plain);
                }
            }
            show(part, if *channel == Channel::Text { Style::Plain } else { Style::Dim });
            self.open_line = Some(channel.clone()).filter(|_| !part.ends_with('\n'));
        }
    }

    fn reply(&mut self, reply: &Reply) {
        self.usage += reply.usage;
        let (mut reasoning, mut answer) = (String::new(), String::new());
        for block in &reply.blocks {
            match block {
                Block::Reasoning { text, .. } => reasoning.push_str(text),
                Block::Text { text, .. } => answer.push_str(text),
                Block::ToolCall { call, .. } => {
                    let entry =
                        Call { call: call.clone(), announced: false, printed: String::new() };
                    self.calls.insert(call.id.clone(), entry);
                }
            }
        }
        self.print(
            &Channel::Reasoning,
            reasoning.strip_prefix(&self.reasoning).unwrap_or_default(),
        );
        if answer.trim() != self.answer.trim() {
            self.print(&Channel::Text, answer.strip_prefix(&self.answer).unwrap_or(&answer));
        }
        self.start_over();
    }

    fn card(&mut self, card: &Card) {
        self.line(&words::card(card), Style::Yellow);
        if self.live == Some(true) {
            self.line(&format!("  {}   (a note may follow 1)", words::options(card)), Style::Bold);
        } else {
            self.line(&format!("  {}", words::how_to_answer(card)), Style::Plain);
        }
    }

    fn announce(&mut self, id: &CallId) {
        if let Some(call) = self.calls.get_mut(id).filter(|call| !call.announced) {
            call.announced = true;
            let text = format!("• {}", words::call(&call.call));
            self.line(&text, Style::Bold);
        }
    }

    fn result(&mut self, id: &CallId, result: &ToolResult) {
        self.announce(id);
        let Some(Call { call, printed, .. }) = self.calls.remove(id) else { return };
        if let Some(diff) = &result.diff {
            let lines: Vec<&str> =
                diff.lines().skip_while(|line| !line.starts_with("@@")).collect();
            for line in lines.iter().take(RESULT_LINES) {
                let style = match line.chars().next() {
                    Some('+') => Style::Green,
                    Some('-') => Style::Red,
                    _ => Style::Dim,
                };
                self.line(&format!("    {line}"), style);
            }
            if lines.len() > RESULT_LINES {
                self.line(&format!("    … {} more lines", lines.len() - RESULT_LINES), Style::Dim);
            }
        } else if call.name == "bash" || result.status != ToolStatus::Ok {
            // Where the live output and the result part ways, the result's end says how it went.
            let rest = result.text.strip_prefix(printed.trim_end());
            let keep = if rest.is_some() { RESULT_LINES } else { 3 };
            let rest = rest.unwrap_or(&result.text);
            let lines: Vec<&str> =
                rest.strip_prefix('\n').unwrap_or(rest).split_inclusive('\n').collect();
            let skipped = lines.len().saturating_sub(keep);
            if skipped > 0 {
                self.line("    …", Style::Dim);
            }
            if rest.starts_with('\n') {
                self.end_line();
            }
            self.print(&Channel::Output { call: call.id }, &lines[skipped..].concat());
        }
        self.end_line();
    }
}
