import pytest
from hypothesis import HealthCheck, settings

from jupyter_chat_store.store import ChatStore
from jupyter_chat_store.store.admin import users
from tests.support import Api, local_postgres

pytest_plugins = ["pytest_jupyter.jupyter_server"]

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


ON_BOTH_DATABASES = ("api", "capture", "cli", "resume", "store", "transfer")


def pytest_generate_tests(metafunc):
    test = metafunc.definition
    is_shared = test.path.parent.name in ON_BOTH_DATABASES and "database" in metafunc.fixturenames
    if is_shared and not test.get_closest_marker("sqlite"):
        kinds = ["sqlite", pytest.param("postgresql", marks=pytest.mark.slow)]
        metafunc.parametrize("database", kinds)


@pytest.fixture
def database():
    return "sqlite"


@pytest.fixture
def db_path(tmp_path):
    """Of an SQLite database. On either kind, the attachments are beside it."""
    return tmp_path / "store" / "chat.sqlite"


@pytest.fixture
def db_url(database, db_path, request, tmp_path, monkeypatch):
    """On PostgreSQL, a user's own login, with row-level security in force."""
    if database == "sqlite":
        return f"sqlite:///{db_path}"
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path / "data"))
    db_path.parent.mkdir(0o700, exist_ok=True)
    return request.getfixturevalue("new_users_url")()


@pytest.fixture(scope="session")
def postgres():
    with local_postgres("fsync=off") as cluster:
        yield cluster


@pytest.fixture(scope="session")
def template_url(postgres):
    return users.add(ChatStore(db_url=postgres.create_database()), "local", reset=False).url


@pytest.fixture
def new_users_url(postgres, template_url):
    """Makes a database with the one user `local`, and gives that user's URL."""
    (login, _, template), names = template_url.rpartition("/"), []

    def make():
        names.append(postgres.create_database(f"TEMPLATE {template}").rpartition("/")[2])
        return f"{login}/{names[-1]}"

    yield make
    for name in names:
        postgres.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def make_store(db_url, db_path, tmp_path, jp_asyncio_loop):
    """Makes stores on one database, as servers that share it would."""
    made = []

    def make(**traits):
        places = {"db_url": db_url, "attachments_url": str(db_path.parent / "files")}
        made.append(ChatStore(str(tmp_path), **places | traits))
        return made[-1]

    yield make
    for store in made:
        jp_asyncio_loop.run_until_complete(store.close())


@pytest.fixture
def store(make_store, jp_asyncio_loop):
    """A store with the empty conversation `c`."""
    store = make_store()
    jp_asyncio_loop.run_until_complete(store.create_conversation({"id": "c"}))
    return store


@pytest.fixture
def config():
    """Override this to configure the server."""
    return {}


@pytest.fixture
def extensions():
    return ["jupyter_chat_store"]


@pytest.fixture
def jp_server_config(config, extensions, db_url, db_path):
    server = {
        "jpserver_extensions": dict.fromkeys(extensions, True)
        | {"jupyter_server_terminals": False},
        "allow_unauthenticated_access": False,
        "reraise_server_extension_failures": True,
    }
    places = {"db_url": db_url, "attachments_url": str(db_path.parent / "files")}
    base = {"ServerApp": server, "ChatStore": places | {"timeout": 0.3}}
    return {name: base.get(name, {}) | config.get(name, {}) for name in {*base, *config}}


@pytest.fixture
def jp_nbconvert_templates():
    """Not needed here, and slow to copy for every test."""


@pytest.fixture
def api(jp_serverapp, jp_asyncio_loop, http_server_client, jp_base_url, jp_auth_header):
    """A client of a real server, which runs under a `base_url`."""
    jp_serverapp.web_app.settings["jupyter_chat_store"].log.propagate = True
    jp_asyncio_loop.run_until_complete(jp_serverapp.extension_manager.start_all_extensions())
    return Api(http_server_client, jp_base_url, jp_auth_header)
