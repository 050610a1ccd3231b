"""GIMP, RawTherapee and OCRmyPDF when they leave their work undone and still exit with 0.

A wrapper hands the real program other arguments, or spoils what it saved. The roles are as shipped.
"""

import os
import shutil
from dataclasses import replace

import pytest
from ruamel.yaml import YAML
from support import chroot
from support.chroot_host import ChrootHost
from support.jobs import role_job

from bootmatrix.host.shell import HOST_FOLDER
from bootmatrix.targets.linux.packages import install_packages
from bootmatrix.util import shipped
from bootmatrix.workloads.measure import measure
from bootmatrix.workloads.program import install_program

PROGRAMS = {"gimp": "gimp-console", "rawtherapee": "rawtherapee-cli", "ocrmypdf": "ocrmypdf"}
# `real` takes a sed script, which it applies to each argument.
WRAPPER = """\
#!/bin/bash
[ "$1" != --version ] || exec /usr/bin/"${0##*/}" --version
given=("$@")
real() {
    local arguments=()
    for argument in "${given[@]}"; do arguments+=("$(sed "${1:-}" <<<"$argument")"); done
    /usr/bin/"${0##*/}" "${arguments[@]}"
}
"""
ONLY_ONCE = "[ -e once ] || real; : >once"


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    """A system of its own, since test_workloads.py needs one that lacks these packages."""
    if os.geteuid():
        pytest.skip("a chroot needs root; run `molecule test --scenario-name workloads`")
    host = ChrootHost.create(tmp_path_factory.mktemp("undone") / "host")
    (host.root / HOST_FOLDER.lstrip("/")).mkdir(parents=True, exist_ok=True)
    chroot.unpack(host.system)
    for name in PROGRAMS:
        role = shipped.ROLES / f"workload_{name}"
        for task in YAML(typ="safe").load(role / "tasks/install.yml"):
            if "bootmatrix.lab.packages" in task:
                install_packages(host, task["bootmatrix.lab.packages"]["names"])
            else:
                install_program(host, role / "files" / task["bootmatrix.lab.program"]["source"])
    yield host
    shutil.rmtree(host.system)


def record_of(host, role, wrapped="real", **options):
    wrapper = host.root / HOST_FOLDER.lstrip("/") / "bin" / PROGRAMS[role]
    wrapper.write_text(f"{WRAPPER}{wrapped}\nexit 0\n")
    wrapper.chmod(0o755)
    return measure(host, replace(role_job(role, **options), boot_id=host.boot_id)).record


def cause_of(host, role, wrapped="real", **options):
    record = record_of(host, role, wrapped, **options)
    assert (record.outcome, record.samples) == ("failed", {})
    assert list((host.root / HOST_FOLDER.lstrip("/") / "work").iterdir()) == []
    return record.cause


@pytest.mark.parametrize(
    ("role", "options"),
    [
        ("gimp", {"operations": ["rotate"], "photos": 2, "width": 1001}),
        ("rawtherapee", {"demosaic": "rcd", "photos": 2, "width": 1001}),
        ("ocrmypdf", {"pages": 1, "lines": 45}),
    ],
)
def test_work_that_is_done_passes_and_leaves_no_file_outside_its_folder(host, tmp_path, role, options):
    (tmp_path / "before").touch()
    record = record_of(host, role, threads=1, **options)
    assert (record.outcome, record.cause) == ("ok", "")
    since = (tmp_path / "before").stat().st_mtime_ns
    changed = [path for path in host.system.rglob("*") if path.lstat().st_mtime_ns > since]
    # Shared memory has a name there while it is in use.
    assert set(changed) <= {host.system / "dev/shm", host.system / "dev/null"}


@pytest.mark.parametrize(
    ("operation", "wrapped", "cause"),
    [
        ("rotate", "real s/gimp-image-rotate/misspelt/", "unbound variable: misspelt"),
        ("rotate", "real s/gimp-image-rotate/misspelt/ >/dev/null 2>&1", "it saved no edited/1.jpg"),
        ("rotate", "real s/gimp-image-rotate/list/", "has 900x600 pixels, not 600x900"),
        ("rotate", "real 's/rotate image 0/rotate image 2/'", "at the bottom-left, not the top-right"),
        ("resize", "real s/gimp-image-scale/list/", "has 900x600 pixels, not 600x400"),
        ("auto-levels", "real s/gimp-drawable-levels-stretch/list/", "has too little contrast"),
        ("unsharp-mask", "real s/gimp-drawable-merge-new-filter/list/", "edited/1.jpg is no sharper"),
        ("resize", "real; truncate -s -1000 edited/1.jpg", "edited/1.jpg is damaged (Premature end"),
        ("resize", "exit 70", "GIMP's resize was not done: it ended with status 70"),
    ],
)
def test_gimp(host, operation, wrapped, cause):
    assert cause in cause_of(host, "gimp", wrapped, operations=[operation])


@pytest.mark.parametrize(
    ("wrapped", "cause"),
    [
        ("sed -i s/=amaze/=none/ profile.pp3; real", "% of its pixels have the scene's colour"),
        ("sed -i s/=amaze/=mono/ profile.pp3; real", "% of its pixels have the scene's colour"),
        (r"printf '[Coarse Transformation]\nRotate=90\n' >>profile.pp3; real", "its size is not that of"),
        ("real; truncate -s -1000 developed/1.jpg", "developed/1.jpg is damaged (Premature end"),
        (": >raw/2.dng; real", "it saved no developed/2.jpg"),
    ],
)
def test_rawtherapee(host, wrapped, cause):
    assert cause in cause_of(host, "rawtherapee", wrapped, photos=2)


@pytest.mark.parametrize(
    ("wrapped", "cause"),
    [
        ("cp scan.pdf searchable.pdf", "page 1 has every word right in 0 of 10 lines"),
        ("given+=(--pages 1); real", "page 2 has every word right in 0 of 10 lines"),
        ("sed -i s/e/o/g printed/2; real", "page 2 has every word right in 0 of 10 lines"),
        (
            "real; mv searchable.pdf all; gs -sDEVICE=pdfwrite -dLastPage=1 -o searchable.pdf all",
            "lacks page 2",
        ),
        ("echo spoilt >searchable.pdf", "its PDF is damaged"),
    ],
)
def test_ocrmypdf(host, wrapped, cause):
    assert cause in cause_of(host, "ocrmypdf", wrapped)


@pytest.mark.parametrize(
    ("role", "options"), [("gimp", {"operations": ["resize"]}), ("rawtherapee", {}), ("ocrmypdf", {})]
)
def test_what_the_warm_up_saved_does_not_pass_for_a_later_run(host, role, options):
    cause = cause_of(host, role, ONLY_ONCE, **options)
    assert cause.startswith("run 1 ")
    assert "it saved no " in cause


@pytest.mark.parametrize(
    ("role", "options", "remedy"),
    [
        ("gimp", {"photos": 10**9}, "Lower photos or width, or point"),
        ("gimp", {"threads": 65}, "at most 64 threads"),
        ("gimp", {"width": 30001}, "width must be at most 30000"),
        ("rawtherapee", {"photos": 10**9}, "Lower photos or width, or point"),
        ("rawtherapee", {"threads": 10**8}, "Lower width or threads"),
        ("rawtherapee", {"width": 30001}, "width must be at most 30000"),
        ("ocrmypdf", {"pages": 10**9}, "Lower pages, or point"),
    ],
)
def test_what_the_host_cannot_do_fails_with_a_remedy(host, role, options, remedy):
    assert remedy in cause_of(host, role, **options)
