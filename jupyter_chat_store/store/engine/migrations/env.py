"""Run by Alembic, on the connection and in the transaction that `migrate.upgrade` gives it."""

from alembic import context

context.configure(**context.config.attributes)
context.run_migrations()
