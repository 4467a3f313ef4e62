"""The troubles that alerts follow, and the alerts."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"

TIME = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.create_table(
        "troubles",
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("since", TIME, nullable=False),
        sa.Column("noticed_at", TIME, nullable=False),
        sa.Column("told_at", TIME),
        sa.Column("ended_at", TIME),
        sa.PrimaryKeyConstraint("key", name="troubles_pkey"),
    )
    op.create_table(
        "alerts",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("address", sa.Integer(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.Column("good_news", sa.Boolean(), nullable=False),
        sa.Column("made_at", TIME, nullable=False),
        sa.Column("next_try_at", TIME, nullable=False),
        sa.Column("sent_at", TIME),
        sa.Column("problem", sa.Text()),
        sa.PrimaryKeyConstraint("id", name="alerts_pkey"),
    )
    op.create_index("alerts_by_sending", "alerts", ["sent_at"])
