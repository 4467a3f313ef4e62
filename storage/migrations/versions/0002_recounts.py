"""Triggers for changes by SQL: zones and fixtures ask for a recount, and SQLite refuses bytes where text belongs."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

# As its owner, so that a role which may only edit zones can still do so. No temporary table can stand in for ours.
POSTGRES_FUNCTION = """
CREATE FUNCTION ask_for_recount() RETURNS trigger LANGUAGE plpgsql
SECURITY DEFINER SET search_path = {}, pg_temp AS $$
BEGIN
    IF TG_OP = 'TRUNCATE' THEN
        EXECUTE 'INSERT INTO recounts SELECT DISTINCT camera_id FROM ' || quote_ident(TG_TABLE_NAME);
    ELSE
        INSERT INTO recounts SELECT id FROM cameras WHERE id IN (OLD.camera_id, NEW.camera_id);
    END IF;
    RETURN NULL;
END $$
"""
EVENTS = [
    ("zones", "INSERT", "NEW.camera_id"),
    ("zones", "UPDATE", "OLD.camera_id, NEW.camera_id"),
    ("zones", "DELETE", "OLD.camera_id"),
    ("fixtures", "UPDATE OF ignored", "NEW.camera_id"),
    ("fixtures", "DELETE", "OLD.camera_id"),
]
TEXTS = ("name", "url", "timezone", "region", "headers")


def upgrade() -> None:
    op.create_table("recounts", sa.Column("camera_id", sa.Integer(), nullable=False))
    if postgres := op.get_bind().dialect.name == "postgresql":
        op.execute(POSTGRES_FUNCTION.format(op.get_bind().scalar(sa.text("SELECT quote_ident(current_schema())"))))
        for table in ("zones", "fixtures"):
            op.execute(f"CREATE TRIGGER {table}_truncate BEFORE TRUNCATE ON {table} EXECUTE FUNCTION ask_for_recount()")
    for table, event, cameras in EVENTS:
        in_sqlite = f"BEGIN INSERT INTO recounts SELECT id FROM cameras WHERE id IN ({cameras}); END"
        action = "EXECUTE FUNCTION ask_for_recount()" if postgres else in_sqlite
        op.execute(f"CREATE TRIGGER {table}_{event.split()[0].lower()} AFTER {event} ON {table} FOR EACH ROW {action}")
    if not postgres:
        _refuse_bytes()
    # These may have been changed by SQL, and never recounted.
    op.execute(
        "INSERT INTO recounts SELECT camera_id FROM zones UNION SELECT camera_id FROM fixtures WHERE NOT ignored"
    )


def _refuse_bytes() -> None:
    for name in TEXTS:
        op.execute(f"UPDATE OR IGNORE cameras SET {name} = CAST({name} AS TEXT) WHERE typeof({name}) = 'blob'")
    given = ", ".join(f"typeof(NEW.{name})" for name in TEXTS)
    for event in ("INSERT", "UPDATE"):
        refusal = f"WHEN 'blob' IN ({given}) BEGIN SELECT RAISE(ABORT, 'a camera takes text, not bytes'); END"
        op.execute(f"CREATE TRIGGER cameras_{event.lower()} BEFORE {event} ON cameras {refusal}")
