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
-- These are the columns that are kept in memory and can change.
CREATE TRIGGER stamp AFTER INSERT OR DELETE OR UPDATE OF
    state, prior_state, hold, decision, purged, branch_since, branch_last, retreated, extras, kinds, agents, logo, powers_key
    ON releases FOR EACH ROW EXECUTE FUNCTION stamp_plugin_of_release();

UPDATE schema_migrations SET dirty = false;
