"""A student's program, or a table of its numbers, compared with the rule step by step."""
