"""A REST API of any size: its spec, and a server on loopback that answers every request alike."""

import asyncio
from contextlib import asynccontextmanager, suppress

REPLY = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: 2\r\n\r\n{}"


def spec(size):
    paths, schemas = {}, {}
    for number in range(size):
        schemas[f"Id{number}"] = {"type": "string", "description": f"In warehouse {number}."}
        schema = {"$ref": f"#/components/schemas/Id{number}"}
        operation = {
            "operationId": f"get_order_{number}",
            "summary": f"Gets an order of warehouse {number}.",
            "parameters": [{"name": "id", "in": "path", "required": True, "schema": schema}],
            "responses": {"200": {"description": "The order."}},
        }
        paths[f"/v1/warehouse{number}/orders/{{id}}"] = {"get": operation}
    about = {"openapi": "3.1.0", "info": {"title": "Orders", "version": "1"}}
    return about | {"paths": paths, "components": {"schemas": schemas}}


@asynccontextmanager
async def running():
    async def answer(reader, writer):
        with suppress(asyncio.IncompleteReadError):
            while await reader.readuntil(b"\r\n\r\n"):
                writer.write(REPLY)
        writer.close()

    async with await asyncio.start_server(answer, "127.0.0.1", 0) as server:
        yield f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
