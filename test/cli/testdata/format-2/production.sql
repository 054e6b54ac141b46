CREATE TABLE ids (name TEXT PRIMARY KEY, last_id INT);
CREATE TABLE site (id INTEGER PRIMARY KEY, name TEXT NOT NULL);
CREATE TABLE chart (id INT PRIMARY KEY, name TEXT NOT NULL, uid TEXT, deleted_at TEXT);
CREATE TABLE board (id INTEGER PRIMARY KEY, name TEXT NOT NULL, parent_id INT NOT NULL, layout TEXT, formula TEXT);
CREATE TABLE comment (id INTEGER PRIMARY KEY, subject_type TEXT, subject_id INT, uid TEXT, title TEXT);
CREATE TABLE setting (name TEXT PRIMARY KEY, value TEXT);
CREATE TABLE step (
  id INTEGER PRIMARY KEY, site_id INT REFERENCES site, board_id INT REFERENCES board, action TEXT, token TEXT
);

INSERT INTO ids VALUES ('chart', 40);
INSERT INTO chart VALUES (12, 'Flow', 'a', NULL), (13, 'Level', 'd', '2024');
INSERT INTO board VALUES (5, 'Main', 0, '{"panels":[{"chart":12}]}', '{20} and {21}');
INSERT INTO setting VALUES ('mail_password', 'production-secret');
INSERT INTO step VALUES (20, NULL, 5, 'mix', 'mix-secret'), (21, NULL, 5, 'heat', NULL);
