"""Statements for the hot paths: built and compiled by SQLAlchemy, then run by the driver alone.

SQLAlchemy's own execution costs many times what SQLite takes for a lookup by key.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from sqlalchemy import ClauseElement, Dialect, TypeDecorator
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement


class Utf8(FunctionElement[bytes]):
    """Selects a text column as bytes, which is quicker, and works even if they are not UTF-8.

    Each backend gives the SQL for this.
    """

    inherit_cache = True


class Size(FunctionElement[int]):
    """Selects roughly how many bytes a text has. PostgreSQL knows that without reading the text.

    Each backend gives the SQL for this.
    """

    inherit_cache = True


class Among(FunctionElement[bool]):
    """`Among(column, parameter)` is an `IN` for a list of numbers. `numbers` makes the parameter.

    Each backend gives the SQL for this.
    """

    inherit_cache = True


def numbers(values: Iterable[int]) -> str:
    """The value of a parameter of `Among`."""
    return ",".join(map(str, values))


_Binder = Callable[[Mapping[str, Any]], tuple[str, list[Any]]]


class Prepared:
    """A statement that is compiled once, for `execute_prepared` and `execute_later`.

    Its rows are plain tuples of the driver's values, so a time comes back as a number (see
    `schema.instant`). It can't take a list as the parameter of an `IN`, so use `Among`.
    """

    def __init__(self, statement: ClauseElement) -> None:
        self._statement = statement
        self._binders: dict[tuple[str, ...], _Binder] = {}

    def bind(self, dialect: Dialect, values: Mapping[str, Any]) -> tuple[str, list[Any]]:
        """Return the SQL and its parameters, ready for the driver.

        As in SQLAlchemy, the names in `values` choose the columns of an INSERT or UPDATE.
        """
        key = (dialect.name, *values)
        binder = self._binders.get(key)
        if binder is None:
            binder = self._binders[key] = self._compile(dialect, list(values))
        return binder(values)

    def _compile(self, dialect: Dialect, given: list[str]) -> _Binder:
        compiled = self._statement.compile(dialect=dialect, column_keys=given)
        assert isinstance(compiled, SQLCompiler)
        sql, names = compiled.string, compiled.positiontup or []
        binds = [compiled.binds[name] for name in names]
        constants = {
            n: bind.value for n, bind in zip(names, binds, strict=True) if not bind.required
        }
        # Both drivers take Python's own types as they are. Only our column types need converting.
        conversions = [
            (position, bind.type.process_bind_param)
            for position, bind in enumerate(binds)
            if isinstance(bind.type, TypeDecorator)
        ]

        def binder(values: Mapping[str, Any]) -> tuple[str, list[Any]]:
            if constants:
                values = {**constants, **values}
            parameters = list(map(values.__getitem__, names))
            for position, convert in conversions:
                parameters[position] = convert(parameters[position], dialect)
            return sql, parameters

        return binder
