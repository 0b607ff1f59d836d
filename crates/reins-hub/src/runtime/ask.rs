//! Asks the model for a run's next reply.

use std::path::Path;
use std::sync::Arc;

use reins_agent::{PromptFacts, PromptRepo};
use reins_model::{ImageData, Progress, Request, ToolSpec, Turn};
use reins_protocol::{Channel, ModelId, RunId, ToolStatus};

use super::jobs::Worker;
use crate::space::{Input, Item, Space};

pub fn ask(
    worker: Worker,
    space: &Space,
    run: RunId,
    model: ModelId,
) -> Option<impl Future<Output = Input> + use<>> {
    let system = system_prompt(space, &space.runs.get(&run)?.agent);
    let (items, cache_key) = (space.history.clone(), space.id.0.clone());
    let blobs = worker.grounds.hub.config.home.blobs(&space.id);
    Some(async move {
        let tools = reins_agent::tool_specs().into_iter().map(|tool| ToolSpec {
            name: tool.name.to_owned(),
            description: tool.description.to_owned(),
            parameters: tool.parameters,
        });
        let history = turns(&items, &blobs).await;
        let request = Request { system, tools: tools.collect(), history, cache_key };
        let on_progress = |progress| match progress {
            Progress::Text(text) => worker.stream(run, Channel::Text, text),
            Progress::Reasoning(text) => worker.stream(run, Channel::Reasoning, text),
            Progress::Retrying { attempt, delay, problem } => {
                let delay_ms = u64::try_from(delay.as_millis()).unwrap_or(u64::MAX);
                worker.report(Input::Retrying { run, attempt, delay_ms, problem });
            }
        };
        let reply = worker.grounds.hub.settings.models().reply(&model, request, on_progress).await;
        Input::Replied { run, reply: reply.map_err(|error| error.problem) }
    })
}

fn system_prompt(space: &Space, agent: &str) -> String {
    let repos = space.worktrees.iter().map(|worktree| PromptRepo {
        worktree: space.path(&worktree.name),
        checkout: worktree.checkout.clone(),
    });
    reins_agent::system_prompt(&PromptFacts {
        agent: agent.to_owned(),
        repos: repos.collect(),
        folder: space.paths().swap_remove(0),
        branch: space.branch(),
        began_at: space.created_at,
    })
}

async fn turns(items: &[Arc<Item>], blobs: &Path) -> Vec<Turn> {
    let mut turns = Vec::new();
    for item in items {
        match item.as_ref() {
            Item::Message(text) | Item::Note(text) => turns.push(Turn::User { text: text.clone() }),
            Item::Step { model, blocks, results } => {
                turns.push(Turn::Assistant { model: model.clone(), blocks: blocks.clone() });
                for (call, result) in results {
                    let mut text = result.text.clone();
                    let mut image = None;
                    if let Some(stored) = &result.image {
                        let media_type = stored.media_type.clone();
                        match tokio::fs::read(blobs.join(&stored.blob)).await {
                            Ok(bytes) => image = Some(ImageData { media_type, bytes }),
                            Err(_) => text.push_str("\nThe image is no longer available."),
                        }
                    }
                    let is_error = result.status != ToolStatus::Ok;
                    turns.push(Turn::Result { call: call.id.clone(), text, is_error, image });
                }
            }
        }
    }
    turns
}
