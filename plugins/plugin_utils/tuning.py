"""Fitting Ansible's main process to a large fleet. It has no settings for any of this.

Each host has a worker, which is a fork of that process. A worker shares its memory until it writes to a page,
and Python writes to every object that it looks at. So the less a worker looks at, the smaller it is.
"""

import gc
import multiprocessing.util
import os
import resource

from ansible import constants
from ansible.executor.process.worker import WorkerQueue
from ansible.plugins.loader import filter_loader, test_loader

_POLL_INTERVAL = "DEFAULT_INTERNAL_POLL_INTERVAL"
_LEAST_POLL_SECONDS = 0.01
_POLL_SECONDS_FOR_EACH_HOST = 0.002
_FILES_FOR_EACH_HOST = 8
_OTHER_FILES = 1024


def slow_polling(hosts: int = 0) -> None:
    """Ansible goes through all hosts a thousand times a second, in search of one that needs a task."""
    interval = max(_LEAST_POLL_SECONDS, _POLL_SECONDS_FOR_EACH_HOST * hosts)
    setattr(constants, _POLL_INTERVAL, max(getattr(constants, _POLL_INTERVAL), interval))


def tune_for(hosts: int) -> None:
    slow_polling(hosts)
    _allow_open_files(_OTHER_FILES + _FILES_FOR_EACH_HOST * hosts)
    # Otherwise each worker loads these for itself.
    filter_loader.get("bootmatrix.lab.needs_become")
    test_loader.get("failed")
    gc.freeze()
    os.register_at_fork(after_in_child=gc.freeze, after_in_parent=_hide_queues_from_later_workers)


def _allow_open_files(wanted: int) -> None:
    """Ansible holds four pipes to each worker, and the usual limit is 1024."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft != resource.RLIM_INFINITY and soft < wanted:
        allowed = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
        resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))


def _hide_queues_from_later_workers() -> None:
    """A new worker resets every queue and lock that exists, though it uses only its own: 10 MiB with 200."""
    resets = getattr(multiprocessing.util, "_afterfork_registry", {})
    queues = [each for each in resets.values() if isinstance(each, WorkerQueue)]
    theirs = {id(part) for queue in queues for part in (queue, *vars(queue).values())}
    for key in [key for key, each in resets.items() if id(each) in theirs]:
        del resets[key]
