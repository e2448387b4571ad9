//! Conversions to and from the types of `mint`, which glam, nalgebra and others convert to as well.

use super::{Matrix, Vector};
use crate::Scalar;

macro_rules! vectors {
    ($($size:literal: $($theirs:ident)*;)*) => {$($(
        impl<T> From<mint::$theirs<T>> for Vector<T, $size> {
            fn from(vector: mint::$theirs<T>) -> Self {
                Self(vector.into())
            }
        }

        impl<T> From<Vector<T, $size>> for mint::$theirs<T> {
            fn from(vector: Vector<T, $size>) -> Self {
                vector.0.into()
            }
        }
    )*)*};
}
vectors! {
    2: Vector2 Point2;
    3: Vector3 Point3;
    4: Vector4;
}

/// Each row has a size, and the square matrices of that size that list their rows and their columns.
macro_rules! matrices {
    ($($size:literal: $by_rows:ident $by_columns:ident;)*) => {$(
        impl<T> From<mint::$by_rows<T>> for Matrix<T, $size, $size> {
            fn from(matrix: mint::$by_rows<T>) -> Self {
                Self(matrix.into())
            }
        }

        impl<T> From<Matrix<T, $size, $size>> for mint::$by_rows<T> {
            fn from(matrix: Matrix<T, $size, $size>) -> Self {
                matrix.0.into()
            }
        }

        impl<T: Scalar> From<mint::$by_columns<T>> for Matrix<T, $size, $size> {
            fn from(matrix: mint::$by_columns<T>) -> Self {
                Self(matrix.into()).transpose()
            }
        }

        impl<T: Scalar> From<Matrix<T, $size, $size>> for mint::$by_columns<T> {
            fn from(matrix: Matrix<T, $size, $size>) -> Self {
                matrix.transpose().0.into()
            }
        }
    )*};
}
matrices! {
    2: RowMatrix2 ColumnMatrix2;
    3: RowMatrix3 ColumnMatrix3;
    4: RowMatrix4 ColumnMatrix4;
}
