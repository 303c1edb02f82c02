#!/usr/bin/env python3
"""Plays lode's main job against a lode-http of its own: python3 examples/python/walkthrough.py

The model is a script, so no key is needed, and lun and linen are stand-ins. The server, git and
Lean are real: go, git and lake must be on the PATH. The story is that of examples/demo.
"""

import argparse
import contextlib
import io
import json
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
STORY = ROOT / "examples" / "demo" / "story"

# A script takes no time to think, so one step waits for this file: there is then a run to steer.
STEERED = "steered"


def story(name):
    return json.loads((STORY / name).read_text(encoding="utf-8"))


def step(text, tool, /, **arguments):
    return {"text": text, "calls": [{"name": tool, "arguments": arguments}]}


SEQUEL = [
    step("I need to know the unit.", "ask_user", text="Cents or euros?", options=["cents", "euros"], freeText=False),
    step("Cents, then.", "write", path="NOTES.md", content="Amounts are in cents.\n"),
    step("(A pause, in which to be steered.)", "bash", command=f"until rm {STEERED} 2>/dev/null; do sleep 0.1; done"),
    {"text": "The note is written, and not published."},
]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--real-model", action="store_true",
                        help="give the task to the model of the LODE_MODEL_ variables, in place of the script")
    parser.add_argument("--keep", action="store_true", help="keep the repository and the session, and say where")
    parser.add_argument("--quiet", action="store_true", help="print only what is real and the outcome")
    options = parser.parse_args()
    missing = [program for program in ("go", "git", "lake") if not shutil.which(program)]
    expect(not missing, f"{', '.join(missing)} must be on the PATH")
    if options.real_model:
        name = os.environ.get("LODE_MODEL_NAME")
        expect(name, "--real-model needs LODE_MODEL_NAME, and most models need LODE_MODEL_API_KEY")
        print(f"The model is {name}. lun and linen are stand-ins, and that lun runs the model's code unconfined.")
    else:
        print("The model is a script, and lun and linen are stand-ins. The server, git and Lean are real.")

    home = Path(tempfile.mkdtemp(prefix="lode-walkthrough-"))
    try:
        with contextlib.redirect_stdout(io.StringIO() if options.quiet else sys.stdout):
            outcome = play(home, options.real_model)
        print(*outcome, sep="\n")
    finally:
        if options.keep:
            print("The repository and the session are in", home)
        else:
            shutil.rmtree(home)


def play(home, real_model):
    origin = make_repository(home)
    with serve(home, real_model) as (client, lun):
        verification = write_for_lun(client, origin, real_model)
        steps = list(use_the_graph(lun, verification["build"]))

        session = client.create(origin.as_uri(), "main", model={"api": "scripted", "script": SEQUEL})
        answer_and_steer(session, home / "state" / "sessions" / session.id / "checkout")
        meet_refusals(session)
        session.delete()
        expect(len(client.sessions()) == 1, "only the first session should be left")
    heading("The outcome")
    return [f"Verified: commit {verification['commit']}, lun build {verification['build']}", *steps]


def write_for_lun(client, origin, real_model):
    heading("From a README to a verified build, followed by long polling")
    request = story("request.json")
    if not real_model:
        script = story("script.json")
        request["model"] = {"api": "scripted", "script": script}
        request["tools"] = sorted({call["name"] for reply in script for call in reply.get("calls", [])})  # and no others
    session = client.create(origin.as_uri(), "main", requestKey=lode.new_key(), **request)
    for entry in session.follow():
        show(entry)
    status = session.status()
    verification = status["verification"]
    expect(verification and verification["passed"], f"the run was not verified: {status['error'] or status['question']}")
    expect(verification["commit"] == git(origin, "rev-parse", "main"), "the branch should be at the verified commit")
    return verification


def use_the_graph(lun, build):
    """Acts as an application would: lun keeps nothing, so it keeps the state."""
    state = None
    for feed in story("steps.json"):
        reply = lun.request("POST", f"/v0/builds/{build}/graphs/total", {"inputs": feed["inputs"], "state": state})
        total = [node.get("output") for node in reply["nodes"] if node.get("function") == "sum"][-1]
        expect(total == feed["sum"], f"the sum is {total}, and should be {feed['sum']}")
        inputs = json.dumps(feed["inputs"], separators=(",", ":"))
        yield f"The graph, given {inputs} {'with the kept state' if state else 'afresh'}: sum = {total}"
        state = reply["state"]


def answer_and_steer(session, checkout):
    heading("A second session, always scripted: a question and a steering message, as server-sent events")
    session.send("Write a note about the unit.", messageKey=lode.new_key())
    for entry in session.follow():
        show(entry)
    session.answer(session.status()["question"]["id"], "cents")
    for name, entry in session.stream():
        if name != "entry":
            continue  # live text, which the entry repeats
        show(entry)
        if any(call["name"] == "bash" for call in entry.get("calls", [])):
            expect(session.send("Do not publish it."), "the message should be queued")
            expect("+Amounts are in cents." in session.diff(), "the diff should show the note")
            (checkout / STEERED).touch()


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
def serve(home, real_model):
    """Runs lun's stand-in and the server on free ports, and yields a client of each."""
    heading("Building and starting lode-http, and the stand-in for lun")
    subprocess.run(["go", "build", "-buildvcs=false", "-o", home, "./cmd/lode-http", "./examples/lundouble"], cwd=ROOT, check=True)
    os.environ["no_proxy"] = ",".join(filter(None, ["127.0.0.1", os.environ.get("no_proxy")]))  # or urllib would ask the user's proxy
    env = {name: value for name, value in os.environ.items()
           if not name.startswith("LODE_") or real_model and name.startswith("LODE_MODEL_")}
    with running(home / "lundouble", env) as line:
        lun, token = json.loads(line), secrets.token_hex(16)
        env.update(lun["env"], LODE_ADDR="127.0.0.1:0", LODE_TOKEN=token, LODE_WORKDIR=str(home / "state"), LODE_ALLOW_LOCAL="1",
                   LODE_SANDBOX_NETWORK="off", LODE_TOOLCHAIN="leanprover/lean4:v4.33.0")
        with running(home / "lode-http", env) as line:
            print(line)
            yield lode.Client(f"http://127.0.0.1:{line.rpartition(':')[2]}", token), lode.Client(lun["url"], lun["token"])


@contextlib.contextmanager
def running(program, env):
    """Yields the line that a server prints once it listens."""
    log = program.with_suffix(".log")
    with log.open("w") as stderr, subprocess.Popen([program], env=env, stdout=subprocess.PIPE, stderr=stderr, text=True) as server:
        try:
            line = server.stdout.readline().strip()
            expect(line, f"{program.name} did not start: {log.read_text()}")
            yield line
        finally:
            server.terminate()
    expect(server.returncode == 0, f"{program.name} exited with {server.returncode}: {log.read_text()}")


def make_repository(home):
    work, origin = home / "money", home / "money.git"
    work.mkdir()
    shutil.copy(STORY / "README.md", work)
    git(work, "init", "--initial-branch=main")
    git(work, "add", ".")
    git(work, "-c", "user.name=walkthrough", "-c", "user.email=walkthrough@example.com", "commit", "-m", "Add a README")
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
