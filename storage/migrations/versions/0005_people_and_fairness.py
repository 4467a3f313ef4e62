"""People, face widths and light in the totals, and the range in which each model is fair."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

CAUTIOUS_FAIR_WIDTH = 20  # what a model's file means when it states no range, as none did before


def upgrade() -> None:
    op.add_column("models", sa.Column("counts_people", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("models", sa.Column("fair_width", sa.Float()))
    op.add_column("models", sa.Column("fair_width_poor_light", sa.Float()))
    op.execute(f"UPDATE models SET fair_width = {CAUTIOUS_FAIR_WIDTH}")
    op.add_column("analyses", sa.Column("light", sa.Text()))
    for table in ("hourly_counts", "daily_counts"):
        op.add_column(table, sa.Column("people", sa.Integer()))
        op.add_column(table, sa.Column("face_width", sa.Float()))
        op.add_column(table, sa.Column("too_small", sa.Integer(), nullable=False, server_default="0"))
        op.add_column(table, sa.Column("too_dark", sa.Integer(), nullable=False, server_default="0"))
        # No stored rate may pass for fair until a recount has measured its faces.
        op.execute(f"UPDATE {table} SET too_small = masked + unmasked")
    op.add_column("daily_counts", sa.Column("why_unreliable", sa.Text()))
    op.execute("UPDATE daily_counts SET reliable = false, why_unreliable = 'faces not measured yet'")
    op.execute("INSERT INTO recounts SELECT DISTINCT camera_id FROM daily_counts")
