"""The SQL views that users query. They are defined again at the end of every migration.

A new column goes at the end. PostgreSQL can then replace a view and keep the grants and views that users built on it.
"""

from storage.database import Connection

NOT_EXCLUDED = """NOT EXISTS (SELECT 1 FROM exclusions e WHERE e.camera_id = d.camera_id
    AND COALESCE(e.first_day, d.day) <= d.day AND COALESCE(e.last_day, d.day) >= d.day)"""
VIEWS = {
    "daily_mask_rates": f"""
SELECT c.name AS camera, d.day, d.frames, d.masked, d.unmasked, d.unsure,
       CAST(d.masked AS DOUBLE PRECISION) / NULLIF(d.masked + d.unmasked, 0) AS mask_rate,
       d.rate_low, d.rate_high, d.reliable, d.frames_expected,
       CASE WHEN d.frames > d.frames_expected THEN 1.0
            ELSE CAST(d.frames AS DOUBLE PRECISION) / d.frames_expected END AS coverage,
       c.region, d.people, d.face_width, d.why_unreliable,
       d.corrected_rate, d.corrected_low, d.corrected_high, d.corrected_reliable
FROM daily_counts d
JOIN cameras c ON c.id = d.camera_id
WHERE d.model_id = (SELECT id FROM models WHERE counting) AND {NOT_EXCLUDED}
""",
    # In Wilson's interval, `pull` is 1.96 squared over the effective sample size.
    # The interval and the reasons are those of `maskwatch rates --by hour`, and a test holds them equal.
    "hourly_mask_rates": f"""
SELECT camera, hour, day, frames, masked, unmasked, unsure, mask_rate,
       CASE WHEN masked = 0 THEN mask_rate
            ELSE (mask_rate + pull / 2 - sqrt(pull * mask_rate * (1 - mask_rate) + pull * pull / 4)) / (1 + pull)
       END AS rate_low,
       CASE WHEN unmasked = 0 THEN mask_rate
            ELSE (mask_rate + pull / 2 + sqrt(pull * mask_rate * (1 - mask_rate) + pull * pull / 4)) / (1 + pull)
       END AS rate_high,
       false AS reliable, region, timezone, people, face_width,
       CASE WHEN 4 * (too_small + too_dark) <= masked + unmasked THEN 'too few sightings'
            WHEN too_small >= too_dark THEN 'faces too small for the model'
            ELSE 'light too poor for the model' END AS why_unreliable
FROM (
    SELECT c.name AS camera, c.region, s.timezone, d.hour, d.day, d.frames, d.masked, d.unmasked, d.unsure,
           d.people, d.face_width, d.too_small, d.too_dark,
           CAST(d.masked AS DOUBLE PRECISION) / NULLIF(d.masked + d.unmasked, 0) AS mask_rate,
           CAST(3.841458820694124 AS DOUBLE PRECISION) / NULLIF(
               CASE WHEN d.frames >= 8 AND d.masked + d.unmasked >= 8 THEN 8
                    WHEN d.frames < d.masked + d.unmasked THEN d.frames
                    ELSE d.masked + d.unmasked END, 0) AS pull
    FROM hourly_counts d
    JOIN cameras c ON c.id = d.camera_id
    LEFT JOIN camera_states s ON s.camera_id = d.camera_id
    WHERE d.model_id = (SELECT id FROM models WHERE counting) AND {NOT_EXCLUDED}
) AS hours
""",
}


def create_views(connection: Connection) -> None:
    for name, query in VIEWS.items():
        if connection.dialect.name == "sqlite":
            connection.exec_driver_sql(f"DROP VIEW IF EXISTS {name}")
            connection.exec_driver_sql(f"CREATE VIEW {name} AS {query}")
        else:
            connection.exec_driver_sql(f"CREATE OR REPLACE VIEW {name} AS {query}")
