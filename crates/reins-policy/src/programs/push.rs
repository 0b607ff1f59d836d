//! Pushes, from the words of `git push` or from the exact refs that one would move.

use reins_protocol::Action;

use crate::options::Options;
use crate::reader::Reader;
use crate::text::{brief, like, wildcard};
use crate::{Branch, RefUpdate};

impl Reader<'_> {
    /// The branch that is checked out at this point of the line.
    pub fn branch(&self) -> Option<Branch> {
        let switched = self.scope.branch.clone().map(|name| Branch { name, upstream: None });
        switched.or_else(|| self.context.machine.branch(self.scope.cwd.as_deref()?))
    }

    pub fn push(&mut self, options: &Options<'_>) {
        let forced = options.has_start_of("-f --force-with-lease");
        // A push to a remote named `production` is a deployment.
        if !options.operand(0).contains([':', '/']) {
            self.check_production(&[options.operand(0).to_owned()], &[]);
        }
        let deleted = options.has_start_of("-d --delete");
        if options.has_start_of("--mirror --prune") {
            let reason = "Deletes the remote's branches that this repo lacks".to_owned();
            self.found(Action::RemoteDelete, reason, None);
        }
        if options.has("--tags --follow-tags") {
            self.push_refspec("refs/tags/*", forced, false);
        }
        if options.has("--all --branches") {
            self.push_refspec("*", forced, false);
        }
        let mut refspecs =
            options.words().into_iter().skip(usize::from(!options.has("--repo"))).peekable();
        if refspecs.peek().is_none() && !options.has("--tags --all --branches") {
            let moved = self.branch().map(|branch| branch.upstream.unwrap_or(branch.name));
            self.push_refspec(moved.as_deref().unwrap_or("HEAD"), forced, deleted);
        }
        while let Some(refspec) = refspecs.next() {
            match refspecs.next_if(|_| refspec.text == "tag") {
                Some(tag) => self.push_refspec(&format!("refs/tags/{}", tag.text), forced, deleted),
                None => self.push_refspec(&refspec.text, forced, deleted),
            }
        }
    }

    pub fn push_refspec(&mut self, refspec: &str, forced: bool, deleted: bool) {
        let forced = forced || refspec.starts_with('+');
        let refspec = refspec.trim_start_matches('+');
        let (source, destination) = refspec.split_once(':').unwrap_or((refspec, refspec));
        let current = || self.branch().map_or_else(|| "HEAD".to_owned(), |branch| branch.name);
        let is_tag = || {
            let known = self
                .scope
                .cwd
                .as_deref()
                .and_then(|cwd| self.context.machine.is_tag(cwd, destination));
            let version = destination.trim_start_matches('v');
            known == Some(true)
                || (version.starts_with(|digit: char| digit.is_ascii_digit())
                    && (version.contains('.') || destination.len() < 4)
                    && !destination.ends_with(".x"))
        };
        let name = match destination {
            "" => "refs/heads/*".to_owned(),
            "HEAD" | "@" => format!("refs/heads/{}", current()),
            _ if destination.starts_with("refs/") => destination.to_owned(),
            _ if like(destination, "heads/* tags/*") => format!("refs/{destination}"),
            _ if is_tag() => format!("refs/tags/{destination}"),
            _ => format!("refs/heads/{destination}"),
        };
        let deleted = deleted || (source.is_empty() && !destination.is_empty());
        self.push_ref(&RefUpdate { name, forced, deleted, untracked: Vec::new() });
    }

    pub fn push_ref(&mut self, update: &RefUpdate) {
        let tag = update.name.strip_prefix("refs/tags/");
        let name = tag.or(update.name.strip_prefix("refs/heads/")).unwrap_or(&update.name);
        let policy = self.context.policy;
        // A name that cannot be known may be a protected one.
        let is_protected = policy.is_protected(name)
            || name.starts_with('$')
            || policy.protected_branches().any(|branch| wildcard(name, branch));
        let what = match tag {
            Some("*") => "tags".to_owned(),
            Some(_) => format!("the tag {}", brief(name)),
            None if name.starts_with('$') => {
                format!("a branch that cannot be known ({})", brief(name))
            }
            None if name == "*" => "every branch".to_owned(),
            None if is_protected => format!("the protected branch {}", brief(name)),
            None => format!("the branch {}", brief(name)),
        };
        let (action, reason) = match (update.forced, is_protected || tag.is_some()) {
            _ if update.deleted => (Action::RemoteDelete, format!("Deletes {what} on the remote")),
            (true, true) if tag.is_none() => {
                (Action::RemoteDelete, format!("Force-pushes over {what}"))
            }
            (true, _) => (Action::GitDiscard, format!("Force-pushes over {what}")),
            (false, true) => (Action::GitPushProtected, format!("Pushes {what}")),
            (false, false) => (Action::Git, format!("Pushes {what}")),
        };
        let target = Some(name).filter(|name| !name.contains('$'));
        self.found(action, reason, target);
        if update.forced && !update.deleted && (is_protected || tag.is_some()) {
            self.found(Action::GitPushProtected, format!("Pushes {what}"), target);
        }
        if !update.untracked.is_empty() {
            let reason = format!(
                "Publishes files that were untracked in your checkout ({})",
                brief(&update.untracked.join(", "))
            );
            self.found(Action::GitPushUntracked, reason, target);
        }
    }
}
