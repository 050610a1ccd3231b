"""Restarts a host as a sweep does, with nothing around it."""

from ansible_collections.bootmatrix.lab.plugins.plugin_utils.actions import HostAction

from bootmatrix.host.recovery import ask_boot_identity, reboot


class ActionModule(HostAction):
    def act(self):
        back = reboot(self.host, ask_boot_identity(self.host).boot_id)
        self.host.shell.disconnect()
        self.say(f"back in {back.where.boot_id}, and still in {ask_boot_identity(self.host).boot_id}")
        return {}
