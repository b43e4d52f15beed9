"""`vsbench summarize`: choose the best parts of a video file, or of each in a folder, and write them out."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vsbench.api.context import Context
from vsbench.api.method import Method
from vsbench.core.models import Model
from vsbench.core.registry import use_method
from vsbench.fitting.monitor import Monitor, TextMonitor
from vsbench.io.errors import JobsFailed, UserError, has_extra, require_extra, unknown
from vsbench.io.files import Location, as_list, as_path, as_paths, file_version, format_for
from vsbench.media import DEFAULT_BACKBONE, DEFAULT_BUDGET, DEFAULT_METHOD, QUERY_METHOD
from vsbench.speech import DEFAULT_SPEECH_MODEL

if TYPE_CHECKING:
    from vsbench.media.highlights import Summary
    from vsbench.workflows.summarizing.folders import Order


def summarize(
    video: Location,
    out: Location | Sequence[Location] = (),
    *,
    query: str = "",
    transcript: Location | None = None,
    speech: bool = True,
    speech_model: str = DEFAULT_SPEECH_MODEL,
    method: str | Method | None = None,
    model: Location | Model | None = None,
    captions: Location | None = None,
    streams: Mapping[str, Location] | None = None,
    backbone: str | None = None,
    budget: float | None = None,
    seconds: float | None = None,
    selection: str = "watchable",
    shots: str | int = "auto",
    settings: Mapping[str, Any] | None = None,
    device: str = "auto",
    precision: str = "auto",
    monitor: Monitor | None = None,
) -> Any:
    """Summarize a video file. The result has each step's `scores`, and the kept `spans` in seconds.

    For a folder, the result maps each video that wasn't done already to its summary. If some fail, the others
    are written, and then JobsFailed is raised.
    """
    require_extra("video")
    from vsbench.media.highlights import SELECTIONS
    from vsbench.media.preprocess import shot_count
    from vsbench.speech.listening import Listener
    from vsbench.workflows.summarizing.folders import Order, orders_in
    from vsbench.workflows.summarizing.methods import Scorer, backbone_of
    from vsbench.workflows.summarizing.outputs import WRITERS, write
    from vsbench.workflows.summarizing.summarizer import Summarizer

    if selection not in SELECTIONS:
        raise unknown("selection", selection, SELECTIONS)
    shot_count(shots := str(shots))
    if transcript and not speech:
        raise UserError("--transcript and --no-speech contradict each other. Drop one.")
    path, monitor = Path(video).expanduser(), monitor or TextMonitor()
    saved = model.path if isinstance(model, Model) else Path(model).expanduser() if model else None
    if saved and (method or settings):
        raise UserError("A model fixes its method and settings. Drop --method and --set, or drop --model.")
    outs, files = [Path(each).expanduser() for each in as_list(out)], as_paths(streams)
    read = [each for each in (saved, as_path(captions), *files.values()) if each]
    if path.is_dir():
        orders = orders_in(path, outs, as_path(transcript), monitor.say)
    else:
        orders = [Order(path, as_path(transcript), outs)]
    for order in orders:
        for each in order.outs:
            format_for(each, WRITERS, order.video, order.transcript, *read, kind="a summary")

    opened, query = Model(saved, "summary", device, precision) if saved else None, query.strip()
    used = opened.method if opened else use_method(method or (QUERY_METHOD if query else DEFAULT_METHOD))
    scorer = Scorer(used, opened, settings or {}, device, precision, query, as_path(captions), files)
    scorer.needs(has_speech=speech)
    context = Context(0, device, precision, progress=monitor.of(path.name))
    summarizer = Summarizer(
        scorer,
        is_chosen=bool(method or settings or read),
        listener=Listener(speech_model) if speech and (transcript or selection == "watchable") else None,
        backbone=backbone_of(opened, backbone) if opened else backbone or DEFAULT_BACKBONE,
        budget=_budget(budget, seconds),
        selection=selection,
        shots=shots,
        context=context,
        say=monitor.say,
    )

    def carry_out(order: Order) -> "Summary":
        write(summary := summarizer(order.video, order.transcript), order.outs, context.progress)
        return summary

    with monitor.showing():
        if not path.is_dir():
            return carry_out(orders[0])
        options = [query, speech, speech_model, used.name, summarizer.is_chosen, summarizer.backbone, budget]
        options += [
            seconds,
            selection,
            shots,
            str(settings or {}),
            *map(file_version, read),
            has_extra("speech"),
        ]
        return _each_of(orders, carry_out, options, monitor)


def _budget(budget: float | None, seconds: float | None) -> Callable[[float], float]:
    if seconds is None:
        share = DEFAULT_BUDGET if budget is None else budget
        if not 0 < share <= 1:
            raise UserError(f"--budget is a share of the video, above 0 and at most 1, not {budget}.")
        return lambda duration: share
    if budget is not None or not seconds > 0:
        raise UserError("--seconds is a length above 0, and takes the place of --budget.")
    return lambda duration: min(1, seconds / duration)


def _each_of(
    orders: Sequence["Order"], carry_out: Callable[["Order"], "Summary"], options: object, monitor: Monitor
) -> dict[Path, "Summary"]:
    made, failed = {}, []
    for number, order in enumerate(orders, 1):
        done = bool(order.outs) and order.is_done(options)
        monitor.say(f"{number}/{len(orders)} {order.video}{' is done already.' * done}")
        try:
            if not done:
                order.mark("unfinished")
                made[order.video] = carry_out(order)
                order.mark(options)
        except UserError as error:
            monitor.say(f"Left out: {error}")
            failed.append(str(order.video))
    if failed:
        raise JobsFailed(f"{len(failed)} of {len(orders)} videos failed: {', '.join(failed)}")
    return made
