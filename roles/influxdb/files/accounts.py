"""Runs beside InfluxDB 1.x, and gives it the database and accounts that standard input names as JSON.

Prints one line for each change, and never a password. Needs only the standard library of Python 3.8.
"""

from __future__ import annotations

import base64
import http.client
import json
import ssl
import sys
import time
from contextlib import closing
from typing import Any, NamedTuple
from urllib.parse import urlencode

START_SECONDS = 300
"""A server with a long history opens every shard before it listens."""


class Account(NamedTuple):
    name: str
    password: str


class Server:
    def __init__(self, address: str, port: int, tls: bool) -> None:
        self._address = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address)
        self._port = port
        self._tls = tls

    def wait(self) -> None:
        deadline = time.monotonic() + START_SECONDS
        while True:
            try:
                with closing(self._connection()) as connection:
                    return connection.connect()
            except OSError as error:
                if time.monotonic() > deadline:
                    sys.exit(f"InfluxDB does not answer ({error}). See: journalctl -u influxdb")
                time.sleep(0.5)

    def ask(self, account: Account, statement: str) -> tuple[int, dict[str, Any]]:
        headers = {
            "Authorization": "Basic " + base64.b64encode(":".join(account).encode()).decode(),
            "Content-Type": "application/x-www-form-urlencoded",
        }
        with closing(self._connection()) as connection:
            connection.request("POST", "/query", urlencode({"q": statement}), headers)
            response = connection.getresponse()
            answer = json.load(response)
        return response.status, answer.get("results", [answer])[0]

    def run(self, account: Account, statement: str) -> list[list[Any]]:
        _, result = self.ask(account, statement)
        if "error" in result:
            sys.exit(f"InfluxDB refused {' '.join(statement.split()[:2])}: {result['error']}")
        return [row for series in result.get("series", []) for row in series.get("values", [])]

    def _connection(self) -> http.client.HTTPConnection:
        if not self._tls:
            return http.client.HTTPConnection(self._address, self._port, timeout=120)
        # The server is on this very machine, and its certificate is for the name that others use.
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        return http.client.HTTPSConnection(self._address, self._port, timeout=120, context=context)


def quoted(text: str, mark: str = '"') -> str:
    return mark + text.replace("\\", "\\\\").replace(mark, "\\" + mark) + mark


def secret(account: Account) -> str:
    return quoted(account.password, "'")


def check(database: str, accounts: list[Account]) -> None:
    if len({account.name for account in accounts}) < len(accounts):
        sys.exit("The admin, write and read users need three different names.")
    for name, password in accounts:
        if not name or ":" in name or not name.isprintable():
            sys.exit(f"{name!r} cannot be a user's name. Choose one without a colon.")
        if not password.isprintable() or password != password.strip():
            sys.exit(f"The password of {name} has a line break, or a space at one end. Remove it.")
    if not database or "/" in database or not database.isprintable():
        sys.exit(f"{database!r} cannot be the database's name. Choose one without a slash.")


def ensure_admin(server: Server, admin: Account) -> None:
    status, result = server.ask(admin, "SHOW USERS")
    if status == 401:
        sys.exit(
            f"InfluxDB has an administrator already, and refuses the password given for {admin.name}. "
            "Set influxdb_admin_user and influxdb_admin_password to that administrator's."
        )
    if "create admin user first" in result.get("error", ""):
        server.run(
            admin, f"CREATE USER {quoted(admin.name)} WITH PASSWORD {secret(admin)} WITH ALL PRIVILEGES"
        )
        print(f"created {admin.name}")


def ensure_database(server: Server, admin: Account, database: str) -> None:
    if [database] not in server.run(admin, "SHOW DATABASES"):
        server.run(admin, f"CREATE DATABASE {quoted(database)}")
        print(f"created the database {database}")


def ensure_user(server: Server, admin: Account, user: Account, privilege: str, database: str) -> None:
    name = quoted(user.name)
    if user.name not in [row[0] for row in server.run(admin, "SHOW USERS")]:
        server.run(admin, f"CREATE USER {name} WITH PASSWORD {secret(user)}")
        print(f"created {user.name}")
    elif server.ask(user, "SHOW DATABASES")[0] == 401:
        server.run(admin, f"SET PASSWORD FOR {name} = {secret(user)}")
        print(f"changed the password of {user.name}")
    if [database, privilege] not in server.run(admin, f"SHOW GRANTS FOR {name}"):
        server.run(admin, f"GRANT {privilege} ON {quoted(database)} TO {name}")
        print(f"granted {privilege} to {user.name}")


def main() -> None:
    wanted = json.load(sys.stdin)
    admin, writer, reader = (Account(*wanted[key]) for key in ("admin", "write", "read"))
    check(wanted["database"], [admin, writer, reader])
    server = Server(wanted["address"], int(wanted["port"]), wanted["tls"])
    server.wait()
    try:
        ensure_admin(server, admin)
        ensure_database(server, admin, wanted["database"])
        ensure_user(server, admin, writer, "WRITE", wanted["database"])
        ensure_user(server, admin, reader, "READ", wanted["database"])
    except (OSError, ValueError, http.client.HTTPException) as error:
        sys.exit(f"Port {wanted['port']} does not answer as InfluxDB 1.x does ({error}). Check what uses it.")


if __name__ == "__main__":
    main()
