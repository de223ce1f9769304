"""What the OpenAPI schema says of every route alike."""

from typing import Any

from core.common.api.exceptions import ERROR_CODES

ERROR = {
    "type": "object",
    "required": ["code", "detail", "fields"],
    "properties": {
        "code": {"type": "string", "enum": list(ERROR_CODES.values())},
        "detail": {"type": "string", "description": "What is wrong, in the language of `Accept-Language`"},
        "fields": {
            "type": "object",
            "description": "The same messages by field, where they have one",
            "additionalProperties": {"type": "array", "items": {"type": "string"}},
        },
    },
}
FAILURES = {
    "4XX": "The request is refused. A 429 says in `Retry-After` how many seconds to wait.",
    "5XX": "The server failed, or (503) its database or disk did.",
}


def add_shared_responses(result: dict[str, Any], **context: Any) -> dict[str, Any]:
    result["components"].setdefault("schemas", {})["Error"] = ERROR
    error = {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}}
    for operations in result["paths"].values():
        for method, operation in operations.items():
            responses = operation["responses"]
            for response in responses.values():
                if "text/csv" in response.get("content", {}):
                    response["content"]["text/csv"] = {"schema": {"type": "string"}}
            if method == "get":
                responses["304"] = {"description": "Unchanged since the `ETag` sent in `If-None-Match`."}
            responses |= {
                status: {"description": text, "content": error} for status, text in FAILURES.items()
            }
    return result
