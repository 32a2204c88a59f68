"""The kernel library: one family a file, with its `.cl` template beside the Python that picks its tiles."""
