"""Fitting Ansible's main process to a large fleet. It has no variables for any of this."""

import gc
import resource

from ansible import constants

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
    # A collection in a worker writes to every object, and so copies the memory that it shared.
    gc.freeze()
