"""Runs tools as a user does, on a copy of the checkout."""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]


class CheckoutTest(unittest.TestCase):
    """`self.folder` is empty, outside the checkout, and has a space and an accent in its name."""

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="kerncat é ")))

    def call(self, *command: str | Path, **variables: str) -> str:
        # Under a hook, Git's variables would point these commands at the real repository.
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, env=inherited | variables)
        self.assertEqual(done.returncode, 0, f"{command}\n{done.stdout}{done.stderr}")
        return done.stdout

    def git_url(self) -> str:
        """A new repository whose branch main holds the sources as they are now, committed or not."""
        copy = self.folder / "repository"
        shutil.copytree(SOURCE, copy, ignore=lambda folder, names: [n for n in names if is_left_out(Path(folder, n))])
        git = ["git", "-C", str(copy), "-c", "user.name=test", "-c", "user.email=test@localhost"]
        self.call(*git, "init", "--initial-branch=main")
        self.call(*git, "add", "--all")
        self.call(*git, "commit", "--message=Sources", "--no-gpg-sign", "--no-verify")
        return copy.as_uri()


def is_left_out(path: Path) -> bool:
    return path.name.startswith(".") or path == SOURCE / "build" or (path / "CMakeCache.txt").exists()
