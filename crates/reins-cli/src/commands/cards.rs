//! `reins inbox` and `reins answer`.

use reins_protocol::{Answer, Card, CardId, Problem};

use crate::arguments::Choice;
use crate::client::Client;
use crate::terminal::{note, say, say_json, words};

pub async fn inbox(json: bool) -> Result<(), Problem> {
    let cards: Vec<Card> = Client::connect()?.get("inbox").await?;
    if json {
        cards.iter().for_each(say_json);
    } else if cards.is_empty() {
        note("Nothing is waiting.");
    } else {
        for card in &cards {
            say(&format!("{}\n  {}\n", words::card(card), words::how_to_answer(card)));
        }
    }
    Ok(())
}

pub async fn answer(
    id: &str,
    choice: Choice,
    note: Option<String>,
    json: bool,
) -> Result<(), Problem> {
    let answer = match (choice.0, note) {
        (None, _) => {
            return Err(Problem::new("That answer is not on the card.")
                .hint("`reins inbox` shows those that are."));
        }
        (Some(Answer::Deny { .. }), note) => Answer::Deny { note },
        (Some(answer), None) => answer,
        (_, Some(_)) => {
            return Err(Problem::new("Only a denial carries a note, so the card still waits.")
                .hint("Approve without `--text`, and use `reins send` to tell the agent more."));
        }
    };
    let receipt = Client::connect()?.answer(&CardId(id.to_owned()), answer).await?;
    if json {
        say_json(&receipt);
    }
    Ok(())
}
