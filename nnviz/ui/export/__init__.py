"""Pictures, animations and printed pages."""
