// Several tiny kernels in one launch of a single block.
//
// A thread takes one position of each kernel's box. The block's barrier stands between two kernels,
// so a later one may use anything that an earlier one wrote. As in `fused.cu`, each part keeps its
// own argument, and one that fails does not stop the others.

// The WIDTH and RUNS of `Kernel` are 1, and the block has a thread for each of its positions.
template <class Kernel>
__forceinline__ void run_in_one_block(const Launch& launch,
                                      const typename Kernel::Captures& captures) {
  Kernel::bind(launch, captures, [&](const auto& bound) {
    evaluate<Kernel>(launch, bound, threadIdx.x, 0, [](int, int, Index<RANK>, Unit) {});
  });
}
