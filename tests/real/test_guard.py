"""The real CLIs in the roles of a protocol."""

import pytest

from support.guard import MACHINE, messages, pick


@pytest.mark.parametrize(("seller", "buyer"), [("claude", "codex"), ("gemini", "claude")])
def test_a_rejection_before_any_offer_is_corrected_and_the_deal_is_made(project, stage, seller, buyer):
    selling, buying = stage.add(seller), stage.add(buyer)
    selling.follow(texts=[step["text"] for step in (pick("REJECT"), pick("OFFER", price=90), pick("ACCEPT"))])
    buying.follow(text=pick("COUNTER_OFFER", price=85)["text"])
    roles = ["--role", f"Seller={seller}", "--role", f"Buyer={buyer}"]
    report = project.json("guard", "enact", MACHINE, "--goal", "Agree on a price.", *roles, "--enactments", "1")
    assert messages(report) == ["out-of-turn", "Seller OFFER", "Buyer COUNTER_OFFER", "Seller ACCEPT"]
    assert "REJECT cannot be sent in the state START" in selling.heard()
