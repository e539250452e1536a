"""Rules of the store's layout that import-linter can't state."""

import ast
from pathlib import Path

from jupyter_chat_store import store

STORE = Path(store.__file__).parent


def names_used_outside(folder):
    """Every attribute and imported name in the store's other modules, with where it is used."""
    found = {}
    for path in set(STORE.rglob("*.py")) - set((STORE / folder).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Attribute | ast.alias):
                found[node.attr if isinstance(node, ast.Attribute) else node.name] = path.name
    return found


def test_only_the_engine_touches_connections_or_knows_the_kind_of_database():
    used = names_used_outside("engine")
    private = {"connection", "driver", "Connection", "driver_of", "reading", "writing", "migrating"}
    private |= {"dialect", "SQLite", "PostgreSQL", "sqlite3", "psycopg"}
    assert "execute_prepared" in used
    assert {name: used[name] for name in private & used.keys()} == {}
