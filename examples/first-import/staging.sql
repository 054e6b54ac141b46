-- Staging's rows. Load schema.sql first.

INSERT INTO site (id, name) VALUES (1, 'Test bench');

INSERT INTO call_list (id, site_id, name, phone) VALUES (1, NULL, 'Operators', '555-0199');

INSERT INTO device (id, site_id, name, address, password) VALUES
    (1, 1, 'Pump 1', 'sim-1.test.example', 'bench-password'),
    (2, 1, 'Pump 2', 'sim-2.test.example', 'bench-password');

INSERT INTO point (id, device_id, name, high_limit) VALUES
    (1, 1, 'Flow', 120),
    (2, 1, 'Pressure', 8),
    (3, 2, 'Flow', 60);

INSERT INTO device_setting (id, device_id, setting_name, setting_value) VALUES
    (1, 1, 'poll_seconds', '5'),
    (2, 1, 'list_id', '1'),
    (3, 2, 'poll_seconds', '5'),
    (4, 2, 'list_id', '1');

INSERT INTO event_log (device_id, message) VALUES (1, 'Simulator started');
