scenarios = executable('scenarios', 'scenarios.cpp', dependencies: tern_dep)
if get_option('profiler')
  test('profile', system_python, args: ['-B', files('test_profile.py')], env: runtime_env, depends: scenarios,
    suite: 'profile', is_parallel: false, timeout: 300)
endif
