"""Answers the question on stdin. OpenAI() reads OPENAI_BASE_URL and OPENAI_API_KEY itself."""

import json
import os
import sys
from pathlib import Path

from openai import OpenAI

ORDERS = json.loads((Path(__file__).parent / "../shop/orders.json").read_text())
SYSTEM_PROMPT = "You answer a shop's customers. Look up the order, then reply in one sentence."
FIND_ORDER = {
    "name": "find_order",
    "description": "Gives an order's item, the city it goes to and the day it arrives.",
    "parameters": {
        "type": "object",
        "properties": {"id": {"type": "string", "description": "Such as A-100"}},
        "required": ["id"],
    },
}


def find_order(arguments):
    try:
        wanted = json.loads(arguments)["id"]
    except (ValueError, KeyError, TypeError):
        return {"error": "Give the order's id."}
    return next((order for order in ORDERS if order["id"] == wanted), {"error": f"There is no order {wanted}."})


def answer(question):
    client = OpenAI()
    messages = [{"role": "system", "content": SYSTEM_PROMPT}, {"role": "user", "content": question}]
    for _ in range(5):
        reply = client.chat.completions.create(
            model=os.environ["MODEL_ID"],
            messages=messages,
            tools=[{"type": "function", "function": FIND_ORDER}],
        ).choices[0].message
        if not reply.tool_calls:
            return reply.content or ""
        messages.append(reply)
        for call in reply.tool_calls:
            result = json.dumps(find_order(call.function.arguments), separators=(",", ":"))
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
    return ""


if __name__ == "__main__":
    print(answer(sys.stdin.read()))
