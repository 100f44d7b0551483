-- Rises with every change to what is served, so that a replica which misses a notification finds out.
ALTER TABLE registry ADD changes bigint NOT NULL DEFAULT 0;

UPDATE schema_migrations SET dirty = false;
