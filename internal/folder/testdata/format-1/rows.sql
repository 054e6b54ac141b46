INSERT INTO site VALUES (1, 'North');
INSERT INTO link VALUES (1, 'plc-1', 'hush-1');
INSERT INTO area VALUES (1, 0, 'Hall'), (2, 1, 'Bay 1/2');
INSERT INTO pump VALUES
    (1, 'P1', 'u-1', 'Inlet', NULL, 1, 2, 1, 'plc-1', 'after #2, x << 1, ticket #77', '{"areas":[1,2],"home":1}',
        'if dry:' || char(10, 9) || 'stop()  ' || char(10)),
    (2, 'P2', 'u-2', 'no', NULL, 0, NULL, NULL, NULL, NULL, NULL,
        '  start()' || char(13, 10) || 'wait("C:\x")' || char(13, 10, 13, 10)),
    (3, 'con', 'u-3', '007', NULL, 2, NULL, NULL, NULL, CAST('#1' AS BLOB), NULL,
        'a\b' || char(13, 10) || 'c' || char(10) || CAST(x'ff' AS TEXT));
INSERT INTO alarm VALUES (1, 1, 'Hot', 80, 1, 1.5, '2025-01-31'), (2, 1, 'Odd', 9e999, 'high', 3, 'soon');
INSERT INTO step VALUES (1, 1, NULL, 10, 'open'), (2, 1, NULL, 20, 'run'), (3, NULL, 1, 1, 'sweep');
INSERT INTO menu VALUES (1, NULL, 'File', NULL), (2, 1, 'Open', 'x'), (3, 2, 'Recent', '');
INSERT INTO note VALUES (1, 'Check', 'Alarm', '1', 'none'), (2, 'Manual', 'URL', 'https://manual.example', NULL);
INSERT INTO setting VALUES
    ('mail_host', 'smtp.example ', 25), ('mail_password', 'hush-2', 2.0), ('Mail_Host', '1e3', x'00ff');
