"""Fitting Ansible's main process to a large fleet. It has no variables for any of this."""

import gc
import os
import resource

from ansible import constants
from ansible.plugins.loader import filter_loader, test_loader

_POLL_INTERVAL = "DEFAULT_INTERNAL_POLL_INTERVAL"
_LEAST_POLL_SECONDS = 0.01
_POLL_SECONDS_FOR_EACH_HOST = 0.002
_FILES_FOR_EACH_HOST = 8
_OTHER_FILES = 1024


def tune_for(hosts: int) -> None:
    # Ansible goes through all hosts a thousand times a second, in search of one that needs a task.
    interval = max(_LEAST_POLL_SECONDS, _POLL_SECONDS_FOR_EACH_HOST * hosts)
    setattr(constants, _POLL_INTERVAL, max(getattr(constants, _POLL_INTERVAL), interval))
    # It holds several pipes to each worker.
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OTHER_FILES + _FILES_FOR_EACH_HOST * hosts
    if soft != resource.RLIM_INFINITY and soft < wanted:
        resource.setrlimit(
            resource.RLIMIT_NOFILE, (wanted if hard == resource.RLIM_INFINITY else min(wanted, hard), hard)
        )
    # What is loaded before a fork is shared. Otherwise each worker loads it again.
    filter_loader.get("bootmatrix.lab.needs_become")
    test_loader.get("failed")
    # A garbage collection writes to every object, and so copies the memory that was shared.
    gc.freeze()
    os.register_at_fork(after_in_child=gc.freeze)
