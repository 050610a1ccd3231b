"""Sample tables for tests."""

from bootmatrix.results.sources import load_sources

HEADER = "host,config,round,workload,metric,value,unit,better"


def write_table(folder, *rows, header=HEADER, name="table.csv"):
    file = folder / name
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("\n".join([header, *rows]) + "\n", encoding="utf-8")
    return file


def load_table(folder, *rows, header=HEADER):
    return load_sources([write_table(folder, *rows, header=header)])
