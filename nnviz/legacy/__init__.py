"""The in-place layers, until their last user has been rewritten."""
