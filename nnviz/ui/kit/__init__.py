"""What the whole interface is built from: the theme, small widgets, typesetting and background jobs."""
