import json

from tests.transfer.samples import CHAT


def test_a_chat_file_is_tried_imported_undone_and_discovered(client, server):
    (file := server.root / "to import" / "a.chat").parent.mkdir()
    # Another test imports this sample into the same server, so give it ids of its own.
    messages = [message | {"id": f"{message['id']}-2"} for message in CHAT["messages"]]
    file.write_text(json.dumps(CHAT | {"messages": messages, "metadata": {"id": "to-import"}}))
    assert client.import_file(file, dry_run=True).id is None
    assert client.import_discovered(dry_run=True).id is None
    for bring_in in (lambda: client.import_file(file), client.import_discovered):
        report = bring_in()
        assert (report.imported, client.imports(limit=1)[0].id) == (1, report.id)
        assert len(list(client.list(path="to import/a.chat"))) == 1
        assert client.undo_import(report.id).removed == 1
