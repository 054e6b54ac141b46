CREATE TABLE site (id INTEGER PRIMARY KEY, name TEXT NOT NULL);
CREATE TABLE link (
    site_id INTEGER NOT NULL REFERENCES site, name TEXT NOT NULL, password TEXT, PRIMARY KEY (site_id, name)
);
CREATE TABLE area (id INTEGER PRIMARY KEY, parent_id INTEGER NOT NULL, name TEXT NOT NULL);
CREATE TABLE pump (
    id INTEGER PRIMARY KEY, name TEXT NOT NULL, uid TEXT, title TEXT, retired DATE, enabled BOOLEAN,
    area_id INTEGER REFERENCES area, link_site INTEGER, link_name TEXT, rule TEXT, panel TEXT, script TEXT,
    FOREIGN KEY (link_site, link_name) REFERENCES link
);
CREATE TABLE alarm (
    id INTEGER PRIMARY KEY, pump_id INTEGER NOT NULL REFERENCES pump, name TEXT NOT NULL,
    "limit" REAL, priority INTEGER, cost DECIMAL, since DATE
);
CREATE TABLE step (
    id INTEGER PRIMARY KEY, pump_id INTEGER REFERENCES pump, area_id INTEGER REFERENCES area,
    position INTEGER NOT NULL, command TEXT
);
CREATE TABLE menu (id INTEGER PRIMARY KEY, parent_id INTEGER REFERENCES menu, name TEXT NOT NULL, menu TEXT);
CREATE TABLE note (id INTEGER PRIMARY KEY, title TEXT NOT NULL, kind TEXT NOT NULL, subject TEXT, dependency TEXT);
CREATE TABLE setting (name TEXT NOT NULL, value TEXT, anything);
