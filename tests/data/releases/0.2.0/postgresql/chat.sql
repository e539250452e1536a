--
-- PostgreSQL database dump
--

\restrict xOWhkyKr2B5GgUgbOJxq8PJ7Rl3o8SjxeVkZ87yeapk5kOgznYfEfZixHjdAbLx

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

--
-- Name: chat_ledger_added(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.chat_ledger_added() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'public', 'pg_temp'
    AS $$ BEGIN 
    INSERT INTO chat_ledger_hours VALUES (new.owner, new.created_at / 3600000000, 'changed')
    ON CONFLICT (owner, hour) DO UPDATE SET unsummed = 'changed'
    WHERE coalesce(chat_ledger_hours.unsummed, '') <> 'changed'; RETURN NULL; END $$;


--
-- Name: chat_ledger_asker_added(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.chat_ledger_asker_added() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'public', 'pg_temp'
    AS $$ BEGIN 
    INSERT INTO chat_ledger_hours
    SELECT DISTINCT new.owner, hour + 0, 'changed' FROM chat_ledger_conversation_sums
    WHERE owner = new.owner AND conversation_id = new.conversation_id AND last_seq >= new.seq
    ON CONFLICT (owner, hour) DO UPDATE SET unsummed = 'changed';
    UPDATE chat_ledger_hours SET unsummed = 'changed'
    WHERE owner = new.owner AND unsummed > 'changed'; RETURN NULL; END $$;


--
-- Name: chat_ledger_asker_changed(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.chat_ledger_asker_changed() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'public', 'pg_temp'
    AS $$ BEGIN 
    INSERT INTO chat_ledger_hours
    SELECT DISTINCT new.owner, hour + 0, 'changed' FROM chat_ledger_conversation_sums
    WHERE owner = new.owner AND conversation_id = new.conversation_id AND last_seq >= new.seq
    ON CONFLICT (owner, hour) DO UPDATE SET unsummed = 'changed';
    UPDATE chat_ledger_hours SET unsummed = 'changed'
    WHERE owner = new.owner AND unsummed > 'changed'; RETURN NULL; END $$;


--
-- Name: chat_ledger_asker_deleted(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.chat_ledger_asker_deleted() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'public', 'pg_temp'
    AS $$ BEGIN 
    INSERT INTO chat_ledger_hours
    SELECT DISTINCT old.owner, hour + 0, 'changed' FROM chat_ledger_conversation_sums
    WHERE owner = old.owner AND conversation_id = old.conversation_id AND last_seq >= old.seq
    ON CONFLICT (owner, hour) DO UPDATE SET unsummed = 'changed';
    UPDATE chat_ledger_hours SET unsummed = 'changed'
    WHERE owner = old.owner AND unsummed > 'changed'; RETURN NULL; END $$;


--
-- Name: chat_ledger_changed_from(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.chat_ledger_changed_from() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'public', 'pg_temp'
    AS $$ BEGIN 
    UPDATE chat_ledger_hours SET unsummed = 'changed'
    WHERE owner = old.owner AND hour = old.created_at / 3600000000
        AND coalesce(unsummed, '') <> 'changed'; RETURN NULL; END $$;


--
-- Name: chat_ledger_changed_to(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.chat_ledger_changed_to() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'public', 'pg_temp'
    AS $$ BEGIN 
    INSERT INTO chat_ledger_hours VALUES (new.owner, new.created_at / 3600000000, 'changed')
    ON CONFLICT (owner, hour) DO UPDATE SET unsummed = 'changed'
    WHERE coalesce(chat_ledger_hours.unsummed, '') <> 'changed'; RETURN NULL; END $$;


--
-- Name: chat_ledger_deleted(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.chat_ledger_deleted() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'public', 'pg_temp'
    AS $$ BEGIN 
    UPDATE chat_ledger_hours SET unsummed = 'changed'
    WHERE owner = old.owner AND hour = old.created_at / 3600000000
        AND coalesce(unsummed, '') <> 'changed'; RETURN NULL; END $$;


--
-- Name: chat_ledger_forget_sums(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.chat_ledger_forget_sums() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'public', 'pg_temp'
    AS $$ BEGIN 
    DELETE FROM chat_ledger_sums WHERE owner = old.owner AND hour = old.hour;
    DELETE FROM chat_ledger_conversation_sums WHERE owner = old.owner AND hour = old.hour; RETURN NULL; END $$;


--
-- Name: chat_replies_queue(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.chat_replies_queue() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'public', 'pg_temp'
    AS $$ BEGIN 
    UPDATE chat_conversations SET uncatalogued = true WHERE owner = new.owner AND id = new.id; RETURN NULL; END $$;


--
-- Name: chat_search_attachment_deleted(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.chat_search_attachment_deleted() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'public', 'pg_temp'
    AS $$ BEGIN 
    DELETE FROM chat_search_stems WHERE owner = old.owner AND doc = (
        SELECT e.doc FROM chat_messages m JOIN chat_search_entries e
            ON e.owner = m.owner AND e.conversation_id = m.conversation_id AND e.seq = m.seq
        WHERE m.owner = old.owner AND m.conversation_id = old.conversation_id
            AND m.id = old.message_id
    ); RETURN NULL; END $$;


--
-- Name: chat_search_attachment_moved(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.chat_search_attachment_moved() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'public', 'pg_temp'
    AS $$ BEGIN 
    DELETE FROM chat_search_stems WHERE owner = old.owner AND doc = (
        SELECT e.doc FROM chat_messages m JOIN chat_search_entries e
            ON e.owner = m.owner AND e.conversation_id = m.conversation_id AND e.seq = m.seq
        WHERE m.owner = old.owner AND m.conversation_id = old.conversation_id
            AND m.id = old.message_id
    ); RETURN NULL; END $$;


--
-- Name: chat_search_find_stems(text, text[], text[], bigint, bigint); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.chat_search_find_stems(whose text, whole_words text[], prefixes text[], below bigint, wanted bigint) RETURNS bigint[]
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    SET enable_seqscan TO 'off'
    SET jit TO 'off'
    SET work_mem TO '32MB'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
DECLARE
    caller text := coalesce(nullif(current_setting('role'), 'none'), session_user);
    opening text := '''' || to_hex(hashtext(whose)) || ':';
    start bigint;
    docs bigint[] := ARRAY[]::bigint[];
    older bigint[];
    terms tsquery;
    patterns text[];
    query tsquery;
    span bigint := 256;
    block_size bigint;
    first_block bigint;
BEGIN
    IF NOT has_table_privilege(caller, 'chat_search_stems', 'SELECT') OR NOT (
        EXISTS (SELECT FROM chat_logins WHERE login = caller AND owner = whose)
        OR pg_has_role(caller, current_user, 'USAGE')
        OR EXISTS (SELECT FROM pg_roles WHERE rolname = caller AND rolbypassrls)
    ) THEN
        RETURN docs;
    END IF;
    SELECT
        string_agg(opening || translate(word, '''' || chr(92), '') || ending, ' & ')::tsquery
            || (opening || '*''')::tsquery,
        array_agg('% ' || word || pattern_ending)
    INTO terms, patterns FROM (
        SELECT unnest(whole_words), '''', ' %' UNION ALL SELECT unnest(prefixes), ''':*', '%'
    ) AS given (word, ending, pattern_ending);
    SELECT max(doc) + 1 INTO start FROM chat_search_entries WHERE owner = whose AND doc < below;
    below := start;
    WHILE below > 0 AND cardinality(docs) < wanted LOOP
        -- Read the blocks that hold the next `span` docs. Each block's key slows the lookup.
        SELECT coalesce(max(size), 256) INTO block_size FROM unnest(ARRAY[256, 1024, 4096, 16384, 65536]) AS size
        WHERE 2 * size <= span;
        first_block := greatest(below - span, 0) / block_size;
        SELECT terms && string_agg(opening || block_size || '@' || block || '''', ' | ')::tsquery
        INTO query FROM generate_series(first_block, (below - 1) / block_size) AS block;
        docs := docs || ARRAY(
    SELECT doc FROM chat_search_stems
    WHERE true AND chat_search_keys(owner, doc, stems) @@ query
        AND owner || '' = whose AND doc + 0 < below
        AND (octet_length(stems) <= 150000 OR stems LIKE ALL (patterns))
 ORDER BY doc + 0 DESC LIMIT wanted - cardinality(docs));
        below := first_block * block_size;
        -- At the rate so far, this many more docs would hold the rest.
        span := (start - below) * (wanted - cardinality(docs) + 9) / (cardinality(docs) + 1);
        -- If the words seem rare, try once to fetch all their rows, without regard to blocks.
        IF older IS NULL AND below > 0 AND cardinality(docs) < wanted
            AND start - below >= 4096 AND 2 * span > start
        THEN
            query := terms;
            older := ARRAY(SELECT doc FROM (
    SELECT doc FROM chat_search_stems
    WHERE true AND chat_search_keys(owner, doc, stems) @@ query
        AND owner || '' = whose AND doc + 0 < below
        AND (octet_length(stems) <= 150000 OR stems LIKE ALL (patterns))
 LIMIT 3 * wanted) AS found ORDER BY doc DESC);
            IF cardinality(older) < 3 * wanted THEN
                RETURN (docs || older)[:wanted];
            END IF;
        END IF;
        span := least(span + 1, 3 * (start - below), 8 * 65536);
    END LOOP;
    RETURN docs;
END $$;


--
-- Name: chat_search_find_words(text, text[], text[], bigint, bigint); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.chat_search_find_words(whose text, whole_words text[], prefixes text[], below bigint, wanted bigint) RETURNS bigint[]
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    SET enable_seqscan TO 'off'
    SET jit TO 'off'
    SET work_mem TO '32MB'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
DECLARE
    caller text := coalesce(nullif(current_setting('role'), 'none'), session_user);
    opening text := '''' || to_hex(hashtext(whose)) || ':';
    start bigint;
    docs bigint[] := ARRAY[]::bigint[];
    older bigint[];
    terms tsquery;
    patterns text[];
    query tsquery;
    span bigint := 256;
    block_size bigint;
    first_block bigint;
BEGIN
    IF NOT has_table_privilege(caller, 'chat_search_entries', 'SELECT') OR NOT (
        EXISTS (SELECT FROM chat_logins WHERE login = caller AND owner = whose)
        OR pg_has_role(caller, current_user, 'USAGE')
        OR EXISTS (SELECT FROM pg_roles WHERE rolname = caller AND rolbypassrls)
    ) THEN
        RETURN docs;
    END IF;
    SELECT
        string_agg(opening || translate(word, '''' || chr(92), '') || ending, ' & ')::tsquery
            || (opening || '*''')::tsquery,
        array_agg('% ' || word || pattern_ending)
    INTO terms, patterns FROM (
        SELECT unnest(whole_words), '''', ' %' UNION ALL SELECT unnest(prefixes), ''':*', '%'
    ) AS given (word, ending, pattern_ending);
    SELECT max(doc) + 1 INTO start FROM chat_search_entries WHERE owner = whose AND doc < below;
    below := start;
    WHILE below > 0 AND cardinality(docs) < wanted LOOP
        -- Read the blocks that hold the next `span` docs. Each block's key slows the lookup.
        SELECT coalesce(max(size), 256) INTO block_size FROM unnest(ARRAY[256, 1024, 4096, 16384, 65536]) AS size
        WHERE 2 * size <= span;
        first_block := greatest(below - span, 0) / block_size;
        SELECT terms && string_agg(opening || block_size || '@' || block || '''', ' | ')::tsquery
        INTO query FROM generate_series(first_block, (below - 1) / block_size) AS block;
        docs := docs || ARRAY(
    SELECT doc FROM chat_search_entries
    WHERE outside_index IS NULL AND chat_search_keys(owner, doc, words) @@ query
        AND owner || '' = whose AND doc + 0 < below
        AND (octet_length(words) <= 150000 OR words LIKE ALL (patterns))
 ORDER BY doc + 0 DESC LIMIT wanted - cardinality(docs));
        below := first_block * block_size;
        -- At the rate so far, this many more docs would hold the rest.
        span := (start - below) * (wanted - cardinality(docs) + 9) / (cardinality(docs) + 1);
        -- If the words seem rare, try once to fetch all their rows, without regard to blocks.
        IF older IS NULL AND below > 0 AND cardinality(docs) < wanted
            AND start - below >= 4096 AND 2 * span > start
        THEN
            query := terms;
            older := ARRAY(SELECT doc FROM (
    SELECT doc FROM chat_search_entries
    WHERE outside_index IS NULL AND chat_search_keys(owner, doc, words) @@ query
        AND owner || '' = whose AND doc + 0 < below
        AND (octet_length(words) <= 150000 OR words LIKE ALL (patterns))
 LIMIT 3 * wanted) AS found ORDER BY doc DESC);
            IF cardinality(older) < 3 * wanted THEN
                RETURN (docs || older)[:wanted];
            END IF;
        END IF;
        span := least(span + 1, 3 * (start - below), 8 * 65536);
    END LOOP;
    RETURN docs;
END $$;


--
-- Name: chat_search_keys(text, bigint, text); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.chat_search_keys(owner text, doc bigint, words text) RETURNS tsvector
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN array_to_tsvector(string_to_array(ltrim(replace(((((((((((' 256@'::text || ((doc / 256))::text) || ' 1024@'::text) || ((doc / 1024))::text) || ' 4096@'::text) || ((doc / 4096))::text) || ' 16384@'::text) || ((doc / 16384))::text) || ' 65536@'::text) || ((doc / 65536))::text) || CASE WHEN (octet_length(words) > 150000) THEN ' *'::text ELSE rtrim(words) END), ' '::text, ((' '::text || to_hex(hashtext(owner))) || ':'::text))), ' '::text));


--
-- Name: chat_search_queue(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.chat_search_queue() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'public', 'pg_temp'
    AS $$ BEGIN 
    UPDATE chat_conversations SET unstemmed = 'recent' WHERE owner = new.owner AND id = new.id; RETURN NULL; END $$;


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
    record text NOT NULL COLLATE pg_catalog."C",
    stemmed_version bigint,
    unstemmed text COLLATE pg_catalog."C",
    catalogued_version bigint,
    uncatalogued boolean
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
-- Name: chat_flags; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.chat_flags (
    owner text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C"
);


--
-- Name: chat_former_locations; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.chat_former_locations (
    owner text NOT NULL COLLATE pg_catalog."C",
    conversation_id text NOT NULL COLLATE pg_catalog."C",
    location_hash text NOT NULL COLLATE pg_catalog."C"
);


--
-- Name: chat_garbage; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.chat_garbage (
    owner text NOT NULL COLLATE pg_catalog."C",
    sha256 text NOT NULL COLLATE pg_catalog."C",
    claimed_until bigint
);


--
-- Name: chat_import_entries; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.chat_import_entries (
    owner text NOT NULL COLLATE pg_catalog."C",
    import_id text NOT NULL COLLATE pg_catalog."C",
    number bigint NOT NULL,
    conversation_id text COLLATE pg_catalog."C",
    is_new boolean,
    record text NOT NULL COLLATE pg_catalog."C"
);


--
-- Name: chat_imports; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.chat_imports (
    owner text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    created_at bigint NOT NULL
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
-- Name: chat_ledger_conversation_sums; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.chat_ledger_conversation_sums (
    owner text NOT NULL COLLATE pg_catalog."C",
    hour bigint NOT NULL,
    number bigint NOT NULL,
    provider text COLLATE pg_catalog."C",
    model text COLLATE pg_catalog."C",
    input_tokens bigint,
    output_tokens bigint,
    cached_input_tokens bigint,
    reasoning_tokens bigint,
    cost_usd double precision,
    calls bigint NOT NULL,
    calls_without_usage bigint NOT NULL,
    calls_without_cost bigint NOT NULL,
    conversation_id text NOT NULL COLLATE pg_catalog."C",
    asker text COLLATE pg_catalog."C",
    last_seq bigint
);


--
-- Name: chat_ledger_hours; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.chat_ledger_hours (
    owner text NOT NULL COLLATE pg_catalog."C",
    hour bigint NOT NULL,
    unsummed text COLLATE pg_catalog."C"
);


--
-- Name: chat_ledger_sums; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.chat_ledger_sums (
    owner text NOT NULL COLLATE pg_catalog."C",
    hour bigint NOT NULL,
    number bigint NOT NULL,
    provider text COLLATE pg_catalog."C",
    model text COLLATE pg_catalog."C",
    input_tokens bigint,
    output_tokens bigint,
    cached_input_tokens bigint,
    reasoning_tokens bigint,
    cost_usd double precision,
    calls bigint NOT NULL,
    calls_without_usage bigint NOT NULL,
    calls_without_cost bigint NOT NULL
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
-- Name: chat_replies; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.chat_replies (
    owner text NOT NULL COLLATE pg_catalog."C",
    conversation_id text NOT NULL COLLATE pg_catalog."C",
    seq bigint NOT NULL,
    created_at bigint NOT NULL,
    fingerprint bigint NOT NULL,
    rating integer,
    status text COLLATE pg_catalog."C",
    finish_reason text COLLATE pg_catalog."C",
    model text COLLATE pg_catalog."C",
    provider text COLLATE pg_catalog."C",
    source text COLLATE pg_catalog."C",
    prompt_seq bigint,
    asker text COLLATE pg_catalog."C"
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
    text text COLLATE pg_catalog."C",
    outside_index boolean
);


--
-- Name: chat_search_stems; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.chat_search_stems (
    owner text NOT NULL COLLATE pg_catalog."C",
    doc bigint NOT NULL,
    length bigint NOT NULL,
    counts bytea NOT NULL,
    stems text NOT NULL COLLATE pg_catalog."C",
    file_text text COLLATE pg_catalog."C"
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
local	birds	f	q	1	ad14243f221bbc8989189dd479c22612f1a5251a8df0a50fe741f5720aed4c9d	{"id":"f","conversation_id":"birds","message_id":"q","name":"p.png","mime_type":"application/octet-stream","size":17,"sha256":"ad14243f221bbc8989189dd479c22612f1a5251a8df0a50fe741f5720aed4c9d","metadata":{},"url":null}     \r \r\n\r\t\r
local	fork	f	q	1	ad14243f221bbc8989189dd479c22612f1a5251a8df0a50fe741f5720aed4c9d	{"id":"f","conversation_id":"fork","message_id":"q","name":"p.png","mime_type":"application/octet-stream","size":17,"sha256":"ad14243f221bbc8989189dd479c22612f1a5251a8df0a50fe741f5720aed4c9d","metadata":{},"url":null}     \r \r\n\r\t\t
\.


--
-- Data for Name: chat_conversations; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.chat_conversations (owner, id, source, pinned, archived, active_at, retained_from, last_seq, imported, indexed_version, unindexed, host_id, location, slot, expires_at, title_seq, record, stemmed_version, unstemmed, catalogued_version, uncatalogued) FROM stdin;
local	birds	api	t	f	1798744487469138	1798744487469138	5	f	12	\N	\N	/home/notes/birds.ipynb	\N	32472144000000000	\N	{"id":"birds","title":"Birds \\u0000 数据","tags":["Zoo","ant"],"pinned":true,"archived":false,"metadata":{"z":[1,null],"a":1000000000000000000000000000000},"source":"api","host_id":null,"path":"birds.ipynb","root":"/home/notes","forked_from":null,"created_at":"2026-12-31T19:14:47.457139Z","updated_at":"2026-12-31T19:14:47.646191Z","last_message_at":"2026-12-31T19:14:47.469138Z","expires_at":"2999-01-01T00:00:00Z","version":12,"message_count":4,"last_model":"m","usage":{"input_tokens":10,"output_tokens":2,"cached_input_tokens":null,"reasoning_tokens":null,"cost_usd":0.5,"calls":1,"calls_without_usage":0,"calls_without_cost":0}}\t\t\n \n\n\n\t\r \r 	12	\N	12	\N
local	fork	api	f	t	1798744487469131	1798744487656081	2	t	14	\N	\N	\N	\N	32472144000000000	\N	{"id":"fork","title":"Birds \\u0000 数据","tags":["Zoo","ant"],"pinned":false,"archived":true,"metadata":{"z":[1,null],"a":1000000000000000000000000000000},"source":"api","host_id":null,"path":null,"root":null,"forked_from":{"conversation_id":"birds","message_id":"a"},"created_at":"2026-12-31T19:14:47.656055Z","updated_at":"2026-12-31T19:14:47.672728Z","last_message_at":"2026-12-31T19:14:47.469131Z","expires_at":"2999-01-01T00:00:00Z","version":15,"message_count":2,"last_model":"m","usage":{"input_tokens":10,"output_tokens":2,"cached_input_tokens":null,"reasoning_tokens":null,"cost_usd":0.5,"calls":1,"calls_without_usage":0,"calls_without_cost":0}}\t\t\n \n\n\n\t\r\t\n\t	14	\N	14	\N
local	4a931512-ce65-4dc9-8a68-08adf92d8783	chatgpt	f	f	1760400027500000	1798744487758485	4	t	5	\N	4a931512-ce65-4dc9-8a68-08adf92d8783	\N	\N	\N	\N	{"id":"4a931512-ce65-4dc9-8a68-08adf92d8783","title":"Ferry times","tags":[],"pinned":false,"archived":false,"metadata":{"update_time":1760400032.0,"current_node":"tools-6"},"source":"chatgpt","host_id":"4a931512-ce65-4dc9-8a68-08adf92d8783","path":null,"root":null,"forked_from":null,"created_at":"2025-10-14T00:00:00.500000Z","updated_at":"2026-12-31T19:14:47.758485Z","last_message_at":"2025-10-14T00:00:27.500000Z","expires_at":null,"version":5,"message_count":4,"last_model":"gpt-4o","usage":{"input_tokens":null,"output_tokens":null,"cached_input_tokens":null,"reasoning_tokens":null,"cost_usd":null,"calls":2,"calls_without_usage":2,"calls_without_cost":2}}\t\t\n \n\n\n\t\r\r\t 	5	\N	5	\N
local	panel	jupyter-ai-2	f	f	1798744487687285	1798744487688859	1	t	2	\N	panel	\N	panel	\N	1	{"id":"panel","title":"Hello","tags":[],"pinned":false,"archived":false,"metadata":{},"source":"jupyter-ai-2","host_id":"panel","path":null,"root":null,"forked_from":null,"created_at":"2026-12-31T19:14:47.687285Z","updated_at":"2026-12-31T19:14:47.688859Z","last_message_at":"2026-12-31T19:14:47.687285Z","expires_at":null,"version":2,"message_count":1,"last_model":null,"usage":{"input_tokens":null,"output_tokens":null,"cached_input_tokens":null,"reasoning_tokens":null,"cost_usd":null,"calls":0,"calls_without_usage":0,"calls_without_cost":0}}\t\t\n \n\n\n\t \r\n\r	2	\N	2	\N
local	steps	api	f	f	1798744487745046	1798744487745046	2	f	3	\N	\N	\N	\N	\N	\N	{"id":"steps","title":null,"tags":[],"pinned":false,"archived":false,"metadata":{},"source":"api","host_id":null,"path":null,"root":null,"forked_from":null,"created_at":"2026-12-31T19:14:47.741311Z","updated_at":"2026-12-31T19:14:47.745097Z","last_message_at":"2026-12-31T19:14:47.745046Z","expires_at":null,"version":3,"message_count":2,"last_model":"m","usage":{"input_tokens":10,"output_tokens":2,"cached_input_tokens":null,"reasoning_tokens":null,"cost_usd":0.5,"calls":1,"calls_without_usage":0,"calls_without_cost":0}}\t\t\n \n\n\n\t \t\r 	3	\N	3	\N
\.


--
-- Data for Name: chat_erased; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.chat_erased (owner, conversation_id, message_id, host_id, location_hash) FROM stdin;
local	gone	01a2cd86-b710-731a-9500-0f416cb0dfa8	gone	0fb72ffbad4f577962361cfec83a1f2c
local	gone	gone-1	gone	0fb72ffbad4f577962361cfec83a1f2c
\.


--
-- Data for Name: chat_feedback; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.chat_feedback (owner, conversation_id, seq, rating, created_at, provider, model) FROM stdin;
local	birds	2	1	1798744487469131	acme	m
\.


--
-- Data for Name: chat_flags; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.chat_flags (owner, name) FROM stdin;
local	import_offer_answered
\.


--
-- Data for Name: chat_former_locations; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.chat_former_locations (owner, conversation_id, location_hash) FROM stdin;
local	panel	2dc07c1d3c0fdac25ea3be8f79cb9fec
\.


--
-- Data for Name: chat_garbage; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.chat_garbage (owner, sha256, claimed_until) FROM stdin;
\.


--
-- Data for Name: chat_import_entries; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.chat_import_entries (owner, import_id, number, conversation_id, is_new, record) FROM stdin;
local	01a2cd86-b745-7d94-b228-123d5681ae24	1	4a931512-ce65-4dc9-8a68-08adf92d8783	t	{"conversation":{"id":"4a931512-ce65-4dc9-8a68-08adf92d8783","created_at":"2025-10-14T00:00:00.500000Z","is_new":true,"last_seq_before":0,"version_before":0,"version_after":5,"labels":2810540988},"call_ids":["tools-2:generation","tools-6:generation"]}
\.


--
-- Data for Name: chat_imports; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.chat_imports (owner, id, name, created_at) FROM stdin;
local	01a2cd86-b745-7d94-b228-123d5681ae24	chatgpt-tool-results.json	1798744487750573
\.


--
-- Data for Name: chat_ledger; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.chat_ledger (owner, generation_id, conversation_id, message_id, created_at, provider, model, input_tokens, output_tokens, cached_input_tokens, cache_write_tokens, reasoning_tokens, cost_usd) FROM stdin;
local	01a2cd86-b62d-72c4-abe3-2dbc5f1f718a	birds	a	1798744487469128	acme	m	10	2	\N	\N	\N	0.5
local	01a2cd86-b710-7d92-b164-669652a2f86f	gone	01a2cd86-b710-731a-9500-0f416cb0dfa8	1798744487696052	acme	m	10	2	\N	\N	\N	0.5
local	01a2cd86-b741-72c4-abfa-c9d0c5688382	steps	01a2cd86-b741-7303-af22-a2b33481d6ac	1798744487745039	acme	m	10	2	\N	\N	\N	0.5
local	tools-2:generation	4a931512-ce65-4dc9-8a68-08adf92d8783	tools-2	1760400009500000	openai	gpt-4o	\N	\N	\N	\N	\N	\N
local	tools-6:generation	4a931512-ce65-4dc9-8a68-08adf92d8783	tools-6	1760400027500000	openai	gpt-4o	\N	\N	\N	\N	\N	\N
\.


--
-- Data for Name: chat_ledger_conversation_sums; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.chat_ledger_conversation_sums (owner, hour, number, provider, model, input_tokens, output_tokens, cached_input_tokens, reasoning_tokens, cost_usd, calls, calls_without_usage, calls_without_cost, conversation_id, asker, last_seq) FROM stdin;
local	489000	0	openai	gpt-4o	\N	\N	\N	\N	\N	2	2	2	4a931512-ce65-4dc9-8a68-08adf92d8783	\N	9223372036854775807
local	499651	0	acme	m	10	2	\N	\N	0.5	1	0	0	birds	\N	9223372036854775807
local	499651	1	acme	m	10	2	\N	\N	0.5	1	0	0	gone	\N	9223372036854775807
local	499651	2	acme	m	10	2	\N	\N	0.5	1	0	0	steps	ada	2
\.


--
-- Data for Name: chat_ledger_hours; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.chat_ledger_hours (owner, hour, unsummed) FROM stdin;
local	489000	\N
local	499651	\N
\.


--
-- Data for Name: chat_ledger_sums; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.chat_ledger_sums (owner, hour, number, provider, model, input_tokens, output_tokens, cached_input_tokens, reasoning_tokens, cost_usd, calls, calls_without_usage, calls_without_cost) FROM stdin;
local	489000	0	openai	gpt-4o	\N	\N	\N	\N	\N	2	2	2
local	499651	0	acme	m	30	6	\N	\N	1.5	3	0	0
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
local	birds	3	r	4	tool	f	f	1798744487471187	0	\N	853f771a17f87af4cc0df5af39495538	\N	\N	\N	{"id":"r","conversation_id":"birds","seq":3,"role":"tool","body":"","author":null,"status":"complete","reply_to":null,"metadata":{},"generations":[],"usage":{"input_tokens":null,"output_tokens":null,"cached_input_tokens":null,"reasoning_tokens":null,"cost_usd":null,"calls":0,"calls_without_usage":0,"calls_without_cost":0},"tool_calls":[],"tool_call_id":"t","attachments":[],"cell":null,"feedback":null,"reasoning":null,"steps":[],"notice":false,"mentions":[],"mime_model":{"text/plain":"5"},"references":[],"host_id":null,"edited":false,"deleted":false,"next_index":null,"version":4,"created_at":"2026-12-31T19:14:47.469134Z","updated_at":"2026-12-31T19:14:47.471187Z"}\r\r \t \n\r\r\r\r\r\n
local	birds	4	s	8	assistant	f	f	1798744487518559	1	\N	49fd0ce0976b04343a9c64a6669e0b1a	\N	\N	\N	{"id":"s","conversation_id":"birds","seq":4,"role":"assistant","body":"Half a","author":null,"status":"interrupted","reply_to":null,"metadata":{},"generations":[],"usage":{"input_tokens":null,"output_tokens":null,"cached_input_tokens":null,"reasoning_tokens":null,"cost_usd":null,"calls":0,"calls_without_usage":0,"calls_without_cost":0},"tool_calls":[],"tool_call_id":null,"attachments":[],"cell":null,"feedback":null,"reasoning":null,"steps":[],"notice":false,"mentions":[],"mime_model":null,"references":[],"host_id":null,"edited":false,"deleted":false,"next_index":null,"version":8,"created_at":"2026-12-31T19:14:47.469136Z","updated_at":"2026-12-31T19:14:47.518559Z"}\r\r \t \n\r\r\r\r\n 
local	birds	5	x	10	user	t	f	1798744487564176	0	\N	\N	\N	\N	\N	{"id":"x","conversation_id":"birds","seq":5,"role":"user","body":"","author":null,"status":"complete","reply_to":null,"metadata":{},"generations":[],"usage":{"input_tokens":null,"output_tokens":null,"cached_input_tokens":null,"reasoning_tokens":null,"cost_usd":null,"calls":0,"calls_without_usage":0,"calls_without_cost":0},"tool_calls":[],"tool_call_id":null,"attachments":[],"cell":null,"feedback":null,"reasoning":null,"steps":[],"notice":false,"mentions":[],"mime_model":null,"references":[],"host_id":null,"edited":false,"deleted":true,"next_index":null,"version":10,"created_at":"2026-12-31T19:14:47.469138Z","updated_at":"2026-12-31T19:14:47.564176Z"}\r\r \t \n\r\r\r\t\n\r
local	birds	2	a	11	assistant	f	f	1798744487578808	0	\N	4d38e6c34aa36dab1da3964ce082bd87	\N	"m"	{"input_tokens":10,"output_tokens":2,"cached_input_tokens":null,"reasoning_tokens":null,"cost_usd":0.5,"calls":1,"calls_without_usage":0,"calls_without_cost":0}	{"id":"a","conversation_id":"birds","seq":2,"role":"assistant","body":"The penguins are in a DataFrame.","author":{"id":"bot","name":"Bot"},"status":"complete","reply_to":"q","metadata":{"generation_info":{"finish_reason":"stop"}},"generations":[{"id":"01a2cd86-b62d-72c4-abe3-2dbc5f1f718a","created_at":"2026-12-31T19:14:47.469128Z","source":"other","provider":"acme","model":"m","finish_reason":null,"response_id":"r","request_id":null,"input_tokens":10,"output_tokens":2,"cached_input_tokens":null,"cache_write_tokens":null,"reasoning_tokens":null,"cost_usd":0.5,"cost_source":"caller","duration_ms":null,"first_token_ms":null,"parameters":null,"tags":null,"metadata":null,"raw":{"id":"r"}}],"usage":{"input_tokens":10,"output_tokens":2,"cached_input_tokens":null,"reasoning_tokens":null,"cost_usd":0.5,"calls":1,"calls_without_usage":0,"calls_without_cost":0},"tool_calls":[{"id":"t","name":"weigh","arguments":{"kg":5},"result":null}],"tool_call_id":null,"attachments":[],"cell":null,"feedback":{"rating":1,"comment":"Good"},"reasoning":"Look them up.","steps":[],"notice":false,"mentions":[],"mime_model":null,"references":[],"host_id":null,"edited":false,"deleted":false,"next_index":null,"version":11,"created_at":"2026-12-31T19:14:47.469131Z","updated_at":"2026-12-31T19:14:47.578808Z"}\r\r \t \n\r\r \t\r\n
local	birds	1	q	12	user	f	t	1798744487646191	0	\N	60ca92ffdbbb6517dfa55bd7a7f15ff4	\N	\N	\N	{"id":"q","conversation_id":"birds","seq":1,"role":"user","body":"Which birds?","author":null,"status":"complete","reply_to":null,"metadata":{},"generations":[],"usage":{"input_tokens":null,"output_tokens":null,"cached_input_tokens":null,"reasoning_tokens":null,"cost_usd":null,"calls":0,"calls_without_usage":0,"calls_without_cost":0},"tool_calls":[],"tool_call_id":null,"attachments":[{"id":"f","conversation_id":"birds","message_id":"q","name":"p.png","mime_type":"application/octet-stream","size":17,"sha256":"ad14243f221bbc8989189dd479c22612f1a5251a8df0a50fe741f5720aed4c9d","metadata":{},"url":null}],"cell":{"path":"birds.ipynb","id":"1"},"feedback":null,"reasoning":null,"steps":[],"notice":false,"mentions":[],"mime_model":null,"references":[],"host_id":null,"edited":true,"deleted":false,"next_index":null,"version":12,"created_at":"2026-12-31T19:14:47.469092Z","updated_at":"2026-12-31T19:14:47.646191Z"}\r\r \t \n\r\r\r\t\n\n
local	fork	1	q	13	user	f	t	1798744487656081	0	\N	60ca92ffdbbb6517dfa55bd7a7f15ff4	\N	\N	\N	{"id":"q","conversation_id":"fork","seq":1,"role":"user","body":"Which birds?","author":null,"status":"complete","reply_to":null,"metadata":{},"generations":[],"usage":{"input_tokens":null,"output_tokens":null,"cached_input_tokens":null,"reasoning_tokens":null,"cost_usd":null,"calls":0,"calls_without_usage":0,"calls_without_cost":0},"tool_calls":[],"tool_call_id":null,"attachments":[{"id":"f","conversation_id":"fork","message_id":"q","name":"p.png","mime_type":"application/octet-stream","size":17,"sha256":"ad14243f221bbc8989189dd479c22612f1a5251a8df0a50fe741f5720aed4c9d","metadata":{},"url":null}],"cell":{"path":"birds.ipynb","id":"1"},"feedback":null,"reasoning":null,"steps":[],"notice":false,"mentions":[],"mime_model":null,"references":[],"host_id":null,"edited":true,"deleted":false,"next_index":null,"version":13,"created_at":"2026-12-31T19:14:47.469092Z","updated_at":"2026-12-31T19:14:47.656081Z"}\r\r \t \n\r\r\r\t\n\t
local	fork	2	a	14	assistant	f	f	1798744487656081	0	\N	4d38e6c34aa36dab1da3964ce082bd87	\N	"m"	{"input_tokens":10,"output_tokens":2,"cached_input_tokens":null,"reasoning_tokens":null,"cost_usd":0.5,"calls":1,"calls_without_usage":0,"calls_without_cost":0}	{"id":"a","conversation_id":"fork","seq":2,"role":"assistant","body":"The penguins are in a DataFrame.","author":{"id":"bot","name":"Bot"},"status":"complete","reply_to":"q","metadata":{"generation_info":{"finish_reason":"stop"}},"generations":[{"id":"01a2cd86-b62d-72c4-abe3-2dbc5f1f718a","created_at":"2026-12-31T19:14:47.469128Z","source":"other","provider":"acme","model":"m","finish_reason":null,"response_id":"r","request_id":null,"input_tokens":10,"output_tokens":2,"cached_input_tokens":null,"cache_write_tokens":null,"reasoning_tokens":null,"cost_usd":0.5,"cost_source":"caller","duration_ms":null,"first_token_ms":null,"parameters":null,"tags":null,"metadata":null,"raw":{"id":"r"}}],"usage":{"input_tokens":10,"output_tokens":2,"cached_input_tokens":null,"reasoning_tokens":null,"cost_usd":0.5,"calls":1,"calls_without_usage":0,"calls_without_cost":0},"tool_calls":[{"id":"t","name":"weigh","arguments":{"kg":5},"result":null}],"tool_call_id":null,"attachments":[],"cell":null,"feedback":null,"reasoning":"Look them up.","steps":[],"notice":false,"mentions":[],"mime_model":null,"references":[],"host_id":null,"edited":false,"deleted":false,"next_index":null,"version":14,"created_at":"2026-12-31T19:14:47.469131Z","updated_at":"2026-12-31T19:14:47.656081Z"}\r\r \t \n\r\r   \t
local	panel	1	panel-1	2	user	f	f	1798744487688859	0	\N	\N	c25bf945aaff44136fa355b34f53cda18c2b74234e98afe74f53cda18c2bfcbcf165908d4f53cda18c2b	\N	\N	{"id":"panel-1","conversation_id":"panel","seq":1,"role":"user","body":"Hello","author":null,"status":"complete","reply_to":null,"metadata":{},"generations":[],"usage":{"input_tokens":null,"output_tokens":null,"cached_input_tokens":null,"reasoning_tokens":null,"cost_usd":null,"calls":0,"calls_without_usage":0,"calls_without_cost":0},"tool_calls":[],"tool_call_id":null,"attachments":[],"cell":null,"feedback":null,"reasoning":null,"steps":[],"notice":false,"mentions":[],"mime_model":null,"references":[],"host_id":null,"edited":false,"deleted":false,"next_index":null,"version":2,"created_at":"2026-12-31T19:14:47.687285Z","updated_at":"2026-12-31T19:14:47.688859Z"}\r\r \t \n\r\r\r\r\r\t
local	steps	1	01a2cd86-b741-7509-9a30-ca16a79bc2d7	2	user	f	f	1798744487745097	0	\N	\N	\N	\N	\N	{"id":"01a2cd86-b741-7509-9a30-ca16a79bc2d7","conversation_id":"steps","seq":1,"role":"user","body":"","author":{"id":"ada","name":null},"status":"complete","reply_to":null,"metadata":{},"generations":[],"usage":{"input_tokens":null,"output_tokens":null,"cached_input_tokens":null,"reasoning_tokens":null,"cost_usd":null,"calls":0,"calls_without_usage":0,"calls_without_cost":0},"tool_calls":[],"tool_call_id":null,"attachments":[],"cell":null,"feedback":null,"reasoning":null,"steps":[],"notice":false,"mentions":[],"mime_model":null,"references":[],"host_id":null,"edited":false,"deleted":false,"next_index":null,"version":2,"created_at":"2026-12-31T19:14:47.745027Z","updated_at":"2026-12-31T19:14:47.745097Z"}\r\r \t \n\r\r\n\t\t\t
local	steps	2	01a2cd86-b741-7303-af22-a2b33481d6ac	3	assistant	f	f	1798744487745097	0	\N	\N	\N	"m"	{"input_tokens":10,"output_tokens":2,"cached_input_tokens":null,"reasoning_tokens":null,"cost_usd":0.5,"calls":1,"calls_without_usage":0,"calls_without_cost":0}	{"id":"01a2cd86-b741-7303-af22-a2b33481d6ac","conversation_id":"steps","seq":2,"role":"assistant","body":"It weighs 5 kg.","author":null,"status":"complete","reply_to":null,"metadata":{},"generations":[{"id":"01a2cd86-b741-72c4-abfa-c9d0c5688382","created_at":"2026-12-31T19:14:47.745039Z","source":"other","provider":"acme","model":"m","finish_reason":null,"response_id":null,"request_id":null,"input_tokens":10,"output_tokens":2,"cached_input_tokens":null,"cache_write_tokens":null,"reasoning_tokens":null,"cost_usd":0.5,"cost_source":"caller","duration_ms":null,"first_token_ms":null,"parameters":{"temperature":0},"tags":["trial"],"metadata":{"run":1},"raw":null}],"usage":{"input_tokens":10,"output_tokens":2,"cached_input_tokens":null,"reasoning_tokens":null,"cost_usd":0.5,"calls":1,"calls_without_usage":0,"calls_without_cost":0},"tool_calls":[{"id":"t","name":"weigh","arguments":null,"result":"5"}],"tool_call_id":null,"attachments":[],"cell":null,"feedback":null,"reasoning":null,"steps":[{"text":"","reasoning":"Weigh it.","tool_call_ids":["t"],"original":null},{"text":"It weighs 5 kg.","reasoning":null,"tool_call_ids":[],"original":null}],"notice":false,"mentions":[],"mime_model":null,"references":[],"host_id":null,"edited":false,"deleted":false,"next_index":null,"version":3,"created_at":"2026-12-31T19:14:47.745046Z","updated_at":"2026-12-31T19:14:47.745097Z"}\r\r \t \n\r\r\t\r\n\n
local	4a931512-ce65-4dc9-8a68-08adf92d8783	1	tools-1	2	user	f	f	1798744487758485	0	\N	\N	\N	\N	\N	{"id":"tools-1","conversation_id":"4a931512-ce65-4dc9-8a68-08adf92d8783","seq":1,"role":"user","body":"When is the first ferry?","author":null,"status":"complete","reply_to":null,"metadata":{},"generations":[],"usage":{"input_tokens":null,"output_tokens":null,"cached_input_tokens":null,"reasoning_tokens":null,"cost_usd":null,"calls":0,"calls_without_usage":0,"calls_without_cost":0},"tool_calls":[],"tool_call_id":null,"attachments":[],"cell":null,"feedback":null,"reasoning":null,"steps":[],"notice":false,"mentions":[],"mime_model":null,"references":[],"host_id":null,"edited":false,"deleted":false,"next_index":null,"version":2,"created_at":"2025-10-14T00:00:05Z","updated_at":"2026-12-31T19:14:47.758485Z"}\r\r \t \n\r\r\n\t\t 
local	4a931512-ce65-4dc9-8a68-08adf92d8783	2	tools-2	3	assistant	f	f	1798744487758485	0	\N	35063438d81db2c0cb3f3989527070ee	\N	"gpt-4o"	{"input_tokens":null,"output_tokens":null,"cached_input_tokens":null,"reasoning_tokens":null,"cost_usd":null,"calls":1,"calls_without_usage":1,"calls_without_cost":1}	{"id":"tools-2","conversation_id":"4a931512-ce65-4dc9-8a68-08adf92d8783","seq":2,"role":"assistant","body":"","author":null,"status":"complete","reply_to":null,"metadata":{"model_slug":"gpt-4o","content":{"content_type":"code","language":"unknown","text":"mclick([0, 1, 2])"}},"generations":[{"id":"tools-2:generation","created_at":"2025-10-14T00:00:09.500000Z","source":"other","provider":"openai","model":"gpt-4o","finish_reason":null,"response_id":null,"request_id":null,"input_tokens":null,"output_tokens":null,"cached_input_tokens":null,"cache_write_tokens":null,"reasoning_tokens":null,"cost_usd":null,"cost_source":null,"duration_ms":null,"first_token_ms":null,"parameters":null,"tags":null,"metadata":null,"raw":null}],"usage":{"input_tokens":null,"output_tokens":null,"cached_input_tokens":null,"reasoning_tokens":null,"cost_usd":null,"calls":1,"calls_without_usage":1,"calls_without_cost":1},"tool_calls":[{"id":"tools-2","name":"browser","arguments":"mclick([0, 1, 2])","result":null}],"tool_call_id":null,"attachments":[],"cell":null,"feedback":null,"reasoning":null,"steps":[],"notice":false,"mentions":[],"mime_model":null,"references":[],"host_id":null,"edited":false,"deleted":false,"next_index":null,"version":3,"created_at":"2025-10-14T00:00:09.500000Z","updated_at":"2026-12-31T19:14:47.758485Z"}\r\r \t \n\r\r \r\n\n
local	4a931512-ce65-4dc9-8a68-08adf92d8783	3	tools-3	4	tool	f	f	1798744487758485	0	\N	\N	\N	\N	\N	{"id":"tools-3","conversation_id":"4a931512-ce65-4dc9-8a68-08adf92d8783","seq":3,"role":"tool","body":"Weekdays: 06:10.\\n\\nSaturdays: 07:40.\\n\\nNo ferry on Sundays.","author":{"id":null,"name":"browser"},"status":"complete","reply_to":null,"metadata":{"content":{"content_type":"tether_quote","url":"https://example.org/1","domain":"example.org","title":"Ferry page 1","text":"Weekdays: 06:10."},"more_results":[{"content":{"content_type":"tether_quote","url":"https://example.org/2","domain":"example.org","title":"Ferry page 2","text":"Saturdays: 07:40."},"id":"tools-4"},{"content":{"content_type":"tether_quote","url":"https://example.org/3","domain":"example.org","title":"Ferry page 3","text":"No ferry on Sundays."},"id":"tools-5"}]},"generations":[],"usage":{"input_tokens":null,"output_tokens":null,"cached_input_tokens":null,"reasoning_tokens":null,"cost_usd":null,"calls":0,"calls_without_usage":0,"calls_without_cost":0},"tool_calls":[],"tool_call_id":"tools-2","attachments":[],"cell":null,"feedback":null,"reasoning":null,"steps":[],"notice":false,"mentions":[],"mime_model":null,"references":[],"host_id":null,"edited":false,"deleted":false,"next_index":null,"version":4,"created_at":"2025-10-14T00:00:14Z","updated_at":"2026-12-31T19:14:47.758485Z"}\r\r \t \n\r\r\n\n\n\t
local	4a931512-ce65-4dc9-8a68-08adf92d8783	4	tools-6	5	assistant	f	f	1798744487758485	0	\N	46f064847eef548207ba86a521ed0eda	\N	"gpt-4o"	{"input_tokens":null,"output_tokens":null,"cached_input_tokens":null,"reasoning_tokens":null,"cost_usd":null,"calls":1,"calls_without_usage":1,"calls_without_cost":1}	{"id":"tools-6","conversation_id":"4a931512-ce65-4dc9-8a68-08adf92d8783","seq":4,"role":"assistant","body":"06:10 on weekdays and 07:40 on Saturdays.","author":null,"status":"complete","reply_to":null,"metadata":{"model_slug":"gpt-4o","finish_details":{"type":"stop"}},"generations":[{"id":"tools-6:generation","created_at":"2025-10-14T00:00:27.500000Z","source":"other","provider":"openai","model":"gpt-4o","finish_reason":"stop","response_id":null,"request_id":null,"input_tokens":null,"output_tokens":null,"cached_input_tokens":null,"cache_write_tokens":null,"reasoning_tokens":null,"cost_usd":null,"cost_source":null,"duration_ms":null,"first_token_ms":null,"parameters":null,"tags":null,"metadata":null,"raw":null}],"usage":{"input_tokens":null,"output_tokens":null,"cached_input_tokens":null,"reasoning_tokens":null,"cost_usd":null,"calls":1,"calls_without_usage":1,"calls_without_cost":1},"tool_calls":[],"tool_call_id":null,"attachments":[],"cell":null,"feedback":null,"reasoning":null,"steps":[],"notice":false,"mentions":[],"mime_model":null,"references":[],"host_id":null,"edited":false,"deleted":false,"next_index":null,"version":5,"created_at":"2025-10-14T00:00:27.500000Z","updated_at":"2026-12-31T19:14:47.758485Z"}\r\r \t \n\r\r\n\t\r\r
\.


--
-- Data for Name: chat_owners; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.chat_owners (owner, probes) FROM stdin;
local	0
\.


--
-- Data for Name: chat_replies; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.chat_replies (owner, conversation_id, seq, created_at, fingerprint, rating, status, finish_reason, model, provider, source, prompt_seq, asker) FROM stdin;
local	fork	2	1798744487469131	-7534169443661334593	\N	complete	\N	m	acme	api	1	\N
local	birds	2	1798744487469131	-7534169443661334593	1	complete	\N	m	acme	api	1	\N
local	birds	4	1798744487469136	8964887113331284047	\N	interrupted	\N	\N	\N	api	1	\N
local	4a931512-ce65-4dc9-8a68-08adf92d8783	2	1760400009500000	8522129219005094162	\N	complete	\N	gpt-4o	openai	chatgpt	1	\N
local	4a931512-ce65-4dc9-8a68-08adf92d8783	4	1760400027500000	-4049030292491072744	\N	complete	stop	gpt-4o	openai	chatgpt	1	\N
local	steps	2	1798744487745046	8365351121837643964	\N	complete	\N	m	acme	api	1	ada
\.


--
-- Data for Name: chat_revisions; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.chat_revisions (owner, conversation_id, seq, version, record) FROM stdin;
local	birds	1	2	{"body":"Which","version":2,"created_at":"2026-12-31T19:14:47.471187Z","replaced_at":"2026-12-31T19:14:47.548065Z"}\r\r  \n\r \t\t\n\n\n
local	fork	1	2	{"body":"Which","version":2,"created_at":"2026-12-31T19:14:47.471187Z","replaced_at":"2026-12-31T19:14:47.548065Z"}\r\r  \n\r \t\t\n\n\n
\.


--
-- Data for Name: chat_search_entries; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.chat_search_entries (owner, conversation_id, seq, doc, created_at, message_id, role, model, words, text, outside_index) FROM stdin;
local	birds	0	3	1798744487457139	\N	\N	\N	 birds 数 据 	"Birds \\u0000 数据"	\N
local	birds	4	4	1798744487469136	s	assistant	\N	 half a 	\N	\N
local	fork	1	5	1798744487469092	q	user	\N	 which birds 	\N	\N
local	fork	2	6	1798744487469131	a	assistant	m	 the penguins are in a dataframe weigh kg 5 · data frame 	\N	\N
local	fork	0	7	1798744487656055	\N	\N	\N	 birds 数 据 	"Birds \\u0000 数据"	\N
local	birds	2	8	1798744487469131	a	assistant	m	 the penguins are in a dataframe weigh kg 5 · data frame 	\N	\N
local	birds	1	9	1798744487469092	q	user	\N	 which birds 	\N	\N
local	panel	1	10	1798744487687285	panel-1	user	\N	 hello 	\N	\N
local	4a931512-ce65-4dc9-8a68-08adf92d8783	1	11	1760400005000000	tools-1	user	\N	 when is the first ferry 	\N	\N
local	4a931512-ce65-4dc9-8a68-08adf92d8783	2	12	1760400009500000	tools-2	assistant	gpt-4o	 browser mclick 0 1 2 	\N	\N
local	4a931512-ce65-4dc9-8a68-08adf92d8783	3	13	1760400014000000	tools-3	tool	\N	 weekdays 06 10 saturdays 07 40 no ferry on sundays 	\N	\N
local	4a931512-ce65-4dc9-8a68-08adf92d8783	4	14	1760400027500000	tools-6	assistant	gpt-4o	 06 10 on weekdays and 07 40 on saturdays 	\N	\N
local	4a931512-ce65-4dc9-8a68-08adf92d8783	0	15	1760400000500000	\N	\N	\N	 ferry times 	"Ferry times"	\N
local	steps	2	16	1798744487745046	01a2cd86-b741-7303-af22-a2b33481d6ac	assistant	m	 it weighs 5 kg weigh 5 	\N	\N
\.


--
-- Data for Name: chat_search_stems; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.chat_search_stems (owner, doc, length, counts, stems, file_text) FROM stdin;
local	3	5	\\x02	 bird 数 据 ipynb 数据 	"birds.ipynb"
local	4	2	\\x	 half a 	\N
local	8	11	\\x	 the penguin are in a datafram weigh kg 5 data frame 	\N
local	11	5	\\x	 when is the first ferri 	\N
local	12	5	\\x	 browser mclick 0 1 2 	\N
local	13	10	\\x	 weekday 06 10 saturday 07 40 no ferri on sunday 	\N
local	14	9	\\x02	 on 06 10 weekday and 07 40 saturday 	\N
local	15	2	\\x	 ferri time 	\N
local	5	8	\\x02	 png which bird p of a penguin 	"p.png\\n�PNG of a penguin"
local	6	11	\\x	 the penguin are in a datafram weigh kg 5 data frame 	\N
local	7	3	\\x	 bird 数 据 数据 	\N
local	9	8	\\x02	 png which bird p of a penguin 	"p.png\\n�PNG of a penguin"
local	10	1	\\x	 hello 	\N
local	16	6	\\x0202	 weigh 5 it kg 	\N
\.


--
-- Data for Name: chat_store_info; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.chat_store_info (id, oldest_writer, last_doc, erasures) FROM stdin;
12268a824cfd4fe39c8479f218cc8e21	0.1.0	0	0
\.


--
-- Data for Name: chat_store_revision; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.chat_store_revision (version_num) FROM stdin;
0002
\.


--
-- Data for Name: chat_tags; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.chat_tags (owner, conversation_id, tag) FROM stdin;
local	birds	Zoo
local	birds	ant
local	fork	Zoo
local	fork	ant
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
-- Name: chat_flags chat_flags_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.chat_flags
    ADD CONSTRAINT chat_flags_pkey PRIMARY KEY (owner, name);


--
-- Name: chat_former_locations chat_former_locations_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.chat_former_locations
    ADD CONSTRAINT chat_former_locations_pkey PRIMARY KEY (owner, conversation_id, location_hash);


--
-- Name: chat_garbage chat_garbage_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.chat_garbage
    ADD CONSTRAINT chat_garbage_pkey PRIMARY KEY (owner, sha256);


--
-- Name: chat_import_entries chat_import_entries_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.chat_import_entries
    ADD CONSTRAINT chat_import_entries_pkey PRIMARY KEY (owner, import_id, number);


--
-- Name: chat_imports chat_imports_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.chat_imports
    ADD CONSTRAINT chat_imports_pkey PRIMARY KEY (owner, id);


--
-- Name: chat_ledger_conversation_sums chat_ledger_conversation_sums_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.chat_ledger_conversation_sums
    ADD CONSTRAINT chat_ledger_conversation_sums_pkey PRIMARY KEY (owner, hour, number);


--
-- Name: chat_ledger_hours chat_ledger_hours_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.chat_ledger_hours
    ADD CONSTRAINT chat_ledger_hours_pkey PRIMARY KEY (owner, hour);


--
-- Name: chat_ledger chat_ledger_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.chat_ledger
    ADD CONSTRAINT chat_ledger_pkey PRIMARY KEY (owner, generation_id);


--
-- Name: chat_ledger_sums chat_ledger_sums_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.chat_ledger_sums
    ADD CONSTRAINT chat_ledger_sums_pkey PRIMARY KEY (owner, hour, number);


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
-- Name: chat_replies chat_replies_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.chat_replies
    ADD CONSTRAINT chat_replies_pkey PRIMARY KEY (owner, conversation_id, seq);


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
-- Name: chat_search_stems chat_search_stems_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.chat_search_stems
    ADD CONSTRAINT chat_search_stems_pkey PRIMARY KEY (owner, doc);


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
-- Name: chat_conversations_uncatalogued; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX chat_conversations_uncatalogued ON public.chat_conversations USING btree (owner, uncatalogued) WHERE (uncatalogued IS NOT NULL);


--
-- Name: chat_conversations_unindexed; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX chat_conversations_unindexed ON public.chat_conversations USING btree (owner, unindexed) WHERE (unindexed IS NOT NULL);


--
-- Name: chat_conversations_unstemmed; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX chat_conversations_unstemmed ON public.chat_conversations USING btree (owner, unstemmed, id) WHERE (unstemmed IS NOT NULL);


--
-- Name: chat_erased_by_message; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX chat_erased_by_message ON public.chat_erased USING btree (owner, message_id);


--
-- Name: chat_former_locations_by_hash; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX chat_former_locations_by_hash ON public.chat_former_locations USING btree (owner, location_hash);


--
-- Name: chat_import_entries_by_conversation; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX chat_import_entries_by_conversation ON public.chat_import_entries USING btree (owner, conversation_id);


--
-- Name: chat_ledger_by_time; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX chat_ledger_by_time ON public.chat_ledger USING btree (owner, created_at);


--
-- Name: chat_ledger_conversation_sums_by_reply; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX chat_ledger_conversation_sums_by_reply ON public.chat_ledger_conversation_sums USING btree (owner, conversation_id, last_seq) WHERE (last_seq IS NOT NULL);


--
-- Name: chat_ledger_hours_claimed; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX chat_ledger_hours_claimed ON public.chat_ledger_hours USING btree (owner, unsummed) WHERE (unsummed > 'changed'::text);


--
-- Name: chat_ledger_hours_unsummed; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX chat_ledger_hours_unsummed ON public.chat_ledger_hours USING btree (owner, hour) WHERE (unsummed IS NOT NULL);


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
-- Name: chat_messages_system; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX chat_messages_system ON public.chat_messages USING btree (owner, conversation_id, seq) WHERE (role = 'system'::text);


--
-- Name: chat_replies_by_conversation; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX chat_replies_by_conversation ON public.chat_replies USING btree (owner, conversation_id, created_at, fingerprint) WHERE (length(source) >= 0);


--
-- Name: chat_replies_by_finish_reason; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX chat_replies_by_finish_reason ON public.chat_replies USING btree (owner, finish_reason, created_at, fingerprint) WHERE (finish_reason IS NOT NULL);


--
-- Name: chat_replies_by_model; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX chat_replies_by_model ON public.chat_replies USING btree (owner, model, created_at, fingerprint) WHERE (model IS NOT NULL);


--
-- Name: chat_replies_by_prompt; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX chat_replies_by_prompt ON public.chat_replies USING btree (owner, conversation_id, prompt_seq) WHERE (asker IS NOT NULL);


--
-- Name: chat_replies_by_provider; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX chat_replies_by_provider ON public.chat_replies USING btree (owner, provider, created_at, fingerprint) WHERE (provider IS NOT NULL);


--
-- Name: chat_replies_by_rating; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX chat_replies_by_rating ON public.chat_replies USING btree (owner, rating, created_at, fingerprint) WHERE (rating IS NOT NULL);


--
-- Name: chat_replies_by_source; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX chat_replies_by_source ON public.chat_replies USING btree (owner, source, created_at, fingerprint) WHERE (source IS NOT NULL);


--
-- Name: chat_replies_by_status; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX chat_replies_by_status ON public.chat_replies USING btree (owner, status, created_at, fingerprint) WHERE (status IS NOT NULL);


--
-- Name: chat_replies_by_time; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX chat_replies_by_time ON public.chat_replies USING btree (owner, created_at, fingerprint) WHERE (length(status) >= 0);


--
-- Name: chat_search_entries_by_doc; Type: INDEX; Schema: public; Owner: -
--

CREATE UNIQUE INDEX chat_search_entries_by_doc ON public.chat_search_entries USING btree (owner, doc);


--
-- Name: chat_search_entries_by_model; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX chat_search_entries_by_model ON public.chat_search_entries USING btree (owner, model) WHERE ((model IS NOT NULL) AND (length(model) <= 200));


--
-- Name: chat_search_entries_by_role; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX chat_search_entries_by_role ON public.chat_search_entries USING btree (owner, role, doc) WHERE (role IS NOT NULL);


--
-- Name: chat_search_entries_by_time; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX chat_search_entries_by_time ON public.chat_search_entries USING btree (owner, created_at) WHERE (created_at IS NOT NULL);


--
-- Name: chat_search_entries_gin; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX chat_search_entries_gin ON public.chat_search_entries USING gin (public.chat_search_keys(owner, doc, words)) WITH (gin_pending_list_limit='128') WHERE (outside_index IS NULL);


--
-- Name: chat_search_stems_gin; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX chat_search_stems_gin ON public.chat_search_stems USING gin (public.chat_search_keys(owner, doc, stems)) WITH (gin_pending_list_limit='128');


--
-- Name: chat_tags_by_tag; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX chat_tags_by_tag ON public.chat_tags USING btree (owner, tag, conversation_id) WHERE (tag IS NOT NULL);


--
-- Name: chat_ledger chat_ledger_added; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER chat_ledger_added AFTER INSERT ON public.chat_ledger FOR EACH ROW WHEN ((new.created_at >= 0)) EXECUTE FUNCTION public.chat_ledger_added();


--
-- Name: chat_replies chat_ledger_asker_added; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER chat_ledger_asker_added AFTER INSERT ON public.chat_replies FOR EACH ROW WHEN ((new.asker IS NOT NULL)) EXECUTE FUNCTION public.chat_ledger_asker_added();


--
-- Name: chat_replies chat_ledger_asker_changed; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER chat_ledger_asker_changed AFTER UPDATE OF asker ON public.chat_replies FOR EACH ROW WHEN (((old.asker <> new.asker) OR ((old.asker IS NULL) <> (new.asker IS NULL)))) EXECUTE FUNCTION public.chat_ledger_asker_changed();


--
-- Name: chat_replies chat_ledger_asker_deleted; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER chat_ledger_asker_deleted AFTER DELETE ON public.chat_replies FOR EACH ROW WHEN ((old.asker IS NOT NULL)) EXECUTE FUNCTION public.chat_ledger_asker_deleted();


--
-- Name: chat_ledger chat_ledger_changed_from; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER chat_ledger_changed_from AFTER UPDATE ON public.chat_ledger FOR EACH ROW WHEN ((old.created_at >= 0)) EXECUTE FUNCTION public.chat_ledger_changed_from();


--
-- Name: chat_ledger chat_ledger_changed_to; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER chat_ledger_changed_to AFTER UPDATE ON public.chat_ledger FOR EACH ROW WHEN ((new.created_at >= 0)) EXECUTE FUNCTION public.chat_ledger_changed_to();


--
-- Name: chat_ledger chat_ledger_deleted; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER chat_ledger_deleted AFTER DELETE ON public.chat_ledger FOR EACH ROW WHEN ((old.created_at >= 0)) EXECUTE FUNCTION public.chat_ledger_deleted();


--
-- Name: chat_ledger_hours chat_ledger_forget_sums; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER chat_ledger_forget_sums AFTER UPDATE OF unsummed ON public.chat_ledger_hours FOR EACH ROW WHEN ((old.unsummed IS NULL)) EXECUTE FUNCTION public.chat_ledger_forget_sums();


--
-- Name: chat_conversations chat_replies_queue; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER chat_replies_queue AFTER UPDATE OF indexed_version ON public.chat_conversations FOR EACH ROW WHEN ((new.uncatalogued IS NULL)) EXECUTE FUNCTION public.chat_replies_queue();


--
-- Name: chat_attachments chat_search_attachment_deleted; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER chat_search_attachment_deleted AFTER DELETE ON public.chat_attachments FOR EACH ROW WHEN ((old.message_id IS NOT NULL)) EXECUTE FUNCTION public.chat_search_attachment_deleted();


--
-- Name: chat_attachments chat_search_attachment_moved; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER chat_search_attachment_moved AFTER UPDATE OF message_id ON public.chat_attachments FOR EACH ROW WHEN ((old.message_id <> COALESCE(new.message_id, ''::text))) EXECUTE FUNCTION public.chat_search_attachment_moved();


--
-- Name: chat_conversations chat_search_queue; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER chat_search_queue AFTER UPDATE OF indexed_version ON public.chat_conversations FOR EACH ROW WHEN ((new.unstemmed IS NULL)) EXECUTE FUNCTION public.chat_search_queue();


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
-- Name: chat_former_locations chat_former_locations_owner_conversation_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.chat_former_locations
    ADD CONSTRAINT chat_former_locations_owner_conversation_id_fkey FOREIGN KEY (owner, conversation_id) REFERENCES public.chat_conversations(owner, id) ON DELETE CASCADE;


--
-- Name: chat_messages chat_messages_owner_conversation_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.chat_messages
    ADD CONSTRAINT chat_messages_owner_conversation_id_fkey FOREIGN KEY (owner, conversation_id) REFERENCES public.chat_conversations(owner, id) ON DELETE CASCADE;


--
-- Name: chat_replies chat_replies_owner_conversation_id_seq_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.chat_replies
    ADD CONSTRAINT chat_replies_owner_conversation_id_seq_fkey FOREIGN KEY (owner, conversation_id, seq) REFERENCES public.chat_messages(owner, conversation_id, seq) ON DELETE CASCADE;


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
-- Name: chat_search_stems chat_search_stems_owner_doc_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.chat_search_stems
    ADD CONSTRAINT chat_search_stems_owner_doc_fkey FOREIGN KEY (owner, doc) REFERENCES public.chat_search_entries(owner, doc) ON DELETE CASCADE;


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
-- Name: chat_flags; Type: ROW SECURITY; Schema: public; Owner: -
--

ALTER TABLE public.chat_flags ENABLE ROW LEVEL SECURITY;

--
-- Name: chat_former_locations; Type: ROW SECURITY; Schema: public; Owner: -
--

ALTER TABLE public.chat_former_locations ENABLE ROW LEVEL SECURITY;

--
-- Name: chat_garbage; Type: ROW SECURITY; Schema: public; Owner: -
--

ALTER TABLE public.chat_garbage ENABLE ROW LEVEL SECURITY;

--
-- Name: chat_import_entries; Type: ROW SECURITY; Schema: public; Owner: -
--

ALTER TABLE public.chat_import_entries ENABLE ROW LEVEL SECURITY;

--
-- Name: chat_imports; Type: ROW SECURITY; Schema: public; Owner: -
--

ALTER TABLE public.chat_imports ENABLE ROW LEVEL SECURITY;

--
-- Name: chat_ledger; Type: ROW SECURITY; Schema: public; Owner: -
--

ALTER TABLE public.chat_ledger ENABLE ROW LEVEL SECURITY;

--
-- Name: chat_ledger_conversation_sums; Type: ROW SECURITY; Schema: public; Owner: -
--

ALTER TABLE public.chat_ledger_conversation_sums ENABLE ROW LEVEL SECURITY;

--
-- Name: chat_ledger_hours; Type: ROW SECURITY; Schema: public; Owner: -
--

ALTER TABLE public.chat_ledger_hours ENABLE ROW LEVEL SECURITY;

--
-- Name: chat_ledger_sums; Type: ROW SECURITY; Schema: public; Owner: -
--

ALTER TABLE public.chat_ledger_sums ENABLE ROW LEVEL SECURITY;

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
-- Name: chat_replies; Type: ROW SECURITY; Schema: public; Owner: -
--

ALTER TABLE public.chat_replies ENABLE ROW LEVEL SECURITY;

--
-- Name: chat_revisions; Type: ROW SECURITY; Schema: public; Owner: -
--

ALTER TABLE public.chat_revisions ENABLE ROW LEVEL SECURITY;

--
-- Name: chat_search_entries; Type: ROW SECURITY; Schema: public; Owner: -
--

ALTER TABLE public.chat_search_entries ENABLE ROW LEVEL SECURITY;

--
-- Name: chat_search_stems; Type: ROW SECURITY; Schema: public; Owner: -
--

ALTER TABLE public.chat_search_stems ENABLE ROW LEVEL SECURITY;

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
-- Name: chat_flags own_rows; Type: POLICY; Schema: public; Owner: -
--

CREATE POLICY own_rows ON public.chat_flags USING ((owner = ( SELECT chat_logins.owner
   FROM public.chat_logins
  WHERE (chat_logins.login = CURRENT_USER))));


--
-- Name: chat_former_locations own_rows; Type: POLICY; Schema: public; Owner: -
--

CREATE POLICY own_rows ON public.chat_former_locations USING ((owner = ( SELECT chat_logins.owner
   FROM public.chat_logins
  WHERE (chat_logins.login = CURRENT_USER))));


--
-- Name: chat_garbage own_rows; Type: POLICY; Schema: public; Owner: -
--

CREATE POLICY own_rows ON public.chat_garbage USING ((owner = ( SELECT chat_logins.owner
   FROM public.chat_logins
  WHERE (chat_logins.login = CURRENT_USER))));


--
-- Name: chat_import_entries own_rows; Type: POLICY; Schema: public; Owner: -
--

CREATE POLICY own_rows ON public.chat_import_entries USING ((owner = ( SELECT chat_logins.owner
   FROM public.chat_logins
  WHERE (chat_logins.login = CURRENT_USER))));


--
-- Name: chat_imports own_rows; Type: POLICY; Schema: public; Owner: -
--

CREATE POLICY own_rows ON public.chat_imports USING ((owner = ( SELECT chat_logins.owner
   FROM public.chat_logins
  WHERE (chat_logins.login = CURRENT_USER))));


--
-- Name: chat_ledger own_rows; Type: POLICY; Schema: public; Owner: -
--

CREATE POLICY own_rows ON public.chat_ledger USING ((owner = ( SELECT chat_logins.owner
   FROM public.chat_logins
  WHERE (chat_logins.login = CURRENT_USER))));


--
-- Name: chat_ledger_conversation_sums own_rows; Type: POLICY; Schema: public; Owner: -
--

CREATE POLICY own_rows ON public.chat_ledger_conversation_sums USING ((owner = ( SELECT chat_logins.owner
   FROM public.chat_logins
  WHERE (chat_logins.login = CURRENT_USER))));


--
-- Name: chat_ledger_hours own_rows; Type: POLICY; Schema: public; Owner: -
--

CREATE POLICY own_rows ON public.chat_ledger_hours USING ((owner = ( SELECT chat_logins.owner
   FROM public.chat_logins
  WHERE (chat_logins.login = CURRENT_USER))));


--
-- Name: chat_ledger_sums own_rows; Type: POLICY; Schema: public; Owner: -
--

CREATE POLICY own_rows ON public.chat_ledger_sums USING ((owner = ( SELECT chat_logins.owner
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
-- Name: chat_replies own_rows; Type: POLICY; Schema: public; Owner: -
--

CREATE POLICY own_rows ON public.chat_replies USING ((owner = ( SELECT chat_logins.owner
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
-- Name: chat_search_stems own_rows; Type: POLICY; Schema: public; Owner: -
--

CREATE POLICY own_rows ON public.chat_search_stems USING ((owner = ( SELECT chat_logins.owner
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

\unrestrict xOWhkyKr2B5GgUgbOJxq8PJ7Rl3o8SjxeVkZ87yeapk5kOgznYfEfZixHjdAbLx

