"""A Windows host's WinRM listener on loopback, for pywinrm and pypsrp.

It runs nothing. Every command prints the boot id, and the second is taken for the order to restart.
"""

import base64
import contextlib
import http.server
import json
import re
import struct
import threading
import uuid
from xml.sax.saxutils import escape

_NAMESPACES = {
    "s": "http://www.w3.org/2003/05/soap-envelope",
    "a": "http://schemas.xmlsoap.org/ws/2004/08/addressing",
    "x": "http://schemas.xmlsoap.org/ws/2004/09/transfer",
    "w": "http://schemas.dmtf.org/wbem/wsman/1/wsman.xsd",
    "rsp": "http://schemas.microsoft.com/wbem/wsman/1/windows/shell",
    "f": "http://schemas.microsoft.com/wbem/wsman/1/wsmanfault",
}
# These are message types of [MS-PSRP].
_CAPABILITY, _POOL_STATE, _OUTPUT, _PIPELINE_STATE = 0x10002, 0x21005, 0x41004, 0x41006
_NO_SHELL = "The request for the Windows Remote Shell failed because the shell was not found on the server."


class Listener:
    def __init__(self, outage):
        self.outage = list(outage)
        """Each says what becomes of one request after the order to restart: drop, busy, fault or answer."""
        self.boot_id, self.commands = str(uuid.uuid4()), 0
        self.shells = set()

    def reply(self, request):
        """Returns a status and a body, or None to drop the connection."""
        fate = self.outage.pop(0) if self.commands >= 2 and self.outage else "answer"
        if fate == "drop":
            return None
        if fate == "busy":
            return 503, ""
        action = re.search(r":Action[^>]*>[^<]*/(\w+)<", request)[1]
        named = re.search(r'Name="ShellId">([^<]+)<', request)
        shell = named[1] if named else str(uuid.uuid4()).upper()
        if fate == "fault" or (named and shell not in self.shells):
            return 500, _envelope(request, _fault(_NO_SHELL))
        return 200, _envelope(request, self._act(action, shell, request))

    def _act(self, action, shell, request):
        if action == "Create":
            self.shells.add(shell)
            selectors = f'<w:SelectorSet><w:Selector Name="ShellId">{shell}</w:Selector></w:SelectorSet>'
            created = f"<a:ReferenceParameters>{selectors}</a:ReferenceParameters>"
            return f"<x:ResourceCreated>{created}</x:ResourceCreated>"
        if action == "Command":
            return f"<rsp:CommandResponse><rsp:CommandId>{uuid.uuid4()}</rsp:CommandId></rsp:CommandResponse>"
        if action == "Delete":
            self.shells.remove(shell)
        if action != "Receive":
            return ""
        if "CommandId" not in request:
            versions = "".join(
                f'<Version N="{name}">2.3</Version>'
                for name in ("protocolversion", "PSVersion", "SerializationVersion")
            )
            opened = _object('<I32 N="RunspaceState">2</I32>')
            return _stream(_message(_CAPABILITY, _object(versions)) + _message(_POOL_STATE, opened))
        result = self._run()
        if "schemas.microsoft.com/powershell/" not in request:
            return _stream(result.encode(), is_done=True)
        completed = _message(_PIPELINE_STATE, _object('<I32 N="PipelineState">4</I32>'))
        return _stream(_message(_OUTPUT, f"<S>{escape(result)}</S>") + completed, is_done=True)

    def _run(self):
        result = {"status": 0, "output": f"@@bootmatrix boot_id\n{self.boot_id}"}
        self.commands += 1
        if self.commands == 2:
            self.boot_id = str(uuid.uuid4())
            self.shells.clear()
        return json.dumps({"changed": True, "result": result})


@contextlib.contextmanager
def wsman_listener(outage):
    listener = Listener(outage)

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            if reply := listener.reply(self.rfile.read(int(self.headers["Content-Length"])).decode()):
                self.send_response(reply[0])
                self.send_header("Content-Type", "application/soap+xml;charset=UTF-8")
                self.end_headers()
                self.wfile.write(reply[1].encode())

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        listener.port = server.server_port
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield listener
        finally:
            server.shutdown()


def _envelope(request, body):
    names = " ".join(f'xmlns:{name}="{address}"' for name, address in _NAMESPACES.items())
    header = f"<a:RelatesTo>{re.search(r':MessageID>([^<]+)<', request)[1]}</a:RelatesTo>"
    return f"<s:Envelope {names}><s:Header>{header}</s:Header><s:Body>{body}</s:Body></s:Envelope>"


def _fault(reason):
    code = "<s:Value>s:Sender</s:Value><s:Subcode><s:Value>w:InvalidSelectors</s:Value></s:Subcode>"
    detail = f'<f:WSManFault Code="2150858843"><f:Message>{reason}</f:Message></f:WSManFault>'
    return (
        f"<s:Fault><s:Code>{code}</s:Code><s:Reason><s:Text>{reason}</s:Text></s:Reason>"
        f"<s:Detail>{detail}</s:Detail></s:Fault>"
    )


def _stream(data, is_done=False):
    done = f'<rsp:CommandState State="{_NAMESPACES["rsp"]}/CommandState/Done">'
    done += "<rsp:ExitCode>0</rsp:ExitCode></rsp:CommandState>"
    stream = f'<rsp:Stream Name="stdout">{base64.b64encode(data).decode()}</rsp:Stream>'
    return f"<rsp:ReceiveResponse>{stream}{done * is_done}</rsp:ReceiveResponse>"


def _object(members):
    return f'<Obj RefId="0"><MS>{members}</MS></Obj>'


def _message(kind, xml):
    data = struct.pack("<II32x", 1, kind) + xml.encode()
    return struct.pack(">QQBI", kind, 0, 3, len(data)) + data
