import pytest
from drivers import ALL_VERSIONS, HOSTS, Home


def pytest_generate_tests(metafunc):
    """`@pytest.mark.on("codex", …)` names a test's hosts. Without it, a test runs on all of them."""
    if "host" in metafunc.fixturenames:
        mark = metafunc.definition.get_closest_marker("on")
        metafunc.parametrize("host", mark.args if mark else HOSTS, indirect=True)


@pytest.fixture
def host(request, tmp_path):
    host = ALL_VERSIONS[request.param](tmp_path)
    yield host
    host.model.shutdown()
    log = host.home / ".inner-os/errors.log"
    assert not log.exists(), log.read_text()


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path)
