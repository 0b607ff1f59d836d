//! The workspace's repos.

use std::path::PathBuf;

use reins_protocol::{RepoId, RepoSettings};
use rusqlite::{Connection, params};

use crate::Error;

#[derive(Debug, Clone)]
pub struct StoredRepo {
    pub id: RepoId,
    pub name: String,
    pub path: PathBuf,
    /// Its `.git`, which is elsewhere if the checkout is itself a git worktree.
    pub git_folder: PathBuf,
    pub settings: RepoSettings,
}

pub fn all(connection: &Connection) -> Result<Vec<StoredRepo>, Error> {
    let mut statement = connection
        .prepare_cached("SELECT id, name, path, git_folder, settings FROM repos ORDER BY rowid")?;
    let rows = statement.query_and_then([], |row| {
        Ok(StoredRepo {
            id: RepoId(row.get(0)?),
            name: row.get(1)?,
            path: row.get::<_, String>(2)?.into(),
            git_folder: row.get::<_, String>(3)?.into(),
            settings: serde_json::from_str(&row.get::<_, String>(4)?)?,
        })
    })?;
    rows.collect()
}

/// A repo that is already there keeps its id and settings.
pub fn insert(connection: &Connection, repo: &StoredRepo) -> Result<(), Error> {
    connection.execute(
        "INSERT INTO repos VALUES (?1, ?2, ?3, ?4, ?5)
         ON CONFLICT (path) DO UPDATE SET git_folder = excluded.git_folder",
        params![
            repo.id.0,
            repo.name,
            repo.path.to_string_lossy(),
            repo.git_folder.to_string_lossy(),
            serde_json::to_string(&repo.settings)?,
        ],
    )?;
    Ok(())
}

pub fn configure(
    connection: &Connection,
    id: &RepoId,
    settings: &RepoSettings,
) -> Result<(), Error> {
    let row = params![id.0, serde_json::to_string(settings)?];
    connection.execute("UPDATE repos SET settings = ?2 WHERE id = ?1", row)?;
    Ok(())
}

pub fn remove(connection: &Connection, id: &RepoId) -> Result<(), Error> {
    connection.execute("DELETE FROM repos WHERE id = ?1", [&id.0])?;
    Ok(())
}
