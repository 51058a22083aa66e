"""One reading and one walk of JSON Schema."""
