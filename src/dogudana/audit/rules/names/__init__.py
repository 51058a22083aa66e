"""Names are specific, and keep to one convention and one vocabulary."""
