--
-- PostgreSQL database dump
--


-- Dumped from database version 15.18 (Debian 15.18-0+deb12u1)
-- Dumped by pg_dump version 15.18 (Debian 15.18-0+deb12u1)

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'SQL_ASCII';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

--
-- Name: river_job_state; Type: TYPE; Schema: public; Owner: -
--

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


--
-- Name: river_job_state_in_bitmask(bit, public.river_job_state); Type: FUNCTION; Schema: public; Owner: -
--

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


--
-- Name: lode_changes; Type: SEQUENCE; Schema: public; Owner: -
--

CREATE SEQUENCE public.lode_changes
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


SET default_tablespace = '';

SET default_table_access_method = heap;

--
-- Name: lode_migrations; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.lode_migrations (
    version integer NOT NULL
);


--
-- Name: lode_nodes; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.lode_nodes (
    id text NOT NULL,
    url text NOT NULL,
    secret text NOT NULL,
    expires timestamp with time zone NOT NULL,
    steady_from timestamp with time zone NOT NULL,
    steady_until timestamp with time zone NOT NULL
);


--
-- Name: lode_records; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.lode_records (
    session text NOT NULL,
    before bigint NOT NULL,
    number bigint NOT NULL,
    entry boolean NOT NULL,
    data bytea NOT NULL
);


--
-- Name: lode_sessions; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.lode_sessions (
    id text NOT NULL,
    owner bytea NOT NULL,
    key bytea NOT NULL,
    head bytea,
    changed bigint DEFAULT nextval('public.lode_changes'::regclass) NOT NULL,
    version bigint DEFAULT 0 NOT NULL,
    records bigint DEFAULT 0 NOT NULL,
    entries bigint DEFAULT 0 NOT NULL,
    busy boolean DEFAULT false NOT NULL,
    node text NOT NULL,
    held boolean DEFAULT true NOT NULL,
    epoch bigint DEFAULT 1 NOT NULL
);


--
-- Name: river_job; Type: TABLE; Schema: public; Owner: -
--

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


--
-- Name: river_job_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

CREATE SEQUENCE public.river_job_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


--
-- Name: river_job_id_seq; Type: SEQUENCE OWNED BY; Schema: public; Owner: -
--

ALTER SEQUENCE public.river_job_id_seq OWNED BY public.river_job.id;


--
-- Name: river_leader; Type: TABLE; Schema: public; Owner: -
--

CREATE UNLOGGED TABLE public.river_leader (
    elected_at timestamp with time zone NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    leader_id text NOT NULL,
    name text DEFAULT 'default'::text NOT NULL,
    CONSTRAINT leader_id_length CHECK (((char_length(leader_id) > 0) AND (char_length(leader_id) < 128))),
    CONSTRAINT name_length CHECK ((name = 'default'::text))
);


--
-- Name: river_migration; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.river_migration (
    line text NOT NULL,
    version bigint NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT line_length CHECK (((char_length(line) > 0) AND (char_length(line) < 128))),
    CONSTRAINT version_gte_1 CHECK ((version >= 1))
);


--
-- Name: river_notification; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.river_notification (
    id bigint NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    payload text NOT NULL,
    topic text NOT NULL,
    CONSTRAINT topic_length CHECK (((length(topic) > 0) AND (length(topic) < 128)))
);


--
-- Name: river_notification_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

CREATE SEQUENCE public.river_notification_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


--
-- Name: river_notification_id_seq; Type: SEQUENCE OWNED BY; Schema: public; Owner: -
--

ALTER SEQUENCE public.river_notification_id_seq OWNED BY public.river_notification.id;


--
-- Name: river_queue; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.river_queue (
    name text NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    metadata jsonb DEFAULT '{}'::jsonb NOT NULL,
    paused_at timestamp with time zone,
    updated_at timestamp with time zone DEFAULT CURRENT_TIMESTAMP NOT NULL
);


--
-- Name: river_job id; Type: DEFAULT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.river_job ALTER COLUMN id SET DEFAULT nextval('public.river_job_id_seq'::regclass);


--
-- Name: river_notification id; Type: DEFAULT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.river_notification ALTER COLUMN id SET DEFAULT nextval('public.river_notification_id_seq'::regclass);


--
-- Data for Name: lode_migrations; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.lode_migrations (version) FROM stdin;
1
\.


--
-- Data for Name: lode_nodes; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.lode_nodes (id, url, secret, expires, steady_from, steady_until) FROM stdin;
E6IZMYPK4TOWVGBV57KERE6N77		JMZPAUSJTQMFMJ7FFRVBKWZ7M7	2026-12-26 09:03:53.696955+00	2026-12-26 09:03:47.693947+00	2026-12-26 09:03:51.196955+00
\.


--
-- Data for Name: lode_records; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.lode_records (session, before, number, entry, data) FROM stdin;
fc5a8ea68124c3e68de7bad4ee0a524b	0	0	f	{"work":{"state":{"remoteHead":"570d2800f5b9c429a0c7d6fb4eb5b1143e51abe0","localBase":"570d2800f5b9c429a0c7d6fb4eb5b1143e51abe0","branch":"main"},"tree":"ace0ecd37f052f898298087a4b1bbb7b85267b98","root":"570d2800f5b9c429a0c7d6fb4eb5b1143e51abe0","pack":"UEFDSwAAAAIAAAADkQt4nJ2MQQoCMQxF9z1F9oJ0qjUpiLjRC3iCppPBgSkdOhH09ga8gR/+Xzz4T7sI5CJeynjAyccwUaKQyBPmIw/MjEwxnJATufzSZ+vwaFW4jR+4LZvAWWyv8s51XWRfWr3AgObAaIWdtzijdVaVf77uPvdN4adwXwzMNnKlAnicMzQwMDMxUQhydXTxddXLTWFYI3vvjGVCN/sp5Z/Z729Nj0zpFVYHAN5UDdA6eJwLyUhVKM7IL9DjAgATLgM0u1ScY+L9Flv4VwWdmeN9PiHz77Q="}}
fc5a8ea68124c3e68de7bad4ee0a524b	0	1	t	{"type":"event","time":1798275827819,"kind":"run_started","detail":""}
fc5a8ea68124c3e68de7bad4ee0a524b	1	2	t	{"type":"user","time":1798275827819,"text":"Go on."}
fc5a8ea68124c3e68de7bad4ee0a524b	2	3	t	{"type":"assistant","time":1798275827821,"text":"","calls":[{"id":"call_0_0","name":"write","arguments":"{\\\\"content\\\\":\\\\"1\\\\\\\\n\\\\",\\\\"path\\\\":\\\\"before\\\\"}","signature":null,"nativeId":null},{"id":"call_0_1","name":"bash","arguments":"{\\\\"command\\\\":\\\\"echo 2 \\\\\\\\u003e\\\\\\\\u003ebefore\\\\"}","signature":null,"nativeId":null},{"id":"call_0_2","name":"read","arguments":"{\\\\"path\\\\":\\\\"before\\\\"}","signature":null,"nativeId":null}],"usage":{"input":40,"output":3,"cacheRead":2,"cacheWrite":1},"stop":"tool_use","model":"scripted","replay":{"api":"scripted","items":["{\\\\"thought\\\\":0}"]}}
fc5a8ea68124c3e68de7bad4ee0a524b	3	4	f	{"started":"call_0_0","files":{"entries":3,"tree":"ace0ecd37f052f898298087a4b1bbb7b85267b98","workspace":{"remoteHead":"570d2800f5b9c429a0c7d6fb4eb5b1143e51abe0","localBase":"570d2800f5b9c429a0c7d6fb4eb5b1143e51abe0","branch":"main"}}}
fc5a8ea68124c3e68de7bad4ee0a524b	3	5	f	{"work":{"state":{"remoteHead":"570d2800f5b9c429a0c7d6fb4eb5b1143e51abe0","localBase":"570d2800f5b9c429a0c7d6fb4eb5b1143e51abe0","branch":"main"},"tree":"e468bb5b1c01d73b3da74c6974aecbd72d104214","root":"570d2800f5b9c429a0c7d6fb4eb5b1143e51abe0","pack":"UEFDSwAAAAIAAAACpwR4nDM0MDAzMVEIcnV08XXVy01hWCN774xlQjf7KeWf2e9vTY9M6RVWN4QoSkpNyy9KZbjAMvFvXfS2XxpHxRfsNtqxlS14ri8AiqUbvjJ4nDPkAgAAbgA8ch3rlLYbk02DByqLcx0zrXJaxPI="}}
fc5a8ea68124c3e68de7bad4ee0a524b	3	6	f	{"done":{"id":"call_0_0","name":"write","content":"Wrote 2 bytes to before.","isError":false,"nativeId":null}}
fc5a8ea68124c3e68de7bad4ee0a524b	3	7	t	{"type":"event","time":1798275827912,"kind":"user_question","detail":"Run bash with these arguments?\\\\n{\\\\"command\\\\":\\\\"echo 2 \\\\\\\\u003e\\\\\\\\u003ebefore\\\\"}"}
d9e441acd064997d1af9b3342c29d4e9	0	0	f	{"queued":"Tidy up."}
d9e441acd064997d1af9b3342c29d4e9	0	1	t	{"type":"event","time":1798275827959,"kind":"run_started","detail":""}
d9e441acd064997d1af9b3342c29d4e9	1	2	t	{"type":"user","time":1798275827959,"text":"Tidy up."}
d9e441acd064997d1af9b3342c29d4e9	2	3	t	{"type":"assistant","time":1798275827961,"text":"","calls":[{"id":"call_0_0","name":"todo","arguments":"{\\\\"todos\\\\":[]}","signature":null,"nativeId":null}],"usage":{"input":40,"output":3,"cacheRead":2,"cacheWrite":1},"stop":"tool_use","model":"scripted","replay":{"api":"scripted","items":["{\\\\"thought\\\\":0}"]}}
d9e441acd064997d1af9b3342c29d4e9	3	4	f	{"started":"call_0_0"}
d9e441acd064997d1af9b3342c29d4e9	3	5	f	{"done":{"id":"call_0_0","name":"todo","content":"(the task list is empty)","isError":false,"nativeId":null}}
d9e441acd064997d1af9b3342c29d4e9	3	6	t	{"type":"tool_results","time":1798275827963,"results":[{"id":"call_0_0","name":"todo","content":"(the task list is empty)","isError":false,"nativeId":null}]}
d9e441acd064997d1af9b3342c29d4e9	4	7	t	{"type":"compaction","time":1798275827964,"usage":{"input":40,"output":3,"cacheRead":2,"cacheWrite":1},"summary":"(scripted summary)","firstKept":2,"tokensBefore":60}
d9e441acd064997d1af9b3342c29d4e9	5	8	t	{"type":"assistant","time":1798275827965,"text":"Done.","calls":[],"usage":{"input":40,"output":3,"cacheRead":2,"cacheWrite":1},"stop":"end_turn","model":"scripted","replay":{"api":"scripted","items":["{\\\\"thought\\\\":1}"]}}
d9e441acd064997d1af9b3342c29d4e9	6	9	t	{"type":"event","time":1798275827965,"kind":"run_finished","detail":"2 step(s)"}
289cda4d9dc1b4ff7c3c5606568e7015	0	0	f	{"key":"m1"}
289cda4d9dc1b4ff7c3c5606568e7015	0	1	t	{"type":"event","time":1798275827968,"kind":"run_started","detail":""}
289cda4d9dc1b4ff7c3c5606568e7015	1	2	t	{"type":"user","time":1798275827968,"text":"Plan the work."}
289cda4d9dc1b4ff7c3c5606568e7015	2	3	t	{"type":"assistant","time":1798275827968,"text":"","calls":[{"id":"call_0_0","name":"todo","arguments":"{\\\\"todos\\\\":[{\\\\"content\\\\":\\\\"Price \\\\\\\\u003cit\\\\\\\\u003e\\\\",\\\\"status\\\\":\\\\"in_progress\\\\"}]}","signature":null,"nativeId":null},{"id":"call_0_1","name":"task","arguments":"{\\\\"prompt\\\\":\\\\"Look.\\\\"}","signature":null,"nativeId":null}],"usage":{"input":40,"output":3,"cacheRead":2,"cacheWrite":1},"stop":"tool_use","model":"scripted","replay":{"api":"scripted","items":["{\\\\"thought\\\\":0}"]}}
289cda4d9dc1b4ff7c3c5606568e7015	3	4	f	{"started":"call_0_0"}
289cda4d9dc1b4ff7c3c5606568e7015	3	5	f	{"done":{"id":"call_0_0","name":"todo","content":"[~] Price <it>","isError":false,"nativeId":null}}
289cda4d9dc1b4ff7c3c5606568e7015	3	6	f	{"started":"call_0_1"}
289cda4d9dc1b4ff7c3c5606568e7015	3	7	t	{"type":"task","time":1798275827971,"text":"\\342\\210\\200 n, n \\342\\211\\244 n\\\\u0000","usage":{"input":40,"output":3,"cacheRead":2,"cacheWrite":1},"model":"scripted"}
289cda4d9dc1b4ff7c3c5606568e7015	4	8	f	{"done":{"id":"call_0_1","name":"task","content":"\\342\\210\\200 n, n \\342\\211\\244 n\\\\u0000","isError":false,"nativeId":null}}
289cda4d9dc1b4ff7c3c5606568e7015	4	9	t	{"type":"tool_results","time":1798275827972,"results":[{"id":"call_0_0","name":"todo","content":"[~] Price <it>","isError":false,"nativeId":null},{"id":"call_0_1","name":"task","content":"\\342\\210\\200 n, n \\342\\211\\244 n\\\\u0000","isError":false,"nativeId":null}]}
289cda4d9dc1b4ff7c3c5606568e7015	5	10	t	{"type":"assistant","time":1798275827973,"text":"Planned.","calls":[],"usage":{"input":40,"output":3,"cacheRead":2,"cacheWrite":1},"stop":"end_turn","model":"scripted","replay":{"api":"scripted","items":["{\\\\"thought\\\\":2}"]}}
289cda4d9dc1b4ff7c3c5606568e7015	6	11	t	{"type":"event","time":1798275827973,"kind":"run_finished","detail":"3 step(s)"}
2d7795a43a1d912c16a5b8af67a19774	7	12	f	{"started":"call_1_0","files":{"entries":7,"tree":"4b07011507b419938b94ea7fbb9a73b6368048fc","workspace":{"remoteHead":"570d2800f5b9c429a0c7d6fb4eb5b1143e51abe0","localBase":"570d2800f5b9c429a0c7d6fb4eb5b1143e51abe0","branch":"main"}}}
7bc977ffc371afe843cec241d7e663cb	0	0	f	{"files":{"entries":3,"tree":"ace0ecd37f052f898298087a4b1bbb7b85267b98","workspace":{"remoteHead":"570d2800f5b9c429a0c7d6fb4eb5b1143e51abe0","localBase":"570d2800f5b9c429a0c7d6fb4eb5b1143e51abe0","branch":"main"}}}
7bc977ffc371afe843cec241d7e663cb	0	1	f	{"work":{"state":{"remoteHead":"","localBase":"570d2800f5b9c429a0c7d6fb4eb5b1143e51abe0","branch":""},"tree":"570d2800f5b9c429a0c7d6fb4eb5b1143e51abe0","root":"570d2800f5b9c429a0c7d6fb4eb5b1143e51abe0","pack":"UEFDSwAAAAIAAAADkQt4nJ2MQQoCMQxF9z1F9oJ0qjUpiLjRC3iCppPBgSkdOhH09ga8gR/+Xzz4T7sI5CJeynjAyccwUaKQyBPmIw/MjEwxnJATufzSZ+vwaFW4jR+4LZvAWWyv8s51XWRfWr3AgObAaIWdtzijdVaVf77uPvdN4adwXwzMNnKlAnicMzQwMDMxUQhydXTxddXLTWFYI3vvjGVCN/sp5Z/Z729Nj0zpFVYHAN5UDdA6eJwLyUhVKM7IL9DjAgATLgM0u1ScY+L9Flv4VwWdmeN9PiHz77Q="}}
7bc977ffc371afe843cec241d7e663cb	0	2	f	{"work":{"state":{"remoteHead":"570d2800f5b9c429a0c7d6fb4eb5b1143e51abe0","localBase":"570d2800f5b9c429a0c7d6fb4eb5b1143e51abe0","branch":"main"},"tree":"95f517ea1fa1534e71ea9d98bf507e50f323ca48","root":"570d2800f5b9c429a0c7d6fb4eb5b1143e51abe0","pack":"UEFDSwAAAAIAAAAEogR4nDM0MDAzMVEIcnV08XXVy01hWCN774xlQjf7KeWf2e9vTY9M6RVWN4QoSmToUojrPfz8+ETfzMMvGT69dLlevZEBAA4yGps6eJwLyUhVKM7IL9DjAgATLgM0N3icK85ILEpN4QIAC0oCgqUCeJwzNDAwMzFRCHJ1dPF11ctNYVgje++MZUI3+ynln9nvb02PTOkVVgcA3lQN0J6+Fz6GdtcF1rJDFCmOAmTWPkq/"}}
7bc977ffc371afe843cec241d7e663cb	0	3	t	{"type":"event","time":1798275828051,"kind":"run_started","detail":""}
7bc977ffc371afe843cec241d7e663cb	1	4	t	{"type":"user","time":1798275828051,"text":"Go on."}
7bc977ffc371afe843cec241d7e663cb	2	5	t	{"type":"assistant","time":1798275828052,"text":"","calls":[{"id":"call_0_0","name":"write","arguments":"{\\\\"content\\\\":\\\\"shared\\\\\\\\n\\\\",\\\\"path\\\\":\\\\"a\\\\"}","signature":null,"nativeId":null}],"usage":{"input":40,"output":3,"cacheRead":2,"cacheWrite":1},"stop":"tool_use","model":"scripted","replay":{"api":"scripted","items":["{\\\\"thought\\\\":0}"]}}
7bc977ffc371afe843cec241d7e663cb	3	6	t	{"type":"tool_results","time":1798275828137,"results":[{"id":"call_0_0","name":"write","content":"Wrote 7 bytes to a.","isError":false,"nativeId":null}]}
7bc977ffc371afe843cec241d7e663cb	4	7	t	{"type":"event","time":1798275828318,"kind":"forked","detail":"Forked from session 334bd975ec9b8beb62bf1792d3eb1ea1 at entry 3."}
c693f1d09a970b52e5c17649b0b15d0c	0	0	t	{"type":"event","time":1798275828449,"kind":"run_started","detail":""}
c693f1d09a970b52e5c17649b0b15d0c	1	1	t	{"type":"user","time":1798275828449,"text":"Go on."}
c693f1d09a970b52e5c17649b0b15d0c	2	2	t	{"type":"assistant","time":1798275828450,"text":"","calls":[{"id":"call_0_0","name":"ask_user","arguments":"{\\\\"freeText\\\\":false,\\\\"options\\\\":[\\\\"net\\\\",\\\\"gross\\\\"],\\\\"text\\\\":\\\\"Which?\\\\"}","signature":null,"nativeId":null}],"usage":{"input":40,"output":3,"cacheRead":2,"cacheWrite":1},"stop":"tool_use","model":"scripted","replay":{"api":"scripted","items":["{\\\\"thought\\\\":0}"]}}
c693f1d09a970b52e5c17649b0b15d0c	3	3	f	{"started":"call_0_0"}
c693f1d09a970b52e5c17649b0b15d0c	3	4	f	{"done":{"id":"call_0_0","name":"ask_user","content":"Question sent. Work is paused, and the answer will come as the user's next message.","isError":false,"nativeId":null}}
c693f1d09a970b52e5c17649b0b15d0c	3	5	t	{"type":"event","time":1798275828452,"kind":"user_question","detail":"Which?"}
c693f1d09a970b52e5c17649b0b15d0c	4	6	t	{"type":"tool_results","time":1798275828452,"results":[{"id":"call_0_0","name":"ask_user","content":"Question sent. Work is paused, and the answer will come as the user's next message.","isError":false,"nativeId":null}]}
2d7795a43a1d912c16a5b8af67a19774	0	0	f	{"queued":"Price it."}
2d7795a43a1d912c16a5b8af67a19774	0	1	t	{"type":"event","time":1798275828453,"kind":"checkout_started","detail":"Opening the repository."}
2d7795a43a1d912c16a5b8af67a19774	1	2	f	{"work":{"state":{"remoteHead":"570d2800f5b9c429a0c7d6fb4eb5b1143e51abe0","localBase":"570d2800f5b9c429a0c7d6fb4eb5b1143e51abe0","branch":"main"},"tree":"ace0ecd37f052f898298087a4b1bbb7b85267b98","root":"570d2800f5b9c429a0c7d6fb4eb5b1143e51abe0","pack":"UEFDSwAAAAIAAAADkQt4nJ2MQQoCMQxF9z1F9oJ0qjUpiLjRC3iCppPBgSkdOhH09ga8gR/+Xzz4T7sI5CJeynjAyccwUaKQyBPmIw/MjEwxnJATufzSZ+vwaFW4jR+4LZvAWWyv8s51XWRfWr3AgObAaIWdtzijdVaVf77uPvdN4adwXwzMNnKlAnicMzQwMDMxUQhydXTxddXLTWFYI3vvjGVCN/sp5Z/Z729Nj0zpFVYHAN5UDdA6eJwLyUhVKM7IL9DjAgATLgM0u1ScY+L9Flv4VwWdmeN9PiHz77Q="}}
2d7795a43a1d912c16a5b8af67a19774	1	3	t	{"type":"event","time":1798275828529,"kind":"checkout_ready","detail":"The repository is ready."}
2d7795a43a1d912c16a5b8af67a19774	2	4	t	{"type":"event","time":1798275828529,"kind":"run_started","detail":""}
2d7795a43a1d912c16a5b8af67a19774	3	5	t	{"type":"user","time":1798275828529,"text":"Price it."}
2d7795a43a1d912c16a5b8af67a19774	4	6	t	{"type":"assistant","time":1798275828538,"text":"","calls":[{"id":"call_0_0","name":"write","arguments":"{\\\\"content\\\\":\\\\"draft\\\\\\\\n\\\\",\\\\"path\\\\":\\\\"prices\\\\"}","signature":null,"nativeId":null}],"usage":{"input":40,"output":3,"cacheRead":2,"cacheWrite":1},"stop":"tool_use","model":"scripted","replay":{"api":"scripted","items":["{\\\\"thought\\\\":0}"]}}
2d7795a43a1d912c16a5b8af67a19774	5	7	f	{"started":"call_0_0","files":{"entries":5,"tree":"ace0ecd37f052f898298087a4b1bbb7b85267b98","workspace":{"remoteHead":"570d2800f5b9c429a0c7d6fb4eb5b1143e51abe0","localBase":"570d2800f5b9c429a0c7d6fb4eb5b1143e51abe0","branch":"main"}}}
2d7795a43a1d912c16a5b8af67a19774	5	8	f	{"work":{"state":{"remoteHead":"570d2800f5b9c429a0c7d6fb4eb5b1143e51abe0","localBase":"570d2800f5b9c429a0c7d6fb4eb5b1143e51abe0","branch":"main"},"tree":"4b07011507b419938b94ea7fbb9a73b6368048fc","root":"570d2800f5b9c429a0c7d6fb4eb5b1143e51abe0","pack":"UEFDSwAAAAIAAAACpwR4nDM0MDAzMVEIcnV08XXVy01hWCN774xlQjf7KeWf2e9vTY9M6RVWN4QoKijKTE4tZvh8xbz0WdSxHtbOFdNk5qXFvXDOdAEAj4wbzDZ4nEspSkwr4QIACEACHCHj9ru1L0a/YvUk/NxOteCiEb53"}}
2d7795a43a1d912c16a5b8af67a19774	5	9	f	{"done":{"id":"call_0_0","name":"write","content":"Wrote 6 bytes to prices.","isError":false,"nativeId":null}}
2d7795a43a1d912c16a5b8af67a19774	5	10	t	{"type":"tool_results","time":1798275828623,"results":[{"id":"call_0_0","name":"write","content":"Wrote 6 bytes to prices.","isError":false,"nativeId":null}]}
2d7795a43a1d912c16a5b8af67a19774	6	11	t	{"type":"assistant","time":1798275828624,"text":"","calls":[{"id":"call_1_0","name":"write","arguments":"{\\\\"content\\\\":\\\\"published\\\\\\\\n\\\\",\\\\"path\\\\":\\\\"prices\\\\"}","signature":null,"nativeId":null},{"id":"call_1_1","name":"publish","arguments":"{\\\\"message\\\\":\\\\"Work\\\\"}","signature":null,"nativeId":null}],"usage":{"input":40,"output":3,"cacheRead":2,"cacheWrite":1},"stop":"tool_use","model":"scripted","replay":{"api":"scripted","items":["{\\\\"thought\\\\":1}"]}}
2d7795a43a1d912c16a5b8af67a19774	7	13	f	{"work":{"state":{"remoteHead":"570d2800f5b9c429a0c7d6fb4eb5b1143e51abe0","localBase":"570d2800f5b9c429a0c7d6fb4eb5b1143e51abe0","branch":"main"},"tree":"2bbaacd854572362d4465276c10a345d470c893b","root":"570d2800f5b9c429a0c7d6fb4eb5b1143e51abe0","pack":"UEFDSwAAAAIAAAACpwR4nDM0MDAzMVEIcnV08XXVy01hWCN774xlQjf7KeWf2e9vTY9M6RVWN4QoKijKTE4tZqhqfeX7udzkkO9BnrPiMipPzYrjlwAAhIIbCjp4nCsoTcrJLM5ITeECABbhA8u0qmBwV11IVY27tLSbxeQ5KHdP3w=="}}
2d7795a43a1d912c16a5b8af67a19774	7	14	f	{"done":{"id":"call_1_0","name":"write","content":"Wrote 10 bytes to prices.","isError":false,"nativeId":null}}
2d7795a43a1d912c16a5b8af67a19774	7	15	f	{"started":"call_1_1"}
2d7795a43a1d912c16a5b8af67a19774	7	16	f	{"work":{"state":{"remoteHead":"570d2800f5b9c429a0c7d6fb4eb5b1143e51abe0","localBase":"570d2800f5b9c429a0c7d6fb4eb5b1143e51abe0","branch":"main","progress":{"push":{"commit":"6ac8585a457c22f8308ae7f62fab265c8fef31ee","parent":"570d2800f5b9c429a0c7d6fb4eb5b1143e51abe0","onto":"570d2800f5b9c429a0c7d6fb4eb5b1143e51abe0","ours":"2bbaacd854572362d4465276c10a345d470c893b"}}},"tree":"2bbaacd854572362d4465276c10a345d470c893b","root":"570d2800f5b9c429a0c7d6fb4eb5b1143e51abe0","pack":"UEFDSwAAAAIAAAABnQx4nJXLQQ4CIQxA0T2nYG9iSmmBSYzxFq4pdNToDBPEhbdXj+BfvN0fXdWiSM6lJiaO6ANWosAYQ3GQPXGlCCVNXsyWu67DcoSKCWBmmQrhlKHEGmYhFRbnyCu7LAomv8a1dftoVe3h52m8N61rG/rct345WhenhJETJruDb6a0ZbmNof9d5tz63XwAP3M8vGiDMvQrWwyBpn0qiW5FuFaEhXPb"}}
2d7795a43a1d912c16a5b8af67a19774	7	17	f	{"work":{"state":{"remoteHead":"6ac8585a457c22f8308ae7f62fab265c8fef31ee","localBase":"6ac8585a457c22f8308ae7f62fab265c8fef31ee","branch":"main"},"tree":"2bbaacd854572362d4465276c10a345d470c893b","root":"570d2800f5b9c429a0c7d6fb4eb5b1143e51abe0","pack":"UEFDSwAAAAIAAAAAAp0IgjvYqOq1EK1qx1yCPP0+0x4="}}
2d7795a43a1d912c16a5b8af67a19774	7	18	f	{"done":{"id":"call_1_1","name":"publish","content":"Published 6ac8585a457c22f8308ae7f62fab265c8fef31ee on main (1 file(s): 1 added, 0 modified, 0 deleted).","isError":false,"nativeId":null}}
2d7795a43a1d912c16a5b8af67a19774	7	19	t	{"type":"tool_results","time":1798275828864,"results":[{"id":"call_1_0","name":"write","content":"Wrote 10 bytes to prices.","isError":false,"nativeId":null},{"id":"call_1_1","name":"publish","content":"Published 6ac8585a457c22f8308ae7f62fab265c8fef31ee on main (1 file(s): 1 added, 0 modified, 0 deleted).","isError":false,"nativeId":null}]}
2d7795a43a1d912c16a5b8af67a19774	8	20	t	{"type":"assistant","time":1798275828865,"text":"","calls":[{"id":"call_2_0","name":"bash","arguments":"{\\\\"command\\\\":\\\\"echo unpublished \\\\\\\\u003etax; chmod +x tax; rm README.md\\\\"}","signature":null,"nativeId":null}],"usage":{"input":40,"output":3,"cacheRead":2,"cacheWrite":1},"stop":"tool_use","model":"scripted","replay":{"api":"scripted","items":["{\\\\"thought\\\\":2}"]}}
2d7795a43a1d912c16a5b8af67a19774	9	21	f	{"started":"call_2_0","files":{"entries":9,"tree":"2bbaacd854572362d4465276c10a345d470c893b","workspace":{"remoteHead":"6ac8585a457c22f8308ae7f62fab265c8fef31ee","localBase":"6ac8585a457c22f8308ae7f62fab265c8fef31ee","branch":"main"}}}
2d7795a43a1d912c16a5b8af67a19774	9	22	f	{"work":{"state":{"remoteHead":"6ac8585a457c22f8308ae7f62fab265c8fef31ee","localBase":"6ac8585a457c22f8308ae7f62fab265c8fef31ee","branch":"main"},"tree":"18fdb1d99b62a6cb8070c6d903937fd1f154177a","root":"570d2800f5b9c429a0c7d6fb4eb5b1143e51abe0","pack":"UEFDSwAAAAIAAAACoQR4nDM0MDAzMVEoKMpMTi1mqGp95fu53OSQ70Ges+IyKk/NiuOXGBoYmJuaKpQkVjD8eSBzi+GXU+THlE7GBI6kXZ7rlJwAGzYY/zx4nCvNKyhNyskszkhN4QIAIRkErkn5Q8haDeWBXD+9SPac55/Ef0Vi"}}
2d7795a43a1d912c16a5b8af67a19774	9	23	f	{"done":{"id":"call_2_0","name":"bash","content":"exit code 0\\\\n(no output)","isError":false,"nativeId":null}}
2d7795a43a1d912c16a5b8af67a19774	9	24	t	{"type":"tool_results","time":1798275828964,"results":[{"id":"call_2_0","name":"bash","content":"exit code 0\\\\n(no output)","isError":false,"nativeId":null}]}
2d7795a43a1d912c16a5b8af67a19774	10	25	t	{"type":"assistant","time":1798275828965,"text":"Done.","calls":[],"usage":{"input":40,"output":3,"cacheRead":2,"cacheWrite":1},"stop":"end_turn","model":"scripted","replay":{"api":"scripted","items":["{\\\\"thought\\\\":3}"]}}
2d7795a43a1d912c16a5b8af67a19774	11	26	t	{"type":"event","time":1798275829013,"kind":"verified","detail":""}
2d7795a43a1d912c16a5b8af67a19774	12	27	t	{"type":"event","time":1798275829014,"kind":"run_finished","detail":"4 step(s)"}
2d7795a43a1d912c16a5b8af67a19774	13	28	f	{"direct":{"id":"call_763f5529f79ccb118f8d7b2f8186aa3c","name":"write","arguments":"{\\\\"path\\\\": \\\\"direct\\\\", \\\\"content\\\\": \\\\"by hand\\\\\\\\n\\\\"}","signature":null,"nativeId":null},"files":{"entries":13,"tree":"18fdb1d99b62a6cb8070c6d903937fd1f154177a","workspace":{"remoteHead":"6ac8585a457c22f8308ae7f62fab265c8fef31ee","localBase":"6ac8585a457c22f8308ae7f62fab265c8fef31ee","branch":"main"}}}
2d7795a43a1d912c16a5b8af67a19774	13	29	f	{"work":{"state":{"remoteHead":"6ac8585a457c22f8308ae7f62fab265c8fef31ee","localBase":"6ac8585a457c22f8308ae7f62fab265c8fef31ee","branch":"main"},"tree":"1c2bbdceff4609f5001d56b14644da530fe46246","root":"570d2800f5b9c429a0c7d6fb4eb5b1143e51abe0","pack":"UEFDSwAAAAIAAAACowZ4nDM0MDAzMVFIySxKTS5hMPCU/J5xrqJj0fQbCjOOrK7p/X3FxBCioqAoMzm1mKGq9ZXv53KTQ74Hec6Ky6g8NSuOXwJUYW5qqlCSWMHw54HMLYZfTpEfUzoZEziSdnmuU3ICAK2UJ8w4eJxLqlTISMxL4QIADM8CoRQ1tjTdsDaPWqU6WROBFdHC+mxu"}}
2d7795a43a1d912c16a5b8af67a19774	13	30	t	{"type":"call","time":1798275829098,"calls":[{"id":"call_763f5529f79ccb118f8d7b2f8186aa3c","name":"write","arguments":"{\\\\"path\\\\": \\\\"direct\\\\", \\\\"content\\\\": \\\\"by hand\\\\\\\\n\\\\"}","signature":null,"nativeId":null}],"results":[{"id":"call_763f5529f79ccb118f8d7b2f8186aa3c","name":"write","content":"Wrote 8 bytes to direct.","isError":false,"nativeId":null}]}
c38422dc488361607e660fe8a2c5a0f0	0	0	f	{"queued":"Go."}
c38422dc488361607e660fe8a2c5a0f0	0	1	f	{"work":{"state":{"remoteHead":"6ac8585a457c22f8308ae7f62fab265c8fef31ee","localBase":"6ac8585a457c22f8308ae7f62fab265c8fef31ee","branch":"main"},"tree":"2bbaacd854572362d4465276c10a345d470c893b","root":"6ac8585a457c22f8308ae7f62fab265c8fef31ee","pack":"UEFDSwAAAAIAAAAEnQx4nJXLQQ4CIQxA0T2nYG9iSmmBSYzxFq4pdNToDBPEhbdXj+BfvN0fXdWiSM6lJiaO6ANWosAYQ3GQPXGlCCVNXsyWu67DcoSKCWBmmQrhlKHEGmYhFRbnyCu7LAomv8a1dftoVe3h52m8N61rG/rct345WhenhJETJruDb6a0ZbmNof9d5tz63XwAP3M8vKcEeJwzNDAwMzFRCHJ1dPF11ctNYVgje++MZUI3+ynln9nvb02PTOkVVjeEKCooykxOLWaoan3l+7nc5JDvQZ6z4jIqT82K45cAAISCGwo6eJwLyUhVKM7IL9DjAgATLgM0OnicKyhNyskszkhN4QIAFuEDy+xv995ZZjeTBYHgg0wYR7TbLwA3"}}
c38422dc488361607e660fe8a2c5a0f0	0	2	t	{"type":"event","time":1798275829217,"kind":"run_started","detail":""}
c38422dc488361607e660fe8a2c5a0f0	1	3	t	{"type":"user","time":1798275829217,"text":"Go."}
c38422dc488361607e660fe8a2c5a0f0	2	4	t	{"type":"assistant","time":1798275829219,"text":"","calls":[{"id":"call_0_0","name":"write","arguments":"{\\\\"content\\\\":\\\\"finished\\\\\\\\n\\\\",\\\\"path\\\\":\\\\"a\\\\"}","signature":null,"nativeId":null},{"id":"call_0_1","name":"hold","arguments":"{}","signature":null,"nativeId":null}],"usage":{"input":40,"output":3,"cacheRead":2,"cacheWrite":1},"stop":"tool_use","model":"scripted","replay":{"api":"scripted","items":["{\\\\"thought\\\\":0}"]}}
c38422dc488361607e660fe8a2c5a0f0	3	5	f	{"started":"call_0_0","files":{"entries":3,"tree":"2bbaacd854572362d4465276c10a345d470c893b","workspace":{"remoteHead":"6ac8585a457c22f8308ae7f62fab265c8fef31ee","localBase":"6ac8585a457c22f8308ae7f62fab265c8fef31ee","branch":"main"}}}
c38422dc488361607e660fe8a2c5a0f0	3	6	f	{"work":{"state":{"remoteHead":"6ac8585a457c22f8308ae7f62fab265c8fef31ee","localBase":"6ac8585a457c22f8308ae7f62fab265c8fef31ee","branch":"main"},"tree":"2fcb305c820eb145154ad217a6e1bf6fe0d39270","root":"6ac8585a457c22f8308ae7f62fab265c8fef31ee","pack":"UEFDSwAAAAIAAAACpAZ4nDM0MDAzMVEIcnV08XXVy01hWCN774xlQjf7KeWf2e9vTY9M6RVWN4QoSmT4FmbZukbX8/DLvqiLQnF5V8X7vCShkgVFmcmpxQxVra98P5ebHPI9yHNWXEblqVlx/BIAH3cmBjl4nEvLzMsszkhN4QIAEj8DVR1zMew+D1wAjaQTMgxfm48W/UcA"}}
c38422dc488361607e660fe8a2c5a0f0	3	7	f	{"done":{"id":"call_0_0","name":"write","content":"Wrote 9 bytes to a.","isError":false,"nativeId":null}}
c38422dc488361607e660fe8a2c5a0f0	3	8	f	{"started":"call_0_1"}
c38422dc488361607e660fe8a2c5a0f0	3	9	f	{"queued":"Also this."}
\.


--
-- Data for Name: lode_sessions; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.lode_sessions (id, owner, key, head, changed, version, records, entries, busy, node, held, epoch) FROM stdin;
7bc977ffc371afe843cec241d7e663cb			{"format":1,"id":"7bc977ffc371afe843cec241d7e663cb","created":1798275828318,"launch":"","source":{"url":"file:///srv/lode/shop.git","branch":"main","path":""},"checkout":"ready","workspace":{"remoteHead":"570d2800f5b9c429a0c7d6fb4eb5b1143e51abe0","localBase":"570d2800f5b9c429a0c7d6fb4eb5b1143e51abe0","branch":"main"},"agent":"build","tools":null,"toolkits":{"access":{"model":{"api":"scripted","name":"scripted","baseUrl":"http://scripted","maxTokens":8192,"contextWindow":128000,"script":[{"calls":[{"name":"write","arguments":{"content":"shared\\\\n","path":"a"}}]},{"calls":[{"name":"write","arguments":{"content":"later\\\\n","path":"b"}}]}]},"command":"test -e prices"},"live":"test -e prices","project":"test -e prices"},"running":false,"queued":0,"question":null,"todos":null,"entries":5,"steps":1,"usage":{"input":40,"output":3,"cacheRead":2,"cacheWrite":1},"spent":{"tokens":138,"seconds":0.180644603}}	23	2	8	5	f	E6IZMYPK4TOWVGBV57KERE6N77	t	1
c693f1d09a970b52e5c17649b0b15d0c			{"format":1,"id":"c693f1d09a970b52e5c17649b0b15d0c","created":1798275828448,"launch":"518e9ec3d13b278c0f5849c9af56873a77b85791d6687029ab56d7a081a055ed","checkout":"ready","workspace":{"remoteHead":"","localBase":"","branch":""},"agent":"build","tools":null,"toolkits":{"access":{"model":{"api":"scripted","name":"scripted","baseUrl":"http://scripted","maxTokens":8192,"contextWindow":128000,"script":[{"calls":[{"name":"ask_user","arguments":{"freeText":false,"options":["net","gross"],"text":"Which?"}}]},{"text":"Noted."}]},"command":"test -e prices"},"live":"test -e prices","project":"test -e prices"},"running":false,"queued":0,"question":{"id":"6e692cbb0f7d0c86359b3daa4ff961f8","text":"Which?","options":["net","gross"],"freeText":false},"todos":null,"ending":{"from":0,"to":5,"reason":"user_question","detail":"Which?"},"entries":5,"steps":1,"usage":{"input":40,"output":3,"cacheRead":2,"cacheWrite":1},"spent":{"tokens":46,"seconds":0.003407208}}	27	6	7	5	f	E6IZMYPK4TOWVGBV57KERE6N77	t	1
fc5a8ea68124c3e68de7bad4ee0a524b			{"format":1,"id":"fc5a8ea68124c3e68de7bad4ee0a524b","created":1798275827741,"launch":"67186367d0224ba17e05b14388fc1da967c12488bfbe879118b74b3642fb6172","source":{"url":"file:///srv/lode/shop.git","branch":"main","path":""},"checkout":"ready","workspace":{"remoteHead":"570d2800f5b9c429a0c7d6fb4eb5b1143e51abe0","localBase":"570d2800f5b9c429a0c7d6fb4eb5b1143e51abe0","branch":"main"},"agent":"build","tools":null,"approve":["bash"],"toolkits":{"access":{"model":{"api":"scripted","name":"scripted","baseUrl":"http://scripted","maxTokens":8192,"contextWindow":128000,"script":[{"calls":[{"name":"write","arguments":{"content":"1\\\\n","path":"before"}},{"name":"bash","arguments":{"command":"echo 2 \\\\u003e\\\\u003ebefore"}},{"name":"read","arguments":{"path":"before"}}]}]},"command":"test -e prices"},"live":"test -e prices","project":"test -e prices"},"running":false,"queued":0,"question":{"id":"2d103149ae8f99c125be41d43d5f276c","text":"Run bash with these arguments?\\\\n{\\\\"command\\\\":\\\\"echo 2 \\\\\\\\u003e\\\\\\\\u003ebefore\\\\"}","options":["yes","no"],"freeText":false,"call":{"id":"call_0_1","name":"bash","arguments":"{\\\\"command\\\\":\\\\"echo 2 \\\\\\\\u003e\\\\\\\\u003ebefore\\\\"}","signature":null,"nativeId":null}},"todos":null,"ending":{"from":0,"to":4,"reason":"user_question","detail":"Run bash with these arguments?\\\\n{\\\\"command\\\\":\\\\"echo 2 \\\\\\\\u003e\\\\\\\\u003ebefore\\\\"}"},"entries":4,"steps":1,"usage":{"input":40,"output":3,"cacheRead":2,"cacheWrite":1},"spent":{"tokens":46,"seconds":0.093236701}}	5	7	8	4	f	E6IZMYPK4TOWVGBV57KERE6N77	t	1
289cda4d9dc1b4ff7c3c5606568e7015	ada	first	{"format":1,"id":"289cda4d9dc1b4ff7c3c5606568e7015","created":1798275827966,"owner":"ada","labels":{"team":"pricing"},"requestKey":"first","launch":"d227a2eeaecc7aecc62d2efdb5a9c14d976acab67c8743159080846df923fab6","checkout":"ready","workspace":{"remoteHead":"","localBase":"","branch":""},"agent":"plan","tools":["todo"],"budget":{"tokens":9000},"toolkits":{"access":{"model":{"api":"scripted","name":"scripted","baseUrl":"http://scripted","maxTokens":8192,"contextWindow":128000,"script":[{"calls":[{"name":"todo","arguments":{"todos":[{"content":"Price \\\\u003cit\\\\u003e","status":"in_progress"}]}},{"name":"task","arguments":{"prompt":"Look."}}]},{"text":"\\342\\210\\200 n, n \\342\\211\\244 n\\\\u0000"},{"text":"Planned."},{"calls":[{"name":"ask_user","arguments":{"text":"Still allowed?"}}]},{"text":"Again."}]},"command":"test -e prices"},"live":"test -e prices","project":"test -e prices"},"running":false,"queued":0,"question":null,"todos":[{"content":"Price <it>","status":"in_progress"}],"ending":{"from":0,"to":7,"reason":"run_finished","detail":"3 step(s)"},"entries":7,"steps":3,"usage":{"input":120,"output":9,"cacheRead":6,"cacheWrite":3},"spent":{"tokens":138,"seconds":0.005799948}}	15	13	12	7	f	E6IZMYPK4TOWVGBV57KERE6N77	t	1
d9e441acd064997d1af9b3342c29d4e9			{"format":1,"id":"d9e441acd064997d1af9b3342c29d4e9","created":1798275827959,"launch":"9b273a866831cbb9295f17eb7d154ee084ca108f6903d57d9830d5904ee4f635","checkout":"ready","workspace":{"remoteHead":"","localBase":"","branch":""},"agent":"build","tools":null,"toolkits":{"access":{"model":{"api":"scripted","name":"scripted","baseUrl":"http://scripted","maxTokens":8192,"contextWindow":8000,"script":[{"calls":[{"name":"todo","arguments":{"todos":[]}}]},{"text":"Done."},{"text":"Again."}]},"command":"test -e prices"},"live":"test -e prices","project":"test -e prices"},"running":false,"queued":0,"question":null,"todos":[],"ending":{"from":0,"to":7,"reason":"run_finished","detail":"2 step(s)"},"entries":7,"steps":2,"usage":{"input":120,"output":9,"cacheRead":6,"cacheWrite":3},"spent":{"tokens":138,"seconds":0.006601715}}	9	9	10	7	f	E6IZMYPK4TOWVGBV57KERE6N77	t	1
11b77f2a9caa07d2ea0347d4ce37f15d		terms	{"format":1,"id":"11b77f2a9caa07d2ea0347d4ce37f15d","created":1798275829140,"requestKey":"terms","launch":"fcea84182f1c9c547d5fbe1fbe32600ab885bb741405d01e70372cbbc7d2b1fd","checkout":"ready","workspace":{"remoteHead":"","localBase":"","branch":""},"agent":"build","tools":null,"toolkits":{"access":{"model":{"api":"openai","name":"small","baseUrl":"https://api.mistral.ai/v1","maxTokens":8192,"contextWindow":128000},"identities":{"model":{"provider":"mistral","account":"user1/mistral","orgId":"00000000-0000-4000-8000-000000000001"}},"limits":{"executionCeiling":{"execution":{"policy":{"effects":["Trace","Error"],"domains":[]},"binding":{"org_id":"00000000-0000-4000-8000-000000000001","user_id":"u1","graph_id":"g1"},"connectors":{}},"functions":["total"],"graphs":["cart"]},"executionBounds":{"execution":{"policy":{"effects":["Trace"],"domains":[]},"binding":{"org_id":"00000000-0000-4000-8000-000000000001","user_id":"u1","graph_id":"g1"},"connectors":{}},"functions":["total"],"graphs":["cart"]}},"contracts":{"outputs":{"total":"Nat"},"inputs":{},"dependencies":{},"graph":null},"command":"test -e prices"},"live":"test -e prices","project":"test -e prices"},"running":false,"queued":0,"question":null,"todos":null,"entries":0,"steps":0,"usage":{"input":0,"output":0,"cacheRead":0,"cacheWrite":0}}	40	2	0	0	f	E6IZMYPK4TOWVGBV57KERE6N77	t	1
2d7795a43a1d912c16a5b8af67a19774			{"format":1,"id":"2d7795a43a1d912c16a5b8af67a19774","created":1798275828453,"launch":"7f8f51be36d201aac99d3c8893054a99be009668ea3b6af73cc276ac3455caec","source":{"url":"file:///srv/lode/shop.git","branch":"main","path":""},"checkout":"ready","workspace":{"remoteHead":"6ac8585a457c22f8308ae7f62fab265c8fef31ee","localBase":"6ac8585a457c22f8308ae7f62fab265c8fef31ee","branch":"main"},"agent":"build","tools":null,"toolkits":{"access":{"model":{"api":"scripted","name":"scripted","baseUrl":"http://scripted","maxTokens":8192,"contextWindow":128000,"script":[{"calls":[{"name":"write","arguments":{"content":"draft\\\\n","path":"prices"}}]},{"calls":[{"name":"write","arguments":{"content":"published\\\\n","path":"prices"}},{"name":"publish","arguments":{"message":"Work"}}]},{"calls":[{"name":"bash","arguments":{"command":"echo unpublished \\\\u003etax; chmod +x tax; rm README.md"}}]},{"text":"Done."},{"calls":[{"name":"publish","arguments":{"message":"Work"}}]},{"text":"Published."}]},"command":"test -e prices","verify":{"check":true},"firstTree":"ace0ecd37f052f898298087a4b1bbb7b85267b98","verification":{"passed":true,"commit":null,"build":null,"failures":[]}},"live":"test -e prices","project":"test -e prices"},"running":false,"queued":0,"question":null,"todos":null,"ending":{"from":2,"to":13,"reason":"run_finished","detail":"4 step(s)"},"entries":13,"steps":4,"usage":{"input":160,"output":12,"cacheRead":8,"cacheWrite":4},"spent":{"tokens":184,"seconds":0.485567601}}	37	27	31	14	f	E6IZMYPK4TOWVGBV57KERE6N77	t	1
c38422dc488361607e660fe8a2c5a0f0			{"format":1,"id":"c38422dc488361607e660fe8a2c5a0f0","created":1798275829143,"launch":"d5dd4d3fa3ed0a22906dfaefd2249c9c3dc119d70f4edea3f0452db8ff8850c5","source":{"url":"file:///srv/lode/shop.git","branch":"main","path":""},"checkout":"ready","workspace":{"remoteHead":"6ac8585a457c22f8308ae7f62fab265c8fef31ee","localBase":"6ac8585a457c22f8308ae7f62fab265c8fef31ee","branch":"main"},"agent":"build","tools":null,"toolkits":{"access":{"model":{"api":"scripted","name":"scripted","baseUrl":"http://scripted","maxTokens":8192,"contextWindow":128000,"script":[{"calls":[{"name":"write","arguments":{"content":"finished\\\\n","path":"a"}},{"name":"hold","arguments":null}]},{"text":"Recovered."}]},"command":"test -e prices"},"live":"test -e prices","project":"test -e prices"},"running":true,"queued":1,"question":null,"todos":null,"entries":3,"steps":1,"usage":{"input":40,"output":3,"cacheRead":2,"cacheWrite":1},"spent":{"tokens":46}}	44	7	10	3	t	E6IZMYPK4TOWVGBV57KERE6N77	t	1
\.


--
-- Data for Name: river_job; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.river_job (id, state, attempt, max_attempts, attempted_at, created_at, finalized_at, scheduled_at, priority, args, attempted_by, errors, kind, metadata, queue, tags, unique_key, unique_states) FROM stdin;
\.


--
-- Data for Name: river_leader; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.river_leader (elected_at, expires_at, leader_id, name) FROM stdin;
\.


--
-- Data for Name: river_migration; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.river_migration (line, version, created_at) FROM stdin;
main	1	2026-12-26 09:03:47.629351+00
main	2	2026-12-26 09:03:47.635496+00
main	3	2026-12-26 09:03:47.650857+00
main	4	2026-12-26 09:03:47.652897+00
main	5	2026-12-26 09:03:47.658483+00
main	6	2026-12-26 09:03:47.67449+00
main	7	2026-12-26 09:03:47.677963+00
main	8	2026-12-26 09:03:47.686707+00
\.


--
-- Data for Name: river_notification; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.river_notification (id, created_at, payload, topic) FROM stdin;
\.


--
-- Data for Name: river_queue; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.river_queue (name, created_at, metadata, paused_at, updated_at) FROM stdin;
\.


--
-- Name: lode_changes; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.lode_changes', 44, true);


--
-- Name: river_job_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.river_job_id_seq', 1, false);


--
-- Name: river_notification_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.river_notification_id_seq', 1, false);


--
-- Name: lode_migrations lode_migrations_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.lode_migrations
    ADD CONSTRAINT lode_migrations_pkey PRIMARY KEY (version);


--
-- Name: lode_nodes lode_nodes_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.lode_nodes
    ADD CONSTRAINT lode_nodes_pkey PRIMARY KEY (id);


--
-- Name: lode_records lode_records_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.lode_records
    ADD CONSTRAINT lode_records_pkey PRIMARY KEY (session, before, number);


--
-- Name: lode_sessions lode_sessions_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.lode_sessions
    ADD CONSTRAINT lode_sessions_pkey PRIMARY KEY (id);


--
-- Name: river_job river_job_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.river_job
    ADD CONSTRAINT river_job_pkey PRIMARY KEY (id);


--
-- Name: river_leader river_leader_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.river_leader
    ADD CONSTRAINT river_leader_pkey PRIMARY KEY (name);


--
-- Name: river_migration river_migration_pkey1; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.river_migration
    ADD CONSTRAINT river_migration_pkey1 PRIMARY KEY (line, version);


--
-- Name: river_notification river_notification_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.river_notification
    ADD CONSTRAINT river_notification_pkey PRIMARY KEY (id);


--
-- Name: river_queue river_queue_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.river_queue
    ADD CONSTRAINT river_queue_pkey PRIMARY KEY (name);


--
-- Name: lode_sessions_busy; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX lode_sessions_busy ON public.lode_sessions USING btree (node) WHERE busy;


--
-- Name: lode_sessions_changed; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX lode_sessions_changed ON public.lode_sessions USING btree (changed);


--
-- Name: lode_sessions_held; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX lode_sessions_held ON public.lode_sessions USING btree (node) WHERE held;


--
-- Name: lode_sessions_key; Type: INDEX; Schema: public; Owner: -
--

CREATE UNIQUE INDEX lode_sessions_key ON public.lode_sessions USING btree (key, owner) WHERE (key <> ''::bytea);


--
-- Name: lode_sessions_owner; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX lode_sessions_owner ON public.lode_sessions USING btree (owner, changed);


--
-- Name: river_job_args_index; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX river_job_args_index ON public.river_job USING gin (args);


--
-- Name: river_job_kind; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX river_job_kind ON public.river_job USING btree (kind);


--
-- Name: river_job_metadata_index; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX river_job_metadata_index ON public.river_job USING gin (metadata);


--
-- Name: river_job_prioritized_fetching_index; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX river_job_prioritized_fetching_index ON public.river_job USING btree (state, queue, priority, scheduled_at, id);


--
-- Name: river_job_state_and_finalized_at_index; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX river_job_state_and_finalized_at_index ON public.river_job USING btree (state, finalized_at) WHERE (finalized_at IS NOT NULL);


--
-- Name: river_job_unique_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE UNIQUE INDEX river_job_unique_idx ON public.river_job USING btree (unique_key) WHERE ((unique_key IS NOT NULL) AND (unique_states IS NOT NULL) AND public.river_job_state_in_bitmask(unique_states, state));


--
-- Name: river_notification_created_at_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX river_notification_created_at_idx ON public.river_notification USING btree (created_at);


--
-- Name: river_notification_topic_id_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX river_notification_topic_id_idx ON public.river_notification USING btree (topic, id);


--
-- Name: lode_records lode_records_session_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.lode_records
    ADD CONSTRAINT lode_records_session_fkey FOREIGN KEY (session) REFERENCES public.lode_sessions(id) ON DELETE CASCADE;


--
-- PostgreSQL database dump complete
--


