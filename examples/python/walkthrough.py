#!/usr/bin/env python3
"""Plays one session against a lode-http of its own: python3 examples/python/walkthrough.py

The model is a script, so no key is needed. The server, git and Lake are real:
go, git and lake must be on the PATH. Everything is made in a temporary directory.
"""

import contextlib
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

import lode

ROOT = Path(__file__).resolve().parents[2]

PROJECT = {
    "lakefile.toml": 'name = "shop"\ndefaultTargets = ["Shop"]\n\n[[lean_lib]]\nname = "Shop"\n',
    "lake-manifest.json": '{"version": "1.1.0", "packagesDir": ".lake/packages", "packages": [],'
    ' "name": "shop", "lakeDir": ".lake"}\n',
    "Shop.lean": """\
structure Item where
  name : String
  cents : Nat

def total (cart : List Item) : Nat :=
  (cart.map Item.name).sum
""",
}

# A script takes no time to think, so one step waits for this file: there is then a run to steer.
STEERED = ".lake/steered"


def step(text, tool, /, **arguments):
    return {"text": text, "calls": [{"name": tool, "arguments": arguments}]}


SCRIPT = [
    step("I will see what Lake says.", "check"),
    step("It adds up names, not prices.", "ask_user",
         text="Should the total be in cents or in euros?", options=["cents", "euros"], freeText=False),
    step("Cents, then.", "edit", path="Shop.lean", old="Item.name", new="Item.cents"),
    step("(A pause, in which to be steered.)", "bash", command=f"until [ -e {STEERED} ]; do sleep 0.1; done"),
    step("I will document the unit.", "edit",
         path="Shop.lean", old="def total", new="/-- The price of a cart, in cents. -/\ndef total"),
    step("Does it build now?", "check"),
    step("It does, so I publish.", "publish", message="Add up a cart's prices"),
    {"text": "The total is fixed, documented and published."},
]


def main():
    if missing := [program for program in ("go", "git", "lake") if not shutil.which(program)]:
        sys.exit(f"walkthrough: {', '.join(missing)} must be on the PATH")
    with tempfile.TemporaryDirectory(prefix="lode-walkthrough-") as name:
        home = Path(name)
        origin = make_repository(home)
        with serve(home) as client:
            session = client.create(origin.as_uri(), "main", requestKey=lode.new_key(),
                                    model={"api": "scripted", "script": SCRIPT})
            meet_the_error(session)
            answer_and_steer(session, home / "state" / "sessions" / session.id / "checkout")
            show_the_commit(session, origin)
            meet_refusals(session)
            session.delete()
            expect(client.sessions() == [], "no session should be left")


def meet_the_error(session):
    heading("A task, followed by long polling. The model is a script.")
    session.send("The project does not build. Fix it, and publish.", messageKey=lode.new_key())
    for entry in session.follow():
        show(entry)
    expect(session.status()["state"] == "waiting", "the session should wait for an answer")


def answer_and_steer(session, checkout):
    heading("An answer and a steering message, followed as server-sent events")
    session.answer(session.status()["question"]["id"], "cents")
    for name, entry in session.stream():
        if name != "entry":
            continue  # live text, which the entry repeats
        show(entry)
        if any(call["name"] == "bash" for call in entry.get("calls", [])):
            expect(session.send("Also say in a comment what the unit is."), "the message should be queued")
            expect("+  (cart.map Item.cents).sum" in session.diff(), "the diff should show the edit")
            (checkout / STEERED).touch()


def show_the_commit(session, origin):
    heading("The repository")
    print(git(origin, "show", "--format=%h %s", "main"))
    head = git(origin, "rev-parse", "main")
    expect(git(origin, "rev-list", "--count", "main") == "2", "there should be one new commit")
    expect(session.status()["workspace"]["remoteHead"] == head, "the session should be at that commit")
    expect(session.diff() == "", "nothing should be left to publish")


def meet_refusals(session):
    heading("Tools can be taken away and never given back; only a run can be aborted")
    session.narrow(["read", "grep"])
    print("tools:", ", ".join(session.status()["tools"]))
    for request in (lambda: session.narrow(["read", "bash"]), session.abort):
        try:
            request()
        except lode.Error as refusal:
            print("refused:", refusal)
        else:
            expect(False, "that should have been refused")


@contextlib.contextmanager
def serve(home):
    """Builds the server and runs it on a free port, with none of the user's LODE_ settings."""
    heading("Building and starting lode-http")
    binary, log, token = home / "lode-http", home / "server.log", secrets.token_hex(16)
    subprocess.run(["go", "build", "-buildvcs=false", "-o", binary, "./cmd/lode-http"], cwd=ROOT, check=True)
    env = {name: value for name, value in os.environ.items() if not name.startswith("LODE_")}
    env.update(LODE_ADDR="127.0.0.1:0", LODE_TOKEN=token, LODE_WORKDIR=str(home / "state"), LODE_ALLOW_LOCAL="1")
    with log.open("w") as stderr, subprocess.Popen([binary], env=env, stdout=subprocess.PIPE, stderr=stderr, text=True) as server:
        try:
            line = server.stdout.readline()
            expect(line.startswith("lode listening on :"), f"the server did not start: {log.read_text()}")
            print(line, end="")
            os.environ["no_proxy"] = "127.0.0.1"  # or urllib would ask the user's proxy for it
            yield lode.Client(f"http://127.0.0.1:{line.rpartition(':')[2].strip()}", token)
        finally:
            server.terminate()
    expect(server.returncode == 0, f"the server exited with {server.returncode}: {log.read_text()}")


def make_repository(home):
    work, origin = home / "shop", home / "shop.git"
    work.mkdir()
    for name, content in PROJECT.items():
        (work / name).write_text(content)
    git(work, "init", "--initial-branch=main")
    git(work, "add", ".")
    git(work, "-c", "user.name=walkthrough", "-c", "user.email=walkthrough@example.com", "commit", "-m", "Start the shop")
    git(work, "clone", "--bare", ".", origin)
    return origin


def git(directory, *args):
    """Runs git without the user's settings, which might sign commits or run hooks."""
    env = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    done = subprocess.run(["git", *args], cwd=directory, env=env, capture_output=True, text=True)
    expect(done.returncode == 0, f"git failed: {done.stderr}")
    return done.stdout.strip()


def show(entry):
    if entry["type"] == "event":
        print(f"[{entry['kind']}] {entry['detail']}".rstrip())
    elif entry["type"] in ("user", "assistant"):
        print(f"{entry['type']}: {entry['text']}")
    for result in entry.get("results", []):
        print(f"  {result['name']}{' failed' if result['isError'] else ''}:")
        print(textwrap.indent(result["content"], "    "))


def heading(text):
    print(f"\n== {text}", flush=True)


def expect(condition, text):
    if not condition:
        sys.exit(f"walkthrough: {text}")


if __name__ == "__main__":
    main()
