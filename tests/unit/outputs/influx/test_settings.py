import pytest

from bootmatrix.outputs.influx.settings import read_settings
from bootmatrix.util.errors import InputError

URL = "http://127.0.0.1:1"


def test_only_the_address_is_needed():
    settings = read_settings({"INFLUX_URL": f" {URL}/ ", "INFLUX_TOKEN": "hunter2\r\n", "INFLUX_BUCKET": ""})
    assert (settings.url, settings.bucket, settings.token) == (URL, "bootmatrix", "hunter2")
    assert "hunter2" not in repr(settings)


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"INFLUX_URL": ""}, "INFLUX_URL is not set"),
        ({"INFLUX_URL": "127.0.0.1:1"}, "not an http or https address"),
        ({"INFLUX_URL": "http://lab:hunter2"}, "not an http or https address"),
        ({"INFLUX_URL": "http://lab:hunter2@127.0.0.1:1"}, "holds a login"),
        ({"INFLUX_URL": f"{URL}/write?u=lab&p=hunter2"}, "holds a login or a query"),
        ({"INFLUX_TOKEN": "hunter2\nmore"}, "INFLUX_TOKEN holds a line break"),
        ({"INFLUX_CA_CERT": __file__}, "not name a readable PEM certificate"),
    ],
)
def test_a_bad_variable_is_named_but_not_repeated(variables, message):
    with pytest.raises(InputError, match=message) as refusal:
        read_settings({"INFLUX_URL": URL} | variables)
    assert "hunter2" not in str(refusal.value)
