import pytest
from support.kernels import BUILD, kernel_files, kernel_image, write_deb
from support.packages import rpm
from support.tree_layouts import INITRD, RELEASE

from bootmatrix.analysis.compare import compare
from bootmatrix.results.sources import load_sources
from bootmatrix.sweep.holding import restore
from bootmatrix.util.errors import InputError

ENTRIES = "boot/efi/loader/entries"


@pytest.fixture
def tree(lab):
    tree = lab.add()
    for release in ("5.10.0-8", "5.15.1", "5.15.2"):
        entry = f"linux /vmlinuz-{release}\ninitrd /initrd-{release}\noptions other\n"
        files = {f"boot/efi/vmlinuz-{release}": "kernel", f"boot/efi/initrd-{release}": "initramfs"}
        tree.write(files | {f"{ENTRIES}/{release}.conf": entry})
    write_deb(lab.folder / "new.deb", kernel_files("7.0.1"))
    return tree


def boot_with(lab, kernel):
    before = lab.trees["one"].lasting_files()
    lab.experiment(f"{{default: {{}}, other: {{kernel: {kernel}}}}}")
    lab.sweep()
    assert lab.trees["one"].lasting_files() == before
    assert lab.by_config()["default"].observed.kernel == RELEASE
    return lab.by_config()["other"]


def initrds_of(tree, boot):
    return tree["initrds"][tree["boots"].index(boot.observed.cmdline)]


@pytest.mark.parametrize("version", ["5.10.0-8", "5.10"])
def test_an_installed_kernel_boots_with_its_own_initramfs(lab, tree, version):
    boot = boot_with(lab, version)
    assert (boot.outcome, boot.observed.kernel) == ("ok", "5.10.0-8")
    assert initrds_of(tree, boot) == ["initrd-5.10.0-8"]
    assert not any("neither asked" in each for each in compare(load_sources([lab.results.path])).warnings)


@pytest.mark.parametrize(
    ("version", "words"),
    [("5.1", "is not in the boot menu, which has 5.10.0-8"), ("5.15", "several kernels are 5.15")],
)
def test_a_version_must_name_one_kernel(lab, tree, version, words):
    boot = boot_with(lab, version)
    assert boot.outcome == "skipped"
    assert words in boot.cause


def test_a_package_is_unpacked_booted_and_removed(lab, tree):
    boot = boot_with(lab, "{file: new.deb}")
    assert (boot.outcome, boot.observed.kernel, boot.observed.kernel_build) == ("ok", "7.0.1", BUILD)
    assert boot.observed.kernel_config == {"CONFIG_RETPOLINE": "y"}
    assert [name.split("-")[0] for name in initrds_of(tree, boot)] == ["initramfs"]


@pytest.mark.parametrize("program", ["tar", "gzip"])
def test_a_host_that_cannot_unpack_modules_is_told_before_any_upload(lab, tree, program, monkeypatch):
    (tree.folder / "bin" / program).unlink()
    uploads = []
    monkeypatch.setattr(type(lab.host().shell), "put", lambda _, source, __: uploads.append(source))
    boot = boot_with(lab, "{file: new.deb}")
    assert (boot.outcome, uploads) == ("skipped", [])
    assert f"has no {program}, which the modules of 7.0.1 need. Install {program} there" in boot.cause


def test_modules_may_come_in_a_package_of_their_own(lab, tree):
    files = kernel_files("7.0.1")
    write_deb(
        lab.folder / "modules.deb", {f"usr/{name}": files.pop(name) for name in list(files) if ".ko" in name}
    )
    write_deb(lab.folder / "image.deb", files)
    assert initrds_of(tree, boot_with(lab, "{file: [image.deb, modules.deb]}"))[0].startswith("initramfs-")


def test_a_bare_image_gets_the_hosts_initramfs_or_the_one_given(lab, tree):
    (lab.folder / "bzImage").write_bytes(kernel_image(RELEASE, "#7 patched"))
    boot = boot_with(lab, "{file: bzImage}")
    assert (boot.outcome, initrds_of(tree, boot)) == ("ok", [INITRD])
    assert compare(load_sources([lab.results.path])).hosts[0].no_effect == ()
    [given] = initrds_of(tree, boot_with(lab, "{file: bzImage, initramfs: trial.yml}"))
    assert given.startswith("initramfs-")


@pytest.mark.parametrize(
    ("release", "words"),
    [("7.0.1", f"Kernel 7.0.1 was wanted, and {RELEASE} is running"), (RELEASE, "The build '#7' of")],
)
def test_another_kernel_than_the_one_wanted_rejects_the_boot(lab, tree, release, words):
    (lab.folder / "bzImage").write_bytes(kernel_image(release, "#7"))
    tree.set(ignores_kernel=True)
    boot = boot_with(lab, "{file: bzImage}")
    assert boot.outcome == "rejected"
    assert words in boot.cause


def test_the_hosts_own_modules_are_never_replaced(lab, tree):
    write_deb(lab.folder / "rebuilt.deb", kernel_files(RELEASE))
    assert "belongs to another build" in boot_with(lab, "{file: rebuilt.deb}").cause


def test_restore_removes_what_a_dead_sweep_unpacked(lab, tree):
    before = tree.lasting_files()
    lab.experiment("{other: {kernel: {file: new.deb}}}")
    [assignment] = lab.start()
    lab.prepare(assignment)
    lab.boot(assignment)
    assert (tree.root / "lib/modules/7.0.1/kernel/net.ko").exists()
    restore(lab.host(), lab.owner, force=True)
    assert (tree.is_home, tree.lasting_files()) == (True, before)


def test_modules_stay_if_an_update_has_since_installed_that_kernel(lab, tree):
    lab.experiment("{other: {kernel: {file: new.deb}}}")
    [assignment] = lab.start()
    lab.prepare(assignment)
    tree.write({"boot/vmlinuz-7.0.1": "installed by the package manager"})
    restore(lab.host(), lab.owner, force=True)
    assert (tree.root / "lib/modules/7.0.1/kernel/net.ko").exists()
    assert not (tree.root / "boot/efi/bootmatrix").exists()


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"usr/share/doc/README": b"a metapackage"}, "holds no kernel images"),
        (kernel_files("7.0.1") | kernel_files("7.0.2"), "holds 2 kernel images"),
        (
            {"boot/vmlinuz-7": kernel_image("7.0.1"), "lib/modules/7.0.2/a.ko": b""},
            "is not a module of 7.0.1",
        ),
    ],
)
def test_a_package_that_is_no_kernel_is_refused_before_any_host_is_touched(lab, tree, files, words):
    write_deb(lab.folder / "odd.deb", files)
    lab.experiment("{other: {kernel: {file: odd.deb}}}")
    with pytest.raises(InputError, match=rf"odd\.deb: .*{words}"):
        lab.start()
    assert not tree["scripts"]


def test_an_rpm_may_serve_two_configs(lab, tree):
    folder = "lib/modules/7.0.1"
    files = {
        f"./{folder}/vmlinuz": kernel_image("7.0.1"),
        f"./{folder}/config": b"",
        f"./{folder}/a.ko.xz": b"module",
    }
    (lab.folder / "core.rpm").write_bytes(rpm(files))
    before = tree.lasting_files()
    lab.experiment(
        "{built: {kernel: {file: core.rpm}}, given: {kernel: {file: core.rpm, initramfs: new.deb}}}"
    )
    lab.sweep()
    assert [(boot.outcome, boot.observed.kernel) for boot in lab.journal()] == [("ok", "7.0.1")] * 2
    assert tree.lasting_files() == before
