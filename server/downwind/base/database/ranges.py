"""Asking for several ranges of a table's key in one query."""

from collections.abc import Iterable

from sqlalchemy import ColumnElement, TextClause, or_


def any_of(ranges: Iterable[ColumnElement[bool] | TextClause]) -> ColumnElement[bool]:
    """Each range must name its site, and one that is text must be in brackets.

    Of exactly two ranges, SQLite takes the site that they share as the better way in, and reads all its rows.
    So the first is then named twice.
    """
    listed = list(ranges)
    return or_(*listed, *listed[:1] * (len(listed) == 2))
