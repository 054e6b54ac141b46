-- +goose Up
-- +goose StatementBegin
-- Times are milliseconds since 1970, which every dialect compares alike.
CREATE TABLE transport_account (
    name nvarchar(200) NOT NULL PRIMARY KEY,
    role nvarchar(100) NOT NULL,
    password_hash nvarchar(200) NOT NULL,
    created_at bigint NOT NULL
);
-- A sign-in is revoked by deleting its row, which a slow request cannot undo.
CREATE TABLE transport_sign_in (
    id nvarchar(100) NOT NULL PRIMARY KEY,
    account nvarchar(200) NOT NULL,
    directory_role nvarchar(100) NOT NULL,
    password_mark nvarchar(100) NOT NULL,
    expires_at bigint NOT NULL
);
CREATE TABLE transport_browser_session (
    token_hash nvarchar(100) NOT NULL PRIMARY KEY,
    data varbinary(max) NOT NULL,
    expires_at bigint NOT NULL
);
CREATE TABLE transport_token (
    id nvarchar(100) NOT NULL PRIMARY KEY,
    token_hash nvarchar(100) NOT NULL UNIQUE,
    account nvarchar(200) NOT NULL,
    label nvarchar(200) NOT NULL,
    created_at bigint NOT NULL,
    expires_at bigint NOT NULL
);
CREATE TABLE transport_bundle_lockout (
    content_hash nvarchar(100) NOT NULL PRIMARY KEY,
    strikes int NOT NULL,
    struck_at bigint NOT NULL
);
CREATE TABLE transport_bundle_unlock_attempt (
    client nvarchar(100) NOT NULL,
    attempted_at bigint NOT NULL
);
CREATE INDEX transport_bundle_unlock_attempt_client ON transport_bundle_unlock_attempt (client, attempted_at);
CREATE TABLE transport_sign_in_attempt (
    client nvarchar(100) NOT NULL,
    attempted_at bigint NOT NULL
);
CREATE INDEX transport_sign_in_attempt_client ON transport_sign_in_attempt (client, attempted_at);
CREATE TABLE transport_import (
    id bigint NOT NULL PRIMARY KEY,
    applied_at bigint NOT NULL,
    actor nvarchar(max) NOT NULL,
    address nvarchar(100) NOT NULL,
    catalog_name nvarchar(max) NOT NULL,
    source nvarchar(max) NOT NULL,
    content_hash nvarchar(100) NOT NULL,
    digest nvarchar(100) NOT NULL,
    run nvarchar(100) NOT NULL,
    undoes bigint NOT NULL,
    summary nvarchar(max) NOT NULL
);
CREATE TABLE transport_import_part (
    import_id bigint NOT NULL,
    name nvarchar(100) NOT NULL,
    data varbinary(max) NOT NULL,
    PRIMARY KEY (import_id, name)
);
CREATE TABLE transport_fingerprint (
    entity nvarchar(100) NOT NULL PRIMARY KEY,
    fingerprint nvarchar(100) NOT NULL,
    import_id bigint NOT NULL
);
CREATE TABLE transport_mapping (
    source nvarchar(100) NOT NULL PRIMARY KEY,
    mappings nvarchar(max) NOT NULL
);
CREATE TABLE transport_audit (
    id bigint IDENTITY PRIMARY KEY,
    happened_at bigint NOT NULL,
    event nvarchar(100) NOT NULL,
    actor nvarchar(max) NOT NULL,
    address nvarchar(100) NOT NULL,
    detail nvarchar(max) NOT NULL
);
-- +goose StatementEnd
