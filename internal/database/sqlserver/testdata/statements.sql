-- columns
SELECT t.object_id AS table_id, s.name AS schema_name, t.name AS table_name,
	CAST(CASE WHEN s.name = SCHEMA_NAME() THEN 1 ELSE 0 END AS bit) AS in_default, c.column_id, c.name,
	COALESCE(CASE WHEN u.is_user_defined = 0 THEN u.name END,
		TYPE_NAME(c.system_type_id), u.name, N'user-defined') AS base,
	CAST(c.max_length AS int) AS size, CAST(c.precision AS int) AS digits, CAST(c.scale AS int) AS decimals,
	COALESCE(c.collation_name, N'') AS collated, c.is_nullable AS nullable, c.is_identity AS numbered,
	CAST(CASE WHEN c.default_object_id <> 0 THEN 1 ELSE 0 END AS bit) AS defaulted,
	CAST(CASE WHEN c.is_computed = 1 OR c.generated_always_type <> 0 THEN 1 ELSE 0 END AS bit) AS computed,
	CAST(CASE WHEN c.encryption_type IS NULL THEN 0 ELSE 1 END AS bit) AS encrypted,
	CAST(COALESCE(c.is_masked, 0) AS bit) AS masked,
	COALESCE(CAST(COLLATIONPROPERTY(c.collation_name, 'CodePage') AS int), 0) AS code_page
FROM sys.tables t
JOIN sys.schemas s ON s.schema_id = t.schema_id
JOIN sys.columns c ON c.object_id = t.object_id
LEFT JOIN sys.types u ON u.user_type_id = c.user_type_id
WHERE t.is_ms_shipped = 0
ORDER BY s.name, t.name, c.column_id

-- unique indexes
SELECT i.index_id AS id, i.object_id AS table_id, k.column_id, i.is_primary_key AS is_primary,
	CAST(1 AS bit) AS nulls_clash, COALESCE(CASE WHEN i.has_filter = 1 THEN COALESCE(i.filter_definition, N'hidden') END, N'') AS row_filter
FROM sys.indexes i
JOIN sys.index_columns k ON k.object_id = i.object_id AND k.index_id = i.index_id
WHERE i.is_unique = 1 AND i.is_disabled = 0 AND k.is_included_column = 0
ORDER BY i.object_id, i.index_id, k.key_ordinal

-- foreign keys
SELECT f.object_id AS id, k.parent_object_id AS table_id, k.parent_column_id AS column_id,
	k.referenced_object_id AS to_table_id, k.referenced_column_id AS to_column_id,
	CAST(CASE WHEN f.delete_referential_action = 1 THEN 1 ELSE 0 END AS bit) AS cascades
FROM sys.foreign_keys f
JOIN sys.foreign_key_columns k ON k.constraint_object_id = f.object_id
ORDER BY f.object_id, k.constraint_column_id

-- triggers
SELECT DISTINCT parent_id FROM sys.triggers

-- the server
SELECT CAST(SERVERPROPERTY('ProductVersion') AS nvarchar(128)) AS version,
	CAST(SERVERPROPERTY('EngineEdition') AS int) AS edition,
	CAST(COALESCE(CAST(SERVERPROPERTY('Babelfish') AS int), 0) AS bit) AS babelfish,
	CAST(compatibility_level AS int) AS level, DB_NAME() AS name, USER_NAME() AS db_user,
	CAST(COALESCE(HAS_PERMS_BY_NAME(QUOTENAME(DB_NAME()), 'DATABASE', 'VIEW DEFINITION'), 0) AS bit) AS sees_all
FROM sys.databases WHERE name = DB_NAME()

-- masked columns
SELECT c.object_id AS table_id, c.column_id
FROM sys.masked_columns c
WHERE c.is_masked = 1 AND 1 <> COALESCE(CASE
	WHEN EXISTS (SELECT 1 FROM sys.fn_builtin_permissions('OBJECT') WHERE permission_name = 'UNMASK')
	THEN HAS_PERMS_BY_NAME(QUOTENAME(OBJECT_SCHEMA_NAME(c.object_id)) + '.' + QUOTENAME(OBJECT_NAME(c.object_id)),
		'OBJECT', 'UNMASK', c.name, 'COLUMN')
	ELSE HAS_PERMS_BY_NAME(QUOTENAME(DB_NAME()), 'DATABASE', 'UNMASK') END, 0)

-- filtered tables
SELECT p.target_object_id AS table_id, y.name AS policy
FROM sys.security_predicates p
JOIN sys.security_policies y ON y.object_id = p.object_id
WHERE y.is_enabled = 1 AND p.predicate_type = 0
	AND NOT EXISTS (SELECT 1 FROM sys.database_principals r
		WHERE r.name = N'transport_bypass_rls' AND r.type = 'R' AND IS_ROLEMEMBER(r.name, USER_NAME()) = 1)

-- each use of a connection
SET XACT_ABORT ON; SET NOCOUNT OFF; SET LOCK_TIMEOUT 10000; SET TRANSACTION ISOLATION LEVEL READ COMMITTED; SET DEADLOCK_PRIORITY -10

-- doctor: the database's state
SELECT GETUTCDATE() AS clock,
	COALESCE(CAST(DATABASEPROPERTYEX(DB_NAME(), 'Updateability') AS nvarchar(128)), N'') AS updateability

-- doctor: a right
SELECT COALESCE(HAS_PERMS_BY_NAME(@p1, 'OBJECT', @p2), 0)

-- doctor: the right to migrate
SELECT COALESCE(HAS_PERMS_BY_NAME(QUOTENAME(DB_NAME()), 'DATABASE', 'CREATE TABLE'), 0)
	& COALESCE(HAS_PERMS_BY_NAME(QUOTENAME(SCHEMA_NAME()), 'SCHEMA', 'ALTER'), 0)

-- doctor: the database's collation
SELECT collation_name AS collated,
	COALESCE(CAST(COLLATIONPROPERTY(collation_name, 'CodePage') AS int), 0) AS code_page
FROM sys.databases WHERE name = DB_NAME()

-- snapshot isolation
SELECT CAST(snapshot_isolation_state AS int) FROM sys.databases WHERE name = DB_NAME()

-- the import lock
DECLARE @result int;
EXEC @result = sp_getapplock @Resource = N'transport_import', @LockMode = 'Exclusive', @LockOwner = 'Transaction', @LockTimeout = 10000;
SELECT @result

-- whether OPENJSON reads escapes
SELECT LEN(c0) FROM OPENJSON(N'[{"c0": "\n"}]') WITH (c0 nvarchar(max))

-- read in an apply
SELECT [id], [na]]me], RTRIM([code]), [amount], [gain], [on], [uid], [blob], [seen], [moment], CAST([doc] AS nvarchar(max)) FROM [dbo].[Device] WHERE [id] IN (SELECT v.c0 FROM OPENJSON(@p1) WITH (c0 int) AS v) AND ([na]]me] IN (SELECT CAST(v.c0 AS nvarchar(4000)) COLLATE Latin1_General_CI_AS FROM OPENJSON(@p2) WITH (c0 nvarchar(max)) AS v) OR [na]]me] IS NULL)

-- lock rows to write
SELECT v.c1, t.[id], t.[na]]me], RTRIM(t.[code]) FROM [dbo].[Device] AS t WITH (UPDLOCK, ROWLOCK) JOIN OPENJSON(@p1) WITH (c0 int, c1 int) AS v ON t.[id] = v.c0

-- lock rows to refer to
SELECT v.c1, t.[id], t.[na]]me], RTRIM(t.[code]) FROM [dbo].[Device] AS t WITH (REPEATABLEREAD, ROWLOCK) JOIN OPENJSON(@p1) WITH (c0 int, c1 int) AS v ON t.[id] = v.c0

-- read without a snapshot
SELECT [id] FROM [dbo].[Device] WITH (HOLDLOCK)

-- count references before a delete
SELECT [id], COUNT(*) FROM [dbo].[Device] WITH (HOLDLOCK) WHERE [id] IN (SELECT v.c0 FROM OPENJSON(@p1) WITH (c0 int) AS v) GROUP BY [id]

-- compare keys
SELECT v.c1, MIN(v.c1) OVER (PARTITION BY RTRIM(v.c0) COLLATE Latin1_General_CI_AS) FROM OPENJSON(@p1) WITH (c0 nvarchar(max), c1 int) AS v

-- what a code page keeps
SELECT CAST(v.c0 COLLATE Latin1_General_CI_AS AS varchar(max)) FROM OPENJSON(@p1) WITH (c0 nvarchar(max), c1 int) AS v ORDER BY v.c1

-- insert
INSERT INTO [dbo].[Device] ([na]]me], [code], [amount], [gain], [on], [uid], [blob], [seen], [moment], [doc]) SELECT v.c0, v.c1, v.c2, CAST(v.c3 AS real), v.c4, v.c5, v.c6, CAST(v.c7 AS datetime), v.c8, v.c9 FROM (SELECT c0, c1, c2, c3, c4, c5, SUBSTRING(@p2, c6, n6) AS c6, c7, c8, c9 FROM OPENJSON(@p1) WITH (c0 nvarchar(max), c1 nvarchar(max), c2 decimal(19, 4), c3 float, c4 bit, c5 uniqueidentifier, c6 int, n6 int, c7 datetime2, c8 datetimeoffset, c9 nvarchar(max)) AS v) AS v

-- insert into a list
INSERT INTO [dbo].[Device] ([na]]me], [code]) SELECT v.c0, v.c1 FROM OPENJSON(@p1) WITH (c0 nvarchar(max), c1 nvarchar(max), c2 int) AS v ORDER BY v.c2

-- insert with the old id
SET IDENTITY_INSERT [dbo].[Device] ON; INSERT INTO [dbo].[Device] ([id], [na]]me]) SELECT v.c0, v.c1 FROM OPENJSON(@p1) WITH (c0 int, c1 nvarchar(max)) AS v; SET IDENTITY_INSERT [dbo].[Device] OFF

-- update
UPDATE t SET [blob] = v.c0, [seen] = CAST(v.c1 AS datetime) FROM [dbo].[Device] AS t JOIN (SELECT SUBSTRING(@p2, c0, n0) AS c0, c1, c2 FROM OPENJSON(@p1) WITH (c0 int, n0 int, c1 datetime2, c2 int) AS v) AS v ON t.[id] = v.c2

-- delete without a primary key
DELETE t FROM [dbo].[Device] AS t JOIN OPENJSON(@p1) WITH (c0 nvarchar(max), c1 nvarchar(max)) AS v ON (t.[na]]me] = CAST(v.c0 AS nvarchar(4000)) COLLATE Latin1_General_CI_AS OR t.[na]]me] IS NULL AND v.c0 IS NULL) AND t.[code] = CAST(v.c1 AS nvarchar(4000)) COLLATE Latin1_General_CI_AS

-- parameters
-- [{"c0":null,"c1":"a\"\n","c2":"true","c3":"0.1","c4":2,"n4":1}]
-- 0x00ff

-- page
SELECT id FROM transport_import ORDER BY id DESC OFFSET 50 ROWS FETCH NEXT 51 ROWS ONLY

-- prune
DELETE TOP (1000) FROM transport_bundle_unlock_attempt WHERE attempted_at < @p1

