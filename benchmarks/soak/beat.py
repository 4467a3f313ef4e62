"""`maskwatch beat` with a keep time in seconds, since MASKWATCH_KEEP_DAYS takes only whole days."""

import sys
from unittest.mock import patch

from maskwatch.cli.main import main
from scheduler.settings import load_settings

settings = load_settings().model_copy(update={"keep_days": float(sys.argv.pop()) / 86_400})
with patch("scheduler.runners.distributed.load_settings", return_value=settings):
    main()
