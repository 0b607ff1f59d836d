//! Database clients. A statement is a write unless it is known to be a read.

use reins_protocol::Action;
use sqlparser::ast::{Query, SetExpr, Statement};
use sqlparser::dialect::{Dialect, GenericDialect, MySqlDialect, PostgreSqlDialect};
use sqlparser::keywords::Keyword;
use sqlparser::parser::Parser;
use sqlparser::tokenizer::{Token, Tokenizer};

use super::asks_for_help;
use super::http::Address;
use crate::options::Options;
use crate::places::Zone;
use crate::reader::Reader;
use crate::shell::{Flow, Word};
use crate::text::{among, brief, like};

/// Functions that change something though they are called from a `SELECT`.
const WRITING_FUNCTIONS: &str = "pg_terminate_backend pg_cancel_backend pg_reload_conf pg_drop_* pg_create_* \
    pg_promote pg_switch_wal pg_stat_reset* setval nextval lo_import lo_export lo_unlink dblink* drop_* \
    delete_* truncate_* purge_* reset_* create_* writefile";
/// Longer statements are judged by their keywords, since the parser's tree would be too deep to drop.
const PARSED_TOKENS: usize = 600;

/// Whether SQL, with a client's own commands among it, may change anything.
fn writes(sql: &str, dialect: &dyn Dialect) -> bool {
    let (commands, statements): (Vec<&str>, Vec<&str>) =
        sql.lines().map(str::trim).partition(|line| line.starts_with(['\\', '.']));
    let reading = "\\d* \\l* \\x* \\q \\c \\connect \\conninfo \\timing \\pset \\echo \\s? \\z \\t \\a \\h \\du .tables .schema .dump \
        .mode .header* .indexes .indices .databases .quit .exit .width .show .fullschema .timer .help .dbinfo .separator";
    let command_reads = |line: &&str| {
        let lower = line.to_ascii_lowercase();
        let exports = lower.starts_with("\\copy")
            && lower
                .rsplit(')')
                .next()
                .is_some_and(|end| end.contains(" to ") && !end.contains("program"));
        exports
            || (like(line.split([' ', ';']).next().unwrap_or_default(), reading)
                && !line.contains("\\!")
                && !line.trim_end_matches(';').contains(';'))
    };
    let text = statements.join("\n").replace("\\G", ";");
    // MySQL runs what is in `/*! … */`.
    let Ok(tokens) = Tokenizer::new(dialect, &text.replace("/*!", " ")).tokenize() else {
        return true;
    };
    !commands.iter().all(command_reads)
        || tokens
            .split(|token| *token == Token::SemiColon)
            .any(|statement| statement_writes(statement, dialect))
}

fn statement_writes(tokens: &[Token], dialect: &dyn Dialect) -> bool {
    use Keyword::{ALTER, CREATE, DELETE, DROP, INSERT, INTO, MERGE, TRUNCATE, UPDATE};
    let tokens: Vec<Token> =
        tokens.iter().filter(|token| !matches!(token, Token::Whitespace(_))).cloned().collect();
    let calls_writer = tokens.windows(2).any(|pair| {
        matches!(pair, [Token::Word(name), Token::LParen] if like(&name.value.to_ascii_lowercase(), WRITING_FUNCTIONS))
    });
    let Some(first) = tokens.iter().find(|token| **token != Token::LParen) else { return false };
    let first = first.to_string().to_ascii_lowercase();
    if calls_writer
        || (first == "set"
            && tokens.get(1).is_some_and(|scope| {
                like(&scope.to_string().to_ascii_lowercase(), "*global* *persist* password")
            }))
    {
        return true;
    } else if among(
        &first,
        "show describe desc use set begin start commit rollback end go exit quit help status summarize",
    ) {
        return false;
    } else if first == "pragma" {
        return tokens.contains(&Token::Eq);
    }
    // The parser backtracks on brackets, so deep ones are judged by their keywords too.
    let depth = |depth: &mut usize, token: &Token| {
        *depth = (*depth + usize::from(*token == Token::LParen))
            .saturating_sub(usize::from(*token == Token::RParen));
        Some(*depth)
    };
    let is_small =
        tokens.len() <= PARSED_TOKENS && tokens.iter().scan(0, depth).all(|depth| depth <= 6);
    let parse = || {
        Parser::new(dialect)
            .with_recursion_limit(12)
            .with_tokens(tokens.clone())
            .parse_statements()
            .ok()
    };
    match is_small.then(|| stacker::maybe_grow(1 << 20, 4 << 20, parse)).flatten() {
        Some(statements) => !statements.iter().all(reads),
        None => {
            let changes = |token: &Token| matches!(token, Token::Word(word) if [INSERT, UPDATE, DELETE, DROP, ALTER, CREATE, TRUNCATE, MERGE, INTO].contains(&word.keyword));
            !among(&first, "select with explain values table from") || tokens.iter().any(changes)
        }
    }
}

fn reads(statement: &Statement) -> bool {
    match statement {
        Statement::Query(query) => query_reads(query),
        Statement::Explain { analyze, options, statement, .. } => {
            (!analyze && options.is_none()) || reads(statement)
        }
        Statement::Copy { to, target, .. } => *to && target.to_string() == "STDOUT",
        _ => false,
    }
}

fn query_reads(query: &Query) -> bool {
    fn body_reads(body: &SetExpr) -> bool {
        match body {
            SetExpr::Select(select) => select.into.is_none(),
            SetExpr::Query(query) => query_reads(query),
            SetExpr::SetOperation { left, right, .. } => body_reads(left) && body_reads(right),
            SetExpr::Values(_) | SetExpr::Table(_) => true,
            _ => false,
        }
    }
    query.with.iter().flat_map(|with| &with.cte_tables).all(|table| query_reads(&table.query))
        && body_reads(&query.body)
}

impl Reader<'_> {
    /// Whether the SQL in `code`, or else in the input, may change anything.
    pub fn sql_writes(&mut self, code: &[&Word], input: &Flow) -> bool {
        let piped = match input {
            Flow::Text(text) => Some(text),
            Flow::Nothing => None,
            _ if code.is_empty() => return true,
            _ => None,
        };
        let dialect: &dyn Dialect = match self.current.program.as_str() {
            "psql" | "pgcli" => &PostgreSqlDialect {},
            "mysql" | "mariadb" | "mycli" | "bq" => &MySqlDialect {},
            _ => &GenericDialect {},
        };
        let mut any = false;
        for sql in code.iter().copied().chain(piped) {
            let escapes = sql.text.lines().filter_map(|line| {
                ["\\!", ".shell ", ".system ", "system "]
                    .iter()
                    .find_map(|mark| line.trim().strip_prefix(mark))
            });
            for command in escapes {
                self.code(&sql.with_text(command), &Flow::Nothing);
            }
            any |= writes(&sql.text, dialect);
        }
        any
    }

    fn uses_database(&mut self, writes: bool, options: &Options<'_>) {
        if !writes {
            return self.does(Action::Read);
        }
        let in_address = options
            .words()
            .iter()
            .filter(|word| word.text.contains("://"))
            .find_map(|word| Address::parse(&word.text));
        let host = options
            .value("-h --host -S")
            .map(|host| host.text.as_str())
            .or(in_address.as_ref().map(Address::host));
        let host = host.or(self.scope.text("PGHOST")).map(str::to_owned);
        let program = self.current.program.clone();
        let on = host.as_ref().map(|host| format!(" on {}", brief(host))).unwrap_or_default();
        self.found(
            Action::DbWrite,
            format!("Writes to a database{on}, with {program}"),
            Some(host.as_ref().unwrap_or(&program)),
        );
        self.check_production(host.as_slice(), &[]);
    }
}

pub fn server(reader: &mut Reader<'_>, words: &[Word], input: &Flow) -> Flow {
    let (code, values) = match reader.current.program.as_str() {
        "psql" | "pgcli" | "usql" => ("-c --command", "-h -p -U -d -v -F -P -o"),
        "sqlcmd" => ("-Q -q", "-S -U -P -d -i -o"),
        "clickhouse-client" => ("-q --query", "-h -u -d"),
        _ => ("-e --execute", "-h -u -P -D -S -k"),
    };
    // MySQL's `-psecret` is a password, not a cluster of flags.
    let words: Vec<Word> = words.iter().filter(|word| !like(&word.text, "-p?*")).cloned().collect();
    let options = Options::parse(&words, &format!("{code} {values} -f --file --host"));
    let statements: Vec<&Word> = options.values(code).collect();
    let has_file = options.has("-f --file -i --queries-file")
        || options.words().iter().any(|word| word.text.starts_with('@'));
    let writes = reader.sql_writes(&statements, input) || has_file;
    options.values("-o").for_each(|file| reader.write(file));
    reader.uses_database(writes && !asks_for_help(&options, false), &options);
    Flow::Unknown
}

/// A database in a file is a file like any other while it is in the worktree.
pub fn file(reader: &mut Reader<'_>, words: &[Word], input: &Flow) -> Flow {
    let options =
        Options::parse_long(words, "-cmd -c -s -e -init -separator -newline -nullvalue -f");
    let operands = options.words();
    let statements: Vec<&Word> =
        operands.iter().skip(1).copied().chain(options.values("-cmd -c -s -e")).collect();
    let writes = (reader.sql_writes(&statements, input) || options.has("-init -f"))
        && !options.has("-readonly --readonly");
    reader.does(Action::Read);
    if writes {
        reader.changes_something();
    }
    if let Some(file) = operands.first().filter(|file| file.text != ":memory:") {
        reader.expose(file, "Reads");
        let place = reader.locate(file, true);
        if writes {
            reader.write(file);
            if !matches!(place.zone, Zone::Worktree | Zone::Temp) {
                let reason =
                    format!("Writes to the database {}, outside the worktree", place.shown);
                reader.found(Action::DbWrite, reason, Some(&place.path.to_string_lossy()));
            }
        }
    }
    Flow::Unknown
}

pub fn mongo(reader: &mut Reader<'_>, words: &[Word], input: &Flow) -> Flow {
    let options =
        Options::parse(words, "--eval --host --port -u -p -f --file --username --password");
    let piped = if let Flow::Text(text) = input { Some(text) } else { None };
    let reading = "find findOne count* estimatedDocumentCount aggregate distinct get* list* show* stats *Stats *Status status \
        limit skip sort pretty toArray forEach map print* explain version hello isMaster log stringify ObjectId ISODate Date \
        function if for next hasNext project length currentOp keys use";
    let code_writes = |code: &Word| {
        let calls = code.text.rsplit('(').skip(1).map(|before| {
            before.rsplit(|letter: char| !letter.is_alphanumeric()).next().unwrap_or_default()
        });
        let is_ping = |name: &str| {
            name.ends_with("Command") && code.text.len() < 60 && code.text.contains("ping")
        };
        code.unknown
            || code.text.contains("$out")
            || code.text.contains("$merge")
            || calls
                .into_iter()
                .any(|name| !name.is_empty() && !like(name, reading) && !is_ping(name))
    };
    let has_file = options.has("-f --file")
        || options.words().iter().any(|word| word.text.ends_with(".js"))
        || !matches!(input, Flow::Nothing | Flow::Text(_));
    let writes = has_file || options.values("--eval").chain(piped).any(code_writes);
    reader.uses_database(writes, &options);
    Flow::Unknown
}

pub fn redis(reader: &mut Reader<'_>, words: &[Word], input: &Flow) -> Flow {
    let (options, command) = Options::leading(
        words,
        "-h -p -a -n -u -s -r -i --user --pass --pattern --cacert --cert --key",
    );
    let reading = "get mget getrange getbit strlen exists type ttl pttl keys scan dbsize info ping echo time monitor select auth role \
        hget hmget hgetall hkeys hvals hlen hexists hscan lrange llen lindex lpos smembers scard sismember sscan srandmember sinter \
        sunion sdiff zrange zrevrange z*rangeby* zcard zscore zrank zrevrank zcount zscan xrange xrevrange xlen xinfo xread xpending \
        *subscribe pubsub object randomkey lastsave command latency dump pfcount bitcount geopos geodist json.get ft.search ft.info quit";
    let line_writes = |line: &str| {
        let line = line.to_ascii_lowercase();
        let mut words = line.split_whitespace();
        match (words.next(), words.next()) {
            (None, _) => false,
            (Some("config" | "client" | "cluster" | "slowlog" | "memory" | "acl"), Some(verb)) => {
                !among(verb, "get list info nodes slots len usage stats doctor whoami")
            }
            (Some(name), _) => !like(name, reading) || name.starts_with("zrem"),
        }
    };
    let writes = options.has("--eval --pipe")
        || match input {
            _ if !command.is_empty() => line_writes(&Word::joined(command).text),
            Flow::Text(text) => text.text.lines().any(line_writes),
            other => *other != Flow::Nothing,
        };
    reader.uses_database(writes, &options);
    Flow::Unknown
}
