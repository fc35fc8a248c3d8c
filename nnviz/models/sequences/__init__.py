"""Networks for series and text."""
