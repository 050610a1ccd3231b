"""Print the comparison, and fail unless the record holds all that was planned."""

import os
from pathlib import Path

from bootmatrix.results.bisection import BisectionFolder
from bootmatrix.results.folder import SweepFolder
from bootmatrix.sweep.start import finish, not_extended
from bootmatrix.util.errors import BootmatrixError

from ..plugin_utils.actions import Result, WholeRunAction
from ..plugin_utils.values import plain


class ActionModule(WholeRunAction):
    _supports_check_mode = False

    def act(self) -> Result:
        if not self.argument("folder"):
            # The slice is empty.
            return {}
        # Ansible loads this file before it forks, and polars' threads do not survive a fork.
        from bootmatrix.sweep.conclusion import conclude

        started = plain(self.variables["__sweep_started"])
        folder = SweepFolder(Path(self.argument("folder")), started["run"])
        refusals = not_extended(Path(self.argument("work")), started["hosts"])
        finish(folder, Path(self.argument("work")))
        if BisectionFolder(folder.path).exists:
            # A commit that does not boot is no failure of a search, and the command prints the answer.
            record = folder.read_host(started["hosts"][0])
            if problems := list(filter(None, [record.problem, record.restore_problem])):
                raise BootmatrixError(f"{record.host}: {'. '.join(problems)}")
            return {}
        verdict = conclude(folder, os.environ, (self._display.columns or 79) + 1, started["slices"])
        self.output(f"\n{verdict.comparison}")
        self._display.display("\n".join(verdict.messages))
        verdict.problems[:0] = refusals
        if verdict.problems:
            raise BootmatrixError(
                "\n  ".join(["the sweep did not do all that was planned:", *verdict.problems])
            )
        return {}
