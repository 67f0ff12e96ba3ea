simulated_network = declare_dependency(dependencies: [rma, threads],
  link_with: static_library('simulated_network', '../support/simulated_network.cpp',
    include_directories: internal_includes))

cache_test = executable('cache_test',
  'coherence_test.cpp', 'property_test.cpp', 'random_program.cpp', 'simulated_network_test.cpp', 'traffic_test.cpp',
  'validator.cpp',
  dependencies: [cache, catch_main, simulated_network])
test('cache', cache_test, suite: 'cache', timeout: 300)
