"""Sessions, with a provider that signs in whoever the code names."""

import base64
import json
import subprocess
import time
from typing import Any
from urllib.parse import parse_qs, urlsplit

from farm_case import main
from limit_case import LimitCase, Request

KEY = subprocess.run(["openssl", "genrsa", "2048"], check=True, capture_output=True).stdout


def encoded(value: object) -> str:
    text = value if isinstance(value, bytes) else json.dumps(value).encode()
    return base64.urlsafe_b64encode(text).decode().rstrip("=")


class Sessions(LimitCase):
    key: dict[str, str]

    def setUp(self) -> None:
        super().setUp()
        (self.folder / "key").write_bytes(KEY)
        self.issuer = self.serve(self.provide)
        self.start("--oidc-issuer", self.issuer, "--oidc-client=ci", "--oidc-groups=*=viewer")

    def openssl(self, *words: str, given: str = "") -> bytes:
        return subprocess.run(["openssl", *words], input=given.encode(), cwd=self.folder,
                              check=True, capture_output=True).stdout

    def provide(self, request: Request) -> None:
        if request.path == "/token":
            person, nonce = parse_qs(request.body.decode())["code"][0].split()
            claims = {"iss": self.issuer, "aud": "ci", "sub": person, "nonce": nonce,
                      "exp": time.time() + 3600}
            signed = encoded({"alg": "RS256"}) + "." + encoded(claims)
            signature = self.openssl("dgst", "-sha256", "-sign", "key", given=signed)
            request.reply({"id_token": f"{signed}.{encoded(signature)}"})
        elif request.path == "/keys":
            request.reply({"keys": [self.key]})
        else:
            modulus = self.openssl("rsa", "-in", "key", "-noout", "-modulus").decode().split("=")[1]
            self.key = {"kty": "RSA", "e": "AQAB", "n": encoded(bytes.fromhex(modulus))}
            request.reply({"issuer": self.issuer, "authorization_endpoint": self.issuer + "/ask",
                           "token_endpoint": self.issuer + "/token",
                           "jwks_uri": self.issuer + "/keys"})

    def sign_in(self, person: str) -> Any:
        begun = self.farm.api("sign-in", {})
        nonce = parse_qs(urlsplit(begun["url"]).query)["nonce"][0]
        return self.farm.api("session", {"ticket": begun["ticket"], "code": f"{person} {nonce}"})

    def works(self, session: Any) -> bool:
        (self.folder / "token").write_text(session["token"])
        return self.farm.attempt("status", "--token-file", self.folder / "token").returncode == 0

    def test_a_persons_twenty_first_session_ends_their_oldest(self) -> None:
        other = self.sign_in("eve")
        sessions = [self.sign_in("ada") for _ in range(20)]
        self.assertTrue(self.works(sessions[0]))
        newest = self.sign_in("ada")
        self.assertEqual([*map(self.works, [*sessions[:2], newest, other])],
                         [False, True, True, True])

    def test_a_master_keeps_a_hundred_thousand_sessions(self) -> None:
        with self.stopped_store() as store:
            store.execute("""
                WITH RECURSIVE rows(n) AS
                  (VALUES (1) UNION ALL SELECT n + 1 FROM rows WHERE n < 99999)
                INSERT INTO tokens (name, hash, role, created_at, jobs, names, labels, person)
                SELECT n, n, 'viewer', n, '[]', '[]', '[]', iif(n <= 20, 'busy', n) FROM rows""")
        self.sign_in("last")
        with self.assertRaisesRegex(ConnectionError, "100000 sessions at most"):
            self.sign_in("extra")
        self.assertTrue(self.works(self.sign_in("busy")))

    def test_a_persons_name_is_cut(self) -> None:
        self.assertEqual(self.sign_in("a" * 129)["person"], "a" * 128)


main()
