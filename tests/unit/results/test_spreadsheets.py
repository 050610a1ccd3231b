import io
import zipfile

import pytest
from support.cli import bootmatrix
from support.tables import HEADER, load_table, write_table

from bootmatrix.results.sources import load_sources
from bootmatrix.util.errors import InputError


def zipped(name, text):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr(name, text)
    return buffer.getvalue()


OLE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(504)
# These have only the start and the mark of each format.
SPREADSHEETS = {
    "xlsx": zipped("xl/workbook.xml", "<workbook/>"),
    "ods": zipped("mimetype", "application/vnd.oasis.opendocument.spreadsheet"),
    "xls": OLE + "Workbook".encode("utf-16-le"),
    "xml": b'<?xml version="1.0"?>\n<Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet"/>',
}


@pytest.mark.parametrize("kind", SPREADSHEETS)
@pytest.mark.parametrize("is_renamed", [False, True])
def test_a_spreadsheet_file_is_told_how_to_be_saved(tmp_path, kind, is_renamed):
    file = tmp_path / f"results.{'csv' if is_renamed else kind}"
    file.write_bytes(SPREADSHEETS[kind])
    with pytest.raises(InputError, match=f"is a spreadsheet file.*Save the sheet as CSV.*{HEADER}"):
        load_sources([file])


def test_a_folder_with_only_a_spreadsheet_is_told_the_same(tmp_path):
    (tmp_path / "Results.XLSX").write_bytes(SPREADSHEETS["xlsx"])
    finished = bootmatrix("compare", tmp_path)
    assert finished.status == 2
    assert "Results.XLSX is a spreadsheet. Save the sheet as CSV" in finished.stderr


def test_text_under_the_name_of_a_spreadsheet_is_read(tmp_path):
    file = write_table(tmp_path, "h,a,1,w,m,5,s,lower", name="export.xls")
    assert load_sources([file]).samples["value"].to_list() == [5]


@pytest.mark.parametrize(
    ("lines", "told"),
    [
        (["workload,default,off", "fio,100,120"], "row 1: .* each config .'default', 'off'."),
        (["Costs", "", "Test;default;off", "fio;1,5 s;1,2 s"], "row 3: .* each config .'default', 'off'."),
        (["workload\t6.1\t6.12", "fio\t\t120", "dd\t3\t4"], "each config .'6.1', '6.12'."),
        (["host,round,workload,metric,unit,better,a,b,c,d", "h,1,w,m,s,lower,1,2,3,4"], "'c', ...."),
        (["host,workload,value_on,value_off", "h,w,1,2"], "each config .'value_on', 'value_off'."),
        (["host,config,round,fio,nginx", "h,a,1,2,3"], "each workload .'fio', 'nginx'."),
        (["host,config,workload,metric,boot1,boot2,boot3", "h,a,w,m,1,2,3"], "each round .'boot1'"),
    ],
)
def test_a_table_with_values_side_by_side_is_told_how_to_be_reshaped(tmp_path, lines, told):
    with pytest.raises(InputError, match=f"{told}.*Reshape it to one row for each value.*{HEADER}"):
        load_table(tmp_path, *lines[1:], header=lines[0])


@pytest.mark.parametrize(
    ("header", "told"),
    [
        ("h,a,1,w,m,4,s,lower", "no header"),
        ("host,config,boot,workload,metric,result,unit,better", "no column round, value"),
        ("host,conf,rnd,workload,metric,valeu,unit,better", "Is 'valeu' meant to be value"),
        ("host,kernel,round,workload,metric,result,unit,better", "no column config, value"),
    ],
)
def test_a_table_that_only_lacks_the_right_names_is_not_told_to_be_reshaped(tmp_path, header, told):
    with pytest.raises(InputError, match=told):
        load_table(tmp_path, "h,a,1,w,m,5,s,lower", header=header)
