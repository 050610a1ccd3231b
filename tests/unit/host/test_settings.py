import pytest

from bootmatrix.host.commands import run_command
from bootmatrix.host.power import reset_power
from bootmatrix.host.settings import read_settings
from bootmatrix.util.errors import BootmatrixError, InputError

BMC = {"address": "bmc.invalid", "username": "admin", "password": "hunter2"}


def settings(**variables):
    return read_settings("one", {f"bootmatrix_{name}": value for name, value in variables.items()})


def test_values_are_read_as_an_ini_inventory_gives_them():
    read = settings(reboot_timeout="90", ignore="logged_in, encryption", size=None)
    assert (read.reboot_timeout, read.ignore, read.size) == (90, ["logged_in", "encryption"], "full")


def test_a_password_of_digits_is_text_and_is_never_shown():
    read = settings(power={"ipmi": BMC | {"password": 98765}})
    assert read.power.ipmi.password.get_secret_value() == "98765"
    assert "98765" not in repr(read) + read.model_dump_json()


@pytest.mark.parametrize(
    ("variables", "words"),
    [
        ({"reboot_timout": 5}, "Did you mean 'bootmatrix_reboot_timeout'?"),
        ({"reboot_timeout": 0}, "bootmatrix_reboot_timeout: must be greater than 0"),
        ({"work_directory": "relative"}, "bootmatrix_work_directory: give a full path"),
        ({"ignore": ["controller"]}, "'logged_in'"),
        ({"power": {}}, "exactly one of"),
        ({"power": {"redfish": BMC, "ipmi": BMC}}, "exactly one of"),
        ({"power": "hunter2"}, "bootmatrix_power: give a mapping. Its keys can be redfish, ipmi, command"),
        ({"power": {"ipmi": {"username": "admin"}}}, "bootmatrix_power.ipmi.address is missing. Add it."),
        ({"power": {"redfish": BMC | {"pasword": "hunter2"}}}, "Did you mean 'password'?"),
        ({"power": {"redfish": {"password:hunter2": None}}}, "bootmatrix_power.redfish.password"),
        (
            {"power": {"ipmi": BMC | {"port": "hunter2"}}},
            "bootmatrix_power.ipmi.port: must be a whole number.",
        ),
        ({"power": {"ipmi": BMC | {"password": None}}}, "bootmatrix_power.ipmi.password"),
        ({"power": {"ipmi": BMC | {"password": False}}}, "in quotes"),
        ({"command_environment": {"KEY": ["hunter2"]}}, "bootmatrix_command_environment.KEY"),
        ({"console_command": {"hunter2": 1}}, "bootmatrix_console_command: give a list"),
    ],
)
def test_a_mistake_is_named_and_no_value_is_quoted(variables, words):
    with pytest.raises(InputError, match="in the inventory, for one") as caught:
        settings(**variables)
    assert words in str(caught.value)
    assert "hunter2" not in str(caught.value)


def test_a_commands_secret_travels_in_its_environment_and_is_blanked():
    read = settings(power={"command": 'echo "bad key $KEY"; exit 3'}, command_environment={"KEY": "hunter2"})
    with pytest.raises(BootmatrixError, match=r"^exit status 3: bad key \*{8}$"):
        reset_power(read.power, read)


def test_a_command_in_a_list_meets_no_shell():
    assert run_command(["echo", "$HOME; *"], settings(), 60).output == "$HOME; *\n"
    assert run_command(["/no/such/program"], settings(), 60).status == 127


def test_a_command_that_never_ends_is_ended():
    assert run_command("sleep 600", settings(), 0.05).status is None


IMAGE = {"version": "1.80", "file": "a.rom", "sha256": "0" * 64}


@pytest.mark.parametrize(
    ("bios", "words"),
    [
        ({"images": [IMAGE | {"version": 1.8}]}, 'images.0.version: give it in quotes, such as "1.80"'),
        ({"images": [IMAGE | {"sha256": "abc"}]}, "64 hexadecimal digits"),
        ({"images": [{"version": "1.80", "file": "a.rom"}]}, "images.0.sha256 is missing"),
        ({"images": [IMAGE | {"url": "http://images.example/a.rom"}]}, "exactly one of file and url"),
        ({"images": [IMAGE | {"sha265": ""}]}, "Did you mean 'sha256'?"),
        ({"allow_flsah": True}, "Did you mean 'allow_flash'?"),
        ({"commands": {"set": "true"}}, "give read too"),
        ({"commands": {"flash": "true"}, "by_hand": True}, "at most one of"),
        ({"usual_attributes": {"Turbo": True}}, "give it as text, in quotes"),
    ],
)
def test_mistakes_in_the_bios_control(bios, words):
    with pytest.raises(InputError) as caught:
        read_settings("one", {"bootmatrix_bios": bios})
    assert words in str(caught.value)
