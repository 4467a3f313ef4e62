"""Tells users of trouble: finds it, decides when it is told, and delivers the messages through Apprise."""
