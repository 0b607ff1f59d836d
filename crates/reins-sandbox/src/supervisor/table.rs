//! The system's table of processes, in the order of their ids. Those that vanish are passed over.

use std::collections::HashMap;

use rustix::process::Pid;

pub(super) struct Process {
    pub pid: Pid,
    pub parent: Pid,
    pub group: Pid,
    pub session: Pid,
    pub is_zombie: bool,
}

/// The processes below `root`, each parent before its children.
pub(crate) fn descendants(root: Pid) -> Vec<Pid> {
    let mut children: HashMap<Pid, Vec<Pid>> = HashMap::new();
    for process in processes() {
        children.entry(process.parent).or_default().push(process.pid);
    }
    let mut found = children.remove(&root).unwrap_or_default();
    let mut next = 0;
    while let Some(parent) = found.get(next) {
        found.extend(children.remove(parent).unwrap_or_default());
        next += 1;
    }
    found
}

fn pid(number: impl TryInto<i32>) -> Option<Pid> {
    number.try_into().ok().filter(|number| *number > 0).and_then(Pid::from_raw)
}

#[cfg(target_os = "linux")]
pub(super) fn processes() -> impl Iterator<Item = Process> {
    std::fs::read_dir("/proc").into_iter().flatten().filter_map(|entry| {
        let entry = entry.ok()?;
        let number: i32 = entry.file_name().to_str()?.parse().ok()?;
        let stat = std::fs::read(entry.path().join("stat")).ok()?;
        // The program's name comes first, in brackets, and may hold any bytes.
        let after_name = stat.rsplit(|byte| *byte == b')').next()?;
        let mut fields = str::from_utf8(after_name).ok()?.split_whitespace();
        let is_zombie = fields.next()? == "Z";
        let mut next = || pid(fields.next()?.parse::<i32>().ok()?);
        let (parent, group, session) = (next()?, next()?, next()?);
        Some(Process { pid: pid(number)?, parent, group, session, is_zombie })
    })
}

#[cfg(target_os = "macos")]
#[expect(unsafe_code, reason = "macOS lists its processes only through C calls")]
pub(super) fn processes() -> impl Iterator<Item = Process> {
    // SAFETY: with no buffer, the call only returns the number of processes.
    let expected = unsafe { libc::proc_listallpids(std::ptr::null_mut(), 0) };
    let mut numbers: Vec<libc::pid_t> = vec![0; expected.max(0) as usize + 256];
    let bytes = size_of_val(numbers.as_slice()) as libc::c_int;
    // SAFETY: the buffer holds `bytes` bytes. The call returns how many ids it wrote.
    let listed = unsafe { libc::proc_listallpids(numbers.as_mut_ptr().cast(), bytes) };
    numbers.truncate(listed.max(0) as usize);
    numbers.sort_unstable();
    numbers.into_iter().filter_map(|number| {
        let this = pid(number)?;
        // SAFETY: the struct is all integers, for which zero is a value.
        let mut info: libc::proc_bsdshortinfo = unsafe { std::mem::zeroed() };
        let size = size_of_val(&info) as libc::c_int;
        let buffer = (&raw mut info).cast();
        // Unlike the long form, the short one is given for other users' processes too.
        let form = libc::PROC_PIDT_SHORTBSDINFO;
        // SAFETY: `buffer` points to `size` bytes. The call returns how many it wrote.
        if unsafe { libc::proc_pidinfo(number, form, 0, buffer, size) } != size {
            return None;
        }
        Some(Process {
            pid: this,
            parent: pid(info.pbsi_ppid)?,
            group: pid(info.pbsi_pgid)?,
            // SAFETY: the call takes a number, and returns a number or -1.
            session: pid(unsafe { libc::getsid(number) })?,
            is_zombie: info.pbsi_status == libc::SZOMB,
        })
    })
}
