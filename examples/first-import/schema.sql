-- The tables of a small monitoring application, for docs/first-import.md. Both environments have them.

CREATE TABLE site (
    id   INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE
);

-- Who is called when a point passes its limit. A list with no site serves every site.
CREATE TABLE call_list (
    id      INTEGER PRIMARY KEY,
    site_id INTEGER REFERENCES site (id),
    name    TEXT NOT NULL,
    phone   TEXT NOT NULL,
    UNIQUE (site_id, name)
);

CREATE TABLE device (
    id         INTEGER PRIMARY KEY,
    site_id    INTEGER NOT NULL REFERENCES site (id),
    name       TEXT NOT NULL,
    address    TEXT NOT NULL,
    password   TEXT,
    enabled    BOOLEAN NOT NULL DEFAULT TRUE,
    updated_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
    UNIQUE (site_id, name)
);

-- One value that a device measures.
CREATE TABLE point (
    id         INTEGER PRIMARY KEY,
    device_id  INTEGER NOT NULL REFERENCES device (id) ON DELETE CASCADE,
    name       TEXT NOT NULL,
    high_limit INTEGER NOT NULL,
    UNIQUE (device_id, name)
);

-- Where setting_name is 'list_id', setting_value is the id of a call list. No foreign key can say so.
CREATE TABLE device_setting (
    id            INTEGER PRIMARY KEY,
    device_id     INTEGER NOT NULL REFERENCES device (id) ON DELETE CASCADE,
    setting_name  TEXT NOT NULL,
    setting_value TEXT NOT NULL,
    UNIQUE (device_id, setting_name)
);

-- What happened in one environment. This is not configuration.
CREATE TABLE event_log (
    id        INTEGER PRIMARY KEY,
    device_id INTEGER NOT NULL REFERENCES device (id),
    message   TEXT NOT NULL
);
