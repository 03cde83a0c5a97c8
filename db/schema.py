"""The study's fixed tables. `values` adds those that hold attributes, and `photo_facts` the views."""

APPLICATION_ID = 0x41474541  # "AGEA"
FORMAT = 2

FORMAT_2 = """
CREATE TABLE state (
    revision INTEGER NOT NULL,  -- rises when cases or results change
    edits INTEGER NOT NULL,     -- rises when an exclusion changes
    home TEXT                   -- the folder that held this file when its paths were stored
);
INSERT INTO state VALUES (0, 0, NULL);

CREATE TABLE sources (
    id INTEGER PRIMARY KEY,
    kind TEXT NOT NULL CHECK (kind IN ('folder', 'labels', 'import')),
    path TEXT,                  -- NULL for labels that come from the photos' paths
    folder_id INTEGER REFERENCES sources,  -- the folder that these labels are for
    prefix TEXT NOT NULL,       -- put before the names of an added folder's photos
    options TEXT NOT NULL,      -- JSON: how it is read
    sha256 TEXT,                -- of the table
    digest TEXT,                -- of what was read from it, so that an unchanged source is not stored again
    status TEXT NOT NULL CHECK (status IN ('writing', 'current', 'retired', 'reimported')),
    turn INTEGER NOT NULL,      -- rises each time that any source is read
    first_row INTEGER,          -- its rows in labels
    last_row INTEGER
);
CREATE TABLE images (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    sha256 TEXT NOT NULL UNIQUE,
    original_id INTEGER REFERENCES images,  -- the same for all versions of one photo
    perceptual_hash BLOB        -- kept while any photo is excluded, to know its edited copies
);
CREATE INDEX images_by_original ON images (original_id) WHERE original_id IS NOT NULL;
CREATE TABLE photos (
    id INTEGER PRIMARY KEY,
    file TEXT NOT NULL UNIQUE,
    source_id INTEGER NOT NULL REFERENCES sources,
    path TEXT NOT NULL,         -- inside that folder, as the file system spells it
    size INTEGER,
    mtime_ns INTEGER,           -- NULL has the next job hash it again
    ctime_ns INTEGER,
    image_id INTEGER REFERENCES images,
    earlier_image_id INTEGER REFERENCES images,  -- what it held when the cases were last made
    former_image_id INTEGER REFERENCES images,   -- what it held until that photo was renamed
    fault TEXT,                 -- missing, unreadable or too_large
    fault_reason TEXT
);
CREATE INDEX photos_by_image ON photos (image_id);
CREATE TABLE labels (
    id INTEGER PRIMARY KEY,
    source_id INTEGER NOT NULL REFERENCES sources,
    file TEXT NOT NULL,         -- as the source has it
    joined_file TEXT,           -- the study's name for that file, where it is another
    image_id INTEGER REFERENCES images,  -- the image to which an imported row is bound
    box TEXT,                   -- left,top,right,bottom
    subject TEXT,
    age_low REAL,
    age_high REAL,
    outcome TEXT NOT NULL,
    reason TEXT
);
CREATE TABLE label_columns (    -- The view label_values unpacks this table and the next three.
    id INTEGER PRIMARY KEY,
    source_id INTEGER NOT NULL REFERENCES sources,
    name TEXT NOT NULL,         -- without "label."
    kind TEXT NOT NULL,
    width INTEGER NOT NULL      -- bytes a value, big-endian: 8 for a double, and fewer for a code
);
CREATE INDEX label_columns_by_source ON label_columns (source_id);
CREATE TABLE label_blocks (
    column_id INTEGER NOT NULL REFERENCES label_columns,
    number INTEGER NOT NULL,    -- 0 for the source's first thousand rows
    data BLOB NOT NULL,
    PRIMARY KEY (column_id, number)
);
CREATE TABLE label_levels (
    column_id INTEGER NOT NULL REFERENCES label_columns,
    code BLOB NOT NULL,
    value NOT NULL,
    PRIMARY KEY (column_id, code)
) WITHOUT ROWID;
CREATE TABLE powers_of_two (
    head TEXT PRIMARY KEY,      -- a double's sign and exponent, in hex
    scale REAL NOT NULL,
    leading_bit INTEGER NOT NULL
) WITHOUT ROWID;
CREATE TABLE targets (
    id INTEGER PRIMARY KEY,
    image_id INTEGER NOT NULL REFERENCES images,
    box TEXT NOT NULL,          -- a label's box, or '' for the image's largest face
    UNIQUE (image_id, box)
);
CREATE TABLE exclusions (
    id INTEGER PRIMARY KEY,
    file TEXT NOT NULL,
    image_id INTEGER REFERENCES images,  -- through which it covers every version and copy
    reason TEXT NOT NULL,
    made TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
    while_lost INTEGER NOT NULL DEFAULT 0,  -- 1 if it covers the name alone, while its file cannot be used
    compared INTEGER NOT NULL DEFAULT 0  -- 1 once every photo has been searched for its look-alikes
);
CREATE INDEX exclusions_by_file ON exclusions (file);
CREATE INDEX exclusions_by_image ON exclusions (image_id);
CREATE TABLE corrections (
    id INTEGER PRIMARY KEY,
    file TEXT NOT NULL,
    image_id INTEGER REFERENCES images,  -- NULL for an imported row with no file
    box TEXT,
    attribute TEXT NOT NULL,    -- or 'age'
    value NOT NULL,             -- a real number, text, or for a flag the integer 0 or 1
    reason TEXT NOT NULL,
    made TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
);
CREATE INDEX corrections_by_attribute ON corrections (attribute, image_id);
CREATE TABLE descriptions (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    text TEXT NOT NULL,
    direction BLOB NOT NULL,
    cut REAL NOT NULL,
    current INTEGER NOT NULL DEFAULT 1  -- 0 once it is changed or removed; it still counts as a test
);

-- The cases are made afresh from the tables above whenever a source changes.
CREATE TABLE cases (
    id INTEGER PRIMARY KEY,     -- in the order of file and box
    file TEXT NOT NULL,
    box TEXT,
    photo_id INTEGER REFERENCES photos,
    target_id INTEGER REFERENCES targets,  -- NULL where there is no image to look at
    subject TEXT,
    age_low REAL,
    age_high REAL,
    outcome TEXT NOT NULL,
    reason TEXT,
    exclusion_id INTEGER REFERENCES exclusions
);
CREATE INDEX cases_by_file ON cases (file);
CREATE INDEX cases_by_target ON cases (target_id) WHERE target_id IS NOT NULL;
CREATE INDEX cases_excluded ON cases (exclusion_id) WHERE exclusion_id IS NOT NULL;
CREATE TABLE case_labels (
    case_id INTEGER NOT NULL REFERENCES cases,
    rank INTEGER NOT NULL,      -- 0 for the row that counts first
    label_id INTEGER NOT NULL REFERENCES labels,
    superseded INTEGER NOT NULL,  -- its table was imported again, so it gives estimates and nothing else
    PRIMARY KEY (case_id, rank)
) WITHOUT ROWID;

CREATE TABLE steps (
    id INTEGER PRIMARY KEY,
    role TEXT NOT NULL CHECK (role IN ('measure', 'provider', 'import')),
    name TEXT NOT NULL,
    spec TEXT NOT NULL,
    current INTEGER NOT NULL DEFAULT 1,  -- 0 for a provider's earlier version, named NAME@N
    fingerprint TEXT NOT NULL,  -- JSON: all that is known to change its results
    added TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
);
CREATE UNIQUE INDEX steps_by_name ON steps (name, role = 'measure');
CREATE TABLE variants (
    id INTEGER PRIMARY KEY,
    factor TEXT NOT NULL,
    dose REAL NOT NULL,
    UNIQUE (factor, dose)
);
INSERT INTO variants VALUES (0, 'original', 0);
CREATE TABLE results (
    id INTEGER PRIMARY KEY,
    step_id INTEGER NOT NULL REFERENCES steps,
    variant_id INTEGER NOT NULL DEFAULT 0 REFERENCES variants,
    target_id INTEGER REFERENCES targets,  -- a step's result is about a face in an image,
    label_id INTEGER REFERENCES labels,    -- and an imported one about a row
    outcome TEXT NOT NULL,
    reason TEXT,
    retry INTEGER NOT NULL DEFAULT 0,  -- the next job tries again
    estimate REAL,
    low REAL,
    high REAL,
    score REAL,                 -- in place of an estimate: higher means older
    decision INTEGER,           -- in place of an estimate: 1 for old enough
    over_age REAL,              -- the age that the score or the decision is about
    seconds REAL,               -- how long a live provider took to answer
    box TEXT,                   -- the box that the step found or was given
    gap_id INTEGER REFERENCES gaps,
    data BLOB,                  -- what the step keeps for others, such as a head's vector
    stored TEXT,
    CHECK ((target_id IS NULL) != (label_id IS NULL))
);
CREATE UNIQUE INDEX results_by_target ON results (step_id, variant_id, target_id)
    WHERE target_id IS NOT NULL;
CREATE UNIQUE INDEX results_by_label ON results (step_id, label_id) WHERE label_id IS NOT NULL;
CREATE TABLE gaps (
    id INTEGER PRIMARY KEY,
    reasons TEXT NOT NULL UNIQUE  -- JSON: why each absent attribute is absent
);
CREATE TABLE faces (
    image_id INTEGER NOT NULL REFERENCES images,
    number INTEGER NOT NULL,    -- 1 for the largest
    box TEXT NOT NULL,
    score REAL,
    PRIMARY KEY (image_id, number)
) WITHOUT ROWID;
CREATE TABLE responses (
    result_id INTEGER PRIMARY KEY REFERENCES results,
    request TEXT,               -- JSON: where and how the service was asked
    body TEXT
);

CREATE TABLE attributes (
    name TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    unit TEXT NOT NULL,
    meaning TEXT NOT NULL
);
CREATE TABLE value_columns (
    id INTEGER PRIMARY KEY AUTOINCREMENT,  -- the column is named "a" and this number
    step_id INTEGER NOT NULL REFERENCES steps,
    value_table TEXT NOT NULL,  -- whose id is that of a row in results
    name TEXT NOT NULL,         -- without the provider's name
    kind TEXT NOT NULL
);

CREATE TABLE jobs (
    id INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,
    state TEXT NOT NULL DEFAULT 'running',
    owner TEXT NOT NULL,
    options TEXT NOT NULL,      -- JSON
    started TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
    ended TEXT,
    stop_asked INTEGER NOT NULL DEFAULT 0,
    notes TEXT NOT NULL DEFAULT '[]',  -- JSON: what the job told the user
    message TEXT                -- why it ended early
);
CREATE TABLE progress (
    job_id INTEGER NOT NULL REFERENCES jobs,
    stage TEXT NOT NULL,
    done INTEGER NOT NULL,
    total INTEGER NOT NULL,
    rate REAL,
    PRIMARY KEY (job_id, stage)
);
CREATE TABLE counters (
    stage TEXT NOT NULL,
    outcome TEXT NOT NULL,
    count INTEGER NOT NULL,
    PRIMARY KEY (stage, outcome)
);
CREATE TABLE cache (
    key TEXT PRIMARY KEY,
    revision INTEGER NOT NULL,
    value BLOB NOT NULL
);
CREATE INDEX cache_by_revision ON cache (revision);
"""
