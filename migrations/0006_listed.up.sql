-- How many of its plugins are listed, which would otherwise be counted for every request that names it.
ALTER TABLE marketplaces ADD listed integer NOT NULL DEFAULT 0;
UPDATE marketplaces m SET listed = (SELECT count(*) FROM plugins p WHERE p.marketplace_id = m.id AND p.listed);

UPDATE schema_migrations SET dirty = false;
