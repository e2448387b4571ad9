"""NumPy's side of numpy.rs."""

import sys

import numpy as np

task, folder = sys.argv[1:]
cube = np.arange(24.0).reshape(2, 3, 4)

if task == "read":
    assert np.array_equal(np.load(f"{folder}/cube.npy", mmap_mode="r"), cube)
    assert np.load(f"{folder}/flag.npy")[()] is np.True_
    assert np.load(f"{folder}/empty.npy").shape == (0, 5, 3)
    assert np.load(f"{folder}/greek.npy")["λ"].tolist() == [0.5]
    particles = np.load(f"{folder}/particles.npy")
    assert sorted(particles.dtype.names) == ["bonds", "id", "pair", "phase", "position", "type"]
    assert particles["position"][3].tolist() == [3, 3.25, 3.5] and particles["phase"][3] == 3 - 1j
    assert particles["bonds"]["partner"][3].tolist() == [6, 7] and particles["pair"]["1"][3] == -3
else:
    np.save(f"{folder}/plain.npy", cube)
    np.save(f"{folder}/fortran.npy", np.asfortranarray(cube))
    np.save(f"{folder}/swapped.npy", np.asfortranarray(cube).astype(">f8"))
    with open(f"{folder}/version_2.npy", "wb") as file:
        np.lib.format.write_array(file, cube, version=(2, 0))
        np.save(file, "a second array")
    np.save(f"{folder}/half.npy", cube.astype("f2"))
    np.save(f"{folder}/complex.npy", np.array([1 + 2j], ">c8"))
    records = np.zeros((2, 3), [("extra", "u1"), ("name", "U4"), ("velocity", ">f8", (4,)), ("id", "<i2")], order="F")
    records["velocity"] = cube
    records["id"] = [[1, 2, 3], [4, 5, 6]]
    np.save(f"{folder}/records.npy", records)
    np.save(f"{folder}/objects.npy", np.array([{}, 1]))
    np.save(f"{folder}/text.npy", np.array(["a"]))
    np.savez(f"{folder}/several.npz", cube)
