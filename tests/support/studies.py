"""The shipped studies, cut down to what a guest or the Wine host runs in minutes."""

import json
import re

from ruamel.yaml import YAML

from bootmatrix.util import shipped


def light_study(name, folder, workloads, rounds=1):
    """Its hosts and configs as they ship, with only these of its workloads."""
    yaml = YAML()
    study = yaml.load(shipped.EXPERIMENTS / f"{name}.yml")
    study["rounds"], study["runs"] = rounds, 1
    study["workloads"] = [each for each in study["workloads"] if _name(each) in workloads]
    assert len(study["workloads"]) == len(workloads)
    indices = {
        name: [each for each in members if each in workloads] for name, members in study["indices"].items()
    }
    study["indices"] = {name: members for name, members in indices.items() if members}
    used = re.findall(r"\$(\w+)", json.dumps([study.get("configs"), study["workloads"]]))
    study["variables"] = {name: each for name, each in study.get("variables", {}).items() if name in used}
    file = folder / f"{name}.yml"
    yaml.dump(study, file)
    return file


def _name(workload):
    return workload if isinstance(workload, str) else next(iter(workload.values()))["name"]
