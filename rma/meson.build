rma_library = static_library('tern_rma', 'os.cpp',
  include_directories: internal_includes,
  dependencies: [mpi, ucx, fmt])
rma = declare_dependency(link_with: rma_library, include_directories: internal_includes, dependencies: [mpi, fmt])
