"""How many cameras the distributed stack carries on this machine, and where its time goes."""
