"""The `local` predictor's model, which can be broadcast, and its file."""

import io
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from functools import partial
from pathlib import Path

import numpy as np

from trustwalk.errors import InputError
from trustwalk.files import FilePath, replacing
from trustwalk.graph.core import Graph
from trustwalk.jobs import Job
from trustwalk.kernels.chains import Array
from trustwalk.kernels.learning import descend
from trustwalk.markov.chains import chain_of
from trustwalk.mixing.learned.bounds import bounded
from trustwalk.mixing.learned.features import SKETCH_COLUMNS, Sketch, id_hashes, label_features, shape_features

VERSION = 1
MOST_BYTES = 5_000_000
MOST_HOPS = 6

_BATCH = 2048


@dataclass(frozen=True, eq=False, repr=False)
class LengthModel:
    """A linear guess at a length's logarithm, and trees for the length's root and for that guess's error."""

    epsilon: float
    kind: str
    hops: int
    keys: Array
    codes: Array  #: With `keys`, the `Sketch`.
    linear: Array  #: For each feature, its least and most value in training, its mean and its weight.
    centre: float
    roots: Array  #: A row for each set of trees. The next three arrays are as `descend` reads them.
    columns: Array
    values: Array
    children: Array
    factors: Array  #: From `calibrate`.

    def __repr__(self) -> str:
        return f"LengthModel({self.kind} walk, epsilon {self.epsilon}, {self.hops} hops)"

    def checked(self, epsilons: Sequence[float], kind: str) -> "LengthModel":
        if tuple(epsilons) != (self.epsilon,):
            raise InputError(f"this model is for epsilon {self.epsilon}, not {', '.join(map(str, epsilons))}")
        if kind != self.kind:
            raise InputError(f"this model is for the {self.kind} walk, not the {kind} one")
        return self

    def predict(self, graph: Graph, nodes: Array, threads: int | None) -> Array:
        """Return the low, predicted and high lengths of `nodes`, from their neighbourhoods in `graph`."""
        return bounded(self.estimate(graph, nodes, threads), self.factors)

    def estimate(self, graph: Graph, nodes: Array, threads: int | None) -> Array:
        chain, hashes, job = (
            chain_of(graph.mutual, self.kind),
            id_hashes(graph.labels),
            Job("Predicting", len(nodes), threads),
        )

        def labels() -> Array:
            return label_features(chain, Sketch(self.keys, self.codes).codes_for(hashes), self.hops, nodes)

        parts: list[Callable[[], Array]] = [partial(shape_features, chain, hashes, self.hops, nodes, job), labels]
        features = np.hstack(list(job.map(lambda part: part(), parts)))
        if features.shape[1] != self.linear.shape[1]:
            raise InputError("the model is damaged: its features do not fit its hops")

        def batch(first: int) -> Array:
            rows = with_guess(features[first : first + _BATCH], self.linear, self.centre)
            sums = np.zeros((2, len(rows)))
            for (kind, _), root in np.ndenumerate(self.roots):
                places = np.full(len(rows), root, np.int32)
                descend(rows, self.columns, self.values, self.children, 0, places)
                sums[kind] += self.values[places]
            roots, errors = sums / self.roots.shape[1]
            job.done += len(rows)
            return np.asarray((np.square(roots) + np.exp(np.minimum(rows[:, -1] + errors, 20))) / 2)

        return np.concatenate([[], *job.map(batch, range(0, len(features), _BATCH))])

    def write(self, path: FilePath) -> None:
        """Save the model as a zip of plain NumPy arrays."""
        arrays = {"version": VERSION, **{field.name: getattr(self, field.name) for field in fields(self)}}
        with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
            for name, value in arrays.items():
                np.save(content := io.BytesIO(), value, allow_pickle=False)
                archive.writestr(zipfile.ZipInfo(f"{name}.npy"), content.getvalue(), zipfile.ZIP_DEFLATED)

    def _is_sound(self) -> bool:
        """Say whether prediction will stay within its arrays, and end."""
        places, width = np.arange(len(self.values))[:, None], self.linear.shape[1]
        arrays = self.keys, self.codes, self.roots, self.columns, self.values, self.children
        return bool(
            [array.dtype for array in arrays] == [np.uint32, np.uint8, np.int32, np.int8, np.float32, np.int32]
            and (self.keys.ndim, self.values.ndim, self.linear.ndim, self.roots.ndim) == (1, 1, 2, 2)
            and (self.codes.shape, self.children.shape) == ((len(self.keys), SKETCH_COLUMNS), (len(places), 2))
            and (len(self.linear), len(self.roots), self.factors.shape[1:], self.columns.shape)
            == (4, 2, (3,), (len(places),))
            and min(len(self.keys), len(self.factors)) > 0
            and self.hops in range(1, MOST_HOPS + 1)
            and isinstance(self.hops, int)
            and 0 <= self.roots.min() <= self.roots.max() < len(places)
            and self.columns.max() <= width
            and ((self.children > places) & (self.children < len(places)))[self.columns >= 0].all()
            and all(np.isfinite(array).all() for array in (self.linear, self.centre, self.values, self.factors))
        )


def with_guess(features: Array, linear: Array, centre: float) -> Array:
    """Return features held within the range seen in training, and the linear guess as a last column."""
    least, most, mean, weight = linear.astype(np.float32)
    held = np.clip(features, least, most)
    return np.column_stack([held, centre + ((held - mean) * weight).sum(axis=1)]).astype(np.float32)


def read_model(path: FilePath) -> LengthModel:
    """Read a model that `LengthModel.write` saved."""
    try:
        with Path(path).open("rb") as file:
            content = io.BytesIO(file.read(MOST_BYTES))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    try:
        with np.load(content, allow_pickle=False) as archive:
            if sum(member.file_size for member in archive.zip.infolist()) > 2 * MOST_BYTES:
                raise ValueError
            version = int(archive["version"])
            if version == VERSION:
                arrays = [archive[field.name] for field in fields(LengthModel)]
                if not (model := LengthModel(*(array if array.ndim else array.item() for array in arrays)))._is_sound():
                    raise ValueError
                return model
    except Exception:  # Damage can surface anywhere in zipfile and NumPy.
        raise InputError(f"{path} is damaged, or is not a trustwalk model") from None
    raise InputError(f"{path} is a model of version {version}, which needs a newer trustwalk")
