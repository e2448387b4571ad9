//! Graph analytics: counting triangles, by intersecting sorted lists of neighbours.

use crate::harness::{random_bits, time};
use crate::suite::print_checksum;
use kokkos::Result;
use kokkos::prelude::*;

/// A graph in compressed rows. A vertex lists its higher-numbered neighbours, in order.
struct Graph {
    /// The list of vertex `v` is `neighbours[starts[v]..starts[v + 1]]`.
    starts: View<u32>,
    neighbours: View<u32>,
}

/// Makes a graph of local communities, in which one vertex in 32 is a hub.
fn random_graph(space: &Space, vertices: usize) -> Result<Graph> {
    let mut starts: Vec<u32> = vec![0];
    let mut neighbours: Vec<u32> = Vec::new();
    for v in 0..vertices {
        let is_hub = random_bits(v, 1).is_multiple_of(32);
        let degree = if is_hub {
            64
        } else {
            2 + random_bits(v, 2) % 16
        };
        let mut neighbour = v as u32;
        for _ in 0..degree {
            neighbour += 1 + random_bits(neighbours.len(), 3) % 8;
            if neighbour as usize >= vertices {
                break;
            }
            neighbours.push(neighbour);
        }
        starts.push(neighbours.len() as u32);
    }
    Ok(Graph {
        starts: View::from_slice(space, "starts", [starts.len()], &starts)?,
        neighbours: View::from_slice(space, "neighbours", [neighbours.len()], &neighbours)?,
    })
}

/// Counts the vertices that are in the lists of both `u` and `v`.
#[kokkos::function]
fn common_neighbours(starts: &Span<u32>, neighbours: &Span<u32>, u: usize, v: usize) -> u64 {
    let mut i = starts[u];
    let mut j = starts[v];
    let u_end = starts[u + 1];
    let v_end = starts[v + 1];
    let mut count: u64 = 0;
    while i < u_end && j < v_end {
        let a = neighbours[i];
        let b = neighbours[j];
        if a == b {
            count += 1;
        }
        if a <= b {
            i += 1;
        }
        if b <= a {
            j += 1;
        }
    }
    count
}

pub(crate) fn run(space: &Space, vertices: usize) -> Result<()> {
    let Graph { starts, neighbours } = random_graph(space, vertices)?;
    let mut triangles: u64 = 0;
    time(space, "triangles", || {
        triangles = parallel_reduce(
            "triangles",
            space.range(0..vertices),
            Sum,
            kernel!(|u| {
                let mut count: u64 = 0;
                for edge in starts[u]..starts[u + 1] {
                    let v = neighbours[edge] as usize;
                    count += common_neighbours(&starts, &neighbours, u, v);
                }
                count
            }),
        )?;
        Ok(())
    })?;
    print_checksum("triangles", triangles as f64);
    Ok(())
}
