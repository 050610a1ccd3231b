"""The converge step of the molecule scenario `default`. It leaves its evidence in the folder given."""

import shutil
import subprocess
import sys
from pathlib import Path

from support.guests import BIN, CHECKOUT, boot_files, on, users_environment

from bootmatrix.virtual.guests import GUESTS

OWNERS_ENTRY = "menuentry 'Owner memtest' {\\n  true\\n}"


def converge(folder):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    guest = GUESTS["haswell"]
    on(guest, f'printf "{OWNERS_ENTRY}" >/boot/grub/custom.cfg; chmod 600 /boot/grub/custom.cfg')
    (folder / "files-before").write_text(boot_files(guest))
    variables = ["-e", "experiment=tests/guests/default_experiment.yml", "-e", f"results={folder}"]
    finished = subprocess.run(
        [BIN / "ansible-playbook", "matrix.yml", *variables], cwd=CHECKOUT, env=users_environment(), stderr=1
    )
    (folder / "status").write_text(str(finished.returncode))


if __name__ == "__main__":
    converge(Path(sys.argv[1]))
