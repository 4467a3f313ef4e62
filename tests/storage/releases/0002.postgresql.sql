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
CREATE FUNCTION public.ask_for_recount() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
BEGIN
    IF TG_OP = 'TRUNCATE' THEN
        EXECUTE 'INSERT INTO recounts SELECT DISTINCT camera_id FROM ' || quote_ident(TG_TABLE_NAME);
    ELSE
        INSERT INTO recounts SELECT id FROM cameras WHERE id IN (OLD.camera_id, NEW.camera_id);
    END IF;
    RETURN NULL;
END $$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.alembic_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.analyses (
    capture_id bigint NOT NULL,
    model_id integer NOT NULL,
    width integer NOT NULL,
    height integer NOT NULL,
    region text
);
CREATE TABLE public.backlog (
    capture_id bigint NOT NULL,
    model_id integer NOT NULL,
    priority smallint NOT NULL,
    tries smallint DEFAULT '0'::smallint NOT NULL,
    leased_until timestamp with time zone,
    worker text
);
CREATE TABLE public.calibrations (
    model_id integer NOT NULL,
    made_at timestamp with time zone NOT NULL,
    source text NOT NULL,
    measures json NOT NULL
);
CREATE TABLE public.camera_states (
    camera_id integer NOT NULL,
    settings text NOT NULL,
    problem text,
    host text,
    timezone text,
    wanted_timezone text,
    next_due_at timestamp with time zone,
    memory json,
    last_attempt_at timestamp with time zone,
    last_outcome text,
    last_detail text,
    last_frame_at timestamp with time zone,
    last_frame_bytes integer,
    failing_since timestamp with time zone,
    failures integer DEFAULT 0 NOT NULL,
    stored_frames bigint DEFAULT '0'::bigint NOT NULL,
    stored_bytes bigint DEFAULT '0'::bigint NOT NULL
);
CREATE TABLE public.cameras (
    id integer NOT NULL,
    name text NOT NULL,
    url text,
    timezone text,
    region text,
    enabled boolean DEFAULT true NOT NULL,
    min_interval integer DEFAULT 400 NOT NULL,
    max_interval integer DEFAULT 500 NOT NULL,
    headers text,
    removed_at timestamp with time zone,
    CONSTRAINT a_removed_camera_cannot_be_enabled CHECK (((removed_at IS NULL) OR (NOT enabled))),
    CONSTRAINT enabled_must_be_true_or_false CHECK ((enabled = ANY (ARRAY[true, false]))),
    CONSTRAINT intervals_must_be_1_to_86400_seconds CHECK (((min_interval >= 1) AND (max_interval <= 86400))),
    CONSTRAINT min_interval_must_not_exceed_max_interval CHECK ((min_interval <= max_interval)),
    CONSTRAINT name_must_not_be_blank CHECK ((TRIM(BOTH FROM name) <> ''::text)),
    CONSTRAINT url_is_required CHECK (((url IS NOT NULL) OR (NOT enabled)))
);
CREATE SEQUENCE public.cameras_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.cameras_id_seq OWNED BY public.cameras.id;
CREATE TABLE public.captures (
    id bigint NOT NULL,
    camera_id integer NOT NULL,
    due_at timestamp with time zone NOT NULL,
    captured_at timestamp with time zone NOT NULL,
    spacing double precision,
    outcome text,
    detail text,
    frame_key text,
    frame_bytes integer,
    digest text
);
CREATE SEQUENCE public.captures_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.captures_id_seq OWNED BY public.captures.id;
CREATE TABLE public.daily_counts (
    camera_id integer NOT NULL,
    model_id integer NOT NULL,
    day date NOT NULL,
    frames integer NOT NULL,
    masked integer NOT NULL,
    unmasked integer NOT NULL,
    unsure integer NOT NULL,
    frames_expected integer,
    rate_low double precision,
    rate_high double precision,
    reliable boolean NOT NULL
);
CREATE TABLE public.models (
    id integer NOT NULL,
    hash text NOT NULL,
    name text NOT NULL,
    counting boolean DEFAULT false NOT NULL,
    taking_over boolean DEFAULT false NOT NULL,
    file bytea NOT NULL
);
CREATE VIEW public.daily_mask_rates AS
 SELECT c.name AS camera,
    d.day,
    d.frames,
    d.masked,
    d.unmasked,
    d.unsure,
    ((d.masked)::double precision / (NULLIF((d.masked + d.unmasked), 0))::double precision) AS mask_rate,
    d.rate_low,
    d.rate_high,
    d.reliable,
    d.frames_expected,
        CASE
            WHEN (d.frames > d.frames_expected) THEN (1.0)::double precision
            ELSE ((d.frames)::double precision / (d.frames_expected)::double precision)
        END AS coverage,
    c.region
   FROM (public.daily_counts d
     JOIN public.cameras c ON ((c.id = d.camera_id)))
  WHERE (d.model_id = ( SELECT models.id
           FROM public.models
          WHERE models.counting));
CREATE TABLE public.faces (
    capture_id bigint NOT NULL,
    model_id integer NOT NULL,
    number integer NOT NULL,
    x1 double precision NOT NULL,
    y1 double precision NOT NULL,
    x2 double precision NOT NULL,
    y2 double precision NOT NULL,
    score double precision NOT NULL,
    label text NOT NULL,
    counted_as text,
    look bytea,
    fixture_id integer
);
CREATE TABLE public.facts (
    name text NOT NULL,
    value text NOT NULL
);
CREATE TABLE public.fixtures (
    id integer NOT NULL,
    camera_id integer NOT NULL,
    model_id integer NOT NULL,
    width integer NOT NULL,
    height integer NOT NULL,
    x1 double precision NOT NULL,
    y1 double precision NOT NULL,
    x2 double precision NOT NULL,
    y2 double precision NOT NULL,
    look bytea NOT NULL,
    sightings integer NOT NULL,
    first_seen_at timestamp with time zone NOT NULL,
    last_seen_at timestamp with time zone NOT NULL,
    ignored boolean DEFAULT true NOT NULL
);
CREATE SEQUENCE public.fixtures_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.fixtures_id_seq OWNED BY public.fixtures.id;
CREATE TABLE public.host_pauses (
    host text NOT NULL,
    until timestamp with time zone NOT NULL,
    refusals integer NOT NULL
);
CREATE TABLE public.hourly_counts (
    camera_id integer NOT NULL,
    model_id integer NOT NULL,
    day date NOT NULL,
    hour timestamp with time zone NOT NULL,
    frames integer NOT NULL,
    masked integer NOT NULL,
    unmasked integer NOT NULL,
    unsure integer NOT NULL,
    spacing double precision
);
CREATE SEQUENCE public.models_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.models_id_seq OWNED BY public.models.id;
CREATE TABLE public.open_attempts (
    capture_id bigint NOT NULL,
    camera_id integer NOT NULL,
    expires_at timestamp with time zone,
    sent_at timestamp with time zone,
    started_at timestamp with time zone,
    worker text
);
CREATE TABLE public.recounts (
    camera_id integer NOT NULL
);
CREATE TABLE public.set_aside (
    capture_id bigint NOT NULL,
    model_id integer NOT NULL,
    reason text NOT NULL
);
CREATE TABLE public.workers (
    name text NOT NULL,
    role text NOT NULL,
    device text,
    seen_at timestamp with time zone NOT NULL,
    worked_at timestamp with time zone NOT NULL
);
CREATE TABLE public.zones (
    id integer NOT NULL,
    camera_id integer NOT NULL,
    kind text NOT NULL,
    x1 double precision NOT NULL,
    y1 double precision NOT NULL,
    x2 double precision NOT NULL,
    y2 double precision NOT NULL,
    CONSTRAINT corners_must_be_0_to_1 CHECK ((((0)::double precision <= x1) AND (x1 < x2) AND (x2 <= (1)::double precision) AND ((0)::double precision <= y1) AND (y1 < y2) AND (y2 <= (1)::double precision))),
    CONSTRAINT kind_must_be_count_or_ignore CHECK ((kind = ANY (ARRAY['count'::text, 'ignore'::text])))
);
CREATE SEQUENCE public.zones_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.zones_id_seq OWNED BY public.zones.id;
ALTER TABLE ONLY public.cameras ALTER COLUMN id SET DEFAULT nextval('public.cameras_id_seq'::regclass);
ALTER TABLE ONLY public.captures ALTER COLUMN id SET DEFAULT nextval('public.captures_id_seq'::regclass);
ALTER TABLE ONLY public.fixtures ALTER COLUMN id SET DEFAULT nextval('public.fixtures_id_seq'::regclass);
ALTER TABLE ONLY public.models ALTER COLUMN id SET DEFAULT nextval('public.models_id_seq'::regclass);
ALTER TABLE ONLY public.zones ALTER COLUMN id SET DEFAULT nextval('public.zones_id_seq'::regclass);
INSERT INTO public.alembic_version VALUES ('0002');
INSERT INTO public.analyses VALUES (1, 1, 200, 100, NULL);
INSERT INTO public.analyses VALUES (2, 1, 200, 100, NULL);
INSERT INTO public.analyses VALUES (3, 1, 160, 120, NULL);
INSERT INTO public.analyses VALUES (4, 1, 160, 120, NULL);
INSERT INTO public.backlog VALUES (5, 1, 1, 0, NULL, NULL);
INSERT INTO public.calibrations VALUES (1, '2020-11-02 12:00:00+00', 'labels.json', '{"frames": 20, "parameters": [0.44, 0.0, 0.0, 0.56, 0.0, 0.0], "covariance": [[2.5e-07, 0.0, 0.0, 5.7064590944806985e-30, 0.0, 0.0], [0.0, 2.5e-07, 0.0, 0.0, 0.0, 0.0], [0.0, 0.0, 2.5e-07, 0.0, 0.0, 0.0], [5.7064590944806985e-30, 0.0, 0.0, 2.5e-07, 0.0, 0.0], [0.0, 0.0, 0.0, 0.0, 0.0025, 0.0], [0.0, 0.0, 0.0, 0.0, 0.0, 0.0025]]}');
INSERT INTO public.camera_states VALUES (2, '2
http://127.0.0.1:9/still.jpg
true
400
500', NULL, '127.0.0.1', 'UTC', 'UTC', '2020-11-02 12:00:00.5+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, 4, 4);
INSERT INTO public.camera_states VALUES (1, '1
http://127.0.0.1:9/a.jpg
{"Referer": "http://127.0.0.1/"}
America/New_York
true
400
500', NULL, '127.0.0.1', 'America/New_York', 'America/New_York', '2020-11-02 12:07:18.506476+00', '{"source": "26d956dc38e657cf", "collector": {}}', '2020-11-02 12:00:00+00', 'offline', 'answers HTTP 503', NULL, NULL, '2020-11-02 12:00:00+00', 1, 2, 2);
INSERT INTO public.cameras VALUES (1, 'Café Nord', 'http://127.0.0.1:9/a.jpg', 'America/New_York', 'NY', true, 400, 500, '{"Referer": "http://127.0.0.1/"}', NULL);
INSERT INTO public.cameras VALUES (2, 'quay', 'http://127.0.0.1:9/still.jpg', NULL, NULL, true, 400, 500, NULL, NULL);
INSERT INTO public.captures VALUES (1, 1, '2020-11-02 03:00:00+00', '2020-11-02 03:00:00+00', 450, 'ok', NULL, '1/day/0fc773382ca14e63a29214dcdf6bed81.jpg', 1, '0fc773382ca14e63a29214dcdf6bed81');
INSERT INTO public.captures VALUES (2, 1, '2020-11-02 12:00:00+00', '2020-11-02 12:00:00+00', 450, 'ok', NULL, '1/day/67b22c157a8a4db3982295bdb5d04803.jpg', 1, '67b22c157a8a4db3982295bdb5d04803');
INSERT INTO public.captures VALUES (3, 2, '2020-11-02 12:00:00+00', '2020-11-02 12:00:00+00', 450, 'ok', NULL, '2/day/3b0df116ad8d4ab3bf0b68f2900c20a3.jpg', 1, '3b0df116ad8d4ab3bf0b68f2900c20a3');
INSERT INTO public.captures VALUES (4, 2, '2020-11-02 13:00:00+00', '2020-11-02 13:00:00+00', 450, 'ok', NULL, '2/day/6e84936ea65b44d29796d936b6be8e6a.jpg', 1, '6e84936ea65b44d29796d936b6be8e6a');
INSERT INTO public.captures VALUES (5, 2, '2020-11-02 15:00:00+00', '2020-11-02 15:00:00+00', 450, 'ok', NULL, '2/day/8929b7272a5b41e895ab788e7b7c4fe1.jpg', 1, '8929b7272a5b41e895ab788e7b7c4fe1');
INSERT INTO public.captures VALUES (6, 2, '2020-11-02 16:00:00+00', '2020-11-02 16:00:00+00', 450, 'ok', NULL, '2/day/ad4e8cdf2c1e4bce8ef4dc4650dc2004.jpg', 1, 'ad4e8cdf2c1e4bce8ef4dc4650dc2004');
INSERT INTO public.captures VALUES (8, 2, '2020-11-02 12:00:00.5+00', '2020-11-02 12:00:00.5+00', 450, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.captures VALUES (7, 1, '2020-11-02 12:00:00+00', '2020-11-02 12:00:00+00', 450, 'offline', 'answers HTTP 503', NULL, NULL, NULL);
INSERT INTO public.daily_counts VALUES (1, 1, '2020-11-01', 1, 2, 1, 1, 200, 0.09418601510558011, 0.9746637563534989, false);
INSERT INTO public.daily_counts VALUES (1, 1, '2020-11-02', 1, 5, 4, 0, 192, 0.0666639365601564, 0.9562859872595366, false);
INSERT INTO public.daily_counts VALUES (2, 1, '2020-11-02', 2, 0, 0, 0, 192, NULL, NULL, false);
INSERT INTO public.faces VALUES (1, 1, 0, 0, 45, 10, 55, 0.9, 'mask', 'mask', '\x000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000', NULL);
INSERT INTO public.faces VALUES (1, 1, 1, 10, 45, 20, 55, 0.9, 'mask', 'mask', '\x000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000', NULL);
INSERT INTO public.faces VALUES (1, 1, 2, 20, 45, 30, 55, 0.9, 'mask', 'mask', '\x000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000', NULL);
INSERT INTO public.faces VALUES (1, 1, 3, 30, 45, 40, 55, 0.9, 'no_mask', 'no_mask', '\x000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000', NULL);
INSERT INTO public.faces VALUES (1, 1, 4, 40, 45, 50, 55, 0.9, 'unsure', 'unsure', '\x000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000', NULL);
INSERT INTO public.faces VALUES (2, 1, 0, 0, 45, 10, 55, 0.9, 'mask', 'mask', '\x000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000', NULL);
INSERT INTO public.faces VALUES (2, 1, 1, 10, 45, 20, 55, 0.9, 'mask', 'mask', '\x000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000', NULL);
INSERT INTO public.faces VALUES (2, 1, 2, 20, 45, 30, 55, 0.9, 'mask', 'mask', '\x000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000', NULL);
INSERT INTO public.faces VALUES (2, 1, 3, 30, 45, 40, 55, 0.9, 'mask', 'mask', '\x000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000', NULL);
INSERT INTO public.faces VALUES (2, 1, 4, 40, 45, 50, 55, 0.9, 'mask', 'mask', '\x000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000', NULL);
INSERT INTO public.faces VALUES (2, 1, 5, 50, 45, 60, 55, 0.9, 'mask', 'mask', '\x000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000', NULL);
INSERT INTO public.faces VALUES (2, 1, 6, 60, 45, 70, 55, 0.9, 'no_mask', 'no_mask', '\x000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000', NULL);
INSERT INTO public.faces VALUES (2, 1, 7, 70, 45, 80, 55, 0.9, 'no_mask', 'no_mask', '\x000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000', NULL);
INSERT INTO public.faces VALUES (2, 1, 8, 80, 45, 90, 55, 0.9, 'no_mask', 'no_mask', '\x000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000', NULL);
INSERT INTO public.faces VALUES (2, 1, 9, 90, 45, 100, 55, 0.9, 'no_mask', 'no_mask', '\x000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000', NULL);
INSERT INTO public.faces VALUES (4, 1, 0, 40.04728649880103, 31.801854785303743, 62.576638450878534, 61.79459778854898, 0.8, 'mask', 'mask', '\xf915fee5fc1d05e1d00c16eefc251b19283a03d5fbfaf1d40f292a08f8072a1f3420e6e423f0e6c7ae0603e8003f48290ab8d5f2dded9f8185051813f7ff3b0ed40bdbddf40e0a0c2c2a1eb3d337292a321dd4c81104d694d12544413119e6f6fd0605ceec224028fdf3e7e00d0a0af5122520251afcfce81c0ef6fa13f2f21910e4f8f711170009ecd1e3e80df3c9c1', 1);
INSERT INTO public.faces VALUES (3, 1, 0, 40.54784674928582, 29.07914685505548, 62.16389409574478, 58.06611054211412, 0.8, 'mask', 'mask', '\xece4cfe903f8edd1bd0a140d152e03f1102b00e4ec1318f4fb2e19282c2e00e904f5d5c2123b1df2e6122c213a27faf71ccedfb5d409f1d6fc3e4624f7b5f6f0e3d7a9819b051210ef1743f3e70ad9def80f080f342c10a4ff341f252f17d1ca24f7c392ee30433f3217def40e01fbc1fb253c20f5f7f4f3270204e61126211c03f2ddc82d080c0818eee40f06e40a04', 1);
INSERT INTO public.facts VALUES ('frames', 's3://frames/');
INSERT INTO public.fixtures VALUES (1, 2, 1, 160, 120, 40.54784674928582, 29.07914685505548, 62.16389409574478, 58.06611054211412, '\xece4cfe903f8edd1bd0a140d152e03f1102b00e4ec1318f4fb2e19282c2e00e904f5d5c2123b1df2e6122c213a27faf71ccedfb5d409f1d6fc3e4624f7b5f6f0e3d7a9819b051210ef1743f3e70ad9def80f080f342c10a4ff341f252f17d1ca24f7c392ee30433f3217def40e01fbc1fb253c20f5f7f4f3270204e61126211c03f2ddc82d080c0818eee40f06e40a04', 2, '2020-11-02 12:00:00+00', '2020-11-02 13:00:00+00', true);
INSERT INTO public.host_pauses VALUES ('127.0.0.2', '2020-11-02 12:00:00+00', 1);
INSERT INTO public.hourly_counts VALUES (1, 1, '2020-11-01', '2020-11-02 03:00:00+00', 1, 2, 1, 1, 450);
INSERT INTO public.hourly_counts VALUES (1, 1, '2020-11-02', '2020-11-02 12:00:00+00', 1, 5, 4, 0, 450);
INSERT INTO public.hourly_counts VALUES (2, 1, '2020-11-02', '2020-11-02 12:00:00+00', 1, 0, 0, 0, 450);
INSERT INTO public.hourly_counts VALUES (2, 1, '2020-11-02', '2020-11-02 13:00:00+00', 1, 0, 0, 0, 450);
INSERT INTO public.models VALUES (1, '6669727374000000000000000000000000000000000000000000000000000000', 'first', true, false, '\x');
INSERT INTO public.open_attempts VALUES (8, 2, '2020-11-02 12:01:00.5+00', '2020-11-02 12:00:01+00', NULL, NULL);
INSERT INTO public.recounts VALUES (1);
INSERT INTO public.set_aside VALUES (6, 1, 'the picture is truncated or damaged');
INSERT INTO public.workers VALUES ('machine:1:0000', 'beat', NULL, '2020-11-02 12:00:00+00', '2020-11-02 12:00:00+00');
INSERT INTO public.zones VALUES (1, 1, 'ignore', 0, 0, 0.05, 1);
SELECT pg_catalog.setval('public.cameras_id_seq', 2, true);
SELECT pg_catalog.setval('public.captures_id_seq', 8, true);
SELECT pg_catalog.setval('public.fixtures_id_seq', 1, true);
SELECT pg_catalog.setval('public.models_id_seq', 1, true);
SELECT pg_catalog.setval('public.zones_id_seq', 1, true);
ALTER TABLE ONLY public.alembic_version
    ADD CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.analyses
    ADD CONSTRAINT analyses_pkey PRIMARY KEY (capture_id, model_id);
ALTER TABLE ONLY public.backlog
    ADD CONSTRAINT backlog_pkey PRIMARY KEY (capture_id, model_id);
ALTER TABLE ONLY public.calibrations
    ADD CONSTRAINT calibrations_pkey PRIMARY KEY (model_id);
ALTER TABLE ONLY public.camera_states
    ADD CONSTRAINT camera_states_pkey PRIMARY KEY (camera_id);
ALTER TABLE ONLY public.cameras
    ADD CONSTRAINT cameras_name_key UNIQUE (name);
ALTER TABLE ONLY public.cameras
    ADD CONSTRAINT cameras_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.captures
    ADD CONSTRAINT captures_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.daily_counts
    ADD CONSTRAINT daily_counts_pkey PRIMARY KEY (camera_id, model_id, day);
ALTER TABLE ONLY public.faces
    ADD CONSTRAINT faces_pkey PRIMARY KEY (capture_id, model_id, number);
ALTER TABLE ONLY public.facts
    ADD CONSTRAINT facts_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.fixtures
    ADD CONSTRAINT fixtures_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.host_pauses
    ADD CONSTRAINT host_pauses_pkey PRIMARY KEY (host);
ALTER TABLE ONLY public.hourly_counts
    ADD CONSTRAINT hourly_counts_pkey PRIMARY KEY (camera_id, model_id, day, hour);
ALTER TABLE ONLY public.models
    ADD CONSTRAINT models_hash_key UNIQUE (hash);
ALTER TABLE ONLY public.models
    ADD CONSTRAINT models_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.open_attempts
    ADD CONSTRAINT open_attempts_camera_id_key UNIQUE (camera_id);
ALTER TABLE ONLY public.open_attempts
    ADD CONSTRAINT open_attempts_pkey PRIMARY KEY (capture_id);
ALTER TABLE ONLY public.set_aside
    ADD CONSTRAINT set_aside_pkey PRIMARY KEY (capture_id, model_id);
ALTER TABLE ONLY public.workers
    ADD CONSTRAINT workers_pkey PRIMARY KEY (name, role);
ALTER TABLE ONLY public.zones
    ADD CONSTRAINT zones_pkey PRIMARY KEY (id);
CREATE INDEX backlog_in_order ON public.backlog USING btree (priority, capture_id);
CREATE UNIQUE INDEX captures_archived ON public.captures USING btree (camera_id, digest) WHERE (digest IS NOT NULL);
CREATE INDEX captures_by_camera ON public.captures USING btree (camera_id, captured_at);
CREATE INDEX captures_stored ON public.captures USING btree (due_at) WHERE (frame_bytes IS NOT NULL);
CREATE INDEX daily_counts_by_day ON public.daily_counts USING btree (model_id, day);
CREATE INDEX ix_fixtures_camera_id ON public.fixtures USING btree (camera_id);
CREATE INDEX ix_zones_camera_id ON public.zones USING btree (camera_id);
CREATE UNIQUE INDEX one_counting_model ON public.models USING btree (counting) WHERE counting;
CREATE TRIGGER fixtures_delete AFTER DELETE ON public.fixtures FOR EACH ROW EXECUTE FUNCTION public.ask_for_recount();
CREATE TRIGGER fixtures_truncate BEFORE TRUNCATE ON public.fixtures FOR EACH STATEMENT EXECUTE FUNCTION public.ask_for_recount();
CREATE TRIGGER fixtures_update AFTER UPDATE OF ignored ON public.fixtures FOR EACH ROW EXECUTE FUNCTION public.ask_for_recount();
CREATE TRIGGER zones_delete AFTER DELETE ON public.zones FOR EACH ROW EXECUTE FUNCTION public.ask_for_recount();
CREATE TRIGGER zones_insert AFTER INSERT ON public.zones FOR EACH ROW EXECUTE FUNCTION public.ask_for_recount();
CREATE TRIGGER zones_truncate BEFORE TRUNCATE ON public.zones FOR EACH STATEMENT EXECUTE FUNCTION public.ask_for_recount();
CREATE TRIGGER zones_update AFTER UPDATE ON public.zones FOR EACH ROW EXECUTE FUNCTION public.ask_for_recount();
ALTER TABLE ONLY public.analyses
    ADD CONSTRAINT analyses_capture_id_fkey FOREIGN KEY (capture_id) REFERENCES public.captures(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.analyses
    ADD CONSTRAINT analyses_model_id_fkey FOREIGN KEY (model_id) REFERENCES public.models(id);
ALTER TABLE ONLY public.backlog
    ADD CONSTRAINT backlog_capture_id_fkey FOREIGN KEY (capture_id) REFERENCES public.captures(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.backlog
    ADD CONSTRAINT backlog_model_id_fkey FOREIGN KEY (model_id) REFERENCES public.models(id);
ALTER TABLE ONLY public.calibrations
    ADD CONSTRAINT calibrations_model_id_fkey FOREIGN KEY (model_id) REFERENCES public.models(id);
ALTER TABLE ONLY public.camera_states
    ADD CONSTRAINT camera_states_camera_id_fkey FOREIGN KEY (camera_id) REFERENCES public.cameras(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.captures
    ADD CONSTRAINT captures_camera_id_fkey FOREIGN KEY (camera_id) REFERENCES public.cameras(id);
ALTER TABLE ONLY public.daily_counts
    ADD CONSTRAINT daily_counts_camera_id_fkey FOREIGN KEY (camera_id) REFERENCES public.cameras(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.daily_counts
    ADD CONSTRAINT daily_counts_model_id_fkey FOREIGN KEY (model_id) REFERENCES public.models(id);
ALTER TABLE ONLY public.faces
    ADD CONSTRAINT faces_capture_id_fkey FOREIGN KEY (capture_id, model_id) REFERENCES public.analyses(capture_id, model_id) ON DELETE CASCADE;
ALTER TABLE ONLY public.fixtures
    ADD CONSTRAINT fixtures_camera_id_fkey FOREIGN KEY (camera_id) REFERENCES public.cameras(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.fixtures
    ADD CONSTRAINT fixtures_model_id_fkey FOREIGN KEY (model_id) REFERENCES public.models(id);
ALTER TABLE ONLY public.hourly_counts
    ADD CONSTRAINT hourly_counts_camera_id_fkey FOREIGN KEY (camera_id) REFERENCES public.cameras(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.hourly_counts
    ADD CONSTRAINT hourly_counts_model_id_fkey FOREIGN KEY (model_id) REFERENCES public.models(id);
ALTER TABLE ONLY public.open_attempts
    ADD CONSTRAINT open_attempts_camera_id_fkey FOREIGN KEY (camera_id) REFERENCES public.cameras(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.open_attempts
    ADD CONSTRAINT open_attempts_capture_id_fkey FOREIGN KEY (capture_id) REFERENCES public.captures(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.set_aside
    ADD CONSTRAINT set_aside_capture_id_fkey FOREIGN KEY (capture_id) REFERENCES public.captures(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.set_aside
    ADD CONSTRAINT set_aside_model_id_fkey FOREIGN KEY (model_id) REFERENCES public.models(id);
ALTER TABLE ONLY public.zones
    ADD CONSTRAINT zones_camera_id_fkey FOREIGN KEY (camera_id) REFERENCES public.cameras(id) ON DELETE CASCADE;
