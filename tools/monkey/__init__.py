"""A seeded user who tries everything in the window, in no sensible order."""
