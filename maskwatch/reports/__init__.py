"""Rates, trends and their comparisons, as the commands, the dashboard and the Python API give them."""
