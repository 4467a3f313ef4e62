"""A long run of the distributed stack, with expiry and alerts on, in which roles are killed and servers restarted."""
