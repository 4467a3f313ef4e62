"""Daily face-mask rates from public webcams."""
