SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE EXTENSION IF NOT EXISTS pg_trgm WITH SCHEMA public;
COMMENT ON EXTENSION pg_trgm IS 'text similarity measurement and index searching based on trigrams';
CREATE TYPE public.river_job_state AS ENUM (
    'available',
    'cancelled',
    'completed',
    'discarded',
    'pending',
    'retryable',
    'running',
    'scheduled'
);
CREATE FUNCTION public.refuse_change() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    RAISE 'the audit log is append-only';
END $$;
CREATE FUNCTION public.river_job_state_in_bitmask(bitmask bit, state public.river_job_state) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$
    SELECT CASE state
        WHEN 'available' THEN get_bit(bitmask, 7)
        WHEN 'cancelled' THEN get_bit(bitmask, 6)
        WHEN 'completed' THEN get_bit(bitmask, 5)
        WHEN 'discarded' THEN get_bit(bitmask, 4)
        WHEN 'pending'   THEN get_bit(bitmask, 3)
        WHEN 'retryable' THEN get_bit(bitmask, 2)
        WHEN 'running'   THEN get_bit(bitmask, 1)
        WHEN 'scheduled' THEN get_bit(bitmask, 0)
        ELSE 0
    END = 1;
$$;
CREATE FUNCTION public.stamp_plugin() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    NEW.changed := (SELECT generation FROM marketplaces WHERE id = NEW.marketplace_id);
    RETURN NEW;
END $$;
CREATE FUNCTION public.stamp_plugin_of_release() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    UPDATE plugins p SET changed = changed
    WHERE id = coalesce(NEW.plugin_id, OLD.plugin_id) AND changed < (SELECT generation FROM marketplaces WHERE id = p.marketplace_id);
    RETURN NULL;
END $$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.accounts (
    id bigint NOT NULL,
    name text NOT NULL,
    service boolean NOT NULL,
    admin boolean DEFAULT false NOT NULL,
    disabled boolean DEFAULT false NOT NULL,
    subject text,
    groups text[] DEFAULT '{}'::text[] NOT NULL,
    signed_in_at timestamp with time zone,
    aliases text[] DEFAULT '{}'::text[] NOT NULL
);
ALTER TABLE public.accounts ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.accounts_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.audit (
    id bigint NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL,
    actor text NOT NULL,
    token text NOT NULL,
    address text NOT NULL,
    action text NOT NULL,
    marketplace_id bigint NOT NULL,
    marketplace text NOT NULL,
    subject text NOT NULL,
    detail text NOT NULL
);
ALTER TABLE public.audit ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.audit_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.challenges (
    hash bytea NOT NULL,
    code text,
    device text NOT NULL,
    address text NOT NULL,
    account_id bigint,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE public.cuts (
    marketplace_id bigint NOT NULL,
    plugin_id bigint NOT NULL,
    revision bigint NOT NULL,
    commit bytea NOT NULL
);
CREATE TABLE public.downloads (
    plugin_id bigint NOT NULL,
    day date NOT NULL,
    release_id bigint NOT NULL,
    count bigint NOT NULL
)
WITH (fillfactor='80');
CREATE TABLE public.fetchers (
    plugin_id bigint NOT NULL,
    release_id bigint NOT NULL,
    account text NOT NULL,
    count bigint NOT NULL,
    last_at timestamp with time zone NOT NULL
)
WITH (fillfactor='80');
CREATE SEQUENCE public.ids
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
CREATE TABLE public.marketplaces (
    id bigint NOT NULL,
    name text NOT NULL,
    audience text NOT NULL,
    about json DEFAULT '{}'::json NOT NULL,
    revision bigint DEFAULT 0 NOT NULL,
    generation bigint DEFAULT 0 NOT NULL,
    policy json DEFAULT '{"review": "off"}'::json NOT NULL,
    purges bigint DEFAULT 0 NOT NULL,
    restored boolean DEFAULT false NOT NULL,
    listed integer DEFAULT 0 NOT NULL,
    CONSTRAINT marketplaces_audience_check CHECK ((audience = ANY (ARRAY['members'::text, 'signed-in'::text, 'public'::text])))
);
ALTER TABLE public.marketplaces ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.marketplaces_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.members (
    marketplace_id bigint NOT NULL,
    who text NOT NULL,
    role text NOT NULL,
    CONSTRAINT members_role_check CHECK ((role = ANY (ARRAY['reader'::text, 'publisher'::text, 'reviewer'::text, 'admin'::text])))
);
CREATE TABLE public.mirror_tags (
    marketplace_id bigint NOT NULL,
    key text NOT NULL
);
CREATE TABLE public.mirrors (
    marketplace_id bigint NOT NULL,
    source text NOT NULL,
    ref text NOT NULL,
    credential bytea,
    webhook_secret bytea,
    interval_seconds integer NOT NULL,
    tag_limit integer NOT NULL,
    paused boolean DEFAULT false NOT NULL,
    next_sync_at timestamp with time zone DEFAULT now() NOT NULL,
    failures integer DEFAULT 0 NOT NULL,
    failure json DEFAULT '""'::json NOT NULL,
    synced_at timestamp with time zone,
    commit text DEFAULT ''::text NOT NULL,
    settled_key text DEFAULT ''::text NOT NULL,
    problems json DEFAULT '[]'::json NOT NULL
);
CREATE TABLE public.owners (
    plugin_id bigint NOT NULL,
    who text NOT NULL
);
CREATE TABLE public.picks (
    marketplace_id bigint NOT NULL,
    source text NOT NULL,
    plugin text NOT NULL,
    source_id bigint NOT NULL,
    versions text NOT NULL,
    pinned boolean NOT NULL,
    active boolean NOT NULL,
    granted text NOT NULL
);
CREATE TABLE public.plugin_words (
    plugin_id bigint NOT NULL,
    key text NOT NULL,
    name text NOT NULL,
    listing text NOT NULL,
    components text NOT NULL
);
CREATE TABLE public.plugins (
    id bigint NOT NULL,
    marketplace_id bigint NOT NULL,
    name text NOT NULL,
    listed boolean NOT NULL,
    latest_id bigint NOT NULL,
    listing json NOT NULL,
    input_key text NOT NULL,
    notes json NOT NULL,
    words_key text NOT NULL,
    present boolean DEFAULT false NOT NULL,
    head_id bigint DEFAULT 0 NOT NULL,
    deprecated json,
    due_at timestamp with time zone,
    changed bigint DEFAULT '-1'::integer NOT NULL
);
CREATE TABLE public.publishers (
    id bigint NOT NULL,
    marketplace_id bigint NOT NULL,
    trust jsonb NOT NULL
);
ALTER TABLE public.publishers ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.publishers_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.receivers (
    id bigint NOT NULL,
    marketplace_id bigint,
    host text NOT NULL,
    format text NOT NULL,
    topics text[] NOT NULL,
    sealed bytea NOT NULL,
    trusted boolean NOT NULL,
    tried_at timestamp with time zone,
    failure text DEFAULT ''::text NOT NULL
);
ALTER TABLE public.receivers ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.receivers_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.registry (
    only_row boolean DEFAULT true NOT NULL,
    public_key text NOT NULL,
    wipes bigint DEFAULT 0 NOT NULL,
    name_floor bigint DEFAULT 0 NOT NULL,
    changes bigint DEFAULT 0 NOT NULL,
    CONSTRAINT registry_only_row_check CHECK (only_row)
);
CREATE TABLE public.release_names (
    marketplace text NOT NULL,
    plugin text NOT NULL,
    version text NOT NULL,
    declared text NOT NULL,
    fingerprint text NOT NULL
);
CREATE TABLE public.releases (
    id bigint NOT NULL,
    plugin_id bigint NOT NULL,
    version text NOT NULL,
    declared text NOT NULL,
    fingerprint text NOT NULL,
    state text NOT NULL,
    branch_since bigint NOT NULL,
    retreated boolean NOT NULL,
    sha256 text NOT NULL,
    size bigint NOT NULL,
    signature bytea NOT NULL,
    provenance json NOT NULL,
    created_at timestamp with time zone NOT NULL,
    extras json NOT NULL,
    reader_version integer NOT NULL,
    kinds text[] NOT NULL,
    agents text[] NOT NULL,
    card json NOT NULL,
    prior_state text DEFAULT ''::text NOT NULL,
    hold json,
    decision json,
    source_yank json,
    live_since bigint DEFAULT 0 NOT NULL,
    purged boolean DEFAULT false NOT NULL,
    branch_last bigint DEFAULT 0 NOT NULL,
    listing json DEFAULT '{}'::json NOT NULL,
    authors text[] DEFAULT '{}'::text[] NOT NULL,
    powers_key text DEFAULT '?'::text NOT NULL,
    logo text DEFAULT ''::text NOT NULL,
    commands text[] DEFAULT '{}'::text[] NOT NULL,
    hosts text[] DEFAULT '{}'::text[] NOT NULL,
    events text[] DEFAULT '{}'::text[] NOT NULL,
    warnings text[] DEFAULT '{}'::text[] NOT NULL,
    servers text[] DEFAULT '{}'::text[] NOT NULL
);
CREATE TABLE public.revision_entries (
    marketplace_id bigint NOT NULL,
    revision bigint NOT NULL,
    plugin_id bigint NOT NULL,
    release_id bigint,
    listing json,
    retained_id bigint
);
CREATE TABLE public.revisions (
    marketplace_id bigint NOT NULL,
    revision bigint NOT NULL,
    about json NOT NULL
);
CREATE TABLE public.revocations (
    marketplace text NOT NULL,
    fingerprint text NOT NULL,
    origin text NOT NULL,
    plugin text NOT NULL,
    version text NOT NULL,
    active boolean NOT NULL,
    purged boolean NOT NULL,
    revision bigint NOT NULL,
    decision json NOT NULL,
    powers_key text NOT NULL,
    place text NOT NULL,
    quarantined text[] NOT NULL
);
CREATE TABLE public.river_job (
    id bigint NOT NULL,
    state public.river_job_state DEFAULT 'available'::public.river_job_state NOT NULL,
    attempt smallint DEFAULT 0 NOT NULL,
    max_attempts smallint DEFAULT 25 NOT NULL,
    attempted_at timestamp with time zone,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    finalized_at timestamp with time zone,
    scheduled_at timestamp with time zone DEFAULT now() NOT NULL,
    priority smallint DEFAULT 1 NOT NULL,
    args jsonb NOT NULL,
    attempted_by text[],
    errors jsonb[],
    kind text NOT NULL,
    metadata jsonb DEFAULT '{}'::jsonb NOT NULL,
    queue text DEFAULT 'default'::text NOT NULL,
    tags character varying(255)[] DEFAULT '{}'::character varying[] NOT NULL,
    unique_key bytea,
    unique_states bit(8),
    CONSTRAINT finalized_or_finalized_at_null CHECK ((((finalized_at IS NULL) AND (state <> ALL (ARRAY['cancelled'::public.river_job_state, 'completed'::public.river_job_state, 'discarded'::public.river_job_state]))) OR ((finalized_at IS NOT NULL) AND (state = ANY (ARRAY['cancelled'::public.river_job_state, 'completed'::public.river_job_state, 'discarded'::public.river_job_state]))))),
    CONSTRAINT kind_length CHECK (((char_length(kind) > 0) AND (char_length(kind) < 128))),
    CONSTRAINT max_attempts_is_positive CHECK ((max_attempts > 0)),
    CONSTRAINT priority_in_range CHECK (((priority >= 1) AND (priority <= 4))),
    CONSTRAINT queue_length CHECK (((char_length(queue) > 0) AND (char_length(queue) < 128)))
);
CREATE SEQUENCE public.river_job_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.river_job_id_seq OWNED BY public.river_job.id;
CREATE UNLOGGED TABLE public.river_leader (
    elected_at timestamp with time zone NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    leader_id text NOT NULL,
    name text DEFAULT 'default'::text NOT NULL,
    CONSTRAINT leader_id_length CHECK (((char_length(leader_id) > 0) AND (char_length(leader_id) < 128))),
    CONSTRAINT name_length CHECK ((name = 'default'::text))
);
CREATE TABLE public.river_migration (
    line text NOT NULL,
    version bigint NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT line_length CHECK (((char_length(line) > 0) AND (char_length(line) < 128))),
    CONSTRAINT version_gte_1 CHECK ((version >= 1))
);
CREATE TABLE public.river_notification (
    id bigint NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    payload text NOT NULL,
    topic text NOT NULL,
    CONSTRAINT topic_length CHECK (((length(topic) > 0) AND (length(topic) < 128)))
);
CREATE SEQUENCE public.river_notification_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.river_notification_id_seq OWNED BY public.river_notification.id;
CREATE TABLE public.river_queue (
    name text NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    metadata jsonb DEFAULT '{}'::jsonb NOT NULL,
    paused_at timestamp with time zone,
    updated_at timestamp with time zone DEFAULT CURRENT_TIMESTAMP NOT NULL
);
CREATE TABLE public.schema_migrations (
    version bigint NOT NULL,
    dirty boolean NOT NULL
);
CREATE TABLE public.syncs (
    id bigint NOT NULL,
    marketplace_id bigint NOT NULL,
    marketplace text NOT NULL,
    proposal json,
    state text DEFAULT 'queued'::text NOT NULL,
    starts integer DEFAULT 0 NOT NULL,
    step integer DEFAULT 0 NOT NULL,
    progress json DEFAULT '{"phase": "waiting"}'::json NOT NULL,
    outcome json,
    error json DEFAULT '""'::json NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT syncs_state_check CHECK ((state = ANY (ARRAY['queued'::text, 'running'::text, 'succeeded'::text, 'failed'::text])))
);
ALTER TABLE public.syncs ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.syncs_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.tarball_chunks (
    marketplace_id bigint NOT NULL,
    sha256 text NOT NULL,
    "position" integer NOT NULL,
    content bytea NOT NULL
);
ALTER TABLE ONLY public.tarball_chunks ALTER COLUMN content SET STORAGE EXTERNAL;
CREATE TABLE public.tokens (
    id bigint NOT NULL,
    name text NOT NULL,
    hash bytea NOT NULL,
    kind text NOT NULL,
    account_id bigint,
    publisher_id bigint,
    job json,
    admin boolean NOT NULL,
    role text NOT NULL,
    marketplace_ids bigint[],
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    last_used_at timestamp with time zone,
    expires_at timestamp with time zone,
    renews interval,
    ends_at timestamp with time zone,
    CONSTRAINT tokens_check CHECK (((account_id IS NULL) <> (publisher_id IS NULL))),
    CONSTRAINT tokens_kind_check CHECK ((kind = ANY (ARRAY['token'::text, 'login'::text, 'session'::text, 'job'::text])))
);
ALTER TABLE public.tokens ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.tokens_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.used_identities (
    id bytea NOT NULL,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE public.words (
    word text NOT NULL COLLATE pg_catalog."C",
    marketplace_id bigint NOT NULL,
    plugins integer NOT NULL
)
WITH (fillfactor='80');
ALTER TABLE ONLY public.river_job ALTER COLUMN id SET DEFAULT nextval('public.river_job_id_seq'::regclass);
ALTER TABLE ONLY public.river_notification ALTER COLUMN id SET DEFAULT nextval('public.river_notification_id_seq'::regclass);
INSERT INTO public.accounts OVERRIDING SYSTEM VALUE VALUES (1, 'admin', true, true, false, NULL, '{}', NULL, '{}');
INSERT INTO public.accounts OVERRIDING SYSTEM VALUE VALUES (2, 'reader', true, false, false, NULL, '{}', NULL, '{}');
INSERT INTO public.accounts OVERRIDING SYSTEM VALUE VALUES (3, 'publisher', true, false, false, NULL, '{}', NULL, '{}');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (1, '2027-01-04 16:42:52.086717+00', 'the operator', '', '', 'token.create', 0, '', 'admin', 'the server''s own admin token');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (2, '2027-01-04 16:42:52.290149+00', 'admin', 'admin', '127.0.0.1', 'marketplace.mirror', 1, 'tools', '', 'source=https://git.example.com/acme/tools.git ref= credential=true audience=members policy={"review":"off"}');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (3, '2027-01-04 16:42:52.318067+00', 'the mirror', '', '', 'marketplace.sync', 1, 'tools', '4ac005f09c6edd8c02184aca129cc48496b62186', '2 new releases, 0 held, 2 changes to the listing; lint 1.0.0; format 1.0.0');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (4, '2027-01-04 16:42:52.346952+00', 'admin', 'admin', '127.0.0.1', 'webhook.set', 1, 'tools', '', '');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (5, '2027-01-04 16:42:52.357108+00', 'admin', 'admin', '127.0.0.1', 'marketplace.host', 2, 'team', '', 'audience=members policy={"review":"off"}');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (6, '2027-01-04 16:42:52.376084+00', 'admin', 'admin', '127.0.0.1', 'release.publish', 2, 'team', 'notes 1.0.0', 'sha256:e7a5a7e7b31103e2c3fa378f77f946040f6d5696f16e2f58d0b2828b6fcb3aa2 live');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (7, '2027-01-04 16:42:52.532908+00', 'the mirror', '', '', 'marketplace.sync', 1, 'tools', '1daa2a89eb7f155e73c2ac8359ad9ed8ec914a9e', '1 new releases, 0 held, 1 changes to the listing; lint 1.0.0+r2');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (8, '2027-01-04 16:42:52.582109+00', 'the mirror', '', '', 'marketplace.sync', 1, 'tools', '54ad5a577c7bfa0aec247e1a3f69d81ef0c50592', '1 new releases, 0 held, 1 changes to the listing; lint 1.1.0');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (9, '2027-01-04 16:42:52.605407+00', 'admin', 'admin', '127.0.0.1', 'release.publish', 2, 'team', 'notes 1.1.0', 'sha256:15f45ef22d0044161541e494eba60f260dca622d58218fb2b81e21af31437379 live');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (10, '2027-01-04 16:42:52.651371+00', 'the mirror', '', '', 'marketplace.sync', 1, 'tools', '31483dd7b805e70119910c77a3a68fbd2ae8ed90', '1 new releases, 0 held, 1 changes to the listing; lint 1.2.0');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (11, '2027-01-04 16:42:52.696522+00', 'admin', 'admin', '127.0.0.1', 'release.yank', 1, 'tools', 'lint 1.0.0+r2', 'sha256:cc14741a9526fe821d6f28adfc02b8fbc659319f0d0cb84ce3c01e86e2aa5e09 A test');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (12, '2027-01-04 16:42:52.73353+00', 'admin', 'admin', '127.0.0.1', 'release.revoke', 1, 'tools', 'lint 1.1.0', 'sha256:7d4d4f9a8848432ea12a03f2bb8257c16af88c51e16a35a8d9b0b3ac9fadac5d A test');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (13, '2027-01-04 16:42:52.748062+00', 'admin', 'admin', '127.0.0.1', 'pick.set', 2, 'team', 'format', 'from=tools versions=latest');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (14, '2027-01-04 16:42:52.748062+00', 'the mirror', '', '', 'pick.follow', 2, 'team', 'format 1.0.0', 'sha256:385051610a239257f0b196da8fec01c642b7003d60a8aecf9bb6ab4ee87b4619 from=tools');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (15, '2027-01-04 16:42:52.76446+00', 'admin', 'admin', '127.0.0.1', 'policy.edit', 1, 'tools', '', '{"review":"all"}');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (16, '2027-01-04 16:42:52.807486+00', 'the mirror', '', '', 'marketplace.sync', 1, 'tools', '6b82ba08e8b6dad38ac3a91e5611ceb4dd177cf3', '1 new releases, 1 held, 0 changes to the listing; format 2.0.0');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (17, '2027-01-04 16:42:52.874261+00', 'the operator', '', '', 'key.rotate', 0, '', 'RWRY43CE4YZvGvF1YPoG9e+f5+gfOUstRKldpsHG9Hu6HFhX1UweXnpv', '');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (18, '2027-01-04 16:42:52.903305+00', 'admin', 'admin', '127.0.0.1', 'member.set', 1, 'tools', 'reader', 'reader');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (19, '2027-01-04 16:42:52.903305+00', 'admin', 'admin', '127.0.0.1', 'member.set', 2, 'team', 'reader', 'reader');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (20, '2027-01-04 16:42:52.903305+00', 'admin', 'admin', '127.0.0.1', 'token.create', 0, '', 'reader', 'account=reader admin=false role=reader marketplaces=[tools team] days=90');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (21, '2027-01-04 16:42:52.934798+00', 'admin', 'admin', '127.0.0.1', 'member.set', 1, 'tools', 'publisher', 'publisher');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (22, '2027-01-04 16:42:52.934798+00', 'admin', 'admin', '127.0.0.1', 'member.set', 2, 'team', 'publisher', 'publisher');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (23, '2027-01-04 16:42:52.934798+00', 'admin', 'admin', '127.0.0.1', 'token.create', 0, '', 'publisher', 'account=publisher admin=false role=publisher marketplaces=[tools team] days=90');
INSERT INTO public.downloads VALUES (1, '2027-01-04', 2, 3);
INSERT INTO public.downloads VALUES (1, '2027-01-04', 7, 1);
INSERT INTO public.downloads VALUES (1, '2027-01-04', 13, 1);
INSERT INTO public.downloads VALUES (3, '2027-01-04', 4, 1);
INSERT INTO public.downloads VALUES (5, '2027-01-04', 6, 3);
INSERT INTO public.downloads VALUES (5, '2027-01-04', 11, 1);
INSERT INTO public.downloads VALUES (15, '2027-01-04', 16, 1);
INSERT INTO public.fetchers VALUES (1, 2, 'admin', 3, '2027-01-04 16:42:53.540931+00');
INSERT INTO public.fetchers VALUES (1, 7, 'admin', 1, '2027-01-04 16:42:53.453572+00');
INSERT INTO public.fetchers VALUES (1, 13, 'admin', 1, '2027-01-04 16:42:53.323784+00');
INSERT INTO public.fetchers VALUES (3, 4, 'admin', 1, '2027-01-04 16:42:53.119406+00');
INSERT INTO public.fetchers VALUES (5, 6, 'admin', 3, '2027-01-04 16:42:54.000618+00');
INSERT INTO public.fetchers VALUES (5, 11, 'admin', 1, '2027-01-04 16:42:53.908827+00');
INSERT INTO public.fetchers VALUES (15, 16, 'admin', 1, '2027-01-04 16:42:53.76054+00');
INSERT INTO public.marketplaces OVERRIDING SYSTEM VALUE VALUES (2, 'team', 'members', '{"owner":{"name":""}}', 1799080972749458, 3, '{"review":"off"}', 0, false, 2);
INSERT INTO public.marketplaces OVERRIDING SYSTEM VALUE VALUES (1, 'tools', 'members', '{"file":".kepler-plugin/marketplace.json","name":"upstream","owner":{"name":"Platform team"}}', 1799080972735174, 8, '{"review":"all"}', 0, false, 2);
INSERT INTO public.members VALUES (1, 'reader', 'reader');
INSERT INTO public.members VALUES (2, 'reader', 'reader');
INSERT INTO public.members VALUES (1, 'publisher', 'publisher');
INSERT INTO public.members VALUES (2, 'publisher', 'publisher');
INSERT INTO public.mirrors VALUES (1, 'https://git.example.com/acme/tools.git', '', '\x5f3c59a8025be21fec43ddcc15d6240f8724ba87dc3011aa3b89be5a3f947e69bbf49b365ef74d8c001f7b52f9fa11fc473e10996a35ec9f1b45a9e168d9cf43ca511923075a38ba0cb8e06a9d4d86ced13b58e98ada242ca41aceb59bca924924b663a59f323877328aa565526bd6186d334655301b', '\xe6c9ec8037cc68a39e402b05572d66f5e867de22d2ddbb9e6e9a177b4327328815452b189fc7394c794c2e52ca21e54a630cd3be1788307f1777a42a71ff2bbde55b550f8f4009922486f366694ea2d62857d22a81535c912c6fa82db2f6429347faaf5e9f74a1b084', 300, 50, false, '2027-01-04 16:47:47.781196+00', 0, '""', '2027-01-04 16:42:52.811109+00', '6b82ba08e8b6dad38ac3a91e5611ceb4dd177cf3', '27a5674bdc581eaeb92ef6d9031a54d9', '[]');
INSERT INTO public.owners VALUES (5, 'admin');
INSERT INTO public.picks VALUES (2, 'tools', 'format', 1, '', false, true, 'members');
INSERT INTO public.plugin_words VALUES (3, '629ab109c613474a2c36a729', 'format', 'says one', '');
INSERT INTO public.plugin_words VALUES (5, '061d6fde639646a8626d91db', 'notes', 'says two', '');
INSERT INTO public.plugin_words VALUES (1, 'd94070220cadedfd0471da9c', 'lint', 'says four', '');
INSERT INTO public.plugin_words VALUES (15, '629ab109c613474a2c36a729', 'format', 'says one', '');
INSERT INTO public.plugins VALUES (5, 2, 'notes', true, 11, '{"description":"Says two","category":""}', '', '[]', '061d6fde639646a8626d91db', true, 0, NULL, NULL, 1);
INSERT INTO public.plugins VALUES (1, 1, 'lint', true, 13, '{"description":"Says four","category":""}', '6b0e0a8a43c3e32d1c27cb58287ff772505fb5731a331fd63467b02bb8cb3e06', '[]', 'd94070220cadedfd0471da9c', true, 13, NULL, NULL, 5);
INSERT INTO public.plugins VALUES (15, 2, 'format', true, 16, '{"description":"Says one","category":""}', '', '[]', '629ab109c613474a2c36a729', true, 16, NULL, NULL, 2);
INSERT INTO public.plugins VALUES (3, 1, 'format', true, 4, '{"description":"Says one","category":""}', 'dbc07eaf683636376bc75fde1ec0eb0994acec54b237fd2361bac1ce51c6e375', '[]', '629ab109c613474a2c36a729', true, 18, NULL, NULL, 7);
INSERT INTO public.registry VALUES (true, 'RWRY43CE4YZvGvF1YPoG9e+f5+gfOUstRKldpsHG9Hu6HFhX1UweXnpv', 0, 0, 18);
INSERT INTO public.release_names VALUES ('tools', 'lint', '1.0.0', '1.0.0', 'sha256:052fab1a9675c2f1772f34e17f7cddb7ce9d1fee1d2cbb7bc27811452e404d30');
INSERT INTO public.release_names VALUES ('tools', 'format', '1.0.0', '1.0.0', 'sha256:385051610a239257f0b196da8fec01c642b7003d60a8aecf9bb6ab4ee87b4619');
INSERT INTO public.release_names VALUES ('team', 'notes', '1.0.0', '1.0.0', 'sha256:e7a5a7e7b31103e2c3fa378f77f946040f6d5696f16e2f58d0b2828b6fcb3aa2');
INSERT INTO public.release_names VALUES ('tools', 'lint', '1.0.0+r2', '1.0.0', 'sha256:cc14741a9526fe821d6f28adfc02b8fbc659319f0d0cb84ce3c01e86e2aa5e09');
INSERT INTO public.release_names VALUES ('tools', 'lint', '1.1.0', '1.1.0', 'sha256:7d4d4f9a8848432ea12a03f2bb8257c16af88c51e16a35a8d9b0b3ac9fadac5d');
INSERT INTO public.release_names VALUES ('team', 'notes', '1.1.0', '1.1.0', 'sha256:15f45ef22d0044161541e494eba60f260dca622d58218fb2b81e21af31437379');
INSERT INTO public.release_names VALUES ('tools', 'lint', '1.2.0', '1.2.0', 'sha256:fab06dc2d8c48a6f1b097b6cfeaee1a80fcdf789e29e0592d2f7e3ef7b9aa8f7');
INSERT INTO public.release_names VALUES ('team', 'format', '1.0.0', '1.0.0', 'sha256:385051610a239257f0b196da8fec01c642b7003d60a8aecf9bb6ab4ee87b4619');
INSERT INTO public.release_names VALUES ('tools', 'format', '2.0.0', '2.0.0', 'sha256:0edb02aaaae9e7ecdf12a7b5f8e99b6f53cdc5bb1fc398c1b5f81ab449a24c71');
INSERT INTO public.releases VALUES (9, 1, '1.1.0', '1.1.0', 'sha256:7d4d4f9a8848432ea12a03f2bb8257c16af88c51e16a35a8d9b0b3ac9fadac5d', 'revoked', 1799080972583167, false, 'ab6e91c55c6196f2b3e3bcfc852109762e9d328906d2e46b026860962e5e352d', 315, '\x756e7472757374656420636f6d6d656e743a207369676e61747572652066726f6d20616e204f72726572792072656769737472790a52555353716d4d4d4e52627970726c324377716d6d4b63666a336f5574587a39684a34494961575969733977696f4476594565364f5a4e4258493533716b79562f386e456e54382b43655074794a57524e776d474157543130364869687876394d41513d0a7472757374656420636f6d6d656e743a206f72726572792072656c65617365206d61726b6574706c6163653d746f6f6c7320706c7567696e3d6c696e742076657273696f6e3d312e312e302066696e6765727072696e743d7368613235363a376434643466396138383438343332656131326130336632626238323537633136616638386335316531366133356138643962306233616339666164616335640a5445534738467652587462396d4c71734230684554784b3632713462497669565765454b4d413979517a7038544f32545a6c6a4e424571347235474b54726b427364683863567272374268786a5263755733523343673d3d0a', '{"source":"https://git.example.com/acme/tools.git","commit":"54ad5a577c7bfa0aec247e1a3f69d81ef0c50592","folder":"lint"}', '2027-01-04 16:42:52.583337+00', '{"upstream":"upstream"}', 3, '{hook}', '{kepler}', '{"hooks":[{"event":"Stop","type":"command","command":"${KEPLER_PLUGIN_ROOT}/run.sh","file":"hooks/hooks.json"}],"mcpServers":[],"skills":[],"commands":[],"agents":[],"channels":[],"settings":[],"runners":[],"scripts":[{"path":"run.sh","size":21,"executable":true}],"notRun":[],"dependencies":[],"unreadable":[],"warnings":[],"descriptors":[{"path":".kepler-plugin/plugin.json"}]}', 'live', NULL, NULL, NULL, 1799080972583167, false, 1799080972583167, '{"description":"Says three","category":""}', '{}', '36d59b9b578ba46eb7bb2524a575f62b1f5b6f7663d6ea4780d06c7589fdd5c7', '', '{"${KEPLER_PLUGIN_ROOT}/run.sh"}', '{}', '{Stop}', '{}', '{}');
INSERT INTO public.releases VALUES (4, 3, '1.0.0', '1.0.0', 'sha256:385051610a239257f0b196da8fec01c642b7003d60a8aecf9bb6ab4ee87b4619', 'live', 1799080972320755, false, 'dd2d3aa32b602324b4c8bf3083219d12c35c55d6d7c3ffa66105a4435314d74b', 315, '\x756e7472757374656420636f6d6d656e743a207369676e61747572652066726f6d20616e204f72726572792072656769737472790a525552593433434534595a7647696e7a47755177467a386d33695a765a5450545345595a4d7248317665546957424d706954747547396c6642446a434662797070304c30487454735952302b55482f524d705a51496e69787571396344724e517941453d0a7472757374656420636f6d6d656e743a206f72726572792072656c65617365206d61726b6574706c6163653d746f6f6c7320706c7567696e3d666f726d61742076657273696f6e3d312e302e302066696e6765727072696e743d7368613235363a333835303531363130613233393235376630623139366461386665633031633634326237303033643630613861656366396262366162346565383762343631390a6c493365653550334a334b69565861314d6379717a4234552b544630536d71546f31657a316b69634445337445317a7a50315a7737377651466441476e704177757868542f384b4a3277716f4a6d54442b4d2b5642413d3d0a', '{"source":"https://git.example.com/acme/tools.git","commit":"4ac005f09c6edd8c02184aca129cc48496b62186","folder":"format"}', '2027-01-04 16:42:52.320865+00', '{"upstream":"upstream"}', 3, '{hook}', '{kepler}', '{"hooks":[{"event":"Stop","type":"command","command":"${KEPLER_PLUGIN_ROOT}/run.sh","file":"hooks/hooks.json"}],"mcpServers":[],"skills":[],"commands":[],"agents":[],"channels":[],"settings":[],"runners":[],"scripts":[{"path":"run.sh","size":19,"executable":true}],"notRun":[],"dependencies":[],"unreadable":[],"warnings":[],"descriptors":[{"path":".kepler-plugin/plugin.json"}]}', '', NULL, NULL, NULL, 1799080972320755, false, 1799080972320755, '{"description":"Says one","category":""}', '{}', 'f8e5e288db22a334f6a28da2791dd6ac735f9aa4f39f7620492d5be43b3ede60', '', '{"${KEPLER_PLUGIN_ROOT}/run.sh"}', '{}', '{Stop}', '{}', '{}');
INSERT INTO public.releases VALUES (2, 1, '1.0.0', '1.0.0', 'sha256:052fab1a9675c2f1772f34e17f7cddb7ce9d1fee1d2cbb7bc27811452e404d30', 'live', 1799080972320755, false, 'ca5011e2964b36c77c6e6453aaf6b9c6511f6a490c3852f6b3f10f6e6972e21a', 311, '\x756e7472757374656420636f6d6d656e743a207369676e61747572652066726f6d20616e204f72726572792072656769737472790a525552593433434534595a76476d36367730306f4349776e302f6842624d447854334238527777374c355a467a624a616a494a6237556135513448647053534d5a434c455173352b35586d79424a51657050683163695646334b656d63436b763067343d0a7472757374656420636f6d6d656e743a206f72726572792072656c65617365206d61726b6574706c6163653d746f6f6c7320706c7567696e3d6c696e742076657273696f6e3d312e302e302066696e6765727072696e743d7368613235363a303532666162316139363735633266313737326633346531376637636464623763653964316665653164326362623762633237383131343532653430346433300a54424b32343558504541525433587071704e315670386f353766625775644566434441345878393375444c795246637a566b6e37587451367a56524f6c5045302b4a6e6b7074653979324f6e763778326658387a41673d3d0a', '{"source":"https://git.example.com/acme/tools.git","commit":"4ac005f09c6edd8c02184aca129cc48496b62186","folder":"lint"}', '2027-01-04 16:42:52.320865+00', '{"upstream":"upstream"}', 3, '{hook}', '{kepler}', '{"hooks":[{"event":"Stop","type":"command","command":"${KEPLER_PLUGIN_ROOT}/run.sh","file":"hooks/hooks.json"}],"mcpServers":[],"skills":[],"commands":[],"agents":[],"channels":[],"settings":[],"runners":[],"scripts":[{"path":"run.sh","size":19,"executable":true}],"notRun":[],"dependencies":[],"unreadable":[],"warnings":[],"descriptors":[{"path":".kepler-plugin/plugin.json"}]}', '', NULL, NULL, NULL, 1799080972320755, false, 1799080972320755, '{"description":"Says one","category":""}', '{}', 'f8e5e288db22a334f6a28da2791dd6ac735f9aa4f39f7620492d5be43b3ede60', '', '{"${KEPLER_PLUGIN_ROOT}/run.sh"}', '{}', '{Stop}', '{}', '{}');
INSERT INTO public.releases VALUES (6, 5, '1.0.0', '1.0.0', 'sha256:e7a5a7e7b31103e2c3fa378f77f946040f6d5696f16e2f58d0b2828b6fcb3aa2', 'live', 0, false, '8ff9ed1755d1cb697fed36eeada85adc3aac7582f9d78bbf051615ff98aabbf0', 313, '\x756e7472757374656420636f6d6d656e743a207369676e61747572652066726f6d20616e204f72726572792072656769737472790a525552593433434534595a7647696e6d555957326662684370766a72302f694d686b79536f3657724e52657046382f485a4f697250617336635654427a454a7a7961346c7254647579536b65396c355442463866767862644a514457556c5a385967673d0a7472757374656420636f6d6d656e743a206f72726572792072656c65617365206d61726b6574706c6163653d7465616d20706c7567696e3d6e6f7465732076657273696f6e3d312e302e302066696e6765727072696e743d7368613235363a653761356137653762333131303365326333666133373866373766393436303430663664353639366631366532663538643062323832386236666362336161320a464e5441742f4a505348306a6c39394d73495365436834705548584b6d614b7a382f6177614a6a7964576a373056454a38706e347554626a4b56395a34713131526335795449414a5479427244446e762b6f6f5444773d3d0a', '{"source":"","folder":".","publisher":"admin"}', '2027-01-04 16:42:52.378191+00', '{}', 3, '{hook}', '{kepler}', '{"hooks":[{"event":"Stop","type":"command","command":"${KEPLER_PLUGIN_ROOT}/run.sh","file":"hooks/hooks.json"}],"mcpServers":[],"skills":[],"commands":[],"agents":[],"channels":[],"settings":[],"runners":[],"scripts":[{"path":"run.sh","size":19,"executable":true}],"notRun":[],"dependencies":[],"unreadable":[],"warnings":[],"descriptors":[{"path":".kepler-plugin/plugin.json"}]}', '', NULL, NULL, NULL, 1799080972378130, false, 0, '{"description":"Says one","category":""}', '{}', 'f8e5e288db22a334f6a28da2791dd6ac735f9aa4f39f7620492d5be43b3ede60', '', '{"${KEPLER_PLUGIN_ROOT}/run.sh"}', '{}', '{Stop}', '{}', '{}');
INSERT INTO public.releases VALUES (18, 3, '2.0.0', '2.0.0', 'sha256:0edb02aaaae9e7ecdf12a7b5f8e99b6f53cdc5bb1fc398c1b5f81ab449a24c71', 'held', 1799080972807977, false, 'c8b7e1a99cf00e38a7a85ca6ff8151fd3752a04fe575d7ca6465503f6f465280', 315, '\x756e7472757374656420636f6d6d656e743a207369676e61747572652066726f6d20616e204f72726572792072656769737472790a52555353716d4d4d4e52627970682f463179794c79494e61774c41726a577034413762557a625147417a76342f49507370517731797131324d4b6e736374722f6b7751496458667a2b5456783666534338634a7770755750714453764a5164453267773d0a7472757374656420636f6d6d656e743a206f72726572792072656c65617365206d61726b6574706c6163653d746f6f6c7320706c7567696e3d666f726d61742076657273696f6e3d322e302e302066696e6765727072696e743d7368613235363a306564623032616161616539653765636466313261376235663865393962366635336364633562623166633339386331623566383161623434396132346337310a76786b72796a435672626f51735956327657504f432f734356524e596765313975502f364934444e587a542b4e63517453636132584f567a6f5830456a39746c4646385735432f656e684d3056302b56584d366643773d3d0a', '{"source":"https://git.example.com/acme/tools.git","commit":"6b82ba08e8b6dad38ac3a91e5611ceb4dd177cf3","folder":"format"}', '2027-01-04 16:42:52.808167+00', '{"upstream":"upstream"}', 3, '{hook}', '{kepler}', '{"hooks":[{"event":"Stop","type":"command","command":"${KEPLER_PLUGIN_ROOT}/run.sh","file":"hooks/hooks.json"}],"mcpServers":[],"skills":[],"commands":[],"agents":[],"channels":[],"settings":[],"runners":[],"scripts":[{"path":"run.sh","size":19,"executable":true}],"notRun":[],"dependencies":[],"unreadable":[],"warnings":[],"descriptors":[{"path":".kepler-plugin/plugin.json"}]}', '', '{"reasons":[{"cause":"policy","message":"every release is reviewed"}]}', NULL, NULL, 0, false, 1799080972807977, '{"description":"Says two","category":""}', '{}', '19b3b3318df27e03e9155780c741f25116b2c64981070b3d2d74cf050b27730d', '', '{"${KEPLER_PLUGIN_ROOT}/run.sh"}', '{}', '{Stop}', '{}', '{}');
INSERT INTO public.releases VALUES (7, 1, '1.0.0+r2', '1.0.0', 'sha256:cc14741a9526fe821d6f28adfc02b8fbc659319f0d0cb84ce3c01e86e2aa5e09', 'yanked', 1799080972533875, false, 'd4a633579ab7302d00ba8fa6b296ea4ce7f5a2d38474736a4683f736f22dab75', 312, '\x756e7472757374656420636f6d6d656e743a207369676e61747572652066726f6d20616e204f72726572792072656769737472790a525552593433434534595a76476b6676306f34664639506a6b5052774d784f4e3662714a3365527a506578312f6c53667151744435747136454c72726e695a62506d78763834546e6171464c756446585752453141534e44484f46774a30637a4951303d0a7472757374656420636f6d6d656e743a206f72726572792072656c65617365206d61726b6574706c6163653d746f6f6c7320706c7567696e3d6c696e742076657273696f6e3d312e302e302b72322066696e6765727072696e743d7368613235363a636331343734316139353236666538323164366632386164666330326238666263363539333139663064306362383463653363303165383665326161356530390a797157456a497237446a6a3835556337757a445a337a687345614a6e4f5165426c4f6849713362352b4f72426c36354b344b554a73523463385a5746387a7631414959394c6b6e4e394d6c434136635642694a4d41513d3d0a', '{"source":"https://git.example.com/acme/tools.git","commit":"1daa2a89eb7f155e73c2ac8359ad9ed8ec914a9e","folder":"lint"}', '2027-01-04 16:42:52.53412+00', '{"upstream":"upstream"}', 3, '{hook}', '{kepler}', '{"hooks":[{"event":"Stop","type":"command","command":"${KEPLER_PLUGIN_ROOT}/run.sh","file":"hooks/hooks.json"}],"mcpServers":[],"skills":[],"commands":[],"agents":[],"channels":[],"settings":[],"runners":[],"scripts":[{"path":"run.sh","size":19,"executable":true}],"notRun":[],"dependencies":[],"unreadable":[],"warnings":[],"descriptors":[{"path":".kepler-plugin/plugin.json"}]}', '', NULL, '{"action":"yank","reason":"A test","by":"admin","at":"2027-01-04T16:42:52.697859533Z"}', NULL, 1799080972533875, false, 1799080972533875, '{"description":"Says two","category":""}', '{}', '19b3b3318df27e03e9155780c741f25116b2c64981070b3d2d74cf050b27730d', '', '{"${KEPLER_PLUGIN_ROOT}/run.sh"}', '{}', '{Stop}', '{}', '{}');
INSERT INTO public.releases VALUES (16, 15, '1.0.0', '1.0.0', 'sha256:385051610a239257f0b196da8fec01c642b7003d60a8aecf9bb6ab4ee87b4619', 'live', 1799080972749458, false, 'dd2d3aa32b602324b4c8bf3083219d12c35c55d6d7c3ffa66105a4435314d74b', 315, '\x756e7472757374656420636f6d6d656e743a207369676e61747572652066726f6d20616e204f72726572792072656769737472790a525552593433434534595a7647696e7a47755177467a386d33695a765a5450545345595a4d7248317665546957424d706954747547396c6642446a434662797070304c30487454735952302b55482f524d705a51496e69787571396344724e517941453d0a7472757374656420636f6d6d656e743a206f72726572792072656c65617365206d61726b6574706c6163653d7465616d20706c7567696e3d666f726d61742076657273696f6e3d312e302e302066696e6765727072696e743d7368613235363a333835303531363130613233393235376630623139366461386665633031633634326237303033643630613861656366396262366162346565383762343631390a5a5956596343316c5a6e665750362b6d6b315055437633647a534b4879796f61455a744d4d79464f6b5779664f4e6542756c556559717a773967667155416f39514f5931495a56653953586c524a54706a65534342773d3d0a', '{"source":"https://git.example.com/acme/tools.git","commit":"4ac005f09c6edd8c02184aca129cc48496b62186","folder":"format","pickedFrom":"tools"}', '2027-01-04 16:42:52.320865+00', '{"upstream":"upstream"}', 3, '{hook}', '{kepler}', '{"hooks":[{"event":"Stop","type":"command","command":"${KEPLER_PLUGIN_ROOT}/run.sh","file":"hooks/hooks.json"}],"mcpServers":[],"skills":[],"commands":[],"agents":[],"channels":[],"settings":[],"runners":[],"scripts":[{"path":"run.sh","size":19,"executable":true}],"notRun":[],"dependencies":[],"unreadable":[],"warnings":[],"descriptors":[{"path":".kepler-plugin/plugin.json"}]}', '', NULL, NULL, NULL, 1799080972749458, false, 1799080972749458, '{"description":"Says one","category":""}', '{}', 'f8e5e288db22a334f6a28da2791dd6ac735f9aa4f39f7620492d5be43b3ede60', '', '{"${KEPLER_PLUGIN_ROOT}/run.sh"}', '{}', '{Stop}', '{}', '{}');
INSERT INTO public.releases VALUES (11, 5, '1.1.0', '1.1.0', 'sha256:15f45ef22d0044161541e494eba60f260dca622d58218fb2b81e21af31437379', 'live', 0, false, 'dbb4999acc84504054d6ee4657542398b80d25163a2a7b78de797f4413a86350', 314, '\x756e7472757374656420636f6d6d656e743a207369676e61747572652066726f6d20616e204f72726572792072656769737472790a525552593433434534595a76477649584f37373477307444764d595765344a526b657a4b472f7a5a436e37797952754474316174414d7a715679357949576a714270696f34394e555566767343762b6a646149684d65735450683879314b73372f51413d0a7472757374656420636f6d6d656e743a206f72726572792072656c65617365206d61726b6574706c6163653d7465616d20706c7567696e3d6e6f7465732076657273696f6e3d312e312e302066696e6765727072696e743d7368613235363a313566343565663232643030343431363135343165343934656261363066323630646361363232643538323138666232623831653231616633313433373337390a666749457832316e41354a6d6b4779493646356552722b5562312b675645746c4f624e5471647274544368524a67586f616971532f39706e464a667a3844423366466134384d692f536f68384d654a684c45594141773d3d0a', '{"source":"","folder":".","publisher":"admin"}', '2027-01-04 16:42:52.606709+00', '{}', 3, '{hook}', '{kepler}', '{"hooks":[{"event":"Stop","type":"command","command":"${KEPLER_PLUGIN_ROOT}/run.sh","file":"hooks/hooks.json"}],"mcpServers":[],"skills":[],"commands":[],"agents":[],"channels":[],"settings":[],"runners":[],"scripts":[{"path":"run.sh","size":19,"executable":true}],"notRun":[],"dependencies":[],"unreadable":[],"warnings":[],"descriptors":[{"path":".kepler-plugin/plugin.json"}]}', '', NULL, NULL, NULL, 1799080972606588, false, 0, '{"description":"Says two","category":""}', '{}', '19b3b3318df27e03e9155780c741f25116b2c64981070b3d2d74cf050b27730d', '', '{"${KEPLER_PLUGIN_ROOT}/run.sh"}', '{}', '{Stop}', '{}', '{}');
INSERT INTO public.releases VALUES (13, 1, '1.2.0', '1.2.0', 'sha256:fab06dc2d8c48a6f1b097b6cfeaee1a80fcdf789e29e0592d2f7e3ef7b9aa8f7', 'live', 1799080972652352, false, '4d77f41ad10a4e9f6efdc84c9879e01a89935b5bf8de9c57d8777f507c338d68', 312, '\x756e7472757374656420636f6d6d656e743a207369676e61747572652066726f6d20616e204f72726572792072656769737472790a525552593433434534595a76476841524b374b7045412f6c4d2b706e54694f5978734752313941636a33757a774f487961304d4f78396a673349596c39306b767053574670325951454c6f76766c4e37676a53646b6e576c7075694f4c7571715a41773d0a7472757374656420636f6d6d656e743a206f72726572792072656c65617365206d61726b6574706c6163653d746f6f6c7320706c7567696e3d6c696e742076657273696f6e3d312e322e302066696e6765727072696e743d7368613235363a666162303664633264386334386136663162303937623663666561656531613830666364663738396532396530353932643266376533656637623961613866370a79347433704e55384e2b4a375862624a6377516c352f4c4c2b4d34313749366c59445776366c4950375870675078726d49636d6279482b6468324a657933496e4f3432687a3243776c6c2f714b2f31654f372f5044413d3d0a', '{"source":"https://git.example.com/acme/tools.git","commit":"31483dd7b805e70119910c77a3a68fbd2ae8ed90","folder":"lint"}', '2027-01-04 16:42:52.652548+00', '{"upstream":"upstream"}', 3, '{hook}', '{kepler}', '{"hooks":[{"event":"Stop","type":"command","command":"${KEPLER_PLUGIN_ROOT}/run.sh","file":"hooks/hooks.json"}],"mcpServers":[],"skills":[],"commands":[],"agents":[],"channels":[],"settings":[],"runners":[],"scripts":[{"path":"run.sh","size":20,"executable":true}],"notRun":[],"dependencies":[],"unreadable":[],"warnings":[],"descriptors":[{"path":".kepler-plugin/plugin.json"}]}', '', NULL, NULL, NULL, 1799080972652352, false, 1799080972652352, '{"description":"Says four","category":""}', '{}', '3a2be05487a5b30994b0217af0530e755f34973fd3c2a164c3bf41d4d8b26ed5', '', '{"${KEPLER_PLUGIN_ROOT}/run.sh"}', '{}', '{Stop}', '{}', '{}');
INSERT INTO public.revision_entries VALUES (1, 1799080972320755, 1, 2, '{"description":"Says one","category":""}', NULL);
INSERT INTO public.revision_entries VALUES (1, 1799080972320755, 3, 4, '{"description":"Says one","category":""}', NULL);
INSERT INTO public.revision_entries VALUES (2, 1799080972378130, 5, 6, '{"description":"Says one","category":""}', NULL);
INSERT INTO public.revision_entries VALUES (1, 1799080972533875, 1, 7, '{"description":"Says two","category":""}', NULL);
INSERT INTO public.revision_entries VALUES (1, 1799080972583167, 1, 9, '{"description":"Says three","category":""}', NULL);
INSERT INTO public.revision_entries VALUES (2, 1799080972606588, 5, 11, '{"description":"Says two","category":""}', NULL);
INSERT INTO public.revision_entries VALUES (1, 1799080972652352, 1, 13, '{"description":"Says four","category":""}', NULL);
INSERT INTO public.revision_entries VALUES (2, 1799080972749458, 15, 16, '{"description":"Says one","category":""}', NULL);
INSERT INTO public.revisions VALUES (1, 1799080972320755, '{"file":".kepler-plugin/marketplace.json","name":"upstream","owner":{"name":"Platform team"}}');
INSERT INTO public.revisions VALUES (2, 1799080972357694, '{"owner":{"name":""}}');
INSERT INTO public.revisions VALUES (2, 1799080972378130, '{"owner":{"name":""}}');
INSERT INTO public.revisions VALUES (1, 1799080972533875, '{"file":".kepler-plugin/marketplace.json","name":"upstream","owner":{"name":"Platform team"}}');
INSERT INTO public.revisions VALUES (1, 1799080972583167, '{"file":".kepler-plugin/marketplace.json","name":"upstream","owner":{"name":"Platform team"}}');
INSERT INTO public.revisions VALUES (2, 1799080972606588, '{"owner":{"name":""}}');
INSERT INTO public.revisions VALUES (1, 1799080972652352, '{"file":".kepler-plugin/marketplace.json","name":"upstream","owner":{"name":"Platform team"}}');
INSERT INTO public.revisions VALUES (1, 1799080972735174, '{"file":".kepler-plugin/marketplace.json","name":"upstream","owner":{"name":"Platform team"}}');
INSERT INTO public.revisions VALUES (2, 1799080972749458, '{"owner":{"name":""}}');
INSERT INTO public.revocations VALUES ('tools', 'sha256:7d4d4f9a8848432ea12a03f2bb8257c16af88c51e16a35a8d9b0b3ac9fadac5d', 'tools', 'lint', '1.1.0', true, false, 1799080972735174, '{"action":"revoke","reason":"A test","by":"admin","at":"2027-01-04T16:42:52.735474166Z"}', '36d59b9b578ba46eb7bb2524a575f62b1f5b6f7663d6ea4780d06c7589fdd5c7', 'https://git.example.com/acme/tools.git lint', '{lint}');
INSERT INTO public.river_job VALUES (1, 'completed', 1, 1, '2027-01-04 16:42:52.297939+00', '2027-01-04 16:42:52.292813+00', '2027-01-04 16:42:52.345731+00', '2027-01-04 16:42:52.292813+00', 1, '{"marketplace": 1}', '{vm_2027_01_04T16_42_52_090225}', NULL, 'sync', '{}', 'default', '{}', NULL, NULL);
INSERT INTO public.river_job VALUES (2, 'completed', 1, 1, '2027-01-04 16:42:52.518487+00', '2027-01-04 16:42:52.51623+00', '2027-01-04 16:42:52.5432+00', '2027-01-04 16:42:52.51623+00', 1, '{"marketplace": 1}', '{vm_2027_01_04T16_42_52_090225}', NULL, 'sync', '{}', 'default', '{}', NULL, NULL);
INSERT INTO public.river_job VALUES (3, 'completed', 1, 1, '2027-01-04 16:42:52.565356+00', '2027-01-04 16:42:52.563951+00', '2027-01-04 16:42:52.593681+00', '2027-01-04 16:42:52.563951+00', 1, '{"marketplace": 1}', '{vm_2027_01_04T16_42_52_090225}', NULL, 'sync', '{}', 'default', '{}', NULL, NULL);
INSERT INTO public.river_job VALUES (4, 'completed', 1, 1, '2027-01-04 16:42:52.636403+00', '2027-01-04 16:42:52.634831+00', '2027-01-04 16:42:52.659936+00', '2027-01-04 16:42:52.634831+00', 1, '{"marketplace": 1}', '{vm_2027_01_04T16_42_52_090225}', NULL, 'sync', '{}', 'default', '{}', NULL, NULL);
INSERT INTO public.river_job VALUES (5, 'completed', 1, 1, '2027-01-04 16:42:52.793166+00', '2027-01-04 16:42:52.791266+00', '2027-01-04 16:42:52.82242+00', '2027-01-04 16:42:52.791266+00', 1, '{"marketplace": 1}', '{vm_2027_01_04T16_42_52_090225}', NULL, 'sync', '{}', 'default', '{}', NULL, NULL);
INSERT INTO public.river_leader VALUES ('2027-01-04 16:42:52.106468+00', '2027-01-04 16:43:07.106468+00', 'vm_2027_01_04T16_42_52_090225', 'default');
INSERT INTO public.river_migration VALUES ('main', 1, '2027-01-04 16:42:51.895906+00');
INSERT INTO public.river_migration VALUES ('main', 2, '2027-01-04 16:42:51.900395+00');
INSERT INTO public.river_migration VALUES ('main', 3, '2027-01-04 16:42:51.910858+00');
INSERT INTO public.river_migration VALUES ('main', 4, '2027-01-04 16:42:51.911961+00');
INSERT INTO public.river_migration VALUES ('main', 5, '2027-01-04 16:42:51.915515+00');
INSERT INTO public.river_migration VALUES ('main', 6, '2027-01-04 16:42:51.925046+00');
INSERT INTO public.river_migration VALUES ('main', 7, '2027-01-04 16:42:51.963383+00');
INSERT INTO public.river_migration VALUES ('main', 8, '2027-01-04 16:42:52.079338+00');
INSERT INTO public.river_queue VALUES ('notices', '2027-01-04 16:42:52.102206+00', '{}', NULL, '2027-01-04 16:42:52.102206+00');
INSERT INTO public.river_queue VALUES ('default', '2027-01-04 16:42:52.104562+00', '{}', NULL, '2027-01-04 16:42:52.104562+00');
INSERT INTO public.schema_migrations VALUES (6, false);
INSERT INTO public.syncs OVERRIDING SYSTEM VALUE VALUES (1, 1, 'tools', NULL, 'succeeded', 1, 1, '{"phase": "waiting"}', '{"commit":"4ac005f09c6edd8c02184aca129cc48496b62186","plugins":2,"newReleases":2,"held":0,"unlisted":0,"problems":[],"bytesFetched":1884,"milliseconds":30}', '""', '2027-01-04 16:42:52.333128+00');
INSERT INTO public.syncs OVERRIDING SYSTEM VALUE VALUES (2, 1, 'tools', NULL, 'succeeded', 1, 1, '{"phase": "waiting"}', '{"commit":"1daa2a89eb7f155e73c2ac8359ad9ed8ec914a9e","plugins":2,"newReleases":1,"held":0,"unlisted":0,"problems":[],"bytesFetched":1400,"milliseconds":17}', '""', '2027-01-04 16:42:52.538274+00');
INSERT INTO public.syncs OVERRIDING SYSTEM VALUE VALUES (3, 1, 'tools', NULL, 'succeeded', 1, 1, '{"phase": "waiting"}', '{"commit":"54ad5a577c7bfa0aec247e1a3f69d81ef0c50592","plugins":2,"newReleases":1,"held":0,"unlisted":0,"problems":[],"bytesFetched":1491,"milliseconds":19}', '""', '2027-01-04 16:42:52.586818+00');
INSERT INTO public.syncs OVERRIDING SYSTEM VALUE VALUES (4, 1, 'tools', NULL, 'succeeded', 1, 1, '{"phase": "waiting"}', '{"commit":"31483dd7b805e70119910c77a3a68fbd2ae8ed90","plugins":2,"newReleases":1,"held":0,"unlisted":0,"problems":[],"bytesFetched":1540,"milliseconds":17}', '""', '2027-01-04 16:42:52.655687+00');
INSERT INTO public.syncs OVERRIDING SYSTEM VALUE VALUES (5, 1, 'tools', NULL, 'succeeded', 1, 1, '{"phase": "waiting"}', '{"commit":"6b82ba08e8b6dad38ac3a91e5611ceb4dd177cf3","plugins":2,"newReleases":1,"held":1,"unlisted":0,"problems":[],"bytesFetched":1619,"milliseconds":16}', '""', '2027-01-04 16:42:52.811109+00');
INSERT INTO public.tarball_chunks VALUES (1, 'ca5011e2964b36c77c6e6453aaf6b9c6511f6a490c3852f6b3f10f6e6972e21a', 0, '\x1f8b08000000000000ffec955d6b833014867bdd5f919dedb2d3e337785fc658594bbb5d95529c0dd35513313a28e27f1fb10345d8c5982d0ef25c780eaf9010c273a21d6996d0fc3e4bcaf798e9e7a27d08ce26838188e8da765311b15fd190bd879665da862b7bc3361d6b42b0b3c6c5284511e413fcf35ebd43757f8d990a589052f00924312b6046e093e622e64c4686861acaec404598c759f19d6f8293209c51a8a7ed4a8aff48c4f951e8cd7760eb7fe1bf6df5fc372dcf55fe5fc7ffe6eec127156c0a9e814fb66db6ada03865cd7808799a06ec00b3b6f509dc554ff3d562bedeaf16af0f8fcffbf572f952eb79c9341141bdab77b51a11a31e11e7abea041740fae039ce8ffea3d9f71f2dcf51fe5fc3ffdb1bfd2d66ba88a6348cb87cd495af63f655a1502886e26b0060d8388a00100000');
INSERT INTO public.tarball_chunks VALUES (1, 'dd2d3aa32b602324b4c8bf3083219d12c35c55d6d7c3ffa66105a4435314d74b', 0, '\x1f8b08000000000000ffec955d6b83301486bdeeafc8ce76d9e9f1ab82f7658c95b5b4db5529c5d96cbad644121d14f1bf0fed40117631668b853c171e790309213ce7e87b9a1ea8b84f0ff947cc8c53d13f25675a6f20224e1ca7ae88d8ad68a2a5a187b66d39e6a4ca4dc7725d8d606b8fb391cb2c101afefbaccea5da4b43a6001624147c02ef5c24410663025f54c898b32a3475d4b1ca765486224eb39f7c151c25e18c42396af6525c1f11e77b69d4df9eadff83ff8eddf1dfb2bd89f2ff32fed76f0f3e296095f1147cb26eb27501d931addb43c89324603b1837bf3e81bbe269ba984d97dbc5ecf5e1f179bb9ccf5f4a43e44c9711949b7253aa0631e806717aaa5670062a1f3cd7fdd57fb4bafea3eda9f97f91f97f7b63bcc5cc90d1888611af46baf275c8be2a140a455f7c0f004500f7f600100000');
INSERT INTO public.tarball_chunks VALUES (2, '8ff9ed1755d1cb697fed36eeada85adc3aac7582f9d78bbf051615ff98aabbf0', 0, '\x1f8b08000000000000ffec95416b833014c73df753646f3b76fad4a8e0bd8cb1b296763b95529c0dd3b526627450c4ef3eb40345d861cc1607f91df2c23f9010c2ef453fb0f4c8b2fbf458bcc7dc3817fd430aae0d0622a24b695311b15fd14453430f6ddba2a65be726b51caa11ecec71310a990799867f3eab77a9eed29829810709039f001739933025f0c932190b5e67a68e3ad6d99ec9308bd3fc3b5f0727490467504ddaad14ff90488883349a7160eb7fe13fb57bfe5bb6e72affafe37ff3f6e09312d6b948c1279b36db94909fd2a63d84224902be87693bf509dc954fb3e57cb6da2de7af0f8fcfbbd562f1521959c1751941b5adb695ea10a3ee10e7a7ea0417a0f6c1739c1ffd47abef3fda9ea3fcbf86ffb737c65bcc0d194d581889fa4f57be8ed9578542a1188aaf010062ee71f400100000');
INSERT INTO public.tarball_chunks VALUES (1, 'd4a633579ab7302d00ba8fa6b296ea4ce7f5a2d38474736a4683f736f22dab75', 0, '\x1f8b08000000000000ffec954d6b834010863de7576ca73da63a7e83f7504a431392f61442b046aa8dee8aab2d41fcef654d41117a2835c1c03e076778855d96e599550f619684f97d9694ef31d54e45fde08c2a838188e858565311b15f5117bd8ba66958ba237add326c5321d859e36c94bcf07305ffbd57ef50dd5f63a602eaa72178049298163025f019e63c665444ba8a2a8a6c1ff2208fb3e2275ffb474e8a2f06f5a45d49728d448c1db8d67c07b6fe0ffe5b66cf7fc3741de9ff65fc6fee1e3c52c1ba60197864d3669b0a8a63d68c8780a5a94ff7306d5b8fc05df5345bce67abdd72fefaf0f8bc5b2d162fb5969754e511d4db7a5bcb1131ea1171baaa4e7006840fae6dffea3f1a7dffd1746de9ff25fcbfbdd1de62aaf168120611138fbaf475ccbe4a2412c9507c0f0098eb56a700100000');
INSERT INTO public.tarball_chunks VALUES (1, 'ab6e91c55c6196f2b3e3bcfc852109762e9d328906d2e46b026860962e5e352d', 0, '\x1f8b08000000000000ffec955d6b83301486bdeeafc8ce76d9e9f11bbc2f63acaca5ddae4a29ce86e9aa89181d14f1bf0f75a008bb18b3c5419e8b9cf0061242784ed4134d639adda771f11e31ad2dea87e04c190d4444c7b29a8a88c38a3a1a0aba689a86a53b75ae5b866d2b047b7b5c8c42e47ea6e09fcf1a5caabf34654a607e42c12310472c8739814f9a8988b33ad2555dc53a3b521164519a7fe75bff2c481e66944235ebf692fc3f42ce4f426bc691adff85ff9639f0df305d47fa7f1dff9bb7078f94b0cd790a1ed975d9ae84fc9c36ed21e049e2b323ccbba947e0ae7c5aac978bcd61bd7c7d787c3e6c56ab974acb0aa68a10aa7db5af6483987483689faa175c80da07d7b67ff41f0d7be03f9aae2bfdbf86ffb737da5bc43411ce6810f2f65397c64ed9588944221987af01001567663200100000');
INSERT INTO public.tarball_chunks VALUES (2, 'dbb4999acc84504054d6ee4657542398b80d25163a2a7b78de797f4413a86350', 0, '\x1f8b08000000000000ffec955d6b83301486bdeeafc8ce76d9e9f1ab82f7658c95b5b4db5529c5d9305d6b22266e14f1bf0fed40117631668b853c1739e10d2484f09ce87b9a1e68769f1ef2f79819a7a27f08ceb4de40449c384e5d11b15bd14453430f6ddb72cc49959b8ee53a1ac1d61e67231732c834fcf7599d4bb597864c012c4828f804189754c098c027cd44cc599599baa96395eda808b338953ff92a380a22bf3894a3662bc5151271be17463df66cfd1ffc77ec8eff96ed4d94ff97f1bf7e7bf049012bc953f0c9bac9d605c8635ab787902749c076306ea63e81bbe269ba984d97dbc5ecf5e1f179bb9ccf5f4a23cb992e222837e5a6541d62d01de2f454ade00c543e78aefbabff6875fd47db7395ff97f0fff6c6788b9921a2110d235efde9cad721fbaa5028147df13d00de973f9a00100000');
INSERT INTO public.tarball_chunks VALUES (1, '4d77f41ad10a4e9f6efdc84c9879e01a89935b5bf8de9c57d8777f507c338d68', 0, '\x1f8b08000000000000ffec95416b833014c73df753646f3b76fad4a8e0bd8cb1b296763b95529c75d35513313a28e2771fda8122ec30668b85fc0e79e11f4808e1f7a21e82340eb2fb342e3e22a69d8afa293853060311d1a6b4a988d8afa8a3aea083a66950ddae739d1a16550876f6381b85c8bd4cc17f9fd5bb547769cc94c0bc240097401cb11ca604be824c449cd591ae1a2ad6d93e107e16a5f94fbef68e82bcf322836ad26e25b94242ce0f426bc681adff83ffd4ecf96f988e2dfdbf8cffcddb834b4a58e73c05976cda6c53427e4c9bf6e0f324f1d81ea6edd42570573ecd96f3d96ab79cbf3e3c3eef568bc54ba56505534508d5b6da56b2438cba439c9eaa139c81da07c7b27ef51f0ddaf31fa5ff17f2fff6467b8b9826c249e087bcf9d4a5b063165622914806e27b009485c54300100000');
INSERT INTO public.tarball_chunks VALUES (2, 'dd2d3aa32b602324b4c8bf3083219d12c35c55d6d7c3ffa66105a4435314d74b', 0, '\x1f8b08000000000000ffec955d6b83301486bdeeafc8ce76d9e9f1ab82f7658c95b5b4db5529c5d96cbad644121d14f1bf0fed40117631668b853c171e790309213ce7e87b9a1ea8b84f0ff947cc8c53d13f25675a6f20224e1ca7ae88d8ad68a2a5a187b66d39e6a4ca4dc7725d8d606b8fb391cb2c101afefbaccea5da4b43a6001624147c02ef5c24410663025f54c898b32a3475d4b1ca765486224eb39f7c151c25e18c42396af6525c1f11e77b69d4df9eadff83ff8eddf1dfb2bd89f2ff32fed76f0f3e296095f1147cb26eb27501d931addb43c89324603b1837bf3e81bbe269ba984d97dbc5ecf5e1f179bb9ccf5f4a43e44c9711949b7253aa0631e806717aaa5670062a1f3cd7fdd57fb4bafea3eda9f97f91f97f7b63bcc5cc90d1888611af46baf275c8be2a140a455f7c0f004500f7f600100000');
INSERT INTO public.tarball_chunks VALUES (1, 'c8b7e1a99cf00e38a7a85ca6ff8151fd3752a04fe575d7ca6465503f6f465280', 0, '\x1f8b08000000000000ffec955d6b83301486bdeeafc8ce76d9e9a99fe07d1963652ded76554a71d64dd79a4812378af8df8776a008bb18b3c5419e0b8fbc8184109e73f47d941d227e9b1df2b7841aa7a2bf0b46b5de4044746dbbae88d8ad384153430f2dcbb4276e954f6cd3713482ad3dce462e64c035fcf3599d4bb597864c01344823f009bc329e0612c6043e222e1246abd0d451c72adb4522e44926bff3557014447e322847cd5e8aff47ccd85e18f5b767eb7fe1bf6d75fc372dcf55fe5fc6fffaedc12705ac24cbc027eb265b17208f59dd1e4296a601ddc1b8f9f509dc140fd3c56cbadc2e66cf77f78fdbe57cfe541a3ca7ba88a1dc949b523588413788d353b5823350f9e039ce8ffea3d9f51f2d4fcdff8bccffeb2be325a18688475118b36aa42b5f87ecab42a150f4c5d7007054a6fe00100000');
INSERT INTO public.tokens OVERRIDING SYSTEM VALUE VALUES (1, 'admin', '\x9788139733cbd1bd578a24014295964a39e89255d74b7cf840230c72406effe3', 'token', 1, NULL, NULL, true, 'admin', NULL, '2027-01-04 16:42:52.086717+00', '2027-01-04 16:42:52.287866+00', NULL, NULL, NULL);
INSERT INTO public.tokens OVERRIDING SYSTEM VALUE VALUES (2, 'reader', '\xbb09505641be4a11c751787ec27b65dd1147c628f67227416f1c896a47aab071', 'token', 2, NULL, NULL, false, 'reader', '{1,2}', '2027-01-04 16:42:52.903305+00', NULL, '2027-04-04 16:42:52.903305+00', NULL, '2027-04-04 16:42:52.903305+00');
INSERT INTO public.tokens OVERRIDING SYSTEM VALUE VALUES (3, 'publisher', '\x1c0981d07637aff7a3e35da18973a020960e531ecd7b94bb432f5a95198f8895', 'token', 3, NULL, NULL, false, 'publisher', '{1,2}', '2027-01-04 16:42:52.934798+00', NULL, '2027-04-04 16:42:52.934798+00', NULL, '2027-04-04 16:42:52.934798+00');
INSERT INTO public.words VALUES ('format', 1, 1);
INSERT INTO public.words VALUES ('one', 1, 1);
INSERT INTO public.words VALUES ('two', 2, 1);
INSERT INTO public.words VALUES ('notes', 2, 1);
INSERT INTO public.words VALUES ('four', 1, 1);
INSERT INTO public.words VALUES ('lint', 1, 1);
INSERT INTO public.words VALUES ('says', 1, 2);
INSERT INTO public.words VALUES ('format', 2, 1);
INSERT INTO public.words VALUES ('one', 2, 1);
INSERT INTO public.words VALUES ('says', 2, 2);
SELECT pg_catalog.setval('public.accounts_id_seq', 3, true);
SELECT pg_catalog.setval('public.audit_id_seq', 23, true);
SELECT pg_catalog.setval('public.ids', 20, true);
SELECT pg_catalog.setval('public.marketplaces_id_seq', 2, true);
SELECT pg_catalog.setval('public.publishers_id_seq', 1, false);
SELECT pg_catalog.setval('public.receivers_id_seq', 1, false);
SELECT pg_catalog.setval('public.river_job_id_seq', 5, true);
SELECT pg_catalog.setval('public.river_notification_id_seq', 1, false);
SELECT pg_catalog.setval('public.syncs_id_seq', 5, true);
SELECT pg_catalog.setval('public.tokens_id_seq', 3, true);
ALTER TABLE ONLY public.accounts
    ADD CONSTRAINT accounts_name_key UNIQUE (name);
ALTER TABLE ONLY public.accounts
    ADD CONSTRAINT accounts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.accounts
    ADD CONSTRAINT accounts_subject_key UNIQUE (subject);
ALTER TABLE ONLY public.audit
    ADD CONSTRAINT audit_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.challenges
    ADD CONSTRAINT challenges_code_key UNIQUE (code);
ALTER TABLE ONLY public.challenges
    ADD CONSTRAINT challenges_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY public.cuts
    ADD CONSTRAINT cuts_pkey PRIMARY KEY (marketplace_id, plugin_id);
ALTER TABLE ONLY public.downloads
    ADD CONSTRAINT downloads_pkey PRIMARY KEY (plugin_id, day, release_id);
ALTER TABLE ONLY public.fetchers
    ADD CONSTRAINT fetchers_pkey PRIMARY KEY (plugin_id, release_id, account);
ALTER TABLE ONLY public.marketplaces
    ADD CONSTRAINT marketplaces_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.members
    ADD CONSTRAINT members_pkey PRIMARY KEY (who, marketplace_id);
ALTER TABLE ONLY public.mirror_tags
    ADD CONSTRAINT mirror_tags_pkey PRIMARY KEY (marketplace_id, key);
ALTER TABLE ONLY public.mirrors
    ADD CONSTRAINT mirrors_pkey PRIMARY KEY (marketplace_id);
ALTER TABLE ONLY public.owners
    ADD CONSTRAINT owners_pkey PRIMARY KEY (plugin_id, who);
ALTER TABLE ONLY public.picks
    ADD CONSTRAINT picks_pkey PRIMARY KEY (marketplace_id, plugin, source);
ALTER TABLE ONLY public.plugin_words
    ADD CONSTRAINT plugin_words_pkey PRIMARY KEY (plugin_id);
ALTER TABLE ONLY public.plugins
    ADD CONSTRAINT plugins_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.publishers
    ADD CONSTRAINT publishers_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.receivers
    ADD CONSTRAINT receivers_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.registry
    ADD CONSTRAINT registry_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY public.release_names
    ADD CONSTRAINT release_names_pkey PRIMARY KEY (marketplace, plugin, version);
ALTER TABLE ONLY public.releases
    ADD CONSTRAINT releases_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.releases
    ADD CONSTRAINT releases_plugin_id_version_key UNIQUE (plugin_id, version);
ALTER TABLE ONLY public.revision_entries
    ADD CONSTRAINT revision_entries_pkey PRIMARY KEY (marketplace_id, plugin_id, revision);
ALTER TABLE ONLY public.revisions
    ADD CONSTRAINT revisions_pkey PRIMARY KEY (marketplace_id, revision);
ALTER TABLE ONLY public.revocations
    ADD CONSTRAINT revocations_pkey PRIMARY KEY (marketplace, fingerprint, origin);
ALTER TABLE ONLY public.river_job
    ADD CONSTRAINT river_job_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.river_leader
    ADD CONSTRAINT river_leader_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.river_migration
    ADD CONSTRAINT river_migration_pkey1 PRIMARY KEY (line, version);
ALTER TABLE ONLY public.river_notification
    ADD CONSTRAINT river_notification_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.river_queue
    ADD CONSTRAINT river_queue_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.schema_migrations
    ADD CONSTRAINT schema_migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.syncs
    ADD CONSTRAINT syncs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.tarball_chunks
    ADD CONSTRAINT tarball_chunks_pkey PRIMARY KEY (marketplace_id, sha256, "position");
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_hash_key UNIQUE (hash);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.used_identities
    ADD CONSTRAINT used_identities_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.words
    ADD CONSTRAINT words_pkey PRIMARY KEY (marketplace_id, word);
CREATE INDEX audit_marketplace ON public.audit USING btree (lower(marketplace), id);
CREATE INDEX downloads_day ON public.downloads USING btree (day);
CREATE UNIQUE INDEX marketplaces_name ON public.marketplaces USING btree (lower(name));
CREATE INDEX picks_source ON public.picks USING btree (source, plugin);
CREATE INDEX plugins_changed ON public.plugins USING btree (marketplace_id, changed) INCLUDE (listed);
CREATE INDEX plugins_due ON public.plugins USING btree (due_at) WHERE (due_at IS NOT NULL);
CREATE UNIQUE INDEX plugins_name ON public.plugins USING btree (marketplace_id, lower(name));
CREATE INDEX releases_fingerprint ON public.releases USING hash (fingerprint);
CREATE INDEX releases_held ON public.releases USING btree (plugin_id) WHERE (hold IS NOT NULL);
CREATE INDEX releases_reader_version ON public.releases USING btree (reader_version);
CREATE INDEX river_job_args_index ON public.river_job USING gin (args);
CREATE INDEX river_job_kind ON public.river_job USING btree (kind);
CREATE INDEX river_job_metadata_index ON public.river_job USING gin (metadata);
CREATE INDEX river_job_prioritized_fetching_index ON public.river_job USING btree (state, queue, priority, scheduled_at, id);
CREATE INDEX river_job_state_and_finalized_at_index ON public.river_job USING btree (state, finalized_at) WHERE (finalized_at IS NOT NULL);
CREATE UNIQUE INDEX river_job_unique_idx ON public.river_job USING btree (unique_key) WHERE ((unique_key IS NOT NULL) AND (unique_states IS NOT NULL) AND public.river_job_state_in_bitmask(unique_states, state));
CREATE INDEX river_notification_created_at_idx ON public.river_notification USING btree (created_at);
CREATE INDEX river_notification_topic_id_idx ON public.river_notification USING btree (topic, id);
CREATE UNIQUE INDEX syncs_one_queued ON public.syncs USING btree (marketplace_id) WHERE ((state = 'queued'::text) AND (proposal IS NULL));
CREATE INDEX syncs_unfinished ON public.syncs USING btree (marketplace_id) WHERE (state = ANY (ARRAY['queued'::text, 'running'::text]));
CREATE UNIQUE INDEX tokens_name ON public.tokens USING btree (lower(name));
CREATE INDEX words_trigrams ON public.words USING gin (word public.gin_trgm_ops);
CREATE TRIGGER append_only BEFORE DELETE OR UPDATE OR TRUNCATE ON public.audit FOR EACH STATEMENT EXECUTE FUNCTION public.refuse_change();
CREATE TRIGGER stamp BEFORE INSERT OR UPDATE ON public.plugins FOR EACH ROW EXECUTE FUNCTION public.stamp_plugin();
CREATE TRIGGER stamp AFTER INSERT OR DELETE ON public.releases FOR EACH ROW EXECUTE FUNCTION public.stamp_plugin_of_release();
CREATE TRIGGER stamp_update AFTER UPDATE ON public.releases FOR EACH ROW WHEN ((old.signature = new.signature)) EXECUTE FUNCTION public.stamp_plugin_of_release();
ALTER TABLE ONLY public.challenges
    ADD CONSTRAINT challenges_account_id_fkey FOREIGN KEY (account_id) REFERENCES public.accounts(id);
ALTER TABLE ONLY public.cuts
    ADD CONSTRAINT cuts_marketplace_id_fkey FOREIGN KEY (marketplace_id) REFERENCES public.marketplaces(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.members
    ADD CONSTRAINT members_marketplace_id_fkey FOREIGN KEY (marketplace_id) REFERENCES public.marketplaces(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.mirror_tags
    ADD CONSTRAINT mirror_tags_marketplace_id_fkey FOREIGN KEY (marketplace_id) REFERENCES public.marketplaces(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.mirrors
    ADD CONSTRAINT mirrors_marketplace_id_fkey FOREIGN KEY (marketplace_id) REFERENCES public.marketplaces(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.owners
    ADD CONSTRAINT owners_plugin_id_fkey FOREIGN KEY (plugin_id) REFERENCES public.plugins(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.picks
    ADD CONSTRAINT picks_marketplace_id_fkey FOREIGN KEY (marketplace_id) REFERENCES public.marketplaces(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.plugin_words
    ADD CONSTRAINT plugin_words_plugin_id_fkey FOREIGN KEY (plugin_id) REFERENCES public.plugins(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.plugins
    ADD CONSTRAINT plugins_marketplace_id_fkey FOREIGN KEY (marketplace_id) REFERENCES public.marketplaces(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.publishers
    ADD CONSTRAINT publishers_marketplace_id_fkey FOREIGN KEY (marketplace_id) REFERENCES public.marketplaces(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.receivers
    ADD CONSTRAINT receivers_marketplace_id_fkey FOREIGN KEY (marketplace_id) REFERENCES public.marketplaces(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.releases
    ADD CONSTRAINT releases_plugin_id_fkey FOREIGN KEY (plugin_id) REFERENCES public.plugins(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.revision_entries
    ADD CONSTRAINT revision_entries_marketplace_id_fkey FOREIGN KEY (marketplace_id) REFERENCES public.marketplaces(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.revisions
    ADD CONSTRAINT revisions_marketplace_id_fkey FOREIGN KEY (marketplace_id) REFERENCES public.marketplaces(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.tarball_chunks
    ADD CONSTRAINT tarball_chunks_marketplace_id_fkey FOREIGN KEY (marketplace_id) REFERENCES public.marketplaces(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_account_id_fkey FOREIGN KEY (account_id) REFERENCES public.accounts(id);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_publisher_id_fkey FOREIGN KEY (publisher_id) REFERENCES public.publishers(id) ON DELETE CASCADE;
