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

CREATE TABLE repos (
    id TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    path TEXT NOT NULL UNIQUE,
    git_folder TEXT NOT NULL,
    settings TEXT NOT NULL
) STRICT;
