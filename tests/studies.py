"""Small ways to fill and read a study."""

import sqlalchemy as sa


def sql(study, statement, **values):
    with study.database.write() as connection:
        result = connection.execute(sa.text(statement), values)
        return [tuple(row) for row in result] if result.returns_rows else None
