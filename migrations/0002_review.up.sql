-- Rises when every replica must empty its caches: after a purge, and after a restore.
ALTER TABLE registry ADD wipes bigint NOT NULL DEFAULT 0;
-- Where +rN starts, once a restore may have forgotten some names.
ALTER TABLE registry ADD name_floor bigint NOT NULL DEFAULT 0;

ALTER TABLE marketplaces
    ADD policy   json NOT NULL DEFAULT '{"review": "off"}',
    -- Each purge rewrites the git view's history.
    ADD purges   bigint NOT NULL DEFAULT 0,
    -- From a restore until the next sync, even a version's plain name may have been given before.
    ADD restored boolean NOT NULL DEFAULT false;

-- A plugin is listed while it is present, has a latest release (latest_id is not 0), and the policy admits its name.
ALTER TABLE plugins
    ADD present    boolean NOT NULL DEFAULT false,
    -- What its branch or its pick holds; 0 for a plugin that is published.
    ADD head_id    bigint NOT NULL DEFAULT 0,
    ADD deprecated json,
    -- When a release of it next reaches the minimum age.
    ADD due_at     timestamptz;
UPDATE plugins SET present = listed, head_id = CASE WHEN marketplace_id IN (SELECT marketplace_id FROM mirrors) THEN latest_id ELSE 0 END;
CREATE INDEX plugins_due ON plugins (due_at) WHERE due_at IS NOT NULL;

ALTER TABLE releases
    -- What a revoked release goes back to being.
    ADD prior_state text NOT NULL DEFAULT '',
    ADD hold        json,
    ADD decision    json,
    -- For a picked one: the yank that is in force in its source.
    ADD source_yank json,
    -- The revision at which it was let through.
    ADD live_since  bigint NOT NULL DEFAULT 0,
    ADD purged      boolean NOT NULL DEFAULT false,
    -- The revision at which the branch last came to it.
    ADD branch_last bigint NOT NULL DEFAULT 0,
    -- How it is shown while it is the latest.
    ADD listing     json NOT NULL DEFAULT '{}',
    -- Who published or tagged it, in lower case.
    ADD authors     text[] NOT NULL DEFAULT '{}',
    -- The rest is derived. Until the card is made again, the powers are unknown and differ from all others.
    ADD powers_key  text NOT NULL DEFAULT '?',
    ADD logo        text NOT NULL DEFAULT '',
    ADD commands    text[] NOT NULL DEFAULT '{}',
    ADD hosts       text[] NOT NULL DEFAULT '{}',
    ADD events      text[] NOT NULL DEFAULT '{}',
    ADD warnings    text[] NOT NULL DEFAULT '{}',
    ADD servers     text[] NOT NULL DEFAULT '{}';
UPDATE releases r SET listing = coalesce(last.listing, p.listing), branch_last = CASE WHEN r.branch_since > 0 THEN coalesce(last.revision, r.branch_since) ELSE 0 END
FROM releases same JOIN plugins p ON p.id = same.plugin_id
    LEFT JOIN (SELECT DISTINCT ON (release_id) release_id, revision, listing FROM revision_entries ORDER BY release_id, revision DESC) last ON last.release_id = same.id
WHERE same.id = r.id;
CREATE INDEX releases_fingerprint ON releases USING hash (fingerprint);
CREATE INDEX releases_held ON releases (plugin_id) WHERE hold IS NOT NULL;

-- For a plugin that is not listed: the release that its own git repository moves to, or 0 for none. Null leaves it as it is.
ALTER TABLE revision_entries ADD retained_id bigint;

ALTER TABLE accounts ADD aliases text[] NOT NULL DEFAULT '{}';

-- Tombstones, like release_names. Marketplaces are named in lower case.
CREATE TABLE revocations (
    marketplace text NOT NULL,
    fingerprint text NOT NULL,
    -- Where it was decided: here, or in the mirror that it was picked from.
    origin      text NOT NULL,
    plugin      text NOT NULL,
    version     text NOT NULL,
    active      boolean NOT NULL,
    purged      boolean NOT NULL,
    -- When it last became active or ceased to be.
    revision    bigint NOT NULL,
    decision    json NOT NULL,
    -- By these two, the same plugin is known under another name.
    powers_key  text NOT NULL,
    place       text NOT NULL,
    -- The plugins whose releases are held until one is approved.
    quarantined text[] NOT NULL,
    PRIMARY KEY (marketplace, fingerprint, origin)
);

-- A pick that has ended stays, since its releases do and a revocation must still reach them.
CREATE TABLE picks (
    marketplace_id bigint NOT NULL REFERENCES marketplaces ON DELETE CASCADE,
    source         text NOT NULL,
    plugin         text NOT NULL,
    source_id      bigint NOT NULL,
    versions       text NOT NULL,
    pinned         boolean NOT NULL,
    active         boolean NOT NULL,
    -- The widest audience that an admin of the source has given it; empty if none has.
    granted        text NOT NULL,
    PRIMARY KEY (marketplace_id, plugin, source)
);
CREATE INDEX picks_source ON picks (source, plugin);

-- No foreign keys, so that a batch cannot fail for a release that has just gone.
CREATE TABLE downloads (
    plugin_id  bigint NOT NULL,
    day        date NOT NULL,
    release_id bigint NOT NULL,
    count      bigint NOT NULL,
    PRIMARY KEY (plugin_id, day, release_id)
) WITH (fillfactor = 80);
CREATE INDEX downloads_day ON downloads (day);

CREATE TABLE fetchers (
    plugin_id  bigint NOT NULL,
    release_id bigint NOT NULL,
    account    text NOT NULL,
    count      bigint NOT NULL,
    last_at    timestamptz NOT NULL,
    PRIMARY KEY (plugin_id, release_id, account)
) WITH (fillfactor = 80);

-- Where notices go. Without a marketplace, it takes every one's.
CREATE TABLE receivers (
    id             bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    marketplace_id bigint REFERENCES marketplaces ON DELETE CASCADE,
    host           text NOT NULL,
    format         text NOT NULL,
    topics         text[] NOT NULL,
    -- The URL and the signing secret, encrypted.
    sealed         bytea NOT NULL,
    -- An admin of the whole registry gave the URL, so it need not be public.
    trusted        boolean NOT NULL,
    tried_at       timestamptz,
    failure        text NOT NULL DEFAULT ''
);

UPDATE schema_migrations SET dirty = false;
