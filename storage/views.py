"""The SQL views that users query. They are defined again at the end of every migration.

A new column goes at the end. PostgreSQL can then replace a view and keep the grants and views that users built on it.
"""

from storage.database import Connection

VIEWS = {
    "daily_mask_rates": """
SELECT c.name AS camera, d.day, d.frames, d.masked, d.unmasked, d.unsure,
       CAST(d.masked AS DOUBLE PRECISION) / NULLIF(d.masked + d.unmasked, 0) AS mask_rate,
       d.rate_low, d.rate_high, d.reliable, d.frames_expected,
       CASE WHEN d.frames > d.frames_expected THEN 1.0
            ELSE CAST(d.frames AS DOUBLE PRECISION) / d.frames_expected END AS coverage,
       c.region, d.people, d.face_width, d.why_unreliable
FROM daily_counts d
JOIN cameras c ON c.id = d.camera_id
WHERE d.model_id = (SELECT id FROM models WHERE counting)
""",
}


def create_views(connection: Connection) -> None:
    for name, query in VIEWS.items():
        if connection.dialect.name == "sqlite":
            connection.exec_driver_sql(f"DROP VIEW IF EXISTS {name}")
            connection.exec_driver_sql(f"CREATE VIEW {name} AS {query}")
        else:
            connection.exec_driver_sql(f"CREATE OR REPLACE VIEW {name} AS {query}")
