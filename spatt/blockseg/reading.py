"""Matrices from text, NumPy and cooler files. A missing value is nan."""

import os
from typing import Literal

import numpy as np

from spatt.arrays import Floats
from spatt.blockseg.dense import read_dense, without_padding
from spatt.blockseg.matrix import BinnedMatrix, Bins, check_size
from spatt.blockseg.sparse import read_sparse
from spatt.errors import DataError, UsageError
from spatt.io.delimited import read_rows
from spatt.io.files import FilePath, label

TextLayout = Literal["auto", "dense", "sparse"]


def read_matrix(
    path: FilePath, region: str | None, layout: TextLayout = "auto", first_bin: int | None = None
) -> BinnedMatrix:
    name = os.fspath(path)
    if name.partition("::")[0].lower().endswith((".cool", ".mcool", ".scool")):
        return _read_cooler(name, region)
    if region is not None:
        raise UsageError(f"--region is for .cool files, and {label(path)} is not one; leave it out")
    if name.lower().endswith(".npy"):
        return BinnedMatrix(_read_npy(name))
    rows = without_padding(read_rows(path))
    if not rows:
        raise DataError(f"{label(path)}: is empty")
    if layout != "dense" and (
        listed := read_sparse(rows, path, first_bin, layout == "sparse" or first_bin is not None)
    ):
        return listed
    if layout == "sparse" or first_bin is not None:
        raise UsageError(f"{label(path)}: has no lines of two bins and a value; leave out --layout and --first-bin")
    return BinnedMatrix(as_matrix(read_dense(rows, path), label(path)))


def as_matrix(array: np.ndarray, name: str) -> Floats:
    if array.ndim != 2 or array.dtype.kind not in "biuf":
        raise DataError(f"{name}: holds {array.dtype} in {array.ndim} dimension(s); give real numbers in 2")
    check_size(array.size, name, "use larger bins")
    return np.ascontiguousarray(array, np.float64)


def _read_npy(name: str) -> Floats:
    try:
        return as_matrix(np.lib.format.open_memmap(name, "r"), name)
    except OSError as error:
        raise DataError(f"{name}: cannot be read: {error.strerror}") from None
    except ValueError:
        raise DataError(f"{name}: this is not a whole .npy file of numbers; write it with numpy.save") from None


def _read_cooler(name: str, region: str | None) -> BinnedMatrix:
    try:
        import cooler
    except ImportError:
        raise UsageError(".cool files need the package cooler; run `pip install cooler`") from None
    try:
        contacts = cooler.Cooler(name)
    except FileNotFoundError:
        raise DataError(f"{name}: cannot be read: No such file or directory") from None
    except OSError:
        raise DataError(f"{name}: this is not a whole cooler file; check it with `cooler info`") from None
    except KeyError:
        maps = ", ".join(f"::{group}" for group in cooler.fileops.list_coolers(name.partition("::")[0]))
        raise DataError(f"{name}: names no contact map; end the file's name with one of: {maps}") from None
    if "count" not in (fields := list(contacts.pixels().columns)):
        cure = f"numpy.save('map.npy', cooler.Cooler({name!r}).matrix(field={fields[-1]!r}, balance=False)[:])"
        raise DataError(f"{name}: has no column `count`, only {', '.join(fields)}; save one in Python with {cure}")
    try:
        first, last = (0, contacts.shape[0]) if region is None else map(int, contacts.extent(region))
    except (ValueError, KeyError) as error:
        example = contacts.chromnames[0]
        raise UsageError(f"{name}: --region {region}: {error}; write it as {example} or {example}:START-END") from None
    check_size((last - first) ** 2, name, "give a smaller --region")
    bins = contacts.bins()[first:last]
    counts = contacts.matrix(balance=False)[first:last, first:last]
    return BinnedMatrix(as_matrix(counts, name), Bins(list(bins["chrom"]), bins["start"].to_numpy(np.int64)))
