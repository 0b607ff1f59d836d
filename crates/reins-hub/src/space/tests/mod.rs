mod approvals;
mod modes;
mod orders;
mod runs;

use reins_protocol::*;

use super::*;
use crate::ErrorKind;

/// A space with its log, driven by hand.
struct Bench {
    space: Space,
    log: Vec<Entry>,
    context: Context,
}

impl Bench {
    fn provisioning(unattended: bool) -> Self {
        let mut space = Space::new(SpaceId("s".into()), "/spaces".into());
        let worktrees = ["app", "lib"].map(|name| Worktree {
            repo: RepoId(name.into()),
            name: name.into(),
            checkout: format!("/code/{name}").into(),
            from: None,
        });
        let created = Event::SpaceCreated {
            name: "Fix".into(),
            slug: "fix".into(),
            worktrees: worktrees.to_vec(),
            agents: vec!["agent".into()],
            unattended,
        };
        let log = vec![space.append(created, 0)];
        Self {
            space,
            log,
            context: Context {
                now: 0,
                default_model: Some(ModelId("p/m".into())),
                modes: Vec::new(),
                unwatched_since: None,
            },
        }
    }

    fn running() -> Self {
        let mut bench = Self::provisioning(false);
        bench.take(Input::Provisioned(Ok(())));
        bench.send("go");
        bench
    }

    fn attempt(&mut self, input: Input) -> Result<Vec<String>, Error> {
        let entries = self.space.handle(input, &self.context)?;
        self.log.extend(entries.clone());
        let kind = |entry| serde_json::json!(entry)["type"].as_str().unwrap().to_owned();
        Ok(entries.into_iter().map(kind).collect())
    }

    fn take(&mut self, input: Input) -> Vec<String> {
        self.attempt(input).unwrap()
    }

    fn send(&mut self, text: &str) -> Vec<String> {
        self.take(Input::Command(Command::Send { text: text.into() }))
    }

    fn run(&self) -> RunId {
        self.space.last_run().unwrap().id
    }

    fn reply(&mut self, tools: &[&str], finish: Finish) -> Vec<String> {
        let calls = tools.iter().enumerate().map(|(index, name)| {
            let id = CallId(format!("{}-{index}", self.space.seq));
            let call = ToolCall { id, name: (*name).into(), arguments: "{}".into() };
            Block::ToolCall { call, replay: None }
        });
        let blocks = [Block::Text { text: "Hm.".into(), replay: None }].into_iter().chain(calls);
        let reply = Reply { blocks: blocks.collect(), usage: Usage::default(), finish };
        self.take(Input::Replied { run: self.run(), reply: Ok(reply) })
    }

    fn call(&mut self, tools: &[&str]) -> Vec<String> {
        self.reply(tools, Finish::Complete)
    }

    fn first_call(&self) -> CallId {
        match self.space.next().remove(0) {
            Job::Judge { call, .. } | Job::Execute { call, .. } => call,
            job => panic!("{job:?} is no call"),
        }
    }

    fn judge(&mut self, call: CallId, ruling: Ruling) -> Vec<String> {
        let operation =
            Operation::Shell { command: "ls".into(), cwd: "/".into(), unsandboxed: false };
        let judgement = Ok(Judgement { operation, diff: None, ruling });
        self.take(Input::Judged { run: self.run(), call, judgement })
    }

    fn finish(&mut self, call: CallId, result: ToolResult) -> Vec<String> {
        self.take(Input::Executed { run: self.run(), call, result })
    }

    /// A whole step with one call that needs no card.
    fn step(&mut self, tool: &str, status: ToolStatus) -> Vec<String> {
        self.call(&[tool]);
        self.judge(self.first_call(), runs());
        self.finish(self.first_call(), ToolResult { status, ..ToolResult::default() })
    }

    fn publish(&mut self) -> Vec<String> {
        self.take(Input::Published { run: self.run(), repos: Vec::new() })
    }

    fn answer(&mut self, card: &CardId, answer: Answer) -> Result<Vec<String>, Error> {
        self.attempt(Input::Answer {
            card: card.clone(),
            answer,
            client: Client::Web,
            abandoned: false,
        })
    }

    fn card(&self) -> CardId {
        self.space.cards().next().unwrap().id.clone()
    }

    fn status(&self) -> Status {
        self.space.summary().status
    }

    /// Folds the log again, through its stored form.
    fn restart(&mut self) -> Vec<String> {
        let mut space = Space::new(self.space.id.clone(), "/spaces".into());
        for entry in &self.log {
            space.apply(&serde_json::from_value(serde_json::json!(entry)).unwrap());
        }
        assert_eq!(space, self.space);
        self.take(Input::Loaded)
    }
}

fn runs() -> Ruling {
    let (verdict, mode) = (ModeVerdict::Run, Mode::Auto);
    Ruling { verdict, mode, findings: Vec::new(), side: None, waiver: None, refusal: None }
}

fn asks_about(findings: &[(Action, Tier, &str)]) -> Ruling {
    let finding = |(action, tier, target): &(Action, Tier, &str)| Finding {
        action: *action,
        tier: *tier,
        reason: "Why".into(),
        target: Some((*target).into()),
    };
    Ruling { verdict: ModeVerdict::Ask, findings: findings.iter().map(finding).collect(), ..runs() }
}

fn ask() -> Ruling {
    asks_about(&[(Action::GitDiscard, Tier::Auto, "app")])
}
