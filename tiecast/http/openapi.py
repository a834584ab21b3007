"""The OpenAPI document: FastAPI describes the parameters, and msgspec the bodies."""

from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

import msgspec
from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi

from tiecast.http.guard import API
from tiecast.http.post_routes import BODIES
from tiecast.http.replies import Fault


def describe(app: FastAPI, replies: Mapping[tuple[str, str], Any]) -> dict[str, Any]:
    """`replies` has the type that each path and method returns."""
    document = get_openapi(title="tiecast", version=version("tiecast"), routes=app.routes)
    kinds = [Fault, *replies.values(), *BODIES.values()]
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
            if path in BODIES:
                operation["requestBody"] = {"required": True, "content": content[BODIES[path]]}
            if path.startswith(API):
                operation["security"] = [{"token": []}, {}]
    token = {"type": "http", "scheme": "bearer"}
    return document | {"components": {"schemas": components, "securitySchemes": {"token": token}}}
