"""Tool definitions and calls as each provider writes them, and what each provider refuses."""
