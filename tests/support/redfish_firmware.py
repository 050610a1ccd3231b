"""What sushy-tools lacks: staged attributes, and updates that take time, fail or wait for a reboot."""

import json
import threading
import urllib.request

from sushy_tools import error
from werkzeug import Request, Response

_SERVICE, _TASK = "/redfish/v1/UpdateService", "/redfish/v1/TaskService/Tasks/flash"
_MONITOR = "/redfish/v1/TaskService/TaskMonitors/flash"
_BMC_RESET = "/redfish/v1/Managers/1/Actions/Manager.Reset"
_SIMPLE = f"{_SERVICE}/Actions/UpdateService.SimpleUpdate"


class Firmware:
    def __init__(self, board):
        self.board = board
        self.may_finish = threading.Event()
        self.may_finish.set()
        self.needs_reboot = False
        self.ignored = set()
        """Attributes that are accepted and then not applied."""
        self.dropped_looks = 0
        self.maker = ""
        """It names a habit. `support.redfish_makers` has the BMCs of whole makers."""
        self.bmc_resets = 0
        self.image, self.looks = None, 0

    def get_bios(self):
        attributes = {
            name: int(text) if text.isdecimal() else text for name, text in self.board.now[1].items()
        }
        return attributes | {"AdminPassword": "hunter2", "Unset": None}

    def set_bios(self, attributes):
        present = self.get_bios()
        for name, value in attributes.items():
            if type(value) is not type(present[name]) or value == "Sideways":
                raise error.BadRequest(
                    f"The value {value} is not in the list of acceptable values for {name}"
                )
        self.board.stage({name: value for name, value in attributes.items() if name not in self.ignored})

    def around(self, app):
        def serve(environ, start_response):
            is_ours = environ["PATH_INFO"].startswith((_SERVICE, _TASK, _MONITOR, _BMC_RESET))
            return (self._answer(Request(environ)) if is_ours else app)(environ, start_response)

        return serve

    def _answer(self, request):
        if request.path == _TASK:
            return self._look()
        if request.path == _MONITOR:
            running = self._look()
            running.headers["Location"] = _MONITOR
            return running if running.status_code == 202 else Response(status=204)
        if request.path == _BMC_RESET:
            self.bmc_resets += 1
            return Response(status=204)
        if request.method == "GET":
            actions = {"#UpdateService.SimpleUpdate": {"target": _SIMPLE}}
            return _json({"MultipartHttpPushUri": f"{_SERVICE}/upload", "Actions": actions})
        if request.path == _SIMPLE:
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            with opener.open(request.json["ImageURI"]) as image:
                self.image = image.read().decode()
        else:
            self.image = request.files["UpdateFile"].read().decode()
        self.looks, self._is_written = 0, False
        if self.maker == "names no task":
            return Response(json.dumps({"Accepted": {"code": "Base.v1_4_0.Accepted"}}), 202)
        response = _task("New", status=202)
        response.headers["Location"] = _MONITOR if self.maker == "openbmc" else _TASK
        return response

    def _look(self):
        self.looks += 1
        if self.dropped_looks:
            self.dropped_looks -= 1
            return _json({}, 503)
        if self.maker == "asks for its reset" and self.looks < 6:
            asking = {"MessageId": "Base.1.16.ResetRequired", "MessageArgs": [_BMC_RESET, "GracefulRestart"]}
            return _task("Running", asking, status=202)
        if self.looks < 2 or not self.may_finish.is_set():
            return _task("Running", status=202)
        if self.image == "corrupt":
            return _task("Exception", {"Message": "The image's signature is not valid."})
        if not self._is_written:
            self._is_written = True
            self.board.flash(self.image)
        if self.needs_reboot and self.board.now[0] != self.image:
            reset = ["/redfish/v1/Systems/1/Actions/ComputerSystem.Reset", "GracefulRestart"]
            return _task("Pending", {"MessageId": "Base.1.16.ResetRequired", "MessageArgs": reset})
        return _task("Completed")


def _task(state, *messages, status=200):
    return _json({"@odata.type": "#Task.v1_4_3.Task", "TaskState": state, "Messages": messages}, status)


def _json(body, status=200):
    return Response(json.dumps(body), status, {"Location": _TASK}, mimetype="application/json")
