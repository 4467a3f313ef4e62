"""The first schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

TIME = sa.DateTime(timezone=True)
BIG_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
DAILY_MASK_RATES = """
CREATE VIEW daily_mask_rates AS
SELECT c.name AS camera, d.day, d.frames, d.masked, d.unmasked, d.unsure,
       CAST(d.masked AS DOUBLE PRECISION) / NULLIF(d.masked + d.unmasked, 0) AS mask_rate,
       d.rate_low, d.rate_high, d.reliable, d.frames_expected,
       CASE WHEN d.frames > d.frames_expected THEN 1.0
            ELSE CAST(d.frames AS DOUBLE PRECISION) / d.frames_expected END AS coverage,
       c.region
FROM daily_counts d
JOIN cameras c ON c.id = d.camera_id
WHERE d.model_id = (SELECT id FROM models WHERE counting)
"""


def upgrade() -> None:
    op.create_table(
        "cameras",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("url", sa.Text()),
        sa.Column("timezone", sa.Text()),
        sa.Column("region", sa.Text()),
        sa.Column("enabled", sa.Boolean(), server_default=sa.true(), nullable=False),
        sa.Column("min_interval", sa.Integer(), server_default="400", nullable=False),
        sa.Column("max_interval", sa.Integer(), server_default="500", nullable=False),
        sa.Column("headers", sa.Text()),
        sa.Column("removed_at", TIME),
        sa.CheckConstraint("trim(name) <> ''", name="name_must_not_be_blank"),
        sa.CheckConstraint("enabled IN (true, false)", name="enabled_must_be_true_or_false"),
        sa.CheckConstraint("min_interval <= max_interval", name="min_interval_must_not_exceed_max_interval"),
        sa.CheckConstraint("min_interval >= 1 AND max_interval <= 86400", name="intervals_must_be_1_to_86400_seconds"),
        sa.CheckConstraint("removed_at IS NULL OR NOT enabled", name="a_removed_camera_cannot_be_enabled"),
        sa.CheckConstraint("url IS NOT NULL OR NOT enabled", name="url_is_required"),
        sa.PrimaryKeyConstraint("id", name="cameras_pkey"),
        sa.UniqueConstraint("name", name="cameras_name_key"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "facts",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("name", name="facts_pkey"),
    )
    op.create_table(
        "host_pauses",
        sa.Column("host", sa.Text(), nullable=False),
        sa.Column("until", TIME, nullable=False),
        sa.Column("refusals", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("host", name="host_pauses_pkey"),
    )
    op.create_table(
        "models",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("hash", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("counting", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.Column("taking_over", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.Column("file", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="models_pkey"),
        sa.UniqueConstraint("hash", name="models_hash_key"),
    )
    op.create_index(
        "one_counting_model",
        "models",
        ["counting"],
        unique=True,
        postgresql_where=sa.text("counting"),
        sqlite_where=sa.text("counting"),
    )
    op.create_table(
        "workers",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("device", sa.Text()),
        sa.Column("seen_at", TIME, nullable=False),
        sa.Column("worked_at", TIME, nullable=False),
        sa.PrimaryKeyConstraint("name", "role", name="workers_pkey"),
    )
    op.create_table(
        "calibrations",
        sa.Column("model_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("made_at", TIME, nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("measures", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["model_id"], ["models.id"], name="calibrations_model_id_fkey"),
        sa.PrimaryKeyConstraint("model_id", name="calibrations_pkey"),
    )
    op.create_table(
        "camera_states",
        sa.Column("camera_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("settings", sa.Text(), nullable=False),
        sa.Column("problem", sa.Text()),
        sa.Column("host", sa.Text()),
        sa.Column("timezone", sa.Text()),
        sa.Column("wanted_timezone", sa.Text()),
        sa.Column("next_due_at", TIME),
        sa.Column("memory", sa.JSON(none_as_null=True)),
        sa.Column("last_attempt_at", TIME),
        sa.Column("last_outcome", sa.Text()),
        sa.Column("last_detail", sa.Text()),
        sa.Column("last_frame_at", TIME),
        sa.Column("last_frame_bytes", sa.Integer()),
        sa.Column("failing_since", TIME),
        sa.Column("failures", sa.Integer(), server_default="0", nullable=False),
        sa.Column("stored_frames", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("stored_bytes", sa.BigInteger(), server_default="0", nullable=False),
        sa.ForeignKeyConstraint(["camera_id"], ["cameras.id"], name="camera_states_camera_id_fkey", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("camera_id", name="camera_states_pkey"),
    )
    op.create_table(
        "captures",
        sa.Column("id", BIG_ID, nullable=False),
        sa.Column("camera_id", sa.Integer(), nullable=False),
        sa.Column("due_at", TIME, nullable=False),
        sa.Column("captured_at", TIME, nullable=False),
        sa.Column("spacing", sa.Float()),
        sa.Column("outcome", sa.Text()),
        sa.Column("detail", sa.Text()),
        sa.Column("frame_key", sa.Text()),
        sa.Column("frame_bytes", sa.Integer()),
        sa.Column("digest", sa.Text()),
        sa.ForeignKeyConstraint(["camera_id"], ["cameras.id"], name="captures_camera_id_fkey"),
        sa.PrimaryKeyConstraint("id", name="captures_pkey"),
        sqlite_autoincrement=True,
    )
    op.create_index(
        "captures_archived",
        "captures",
        ["camera_id", "digest"],
        unique=True,
        postgresql_where=sa.text("digest IS NOT NULL"),
        sqlite_where=sa.text("digest IS NOT NULL"),
    )
    op.create_index("captures_by_camera", "captures", ["camera_id", "captured_at"])
    op.create_index(
        "captures_stored",
        "captures",
        ["due_at"],
        postgresql_where=sa.text("frame_bytes IS NOT NULL"),
        sqlite_where=sa.text("frame_bytes IS NOT NULL"),
    )
    op.create_table(
        "daily_counts",
        sa.Column("camera_id", sa.Integer(), nullable=False),
        sa.Column("model_id", sa.Integer(), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("frames", sa.Integer(), nullable=False),
        sa.Column("masked", sa.Integer(), nullable=False),
        sa.Column("unmasked", sa.Integer(), nullable=False),
        sa.Column("unsure", sa.Integer(), nullable=False),
        sa.Column("frames_expected", sa.Integer()),
        sa.Column("rate_low", sa.Float()),
        sa.Column("rate_high", sa.Float()),
        sa.Column("reliable", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["camera_id"], ["cameras.id"], name="daily_counts_camera_id_fkey", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["model_id"], ["models.id"], name="daily_counts_model_id_fkey"),
        sa.PrimaryKeyConstraint("camera_id", "model_id", "day", name="daily_counts_pkey"),
    )
    op.create_index("daily_counts_by_day", "daily_counts", ["model_id", "day"])
    op.create_table(
        "fixtures",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("camera_id", sa.Integer(), nullable=False),
        sa.Column("model_id", sa.Integer(), nullable=False),
        sa.Column("width", sa.Integer(), nullable=False),
        sa.Column("height", sa.Integer(), nullable=False),
        sa.Column("x1", sa.Float(), nullable=False),
        sa.Column("y1", sa.Float(), nullable=False),
        sa.Column("x2", sa.Float(), nullable=False),
        sa.Column("y2", sa.Float(), nullable=False),
        sa.Column("look", sa.LargeBinary(), nullable=False),
        sa.Column("sightings", sa.Integer(), nullable=False),
        sa.Column("first_seen_at", TIME, nullable=False),
        sa.Column("last_seen_at", TIME, nullable=False),
        sa.Column("ignored", sa.Boolean(), server_default=sa.true(), nullable=False),
        sa.ForeignKeyConstraint(["camera_id"], ["cameras.id"], name="fixtures_camera_id_fkey", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["model_id"], ["models.id"], name="fixtures_model_id_fkey"),
        sa.PrimaryKeyConstraint("id", name="fixtures_pkey"),
    )
    op.create_index("ix_fixtures_camera_id", "fixtures", ["camera_id"])
    op.create_table(
        "hourly_counts",
        sa.Column("camera_id", sa.Integer(), nullable=False),
        sa.Column("model_id", sa.Integer(), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("hour", TIME, nullable=False),
        sa.Column("frames", sa.Integer(), nullable=False),
        sa.Column("masked", sa.Integer(), nullable=False),
        sa.Column("unmasked", sa.Integer(), nullable=False),
        sa.Column("unsure", sa.Integer(), nullable=False),
        sa.Column("spacing", sa.Float()),
        sa.ForeignKeyConstraint(["camera_id"], ["cameras.id"], name="hourly_counts_camera_id_fkey", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["model_id"], ["models.id"], name="hourly_counts_model_id_fkey"),
        sa.PrimaryKeyConstraint("camera_id", "model_id", "day", "hour", name="hourly_counts_pkey"),
    )
    op.create_table(
        "zones",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("camera_id", sa.Integer(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("x1", sa.Float(), nullable=False),
        sa.Column("y1", sa.Float(), nullable=False),
        sa.Column("x2", sa.Float(), nullable=False),
        sa.Column("y2", sa.Float(), nullable=False),
        sa.CheckConstraint("kind IN ('count', 'ignore')", name="kind_must_be_count_or_ignore"),
        sa.CheckConstraint(
            "0 <= x1 AND x1 < x2 AND x2 <= 1 AND 0 <= y1 AND y1 < y2 AND y2 <= 1", name="corners_must_be_0_to_1"
        ),
        sa.ForeignKeyConstraint(["camera_id"], ["cameras.id"], name="zones_camera_id_fkey", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="zones_pkey"),
    )
    op.create_index("ix_zones_camera_id", "zones", ["camera_id"])
    op.create_table(
        "analyses",
        sa.Column("capture_id", BIG_ID, autoincrement=False, nullable=False),
        sa.Column("model_id", sa.Integer(), nullable=False),
        sa.Column("width", sa.Integer(), nullable=False),
        sa.Column("height", sa.Integer(), nullable=False),
        sa.Column("region", sa.Text()),
        sa.ForeignKeyConstraint(["capture_id"], ["captures.id"], name="analyses_capture_id_fkey", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["model_id"], ["models.id"], name="analyses_model_id_fkey"),
        sa.PrimaryKeyConstraint("capture_id", "model_id", name="analyses_pkey"),
    )
    op.create_table(
        "backlog",
        sa.Column("capture_id", BIG_ID, autoincrement=False, nullable=False),
        sa.Column("model_id", sa.Integer(), nullable=False),
        sa.Column("priority", sa.SmallInteger(), nullable=False),
        sa.Column("tries", sa.SmallInteger(), server_default="0", nullable=False),
        sa.Column("leased_until", TIME),
        sa.Column("worker", sa.Text()),
        sa.ForeignKeyConstraint(["capture_id"], ["captures.id"], name="backlog_capture_id_fkey", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["model_id"], ["models.id"], name="backlog_model_id_fkey"),
        sa.PrimaryKeyConstraint("capture_id", "model_id", name="backlog_pkey"),
    )
    op.create_index("backlog_in_order", "backlog", ["priority", "capture_id"])
    op.create_table(
        "open_attempts",
        sa.Column("capture_id", BIG_ID, autoincrement=False, nullable=False),
        sa.Column("camera_id", sa.Integer(), nullable=False),
        sa.Column("expires_at", TIME),
        sa.Column("sent_at", TIME),
        sa.Column("started_at", TIME),
        sa.Column("worker", sa.Text()),
        sa.ForeignKeyConstraint(["camera_id"], ["cameras.id"], name="open_attempts_camera_id_fkey", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(
            ["capture_id"], ["captures.id"], name="open_attempts_capture_id_fkey", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("capture_id", name="open_attempts_pkey"),
        sa.UniqueConstraint("camera_id", name="open_attempts_camera_id_key"),
    )
    op.create_table(
        "set_aside",
        sa.Column("capture_id", BIG_ID, autoincrement=False, nullable=False),
        sa.Column("model_id", sa.Integer(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["capture_id"], ["captures.id"], name="set_aside_capture_id_fkey", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["model_id"], ["models.id"], name="set_aside_model_id_fkey"),
        sa.PrimaryKeyConstraint("capture_id", "model_id", name="set_aside_pkey"),
    )
    op.create_table(
        "faces",
        sa.Column("capture_id", BIG_ID, nullable=False),
        sa.Column("model_id", sa.Integer(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("x1", sa.Float(), nullable=False),
        sa.Column("y1", sa.Float(), nullable=False),
        sa.Column("x2", sa.Float(), nullable=False),
        sa.Column("y2", sa.Float(), nullable=False),
        sa.Column("score", sa.Float(), nullable=False),
        sa.Column("label", sa.Text(), nullable=False),
        sa.Column("counted_as", sa.Text()),
        sa.Column("look", sa.LargeBinary()),
        sa.Column("fixture_id", sa.Integer()),
        sa.ForeignKeyConstraint(
            ["capture_id", "model_id"],
            ["analyses.capture_id", "analyses.model_id"],
            name="faces_capture_id_fkey",
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("capture_id", "model_id", "number", name="faces_pkey"),
    )
    op.execute(DAILY_MASK_RATES)
