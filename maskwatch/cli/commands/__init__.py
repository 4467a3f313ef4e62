"""One module a group of commands. Each has an `app`, and imports heavy libraries only inside its commands."""
