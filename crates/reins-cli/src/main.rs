//! The `reins` program: arguments and the terminal. Its commands are clients of the HTTP API.

mod arguments;
mod client;
mod commands;
mod follow;
mod launch;
mod machine;
mod terminal;

use std::process::ExitCode;

use arguments::{Arguments, Command, HookAgent};
use clap::Parser;
use commands::{cards, check, doctor, hook, run, safety, serve, spaces, start, watch};
use reins_protocol::Problem;

/// The hidden first argument with which the executor starts this program for each command.
const SUPERVISE: &str = "__supervise";

fn main() -> ExitCode {
    if std::env::args_os().nth(1).is_some_and(|first| first == SUPERVISE) {
        return reins_sandbox::supervise();
    }
    let arguments = Arguments::parse();
    let mut runtime = match arguments.command {
        Some(Command::Serve { .. }) => tokio::runtime::Builder::new_multi_thread(),
        _ => tokio::runtime::Builder::new_current_thread(),
    };
    let outcome = match runtime.enable_all().build() {
        Ok(runtime) => {
            let outcome = runtime.block_on(dispatch(arguments));
            // A copy or a read of the terminal may still be blocking a thread.
            runtime.shutdown_background();
            outcome
        }
        Err(error) => Err(Problem::new(format!("Reins could not start: {error}."))),
    };
    outcome.unwrap_or_else(|problem| {
        terminal::complain(&problem);
        ExitCode::FAILURE
    })
}

async fn dispatch(
    Arguments { command, path, no_open, json }: Arguments,
) -> Result<ExitCode, Problem> {
    match command {
        None => start::start(path, no_open).await?,
        Some(Command::Open { space }) => start::open(space).await?,
        Some(Command::Serve { port, detached }) => serve::serve(port, detached).await?,
        Some(Command::Shutdown) => serve::shutdown().await?,
        Some(Command::Run(options)) => return run::run(options, json).await,
        Some(Command::New(options)) => spaces::new(options, json).await?,
        Some(Command::Send { space, text }) => spaces::send(&space, text, json).await?,
        Some(Command::Stop { space }) => spaces::stop(&space, json).await?,
        Some(Command::Resume { space, model }) => spaces::resume(&space, model, json).await?,
        Some(Command::Wait { space, timeout }) => return watch::wait(&space, timeout, json).await,
        Some(Command::Log { space, follow }) => watch::log(&space, follow, json).await?,
        Some(Command::Ls) => spaces::list(json).await?,
        Some(Command::Path { space }) => spaces::path(&space, json).await?,
        Some(Command::Inbox) => cards::inbox(json).await?,
        Some(Command::Answer { id, choice, text }) => {
            cards::answer(&id, choice, text, json).await?
        }
        Some(Command::Mode { space, mode, yes }) => safety::mode(&space, mode, yes, json).await?,
        Some(Command::Audit { space, limit }) => safety::audit(space, limit, json).await?,
        Some(Command::Check { command, .. }) => return check::check(command, json),
        Some(Command::Hook { agent: HookAgent::Claude { mode, allow } }) => {
            hook::claude(mode, allow)
        }
        Some(Command::Doctor) => return doctor::doctor(json).await,
    }
    Ok(ExitCode::SUCCESS)
}
