"""A host with Fedora's choice of packages: no PostMark, and only Java 25. Its dnf and rpm are stand-ins."""

from support import chroot
from support.tree_project import ANSIBLE_PLAYBOOK

BECOME_FEDORA = r"""
apt-get update -qq
mkdir -p /usr/share/man/man1
DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends openjdk-25-jre-headless
rm /usr/bin/apt-get
cat >/usr/bin/dnf <<'END'
#!/bin/sh
for name; do :; done
[ "$name" = java-25-openjdk-headless ] || { echo "No match for argument: $name"; exit 1; }
echo "installed $name 25-1" >/installed
END
printf '#!/bin/sh\ncat /installed\n' >/usr/bin/rpm
chmod 755 /usr/bin/dnf /usr/bin/rpm
"""


def test_postmark_is_built_and_java_25_is_taken(own_chroot_project):
    project, host = own_chroot_project, own_chroot_project.trees["debian"]
    (host.root / "var/lib/bootmatrix").mkdir(parents=True, exist_ok=True)
    prepared = chroot.run_in(host.system, host.root, f"set -e\n{BECOME_FEDORA}", 1800)
    assert prepared.returncode == 0, prepared.stdout
    project.experiment(size="quick", configs={"default": {}}, workloads=["postmark", "java"])
    project.run("bootmatrix.lab.matrix", "-e", "experiment=trial.yml", program=ANSIBLE_PLAYBOOK)
    [boot] = project.journal("debian")
    postmark, java = boot.workloads["postmark"], boot.workloads["java"]
    assert (postmark.outcome, java.outcome) == ("ok", "ok")
    assert postmark.tool_version.startswith("postmark-1.53 ")
    assert java.tool_version.startswith("java-25-openjdk-headless 25-1")
    assert 'openjdk version "25' in project.sweep.output_file(boot, "java").read_text()
