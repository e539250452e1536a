import json

from tests.transfer.samples import CHAT


def test_a_chat_file_is_tried_imported_undone_and_discovered(client, server):
    (file := server.root / "to import" / "a.chat").parent.mkdir()
    file.write_text(json.dumps(CHAT))
    assert (
        client.import_file(file, dry_run=True).id,
        client.import_discovered(dry_run=True).id,
    ) == (
        None,
        None,
    )
    for bring_in in (lambda: client.import_file(file), client.import_discovered):
        report = bring_in()
        assert (report.imported, client.imports(limit=1)[0].id) == (1, report.id)
        assert len(list(client.list(path="to import/a.chat"))) == 1
        assert client.undo_import(report.id).removed == 1
