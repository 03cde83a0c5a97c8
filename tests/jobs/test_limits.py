"""Past a stated limit, the real command refuses without taking the memory that the input asks for."""

import resource
import struct
import subprocess
import zipfile
import zlib

import openpyxl
import pytest
import xlwt

from tests.ingest.ods import cell, row, save_ods
from tests.support.lab import counts

CAP = 2**30


def capped(program, *arguments):
    return subprocess.run(
        [program, *map(str, arguments)],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (CAP, CAP)),
    )


def sparse(path, size, start=b""):
    with path.open("wb") as file:
        file.write(start)
        file.truncate(size)
    return path


def png_claiming(side):
    chunks = [
        b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0),
        b"IDAT" + zlib.compress(b""),
        b"IEND",
    ]
    framed = (struct.pack(">I", len(one) - 4) + one + struct.pack(">I", zlib.crc32(one)) for one in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def test_photos_past_a_limit_cost_a_row_each(lab, program):
    lab.draw(1)
    (lab.photos / "002A05.png").write_bytes(png_claiming(60_000))
    sparse(lab.photos / "003A05.JPG", 2 * CAP)
    done = capped(program, "run", lab.photos, "--db", lab.db, "--models", lab.models, "--workers", 1)
    assert done.returncode == 0, done.stderr
    assert counts(lab.study.status(), "ingest") == {"ok": 1, "too_large": 2}
    assert counts(lab.study.status(), "measure") == {"ok": 1}


def long_file(home):
    return sparse(home / "t.csv", 5 * CAP, b"file,age,v\na.jpg,4,5\n")


def long_line(home):
    (home / "t.csv").write_text("file,age,v\na.jpg,4," + "5" * 2**22)
    return home / "t.csv"


def wide_table(home):
    (home / "t.csv").write_text("file,age,v," + ",".join(f"c{n}" for n in range(50_000)) + "\na.jpg,4,5\n")
    return home / "t.csv"


def stray_cell(home, place="XFD1048576"):
    book = openpyxl.Workbook()
    book.active.append(["file", "age", "v"])
    book.active.append(["a.jpg", 4, 5])
    book.active[place] = 1
    book.save(home / "t.xlsx")
    return home / "t.xlsx"


def nearer_stray_cell(home):
    return stray_cell(home, "CL1000000")


def stray_cell_in_ods(home):
    gap = row("<table:table-cell/>", repeats=90_000)
    stray = row('<table:table-cell table:number-columns-repeated="1000"/>', cell("x"))
    return save_ods(home / "t.ods", row(*map(cell, ["file", "age", "v"])), gap, stray)


def stray_cells_in_xls(home):
    book = xlwt.Workbook()
    for name in "abc":
        sheet = book.add_sheet(name)
        sheet.write(0, 0, "file")
        sheet.write(65_535, 255, 1)
    book.save(home / "t.xls")
    return home / "t.xls"


def swelling_workbook(home):
    with (
        zipfile.ZipFile(stray_cell(home, "A3"), "a", zipfile.ZIP_DEFLATED, compresslevel=1) as book,
        book.open("xl/sharedStrings2.xml", "w", force_zip64=True) as part,
    ):
        for _ in range(1100):
            part.write(bytes(2**20))
    return home / "t.xlsx"


@pytest.mark.parametrize(
    "table",
    [
        long_file,
        long_line,
        wide_table,
        stray_cell,
        nearer_stray_cell,
        stray_cell_in_ods,
        stray_cells_in_xls,
        swelling_workbook,
    ],
)
def test_tables_past_a_limit_are_refused(lab, program, table):
    done = capped(program, "import", table(lab.home), "--estimate", "v", "--db", lab.db)
    assert (done.returncode, "limit" in done.stderr, lab.db.exists()) == (2, True, False), done.stderr[-500:]


def test_a_far_cell_that_is_only_formatted_is_within_the_limit(lab, program):
    book = openpyxl.load_workbook(stray_cell(lab.home, "D2"))
    book.active["CL1000000"].number_format = "0.00"
    book.save(lab.home / "t.xlsx")
    done = capped(program, "import", lab.home / "t.xlsx", "--estimate", "v", "--db", lab.db)
    assert done.returncode == 0, done.stderr[-500:]
    assert lab.study.accuracy()["mae"].item() == 1
