-- Production's rows. Load schema.sql first. No row has the id that it has in staging, and the Managers list,
-- the boiler and Pump 1's Vibration point exist only here.

INSERT INTO site (id, name) VALUES (7, 'North works');

INSERT INTO call_list (id, site_id, name, phone) VALUES
    (1, 7, 'Managers', '555-0150'),
    (4, NULL, 'Operators', '555-0100');

INSERT INTO device (id, site_id, name, address, password) VALUES
    (20, 7, 'Boiler', 'boiler.north.example', 'plant-password'),
    (21, 7, 'Pump 1', 'pump-1.north.example', 'plant-password');

INSERT INTO point (id, device_id, name, high_limit) VALUES
    (50, 20, 'Temperature', 95),
    (51, 21, 'Flow', 100),
    (52, 21, 'Pressure', 8),
    (53, 21, 'Vibration', 4);

INSERT INTO device_setting (id, device_id, setting_name, setting_value) VALUES
    (80, 20, 'list_id', '1'),
    (81, 21, 'poll_seconds', '5'),
    (82, 21, 'list_id', '4');

INSERT INTO event_log (device_id, message) VALUES (21, 'Flow passed its limit');
