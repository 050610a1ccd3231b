import json

import pytest
from support.kernels import kernel_image
from support.microcode import intel_update

from bootmatrix.axes.config import Config
from bootmatrix.experiment.file import summary


def as_checked(lab, text):
    return json.loads(summary.as_json(lab.load(text)))["configs"]


@pytest.fixture(autouse=True)
def _files(lab):
    update, image = intel_update(0x506E3, 0xF0), kernel_image("7.0")
    files = {"ucode": update, "cut": update[:1000], "bzImage": image, "half": image[:3000], "notes": b"hello"}
    for name, data in files.items():
        (lab.folder / name).write_bytes(data)


@pytest.mark.parametrize(
    ("written", "given"),
    [
        ("microcode: bios", "bios"),
        ("microcode: {file: ucode}", {"file": "ucode"}),
        (
            "microcode: {package: amd64-microcode, version: 3.20250311.10}",
            {"package": "amd64-microcode", "version": "3.20250311.10"},
        ),
        ("bios: {version: 1.80}", {"version": "1.80"}),
        (
            "bios: {version: 0400, attributes: {Smt: off, Cores: 0x3C}}",
            {"version": "0400", "attributes": {"Smt": "off", "Cores": "0x3C"}},
        ),
        ("kernel: 6.10", "6.10"),
        ("kernel: {file: bzImage, initramfs: notes}", {"file": "bzImage", "initramfs": "notes"}),
    ],
)
def test_check_shows_each_as_it_was_typed(lab, written, given):
    assert as_checked(lab, f"configs: {{a: {{{written}}}}}") == {
        "a": {"cmdline": "", written.split(":")[0]: given}
    }


@pytest.mark.parametrize(
    "empty", ["microcode: ", "microcode: {}", "bios: {version: , attributes: {Smt: }}", "kernel: ~"]
)
def test_an_empty_value_is_no_value(lab, empty):
    assert lab.load(f"configs: {{a: {{{empty}}}}}").configs["a"] == Config()


def test_a_config_may_be_named_as_these_keys_are(lab):
    assert list(lab.load("configs: {bios: , kernel: {}, microcode: {microcode: bios}}").configs) == [
        "bios",
        "kernel",
        "microcode",
    ]


@pytest.mark.parametrize(
    ("written", "words"),
    [
        ("microcode: 0xf0", "'microcode' cannot be '0xf0'. Write `bios`"),
        ("microcode: {package: intel-microcode}", "'microcode' has package. Write"),
        ("microcode: {package: intel-micrcode, version: 1}", "Did you mean 'intel-microcode'?"),
        ("microcode: {package: intel-microcode, version: latest}", "not a whole version of intel-microcode"),
        ("microcode: {file: ucode, version: 1}", "'microcode' has file and version"),
        ("microcode: {file: gone}", "there is no file 'gone'. A relative path starts from"),
        ("microcode: {file: [a, b]}", "must be one value"),
        ("microcode: {file: cut}", "/cut: "),
        ("microcode: {file: notes}", "/notes: holds no CPU microcode"),
        ("microcode: {file: ucode}, cmdline: dis_ucode_ldr", "stops the kernel from loading"),
        ("bios: 1.80", "write {version: 1.80}"),
        ("bios: {verison: 1.80}", "Did you mean 'version'?"),
        ("bios: {attributes: {Turbo=Off}}", "cannot name a BIOS attribute"),
        ("bios: {attributes: {Turbo:Off}}", "Put a space after the colon"),
        ("bios: {attributes: {Order: disk,net}}", "put the whole value in quotes"),
        ('bios: {attributes: {Turbo: "a\\nb"}}', "holds a line break"),
        ("kernel: linux.deb", "{file: PATH} for a package"),
        ("kernel: {initramfs: notes}", "names no package or image"),
        ("kernel: {file: notes}", "/notes: neither a .deb, an .rpm nor a bzImage"),
        ("kernel: {file: half}", "/half: the kernel image is cut short"),
        ("kernel: {file: roles}", "is a folder"),
    ],
)
def test_mistakes(lab, written, words):
    assert words in lab.problem(f"configs: {{a: {{{written}}}}}")


def test_axes_merge_what_they_set(lab):
    configs = as_checked(
        lab,
        """
        axes:
          version: {old: {bios: {version: 1.40}, kernel: 6.1}}
          turbo: {slow: {bios: {attributes: {Turbo: Disabled}}}}
          smt: {single: {bios: {attributes: {Smt: Disabled}}, microcode: bios}}
        """,
    )
    bios = {"version": "1.40", "attributes": {"Turbo": "Disabled", "Smt": "Disabled"}}
    assert configs == {"old+slow+single": {"cmdline": "", "microcode": "bios", "bios": bios, "kernel": "6.1"}}


@pytest.mark.parametrize(
    ("one", "other", "words"),
    [
        ("microcode: bios", "microcode: {file: ucode}", "both set the microcode"),
        ("kernel: 6.1", "kernel: 6.1", "both set the kernel"),
        ("bios: {version: 1}", "bios: {version: 2}", "both set the BIOS version"),
        ("bios: {attributes: {A: 1}}", "bios: {attributes: {A: 2}}", "both set the BIOS attribute 'A'"),
        ("cmdline: dis_ucode_ldr", "microcode: {file: ucode}", "in the combination 'a+b': dis_ucode_ldr"),
    ],
)
def test_axes_may_not_set_one_thing(lab, one, other, words):
    assert words in lab.problem(f"axes: {{x: {{a: {{{one}}}}}, y: {{b: {{{other}}}}}}}")
