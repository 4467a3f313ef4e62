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


CREATE TABLE public.alerts (
    id integer NOT NULL,
    address integer NOT NULL,
    title text NOT NULL,
    body text NOT NULL,
    good_news boolean NOT NULL,
    made_at timestamp with time zone NOT NULL,
    next_try_at timestamp with time zone NOT NULL,
    sent_at timestamp with time zone,
    problem text
);


CREATE SEQUENCE public.alerts_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


ALTER SEQUENCE public.alerts_id_seq OWNED BY public.alerts.id;


CREATE TABLE public.analyses (
    capture_id bigint NOT NULL,
    model_id integer NOT NULL,
    width integer NOT NULL,
    height integer NOT NULL,
    region text,
    light text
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
    latitude double precision,
    longitude double precision,
    tags text,
    certificate text,
    pixel_aspect double precision,
    rotation integer,
    CONSTRAINT a_removed_camera_cannot_be_enabled CHECK (((removed_at IS NULL) OR (NOT enabled))),
    CONSTRAINT certificate_must_be_text CHECK ((certificate = certificate)),
    CONSTRAINT enabled_must_be_true_or_false CHECK ((enabled = ANY (ARRAY[true, false]))),
    CONSTRAINT intervals_must_be_1_to_86400_seconds CHECK (((min_interval >= 1) AND (max_interval <= 86400))),
    CONSTRAINT latitude_must_be_within_90_degrees CHECK (((latitude >= ('-90'::integer)::double precision) AND (latitude <= (90)::double precision))),
    CONSTRAINT longitude_must_be_within_180_degrees CHECK (((longitude >= ('-180'::integer)::double precision) AND (longitude <= (180)::double precision))),
    CONSTRAINT min_interval_must_not_exceed_max_interval CHECK ((min_interval <= max_interval)),
    CONSTRAINT name_must_not_be_blank CHECK ((TRIM(BOTH FROM name) <> ''::text)),
    CONSTRAINT pixel_aspect_must_be_a_quarter_to_4 CHECK (((pixel_aspect >= (0.25)::double precision) AND (pixel_aspect <= (4)::double precision))),
    CONSTRAINT rotation_must_be_0_90_180_or_270 CHECK ((rotation = ANY (ARRAY[0, 90, 180, 270]))),
    CONSTRAINT tags_must_be_text CHECK ((tags = tags)),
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


CREATE TABLE public.corrections (
    camera_id integer NOT NULL,
    model_id integer NOT NULL,
    first_day date NOT NULL,
    last_day date NOT NULL,
    basis text NOT NULL,
    calibration text
);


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
    reliable boolean NOT NULL,
    people integer,
    face_width double precision,
    too_small integer DEFAULT 0 NOT NULL,
    too_dark integer DEFAULT 0 NOT NULL,
    why_unreliable text,
    corrected_rate double precision,
    corrected_low double precision,
    corrected_high double precision,
    corrected_reliable boolean
);


CREATE TABLE public.exclusions (
    id integer NOT NULL,
    camera_id integer NOT NULL,
    first_day date,
    last_day date,
    reason text NOT NULL,
    CONSTRAINT days_must_be_written_yyyy_mm_dd CHECK ((((first_day IS NULL) OR COALESCE((first_day = first_day), false)) AND ((last_day IS NULL) OR COALESCE((last_day = last_day), false)))),
    CONSTRAINT first_day_must_not_follow_last_day CHECK ((first_day <= last_day))
);


CREATE TABLE public.models (
    id integer NOT NULL,
    hash text NOT NULL,
    name text NOT NULL,
    counting boolean DEFAULT false NOT NULL,
    taking_over boolean DEFAULT false NOT NULL,
    file bytea NOT NULL,
    counts_people boolean DEFAULT false NOT NULL,
    fair_width double precision,
    fair_width_poor_light double precision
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
    c.region,
    d.people,
    d.face_width,
    d.why_unreliable,
    d.corrected_rate,
    d.corrected_low,
    d.corrected_high,
    d.corrected_reliable
   FROM (public.daily_counts d
     JOIN public.cameras c ON ((c.id = d.camera_id)))
  WHERE ((d.model_id = ( SELECT models.id
           FROM public.models
          WHERE models.counting)) AND (NOT (EXISTS ( SELECT 1
           FROM public.exclusions e
          WHERE ((e.camera_id = d.camera_id) AND (COALESCE(e.first_day, d.day) <= d.day) AND (COALESCE(e.last_day, d.day) >= d.day))))));


CREATE SEQUENCE public.exclusions_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


ALTER SEQUENCE public.exclusions_id_seq OWNED BY public.exclusions.id;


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
    spacing double precision,
    people integer,
    face_width double precision,
    too_small integer DEFAULT 0 NOT NULL,
    too_dark integer DEFAULT 0 NOT NULL
);


CREATE VIEW public.hourly_mask_rates AS
 SELECT camera,
    hour,
    day,
    frames,
    masked,
    unmasked,
    unsure,
    mask_rate,
        CASE
            WHEN (masked = 0) THEN mask_rate
            ELSE (((mask_rate + (pull / (2)::double precision)) - sqrt((((pull * mask_rate) * ((1)::double precision - mask_rate)) + ((pull * pull) / (4)::double precision)))) / ((1)::double precision + pull))
        END AS rate_low,
        CASE
            WHEN (unmasked = 0) THEN mask_rate
            ELSE (((mask_rate + (pull / (2)::double precision)) + sqrt((((pull * mask_rate) * ((1)::double precision - mask_rate)) + ((pull * pull) / (4)::double precision)))) / ((1)::double precision + pull))
        END AS rate_high,
    false AS reliable,
    region,
    timezone,
    people,
    face_width,
        CASE
            WHEN ((4 * (too_small + too_dark)) <= (masked + unmasked)) THEN 'too few sightings'::text
            WHEN (too_small >= too_dark) THEN 'faces too small for the model'::text
            ELSE 'light too poor for the model'::text
        END AS why_unreliable
   FROM ( SELECT c.name AS camera,
            c.region,
            s.timezone,
            d.hour,
            d.day,
            d.frames,
            d.masked,
            d.unmasked,
            d.unsure,
            d.people,
            d.face_width,
            d.too_small,
            d.too_dark,
            ((d.masked)::double precision / (NULLIF((d.masked + d.unmasked), 0))::double precision) AS mask_rate,
            ((3.841458820694124)::double precision / (NULLIF(
                CASE
                    WHEN ((d.frames >= 8) AND ((d.masked + d.unmasked) >= 8)) THEN 8
                    WHEN (d.frames < (d.masked + d.unmasked)) THEN d.frames
                    ELSE (d.masked + d.unmasked)
                END, 0))::double precision) AS pull
           FROM ((public.hourly_counts d
             JOIN public.cameras c ON ((c.id = d.camera_id)))
             LEFT JOIN public.camera_states s ON ((s.camera_id = d.camera_id)))
          WHERE ((d.model_id = ( SELECT models.id
                   FROM public.models
                  WHERE models.counting)) AND (NOT (EXISTS ( SELECT 1
                   FROM public.exclusions e
                  WHERE ((e.camera_id = d.camera_id) AND (COALESCE(e.first_day, d.day) <= d.day) AND (COALESCE(e.last_day, d.day) >= d.day))))))) hours;


CREATE TABLE public.labelled_samples (
    id integer NOT NULL,
    camera_id integer,
    model_id integer NOT NULL,
    made_at timestamp with time zone NOT NULL,
    source text NOT NULL,
    measures json NOT NULL
);


CREATE SEQUENCE public.labelled_samples_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


ALTER SEQUENCE public.labelled_samples_id_seq OWNED BY public.labelled_samples.id;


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


CREATE TABLE public.orphans (
    stem text NOT NULL,
    capture_id bigint NOT NULL,
    since timestamp with time zone NOT NULL,
    check_at timestamp with time zone NOT NULL
);


CREATE TABLE public.recounts (
    camera_id integer NOT NULL
);


CREATE TABLE public.review_answers (
    id integer NOT NULL,
    head_id integer NOT NULL,
    reviewer text NOT NULL,
    answer text NOT NULL,
    answered_at timestamp with time zone NOT NULL,
    CONSTRAINT unknown_answer CHECK ((answer = ANY (ARRAY['masked'::text, 'bare'::text, 'worn_wrongly'::text, 'facing_away'::text, 'not_a_person'::text, 'cant_tell'::text])))
);


CREATE SEQUENCE public.review_answers_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


ALTER SEQUENCE public.review_answers_id_seq OWNED BY public.review_answers.id;


CREATE TABLE public.review_heads (
    id integer NOT NULL,
    sample_id integer NOT NULL,
    capture_id bigint NOT NULL,
    x1 double precision NOT NULL,
    y1 double precision NOT NULL,
    x2 double precision NOT NULL,
    y2 double precision NOT NULL,
    stratum text NOT NULL
);


CREATE SEQUENCE public.review_heads_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


ALTER SEQUENCE public.review_heads_id_seq OWNED BY public.review_heads.id;


CREATE TABLE public.review_samples (
    id integer NOT NULL,
    camera_id integer NOT NULL,
    model_id integer NOT NULL,
    drawn_at timestamp with time zone NOT NULL,
    frames integer NOT NULL,
    heads json NOT NULL,
    zones json NOT NULL
);


CREATE SEQUENCE public.review_samples_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


ALTER SEQUENCE public.review_samples_id_seq OWNED BY public.review_samples.id;


CREATE TABLE public.scenes (
    camera_id integer NOT NULL,
    slot integer NOT NULL,
    captured_at timestamp with time zone NOT NULL,
    fingerprint bytea NOT NULL,
    checked boolean DEFAULT false NOT NULL
);


CREATE TABLE public.set_aside (
    capture_id bigint NOT NULL,
    model_id integer NOT NULL,
    reason text NOT NULL
);


CREATE TABLE public.troubles (
    key text NOT NULL,
    since timestamp with time zone NOT NULL,
    noticed_at timestamp with time zone NOT NULL,
    told_at timestamp with time zone,
    ended_at timestamp with time zone
);


CREATE TABLE public.view_changes (
    camera_id integer NOT NULL,
    old_view_at timestamp with time zone NOT NULL,
    new_view_at timestamp with time zone NOT NULL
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


ALTER TABLE ONLY public.alerts ALTER COLUMN id SET DEFAULT nextval('public.alerts_id_seq'::regclass);


ALTER TABLE ONLY public.cameras ALTER COLUMN id SET DEFAULT nextval('public.cameras_id_seq'::regclass);


ALTER TABLE ONLY public.captures ALTER COLUMN id SET DEFAULT nextval('public.captures_id_seq'::regclass);


ALTER TABLE ONLY public.exclusions ALTER COLUMN id SET DEFAULT nextval('public.exclusions_id_seq'::regclass);


ALTER TABLE ONLY public.fixtures ALTER COLUMN id SET DEFAULT nextval('public.fixtures_id_seq'::regclass);


ALTER TABLE ONLY public.labelled_samples ALTER COLUMN id SET DEFAULT nextval('public.labelled_samples_id_seq'::regclass);


ALTER TABLE ONLY public.models ALTER COLUMN id SET DEFAULT nextval('public.models_id_seq'::regclass);


ALTER TABLE ONLY public.review_answers ALTER COLUMN id SET DEFAULT nextval('public.review_answers_id_seq'::regclass);


ALTER TABLE ONLY public.review_heads ALTER COLUMN id SET DEFAULT nextval('public.review_heads_id_seq'::regclass);


ALTER TABLE ONLY public.review_samples ALTER COLUMN id SET DEFAULT nextval('public.review_samples_id_seq'::regclass);


ALTER TABLE ONLY public.zones ALTER COLUMN id SET DEFAULT nextval('public.zones_id_seq'::regclass);


INSERT INTO public.alembic_version VALUES ('0008');


INSERT INTO public.alerts VALUES (1, 1, 'quay is failing', 'It answers HTTP 503.', false, '2020-11-02 12:00:00+00', '2020-11-02 12:00:00+00', NULL, NULL);


INSERT INTO public.analyses VALUES (1, 1, 2400, 1200, NULL, 'good');
INSERT INTO public.analyses VALUES (2, 1, 2400, 1200, NULL, 'good');
INSERT INTO public.analyses VALUES (3, 1, 2400, 1200, NULL, 'good');
INSERT INTO public.analyses VALUES (4, 1, 2400, 1200, NULL, 'good');
INSERT INTO public.analyses VALUES (5, 1, 2400, 1200, NULL, 'good');
INSERT INTO public.analyses VALUES (6, 1, 2400, 1200, NULL, 'good');
INSERT INTO public.analyses VALUES (7, 1, 2400, 1200, NULL, 'good');
INSERT INTO public.analyses VALUES (8, 1, 2400, 1200, NULL, 'good');
INSERT INTO public.analyses VALUES (9, 1, 2400, 1200, NULL, 'good');
INSERT INTO public.analyses VALUES (10, 1, 2400, 1200, NULL, 'good');
INSERT INTO public.analyses VALUES (11, 1, 2400, 1200, NULL, 'good');
INSERT INTO public.analyses VALUES (12, 1, 2400, 1200, NULL, 'good');
INSERT INTO public.analyses VALUES (13, 1, 2400, 1200, NULL, 'good');
INSERT INTO public.analyses VALUES (14, 1, 2400, 1200, NULL, 'good');
INSERT INTO public.analyses VALUES (15, 1, 2400, 1200, NULL, 'good');
INSERT INTO public.analyses VALUES (16, 1, 2400, 1200, NULL, 'good');
INSERT INTO public.analyses VALUES (17, 1, 2400, 1200, NULL, 'good');
INSERT INTO public.analyses VALUES (18, 1, 2400, 1200, NULL, 'good');
INSERT INTO public.analyses VALUES (19, 1, 2400, 1200, NULL, 'good');
INSERT INTO public.analyses VALUES (20, 1, 2400, 1200, NULL, 'good');
INSERT INTO public.analyses VALUES (21, 1, 2400, 1200, NULL, 'good');
INSERT INTO public.analyses VALUES (22, 1, 2400, 1200, NULL, 'good');
INSERT INTO public.analyses VALUES (23, 1, 2400, 1200, NULL, 'good');
INSERT INTO public.analyses VALUES (24, 1, 2400, 1200, NULL, 'good');
INSERT INTO public.analyses VALUES (25, 1, 2400, 1200, NULL, 'good');
INSERT INTO public.analyses VALUES (26, 1, 2400, 1200, NULL, 'good');
INSERT INTO public.analyses VALUES (27, 1, 2400, 1200, NULL, 'good');
INSERT INTO public.analyses VALUES (28, 1, 2400, 1200, NULL, 'good');
INSERT INTO public.analyses VALUES (29, 1, 2400, 1200, NULL, 'good');
INSERT INTO public.analyses VALUES (30, 1, 2400, 1200, NULL, 'good');
INSERT INTO public.analyses VALUES (31, 1, 160, 120, NULL, 'good');
INSERT INTO public.analyses VALUES (32, 1, 160, 120, NULL, 'good');
INSERT INTO public.analyses VALUES (33, 1, 160, 120, NULL, 'good');


INSERT INTO public.backlog VALUES (1, 1, 1, 0, NULL, NULL);
INSERT INTO public.backlog VALUES (2, 1, 1, 0, NULL, NULL);
INSERT INTO public.backlog VALUES (3, 1, 1, 0, NULL, NULL);
INSERT INTO public.backlog VALUES (4, 1, 1, 0, NULL, NULL);
INSERT INTO public.backlog VALUES (5, 1, 1, 0, NULL, NULL);
INSERT INTO public.backlog VALUES (6, 1, 1, 0, NULL, NULL);
INSERT INTO public.backlog VALUES (7, 1, 1, 0, NULL, NULL);
INSERT INTO public.backlog VALUES (8, 1, 1, 0, NULL, NULL);
INSERT INTO public.backlog VALUES (9, 1, 1, 0, NULL, NULL);
INSERT INTO public.backlog VALUES (10, 1, 1, 0, NULL, NULL);
INSERT INTO public.backlog VALUES (11, 1, 1, 0, NULL, NULL);
INSERT INTO public.backlog VALUES (12, 1, 1, 0, NULL, NULL);
INSERT INTO public.backlog VALUES (13, 1, 1, 0, NULL, NULL);
INSERT INTO public.backlog VALUES (14, 1, 1, 0, NULL, NULL);
INSERT INTO public.backlog VALUES (15, 1, 1, 0, NULL, NULL);
INSERT INTO public.backlog VALUES (16, 1, 1, 0, NULL, NULL);
INSERT INTO public.backlog VALUES (17, 1, 1, 0, NULL, NULL);
INSERT INTO public.backlog VALUES (18, 1, 1, 0, NULL, NULL);
INSERT INTO public.backlog VALUES (19, 1, 1, 0, NULL, NULL);
INSERT INTO public.backlog VALUES (20, 1, 1, 0, NULL, NULL);
INSERT INTO public.backlog VALUES (21, 1, 1, 0, NULL, NULL);
INSERT INTO public.backlog VALUES (22, 1, 1, 0, NULL, NULL);
INSERT INTO public.backlog VALUES (23, 1, 1, 0, NULL, NULL);
INSERT INTO public.backlog VALUES (24, 1, 1, 0, NULL, NULL);
INSERT INTO public.backlog VALUES (25, 1, 1, 0, NULL, NULL);
INSERT INTO public.backlog VALUES (26, 1, 1, 0, NULL, NULL);
INSERT INTO public.backlog VALUES (27, 1, 1, 0, NULL, NULL);
INSERT INTO public.backlog VALUES (28, 1, 1, 0, NULL, NULL);
INSERT INTO public.backlog VALUES (29, 1, 1, 0, NULL, NULL);
INSERT INTO public.backlog VALUES (30, 1, 1, 0, NULL, NULL);
INSERT INTO public.backlog VALUES (34, 1, 1, 0, NULL, NULL);


INSERT INTO public.camera_states VALUES (2, '2
http://127.0.0.1:9/still.jpg
{"Referer": "http://127.0.0.1/"}

America/Chicago
true
400
500
41.88
-87.63', NULL, '127.0.0.1', 'America/Chicago', 'America/Chicago', '2027-01-04 14:09:44.040702+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, 6, 6);
INSERT INTO public.camera_states VALUES (1, '1
http://127.0.0.1:9/still.jpg


UTC
true
400
500

', NULL, '127.0.0.1', 'UTC', 'UTC', '2027-01-04 14:09:43.088296+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, 30, 30);


INSERT INTO public.cameras VALUES (1, 'Café Nord', 'http://127.0.0.1:9/still.jpg', 'UTC', 'NY', true, 400, 500, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.cameras VALUES (2, 'quay', 'http://127.0.0.1:9/still.jpg', 'America/Chicago', 'IL', true, 400, 500, '{"Referer": "http://127.0.0.1/"}', NULL, 41.88, -87.63, 'indoor, shop', NULL, 1.33, 90);


INSERT INTO public.captures VALUES (1, 1, '2020-11-02 12:00:00+00', '2020-11-02 12:00:00+00', 8640, 'ok', NULL, '1/day/frame.jpg', 1, '2020-11-02 12:00:00+00:00');
INSERT INTO public.captures VALUES (2, 1, '2020-11-02 13:00:00+00', '2020-11-02 13:00:00+00', 8640, 'ok', NULL, '1/day/frame.jpg', 1, '2020-11-02 13:00:00+00:00');
INSERT INTO public.captures VALUES (3, 1, '2020-11-02 14:00:00+00', '2020-11-02 14:00:00+00', 8640, 'ok', NULL, '1/day/frame.jpg', 1, '2020-11-02 14:00:00+00:00');
INSERT INTO public.captures VALUES (4, 1, '2020-11-02 15:00:00+00', '2020-11-02 15:00:00+00', 8640, 'ok', NULL, '1/day/frame.jpg', 1, '2020-11-02 15:00:00+00:00');
INSERT INTO public.captures VALUES (5, 1, '2020-11-02 16:00:00+00', '2020-11-02 16:00:00+00', 8640, 'ok', NULL, '1/day/frame.jpg', 1, '2020-11-02 16:00:00+00:00');
INSERT INTO public.captures VALUES (6, 1, '2020-11-02 17:00:00+00', '2020-11-02 17:00:00+00', 8640, 'ok', NULL, '1/day/frame.jpg', 1, '2020-11-02 17:00:00+00:00');
INSERT INTO public.captures VALUES (7, 1, '2020-11-02 18:00:00+00', '2020-11-02 18:00:00+00', 8640, 'ok', NULL, '1/day/frame.jpg', 1, '2020-11-02 18:00:00+00:00');
INSERT INTO public.captures VALUES (8, 1, '2020-11-02 19:00:00+00', '2020-11-02 19:00:00+00', 8640, 'ok', NULL, '1/day/frame.jpg', 1, '2020-11-02 19:00:00+00:00');
INSERT INTO public.captures VALUES (9, 1, '2020-11-02 20:00:00+00', '2020-11-02 20:00:00+00', 8640, 'ok', NULL, '1/day/frame.jpg', 1, '2020-11-02 20:00:00+00:00');
INSERT INTO public.captures VALUES (10, 1, '2020-11-02 21:00:00+00', '2020-11-02 21:00:00+00', 8640, 'ok', NULL, '1/day/frame.jpg', 1, '2020-11-02 21:00:00+00:00');
INSERT INTO public.captures VALUES (11, 1, '2020-11-03 12:00:00+00', '2020-11-03 12:00:00+00', 8640, 'ok', NULL, '1/day/frame.jpg', 1, '2020-11-03 12:00:00+00:00');
INSERT INTO public.captures VALUES (12, 1, '2020-11-03 13:00:00+00', '2020-11-03 13:00:00+00', 8640, 'ok', NULL, '1/day/frame.jpg', 1, '2020-11-03 13:00:00+00:00');
INSERT INTO public.captures VALUES (13, 1, '2020-11-03 14:00:00+00', '2020-11-03 14:00:00+00', 8640, 'ok', NULL, '1/day/frame.jpg', 1, '2020-11-03 14:00:00+00:00');
INSERT INTO public.captures VALUES (14, 1, '2020-11-03 15:00:00+00', '2020-11-03 15:00:00+00', 8640, 'ok', NULL, '1/day/frame.jpg', 1, '2020-11-03 15:00:00+00:00');
INSERT INTO public.captures VALUES (15, 1, '2020-11-03 16:00:00+00', '2020-11-03 16:00:00+00', 8640, 'ok', NULL, '1/day/frame.jpg', 1, '2020-11-03 16:00:00+00:00');
INSERT INTO public.captures VALUES (16, 1, '2020-11-03 17:00:00+00', '2020-11-03 17:00:00+00', 8640, 'ok', NULL, '1/day/frame.jpg', 1, '2020-11-03 17:00:00+00:00');
INSERT INTO public.captures VALUES (17, 1, '2020-11-03 18:00:00+00', '2020-11-03 18:00:00+00', 8640, 'ok', NULL, '1/day/frame.jpg', 1, '2020-11-03 18:00:00+00:00');
INSERT INTO public.captures VALUES (18, 1, '2020-11-03 19:00:00+00', '2020-11-03 19:00:00+00', 8640, 'ok', NULL, '1/day/frame.jpg', 1, '2020-11-03 19:00:00+00:00');
INSERT INTO public.captures VALUES (19, 1, '2020-11-03 20:00:00+00', '2020-11-03 20:00:00+00', 8640, 'ok', NULL, '1/day/frame.jpg', 1, '2020-11-03 20:00:00+00:00');
INSERT INTO public.captures VALUES (20, 1, '2020-11-03 21:00:00+00', '2020-11-03 21:00:00+00', 8640, 'ok', NULL, '1/day/frame.jpg', 1, '2020-11-03 21:00:00+00:00');
INSERT INTO public.captures VALUES (21, 1, '2020-11-04 12:00:00+00', '2020-11-04 12:00:00+00', 8640, 'ok', NULL, '1/day/frame.jpg', 1, '2020-11-04 12:00:00+00:00');
INSERT INTO public.captures VALUES (22, 1, '2020-11-04 13:00:00+00', '2020-11-04 13:00:00+00', 8640, 'ok', NULL, '1/day/frame.jpg', 1, '2020-11-04 13:00:00+00:00');
INSERT INTO public.captures VALUES (23, 1, '2020-11-04 14:00:00+00', '2020-11-04 14:00:00+00', 8640, 'ok', NULL, '1/day/frame.jpg', 1, '2020-11-04 14:00:00+00:00');
INSERT INTO public.captures VALUES (24, 1, '2020-11-04 15:00:00+00', '2020-11-04 15:00:00+00', 8640, 'ok', NULL, '1/day/frame.jpg', 1, '2020-11-04 15:00:00+00:00');
INSERT INTO public.captures VALUES (25, 1, '2020-11-04 16:00:00+00', '2020-11-04 16:00:00+00', 8640, 'ok', NULL, '1/day/frame.jpg', 1, '2020-11-04 16:00:00+00:00');
INSERT INTO public.captures VALUES (26, 1, '2020-11-04 17:00:00+00', '2020-11-04 17:00:00+00', 8640, 'ok', NULL, '1/day/frame.jpg', 1, '2020-11-04 17:00:00+00:00');
INSERT INTO public.captures VALUES (27, 1, '2020-11-04 18:00:00+00', '2020-11-04 18:00:00+00', 8640, 'ok', NULL, '1/day/frame.jpg', 1, '2020-11-04 18:00:00+00:00');
INSERT INTO public.captures VALUES (28, 1, '2020-11-04 19:00:00+00', '2020-11-04 19:00:00+00', 8640, 'ok', NULL, '1/day/frame.jpg', 1, '2020-11-04 19:00:00+00:00');
INSERT INTO public.captures VALUES (29, 1, '2020-11-04 20:00:00+00', '2020-11-04 20:00:00+00', 8640, 'ok', NULL, '1/day/frame.jpg', 1, '2020-11-04 20:00:00+00:00');
INSERT INTO public.captures VALUES (30, 1, '2020-11-04 21:00:00+00', '2020-11-04 21:00:00+00', 8640, 'ok', NULL, '1/day/frame.jpg', 1, '2020-11-04 21:00:00+00:00');
INSERT INTO public.captures VALUES (31, 2, '2020-11-02 12:00:00+00', '2020-11-02 12:00:00+00', 450, 'ok', NULL, '2/day/33c6a68a25214f7ba913ddf23e0b2ac6.jpg', 1, '33c6a68a25214f7ba913ddf23e0b2ac6');
INSERT INTO public.captures VALUES (32, 2, '2020-11-02 12:30:00+00', '2020-11-02 12:30:00+00', 450, 'ok', NULL, '2/day/3e1075dbf206473d9541fc3853cdd39b.jpg', 1, '3e1075dbf206473d9541fc3853cdd39b');
INSERT INTO public.captures VALUES (33, 2, '2020-11-02 13:00:00+00', '2020-11-02 13:00:00+00', 450, 'ok', NULL, '2/day/efb92e148dec49b4ba5db3c18fd1d95a.jpg', 1, 'efb92e148dec49b4ba5db3c18fd1d95a');
INSERT INTO public.captures VALUES (34, 2, '2020-11-02 15:00:00+00', '2020-11-02 15:00:00+00', 450, 'ok', NULL, '2/day/fcba9942f5c1471c8371cbccacf78c32.jpg', 1, 'fcba9942f5c1471c8371cbccacf78c32');
INSERT INTO public.captures VALUES (35, 2, '2020-11-02 16:00:00+00', '2020-11-02 16:00:00+00', 450, 'ok', NULL, '2/day/a5e73c726a284379813bf522db939951.jpg', 1, 'a5e73c726a284379813bf522db939951');
INSERT INTO public.captures VALUES (36, 2, '2020-11-02 17:00:00+00', '2020-11-02 17:00:00+00', 450, NULL, NULL, NULL, NULL, NULL);


INSERT INTO public.corrections VALUES (1, 1, '1900-01-01', '9000-01-01', 'own', '{"frames": 60, "parameters": [0.9915931301788521, 0.0, 0.024979457682826604, 0.942857142857143, 0.0, 0.0], "covariance": [[0.004441275971175341, -0.0005166544270931492, 0.000617245583252542, -0.00013539018127708177, 0.0, 0.0], [-0.0005166544270931492, 0.0005344993990815628, 4.393336711604074e-20, -3.580010457677582e-05, 0.0, 0.0], [0.000617245583252542, 4.393336711604074e-20, 0.0011818663524161437, -0.0004533587265139755, 0.0, 0.0], [-0.00013539018127708177, -3.580010457677582e-05, -0.0004533587265139755, 0.005824726122095678, 0.0, 0.0], [0.0, 0.0, 0.0, 0.0, 0.0, 0.0], [0.0, 0.0, 0.0, 0.0, 0.0, 0.0]]}');
INSERT INTO public.corrections VALUES (2, 1, '1900-01-01', '9000-01-01', 'own', '{"frames": 10, "parameters": [0.8333333333333334, 0.0, 0.0, 0.8333333333333334, 0.0, 0.0], "covariance": [[0.003332619157943699, -0.00024111724084718915, -5.14170540084738e-05, -0.003000724663072305, 0.0, 0.0], [-0.00024111724084718915, 0.00028934068901662746, 0.0, -5.14170540084738e-05, 0.0, 0.0], [-5.14170540084738e-05, 0.0, 0.00028934068901662746, -0.00024111724084718915, 0.0, 0.0], [-0.003000724663072305, -5.14170540084738e-05, -0.00024111724084718915, 0.003332619157943699, 0.0, 0.0], [0.0, 0.0, 0.0, 0.0, 0.0, 0.0], [0.0, 0.0, 0.0, 0.0, 0.0, 0.0]]}');


INSERT INTO public.daily_counts VALUES (1, 1, '2020-11-02', 10, 20, 19, 3, 10, 0.3055206039336976, 0.7158018880158418, false, 62, 24, 0, 0, 'sightings in too few hours', 0.4938513991447281, 0.27186562674850834, 0.7128307767440387, false);
INSERT INTO public.daily_counts VALUES (1, 1, '2020-11-03', 10, 18, 14, 1, 10, 0.3932559113685198, 0.7183466888495963, false, 57, 24, 0, 0, 'too few sightings', 0.5449024807646475, 0.3594165331491886, 0.7176270012955637, false);
INSERT INTO public.daily_counts VALUES (1, 1, '2020-11-04', 10, 18, 18, 1, 10, 0.3044311086436683, 0.6955688913563317, false, 54, 24, 0, 0, 'too few sightings', 0.4806974151131759, 0.2701099199989172, 0.692312588641669, false);
INSERT INTO public.daily_counts VALUES (2, 1, '2020-11-02', 3, 0, 0, 0, 192, NULL, NULL, false, 0, NULL, 0, 0, 'too few sightings', NULL, NULL, NULL, false);


INSERT INTO public.exclusions VALUES (1, 1, '2020-11-04', NULL, 'Roadworks');


INSERT INTO public.faces VALUES (1, 1, 0, 0, 0, 24, 24, 0.9, 'no_mask', NULL, NULL, NULL);
INSERT INTO public.faces VALUES (1, 1, 1, 60, 0, 84, 24, 0.9, 'no_mask', 'no_mask', NULL, NULL);
INSERT INTO public.faces VALUES (1, 1, 2, 120, 0, 144, 24, 0.9, 'no_mask', 'no_mask', NULL, NULL);
INSERT INTO public.faces VALUES (1, 1, 3, 180, 0, 204, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (1, 1, 4, 240, 0, 264, 24, 0.9, 'no_mask', 'no_mask', NULL, NULL);
INSERT INTO public.faces VALUES (1, 1, 5, 300, 0, 324, 24, 0.9, 'no_mask', NULL, NULL, NULL);
INSERT INTO public.faces VALUES (1, 1, 6, 360, 0, 384, 24, 0.9, 'mask', 'mask', NULL, NULL);
INSERT INTO public.faces VALUES (1, 1, 7, 420, 0, 444, 24, 0.9, 'no_mask', 'no_mask', NULL, NULL);
INSERT INTO public.faces VALUES (1, 1, 8, 480, 0, 504, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (2, 1, 0, 0, 0, 24, 24, 0.9, 'no_mask', 'no_mask', NULL, NULL);
INSERT INTO public.faces VALUES (2, 1, 1, 60, 0, 84, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (2, 1, 2, 120, 0, 144, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (2, 1, 3, 180, 0, 204, 24, 0.9, 'mask', 'mask', NULL, NULL);
INSERT INTO public.faces VALUES (2, 1, 4, 240, 0, 264, 24, 0.9, 'no_mask', 'no_mask', NULL, NULL);
INSERT INTO public.faces VALUES (2, 1, 5, 300, 0, 324, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (3, 1, 0, 0, 0, 24, 24, 0.9, 'no_mask', 'no_mask', NULL, NULL);
INSERT INTO public.faces VALUES (3, 1, 1, 60, 0, 84, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (3, 1, 2, 120, 0, 144, 24, 0.9, 'no_mask', 'no_mask', NULL, NULL);
INSERT INTO public.faces VALUES (3, 1, 3, 180, 0, 204, 24, 0.9, 'no_mask', 'no_mask', NULL, NULL);
INSERT INTO public.faces VALUES (3, 1, 4, 240, 0, 264, 24, 0.9, 'mask', NULL, NULL, NULL);
INSERT INTO public.faces VALUES (3, 1, 5, 300, 0, 324, 24, 0.9, 'unsure', 'unsure', NULL, NULL);
INSERT INTO public.faces VALUES (3, 1, 6, 360, 0, 384, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (3, 1, 7, 420, 0, 444, 24, 0.9, 'no_mask', 'no_mask', NULL, NULL);
INSERT INTO public.faces VALUES (3, 1, 8, 480, 0, 504, 24, 0.9, 'mask', 'mask', NULL, NULL);
INSERT INTO public.faces VALUES (3, 1, 9, 540, 0, 564, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (3, 1, 10, 600, 0, 624, 24, 0.9, 'no_mask', 'no_mask', NULL, NULL);
INSERT INTO public.faces VALUES (4, 1, 0, 0, 0, 24, 24, 0.9, 'no_mask', 'no_mask', NULL, NULL);
INSERT INTO public.faces VALUES (4, 1, 1, 60, 0, 84, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (4, 1, 2, 120, 0, 144, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (4, 1, 3, 180, 0, 204, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (4, 1, 4, 240, 0, 264, 24, 0.9, 'mask', 'mask', NULL, NULL);
INSERT INTO public.faces VALUES (5, 1, 0, 0, 0, 24, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (5, 1, 1, 60, 0, 84, 24, 0.9, 'no_mask', 'no_mask', NULL, NULL);
INSERT INTO public.faces VALUES (5, 1, 2, 120, 0, 144, 24, 0.9, 'no_mask', 'no_mask', NULL, NULL);
INSERT INTO public.faces VALUES (6, 1, 0, 0, 0, 24, 24, 0.9, 'unsure', 'unsure', NULL, NULL);
INSERT INTO public.faces VALUES (6, 1, 1, 60, 0, 84, 24, 0.9, 'no_mask', 'no_mask', NULL, NULL);
INSERT INTO public.faces VALUES (6, 1, 2, 120, 0, 144, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (7, 1, 0, 0, 0, 24, 24, 0.9, 'mask', 'mask', NULL, NULL);
INSERT INTO public.faces VALUES (7, 1, 1, 60, 0, 84, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (7, 1, 2, 120, 0, 144, 24, 0.9, 'no_mask', 'no_mask', NULL, NULL);
INSERT INTO public.faces VALUES (7, 1, 3, 180, 0, 204, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (7, 1, 4, 240, 0, 264, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (7, 1, 5, 300, 0, 324, 24, 0.9, 'mask', 'mask', NULL, NULL);
INSERT INTO public.faces VALUES (7, 1, 6, 360, 0, 384, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (7, 1, 7, 420, 0, 444, 24, 0.9, 'mask', 'mask', NULL, NULL);
INSERT INTO public.faces VALUES (7, 1, 8, 480, 0, 504, 24, 0.9, 'mask', 'mask', NULL, NULL);
INSERT INTO public.faces VALUES (7, 1, 9, 540, 0, 564, 24, 0.9, 'no_mask', 'no_mask', NULL, NULL);
INSERT INTO public.faces VALUES (7, 1, 10, 600, 0, 624, 24, 0.9, 'mask', 'mask', NULL, NULL);
INSERT INTO public.faces VALUES (7, 1, 11, 660, 0, 684, 24, 0.9, 'no_mask', 'no_mask', NULL, NULL);
INSERT INTO public.faces VALUES (7, 1, 12, 720, 0, 744, 24, 0.9, 'mask', 'mask', NULL, NULL);
INSERT INTO public.faces VALUES (8, 1, 0, 0, 0, 24, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (8, 1, 1, 60, 0, 84, 24, 0.9, 'no_mask', 'no_mask', NULL, NULL);
INSERT INTO public.faces VALUES (8, 1, 2, 120, 0, 144, 24, 0.9, 'no_mask', 'unsure', NULL, NULL);
INSERT INTO public.faces VALUES (8, 1, 3, 180, 0, 204, 24, 0.9, 'no_mask', 'no_mask', NULL, NULL);
INSERT INTO public.faces VALUES (8, 1, 4, 240, 0, 264, 24, 0.9, 'mask', 'mask', NULL, NULL);
INSERT INTO public.faces VALUES (8, 1, 5, 300, 0, 324, 24, 0.9, 'mask', 'mask', NULL, NULL);
INSERT INTO public.faces VALUES (8, 1, 6, 360, 0, 384, 24, 0.9, 'mask', 'mask', NULL, NULL);
INSERT INTO public.faces VALUES (8, 1, 7, 420, 0, 444, 24, 0.9, 'mask', 'mask', NULL, NULL);
INSERT INTO public.faces VALUES (8, 1, 8, 480, 0, 504, 24, 0.9, 'mask', 'unsure', NULL, NULL);
INSERT INTO public.faces VALUES (8, 1, 9, 540, 0, 564, 24, 0.9, 'mask', 'mask', NULL, NULL);
INSERT INTO public.faces VALUES (9, 1, 0, 0, 0, 24, 24, 0.9, 'mask', 'mask', NULL, NULL);
INSERT INTO public.faces VALUES (9, 1, 1, 60, 0, 84, 24, 0.9, 'mask', 'mask', NULL, NULL);
INSERT INTO public.faces VALUES (9, 1, 2, 120, 0, 144, 24, 0.9, 'mask', NULL, NULL, NULL);
INSERT INTO public.faces VALUES (9, 1, 3, 180, 0, 204, 24, 0.9, 'no_mask', 'no_mask', NULL, NULL);
INSERT INTO public.faces VALUES (9, 1, 4, 240, 0, 264, 24, 0.9, 'no_mask', 'no_mask', NULL, NULL);
INSERT INTO public.faces VALUES (9, 1, 5, 300, 0, 324, 24, 0.9, 'mask', 'mask', NULL, NULL);
INSERT INTO public.faces VALUES (10, 1, 0, 0, 0, 24, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (10, 1, 1, 60, 0, 84, 24, 0.9, 'mask', 'mask', NULL, NULL);
INSERT INTO public.faces VALUES (10, 1, 2, 120, 0, 144, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (10, 1, 3, 180, 0, 204, 24, 0.9, 'mask', 'mask', NULL, NULL);
INSERT INTO public.faces VALUES (10, 1, 4, 240, 0, 264, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (10, 1, 5, 300, 0, 324, 24, 0.9, 'mask', 'mask', NULL, NULL);
INSERT INTO public.faces VALUES (10, 1, 6, 360, 0, 384, 24, 0.9, 'mask', 'mask', NULL, NULL);
INSERT INTO public.faces VALUES (10, 1, 7, 420, 0, 444, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (10, 1, 8, 480, 0, 504, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (10, 1, 9, 540, 0, 564, 24, 0.9, 'mask', NULL, NULL, NULL);
INSERT INTO public.faces VALUES (11, 1, 0, 0, 0, 24, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (11, 1, 1, 60, 0, 84, 24, 0.9, 'no_mask', 'no_mask', NULL, NULL);
INSERT INTO public.faces VALUES (11, 1, 2, 120, 0, 144, 24, 0.9, 'mask', 'mask', NULL, NULL);
INSERT INTO public.faces VALUES (11, 1, 3, 180, 0, 204, 24, 0.9, 'no_mask', 'no_mask', NULL, NULL);
INSERT INTO public.faces VALUES (12, 1, 0, 0, 0, 24, 24, 0.9, 'no_mask', 'no_mask', NULL, NULL);
INSERT INTO public.faces VALUES (12, 1, 1, 60, 0, 84, 24, 0.9, 'no_mask', 'no_mask', NULL, NULL);
INSERT INTO public.faces VALUES (12, 1, 2, 120, 0, 144, 24, 0.9, 'mask', 'mask', NULL, NULL);
INSERT INTO public.faces VALUES (12, 1, 3, 180, 0, 204, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (12, 1, 4, 240, 0, 264, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (12, 1, 5, 300, 0, 324, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (12, 1, 6, 360, 0, 384, 24, 0.9, 'mask', NULL, NULL, NULL);
INSERT INTO public.faces VALUES (13, 1, 0, 0, 0, 24, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (13, 1, 1, 60, 0, 84, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (13, 1, 2, 120, 0, 144, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (13, 1, 3, 180, 0, 204, 24, 0.9, 'mask', 'mask', NULL, NULL);
INSERT INTO public.faces VALUES (13, 1, 4, 240, 0, 264, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (13, 1, 5, 300, 0, 324, 24, 0.9, 'no_mask', 'no_mask', NULL, NULL);
INSERT INTO public.faces VALUES (13, 1, 6, 360, 0, 384, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (13, 1, 7, 420, 0, 444, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (14, 1, 0, 0, 0, 24, 24, 0.9, 'mask', 'mask', NULL, NULL);
INSERT INTO public.faces VALUES (14, 1, 1, 60, 0, 84, 24, 0.9, 'no_mask', 'no_mask', NULL, NULL);
INSERT INTO public.faces VALUES (14, 1, 2, 120, 0, 144, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (14, 1, 3, 180, 0, 204, 24, 0.9, 'mask', NULL, NULL, NULL);
INSERT INTO public.faces VALUES (14, 1, 4, 240, 0, 264, 24, 0.9, 'mask', 'mask', NULL, NULL);
INSERT INTO public.faces VALUES (14, 1, 5, 300, 0, 324, 24, 0.9, 'no_mask', 'no_mask', NULL, NULL);
INSERT INTO public.faces VALUES (14, 1, 6, 360, 0, 384, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (14, 1, 7, 420, 0, 444, 24, 0.9, 'unsure', 'unsure', NULL, NULL);
INSERT INTO public.faces VALUES (14, 1, 8, 480, 0, 504, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (15, 1, 0, 0, 0, 24, 24, 0.9, 'no_mask', 'no_mask', NULL, NULL);
INSERT INTO public.faces VALUES (15, 1, 1, 60, 0, 84, 24, 0.9, 'mask', 'mask', NULL, NULL);
INSERT INTO public.faces VALUES (15, 1, 2, 120, 0, 144, 24, 0.9, 'mask', 'mask', NULL, NULL);
INSERT INTO public.faces VALUES (15, 1, 3, 180, 0, 204, 24, 0.9, 'no_mask', 'no_mask', NULL, NULL);
INSERT INTO public.faces VALUES (15, 1, 4, 240, 0, 264, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (15, 1, 5, 300, 0, 324, 24, 0.9, 'mask', 'mask', NULL, NULL);
INSERT INTO public.faces VALUES (15, 1, 6, 360, 0, 384, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (15, 1, 7, 420, 0, 444, 24, 0.9, 'no_mask', 'no_mask', NULL, NULL);
INSERT INTO public.faces VALUES (16, 1, 0, 0, 0, 24, 24, 0.9, 'no_mask', 'no_mask', NULL, NULL);
INSERT INTO public.faces VALUES (16, 1, 1, 60, 0, 84, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (16, 1, 2, 120, 0, 144, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (16, 1, 3, 180, 0, 204, 24, 0.9, 'mask', 'mask', NULL, NULL);
INSERT INTO public.faces VALUES (16, 1, 4, 240, 0, 264, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (16, 1, 5, 300, 0, 324, 24, 0.9, 'no_mask', NULL, NULL, NULL);
INSERT INTO public.faces VALUES (17, 1, 0, 0, 0, 24, 24, 0.9, 'no_mask', 'no_mask', NULL, NULL);
INSERT INTO public.faces VALUES (17, 1, 1, 60, 0, 84, 24, 0.9, 'no_mask', 'no_mask', NULL, NULL);
INSERT INTO public.faces VALUES (17, 1, 2, 120, 0, 144, 24, 0.9, 'no_mask', 'no_mask', NULL, NULL);
INSERT INTO public.faces VALUES (17, 1, 3, 180, 0, 204, 24, 0.9, 'mask', 'mask', NULL, NULL);
INSERT INTO public.faces VALUES (17, 1, 4, 240, 0, 264, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (18, 1, 0, 0, 0, 24, 24, 0.9, 'no_mask', 'no_mask', NULL, NULL);
INSERT INTO public.faces VALUES (18, 1, 1, 60, 0, 84, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (18, 1, 2, 120, 0, 144, 24, 0.9, 'mask', 'mask', NULL, NULL);
INSERT INTO public.faces VALUES (18, 1, 3, 180, 0, 204, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (18, 1, 4, 240, 0, 264, 24, 0.9, 'mask', 'mask', NULL, NULL);
INSERT INTO public.faces VALUES (18, 1, 5, 300, 0, 324, 24, 0.9, 'mask', 'mask', NULL, NULL);
INSERT INTO public.faces VALUES (18, 1, 6, 360, 0, 384, 24, 0.9, 'mask', 'mask', NULL, NULL);
INSERT INTO public.faces VALUES (18, 1, 7, 420, 0, 444, 24, 0.9, 'no_mask', 'no_mask', NULL, NULL);
INSERT INTO public.faces VALUES (18, 1, 8, 480, 0, 504, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (19, 1, 0, 0, 0, 24, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (19, 1, 1, 60, 0, 84, 24, 0.9, 'no_mask', 'no_mask', NULL, NULL);
INSERT INTO public.faces VALUES (19, 1, 2, 120, 0, 144, 24, 0.9, 'mask', 'mask', NULL, NULL);
INSERT INTO public.faces VALUES (19, 1, 3, 180, 0, 204, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (19, 1, 4, 240, 0, 264, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (20, 1, 0, 0, 0, 24, 24, 0.9, 'no_mask', 'no_mask', NULL, NULL);
INSERT INTO public.faces VALUES (20, 1, 1, 60, 0, 84, 24, 0.9, 'mask', 'mask', NULL, NULL);
INSERT INTO public.faces VALUES (20, 1, 2, 120, 0, 144, 24, 0.9, 'mask', 'mask', NULL, NULL);
INSERT INTO public.faces VALUES (20, 1, 3, 180, 0, 204, 24, 0.9, 'no_mask', 'no_mask', NULL, NULL);
INSERT INTO public.faces VALUES (20, 1, 4, 240, 0, 264, 24, 0.9, 'mask', 'mask', NULL, NULL);
INSERT INTO public.faces VALUES (20, 1, 5, 300, 0, 324, 24, 0.9, 'mask', 'mask', NULL, NULL);
INSERT INTO public.faces VALUES (20, 1, 6, 360, 0, 384, 24, 0.9, 'no_mask', 'no_mask', NULL, NULL);
INSERT INTO public.faces VALUES (20, 1, 7, 420, 0, 444, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (20, 1, 8, 480, 0, 504, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (21, 1, 0, 0, 0, 24, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (21, 1, 1, 60, 0, 84, 24, 0.9, 'mask', 'mask', NULL, NULL);
INSERT INTO public.faces VALUES (21, 1, 2, 120, 0, 144, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (21, 1, 3, 180, 0, 204, 24, 0.9, 'mask', 'mask', NULL, NULL);
INSERT INTO public.faces VALUES (21, 1, 4, 240, 0, 264, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (21, 1, 5, 300, 0, 324, 24, 0.9, 'mask', 'mask', NULL, NULL);
INSERT INTO public.faces VALUES (21, 1, 6, 360, 0, 384, 24, 0.9, 'mask', 'mask', NULL, NULL);
INSERT INTO public.faces VALUES (21, 1, 7, 420, 0, 444, 24, 0.9, 'no_mask', 'no_mask', NULL, NULL);
INSERT INTO public.faces VALUES (21, 1, 8, 480, 0, 504, 24, 0.9, 'no_mask', 'no_mask', NULL, NULL);
INSERT INTO public.faces VALUES (22, 1, 0, 0, 0, 24, 24, 0.9, 'mask', 'mask', NULL, NULL);
INSERT INTO public.faces VALUES (22, 1, 1, 60, 0, 84, 24, 0.9, 'no_mask', 'no_mask', NULL, NULL);
INSERT INTO public.faces VALUES (22, 1, 2, 120, 0, 144, 24, 0.9, 'mask', 'mask', NULL, NULL);
INSERT INTO public.faces VALUES (23, 1, 0, 0, 0, 24, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (23, 1, 1, 60, 0, 84, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (23, 1, 2, 120, 0, 144, 24, 0.9, 'mask', 'mask', NULL, NULL);
INSERT INTO public.faces VALUES (23, 1, 3, 180, 0, 204, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (24, 1, 0, 0, 0, 24, 24, 0.9, 'mask', 'mask', NULL, NULL);
INSERT INTO public.faces VALUES (24, 1, 1, 60, 0, 84, 24, 0.9, 'mask', 'mask', NULL, NULL);
INSERT INTO public.faces VALUES (24, 1, 2, 120, 0, 144, 24, 0.9, 'no_mask', NULL, NULL, NULL);
INSERT INTO public.faces VALUES (24, 1, 3, 180, 0, 204, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (24, 1, 4, 240, 0, 264, 24, 0.9, 'mask', 'mask', NULL, NULL);
INSERT INTO public.faces VALUES (24, 1, 5, 300, 0, 324, 24, 0.9, 'mask', NULL, NULL, NULL);
INSERT INTO public.faces VALUES (24, 1, 6, 360, 0, 384, 24, 0.9, 'mask', 'mask', NULL, NULL);
INSERT INTO public.faces VALUES (25, 1, 0, 0, 0, 24, 24, 0.9, 'no_mask', 'unsure', NULL, NULL);
INSERT INTO public.faces VALUES (25, 1, 1, 60, 0, 84, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (25, 1, 2, 120, 0, 144, 24, 0.9, 'mask', NULL, NULL, NULL);
INSERT INTO public.faces VALUES (25, 1, 3, 180, 0, 204, 24, 0.9, 'no_mask', 'no_mask', NULL, NULL);
INSERT INTO public.faces VALUES (25, 1, 4, 240, 0, 264, 24, 0.9, 'no_mask', 'no_mask', NULL, NULL);
INSERT INTO public.faces VALUES (25, 1, 5, 300, 0, 324, 24, 0.9, 'mask', 'mask', NULL, NULL);
INSERT INTO public.faces VALUES (25, 1, 6, 360, 0, 384, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (26, 1, 0, 0, 0, 24, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (26, 1, 1, 60, 0, 84, 24, 0.9, 'mask', 'mask', NULL, NULL);
INSERT INTO public.faces VALUES (26, 1, 2, 120, 0, 144, 24, 0.9, 'mask', 'mask', NULL, NULL);
INSERT INTO public.faces VALUES (26, 1, 3, 180, 0, 204, 24, 0.9, 'no_mask', 'no_mask', NULL, NULL);
INSERT INTO public.faces VALUES (26, 1, 4, 240, 0, 264, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (27, 1, 0, 0, 0, 24, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (27, 1, 1, 60, 0, 84, 24, 0.9, 'no_mask', 'no_mask', NULL, NULL);
INSERT INTO public.faces VALUES (27, 1, 2, 120, 0, 144, 24, 0.9, 'no_mask', 'no_mask', NULL, NULL);
INSERT INTO public.faces VALUES (27, 1, 3, 180, 0, 204, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (27, 1, 4, 240, 0, 264, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (27, 1, 5, 300, 0, 324, 24, 0.9, 'mask', 'mask', NULL, NULL);
INSERT INTO public.faces VALUES (27, 1, 6, 360, 0, 384, 24, 0.9, 'mask', 'mask', NULL, NULL);
INSERT INTO public.faces VALUES (27, 1, 7, 420, 0, 444, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (27, 1, 8, 480, 0, 504, 24, 0.9, 'mask', 'mask', NULL, NULL);
INSERT INTO public.faces VALUES (27, 1, 9, 540, 0, 564, 24, 0.9, 'unsure', 'unsure', NULL, NULL);
INSERT INTO public.faces VALUES (28, 1, 0, 0, 0, 24, 24, 0.9, 'no_mask', 'no_mask', NULL, NULL);
INSERT INTO public.faces VALUES (28, 1, 1, 60, 0, 84, 24, 0.9, 'mask', 'mask', NULL, NULL);
INSERT INTO public.faces VALUES (28, 1, 2, 120, 0, 144, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (28, 1, 3, 180, 0, 204, 24, 0.9, 'no_mask', 'no_mask', NULL, NULL);
INSERT INTO public.faces VALUES (29, 1, 0, 0, 0, 24, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (29, 1, 1, 60, 0, 84, 24, 0.9, 'mask', 'mask', NULL, NULL);
INSERT INTO public.faces VALUES (29, 1, 2, 120, 0, 144, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (29, 1, 3, 180, 0, 204, 24, 0.9, 'no_mask', 'no_mask', NULL, NULL);
INSERT INTO public.faces VALUES (29, 1, 4, 240, 0, 264, 24, 0.9, 'no_mask', 'no_mask', NULL, NULL);
INSERT INTO public.faces VALUES (29, 1, 5, 300, 0, 324, 24, 0.9, 'no_mask', 'no_mask', NULL, NULL);
INSERT INTO public.faces VALUES (29, 1, 6, 360, 0, 384, 24, 0.9, 'no_mask', 'no_mask', NULL, NULL);
INSERT INTO public.faces VALUES (29, 1, 7, 420, 0, 444, 24, 0.9, 'no_mask', 'no_mask', NULL, NULL);
INSERT INTO public.faces VALUES (29, 1, 8, 480, 0, 504, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (30, 1, 0, 0, 0, 24, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (30, 1, 1, 60, 0, 84, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (30, 1, 2, 120, 0, 144, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (30, 1, 3, 180, 0, 204, 24, 0.9, 'no_mask', 'no_mask', NULL, NULL);
INSERT INTO public.faces VALUES (30, 1, 4, 240, 0, 264, 24, 0.9, 'no_mask', 'no_mask', NULL, NULL);
INSERT INTO public.faces VALUES (30, 1, 5, 300, 0, 324, 24, 0.9, 'mask', 'mask', NULL, NULL);
INSERT INTO public.faces VALUES (30, 1, 6, 360, 0, 384, 24, 0.9, 'away', 'away', NULL, NULL);
INSERT INTO public.faces VALUES (30, 1, 7, 420, 0, 444, 24, 0.9, 'no_mask', 'no_mask', NULL, NULL);
INSERT INTO public.faces VALUES (30, 1, 8, 480, 0, 504, 24, 0.9, 'no_mask', 'no_mask', NULL, NULL);
INSERT INTO public.faces VALUES (32, 1, 0, 40.04728649880103, 31.801854785303743, 62.576638450878534, 61.79459778854898, 0.8, 'mask', 'mask', '\xf915fee5fc1d05e1d00c16eefc251b19283a03d5fbfaf1d40f292a08f8072a1f3420e6e423f0e6c7ae0603e8003f48290ab8d5f2dded9f8185051813f7ff3b0ed40bdbddf40e0a0c2c2a1eb3d337292a321dd4c81104d694d12544413119e6f6fd0605ceec224028fdf3e7e00d0a0af5122520251afcfce81c0ef6fa13f2f21910e4f8f711170009ecd1e3e80df3c9c1', 1);
INSERT INTO public.faces VALUES (31, 1, 0, 40.54784674928582, 29.07914685505548, 62.16389409574478, 58.06611054211412, 0.8, 'mask', 'mask', '\xece4cfe903f8edd1bd0a140d152e03f1102b00e4ec1318f4fb2e19282c2e00e904f5d5c2123b1df2e6122c213a27faf71ccedfb5d409f1d6fc3e4624f7b5f6f0e3d7a9819b051210ef1743f3e70ad9def80f080f342c10a4ff341f252f17d1ca24f7c392ee30433f3217def40e01fbc1fb253c20f5f7f4f3270204e61126211c03f2ddc82d080c0818eee40f06e40a04', 1);
INSERT INTO public.faces VALUES (33, 1, 0, 39.04644853699727, 29.193964573656494, 65.25690296237713, 58.36766376854039, 0.8, 'mask', 'mask', '\xcff7dfe803f7eac5f4171600fb2816f70c2ae7e30722f9d2fc1220212d26f5fd01dad0de122326f1e3182729390d090b1de6cbc3ccfed8cd2343230e04d2f100e7d5a381eb1213f10d0231fce810e101140b06f4252a11aaf1342c3327d6ce060007d9a0ea2d422f19ee0a30f00905d2fe2d3409eee3dbfb001006f61018161ffffcf4fd1c1efffb07e4fd0de3e7efd4', 1);


INSERT INTO public.facts VALUES ('corrected_from', 'd6136558b3f9298320500bda9be31cb51b8bab1f662cfcb505bca6a07628b1d1');
INSERT INTO public.facts VALUES ('frames', 's3://frames/');


INSERT INTO public.fixtures VALUES (1, 2, 1, 160, 120, 40.54784674928582, 29.07914685505548, 62.16389409574478, 58.06611054211412, '\xece4cfe903f8edd1bd0a140d152e03f1102b00e4ec1318f4fb2e19282c2e00e904f5d5c2123b1df2e6122c213a27faf71ccedfb5d409f1d6fc3e4624f7b5f6f0e3d7a9819b051210ef1743f3e70ad9def80f080f342c10a4ff341f252f17d1ca24f7c392ee30433f3217def40e01fbc1fb253c20f5f7f4f3270204e61126211c03f2ddc82d080c0818eee40f06e40a04', 3, '2020-11-02 12:00:00+00', '2020-11-02 13:00:00+00', true);


INSERT INTO public.host_pauses VALUES ('127.0.0.2', '2020-11-02 12:00:00+00', 1);


INSERT INTO public.hourly_counts VALUES (2, 1, '2020-11-02', '2020-11-02 12:00:00+00', 2, 0, 0, 0, 450, 0, NULL, 0, 0);
INSERT INTO public.hourly_counts VALUES (2, 1, '2020-11-02', '2020-11-02 13:00:00+00', 1, 0, 0, 0, 450, 0, NULL, 0, 0);
INSERT INTO public.hourly_counts VALUES (1, 1, '2020-11-02', '2020-11-02 12:00:00+00', 1, 1, 4, 0, 8640, 7, 24, 0, 0);
INSERT INTO public.hourly_counts VALUES (1, 1, '2020-11-02', '2020-11-02 13:00:00+00', 1, 1, 1, 0, 8640, 5, 24, 0, 0);
INSERT INTO public.hourly_counts VALUES (1, 1, '2020-11-02', '2020-11-02 14:00:00+00', 1, 1, 4, 1, 8640, 9, 24, 0, 0);
INSERT INTO public.hourly_counts VALUES (1, 1, '2020-11-02', '2020-11-02 15:00:00+00', 1, 1, 0, 0, 8640, 4, 24, 0, 0);
INSERT INTO public.hourly_counts VALUES (1, 1, '2020-11-02', '2020-11-02 16:00:00+00', 1, 0, 2, 0, 8640, 2, 24, 0, 0);
INSERT INTO public.hourly_counts VALUES (1, 1, '2020-11-02', '2020-11-02 17:00:00+00', 1, 0, 1, 0, 8640, 2, 24, 0, 0);
INSERT INTO public.hourly_counts VALUES (1, 1, '2020-11-02', '2020-11-02 18:00:00+00', 1, 5, 3, 0, 8640, 12, 24, 0, 0);
INSERT INTO public.hourly_counts VALUES (1, 1, '2020-11-02', '2020-11-02 19:00:00+00', 1, 5, 2, 2, 8640, 9, 24, 0, 0);
INSERT INTO public.hourly_counts VALUES (1, 1, '2020-11-02', '2020-11-02 20:00:00+00', 1, 2, 2, 0, 8640, 4, 24, 0, 0);
INSERT INTO public.hourly_counts VALUES (1, 1, '2020-11-02', '2020-11-02 21:00:00+00', 1, 4, 0, 0, 8640, 8, 24, 0, 0);
INSERT INTO public.hourly_counts VALUES (1, 1, '2020-11-03', '2020-11-03 12:00:00+00', 1, 1, 2, 0, 8640, 3, 24, 0, 0);
INSERT INTO public.hourly_counts VALUES (1, 1, '2020-11-03', '2020-11-03 13:00:00+00', 1, 1, 1, 0, 8640, 5, 24, 0, 0);
INSERT INTO public.hourly_counts VALUES (1, 1, '2020-11-03', '2020-11-03 14:00:00+00', 1, 1, 1, 0, 8640, 7, 24, 0, 0);
INSERT INTO public.hourly_counts VALUES (1, 1, '2020-11-03', '2020-11-03 15:00:00+00', 1, 1, 2, 1, 8640, 7, 24, 0, 0);
INSERT INTO public.hourly_counts VALUES (1, 1, '2020-11-03', '2020-11-03 16:00:00+00', 1, 3, 2, 0, 8640, 7, 24, 0, 0);
INSERT INTO public.hourly_counts VALUES (1, 1, '2020-11-03', '2020-11-03 17:00:00+00', 1, 1, 0, 0, 8640, 4, 24, 0, 0);
INSERT INTO public.hourly_counts VALUES (1, 1, '2020-11-03', '2020-11-03 18:00:00+00', 1, 1, 2, 0, 8640, 4, 24, 0, 0);
INSERT INTO public.hourly_counts VALUES (1, 1, '2020-11-03', '2020-11-03 19:00:00+00', 1, 4, 1, 0, 8640, 8, 24, 0, 0);
INSERT INTO public.hourly_counts VALUES (1, 1, '2020-11-03', '2020-11-03 20:00:00+00', 1, 1, 1, 0, 8640, 4, 24, 0, 0);
INSERT INTO public.hourly_counts VALUES (1, 1, '2020-11-03', '2020-11-03 21:00:00+00', 1, 4, 2, 0, 8640, 8, 24, 0, 0);
INSERT INTO public.hourly_counts VALUES (1, 1, '2020-11-04', '2020-11-04 12:00:00+00', 1, 4, 2, 0, 8640, 8, 24, 0, 0);
INSERT INTO public.hourly_counts VALUES (1, 1, '2020-11-04', '2020-11-04 13:00:00+00', 1, 1, 1, 0, 8640, 2, 24, 0, 0);
INSERT INTO public.hourly_counts VALUES (1, 1, '2020-11-04', '2020-11-04 14:00:00+00', 1, 1, 0, 0, 8640, 3, 24, 0, 0);
INSERT INTO public.hourly_counts VALUES (1, 1, '2020-11-04', '2020-11-04 15:00:00+00', 1, 3, 0, 0, 8640, 4, 24, 0, 0);
INSERT INTO public.hourly_counts VALUES (1, 1, '2020-11-04', '2020-11-04 16:00:00+00', 1, 1, 2, 0, 8640, 5, 24, 0, 0);
INSERT INTO public.hourly_counts VALUES (1, 1, '2020-11-04', '2020-11-04 17:00:00+00', 1, 2, 1, 0, 8640, 4, 24, 0, 0);
INSERT INTO public.hourly_counts VALUES (1, 1, '2020-11-04', '2020-11-04 18:00:00+00', 1, 3, 2, 1, 8640, 9, 24, 0, 0);
INSERT INTO public.hourly_counts VALUES (1, 1, '2020-11-04', '2020-11-04 19:00:00+00', 1, 1, 1, 0, 8640, 3, 24, 0, 0);
INSERT INTO public.hourly_counts VALUES (1, 1, '2020-11-04', '2020-11-04 20:00:00+00', 1, 1, 5, 0, 8640, 8, 24, 0, 0);
INSERT INTO public.hourly_counts VALUES (1, 1, '2020-11-04', '2020-11-04 21:00:00+00', 1, 1, 4, 0, 8640, 8, 24, 0, 0);


INSERT INTO public.labelled_samples VALUES (1, 2, 1, '2027-01-04 14:09:59.766334+00', 'labels.json', '{"frames": [[["mask", "mask", "masked", 1.0], ["mask", "mask", "masked", 1.0], ["missed", "missed", "masked", 1.0], ["no_mask", "no_mask", "bare", 1.0], ["no_mask", "no_mask", "bare", 1.0], ["no_mask", "no_mask", "bare", 1.0]], [["mask", "mask", "masked", 1.0], ["mask", "mask", "masked", 1.0], ["mask", "mask", "masked", 1.0], ["no_mask", "no_mask", "bare", 1.0], ["no_mask", "no_mask", "bare", 1.0], ["missed", "missed", "bare", 1.0]], [["mask", "mask", "masked", 1.0], ["mask", "mask", "masked", 1.0], ["missed", "missed", "masked", 1.0], ["no_mask", "no_mask", "bare", 1.0], ["no_mask", "no_mask", "bare", 1.0], ["no_mask", "no_mask", "bare", 1.0]], [["mask", "mask", "masked", 1.0], ["mask", "mask", "masked", 1.0], ["mask", "mask", "masked", 1.0], ["no_mask", "no_mask", "bare", 1.0], ["no_mask", "no_mask", "bare", 1.0], ["missed", "missed", "bare", 1.0]], [["mask", "mask", "masked", 1.0], ["mask", "mask", "masked", 1.0], ["missed", "missed", "masked", 1.0], ["no_mask", "no_mask", "bare", 1.0], ["no_mask", "no_mask", "bare", 1.0], ["no_mask", "no_mask", "bare", 1.0]], [["mask", "mask", "masked", 1.0], ["mask", "mask", "masked", 1.0], ["mask", "mask", "masked", 1.0], ["no_mask", "no_mask", "bare", 1.0], ["no_mask", "no_mask", "bare", 1.0], ["missed", "missed", "bare", 1.0]], [["mask", "mask", "masked", 1.0], ["mask", "mask", "masked", 1.0], ["missed", "missed", "masked", 1.0], ["no_mask", "no_mask", "bare", 1.0], ["no_mask", "no_mask", "bare", 1.0], ["no_mask", "no_mask", "bare", 1.0]], [["mask", "mask", "masked", 1.0], ["mask", "mask", "masked", 1.0], ["mask", "mask", "masked", 1.0], ["no_mask", "no_mask", "bare", 1.0], ["no_mask", "no_mask", "bare", 1.0], ["missed", "missed", "bare", 1.0]], [["mask", "mask", "masked", 1.0], ["mask", "mask", "masked", 1.0], ["missed", "missed", "masked", 1.0], ["no_mask", "no_mask", "bare", 1.0], ["no_mask", "no_mask", "bare", 1.0], ["no_mask", "no_mask", "bare", 1.0]], [["mask", "mask", "masked", 1.0], ["mask", "mask", "masked", 1.0], ["mask", "mask", "masked", 1.0], ["no_mask", "no_mask", "bare", 1.0], ["no_mask", "no_mask", "bare", 1.0], ["missed", "missed", "bare", 1.0]]], "times": [null, null, null, null, null, null, null, null, null, null], "population": null, "conditions": {"face_width": 20, "poor_light": 0.0}, "sample": {"capture_ids": [], "sightings": [0, 0]}}');


INSERT INTO public.models VALUES (1, '6669727374000000000000000000000000000000000000000000000000000000', 'first', true, false, '\x', true, 20, NULL);


INSERT INTO public.open_attempts VALUES (36, 2, NULL, NULL, NULL, NULL);


INSERT INTO public.orphans VALUES ('2/day/late', 36, '2020-11-02 12:00:00+00', '2020-11-02 12:00:00+00');


INSERT INTO public.review_answers VALUES (1, 1, 'ana', 'facing_away', '2027-01-04 14:09:47.06386+00');
INSERT INTO public.review_answers VALUES (2, 2, 'ana', 'facing_away', '2027-01-04 14:09:47.17167+00');
INSERT INTO public.review_answers VALUES (3, 3, 'ana', 'masked', '2027-01-04 14:09:47.282553+00');
INSERT INTO public.review_answers VALUES (4, 4, 'ana', 'bare', '2027-01-04 14:09:47.654328+00');
INSERT INTO public.review_answers VALUES (5, 5, 'ana', 'masked', '2027-01-04 14:09:47.785224+00');
INSERT INTO public.review_answers VALUES (6, 6, 'ana', 'bare', '2027-01-04 14:09:47.864644+00');
INSERT INTO public.review_answers VALUES (7, 7, 'ana', 'bare', '2027-01-04 14:09:48.098346+00');
INSERT INTO public.review_answers VALUES (8, 8, 'ana', 'masked', '2027-01-04 14:09:48.128344+00');
INSERT INTO public.review_answers VALUES (9, 9, 'ana', 'bare', '2027-01-04 14:09:48.159754+00');
INSERT INTO public.review_answers VALUES (10, 10, 'ana', 'masked', '2027-01-04 14:09:48.633086+00');
INSERT INTO public.review_answers VALUES (11, 11, 'ana', 'masked', '2027-01-04 14:09:48.756475+00');
INSERT INTO public.review_answers VALUES (12, 12, 'ana', 'masked', '2027-01-04 14:09:48.880008+00');
INSERT INTO public.review_answers VALUES (13, 13, 'ana', 'bare', '2027-01-04 14:09:49.256853+00');
INSERT INTO public.review_answers VALUES (14, 14, 'ana', 'bare', '2027-01-04 14:09:49.352558+00');
INSERT INTO public.review_answers VALUES (15, 15, 'ana', 'bare', '2027-01-04 14:09:49.428469+00');
INSERT INTO public.review_answers VALUES (16, 16, 'ana', 'facing_away', '2027-01-04 14:09:49.870323+00');
INSERT INTO public.review_answers VALUES (17, 17, 'ana', 'facing_away', '2027-01-04 14:09:49.908702+00');
INSERT INTO public.review_answers VALUES (18, 18, 'ana', 'masked', '2027-01-04 14:09:50.053956+00');
INSERT INTO public.review_answers VALUES (19, 19, 'ana', 'masked', '2027-01-04 14:09:50.517009+00');
INSERT INTO public.review_answers VALUES (20, 20, 'ana', 'masked', '2027-01-04 14:09:50.543733+00');
INSERT INTO public.review_answers VALUES (21, 21, 'ana', 'facing_away', '2027-01-04 14:09:50.600653+00');
INSERT INTO public.review_answers VALUES (22, 22, 'ana', 'cant_tell', '2027-01-04 14:09:50.863382+00');
INSERT INTO public.review_answers VALUES (23, 23, 'ana', 'masked', '2027-01-04 14:09:50.952898+00');
INSERT INTO public.review_answers VALUES (24, 24, 'ana', 'bare', '2027-01-04 14:09:51.045759+00');
INSERT INTO public.review_answers VALUES (25, 25, 'ana', 'cant_tell', '2027-01-04 14:09:51.42523+00');
INSERT INTO public.review_answers VALUES (26, 26, 'ana', 'bare', '2027-01-04 14:09:51.495156+00');
INSERT INTO public.review_answers VALUES (27, 27, 'ana', 'masked', '2027-01-04 14:09:51.569508+00');
INSERT INTO public.review_answers VALUES (28, 28, 'ana', 'masked', '2027-01-04 14:09:51.977372+00');
INSERT INTO public.review_answers VALUES (29, 29, 'ana', 'facing_away', '2027-01-04 14:09:52.070948+00');
INSERT INTO public.review_answers VALUES (30, 30, 'ana', 'facing_away', '2027-01-04 14:09:52.164936+00');
INSERT INTO public.review_answers VALUES (31, 31, 'ana', 'masked', '2027-01-04 14:09:52.892451+00');
INSERT INTO public.review_answers VALUES (32, 32, 'ana', 'bare', '2027-01-04 14:09:53.0362+00');
INSERT INTO public.review_answers VALUES (33, 33, 'ana', 'bare', '2027-01-04 14:09:53.129096+00');
INSERT INTO public.review_answers VALUES (34, 34, 'ana', 'bare', '2027-01-04 14:09:53.506978+00');
INSERT INTO public.review_answers VALUES (35, 35, 'ana', 'masked', '2027-01-04 14:09:53.636638+00');
INSERT INTO public.review_answers VALUES (36, 36, 'ana', 'masked', '2027-01-04 14:09:53.789217+00');
INSERT INTO public.review_answers VALUES (37, 37, 'ana', 'cant_tell', '2027-01-04 14:09:54.339006+00');
INSERT INTO public.review_answers VALUES (38, 38, 'ana', 'facing_away', '2027-01-04 14:09:54.5085+00');
INSERT INTO public.review_answers VALUES (39, 39, 'ana', 'bare', '2027-01-04 14:09:54.547266+00');
INSERT INTO public.review_answers VALUES (40, 40, 'ana', 'bare', '2027-01-04 14:09:55.146616+00');
INSERT INTO public.review_answers VALUES (41, 41, 'ana', 'facing_away', '2027-01-04 14:09:55.238798+00');
INSERT INTO public.review_answers VALUES (42, 42, 'ana', 'bare', '2027-01-04 14:09:55.268902+00');
INSERT INTO public.review_answers VALUES (43, 43, 'ana', 'masked', '2027-01-04 14:09:55.84254+00');
INSERT INTO public.review_answers VALUES (44, 44, 'ana', 'facing_away', '2027-01-04 14:09:55.892908+00');
INSERT INTO public.review_answers VALUES (45, 45, 'ana', 'facing_away', '2027-01-04 14:09:55.959953+00');
INSERT INTO public.review_answers VALUES (46, 46, 'ana', 'cant_tell', '2027-01-04 14:09:56.201404+00');
INSERT INTO public.review_answers VALUES (47, 47, 'ana', 'masked', '2027-01-04 14:09:56.215667+00');
INSERT INTO public.review_answers VALUES (48, 48, 'ana', 'bare', '2027-01-04 14:09:56.229131+00');
INSERT INTO public.review_answers VALUES (49, 49, 'ana', 'cant_tell', '2027-01-04 14:09:56.644823+00');
INSERT INTO public.review_answers VALUES (50, 50, 'ana', 'facing_away', '2027-01-04 14:09:56.721449+00');
INSERT INTO public.review_answers VALUES (51, 51, 'ana', 'cant_tell', '2027-01-04 14:09:56.810349+00');
INSERT INTO public.review_answers VALUES (52, 52, 'ana', 'masked', '2027-01-04 14:09:57.151602+00');
INSERT INTO public.review_answers VALUES (53, 53, 'ana', 'facing_away', '2027-01-04 14:09:57.199729+00');
INSERT INTO public.review_answers VALUES (54, 54, 'ana', 'masked', '2027-01-04 14:09:57.279576+00');
INSERT INTO public.review_answers VALUES (55, 55, 'ana', 'facing_away', '2027-01-04 14:09:57.628205+00');
INSERT INTO public.review_answers VALUES (56, 56, 'ana', 'masked', '2027-01-04 14:09:57.806726+00');
INSERT INTO public.review_answers VALUES (57, 57, 'ana', 'masked', '2027-01-04 14:09:57.966371+00');
INSERT INTO public.review_answers VALUES (58, 58, 'ana', 'bare', '2027-01-04 14:09:58.269392+00');
INSERT INTO public.review_answers VALUES (59, 59, 'ana', 'bare', '2027-01-04 14:09:58.300666+00');
INSERT INTO public.review_answers VALUES (60, 60, 'ana', 'bare', '2027-01-04 14:09:58.319774+00');
INSERT INTO public.review_answers VALUES (61, 1, 'ben', 'facing_away', '2027-01-04 14:09:58.721435+00');
INSERT INTO public.review_answers VALUES (62, 2, 'ben', 'facing_away', '2027-01-04 14:09:58.812163+00');
INSERT INTO public.review_answers VALUES (63, 3, 'ben', 'masked', '2027-01-04 14:09:58.870968+00');
INSERT INTO public.review_answers VALUES (64, 4, 'ben', 'bare', '2027-01-04 14:09:59.379931+00');
INSERT INTO public.review_answers VALUES (65, 5, 'ben', 'masked', '2027-01-04 14:09:59.536561+00');


INSERT INTO public.review_heads VALUES (1, 1, 19, 240, 0, 264, 24, 'other');
INSERT INTO public.review_heads VALUES (2, 1, 15, 240, 0, 264, 24, 'other');
INSERT INTO public.review_heads VALUES (3, 1, 4, 240, 0, 264, 24, 'mask');
INSERT INTO public.review_heads VALUES (4, 1, 13, 300, 0, 324, 24, 'no_mask');
INSERT INTO public.review_heads VALUES (5, 1, 10, 180, 0, 204, 24, 'mask');
INSERT INTO public.review_heads VALUES (6, 1, 14, 60, 0, 84, 24, 'no_mask');
INSERT INTO public.review_heads VALUES (7, 1, 11, 180, 0, 204, 24, 'no_mask');
INSERT INTO public.review_heads VALUES (8, 1, 16, 180, 0, 204, 24, 'mask');
INSERT INTO public.review_heads VALUES (9, 1, 3, 420, 0, 444, 24, 'no_mask');
INSERT INTO public.review_heads VALUES (10, 1, 20, 240, 0, 264, 24, 'mask');
INSERT INTO public.review_heads VALUES (11, 1, 13, 180, 0, 204, 24, 'mask');
INSERT INTO public.review_heads VALUES (12, 1, 19, 120, 0, 144, 24, 'mask');
INSERT INTO public.review_heads VALUES (13, 1, 5, 120, 0, 144, 24, 'no_mask');
INSERT INTO public.review_heads VALUES (14, 1, 3, 120, 0, 144, 24, 'no_mask');
INSERT INTO public.review_heads VALUES (15, 1, 1, 60, 0, 84, 24, 'no_mask');
INSERT INTO public.review_heads VALUES (16, 1, 18, 60, 0, 84, 24, 'other');
INSERT INTO public.review_heads VALUES (17, 1, 6, 120, 0, 144, 24, 'other');
INSERT INTO public.review_heads VALUES (18, 1, 8, 420, 0, 444, 24, 'mask');
INSERT INTO public.review_heads VALUES (19, 1, 18, 300, 0, 324, 24, 'mask');
INSERT INTO public.review_heads VALUES (20, 1, 14, 180, 0, 204, 24, 'faint_mask');
INSERT INTO public.review_heads VALUES (21, 1, 20, 480, 0, 504, 24, 'other');
INSERT INTO public.review_heads VALUES (22, 1, 9, 120, 0, 144, 24, 'faint_mask');
INSERT INTO public.review_heads VALUES (23, 1, 11, 120, 0, 144, 24, 'mask');
INSERT INTO public.review_heads VALUES (24, 1, 7, 540, 0, 564, 24, 'no_mask');
INSERT INTO public.review_heads VALUES (25, 1, 16, 300, 0, 324, 24, 'faint_no_mask');
INSERT INTO public.review_heads VALUES (26, 1, 19, 60, 0, 84, 24, 'no_mask');
INSERT INTO public.review_heads VALUES (27, 1, 15, 120, 0, 144, 24, 'mask');
INSERT INTO public.review_heads VALUES (28, 1, 18, 240, 0, 264, 24, 'mask');
INSERT INTO public.review_heads VALUES (29, 1, 10, 240, 0, 264, 24, 'other');
INSERT INTO public.review_heads VALUES (30, 1, 2, 300, 0, 324, 24, 'other');
INSERT INTO public.review_heads VALUES (31, 1, 8, 360, 0, 384, 24, 'mask');
INSERT INTO public.review_heads VALUES (32, 1, 18, 420, 0, 444, 24, 'no_mask');
INSERT INTO public.review_heads VALUES (33, 1, 3, 300, 0, 324, 24, 'unsure');
INSERT INTO public.review_heads VALUES (34, 1, 11, 60, 0, 84, 24, 'no_mask');
INSERT INTO public.review_heads VALUES (35, 1, 1, 360, 0, 384, 24, 'mask');
INSERT INTO public.review_heads VALUES (36, 1, 14, 240, 0, 264, 24, 'mask');
INSERT INTO public.review_heads VALUES (37, 1, 3, 240, 0, 264, 24, 'faint_mask');
INSERT INTO public.review_heads VALUES (38, 1, 1, 480, 0, 504, 24, 'other');
INSERT INTO public.review_heads VALUES (39, 1, 1, 240, 0, 264, 24, 'no_mask');
INSERT INTO public.review_heads VALUES (40, 1, 7, 660, 0, 684, 24, 'no_mask');
INSERT INTO public.review_heads VALUES (41, 1, 4, 60, 0, 84, 24, 'other');
INSERT INTO public.review_heads VALUES (42, 1, 9, 180, 0, 204, 24, 'no_mask');
INSERT INTO public.review_heads VALUES (43, 1, 9, 60, 0, 84, 24, 'mask');
INSERT INTO public.review_heads VALUES (44, 1, 7, 300, 0, 324, 24, 'mask');
INSERT INTO public.review_heads VALUES (45, 1, 16, 120, 0, 144, 24, 'other');
INSERT INTO public.review_heads VALUES (46, 1, 8, 480, 0, 504, 24, 'unsure_mask');
INSERT INTO public.review_heads VALUES (47, 1, 10, 60, 0, 84, 24, 'mask');
INSERT INTO public.review_heads VALUES (48, 1, 20, 180, 0, 204, 24, 'no_mask');
INSERT INTO public.review_heads VALUES (49, 1, 8, 120, 0, 144, 24, 'unsure_no_mask');
INSERT INTO public.review_heads VALUES (50, 1, 10, 420, 0, 444, 24, 'other');
INSERT INTO public.review_heads VALUES (51, 1, 10, 540, 0, 564, 24, 'faint_mask');
INSERT INTO public.review_heads VALUES (52, 1, 9, 300, 0, 324, 24, 'mask');
INSERT INTO public.review_heads VALUES (53, 1, 17, 240, 0, 264, 24, 'other');
INSERT INTO public.review_heads VALUES (54, 1, 7, 720, 0, 744, 24, 'mask');
INSERT INTO public.review_heads VALUES (55, 1, 18, 180, 0, 204, 24, 'other');
INSERT INTO public.review_heads VALUES (56, 1, 18, 120, 0, 144, 24, 'mask');
INSERT INTO public.review_heads VALUES (57, 1, 3, 480, 0, 504, 24, 'mask');
INSERT INTO public.review_heads VALUES (58, 1, 20, 360, 0, 384, 24, 'no_mask');
INSERT INTO public.review_heads VALUES (59, 1, 12, 60, 0, 84, 24, 'no_mask');
INSERT INTO public.review_heads VALUES (60, 1, 1, 420, 0, 444, 24, 'no_mask');


INSERT INTO public.review_samples VALUES (1, 1, 1, '2027-01-04 14:09:46.316144+00', 20, '{"no_mask": 33, "other": 44, "faint_no_mask": 2, "mask": 38, "faint_mask": 5, "unsure": 2, "unsure_no_mask": 1, "unsure_mask": 1}', '[["ignore", 0.0, 0.0, 0.02, 1.0]]');


INSERT INTO public.scenes VALUES (2, 891288, '2020-11-02 12:00:00+00', '\xec33f6fcb9df06b71105a719e94334010c071fee0d0d0d35e10243ec1de802cceafe0b1df8ad060de00b4eb5e505d4fc27ff0c05c1da05370d2a12ee1b03f338aadce30e20f77ef3ef1817ead9082318ceec23db1bdbddf30e050021041fd73002c34ee8c7093303175bbcfef31d5216e9d31d1fd40aaf2a37f3e8ddf2f205d4d6c5fe17ed05f9e868202428f9061d1f5110f8f6ea27f1fde51917c7de13a9addfa8eec61f9a24d41f211fc81f1f373f0e38e743a302f42f002beeedb5102d07e216ed381e0e24004733ea052426ef031bfaa420e9dc2383e2050febf60efac9a7021b34110800ec3b1b082c0206d2e62515b926fbbcf4c64c2732d4f2f6d7f6d4c42930d2d5c8172cff60daf1fe2b20ff173008f3ef19dec006f611140bbc1bdc020502f3cfc92ae308f8e8f22a1f1f050007fcffee2202000a2d0500e11dee', false);
INSERT INTO public.scenes VALUES (2, 891289, '2020-11-02 12:30:00+00', '\xe937f9fbb1de08b31001a719ed442d0416031fef0d0d0c36de0249e923eafcd0e8000a18f3a90013e9114cb2df03d1f62afc0904bcd90e3c112e0ee81f0ff937a5dbeb121ff573e7f21a16efd50b211ac9ef25d31bd9e3f10f070224091cd837feca52e2c6082d001360bd04ee234e16edd21a18d305af273becede0f8f508d6d9c9011bed07f7e4661a2928f50520254e0bf9efe52ceefdf1190ec5e118a5abe3a2efc41e9728d6171c1dc81e2636520a38e63fb002ef30052df2e9b40e2402d812e5381f0f1fff4c35e9032427e9001afaa924f5d62f81e10e10ecf50cf7caac011b2d130afbee3f180333fd0ccfe92b14c01d00b9eec44d292cd1edf2defddbc42638ccd9c9142c015cd6eeff2926fc123904f3f623ddc1fef40f0e0bbf19e0040a06f6c9c72de407f4e8f624192409fd06f7fde9210afb0e2b02fde720e8', false);
INSERT INTO public.scenes VALUES (2, 891290, '2020-11-02 13:00:00+00', '\xe933f901b5da05b71006a422e94933051bfd20eb08090533eafe48e71deefdcee0010b1df6a3f513e70b50b1e308caf72cf61306bcd7093f1b2f10e0240df43fa3dee91718f07ae8f41c13eed1092916cbe627cf18d0dff81510072c011fd932febc4ce6cb032f06175fbd05ef225d18e3d11e20c804ae2c33f2e9dafdf60dd2d6cb0a13f008fada7321262aef001e184e0cf1f7e734eefbea1b17cae0159db0e49fefc4219c24d5191b1dbb2418334a0f47e244ab06ed2a0932eeeab111290bd90fe73b160a23fc502fe3031f26ef1022fa9c20f0dc2b81e60f1ceef702f4cfac001b32170f00e7401a0a2c020aceea270eb72604beeec2502f27cfeaf5d4f8dac02035c5d8c41c300763daefff302004123407f7f224d8b400fb130b06bd19df08090ef4cbc12ce60bfae5ed29182a09fb12f3fbeb280bf9122cf8fed51ced', false);


INSERT INTO public.set_aside VALUES (35, 1, 'the picture is truncated or damaged');


INSERT INTO public.troubles VALUES ('camera 2', '2020-11-02 12:00:00+00', '2020-11-02 12:00:00+00', '2020-11-02 12:00:00+00', NULL);


INSERT INTO public.view_changes VALUES (2, '2020-11-02 11:00:00+00', '2020-11-02 12:00:00+00');


INSERT INTO public.workers VALUES ('machine:1:0000', 'beat', NULL, '2020-11-02 12:00:00+00', '2020-11-02 12:00:00+00');


INSERT INTO public.zones VALUES (1, 1, 'ignore', 0, 0, 0.02, 1);


SELECT pg_catalog.setval('public.alerts_id_seq', 1, true);


SELECT pg_catalog.setval('public.cameras_id_seq', 2, true);


SELECT pg_catalog.setval('public.captures_id_seq', 36, true);


SELECT pg_catalog.setval('public.exclusions_id_seq', 1, true);


SELECT pg_catalog.setval('public.fixtures_id_seq', 1, true);


SELECT pg_catalog.setval('public.labelled_samples_id_seq', 1, true);


SELECT pg_catalog.setval('public.models_id_seq', 1, true);


SELECT pg_catalog.setval('public.review_answers_id_seq', 65, true);


SELECT pg_catalog.setval('public.review_heads_id_seq', 60, true);


SELECT pg_catalog.setval('public.review_samples_id_seq', 1, true);


SELECT pg_catalog.setval('public.zones_id_seq', 1, true);


ALTER TABLE ONLY public.alembic_version
    ADD CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num);


ALTER TABLE ONLY public.alerts
    ADD CONSTRAINT alerts_pkey PRIMARY KEY (id);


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


ALTER TABLE ONLY public.corrections
    ADD CONSTRAINT corrections_pkey PRIMARY KEY (camera_id, model_id, first_day);


ALTER TABLE ONLY public.daily_counts
    ADD CONSTRAINT daily_counts_pkey PRIMARY KEY (camera_id, model_id, day);


ALTER TABLE ONLY public.exclusions
    ADD CONSTRAINT exclusions_pkey PRIMARY KEY (id);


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


ALTER TABLE ONLY public.labelled_samples
    ADD CONSTRAINT labelled_samples_pkey PRIMARY KEY (id);


ALTER TABLE ONLY public.models
    ADD CONSTRAINT models_hash_key UNIQUE (hash);


ALTER TABLE ONLY public.models
    ADD CONSTRAINT models_pkey PRIMARY KEY (id);


ALTER TABLE ONLY public.open_attempts
    ADD CONSTRAINT open_attempts_camera_id_key UNIQUE (camera_id);


ALTER TABLE ONLY public.open_attempts
    ADD CONSTRAINT open_attempts_pkey PRIMARY KEY (capture_id);


ALTER TABLE ONLY public.orphans
    ADD CONSTRAINT orphans_pkey PRIMARY KEY (stem);


ALTER TABLE ONLY public.review_answers
    ADD CONSTRAINT review_answers_head_id_key UNIQUE (head_id, reviewer);


ALTER TABLE ONLY public.review_answers
    ADD CONSTRAINT review_answers_pkey PRIMARY KEY (id);


ALTER TABLE ONLY public.review_heads
    ADD CONSTRAINT review_heads_pkey PRIMARY KEY (id);


ALTER TABLE ONLY public.review_samples
    ADD CONSTRAINT review_samples_pkey PRIMARY KEY (id);


ALTER TABLE ONLY public.scenes
    ADD CONSTRAINT scenes_pkey PRIMARY KEY (camera_id, slot);


ALTER TABLE ONLY public.set_aside
    ADD CONSTRAINT set_aside_pkey PRIMARY KEY (capture_id, model_id);


ALTER TABLE ONLY public.troubles
    ADD CONSTRAINT troubles_pkey PRIMARY KEY (key);


ALTER TABLE ONLY public.view_changes
    ADD CONSTRAINT view_changes_pkey PRIMARY KEY (camera_id, new_view_at);


ALTER TABLE ONLY public.workers
    ADD CONSTRAINT workers_pkey PRIMARY KEY (name, role);


ALTER TABLE ONLY public.zones
    ADD CONSTRAINT zones_pkey PRIMARY KEY (id);


CREATE INDEX alerts_by_sending ON public.alerts USING btree (sent_at);


CREATE INDEX backlog_in_order ON public.backlog USING btree (priority, capture_id);


CREATE UNIQUE INDEX captures_archived ON public.captures USING btree (camera_id, digest) WHERE (digest IS NOT NULL);


CREATE INDEX captures_by_camera ON public.captures USING btree (camera_id, captured_at);


CREATE INDEX captures_stored ON public.captures USING btree (due_at) WHERE (frame_bytes IS NOT NULL);


CREATE INDEX daily_counts_by_day ON public.daily_counts USING btree (model_id, day);


CREATE INDEX ix_exclusions_camera_id ON public.exclusions USING btree (camera_id);


CREATE INDEX ix_fixtures_camera_id ON public.fixtures USING btree (camera_id);


CREATE INDEX ix_review_heads_capture_id ON public.review_heads USING btree (capture_id);


CREATE INDEX ix_review_heads_sample_id ON public.review_heads USING btree (sample_id);


CREATE INDEX ix_review_samples_camera_id ON public.review_samples USING btree (camera_id);


CREATE INDEX ix_zones_camera_id ON public.zones USING btree (camera_id);


CREATE UNIQUE INDEX one_counting_model ON public.models USING btree (counting) WHERE counting;


CREATE INDEX orphans_in_order ON public.orphans USING btree (check_at);


CREATE INDEX scenes_to_check ON public.scenes USING btree (camera_id) WHERE (NOT checked);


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


ALTER TABLE ONLY public.corrections
    ADD CONSTRAINT corrections_camera_id_fkey FOREIGN KEY (camera_id) REFERENCES public.cameras(id) ON DELETE CASCADE;


ALTER TABLE ONLY public.corrections
    ADD CONSTRAINT corrections_model_id_fkey FOREIGN KEY (model_id) REFERENCES public.models(id);


ALTER TABLE ONLY public.daily_counts
    ADD CONSTRAINT daily_counts_camera_id_fkey FOREIGN KEY (camera_id) REFERENCES public.cameras(id) ON DELETE CASCADE;


ALTER TABLE ONLY public.daily_counts
    ADD CONSTRAINT daily_counts_model_id_fkey FOREIGN KEY (model_id) REFERENCES public.models(id);


ALTER TABLE ONLY public.exclusions
    ADD CONSTRAINT exclusions_camera_id_fkey FOREIGN KEY (camera_id) REFERENCES public.cameras(id) ON DELETE CASCADE;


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


ALTER TABLE ONLY public.labelled_samples
    ADD CONSTRAINT labelled_samples_camera_id_fkey FOREIGN KEY (camera_id) REFERENCES public.cameras(id) ON DELETE CASCADE;


ALTER TABLE ONLY public.labelled_samples
    ADD CONSTRAINT labelled_samples_model_id_fkey FOREIGN KEY (model_id) REFERENCES public.models(id);


ALTER TABLE ONLY public.open_attempts
    ADD CONSTRAINT open_attempts_camera_id_fkey FOREIGN KEY (camera_id) REFERENCES public.cameras(id) ON DELETE CASCADE;


ALTER TABLE ONLY public.open_attempts
    ADD CONSTRAINT open_attempts_capture_id_fkey FOREIGN KEY (capture_id) REFERENCES public.captures(id) ON DELETE CASCADE;


ALTER TABLE ONLY public.review_answers
    ADD CONSTRAINT review_answers_head_id_fkey FOREIGN KEY (head_id) REFERENCES public.review_heads(id) ON DELETE CASCADE;


ALTER TABLE ONLY public.review_heads
    ADD CONSTRAINT review_heads_capture_id_fkey FOREIGN KEY (capture_id) REFERENCES public.captures(id) ON DELETE CASCADE;


ALTER TABLE ONLY public.review_heads
    ADD CONSTRAINT review_heads_sample_id_fkey FOREIGN KEY (sample_id) REFERENCES public.review_samples(id) ON DELETE CASCADE;


ALTER TABLE ONLY public.review_samples
    ADD CONSTRAINT review_samples_camera_id_fkey FOREIGN KEY (camera_id) REFERENCES public.cameras(id) ON DELETE CASCADE;


ALTER TABLE ONLY public.review_samples
    ADD CONSTRAINT review_samples_model_id_fkey FOREIGN KEY (model_id) REFERENCES public.models(id);


ALTER TABLE ONLY public.scenes
    ADD CONSTRAINT scenes_camera_id_fkey FOREIGN KEY (camera_id) REFERENCES public.cameras(id) ON DELETE CASCADE;


ALTER TABLE ONLY public.set_aside
    ADD CONSTRAINT set_aside_capture_id_fkey FOREIGN KEY (capture_id) REFERENCES public.captures(id) ON DELETE CASCADE;


ALTER TABLE ONLY public.set_aside
    ADD CONSTRAINT set_aside_model_id_fkey FOREIGN KEY (model_id) REFERENCES public.models(id);


ALTER TABLE ONLY public.view_changes
    ADD CONSTRAINT view_changes_camera_id_fkey FOREIGN KEY (camera_id) REFERENCES public.cameras(id) ON DELETE CASCADE;


ALTER TABLE ONLY public.zones
    ADD CONSTRAINT zones_camera_id_fkey FOREIGN KEY (camera_id) REFERENCES public.cameras(id) ON DELETE CASCADE;


