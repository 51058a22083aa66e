"""Users' JSON, YAML and TOML files, read with positions and edited in place."""
