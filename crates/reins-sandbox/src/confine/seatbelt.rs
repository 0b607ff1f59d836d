//! A layout as a profile for macOS's `sandbox-exec`, in which the last rule that fits decides.

use std::io;
use std::path::Path;

use super::layout::{Access, Layout};

/// No service is named that acts for its caller: not the keychain, Launch Services, Apple Events,
/// the pasteboard or the resolver. `kern.procargs2`, another process's environment, is not either.
const BASE: &str = r#"(version 1)
(deny default)
(allow process-fork process-exec)
(allow signal process-info* (target same-sandbox))
(allow process-info-listpids)
(allow sysctl-read
  (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.") (sysctl-name-prefix "kern.os")
  (sysctl-name-prefix "kern.max") (sysctl-name-prefix "kern.proc.pid.")
  (sysctl-name-prefix "kern.proc.pgrp.") (sysctl-name-prefix "net.routetable.")
  (sysctl-name "kern.argmax" "kern.boottime" "kern.hostname" "kern.ipc.somaxconn" "kern.ngroups"
    "kern.secure_kernel" "kern.usrstack64" "kern.version" "sysctl.proc_cputype"
    "sysctl.proc_translated" "vm.loadavg"))
(allow mach-lookup
  (global-name "com.apple.bsd.dirhelper" "com.apple.system.logger"
    "com.apple.system.notification_center" "com.apple.system.opendirectoryd.libinfo"
    "com.apple.system.opendirectoryd.membership" "com.apple.trustd.agent"))
(allow ipc-posix-sem ipc-posix-shm pseudo-tty)
(allow file-read-metadata)
(allow file-read* (literal "/" "/dev/random" "/dev/urandom"))
(allow file-read* file-write-data file-ioctl
  (literal "/dev/null" "/dev/zero" "/dev/tty" "/dev/ptmx" "/dev/dtracehelper") (subpath "/dev/fd"))
(allow file-read* file-write* file-ioctl
  (require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty")))
(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))
"#;

/// `closed_ports` are those on which the user's own programs listen.
pub(super) fn profile(layout: &Layout, closed_ports: &[u16]) -> io::Result<String> {
    let mut rules = Vec::new();
    for port in closed_ports {
        rules.push(format!("(deny network-outbound (remote ip \"localhost:{port}\"))"));
    }
    for (path, entry) in &layout.entries {
        let path = quote(path)?;
        let sockets = format!(
            "network-bind network-inbound network-outbound \
             (local unix-socket (subpath {path})) (remote unix-socket (subpath {path}))"
        );
        let [read, write] = match entry.access {
            Access::Hidden => ["deny", "deny"],
            Access::Read => ["allow", "deny"],
            Access::Write => ["allow", "allow"],
        };
        // Each operation is named as it is elsewhere: a narrower name would win whatever the order.
        rules.extend([
            format!("({read} file-read* file-map-executable (subpath {path}))"),
            format!("({write} file-write* (subpath {path}))"),
            format!("({write} {sockets})"),
        ]);
    }
    // Rules go by path, so what they name must stay where it is.
    for path in layout.entries.keys() {
        rules.push(format!("(deny file-write-unlink (literal {}))", quote(path)?));
    }
    Ok(format!("{BASE}{}\n", rules.join("\n")))
}

fn quote(path: &Path) -> io::Result<String> {
    let text = path.to_str().filter(|text| !text.contains(char::is_control));
    let text = text.ok_or_else(|| io::Error::other(format!("{path:?} is no name for Seatbelt")))?;
    Ok(format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\"")))
}

#[cfg(test)]
mod tests {
    use super::super::layout::Entry;
    use super::*;

    fn profile_of(entries: &[(&str, Access)]) -> io::Result<String> {
        let entry = |(path, access): &(&str, Access)| {
            (path.into(), Entry { source: path.into(), access: *access })
        };
        let layout = Layout { entries: entries.iter().map(entry).collect(), ..Layout::default() };
        profile(&layout, &[5432])
    }

    #[test]
    fn a_deeper_rule_comes_after_the_one_that_it_overrides() {
        let text = profile_of(&[
            ("/Users/me/data/tree/.git/hooks", Access::Read),
            ("/Users/me/data/tree", Access::Write),
            ("/Users/me", Access::Hidden),
        ])
        .unwrap();
        let order = [
            "(deny default)",
            r#"(allow network-outbound (remote ip "localhost:*"))"#,
            r#"(deny network-outbound (remote ip "localhost:5432"))"#,
            r#"(deny file-read* file-map-executable (subpath "/Users/me"))"#,
            r#"(allow file-write* (subpath "/Users/me/data/tree"))"#,
            r#"(deny file-write* (subpath "/Users/me/data/tree/.git/hooks"))"#,
            r#"(deny file-write-unlink (literal "/Users/me/data/tree"))"#,
        ];
        assert!(order.map(|rule| text.find(rule).expect(rule)).is_sorted());
        assert_eq!(text.matches("(allow file-write* (subpath").count(), 1);
    }

    #[test]
    fn a_name_cannot_become_a_rule() {
        let text = profile_of(&[(r#"/é \")) (allow default) ;"#, Access::Read)]).unwrap();
        let (mut code, mut in_string, mut characters) = (String::new(), false, text.chars());
        while let Some(character) = characters.next() {
            match character {
                '\\' if in_string => drop(characters.next()),
                '"' => in_string = !in_string,
                _ if in_string => {}
                _ => code.push(character),
            }
        }
        assert!(!in_string && !code.contains("allow default") && !code.contains(';'));
        assert_eq!(code.matches('(').count(), code.matches(')').count());
        assert!(profile_of(&[("/a\nb", Access::Read)]).is_err());
    }
}
