"""The examples at the end of each command's --help."""

_EXAMPLES = {
    "": {
        "Start a lab's folder": "init my-lab",
        "In it, once it has a host, run the first experiment": "run first",
        "Learn more about a command": "run --help",
    },
    "init": {"Start a lab in a new folder": "init my-lab"},
    "check": {
        "An experiment by its name": "check demo",
        "A file, with its axes expanded": "check retbleed.yml --format json",
    },
    "workloads": {"List them all": "workloads", "The options and metrics of one": "workloads fio"},
    "survey": {
        "Every host of the lab": "survey -i lab.yml",
        "One host, whose sudo needs a password": "survey -i lab.yml --limit skl-01 -- --ask-become-pass",
        "For a bug report": "survey -i lab.yml --limit skl-01 --bundle skl-01.json",
    },
    "rehearse": {
        "Before a host's first sweep": "rehearse skl-01 -i lab.yml",
        "From a script": "rehearse skl-01 -i lab.yml --yes --format json",
    },
    "microcode": {
        "What a package holds": "microcode intel-microcode.deb",
        "What each host would get from it": "microcode intel-microcode.deb -i lab.yml",
    },
    "plan": {"On the virtual fleet": "plan demo", "On your own hosts": "plan retbleed.yml -i lab.yml"},
    "try": {
        "On one host, before the first sweep": "try parser.yml -i lab.yml --limit skl-01",
        "With all the output, for a script": "try parser.yml -i lab.yml --format json",
    },
    "run": {
        "On your own hosts": "run retbleed.yml -i lab.yml",
        "Go on after an interruption": "run retbleed.yml -i lab.yml --resume",
    },
    "status": {
        "The latest sweeps in results/": "status",
        "All of one experiment, for a script": "status results/nightly --all --format json",
    },
    "continue": {"List what waits": "continue", "After changing a host's BIOS": "continue skl-01"},
    "nightly": {"With every host home by seven": "nightly nightly -i lab.yml --deadline 07:00"},
    "exclude": {
        "A round in which a backup ran": "exclude results/demo --host skylake --round 2 --why 'a backup'",
        "Put it back": "exclude results/demo --host skylake --round 2 --undo",
    },
    "note": {"On an experiment's newest sweep": "note results/demo 'The rack has a new fan.'"},
    "compare": {
        "An experiment's newest sweep": "compare results/demo",
        "Fail if a result is more than 5% slower": "compare samples.csv --fail-on-regression 5",
    },
    "diff": {"An older sweep against the newest": "diff results/demo/20260301T020000Z results/demo"},
    "explain": {
        "Every result of the newest sweep": "explain results/why",
        "Stacks for speedscope": "explain results/why --workload postmark --format folded",
    },
    "advise": {
        "Keep all the protection of the baseline": "advise results/attribution",
        "Keep only these": "advise results/attribution --require meltdown mds",
    },
    "report": {"An experiment's newest sweep": "report results/demo --output report.html"},
    "export": {
        "For a spreadsheet": "export results/demo --output samples.csv",
        "For the Phoronix Test Suite": "export results/demo --output composite.xml",
    },
    "push": {
        "Every sweep, to the server in INFLUX_URL": "push results",
        "Take one sweep out of it": "push --delete results/demo/20260301-020000",
    },
    "changes": {"In the history of the nightly sweeps": "changes results/nightly"},
    "bisect": {
        "The commit that slowed a kernel": "bisect first -l skl-01 --git linux --good v6.17 --bad v6.18",
        "The first of an experiment's configs that is slow": "bisect microcodes.yml --limit skl-01",
        "With no reboot": "bisect --git . --good v1 --bad v2 --command ./run --better lower",
    },
    "state": {"From the saved output of lscpu": "state lscpu.txt", "From what you paste": "state -"},
    "restore": {
        "Every host of the lab": "restore -i lab.yml",
        "One host, although a sweep has claimed it": "restore -i lab.yml --limit skl-01 --force",
    },
    "hold": {"Leave a host with mitigations off": "hold skl-01 --config off --experiment first -i lab.yml"},
    "release": {"When the work by hand is done": "release skl-01 -i lab.yml"},
    "fleet": {"Start a guest": "fleet up skylake", "See how to log in to it": "fleet status"},
    "fleet up": {"Two of the guests": "fleet up skylake zen"},
    "fleet down": {"All guests": "fleet down", "One of them": "fleet down zen"},
    "fleet reset": {"A guest that hangs": "fleet reset skylake"},
    "fleet console": {"See why a guest does not answer": "fleet console skylake"},
    "fleet status": {"All guests": "fleet status"},
    "fleet image": {"Build it before the first sweep needs it": "fleet image"},
}


def examples(command: str) -> str:
    """Returns a command's epilog. The backspace keeps its lines from being filled into a paragraph."""
    pairs = (f"  # {purpose}\n  bootmatrix {arguments}" for purpose, arguments in _EXAMPLES[command].items())
    return "\n".join(["\b", "Examples:", *pairs])
