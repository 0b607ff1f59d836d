//! Making spaces, reading them, and passing commands to them.

use std::collections::BTreeSet;

use reins_protocol::{
    Answer, AnswerCard, Card, CardId, Command, CommandRequest, CreateSpace, Entry, Event,
    MessageId, Mode, NAME_LIMIT, Receipt, ServerFrame, SpaceId, SpaceSummary, Subject, Worktree,
};

use crate::hub::{DEFAULT_AGENT, new_id, now};
use crate::repos::unknown_repo;
use crate::space::{Input, Space, check_mode, posted};
use crate::store::{log, repos};
use crate::{Error, ErrorKind, Hub, offers};

impl Hub {
    /// Returns once the space is stored. Its worktrees are made in the background.
    pub async fn create_space(&self, request: CreateSpace) -> Result<SpaceSummary, Error> {
        let name = checked_name(&request.name)?;
        let agents = checked_agents(&request.agents)?;
        let worktrees = self.plan_worktrees(&request).await?;
        let taken = self.check_checkouts(worktrees.clone()).await?;
        let first_events = self.first_events(&request, &worktrees).await?;
        let mut space = Space::new(SpaceId(new_id()), self.config.home.spaces());
        let create = move |store: &rusqlite::Connection| {
            if let Some(id) = &request.id
                && let Some(made) = log::made_by(store, id)?
            {
                return Ok((made, false));
            }
            let slug = unique(&reins_worktree::slug(&name), |slug| {
                Ok(taken.contains(slug) || log::has_slug(store, slug)?)
            })?;
            log::insert_space(store, &space.id, &slug, request.id.as_deref())?;
            let unattended = request.unattended.unwrap_or(false);
            let entries: Vec<Entry> =
                [Event::SpaceCreated { name, slug, worktrees, agents, unattended }]
                    .into_iter()
                    .chain(first_events)
                    .map(|event| space.append(event, now()))
                    .collect();
            let summary = space.summary();
            log::append(store, &summary, &entries, None)?;
            Ok((summary, true))
        };
        // On a task of its own, so that a client that hangs up cannot leave the space unstarted.
        let hub = self.clone();
        let started = tokio::spawn(async move {
            let (summary, is_new) = hub.store.write(create).await?;
            hub.feeds.to_workspace(ServerFrame::Space { summary: summary.clone() });
            if is_new {
                hub.actors.start_new(&hub, &summary.id);
            }
            Ok(summary)
        });
        started.await?
    }

    /// Returns once the command is stored; for a stop, once the space's processes are gone too.
    pub async fn command(
        &self,
        space: &SpaceId,
        request: CommandRequest,
    ) -> Result<Receipt, Error> {
        self.space(space).await?;
        if request.command != Command::Stop
            && let Err(error) = self.refresh_settings().await
        {
            // The message matters more than the config. The last good settings still hold.
            tracing::warn!("{}", error.problem);
        }
        if let Command::SetModel { model } = &request.command {
            self.settings.models().check_id(model).map_err(Error::invalid)?;
        }
        self.actors.request(self, space, request.id, Input::Command(request.command)).await
    }

    pub async fn answer(&self, card: CardId, request: AnswerCard) -> Result<Receipt, Error> {
        let space = SpaceId(card.0.split('-').next().unwrap_or_default().to_owned());
        let summary = self.space(&space).await.map_err(|error| match error.kind {
            ErrorKind::NotFound => ErrorKind::NotFound.error(
                format!("There is no card `{card}`."),
                "`reins inbox` lists those that wait.",
            ),
            _ => error,
        })?;
        let client = request.client.unwrap_or_default();
        let mut hosts = Vec::new();
        if request.answer == Answer::AllowHost
            && let Some(waiting) = self.inbox().await?.into_iter().find(|it| it.id == card)
        {
            let Subject::Approval { findings, .. } = waiting.subject;
            hosts.extend(findings.into_iter().filter_map(|finding| finding.target));
        }
        let input = Input::Answer { card, answer: request.answer, client, abandoned: false };
        let receipt = self.actors.request(self, &space, request.id, input).await?;
        for host in hosts {
            self.allow_host(summary.worktrees.clone(), host).await?;
        }
        Ok(receipt)
    }

    pub async fn spaces(&self) -> Result<Vec<SpaceSummary>, Error> {
        self.store.read(log::summaries).await
    }

    pub async fn space(&self, id: &SpaceId) -> Result<SpaceSummary, Error> {
        let key = id.clone();
        self.store.read(move |store| log::summary(store, &key)).await?.ok_or_else(|| {
            ErrorKind::NotFound
                .error(format!("There is no space `{id}`."), "`reins ls` lists them.")
        })
    }

    /// One page of the log; empty at its end.
    pub async fn events(&self, space: SpaceId, after: u64) -> Result<Vec<Entry>, Error> {
        self.space(&space).await?;
        self.store.read(move |store| log::page(store, &space, after)).await
    }

    pub async fn inbox(&self) -> Result<Vec<Card>, Error> {
        self.store.read(log::cards).await
    }

    pub async fn blob(&self, space: &SpaceId, name: &str) -> Result<Vec<u8>, Error> {
        self.space(space).await?;
        let missing = || ErrorKind::NotFound.error("There is no such image.", "Check its name.");
        if name.contains('/') {
            return Err(missing());
        }
        tokio::fs::read(self.config.home.blobs(space).join(name)).await.map_err(|_| missing())
    }

    /// What follows `space_created` in the same write.
    async fn first_events(
        &self,
        request: &CreateSpace,
        worktrees: &[Worktree],
    ) -> Result<Vec<Event>, Error> {
        let rules = self.rules_for(worktrees).await?;
        let mode = request.mode.unwrap_or_else(|| rules.policy.new_space_mode());
        if mode != Mode::Auto {
            check_mode(&offers(&rules), mode, true, request.message.is_some())?;
        }
        let events = [
            request.model.clone().map(|model| Event::ModelChanged { model }),
            request.message.clone().map(|text| posted(MessageId(1), text)).transpose()?,
            (mode != Mode::Auto).then_some(Event::ModeChanged { mode, cause: None }),
        ];
        Ok(events.into_iter().flatten().collect())
    }

    async fn plan_worktrees(&self, request: &CreateSpace) -> Result<Vec<Worktree>, Error> {
        let known = self.store.read(repos::all).await?;
        let from = request.from.as_deref().map(str::trim).filter(|from| !from.is_empty());
        let mut worktrees: Vec<Worktree> = Vec::new();
        for id in &request.repos {
            let repo = known.iter().find(|repo| repo.id == *id).ok_or_else(unknown_repo)?;
            if worktrees.iter().all(|worktree| worktree.repo != *id) {
                let name = unique(&repo.name, |name| {
                    Ok(worktrees
                        .iter()
                        .any(|other| other.name.to_lowercase() == name.to_lowercase()))
                })?;
                let (checkout, from) = (repo.path.clone(), from.map(str::to_owned));
                worktrees.push(Worktree { repo: id.clone(), name, checkout, from });
            }
        }
        if from.is_some() && worktrees.is_empty() {
            let hint = "Pick a repo, or leave the ref out.";
            return Err(ErrorKind::Invalid.error("A ref to start from needs a repo.", hint));
        }
        Ok(worktrees)
    }

    /// Refuses a ref that does not exist, and returns the slugs that the user's branches have.
    async fn check_checkouts(&self, worktrees: Vec<Worktree>) -> Result<BTreeSet<String>, Error> {
        let git = self.git.clone();
        let check = move || {
            let mut taken = BTreeSet::new();
            for Worktree { checkout, from, .. } in &worktrees {
                if let Some(from) = from {
                    reins_worktree::check_ref(&git, checkout, from).map_err(Error::invalid)?;
                }
                // A checkout that cannot be read fails provisioning, which offers Retry.
                taken.extend(reins_worktree::taken_slugs(&git, checkout).unwrap_or_default());
            }
            Ok(taken)
        };
        tokio::task::spawn_blocking(check).await?
    }
}

fn checked_name(typed: &str) -> Result<String, Error> {
    let words = typed.split(|letter: char| letter.is_whitespace() || letter.is_control());
    let name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    if name.is_empty() {
        return Err(ErrorKind::Invalid.error("A space needs a name.", "Name it after its task."));
    }
    if name.chars().count() > NAME_LIMIT {
        let message = format!("The name is over the limit of {NAME_LIMIT} characters.");
        return Err(ErrorKind::Invalid.error(message, "Shorten it."));
    }
    Ok(name)
}

fn checked_agents(typed: &[String]) -> Result<Vec<String>, Error> {
    let is_known = |name: &str| name.trim_start_matches('@').eq_ignore_ascii_case(DEFAULT_AGENT);
    match typed.iter().find(|name| !is_known(name)) {
        Some(name) => Err(ErrorKind::Invalid.error(
            format!("There is no agent `{name}`."),
            format!("This workspace has `{DEFAULT_AGENT}`."),
        )),
        None => Ok(vec![DEFAULT_AGENT.to_owned()]),
    }
}

/// `base`, else the first of `base-2`, `base-3`… that is free.
fn unique(base: &str, is_taken: impl Fn(&str) -> Result<bool, Error>) -> Result<String, Error> {
    let (mut name, mut number) = (base.to_owned(), 1);
    while is_taken(&name)? {
        number += 1;
        name = format!("{base}-{number}");
    }
    Ok(name)
}
