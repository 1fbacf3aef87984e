"""Downloads go to storage that several machines share."""

import asyncio
import base64
import json
import random
import threading

import aioftp
import boto3
import google_crc32c
import pytest
from moto.server import ThreadedMotoServer

from tests.support.site import Reply
from webharvest.pipelines.buckets import PART_BYTES

SMALL = b"%PDF-1.4 small"
# Too large to be held in memory on its way.
LARGE = b"%PDF-1.4 " + random.Random(0).randbytes(600_000)
KEYS = {"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test", "AWS_REGION_NAME": "us-east-1"}


@pytest.fixture
def papers(site):
    site["/"] = '<a href="報告.pdf">small</a><a href="large.pdf">large</a>'
    site["/%E5%A0%B1%E5%91%8A.pdf"], site["/large.pdf"] = SMALL, LARGE
    return site


@pytest.fixture
def ftp(tmp_path):
    """The server's port and folder."""
    folder = tmp_path / "ftp"
    folder.mkdir()
    loop = asyncio.new_event_loop()
    server = aioftp.Server([aioftp.User("me", "p@ssword", base_path=folder)])
    loop.run_until_complete(server.start("127.0.0.1", 0))
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    yield server.address[1], folder
    asyncio.run_coroutine_threadsafe(server.close(), loop).result()
    loop.call_soon_threadsafe(loop.stop)
    thread.join()
    loop.close()


def test_uploads_that_create_one_ftp_folder_at_once_all_arrive(project, site, ftp):
    port, folder = ftp
    site["/"] = "".join(f'<a href="{number}.pdf">x</a>' for number in range(20))
    site["/robots.txt"], site.fallback = "", lambda hit: SMALL + hit.path.encode()
    store = f"ftp://me:p%40ssword@127.0.0.1:{port}/a/b/c"
    project.crawl(seeds=site.url(), settings={"FILES_STORE": store, "CONCURRENT_REQUESTS_PER_DOMAIN": 16})
    assert len(list(folder.rglob("*.pdf"))) == 20


def test_ftp(project, papers, ftp):
    port, folder = ftp
    place = f"127.0.0.1:{port}/shared/files/"
    output = project.crawl(seeds=papers.url(), settings={"FILES_STORE": f"ftp://me:wr0ng@{place}"}, status=1)
    assert "cannot store a download" in output and "wr0ng" not in output

    project.crawl(seeds=papers.url(), settings={"FILES_STORE": f"ftp://me:p%40ssword@{place}"})
    paths = project.column("files", "path")
    assert {(folder / path.removeprefix(f"ftp://127.0.0.1:{port}/")).read_bytes() for path in paths} == {SMALL, LARGE}


@pytest.fixture
def s3():
    """A client of a server that has one empty bucket."""
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    url = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    client = boto3.client("s3", "us-east-1", endpoint_url=url, aws_access_key_id="test", aws_secret_access_key="test")
    client.create_bucket(Bucket="papers")
    yield client
    server.stop()


@pytest.mark.parametrize("store", ["s3://papers/shared", "s3://papers"])
def test_s3(project, papers, s3, store):
    project.crawl(seeds=papers.url(), settings={"FILES_STORE": store, "AWS_ENDPOINT_URL": s3.meta.endpoint_url, **KEYS})
    keys = [path.removeprefix("s3://papers/") for path in project.column("files", "path")]
    objects = [s3.get_object(Bucket="papers", Key=key) for key in keys]
    assert {stored["Body"].read() for stored in objects} == {SMALL, LARGE}
    assert {stored["ContentType"] for stored in objects} == {"application/pdf"}


def test_a_storage_that_cannot_be_used_stops_the_run_before_any_request(project, papers):
    output = project.crawl(seeds=papers.url(), settings={"FILES_STORE": "sftp://127.0.0.1/x"}, status=2)
    assert "sftp:// is unknown" in output
    project.write("botocore.py", "raise ImportError")
    output = project.crawl(seeds=papers.url(), settings={"FILES_STORE": "s3://papers/"}, status=2)
    assert "pip install boto3" in output
    assert papers.hits == []


@pytest.fixture
def huge(site):
    """A file that takes two parts."""
    site["/"], site["/huge.pdf"] = '<a href="huge.pdf">a</a>', SMALL + b"x" * PART_BYTES
    return site.answers["/huge.pdf"]


def test_s3_gets_a_large_file_in_parts(project, site, huge, s3):
    settings = {"FILES_STORE": "s3://papers", "AWS_ENDPOINT_URL": s3.meta.endpoint_url, **KEYS}
    project.crawl(seeds=site.url(), settings=settings)
    stored = s3.get_object(Bucket="papers", Key=project.column("files", "path")[0].removeprefix("s3://papers/"))
    assert (stored["ETag"][-3:], stored["ContentType"], stored["Body"].read() == huge) == (
        '-2"',
        "application/pdf",
        True,
    )


def test_gcs_gets_a_large_file_in_parts(project, site, huge, make_site):
    """Google's own client, against a stand-in for the resumable uploads of its JSON API."""
    parts, google = [], make_site()

    def answer(hit):
        json_type = {"Content-Type": "application/json"}
        if hit.method == "GET":
            return Reply('{"permissions": ["storage.objects.get", "storage.objects.create"]}', headers=json_type)
        if hit.method == "POST":
            return Reply(headers={"Location": google.url("/session")})
        parts.append(hit.body)
        if (size := sum(map(len, parts))) < len(huge):
            return Reply(status=308, headers={"Range": f"bytes=0-{size - 1}"})
        checksum = base64.b64encode(google_crc32c.Checksum(huge).digest()).decode()
        return Reply(json.dumps({"crc32c": checksum}), headers=json_type)

    google.fallback = answer
    project.env["STORAGE_EMULATOR_HOST"] = google.origin
    project.crawl(seeds=site.url(), settings={"FILES_STORE": "gs://papers", "GCS_PROJECT_ID": "test"})
    assert (len(parts), b"".join(parts) == huge) == (2, True)
