"""Tables that users bring, and rows that they take away."""
