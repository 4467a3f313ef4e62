"""The tables, the same on PostgreSQL and SQLite. A test holds the migrations to them."""

from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy import CheckConstraint, Column, ForeignKey, Index, Table

REVISION = "0008"
SHORTEST_INTERVAL, LONGEST_INTERVAL = 1, 86_400
DEFAULT_INTERVAL = (400, 500)
PIXEL_ASPECTS = (0.25, 4)
ROTATIONS = (0, 90, 180, 270)
CORNERS = ("x1", "y1", "x2", "y2")


class Time(sa.TypeDecorator[datetime]):
    """An instant, always in UTC: SQLite would store an aware time's wall clock and drop its zone."""

    impl = sa.DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC))


BigId = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
metadata = sa.MetaData(
    naming_convention={
        "ix": "ix_%(column_0_label)s",
        "pk": "%(table_name)s_pkey",
        "fk": "%(table_name)s_%(column_0_name)s_fkey",
        "uq": "%(table_name)s_%(column_0_name)s_key",
    }
)


def _required(kind: Any, *names: str, **options: Any) -> list[Column[Any]]:
    return [Column(name, kind, nullable=False, **options) for name in names]


def _camera(**options: Any) -> Column[int]:
    return Column("camera_id", ForeignKey("cameras.id", ondelete="CASCADE"), nullable=False, **options)


def _capture() -> Column[int]:
    return Column("capture_id", ForeignKey("captures.id", ondelete="CASCADE"), primary_key=True, autoincrement=False)


def _model(**options: Any) -> Column[int]:
    return Column("model_id", ForeignKey("models.id"), nullable=False, **options)


# What users write. The pipeline only reads it, except to fill in the time zone of a position.
cameras = Table(
    "cameras",
    metadata,
    Column("id", sa.Integer, primary_key=True),
    Column("name", sa.Text, nullable=False, unique=True),
    Column("url", sa.Text),  # NULL for a camera known only from an archive
    Column("timezone", sa.Text),
    Column("region", sa.Text),
    Column("enabled", sa.Boolean, nullable=False, server_default=sa.true()),
    Column("min_interval", sa.Integer, nullable=False, server_default=str(DEFAULT_INTERVAL[0])),
    Column("max_interval", sa.Integer, nullable=False, server_default=str(DEFAULT_INTERVAL[1])),
    Column("headers", sa.Text),  # a JSON object
    Column("removed_at", Time),
    Column("latitude", sa.Float),
    Column("longitude", sa.Float),
    Column("tags", sa.Text),  # separated by commas
    Column("certificate", sa.Text),  # the camera's own TLS certificate, where the user has pinned it
    Column("pixel_aspect", sa.Float),  # a pixel's width over its height; NULL leaves it to the stream
    Column("rotation", sa.Integer),  # degrees clockwise that make the picture upright
    CheckConstraint("trim(name) <> ''", "name_must_not_be_blank"),
    CheckConstraint("url IS NOT NULL OR NOT enabled", "url_is_required"),
    CheckConstraint("removed_at IS NULL OR NOT enabled", "a_removed_camera_cannot_be_enabled"),
    CheckConstraint("enabled IN (true, false)", "enabled_must_be_true_or_false"),
    CheckConstraint("min_interval <= max_interval", "min_interval_must_not_exceed_max_interval"),
    CheckConstraint(
        f"min_interval >= {SHORTEST_INTERVAL} AND max_interval <= {LONGEST_INTERVAL}",
        "intervals_must_be_1_to_86400_seconds",
    ),
    CheckConstraint("latitude BETWEEN -90 AND 90", "latitude_must_be_within_90_degrees"),
    CheckConstraint("longitude BETWEEN -180 AND 180", "longitude_must_be_within_180_degrees"),
    CheckConstraint("tags = CAST(tags AS TEXT)", "tags_must_be_text"),
    CheckConstraint("certificate = CAST(certificate AS TEXT)", "certificate_must_be_text"),
    CheckConstraint("pixel_aspect BETWEEN {} AND {}".format(*PIXEL_ASPECTS), "pixel_aspect_must_be_a_quarter_to_4"),
    CheckConstraint(f"rotation IN {ROTATIONS}", "rotation_must_be_0_90_180_or_270"),
    sqlite_autoincrement=True,
)

# Rectangles, as fractions of the frame, that a face's centre must lie in ("count") or outside ("ignore").
zones = Table(
    "zones",
    metadata,
    Column("id", sa.Integer, primary_key=True),
    _camera(index=True),
    Column("kind", sa.Text, nullable=False),
    *_required(sa.Float, *CORNERS),
    CheckConstraint("kind IN ('count', 'ignore')", "kind_must_be_count_or_ignore"),
    CheckConstraint("0 <= x1 AND x1 < x2 AND x2 <= 1 AND 0 <= y1 AND y1 < y2 AND y2 <= 1", "corners_must_be_0_to_1"),
)

# What the pipeline knows of a camera. A new camera has no row until the next tick.
camera_states = Table(
    "camera_states",
    metadata,
    _camera(primary_key=True, autoincrement=False),
    Column("settings", sa.Text, nullable=False),  # the camera's row as last read, to notice edits made by SQL
    Column("problem", sa.Text),  # what is wrong with that row
    Column("host", sa.Text),  # NULL while the row gives nothing to fetch
    Column("timezone", sa.Text),  # what the totals are grouped by; NULL while there has been no valid zone
    Column("wanted_timezone", sa.Text),
    Column("next_due_at", Time),
    Column("memory", sa.JSON(none_as_null=True)),  # the collector's; holds tokens, so it is never shown
    Column("last_attempt_at", Time),
    Column("last_outcome", sa.Text),
    Column("last_detail", sa.Text),
    Column("last_frame_at", Time),
    Column("last_frame_bytes", sa.Integer),
    Column("failing_since", Time),
    *_required(sa.Integer, "failures", server_default="0"),  # in a row
    *_required(sa.BigInteger, "stored_frames", "stored_bytes", server_default="0"),
)

# Hosts that asked to be left alone.
host_pauses = Table(
    "host_pauses",
    metadata,
    Column("host", sa.Text, primary_key=True),
    Column("until", Time, nullable=False),
    Column("refusals", sa.Integer, nullable=False),
)

# One row an attempt, or an archived file. No cascade from cameras: a stray DELETE must not take history with it.
captures = Table(
    "captures",
    metadata,
    Column("id", BigId, primary_key=True),
    Column("camera_id", ForeignKey("cameras.id"), nullable=False),
    Column("due_at", Time, nullable=False),  # for an archived file, when it was imported
    Column("captured_at", Time, nullable=False),
    Column("spacing", sa.Float),  # the schedule's mean seconds between frames; NULL for an archived file
    Column("outcome", sa.Text),  # NULL while under way
    Column("detail", sa.Text),
    Column("frame_key", sa.Text),
    Column("frame_bytes", sa.Integer),  # NULL once the frame has expired
    Column("digest", sa.Text),  # of an archived file, so that it is imported once
    Index("captures_by_camera", "camera_id", "captured_at"),
    sqlite_autoincrement=True,
)
STORED, ARCHIVED = captures.c.frame_bytes.is_not(None), captures.c.digest.is_not(None)
Index("captures_stored", captures.c.due_at, postgresql_where=STORED, sqlite_where=STORED)
Index(
    "captures_archived",
    captures.c.camera_id,
    captures.c.digest,
    unique=True,
    postgresql_where=ARCHIVED,
    sqlite_where=ARCHIVED,
)

# The two queues are tables of their own, which stay small however long the history grows.
open_attempts = Table(
    "open_attempts",
    metadata,
    _capture(),
    _camera(unique=True),
    Column("expires_at", Time),  # not started by then, it is missed
    Column("sent_at", Time),
    Column("started_at", Time),
    Column("worker", sa.Text),
)

# Frames that may still reach the store although their attempt has ended without one. They are deleted when they do.
# There is no foreign key, since a row must outlive a purged camera.
orphans = Table(
    "orphans",
    metadata,
    Column("stem", sa.Text, primary_key=True),
    Column("capture_id", BigId, nullable=False),
    *_required(Time, "since", "check_at"),
    Index("orphans_in_order", "check_at"),
)

backlog = Table(
    "backlog",
    metadata,
    _capture(),
    _model(primary_key=True),
    Column("priority", sa.SmallInteger, nullable=False),  # lowest first
    Column("tries", sa.SmallInteger, nullable=False, server_default="0"),
    Column("leased_until", Time),
    Column("worker", sa.Text),
    Index("backlog_in_order", "priority", "capture_id"),
)

set_aside = Table("set_aside", metadata, _capture(), _model(primary_key=True), *_required(sa.Text, "reason"))

models = Table(
    "models",
    metadata,
    Column("id", sa.Integer, primary_key=True),
    Column("hash", sa.Text, nullable=False, unique=True),
    Column("name", sa.Text, nullable=False),
    Column("counting", sa.Boolean, nullable=False, server_default=sa.false()),  # the one in daily_mask_rates
    Column("taking_over", sa.Boolean, nullable=False, server_default=sa.false()),  # counts once it has caught up
    Column("file", sa.LargeBinary, nullable=False),
    # These repeat what the file says, so that totals can be counted without loading it.
    Column("counts_people", sa.Boolean, nullable=False, server_default=sa.false()),
    Column("fair_width", sa.Float),  # the least median face width at which the model is fair; NULL for none
    Column("fair_width_poor_light", sa.Float),
)
Index(
    "one_counting_model",
    models.c.counting,
    unique=True,
    postgresql_where=sa.text("counting"),
    sqlite_where=sa.text("counting"),
)

analyses = Table(
    "analyses",
    metadata,
    _capture(),
    _model(primary_key=True),
    *_required(sa.Integer, "width", "height"),
    Column("region", sa.Text),  # the part that was searched, where zones spared the rest
    Column("light", sa.Text),  # good, poor or dark; NULL until it has been measured
)

# Lamps, signs and posters. Boxes are in the pixels of a frame of that width and height.
fixtures = Table(
    "fixtures",
    metadata,
    Column("id", sa.Integer, primary_key=True),
    _camera(index=True),
    _model(),
    *_required(sa.Integer, "width", "height"),
    *_required(sa.Float, *CORNERS),
    Column("look", sa.LargeBinary, nullable=False, key="fingerprint"),
    Column("sightings", sa.Integer, nullable=False),  # those over the counting threshold
    *_required(Time, "first_seen_at", "last_seen_at"),
    Column("ignored", sa.Boolean, nullable=False, server_default=sa.true()),  # false once a user says to count it
)

faces = Table(
    "faces",
    metadata,
    Column("capture_id", BigId, primary_key=True),
    Column("model_id", sa.Integer, primary_key=True),
    Column("number", sa.Integer, primary_key=True),
    *_required(sa.Float, *CORNERS, "score"),
    Column("label", sa.Text, nullable=False),
    Column("counted_as", sa.Text),  # NULL for a candidate under the counting threshold
    Column("look", sa.LargeBinary, key="fingerprint"),  # NULL once the frame has expired
    Column("fixture_id", sa.Integer),
    sa.ForeignKeyConstraint(
        ["capture_id", "model_id"], ["analyses.capture_id", "analyses.model_id"], ondelete="CASCADE"
    ),
)

# A sample of each camera's recent frames, as fingerprints of the whole picture. Changes of view are found from them.
scenes = Table(
    "scenes",
    metadata,
    _camera(primary_key=True),
    Column("slot", sa.Integer, primary_key=True),  # half hours since 1970
    Column("captured_at", Time, nullable=False),
    Column("fingerprint", sa.LargeBinary, nullable=False),
    Column("checked", sa.Boolean, nullable=False, server_default=sa.false()),
)
Index("scenes_to_check", scenes.c.camera_id, postgresql_where=~scenes.c.checked, sqlite_where=~scenes.c.checked)

view_changes = Table(
    "view_changes",
    metadata,
    _camera(primary_key=True),
    Column("old_view_at", Time, nullable=False),  # the last frame that is known to show the old view
    Column("new_view_at", Time, primary_key=True),
)

# Local days, both included, that no report or view shows. NULL leaves that end open.
exclusions = Table(
    "exclusions",
    metadata,
    Column("id", sa.Integer, primary_key=True),
    _camera(index=True),
    Column("first_day", sa.Date),
    Column("last_day", sa.Date),
    Column("reason", sa.Text, nullable=False),
    CheckConstraint("first_day <= last_day", "first_day_must_not_follow_last_day"),
    CheckConstraint(
        "(first_day IS NULL OR coalesce(date(first_day) = first_day, false)) "
        "AND (last_day IS NULL OR coalesce(date(last_day) = last_day, false))",
        "days_must_be_written_yyyy_mm_dd",
    ),
    sqlite_autoincrement=True,
)

COUNTS = ("frames", "masked", "unmasked", "unsure")


def _conditions() -> list[Column[Any]]:
    return [
        Column("people", sa.Integer),  # NULL from a model that counts none
        Column("face_width", sa.Float),  # the median of the masked and unmasked faces, in pixels
        # The masked and unmasked sightings that were taken outside the model's fair range, by cause.
        *_required(sa.Integer, "too_small", "too_dark", server_default="0"),
    ]


# Hours are counted from the camera's local midnight, so that none straddles two days.
hourly_counts = Table(
    "hourly_counts",
    metadata,
    _camera(primary_key=True),
    _model(primary_key=True),
    Column("day", sa.Date, primary_key=True),
    Column("hour", Time, primary_key=True),  # its first instant
    *_required(sa.Integer, *COUNTS),
    Column("spacing", sa.Float),
    *_conditions(),
)

daily_counts = Table(
    "daily_counts",
    metadata,
    _camera(primary_key=True),
    _model(primary_key=True),
    Column("day", sa.Date, primary_key=True),
    *_required(sa.Integer, *COUNTS),
    Column("frames_expected", sa.Integer),  # over the whole local day; NULL for an archive, which has no schedule
    Column("rate_low", sa.Float),
    Column("rate_high", sa.Float),
    Column("reliable", sa.Boolean, nullable=False),
    *_conditions(),
    Column("why_unreliable", sa.Text),
    # All four are NULL for a camera without a correction.
    *(Column(name, sa.Float) for name in ("corrected_rate", "corrected_low", "corrected_high")),
    Column("corrected_reliable", sa.Boolean),
    Index("daily_counts_by_day", "model_id", "day"),
)

# Cameras whose totals are out of date. Triggers on zones and fixtures fill it, so a change by SQL is noticed too.
# It has no key, so that a user's open transaction blocks nobody.
recounts = Table("recounts", metadata, *_required(sa.Integer, "camera_id"))

# What `calibrate` measured up to 0.2.0: one correction a model. It now writes to labelled_samples.
calibrations = Table(
    "calibrations",
    metadata,
    _model(primary_key=True, autoincrement=False),
    Column("made_at", Time, nullable=False),
    Column("source", sa.Text, nullable=False),
    Column("measures", sa.JSON, nullable=False),
)

# What a model made of one camera's labelled frames.
labelled_samples = Table(
    "labelled_samples",
    metadata,
    Column("id", sa.Integer, primary_key=True),
    Column("camera_id", ForeignKey("cameras.id", ondelete="CASCADE")),  # NULL for pictures from elsewhere
    _model(),
    Column("made_at", Time, nullable=False),
    Column("source", sa.Text, nullable=False),
    Column("measures", sa.JSON, nullable=False),
    sqlite_autoincrement=True,
)

# The frames and heads that a review drew from. A head's probability follows from its stratum's size here.
review_samples = Table(
    "review_samples",
    metadata,
    Column("id", sa.Integer, primary_key=True),
    _camera(index=True),
    _model(),
    Column("drawn_at", Time, nullable=False),
    Column("frames", sa.Integer, nullable=False),
    Column("heads", sa.JSON, nullable=False),  # by stratum
    Column("zones", sa.JSON, nullable=False),  # as they were then: a kind and four corners each
)

# A head is known by its place in a frame, so that its answers outlive the model that found it, and the picture.
review_heads = Table(
    "review_heads",
    metadata,
    Column("id", sa.Integer, primary_key=True),
    Column("sample_id", ForeignKey("review_samples.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("capture_id", ForeignKey("captures.id", ondelete="CASCADE"), nullable=False, index=True),
    *_required(sa.Float, *CORNERS),
    Column("stratum", sa.Text, nullable=False),
    sqlite_autoincrement=True,
)

review_answers = Table(
    "review_answers",
    metadata,
    Column("id", sa.Integer, primary_key=True),
    Column("head_id", ForeignKey("review_heads.id", ondelete="CASCADE"), nullable=False),
    *_required(sa.Text, "reviewer", "answer"),
    Column("answered_at", Time, nullable=False),
    sa.UniqueConstraint("head_id", "reviewer"),
    CheckConstraint(
        "answer IN ('masked', 'bare', 'worn_wrongly', 'facing_away', 'not_a_person', 'cant_tell')", "unknown_answer"
    ),
    sqlite_autoincrement=True,
)

# Each camera's correction, or why it has none. It is derived from the labels and answers, like totals from faces.
corrections = Table(
    "corrections",
    metadata,
    _camera(primary_key=True),
    _model(primary_key=True),
    # Local days, both included. A camera has several rows only if a change of view changed the size of its faces.
    Column("first_day", sa.Date, primary_key=True),
    Column("last_day", sa.Date, nullable=False),
    Column("basis", sa.Text, nullable=False),
    Column("calibration", sa.Text),  # JSON, as text so that cameras which share one can be told by comparing
)

workers = Table(
    "workers",
    metadata,
    Column("name", sa.Text, primary_key=True),  # machine:process:random
    Column("role", sa.Text, primary_key=True),
    Column("device", sa.Text),
    *_required(Time, "seen_at", "worked_at"),
)

# What is wrong with the study. A row stays until its end has been told, so that nothing is told twice.
troubles = Table(
    "troubles",
    metadata,
    Column("key", sa.Text, primary_key=True),
    *_required(Time, "since", "noticed_at"),
    Column("told_at", Time),
    Column("ended_at", Time),
)

# One row a message and address.
alerts = Table(
    "alerts",
    metadata,
    Column("id", sa.Integer, primary_key=True),
    Column("address", sa.Integer, nullable=False),  # its place in the setting, since the address itself is a secret
    *_required(sa.Text, "title", "body"),
    Column("good_news", sa.Boolean, nullable=False),
    *_required(Time, "made_at", "next_try_at"),
    Column("sent_at", Time),
    Column("problem", sa.Text),  # why the latest try failed
    Index("alerts_by_sending", "sent_at"),
)

# Facts about the study as a whole, such as that it is simulated.
facts = Table("facts", metadata, Column("name", sa.Text, primary_key=True), *_required(sa.Text, "value"))
