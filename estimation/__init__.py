"""Counts to rates, intervals and trends: pure functions, no I/O."""
