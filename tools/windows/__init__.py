"""The Windows installer, and the checks under Wine."""
