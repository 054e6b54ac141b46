CREATE TABLE site (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);
CREATE TABLE connection (
  id INTEGER PRIMARY KEY, site_id INTEGER NOT NULL REFERENCES site, name TEXT NOT NULL,
  endpoint TEXT NOT NULL, password TEXT NOT NULL, UNIQUE (site_id, name));
CREATE TABLE area (
  id INTEGER PRIMARY KEY, site_id INTEGER NOT NULL REFERENCES site, parent_id INTEGER REFERENCES area,
  name TEXT NOT NULL);
CREATE TABLE template (
  id INTEGER PRIMARY KEY, name TEXT NOT NULL COLLATE NOCASE UNIQUE, parent_id INTEGER REFERENCES template,
  script TEXT, options JSON, icon BLOB, updated_at TEXT DEFAULT 'never');
CREATE TABLE attribute (
  id INTEGER PRIMARY KEY, template_id INTEGER NOT NULL REFERENCES template, name TEXT NOT NULL,
  position INTEGER NOT NULL, high DECIMAL(10, 2), scale REAL,
  UNIQUE (template_id, name), UNIQUE (template_id, position));
CREATE TABLE device (
  id INTEGER PRIMARY KEY, site_id INTEGER NOT NULL REFERENCES site, name TEXT NOT NULL,
  template_id INTEGER NOT NULL REFERENCES template, area_id INTEGER, enabled BOOLEAN NOT NULL DEFAULT 1,
  pin TEXT, serviced TIMESTAMP, UNIQUE (site_id, name));
CREATE TABLE binding (
  id INTEGER PRIMARY KEY, device_id INTEGER NOT NULL REFERENCES device,
  attribute_id INTEGER NOT NULL REFERENCES attribute, connection_id INTEGER NOT NULL REFERENCES connection,
  address TEXT NOT NULL, UNIQUE (device_id, attribute_id));
CREATE TABLE sensor (id INTEGER PRIMARY KEY, device_id INTEGER NOT NULL REFERENCES device, serial TEXT NOT NULL UNIQUE);
CREATE TABLE shift (id INT NOT NULL PRIMARY KEY, name TEXT NOT NULL, next_id INT NOT NULL REFERENCES shift);
CREATE TABLE sample (binding_id INTEGER NOT NULL REFERENCES binding ON DELETE CASCADE, reading REAL);
INSERT INTO site VALUES (7, 'North works'), (8, 'Hilltop');
INSERT INTO connection VALUES (21, 7, 'plc-2', 'opc.tcp://plc2.north.example', 'north secret');
INSERT INTO template (id, name, script) VALUES (31, 'PUMP', 'start()'), (32, 'Valve', 'open()');
INSERT INTO attribute VALUES (41, 31, 'flow', 1, 10, 1.0), (42, 31, 'legacy', 2, NULL, NULL), (43, 32, 'state', 1, NULL, NULL);
INSERT INTO device VALUES (51, 8, 'H1', 32, NULL, 1, NULL, NULL);
