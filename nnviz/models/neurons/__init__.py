"""Single threshold units."""
