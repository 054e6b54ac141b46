-- +goose Up
-- +goose StatementBegin
-- Each row of transport_audit has a seal, whose hash covers that row and the seal before.
CREATE TABLE IF NOT EXISTS transport_audit_seal (
    link INTEGER NOT NULL PRIMARY KEY,
    audit_id INTEGER NOT NULL,
    covers TEXT NOT NULL,
    previous_hash TEXT NOT NULL,
    hash TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS transport_audit_seal_row ON transport_audit_seal (audit_id);
-- This one row names the newest seal. Writers lock it, and so take turns.
CREATE TABLE IF NOT EXISTS transport_audit_head (
    id INTEGER NOT NULL PRIMARY KEY,
    link INTEGER NOT NULL,
    hash TEXT NOT NULL
);
INSERT OR IGNORE INTO transport_audit_head (id, link, hash) VALUES (1, 0, '');
-- Without a row, nothing is required.
CREATE TABLE IF NOT EXISTS transport_policy (
    id INTEGER NOT NULL PRIMARY KEY,
    approvals INTEGER NOT NULL,
    require_reason INTEGER NOT NULL,
    require_signature INTEGER NOT NULL
);
CREATE TABLE IF NOT EXISTS transport_signer (
    fingerprint TEXT NOT NULL PRIMARY KEY,
    name TEXT NOT NULL,
    public_key TEXT NOT NULL,
    added_at INTEGER NOT NULL,
    added_by TEXT NOT NULL
);
CREATE TABLE IF NOT EXISTS transport_request (
    id INTEGER NOT NULL PRIMARY KEY,
    state TEXT NOT NULL,
    requested_at INTEGER NOT NULL,
    requested_by TEXT NOT NULL,
    reason TEXT NOT NULL,
    ticket TEXT NOT NULL,
    digest TEXT NOT NULL,
    catalog_hash TEXT NOT NULL,
    subject TEXT NOT NULL,
    lapses_at INTEGER NOT NULL,
    ended_at INTEGER NOT NULL,
    ended_by TEXT NOT NULL,
    end_comment TEXT NOT NULL,
    import_id INTEGER NOT NULL,
    replaced_by INTEGER NOT NULL
);
CREATE TABLE IF NOT EXISTS transport_request_part (
    request_id INTEGER NOT NULL,
    name TEXT NOT NULL,
    data BLOB NOT NULL,
    PRIMARY KEY (request_id, name)
);
CREATE TABLE IF NOT EXISTS transport_approval (
    request_id INTEGER NOT NULL,
    ordinal INTEGER NOT NULL,
    approved_at INTEGER NOT NULL,
    approved_by TEXT NOT NULL,
    remark TEXT NOT NULL,
    PRIMARY KEY (request_id, ordinal)
);
-- +goose StatementEnd
