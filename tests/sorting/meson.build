sorting_suite = executable('suite', '../runtime/main.cpp', 'cases.cpp', 'rearrange_test.cpp', 'sort_test.cpp',
  cpp_args: '-Wno-psabi', dependencies: runtime_support)

# Each row is the arguments of run_suite.py, and draws its own inputs.
tiny_cache = 'TERN_CACHE_SIZE=64KiB'
sorting_rows = [
  ['1', 'shared'],
  ['2', 'shared'],
  ['4', 'shared', 'TERN_STRESS=1'],
  ['2', 'split', 'TERN_BACKEND=mpi'],
  ['3', 'split', tiny_cache],
  ['3', 'split', tiny_cache, 'TERN_STRESS=2', 'TERN_KEEP_ASLR=1'],
  ['2', 'tcp', 'TERN_STRESS=3'],
  ['4', 'mixed', tiny_cache, 'TERN_STRESS=4'],
  # 2.25 times the 4 MiB that the case sorts.
  ['2', 'shared', 'TERN_HEAP_SIZE=4608KiB', '--only=[small-heap]'],
  ['4', 'split', 'TERN_HEAP_SIZE=2304KiB', '--only=[small-heap]'],
]

seed = 0
foreach row : sorting_rows
  seed += 1
  name = '-'.join(row).replace('TERN_', '').replace('--', '').replace('[', '').replace(']', '').to_lower()
  test(name, system_python,
    args: ['-B', files('../runtime/run_suite.py'), row, '--program=../sorting/suite', f'--seed=@seed@'],
    env: runtime_env, depends: sorting_suite, suite: 'sorting', is_parallel: false, timeout: 180)
endforeach
