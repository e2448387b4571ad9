// Prints a kernel's result for each input.

using Words = Array<u64, 6>;

template <class Kernel> void run(Words* inputs, u64 count) {
  for (u64 k = 0; k < count; ++k) {
    u64 claim = 0;
    FaultRecord record{};
    Words result;
    typename Kernel::Values values{{&result, 0, {{1, 1}}}, {inputs + k, 1, {{1, 1}}}};
    Launch launch{};
    launch.reporting = {&claim, &record, 1, nullptr};
    Kernel::bind(launch, {values}, [&](const auto& bound) {
      run_checked<Kernel>(launch, bound, {});
    });
    if (record.site != 0) printf("fault");
    else for (u64 word : result.at) printf("%llu ", word);
    printf("\n");
  }
}
