"""How much a camera may send. The manual states these figures to users."""

MEGABYTE = 2**20

URL_CHARACTERS = 8192
HEADER_CHARACTERS = 8192
REDIRECTS = 10
# This allows a page, the frame that it embeds, that frame's player, and the stream.
LINKS_DEEP = 4
REQUESTS = 40
# The seconds to wait before each repeat of a request whose answer was empty.
RETRY_PAUSES = (0.5, 1.0, 2.0, 4.0, 4.0)
# An address with time fields is tried for this many periods, as long as they ended at most this long ago.
PERIODS_TRIED = 6
PERIOD_AGE_SECONDS = 1800

# This holds a 4K picture saved without compression.
PICTURE_BYTES = 32 * MEGABYTE
PAGE_BYTES = 4 * MEGABYTE
FEED_BYTES = 8 * MEGABYTE
PLAYLIST_BYTES = 8 * MEGABYTE
PLAYLIST_LINES = 200_000

# This holds an 8K picture.
PIXELS = 36_000_000
# Each scan of a progressive JPEG is a pass over all its pixels. Ordinary ones have ten.
SCANNED_PIXELS = 20 * PIXELS
# The largest HLS rendition that is chosen when there is a choice.
RENDITION_PIXELS = 4096 * 2160
# Anything narrower or lower is an icon or a tracking pixel.
SMALLEST_SIDE = 32

RETRY_AFTER_SECONDS = 24 * 3600
