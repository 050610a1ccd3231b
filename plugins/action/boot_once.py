"""Boot a host once into a config, prove it and hold it. Its documentation is in plugins/modules."""

from pathlib import Path

from bootmatrix.experiment.file.configs import config_from_values
from bootmatrix.sweep.holding import hold, require_holdable
from bootmatrix.util.errors import InputError

from ..plugin_utils.actions import BuildingBlock, Result


class ActionModule(BuildingBlock):
    _VALID_ARGS = frozenset({"config", "name"})

    def act(self) -> Result:
        self.require_consent()
        playbook = Path(self._task.get_path().rpartition(":")[0] or "playbook")
        config = config_from_values(self.argument("config"), playbook)
        if config.only:
            raise InputError("`only` belongs in an experiment. In a playbook, use `when` on the task.")
        if reason := config.why_not_on(self.settings.system):
            raise InputError(f"the config is {reason}.")
        config.fetch([config])
        if self._task.check_mode:
            require_holdable(self.host, self.owner)
            return {"changed": True, "observed": {}, "notes": []}
        trial = hold(self.host, self.owner, str(self.argument("name", "boot_once")), config)
        assert trial.arrival.state
        observed = trial.arrival.state.without_secrets(config.cmdline).model_dump(mode="json")
        return {"changed": True, "observed": observed, "notes": trial.arrival.notes}
