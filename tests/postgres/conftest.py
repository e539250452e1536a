import pytest

from tests.cli.running import command_line


@pytest.fixture
def database():
    return "postgresql"


@pytest.fixture
def admin_url(postgres):
    """Of an empty database."""
    return postgres.create_database()


@pytest.fixture
def cli(jp_environ, db_path, capsys, monkeypatch):
    """Runs a command with a login."""
    run = command_line(capsys, monkeypatch)
    files = f"--ChatStore.attachments_url={db_path.parent / 'files'}"
    return lambda url, *words, **more: run(*words, f"--ChatStore.db_url={url}", files, **more)
