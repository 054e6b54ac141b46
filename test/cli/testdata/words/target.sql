INSERT INTO site VALUES (9001, 'North', 'u-north', NULL, NULL), (9002, 'South', 'u-another', 'ours', NULL);
INSERT INTO chart VALUES (9011, 'c-flow', 'Inlet flow', 9001);
INSERT INTO board VALUES (9021, 'Overview', '{"panels":[{"chart":9011}]}');
INSERT INTO comment VALUES (9031, 'Check it', 'Site', '9001');
INSERT INTO setting VALUES ('mail_host', 'smtp.example'), ('mail_password', 'ours-hush');
INSERT INTO job VALUES (9041, 'Backup', 'wait for #9051'), (9042, 'Report', NULL);
INSERT INTO step VALUES (9051, 9041, 'dump', NULL), (9052, 9041, 'copy', NULL), (9053, 9042, 'mail', 'step-hush');
