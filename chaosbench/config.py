"""Finds and composes configs with Hydra, leaving the caller's own Hydra app as it was."""

import copy
import math
import os
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any, cast

from hydra import version
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.config_store import ConfigStore
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString, RangeSweep
from hydra.core.utils import setup_globals
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from chaosbench.catalogue import GROUPS, config_root, own_folder
from chaosbench.components import EQUATIONS, checked, foreign_code
from chaosbench.equations.text import is_file, read_text
from chaosbench.errors import ChaosbenchError, suggest
from chaosbench.typedefs import Config

_PARTS = ("system", "model", "trainer", "evaluator")
_KEYS = ("seed", "device", "threads", "refit", *_PARTS)
_TABLES = ("hydra", "settings", "published")  # only there to be read by interpolation
_LAUNCHER = "hydra/launcher"
_MOST_JOBS = 100_000
_UNREAD = ("~system", "~evaluator", "~hydra/help", "~hydra/hydra_help")


class UnknownKeyError(ChaosbenchError):
    def __init__(self, message: str, override: str) -> None:
        super().__init__(message)
        self.override = override


class Composer:
    """Turns overrides, as typed on the command line, into configs."""

    def __init__(self, config_dir: str | os.PathLike[str] | None = None) -> None:
        search_path = create_config_search_path(str(config_root()))
        self.code_folders, self._flags = [str(Path.cwd())], []
        if config_dir is not None:
            folder = own_folder(config_dir)
            search_path.append("user", str(folder), SearchPathQuery(provider="main"))
            self.code_folders.insert(0, str(folder))
            self._flags = ["--config-dir", str(folder)]
        self.loader = ConfigLoaderImpl(search_path)
        self._others: dict[str, DictConfig] = {}

    def compose(self, overrides: Sequence[str], sweep: bool = False) -> DictConfig:
        """The whole Hydra config. For a `sweep`, overrides may list several values."""
        with hydra_active():
            parsed = self._parse(overrides)
            for override in parsed:
                self._check_choice(override, sweep)
            try:
                return self._load([str(override.input_line) for override in parsed], sweep)
            except HydraException:
                self._check_keys(parsed, sweep)
                raise

    def compose_sweep(self, overrides: Sequence[str]) -> DictConfig:
        """What a sweep's jobs share. Their own keys are left out, since not all may have them."""
        with hydra_active():
            parsed = self._parse(overrides)
        shared = (o for o in parsed if o.is_hydra_override() or o.key_or_group in (*GROUPS, "seed"))
        lines = [str(override.input_line) for override in shared]
        with _timeout_left_open():
            master = self.compose(lines, sweep=True)
        if master.hydra.launcher._target_.endswith(".BasicLauncher"):  # runs jobs in this process
            lines = [line for line in lines if not is_for_launcher(line)]
            return self.compose_sweep([*lines, f"{_LAUNCHER}=local", "hydra.launcher.n_jobs=1"])
        return master

    def compose_job(self, overrides: Sequence[str], master: DictConfig) -> DictConfig:
        """One job of the sweep `master`, which leaves out the options that it sweeps over."""
        composed = self.compose(overrides)
        wanted, used = (config.hydra.runtime.choices[_LAUNCHER] for config in (composed, master))
        typed = any(line.startswith(f"{_LAUNCHER}=") for line in master.hydra.overrides.hydra)
        if wanted != used and not typed:
            raise ChaosbenchError(
                f"the job {' '.join(overrides)} asks for the launcher {wanted}, and a sweep has "
                f"one for all its jobs.\nChoose it, as in {_LAUNCHER}={wanted}."
            )
        return composed

    def expand(self, overrides: Sequence[str]) -> list[list[str]]:
        """The overrides of each job in a sweep."""
        with hydra_active():
            parsed = self._parse(own_overrides(overrides))
            _check_size(list({o.get_key_element(): o for o in parsed}.values()))  # the last counts
            return BasicSweeper.split_arguments(parsed, None)[0]

    def resolve(self, composed: DictConfig) -> Config:
        """The config of a run as plain data, with its baselines and candidates in `others`."""
        config = self.resolve_own(composed)
        self.add_others(config, composed)
        return config

    def resolve_own(self, composed: DictConfig) -> Config:
        """The same with no `others` yet: they take longer to compose than the rest to check."""
        for key in map(str, composed):
            if key not in _KEYS + _TABLES:
                raise ChaosbenchError(f"there is no key {key}.\n{suggest(key, _KEYS)}")
        with hydra_active():
            config = _plain(composed, _KEYS)
        for group in _PARTS:
            if not isinstance(config[group], dict):
                raise ChaosbenchError(f"{group} is a group.\nChoose with {group}=NAME.")
        if path := config["system"].get("path"):
            config["system"]["path"] = (
                [*map(_absolute, path)] if isinstance(path, list) else _absolute(path)
            )
        if is_file(physics := config["system"].get("physics")):
            places = [os.path.join(folder, physics) for folder in self.code_folders[::-1]]  # noqa: PTH118
            config["system"]["physics"] = _absolute(next(filter(os.path.exists, places), physics))
            config[EQUATIONS] = read_text(config["system"]["physics"])
        folders = self.code_folders if foreign_code(config, _PARTS) else []
        return config | {"others": {}, "code": folders}

    def add_others(self, config: Config, composed: DictConfig) -> None:
        names = checked("evaluator.baselines", config["evaluator"].get("baselines"), list[str])
        for key in ("baselines", "candidates"):
            names = names + checked(f"model.{key}", config["model"].get(key, []), list[str])
        with hydra_active():
            config["others"] = {name: self._other(name, composed) for name in names}
        if any(foreign_code(other, list(other)) for other in config["others"].values()):
            config["code"] = self.code_folders

    def command(self, overrides: Sequence[str]) -> str:
        return shlex.join(["chaosbench", "run", *self._flags, *own_overrides(overrides)])

    def describe(self, overrides: Sequence[str], part: str, resolve: bool) -> str:
        """The `job` or `hydra` part of a config, or `all` of it, as YAML."""
        composed, shown = self.compose(overrides), {}
        if part != "hydra":
            raw = cast(Config, OmegaConf.to_container(composed))
            shown = self.resolve(composed) if resolve else raw
            shown = {key: shown[key] for key in _KEYS}
        if part != "job":
            with hydra_active():
                shown["hydra"] = OmegaConf.to_container(composed.hydra, resolve=resolve)
        return OmegaConf.to_yaml(shown)

    def _other(self, name: str, composed: DictConfig) -> Config:
        """The config of the model `name`, which overrides may follow, on this system."""
        if name not in self._others:  # without the groups that only cost time
            self._others[name] = self.compose([*f"model={name}".split(), *_UNREAD])
        other = self._others[name]
        other._set_flag("struct", False)
        other.system = copy.deepcopy(composed.system)
        other.system.name = composed.system.name
        return _plain(other, ("model", "trainer"))

    def _load(self, overrides: Sequence[str], sweep: bool) -> DictConfig:
        mode = RunMode.MULTIRUN if sweep else RunMode.RUN
        return self.loader.load_configuration("config", list(overrides), mode)

    def _parse(self, overrides: Sequence[str]) -> list[Override]:
        parser, parsed = OverridesParser.create(self.loader), []
        for line in overrides:
            if line.startswith("-") or not ("=" in line or line.startswith("~")):
                raise ChaosbenchError(f"cannot read the override {line}.\n{_as_override(line)}")
            try:
                parsed += parser.parse_overrides([line])
            except HydraException:
                parsed += parser.parse_overrides([_as_text(line)])
            _check_size(parsed[-1:])
        return parsed

    def _check_choice(self, override: Override, sweep: bool) -> None:
        group = override.key_or_group
        if override.is_sweep_override() and not sweep:
            raise ChaosbenchError(
                f"{override.input_line} gives several values.\n"
                "Add -m to sweep over them, or write a list as [a,b]."
            )
        if group in ("hydra.sweep.subdir", "hydra/sweeper"):
            raise ChaosbenchError(
                f"{group} cannot be set: chaosbench expands the grid and names its jobs, so "
                "that it can resume them.\nLeave it out."
            )
        if group == _LAUNCHER and not sweep:
            raise ChaosbenchError("a launcher only starts sweeps.\nAdd -m.")
        if group in (*GROUPS, _LAUNCHER) and not override.is_delete():
            known = self.loader.get_group_options(group)
            several = override.is_sweep_override()
            for name in override.sweep_string_iterator() if several else [str(override.value())]:
                if name not in known and name.startswith("submitit"):
                    raise ChaosbenchError(
                        f"{group}={name} needs the submitit launcher.\n"
                        "In your clone of chaosbench, run: pip install '.[slurm]'"
                    )
                if name not in known:
                    hint = suggest(name, known, otherwise="One of your own needs --config-dir.")
                    raise ChaosbenchError(f"there is no {group}={name}.\n{hint}")

    def _check_keys(self, parsed: list[Override], sweep: bool) -> None:
        """Name the override whose key the chosen options lack, if there is one."""
        choices = [o for o in parsed if o.key_or_group in GROUPS or "/" in o.key_or_group]
        base = self._load([str(choice.input_line) for choice in choices], sweep)
        known = set(_dotted(OmegaConf.to_container(base)))
        for override in parsed:
            key = override.key_or_group
            if override in choices or key in known or override.is_add() or override.is_force_add():
                continue
            if key == "system.path":
                message = "system.path is for your own data.\nAdd system=file."
                raise UnknownKeyError(message, str(override.input_line))
            section = key.partition(".")[0]
            choice = base.hydra.runtime.choices.get(section)
            near = [k for k in known if k.count(".") == key.count(".") and "_target_" not in k]
            inside = [k for k in near if k.startswith(f"{section}.") and k != f"{section}.name"]
            owner = f"{section}={choice} has" if choice else "there is"
            sectioned = {k for k in known if k.partition(".")[2] == key and k.startswith(_PARTS)}
            hint = suggest(key, sectioned or (inside if choice else {*near, *GROUPS}))
            raise UnknownKeyError(f"{owner} no key {key}.\n{hint}", str(override.input_line))


@contextmanager
def hydra_active() -> Iterator[None]:
    """Hydra 1.3's behaviour and resolvers, with its errors cut short."""
    shared = version.VersionBase.instance()
    before = shared.version_base
    version.setbase("1.3")
    if not OmegaConf.has_resolver("now"):
        setup_globals()
    try:
        yield
    except (HydraException, OmegaConfBaseException, YAMLError) as error:
        reason = " ".join(str(error).split("\n\n")[0].split()) or str(error.__cause__)
        raise ChaosbenchError(f"the config is not valid: {reason}") from None
    finally:
        shared.version_base = before


def directory_of(composed: DictConfig, kind: str) -> Path:
    """Where a `run` or a `sweep` goes."""
    with hydra_active():
        other = "sweep" if kind == "run" else "run"
        typed = {line.partition("=")[0] for line in composed.hydra.overrides.hydra}
        if f"hydra.{other}.dir" in typed and f"hydra.{kind}.dir" not in typed:
            raise ChaosbenchError(f"this is a {kind}, not a {other}.\nUse hydra.{kind}.dir.")
        return Path(str(composed.hydra[kind].dir)).expanduser().absolute()


def own_overrides(overrides: Sequence[str]) -> list[str]:
    """Without those of Hydra itself, which do not change a result."""
    return [line for line in overrides if not line.lstrip("+~").startswith(("hydra.", "hydra/"))]


def is_for_launcher(override: str) -> bool:
    return override.lstrip("+~").startswith((_LAUNCHER, "hydra.launcher"))


def quoted(text: object) -> str:
    """`text` as the value of an override, whatever signs it holds."""
    return QuotedString(str(text), Quote.single).with_quotes()


@contextmanager
def _timeout_left_open() -> Iterator[None]:
    """The Slurm launcher's timeout_min is 0 unless it is set, or a user's 60 would pass for the
    launcher's default."""
    stored = ConfigStore.instance().repo["hydra"]["launcher"].get("submitit_slurm.yaml")
    node = stored.node if stored else SimpleNamespace(timeout_min=0)
    before, node.timeout_min = node.timeout_min, 0
    try:
        yield
    finally:
        node.timeout_min = before


def _check_size(overrides: Sequence[Override]) -> None:
    """Refuse a grid with no jobs or with too many, without listing them."""
    swept = [override for override in overrides if override.is_discrete_sweep()]
    jobs = math.prod(map(_count, swept))
    if not 1 <= jobs <= _MOST_JOBS:
        raise ChaosbenchError(
            f"{' '.join(str(override.input_line) for override in swept)} makes {jobs:.7g} jobs.\n"
            f"A sweep takes from 1 to {_MOST_JOBS:,}."
        )


def _count(override: Override) -> float:
    span = override.value()
    if not isinstance(span, RangeSweep):
        return float(sum(1 for _ in override.sweep_iterator()))
    try:
        return float(max(0, math.ceil(((span.stop or 0) - (span.start or 0)) / span.step)))
    except (ArithmeticError, ValueError):
        return math.inf


def _as_override(word: str) -> str:
    """How to say what a stray `word` may have meant."""
    if os.path.isfile(word):  # noqa: PTH113 (Path raises on a name that is too long)
        return f"For your own data, write system=file system.path={shlex.quote(word)} model=auto."
    return "Write key=value, as in system=henon, system.fill=linear or hydra.run.dir=DIR."


def _as_text(line: str) -> str:
    """Hydra's grammar lacks accents, brackets and more, which names of files and columns have."""
    key, _, value = line.partition("=")
    if value.startswith("[") and value.endswith("]"):
        return f"{key}=[{','.join(quoted(item.strip()) for item in value[1:-1].split(','))}]"
    return f"{key}={quoted(value)}"


def _absolute(path: Any) -> Any:
    if not isinstance(path, str):
        return path
    return os.path.abspath(os.path.expanduser(path))  # noqa: PTH100, PTH111


def _plain(composed: DictConfig, keys: Sequence[str]) -> Config:
    def plain(value: Any) -> Any:
        if OmegaConf.is_config(value):
            value = OmegaConf.to_container(value, resolve=True, throw_on_missing=True)
        if isinstance(value, dict):
            value.pop("tuned", None)  # a table for other groups to read
        return value

    return {key: plain(composed[key]) for key in keys}


def _dotted(node: Any, prefix: str = "") -> Iterator[str]:
    if isinstance(node, dict):
        for key, value in cast(Config, node).items():
            yield f"{prefix}{key}"
            yield from _dotted(value, f"{prefix}{key}.")
