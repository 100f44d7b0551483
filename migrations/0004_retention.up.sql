-- Where retention has cut off a git repository's history. The commit is kept as git has it, so that
-- those after it keep their ids. plugin_id is 0 for the whole marketplace's.
CREATE TABLE cuts (
    marketplace_id bigint NOT NULL REFERENCES marketplaces ON DELETE CASCADE,
    plugin_id      bigint NOT NULL,
    revision       bigint NOT NULL,
    commit         bytea NOT NULL,
    PRIMARY KEY (marketplace_id, plugin_id)
);

UPDATE schema_migrations SET dirty = false;
