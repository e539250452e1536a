"""Statements for the hot paths: built and compiled by SQLAlchemy, then run by the driver alone.

SQLAlchemy's own execution costs many times what SQLite takes for a lookup by key.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from sqlalchemy import ClauseElement, Dialect
from sqlalchemy.sql.compiler import SQLCompiler


class _Compiled(NamedTuple):
    sql: str
    names: list[str]
    constants: dict[str, Any]
    conversions: list[tuple[int, Callable[[Any], Any]]]


class Prepared:
    """Its rows are plain tuples of the driver's values, and it can't take a list for `IN`."""

    def __init__(self, statement: ClauseElement) -> None:
        self._statement = statement
        self._compiled: dict[tuple[str, ...], _Compiled] = {}

    def bind(self, dialect: Dialect, values: Mapping[str, Any]) -> tuple[str, list[Any]]:
        """As in SQLAlchemy, the names in `values` choose the columns of an INSERT or UPDATE."""
        key = (dialect.name, *values)
        compiled = self._compiled.get(key)
        if compiled is None:
            compiled = self._compiled[key] = self._compile(dialect, list(values))
        if compiled.constants:
            values = {**compiled.constants, **values}
        parameters = [values[name] for name in compiled.names]
        for position, convert in compiled.conversions:
            parameters[position] = convert(parameters[position])
        return compiled.sql, parameters

    def _compile(self, dialect: Dialect, given: list[str]) -> _Compiled:
        compiled = self._statement.compile(dialect=dialect, column_keys=given)
        assert isinstance(compiled, SQLCompiler)
        names = list(compiled.positiontup or ())
        binds = [compiled.binds[name] for name in names]
        converters = (bind.type.dialect_impl(dialect).bind_processor(dialect) for bind in binds)
        return _Compiled(
            compiled.string,
            names,
            {
                name: bind.value
                for name, bind in zip(names, binds, strict=True)
                if not bind.required
            },
            [(position, convert) for position, convert in enumerate(converters) if convert],
        )
