"""Ansible loads a collection's callback only where a setting names it, but always one beside the playbook."""

from ansible_collections.bootmatrix.lab.plugins.callback import guard


class CallbackModule(guard.CallbackModule):
    pass
