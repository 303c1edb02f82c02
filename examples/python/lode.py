"""A client of lode's HTTP API that needs only the standard library.

    client = Client("http://localhost:8080", token)
    session = client.create("https://github.com/acme/shop", "main", message="Add the tax.")
    for entry in session.follow():
        print(entry)

Statuses and log entries are the API's JSON, as dicts. /openapi.json describes them.
"""

import json
import urllib.error
import urllib.request
import uuid

POLL_SECONDS = 30


class Error(Exception):
    """The server refused a request. The status is None if it ended a stream."""

    def __init__(self, status, text):
        super().__init__(f"{status}: {text}" if status else text)
        self.status, self.text = status, text


class Client:
    """One server. The default timeout allows for a checkout, which create waits for."""

    def __init__(self, url, token=None, timeout=660):
        self.url, self.token, self.timeout = url.rstrip("/"), token, timeout

    def create(self, url, branch, path="", **fields):
        """Makes a session. The fields are the request's: message, model, tools, requestKey..."""
        source = {"url": url, "branch": branch, "path": path}
        return self.session(self.request("POST", "/v0/sessions", {"source": source, **fields})["id"])

    def session(self, session_id):
        return Session(self, session_id)

    def sessions(self):
        """Returns every session's status, the most recently active first."""
        return self.request("GET", "/v0/sessions")["sessions"]

    def request(self, method, path, body=None):
        """Returns the answer: decoded if it is JSON, and otherwise as text."""
        with self.open(method, path, body) as response:
            return _decode(response)

    def open(self, method, path, body=None):
        request = urllib.request.Request(self.url + path, method=method)
        if body is not None:
            request.data = json.dumps(body).encode()
            request.add_header("Content-Type", "application/json")
        if self.token:  # unredirected, so that it never follows a redirect to another host
            request.add_unredirected_header("Authorization", f"Bearer {self.token}")
        try:
            return urllib.request.urlopen(request, timeout=self.timeout)
        except urllib.error.HTTPError as refusal:
            with refusal:
                answer = _decode(refusal)
            text = answer.get("error", answer) if isinstance(answer, dict) else answer
            raise Error(refusal.code, text) from None


class Session:
    """One conversation. Its cursor is the index of the first entry not yet yielded."""

    def __init__(self, client, session_id):
        self.client, self.id, self.cursor = client, session_id, 0
        self._path = f"/v0/sessions/{session_id}"

    def status(self):
        return self._request("GET", "")

    def send(self, text, **fields):
        """Starts a run, or steers the one in progress and returns True.

        To retry safely after a lost answer, pass the same messageKey again.
        """
        return self._request("POST", "/messages", {"text": text, **fields})["queued"]

    def narrow(self, tools):
        """Leaves the session only these of its tools, for good."""
        self.send("(no message)", tools=list(tools), controlOnly=True)

    def answer(self, question_id, answer):
        self._request("POST", "/answer", {"id": question_id, "answer": answer})

    def abort(self):
        self._request("POST", "/abort")

    def diff(self):
        """Returns what is not yet published, as a unified diff."""
        return self._request("GET", "/diff")

    def delete(self):
        self._request("DELETE", "")

    def follow(self):
        """Yields new entries, by long polling, until the session is at rest."""
        while True:
            page = self._request("GET", f"/messages?after={self.cursor}&wait={POLL_SECONDS}")
            for entry in page["entries"]:
                self.cursor = entry["index"] + 1
                yield entry
            if not page["running"]:
                # Another client may have started a run since that page was read.
                status = self.status()
                if status["entries"] <= self.cursor and status["state"] not in ("opening", "running"):
                    return

    def stream(self):
        """Yields ("entry", entry) and ("delta", live text) until the session is at rest.

        If the connection breaks, call it again: it goes on from the cursor.
        """
        with self.client.open("GET", f"{self._path}/events?after={self.cursor}") as response:
            for name, data in _events(response):
                if name == "rest":
                    return
                if name == "failure":
                    raise Error(None, data["error"])
                if name == "entry":
                    self.cursor = data["index"] + 1
                yield name, data
        raise ConnectionError("the event stream ended before the session came to rest")

    def _request(self, method, tail, body=None):
        return self.client.request(method, self._path + tail, body)


def new_key():
    """Returns a value for requestKey or messageKey."""
    return uuid.uuid4().hex


def _decode(response):
    body = response.read()
    if response.headers.get_content_type() == "application/json":
        return json.loads(body)
    return body.decode(errors="replace")  # a diff holds whatever the files do


def _events(lines):
    """Yields the name and the JSON data of each server-sent event."""
    name, data = "message", []
    for raw in lines:
        line = raw.decode().rstrip("\r\n")
        field, _, value = line.partition(":")
        if field == "event":
            name = value.strip()
        elif field == "data":
            data.append(value)
        elif not line:
            if data:
                yield name, json.loads("\n".join(data))
            name, data = "message", []
