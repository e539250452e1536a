def test_the_client_asks_for_the_best_matches(client):
    message = client.create("Seabirds").add("user", "Puffins burrowed under the turf")
    question = "Which puffin burrows?"
    assert client.search(question) == []
    assert [r.message_id for r in client.search(question, match="best", limit=1)] == [message.id]
