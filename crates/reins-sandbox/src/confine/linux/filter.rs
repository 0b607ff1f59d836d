//! The seccomp filters. They are assembled here because the libraries for it either cannot pass a
//! call on to another process, or need a C library.

use std::io;
use std::os::fd::{FromRawFd, OwnedFd};

use libc::{
    BPF_ABS, BPF_ALU, BPF_AND, BPF_JEQ, BPF_JGE, BPF_JMP, BPF_K, BPF_LD, BPF_RET, BPF_W, c_int,
    c_long, c_ulong, sock_filter,
};

/// The kernel's `AUDIT_ARCH` values. On any other machine every call fails, as does the self-test.
const ARCHITECTURE: u32 = if cfg!(target_arch = "aarch64") { 0xC000_00B7 } else { 0xC000_003E };
/// Calls from here up are of the x32 interface, which has numbers of its own.
const X32: u32 = 0x4000_0000;
/// The part of a socket's type that is not flags.
const SOCKET_KIND: c_int = 0xf;
const WHOLE: c_int = -1;

const ALLOW: u32 = libc::SECCOMP_RET_ALLOW;
const REFUSE: u32 = libc::SECCOMP_RET_ERRNO | libc::EACCES as u32;
/// Programs fall back to older calls on this one.
const ABSENT: u32 = libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32;
const NOTIFY: u32 = libc::SECCOMP_RET_USER_NOTIF;

/// The first rule that fits a call decides it. A call that none fits is allowed.
pub(super) struct Rule {
    call: c_long,
    /// Each is an argument's index, a mask, and the value that its low half has under the mask.
    conditions: Vec<(u32, c_int, c_int)>,
    action: u32,
}

fn rule(call: c_long, conditions: &[(u32, c_int, c_int)], action: u32) -> Rule {
    Rule { call, conditions: conditions.to_vec(), action }
}

/// Closes what no namespace covers: the user's keyrings, sockets to a virtual machine's host, and
/// io_uring, whose operations pass by these filters.
pub(super) fn always() -> Vec<Rule> {
    let absent = [
        libc::SYS_add_key,
        libc::SYS_bpf,
        libc::SYS_io_uring_setup,
        libc::SYS_keyctl,
        libc::SYS_request_key,
        libc::SYS_syslog,
    ];
    let mut rules = Vec::from(absent.map(|call| rule(call, &[], ABSENT)));
    for family in [libc::AF_UNIX, libc::AF_INET, libc::AF_INET6, libc::AF_NETLINK] {
        rules.push(rule(libc::SYS_socket, &[(0, WHOLE, family)], ALLOW));
    }
    rules.push(rule(libc::SYS_socket, &[], REFUSE));
    rules
}

/// Leaves only sockets that reach nothing without `connect`, and none of the user's System V IPC.
pub(super) fn without_namespaces() -> Vec<Rule> {
    let mut rules = Vec::new();
    for call in [libc::SYS_socket, libc::SYS_socketpair] {
        for kind in [libc::SOCK_STREAM, libc::SOCK_SEQPACKET] {
            rules.push(rule(call, &[(0, WHOLE, libc::AF_UNIX), (1, SOCKET_KIND, kind)], ALLOW));
        }
        for protocol in [0, libc::IPPROTO_TCP] {
            let tcp = [(1, SOCKET_KIND, libc::SOCK_STREAM), (2, WHOLE, protocol)];
            rules.push(rule(call, &tcp, ALLOW));
        }
        let interfaces = [(0, WHOLE, libc::AF_NETLINK), (2, WHOLE, libc::NETLINK_ROUTE)];
        rules.extend([rule(call, &interfaces, ALLOW), rule(call, &[], REFUSE)]);
    }
    for (call, flags) in [(libc::SYS_sendto, 3), (libc::SYS_sendmsg, 2), (libc::SYS_sendmmsg, 3)] {
        rules.push(rule(call, &[(flags, libc::MSG_FASTOPEN, libc::MSG_FASTOPEN)], REFUSE));
    }
    let system_v = [
        libc::SYS_msgctl,
        libc::SYS_msgget,
        libc::SYS_msgrcv,
        libc::SYS_msgsnd,
        libc::SYS_semctl,
        libc::SYS_semget,
        libc::SYS_semop,
        libc::SYS_semtimedop,
        libc::SYS_shmat,
        libc::SYS_shmctl,
        libc::SYS_shmget,
    ];
    rules.extend(system_v.map(|call| rule(call, &[], ABSENT)));
    rules
}

/// A call that changes a file's mode or owner, or asks whether it may be written. Landlock lets
/// them all through. The numbers are the indexes of its arguments.
pub(super) struct FileCall {
    pub call: c_long,
    /// The descriptor of the file or, with a path, of the folder that it starts from.
    pub base: Option<usize>,
    pub path: Option<usize>,
    pub flags: Option<usize>,
    /// For a mere question: the access that is asked about.
    pub asked: Option<u32>,
}

/// The same on all architectures, though not all have a name for it yet.
const FCHMODAT2: c_long = 452;
const AT: FileCall = FileCall { call: 0, base: Some(0), path: Some(1), flags: None, asked: None };

pub(super) const FILE_CALLS: &[FileCall] = &[
    FileCall { call: libc::SYS_fchmod, path: None, ..AT },
    FileCall { call: libc::SYS_fchown, path: None, ..AT },
    FileCall { call: libc::SYS_fchmodat, ..AT },
    FileCall { call: FCHMODAT2, flags: Some(3), ..AT },
    FileCall { call: libc::SYS_fchownat, flags: Some(4), ..AT },
    FileCall { call: libc::SYS_utimensat, flags: Some(3), ..AT },
    FileCall { call: libc::SYS_faccessat, asked: Some(2), ..AT },
    FileCall { call: libc::SYS_faccessat2, asked: Some(2), flags: Some(3), ..AT },
    #[cfg(target_arch = "x86_64")]
    FileCall { call: libc::SYS_chmod, base: None, path: Some(0), ..AT },
    #[cfg(target_arch = "x86_64")]
    FileCall { call: libc::SYS_chown, base: None, path: Some(0), ..AT },
    #[cfg(target_arch = "x86_64")]
    FileCall { call: libc::SYS_access, base: None, path: Some(0), asked: Some(1), ..AT },
];

/// The calls that the server is told of.
pub(super) fn watched(with_files: bool) -> Vec<Rule> {
    let files = FILE_CALLS.iter().filter(|_| with_files).map(|file| {
        let asks_to_write = file.asked.map(|index| (index, libc::W_OK, libc::W_OK));
        rule(file.call, asks_to_write.as_slice(), NOTIFY)
    });
    files.chain([rule(libc::SYS_connect, &[], NOTIFY)]).collect()
}

fn assemble(rules: &[Rule]) -> Vec<sock_filter> {
    let step =
        |code: u32, k: u32, jf: usize| sock_filter { code: code as u16, jt: 0, jf: jf as u8, k };
    let load = |offset| step(BPF_LD | BPF_W | BPF_ABS, offset, 0);
    let skip_unless = |value, skipped| step(BPF_JMP | BPF_JEQ | BPF_K, value, skipped);
    let finish = |action| step(BPF_RET | BPF_K, action, 0);
    // The offsets are those of `seccomp_data`: the number, the architecture, and the arguments.
    let mut program = vec![
        load(4),
        sock_filter { jt: 1, ..skip_unless(ARCHITECTURE, 0) },
        finish(ABSENT),
        load(0),
        step(BPF_JMP | BPF_JGE | BPF_K, X32, 1),
        finish(ABSENT),
    ];
    for Rule { call, conditions, action } in rules {
        program.extend([load(0), skip_unless(*call as u32, 3 * conditions.len() + 1)]);
        for (done, (index, mask, value)) in conditions.iter().enumerate() {
            program.extend([
                load(16 + 8 * index),
                step(BPF_ALU | BPF_AND | BPF_K, *mask as u32, 0),
                skip_unless(*value as u32, 3 * (conditions.len() - done - 1) + 1),
            ]);
        }
        program.push(finish(*action));
    }
    program.push(finish(ALLOW));
    program
}

#[expect(unsafe_code, reason = "the system call has no safe wrapper")]
fn load(rules: &[Rule], flags: c_ulong) -> io::Result<c_long> {
    let mut steps = assemble(rules);
    let program = libc::sock_fprog { len: steps.len() as u16, filter: steps.as_mut_ptr() };
    let operation = libc::SECCOMP_SET_MODE_FILTER;
    // SAFETY: the kernel copies the program, which outlives the call.
    match unsafe { libc::syscall(libc::SYS_seccomp, operation, flags, &raw const program) } {
        -1 => Err(io::Error::last_os_error()),
        result => Ok(result),
    }
}

pub(super) fn install(rules: &[Rule]) -> io::Result<()> {
    load(rules, 0).map(drop)
}

#[expect(unsafe_code, reason = "the system call returns a bare descriptor")]
pub(super) fn install_watched(rules: &[Rule]) -> io::Result<OwnedFd> {
    let listen = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER;
    // From Linux 5.19, a signal need not interrupt a call that the server is working on.
    let calm = listen | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;
    let descriptor = load(rules, calm).or_else(|_| load(rules, listen))?;
    // SAFETY: with that flag the result is a new descriptor, which nothing else owns.
    Ok(unsafe { OwnedFd::from_raw_fd(descriptor as c_int) })
}
