"""Parts of OpenAPI specs."""

TEXT = {"type": "string"}


def parameter(name, place, schema=TEXT, **keys):
    return {"name": name, "in": place, "schema": schema, **keys}


def body(schema, media_type="application/json", required=True, **keys):
    return {"required": required, "content": {media_type: {"schema": schema, **keys}}}


def fields(*required, **properties):
    return {"type": "object", "properties": properties, "required": [*required]}


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


def operation(name, *parameters, **keys):
    return {"operationId": name, "parameters": [*parameters], **keys}
