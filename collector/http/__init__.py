"""Connections, address rules, proxies, logins and deadlines."""
