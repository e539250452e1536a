"""The histories of two owners, who use the same ids."""

ANN, BOB = "ann", "../Bob =O'Neil\"; --%s@example.org"
NOTES = b"Notes on the albatross"


async def fill_class(ann, bob):
    """Ann asks in January and March, and Bob in February and March. Nothing is indexed yet."""
    for store, name, months, cost in ((ann, "ann", (1, 3), 1), (bob, "bob", (2, 3), 10)):
        for id_, month in zip(("first", "second"), months, strict=True):
            time = {"created_at": f"2026-0{month}-{10 + cost}T12:00:00Z"}
            call = {"provider": "acme", "model": f"m-{id_}", "input_tokens": 5, "cost_usd": cost}
            tags = ["lab", "exam"] if id_ == "first" else []
            await store.create_conversation({"id": id_, "title": f"{name} {id_}", "tags": tags})
            prompt = {"id": f"q-{id_}", "role": "user", "body": f"Penguins, asks {name}"}
            reply = {"id": f"a-{id_}", "role": "assistant", "body": f"For {name}"}
            await store.add_messages(
                id_, [prompt | time, reply | time | {"generations": [call | time]}]
            )
        await store.set_feedback("first", "a-first", {"rating": -1})
        fields = {"name": "notes.txt", "message_id": "q-second"}
        await store.add_attachment("second", NOTES + f" by {name}".encode(), fields)
        await store.close()
