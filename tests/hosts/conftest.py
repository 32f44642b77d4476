import pytest
from drivers import ALL_VERSIONS, HOSTS, Home


def pytest_addoption(parser):
    parser.addoption("--hosts", help="run only the tests on these hosts, with commas between; none needs a package")


def pytest_collection_modifyitems(config, items):
    if hosts := config.getoption("--hosts"):
        items[:] = [item for item in items if host_of(item) in hosts.split(",") and item.path.stem != "test_packages"]


def host_of(item):
    return item.callspec.params.get("host") if hasattr(item, "callspec") else None


def pytest_generate_tests(metafunc):
    """`@pytest.mark.on("codex", …)` names a test's hosts. Without it, a test runs on all of them."""
    if "host" in metafunc.fixturenames:
        mark = metafunc.definition.get_closest_marker("on")
        metafunc.parametrize("host", mark.args if mark else HOSTS, indirect=True)


@pytest.fixture
def host(request, tmp_path):
    host = ALL_VERSIONS[request.param](tmp_path, request.param)
    yield host
    host.model.shutdown()
    log = host.home / ".inner-os/errors.log"
    assert not log.exists(), log.read_text()


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path)
