"""An app: one service's jobs."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Unpack, overload
from zoneinfo import ZoneInfo

from tickwell.around import HandlerKind, Wrapper
from tickwell.checks import checked_name
from tickwell.client import AsyncClient, Client
from tickwell.connection.settings import Settings
from tickwell.connection.tls import Tls
from tickwell.context import CurrentRun
from tickwell.declaration import declared_job
from tickwell.errors import InvalidInput
from tickwell.job import Job
from tickwell.options.dates import zone_name
from tickwell.options.declaring import JobOptions
from tickwell.values.instants import now_us
from tickwell.values.text import quoted
lazy from tickwell.companions import Companion
lazy from tickwell.executor.capacity import ExecutorOptions
lazy from tickwell.executor.embedded import EmbeddedExecutor  # Not for mere submitters.
lazy from tickwell.outbox import Outbox
lazy from tickwell.stand_in import StandIn


class App:
    """Declares jobs, submits runs of them, and executes them. It connects when first it must.

    Args:
        name: The app's name in the cluster.
        url: The nodes, as `host:port` with commas between. By default, TICKWELL_URL.
        token: By default, TICKWELL_TOKEN.
        tls: True, or a `Tls` with certificates. By default, the TICKWELL_TLS* variables.
        zone: The zone of each cron that names none.
    """

    # Set while a `tickwell.testing.Kit` is open.
    stand_in: ClassVar[StandIn | None] = None

    def __init__(
        self,
        name: str,
        *,
        url: str | Sequence[str] | None = None,
        token: str | None = None,
        tls: Tls | bool | None = None,
        zone: str | ZoneInfo | None = None,
    ) -> None:
        self.name = checked_name("app", name)
        self.jobs: dict[str, Job[..., Any]] = {}
        self.wrappers: list[Wrapper] = []
        self.companions: list[Companion] = []
        self._zone = zone_name(zone)
        self._url, self._token, self._tls = url, token, tls
        self._client: Client | None = None
        self._async_client: AsyncClient | None = None

    @overload
    def job[**P, R](
        self,
        function: Callable[P, R],
        /,
        *,
        outbox: Outbox | None = None,
        **options: Unpack[JobOptions],
    ) -> Job[P, R]: ...

    @overload
    def job[**P, R](
        self, /, *, outbox: Outbox | None = None, **options: Unpack[JobOptions]
    ) -> Callable[[Callable[P, R]], Job[P, R]]: ...

    def job(
        self,
        function: Callable[..., Any] | None = None,
        /,
        *,
        outbox: Outbox | None = None,
        **options: Unpack[JobOptions],
    ) -> object:
        """Declares a job. An `async def` runs as a task, and a `def` in a thread.

        Args:
            name: By default, the function's.
            cron: Five fields (Unix), or six or seven (Quartz).
            every: A fixed rate, in place of a cron.
            fixed_delay: Or each tick comes this long after the last run has ended.
            zone: Such as "Asia/Shanghai", for the cron, calendar and dates. By default, the app's.
            start: No tick before this aware time, or this date.
            end: No tick after this aware time, or this date.
            jitter: Each tick's run starts up to this much later.
            misfire: For late ticks: "once" (the default), "skip", "all", or a `Misfire`.
            calendar: A country such as "CN", one of the app's calendars, or a `Calendar`.
            after: In place of a schedule: the jobs that must succeed first, or `AnyOf` them.
            arguments: Those of ticks, triggers and runs made by `after`.
            overlap: "allow", "skip" (the default with a schedule), "queue", "replace", or an
                `Overlap`.
            limit: The most attempts at once, in the whole cluster.
            rate: The most starts in a stretch of time, such as "100/s" or "5/2h".
            route: "least_loaded" (the default), "first", "last", "round_robin", "random", "hash",
                "lfu", "lru", "failover", "busy_over" or "broadcast".
            labels: Only executors that have all of these run the job.
            shards: Splits each run into this many, or with "broadcast" one for each executor.
            isolate: Runs the handler in a child process, which can always be killed.
            was: The job's former names. It keeps their runs and settings.
            retry: By default 3 attempts, after about 30 s and then 5 min.
            timeout: The longest that one attempt may take.
            outbox: Its keyed calls go through this, in the application's own transactions.
        """
        if function is None:
            return lambda function: self._declare(function, options, outbox)
        return self._declare(function, options, outbox)

    @overload
    def around[W: Callable[[CurrentRun], object]](
        self, wrapper: W, /, *, only: HandlerKind | None = None
    ) -> W: ...

    @overload
    def around[W: Callable[[CurrentRun], object]](
        self, /, *, only: HandlerKind | None = None
    ) -> Callable[[W], W]: ...

    def around[W: Callable[[CurrentRun], object]](
        self, wrapper: W | None = None, /, *, only: HandlerKind | None = None
    ) -> object:
        """Wraps every handler, in the handler's own thread or task. The first is outermost.

        The wrapper takes the current run. It is a generator that yields once, where the handler
        runs, or it returns a context manager. An async one needs `only="async"` if the app also
        has `def` handlers.
        """
        if wrapper is None:
            return lambda wrapper: self.around(wrapper, only=only)
        made = Wrapper(wrapper, only)
        for job in self.jobs.values():
            made.check_fits(job.name, job.handler)
        self.wrappers.append(made)
        return wrapper

    def companion(self, duty: Companion, /) -> Companion:
        """Has each executor run an `async def` beside its handlers, and restart it if it raises.

        It is cancelled when the executor has drained.
        """
        if not inspect.iscoroutinefunction(duty):
            raise InvalidInput(
                f"companion is {quoted(duty)}. Give an async def.", field="companion"
            )
        self.companions.append(duty)
        return duty

    def executor(self, **options: Unpack[ExecutorOptions]) -> EmbeddedExecutor:
        """An executor inside this process: `async with` on this loop, or `with` on a thread.

        Args:
            slots: The most attempts at once. 100 by default.
            threads: How many of those may be `def` or isolated handlers. 10 by default.
            drain: How long running handlers get to finish when it stops. 25 s by default.
            labels: What jobs can choose it by, such as `{"region": "eu"}`.
            allow_scripts: Also run the scripts and commands that administrators give its jobs.
            allow_http: Also make the calls of its HTTP jobs, to URLs under these prefixes.
        """
        executor = EmbeddedExecutor(self, **options)
        return self.stand_in.executor() if self.stand_in else executor

    def configure(
        self,
        *,
        url: str | Sequence[str] | None = None,
        token: str | None = None,
        tls: Tls | bool | None = None,
    ) -> None:
        """Replaces the settings that are given, for later calls and for executors started later."""
        self._url = url or self._url
        self._token = token or self._token
        self._tls = self._tls if tls is None else tls
        self._client = self._async_client = None

    def settings(self) -> Settings:
        return Settings.resolve(self._url, self._token, self._tls)

    def now_us(self) -> int:
        return self.stand_in.now_us(self) if self.stand_in else now_us()

    @property
    def client(self) -> Client:
        """The client that this app's jobs submit through. Use it for the rest of the API."""
        if self.stand_in:
            return self.stand_in.client(self, Client)
        if self._client is None:
            self._client = Client(self.name, url=self._url, token=self._token, tls=self._tls)
        return self._client

    @property
    def async_client(self) -> AsyncClient:
        if self.stand_in:
            return self.stand_in.client(self, AsyncClient)
        if self._async_client is None:
            self._async_client = AsyncClient(
                self.name, url=self._url, token=self._token, tls=self._tls
            )
        return self._async_client

    def __repr__(self) -> str:
        return f"<App {self.name}>"

    def _declare(
        self, function: Callable[..., Any], options: JobOptions, outbox: Outbox | None
    ) -> Job[..., Any]:
        job = declared_job(self, function, options, outbox, self._zone)
        self.jobs[job.name] = job
        return job
