catch2 = dependency('catch2')

# Catch2's implementation, compiled once. Test programs bring their own main, or link `catch_main`.
catch_runner = declare_dependency(dependencies: catch2,
  link_with: static_library('catch_runner', 'support/catch_runner.cpp',
    dependencies: catch2, override_options: ['optimization=0']))
catch_main = declare_dependency(dependencies: catch_runner, sources: files('support/catch_main.cpp'))

loopback_args = ['-hosts', '127.0.0.1', '-iface', 'lo']
loopback_env = {'UCX_NET_DEVICES': 'lo'}

subdir('rma')
subdir('cache')
subdir('runtime')
subdir('algorithms')
subdir('sorting')
subdir('matrix')
subdir('files')
subdir('layers')
subdir('examples')
subdir('profile')
subdir('docs')
subdir('tools')
