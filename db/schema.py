"""The study's tables. Each migration takes a file up one format version; add to the end of the list."""

APPLICATION_ID = 0x41474541  # "AGEA"

MIGRATIONS = [
    """
    CREATE TABLE state (
        revision INTEGER NOT NULL,  -- rises when photos, labels, measures or answers change
        edits INTEGER NOT NULL,     -- rises when an exclusion changes
        setup TEXT                  -- JSON: the detector, landmarks and recipe behind every measure
    );
    INSERT INTO state VALUES (0, 0, NULL);

    CREATE TABLE sources (
        id INTEGER PRIMARY KEY,
        kind TEXT NOT NULL CHECK (kind IN ('folder', 'import')),
        path TEXT NOT NULL,
        prefix TEXT NOT NULL,       -- put before the names of an added folder's photos
        label_table TEXT,
        options TEXT NOT NULL,      -- JSON: how the labels are read
        digest TEXT,                -- of the labels last stored
        turn INTEGER NOT NULL       -- rises each time that any source is read
    );

    CREATE TABLE images (
        id INTEGER PRIMARY KEY,
        sha256 TEXT NOT NULL UNIQUE
    );

    CREATE TABLE photos (
        id INTEGER PRIMARY KEY,
        file TEXT NOT NULL UNIQUE,
        source_id INTEGER REFERENCES sources,  -- its folder
        path TEXT,                  -- inside that folder, as the file system spells it
        size INTEGER,
        mtime_ns INTEGER,
        image_id INTEGER REFERENCES images,
        fault TEXT,                 -- missing, unreadable or too_large
        fault_reason TEXT,
        subject TEXT,               -- this and the next four are settled from the labels and the fault
        age_low REAL,
        age_high REAL,
        outcome TEXT NOT NULL DEFAULT 'unlabelled',
        reason TEXT,
        excluded INTEGER NOT NULL DEFAULT 0
    );
    CREATE INDEX photos_by_image ON photos (image_id) WHERE image_id IS NOT NULL;
    CREATE INDEX photos_excluded ON photos (id) WHERE excluded;

    CREATE TABLE labels (
        photo_id INTEGER NOT NULL REFERENCES photos ON DELETE CASCADE,
        source_id INTEGER NOT NULL REFERENCES sources,
        subject TEXT,
        age_low REAL,
        age_high REAL,
        outcome TEXT NOT NULL,
        reason TEXT,
        attributes TEXT NOT NULL,   -- JSON, by name without "label."
        PRIMARY KEY (photo_id, source_id)
    );

    CREATE TABLE former_names (
        file TEXT PRIMARY KEY,      -- by which an import may still know a renamed photo
        photo_id INTEGER NOT NULL REFERENCES photos ON DELETE CASCADE
    );
    CREATE INDEX former_names_by_photo ON former_names (photo_id);

    CREATE TABLE exclusions (
        id INTEGER PRIMARY KEY,
        file TEXT NOT NULL,
        image_id INTEGER REFERENCES images,  -- so that it covers copies, and follows a renamed file
        reason TEXT NOT NULL,
        made TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
    );

    CREATE TABLE measures (
        image_id INTEGER PRIMARY KEY REFERENCES images,
        outcome TEXT NOT NULL,
        reason TEXT,
        passing INTEGER NOT NULL,   -- a failure that the next job tries again
        box TEXT,                   -- JSON: left, top, right, bottom
        attributes TEXT NOT NULL,   -- JSON
        missing TEXT NOT NULL       -- JSON: why each absent attribute is absent
    );

    CREATE TABLE providers (
        id INTEGER PRIMARY KEY,
        name TEXT NOT NULL UNIQUE,
        spec TEXT NOT NULL,
        imported INTEGER NOT NULL,
        current INTEGER NOT NULL DEFAULT 1,  -- 0 for an earlier version, named NAME@N
        fingerprint TEXT NOT NULL,  -- JSON: all that is known to change its answers
        added TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
    );

    CREATE TABLE variants (
        id INTEGER PRIMARY KEY,
        factor TEXT NOT NULL,
        dose REAL NOT NULL,
        UNIQUE (factor, dose)
    );
    INSERT INTO variants VALUES (0, 'original', 0);

    CREATE TABLE answers (
        id INTEGER PRIMARY KEY,
        provider_id INTEGER NOT NULL REFERENCES providers,
        variant_id INTEGER NOT NULL REFERENCES variants,
        image_id INTEGER REFERENCES images,  -- a live answer belongs to an image,
        photo_id INTEGER REFERENCES photos,  -- and an imported one to a photo
        outcome TEXT NOT NULL,
        reason TEXT,
        passing INTEGER NOT NULL,
        estimate REAL,
        low REAL,
        high REAL,
        attributes TEXT NOT NULL,   -- JSON, by name without the provider's
        stored TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
        CHECK ((image_id IS NULL) != (photo_id IS NULL))
    );
    CREATE UNIQUE INDEX answers_by_image ON answers (provider_id, variant_id, image_id)
        WHERE image_id IS NOT NULL;
    CREATE UNIQUE INDEX answers_by_photo ON answers (photo_id, provider_id) WHERE photo_id IS NOT NULL;

    CREATE TABLE responses (
        answer_id INTEGER PRIMARY KEY REFERENCES answers ON DELETE CASCADE,
        request TEXT,               -- JSON: where and how the service was asked
        body TEXT
    );

    CREATE TABLE attributes (
        name TEXT PRIMARY KEY,
        kind TEXT NOT NULL,
        unit TEXT NOT NULL,
        meaning TEXT NOT NULL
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

    CREATE VIEW photo_facts AS
    SELECT p.file, p.subject, p.age_low, p.age_high,
        iif(p.excluded, 'excluded', p.outcome) AS outcome,
        i.sha256,
        m.outcome AS measure_outcome,
        m.attributes AS measures,
        (SELECT json_group_object(e.key, e.value) FROM labels l, json_each(l.attributes) e
            WHERE l.photo_id = p.id AND e.value IS NOT NULL) AS labels,
        (SELECT json_group_object(v.name, coalesce(
            (SELECT estimate FROM answers
                WHERE provider_id = v.id AND variant_id = 0 AND image_id = p.image_id),
            (SELECT estimate FROM answers WHERE provider_id = v.id AND photo_id = p.id)))
            FROM providers v) AS estimates
    FROM photos p
    LEFT JOIN images i ON i.id = p.image_id
    LEFT JOIN measures m ON m.image_id = p.image_id;
    """,
]
