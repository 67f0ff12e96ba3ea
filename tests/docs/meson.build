test('manual', system_python, args: ['-B', files('test_programs.py')], env: runtime_env, depends: libtern,
  suite: 'docs', is_parallel: false, timeout: 300)
