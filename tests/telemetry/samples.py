"""Calls to store, and a reader of `/metrics`."""

from prometheus_client.parser import text_string_to_metric_families

MESSAGES = "/conversations/c/messages"
CALL = {"provider": "openai", "model": "gpt", "input_tokens": 100, "output_tokens": 20}


def reply(id_="m", status="complete", **fields):
    call = {"id": f"call-{id_}", "cost_usd": 0.25, **CALL, **fields}
    return {"id": id_, "role": "assistant", "status": status, "generations": [call]}


class Scrape:
    def __init__(self, text):
        families = text_string_to_metric_families(text)
        self.samples = [s for f in families for s in f.samples if "chat_store" in s.name]

    def __call__(self, name, **labels):
        """The sum of a metric's series that have these labels."""
        named = [s for s in self.samples if s.name == f"jupyter_chat_store_{name}"]
        return sum(s.value for s in named if labels.items() <= s.labels.items())

    @property
    def totals(self):
        return self("calls_total"), self("tokens_total"), self("cost_usd_total")
