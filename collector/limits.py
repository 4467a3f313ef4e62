"""How much a camera may send. docs/sources.md states these figures to users."""

MEGABYTE = 2**20

URL_CHARACTERS = 8192
HEADER_CHARACTERS = 8192
REDIRECTS = 10
# A page, the frame that it embeds, that frame's player, and the stream.
LINKS_DEEP = 4
REQUESTS = 40

# Holds a 4K picture saved without compression.
PICTURE_BYTES = 32 * MEGABYTE
PAGE_BYTES = 4 * MEGABYTE
PLAYLIST_BYTES = 8 * MEGABYTE
PLAYLIST_LINES = 200_000

# Holds 8K.
PIXELS = 36_000_000
# Each scan of a progressive JPEG is a pass over all its pixels. Ordinary ones have ten.
SCANNED_PIXELS = 20 * PIXELS
# The largest HLS rendition that is chosen when there is a choice.
RENDITION_PIXELS = 4096 * 2160
# Anything narrower or lower is an icon or a tracking pixel.
SMALLEST_SIDE = 32

RETRY_AFTER_SECONDS = 24 * 3600
