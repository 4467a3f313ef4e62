"""A camera's position and tags, its pinned certificate, and the shape and rotation of its pictures."""

from alembic import op

revision = "0003"
down_revision = "0002"

# Each column's type, and its constraint's name and condition. The casts keep bytes out of SQLite's text columns.
COLUMNS = {
    "latitude": ("FLOAT", "latitude_must_be_within_90_degrees", "latitude BETWEEN -90 AND 90"),
    "longitude": ("FLOAT", "longitude_must_be_within_180_degrees", "longitude BETWEEN -180 AND 180"),
    "tags": ("TEXT", "tags_must_be_text", "tags = CAST(tags AS TEXT)"),
    "certificate": ("TEXT", "certificate_must_be_text", "certificate = CAST(certificate AS TEXT)"),
    "pixel_aspect": ("FLOAT", "pixel_aspect_must_be_a_quarter_to_4", "pixel_aspect BETWEEN 0.25 AND 4"),
    "rotation": ("INTEGER", "rotation_must_be_0_90_180_or_270", "rotation IN (0, 90, 180, 270)"),
}


def upgrade() -> None:
    # Alembic would add a constraint on SQLite by copying the table, which drops its triggers.
    for column, (kind, name, condition) in COLUMNS.items():
        op.execute(f"ALTER TABLE cameras ADD COLUMN {column} {kind} CONSTRAINT {name} CHECK ({condition})")
