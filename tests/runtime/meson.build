runtime_support = declare_dependency(
  dependencies: [tern_dep, catch_runner, threads],
  link_with: static_library('support', 'beacon.cpp', 'support.cpp', dependencies: [tern_dep, catch2, fmt],
    include_directories: internal_includes))

runtime_suite = executable('suite',
  'exception_test.cpp',
  'fork_test.cpp',
  'loop_test.cpp',
  'main.cpp',
  'placement_test.cpp',
  'staying_test.cpp',
  dependencies: runtime_support)

# The matrix. Each row is the arguments of run_suite.py: ranks, placement, settings and options.
# The cache is small enough for the cases to overflow it, unless a row leaves the default.
small_cache = 'TERN_CACHE_SIZE=1MiB'
runtime_rows = [['1', 'shared']]
foreach ranks : ['2', '3', '4']
  foreach stress : [[], ['TERN_STRESS=' + ranks]]
    runtime_rows += [[ranks, 'shared'] + stress]
    foreach placement : ranks == '4' ? ['split', 'tcp', 'mixed'] : ['split', 'tcp']
      foreach backend : ['mpi', 'ucx']
        runtime_rows += [[ranks, placement, 'TERN_BACKEND=' + backend, small_cache] + stress]
      endforeach
    endforeach
  endforeach
endforeach

system_python = find_program('/usr/bin/python3')
runtime_env = loopback_env + {'BUILD_DIR': meson.project_build_root()}

foreach row : runtime_rows
  name = '-'.join(row).replace('TERN_', '').replace('--', '').replace('tests/runtime/', '').to_lower()
  test(name, system_python, args: ['-B', files('run_suite.py'), row], env: runtime_env,
    depends: [runtime_suite], suite: 'runtime', is_parallel: false, timeout: 180)
endforeach
