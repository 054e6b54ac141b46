-- The least that `transport serve --no-migrate` needs. Run it as the tables' owner,
-- after the migration script and after CREATE ROLE transport_app LOGIN PASSWORD '…'.
-- In place of ALL TABLES you may list the transport_ tables and the catalog's; every
-- other table that refers to one of the catalog's then still needs SELECT.
GRANT USAGE ON SCHEMA public TO transport_app;
GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO transport_app;
-- An undo restores ids, and then checks that each sequence is past them.
GRANT USAGE, SELECT, UPDATE ON ALL SEQUENCES IN SCHEMA public TO transport_app;
