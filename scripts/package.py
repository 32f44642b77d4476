"""Builds one target's packages into dist/. maturin builds the binary, and every package gets that same file.

Usage: package.py TARGET. INNER_OS_DOWNLOAD_URL, if set, is where the installers fetch the archives from.
"""

from __future__ import annotations

import hashlib
import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

DIST = Path("dist")
# Each target's system and processor, as npm names them.
PLATFORMS = {
    "x86_64-unknown-linux-gnu": ("linux", "x64"),
    "aarch64-unknown-linux-gnu": ("linux", "arm64"),
    "x86_64-apple-darwin": ("darwin", "x64"),
    "aarch64-apple-darwin": ("darwin", "arm64"),
    "x86_64-pc-windows-msvc": ("win32", "x64"),
}
SHELLS = ["bash", "zsh", "fish", "powershell"]


def read_crate() -> dict[str, Any]:
    metadata = subprocess.check_output(["cargo", "metadata", "--no-deps", "--format-version", "1"])
    crate = json.loads(metadata)["packages"][0]
    fields = {key: crate[key] for key in ("version", "description", "license")}
    # npm refuses a package from a workflow unless this field names the workflow's repository.
    if repository := os.environ.get("GITHUB_REPOSITORY"):
        fields["repository"] = {"type": "git", "url": f"git+{os.environ['GITHUB_SERVER_URL']}/{repository}.git"}
    return fields


def build_wheel(target: str) -> Path:
    """Returns the binary."""
    maturin = shutil.which("maturin", path=Path(sys.executable).parent) or "maturin"
    command = [maturin, "build", "--release", "--locked", "--target", target, "--out", str(DIST)]
    if "linux" in target:
        # A static binary needs no C library, so the builder's own version of it does not matter.
        command += ["--auditwheel", "skip", "--compatibility", "manylinux2014"]
    subprocess.run(command, check=True)
    return Path("target", target, "release", "inner-os.exe" if "windows" in target else "inner-os")


def as_anyone_s(member: tarfile.TarInfo) -> tarfile.TarInfo:
    is_program = member.isdir() or Path(member.name).name in ("inner-os", "inner-os.exe")
    member.mode = 0o755 if is_program else 0o644
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    return member


def write_tar(folder: Path, path: Path) -> None:
    with tarfile.open(path, "w:gz") as archive:
        archive.add(folder, folder.name, filter=as_anyone_s)


def write_npm_package(manifest: Mapping[str, object], files: dict[str, Path]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "package")
        (folder / "bin").mkdir(parents=True)
        (folder / "package.json").write_text(json.dumps(manifest, indent=2) + "\n")
        for name, source in {**files, "LICENSE": Path("LICENSE")}.items():
            shutil.copy(source, folder / name)
        stem = str(manifest["name"]).lstrip("@").replace("/", "-")
        write_tar(folder, DIST / f"{stem}-{manifest['version']}.tgz")


def build_npm_packages(crate: dict[str, Any], target: str, binary: Path) -> None:
    system, cpu = PLATFORMS[target]
    cpus = [cpu, "arm64"] if system == "win32" else [cpu]
    # npm's spam filter often refuses a name such as inner-os-win32-x64, so these have a scope.
    platform = {"name": f"@inner-os/{system}-{cpu}", **crate, "os": [system], "cpu": cpus, "preferUnplugged": True}
    write_npm_package(platform, {f"bin/{binary.name}": binary})

    launcher = {
        "name": "inner-os",
        **crate,
        "bin": {"inner-os": "bin/inner-os"},
        "scripts": {"postinstall": "node postinstall.js"},
        "engines": {"node": ">=18"},
        "optionalDependencies": {f"@inner-os/{system}-{cpu}": crate["version"] for system, cpu in PLATFORMS.values()},
    }
    files = {name: Path("packaging/npm", name) for name in ("find.js", "postinstall.js")}
    files |= {"bin/inner-os": Path("packaging/npm/bin/launcher.js"), "README.md": Path("README.md")}
    write_npm_package(launcher, files)


def build_archive(version: str, target: str, binary: Path) -> None:
    name = f"inner-os-{target}-v{version}"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, name)
        (folder / "completions").mkdir(parents=True)
        for source in (binary, Path("README.md"), Path("LICENSE")):
            shutil.copy(source, folder)
        printed = {"inner-os.1": ["man"]} | {f"completions/inner-os.{it}": ["completions", it] for it in SHELLS}
        env = {"HOME": scratch, "USERPROFILE": scratch, "SYSTEMROOT": os.environ.get("SYSTEMROOT", "")}
        for file, arguments in printed.items():
            (folder / file).write_bytes(subprocess.check_output([binary.resolve(), *arguments], env=env))
        if "windows" in target:
            archive = Path(shutil.make_archive(str(DIST / name), "zip", scratch, name))
        else:
            archive = DIST / f"{name}.tar.gz"
            write_tar(folder, archive)
    checksum = hashlib.sha256(archive.read_bytes()).hexdigest()
    (DIST / f"{archive.name}.sha256").write_bytes(f"{checksum}  {archive.name}\n".encode())


def write_installers(version: str) -> None:
    url = os.environ.get("INNER_OS_DOWNLOAD_URL", "")
    for name in ("install.sh", "install.ps1"):
        text = Path("packaging", name).read_bytes().decode()
        (DIST / name).write_bytes(text.replace("@VERSION@", version).replace("@URL@", url).encode())
    (DIST / "install.sh").chmod(0o755)


def main() -> None:
    target = sys.argv[1]
    if target not in PLATFORMS:
        sys.exit(f"error: there are no packages for {target}, only for {', '.join(PLATFORMS)}")
    crate = read_crate()
    binary = build_wheel(target)
    build_npm_packages(crate, target, binary)
    build_archive(crate["version"], target, binary)
    write_installers(crate["version"])


if __name__ == "__main__":
    main()
