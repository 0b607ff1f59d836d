//! Reads what a command does from its verbs and nouns, where no rule says.

use reins_protocol::Action;

use crate::options::Options;
use crate::text::{among, like, name_parts};

const READ: &str = "get list ls show describe view status info inspect logs log tail search find query check \
    diff version help whoami history top events watch wait explain validate lint verify print read cat head \
    stat stats lookup count scan filter simulate estimate preview plan ps usage metrics retrieve compare \
    doctor completion docs test summary summarize tree du ping health monitor exists dump open access reveal";
const DESTROY: &str = "destroy purge delete terminate teardown nuke wipe erase obliterate decommission \
    deprovision undeploy drop annihilate expunge";
const REMOVE: &str =
    "rm remove del rb rmdir prune deregister uninstall unregister flush empty truncate forget";
const CHANGE: &str = "create add set update put edit patch apply deploy up start stop restart reboot scale \
    resize run invoke exec execute attach detach enable disable import upload push sync copy cp mv move \
    rename modify register associate disassociate send submit cancel rollback promote restore reset \
    replace tag untag unset rotate revoke grant assign unassign invite authorize write new generate \
    install upgrade trigger merge close reopen approve redeploy publish change regenerate renew bind unbind \
    suspend resume pause kill provision rollout transfer launch comment pull download export fetch";
const SECRET: &str = "secret secrets password passwords credential credentials creds token tokens apikey \
    keys key env envs vars variables variable";
const ACCESS: &str = "iam rbac role roles rolebinding acl acls permission permissions member members \
    collaborator collaborators grant grants policy policies binding bindings";
const PAYING: &str = "pay purchase buy refund charge payout withdraw";
const PAYMENT: &str =
    "payment payments refund refunds charge charges payout payouts invoice invoices billing";
const DATABASE: &str = "db database databases schema migration migrations table tables sql";
const RESOURCES: &str = "cluster clusters server servers instance instances bucket buckets volume volumes app apps \
    project projects service services deployment deployments site sites vm vms snapshot snapshots repo \
    domain domains dns stack function functions queue topic user users backup backups";
const MIGRATE: &str = "migrate reset seed push drop rollback wipe truncate upgrade downgrade up down apply \
    deploy load restore setup fresh create run revert purge flush sync update prepare import nuke";
/// A script whose name starts so does local work, whatever follows: `build:prod`, `test-deploy`.
const LOCAL: &str = "test tests build lint check compile bundle format fmt generate gen typecheck bench \
    docs doc clean dev start serve watch preview validate verify e2e spec analyze coverage install pack \
    package assemble make new init print show list get help status diff plan ci dry mock";

/// The parts of a command's leading words, word by word.
fn phrases(options: &Options<'_>, most: usize) -> Vec<Vec<String>> {
    let is_name = |text: &str| !text.contains([' ', '/', '.', '=', '$']);
    let operands = options.operands.iter().take(16).filter(|operand| is_name(&operand.word.text));
    let is_verb = |text: &str| [READ, DESTROY, REMOVE, CHANGE].iter().any(|list| among(text, list));
    let sure = operands.filter(|operand| !operand.doubtful || is_verb(&operand.word.text));
    sure.take(most).map(|operand| name_parts(&operand.word.text)).collect()
}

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
        let lists =
            phrases.last().and_then(|last| last.last()).is_none_or(|noun| noun.ends_with('s'));
        return if lists { Action::Read } else { Action::RemoteChange };
    };
    let verbs = || phrases[at].iter().filter(|part| is_verb(part));
    let grouped = "logs log events run deploy access tag query plan ps";
    let verb =
        verbs().find(|verb| !among(verb, grouped)).or(verbs().next()).map_or("", String::as_str);
    let end = if at == 0 && phrases[0].len() == 1 { 2 } else { at + 1 };
    let has = |list: &str| phrases.iter().take(end).flatten().any(|part| among(part, list));
    let has_secret = has(SECRET) && !has("public ssh gpg kms");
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
    } else if has(ACCESS) && !has("scaling autoscaling lifecycle retention backup") {
        Action::CloudAccess
    } else if among(verb, DESTROY) || among(verb, REMOVE) {
        Action::RemoteDelete
    } else if has(DATABASE) && among(verb, "reset restore import execute exec push rollback") {
        Action::DbWrite
    } else {
        Action::RemoteChange
    }
}

/// What an unknown program does, if its subcommands say that it is more than local work.
pub fn of_unknown(options: &Options<'_>) -> Option<Action> {
    let phrases = phrases(options, 4);
    let first = phrases.first().and_then(|phrase| phrase.first()).map_or("", String::as_str);
    let parts: Vec<&str> = phrases.iter().flatten().map(String::as_str).collect();
    let has = |list: &str| parts.iter().any(|part| among(part, list));
    let is_group = among(first, "package bundle docs preview dev ci")
        && (has(DESTROY) || has("publish push upload deploy"));
    let handles_keys =
        has("key keys") && has("export reveal rotate api private") && !has("list ls public");
    let reveals =
        has("reveal") || options.has("--show-secrets --reveal --show-password --show-token");
    if handles_keys
        || reveals
        || parts.starts_with(&["auth", "token"])
        || has("secret secrets password credentials token tokens apikey")
            && has("get show reveal print export dump read view set rotate put decrypt create")
            && !among(first, "test build lint check generate")
    {
        return Some(Action::Secrets);
    } else if (among(first, LOCAL) && !is_group)
        || has("cache caches")
        || (among(first, READ) && !has(DESTROY))
    {
        return None;
    }
    let removes_resource =
        phrases.iter().skip(1).flatten().any(|part| among(part, "rm remove del prune"));
    let changes = has(DESTROY)
        || has(REMOVE)
        || has("create add set update put attach detach assign grant revoke");
    of_parts(&parts)
        .or((has("iam rbac role roles acl permission permissions members collaborators grant")
            && changes)
            .then_some(Action::CloudAccess))
        .or(((has(PAYMENT) || options.has("--amount"))
            && has("create send capture issue cancel transfer"))
        .then_some(Action::Money))
        .or((removes_resource && (has(RESOURCES) || has(DATABASE))).then_some(Action::RemoteDelete))
        .or((has(RESOURCES) && has("create scale restart update resize reboot"))
            .then_some(Action::RemoteChange))
        .or(of_flags(options))
}

/// What a script or a task does, by its name.
pub fn of_script(name: &str) -> Option<Action> {
    let parts = name_parts(name);
    let parts: Vec<&str> = parts.iter().map(String::as_str).collect();
    let is_local = |part: &&str| {
        among(
            part,
            "test tests spec dry check lint status generate gen local cache caches css imports unused help plan notes",
        )
    };
    let acts_too = parts.contains(&"and");
    if parts.first().is_none_or(|first| among(first, LOCAL) && !acts_too)
        || (parts.iter().any(is_local) && !parts.contains(&"db"))
    {
        return None;
    }
    // In a name such as `drop_duplicates`, a mild verb says little without its object.
    let is_mild = |part: &&str| among(part, "delete drop erase");
    let is_object = |part: &&str| {
        among(part, RESOURCES) || among(part, "all prod production infra env everything")
    };
    let is_unclear = parts.iter().any(is_mild) && parts.len() > 1 && !parts.iter().any(is_object);
    of_parts(&parts).filter(|action| *action != Action::RemoteDelete || !is_unclear)
}

/// Whether a script or task is plainly local work, so that `--prod` is a way to build it.
pub fn is_local_work(name: &str) -> bool {
    name_parts(name).iter().any(|part| among(part, LOCAL))
}

/// What the flags of an unknown program say.
pub fn of_flags(options: &Options<'_>) -> Option<Action> {
    if options.has("--destroy --purge --delete-all --wipe --nuke --teardown --purge-all") {
        Some(Action::RemoteDelete)
    } else if options.has("--drop-db --drop-database --drop-tables --reset-db --migrate") {
        Some(Action::DbWrite)
    } else if options.has("--publish") {
        Some(Action::Publish)
    } else {
        options.is_on("--prod --production --deploy").then_some(Action::RemoteChange)
    }
}

fn of_parts(parts: &[&str]) -> Option<Action> {
    let has = |list: &str| parts.iter().any(|part| among(part, list));
    let only_looks = has("show generate gen new make check diff dump info history validate")
        || (has("create") && has("migrate migration migrations"));
    if has("status list logs history") {
        None
    } else if has("skill skills") && has("add install remove rm uninstall update delete") {
        Some(Action::SkillsChange)
    } else if ((has(DATABASE) && has(MIGRATE))
        || has("migrate dropdb resetdb seed flushall flushdb"))
        && !only_looks
    {
        Some(Action::DbWrite)
    } else if has(DESTROY) {
        Some(Action::RemoteDelete)
    } else if has("publish unpublish")
        || (has("push upload") && has("image images docker package release pypi"))
    {
        Some(Action::Publish)
    } else if has(PAYING) {
        Some(Action::Money)
    } else if has("deploy redeploy rollout rollback promote provision upload")
        || (has("apply push release ship restart sync") && has("prod production staging"))
    {
        Some(Action::RemoteChange)
    } else {
        None
    }
}

/// Whether an unknown program's subcommand changes something, wherever that is.
pub fn changes(options: &Options<'_>) -> bool {
    let phrases = phrases(options, 3);
    let mut parts = phrases.iter().flatten();
    parts.any(|part| {
        (among(part, CHANGE) || among(part, REMOVE) || among(part, "release ship"))
            && !among(part, LOCAL)
            && !among(part, "run pull download export fetch")
    })
}

/// Whether text that is not known to be SQL plainly is, and writes.
pub fn is_sql_write(text: &str) -> bool {
    let start = text.trim_start().chars().take(80).collect::<String>().to_ascii_lowercase();
    like(
        &start,
        "drop?table* drop?database* drop?schema* delete?from?* truncate?* insert?into?* update?*?set?* alter?table* create?table*",
    )
}
