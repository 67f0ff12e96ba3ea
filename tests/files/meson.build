file_tool = executable('file_tool', 'file_tool.cpp', dependencies: [tern_dep, fmt], override_options: ['optimization=0'])

foreach name : ['mapped', 'npy', 'saving', 'text']
  test(name, system_python, args: ['-B', files(f'test_@name@.py')], env: runtime_env, depends: file_tool,
    suite: 'files', is_parallel: false, timeout: 300)
endforeach
