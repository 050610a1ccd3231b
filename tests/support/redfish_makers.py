"""Stand-ins for the BMCs of Dell, HPE, Supermicro and Lenovo, in front of sushy-tools.

Each insists on what its maker's own clients send. Which omissions a real one tolerates is unknown.
"""

import io
import json

from support.redfish import PASSWORD
from support.redfish_firmware import Firmware
from werkzeug import Request, Response

SERVICE, TASKS = "/redfish/v1/UpdateService", "/redfish/v1/TaskService/Tasks"
SESSIONS, KEY = "/redfish/v1/SessionService/Sessions", "5e55i0nkey"
SIMPLE = f"{SERVICE}/Actions/UpdateService.SimpleUpdate"
AT_ONCE = {"@Redfish.OperationApplyTime": "Immediate"}


def reply(body=None, status=200, **headers):
    return Response(json.dumps(body or {}), status, headers, mimetype="application/json")


def refusal(*details, status=400):
    return reply({"error": {"@Message.ExtendedInfo": details}}, status)


class Maker(Firmware):
    root, system = {}, {}

    def __init__(self, board):
        super().__init__(board)
        self.service = {"MultipartHttpPushUri": f"{SERVICE}/upload"}
        self.sessions, self.patches, self.busy_reads = 0, [], 0
        self.read_only = lambda: set()
        self.lagging_reads, self._stale = 0, None
        self.parameters = None
        self._looks_left = 0

    def get_bios(self):
        if self._stale and self.lagging_reads:
            self.lagging_reads -= 1
            return self._stale
        return super().get_bios()

    def around(self, app):
        def serve(environ, start_response):
            request = Request(environ)
            # werkzeug reads what is left of a request until the client hangs up, which Dell's does not.
            environ["wsgi.input"] = io.BytesIO(request.get_data())
            path = request.path.rstrip("/")
            response = self._guard(request, path) or self.answer(request, path)
            if response is None:
                response = Response.from_app(app, environ, buffered=True)
                if response.status_code == 200 and response.is_json:
                    response = reply(response.json | self.additions(path), ETag='W/"1"')
            return response(environ, start_response)

        return serve

    def _guard(self, request, path):
        if path == SESSIONS and request.json == {"UserName": "admin", "Password": PASSWORD}:
            self.sessions += 1
            return reply({"Id": "1"}, 201, Location=f"{SESSIONS}/1", **{"X-Auth-Token": KEY})
        has_login = request.authorization and request.authorization.password == PASSWORD
        if not (has_login or request.headers.get("X-Auth-Token") == KEY or path == "/redfish/v1"):
            return refusal({"Message": "The login is not valid."}, status=401)
        if path == f"{SESSIONS}/1":
            self.sessions -= 1
            return reply()
        if path.endswith("/BIOS") and self.busy_reads:
            self.busy_reads -= 1
            return refusal({"Message": "The service is temporarily unavailable."}, status=503)
        return None

    def additions(self, path):
        if path.endswith("/BIOS/Settings"):
            (_, now), (_, staged) = self.board.now, self.board.next
            return {"Attributes": {name: text for name, text in staged.items() if now[name] != text}}
        return self.root if path == "/redfish/v1" else self.system if path.count("/") == 4 else {}

    def answer(self, request, path):
        if request.method == "PATCH":
            return self.patch(request)
        if path == SERVICE:
            return reply(self.service)
        if path == f"{SERVICE}/upload":
            self.parameters = {name: json.loads(text) for name, text in request.form.items()}
            if not self.takes(self.parameters):
                return refusal({"Message": "A parameter is missing."})
            self.receive(request.files["UpdateFile"])
            return self.accepted()
        return reply(self.task()) if path.startswith(TASKS) else None

    def patch(self, request):
        attributes = request.json["Attributes"]
        if request.headers.get("If-Match") != 'W/"1"':
            return refusal({"Message": "A precondition is required."}, status=428)
        if names := self.read_only() & attributes.keys():
            words = "Unable to modify the attribute because the attribute is read-only."
            return refusal(*({"Message": words, "RelatedProperties": [f"#/Attributes/{n}"]} for n in names))
        self.patches.append(attributes)
        self.set_bios(attributes)
        return reply()

    def takes(self, parameters):
        return True

    def accepted(self):
        return reply({"TaskState": "New", "@odata.id": f"{TASKS}/1"}, 202)

    def receive(self, file):
        self.image, self._looks_left, self._stale = file.read().decode(), 2, super().get_bios()

    def progress(self):
        self._looks_left -= 1
        if self._looks_left == 0 and self.image != "corrupt":
            self.board.flash(self.image)
        return "Running" if self._looks_left > 0 else "Exception" if self.image == "corrupt" else "Completed"

    def task(self):
        return {"@odata.type": "#Task.v1_4_3.Task", "TaskState": self.progress()}


class Supermicro(Maker):
    root = {"Vendor": "Supermicro"}  # noqa: RUF012

    def takes(self, parameters):
        given = parameters["UpdateParameters"]
        flags = given.get("Oem", {}).get("Supermicro", {}).get("BIOS", {})
        is_for_bios = [target.rpartition("/")[2] for target in given.get("Targets", [])] == ["BIOS"]
        return is_for_bios and "@Redfish.OperationApplyTime" in given and flags.get("PreserveSMBIOS")

    def accepted(self):
        return reply({"Accepted": {"code": "Base.v1_4_0.Accepted"}}, 202, Location=f"{TASKS}/1")


class Lenovo(Maker):
    root = {"Vendor": "Lenovo"}  # noqa: RUF012

    def takes(self, parameters):
        return parameters == {"UpdateParameters": {"Targets": []} | AT_ONCE}


class LenovoSr635(Maker):
    root, system = {"Vendor": "AMI"}, {"Id": "Self", "Manufacturer": "Lenovo"}

    def takes(self, parameters):
        return parameters == {
            "UpdateParameters": {"Targets": ["/redfish/v1/Managers/Self"]},
            "OemParameters": {"FlashType": "UEFIUpdate", "UploadSelector": "Default"},
        }


class Hpe(Maker):
    root = {"Oem": {"Hpe": {}}}  # noqa: RUF012
    state = "Complete"
    stale_looks = 0
    """For so many looks after an upload, the state is still that of the update before it."""

    def answer(self, request, path):
        if path == SERVICE:
            if self._looks_left > 0 and self.stale_looks:
                self.stale_looks -= 1
            elif self._looks_left > 0:
                states = {"Running": "Writing", "Completed": "Complete", "Exception": "Error"}
                self.state = states[self.progress()]
            hpe = {"State": self.state, "Result": {"MessageId": "iLO.2.14.UpdateBadSignature"}}
            return reply({"HttpPushUri": "/cgi-bin/uploadFile", "Oem": {"Hpe": hpe}})
        if path == "/cgi-bin/uploadFile":
            keys = request.form.get("sessionKey"), request.cookies.get("sessionKey")
            if keys != (KEY, KEY) or not json.loads(request.form["parameters"])["UpdateTarget"]:
                return refusal({"MessageId": "iLO.2.14.UpdateBadParameter"})
            self.receive(request.files["file"])
            return reply()
        return super().answer(request, path)


class Dell(Maker):
    """A change is a job, which the host's next boot runs."""

    root = {"Vendor": "Dell"}  # noqa: RUF012
    _MANAGER, _INVENTORY = "/redfish/v1/Managers/iDRAC.Embedded.1", f"{SERVICE}/FirmwareInventory"

    def __init__(self, board):
        super().__init__(board)
        action = {"target": SIMPLE, "TransferProtocol@Redfish.AllowableValues": ["HTTP"]}
        self.service = {
            "HttpPushUri": self._INVENTORY,
            "FirmwareInventory": {"@odata.id": self._INVENTORY},
            "Actions": {"#UpdateService.SimpleUpdate": action},
        }
        self.deleted, self._job = [], ""
        self.other_jobs = []

    @property
    def job(self):
        return self._job if self.board.now[1] != self.board.next[1] else ""

    def schedule(self, job, attributes):
        self._job = job
        self.board.stage(attributes)

    def answer(self, request, path):
        if path.startswith(self._MANAGER):
            return self._manage(request, path.removeprefix(self._MANAGER))
        if path == self._INVENTORY and request.method == "GET":
            return reply(ETag='"inventory"')
        if path == self._INVENTORY and request.headers.get("If-Match") == '"inventory"':
            self.receive(request.files["file"])
            if self.image == "foreign":
                return refusal({"Message": "The package is not for this system."})
            return reply(status=201, Location=f"{self._INVENTORY}/Available-159")
        # Dell's module sends this with the content type of its upload.
        if path == SIMPLE and json.loads(request.get_data())["ImageURI"].endswith("/Available-159"):
            return reply(status=202, Location=f"{TASKS}/JID_900")
        return super().answer(request, path)

    def _manage(self, request, path):
        if path == "/Oem/Dell/Jobs":
            done = {"Id": "JID_1", "JobType": "BIOSConfiguration", "JobState": "Completed"}
            pending = done | {"Id": self.job, "Name": "Configure: BIOS.Setup.1-1", "JobState": "Scheduled"}
            return reply({"Members": [done, *[pending] * bool(self.job), *self.other_jobs]})
        if request.method == "DELETE":
            self.deleted.append(path.rpartition("/")[2])
            self.board.stage(self.board.now[1])
        return reply({"Model": "14G Monolithic", "FirmwareVersion": "7.00.00.00"})

    def patch(self, request):
        if self.job:
            words = "Pending configuration values are already committed."
            return refusal({"MessageId": "IDRAC.2.9.SYS011", "Message": words})
        if request.json.get("@Redfish.SettingsApplyTime") != {"ApplyTime": "OnReset"}:
            return reply()
        if (response := super().patch(request)).status_code != 200:
            return response
        self._job = f"JID_10{len(self.patches)}"
        return reply(status=202, Location=f"{TASKS}/{self._job}")

    def task(self):
        task = super().task()
        if task["TaskState"] == "Completed" and self.board.now[0] != self.image:
            return task | {"TaskState": "Starting", "Messages": [{"MessageId": "IDRAC.2.9.JCP001"}]}
        return task
