import fcntl
import os
import pty
import select
import signal
import struct
import subprocess
import termios
import time

import pytest

# Nearly all of its time is one call of a kernel.
LONG_JOB = ["exact", "lambda.fa", "-p", "a.(17)t", "-m", "0", "-j", "1", "-V", "-o", "older.tsv"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_a_long_kernel_at_once(shell, environment, tmp_path, number):
    shell("echo older > older.tsv")
    with subprocess.Popen(
        ["spatt", *LONG_JOB],
        cwd=tmp_path,
        env=environment,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),  # tests that run in the background ignore it
    ) as process:
        try:
            assert b"lambda.fa" in process.stderr.readline()
            time.sleep(0.5)
            assert len(os.listdir(tmp_path)) == 3
            process.send_signal(number)
            assert process.wait(timeout=2) == -number
        finally:
            process.kill()
        assert b"Traceback" not in process.stderr.read()
    assert sorted(os.listdir(tmp_path)) == ["lambda.fa", "older.tsv"]
    assert (tmp_path / "older.tsv").read_text() == "older\n"


def test_nohup_is_heeded(environment):
    command = ["nohup", "spatt", "count", "-", "-p", "a"]
    with subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(b">x\n" + b"a" * 1_000_000)  # more than a pipe holds, so it has begun to read
        process.stdin.flush()
        process.send_signal(signal.SIGHUP)
        assert process.communicate()[0].endswith(b"a\t1000000\n")


def test_progress_shows_on_a_terminal_only_and_is_wiped(environment):
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    command = ["spatt", "count", "-", "-p", "a"]
    pipes = {"env": environment, "stdin": subprocess.PIPE, "stdout": subprocess.PIPE}

    def shown(patience):
        return os.read(screen, 1 << 16) if select.select([screen], [], [], patience)[0] else b""

    with (
        subprocess.Popen(command, stderr=subprocess.PIPE, **pipes) as piped,
        subprocess.Popen(command, stderr=terminal, **pipes) as watched,
    ):
        assert shown(1) == b""
        text = shown(30)
        time.sleep(0.3)
        assert watched.communicate(b">x\naca\n")[0] == b"pattern\tobserved\na\t2\n"
        assert piped.communicate(b">x\naca\n")[1] == b""
    while more := shown(0):
        text += more
    os.close(screen)
    os.close(terminal)
    *_, last_drawn, after = text.split(b"\r")
    assert b"reading" in text and b"\n" not in text and not last_drawn.strip() and not after


@pytest.mark.parametrize(
    ("words", "offered"),
    [("spatt ex", "exact"), ("spatt exact --keep", "--keep-going"), ("spatt count --by r", "record")],
)
def test_completion_in_bash(shell, words, offered):
    script = f"""
        eval "$(_SPATT_COMPLETE=bash_source spatt)"
        COMP_WORDS=({words}) COMP_CWORD={words.count(" ")} COMPREPLY=()
        _spatt_completion spatt
        echo "${{COMPREPLY[@]}}"
    """
    assert shell(script).stdout == f"{offered}\n"
