"""Heads checked by eye, labelled frames by camera, and each camera's correction."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def _key(name: str, table: str, *, nullable: bool = False) -> sa.Column[int]:
    cascade = None if table == "models" else "CASCADE"
    return sa.Column(name, sa.Integer(), sa.ForeignKey(f"{table}.id", ondelete=cascade), nullable=nullable)


def upgrade() -> None:
    for name in ("corrected_rate", "corrected_low", "corrected_high"):
        op.add_column("daily_counts", sa.Column(name, sa.Float()))
    op.add_column("daily_counts", sa.Column("corrected_reliable", sa.Boolean()))
    op.create_table(
        "labelled_samples",
        sa.Column("id", sa.Integer(), primary_key=True),
        _key("camera_id", "cameras", nullable=True),
        _key("model_id", "models"),
        sa.Column("made_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("measures", sa.JSON(), nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "corrections",
        _key("camera_id", "cameras"),
        _key("model_id", "models"),
        sa.Column("first_day", sa.Date(), nullable=False),
        sa.Column("last_day", sa.Date(), nullable=False),
        sa.Column("basis", sa.Text(), nullable=False),
        sa.Column("calibration", sa.Text()),
        sa.PrimaryKeyConstraint("camera_id", "model_id", "first_day"),
    )
    _create_review_tables()


def _create_review_tables() -> None:
    op.create_table(
        "review_samples",
        sa.Column("id", sa.Integer(), primary_key=True),
        _key("camera_id", "cameras"),
        _key("model_id", "models"),
        sa.Column("drawn_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("frames", sa.Integer(), nullable=False),
        sa.Column("heads", sa.JSON(), nullable=False),
        sa.Column("zones", sa.JSON(), nullable=False),
    )
    big_id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
    op.create_table(
        "review_heads",
        sa.Column("id", sa.Integer(), primary_key=True),
        _key("sample_id", "review_samples"),
        sa.Column("capture_id", big_id, sa.ForeignKey("captures.id", ondelete="CASCADE"), nullable=False),
        *(sa.Column(name, sa.Float(), nullable=False) for name in ("x1", "y1", "x2", "y2")),
        sa.Column("stratum", sa.Text(), nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "review_answers",
        sa.Column("id", sa.Integer(), primary_key=True),
        _key("head_id", "review_heads"),
        sa.Column("reviewer", sa.Text(), nullable=False),
        sa.Column("answer", sa.Text(), nullable=False),
        sa.Column("answered_at", sa.DateTime(timezone=True), nullable=False),
        sa.UniqueConstraint("head_id", "reviewer", name="review_answers_head_id_key"),
        sa.CheckConstraint(
            "answer IN ('masked', 'bare', 'worn_wrongly', 'facing_away', 'not_a_person', 'cant_tell')", "unknown_answer"
        ),
        sqlite_autoincrement=True,
    )
    for table, column in ("review_samples", "camera_id"), ("review_heads", "sample_id"), ("review_heads", "capture_id"):
        op.create_index(f"ix_{table}_{column}", table, [column])
