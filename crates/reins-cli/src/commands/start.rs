//! `reins` and `reins open`: from a terminal to the signed-in app.

use std::io::IsTerminal;
use std::path::PathBuf;

use reins_protocol::{Problem, SignInLink, Workspace};
use reqwest::Method;

use crate::client::Client;
use crate::terminal::{note, say};

pub async fn start(path: Option<PathBuf>, no_open: bool) -> Result<(), Problem> {
    let client = Client::connect()?;
    let repo = client.add_repo(&path.unwrap_or_else(|| ".".into())).await?;
    note(&format!("Added {}. Agents work on copies of it.", repo.path.display()));
    show(&client, "", no_open).await
}

pub async fn open(space: Option<String>) -> Result<(), Problem> {
    let client = Client::connect()?;
    let query = match space {
        Some(space) => format!("&space={}", client.find_space(&space).await?.id),
        None => String::new(),
    };
    show(&client, &query, false).await
}

async fn show(client: &Client, query: &str, no_open: bool) -> Result<(), Problem> {
    // A broken config is better learnt here than in the browser.
    client.get::<Workspace>("workspace").await?;
    say(&format!("Reins is at {}{query}", client.address.sign_in_url()));
    if std::io::stderr().is_terminal() {
        note("It runs in the background until `reins shutdown`.");
    }
    if no_open {
        return Ok(());
    }
    // Other users can read a browser's arguments, so it gets an address that works once.
    let link: SignInLink = client.call(Method::POST, "sign-in-links", &()).await?;
    let url = format!("{}{query}", link.url);
    let opened = match std::env::var("BROWSER") {
        Ok(browser) => open::with_detached(&url, browser).or_else(|_| open::that_detached(&url)),
        Err(_) => open::that_detached(&url),
    };
    if opened.is_err() {
        note("No browser could be started. Open that address in one.");
    }
    Ok(())
}
