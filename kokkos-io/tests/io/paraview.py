"""Reads the files of paraview.rs with the readers that ParaView uses."""

import sys

from vtkmodules.vtkCommonCore import vtkOutputWindow, vtkStringOutputWindow
from vtkmodules.vtkIOXML import vtkXMLImageDataReader, vtkXMLPolyDataReader

_, folder = sys.argv[1:]
complaints = vtkStringOutputWindow()
vtkOutputWindow.SetInstance(complaints)


def read(name):
    reader = vtkXMLImageDataReader() if name.endswith("vti") else vtkXMLPolyDataReader()
    reader.SetFileName(f"{folder}/{name}")
    reader.Update()
    assert not complaints.GetOutput(), complaints.GetOutput()
    return reader.GetOutput()


cube = read("cube.vti")
assert cube.GetDimensions() == (2, 3, 4)
point = cube.FindPoint(-0.5, 2.0, 1e-3)
assert cube.GetPoint(point) == (-0.5, 2.0, 1e-3)
assert cube.GetPointData().GetArray('θ <"&\'> </VTKFile>').GetValue(point) == 1 * 12 + 2 * 4 + 1

plane = read("plane.vti")
assert plane.GetNumberOfCells() == 6 and plane.GetBounds() == (0, 2, 0, 3, 0, 0)
cell = plane.ComputeCellId((1, 0, 0))
assert plane.GetCellData().GetArray("p.position").GetTuple(cell) == (3, 3.25, 3.5)
assert plane.GetCellData().GetArray("p.phase").GetTuple(cell) == (3, -1)
assert plane.GetCellData().GetArray("p.bonds.is_broken").GetTuple(cell) == (1, 0)

flat = read("flat.vtp")
assert flat.GetNumberOfVerts() == 2 and flat.GetCell(1).GetPointId(0) == 1 and flat.GetPoint(1) == (3, 4, 0)
assert flat.GetPointData().GetArray("mass").GetValue(1) == 0.25

structs = read("structs.vtp")
assert structs.GetPoint(3) == (3, 3.25, 3.5) and structs.GetPointData().GetArray("id").GetValue(3) == 1003
assert read("none.vtp").GetNumberOfPoints() == 0
