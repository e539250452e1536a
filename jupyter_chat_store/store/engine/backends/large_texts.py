"""Keeps large texts from taking more memory than they must, as they are read and written."""

from typing import Any

from sqlalchemy import BigInteger, bindparam, case
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

from ..prepared import Size, Utf8
from ..sql_runner import SqlRunner

_WORTH_RELEASING = 4 * 2**20
_CACHED_STATEMENTS = 128  # The default of `sqlite3.connect`.


def release(sql: SqlRunner, size: int) -> None:
    """Free the driver's copies of a text of this size, which has just been written.

    Each statement in `sqlite3`'s cache keeps its last parameters. The only way to empty that cache
    is to fill it with other statements.
    """
    sql.flush()
    if size > _WORTH_RELEASING and sql.connection.dialect.name == "sqlite":
        for number in range(_CACHED_STATEMENTS):
            sql.driver.execute(f"SELECT {number}").fetchall()


class Utf8UnlessLarge(FunctionElement[bytes]):
    """Like `Utf8`, but may give null for a text of more bytes than the parameter `largest`.

    The caller then reads that text with a query of its own. SQLite hands over one row at a time,
    but PostgreSQL's driver fetches a query's whole result.
    """

    inherit_cache = True


@compiles(Utf8UnlessLarge, "sqlite")
def _compile_for_sqlite(element: Utf8UnlessLarge, compiler: SQLCompiler, **options: Any) -> str:
    return compiler.process(Utf8(*element.clauses), **options)


@compiles(Utf8UnlessLarge, "postgresql")
def _compile_for_postgres(element: Utf8UnlessLarge, compiler: SQLCompiler, **options: Any) -> str:
    is_small = Size(*element.clauses) <= bindparam("largest", type_=BigInteger)
    return compiler.process(case((is_small, Utf8(*element.clauses))), **options)


class FromUtf8(FunctionElement[str]):
    """Writes bytes to a text column. As a Python string, one emoji would quadruple their size."""

    inherit_cache = True


@compiles(FromUtf8, "sqlite")
def _from_utf8_for_sqlite(element: FromUtf8, compiler: SQLCompiler, **options: Any) -> str:
    return f"CAST({compiler.process(element.clauses, **options)} AS TEXT)"


@compiles(FromUtf8, "postgresql")
def _from_utf8_for_postgres(element: FromUtf8, compiler: SQLCompiler, **options: Any) -> str:
    return f"convert_from({compiler.process(element.clauses, **options)}, 'UTF8')"
