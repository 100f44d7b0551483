-- The plugins, in lower case, that no sync since a restore has been able to read. For them "restored" still holds.
ALTER TABLE marketplaces ADD unread text[] NOT NULL DEFAULT '{}';

UPDATE schema_migrations SET dirty = false;
