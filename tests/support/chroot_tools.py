"""The files that roles would download from their makers, for a machine that reaches only package registries.

Lua and PostMark are the real ones, from Debian's archive. DaCapo and PTS are stand-ins on the real Java and
PHP, unless the folder that BOOTMATRIX_TEST_TOOLS names has `dacapo.jar` or `phoronix-test-suite.tar.gz`.
"""

import gzip
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from support.packages import tar

from bootmatrix.workloads.tool import ToolFile, find_tool

PTS_HOME = "var/lib/phoronix-test-suite"
PTS_PROFILE = "local/menu-1.0.0"
_STAND_INS = Path(__file__).parents[1] / "chroot" / "stand_ins"
_LUA = "9fbf5e28ef86c69858f6d3d34eccc32e911c1a28b4120ff3e84aaa70cfbf1e30"
_POSTMARK = "8a88fd322e1c5f0772df759de73c42aa055b1cd36cbba4ce6ee610ac5a3c47d3"


def debian_source(path, sha256):
    """A file of Debian's pool, through the cache."""
    mirror = (os.environ.get("BOOTMATRIX_DEBIAN_MIRROR", "").split() or ["http://deb.debian.org/debian"])[0]
    wanted = ToolFile(file=Path(path).name, url=f"{mirror.rstrip('/')}/pool/main/{path}", sha256=sha256)
    return find_tool(wanted, None).fetch()[wanted.file]


def stock_lua(tools):
    """Under its makers' name, so that the role's checksum is what admits it."""
    shutil.copy(debian_source("l/lua5.4/lua5.4_5.4.7.orig.tar.gz", _LUA), tools / "lua-5.4.7.tar.gz")


def stock(tools):
    stock_lua(tools)
    shutil.copy(debian_source("p/postmark/postmark_1.53.orig.tar.gz", _POSTMARK), tools)
    with tempfile.TemporaryDirectory() as classes:
        subprocess.run(["javac", "--release", "11", "-d", classes, _STAND_INS / "DaCapo.java"], check=True)
        subprocess.run(["jar", "cfe", tools / "dacapo.jar", "DaCapo", "-C", classes, "."], check=True)
    program = {"pts/pts-core/phoronix-test-suite.php": (_STAND_INS / "pts.php").read_bytes()}
    (tools / "phoronix-test-suite.tar.gz").write_bytes(gzip.compress(tar(program)))
    if real := os.environ.get("BOOTMATRIX_TEST_TOOLS"):
        shutil.copytree(real, tools, dirs_exist_ok=True)


def install_pts_profile(system):
    """As `phoronix-test-suite install` leaves one. The real PTS runs it too."""
    home = system / PTS_HOME
    shutil.copytree(_STAND_INS / "profile", home / "test-profiles" / PTS_PROFILE)
    installed = home / "installed-tests" / PTS_PROFILE
    installed.mkdir(parents=True)
    Path(shutil.copy(_STAND_INS / "menu.sh", installed / "menu")).chmod(0o755)
    record = {"test_installation": {"status": "INSTALLED", "environment": {"test_identifier": PTS_PROFILE}}}
    (installed / "pts-install.json").write_text(json.dumps(record))
