"""What a camera's view holds: fixtures and zones."""
