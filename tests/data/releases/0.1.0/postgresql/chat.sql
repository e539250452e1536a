--
-- PostgreSQL database dump
--

\restrict mi2mfW39fiDsvbE8IN0N4DkJaCno2HMvcvLtWkz4GIHrfSngGiJjGX0eQAXj1VV

-- Dumped from database version 15.18 (Debian 15.18-0+deb12u1)
-- Dumped by pg_dump version 15.18 (Debian 15.18-0+deb12u1)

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

SET default_tablespace = '';

SET default_table_access_method = heap;

--
-- Name: chat_attachments; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.chat_attachments (
    owner text NOT NULL COLLATE pg_catalog."C",
    conversation_id text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    message_id text COLLATE pg_catalog."C",
    number bigint NOT NULL,
    sha256 text NOT NULL COLLATE pg_catalog."C",
    record text NOT NULL COLLATE pg_catalog."C"
);


--
-- Name: chat_conversations; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.chat_conversations (
    owner text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    source text NOT NULL COLLATE pg_catalog."C",
    pinned boolean NOT NULL,
    archived boolean NOT NULL,
    active_at bigint NOT NULL,
    retained_from bigint NOT NULL,
    last_seq bigint NOT NULL,
    imported boolean NOT NULL,
    indexed_version bigint NOT NULL,
    unindexed boolean,
    host_id text COLLATE pg_catalog."C",
    location text COLLATE pg_catalog."C",
    slot text COLLATE pg_catalog."C",
    expires_at bigint,
    title_seq bigint,
    record text NOT NULL COLLATE pg_catalog."C"
);


--
-- Name: chat_erased; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.chat_erased (
    owner text NOT NULL COLLATE pg_catalog."C",
    conversation_id text NOT NULL COLLATE pg_catalog."C",
    message_id text NOT NULL COLLATE pg_catalog."C",
    host_id text NOT NULL COLLATE pg_catalog."C",
    location_hash text NOT NULL COLLATE pg_catalog."C"
);


--
-- Name: chat_feedback; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.chat_feedback (
    owner text NOT NULL COLLATE pg_catalog."C",
    conversation_id text NOT NULL COLLATE pg_catalog."C",
    seq bigint NOT NULL,
    rating integer NOT NULL,
    created_at bigint NOT NULL,
    provider text COLLATE pg_catalog."C",
    model text COLLATE pg_catalog."C"
);


--
-- Name: chat_garbage; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.chat_garbage (
    owner text NOT NULL COLLATE pg_catalog."C",
    sha256 text NOT NULL COLLATE pg_catalog."C"
);


--
-- Name: chat_ledger; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.chat_ledger (
    owner text NOT NULL COLLATE pg_catalog."C",
    generation_id text NOT NULL COLLATE pg_catalog."C",
    conversation_id text NOT NULL COLLATE pg_catalog."C",
    message_id text NOT NULL COLLATE pg_catalog."C",
    created_at bigint NOT NULL,
    provider text COLLATE pg_catalog."C",
    model text COLLATE pg_catalog."C",
    input_tokens bigint,
    output_tokens bigint,
    cached_input_tokens bigint,
    cache_write_tokens bigint,
    reasoning_tokens bigint,
    cost_usd double precision
);


--
-- Name: chat_logins; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.chat_logins (
    owner text NOT NULL COLLATE pg_catalog."C",
    login text NOT NULL COLLATE pg_catalog."C"
);


--
-- Name: chat_messages; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.chat_messages (
    owner text NOT NULL COLLATE pg_catalog."C",
    conversation_id text NOT NULL COLLATE pg_catalog."C",
    seq bigint NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    version bigint NOT NULL,
    role text NOT NULL COLLATE pg_catalog."C",
    deleted boolean NOT NULL,
    has_files boolean NOT NULL,
    updated_at bigint NOT NULL,
    deltas bigint NOT NULL,
    writer text COLLATE pg_catalog."C",
    request_hash text COLLATE pg_catalog."C",
    host_hash text COLLATE pg_catalog."C",
    model text COLLATE pg_catalog."C",
    usage text COLLATE pg_catalog."C",
    record text NOT NULL COLLATE pg_catalog."C"
);


--
-- Name: chat_owners; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.chat_owners (
    owner text NOT NULL COLLATE pg_catalog."C",
    probes bigint NOT NULL
);


--
-- Name: chat_revisions; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.chat_revisions (
    owner text NOT NULL COLLATE pg_catalog."C",
    conversation_id text NOT NULL COLLATE pg_catalog."C",
    seq bigint NOT NULL,
    version bigint NOT NULL,
    record text NOT NULL COLLATE pg_catalog."C"
);


--
-- Name: chat_search_entries; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.chat_search_entries (
    owner text NOT NULL COLLATE pg_catalog."C",
    conversation_id text NOT NULL COLLATE pg_catalog."C",
    seq bigint NOT NULL,
    doc bigint NOT NULL,
    created_at bigint NOT NULL,
    message_id text COLLATE pg_catalog."C",
    role text COLLATE pg_catalog."C",
    model text COLLATE pg_catalog."C",
    words text NOT NULL COLLATE pg_catalog."C",
    text text COLLATE pg_catalog."C"
);


--
-- Name: chat_store_info; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.chat_store_info (
    id text NOT NULL COLLATE pg_catalog."C",
    oldest_writer text NOT NULL COLLATE pg_catalog."C",
    last_doc bigint NOT NULL,
    erasures bigint NOT NULL
);


--
-- Name: chat_store_revision; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.chat_store_revision (
    version_num character varying(32) NOT NULL
);


--
-- Name: chat_tags; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.chat_tags (
    owner text NOT NULL COLLATE pg_catalog."C",
    conversation_id text NOT NULL COLLATE pg_catalog."C",
    tag text NOT NULL COLLATE pg_catalog."C"
);


--
-- Data for Name: chat_attachments; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.chat_attachments (owner, conversation_id, id, message_id, number, sha256, record) FROM stdin;
local	birds	f	q	1	ad14243f221bbc8989189dd479c22612f1a5251a8df0a50fe741f5720aed4c9d	{"id":"f","conversation_id":"birds","message_id":"q","name":"p.png","mime_type":"application/octet-stream","size":17,"sha256":"ad14243f221bbc8989189dd479c22612f1a5251a8df0a50fe741f5720aed4c9d","metadata":{},"url":null}
local	fork	f	q	1	ad14243f221bbc8989189dd479c22612f1a5251a8df0a50fe741f5720aed4c9d	{"id":"f","conversation_id":"fork","message_id":"q","name":"p.png","mime_type":"application/octet-stream","size":17,"sha256":"ad14243f221bbc8989189dd479c22612f1a5251a8df0a50fe741f5720aed4c9d","metadata":{},"url":null}
\.


--
-- Data for Name: chat_conversations; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.chat_conversations (owner, id, source, pinned, archived, active_at, retained_from, last_seq, imported, indexed_version, unindexed, host_id, location, slot, expires_at, title_seq, record) FROM stdin;
local	birds	api	t	f	1798208687462012	1798208687459420	5	f	12	\N	\N	/home/notes/birds.ipynb	\N	32472144000000000	\N	{"id":"birds","title":"Birds \\u0000 数据","tags":["Zoo","ant"],"pinned":true,"archived":false,"metadata":{"z":[1,null],"a":1000000000000000000000000000000},"source":"api","host_id":null,"path":"birds.ipynb","root":"/home/notes","forked_from":null,"created_at":"2026-12-25T14:24:47.445179Z","updated_at":"2026-12-25T14:24:47.567499Z","last_message_at":"2026-12-25T14:24:47.462012Z","expires_at":"2999-01-01T00:00:00Z","version":12,"message_count":4,"last_model":"m","usage":{"input_tokens":10,"output_tokens":2,"cached_input_tokens":null,"reasoning_tokens":null,"cost_usd":0.5,"calls":1,"calls_without_usage":0,"calls_without_cost":0}}
local	fork	api	f	t	1798208687462004	1798208687583615	2	t	14	\N	\N	\N	\N	32472144000000000	\N	{"id":"fork","title":"Birds \\u0000 数据","tags":["Zoo","ant"],"pinned":false,"archived":true,"metadata":{"z":[1,null],"a":1000000000000000000000000000000},"source":"api","host_id":null,"path":null,"root":null,"forked_from":{"conversation_id":"birds","message_id":"a"},"created_at":"2026-12-25T14:24:47.588245Z","updated_at":"2026-12-25T14:24:47.606583Z","last_message_at":"2026-12-25T14:24:47.462004Z","expires_at":"2999-01-01T00:00:00Z","version":15,"message_count":2,"last_model":"m","usage":{"input_tokens":10,"output_tokens":2,"cached_input_tokens":null,"reasoning_tokens":null,"cost_usd":0.5,"calls":1,"calls_without_usage":0,"calls_without_cost":0}}
local	panel	jupyter-ai-2	f	f	1798208687621914	1798208687622527	1	t	2	\N	panel	\N	panel	\N	1	{"id":"panel","title":"Hello","tags":[],"pinned":false,"archived":false,"metadata":{},"source":"jupyter-ai-2","host_id":"panel","path":null,"root":null,"forked_from":null,"created_at":"2026-12-25T14:24:47.621914Z","updated_at":"2026-12-25T14:24:47.622527Z","last_message_at":"2026-12-25T14:24:47.621914Z","expires_at":null,"version":2,"message_count":1,"last_model":null,"usage":{"input_tokens":null,"output_tokens":null,"cached_input_tokens":null,"reasoning_tokens":null,"cost_usd":null,"calls":0,"calls_without_usage":0,"calls_without_cost":0}}
\.


--
-- Data for Name: chat_erased; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.chat_erased (owner, conversation_id, message_id, host_id, location_hash) FROM stdin;
local	gone	01a2ad97-0e11-780e-876d-ee4da3979b47	gone	0fb72ffbad4f577962361cfec83a1f2c
local	gone	gone-1	gone	0fb72ffbad4f577962361cfec83a1f2c
\.


--
-- Data for Name: chat_feedback; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.chat_feedback (owner, conversation_id, seq, rating, created_at, provider, model) FROM stdin;
local	birds	2	1	1798208687462004	acme	m
\.


--
-- Data for Name: chat_garbage; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.chat_garbage (owner, sha256) FROM stdin;
\.


--
-- Data for Name: chat_ledger; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.chat_ledger (owner, generation_id, conversation_id, message_id, created_at, provider, model, input_tokens, output_tokens, cached_input_tokens, cache_write_tokens, reasoning_tokens, cost_usd) FROM stdin;
local	01a2ad97-0d65-7c83-b1c8-2ca2f06a7aca	birds	a	1798208687462001	acme	m	10	2	\N	\N	\N	0.5
local	01a2ad97-0e11-72ac-b7a4-5c6aabc62620	gone	01a2ad97-0e11-780e-876d-ee4da3979b47	1798208687633307	acme	m	10	2	\N	\N	\N	0.5
\.


--
-- Data for Name: chat_logins; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.chat_logins (owner, login) FROM stdin;
\.


--
-- Data for Name: chat_messages; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.chat_messages (owner, conversation_id, seq, id, version, role, deleted, has_files, updated_at, deltas, writer, request_hash, host_hash, model, usage, record) FROM stdin;
local	birds	3	r	4	tool	f	f	1798208687459420	0	\N	853f771a17f87af4cc0df5af39495538	\N	\N	\N	{"id":"r","conversation_id":"birds","seq":3,"role":"tool","body":"","author":null,"status":"complete","reply_to":null,"metadata":{},"generations":[],"usage":{"input_tokens":null,"output_tokens":null,"cached_input_tokens":null,"reasoning_tokens":null,"cost_usd":null,"calls":0,"calls_without_usage":0,"calls_without_cost":0},"tool_calls":[],"tool_call_id":"t","attachments":[],"cell":null,"feedback":null,"reasoning":null,"notice":false,"mentions":[],"mime_model":{"text/plain":"5"},"references":[],"host_id":null,"edited":false,"deleted":false,"next_index":null,"version":4,"created_at":"2026-12-25T14:24:47.462007Z","updated_at":"2026-12-25T14:24:47.459420Z"}
local	birds	4	s	8	assistant	f	f	1798208687508597	1	\N	49fd0ce0976b04343a9c64a6669e0b1a	\N	\N	\N	{"id":"s","conversation_id":"birds","seq":4,"role":"assistant","body":"Half a","author":null,"status":"interrupted","reply_to":null,"metadata":{},"generations":[],"usage":{"input_tokens":null,"output_tokens":null,"cached_input_tokens":null,"reasoning_tokens":null,"cost_usd":null,"calls":0,"calls_without_usage":0,"calls_without_cost":0},"tool_calls":[],"tool_call_id":null,"attachments":[],"cell":null,"feedback":null,"reasoning":null,"notice":false,"mentions":[],"mime_model":null,"references":[],"host_id":null,"edited":false,"deleted":false,"next_index":null,"version":8,"created_at":"2026-12-25T14:24:47.462009Z","updated_at":"2026-12-25T14:24:47.508597Z"}
local	birds	5	x	10	user	t	f	1798208687522469	0	\N	\N	\N	\N	\N	{"id":"x","conversation_id":"birds","seq":5,"role":"user","body":"","author":null,"status":"complete","reply_to":null,"metadata":{},"generations":[],"usage":{"input_tokens":null,"output_tokens":null,"cached_input_tokens":null,"reasoning_tokens":null,"cost_usd":null,"calls":0,"calls_without_usage":0,"calls_without_cost":0},"tool_calls":[],"tool_call_id":null,"attachments":[],"cell":null,"feedback":null,"reasoning":null,"notice":false,"mentions":[],"mime_model":null,"references":[],"host_id":null,"edited":false,"deleted":true,"next_index":null,"version":10,"created_at":"2026-12-25T14:24:47.462012Z","updated_at":"2026-12-25T14:24:47.522469Z"}
local	birds	2	a	11	assistant	f	f	1798208687534337	0	\N	4d38e6c34aa36dab1da3964ce082bd87	\N	"m"	{"input_tokens":10,"output_tokens":2,"cached_input_tokens":null,"reasoning_tokens":null,"cost_usd":0.5,"calls":1,"calls_without_usage":0,"calls_without_cost":0}	{"id":"a","conversation_id":"birds","seq":2,"role":"assistant","body":"The penguins are in a DataFrame.","author":{"id":"bot","name":"Bot"},"status":"complete","reply_to":"q","metadata":{"generation_info":{"finish_reason":"stop"}},"generations":[{"id":"01a2ad97-0d65-7c83-b1c8-2ca2f06a7aca","created_at":"2026-12-25T14:24:47.462001Z","source":"other","provider":"acme","model":"m","finish_reason":null,"response_id":"r","request_id":null,"input_tokens":10,"output_tokens":2,"cached_input_tokens":null,"cache_write_tokens":null,"reasoning_tokens":null,"cost_usd":0.5,"cost_source":"caller","duration_ms":null,"first_token_ms":null,"raw":{"id":"r"}}],"usage":{"input_tokens":10,"output_tokens":2,"cached_input_tokens":null,"reasoning_tokens":null,"cost_usd":0.5,"calls":1,"calls_without_usage":0,"calls_without_cost":0},"tool_calls":[{"id":"t","name":"weigh","arguments":{"kg":5},"result":null}],"tool_call_id":null,"attachments":[],"cell":null,"feedback":{"rating":1,"comment":"Good"},"reasoning":"Look them up.","notice":false,"mentions":[],"mime_model":null,"references":[],"host_id":null,"edited":false,"deleted":false,"next_index":null,"version":11,"created_at":"2026-12-25T14:24:47.462004Z","updated_at":"2026-12-25T14:24:47.534337Z"}
local	birds	1	q	12	user	f	t	1798208687567499	0	\N	60ca92ffdbbb6517dfa55bd7a7f15ff4	\N	\N	\N	{"id":"q","conversation_id":"birds","seq":1,"role":"user","body":"Which birds?","author":null,"status":"complete","reply_to":null,"metadata":{},"generations":[],"usage":{"input_tokens":null,"output_tokens":null,"cached_input_tokens":null,"reasoning_tokens":null,"cost_usd":null,"calls":0,"calls_without_usage":0,"calls_without_cost":0},"tool_calls":[],"tool_call_id":null,"attachments":[{"id":"f","conversation_id":"birds","message_id":"q","name":"p.png","mime_type":"application/octet-stream","size":17,"sha256":"ad14243f221bbc8989189dd479c22612f1a5251a8df0a50fe741f5720aed4c9d","metadata":{},"url":null}],"cell":{"path":"birds.ipynb","id":"1"},"feedback":null,"reasoning":null,"notice":false,"mentions":[],"mime_model":null,"references":[],"host_id":null,"edited":true,"deleted":false,"next_index":null,"version":12,"created_at":"2026-12-25T14:24:47.461974Z","updated_at":"2026-12-25T14:24:47.567499Z"}
local	fork	1	q	13	user	f	t	1798208687583615	0	\N	60ca92ffdbbb6517dfa55bd7a7f15ff4	\N	\N	\N	{"id":"q","conversation_id":"fork","seq":1,"role":"user","body":"Which birds?","author":null,"status":"complete","reply_to":null,"metadata":{},"generations":[],"usage":{"input_tokens":null,"output_tokens":null,"cached_input_tokens":null,"reasoning_tokens":null,"cost_usd":null,"calls":0,"calls_without_usage":0,"calls_without_cost":0},"tool_calls":[],"tool_call_id":null,"attachments":[{"id":"f","conversation_id":"fork","message_id":"q","name":"p.png","mime_type":"application/octet-stream","size":17,"sha256":"ad14243f221bbc8989189dd479c22612f1a5251a8df0a50fe741f5720aed4c9d","metadata":{},"url":null}],"cell":{"path":"birds.ipynb","id":"1"},"feedback":null,"reasoning":null,"notice":false,"mentions":[],"mime_model":null,"references":[],"host_id":null,"edited":true,"deleted":false,"next_index":null,"version":13,"created_at":"2026-12-25T14:24:47.461974Z","updated_at":"2026-12-25T14:24:47.583615Z"}
local	fork	2	a	14	assistant	f	f	1798208687583615	0	\N	4d38e6c34aa36dab1da3964ce082bd87	\N	"m"	{"input_tokens":10,"output_tokens":2,"cached_input_tokens":null,"reasoning_tokens":null,"cost_usd":0.5,"calls":1,"calls_without_usage":0,"calls_without_cost":0}	{"id":"a","conversation_id":"fork","seq":2,"role":"assistant","body":"The penguins are in a DataFrame.","author":{"id":"bot","name":"Bot"},"status":"complete","reply_to":"q","metadata":{"generation_info":{"finish_reason":"stop"}},"generations":[{"id":"01a2ad97-0d65-7c83-b1c8-2ca2f06a7aca","created_at":"2026-12-25T14:24:47.462001Z","source":"other","provider":"acme","model":"m","finish_reason":null,"response_id":"r","request_id":null,"input_tokens":10,"output_tokens":2,"cached_input_tokens":null,"cache_write_tokens":null,"reasoning_tokens":null,"cost_usd":0.5,"cost_source":"caller","duration_ms":null,"first_token_ms":null,"raw":{"id":"r"}}],"usage":{"input_tokens":10,"output_tokens":2,"cached_input_tokens":null,"reasoning_tokens":null,"cost_usd":0.5,"calls":1,"calls_without_usage":0,"calls_without_cost":0},"tool_calls":[{"id":"t","name":"weigh","arguments":{"kg":5},"result":null}],"tool_call_id":null,"attachments":[],"cell":null,"feedback":null,"reasoning":"Look them up.","notice":false,"mentions":[],"mime_model":null,"references":[],"host_id":null,"edited":false,"deleted":false,"next_index":null,"version":14,"created_at":"2026-12-25T14:24:47.462004Z","updated_at":"2026-12-25T14:24:47.583615Z"}
local	panel	1	panel-1	2	user	f	f	1798208687622527	0	\N	\N	c25bf945aaff44136fa355b34f53cda18c2b74234e98afe74f53cda18c2bfcbcf165908d4f53cda18c2b	\N	\N	{"id":"panel-1","conversation_id":"panel","seq":1,"role":"user","body":"Hello","author":null,"status":"complete","reply_to":null,"metadata":{},"generations":[],"usage":{"input_tokens":null,"output_tokens":null,"cached_input_tokens":null,"reasoning_tokens":null,"cost_usd":null,"calls":0,"calls_without_usage":0,"calls_without_cost":0},"tool_calls":[],"tool_call_id":null,"attachments":[],"cell":null,"feedback":null,"reasoning":null,"notice":false,"mentions":[],"mime_model":null,"references":[],"host_id":null,"edited":false,"deleted":false,"next_index":null,"version":2,"created_at":"2026-12-25T14:24:47.621914Z","updated_at":"2026-12-25T14:24:47.622527Z"}
\.


--
-- Data for Name: chat_owners; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.chat_owners (owner, probes) FROM stdin;
local	0
\.


--
-- Data for Name: chat_revisions; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.chat_revisions (owner, conversation_id, seq, version, record) FROM stdin;
local	birds	1	2	{"body":"Which","version":2,"created_at":"2026-12-25T14:24:47.459420Z","replaced_at":"2026-12-25T14:24:47.513236Z"}
local	fork	1	2	{"body":"Which","version":2,"created_at":"2026-12-25T14:24:47.459420Z","replaced_at":"2026-12-25T14:24:47.513236Z"}
\.


--
-- Data for Name: chat_search_entries; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.chat_search_entries (owner, conversation_id, seq, doc, created_at, message_id, role, model, words, text) FROM stdin;
local	birds	0	3	1798208687445179	\N	\N	\N	 birds 数 据 	"Birds \\u0000 数据"
local	birds	4	4	1798208687462009	s	assistant	\N	 half a 	\N
local	birds	2	5	1798208687462004	a	assistant	m	 the penguins are in a dataframe weigh kg 5 · data frame 	\N
local	birds	1	6	1798208687461974	q	user	\N	 which birds 	\N
local	fork	1	7	1798208687461974	q	user	\N	 which birds 	\N
local	fork	2	8	1798208687462004	a	assistant	m	 the penguins are in a dataframe weigh kg 5 · data frame 	\N
local	fork	0	9	1798208687588245	\N	\N	\N	 birds 数 据 	"Birds \\u0000 数据"
local	panel	1	10	1798208687621914	panel-1	user	\N	 hello 	\N
\.


--
-- Data for Name: chat_store_info; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.chat_store_info (id, oldest_writer, last_doc, erasures) FROM stdin;
24e9c9a2ee284216879b3b0c0bd8d6cd	0.1.0	0	0
\.


--
-- Data for Name: chat_store_revision; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.chat_store_revision (version_num) FROM stdin;
0001
\.


--
-- Data for Name: chat_tags; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.chat_tags (owner, conversation_id, tag) FROM stdin;
local	birds	ant
local	birds	Zoo
local	fork	ant
local	fork	Zoo
\.


--
-- Name: chat_attachments chat_attachments_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.chat_attachments
    ADD CONSTRAINT chat_attachments_pkey PRIMARY KEY (owner, conversation_id, id);


--
-- Name: chat_conversations chat_conversations_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.chat_conversations
    ADD CONSTRAINT chat_conversations_pkey PRIMARY KEY (owner, id);


--
-- Name: chat_erased chat_erased_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.chat_erased
    ADD CONSTRAINT chat_erased_pkey PRIMARY KEY (owner, conversation_id, message_id);


--
-- Name: chat_feedback chat_feedback_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.chat_feedback
    ADD CONSTRAINT chat_feedback_pkey PRIMARY KEY (owner, conversation_id, seq);


--
-- Name: chat_garbage chat_garbage_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.chat_garbage
    ADD CONSTRAINT chat_garbage_pkey PRIMARY KEY (owner, sha256);


--
-- Name: chat_ledger chat_ledger_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.chat_ledger
    ADD CONSTRAINT chat_ledger_pkey PRIMARY KEY (owner, generation_id);


--
-- Name: chat_logins chat_logins_login_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.chat_logins
    ADD CONSTRAINT chat_logins_login_key UNIQUE (login);


--
-- Name: chat_logins chat_logins_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.chat_logins
    ADD CONSTRAINT chat_logins_pkey PRIMARY KEY (owner);


--
-- Name: chat_messages chat_messages_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.chat_messages
    ADD CONSTRAINT chat_messages_pkey PRIMARY KEY (owner, conversation_id, seq);


--
-- Name: chat_owners chat_owners_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.chat_owners
    ADD CONSTRAINT chat_owners_pkey PRIMARY KEY (owner);


--
-- Name: chat_revisions chat_revisions_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.chat_revisions
    ADD CONSTRAINT chat_revisions_pkey PRIMARY KEY (owner, conversation_id, seq, version);


--
-- Name: chat_search_entries chat_search_entries_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.chat_search_entries
    ADD CONSTRAINT chat_search_entries_pkey PRIMARY KEY (owner, conversation_id, seq);


--
-- Name: chat_store_info chat_store_info_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.chat_store_info
    ADD CONSTRAINT chat_store_info_pkey PRIMARY KEY (id);


--
-- Name: chat_store_revision chat_store_revision_pkc; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.chat_store_revision
    ADD CONSTRAINT chat_store_revision_pkc PRIMARY KEY (version_num);


--
-- Name: chat_tags chat_tags_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.chat_tags
    ADD CONSTRAINT chat_tags_pkey PRIMARY KEY (owner, conversation_id, tag);


--
-- Name: chat_attachments_by_hash; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX chat_attachments_by_hash ON public.chat_attachments USING btree (owner, sha256);


--
-- Name: chat_conversations_by_activity; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX chat_conversations_by_activity ON public.chat_conversations USING btree (owner, archived, active_at, id);


--
-- Name: chat_conversations_by_host; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX chat_conversations_by_host ON public.chat_conversations USING btree (owner, host_id);


--
-- Name: chat_conversations_by_location; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX chat_conversations_by_location ON public.chat_conversations USING btree (owner, location);


--
-- Name: chat_conversations_expiring; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX chat_conversations_expiring ON public.chat_conversations USING btree (owner, expires_at) WHERE (expires_at IS NOT NULL);


--
-- Name: chat_conversations_in_slots; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX chat_conversations_in_slots ON public.chat_conversations USING btree (owner, slot) WHERE (slot IS NOT NULL);


--
-- Name: chat_conversations_unindexed; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX chat_conversations_unindexed ON public.chat_conversations USING btree (owner, unindexed) WHERE (unindexed IS NOT NULL);


--
-- Name: chat_erased_by_message; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX chat_erased_by_message ON public.chat_erased USING btree (owner, message_id);


--
-- Name: chat_ledger_by_time; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX chat_ledger_by_time ON public.chat_ledger USING btree (owner, created_at);


--
-- Name: chat_messages_by_id; Type: INDEX; Schema: public; Owner: -
--

CREATE UNIQUE INDEX chat_messages_by_id ON public.chat_messages USING btree (owner, id, conversation_id);


--
-- Name: chat_messages_by_version; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX chat_messages_by_version ON public.chat_messages USING btree (owner, conversation_id, version);


--
-- Name: chat_messages_streaming; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX chat_messages_streaming ON public.chat_messages USING btree (owner, writer) WHERE (writer IS NOT NULL);


--
-- Name: chat_search_entries_by_doc; Type: INDEX; Schema: public; Owner: -
--

CREATE UNIQUE INDEX chat_search_entries_by_doc ON public.chat_search_entries USING btree (owner, doc);


--
-- Name: chat_attachments chat_attachments_owner_conversation_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.chat_attachments
    ADD CONSTRAINT chat_attachments_owner_conversation_id_fkey FOREIGN KEY (owner, conversation_id) REFERENCES public.chat_conversations(owner, id) ON DELETE CASCADE;


--
-- Name: chat_feedback chat_feedback_owner_conversation_id_seq_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.chat_feedback
    ADD CONSTRAINT chat_feedback_owner_conversation_id_seq_fkey FOREIGN KEY (owner, conversation_id, seq) REFERENCES public.chat_messages(owner, conversation_id, seq) ON DELETE CASCADE;


--
-- Name: chat_messages chat_messages_owner_conversation_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.chat_messages
    ADD CONSTRAINT chat_messages_owner_conversation_id_fkey FOREIGN KEY (owner, conversation_id) REFERENCES public.chat_conversations(owner, id) ON DELETE CASCADE;


--
-- Name: chat_revisions chat_revisions_owner_conversation_id_seq_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.chat_revisions
    ADD CONSTRAINT chat_revisions_owner_conversation_id_seq_fkey FOREIGN KEY (owner, conversation_id, seq) REFERENCES public.chat_messages(owner, conversation_id, seq) ON DELETE CASCADE;


--
-- Name: chat_search_entries chat_search_entries_owner_conversation_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.chat_search_entries
    ADD CONSTRAINT chat_search_entries_owner_conversation_id_fkey FOREIGN KEY (owner, conversation_id) REFERENCES public.chat_conversations(owner, id) ON DELETE CASCADE;


--
-- Name: chat_tags chat_tags_owner_conversation_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.chat_tags
    ADD CONSTRAINT chat_tags_owner_conversation_id_fkey FOREIGN KEY (owner, conversation_id) REFERENCES public.chat_conversations(owner, id) ON DELETE CASCADE;


--
-- Name: chat_attachments; Type: ROW SECURITY; Schema: public; Owner: -
--

ALTER TABLE public.chat_attachments ENABLE ROW LEVEL SECURITY;

--
-- Name: chat_conversations; Type: ROW SECURITY; Schema: public; Owner: -
--

ALTER TABLE public.chat_conversations ENABLE ROW LEVEL SECURITY;

--
-- Name: chat_erased; Type: ROW SECURITY; Schema: public; Owner: -
--

ALTER TABLE public.chat_erased ENABLE ROW LEVEL SECURITY;

--
-- Name: chat_feedback; Type: ROW SECURITY; Schema: public; Owner: -
--

ALTER TABLE public.chat_feedback ENABLE ROW LEVEL SECURITY;

--
-- Name: chat_garbage; Type: ROW SECURITY; Schema: public; Owner: -
--

ALTER TABLE public.chat_garbage ENABLE ROW LEVEL SECURITY;

--
-- Name: chat_ledger; Type: ROW SECURITY; Schema: public; Owner: -
--

ALTER TABLE public.chat_ledger ENABLE ROW LEVEL SECURITY;

--
-- Name: chat_logins; Type: ROW SECURITY; Schema: public; Owner: -
--

ALTER TABLE public.chat_logins ENABLE ROW LEVEL SECURITY;

--
-- Name: chat_messages; Type: ROW SECURITY; Schema: public; Owner: -
--

ALTER TABLE public.chat_messages ENABLE ROW LEVEL SECURITY;

--
-- Name: chat_owners; Type: ROW SECURITY; Schema: public; Owner: -
--

ALTER TABLE public.chat_owners ENABLE ROW LEVEL SECURITY;

--
-- Name: chat_revisions; Type: ROW SECURITY; Schema: public; Owner: -
--

ALTER TABLE public.chat_revisions ENABLE ROW LEVEL SECURITY;

--
-- Name: chat_search_entries; Type: ROW SECURITY; Schema: public; Owner: -
--

ALTER TABLE public.chat_search_entries ENABLE ROW LEVEL SECURITY;

--
-- Name: chat_tags; Type: ROW SECURITY; Schema: public; Owner: -
--

ALTER TABLE public.chat_tags ENABLE ROW LEVEL SECURITY;

--
-- Name: chat_attachments own_rows; Type: POLICY; Schema: public; Owner: -
--

CREATE POLICY own_rows ON public.chat_attachments USING ((owner = ( SELECT chat_logins.owner
   FROM public.chat_logins
  WHERE (chat_logins.login = CURRENT_USER))));


--
-- Name: chat_conversations own_rows; Type: POLICY; Schema: public; Owner: -
--

CREATE POLICY own_rows ON public.chat_conversations USING ((owner = ( SELECT chat_logins.owner
   FROM public.chat_logins
  WHERE (chat_logins.login = CURRENT_USER))));


--
-- Name: chat_erased own_rows; Type: POLICY; Schema: public; Owner: -
--

CREATE POLICY own_rows ON public.chat_erased USING ((owner = ( SELECT chat_logins.owner
   FROM public.chat_logins
  WHERE (chat_logins.login = CURRENT_USER))));


--
-- Name: chat_feedback own_rows; Type: POLICY; Schema: public; Owner: -
--

CREATE POLICY own_rows ON public.chat_feedback USING ((owner = ( SELECT chat_logins.owner
   FROM public.chat_logins
  WHERE (chat_logins.login = CURRENT_USER))));


--
-- Name: chat_garbage own_rows; Type: POLICY; Schema: public; Owner: -
--

CREATE POLICY own_rows ON public.chat_garbage USING ((owner = ( SELECT chat_logins.owner
   FROM public.chat_logins
  WHERE (chat_logins.login = CURRENT_USER))));


--
-- Name: chat_ledger own_rows; Type: POLICY; Schema: public; Owner: -
--

CREATE POLICY own_rows ON public.chat_ledger USING ((owner = ( SELECT chat_logins.owner
   FROM public.chat_logins
  WHERE (chat_logins.login = CURRENT_USER))));


--
-- Name: chat_logins own_rows; Type: POLICY; Schema: public; Owner: -
--

CREATE POLICY own_rows ON public.chat_logins USING ((login = CURRENT_USER));


--
-- Name: chat_messages own_rows; Type: POLICY; Schema: public; Owner: -
--

CREATE POLICY own_rows ON public.chat_messages USING ((owner = ( SELECT chat_logins.owner
   FROM public.chat_logins
  WHERE (chat_logins.login = CURRENT_USER))));


--
-- Name: chat_owners own_rows; Type: POLICY; Schema: public; Owner: -
--

CREATE POLICY own_rows ON public.chat_owners USING ((owner = ( SELECT chat_logins.owner
   FROM public.chat_logins
  WHERE (chat_logins.login = CURRENT_USER))));


--
-- Name: chat_revisions own_rows; Type: POLICY; Schema: public; Owner: -
--

CREATE POLICY own_rows ON public.chat_revisions USING ((owner = ( SELECT chat_logins.owner
   FROM public.chat_logins
  WHERE (chat_logins.login = CURRENT_USER))));


--
-- Name: chat_search_entries own_rows; Type: POLICY; Schema: public; Owner: -
--

CREATE POLICY own_rows ON public.chat_search_entries USING ((owner = ( SELECT chat_logins.owner
   FROM public.chat_logins
  WHERE (chat_logins.login = CURRENT_USER))));


--
-- Name: chat_tags own_rows; Type: POLICY; Schema: public; Owner: -
--

CREATE POLICY own_rows ON public.chat_tags USING ((owner = ( SELECT chat_logins.owner
   FROM public.chat_logins
  WHERE (chat_logins.login = CURRENT_USER))));


--
-- PostgreSQL database dump complete
--

\unrestrict mi2mfW39fiDsvbE8IN0N4DkJaCno2HMvcvLtWkz4GIHrfSngGiJjGX0eQAXj1VV

