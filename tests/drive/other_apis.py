"""A scripted reply as the streams that the clients other than Claude Code read."""

import json
import uuid


def _call(tool):
    """A free-form tool takes a string, and any other an object."""
    if isinstance(tool["input"], str):
        return {"type": "custom_tool_call", **tool}
    named = {key: value for key, value in tool.items() if key != "input"}
    return {"type": "function_call", "arguments": json.dumps(tool["input"]), **named}


def _responses(reply):
    items = [{"call_id": uuid.uuid4().hex, **_call(tool)} for tool in reply.get("tools", [])]
    if "text" in reply:
        said = [{"type": "output_text", "text": reply["text"]}]
        items.insert(
            0, {"type": "message", "role": "assistant", "id": f"msg_{uuid.uuid4().hex}", "content": said}
        )
    response = {"id": f"resp_{uuid.uuid4().hex}"}
    if "tokens" in reply:
        response["usage"] = {
            "input_tokens": reply["tokens"],
            "output_tokens": 0,
            "total_tokens": reply["tokens"],
        }
    return [
        {"type": "response.created", "response": response},
        *({"type": "response.output_item.done", "item": item} for item in items),
        {"type": "response.completed", "response": response},
    ]


def _generated_content(reply):
    calls = [{"functionCall": {"name": t["name"], "args": t["input"]}} for t in reply.get("tools", [])]
    content = {"role": "model", "parts": [{"text": reply["text"]}, *calls] if "text" in reply else calls}
    return [{"candidates": [{"content": content, "finishReason": "STOP"}]}]


def _chat_completion(reply):
    calls = [
        {
            "index": place,
            "id": f"call_{uuid.uuid4().hex}",
            "type": "function",
            "function": {"name": tool["name"], "arguments": json.dumps(tool["input"])},
        }
        for place, tool in enumerate(reply.get("tools", []))
    ]
    said = {"role": "assistant", "content": reply.get("text", "")} | ({"tool_calls": calls} if calls else {})
    tokens = reply.get("tokens", 100)
    chunk = {
        "id": f"chat_{uuid.uuid4().hex}",
        "object": "chat.completion.chunk",
        "created": 1,
        "model": "mock",
    }
    ending = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if calls else "stop"}
    usage = {"prompt_tokens": tokens, "completion_tokens": 1, "total_tokens": tokens + 1}
    return [chunk | {"choices": [{"index": 0, "delta": said}]}, chunk | {"choices": [ending], "usage": usage}]


STREAMS = {
    "/responses": _responses,
    ":streamGenerateContent": _generated_content,
    "/chat/completions": _chat_completion,
}
