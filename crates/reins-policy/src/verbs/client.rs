//! The verbs of a program that is known to be the client of some service.

use reins_protocol::Action;

use super::{ACCESS, CHANGE, DATABASE, DESTROY, PAYING, PAYMENT, READ, REMOVE, SECRET, phrases};
use crate::options::Options;
use crate::text::{among, name_parts};

/// The verbs that ask a service something, and neither look at local files nor start a program.
const PLAIN: &str = "get list ls show describe view status info inspect logs log tail search version whoami \
    history top events watch wait read stats usage metrics retrieve ps count health";

/// What a client of some service does. It has the user's credentials, so doubt counts as a change.
pub fn of_client(options: &Options<'_>) -> Action {
    let phrases = phrases(options, 6);
    let is_verb = |part: &String| {
        [READ, DESTROY, REMOVE, CHANGE, PAYING].iter().any(|list| among(part, list))
    };
    // In `logs delete`, `run list` and `deploy get`, the first is the name of a group.
    let is_group = |index: usize| {
        let groups = "logs log events run deploy monitor access metrics query plan search test history tag health sync transfer rollout import export top stats usage scan docs preview check watch comment";
        phrases[index].len() == 1
            && among(&phrases[index][0], groups)
            && phrases[index + 1..].iter().any(|later| later.first().is_some_and(is_verb))
    };
    let Some(at) =
        (0..phrases.len()).find(|index| phrases[*index].iter().any(is_verb) && !is_group(*index))
    else {
        let parts = || phrases.iter().flatten();
        if parts()
            .last()
            .is_some_and(|noun| among(noun, "token tokens password passwd credentials creds"))
            || (phrases.len() > 1
                && phrases[..2].iter().flatten().any(|noun| among(noun, "token key")))
            || parts().any(|noun| among(noun, "kubeconfig keyring"))
        {
            return Action::Secrets;
        }
        if phrases.len() > 1 && phrases[0].iter().any(|part| among(part, "secret secrets")) {
            return Action::Secrets;
        }
        // A plural asks for a list, unless it may be the name of what an unknown verb acts on.
        let lists = phrases.len() < 3 && parts().last().is_none_or(|noun| noun.ends_with('s'));
        return if lists { Action::Read } else { Action::RemoteChange };
    };
    let verbs = || phrases[at].iter().filter(|part| is_verb(part));
    let grouped = "logs log events run deploy access tag query plan ps";
    let verb =
        verbs().find(|verb| !among(verb, grouped)).or(verbs().next()).map_or("", String::as_str);
    let end = if at == 0 && phrases[0].len() == 1 { 2 } else { at + 1 };
    let has = |list: &str| phrases.iter().take(end).flatten().any(|part| among(part, list));
    let has_secret =
        (has(SECRET) || (has("connection auth") && has("string"))) && !has("public ssh gpg kms");
    if among(verb, READ) || among(verb, "pull download export fetch") {
        let shows = among(
            verb,
            "get show view print read cat access reveal pull download export fetch dump retrieve",
        );
        if has_secret && shows && !has(ACCESS) {
            Action::Secrets
        } else if among(verb, READ) {
            Action::Read
        } else {
            Action::Edit
        }
    } else if has_secret && !has("env envs vars variables variable") {
        Action::Secrets
    } else if among(verb, PAYING) || has(PAYMENT) {
        Action::Money
    } else if (has(ACCESS) || changes_people(&has) || verb == "invite" || verb == "grant")
        && !has("scaling autoscaling lifecycle retention backup")
    {
        Action::CloudAccess
    } else if among(verb, "publish upload push") && has("artifact artifacts package packages") {
        Action::Publish
    } else if among(verb, DESTROY) || among(verb, REMOVE) {
        Action::RemoteDelete
    } else if has(DATABASE) && among(verb, "reset restore import execute exec push rollback") {
        Action::DbWrite
    } else {
        Action::RemoteChange
    }
}

/// What a subcommand that no rule lists does beyond a change. Only the words up to its verb are
/// read, since those after it are names.
pub fn beyond_change(options: &Options<'_>) -> Option<Action> {
    let phrases = phrases(options, 4);
    let is_verb =
        |part: &String| [READ, DESTROY, REMOVE, CHANGE].iter().any(|list| among(part, list));
    let at = phrases.iter().position(|phrase| phrase.iter().any(is_verb))?;
    let has = |list: &str| phrases[..=at].iter().flatten().any(|part| among(part, list));
    if has("secret secrets password credential credentials token tokens apikey kubeconfig hmac")
        && !has("list ls describe")
    {
        Some(Action::Secrets)
    } else if has(READ) {
        None
    } else if changes_people(&has)
        || has("iam rbac role roles member members permission permissions collaborator invite")
    {
        Some(Action::CloudAccess)
    } else {
        (at > 0 && has("destroy purge terminate")).then_some(Action::RemoteDelete)
    }
}

/// Whether the words put a user in a group, or take one out.
fn changes_people(has: &impl Fn(&str) -> bool) -> bool {
    has("membership memberships") || (has("user users") && has("group groups team teams org"))
}

/// Whether a command that is taken to read cannot be taken in another way. A rule has matched the
/// first `named` operands; with none, the verb is looked for.
pub fn plainly_reads(options: &Options<'_>, named: usize) -> bool {
    let has = |text: &str, list: &str| name_parts(text).iter().any(|part| among(part, list));
    let operands = &options.operands[..options.operands.len().min(8)];
    let verb = operands.iter().position(|operand| has(&operand.word.text, PLAIN));
    let leading = match verb {
        _ if named > 0 => &operands[..named.min(operands.len())],
        Some(verb) => &operands[..=verb],
        None => return operands.len() == 1 && !has(options.operand(0), READ),
    };
    let acts = |text: &str| {
        let groups = "run deploy rollout tag import export transfer sync";
        among(text, "ssh console shell connect open test")
            || ([DESTROY, REMOVE, CHANGE].iter().any(|list| among(text, list))
                && !among(text, groups))
    };
    leading.iter().all(|operand| !operand.doubtful && !acts(&operand.word.text))
}
