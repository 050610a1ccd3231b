"""What DiskSpd prints with -Rxml."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError

from defusedxml.ElementTree import fromstring

from bootmatrix.util.tool_output import UnreadableError
from bootmatrix.workloads.readers.disk_run import INTERRUPTED, DiskRun, Span, Target, as_run, decimal, whole

_START = re.compile(r"(?=<Results[\s>])")
_END = "</Results>"
_BARE_AMPERSAND = re.compile(r"&(?!#?\w+;)")
_PERCENTILES = {
    50: "latency_p50",
    95: "latency_p95",
    99: "latency_p99",
    99.9: "latency_p99_9",
    100: "latency_max",
}
_CPU = {"cpu": "UsagePercent", "cpu_kernel": "KernelPercent"}


def read_runs(text: str) -> Iterator[DiskRun]:
    # Warnings and prompts may stand around each document. Cutting them off also drops any DOCTYPE.
    for part in _START.split(text)[1:]:
        root = _parse("".join(part.partition(_END)[:2]))
        settings, results = root.findall("Profile/TimeSpans/TimeSpan"), root.findall("TimeSpan")
        if len(results) > len(settings):
            raise UnreadableError("it has results without their <Profile>")
        version = _text(root, "System/Tool/Version")
        for asked, measured in zip(settings, results, strict=False):
            yield as_run(
                _span(asked, measured),
                tool=version and f"DiskSpd {version}",
                computer=_text(root, "System/ComputerName"),
                started=_text(root, "System/RunTime"),
            )


def _parse(document: str) -> Element:
    try:
        # DiskSpd does not escape the paths that it prints.
        root: Element = fromstring(_BARE_AMPERSAND.sub("&amp;", document), forbid_dtd=True)
    except ParseError as error:
        raise UnreadableError(f"damaged XML ({error})") from error
    return root


def _span(asked: Element, measured: Element) -> Span:
    if measured.find("Error") is not None:
        raise UnreadableError(INTERRUPTED)
    seconds, done = decimal(_required(measured, "TestTimeSeconds")), measured.findall("Thread/Target")
    if not seconds or not done:
        raise UnreadableError("a <TimeSpan> has no time or no threads")
    shared_queue = _count(asked, "RequestCount") if _count(asked, "ThreadCount") else 0
    cpu = {name: _text(measured, f"CpuUtilization/Average/{tag}") for name, tag in _CPU.items()}
    return Span(
        targets=[_target(target, shared_queue) for target in asked.iterfind("Targets/Target")],
        threads=whole(_required(measured, "ThreadCount")),
        bytes_per_second=sum(whole(_required(target, "BytesCount")) for target in done) / seconds,
        iops=sum(whole(_required(target, "IOCount")) for target in done) / seconds,
        milliseconds=dict(_latencies(measured)),
        percent={name: decimal(text) for name, text in cpu.items() if text},
    )


def _target(target: Element, shared_queue: int) -> Target:
    is_random = target.find("Random") is not None
    limit, unit = (
        _count(target, "Throughput"),
        "IOPS" if target.findall("Throughput[@unit='IOPS']") else "B/ms",
    )
    no_caches = _is_set(target, "DisableAllCache")
    return Target(
        path=_text(target, "Path"),
        block_bytes=whole(_required(target, "BlockSize")),
        random_percent=(_count(target, "RandomRatio") or 100) if is_random else 0,
        write_percent=whole(_required(target, "WriteRatio")),
        queue_depth=shared_queue or whole(_required(target, "RequestCount")),
        cached=not (no_caches or _is_set(target, "DisableOSCache") or _is_set(target, "DisableLocalCache")),
        write_through=no_caches or _is_set(target, "WriteThrough"),
        rate_limit=f"{limit} {unit}" if limit else "",
    )


def _latencies(measured: Element) -> Iterator[tuple[str, float]]:
    if mean := _text(measured, "Latency/AverageTotalMilliseconds"):
        yield "latency", decimal(mean)
    for bucket in measured.iterfind("Latency/Bucket"):
        name = _PERCENTILES.get(decimal(_required(bucket, "Percentile")))
        if name and (value := _text(bucket, "TotalMilliseconds")):
            yield name, decimal(value)


def _text(element: Element, path: str) -> str:
    return element.findtext(path, "").strip()


def _required(element: Element, path: str) -> str:
    if not (text := _text(element, path)):
        raise UnreadableError(f"a <{element.tag}> has no <{path}>")
    return text


def _count(element: Element, path: str) -> int:
    return whole(_text(element, path) or "0")


def _is_set(element: Element, path: str) -> bool:
    return _text(element, path).lower() == "true"
