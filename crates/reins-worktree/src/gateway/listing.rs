//! The refs that the real remote has now.

use std::collections::BTreeMap;

use reins_protocol::Problem;

use super::upstream::{REMOTE, Upstream};

#[derive(Default)]
pub(super) struct RemoteRef {
    pub id: String,
    /// The ref that it stands for, if it is known to be symbolic.
    pub target: Option<String>,
    /// What an annotated tag points at.
    pub peeled: Option<String>,
}

pub(super) struct Listing {
    pub refs: BTreeMap<String, RemoteRef>,
    /// Before version 2 of git's protocol, a server owns up to no symbolic ref but `HEAD`.
    pub shows_symbolic_refs: bool,
}

impl Listing {
    pub async fn of(upstream: &Upstream) -> Result<Self, Problem> {
        let call = upstream.git().env("GIT_TRACE_PACKET", "1");
        let output = upstream.run(call.args(["ls-remote", "--symref", REMOTE]), "").await?;
        let mut refs = BTreeMap::<String, RemoteRef>::new();
        let lines = output.stdout.split(|&byte| byte == b'\n');
        for (value, name) in lines.filter_map(|line| str::from_utf8(line).ok()?.split_once('\t')) {
            let entry = refs.entry(name.trim_end_matches("^{}").to_owned()).or_default();
            match value.strip_prefix("ref: ") {
                Some(target) => entry.target = Some(target.to_owned()),
                None if name.ends_with("^{}") => entry.peeled = Some(value.to_owned()),
                None => entry.id = value.to_owned(),
            }
        }
        if refs.values().any(|it| !upstream.store.format.is_id(&it.id)) {
            return Err(Problem::new("The remote and the repo use different hash functions."));
        }
        let trace = String::from_utf8_lossy(&output.stderr);
        Ok(Self { refs, shows_symbolic_refs: trace.lines().any(|it| it.ends_with("< version 2")) })
    }

    /// The refs that a push may move, and whose history counts as published.
    pub fn pushable(&self) -> impl Iterator<Item = (&String, &RemoteRef)> {
        self.refs.iter().filter(|(name, _)| super::names::short_name(name).is_some())
    }

    pub fn tips(&self) -> Vec<&str> {
        let mut tips: Vec<_> = self.pushable().map(|(_, it)| it.id.as_str()).collect();
        tips.sort_unstable();
        tips.dedup();
        tips
    }
}
