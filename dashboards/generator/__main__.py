from pathlib import Path

from dashboards.generator.files import json_files

for name, text in json_files().items():
    (Path(__file__).parents[1] / "json" / name).write_text(text, encoding="utf-8")
