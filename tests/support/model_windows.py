"""A Windows host in Python, for the sweep's logic. It knows scripts by name and runs none; Wine does that."""

import json
import re
import uuid

from support.windows_states import probe_output

from bootmatrix.host.shell import ConnectionLostError, ModuleError, Reply
from bootmatrix.mitigations.windows import recipes
from bootmatrix.mitigations.windows.settings import POWER_PLANS

_ARGUMENT = re.compile(r"^\$(\w+) = '((?:[^']|'')*)'$", re.M)


class ModelWindows:
    def __init__(self, **model):
        self.model = model
        self.registry, self.notes, self.files, self.calls = {}, {}, {}, []
        self.power_plan, self.updates, self.revision = POWER_PLANS["balanced"], set(), 379
        self.failing, self.is_down, self.restarts = set(), False, -1
        """Modules and scripts, by name."""
        self.on_boot = lambda: None
        self.reset()

    def lasting(self):
        return dict(self.registry), self.power_plan, set(self.updates), dict(self.notes), dict(self.files)

    def reset(self):
        self.restarts += 1
        self.is_down, self._boot_id = False, str(uuid.uuid4())
        self.on_boot()
        override, mask = (
            self.registry.get((each.key, each.name), (0, None))[1]
            for each in (recipes.OVERRIDE, recipes.MASK)
        )
        self._running = {
            "override": override,
            "mask": mask,
            "build": f"17763.{self.revision + len(self.updates)}",
        }
        self._hotfixes = "\n".join(sorted(self.updates))

    def run(self, text, time_limit):
        if self.is_down:
            raise ConnectionLostError("No route to host")
        sections = {}
        for name, body in re.findall(r"^# bootmatrix (\w+)\n(.*?)(?=^# bootmatrix |\Z)", text, re.M | re.S):
            if name in self.failing:
                return Reply(1, "Access is denied.")
            arguments = {key: value.replace("''", "'") for key, value in _ARGUMENT.findall(body)}
            sections |= self._script(name, arguments) or {}
        return Reply(0, "".join(f"@@bootmatrix {name}\n{printed}\n" for name, printed in sections.items()))

    def put(self, source, destination):
        self.files[destination] = source.read_text()

    def disconnect(self):
        pass

    def module(self, name, arguments, time_limit):
        name = name.rpartition(".")[2]
        self.calls.append(name)
        assert "windows.json" in self.notes, "a change was made before the originals were written down"
        if name in self.failing:
            raise ModuleError(f"{name} failed")
        if name == "win_regedit":
            place = arguments["path"].replace(":", "", 1), arguments["name"]
            self.registry.pop(place, None)
            # As the real module, which takes an empty list for no value.
            if "type" in arguments and arguments.get("data") != []:
                self.registry[place] = arguments["type"], arguments.get("data", [])
        elif "source" in arguments:
            self.updates.add(self.files[arguments["source"]])
        else:
            self.updates.remove(arguments["hotfix_kb"])
        return {}

    def _script(self, name, arguments):
        answers = {
            "boot_identity": lambda: {"boot_id": self._boot_id},
            "power_plan_set": lambda: setattr(self, "power_plan", arguments["guid"]),
            "user": lambda: {"user": "0"},
            "claim_take": lambda: {"taken": "yes"},
            "reboot": lambda: self.reset() if arguments["old_boot_id"] == self._boot_id else None,
            "note_write": lambda: self.notes.update({arguments["name"]: arguments["text"]}),
            "windows_note_read": lambda: {"windows_note": self.notes.get("windows.json", "")},
            "windows_note_close": self.notes.clear,
            "dead_man_read": lambda: {"dead_man_fired": self.notes.pop("dead-man-fired", "")},
            "placed_remove": self.files.clear,
            "update_add": lambda: self.updates.add(self.files[arguments["file"]]),
            "registry_read": lambda: {"registry_values": self._values(arguments["wanted"])},
            "probe": self._probe,
        }
        return answers.get(name, dict)()

    def _values(self, wanted):
        found = (
            each
            | dict(
                zip(
                    ("kind", "data"),
                    self.registry.get((each["key"], each["name"]), ("dword", None)),
                    strict=True,
                )
            )
            for each in json.loads(wanted)
        )
        return "\n".join(map(json.dumps, found))

    def _probe(self):
        now = {
            "windows_boot": self._boot_id,
            "windows_power_plan": self.power_plan,
            "windows_hotfixes": self._hotfixes,
        }
        return probe_output(**self.model | self._running, sections=now)
