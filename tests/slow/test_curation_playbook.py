"""Exclusions and notes beside the real playbook, on a simulated host and a real InfluxDB."""

from support.influxdb import local_influxdb
from support.tree_host import WORKLOAD
from support.tree_project import project, wait_for

__all__ = ["project"]

TEXT = "{{ 6 * 7 }} is text"


def test_a_running_sweep_ends_with_what_was_added_beside_it(project):
    tree = project.add("one")
    project.experiment(rounds=2, description=f"described: {TEXT}")
    tree.when(WORKLOAD, "pause", after=3)
    with local_influxdb(project.base / "influxdb") as server:
        project.environment |= server.environment
        process = project.start("run", "trial.yml")
        wait_for(lambda: tree.is_paused or process.poll() is not None)
        wait_for(lambda: len(server.query("SELECT * FROM boot")) == 3)
        project.run(
            "exclude", "results/trial", "--host", "one", "--config", "off", "--round", "1", "--why", TEXT
        )
        project.run("note", "results/trial", f"noted: {TEXT}")
        assert "is still running" in project.run("push", "--delete", "results", status=2).stderr
        tree.unpause()
        ended = project.finish(process)
        assert (ended.status, len(project.journal("one"))) == (0, 4), ended.stdout + ended.stderr
        texts = [f"described: {TEXT}", f"one: excluded 1 boot (off, round 1): {TEXT}", f"noted: {TEXT}"]
        assert sorted(each["text"] for each in server.query("SELECT * FROM note")) == sorted(texts)
        assert all(text in project.sweep.report_file.read_text() for text in texts)
        assert " ".join(ended.stdout.split()).count(TEXT) == 3
        samples = server.query("SELECT * FROM sample")
        boots = {(each["config"], each["round"]) for each in samples}
        assert boots == {("default", 1), ("default", 2), ("off", 2)}
        project.run("push", "--delete", "results")
        assert server.query("SELECT * FROM /.*/") == []
