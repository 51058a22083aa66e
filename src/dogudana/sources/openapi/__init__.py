"""A REST API as a source of tools, read from its Swagger 2.0 or OpenAPI 3 spec."""
