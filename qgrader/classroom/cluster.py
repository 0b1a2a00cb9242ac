"""The same jobs on Dask distributed. Bytes go out and bytes come back, so no disk need be shared."""

import io
import tarfile
import time
import warnings
from collections import deque
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from importlib import metadata
from typing import Any, NamedTuple
from uuid import uuid4

import msgspec

from qgrader import __version__
from qgrader.assignment import FLOOR_SECONDS, Assignment
from qgrader.classroom.jobs import Job, Result, Results, Task, failed_job, lost_job, run_job
from qgrader.classroom.workers import TRIES
from qgrader.errors import GraderError, UsageError, as_grader_error
from qgrader.games.lookup import game_for
from qgrader.sandbox import scratch_folder

CONNECT_SECONDS = 10
WORKERLESS_SECONDS = 60
MAX_MEGABYTES_SENT = 1000
_MEGABYTES_IN_FLIGHT = 200
_SAME_VERSION = f"Install qgrade {__version__} on every worker, and restart them."
_RESUME = "Finished results are kept: mend the cluster and run the same command again."


class _Sent(NamedTuple):
    position: int
    size: int
    starts: Any  # a Dask queue, with an entry for each time that a worker began the job


def run_on_cluster(tasks: Sequence[Task], address: str) -> Results:
    waiting = deque(enumerate(tasks))
    running: dict[Future[bytes], _Sent] = {}
    with _connect(address) as client:
        from distributed import Queue

        _check_workers(client, tasks[0].job.assignment)
        executor = client.get_executor(pure=False)
        while waiting or running:
            room = 2 * _count_threads(client, address)
            while waiting and len(running) < room and _megabytes(running) < _MEGABYTES_IN_FLIGHT:
                position, task = waiting.popleft()
                try:
                    parcel = _pack(task)
                except (OSError, GraderError) as error:
                    yield position, failed_job(task.job, as_grader_error(error))
                    continue
                starts = Queue(f"qgrade-{uuid4()}", client)  # type: ignore[no-untyped-call]
                with warnings.catch_warnings():
                    warnings.filterwarnings("ignore", "Sending large graph")
                    future = executor.submit(try_parcel, msgspec.json.encode(task.job), parcel, starts)
                running[future] = _Sent(position, len(parcel), starts)
            for future in wait(running, timeout=1, return_when=FIRST_COMPLETED).done:
                sent = running.pop(future)
                with suppress(OSError):  # if the scheduler has gone, the next round says so
                    sent.starts.close()
                yield sent.position, _result(future, tasks[sent.position].job)


def try_parcel(job: bytes, parcel: bytes, starts: Any) -> bytes:
    """This runs on the Dask worker. The scheduler's own count of tries is a setting of the whole cluster."""
    if starts.qsize() >= TRIES:
        return msgspec.msgpack.encode(lost_job(msgspec.json.decode(job, type=Job)))
    starts.put(0)
    return run_parcel(job, parcel)


def run_parcel(job: bytes, parcel: bytes) -> bytes:
    settings = msgspec.json.decode(job, type=Job)
    if settings.version != __version__:
        raise GraderError(f"A worker has qgrade {__version__}.", f"Install qgrade {settings.version} on it.")
    with scratch_folder() as scratch, tarfile.open(fileobj=io.BytesIO(parcel)) as tar:
        # Not the `filter` argument, which Python lacks before 3.11.4.
        tar.extraction_filter = getattr(tarfile, "tar_filter", None)
        tar.extractall(scratch)
        files = {name: scratch / name for name in tar.getnames() if "/" not in name}
        return msgspec.msgpack.encode(run_job(settings, files))


def installed_version() -> str:
    """This too runs on the Dask worker."""
    return __version__


def game_engine(assignment: bytes) -> str:
    """This too. It raises UsageError where the game cannot be played."""
    rules = msgspec.json.decode(assignment, type=Assignment)
    game_for(rules)
    return "" if rules.game in FLOOR_SECONDS else f"Gymnasium {metadata.version('gymnasium')}"


def _connect(address: str) -> Any:
    try:
        from distributed import Client
        from distributed.comm.addressing import get_address_host_port
    except ImportError:
        raise UsageError("--scheduler needs Dask.", "Install it with: pip install distributed") from None
    try:
        get_address_host_port(address)  # a Client would take long to give up on a bad one
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except ValueError as error:
        raise UsageError(
            f"{address} is not a scheduler's address: {error}.", "Write it as tcp://HOST:PORT."
        ) from None
    except OSError:
        raise GraderError(
            f"No Dask scheduler answers at {address}.",
            "Start one with `dask scheduler`, and check the address.",
        ) from None


def _check_workers(client: Any, assignment: Assignment) -> None:
    try:
        others = {at: found for at, found in client.run(installed_version).items() if found != __version__}
    except Exception as error:
        raise GraderError(f"A worker cannot run qgrade: {error}.", _SAME_VERSION) from None
    if others:
        found = ", ".join(f"{at} has {version}" for at, version in sorted(others.items()))
        raise GraderError(f"This is qgrade {__version__}, but {found}.", _SAME_VERSION)
    rules = msgspec.json.encode(assignment)
    engine = game_engine(rules)
    for at, theirs in sorted(client.run(game_engine, rules, on_error="return").items()):
        if theirs != engine:
            cause = f"has {theirs}" if isinstance(theirs, str) else f"cannot play {assignment.game}: {theirs}"
            hint = f"Install {engine} and the game on every worker, and restart them."
            raise GraderError(f"The worker {at} {cause.rstrip('.')}.", hint)


def _count_threads(client: Any, address: str) -> int:
    """Waits a while for a worker, since one that died may be restarting."""
    deadline = time.monotonic() + WORKERLESS_SECONDS
    while time.monotonic() < deadline:
        try:
            if threads := sum(client.nthreads().values()):
                return int(threads)
        except Exception:  # what Dask raises depends on when the connection broke
            raise GraderError(f"The scheduler at {address} went away.", _RESUME) from None
        time.sleep(0.2)
    raise GraderError(f"The scheduler at {address} has had no worker for {WORKERLESS_SECONDS} s.", _RESUME)


def _megabytes(running: dict[Future[bytes], _Sent]) -> float:
    return sum(sent.size for sent in running.values()) / 1e6


def _pack(task: Task) -> bytes:
    parcel = io.BytesIO()

    def within_limit(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
        if parcel.tell() + member.size > MAX_MEGABYTES_SENT * 10**6:
            raise GraderError(
                f"This submission is over {MAX_MEGABYTES_SENT:,} MB, too much to send to a worker.",
                "Run again without --scheduler: only what is missing is graded.",
            )
        return None if member.isdev() else member

    with tarfile.open(fileobj=parcel, mode="w") as tar:
        for name, path in task.files.items():
            tar.add(path.resolve(), name, filter=within_limit)
    return parcel.getvalue()


def _result(future: Future[bytes], job: Job) -> Result:
    from distributed import KilledWorker

    try:
        return msgspec.msgpack.decode(future.result(), type=Result)
    except KilledWorker:
        return lost_job(job)
    except GraderError as fault:
        return failed_job(job, fault)
    except Exception as error:
        return failed_job(
            job, GraderError(f"The cluster lost this job: {type(error).__name__}: {error}", _RESUME)
        )
