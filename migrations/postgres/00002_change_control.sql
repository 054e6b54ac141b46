-- +goose Up
-- +goose StatementBegin
-- Each row of transport_audit has a seal, whose hash covers that row and the seal before.
CREATE TABLE transport_audit_seal (
    link bigint NOT NULL PRIMARY KEY,
    audit_id bigint NOT NULL,
    covers text NOT NULL,
    previous_hash text NOT NULL,
    hash text NOT NULL
);
CREATE INDEX transport_audit_seal_row ON transport_audit_seal (audit_id);
-- This one row names the newest seal. Writers lock it, and so take turns.
CREATE TABLE transport_audit_head (
    id integer NOT NULL PRIMARY KEY,
    link bigint NOT NULL,
    hash text NOT NULL
);
INSERT INTO transport_audit_head (id, link, hash) VALUES (1, 0, '');
-- Without a row, nothing is required.
CREATE TABLE transport_policy (
    id integer NOT NULL PRIMARY KEY,
    approvals integer NOT NULL,
    require_reason integer NOT NULL,
    require_signature integer NOT NULL
);
CREATE TABLE transport_signer (
    fingerprint text NOT NULL PRIMARY KEY,
    name text NOT NULL,
    public_key text NOT NULL,
    added_at bigint NOT NULL,
    added_by text NOT NULL
);
CREATE TABLE transport_request (
    id bigint NOT NULL PRIMARY KEY,
    state text NOT NULL,
    requested_at bigint NOT NULL,
    requested_by text NOT NULL,
    reason text NOT NULL,
    ticket text NOT NULL,
    digest text NOT NULL,
    catalog_hash text NOT NULL,
    subject text NOT NULL,
    lapses_at bigint NOT NULL,
    ended_at bigint NOT NULL,
    ended_by text NOT NULL,
    end_comment text NOT NULL,
    import_id bigint NOT NULL,
    replaced_by bigint NOT NULL
);
CREATE TABLE transport_request_part (
    request_id bigint NOT NULL,
    name text NOT NULL,
    data bytea NOT NULL,
    PRIMARY KEY (request_id, name)
);
CREATE TABLE transport_approval (
    request_id bigint NOT NULL,
    ordinal integer NOT NULL,
    approved_at bigint NOT NULL,
    approved_by text NOT NULL,
    remark text NOT NULL,
    PRIMARY KEY (request_id, ordinal)
);
-- +goose StatementEnd
