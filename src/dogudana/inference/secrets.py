"""Which parameters and values are secret."""

from dogudana.core import Definition
from dogudana.schema.walk import alternatives, properties_of, walk


def passwords_at_any_depth(definition: Definition) -> set[str]:
    """The parameters that their own schema marks as secret, as it does a `SecretStr`."""
    return {
        name
        for _, holder in walk(definition.input_schema)
        for name, schema in properties_of(holder).items()
        if any(form.get("format") == "password" for form in alternatives(schema, None))
    }
