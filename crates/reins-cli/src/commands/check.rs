//! `reins check`: what each mode would do with a command. It runs nothing and needs no server.

use std::io::BufRead;
use std::process::ExitCode;

use reins_protocol::{CheckCommand, CheckReport, Problem};

use crate::machine;
use crate::terminal::{self, say, say_json, words};

/// With no `command`, answers each line of standard input.
pub fn check(command: Option<String>, json: bool) -> Result<ExitCode, Problem> {
    let guard = machine::guard()?;
    let scene = guard.scene_at(&machine::absolute(".".as_ref())?)?;
    let (context, sandbox) = (scene.context(), guard.sandbox_state(&scene.rules));
    if let Some(problem) = words::sandbox_warning(&guard.sandbox_status(&scene.rules)) {
        terminal::warn(&problem);
    }
    let check = |command: &str| reins_policy::check(command, &context, sandbox);
    if let Some(command) = command {
        if json {
            say_json(&check(&command))
        } else {
            say(&describe(&check(&command)))
        }
        return Ok(ExitCode::SUCCESS);
    }
    let mut code = ExitCode::SUCCESS;
    for (line, number) in std::io::stdin().lock().split(b'\n').zip(1..) {
        let line =
            line.map_err(|error| Problem::new(format!("Standard input cannot be read: {error}.")))?;
        let line = String::from_utf8_lossy(&line);
        let line = line.trim_start_matches('\u{feff}').trim();
        match serde_json::from_str::<CheckCommand>(line) {
            Ok(request) => say_json(&check(&request.command)),
            Err(_) if line.is_empty() => {}
            // It gets an answer too, so that the later ones stay in step with their lines.
            Err(error) => {
                let problem = Problem::new(format!("Line {number} cannot be checked: {error}."))
                    .hint("Give one object a line, such as {\"command\": \"ls\"}.");
                say_json(&serde_json::json!({ "error": problem.message }));
                terminal::complain(&problem);
                code = ExitCode::FAILURE;
            }
        }
    }
    Ok(code)
}

fn describe(report: &CheckReport) -> String {
    let modes = &report.modes;
    let mut lines = vec![format!("tier     {}", report.tier)];
    lines.extend(
        report
            .actions
            .iter()
            .map(|action| format!("         {}: {}", action.id, words::one_line(&action.reason))),
    );
    lines.push(format!("sandbox  {}", report.sandbox));
    lines.push(format!(
        "modes    auto: {}, plan: {}, full: {}, unrestricted: {}",
        modes.auto, modes.plan, modes.full, modes.unrestricted
    ));
    lines.join("\n")
}
