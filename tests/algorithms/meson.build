algorithms_suite = executable('suite',
  '../runtime/main.cpp',
  'elementwise_test.cpp',
  'locality_test.cpp',
  'reduction_test.cpp',
  'samples.cpp',
  'search_test.cpp',
  dependencies: runtime_support, override_options: ['optimization=1'])

# Each row is the arguments of run_suite.py, and draws its own samples.
tiny_cache = 'TERN_CACHE_SIZE=64KiB'
algorithms_rows = [
  ['1', 'shared'],
  ['2', 'shared'],
  ['3', 'shared', 'TERN_STRESS=1'],
  ['2', 'split', 'TERN_BACKEND=mpi'],
  ['3', 'split', tiny_cache],
  ['2', 'split', tiny_cache, 'TERN_STRESS=2', 'TERN_KEEP_ASLR=1'],
  ['2', 'tcp'],
  ['4', 'mixed', tiny_cache, 'TERN_STRESS=3'],
  ['2', 'split', 'TERN_HEAP_SIZE=4MiB', '--only=[small-heap]'],
]

seed = 0
foreach row : algorithms_rows
  seed += 1
  name = '-'.join(row).replace('TERN_', '').replace('--', '').replace('[', '').replace(']', '').to_lower()
  test(name, system_python,
    args: ['-B', files('../runtime/run_suite.py'), row, '--program=../algorithms/suite', f'--seed=@seed@'],
    env: runtime_env, depends: algorithms_suite, suite: 'algorithms', is_parallel: false, timeout: 180)
endforeach

test('bits', system_python, args: ['-B', files('test_bits.py')], env: runtime_env,
  depends: executable('bits', 'bits.cpp', dependencies: tern_dep, cpp_args: '-march=native'),
  suite: 'algorithms', is_parallel: false, timeout: 180)
