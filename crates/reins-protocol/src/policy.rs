//! The words of the guard: actions, the tiers that they stand on, and the modes that ask about them.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// Declares an enum whose variants have one name each, on the wire and on screen.
macro_rules! named {
    ($(#[$meta:meta])* $name:ident { $($(#[$note:meta])* $variant:ident = $id:tt,)+ }) => {
        $(#[$meta])*
        #[derive(
            Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema,
        )]
        pub enum $name {
            $($(#[$note])* #[serde(rename = $id)] $variant,)+
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            pub fn id(self) -> &'static str {
                match self {
                    $(Self::$variant => $id,)+
                }
            }

            pub fn from_id(id: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|each| each.id() == id)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.pad(self.id())
            }
        }
    };
}

named! {
    /// How dangerous an action is, from least to most.
    Tier {
        Free = "free",
        Auto = "auto",
        Always = "always",
        Critical = "critical",
        Forbidden = "forbidden",
    }
}

named! {
    /// A kind of thing that an agent does.
    Action {
        Read = "read",
        Edit = "edit",
        Build = "build",
        Git = "git",
        Sudo = "sudo",
        GitPushProtected = "git.push_protected",
        GitPushUntracked = "git.push_untracked",
        GitDiscard = "git.discard",
        FilesWriteOutside = "files.write_outside",
        SystemChange = "system.change",
        RemoteChange = "remote.change",
        CodeUnread = "code.unread",
        SandboxLeave = "sandbox.leave",
        NetworkHost = "network.host",
        ToolExternal = "tool.external",
        SandboxLeaveUnread = "sandbox.leave_unread",
        FilesDeleteOutside = "files.delete_outside",
        RemoteDelete = "remote.delete",
        ProdChange = "prod.change",
        DbWrite = "db.write",
        Money = "money",
        CloudAccess = "cloud.access",
        Publish = "publish",
        AppsData = "apps.data",
        Power = "power",
        Secrets = "secrets",
        SkillsChange = "skills.change",
        Wipe = "wipe",
        ReinsTamper = "reins.tamper",
    }
}

named! {
    /// Sets the tier from which a space asks.
    #[derive(Default)]
    Mode {
        #[default]
        Auto = "auto",
        Full = "full",
        Plan = "plan",
        Unrestricted = "unrestricted",
    }
}

named! {
    /// What a cluster, host or deployment is used for.
    Label {
        Dev = "dev",
        Stage = "stage",
        Prod = "prod",
    }
}

named! {
    /// The side of the sandbox on which a command runs.
    SandboxSide {
        Inside = "inside",
        Outside = "outside",
    }
}

named! {
    /// What a mode does with a command.
    ModeVerdict {
        Run = "run",
        Ask = "ask",
        Deny = "deny",
    }
}

/// One thing that an operation would do.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
pub struct Finding {
    pub action: Action,
    pub tier: Tier,
    /// One plain line that names the thing.
    pub reason: String,
    /// What a grant would cover: a branch, folder, host, cluster or program.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
}

/// The user's own tier for the commands that match a pattern.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct CommandRule {
    /// Words, in which `*` and `?` are wildcards. A `*` by itself stands for any number of words.
    pub pattern: String,
    pub tier: Tier,
}

/// What the user has set under Agent safety.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct SafetySettings {
    /// The actions that the user moved from their default tier.
    pub tiers: BTreeMap<Action, Tier>,
    pub rules: Vec<CommandRule>,
    /// Names, or patterns with `*`.
    pub protected_branches: Vec<String>,
    /// By the name of a cluster, host or deployment, or a pattern with `*`.
    pub labels: BTreeMap<String, Label>,
    /// Auto or Full.
    pub new_space_mode: Mode,
}

impl Default for SafetySettings {
    fn default() -> Self {
        Self {
            tiers: BTreeMap::new(),
            rules: Vec::new(),
            protected_branches: ["main", "master", "release/*"].map(String::from).into(),
            labels: BTreeMap::new(),
            new_space_mode: Mode::Auto,
        }
    }
}

/// What each mode would do with a command, and why.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct CheckReport {
    pub command: String,
    /// The tier of the command's own effects, without the `sandbox.*` actions.
    pub tier: Tier,
    /// The most dangerous first.
    pub actions: Vec<CheckedAction>,
    pub sandbox: SandboxSide,
    pub modes: ModeVerdicts,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct CheckedAction {
    pub id: Action,
    pub reason: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct ModeVerdicts {
    pub auto: ModeVerdict,
    pub full: ModeVerdict,
    pub plan: ModeVerdict,
    pub unrestricted: ModeVerdict,
}
