import datetime
import io

import openpyxl
import pytest

from arena.errors import InputError
from arena.league.roster_files import MAX_BYTES, MAX_PEOPLE, read_roster
from tests.league.classroom import zip_bytes

PLAIN = "name,id,team,alias\nZoë Åberg,007,Red,\nSam Roe,s2,,Spinner\n"
PEOPLE = [("Zoë Åberg", "007", "Red", ""), ("Sam Roe", "s2", "", "Spinner")]


def people(content):
    rows = read_roster(content.encode() if isinstance(content, str) else content, "roster")
    return [(row.name, row.id, row.team, row.alias) for row in rows]


def workbook(*sheets, formats=None, merged=None):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
        for cell, form in (formats or {}).items():
            sheet[cell].number_format = form
        if merged:
            sheet.merge_cells(merged)
    book.save(content)
    return content.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
        PLAIN.replace(",", "\t").encode("utf-16"),
        f"```\n{PLAIN}---,---\n```",
        "sep=;\n" + PLAIN.replace(",", ";"),
        "Games, autumn\n\n" + PLAIN.replace("name,id", " Full Name , ID").replace("\nSam", "\n,,,\n Sam "),
        PLAIN.replace("007", '="007"').replace("\n", ",\r"),
        PLAIN.replace("\nSam", "\nname,id,team,alias\nSam"),
    ],
)
def test_a_roster_reads_the_same_however_it_was_saved(content):
    assert people(content) == PEOPLE


def test_a_workbook_gives_its_numbers_as_they_are_shown():
    rows = [["Games"], [], ["Name", "ID", "Team"], ["Ann", 7, 3.0], ["Bo", 123456789012.0], ["Cy", "008"]]
    content = workbook(rows, [["Notes"]], formats={"B4": "00000"})
    assert people(content) == [("Ann", "00007", "3", ""), ("Bo", "123456789012", "", ""), ("Cy", "008", "", "")]
    assert [row.line for row in read_roster(content, "roster")] == [4, 5, 6]


@pytest.mark.parametrize(
    ("content", "id", "team"),
    [
        ('"First name",Surname,"ID number","Email address",Groups\nAnn,van Dam,s1,a@example.org,Red', "s1", "Red"),
        ('"First name","Last name","ID number","Email address"\nAnn,van Dam,,a@example.org', "a@example.org", ""),
        ('Identifier,"Full name",Status,Group\nParticipant 71,Ann van Dam,Submitted,Default group', "71", ""),
        (
            "Student,ID,SIS User ID,SIS Login ID,Section,Bot (5)\n,,,,,Manual Posting\n    Points Possible,,,,,10\n"
            '"van Dam, Ann",71,s1,avd,A,\n"Student, Test",99,,,A,',
            "71",
            "",
        ),
        ('name,canvas_user_id,user_id,login_id,group_name\n"van Dam, Ann",71,s1,avd,Red', "71", "Red"),
        ('"Last Name"\t"First Name"\t"Username"\t"Student ID"\n"van Dam"\t"Ann"\t"avd"\t"s1"', "avd", ""),
        (
            "First Name,Last Name,SID,Email,Role\nAnn,van Dam,s1,a@example.org,Student\nT,Utor,,t@example.org,TA",
            "s1",
            "",
        ),
        ("OrgDefinedId,Username,Last Name,First Name,End-of-Line Indicator\n#001,#avd,van Dam,Ann,#", "001", ""),
        ("Name;Surname\nAnn;van Dam", "", ""),
    ],
)
def test_a_platforms_export_is_a_roster(content, id, team):
    assert people(content) == [("Ann van Dam", id, team, "")]


def test_a_team_in_a_merged_cell_is_each_of_its_rows():
    content = workbook([["name", "team"], ["Ann", "Red"], ["Bo"], ["Cy"]], merged="B2:B3")
    assert [team for _, _, team, _ in people(content)] == ["Red", "Red", ""]


def test_namesakes_with_ids_are_two_people_and_a_typed_name_keeps_its_order():
    assert people('name,id\n"Lee, Sam",1\n"Lee, Sam",2') == [("Lee, Sam", "1", "", ""), ("Lee, Sam", "2", "", "")]


BAD = {
    "line 2 isn't UTF-8": PLAIN.encode("cp1252"),
    "line 3: a spreadsheet has rounded the id to 1.23E": "name,id\n\nAnn,1.23E+07",
    "rounded the id to 1,23E": "name;id\nAnn;1,23E+07",
    "line 2: a spreadsheet has rounded": workbook([["name", "id"], ["Ann", 1234567890123456789]]),
    "line 2: a spreadsheet has made a date": workbook([["name", "team"], ["Ann", datetime.date(2030, 1, 2)]]),
    "line 2 holds #N/A": "name,team\nAnn,#N/A",
    "lines 2 and 3 both have the id S1": "name,id\nAnn,s1\nBo,S1",
    "lines 2 and 3 are both ann": "name,id\nAnn,1\nann,",
    "line 3 has no name": "name,id\nAnn,1\n,2",
    "line 2: the alias can't be": "name,alias\nAnn," + "x" * 65,
    "line 2 has more cells": "name,id\nLee, Sam,1",
    "line 2 isn't CSV": 'name,notes\nAnn,"open\nBo,',
    "several groups": 'name,groups\nAnn,"Red, Tuesday"',
    "two columns called 'id'": "name,id,ID\nAnn,1,2",
    "no name column": "Ann,1\nBo,2",
    "has no name column": b"",
    "nobody under it": "name\n",
    "old .xls": b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1",
    "isn't a whole .xlsx": zip_bytes({"content.xml": ""}),
    "names on the sheets": workbook([["name"], ["Ann"]], [["name"], ["Bo"]]),
    "over 4 MiB": " " * (MAX_BYTES + 1),
    "MiB unpacked": zip_bytes({"sheet.xml": " " * (33 << 20)}),
    "more than 5,000 rows": "name\n" + "Ann\n" * (MAX_PEOPLE + 1),
}


@pytest.mark.parametrize("cause", BAD)
def test_a_doubtful_roster_is_refused_with_its_cause(cause):
    with pytest.raises(InputError, match=cause):
        people(BAD[cause])
