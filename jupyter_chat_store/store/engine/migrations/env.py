"""Alembic runs this script, on the connection and in the transaction of `migrate.upgrade`."""

from alembic import context

context.configure(**context.config.attributes)
context.run_migrations()
