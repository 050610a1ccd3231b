"""Each dashboard as the text of its file."""

import json

from grafana_foundation_sdk.cog.encoder import JSONEncoder

from dashboards.generator import (
    across_machines,
    attribution,
    compare_configs,
    compare_sweeps,
    fleet,
    trends,
    workload_detail,
)


def json_files() -> dict[str, str]:
    files = {}
    for module in (
        compare_configs,
        across_machines,
        attribution,
        workload_detail,
        compare_sweeps,
        trends,
        fleet,
    ):
        built = module.dashboard().build()
        for number, panel in enumerate(built.panels or [], start=1):
            panel.id_val = panel.id_val or number
        text = json.dumps(built, cls=JSONEncoder, indent=2, sort_keys=True, ensure_ascii=False)
        files[f"{built.uid.removeprefix('bootmatrix-')}.json"] = text + "\n"
    return files
