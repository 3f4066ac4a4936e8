import gzip
import io
import random
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.helpers import snapshot, write

PAYLOAD = random.Random(0).randbytes(300_000)


def archive(*extra, payload=PAYLOAD):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as tar:
        member = tarfile.TarInfo("top/a.flac")
        member.size = len(payload)
        tar.addfile(member, io.BytesIO(payload))
        for member in extra:
            tar.addfile(member)
    return buffer.getvalue()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site = self.server
        if self.path != "/corpus.tar.gz":
            self.send_response(302 if self.path == "/moved" else 404)
            self.send_header("Location", "/corpus.tar.gz")
            self.end_headers()
            return
        tag = f'"{hash(site.body)}"'
        partial = site.ranges and "Range" in self.headers and self.headers["If-Range"] == tag
        start = int(self.headers["Range"][6:-1]) if partial else 0
        site.starts.append(start)
        self.send_response(206 if partial else 200)
        self.send_header("ETag", tag)
        self.send_header("Content-Length", str(len(site.body) - start))
        self.end_headers()
        self.wfile.write(site.body[start:][: site.breaks_after])

    def log_message(self, *_):
        pass


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.body, server.ranges, server.breaks_after, server.starts = archive(), True, None, []
        server.root = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def command(site, tmp_path):
    return ["download", "pansori", tmp_path / "download", "--url", f"{site.root}/moved"]


def test_it_unpacks_and_then_does_nothing(kasr, site, command, tmp_path):
    kasr(*command)
    assert (tmp_path / "download/pansori/top/a.flac").read_bytes() == PAYLOAD
    assert [path.name for path in (tmp_path / "download").iterdir()] == ["pansori"]
    before = snapshot(tmp_path)
    kasr(*command)
    assert snapshot(tmp_path) == before
    assert site.starts == [0]


@pytest.mark.parametrize("then", ["resumes", "has no ranges", "has another file"])
@pytest.mark.slow
def test_a_broken_transfer_is_finished_by_the_next_run(kasr, site, command, tmp_path, then):
    site.breaks_after = 50_000
    assert "again to resume" in kasr.refuses(*command)
    assert site.starts == [0, 50_000, 100_000]
    assert not (tmp_path / "download/pansori").exists()

    payload = PAYLOAD[::-1] if then == "has another file" else PAYLOAD
    if payload != PAYLOAD:
        site.body = archive(payload=payload)
    site.breaks_after, site.ranges = None, then != "has no ranges"
    kasr(*command)
    assert site.starts[3:] == [150_000 if then == "resumes" else 0]
    assert (tmp_path / "download/pansori/top/a.flac").read_bytes() == payload


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("../../escaped", tarfile.REGTYPE),
        ("top/link", tarfile.SYMTYPE),
        ("top/link", tarfile.LNKTYPE),
        ("top/pipe", tarfile.FIFOTYPE),
    ],
)
def test_an_unsafe_archive_leaves_nothing(kasr, site, command, tmp_path, name, kind):
    member = tarfile.TarInfo(name)
    member.type, member.linkname = kind, "../../escaped"
    site.body = archive(member)
    assert "unsafe" in kasr.refuses(*command)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("damage", ["a web page", "cut off", "one bit"])
def test_a_damaged_archive_leaves_nothing(kasr, site, command, tmp_path, damage):
    whole = site.body
    flipped = whole[:9000] + bytes([whole[9000] ^ 1]) + whole[9001:]
    site.body = {"a web page": b"<html>", "cut off": whole[:-999], "one bit": flipped}[damage]
    assert "not a whole" in kasr.refuses(*command)
    assert list(tmp_path.iterdir()) == []


def test_a_wrong_address(kasr, site, command, tmp_path):
    assert "404" in kasr.refuses(*command[:-1], f"{site.root}/nothing")
    assert "https://" in kasr.refuses(*command[:-1], "corpus.tar.gz")
    assert list(tmp_path.iterdir()) == []


def test_a_users_own_folder_is_not_replaced(kasr, command, tmp_path):
    own = write(tmp_path / "download/pansori/notes.txt", "mine")
    assert "go on to stage 1" in kasr.refuses(*command)
    assert own.exists()


def zipped(name="RIRS_NOISES/a.wav", mode=0o100644):
    buffer, entry = io.BytesIO(), zipfile.ZipInfo(name)
    entry.external_attr = mode << 16
    with zipfile.ZipFile(buffer, "w") as members:
        members.writestr(entry, PAYLOAD)
    return buffer.getvalue()


def test_a_zip_archive(kasr, site, command, tmp_path):
    command[1] = "rirs_noises"
    for site.body, message in [
        (zipped("../../escaped"), "unsafe"),
        (zipped(mode=0o120777), "unsafe"),
        (zipped()[:-50], "not a whole"),
        (zipped().replace(PAYLOAD[:9], bytes(9)), "not a whole"),
    ]:
        assert message in kasr.refuses(*command)
        assert list(tmp_path.iterdir()) == []
    site.body = zipped()
    kasr(*command)
    assert (tmp_path / "download/rirs_noises/RIRS_NOISES/a.wav").read_bytes() == PAYLOAD


def test_an_archive_past_the_limit_is_refused_by_what_it_declares(kasr, site, command, tmp_path):
    member = tarfile.TarInfo("huge")
    member.size = 101 * 10**9
    site.body = gzip.compress(member.tobuf() + bytes(9999))
    assert "limit of 100 GB" in kasr.refuses(*command)
    assert not (tmp_path / "download/pansori").exists()
