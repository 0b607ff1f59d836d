//! Times the classifier: its first call, the project's own cases, and how cost grows with length.

mod shapes;

use std::hint::black_box;
use std::path::Path;
use std::time::{Duration, Instant};
use std::{fs, io};

use reins_policy::{Context, Policy, Sandbox, check};
use reins_protocol::COMMAND_LIMIT;

fn main() -> io::Result<()> {
    let policy = Policy::default();
    let context = Context::new("/home/me/code/app", "/home/me", &policy);
    let time = |command: &str| {
        let start = Instant::now();
        black_box(check(black_box(command), &context, Sandbox::Available));
        start.elapsed()
    };
    let best = |command: &str, tries| (0..tries).map(|_| time(command)).min().unwrap_or_default();
    println!("first call: {:?}", time("cd web && npm test 2>&1 | tail -20"));

    let mut times: Vec<Duration> = Vec::new();
    for file in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases"))? {
        let text = fs::read_to_string(file?.path())?;
        let cases = text.lines().filter_map(|line| line.strip_prefix("> ")?.split_once(' '));
        times.extend(cases.map(|(_, command)| time(&command.replace('⏎', "\n"))));
    }
    times.sort();
    let at = |percent: usize| times[times.len() * percent / 100];
    println!("{} commands: median {:?}, 99th percentile {:?}", times.len(), at(50), at(99));

    println!("{:<32}{:>10}{:>10}", "repeated", "64 KB", "256 KB");
    for ((name, short), (_, long)) in shapes::all(COMMAND_LIMIT / 4).zip(shapes::all(COMMAND_LIMIT))
    {
        println!("{:<32}{:>10.1?}{:>10.1?}", format!("{name:?}"), best(&short, 2), best(&long, 2));
    }
    Ok(())
}
