-- The marketplace's generation when the plugin or one of its releases last changed. Whoever has read a marketplace at one
-- generation needs only the plugins stamped with that or a later one, since a writer locks the marketplace before it writes.
ALTER TABLE plugins ADD changed bigint NOT NULL DEFAULT -1;
CREATE INDEX plugins_changed ON plugins (marketplace_id, changed) INCLUDE (listed);

CREATE FUNCTION stamp_plugin() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.changed := (SELECT generation FROM marketplaces WHERE id = NEW.marketplace_id);
    RETURN NEW;
END $$;
CREATE TRIGGER stamp BEFORE INSERT OR UPDATE ON plugins FOR EACH ROW EXECUTE FUNCTION stamp_plugin();

CREATE FUNCTION stamp_plugin_of_release() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE plugins p SET changed = changed
    WHERE id = coalesce(NEW.plugin_id, OLD.plugin_id) AND changed < (SELECT generation FROM marketplaces WHERE id = p.marketplace_id);
    RETURN NULL;
END $$;
CREATE TRIGGER stamp AFTER INSERT OR DELETE ON releases FOR EACH ROW EXECUTE FUNCTION stamp_plugin_of_release();
-- A signature is replaced alone, without the marketplace's lock, and is not kept in memory.
CREATE TRIGGER stamp_update AFTER UPDATE ON releases FOR EACH ROW WHEN (OLD.signature = NEW.signature) EXECUTE FUNCTION stamp_plugin_of_release();

-- The words of each listed plugin, by where they stand, with spaces between. So a change to a plugin rewrites one row.
CREATE TABLE plugin_words (
    plugin_id  bigint PRIMARY KEY REFERENCES plugins ON DELETE CASCADE,
    -- The plugin's words_key.
    key        text NOT NULL,
    name       text NOT NULL,
    listing    text NOT NULL,
    components text NOT NULL
);
INSERT INTO plugin_words
SELECT id, words_key,
    coalesce(string_agg(word, ' ') FILTER (WHERE one & 7 = 4), ''),
    coalesce(string_agg(word, ' ') FILTER (WHERE one & 7 = 2), ''),
    coalesce(string_agg(word, ' ') FILTER (WHERE one & 7 = 0), '')
FROM words, unnest(matches) one JOIN plugins ON id = one >> 3 GROUP BY id;

-- What is left of words is each marketplace's vocabulary, for correcting slips, with the number of plugins that have each word.
ALTER TABLE words DROP stem, DROP CONSTRAINT words_pkey, ADD PRIMARY KEY (marketplace_id, word), ALTER matches TYPE integer USING cardinality(matches);
ALTER TABLE words RENAME matches TO plugins;

UPDATE schema_migrations SET dirty = false;
