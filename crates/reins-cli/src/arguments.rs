//! The command line, as typed.

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{PathBufValueParser, PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand};
use reins_protocol::{Answer, Mode};

/// Chat with coding agents that work in their own git worktrees.
///
/// With no command, Reins starts its server, adds the repo at PATH, and opens the browser signed
/// in. SPACE is a space's id or name.
#[derive(Parser)]
#[command(name = "reins", version)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    /// The repo to add [default: the current one]
    #[arg(value_parser = PathBufValueParser::new().try_map(not_a_mistyped_command))]
    pub path: Option<PathBuf>,
    /// Print the sign-in address without opening a browser
    #[arg(long)]
    pub no_open: bool,
    /// Print one JSON object a line
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Give a task to an agent in a new space on the current repo, and watch it work
    Run(RunOptions),
    /// Make a space and print its id
    New(NewOptions),
    /// Send a message to a space
    Send {
        space: String,
        /// The message; `-` reads it from standard input
        #[arg(allow_hyphen_values = true, value_parser = not_a_mistyped_flag)]
        text: String,
    },
    /// Wait until a space is idle (exit 0), has failed (1) or asks (3); 124 on timeout
    Wait {
        space: String,
        #[arg(long, value_name = "SECONDS", value_parser = seconds)]
        timeout: Option<Duration>,
    },
    /// Print a space's transcript
    Log {
        space: String,
        /// Keep printing as it grows
        #[arg(long, short)]
        follow: bool,
    },
    /// End a space's runs and processes
    Stop { space: String },
    /// Carry on a run that failed or paused, or retry making the worktrees
    Resume {
        space: String,
        /// Switch the space to this model first
        #[arg(long, value_name = "PROVIDER/NAME")]
        model: Option<String>,
    },
    /// List the spaces
    Ls,
    /// Print the path of each of a space's worktrees
    Path { space: String },
    /// List the cards that wait for an answer
    Inbox,
    /// Answer a card
    Answer {
        id: String,
        /// `deny`, `approve`, `approve-8h`, `allow-host`, or a number on the card
        #[arg(value_parser = choice)]
        choice: Choice,
        /// A note to the agent, with `deny`
        #[arg(long, allow_hyphen_values = true)]
        text: Option<String>,
    },
    /// Print or set a space's mode
    Mode {
        space: String,
        #[arg(value_parser = mode())]
        mode: Option<Mode>,
        /// Accept the mode's warning
        #[arg(long, short)]
        yes: bool,
    },
    /// Say what each mode would do with a shell command, without running it
    Check {
        #[arg(required_unless_present = "stdin", conflicts_with = "stdin")]
        command: Option<String>,
        /// Read one {"command": …} a line, and answer each in order
        #[arg(long)]
        stdin: bool,
    },
    /// Answer another agent's hook with Reins's policy
    Hook {
        #[command(subcommand)]
        agent: HookAgent,
    },
    /// Print the latest decisions, oldest first
    Audit {
        space: Option<String>,
        /// How many
        #[arg(long, short = 'n', default_value_t = 100)]
        limit: usize,
    },
    /// Open the browser signed in, without adding a repo
    Open { space: Option<String> },
    /// Serve in the foreground
    Serve {
        /// 0 picks a free one
        #[arg(long)]
        port: Option<u16>,
        /// Leave the terminal's session, and report the start as JSON
        #[arg(long, hide = true)]
        detached: bool,
    },
    /// End the server; live runs carry on when it next starts
    Shutdown,
    /// Check git, the sandbox, copy-on-write and the model
    Doctor,
}

#[derive(Subcommand)]
pub enum HookAgent {
    /// Claude Code's PreToolUse hook
    Claude {
        /// The mode whose tiers apply
        #[arg(long, value_parser = mode(), default_value = "auto")]
        mode: Mode,
        /// Also approve what the mode would run, in place of Claude Code's own prompts
        #[arg(long)]
        allow: bool,
    },
}

#[derive(Args)]
pub struct RunOptions {
    /// What to do; `-` reads it from standard input
    #[arg(allow_hyphen_values = true, value_parser = not_a_mistyped_flag)]
    pub prompt: String,
    /// Deny whatever would ask
    #[arg(long)]
    pub unattended: bool,
    #[command(flatten)]
    pub start: StartOptions,
}

#[derive(Args)]
pub struct NewOptions {
    #[arg(allow_hyphen_values = true, value_parser = not_a_mistyped_flag)]
    pub name: String,
    /// A repo to work on; repeat for several [default: the current one, if any]
    #[arg(long = "repo", value_name = "PATH")]
    pub repos: Vec<PathBuf>,
    /// Start with an empty folder, even inside a repo
    #[arg(long, conflicts_with_all = ["repos", "from"])]
    pub no_repo: bool,
    /// An agent to add
    #[arg(long = "agent", value_name = "NAME")]
    pub agents: Vec<String>,
    #[command(flatten)]
    pub start: StartOptions,
}

#[derive(Args)]
pub struct StartOptions {
    /// The space's mode; naming one accepts its warning
    #[arg(long, value_parser = mode())]
    pub mode: Option<Mode>,
    /// Start from this git ref, not from the checkout as it stands
    #[arg(long, value_name = "REF")]
    pub from: Option<String>,
    /// The model [default: REINS_MODEL, else the workspace's]
    #[arg(long, value_name = "PROVIDER/NAME")]
    pub model: Option<String>,
}

/// `None` is an answer that no approval card offers.
#[derive(Clone)]
pub struct Choice(pub Option<Answer>);

pub fn choice(text: &str) -> Result<Choice, &'static str> {
    Ok(Choice(match text {
        "deny" | "1" => Some(Answer::Deny { note: None }),
        "approve" | "2" => Some(Answer::Approve),
        "approve-8h" | "3" => Some(Answer::Approve8h),
        "allow-host" | "4" => Some(Answer::AllowHost),
        _ if text == "skip" || text.parse::<u32>().is_ok() => None,
        _ => return Err("it must be `deny`, `approve`, `approve-8h`, `allow-host` or a number"),
    }))
}

/// Text may start with a dash, but a lone `--word` is a flag that does not exist.
fn not_a_mistyped_flag(text: &str) -> Result<String, &'static str> {
    let is_word =
        |rest: &str| rest.starts_with(char::is_alphabetic) && !rest.contains(char::is_whitespace);
    if text.strip_prefix("--").is_some_and(is_word) {
        Err("there is no such flag")
    } else {
        Ok(text.to_owned())
    }
}

fn not_a_mistyped_command(path: PathBuf) -> Result<PathBuf, &'static str> {
    if path.exists() || path.to_string_lossy().contains('/') {
        Ok(path)
    } else {
        Err("it is neither a command nor a folder")
    }
}

fn mode() -> impl TypedValueParser<Value = Mode> {
    let names = PossibleValuesParser::new(Mode::ALL.iter().map(|mode| mode.id()));
    names.try_map(|name| Mode::from_id(&name).ok_or("it is no mode"))
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().and_then(|number| Duration::try_from_secs_f64(number).ok());
    seconds.ok_or("it must be a number of seconds, 0 or more")
}
