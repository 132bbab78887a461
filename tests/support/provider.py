"""oidc-provider-mock on loopback. It has neither PKCE nor `max_age`, so they are added here as their specs describe."""

import base64
import hashlib
import json
import re
import threading
import time
from contextlib import contextmanager, nullcontext
from operator import attrgetter
from unittest.mock import patch
from urllib.parse import parse_qs, urlsplit

import flask
import oidc_provider_mock
import requests
from authlib.integrations.flask_oauth2.requests import FlaskOAuth2Request
from joserfc import jwk, jws, jwt
from oidc_provider_mock._app import OpenIDCode
from werkzeug.serving import make_server

from tests.support.servers import HOST


def new_key():
    return jwk.RSAKey.generate_key(auto_kid=True)


class Provider:
    def __init__(self):
        self.app = oidc_provider_mock.app(require_client_registration=True, require_nonce=True)
        self.app.before_request(self._before)
        self.app.after_request(self._after)
        self.server = make_server(HOST, 0, self.app, threaded=True)
        self.issuer = f"http://{HOST}:{self.server.server_port}"
        self.http = requests.Session()
        self.http.trust_env = False
        # The last authorisation request.
        self.asked = {}
        # The mock signs its own ID tokens. This key signs those that are changed here, and all after a rotation.
        self.key, self.is_rotated = new_key(), False
        # For a provider that misbehaves: claims to put in the ID token (None leaves one out), another key to sign it
        # with, and what to change in its other answers, by path.
        self.altered, self.signing_key, self.answers = {}, None, {}

    def register(self, tenure_url, **options):
        """Returns what Tenure must be told."""
        body = {"redirect_uris": [f"{tenure_url}/sso/return/"], **options}
        client = self.http.post(f"{self.issuer}/oauth2/clients", json=body).json()
        return {"issuer": self.issuer, "client_id": client["client_id"], "client_secret": client["client_secret"]}

    def has(self, sub, **claims):
        usual = {"preferred_username": sub, "name": sub.title(), "email": f"{sub}@example.org"}
        self.http.put(f"{self.issuer}/users/{sub}", json=usual | claims).raise_for_status()

    def log_in(self, address, sub, **form):
        """Returns where the browser is sent back to."""
        return self.http.post(address, {"sub": sub, **form}, allow_redirects=False).headers["Location"]

    def rotate_key(self):
        self.key, self.is_rotated = new_key(), True

    def _before(self):
        request = flask.request
        if request.path == "/oauth2/authorize":
            self.asked = {name: value for name, [value] in parse_qs(urlsplit(request.url).query).items()}
        if request.path == "/oauth2/token":
            digest = hashlib.sha256(request.form.get("code_verifier", "").encode()).digest()
            if base64.urlsafe_b64encode(digest).decode().rstrip("=") != self.asked.get("code_challenge"):
                return {"error": "invalid_grant"}, 400
        return None

    def _after(self, response):
        if response.mimetype == "text/html":
            # Its pages would fetch a style sheet from the internet.
            response.set_data(re.sub(r"<link[^>]*>", "", response.get_data(as_text=True)))
        if body := response.get_json(silent=True):
            if "keys" in body:
                body["keys"] = [self.key.as_dict(private=False), *([] if self.is_rotated else body["keys"])]
            if "id_token" in body:
                body["id_token"] = self._amended(body["id_token"])
            response.set_data(json.dumps(_without_none(body | self.answers.get(flask.request.path, {}))))
        return response

    def _amended(self, id_token):
        changes = ({"auth_time": int(time.time())} if "max_age" in self.asked else {}) | self.altered
        if not (changes or self.is_rotated or self.signing_key):
            return id_token
        claims = _without_none(json.loads(jws.extract_compact(id_token.encode()).payload) | changes)
        return jwt.encode({"alg": "RS256", "kid": self.key.kid}, claims, self.signing_key or self.key)


def _without_none(values):
    return {name: value for name, value in values.items() if value is not None}


@contextmanager
def _fitted_to_authlib():
    """The mock uses parts of Authlib's server side that have since moved. Tenure uses only the client side."""
    request = {name: property(attrgetter(f"payload.{name}")) for name in ("data", "redirect_uri")}
    grant = {
        "get_client_claims": lambda self, client: {"iss": self.get_jwt_config(None)["iss"]},
        "resolve_client_private_key": lambda self, client: self.get_jwt_config(None)["key"],
    }
    # Its releases for Python 3.12 have these two.
    fitted_grant = nullcontext() if "get_client_claims" in vars(OpenIDCode) else patch.multiple(OpenIDCode, **grant)
    with patch.multiple(FlaskOAuth2Request, create=True, **request), fitted_grant:
        yield


@contextmanager
def oidc_provider():
    provider = Provider()
    thread = threading.Thread(target=provider.server.serve_forever, args=[0.02])
    thread.start()
    try:
        with _fitted_to_authlib():
            yield provider
    finally:
        provider.server.shutdown()
        thread.join()
