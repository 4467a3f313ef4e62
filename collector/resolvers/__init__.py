"""Turns a site's page into a stream's address with yt-dlp and streamlink, in a child process that can be killed."""
