-- Makes or updates Transport's tables. It is safe to run again.
SET XACT_ABORT ON;
BEGIN TRANSACTION;

IF OBJECT_ID(N'transport_version', N'U') IS NULL CREATE TABLE transport_version (
    id int NOT NULL IDENTITY(1, 1) PRIMARY KEY,
    version_id bigint NOT NULL,
    is_applied bit NOT NULL,
    tstamp datetime NULL DEFAULT CURRENT_TIMESTAMP
);

IF NOT EXISTS (SELECT 1 FROM transport_version WHERE version_id = 0) EXEC (N'
INSERT INTO transport_version (version_id, is_applied) VALUES (0, 1);');

IF NOT EXISTS (SELECT 1 FROM transport_version WHERE version_id = 1) EXEC (N'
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
INSERT INTO transport_version (version_id, is_applied) VALUES (1, 1);');

IF NOT EXISTS (SELECT 1 FROM transport_version WHERE version_id = 2) EXEC (N'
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
INSERT INTO transport_audit_head (id, link, hash) VALUES (1, 0, '''');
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
INSERT INTO transport_version (version_id, is_applied) VALUES (2, 1);');

IF OBJECT_ID(N'transport_plant_version', N'U') IS NULL CREATE TABLE transport_plant_version (
    id int NOT NULL IDENTITY(1, 1) PRIMARY KEY,
    version_id bigint NOT NULL,
    is_applied bit NOT NULL,
    tstamp datetime NULL DEFAULT CURRENT_TIMESTAMP
);

IF NOT EXISTS (SELECT 1 FROM transport_plant_version WHERE version_id = 0) EXEC (N'
INSERT INTO transport_plant_version (version_id, is_applied) VALUES (0, 1);');

IF NOT EXISTS (SELECT 1 FROM transport_plant_version WHERE version_id = 1) EXEC (N'
CREATE TABLE site (
    id int IDENTITY PRIMARY KEY,
    name nvarchar(200) NOT NULL UNIQUE,
    description nvarchar(max) NULL
);
CREATE TABLE connection (
    id int IDENTITY PRIMARY KEY,
    site_id int NOT NULL REFERENCES site (id),
    name nvarchar(200) NOT NULL,
    protocol nvarchar(200) NOT NULL,
    endpoint nvarchar(max) NOT NULL,
    username nvarchar(200) NULL,
    password nvarchar(max) NULL,
    UNIQUE (site_id, name)
);
CREATE TABLE area (
    id int IDENTITY PRIMARY KEY,
    site_id int NOT NULL REFERENCES site (id),
    parent_id int NULL REFERENCES area (id),
    name nvarchar(200) NOT NULL,
    UNIQUE (site_id, parent_id, name)
);
CREATE TABLE shared_script (
    id int IDENTITY PRIMARY KEY,
    name nvarchar(200) NOT NULL UNIQUE,
    code nvarchar(max) NOT NULL
);
CREATE TABLE external_system (
    id int IDENTITY PRIMARY KEY,
    name nvarchar(200) NOT NULL UNIQUE,
    url nvarchar(max) NOT NULL,
    timeout_seconds int NOT NULL,
    api_key nvarchar(max) NOT NULL
);
CREATE TABLE notification_list (
    id int IDENTITY PRIMARY KEY,
    name nvarchar(200) NOT NULL UNIQUE
);
CREATE TABLE notification_recipient (
    id int IDENTITY PRIMARY KEY,
    list_id int NOT NULL REFERENCES notification_list (id) ON DELETE CASCADE,
    name nvarchar(200) NOT NULL,
    email nvarchar(max) NOT NULL,
    UNIQUE (list_id, name)
);
CREATE TABLE template (
    id int IDENTITY PRIMARY KEY,
    name nvarchar(200) NOT NULL UNIQUE,
    parent_id int NULL REFERENCES template (id),
    description nvarchar(max) NULL
);
CREATE TABLE template_attribute (
    id int IDENTITY PRIMARY KEY,
    template_id int NOT NULL REFERENCES template (id) ON DELETE CASCADE,
    name nvarchar(200) NOT NULL,
    data_type nvarchar(200) NOT NULL,
    default_value nvarchar(max) NULL,
    unit nvarchar(200) NULL,
    UNIQUE (template_id, name)
);
CREATE TABLE template_alarm (
    id int IDENTITY PRIMARY KEY,
    template_id int NOT NULL REFERENCES template (id) ON DELETE CASCADE,
    name nvarchar(200) NOT NULL,
    attribute_id int NOT NULL REFERENCES template_attribute (id),
    comparison nvarchar(200) NOT NULL,
    threshold float NOT NULL,
    priority int NOT NULL,
    notification_list_id int NULL REFERENCES notification_list (id),
    UNIQUE (template_id, name)
);
CREATE TABLE template_script (
    id int IDENTITY PRIMARY KEY,
    template_id int NOT NULL REFERENCES template (id) ON DELETE CASCADE,
    name nvarchar(200) NOT NULL,
    runs_on nvarchar(200) NOT NULL,
    code nvarchar(max) NOT NULL,
    shared_script_id int NULL REFERENCES shared_script (id),
    external_system_id int NULL REFERENCES external_system (id),
    UNIQUE (template_id, name)
);
CREATE TABLE template_part (
    id int IDENTITY PRIMARY KEY,
    template_id int NOT NULL REFERENCES template (id) ON DELETE CASCADE,
    name nvarchar(200) NOT NULL,
    part_template_id int NOT NULL REFERENCES template (id),
    UNIQUE (template_id, name)
);
CREATE TABLE instance (
    id int IDENTITY PRIMARY KEY,
    site_id int NOT NULL REFERENCES site (id),
    name nvarchar(200) NOT NULL,
    template_id int NOT NULL REFERENCES template (id),
    area_id int NULL REFERENCES area (id),
    enabled bit NOT NULL DEFAULT 1,
    updated_at datetime2 NOT NULL DEFAULT SYSUTCDATETIME(),
    UNIQUE (site_id, name)
);
CREATE TABLE attribute_override (
    id int IDENTITY PRIMARY KEY,
    instance_id int NOT NULL REFERENCES instance (id) ON DELETE CASCADE,
    attribute_id int NOT NULL REFERENCES template_attribute (id),
    value nvarchar(max) NULL,
    UNIQUE (instance_id, attribute_id)
);
CREATE TABLE binding (
    id int IDENTITY PRIMARY KEY,
    instance_id int NOT NULL REFERENCES instance (id) ON DELETE CASCADE,
    attribute_id int NOT NULL REFERENCES template_attribute (id),
    connection_id int NOT NULL REFERENCES connection (id),
    address nvarchar(max) NOT NULL,
    UNIQUE (instance_id, attribute_id)
);
CREATE INDEX binding_attribute ON binding (attribute_id);
CREATE INDEX binding_connection ON binding (connection_id);
INSERT INTO transport_plant_version (version_id, is_applied) VALUES (1, 1);');

COMMIT;
