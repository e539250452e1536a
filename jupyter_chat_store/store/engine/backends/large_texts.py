"""Keeps a query for many records from bringing all the large ones into memory at once.

SQLite hands over one row at a time, but PostgreSQL's driver fetches a query's whole result.
"""

from typing import Any

from sqlalchemy import BigInteger, bindparam, case
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

from ..prepared import Size, Utf8


class Utf8UnlessLarge(FunctionElement[bytes]):
    """Like `Utf8`, but may give null for a text of more bytes than the parameter `largest`.

    The caller then reads that text with a query of its own.
    """

    inherit_cache = True


@compiles(Utf8UnlessLarge, "sqlite")
def _compile_for_sqlite(element: Utf8UnlessLarge, compiler: SQLCompiler, **options: Any) -> str:
    return compiler.process(Utf8(*element.clauses), **options)


@compiles(Utf8UnlessLarge, "postgresql")
def _compile_for_postgres(element: Utf8UnlessLarge, compiler: SQLCompiler, **options: Any) -> str:
    is_small = Size(*element.clauses) <= bindparam("largest", type_=BigInteger)
    return compiler.process(case((is_small, Utf8(*element.clauses))), **options)
