-- The truth. The other tables of spaces are derived from it in the same transaction.
CREATE TABLE events (
    space TEXT NOT NULL,
    seq INTEGER NOT NULL,
    at INTEGER NOT NULL,
    version INTEGER NOT NULL,
    body TEXT NOT NULL,
    UNIQUE (space, seq)
) STRICT;

-- The ids of the commands that have taken effect.
CREATE TABLE commands (
    space TEXT NOT NULL,
    id TEXT NOT NULL,
    seq INTEGER NOT NULL,
    PRIMARY KEY (space, id)
) STRICT, WITHOUT ROWID;

CREATE TABLE spaces (
    id TEXT NOT NULL UNIQUE,
    slug TEXT NOT NULL UNIQUE,
    -- The id of the request that made it.
    request TEXT UNIQUE,
    summary TEXT NOT NULL
) STRICT;

-- Only those that wait.
CREATE TABLE cards (
    id TEXT NOT NULL UNIQUE,
    body TEXT NOT NULL
) STRICT;

-- Those that have not been revoked.
CREATE TABLE grants (
    id TEXT NOT NULL UNIQUE,
    expires_at INTEGER NOT NULL,
    body TEXT NOT NULL
) STRICT;
CREATE INDEX grants_by_expiry ON grants (expires_at);

-- A row with no space is a change to the settings, and is not derived from any log.
CREATE TABLE audit (
    id INTEGER PRIMARY KEY,
    space TEXT,
    body TEXT NOT NULL
) STRICT;
CREATE INDEX audit_by_space ON audit (space, id);

CREATE TABLE repos (
    id TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    path TEXT NOT NULL UNIQUE,
    git_folder TEXT NOT NULL,
    settings TEXT NOT NULL
) STRICT;
