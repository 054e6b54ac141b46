-- +goose Up
-- +goose StatementBegin
CREATE TABLE IF NOT EXISTS site (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    description TEXT
);
CREATE TABLE IF NOT EXISTS connection (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    site_id INTEGER NOT NULL REFERENCES site (id),
    name TEXT NOT NULL,
    protocol TEXT NOT NULL,
    endpoint TEXT NOT NULL,
    username TEXT,
    password TEXT,
    UNIQUE (site_id, name)
);
CREATE TABLE IF NOT EXISTS area (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    site_id INTEGER NOT NULL REFERENCES site (id),
    parent_id INTEGER REFERENCES area (id),
    name TEXT NOT NULL,
    UNIQUE (site_id, parent_id, name)
);
CREATE TABLE IF NOT EXISTS shared_script (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    code TEXT NOT NULL
);
CREATE TABLE IF NOT EXISTS external_system (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    url TEXT NOT NULL,
    timeout_seconds INTEGER NOT NULL,
    api_key TEXT NOT NULL
);
CREATE TABLE IF NOT EXISTS notification_list (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE
);
CREATE TABLE IF NOT EXISTS notification_recipient (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    list_id INTEGER NOT NULL REFERENCES notification_list (id) ON DELETE CASCADE,
    name TEXT NOT NULL,
    email TEXT NOT NULL,
    UNIQUE (list_id, name)
);
CREATE TABLE IF NOT EXISTS template (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    parent_id INTEGER REFERENCES template (id),
    description TEXT
);
CREATE TABLE IF NOT EXISTS template_attribute (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    template_id INTEGER NOT NULL REFERENCES template (id) ON DELETE CASCADE,
    name TEXT NOT NULL,
    data_type TEXT NOT NULL,
    default_value TEXT,
    unit TEXT,
    UNIQUE (template_id, name)
);
CREATE TABLE IF NOT EXISTS template_alarm (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    template_id INTEGER NOT NULL REFERENCES template (id) ON DELETE CASCADE,
    name TEXT NOT NULL,
    attribute_id INTEGER NOT NULL REFERENCES template_attribute (id),
    comparison TEXT NOT NULL,
    threshold REAL NOT NULL,
    priority INTEGER NOT NULL,
    notification_list_id INTEGER REFERENCES notification_list (id),
    UNIQUE (template_id, name)
);
CREATE TABLE IF NOT EXISTS template_script (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    template_id INTEGER NOT NULL REFERENCES template (id) ON DELETE CASCADE,
    name TEXT NOT NULL,
    runs_on TEXT NOT NULL,
    code TEXT NOT NULL,
    shared_script_id INTEGER REFERENCES shared_script (id),
    external_system_id INTEGER REFERENCES external_system (id),
    UNIQUE (template_id, name)
);
CREATE TABLE IF NOT EXISTS template_part (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    template_id INTEGER NOT NULL REFERENCES template (id) ON DELETE CASCADE,
    name TEXT NOT NULL,
    part_template_id INTEGER NOT NULL REFERENCES template (id),
    UNIQUE (template_id, name)
);
CREATE TABLE IF NOT EXISTS instance (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    site_id INTEGER NOT NULL REFERENCES site (id),
    name TEXT NOT NULL,
    template_id INTEGER NOT NULL REFERENCES template (id),
    area_id INTEGER REFERENCES area (id),
    enabled BOOLEAN NOT NULL DEFAULT 1,
    updated_at TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP,
    UNIQUE (site_id, name)
);
CREATE TABLE IF NOT EXISTS attribute_override (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    instance_id INTEGER NOT NULL REFERENCES instance (id) ON DELETE CASCADE,
    attribute_id INTEGER NOT NULL REFERENCES template_attribute (id),
    value TEXT,
    UNIQUE (instance_id, attribute_id)
);
CREATE TABLE IF NOT EXISTS binding (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    instance_id INTEGER NOT NULL REFERENCES instance (id) ON DELETE CASCADE,
    attribute_id INTEGER NOT NULL REFERENCES template_attribute (id),
    connection_id INTEGER NOT NULL REFERENCES connection (id),
    address TEXT NOT NULL,
    UNIQUE (instance_id, attribute_id)
);
CREATE INDEX IF NOT EXISTS binding_attribute ON binding (attribute_id);
CREATE INDEX IF NOT EXISTS binding_connection ON binding (connection_id);
-- +goose StatementEnd
