INSERT INTO site VALUES
    (7001, 'North works', 'u-north', NULL, NULL),
    (7002, 'South', 'u-south', 'theirs', NULL),
    (7003, 'Closed down', 'u-closed', NULL, '2020-01-01');
INSERT INTO chart VALUES (7011, 'c-flow', 'Inlet flow', 7001), (7012, 'c-level', 'Tank level', 7001);
INSERT INTO board VALUES (7021, 'Overview', '{"panels":[{"chart":7012}]}');
INSERT INTO comment VALUES (7031, 'Check it', 'Chart', '7011'), (7032, 'Manual', 'URL', 'https://manual.example');
INSERT INTO setting VALUES ('mail_host', 'smtp.example'), ('mail_password', 'theirs-hush');
INSERT INTO job VALUES (7041, 'Backup', 'wait for #7052'), (7042, 'Report', NULL);
INSERT INTO step VALUES
    (7051, 7041, 'stop', NULL), (7052, 7041, 'dump', NULL), (7053, 7041, 'copy', NULL), (7054, 7042, 'post', NULL);
