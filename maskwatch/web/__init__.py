"""The read-only dashboard and its JSON API."""
