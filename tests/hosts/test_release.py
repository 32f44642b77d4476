"""scripts/publish, with the real npm against a registry on loopback, and a stand-in for gh."""

import json
import shutil
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import pytest
from drivers import REPOSITORY, needs

GH = """#!/bin/sh
echo "$*" >>~/gh.log
case $2 in
view) cat ~/is-draft ;;
create) [ ! -e ~/is-draft ] && echo true >~/is-draft ;;
upload) [ ! -e ~/network-is-down ] ;;
edit) echo false >~/is-draft ;;
esac
"""


class Registry(BaseHTTPRequestHandler):
    def do_GET(self):
        self.answer(*((200, self.server.packages[self.name]) if self.name in self.server.packages else (404, {})))

    def do_PUT(self):
        package = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        is_refused = self.name in self.server.packages or self.name in self.server.refused
        if not is_refused:
            self.server.packages[self.name] = package
        self.answer(403 if is_refused else 200, {})

    @property
    def name(self):
        return unquote(self.path[1:])

    def answer(self, status, body):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


def checkout(home, version):
    """Returns the script, beside a dist/ of empty packages."""
    shutil.copytree(REPOSITORY / "scripts", home.project / "scripts")
    (home.project / "dist").mkdir()
    for name, stem in [("@inner-os/linux-x64", "inner-os-linux-x64"), ("inner-os", "inner-os")]:
        manifest = home.write("package.json", {"name": name, "version": version})
        with tarfile.open(home.project / f"dist/{stem}-{version}.tgz", "w:gz") as archive:
            archive.add(manifest, "package/package.json")
    manifest.unlink()
    return home.project / "scripts/publish"


@pytest.mark.parametrize(("version", "tag"), [("0.3.0", "latest"), ("0.3.0-rc.1", "next")])
def test_a_release_to_npm_that_failed_half_way_is_finished_by_a_second_try(home, version, tag):
    needs("the npm packages", "npm")
    publish = [checkout(home, version), "npm", version]
    with ThreadingHTTPServer(("127.0.0.1", 0), Registry) as registry:
        registry.packages, registry.refused = {}, ["inner-os"]
        threading.Thread(target=registry.serve_forever, daemon=True).start()
        address = f"//127.0.0.1:{registry.server_port}/"
        home.write(".npmrc", f"registry=http:{address}\n{address}:_authToken=dummy\nupdate-notifier=false\n")
        assert home.call(publish, check=False).returncode != 0 and list(registry.packages) == ["@inner-os/linux-x64"]
        registry.refused = []
        home.call(publish)
        assert home.call(publish).stdout.count("is published already") == 2
        registry.shutdown()
    assert [package["dist-tags"] for package in registry.packages.values()] == [{tag: version}] * 2


def test_a_release_to_github_stays_a_draft_until_it_is_whole_and_is_then_left_alone(home):
    publish = [checkout(home, "0.3.0-rc.1"), "github", "0.3.0-rc.1"]
    home.write("bin/gh", GH).chmod(0o755)
    home.env["PATH"] = f"{home.home}/bin:{home.env['PATH']}"
    outage = home.write("network-is-down", "")
    assert home.call(publish, check=False).returncode != 0
    outage.unlink()
    home.call(publish)
    home.call(publish)
    calls = (home.home / "gh.log").read_text().splitlines()
    assert [call.split()[1] for call in calls] == ["view", "create", "upload", "view", "upload", "edit", "view"]
    assert "--prerelease=true" in calls[1]


def test_in_a_workflow_the_npm_packages_name_its_repository(monkeypatch):
    monkeypatch.syspath_prepend(REPOSITORY / "scripts")
    monkeypatch.chdir(REPOSITORY)
    monkeypatch.setenv("GITHUB_SERVER_URL", "https://forge.example")
    monkeypatch.setenv("GITHUB_REPOSITORY", "team/inner-os")
    import package

    assert package.read_crate()["repository"]["url"] == "git+https://forge.example/team/inner-os.git"
