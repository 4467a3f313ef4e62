"""The settings of docker-compose.yml and the Dockerfile, for benchmarks that run the distributed stack without them."""

POSTGRES_OPTIONS = ("--fsync=on", "--shared_buffers=512MB", "--random_page_cost=1.1")
IMAGE_ENV = {"MALLOC_ARENA_MAX": "2"}
ROLE_ENV = {"fetch": {"MALLOC_MMAP_THRESHOLD_": "1048576"}}
