//! The gateway's own bare repo, in the shadow. It borrows the mirror's objects, so that only what
//! is new is downloaded, and it holds a ref `refs/known/<id>` for each history that it has whole.

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use reins_protocol::Problem;
use tempfile::TempDir;

use super::process::{self, Process, blocking};
use crate::config::{self, Entry};
use crate::files::{self, Context};
use crate::git::Call;
use crate::index::ObjectFormat;
use crate::routes::Route;
use crate::shadow::Start;
use crate::source::borrow_objects;
use crate::{Git, Site};

const SETTINGS: &[(&str, &str)] = &[
    ("core.repositoryformatversion", "1"),
    ("core.bare", "true"),
    ("core.logallrefupdates", "false"),
    ("gc.auto", "0"),
    ("maintenance.auto", "false"),
    // Unpacking touches the borrowed file of an object that it already has, and that is the user's.
    ("fetch.unpacklimit", "1"),
    ("fetch.writecommitgraph", "false"),
    ("uploadpack.allowanysha1inwant", "true"),
    ("uploadpack.allowfilter", "true"),
];

pub(super) struct Store {
    git: Git,
    pub folder: PathBuf,
    pub format: ObjectFormat,
}

impl Store {
    /// A repo's remotes share one. A submodule that the user has not checked out gets its own.
    pub fn open(git: &Git, site: &Site, route: &Route) -> Result<Self, Problem> {
        let start = Start::load(&site.shadow)?;
        let name = if route.remote.is_some() { "remotes".to_owned() } else { route.key() };
        let folder = site.shadow.join("gateway").join(name);
        let store = Self { git: git.clone(), folder, format: start.format };
        let head = store.folder.join("HEAD");
        if head.exists() {
            return Ok(store);
        }
        let _lock = files::lock(&store.folder)?;
        if head.exists() {
            return Ok(store);
        }
        for folder in ["objects/pack", "refs"] {
            files::create_folder(&store.folder.join(folder))?;
        }
        let mut settings: Vec<_> =
            SETTINGS.iter().map(|(name, value)| Entry::new(*name, value)).collect();
        settings.push(Entry::new("extensions.objectformat", store.format_name()));
        files::write(&store.folder.join("config"), config::render(&settings))?;
        if route.remote.is_some() {
            borrow_objects(&store.folder.join("objects"), &[&site.mirror.join("objects")])?;
            files::copy_if_present(&site.shadow.join("shallow"), &store.folder.join("shallow"))?;
            let refs = files::read_if_present(&site.shadow.join("packed-refs"))?;
            let refs = String::from_utf8_lossy(refs.as_deref().unwrap_or_default());
            let ids = refs.lines().filter_map(|line| line.split(' ').next());
            let ids: BTreeSet<_> = ids.chain(start.commit.as_deref()).collect();
            let ids = ids.iter().filter(|id| store.format.is_id(id));
            let known: String = ids.map(|id| format!("{id} refs/known/{id}\n")).collect();
            files::write(&store.folder.join("packed-refs"), known)?;
        }
        files::replace(&head, "ref: refs/heads/unused\n")?;
        Ok(store)
    }

    pub fn format_name(&self) -> &'static str {
        match self.format {
            ObjectFormat::Sha1 => "sha1",
            ObjectFormat::Sha256 => "sha256",
        }
    }

    /// A command that reaches no remote and reads none of the user's config.
    pub fn git(&self) -> Call {
        (self.git.at(&self.folder).env("GIT_DIR", &self.folder))
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("GIT_CONFIG_COUNT", "0")
    }

    /// Held while refs or the shallow list change.
    pub async fn lock(&self) -> Result<File, Problem> {
        let folder = self.folder.clone();
        blocking(move || files::lock(&folder)).await
    }

    /// The commits whose parents it lacks.
    pub fn shallow(&self) -> Result<HashSet<String>, Problem> {
        let list = files::read_if_present(&self.folder.join("shallow"))?.unwrap_or_default();
        Ok(String::from_utf8_lossy(&list).lines().map(Into::into).collect())
    }

    /// Those of `ids` that it has.
    pub async fn present(&self, ids: &[&str]) -> Result<Vec<String>, Problem> {
        let call = self.git().args(["cat-file", "--buffer", "--batch-check=%(objectname)"]);
        let found = process::text(call, lines(ids)).await?;
        Ok(found.lines().filter(|line| self.format.is_id(line)).map(Into::into).collect())
    }

    /// Takes in the pack at which `body` stands, if there is one.
    pub async fn receive(&self, body: Option<File>) -> Result<Arrival<'_>, Problem> {
        let objects = TempDir::with_prefix_in("arrival-", &self.folder);
        let arrival = Arrival { store: self, objects: objects.context("write in", &self.folder)? };
        borrow_objects(arrival.objects.path(), &[&self.folder.join("objects")])?;
        files::create_folder(&arrival.objects.path().join("pack"))?;
        if let Some(body) = body {
            let call = arrival.git(["index-pack", "--stdin", "--fix-thin"]);
            let process = Process::start(call, body.into(), Stdio::piped())?;
            process::checked(process.finish(b"").await?)?;
        }
        Ok(arrival)
    }
}

/// The objects of one push. They are thrown away unless the remote takes them.
pub(super) struct Arrival<'a> {
    store: &'a Store,
    objects: TempDir,
}

impl Arrival<'_> {
    pub fn objects(&self) -> &Path {
        self.objects.path()
    }

    pub fn git(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Call {
        self.store.git().env("GIT_OBJECT_DIRECTORY", self.objects()).args(arguments)
    }

    /// Whether all that `tips` reach is here.
    pub async fn is_whole(&self, tips: &[&str]) -> Result<bool, Problem> {
        let call = self.git(["rev-list", "--objects", "--quiet", "--missing=allow-promisor"]);
        let output = process::output(call.args(["--stdin", "--not", "--all"]), lines(tips)).await?;
        Ok(output.status.success())
    }

    /// Saves the next push from downloading what this one sent.
    pub async fn keep(self, tips: &[&str]) -> Result<(), Problem> {
        let _lock = self.store.lock().await?;
        let packs = self.objects().join("pack");
        let mut files: Vec<_> = fs::read_dir(&packs).context("read", &packs)?.flatten().collect();
        // Git finds a pack by its `.idx`, so that comes last.
        files.sort_by_key(|file| file.path().extension().is_some_and(|it| it == "idx"));
        for file in files {
            let place = self.store.folder.join("objects/pack").join(file.file_name());
            fs::rename(file.path(), &place).context("write", &place)?;
        }
        let tips: BTreeSet<_> = tips.iter().collect();
        let updates: String =
            tips.iter().map(|id| format!("update refs/known/{id} {id}\n")).collect();
        process::run(self.store.git().args(["update-ref", "--stdin"]), updates).await.map(drop)
    }
}

pub(super) fn lines(items: &[impl AsRef<str>]) -> String {
    items.iter().flat_map(|item| [item.as_ref(), "\n"]).collect()
}
