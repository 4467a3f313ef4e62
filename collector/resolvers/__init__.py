"""The child process in which yt-dlp and streamlink turn a page into a stream's address."""
