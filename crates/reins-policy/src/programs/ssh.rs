//! `ssh`: a command on another host, and whether it is a plain query of that host.

use reins_protocol::Action;

use crate::options::Options;
use crate::reader::{Reader, Site};
use crate::shell::{Flow, Word};
use crate::text::{among, like};

/// What a plain query may run on the other host. None of them connects onward or runs a program
/// unless it is found to do more than read.
const PLAIN_PROGRAMS: &str = "ls cat head tail grep egrep wc sort uniq cut tr column df du free uptime uname \
    hostname nproc lsblk lscpu ps pgrep top stat id whoami who w date echo pwd cd true test [ which readlink \
    ss netstat lsof vmstat dmesg journalctl systemctl nvidia-smi lsb_release sh bash docker kubectl";

pub fn ssh(reader: &mut Reader<'_>, words: &[Word], input: &Flow) -> Flow {
    let values = "-b -B -c -D -E -e -F -I -i -J -L -l -M -m -O -o -p -Q -R -S -W -w";
    let (options, rest) = Options::leading(words, values);
    let Some((host, rest)) = rest.split_first() else {
        reader.does(Action::Read);
        return Flow::Unknown;
    };
    let (later, command) = Options::leading(rest, values);
    for setting in options.values("-o").chain(later.values("-o")) {
        let (name, code) = setting.text.split_once(['=', ' ']).unwrap_or_default();
        if name.to_ascii_lowercase().ends_with("command") {
            reader.runs_unread();
            reader.code(&setting.with_text(code), &Flow::Nothing);
        }
    }
    let destination = host.text.trim_start_matches("ssh://");
    let name = destination.rsplit('@').next().unwrap_or_default().to_owned();
    // A query is given no input, so a line that pipes some in has to leave as a whole.
    let is_plain = reader.current.program == "ssh"
        && *input == Flow::Nothing
        && is_name(destination)
        && is_users_host(reader, &name)
        && has_plain_flags(&options)
        && has_plain_flags(&later);
    let (start, doubts) = (reader.findings.len(), reader.remote_doubts);
    if options.has("-R") || later.has("-R") {
        reader.change_remote(Action::RemoteChange, std::slice::from_ref(&name), &[]);
    }
    let output = reader.at(Site::Remote(vec![name]), |reader| match command {
        [] if *input == Flow::Nothing => Flow::Unknown,
        [] => reader.shell_input(input),
        _ => reader.code(&Word::joined(command), input),
    });
    let only_reads =
        reader.findings.iter().skip(start).all(|owned| owned.finding.action == Action::Read);
    reader.queries(is_plain && only_reads && reader.remote_doubts == doubts);
    output.filtered()
}

/// Names go into the user's `ProxyCommand`, so they must hold nothing that a shell reads.
fn is_name(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.@".contains(&byte))
}

/// Whether the user chose this host, and not whoever wrote the command.
fn is_users_host(reader: &Reader<'_>, host: &str) -> bool {
    // A number alone is an address too.
    let is_bare = !host.contains('.') && !host.starts_with(|first: char| first.is_ascii_digit());
    !like(&host.to_ascii_lowercase(), "localhost* *.localhost ip6-* 127.* 0 0.0.0.0")
        && (is_bare || reader.context.machine.knows_host(host) != Some(false))
}

fn has_plain_flags(options: &Options<'_>) -> bool {
    options.flags.iter().all(|flag| {
        let value = flag.value.as_ref().map_or("", |value| value.text.as_str());
        match flag.name.as_str() {
            "-o" => like(&value.to_ascii_lowercase(), "connecttimeout* batchmode* serveralive*"),
            "-p" | "-l" => is_name(value),
            // Each flag of a cluster is also listed by itself.
            name => {
                among(name, "-T -t -q -n -x -a -C -4 -6") || (name.len() > 2 && value.is_empty())
            }
        }
    })
}

/// Whether a command on the other host may be part of a plain query, provided that it only reads.
pub fn is_plain_there(program: &str, words: &[Word]) -> bool {
    let reaches = |word: &Word| {
        let is_recursive = program.ends_with("grep")
            && like(&word.text, "-*r* -*R* -d*")
            && !like(&word.text, "--color*");
        word.unknown
            || (word.wild && !word.text.ends_with(".log") && !among(program, "ls du"))
            || is_recursive
            || like(&word.text, "--host* --compress-program* --*file*")
            || (program == "systemctl" && like(&word.text, "-*H*"))
            || (program == "lsof" && word.text.contains('@'))
    };
    among(program, PLAIN_PROGRAMS) && !words.iter().any(reaches)
}
