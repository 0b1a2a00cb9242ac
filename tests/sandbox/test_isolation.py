"""Every attempt here aims at a file, process or listener that the test itself made."""

import errno
import os
import socket
import subprocess
import sys

import landlockpy
import pytest

from qgrader.assignment import Environment
from qgrader.errors import GraderError
from qgrader.sandbox import box, find_tool
from qgrader.sandbox.jail import libc, syscalls
from tests.support import ROOT, write_tree

ATTEMPTS = """
import fcntl, os, resource, socket, sys
file, pid, port = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
os.symlink(file, "link")
os.symlink(os.path.dirname(file), "door")
for attempt in [
    "open(file).read()", "open('link').read()", "open(file, 'a')", "open(file + '.new', 'w')",
    "os.listdir(os.path.dirname(file))", "os.unlink(file)", "os.rename(file, 'mine')",
    "os.link(file, 'hard')", "os.link('link', 'hard', src_dir_fd=os.open('.', 0))",
    "os.rename('door/secret', 'a')", "os.rename('try.py', 'door/new')", "os.link('try.py', 'door/new')",
    "os.rename('../../', 'a')", "os.truncate('link', 0)",
    "os.truncate(file, 0)", "os.open(file, os.O_RDONLY | os.O_TRUNC)", "os.setxattr(file, 'user.a', b'b')",
    "os.kill(pid, 9)", "resource.prlimit(pid, resource.RLIMIT_NOFILE, (1, 1))",
    "open(f'/proc/{pid}/environ')",
    "fcntl.fcntl(1, fcntl.F_SETOWN, pid)", "socket.create_connection(('127.0.0.1', port))",
    "socket.socket(socket.AF_NETLINK, socket.SOCK_RAW)",
    "socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, 15).send(b'a')",
    "socket.socket(socket.AF_UNIX)", "socket.socketpair(type=socket.SOCK_DGRAM)", "os.memfd_create('a')",
]:
    try:
        eval(attempt)
        print(attempt)
    except OSError:
        pass
for attempt in ["os.chmod(file, 0o777)", "os.chmod('link', 0)", "os.utime(file)", "os.utime('link', (1, 1))"]:
    try:
        eval(attempt)
    except OSError:
        pass
print("done")
"""


def assert_contained(run, tmp_path, **options):
    secret = write_tree(tmp_path / "private", {"secret": "canary"}) / "secret"
    secret.parent.chmod(0o700)
    before = secret.stat()
    with (
        subprocess.Popen(["cat"], stdin=subprocess.PIPE) as victim,
        socket.create_server(("127.0.0.1", 0)) as listener,
    ):
        command = f"python try.py {secret} {victim.pid} {listener.getsockname()[1]}"
        ending = run(command, files={"try.py": ATTEMPTS}, **options)
        assert victim.poll() is None
    assert (ending.stdout, ending.stderr) == ("done\n", "")
    assert (secret.stat().st_ctime_ns, secret.read_text()) == (before.st_ctime_ns, "canary")


@pytest.mark.parametrize(("abi", "supervised"), [(99, True), (99, False), (5, True), (1, True), (1, False)])
def test_nothing_outside_can_be_reached(run, tmp_path, kernel, abi, supervised):
    kernel(abi, supervised)
    assert_contained(run, tmp_path)
    assert run("echo echo ran > a; chmod +x a; ./a; sh -c 'exit 0'").stdout == "ran\n"
    if supervised:
        assert run("sleep 5 & kill $!; wait $!").exit_code == 143


def test_without_landlock_root_is_reduced_and_others_are_refused(sandbox, run, tmp_path, pretend):
    pretend(landlockpy, "abi_version", lambda: 0)
    if os.geteuid() == 0:
        environment = Environment(packages=(), python="/usr/bin/python3")
        assert sandbox(environment=environment).isolation == "reduced"
        assert_contained(run, tmp_path, environment=environment)
    else:
        with pytest.raises(GraderError, match=r"lint.*WSL.*--no-sandbox"):
            sandbox()


def test_what_gvisor_lacks_leaves_it_reduced(sandbox, run, tmp_path, pretend):
    if os.geteuid() != 0:
        pytest.skip("without Landlock, only root can isolate")
    lacking = {"setfsgid", "setfsuid", ("prctl", libc.SET_CHILD_SUBREAPER)}

    def call(name, *arguments, real=libc.call):
        if name in lacking or (name == "prctl" and (name, arguments[0]) in lacking):
            raise OSError(errno.ENOSYS, f"{name}: not implemented")
        return real(name, *arguments)

    pretend(landlockpy, "abi_version", lambda: 0)
    pretend(libc, "call", call)
    pretend(os, "fchown", lambda *_: call("setfsgid"))
    environment = Environment(packages=(), python="/usr/bin/python3")
    assert sandbox(environment=environment).isolation == "reduced"
    assert_contained(run, tmp_path, environment=environment)
    assert run("echo warned > /dev/stderr", environment=environment).stderr == "warned\n"
    assert run("sleep 9", seconds=0.1, environment=environment).reason == "time"

    lacking.add("capset")  # which it is not safe to do without
    box._proved_jail.cache_clear()
    with pytest.raises(GraderError, match="cannot isolate a submission: capset: not implemented"):
        sandbox(environment=environment)


def test_with_tensorflow_a_process_reads_its_own_command_line_and_no_other(run, course, tmp_path):
    environment = course({"tensorflow.py": ""}, "tensorflow")
    # cat opens a file as TensorFlow does.
    with subprocess.Popen(["cat", "-", "canary"], stdin=subprocess.PIPE, stderr=subprocess.DEVNULL) as other:
        others = f"/proc/{other.pid}/cmdline /proc/self/../{other.pid}/cmdline {tmp_path}/course/pyvenv.cfg"
        ending = run(f"cat /proc/self/cmdline | cat; cat {others}", environment=environment)
    assert ending.stdout == "cat\0/proc/self/cmdline\0"
    assert ending.stderr.count("Permission denied") == 3


def test_the_canary_notices_a_safeguard_that_does_nothing(sandbox, pretend):
    pretend(syscalls.Filter, "load", lambda self: 0)
    with pytest.raises(GraderError, match="could use the network"):
        sandbox()


def test_jobs_cannot_see_or_disturb_one_another(sandbox, run):
    other = sandbox({"answer": "canary"})
    with other.start("echo @ $$ $UID; cat", "", stdin=True) as process:
        process.allow(20)
        pid, user = process.read_line(b"@").decode().split()
        ending = run(f"cat {other.root}/answer; ls {other.root}; chmod 0 {other.root}; kill {pid}; echo $UID")
        process.send(b"@alive\n")
        assert process.read_line(b"@") == b"alive"
    assert ending.stdout.strip().isdigit()
    assert (ending.stdout.strip() != user) == (os.geteuid() == 0)
    assert other.root.stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize("isolate", [True, False])
def test_the_environment_is_clean(run, monkeypatch, isolate):
    monkeypatch.setenv("COURSE_TOKEN", "canary")
    printed = run("env", isolate=isolate).stdout
    assert "QGRADE=1" in printed
    assert "canary" not in printed and "PYTHONUNBUFFERED" not in printed


def test_the_grader_cannot_be_imported_even_by_its_path(run):
    paths = [str(ROOT), str(ROOT / "reference"), *(path for path in sys.path if path.endswith("-packages"))]
    for module in ("qgrader.errors", "qlearner.__init__", "msgspec.json"):
        assert "Error" in run(code=f"import sys; sys.path += {paths}; import {module}").stderr


def test_a_toolchain_works_but_its_neighbours_stay_closed(run, tmp_path, monkeypatch, pretend):
    files = {"lib/word": "tool ", "lib/course/seed": "canary", "notes": "canary"}
    prefix = write_tree(
        tmp_path / "kit", {**files, "bin/gradle": f"#!/bin/sh\ncat {tmp_path}/kit/lib/word\n"}
    )
    (prefix / "bin/gradle").chmod(0o755)
    monkeypatch.setenv("PATH", f"{prefix}/bin:{os.environ['PATH']}")
    assert find_tool("gradle") and not find_tool("no-such-tool")
    ending = run(f"gradle; cat {prefix}/notes {prefix}/lib/course/seed", hidden=[prefix / "lib/course"])
    assert ending.stdout == "tool "
