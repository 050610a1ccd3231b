"""End a hold, and restore the host. Its documentation is in plugins/modules."""

from bootmatrix.sweep.holding import end_own_hold

from ..plugin_utils.actions import BuildingBlock, Result


class ActionModule(BuildingBlock):
    def act(self) -> Result:
        known = {"force": {"type": "bool", "default": False}}
        _, arguments = self.validate_argument_spec(known)  # type: ignore[no-untyped-call]
        self.require_consent()
        dry_run = bool(self._task.check_mode)
        return {"changed": end_own_hold(self.host, self.owner, force=arguments["force"], dry_run=dry_run)}
