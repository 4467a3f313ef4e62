"""Connections, address rules, proxies, TLS and logins."""
