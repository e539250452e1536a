-- Lets PgBouncer look up logins. Run it in the chat database, as PostgreSQL's superuser, once the
-- role `pgbouncer` exists. The function gives out passwords' hashes, so no other role may call it.

CREATE SCHEMA pgbouncer;
GRANT USAGE ON SCHEMA pgbouncer TO pgbouncer;

CREATE FUNCTION pgbouncer.login_of(wanted text) RETURNS TABLE (login name, password text)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
    SELECT rolname, rolpassword FROM pg_authid
    WHERE rolname = wanted AND rolcanlogin AND NOT rolsuper
        AND coalesce(rolvaliduntil > now(), true)
$$;
REVOKE ALL ON FUNCTION pgbouncer.login_of FROM PUBLIC;
GRANT EXECUTE ON FUNCTION pgbouncer.login_of TO pgbouncer;
