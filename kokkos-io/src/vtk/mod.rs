//! Files for ParaView, VisIt and PyVista.

mod document;
mod image;
mod points;

pub use image::VtkImage;
pub use points::VtkPoints;
