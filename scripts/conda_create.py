"""Installs packages from conda-forge into a folder, for a machine that has no conda.

Usage: conda_create.py FOLDER PACKAGE...
"""

import asyncio
import sys

import rattler


async def create(folder: str, packages: list[str]) -> None:
    records = await rattler.solve(["conda-forge"], packages, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, folder, show_progress=False)


if __name__ == "__main__":
    asyncio.run(create(sys.argv[1], sys.argv[2:]))
