//! `reins doctor`: tries each thing that Reins depends on, with no server.

use std::process::ExitCode;

use reins_hub::{Home, Settings};
use reins_protocol::{Problem, SandboxStatus};
use reins_worktree::Git;
use serde::Serialize;

use crate::machine;
use crate::terminal::{say, say_json};

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Health {
    Ok,
    /// Reins works, but could work better.
    Note,
    Failed,
}

#[derive(Serialize)]
struct Check {
    check: &'static str,
    status: Health,
    #[serde(flatten)]
    detail: Problem,
}

impl Check {
    /// `otherwise` is how bad it is if `outcome` is an error.
    fn new(check: &'static str, outcome: Result<String, Problem>, otherwise: Health) -> Self {
        match outcome {
            Ok(message) => Self { check, status: Health::Ok, detail: Problem::new(message) },
            Err(detail) => Self { check, status: otherwise, detail },
        }
    }
}

pub async fn doctor(json: bool) -> Result<ExitCode, Problem> {
    let (home, env) = (machine::home()?, machine::environment());
    let guard = machine::guard()?;
    let rules = guard.scene_at(&machine::absolute(".".as_ref())?).map(|scene| scene.rules);
    let checks = [
        Check::new("git", Git::new(&env).version(), Health::Failed),
        sandbox(rules.map(|rules| guard.sandbox_status(&rules))),
        Check::new("copy-on-write", copy_on_write(&home), Health::Note),
        Check::new("model", model(Settings::load(home, env)).await, Health::Failed),
    ];
    for check in &checks {
        if json {
            say_json(check);
            continue;
        }
        let status = match check.status {
            Health::Ok => "ok",
            Health::Note => "note",
            Health::Failed => "FAILED",
        };
        say(&format!("{status:<7}{:<15}{}", check.check, check.detail.message));
        if let Some(hint) = &check.detail.hint {
            say(&format!("{:22}hint: {hint}", ""));
        }
    }
    let failed = checks.iter().any(|check| check.status == Health::Failed);
    Ok(if failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn sandbox(status: Result<SandboxStatus, Problem>) -> Check {
    let (outcome, otherwise) = match status {
        Ok(SandboxStatus::On { backend, limits }) => {
            let passed = format!("{backend} passed its self-test.");
            (Ok([passed].into_iter().chain(limits).collect::<Vec<_>>().join(" ")), Health::Ok)
        }
        Ok(SandboxStatus::Off) => {
            let off = Problem::new("It is switched off, so commands run with your rights.");
            (Err(off.hint("Switch it on in Settings.")), Health::Note)
        }
        Ok(SandboxStatus::Missing { problem }) | Err(problem) => (Err(problem), Health::Failed),
    };
    Check::new("sandbox", outcome, otherwise)
}

fn copy_on_write(home: &Home) -> Result<String, Problem> {
    let from = machine::current_repo().unwrap_or_else(|| home.root().to_owned());
    let route = format!("from {} to {}", from.display(), home.root().display());
    if reins_worktree::copy_on_write_works(&from, home.root()) {
        return Ok(format!("It works {route}."));
    }
    Err(Problem::new(format!("It does not work {route}, so worktrees are plain copies."))
        .hint("Keep your repos and `REINS_HOME` on one APFS, btrfs or XFS volume."))
}

async fn model(settings: Result<Settings, Problem>) -> Result<String, Problem> {
    let settings = settings?;
    settings.refresh().await?;
    let model = settings.default_model().ok_or_else(|| {
        Problem::new("No model is set, and no local server answers.").hint(
            "Set a key such as `ANTHROPIC_API_KEY`, start Ollama, or run `reins` and enter a key.",
        )
    })?;
    settings.models().test(&model).await?;
    Ok(format!("{model} answers."))
}
