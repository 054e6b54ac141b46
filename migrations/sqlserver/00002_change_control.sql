-- +goose Up
-- +goose StatementBegin
-- Each row of transport_audit has a seal, whose hash covers that row and the seal before.
CREATE TABLE transport_audit_seal (
    link bigint NOT NULL PRIMARY KEY,
    audit_id bigint NOT NULL,
    covers nvarchar(max) NOT NULL,
    previous_hash nvarchar(100) NOT NULL,
    hash nvarchar(100) NOT NULL
);
CREATE INDEX transport_audit_seal_row ON transport_audit_seal (audit_id);
-- This one row names the newest seal. Writers lock it, and so take turns.
CREATE TABLE transport_audit_head (
    id int NOT NULL PRIMARY KEY,
    link bigint NOT NULL,
    hash nvarchar(100) NOT NULL
);
INSERT INTO transport_audit_head (id, link, hash) VALUES (1, 0, '');
-- Without a row, nothing is required.
CREATE TABLE transport_policy (
    id int NOT NULL PRIMARY KEY,
    approvals int NOT NULL,
    require_reason int NOT NULL,
    require_signature int NOT NULL
);
CREATE TABLE transport_signer (
    fingerprint nvarchar(100) NOT NULL PRIMARY KEY,
    name nvarchar(200) NOT NULL,
    public_key nvarchar(max) NOT NULL,
    added_at bigint NOT NULL,
    added_by nvarchar(max) NOT NULL
);
CREATE TABLE transport_request (
    id bigint NOT NULL PRIMARY KEY,
    state nvarchar(100) NOT NULL,
    requested_at bigint NOT NULL,
    requested_by nvarchar(200) NOT NULL,
    reason nvarchar(max) NOT NULL,
    ticket nvarchar(max) NOT NULL,
    digest nvarchar(100) NOT NULL,
    catalog_hash nvarchar(100) NOT NULL,
    subject nvarchar(max) NOT NULL,
    lapses_at bigint NOT NULL,
    ended_at bigint NOT NULL,
    ended_by nvarchar(max) NOT NULL,
    end_comment nvarchar(max) NOT NULL,
    import_id bigint NOT NULL,
    replaced_by bigint NOT NULL
);
CREATE TABLE transport_request_part (
    request_id bigint NOT NULL,
    name nvarchar(100) NOT NULL,
    data varbinary(max) NOT NULL,
    PRIMARY KEY (request_id, name)
);
CREATE TABLE transport_approval (
    request_id bigint NOT NULL,
    ordinal int NOT NULL,
    approved_at bigint NOT NULL,
    approved_by nvarchar(200) NOT NULL,
    remark nvarchar(max) NOT NULL,
    PRIMARY KEY (request_id, ordinal)
);
-- +goose StatementEnd
