"""A document is described once, as the values of `blocks`, and written as Word, Markdown or PDF."""
