"""Replays every record of a WARC file in pywb, and checks its body: `with_pywb.py ARCHIVE`, in an empty folder."""

import base64
import hashlib
import json
import sys
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path

from pywb.apps.frontendapp import FrontEndApp
from pywb.manager.manager import main
from werkzeug.test import Client

main(["init", "kept"])
main(["add", "kept", sys.argv[1]])
client, lines = Client(FrontEndApp()), Path("collections/kept/indexes/index.cdxj").read_text().splitlines()
wrong = 0
for _, time, fields in (line.split(" ", 2) for line in lines):
    entry = json.loads(fields)
    with redirect_stdout(StringIO()):  # pywb prints a line for each request.
        answer = client.get(f"/kept/{time}id_/{entry['url']}")
    digest = base64.b32encode(hashlib.sha1(answer.data).digest()).decode()
    wrong += (str(answer.status_code), digest) != (entry["status"], entry["digest"])
print(f"{len(lines) - wrong:,} of {len(lines):,} records replay in pywb with their status and body")
sys.exit(bool(wrong))
