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
    signed_in_at timestamp with time zone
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
CREATE TABLE public.plugins (
    id bigint NOT NULL,
    marketplace_id bigint NOT NULL,
    name text NOT NULL,
    listed boolean NOT NULL,
    latest_id bigint NOT NULL,
    listing json NOT NULL,
    input_key text NOT NULL,
    notes json NOT NULL,
    words_key text NOT NULL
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
CREATE TABLE public.registry (
    only_row boolean DEFAULT true NOT NULL,
    public_key text NOT NULL,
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
    card json NOT NULL
);
CREATE TABLE public.revision_entries (
    marketplace_id bigint NOT NULL,
    revision bigint NOT NULL,
    plugin_id bigint NOT NULL,
    release_id bigint,
    listing json
);
CREATE TABLE public.revisions (
    marketplace_id bigint NOT NULL,
    revision bigint NOT NULL,
    about json NOT NULL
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
    stem text NOT NULL COLLATE pg_catalog."C",
    matches bigint[] NOT NULL
)
WITH (fillfactor='80');
ALTER TABLE ONLY public.words ALTER COLUMN matches SET STORAGE EXTERNAL;
ALTER TABLE ONLY public.river_job ALTER COLUMN id SET DEFAULT nextval('public.river_job_id_seq'::regclass);
ALTER TABLE ONLY public.river_notification ALTER COLUMN id SET DEFAULT nextval('public.river_notification_id_seq'::regclass);
INSERT INTO public.accounts OVERRIDING SYSTEM VALUE VALUES (1, 'admin', true, true, false, NULL, '{}', NULL);
INSERT INTO public.accounts OVERRIDING SYSTEM VALUE VALUES (2, 'reader', true, false, false, NULL, '{}', NULL);
INSERT INTO public.accounts OVERRIDING SYSTEM VALUE VALUES (3, 'publisher', true, false, false, NULL, '{}', NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (1, '2027-01-04 13:52:10.950306+00', 'the operator', '', '', 'token.create', 0, '', 'admin', 'the server''s own admin token');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (2, '2027-01-04 13:52:11.088874+00', 'admin', 'admin', '127.0.0.1', 'marketplace.mirror', 1, 'tools', '', 'source=https://git.example.com/acme/tools.git ref= credential=true audience=members');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (3, '2027-01-04 13:52:11.13808+00', 'the mirror', '', '', 'marketplace.sync', 1, 'tools', '29785894eb058b626e707c2a103ad3b00cc065a5', '2 new releases, 2 changes to the listing; format 1.0.0; lint 1.0.0');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (4, '2027-01-04 13:52:11.170017+00', 'admin', 'admin', '127.0.0.1', 'webhook.set', 1, 'tools', '', '');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (5, '2027-01-04 13:52:11.187198+00', 'admin', 'admin', '127.0.0.1', 'marketplace.host', 2, 'team', '', 'audience=members');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (6, '2027-01-04 13:52:11.216781+00', 'admin', 'admin', '127.0.0.1', 'release.publish', 2, 'team', 'notes 1.0.0', 'sha256:e7a5a7e7b31103e2c3fa378f77f946040f6d5696f16e2f58d0b2828b6fcb3aa2');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (7, '2027-01-04 13:52:11.430089+00', 'the mirror', '', '', 'marketplace.sync', 1, 'tools', '010facbb90e631eba68fa840a744bdac4fddf713', '1 new releases, 1 changes to the listing; lint 1.0.0+r2');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (8, '2027-01-04 13:52:11.502339+00', 'the mirror', '', '', 'marketplace.sync', 1, 'tools', 'fa499cafb68f199107892447475af442b3707602', '1 new releases, 1 changes to the listing; lint 1.1.0');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (9, '2027-01-04 13:52:11.552508+00', 'admin', 'admin', '127.0.0.1', 'release.publish', 2, 'team', 'notes 1.1.0', 'sha256:15f45ef22d0044161541e494eba60f260dca622d58218fb2b81e21af31437379');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (10, '2027-01-04 13:52:11.589894+00', 'admin', 'admin', '127.0.0.1', 'member.set', 1, 'tools', 'reader', 'reader');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (11, '2027-01-04 13:52:11.589894+00', 'admin', 'admin', '127.0.0.1', 'member.set', 2, 'team', 'reader', 'reader');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (12, '2027-01-04 13:52:11.589894+00', 'admin', 'admin', '127.0.0.1', 'token.create', 0, '', 'reader', 'account=reader admin=false role=reader marketplaces=[tools team] days=90');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (13, '2027-01-04 13:52:11.610067+00', 'admin', 'admin', '127.0.0.1', 'member.set', 1, 'tools', 'publisher', 'publisher');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (14, '2027-01-04 13:52:11.610067+00', 'admin', 'admin', '127.0.0.1', 'member.set', 2, 'team', 'publisher', 'publisher');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (15, '2027-01-04 13:52:11.610067+00', 'admin', 'admin', '127.0.0.1', 'token.create', 0, '', 'publisher', 'account=publisher admin=false role=publisher marketplaces=[tools team] days=90');
INSERT INTO public.marketplaces OVERRIDING SYSTEM VALUE VALUES (1, 'tools', 'members', '{"file":".kepler-plugin/marketplace.json","name":"upstream","owner":{"name":"Platform team"}}', 1799070731502967, 3);
INSERT INTO public.marketplaces OVERRIDING SYSTEM VALUE VALUES (2, 'team', 'members', '{"owner":{"name":""}}', 1799070731553097, 2);
INSERT INTO public.members VALUES (1, 'reader', 'reader');
INSERT INTO public.members VALUES (2, 'reader', 'reader');
INSERT INTO public.members VALUES (1, 'publisher', 'publisher');
INSERT INTO public.members VALUES (2, 'publisher', 'publisher');
INSERT INTO public.mirrors VALUES (1, 'https://git.example.com/acme/tools.git', '', '\xec71eace1bee604f8bc2114a9656f02590b63855601e020ba744a955015affb1520de879bcc8a3e4cc4e648b224bb5e75f8fdf1938e6a441c12e66da24d0783c3944b79cf761206bfe3ffe111a0a6adeda913340525feee3dccb86599e51dd5fa3e13ff86ac722e22a45c9c822c652878851d5e4b605', '\x8b9325ac52bdc6af8f7c7b438610ad51987da2cc13e26df8a53329c2b66f9b09881e92121c4c309c1a53c535c6e0e38cd7344356f9eebcba4d05a6919086b5bf8d43840ba46624b3eeca0d9002393914085f1f2bdf62e12ee8d8029b8fcefa45f28bc9b811498866c6', 300, 50, false, '2027-01-04 13:56:59.057054+00', 0, '""', '2027-01-04 13:52:11.514089+00', 'fa499cafb68f199107892447475af442b3707602', '53b914bf76ceb3422051f7ce0c41e90e', '[]');
INSERT INTO public.owners VALUES (5, 'admin');
INSERT INTO public.plugins VALUES (1, 1, 'format', true, 2, '{"description":"Says one","category":""}', 'f4e957f4985a9d5e5e3d3afa270acdc79d037b3d220c6a5b641b12343df47218', '[]', '629ab109c613474a2c36a729');
INSERT INTO public.plugins VALUES (3, 1, 'lint', true, 9, '{"description":"Says three","category":""}', '5af73c02fa1825feb10423895b399b364f2de03f750b75cc96482e1eaaf2e7d8', '[]', '89b06c356455d12fa176386a');
INSERT INTO public.plugins VALUES (5, 2, 'notes', true, 11, '{"description":"Says two","category":""}', '', '[]', '061d6fde639646a8626d91db');
INSERT INTO public.registry VALUES (true, 'RWQjXwx2Db9H9wbo6mUE48dPrf1Ah/uhgCT/xeUxBIa/DgfMPG4dwPEF');
INSERT INTO public.release_names VALUES ('tools', 'format', '1.0.0', '1.0.0', 'sha256:385051610a239257f0b196da8fec01c642b7003d60a8aecf9bb6ab4ee87b4619');
INSERT INTO public.release_names VALUES ('tools', 'lint', '1.0.0', '1.0.0', 'sha256:052fab1a9675c2f1772f34e17f7cddb7ce9d1fee1d2cbb7bc27811452e404d30');
INSERT INTO public.release_names VALUES ('team', 'notes', '1.0.0', '1.0.0', 'sha256:e7a5a7e7b31103e2c3fa378f77f946040f6d5696f16e2f58d0b2828b6fcb3aa2');
INSERT INTO public.release_names VALUES ('tools', 'lint', '1.0.0+r2', '1.0.0', 'sha256:cc14741a9526fe821d6f28adfc02b8fbc659319f0d0cb84ce3c01e86e2aa5e09');
INSERT INTO public.release_names VALUES ('tools', 'lint', '1.1.0', '1.1.0', 'sha256:7d4d4f9a8848432ea12a03f2bb8257c16af88c51e16a35a8d9b0b3ac9fadac5d');
INSERT INTO public.release_names VALUES ('team', 'notes', '1.1.0', '1.1.0', 'sha256:15f45ef22d0044161541e494eba60f260dca622d58218fb2b81e21af31437379');
INSERT INTO public.releases VALUES (2, 1, '1.0.0', '1.0.0', 'sha256:385051610a239257f0b196da8fec01c642b7003d60a8aecf9bb6ab4ee87b4619', 'live', 1799070731139492, false, 'dd2d3aa32b602324b4c8bf3083219d12c35c55d6d7c3ffa66105a4435314d74b', 315, '\x756e7472757374656420636f6d6d656e743a207369676e61747572652066726f6d20616e204f72726572792072656769737472790a5255516a587778324462394839375357713068347a6f6a77716a627434395837615537556f706d766a4e514c446d4577635a5658636c3847736d6b6834494e534a313132346b6f4c4f4a4170646a6b33732b6f7471574771563368434a5a686246676f3d0a7472757374656420636f6d6d656e743a206f72726572792072656c65617365206d61726b6574706c6163653d746f6f6c7320706c7567696e3d666f726d61742076657273696f6e3d312e302e302066696e6765727072696e743d7368613235363a333835303531363130613233393235376630623139366461386665633031633634326237303033643630613861656366396262366162346565383762343631390a6d70496444377779766e62793737513067447653634f424379505a4a6766556f2f4b35675a674a6e3064547261386f4e38336c6e656856445959424b35336663392b41765a6c5438795264554a7270672b75504241413d3d0a', '{"source":"https://git.example.com/acme/tools.git","commit":"29785894eb058b626e707c2a103ad3b00cc065a5","folder":"format"}', '2027-01-04 13:52:11.139573+00', '{"upstream":"upstream"}', 2, '{hook}', '{kepler}', '{"hooks":[{"event":"Stop","type":"command","command":"${KEPLER_PLUGIN_ROOT}/run.sh","file":"hooks/hooks.json"}],"mcpServers":[],"skills":[],"commands":[],"agents":[],"channels":[],"settings":[],"runners":[],"scripts":[{"path":"run.sh","size":19,"executable":true}],"notRun":[],"dependencies":[],"unreadable":[],"warnings":[]}');
INSERT INTO public.releases VALUES (4, 3, '1.0.0', '1.0.0', 'sha256:052fab1a9675c2f1772f34e17f7cddb7ce9d1fee1d2cbb7bc27811452e404d30', 'live', 1799070731139492, false, 'ca5011e2964b36c77c6e6453aaf6b9c6511f6a490c3852f6b3f10f6e6972e21a', 311, '\x756e7472757374656420636f6d6d656e743a207369676e61747572652066726f6d20616e204f72726572792072656769737472790a5255516a587778324462394839324a324d785075674a675757396c35566635413664617750713049797843684e784333726e663537776d63455746334f4d6252416c504d7a625967496241763544746e486234522f6f386e39597530367552424c77673d0a7472757374656420636f6d6d656e743a206f72726572792072656c65617365206d61726b6574706c6163653d746f6f6c7320706c7567696e3d6c696e742076657273696f6e3d312e302e302066696e6765727072696e743d7368613235363a303532666162316139363735633266313737326633346531376637636464623763653964316665653164326362623762633237383131343532653430346433300a464b4433454d3349436f3550756a54715654564b38553456564c304b64484176734650675a2f78525341584a2f5250714137584b323539695535756b367444786945544a4932734b6463346e4f7a64543537564542413d3d0a', '{"source":"https://git.example.com/acme/tools.git","commit":"29785894eb058b626e707c2a103ad3b00cc065a5","folder":"lint"}', '2027-01-04 13:52:11.139652+00', '{"upstream":"upstream"}', 2, '{hook}', '{kepler}', '{"hooks":[{"event":"Stop","type":"command","command":"${KEPLER_PLUGIN_ROOT}/run.sh","file":"hooks/hooks.json"}],"mcpServers":[],"skills":[],"commands":[],"agents":[],"channels":[],"settings":[],"runners":[],"scripts":[{"path":"run.sh","size":19,"executable":true}],"notRun":[],"dependencies":[],"unreadable":[],"warnings":[]}');
INSERT INTO public.releases VALUES (6, 5, '1.0.0', '1.0.0', 'sha256:e7a5a7e7b31103e2c3fa378f77f946040f6d5696f16e2f58d0b2828b6fcb3aa2', 'live', 0, false, '8ff9ed1755d1cb697fed36eeada85adc3aac7582f9d78bbf051615ff98aabbf0', 313, '\x756e7472757374656420636f6d6d656e743a207369676e61747572652066726f6d20616e204f72726572792072656769737472790a5255516a58777832446239483930755651716a4c774231526971612f6b432f30487973736e656957714a6758397242505375753556704b733836313377587961632f766f747977522f4d354156517062475a4832747763476b5679376e3257694e674d3d0a7472757374656420636f6d6d656e743a206f72726572792072656c65617365206d61726b6574706c6163653d7465616d20706c7567696e3d6e6f7465732076657273696f6e3d312e302e302066696e6765727072696e743d7368613235363a653761356137653762333131303365326333666133373866373766393436303430663664353639366631366532663538643062323832386236666362336161320a73424d5438576f557670776a344d2f776b7432677a36526f7a6146484b61334870745a7661754673635249373947366e417a5a62705255373349426d7833714c6d6b2b33533947507663367a5747764a7a77326641773d3d0a', '{"source":"","folder":".","publisher":"admin"}', '2027-01-04 13:52:11.217438+00', '{}', 2, '{hook}', '{kepler}', '{"hooks":[{"event":"Stop","type":"command","command":"${KEPLER_PLUGIN_ROOT}/run.sh","file":"hooks/hooks.json"}],"mcpServers":[],"skills":[],"commands":[],"agents":[],"channels":[],"settings":[],"runners":[],"scripts":[{"path":"run.sh","size":19,"executable":true}],"notRun":[],"dependencies":[],"unreadable":[],"warnings":[]}');
INSERT INTO public.releases VALUES (7, 3, '1.0.0+r2', '1.0.0', 'sha256:cc14741a9526fe821d6f28adfc02b8fbc659319f0d0cb84ce3c01e86e2aa5e09', 'live', 1799070731430753, false, 'd4a633579ab7302d00ba8fa6b296ea4ce7f5a2d38474736a4683f736f22dab75', 312, '\x756e7472757374656420636f6d6d656e743a207369676e61747572652066726f6d20616e204f72726572792072656769737472790a5255516a587778324462394839326c6b774734306357657341495632725473636e4b6f48676f706437754337566570496176385967446d374759417a507851396d4c54512b485531385a5471387a7a524d50645863486f34474e3464547775623577513d0a7472757374656420636f6d6d656e743a206f72726572792072656c65617365206d61726b6574706c6163653d746f6f6c7320706c7567696e3d6c696e742076657273696f6e3d312e302e302b72322066696e6765727072696e743d7368613235363a636331343734316139353236666538323164366632386164666330326238666263363539333139663064306362383463653363303165383665326161356530390a4641654a6e736a4d3941684b5837752f31656d4a3479792b653344514c374744366178524549344136616c66785556764d4551774d753435485879504e7674733576797267756c61775176565441654e6542714c42513d3d0a', '{"source":"https://git.example.com/acme/tools.git","commit":"010facbb90e631eba68fa840a744bdac4fddf713","folder":"lint"}', '2027-01-04 13:52:11.430862+00', '{"upstream":"upstream"}', 2, '{hook}', '{kepler}', '{"hooks":[{"event":"Stop","type":"command","command":"${KEPLER_PLUGIN_ROOT}/run.sh","file":"hooks/hooks.json"}],"mcpServers":[],"skills":[],"commands":[],"agents":[],"channels":[],"settings":[],"runners":[],"scripts":[{"path":"run.sh","size":19,"executable":true}],"notRun":[],"dependencies":[],"unreadable":[],"warnings":[]}');
INSERT INTO public.releases VALUES (9, 3, '1.1.0', '1.1.0', 'sha256:7d4d4f9a8848432ea12a03f2bb8257c16af88c51e16a35a8d9b0b3ac9fadac5d', 'live', 1799070731502967, false, 'ab6e91c55c6196f2b3e3bcfc852109762e9d328906d2e46b026860962e5e352d', 315, '\x756e7472757374656420636f6d6d656e743a207369676e61747572652066726f6d20616e204f72726572792072656769737472790a5255516a587778324462394839772f32346b4b6c427a745448714b676a593057456b564f64657459594c6c6f2b3572476d4235562f63556b4178506974344a775871612b744a47756f7851576d594276714b324e2b44697578724b6d2f38594f3151593d0a7472757374656420636f6d6d656e743a206f72726572792072656c65617365206d61726b6574706c6163653d746f6f6c7320706c7567696e3d6c696e742076657273696f6e3d312e312e302066696e6765727072696e743d7368613235363a376434643466396138383438343332656131326130336632626238323537633136616638386335316531366133356138643962306233616339666164616335640a613474556a30427736327237484f70595752334f675a544d6a7676737161314e446d56436f594e6e457a574f54697951737663507346635a6d316d74474d5a4e68344c70442b6138486c3054446369375868656243413d3d0a', '{"source":"https://git.example.com/acme/tools.git","commit":"fa499cafb68f199107892447475af442b3707602","folder":"lint"}', '2027-01-04 13:52:11.503064+00', '{"upstream":"upstream"}', 2, '{hook}', '{kepler}', '{"hooks":[{"event":"Stop","type":"command","command":"${KEPLER_PLUGIN_ROOT}/run.sh","file":"hooks/hooks.json"}],"mcpServers":[],"skills":[],"commands":[],"agents":[],"channels":[],"settings":[],"runners":[],"scripts":[{"path":"run.sh","size":21,"executable":true}],"notRun":[],"dependencies":[],"unreadable":[],"warnings":[]}');
INSERT INTO public.releases VALUES (11, 5, '1.1.0', '1.1.0', 'sha256:15f45ef22d0044161541e494eba60f260dca622d58218fb2b81e21af31437379', 'live', 0, false, 'dbb4999acc84504054d6ee4657542398b80d25163a2a7b78de797f4413a86350', 314, '\x756e7472757374656420636f6d6d656e743a207369676e61747572652066726f6d20616e204f72726572792072656769737472790a5255516a5877783244623948397938324763697567305139765751666d43694f694a50325a3958587a50655844536d4d44685048754d31355a33576945335974793339423766576e49456d36784144325a5030674d496a6e6e3267646371546252776b3d0a7472757374656420636f6d6d656e743a206f72726572792072656c65617365206d61726b6574706c6163653d7465616d20706c7567696e3d6e6f7465732076657273696f6e3d312e312e302066696e6765727072696e743d7368613235363a313566343565663232643030343431363135343165343934656261363066323630646361363232643538323138666232623831653231616633313433373337390a4932544472734179316962454e77433649695a5a48316573614e5246474a764d684c4e61355342394639616563324250764f7378664a4a3243474f56744e4f47744337742f2f794f7850726552307471324b376242773d3d0a', '{"source":"","folder":".","publisher":"admin"}', '2027-01-04 13:52:11.553205+00', '{}', 2, '{hook}', '{kepler}', '{"hooks":[{"event":"Stop","type":"command","command":"${KEPLER_PLUGIN_ROOT}/run.sh","file":"hooks/hooks.json"}],"mcpServers":[],"skills":[],"commands":[],"agents":[],"channels":[],"settings":[],"runners":[],"scripts":[{"path":"run.sh","size":19,"executable":true}],"notRun":[],"dependencies":[],"unreadable":[],"warnings":[]}');
INSERT INTO public.revision_entries VALUES (1, 1799070731139492, 1, 2, '{"description":"Says one","category":""}');
INSERT INTO public.revision_entries VALUES (1, 1799070731139492, 3, 4, '{"description":"Says one","category":""}');
INSERT INTO public.revision_entries VALUES (2, 1799070731217364, 5, 6, '{"description":"Says one","category":""}');
INSERT INTO public.revision_entries VALUES (1, 1799070731430753, 3, 7, '{"description":"Says two","category":""}');
INSERT INTO public.revision_entries VALUES (1, 1799070731502967, 3, 9, '{"description":"Says three","category":""}');
INSERT INTO public.revision_entries VALUES (2, 1799070731553097, 5, 11, '{"description":"Says two","category":""}');
INSERT INTO public.revisions VALUES (1, 1799070731139492, '{"file":".kepler-plugin/marketplace.json","name":"upstream","owner":{"name":"Platform team"}}');
INSERT INTO public.revisions VALUES (2, 1799070731187477, '{"owner":{"name":""}}');
INSERT INTO public.revisions VALUES (2, 1799070731217364, '{"owner":{"name":""}}');
INSERT INTO public.revisions VALUES (1, 1799070731430753, '{"file":".kepler-plugin/marketplace.json","name":"upstream","owner":{"name":"Platform team"}}');
INSERT INTO public.revisions VALUES (1, 1799070731502967, '{"file":".kepler-plugin/marketplace.json","name":"upstream","owner":{"name":"Platform team"}}');
INSERT INTO public.revisions VALUES (2, 1799070731553097, '{"owner":{"name":""}}');
INSERT INTO public.river_job VALUES (1, 'completed', 1, 1, '2027-01-04 13:52:11.098878+00', '2027-01-04 13:52:11.090611+00', '2027-01-04 13:52:11.160455+00', '2027-01-04 13:52:11.090611+00', 1, '{"marketplace": 1}', '{vm_2027_01_04T13_52_10_953056}', NULL, 'sync', '{}', 'default', '{}', NULL, NULL);
INSERT INTO public.river_job VALUES (2, 'completed', 1, 1, '2027-01-04 13:52:11.404804+00', '2027-01-04 13:52:11.399202+00', '2027-01-04 13:52:11.445692+00', '2027-01-04 13:52:11.399202+00', 1, '{"marketplace": 1}', '{vm_2027_01_04T13_52_10_953056}', NULL, 'sync', '{}', 'default', '{}', NULL, NULL);
INSERT INTO public.river_job VALUES (3, 'completed', 1, 1, '2027-01-04 13:52:11.480032+00', '2027-01-04 13:52:11.478647+00', '2027-01-04 13:52:11.526389+00', '2027-01-04 13:52:11.478647+00', 1, '{"marketplace": 1}', '{vm_2027_01_04T13_52_10_953056}', NULL, 'sync', '{}', 'default', '{}', NULL, NULL);
INSERT INTO public.river_leader VALUES ('2027-01-04 13:52:10.959797+00', '2027-01-04 13:52:25.959797+00', 'vm_2027_01_04T13_52_10_953056', 'default');
INSERT INTO public.river_migration VALUES ('main', 1, '2027-01-04 13:52:10.824418+00');
INSERT INTO public.river_migration VALUES ('main', 2, '2027-01-04 13:52:10.838187+00');
INSERT INTO public.river_migration VALUES ('main', 3, '2027-01-04 13:52:10.875064+00');
INSERT INTO public.river_migration VALUES ('main', 4, '2027-01-04 13:52:10.88614+00');
INSERT INTO public.river_migration VALUES ('main', 5, '2027-01-04 13:52:10.893194+00');
INSERT INTO public.river_migration VALUES ('main', 6, '2027-01-04 13:52:10.911944+00');
INSERT INTO public.river_migration VALUES ('main', 7, '2027-01-04 13:52:10.918169+00');
INSERT INTO public.river_migration VALUES ('main', 8, '2027-01-04 13:52:10.941254+00');
INSERT INTO public.river_queue VALUES ('default', '2027-01-04 13:52:10.96234+00', '{}', NULL, '2027-01-04 13:52:10.96234+00');
INSERT INTO public.schema_migrations VALUES (1, false);
INSERT INTO public.syncs OVERRIDING SYSTEM VALUE VALUES (1, 1, 'tools', NULL, 'succeeded', 1, 1, '{"phase": "waiting"}', '{"commit":"29785894eb058b626e707c2a103ad3b00cc065a5","plugins":2,"newReleases":2,"unlisted":0,"problems":[],"bytesFetched":1883,"milliseconds":41}', '""', '2027-01-04 13:52:11.146704+00');
INSERT INTO public.syncs OVERRIDING SYSTEM VALUE VALUES (2, 1, 'tools', NULL, 'succeeded', 1, 1, '{"phase": "waiting"}', '{"commit":"010facbb90e631eba68fa840a744bdac4fddf713","plugins":2,"newReleases":1,"unlisted":0,"problems":[],"bytesFetched":1400,"milliseconds":30}', '""', '2027-01-04 13:52:11.437923+00');
INSERT INTO public.syncs OVERRIDING SYSTEM VALUE VALUES (3, 1, 'tools', NULL, 'succeeded', 1, 1, '{"phase": "waiting"}', '{"commit":"fa499cafb68f199107892447475af442b3707602","plugins":2,"newReleases":1,"unlisted":0,"problems":[],"bytesFetched":1493,"milliseconds":26}', '""', '2027-01-04 13:52:11.514089+00');
INSERT INTO public.tarball_chunks VALUES (1, 'dd2d3aa32b602324b4c8bf3083219d12c35c55d6d7c3ffa66105a4435314d74b', 0, '\x1f8b08000000000000ffec955d6b83301486bdeeafc8ce76d9e9f1ab82f7658c95b5b4db5529c5d96cbad644121d14f1bf0fed40117631668b853c171e790309213ce7e87b9a1ea8b84f0ff947cc8c53d13f25675a6f20224e1ca7ae88d8ad68a2a5a187b66d39e6a4ca4dc7725d8d606b8fb391cb2c101afefbaccea5da4b43a6001624147c02ef5c24410663025f54c898b32a3475d4b1ca765486224eb39f7c151c25e18c42396af6525c1f11e77b69d4df9eadff83ff8eddf1dfb2bd89f2ff32fed76f0f3e296095f1147cb26eb27501d931addb43c89324603b1837bf3e81bbe269ba984d97dbc5ecf5e1f179bb9ccf5f4a43e44c9711949b7253aa0631e806717aaa5670062a1f3cd7fdd57fb4bafea3eda9f97f91f97f7b63bcc5cc90d1888611af46baf275c8be2a140a455f7c0f004500f7f600100000');
INSERT INTO public.tarball_chunks VALUES (1, 'ca5011e2964b36c77c6e6453aaf6b9c6511f6a490c3852f6b3f10f6e6972e21a', 0, '\x1f8b08000000000000ffec955d6b833014867bdd5f919dedb2d3e337785fc658594bbb5d95529c0dd35513313a28e27f1fb10345d8c5982d0ef25c780eaf9010c273a21d6996d0fc3e4bcaf798e9e7a27d08ce26838188e8da765311b15fd190bd879665da862b7bc3361d6b42b0b3c6c5284511e413fcf35ebd43757f8d990a589052f00924312b6046e093e622e64c4686861acaec404598c759f19d6f8293209c51a8a7ed4a8aff48c4f951e8cd7760eb7fe1bf6df5fc372dcf55fe5fc7ffe6eec127156c0a9e814fb66db6ada03865cd7808799a06ec00b3b6f509dc554ff3d562bedeaf16af0f8fcffbf572f952eb79c9341141bdab77b51a11a31e11e7abea041740fae039ce8ffea3d9f71f2dcf51fe5fc3ffdb1bfd2d66ba88a6348cb87cd495af63f655a1502886e26b0060d8388a00100000');
INSERT INTO public.tarball_chunks VALUES (2, '8ff9ed1755d1cb697fed36eeada85adc3aac7582f9d78bbf051615ff98aabbf0', 0, '\x1f8b08000000000000ffec95416b833014c73df753646f3b76fad4a8e0bd8cb1b296763b95529c0dd3b526627450c4ef3eb40345d861cc1607f91df2c23f9010c2ef453fb0f4c8b2fbf458bcc7dc3817fd430aae0d0622a24b695311b15fd14453430f6ddba2a65be726b51caa11ecec71310a990799867f3eab77a9eed29829810709039f001739933025f0c932190b5e67a68e3ad6d99ec9308bd3fc3b5f0727490467504ddaad14ff90488883349a7160eb7fe13fb57bfe5bb6e72affafe37ff3f6e09312d6b948c1279b36db94909fd2a63d84224902be87693bf509dc954fb3e57cb6da2de7af0f8fcfbbd562f1521959c1751941b5adb695ea10a3ee10e7a7ea0417a0f6c1739c1ffd47abef3fda9ea3fcbf86ffb737c65bcc0d194d581889fa4f57be8ed9578542a1188aaf010062ee71f400100000');
INSERT INTO public.tarball_chunks VALUES (1, 'd4a633579ab7302d00ba8fa6b296ea4ce7f5a2d38474736a4683f736f22dab75', 0, '\x1f8b08000000000000ffec954d6b834010863de7576ca73da63a7e83f7504a431392f61442b046aa8dee8aab2d41fcef654d41117a2835c1c03e076778855d96e599550f619684f97d9694ef31d54e45fde08c2a838188e858565311b15f5117bd8ba66958ba237add326c5321d859e36c94bcf07305ffbd57ef50dd5f63a602eaa72178049298163025f019e63c665444ba8a2a8a6c1ff2208fb3e2275ffb474e8a2f06f5a45d49728d448c1db8d67c07b6fe0ffe5b66cf7fc3741de9ff65fc6fee1e3c52c1ba60197864d3669b0a8a63d68c8780a5a94ff7306d5b8fc05df5345bce67abdd72fefaf0f8bc5b2d162fb5969754e511d4db7a5bcb1131ea1171baaa4e7006840fae6dffea3f1a7dffd1746de9ff25fcbfbdd1de62aaf168120611138fbaf475ccbe4a2412c9507c0f0098eb56a700100000');
INSERT INTO public.tarball_chunks VALUES (1, 'ab6e91c55c6196f2b3e3bcfc852109762e9d328906d2e46b026860962e5e352d', 0, '\x1f8b08000000000000ffec955d6b83301486bdeeafc8ce76d9e9f11bbc2f63acaca5ddae4a29ce86e9aa89181d14f1bf0f75a008bb18b3c5419e8b9cf0061242784ed4134d639adda771f11e31ad2dea87e04c190d4444c7b29a8a88c38a3a1a0aba689a86a53b75ae5b866d2b047b7b5c8c42e47ea6e09fcf1a5caabf34654a607e42c12310472c8739814f9a8988b33ad2555dc53a3b521164519a7fe75bff2c481e66944235ebf692fc3f42ce4f426bc691adff85ff9639f0df305d47fa7f1dff9bb7078f94b0cd790a1ed975d9ae84fc9c36ed21e049e2b323ccbba947e0ae7c5aac978bcd61bd7c7d787c3e6c56ab974acb0aa68a10aa7db5af6483987483689faa175c80da07d7b67ff41f0d7be03f9aae2bfdbf86ffb737da5bc43411ce6810f2f65397c64ed9588944221987af01001567663200100000');
INSERT INTO public.tarball_chunks VALUES (2, 'dbb4999acc84504054d6ee4657542398b80d25163a2a7b78de797f4413a86350', 0, '\x1f8b08000000000000ffec955d6b83301486bdeeafc8ce76d9e9f1ab82f7658c95b5b4db5529c5d9305d6b22266e14f1bf0fed40117631668b853c1739e10d2484f09ce87b9a1e68769f1ef2f79819a7a27f08ceb4de40449c384e5d11b15bd14453430f6ddb72cc49959b8ee53a1ac1d61e67231732c834fcf7599d4bb597864c012c4828f804189754c098c027cd44cc599599baa96395eda808b338953ff92a380a22bf3894a3662bc5151271be17463df66cfd1ffc77ec8eff96ed4d94ff97f1bf7e7bf049012bc953f0c9bac9d605c8635ab787902749c076306ea63e81bbe269ba984d97dbc5ecf5e1f179bb9ccf5f4a23cb992e222837e5a6541d62d01de2f454ade00c543e78aefbabff6875fd47db7395ff97f0fff6c6788b9921a2110d235efde9cad721fbaa5028147df13d00de973f9a00100000');
INSERT INTO public.tokens OVERRIDING SYSTEM VALUE VALUES (1, 'admin', '\x9788139733cbd1bd578a24014295964a39e89255d74b7cf840230c72406effe3', 'token', 1, NULL, NULL, true, 'admin', NULL, '2027-01-04 13:52:10.950306+00', '2027-01-04 13:52:11.084762+00', NULL, NULL, NULL);
INSERT INTO public.tokens OVERRIDING SYSTEM VALUE VALUES (2, 'reader', '\x6a1479137e077ebf17b9b46897f6be1d28517789d425958b1b26dc1f7abdce94', 'token', 2, NULL, NULL, false, 'reader', '{1,2}', '2027-01-04 13:52:11.589894+00', NULL, '2027-04-04 13:52:11.589894+00', NULL, '2027-04-04 13:52:11.589894+00');
INSERT INTO public.tokens OVERRIDING SYSTEM VALUE VALUES (3, 'publisher', '\x8b6566fd73c120662cabc380f29baa11cb7063971883efec2cd45e15fcd44580', 'token', 3, NULL, NULL, false, 'publisher', '{1,2}', '2027-01-04 13:52:11.610067+00', NULL, '2027-04-04 13:52:11.610067+00', NULL, '2027-04-04 13:52:11.610067+00');
INSERT INTO public.words VALUES ('format', 1, 'format', '{12}');
INSERT INTO public.words VALUES ('one', 1, 'one', '{10}');
INSERT INTO public.words VALUES ('lint', 1, 'lint', '{28}');
INSERT INTO public.words VALUES ('says', 1, 'say', '{10,26}');
INSERT INTO public.words VALUES ('three', 1, 'three', '{26}');
INSERT INTO public.words VALUES ('notes', 2, 'note', '{44}');
INSERT INTO public.words VALUES ('says', 2, 'say', '{42}');
INSERT INTO public.words VALUES ('two', 2, 'two', '{42}');
SELECT pg_catalog.setval('public.accounts_id_seq', 3, true);
SELECT pg_catalog.setval('public.audit_id_seq', 15, true);
SELECT pg_catalog.setval('public.ids', 12, true);
SELECT pg_catalog.setval('public.marketplaces_id_seq', 2, true);
SELECT pg_catalog.setval('public.publishers_id_seq', 1, false);
SELECT pg_catalog.setval('public.river_job_id_seq', 3, true);
SELECT pg_catalog.setval('public.river_notification_id_seq', 1, false);
SELECT pg_catalog.setval('public.syncs_id_seq', 3, true);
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
ALTER TABLE ONLY public.plugins
    ADD CONSTRAINT plugins_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.publishers
    ADD CONSTRAINT publishers_pkey PRIMARY KEY (id);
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
    ADD CONSTRAINT words_pkey PRIMARY KEY (word, marketplace_id);
CREATE INDEX audit_marketplace ON public.audit USING btree (lower(marketplace), id);
CREATE UNIQUE INDEX marketplaces_name ON public.marketplaces USING btree (lower(name));
CREATE UNIQUE INDEX plugins_name ON public.plugins USING btree (marketplace_id, lower(name));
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
CREATE INDEX words_stem ON public.words USING btree (stem);
CREATE INDEX words_trigrams ON public.words USING gin (word public.gin_trgm_ops);
CREATE TRIGGER append_only BEFORE DELETE OR UPDATE OR TRUNCATE ON public.audit FOR EACH STATEMENT EXECUTE FUNCTION public.refuse_change();
ALTER TABLE ONLY public.challenges
    ADD CONSTRAINT challenges_account_id_fkey FOREIGN KEY (account_id) REFERENCES public.accounts(id);
ALTER TABLE ONLY public.members
    ADD CONSTRAINT members_marketplace_id_fkey FOREIGN KEY (marketplace_id) REFERENCES public.marketplaces(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.mirror_tags
    ADD CONSTRAINT mirror_tags_marketplace_id_fkey FOREIGN KEY (marketplace_id) REFERENCES public.marketplaces(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.mirrors
    ADD CONSTRAINT mirrors_marketplace_id_fkey FOREIGN KEY (marketplace_id) REFERENCES public.marketplaces(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.owners
    ADD CONSTRAINT owners_plugin_id_fkey FOREIGN KEY (plugin_id) REFERENCES public.plugins(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.plugins
    ADD CONSTRAINT plugins_marketplace_id_fkey FOREIGN KEY (marketplace_id) REFERENCES public.marketplaces(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.publishers
    ADD CONSTRAINT publishers_marketplace_id_fkey FOREIGN KEY (marketplace_id) REFERENCES public.marketplaces(id) ON DELETE CASCADE;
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
