"""The OpenAPI document: FastAPI describes the parameters, and msgspec the bodies."""

from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

import msgspec
from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi

from tiecast.http.guard import API, is_lookup_route
from tiecast.http.replies import Fault, Routes


def describe(app: FastAPI, groups: Sequence[Routes]) -> dict[str, Any]:
    replies = {place: kind for group in groups for place, kind in group.replies.items()}
    bodies = {path: body for group in groups for path, body in group.bodies.items()}
    document = get_openapi(title="tiecast", version=version("tiecast"), routes=app.routes)
    kinds = [Fault, *replies.values(), *(body.kind for body in bodies.values())]
    schemas, components = msgspec.json.schema_components(
        kinds, ref_template="#/components/schemas/{name}"
    )
    content = {
        kind: {"application/json": {"schema": schema}}
        for kind, schema in zip(kinds, schemas, strict=True)
    }
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            responses = operation["responses"]
            responses.pop("422", None)
            responses["default"] = {"description": "A fault", "content": content[Fault]}
            if (path, method) in replies:
                responses["200"]["content"] = content[replies[path, method]]
            if method == "post":
                kind, description, example = bodies[path]
                json = content[kind]["application/json"] | {"example": example}
                operation["requestBody"] = {
                    "description": description,
                    "required": True,
                    "content": {"application/json": json},
                }
            if path.startswith(API):
                operation["security"] = [{"token": []}]
                operation["x-token"] = "lookup" if is_lookup_route(path) else "full"
    token = {"type": "http", "scheme": "bearer"}
    return document | {"components": {"schemas": components, "securitySchemes": {"token": token}}}
