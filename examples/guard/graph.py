"""A LangGraph negotiation in which every message passes the guard. Run: python graph.py [STORE]

The two agents are plain functions, so that this runs with no key. Put your model calls in their place,
with `state["correction"]` in the prompt.
"""

import sys
import uuid
from pathlib import Path
from typing import Any, TypedDict

from langgraph.graph import END, START, StateGraph
from onrecord import guard
from onrecord.types import Move

PROTOCOL = Path(__file__).with_name("haggle.toml")
STORE = sys.argv[1] if len(sys.argv) > 1 else ":memory:"
MOST_BLOCKS = 3


class State(TypedDict, total=False):
    deal: str
    proposal: Move
    price: float
    correction: str | None
    blocks: int
    next: str


def propose(role: str, message: str, **payload: Any) -> State:
    return {"proposal": {"role": role, "message": message, "payload": payload}}


def buyer(state: State) -> State:
    if "price" not in state:
        return propose("Buyer", "REJECT")  # Too soon, as a model's reply may be.
    return propose("Buyer", "ACCEPT") if state["price"] <= 90 else propose("Buyer", "COUNTER_OFFER", price=80)


def seller(state: State) -> State:
    return propose("Seller", "OFFER", price=(state["price"] + 100) / 2 if "price" in state else 100)


def judge(state: State) -> State:
    move: Move = {**state["proposal"], "enactment": state["deal"], "id": str(uuid.uuid4())}
    [judged] = guard.submit([move], file=PROTOCOL, store=STORE)["judgements"]
    print(judged["outcome"], judged["role"], judged["message"], judged.get("reason") or move["payload"])
    # The protocol says whose turn it is. After a block that is the same agent, if it has a move at all.
    following = END if judged["complete"] else judged["enabled"][0]["role"]
    blocks = state.get("blocks", 0) + 1 if judged["outcome"] == "blocked" else 0
    if blocks > MOST_BLOCKS:
        raise RuntimeError(f"{judged['role']} is still blocked: {judged.get('correction')}")
    update: State = {"next": following, "correction": judged.get("correction"), "blocks": blocks}
    if judged["outcome"] == "accepted" and "price" in move["payload"]:
        update["price"] = move["payload"]["price"]
    return update


graph = StateGraph(State)
graph.add_node("Buyer", buyer).add_node("Seller", seller).add_node("guard", judge)
graph.add_edge(START, "Buyer").add_edge("Buyer", "guard").add_edge("Seller", "guard")
graph.add_conditional_edges("guard", lambda state: state["next"], ["Buyer", "Seller", END])
print("agreed at", graph.compile().invoke({"deal": str(uuid.uuid4())})["price"])
