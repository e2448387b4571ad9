// The C++ Kokkos peer of ../fields, with the same sizes, results and output. It takes `--tiny` too.
//
// Its views have the first index contiguous and its tiles are chosen by hand, as suits Kokkos 4.7.
// The subscripts are in the reverse of Rust's order, so both programs lay out memory alike.
#include <Kokkos_Core.hpp>
#include <Kokkos_ScatterView.hpp>
#include <cfloat>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <initializer_list>
#include <string>
#include <vector>

#include "timing.hpp"

namespace K = Kokkos;
using K::parallel_for;
using K::parallel_reduce;
using Space = K::DefaultExecutionSpace;
using Teams = K::TeamPolicy<Space>;
using Complex = K::complex<double>;
template <class T> using V = K::View<T, K::LayoutLeft>;
template <int N> using Box = K::MDRangePolicy<K::Rank<N, K::Iterate::Left, K::Iterate::Left>>;

constexpr bool gpu = !K::SpaceAccessibility<Space, K::HostSpace>::accessible;

int pick(int on_gpu, int on_cpu) { return gpu ? on_gpu : on_cpu; }

// Boxes of indices, with the tiles that suit each machine.
Box<2> box2(int nx, int ny) { return Box<2>({0, 0}, {nx, ny}, {pick(64, nx), pick(4, 2)}); }

Box<3> box3(int n) { return Box<3>({0, 0, 0}, {n, n, n}, {pick(32, n), 4, pick(2, 4)}); }

Box<4> box4(int n) {
  return Box<4>({0, 0, 0, 0}, {n, n, n, n}, {pick(32, n), pick(2, 4), 2, pick(1, 2)});
}

KOKKOS_INLINE_FUNCTION uint32_t scramble(uint32_t x) {
  x = (x ^ (x >> 16)) * 0x7feb352du;
  x = (x ^ (x >> 15)) * 0x846ca68bu;
  return x ^ (x >> 16);
}

// The `k`th random integer of a stream.
KOKKOS_INLINE_FUNCTION uint32_t random_bits(uint32_t k, uint32_t stream) {
  return scramble(scramble(k) + stream);
}

// The `k`th random number of a stream, uniform between 0 and 1.
KOKKOS_INLINE_FUNCTION double noise(uint32_t k, uint32_t stream) {
  return random_bits(k, stream) / 4294967296.0;
}

// A random complex number whose parts are between -0.5 and 0.5.
KOKKOS_INLINE_FUNCTION Complex complex_noise(uint32_t k, uint32_t stream) {
  return Complex(noise(2 * k, stream) - 0.5, noise(2 * k + 1, stream) - 0.5);
}

// Fills a view, in the order of its memory, with noise between 0 and `limit`.
template <class W> void fill_with_noise(W view, uint32_t stream, double limit) {
  auto* data = view.data();
  auto draw = KOKKOS_LAMBDA(int i) { data[i] = limit * noise(i, stream); };
  parallel_for("noise", view.size(), draw);
}

template <class F> void timed(const char* name, F work) { report(name, 7, 1, work); }

// These sum up an element in one number, for a checksum.
KOKKOS_INLINE_FUNCTION double summary(double x) { return x; }

KOKKOS_INLINE_FUNCTION double summary(const Complex& z) { return z.real() + 2 * z.imag(); }

// The stream of noise that weights the checksums. No input uses it.
constexpr uint32_t checksum_stream = 1000;

// Prints the sum of a view's elements, with random weights of both signs, as a row's checksum.
template <class W> void check(const char* name, W view) {
  auto* data = view.data();
  auto weigh = KOKKOS_LAMBDA(int i, double& partial) {
    partial += summary(data[i]) * (noise(i, checksum_stream) - 0.5);
  };
  double sum = 0;
  parallel_reduce("checksum", view.size(), weigh, sum);
  print_checksum(name, sum);
}

// Image processing: a bilateral filter, which smooths an image but keeps its edges.
namespace bilateral {

constexpr int radius = 3;
constexpr float sigma_distance = 2.0f;
constexpr float sigma_brightness = 0.25f;

// How much a pixel counts, by its offset from the centre and its contrast with it.
KOKKOS_INLINE_FUNCTION float weight(int dx, int dy, float contrast) {
  float distance = float(dx * dx + dy * dy) / (2 * sigma_distance * sigma_distance);
  float brightness = contrast * contrast / (2 * sigma_brightness * sigma_brightness);
  return K::exp(-distance - brightness);
}

void run(int side) {
  V<float**> image("image", side, side);
  V<float**> smooth("smooth", side, side);
  fill_with_noise(image, 1, 1.0);
  int last = side - 1;

  auto filter = KOKKOS_LAMBDA(int x, int y) {
    float centre = image(x, y);
    float sum = 0;
    float total_weight = 0;
    for (int dy = -radius; dy <= radius; ++dy) {
      for (int dx = -radius; dx <= radius; ++dx) {
        // Beyond the border, the nearest pixel is repeated.
        int row = K::clamp(y + dy, 0, last);
        int column = K::clamp(x + dx, 0, last);
        float pixel = image(column, row);
        float w = weight(dx, dy, pixel - centre);
        sum += w * pixel;
        total_weight += w;
      }
    }
    smooth(x, y) = sum / total_weight;
  };
  timed("bilateral", [&] { parallel_for("bilateral", box2(side, side), filter); });
  check("bilateral", smooth);
}

}  // namespace bilateral

// Machine learning: the softmax of each row of a classifier's logits.
namespace softmax {

constexpr int classes = 1000;

void run(int rows) {
  V<float**> logits("logits", classes, rows);
  V<float**> probability("probability", classes, rows);
  fill_with_noise(logits, 1, 10.0);

  auto normalize = KOKKOS_LAMBDA(const Teams::member_type& team) {
    int r = team.league_rank();
    auto all_classes = K::TeamThreadRange(team, int(classes));

    // Subtracting the largest logit keeps the exponentials from overflowing.
    float peak = 0;
    parallel_reduce(
        all_classes, [&](int c, float& most) { most = K::max(most, logits(c, r)); },
        K::Max<float>(peak));
    float total = 0;
    parallel_reduce(
        all_classes, [&](int c, float& sum) { sum += K::exp(logits(c, r) - peak); }, total);
    parallel_for(all_classes,
                 [&](int c) { probability(c, r) = K::exp(logits(c, r) - peak) / total; });
  };
  timed("softmax", [&] { parallel_for("softmax", Teams(rows, K::AUTO), normalize); });
  check("softmax", probability);
}

}  // namespace softmax

// Genomics: Smith-Waterman scores of short reads against windows of a reference.
namespace alignment {

constexpr int read_len = 50;
constexpr int window_len = 80;

constexpr int match = 2;
constexpr int mismatch = -3;
constexpr int gap_open = 5;
constexpr int gap_extend = 2;

// The score of the best local alignment of one pair, with Gotoh's affine gaps.
KOKKOS_INLINE_FUNCTION int best_score(const V<uint8_t**>& reads, const V<uint8_t**>& windows,
                                      int pair) {
  // Only the latest row of the table is kept, and the gaps that run down from it.
  int row[read_len] = {};
  int gap_down[read_len] = {};
  int best = 0;
  for (int i = 0; i < window_len; ++i) {
    uint8_t base = windows(i, pair);
    int diagonal = 0;
    int left = 0;
    int gap_across = 0;
    for (int j = 0; j < read_len; ++j) {
      int above = row[j];
      gap_down[j] = K::max(gap_down[j] - gap_extend, above - gap_open);
      gap_across = K::max(gap_across - gap_extend, left - gap_open);
      int reward = reads(j, pair) == base ? int(match) : int(mismatch);
      int score = K::max(diagonal + reward, gap_down[j]);
      score = K::max(score, gap_across);
      score = K::max(score, 0);
      best = K::max(best, score);
      row[j] = score;
      diagonal = above;
      left = score;
    }
  }
  return best;
}

void run(int pairs) {
  V<uint8_t**> windows("windows", window_len, pairs);
  auto draw_windows = KOKKOS_LAMBDA(int i, int pair) {
    windows(i, pair) = random_bits(pair * window_len + i, 1) % 4;
  };
  parallel_for("windows", box2(window_len, pairs), draw_windows);

  // A read is a piece of its window, with a few bases deleted and a tenth misread.
  V<uint8_t**> reads("reads", read_len, pairs);
  auto draw_reads = KOKKOS_LAMBDA(int j, int pair) {
    int deleted = j < read_len / 2 ? 0 : pair % 4;
    int base = windows(pair % 20 + j + deleted, pair);
    bool is_misread = noise(pair * read_len + j, 2) < 0.1;
    reads(j, pair) = is_misread ? (base + 1) % 4 : base;
  };
  parallel_for("reads", box2(read_len, pairs), draw_reads);

  V<int*> scores("scores", pairs);
  auto align = KOKKOS_LAMBDA(int pair) { scores(pair) = best_score(reads, windows, pair); };
  timed("smith_waterman", [&] { parallel_for("smith_waterman", pairs, align); });
  check("smith_waterman", scores);
}

}  // namespace alignment

// Lattice field theory: the staggered Dirac operator of QCD, on a periodic 4-D lattice.
namespace dslash {

// A quark field's value at one site. It starts at zero, as a `Complex` does.
struct ColourVector {
  Complex c[3];
};

KOKKOS_INLINE_FUNCTION double summary(const ColourVector& v) {
  return ::summary(v.c[0]) + 2 * ::summary(v.c[1]) + 3 * ::summary(v.c[2]);
}

// The gauge field on the link from a site to its next neighbour.
struct Link {
  Complex u[3][3];

  KOKKOS_INLINE_FUNCTION ColourVector times(const ColourVector& v) const {
    ColourVector product;
    for (int a = 0; a < 3; ++a) {
      for (int b = 0; b < 3; ++b) product.c[a] += u[a][b] * v.c[b];
    }
    return product;
  }

  KOKKOS_INLINE_FUNCTION ColourVector adjoint_times(const ColourVector& v) const {
    ColourVector product;
    for (int a = 0; a < 3; ++a) {
      for (int b = 0; b < 3; ++b) product.c[a] += K::conj(u[b][a]) * v.c[b];
    }
    return product;
  }
};

void run(int side) {
  V<Link*****> links("links", 4, side, side, side, side);
  V<ColourVector****> quark("quark", side, side, side, side);
  V<ColourVector****> result("result", side, side, side, side);

  // The links are random matrices. Making them unitary would not change the work.
  auto draw = KOKKOS_LAMBDA(int x, int y, int z, int t) {
    int site = ((t * side + z) * side + y) * side + x;
    for (int a = 0; a < 3; ++a) {
      quark(x, y, z, t).c[a] = complex_noise(3 * site + a, 1);
      for (int mu = 0; mu < 4; ++mu) {
        for (int b = 0; b < 3; ++b) {
          int entry = 36 * site + 9 * mu + 3 * a + b;
          links(mu, x, y, z, t).u[a][b] = complex_noise(entry, 2);
        }
      }
    }
  };
  parallel_for("random_fields", box4(side), draw);

  auto hop = KOKKOS_LAMBDA(int x, int y, int z, int t) {
    int site[4] = {t, z, y, x};
    ColourVector sum;
    double phase = 1;
    for (int mu = 0; mu < 4; ++mu) {
      int ahead[4] = {t, z, y, x};
      int behind[4] = {t, z, y, x};
      ahead[mu] = (site[mu] + 1) % side;
      behind[mu] = (site[mu] + side - 1) % side;
      const ColourVector& quark_ahead = quark(ahead[3], ahead[2], ahead[1], ahead[0]);
      const ColourVector& quark_behind = quark(behind[3], behind[2], behind[1], behind[0]);
      const Link& link_behind = links(mu, behind[3], behind[2], behind[1], behind[0]);
      ColourVector forward = links(mu, x, y, z, t).times(quark_ahead);
      ColourVector backward = link_behind.adjoint_times(quark_behind);
      for (int a = 0; a < 3; ++a) sum.c[a] += (forward.c[a] - backward.c[a]) * (0.5 * phase);

      // A direction's phase is the parity of the coordinates before it.
      if (site[mu] % 2 == 1) phase = -phase;
    }
    result(x, y, z, t) = sum;
  };
  timed("dslash", [&] { parallel_for("dslash", box4(side), hop); });
  check("dslash", result);
}

}  // namespace dslash

// Weather: one step of Kessler's warm-rain microphysics, in columns of the atmosphere.
namespace kessler {

constexpr int levels = 60;
// The thickness of a level, in metres.
constexpr double dz = 200.0;
// The time step, in seconds.
constexpr double dt = 5.0;
// The warming by condensation, in kelvins for a mixing ratio of 1.
constexpr double latent_warming = 2.5e6 / 1003.0;

// The state of one cell: a temperature in kelvins, and three mixing ratios of water.
struct Air {
  double temperature;
  double vapour;
  double cloud;
  double rain;
};

// The mixing ratio of saturated air, by Tetens's formula. The pressure is in pascals.
KOKKOS_INLINE_FUNCTION double saturation(double temperature, double pressure) {
  return 380.0 / pressure * K::exp(17.27 * (temperature - 273.0) / (temperature - 36.0));
}

// The speed at which rain falls, in metres a second.
KOKKOS_INLINE_FUNCTION double fall_speed(double rain, double density) {
  return 36.34 * K::pow(0.001 * density * rain, 0.1364) * K::sqrt(1.2 / density);
}

// Turns cloud into rain, by the merging of droplets and by drops that sweep them up.
KOKKOS_INLINE_FUNCTION void form_rain(Air& air) {
  double merged = dt * 0.001 * K::max(air.cloud - 0.001, 0.0);
  double cloud = (air.cloud - merged) / (1.0 + dt * 2.2 * K::pow(air.rain, 0.875));
  air.rain += air.cloud - cloud;
  air.cloud = cloud;
}

// Moves the air towards saturation, by condensing vapour or evaporating cloud and rain.
KOKKOS_INLINE_FUNCTION void change_phase(Air& air, double density, double pressure) {
  double saturated = saturation(air.temperature, pressure);
  double shifted = air.temperature - 36.0;
  double feedback = saturated * 4093.0 * latent_warming / (shifted * shifted);
  double excess = (air.vapour - saturated) / (1.0 + feedback);
  double condensed = K::max(excess, -air.cloud);

  // Rain evaporates only where the cloud was not enough to saturate the air.
  double evaporated = 0;
  if (excess < condensed) {
    double content = 0.001 * density * air.rain;
    double ventilation = (1.6 + 124.9 * K::pow(content, 0.2046)) * K::pow(content, 0.525);
    double resistance = 2.55e8 / (pressure * saturated) + 5.4e5;
    double dryness = 1.0 - air.vapour / saturated;
    double rate = ventilation * dryness / (0.001 * density * resistance);
    evaporated = K::min(K::min(dt * rate, condensed - excess), air.rain);
  }

  air.temperature += latent_warming * (condensed - evaporated);
  air.vapour += evaporated - condensed;
  air.cloud += condensed;
  air.rain -= evaporated;
}

void run(int columns) {
  V<double*> density("density", levels);
  V<double*> pressure("pressure", levels);
  auto profiles = KOKKOS_LAMBDA(int k) {
    double height = k * dz;
    density(k) = 1.2 * K::exp(-height / 9500.0);
    pressure(k) = 1e5 * K::exp(-height / 8000.0);
  };
  parallel_for("profiles", levels, profiles);

  // The relative humidity starts between 60 and 110 per cent.
  V<double**> temperature("temperature", columns, levels);
  V<double**> vapour("vapour", columns, levels);
  V<double**> cloud("cloud", columns, levels);
  V<double**> rain("rain", columns, levels);
  fill_with_noise(cloud, 1, 0.002);
  fill_with_noise(rain, 2, 0.001);
  auto sounding = KOKKOS_LAMBDA(int c, int k) {
    double kelvins = 300.0 - 0.0065 * k * dz;
    double humidity = 0.6 + 0.5 * noise(k * columns + c, 3);
    temperature(c, k) = kelvins;
    vapour(c, k) = humidity * saturation(kelvins, pressure(k));
  };
  parallel_for("sounding", box2(columns, levels), sounding);

  auto step = KOKKOS_LAMBDA(int c) {
    // The rain that leaves a level enters the one below, so start at the top.
    double inflow = 0;
    for (int k = levels - 1; k >= 0; --k) {
      Air air = {temperature(c, k), vapour(c, k), cloud(c, k), rain(c, k)};
      double outflow = density(k) * air.rain * fall_speed(air.rain, density(k));
      air.rain += dt * (inflow - outflow) / (density(k) * dz);
      inflow = outflow;

      form_rain(air);
      change_phase(air, density(k), pressure(k));
      temperature(c, k) = air.temperature;
      vapour(c, k) = air.vapour;
      cloud(c, k) = air.cloud;
      rain(c, k) = air.rain;
    }
  };
  timed("kessler", [&] { parallel_for("kessler", columns, step); });
  check("kessler", rain);
}

}  // namespace kessler

// Graph analytics: counting triangles, by intersecting sorted lists of neighbours.
namespace triangles {

// A graph in compressed rows. A vertex lists its higher-numbered neighbours, in order.
struct Graph {
  V<uint32_t*> starts;
  V<uint32_t*> neighbours;
};

V<uint32_t*> upload(const char* label, const std::vector<uint32_t>& values) {
  V<uint32_t*> view(std::string(label), values.size());
  auto mirror = K::create_mirror_view(view);
  for (size_t i = 0; i < values.size(); ++i) mirror(i) = values[i];
  K::deep_copy(view, mirror);
  return view;
}

// Makes a graph of local communities, in which one vertex in 32 is a hub.
Graph random_graph(int vertices) {
  std::vector<uint32_t> starts = {0};
  std::vector<uint32_t> neighbours;
  for (int v = 0; v < vertices; ++v) {
    bool is_hub = random_bits(v, 1) % 32 == 0;
    int degree = is_hub ? 64 : 2 + random_bits(v, 2) % 16;
    int neighbour = v;
    for (int edge = 0; edge < degree; ++edge) {
      neighbour += 1 + random_bits(neighbours.size(), 3) % 8;
      if (neighbour >= vertices) break;
      neighbours.push_back(neighbour);
    }
    starts.push_back(neighbours.size());
  }
  return {upload("starts", starts), upload("neighbours", neighbours)};
}

// Counts the vertices that are in the lists of both `u` and `v`.
KOKKOS_INLINE_FUNCTION uint64_t common_neighbours(const Graph& graph, uint32_t u, uint32_t v) {
  uint32_t i = graph.starts(u);
  uint32_t j = graph.starts(v);
  uint32_t u_end = graph.starts(u + 1);
  uint32_t v_end = graph.starts(v + 1);
  uint64_t count = 0;
  while (i < u_end && j < v_end) {
    uint32_t a = graph.neighbours(i);
    uint32_t b = graph.neighbours(j);
    if (a == b) ++count;
    if (a <= b) ++i;
    if (b <= a) ++j;
  }
  return count;
}

void run(int vertices) {
  Graph graph = random_graph(vertices);
  auto count = KOKKOS_LAMBDA(int u, uint64_t& partial) {
    uint32_t end = graph.starts(u + 1);
    for (uint32_t edge = graph.starts(u); edge < end; ++edge) {
      partial += common_neighbours(graph, u, graph.neighbours(edge));
    }
  };
  uint64_t total = 0;
  timed("triangles", [&] { parallel_reduce("triangles", vertices, count, total); });
  print_checksum("triangles", double(total));
}

}  // namespace triangles

// Medical imaging: the back projection of cone-beam CT, as in Feldkamp's method.
namespace tomography {

constexpr int angles = 32;
constexpr float tau = 6.283185307179586f;

// The scanner's geometry. The volume is a cube of side 1, centred on the axis.
struct Scanner {
  // The distance from the source to the axis of rotation.
  float source_distance;
  // The detector's pixels in a unit of length at the axis.
  float resolution;
  // The row and the column where the central ray meets the detector.
  float centre;
};

// Interpolates one projection between four pixels. Outside the detector it is zero.
KOKKOS_INLINE_FUNCTION float sample(const V<float***>& projections, int angle, float v, float u) {
  float last = float(projections.extent_int(1) - 1);
  if (u < 0 || v < 0 || u >= last || v >= last) return 0;
  int row = int(v);
  int column = int(u);
  float dv = v - row;
  float du = u - column;
  float lower =
      (1 - du) * projections(column, row, angle) + du * projections(column + 1, row, angle);
  float upper =
      (1 - du) * projections(column, row + 1, angle) + du * projections(column + 1, row + 1, angle);
  return (1 - dv) * lower + dv * upper;
}

void run(int side) {
  // The detector is wide enough to see the whole volume from every angle.
  int pixels = 2 * side;
  Scanner scanner = {3.0f, float(side), 0.5f * (pixels - 1)};
  V<float***> projections("projections", pixels, pixels, angles);
  V<float***> volume("volume", side, side, side);
  fill_with_noise(projections, 1, 1.0);

  V<float*> sines("sines", angles);
  V<float*> cosines("cosines", angles);
  auto tabulate = KOKKOS_LAMBDA(int angle) {
    float radians = tau * angle / angles;
    sines(angle) = K::sin(radians);
    cosines(angle) = K::cos(radians);
  };
  parallel_for("angles", angles, tabulate);

  float spacing = 1.0f / side;
  auto gather = KOKKOS_LAMBDA(int i, int j, int k) {
    float x = (i + 0.5f) * spacing - 0.5f;
    float y = (j + 0.5f) * spacing - 0.5f;
    float z = (k + 0.5f) * spacing - 0.5f;
    float sum = 0;
    for (int angle = 0; angle < angles; ++angle) {
      float along = x * cosines(angle) + y * sines(angle);
      float across = y * cosines(angle) - x * sines(angle);
      float zoom = scanner.source_distance / (scanner.source_distance - along);
      float u = scanner.centre + scanner.resolution * zoom * across;
      float v = scanner.centre + scanner.resolution * zoom * z;
      sum += zoom * zoom * sample(projections, angle, v, u);
    }
    volume(i, j, k) = sum;
  };
  timed("backproject", [&] { parallel_for("backproject", box3(side), gather); });
  check("backproject", volume);
}

}  // namespace tomography

// Quantum simulation: one-qubit gates, applied in place to a state vector.
namespace qubits {

// A unitary matrix that acts on one qubit.
struct Gate {
  Complex m[2][2];
};

// The general rotation of one qubit, by its three Euler angles.
Gate rotation(double theta, double phi, double lambda) {
  double sine = std::sin(0.5 * theta);
  double cosine = std::cos(0.5 * theta);
  Gate gate;
  gate.m[0][0] = Complex(cosine, 0.0);
  gate.m[0][1] = -K::polar(sine, lambda);
  gate.m[1][0] = K::polar(sine, phi);
  gate.m[1][1] = K::polar(cosine, phi + lambda);
  return gate;
}

// Mixes each pair of amplitudes whose indices differ only in the bit `target`.
void apply_gate(V<Complex*> state, Gate gate, int target) {
  int bit = 1 << target;
  auto mix = KOKKOS_LAMBDA(int pair) {
    // Inserting a zero at the target's place gives the pair's first index.
    int low_bits = pair & (bit - 1);
    int first = ((pair - low_bits) << 1) | low_bits;
    int second = first | bit;
    Complex a = state(first);
    Complex b = state(second);
    state(first) = gate.m[0][0] * a + gate.m[0][1] * b;
    state(second) = gate.m[1][0] * a + gate.m[1][1] * b;
  };
  parallel_for("gate", state.size() / 2, mix);
}

void run(int count) {
  int len = 1 << count;
  V<Complex*> state("state", len);
  auto draw = KOKKOS_LAMBDA(int i) { state(i) = complex_noise(i, 1); };
  parallel_for("random_state", len, draw);

  Gate gate = rotation(0.7, 0.4, 1.1);
  timed("qubit_gates", [&] {
    for (int target : {0, count / 2, count - 1}) apply_gate(state, gate, target);
  });
  check("qubit_gates", state);
}

}  // namespace qubits

// Statistics: one iteration of Lloyd's algorithm for k-means clustering.
namespace kmeans {

constexpr int clusters = 200;
constexpr int features = 8;

// The cluster whose centre is nearest to point `p`.
KOKKOS_INLINE_FUNCTION int nearest(const V<double**>& points, const V<double**>& centres, int p) {
  int best = 0;
  double least = DBL_MAX;
  for (int cluster = 0; cluster < clusters; ++cluster) {
    double squared_distance = 0;
    for (int f = 0; f < features; ++f) {
      double difference = points(f, p) - centres(f, cluster);
      squared_distance += difference * difference;
    }
    if (squared_distance < least) {
      least = squared_distance;
      best = cluster;
    }
  }
  return best;
}

void run(int count) {
  V<double**> points("points", features, count);
  V<double**> centres("centres", features, clusters);
  V<double**> sums("sums", features, clusters);
  V<uint32_t*> members("members", clusters);
  fill_with_noise(points, 1, 1.0);
  fill_with_noise(centres, 2, 1.0);

  // A scatter view gives each CPU thread its own copy, and uses atomics on a GPU.
  auto scattered_sums = K::Experimental::create_scatter_view(sums);
  auto scattered_members = K::Experimental::create_scatter_view(members);
  auto assign = KOKKOS_LAMBDA(int p) {
    auto my_sums = scattered_sums.access();
    auto my_members = scattered_members.access();
    int cluster = nearest(points, centres, p);
    my_members(cluster) += 1u;
    for (int f = 0; f < features; ++f) my_sums(f, cluster) += points(f, p);
  };
  auto move_centres = KOKKOS_LAMBDA(int cluster) {
    // A cluster without members stays where it is.
    if (members(cluster) > 0) {
      for (int f = 0; f < features; ++f) centres(f, cluster) = sums(f, cluster) / members(cluster);
    }
  };
  timed("kmeans", [&] {
    K::deep_copy(Space(), sums, 0.0);
    K::deep_copy(Space(), members, 0u);
    scattered_sums.reset_except(sums);
    scattered_members.reset_except(members);
    parallel_for("assign", count, assign);
    K::Experimental::contribute(sums, scattered_sums);
    K::Experimental::contribute(members, scattered_members);
    parallel_for("move_centres", clusters, move_centres);
  });
  check("kmeans", centres);
}

}  // namespace kmeans

// Spin models: one Metropolis sweep of the 2-D Ising model, on a periodic checkerboard.
namespace ising {

// The inverse temperature, which is close to the critical one.
constexpr double beta = 0.44;

// Offers a flip to each spin of one colour. Its neighbours all have the other colour.
void update(V<int8_t**> spins, int colour, uint32_t stream) {
  int side = spins.extent_int(0);

  // A flip costs twice the spin's alignment with its neighbours, which is at most 4.
  K::Array<double, 5> acceptance;
  for (int a = 0; a < 5; ++a) acceptance[a] = std::exp(-2.0 * beta * a);
  auto metropolis = KOKKOS_LAMBDA(int half_x, int y) {
    int x = 2 * half_x + (y + colour) % 2;
    int up = y == 0 ? side - 1 : y - 1;
    int down = y == side - 1 ? 0 : y + 1;
    int left = x == 0 ? side - 1 : x - 1;
    int right = x == side - 1 ? 0 : x + 1;
    int field = spins(x, up) + spins(x, down) + spins(left, y) + spins(right, y);
    int spin = spins(x, y);
    int alignment = spin * field;
    if (alignment <= 0 || noise(y * side + x, stream) < acceptance[alignment]) {
      spins(x, y) = -spin;
    }
  };
  parallel_for("metropolis", box2(side / 2, side), metropolis);
}

// The `side` must be even, so that the checkerboard is periodic too.
void run(int side) {
  V<int8_t**> spins("spins", side, side);
  auto hot_start = KOKKOS_LAMBDA(int x, int y) {
    spins(x, y) = noise(y * side + x, 1) < 0.5 ? -1 : 1;
  };
  parallel_for("hot_start", box2(side, side), hot_start);

  // Each sweep draws from a new stream of random numbers.
  uint32_t stream = 1;
  timed("ising", [&] {
    ++stream;
    update(spins, 0, stream);
    update(spins, 1, stream);
  });
  check("ising", spins);
}

}  // namespace ising

int main(int argc, char** argv) {
  K::ScopeGuard guard(argc, argv);
  bool is_tiny = false;
  for (int a = 1; a < argc; ++a) {
    if (std::strcmp(argv[a], "--tiny") != 0) {
      std::fprintf(stderr, "unknown argument `%s`; the only option is `--tiny`\n", argv[a]);
      return 1;
    }
    is_tiny = true;
  }

  auto size = [&](int on_gpu, int on_cpu, int tiny) {
    return is_tiny ? tiny : pick(on_gpu, on_cpu);
  };
  bilateral::run(size(4000, 720, 50));
  softmax::run(size(100000, 8000, 20));
  alignment::run(size(200000, 10000, 50));
  dslash::run(size(32, 24, 6));
  kessler::run(size(400000, 15000, 50));
  triangles::run(size(1000000, 100000, 2000));
  tomography::run(size(256, 88, 12));
  qubits::run(size(25, 22, 10));
  kmeans::run(size(1000000, 100000, 1000));
  ising::run(size(12000, 4000, 60));
}
