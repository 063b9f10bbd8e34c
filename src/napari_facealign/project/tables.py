"""The file format. A change here needs a new FORMAT_VERSION and an upgrade from the old one."""

APPLICATION_ID = int.from_bytes(b"FcAl")
FORMAT_VERSION = 1

# Arrays are little-endian and indexed by landmark id, so changing the landmarks rewrites no
# instance. An array that is too short was written before the later landmarks existed.
TABLES = (
    "CREATE TABLE project (id INTEGER PRIMARY KEY)",  # one random number, which names its backups
    "CREATE TABLE setting (name TEXT PRIMARY KEY, json TEXT NOT NULL) WITHOUT ROWID",
    """CREATE TABLE landmark (
        id INTEGER PRIMARY KEY,  -- from 0, with no gaps
        name TEXT NOT NULL,
        position INTEGER         -- NULL once removed
    )""",
    """CREATE TABLE link (
        kind TEXT NOT NULL,      -- 'edge' or 'mirror'
        first INTEGER NOT NULL,  -- landmark ids
        second INTEGER NOT NULL
    )""",
    """CREATE TABLE image (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        path TEXT NOT NULL,
        frame INTEGER NOT NULL,
        fingerprint TEXT,        -- of the file that was labelled; NULL if it was absent
        size INTEGER,
        modified INTEGER,        -- nanoseconds
        replaced INTEGER NOT NULL DEFAULT 0,
        scale REAL,
        unit TEXT,
        subject TEXT,
        skipped INTEGER NOT NULL DEFAULT 0,
        import INTEGER,          -- the import that set its instances, until they are edited
        UNIQUE (path, frame)
    )""",
    """CREATE TABLE instance (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        image INTEGER NOT NULL,
        displaced_by INTEGER,    -- the import that replaced it; NULL for a current instance
        accepted_at REAL,        -- Unix time
        annotator TEXT,
        drags INTEGER,
        seconds REAL,
        origin TEXT,
        model_version TEXT,
        score REAL,
        stamp INTEGER,           -- a hash of what is trained on; NULL if there is nothing
        states BLOB NOT NULL,    -- uint8: 0 missing, 1 proposed, 2 placed, 3 accepted,
                                 -- 4 occluded, 255 not yet asked for
        points BLOB NOT NULL,    -- float64 x, y
        confidence BLOB,         -- float32
        first_proposal BLOB,     -- float64 x, y; empty if the same as points
        curves TEXT,             -- JSON: a list of lists of [x, y]
        identity TEXT,
        category TEXT NOT NULL,
        box TEXT,                -- JSON: left, top, width, height
        checksum INTEGER NOT NULL  -- CRC-32 of the arrays and the JSON, which SQLite cannot check
    )""",
    # Holds all that an overview needs, so that listing a project reads no coordinates.
    "CREATE INDEX instance_overview ON instance "
    "(image, displaced_by, accepted_at, drags, seconds, score, stamp, states)",
    """CREATE TABLE recheck (   -- an instance labelled again, blind
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        instance INTEGER NOT NULL,
        made_at REAL NOT NULL,
        annotator TEXT,
        states BLOB NOT NULL,
        points BLOB NOT NULL
    )""",
    """CREATE TABLE import (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        title TEXT NOT NULL,
        made_at REAL NOT NULL,
        added_landmarks TEXT NOT NULL  -- JSON: ids
    )""",
    """CREATE TABLE before_import (  -- what undoing an import puts back
        import INTEGER NOT NULL,
        image INTEGER NOT NULL,
        earlier_import INTEGER,
        scale REAL,
        unit TEXT,
        subject TEXT,
        skipped INTEGER NOT NULL,
        PRIMARY KEY (import, image)
    ) WITHOUT ROWID""",
    """CREATE TABLE frame_count (  -- a cache, so that stacks are opened once
        path TEXT PRIMARY KEY,
        size INTEGER NOT NULL,
        modified INTEGER NOT NULL,
        frames INTEGER NOT NULL
    ) WITHOUT ROWID""",
)
