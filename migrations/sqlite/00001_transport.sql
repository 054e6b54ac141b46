-- +goose Up
-- +goose StatementBegin
-- Times are milliseconds since 1970, which every dialect compares alike.
CREATE TABLE IF NOT EXISTS transport_account (
    name TEXT NOT NULL PRIMARY KEY,
    role TEXT NOT NULL,
    password_hash TEXT NOT NULL,
    created_at INTEGER NOT NULL
);
-- A sign-in is revoked by deleting its row, which a slow request cannot undo.
CREATE TABLE IF NOT EXISTS transport_sign_in (
    id TEXT NOT NULL PRIMARY KEY,
    account TEXT NOT NULL,
    directory_role TEXT NOT NULL,
    password_mark TEXT NOT NULL,
    expires_at INTEGER NOT NULL
);
CREATE TABLE IF NOT EXISTS transport_browser_session (
    token_hash TEXT NOT NULL PRIMARY KEY,
    data BLOB NOT NULL,
    expires_at INTEGER NOT NULL
);
CREATE TABLE IF NOT EXISTS transport_token (
    id TEXT NOT NULL PRIMARY KEY,
    token_hash TEXT NOT NULL UNIQUE,
    account TEXT NOT NULL,
    label TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    expires_at INTEGER NOT NULL
);
CREATE TABLE IF NOT EXISTS transport_bundle_lockout (
    content_hash TEXT NOT NULL PRIMARY KEY,
    strikes INTEGER NOT NULL,
    struck_at INTEGER NOT NULL
);
CREATE TABLE IF NOT EXISTS transport_bundle_unlock_attempt (
    client TEXT NOT NULL,
    attempted_at INTEGER NOT NULL
);
CREATE INDEX IF NOT EXISTS transport_bundle_unlock_attempt_client ON transport_bundle_unlock_attempt (client, attempted_at);
CREATE TABLE IF NOT EXISTS transport_sign_in_attempt (
    client TEXT NOT NULL,
    attempted_at INTEGER NOT NULL
);
CREATE INDEX IF NOT EXISTS transport_sign_in_attempt_client ON transport_sign_in_attempt (client, attempted_at);
CREATE TABLE IF NOT EXISTS transport_import (
    id INTEGER NOT NULL PRIMARY KEY,
    applied_at INTEGER NOT NULL,
    actor TEXT NOT NULL,
    address TEXT NOT NULL,
    catalog_name TEXT NOT NULL,
    source TEXT NOT NULL,
    content_hash TEXT NOT NULL,
    digest TEXT NOT NULL,
    run TEXT NOT NULL,
    undoes INTEGER NOT NULL,
    summary TEXT NOT NULL
);
CREATE TABLE IF NOT EXISTS transport_import_part (
    import_id INTEGER NOT NULL,
    name TEXT NOT NULL,
    data BLOB NOT NULL,
    PRIMARY KEY (import_id, name)
);
CREATE TABLE IF NOT EXISTS transport_fingerprint (
    entity TEXT NOT NULL PRIMARY KEY,
    fingerprint TEXT NOT NULL,
    import_id INTEGER NOT NULL
);
CREATE TABLE IF NOT EXISTS transport_mapping (
    source TEXT NOT NULL PRIMARY KEY,
    mappings TEXT NOT NULL
);
CREATE TABLE IF NOT EXISTS transport_audit (
    id INTEGER PRIMARY KEY,
    happened_at INTEGER NOT NULL,
    event TEXT NOT NULL,
    actor TEXT NOT NULL,
    address TEXT NOT NULL,
    detail TEXT NOT NULL
);
-- +goose StatementEnd
