"""Web push, against a stand-in for the push service on loopback."""

import base64
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.asymmetric.utils import encode_dss_signature
from cryptography.hazmat.primitives.hashes import SHA256
from interfaces.web_support import Running, token
from servers import until
from support import fill, plan

from irisgate.engine.remote import access, push

FOLDER = plan(("make_dir", {"path": "archive"}))


class Service(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.got.append((self.path, self.headers))
        self.send_response(self.server.status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def service(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Service) as server:
        server.got, server.status, server.url = [], 201, f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(push, "SERVICES", server.url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def iris(make_iris):
    return make_iris(config='[server]\npush = true\nurl = "https://iris.example"')


@pytest.fixture
def subscribed(iris, home, service):
    def subscribe(name, workspace):
        held = access.find(home, token(home, workspace, user=name))
        push.subscribe(iris._engine, held, f"{service.url}/{name}")
        return held

    return subscribe


def decoded(text):
    return base64.urlsafe_b64decode(text + "==")


def test_a_proposal_from_elsewhere_sends_a_signed_message_with_no_payload(iris, home, workspace, service, monkeypatch):
    monkeypatch.setattr(push, "POLL_SECONDS", 0.02)
    with Running(home) as server:
        ana = server.client(workspace)
        assert ana.post("/account/push", data={"endpoint": f"{service.url}/ana"}).status_code == 303
        iris.propose(plan=FOLDER, workspace=workspace)
        ((path, headers),) = until(lambda: service.got)
        signed, key = headers["Authorization"].removeprefix("vapid t=").split(", k=")
        assert f'data-key="{key}"' in ana.get("/account").text
    assert (path, headers["Content-Length"], headers["TTL"], headers["Topic"]) == ("/ana", "0", "86400", "approval")
    head, claims, signature = map(decoded, signed.split("."))
    public = ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), decoded(key))
    pair = encode_dss_signature(int.from_bytes(signature[:32]), int.from_bytes(signature[32:]))
    public.verify(pair, signed.rpartition(".")[0].encode(), ec.ECDSA(SHA256()))
    claims = json.loads(claims)
    assert 0 < claims.pop("exp") - time.time() < 86_400
    assert (json.loads(head)["alg"], claims) == ("ES256", {"aud": service.url, "sub": "https://iris.example"})
    assert (len(decoded(key)), (home / "push-key.pem").stat().st_mode & 0o777) == (65, 0o600)


def test_each_preview_is_told_once_and_only_to_who_can_approve_it(iris, home, workspace, service, subscribed, tmp_path):
    def told():
        service.got.clear()
        push.Notifier(iris._engine).look()
        return [path for path, _ in service.got]

    iris.propose(plan=FOLDER, workspace=workspace)
    subscribed("ana", workspace), subscribed("bo", fill(tmp_path / "other", {})), subscribed("cy", workspace)
    access.revoke(home, ["cy"])
    iris.reject(iris.propose(plan=FOLDER, workspace=workspace).run_id)
    assert told() == []
    iris.propose(plan=FOLDER, workspace=workspace)
    assert (told(), told()) == (["/ana"], [])


@pytest.mark.parametrize(
    ("status", "sent", "kept"), [(404, 1, False), (410, 1, False), (307, 1, True), (429, 2, True), (503, 2, True)]
)
def test_a_service_s_answer_drops_or_retries_and_is_never_followed(
    iris, workspace, service, subscribed, status, sent, kept
):
    ana, service.status, notifier = subscribed("ana", workspace), status, push.Notifier(iris._engine)
    iris.propose(plan=FOLDER, workspace=workspace)
    notifier.look(), notifier.look()
    assert len(service.got) == 1
    push.Notifier(iris._engine).look()
    assert ([path for path, _ in service.got], bool(push.endpoint_of(iris._engine, ana))) == (["/ana"] * sent, kept)


def test_only_https_at_a_known_service_is_an_endpoint():
    hosts = ("fcm.googleapis.com", "updates.push.services.mozilla.com", "web.push.apple.com", "w2.notify.windows.com")
    assert [push.origin_of(f"https://{host}/w/?token=a%2Bb:c") for host in hosts] == [f"https://{h}" for h in hosts]
    near = (".other.invalid/x", "@other.invalid/x", ":8443/x", "\\@other.invalid/", "#.other.invalid/", "/x\n", "/é")
    others = ("http://fcm.googleapis.com/x", "https://127.0.0.1/x", "https://other.invalid/.push.apple.com/x")
    assert not any(map(push.origin_of, (*others, *(f"https://fcm.googleapis.com{end}" for end in near))))


def test_an_unknown_service_is_refused_and_signing_out_unsubscribes(iris, home, workspace, service):
    with Running(home) as server:
        ana = server.client(workspace)
        (held,) = access.listed(home)
        assert ana.post("/account/push", data={"endpoint": f"{server.url}/healthz"}).status_code == 422
        ana.post("/account/push", data={"endpoint": f"{service.url}/ana"})
        assert push.endpoint_of(server.engine, held)
        ana.post("/sign-out")
        assert push.endpoint_of(server.engine, held) is None


def test_it_is_off_unless_it_is_turned_on(make_iris, home, workspace, service):
    make_iris()
    with Running(home) as server:
        ana = server.client(workspace)
        assert ana.post("/account/push", data={"endpoint": f"{service.url}/ana"}).status_code == 403
        assert ("Notifications" in ana.get("/account").text, (home / "push-key.pem").exists()) == (False, False)
