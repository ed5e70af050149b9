"""`python -m beampilot`."""

import sys

from beampilot.cli import main

sys.exit(main())
