//! Each action's default tier, and the words that Settings and cards use for it.

use reins_protocol::{Action, Tier};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ActionInfo {
    pub default_tier: Tier,
    pub title: &'static str,
    pub covers: &'static str,
    /// The start of a reason, for a program that has no more exact one.
    pub(crate) does: &'static str,
}

pub fn describe(action: Action) -> ActionInfo {
    use Tier::{Always, Auto, Critical, Forbidden, Free};
    #[rustfmt::skip]
    let (default_tier, title, does, covers) = match action {
        Action::Read => (Free, "Read", "Only reads",
            "Reading and searching files; read-only queries of hosts, clusters, clouds and databases"),
        Action::Edit => (Free, "Edit", "Changes files in the worktree",
            "Writing and deleting inside the worktrees and temp folders"),
        Action::Build => (Free, "Build and test", "Builds or runs code",
            "Building, testing, running the project's scripts, installing its dependencies"),
        Action::Git => (Free, "Everyday git", "Does everyday git work",
            "Commit, branch, merge, rebase, stash, fetch; push to an unprotected branch"),
        Action::Sudo => (Auto, "Act as another user", "Runs as another user", "sudo, doas, su"),
        Action::GitPushProtected => (Auto, "Push to a protected branch", "Pushes to a protected branch",
            "Pushing to a protected branch; pushing tags"),
        Action::GitPushUntracked => (Auto, "Push untracked files", "Pushes untracked files",
            "A push that would publish files that were untracked in your checkout"),
        Action::GitDiscard => (Auto, "Discard work", "Drops work or history",
            "Hard reset, clean, checkout over changes, stash drop, forced branch delete, force push, deleting .git"),
        Action::FilesWriteOutside => (Auto, "Write outside", "Writes outside the worktree",
            "Writing, moving in or changing permissions outside the worktrees and temp folders"),
        Action::SystemChange => (Auto, "Change this machine", "Changes this machine",
            "System or global packages, services, cron, killing processes by name, starting or stopping containers"),
        Action::RemoteChange => (Auto, "Change something remote", "Changes something remote",
            "Changing a dev or stage cluster, a cloud or a forge; changes over ssh; HTTP writes and uploads"),
        Action::CodeUnread => (Auto, "Run unread code", "Runs code that cannot be read first",
            "A download piped to a shell, eval of the unknown, a line that does not parse"),
        Action::SandboxLeave => (Auto, "Leave the sandbox", "Runs outside the sandbox",
            "A command that runs outside the sandbox"),
        Action::NetworkHost => (Auto, "Reach a new host", "Connects to an unlisted host",
            "A host that is not on the list"),
        Action::ToolExternal => (Auto, "Use an external tool", "Uses an external tool",
            "An MCP tool that you have not marked free"),
        Action::SandboxLeaveUnread => (Always, "Run unread code outside the sandbox", "Runs unread code outside the sandbox",
            "A script, make or an interpreter outside the sandbox, where it could do anything"),
        Action::FilesDeleteOutside => (Always, "Delete outside", "Deletes files outside the worktree",
            "Deleting outside the worktrees and temp folders, or recursively at a path that cannot be known"),
        Action::RemoteDelete => (Always, "Delete something remote", "Deletes resources that Undo cannot bring back",
            "Deleting cloud or cluster resources, volumes, remote branches or repos; force push to a protected branch"),
        Action::ProdChange => (Always, "Change production", "Changes production",
            "Any change to a cluster, host or deployment labelled prod"),
        Action::DbWrite => (Always, "Write to a database", "Writes to a database",
            "Writing to a database server, or to a database file outside the worktrees; migrations and resets"),
        Action::Money => (Always, "Move money", "Moves or spends money", "Payments and purchases"),
        Action::CloudAccess => (Always, "Change access", "Changes who has access", "Changing IAM or RBAC"),
        Action::Publish => (Always, "Publish", "Publishes a package, image or release",
            "Publishing packages, images and releases"),
        Action::AppsData => (Always, "Other programs' data", "Reaches another program's data",
            "Reading or changing browser profiles, mail and chats"),
        Action::Power => (Always, "Shut down", "Shuts down or restarts the machine", "Shutdown and reboot"),
        Action::Secrets => (Critical, "Secrets", "Shows or changes secrets",
            "Showing, sending or changing keys, passwords, .env files and shell history; printing the environment"),
        Action::SkillsChange => (Critical, "Change skills", "Installs or removes a skill",
            "Installing or removing a skill"),
        Action::Wipe => (Critical, "Wipe", "Erases or formats a disk",
            "Deleting, emptying or recursively re-owning the disk's root, a system folder or the home folder; erasing or formatting a disk"),
        Action::ReinsTamper => (Forbidden, "Tamper with Reins", "Controls Reins itself, which agents may not",
            "An agent answering cards, or changing Reins's modes, policy or data"),
    };
    ActionInfo { default_tier, title, covers, does }
}
