"""Changes of view, the scenes that they are found from, and exclusions."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

TIME = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.create_table(
        "scenes",
        *_camera("scenes"),
        sa.Column("slot", sa.Integer(), nullable=False),
        sa.Column("captured_at", TIME, nullable=False),
        sa.Column("fingerprint", sa.LargeBinary(), nullable=False),
        sa.Column("checked", sa.Boolean(), nullable=False, server_default=sa.false()),
        sa.PrimaryKeyConstraint("camera_id", "slot", name="scenes_pkey"),
    )
    unchecked = ~sa.column("checked", sa.Boolean)
    op.create_index("scenes_to_check", "scenes", ["camera_id"], postgresql_where=unchecked, sqlite_where=unchecked)
    op.create_table(
        "view_changes",
        *_camera("view_changes"),
        sa.Column("old_view_at", TIME, nullable=False),
        sa.Column("new_view_at", TIME, nullable=False),
        sa.PrimaryKeyConstraint("camera_id", "new_view_at", name="view_changes_pkey"),
    )
    op.create_table(
        "exclusions",
        sa.Column("id", sa.Integer(), nullable=False),
        *_camera("exclusions"),
        sa.Column("first_day", sa.Date()),
        sa.Column("last_day", sa.Date()),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.CheckConstraint("first_day <= last_day", name="first_day_must_not_follow_last_day"),
        sa.CheckConstraint(
            "(first_day IS NULL OR coalesce(date(first_day) = first_day, false)) "
            "AND (last_day IS NULL OR coalesce(date(last_day) = last_day, false))",
            name="days_must_be_written_yyyy_mm_dd",
        ),
        sa.PrimaryKeyConstraint("id", name="exclusions_pkey"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_exclusions_camera_id", "exclusions", ["camera_id"])


def _camera(table: str) -> tuple[sa.Column[int], sa.ForeignKeyConstraint]:
    key = sa.ForeignKeyConstraint(["camera_id"], ["cameras.id"], name=f"{table}_camera_id_fkey", ondelete="CASCADE")
    return sa.Column("camera_id", sa.Integer(), nullable=False), key
