"""Every combination of options that has no meaning, or no method. None is ever ignored instead.

A *feature* of a run is its subcommand, the name of an option that is not at its default, or `name=value`.
"""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from spatt.analysis.pipeline.job import CountingOptions, HypothesisOptions, NullOptions, TestJob
from spatt.errors import UsageError
from spatt.options import Options

if TYPE_CHECKING:
    from spatt.analysis.pipeline.rows import RowSet
    from spatt.methods.judgement import Scope
    from spatt.models.fit.choice import Choice

# A method takes an option of these groups only if its scope says so.
_SPECIAL = {*CountingOptions.fields, *NullOptions.fields, *HypothesisOptions.fields}
_FITTING = "background pseudocount symmetric kind fit drift"
_MODEL = f"order model_file pieces {_FITTING}"
_NO_ENDS = "circular pieces drift kind fit=record"
_ONLY_ONE = "no exact method takes both; leave one out"


class _Refusal(NamedTuple):
    """It holds if a run has a feature of `first` and one of `second`, and none of `unless`."""

    first: str
    second: str
    message: str  # {0} and {1} are those two
    unless: str = ""


def _conflict(first: str, second: str, cure: str) -> _Refusal:
    return _Refusal(first, second, "{0} cannot be combined with {1}: " + cure)


_REFUSALS = [
    _conflict("circular", "given drift pieces", _ONLY_ONE),
    _conflict("given", "drift pieces", _ONLY_ONE),
    _conflict("by", "window", "a window is a unit already; leave out --by"),
    _conflict("save_transitions save_stationary", "by window", "each unit has its own model; use spatt model --save"),
    _conflict("save", "by window", "it writes one model; for a table for each file or record, use --fit"),
    _conflict(
        "count_file",
        "nobs by window given renewal presence circular phase dyads",
        "its counts are plain totals; leave one out",
    ),
    _conflict(
        "seqlen",
        "fit=file fit=record fit=gc pieces start=observed",
        "that follows the input's records; leave out --seqlen",
    ),
    _conflict("seqlen", "by window given", "it stands in for the sequences; give them instead"),
    _Refusal("seqlen", "sources files_from mask_lower", "{0} stands in for the sequences; give no file", "simulate"),
    _Refusal(
        "seqlen", "seqlen", "{0} has no counts to judge; give --nobs or -C", "nobs count_file simulate distribution"
    ),
    _Refusal("step", "step", "{0} needs --window", "window"),
    _Refusal("keep_going matrix", "keep_going matrix", "{0} needs --by or --window", "by window"),
    _Refusal("gaps", "gaps", "{0} needs --dyads", "dyads"),
    _Refusal("dyads", "dyads", "{0} needs --gaps", "gaps"),
    _Refusal("all_words", "all_words", "{0} needs -l", "length"),
    _Refusal("save_as", "save_as", "{0} needs --save FILE", "save"),
    _Refusal("width outside", "width outside", "{0} needs --regions or --feature", "regions feature"),
    _conflict("regions feature leading", "pieces", "its positions are those of whole records; use --fit record or gc"),
    _conflict("regions feature leading", "track", "it chooses letters, and a track has none; cut the track instead"),
    _Refusal("code", "code", "{0} needs --synonymous", "synonymous"),
    # Models.
    _conflict("synonymous", "order save_transitions save_stationary", "it has no Markov chain; leave one out"),
    _conflict("synonymous", "window", "it takes whole genes; use --by record"),
    _conflict("synonymous", "width outside", "it takes whole genes, in their frames; leave out {1}"),
    _conflict("start=fitted", _NO_ENDS, "no method takes both; try --start observed"),
    _Refusal("start=fitted", "save_as order=-1", "{1} has no place for fitted ends; leave one of them out"),
    _Refusal("model", "start=observed", "--start observed is no part of a model; give it to the test instead"),
    _Refusal("model", "start=fitted", "the table judges only transitions; {1} serves --save, so give that", "save"),
    _conflict("drift", "pieces", "they are two ways to follow a record's changes; use one of them"),
    _conflict("drift", "kind=mtd", "there is no method for that; use --kind vlmc or pmm"),
    _conflict(
        "background",
        "pieces fit=file fit=record",
        "that names parts of the input; use --fit gc, or fit with `spatt model --save` and give that file to -U",
    ),
    _Refusal("model_file", _FITTING, "-U gives the model and {1} fits one; leave one of them out", "stored"),
    _Refusal("order=-1", f"{_FITTING} pieces", "-m -1 is uniform, so {1} has nothing to fit; use -m 0 or more"),
    _Refusal("model_file", "order=auto order=max", "-U gives the order; leave out {1}, or fit with --background"),
    _Refusal(
        "model simulate localscore",
        "order=max",
        "-m max comes from a pattern's length, and there is none here; give a number, or use -m auto",
    ),
    # Subcommands of their own.
    _Refusal("count locate", "phases", "with no model, {1} only serves --phase; give both", "phase repartition"),
    _Refusal(
        "locate",
        f"{_MODEL} fit=all tail=over tail=under max_states",
        "{1} only serves the p-values of --repartition; add that, or leave it out",
        "repartition",
    ),
    _conflict(
        "shuffle",
        f"model_file pieces {_FITTING} seqlen order=-1 start=stationary start=fitted",
        "a shuffle keeps each segment's own start and counts, so {1} has no part; leave one of them out",
    ),
    _Refusal("shuffle", "fit=all", "a shuffle keeps each segment's own counts; leave out {1}", "synonymous"),
    _Refusal("track", "sources", "--track brings its own scores and null model; leave out the sequences"),
    _conflict(
        "track", f"scale alphabet files_from mask_lower {_MODEL} fit=all", "it brings its own scores and null model"
    ),
    _Refusal("minus", "scale", "--minus is for --track; lower the scores in a --scale file instead"),
    _Refusal("sum", "sum", "--sum adds up a record's best segments; say how many with --segments K", "segments"),
]


def refuse_combinations(job: Options, command: str, stored: Iterable[str] = ()) -> None:
    """`stored` are the features of the model in a file, once it is read."""
    features = {command, *_features(job), *stored, *(["stored"] if stored else [])}
    for first, second, message, unless in _REFUSALS:
        found = [next((each for each in group.split() if each in features), None) for group in (first, second)]
        if found[0] and found[1] and features.isdisjoint(unless.split()):
            raise UsageError(message.format(*(_spelled(job, each) for each in found if each)))


def refuse_undeclared(scope: "Scope", job: TestJob, rows: Sequence["RowSet"], stored: Iterable[str] = ()) -> None:
    """Refuse every special model, way of counting and kind of row that a method has not said that it takes."""
    for feature in sorted({*_features(job, bare=False), *stored} - scope.takes):
        if (name := feature.partition("=")[0]) in _SPECIAL:
            cure = scope.cures.get(name, scope.cure)
            raise UsageError(f"{scope.name} cannot be combined with {_spelled(job, feature)}: {cure}")
    for each in rows:
        for trait, label in each.traits():
            if trait not in scope.takes:
                cure = scope.cures.get(trait, scope.cure)
                raise UsageError(f"{scope.name} cannot take {label!r}, which has {trait}: {cure}")
        if scope.fixes_counts and (shortest := each.least_length) == 1 and not isinstance(job.order, int):
            raise UsageError(f"{scope.name} needs a fitted model, which one letter has only with -m 0 or more")
        if scope.fixes_counts and isinstance(job.order, int) and shortest <= job.order + 1 and job.nobs is not None:
            raise UsageError(f"{scope.name} fixes the counts of up to {job.order + 1} letters; lower -m to test --nobs")


def choice_for(job: Options, scope: "Scope | None" = None) -> "Choice":
    """What --fit auto and --start auto may choose in this run, and which of its options stand in the way."""
    from spatt.models.fit.choice import Choice

    features, null = set(_features(job)), job.part(NullOptions)
    if one_table := features & {"save_transitions", "save_stationary", "save_as", "shuffle"}:
        return Choice(False, "stationary" if null.start == "auto" else null.start, _spelled(job, min(one_table)))

    def obstacle(choice: str, others: str) -> str | None:
        if scope is not None and choice not in scope.takes:
            return scope.name
        return next((_spelled(job, each) for each in others.split() if each in features), None)

    # A circle has no ends, and a method that fixes the counts of words fixes the ends with them.
    is_moot = null.start == "auto" and ("circular" in features or (scope is not None and scope.fixes_counts))
    no_records = "seqlen" if "sources" in features and "count_file" in features else "seqlen count_file"
    # With ends, dyads do without automata only if a half holds a context. Their automata can be huge.
    half = job.named().get("dyads")
    is_deep = isinstance(half, int) and isinstance(null.order, int) and null.order > half
    dyads = " dyads" * (null.start == "auto" and is_deep)
    return Choice(
        null.fit == "auto",
        "stationary" if is_moot else null.start,
        obstacle("fit=gc", f"pieces drift {no_records}"),
        obstacle("start=fitted", _NO_ENDS + dyads),
    )


def _features(job: Options, bare: bool = True) -> list[str]:
    """An option with choices is also there by its `bare` name. An order from 0 up is no choice."""
    features = []
    for name, value in job.named().items():
        kinds, several = job.kinds(name)
        values = (value if several else [value]) if any(isinstance(kind, str) for kind in kinds) else []
        choices = [
            f"{name}={each}" for each in values if each in kinds or (name, each, len(values)) == ("order", -1, 1)
        ]
        is_bare = choices not in (["kind=full"], ["fit=all"]) if bare else not (choices or name == "order")
        features += [*choices, name] if is_bare else choices
    return features


def _spelled(job: Options, feature: str) -> str:
    name, _, value = feature.partition("=")
    if name == "tail":
        return f"--{value}"
    return f"{job.flag(name)} {value}".strip() if name in job.fields else name
