-- +goose Up
-- +goose StatementBegin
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
-- +goose StatementEnd
