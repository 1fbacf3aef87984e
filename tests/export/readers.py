"""Reads each format with a library that had no part in writing it."""

import csv
import json
import re
from xml.etree import ElementTree

import duckdb
import openpyxl
import sqlalchemy as sql

from tests.support.project import read_tsv


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def read_json(path):
    return json.loads(path.read_bytes())


def read_jsonl(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def read_xml(path):
    return [{field.tag: field.text or "" for field in row} for row in ElementTree.parse(path).getroot()]


def read_parquet(path):
    table = duckdb.read_parquet(str(path))
    return [dict(zip(table.columns, row, strict=True)) for row in table.fetchall()]


def read_xlsx(path):
    rows = []
    for sheet in openpyxl.load_workbook(path):
        header, *body = sheet.iter_rows()
        assert not any(cell.data_type == "f" or cell.hyperlink for row in (header, *body) for cell in row)
        rows += [{name.value: _cell(cell.value) for name, cell in zip(header, row, strict=True)} for row in body]
    return rows


def _cell(value):
    """openpyxl leaves in place the escapes that Excel decodes."""
    if isinstance(value, str):
        return re.sub("_x([0-9A-Fa-f]{4})_", lambda found: chr(int(found[1], 16)), value)
    return "" if value is None else value


READERS = {
    "tsv": read_tsv,
    "csv": read_csv,
    "json": read_json,
    "jsonl": read_jsonl,
    "xml": read_xml,
    "xlsx": read_xlsx,
    "parquet": read_parquet,
}


class Database:
    def __init__(self, url):
        self.url = url
        self._engine = sql.create_engine(url.replace("mysql:", "mysql+pymysql:"), poolclass=sql.NullPool)

    def table(self, name):
        return sql.Table(name, sql.MetaData(), autoload_with=self._engine)

    def rows(self, table):
        with self._engine.connect() as connection:
            return connection.execute(self.table(table).select()).mappings().all()

    def column(self, table, name):
        return [row[name] for row in self.rows(table)]

    def execute(self, statement):
        with self._engine.begin() as connection:
            result = connection.exec_driver_sql(statement)
            return result.all() if result.returns_rows else None
