//! What a client can ask of a space.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Mode, ModelId};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Command {
    /// What the composer does with this text.
    Send {
        text: String,
    },
    /// Ends the space's runs and processes, and withdraws its cards.
    Stop,
    /// Tries again after provisioning failed, or carries on the last run if it failed or paused.
    Resume,
    /// Takes effect at the next step.
    SetModel {
        model: ModelId,
    },
    /// Takes effect at the next tool call. A mode that has a warning is refused unless `accepted`.
    SetMode {
        mode: Mode,
        #[serde(default)]
        accepted: bool,
    },
    RevokeGrant {
        grant: String,
    },
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct CommandRequest {
    /// Chosen by the client, so that a retry acts once.
    #[serde(default)]
    pub id: Option<String>,
    #[serde(flatten)]
    pub command: Command,
}

/// Says that a command is stored on disk.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Receipt {
    /// The space's last event once the command had taken effect.
    pub seq: u64,
}
