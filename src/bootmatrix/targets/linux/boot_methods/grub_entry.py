"""Writing the one-shot entry as GRUB script."""

import re
from typing import Self

from pydantic import BaseModel

from bootmatrix.mitigations.linux.cmdline import token_of
from bootmatrix.targets.linux.boot_methods.boot_files import BootFiles

ENTRY_ID = "bootmatrix"

_LOADER_WORD = re.compile(r'"((?:\\.|[^"\\])*)"(?= |$)|([^ ]+)')


class GrubEntry(BaseModel):
    """The lines of an entry that stay the same from one test boot to the next."""

    preparation: list[str]
    kernel: str
    """The command and the kernel's path."""
    initrd: str = ""
    """The whole line."""

    @property
    def files(self) -> BootFiles:
        return BootFiles(kernel=self.kernel.split(maxsplit=1)[1], initrds=self.initrd.split()[1:])

    def loading(self, files: BootFiles) -> Self:
        command = self.kernel.split()[0]
        initrd = " ".join([command.replace("linux", "initrd"), *files.initrds]) if files.initrds else ""
        return self.model_copy(update={"kernel": f"{command} {files.kernel}", "initrd": initrd})

    def render(self, cmdline: str) -> str:
        load = " ".join([self.kernel, *map(quote, _grub_words(cmdline))])
        start = f"if {self.initrd}; then boot; fi" if self.initrd else "boot"
        body = [
            f"echo {quote(f'bootmatrix test boot {token_of(cmdline)}')}",
            *self.preparation,
            f"if {load}; then {start}; fi",
            # `fallback` takes only a number, which need not be the default entry. A reboot always is.
            "set bootmatrix_failed=1",
            # On btrfs, GRUB can write only to a block that the file system reserves for it.
            'if [ "${env_block}" ]; then',
            '  save_env -f "${env_block}" bootmatrix_failed',
            "else",
            "  save_env bootmatrix_failed",
            "fi",
            "reboot",
        ]
        return "\n".join(
            [
                # Unless it was asked for, the entry does not exist, so it can never become the default.
                f'if [ "${{default}}" = "{ENTRY_ID}" ]; then',
                "  set fallback=0",
                f"  menuentry 'bootmatrix test boot' --unrestricted --id {ENTRY_ID} {{",
                *(f"    {line}" for line in body),
                "  }",
                "fi",
            ]
        )


def _grub_words(cmdline: str) -> list[str]:
    """The words from which GRUB builds exactly this line: it quotes spaces and escapes `\\`, `'` and `"`."""
    return [
        re.sub(r"""\\([\\'"])""", r"\1", quoted or bare) for quoted, bare in _LOADER_WORD.findall(cmdline)
    ]


def quote(word: str) -> str:
    return "'" + word.replace("'", r"'\''") + "'"
