"""Write the hosts' surveys into one file for a bug report."""

from pathlib import Path

from bootmatrix.outputs.bundle import write_bundle
from bootmatrix.util.errors import InputError

from ..plugin_utils.actions import Result, WholeRunAction
from ..plugin_utils.values import plain


class ActionModule(WholeRunAction):
    def act(self) -> Result:
        file, hostvars = Path(self.argument("file")).expanduser(), self.variables["hostvars"]
        hosts = {
            host: plain(hostvars[host].get("__lab_errand", {}).get("bundle"))
            for host in self.inventory.within_limit
        }
        try:
            write_bundle(file, hosts)
        except OSError as error:
            raise InputError(f"cannot write {file}: {error.strerror}. Name another file.") from error
        self.say(f"Wrote {file}. Secrets are left out, but read it before you publish it.")
        return {"changed": True}
