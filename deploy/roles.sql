-- The owner made the tables. IRIS's own role can append to them, and cannot change or delete an entry.
\getenv password IRIS_PASSWORD
SELECT 'CREATE ROLE iris LOGIN' WHERE NOT EXISTS (SELECT FROM pg_roles WHERE rolname = 'iris') \gexec
ALTER ROLE iris PASSWORD :'password';
GRANT SELECT, INSERT ON entries, contents TO iris;
GRANT SELECT ON alembic_version TO iris;
GRANT DELETE, MAINTAIN ON contents TO iris;
